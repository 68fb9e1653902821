//! Recording, one short call for each step.

use std::ffi::CString;

use ash::vk::{self, CommandBufferUsageFlags as Usage, RenderingFlags};

use super::scene::{FORMAT, PICTURE_OFFSET, whole_area, whole_image};
use super::{SIDE, Scene, Target};

/// A command buffer that is recording.
#[derive(Clone, Copy)]
pub struct Cmd<'a> {
    pub scene: &'a Scene<'a>,
    pub device: &'a ash::Device,
    pub raw: vk::CommandBuffer,
}

impl Scene<'_> {
    pub fn primary(&self) -> Cmd<'_> {
        self.primary_with(Usage::empty())
    }

    pub fn primary_with(&self, usage: Usage) -> Cmd<'_> {
        self.record_into(
            self.gpu.allocate(vk::CommandBufferLevel::PRIMARY),
            usage,
            None,
        )
    }

    /// It continues a pass in `target`, if there is one.
    pub fn secondary(&self, usage: Usage, target: Option<&Target>) -> Cmd<'_> {
        self.record_into(
            self.gpu.allocate(vk::CommandBufferLevel::SECONDARY),
            usage,
            target,
        )
    }

    pub fn record_into(
        &self,
        raw: vk::CommandBuffer,
        mut usage: Usage,
        target: Option<&Target>,
    ) -> Cmd<'_> {
        let mut rendering = vk::CommandBufferInheritanceRenderingInfo::default()
            .color_attachment_formats(&[FORMAT])
            .rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let mut inherited = vk::CommandBufferInheritanceInfo::default();
        if let Some(target) = target {
            usage |= Usage::RENDER_PASS_CONTINUE;
            (inherited.render_pass, rendering.view_mask) = (target.pass, target.view_mask);
            if target.pass == vk::RenderPass::null() {
                inherited = inherited.push_next(&mut rendering);
            }
        }
        let info = vk::CommandBufferBeginInfo::default().flags(usage);
        let device = &self.gpu.device;
        // SAFETY: the buffer is not pending.
        unsafe { device.begin_command_buffer(raw, &info.inheritance_info(&inherited)) }.unwrap();
        let scene = self;
        Cmd { scene, device, raw }
    }
}

