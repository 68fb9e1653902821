//! A buffer to compute in, and images to draw in.

use std::io::Cursor;
use std::ops::Range;

use ash::{Device, vk};

use super::Gpu;

pub const SIDE: u32 = 32;
pub const FORMAT: vk::Format = vk::Format::R8G8B8A8_UNORM;
/// The buffer has the values that are computed, a tint to draw with, and room for a picture.
pub const TINT_OFFSET: u64 = 4096;
pub const PICTURE_OFFSET: u64 = 8192;
const BUFFER_SIZE: u64 = PICTURE_OFFSET + 4 * (SIDE * SIDE) as u64;

macro_rules! shader {
    ($name:literal) => {
        include_bytes!(concat!("../../../../shaders/spv/", $name, ".spv"))
    };
}

pub struct Scene<'a> {
    pub gpu: &'a Gpu,
    pub buffer: vk::Buffer,
    mapped: *mut u8,
    pub compute_shader: vk::ShaderModule,
    pub compute: vk::Pipeline,
    /// For compute, and for graphics.
    pub bindings: [(vk::PipelineLayout, vk::DescriptorSet); 2],
}

/// An image, and a pipeline that draws in it.
pub struct Target {
    pub image: vk::Image,
    pub view: vk::ImageView,
    pub side: u32,
    pub view_mask: u32,
    /// Both are null for dynamic rendering.
    pub pass: vk::RenderPass,
    pub framebuffer: vk::Framebuffer,
    pub pipeline: vk::Pipeline,
}

impl<'a> Scene<'a> {
    pub fn new(gpu: &'a Gpu) -> Self {
        let (buffer, mapped) = mapped_buffer(gpu, BUFFER_SIZE);
        // SAFETY: the mapping is as large as the buffer.
        unsafe { mapped.write_bytes(0x3f, BUFFER_SIZE as usize) };
        let mut scene = Self {
            gpu,
            buffer,
            mapped,
            compute_shader: module(gpu, shader!("workload.comp")),
            compute: vk::Pipeline::null(),
            bindings: [
                bindings(
                    gpu,
                    vk::DescriptorType::STORAGE_BUFFER,
                    buffer,
                    0..TINT_OFFSET,
                ),
                bindings(
                    gpu,
                    vk::DescriptorType::UNIFORM_BUFFER,
                    buffer,
                    TINT_OFFSET..PICTURE_OFFSET,
                ),
            ],
        };
        scene.compute = scene.compute_pipeline();
        gpu.name(scene.compute, "work");
        scene
    }

    /// All that has been computed, and the picture that was last copied.
    pub fn contents(&self) -> Vec<u8> {
        // SAFETY: the GPU is done with it.
        unsafe { std::slice::from_raw_parts(self.mapped, BUFFER_SIZE as usize) }.to_vec()
    }

    pub fn compute_pipeline(&self) -> vk::Pipeline {
        let info = vk::ComputePipelineCreateInfo::default()
            .stage(stage(vk::ShaderStageFlags::COMPUTE, self.compute_shader))
            .layout(self.bindings[0].0);
        let device = &self.gpu.device;
        // SAFETY: the info is valid.
        let created = unsafe { device.create_compute_pipelines(Default::default(), &[info], None) };
        (self.gpu).own(Ok(created.unwrap()[0]), Device::destroy_pipeline)
    }

    /// More than one view makes it multiview.
    pub fn target(&self, views: u32, dynamic: bool) -> Target {
        self.target_of(SIDE, views, dynamic)
    }

