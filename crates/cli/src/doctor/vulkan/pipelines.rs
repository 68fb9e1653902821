//! Dispatches and draws whose time is proportional to a number of *units*. With 0 units they do
//! next to nothing.

use std::slice::from_ref;

use anyhow::Result;
use ash::vk;

use super::Device;
use super::storage::{STAGES, Storage, memory, stage};

/// In one command buffer. Each has its own part of the result, so that they need no barriers.
const MAX_DISPATCHES: u32 = 64;
/// The strictest alignment that a device may ask of a storage buffer's offset.
const RESULT_BYTES: u32 = 256;
/// Work grows by groups and instances, as some drivers cut long loops short.
const DISPATCH_ROUNDS: u32 = 1024;
const DRAW_ROUNDS: u32 = 16;
/// Every device allows this many groups in each direction.
const MAX_GROUPS: u32 = 65_535;
const PICTURE: vk::Extent2D = vk::Extent2D {
    width: 256,
    height: 256,
};
const FORMAT: vk::Format = vk::Format::R8G8B8A8_UNORM;

pub struct Pipelines {
    device: ash::Device,
    layout: vk::PipelineLayout,
    result: vk::DescriptorSet,
    compute: vk::Pipeline,
    /// All null if the main queue can't draw.
    drawing: Drawing,
}

#[derive(Default)]
struct Drawing {
    pass: vk::RenderPass,
    framebuffer: vk::Framebuffer,
    pipeline: vk::Pipeline,
}

impl Pipelines {
    pub fn new(device: &Device<'_>) -> Result<Self> {
        let storage = Storage::new(device, (MAX_DISPATCHES * RESULT_BYTES).into(), 4)?;
        let shader = include_bytes!("../../../shaders/spv/work.comp.spv");
        let (compute, layout) = (storage.kernel(device, shader, 0)?, storage.layout);
        let mut drawing = Drawing::default();
        if device.main_queue().flags.contains(vk::QueueFlags::GRAPHICS) {
            drawing.pass = render_pass(device)?;
            drawing.framebuffer = framebuffer(device, drawing.pass)?;
            drawing.pipeline = graphics_pipeline(device, layout, drawing.pass)?;
        }
        Ok(Self {
            device: device.raw.clone(),
            layout,
            result: storage.set,
            compute,
            drawing,
        })
    }

    pub fn can_draw(&self) -> bool {
        self.drawing.pipeline != vk::Pipeline::null()
    }

    /// # Safety
    /// `cmd` is the main queue's, is recording, and is outside a render pass.
    pub unsafe fn dispatch(&self, cmd: vk::CommandBuffer, index: u32, units: u32) {
        assert!(index < MAX_DISPATCHES);
        let (device, point) = (&self.device, vk::PipelineBindPoint::COMPUTE);
        let rows = units.div_ceil(MAX_GROUPS).clamp(1, MAX_GROUPS);
        let columns = (units / rows).clamp(1, MAX_GROUPS);
        let rounds = if units == 0 { 0 } else { DISPATCH_ROUNDS };
        let offsets = [index * RESULT_BYTES];
        // SAFETY: the offset lies in the buffer, and the group counts are within every device's limits.
        unsafe {
            device.cmd_bind_pipeline(cmd, point, self.compute);
            device.cmd_bind_descriptor_sets(cmd, point, self.layout, 0, &[self.result], &offsets);
            device.cmd_push_constants(cmd, self.layout, STAGES, 0, &rounds.to_ne_bytes());
            device.cmd_dispatch(cmd, columns, rows, 1);
        }
    }

    /// Records a render pass around `draws`.
    ///
    /// # Safety
    /// As for [`Self::dispatch`].
    pub unsafe fn pass(&self, cmd: vk::CommandBuffer, draws: impl FnOnce()) {
        assert!(self.can_draw());
        let (device, black) = (&self.device, [vk::ClearValue::default()]);
        let info = vk::RenderPassBeginInfo::default()
            .render_pass(self.drawing.pass)
            .framebuffer(self.drawing.framebuffer)
            .render_area(PICTURE.into())
            .clear_values(&black);
        // SAFETY: the queue can draw, and the framebuffer and the pipeline were made for this pass.
        unsafe {
            device.cmd_begin_render_pass(cmd, &info, vk::SubpassContents::INLINE);
            device.cmd_bind_pipeline(cmd, vk::PipelineBindPoint::GRAPHICS, self.drawing.pipeline);
            draws();
            device.cmd_end_render_pass(cmd);
        }
    }

    /// # Safety
    /// `cmd` is inside [`Self::pass`].
    pub unsafe fn draw(&self, cmd: vk::CommandBuffer, units: u32) {
        let rounds = if units == 0 { 0 } else { DRAW_ROUNDS };
        // SAFETY: the pass has bound the pipeline, which needs only this constant.
        unsafe {
            (self.device).cmd_push_constants(cmd, self.layout, STAGES, 0, &rounds.to_ne_bytes());
            self.device.cmd_draw(cmd, 3, units.max(1), 0, 0);
        }
    }
}