impl Cmd<'_> {
    pub fn finish(self) -> vk::CommandBuffer {
        // SAFETY: it is recording.
        unsafe { self.device.end_command_buffer(self.raw) }.unwrap();
        self.raw
    }

    pub fn label(self, name: impl Into<Vec<u8>>) -> Self {
        let name = CString::new(name).unwrap();
        let label = vk::DebugUtilsLabelEXT::default().label_name(&name);
        // SAFETY: it is recording.
        unsafe { (self.scene.gpu.debug).cmd_begin_debug_utils_label(self.raw, &label) };
        self
    }

    pub fn end_label(self) -> Self {
        // SAFETY: it is recording.
        unsafe { self.scene.gpu.debug.cmd_end_debug_utils_label(self.raw) };
        self
    }

    pub fn barrier(self) -> Self {
        self.barrier_with(&[])
    }

    /// A barrier, and 4 groups of 64 invocations that each loop `rounds` times.
    pub fn dispatch(self, rounds: u32) -> Self {
        self.dispatch_with(self.scene.compute, rounds)
    }

    pub fn dispatch_with(self, pipeline: vk::Pipeline, rounds: u32) -> Self {
        let (point, (layout, set)) = (vk::PipelineBindPoint::COMPUTE, self.scene.bindings[0]);
        let (Self { device, raw, .. }, all) = (self.barrier(), vk::ShaderStageFlags::ALL);
        // SAFETY: it is recording, outside a pass.
        unsafe {
            device.cmd_bind_pipeline(raw, point, pipeline);
            device.cmd_bind_descriptor_sets(raw, point, layout, 0, &[set], &[]);
            device.cmd_push_constants(raw, layout, all, 0, &rounds.to_ne_bytes());
            device.cmd_dispatch(raw, 4, 1, 1);
        }
        self
    }

    /// Starts a pass of the target's kind. A render pass object heeds only the flag for secondaries.
    pub fn pass(self, target: &Target, flags: RenderingFlags) -> Self {
        let (layout, resuming) = (
            vk::ImageLayout::GENERAL,
            flags.contains(RenderingFlags::RESUMING),
        );
        if !resuming {
            self.barrier_with(&[vk::ImageMemoryBarrier::default()
                .image(target.image)
                .subresource_range(whole_image())
                .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
                .dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE)
                .new_layout(layout)]);
        }
        let colors = [vk::RenderingAttachmentInfo::default()
            .image_view(target.view)
            .image_layout(layout)
            .load_op(vk::AttachmentLoadOp::CLEAR)];
        let rendering = vk::RenderingInfo::default()
            .flags(flags)
            .render_area(whole_area(target.side))
            .layer_count(1)
            .view_mask(target.view_mask)
            .color_attachments(&colors);
        let clear = [vk::ClearValue::default()];
        let pass = vk::RenderPassBeginInfo::default()
            .render_pass(target.pass)
            .framebuffer(target.framebuffer)
            .render_area(whole_area(target.side))
            .clear_values(&clear);
        let contents = match flags.contains(RenderingFlags::CONTENTS_SECONDARY_COMMAND_BUFFERS) {
            true => vk::SubpassContents::SECONDARY_COMMAND_BUFFERS,
            false => vk::SubpassContents::INLINE,
        };
        // SAFETY: it is recording, outside a pass.
        unsafe {
            match target.pass == vk::RenderPass::null() {
                true => self.device.cmd_begin_rendering(self.raw, &rendering),
                false => self.device.cmd_begin_render_pass(self.raw, &pass, contents),
            }
        }
        self
    }

    pub fn end_pass(self, target: &Target) -> Self {
        // SAFETY: it is recording, in a pass of that kind.
        unsafe {
            match target.pass == vk::RenderPass::null() {
                true => self.device.cmd_end_rendering(self.raw),
                false => self.device.cmd_end_render_pass(self.raw),
            }
        }
        self
    }

    /// One triangle over the whole target.
    pub fn draw(self, target: &Target) -> Self {
        let (point, (layout, set)) = (vk::PipelineBindPoint::GRAPHICS, self.scene.bindings[1]);
        // SAFETY: it is recording, in a pass on that target.
        unsafe {
            self.device
                .cmd_bind_pipeline(self.raw, point, target.pipeline);
            (self.device).cmd_bind_descriptor_sets(self.raw, point, layout, 0, &[set], &[]);
            self.device.cmd_draw(self.raw, 3, 1, 0, 0);
        }
        self
    }

    /// A whole pass with one draw.
    pub fn paint(self, target: &Target) -> Self {
        self.pass(target, RenderingFlags::empty())
            .draw(target)
            .end_pass(target)
    }

    /// Puts the picture where [`Scene::contents`] finds it.
    pub fn copy_picture(self, target: &Target) -> Self {
        let layers = vk::ImageSubresourceLayers::default()
            .aspect_mask(vk::ImageAspectFlags::COLOR)
            .layer_count(1);
        let region = [vk::BufferImageCopy::default()
            .buffer_offset(PICTURE_OFFSET)
            .image_subresource(layers)
            .image_extent(vk::Extent3D::default().width(SIDE).height(SIDE).depth(1))];
        let (Self { device, raw, scene }, layout) = (self.barrier(), vk::ImageLayout::GENERAL);
        // SAFETY: it is recording, outside a pass.
        unsafe {
            device.cmd_copy_image_to_buffer(raw, target.image, layout, scene.buffer, &region)
        };
        self.barrier()
    }

    pub fn execute(self, secondaries: &[vk::CommandBuffer]) -> Self {
        // SAFETY: it is recording, and they have been recorded for this place.
        unsafe { self.device.cmd_execute_commands(self.raw, secondaries) };
        self
    }

    fn barrier_with(self, images: &[vk::ImageMemoryBarrier<'_>]) -> Self {
        use vk::{AccessFlags as Access, PipelineStageFlags as Stage};
        let memory = [vk::MemoryBarrier::default()
            .src_access_mask(Access::MEMORY_WRITE)
            .dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE | Access::HOST_READ)];
        let (from, to) = (Stage::ALL_COMMANDS, Stage::ALL_COMMANDS | Stage::HOST);
        let Self { device, raw, .. } = self;
        // SAFETY: it is recording, outside a pass.
        unsafe {
            device.cmd_pipeline_barrier(raw, from, to, Default::default(), &memory, &[], images)
        };
        self
    }
}