    pub fn target_of(&self, side: u32, views: u32, dynamic: bool) -> Target {
        let (gpu, device) = (self.gpu, &self.gpu.device);
        let view_mask = if views > 1 { (1 << views) - 1 } else { 0 };
        let image = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(FORMAT)
            .extent(vk::Extent3D::default().width(side).height(side).depth(1))
            .mip_levels(1)
            .array_layers(views)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(vk::ImageUsageFlags::COLOR_ATTACHMENT | vk::ImageUsageFlags::TRANSFER_SRC);
        let layout = vk::ImageLayout::GENERAL;
        let attachments = [vk::AttachmentDescription::default()
            .format(FORMAT)
            .samples(vk::SampleCountFlags::TYPE_1)
            .load_op(vk::AttachmentLoadOp::CLEAR)
            .initial_layout(layout)
            .final_layout(layout)];
        let colors = [vk::AttachmentReference::default().layout(layout)];
        let subpasses = [vk::SubpassDescription::default().color_attachments(&colors)];
        let masks = [view_mask];
        let mut multiview = vk::RenderPassMultiviewCreateInfo::default().view_masks(&masks);
        let mut pass = vk::RenderPassCreateInfo::default()
            .attachments(&attachments)
            .subpasses(&subpasses);
        if views > 1 {
            pass = pass.push_next(&mut multiview);
        }
        // SAFETY: the infos are valid.
        unsafe {
            let image = gpu.own(device.create_image(&image, None), Device::destroy_image);
            let memory = memory(gpu, device.get_image_memory_requirements(image));
            device.bind_image_memory(image, memory, 0).unwrap();
            let view = vk::ImageViewCreateInfo::default()
                .image(image)
                .view_type(vk::ImageViewType::TYPE_2D_ARRAY)
                .format(FORMAT)
                .subresource_range(whole_image());
            let mut target = Target {
                image,
                view: gpu.own(
                    device.create_image_view(&view, None),
                    Device::destroy_image_view,
                ),
                side,
                view_mask,
                pass: Default::default(),
                framebuffer: Default::default(),
                pipeline: Default::default(),
            };
            if !dynamic {
                let created = device.create_render_pass(&pass, None);
                target.pass = gpu.own(created, Device::destroy_render_pass);
                let views = [target.view];
                let info = vk::FramebufferCreateInfo::default()
                    .render_pass(target.pass)
                    .attachments(&views)
                    .width(side)
                    .height(side)
                    .layers(1);
                let created = device.create_framebuffer(&info, None);
                target.framebuffer = gpu.own(created, Device::destroy_framebuffer);
            }
            target.pipeline = self.graphics_pipeline(&target);
            target
        }
    }

    fn graphics_pipeline(&self, target: &Target) -> vk::Pipeline {
        let gpu = self.gpu;
        let stages = [
            stage(
                vk::ShaderStageFlags::VERTEX,
                module(gpu, shader!("fullscreen.vert")),
            ),
            stage(
                vk::ShaderStageFlags::FRAGMENT,
                module(gpu, shader!("material.frag")),
            ),
        ];
        let input = vk::PipelineVertexInputStateCreateInfo::default();
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let viewports = [vk::Viewport::default()
            .width(target.side as f32)
            .height(target.side as f32)];
        let scissors = [whole_area(target.side)];
        let viewport = vk::PipelineViewportStateCreateInfo::default()
            .viewports(&viewports)
            .scissors(&scissors);
        let rasterization = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let multisample = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let opaque = [vk::PipelineColorBlendAttachmentState::default()
            .color_write_mask(vk::ColorComponentFlags::RGBA)];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&opaque);
        let mut rendering = vk::PipelineRenderingCreateInfo::default()
            .view_mask(target.view_mask)
            .color_attachment_formats(&[FORMAT]);
        let mut info = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .vertex_input_state(&input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&rasterization)
            .multisample_state(&multisample)
            .color_blend_state(&blend)
            .layout(self.bindings[1].0)
            .render_pass(target.pass);
        if target.pass == vk::RenderPass::null() {
            info = info.push_next(&mut rendering);
        }
        // SAFETY: the info is valid.
        let created =
            unsafe { (gpu.device).create_graphics_pipelines(Default::default(), &[info], None) };
        let pipeline = gpu.own(Ok(created.unwrap()[0]), Device::destroy_pipeline);
        gpu.name(pipeline, "stone");
        pipeline
    }
}

pub fn whole_area(side: u32) -> vk::Rect2D {
    vk::Extent2D::default().width(side).height(side).into()
}