fn render_pass(device: &Device<'_>) -> Result<vk::RenderPass> {
    let layout = vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL;
    let attachment = vk::AttachmentDescription::default()
        .format(FORMAT)
        .samples(vk::SampleCountFlags::TYPE_1)
        .load_op(vk::AttachmentLoadOp::CLEAR)
        .stencil_load_op(vk::AttachmentLoadOp::DONT_CARE)
        .final_layout(layout);
    let color = vk::AttachmentReference::default().layout(layout);
    let subpass = vk::SubpassDescription::default().color_attachments(from_ref(&color));
    let info = vk::RenderPassCreateInfo::default()
        .attachments(from_ref(&attachment))
        .subpasses(from_ref(&subpass));
    // SAFETY: every device can draw to this format, and the pass is new.
    unsafe {
        let pass = device.raw.create_render_pass(&info, None);
        device.keep(pass, ash::Device::destroy_render_pass)
    }
}

fn framebuffer(device: &Device<'_>, pass: vk::RenderPass) -> Result<vk::Framebuffer> {
    let raw = &device.raw;
    let info = vk::ImageCreateInfo::default()
        .image_type(vk::ImageType::TYPE_2D)
        .format(FORMAT)
        .extent(PICTURE.into())
        .mip_levels(1)
        .array_layers(1)
        .samples(vk::SampleCountFlags::TYPE_1)
        .usage(vk::ImageUsageFlags::COLOR_ATTACHMENT);
    let whole = vk::ImageSubresourceRange::default()
        .aspect_mask(vk::ImageAspectFlags::COLOR)
        .level_count(1)
        .layer_count(1);
    // SAFETY: each object is new, and the image has the pass's format and the framebuffer's size.
    unsafe {
        let image = device.keep(raw.create_image(&info, None), ash::Device::destroy_image)?;
        let memory = memory(device, raw.get_image_memory_requirements(image))?;
        raw.bind_image_memory(image, memory, 0)?;
        let info = vk::ImageViewCreateInfo::default()
            .image(image)
            .view_type(vk::ImageViewType::TYPE_2D)
            .format(FORMAT)
            .subresource_range(whole);
        let view = raw.create_image_view(&info, None);
        let view = device.keep(view, ash::Device::destroy_image_view)?;
        let info = vk::FramebufferCreateInfo::default()
            .render_pass(pass)
            .attachments(from_ref(&view))
            .width(PICTURE.width)
            .height(PICTURE.height)
            .layers(1);
        let framebuffer = raw.create_framebuffer(&info, None);
        device.keep(framebuffer, ash::Device::destroy_framebuffer)
    }
}

fn graphics_pipeline(
    device: &Device<'_>,
    layout: vk::PipelineLayout,
    pass: vk::RenderPass,
) -> Result<vk::Pipeline> {
    let vertex = include_bytes!("../../../shaders/spv/work.vert.spv");
    let fragment = include_bytes!("../../../shaders/spv/work.frag.spv");
    let stages = [
        stage(device, vk::ShaderStageFlags::VERTEX, vertex)?,
        stage(device, vk::ShaderStageFlags::FRAGMENT, fragment)?,
    ];
    let no_input = vk::PipelineVertexInputStateCreateInfo::default();
    let triangles = vk::PipelineInputAssemblyStateCreateInfo::default()
        .topology(vk::PrimitiveTopology::TRIANGLE_LIST);
    let viewport = vk::Viewport::default()
        .width(PICTURE.width as f32)
        .height(PICTURE.height as f32);
    let scissors = [PICTURE.into()];
    let viewports = vk::PipelineViewportStateCreateInfo::default()
        .viewports(from_ref(&viewport))
        .scissors(&scissors);
    let rasterization = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
    let samples = vk::PipelineMultisampleStateCreateInfo::default()
        .rasterization_samples(vk::SampleCountFlags::TYPE_1);
    // Without blending, a GPU may shade only the topmost triangle.
    let blending = vk::PipelineColorBlendAttachmentState::default()
        .blend_enable(true)
        .src_color_blend_factor(vk::BlendFactor::SRC_ALPHA)
        .dst_color_blend_factor(vk::BlendFactor::ONE_MINUS_SRC_ALPHA)
        .color_write_mask(vk::ColorComponentFlags::RGBA);
    let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(from_ref(&blending));
    let info = vk::GraphicsPipelineCreateInfo::default()
        .stages(&stages)
        .vertex_input_state(&no_input)
        .input_assembly_state(&triangles)
        .viewport_state(&viewports)
        .rasterization_state(&rasterization)
        .multisample_state(&samples)
        .color_blend_state(&blend)
        .layout(layout)
        .render_pass(pass);
    // SAFETY: the state needs no feature, the layout has the shaders' constant, and the pipeline is new.
    unsafe {
        let created = (device.raw).create_graphics_pipelines(Default::default(), &[info], None);
        let created = created.map(|all| all[0]).map_err(|(_, error)| error);
        device.keep(created, ash::Device::destroy_pipeline)
    }
}