pub fn whole_image() -> vk::ImageSubresourceRange {
    vk::ImageSubresourceRange::default()
        .aspect_mask(vk::ImageAspectFlags::COLOR)
        .level_count(1)
        .layer_count(vk::REMAINING_ARRAY_LAYERS)
}

fn memory(gpu: &Gpu, needs: vk::MemoryRequirements) -> vk::DeviceMemory {
    let info = vk::MemoryAllocateInfo::default().allocation_size(needs.size);
    // SAFETY: on the test drivers the first type of memory is good for everything.
    gpu.own(
        unsafe { gpu.device.allocate_memory(&info, None) },
        Device::free_memory,
    )
}

pub(super) fn mapped_buffer(gpu: &Gpu, size: u64) -> (vk::Buffer, *mut u8) {
    use vk::BufferUsageFlags as Usage;
    let usage = Usage::STORAGE_BUFFER | Usage::UNIFORM_BUFFER | Usage::TRANSFER_DST;
    let info = vk::BufferCreateInfo::default()
        .size(size)
        .usage(usage | Usage::INDIRECT_BUFFER);
    let device = &gpu.device;
    // SAFETY: the infos are valid.
    unsafe {
        let buffer = gpu.own(device.create_buffer(&info, None), Device::destroy_buffer);
        let memory = memory(gpu, device.get_buffer_memory_requirements(buffer));
        device.bind_buffer_memory(buffer, memory, 0).unwrap();
        let mapped = device.map_memory(memory, 0, size, Default::default());
        (buffer, mapped.unwrap().cast())
    }
}

pub(super) fn module(gpu: &Gpu, code: &[u8]) -> vk::ShaderModule {
    let code = ash::util::read_spv(&mut Cursor::new(code)).unwrap();
    let info = vk::ShaderModuleCreateInfo::default().code(&code);
    // SAFETY: the SPIR-V is the repository's own.
    let created = unsafe { gpu.device.create_shader_module(&info, None) };
    gpu.own(created, Device::destroy_shader_module)
}

fn stage(
    stage: vk::ShaderStageFlags,
    module: vk::ShaderModule,
) -> vk::PipelineShaderStageCreateInfo<'static> {
    let info = vk::PipelineShaderStageCreateInfo::default();
    info.stage(stage).module(module).name(c"main")
}

pub(super) fn bindings(
    gpu: &Gpu,
    kind: vk::DescriptorType,
    buffer: vk::Buffer,
    bytes: Range<u64>,
) -> (vk::PipelineLayout, vk::DescriptorSet) {
    let (device, all) = (&gpu.device, vk::ShaderStageFlags::ALL);
    let binding = [vk::DescriptorSetLayoutBinding::default()
        .descriptor_type(kind)
        .descriptor_count(1)
        .stage_flags(all)];
    let sizes = [vk::DescriptorPoolSize::default()
        .ty(kind)
        .descriptor_count(1)];
    let constants = [vk::PushConstantRange::default().stage_flags(all).size(4)];
    let range = [vk::DescriptorBufferInfo::default()
        .buffer(buffer)
        .offset(bytes.start)
        .range(bytes.end - bytes.start)];
    // SAFETY: the infos are valid.
    unsafe {
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&binding);
        let created = device.create_descriptor_set_layout(&info, None);
        let layouts = [gpu.own(created, Device::destroy_descriptor_set_layout)];
        let info = vk::DescriptorPoolCreateInfo::default()
            .max_sets(1)
            .pool_sizes(&sizes);
        let created = device.create_descriptor_pool(&info, None);
        let info = vk::DescriptorSetAllocateInfo::default()
            .descriptor_pool(gpu.own(created, Device::destroy_descriptor_pool))
            .set_layouts(&layouts);
        let set = device.allocate_descriptor_sets(&info).unwrap()[0];
        let write = vk::WriteDescriptorSet::default()
            .dst_set(set)
            .descriptor_type(kind);
        device.update_descriptor_sets(&[write.buffer_info(&range)], &[]);
        let info = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&layouts)
            .push_constant_ranges(&constants);
        let created = device.create_pipeline_layout(&info, None);
        (gpu.own(created, Device::destroy_pipeline_layout), set)
    }
}
