//! The overlay's graphics pipeline.

use std::io::Cursor;

use ash::prelude::VkResult;
use ash::vk;

/// Where the overlay is drawn.
#[derive(Clone, Copy, Debug)]
pub(super) enum Pass {
    RenderPass {
        render_pass: vk::RenderPass,
        subpass: u32,
    },
    DynamicRendering {
        depth_format: vk::Format,
        stencil_format: vk::Format,
    },
}

/// What the pipeline must be compatible with.
#[derive(Clone, Copy, Debug)]
pub(super) struct Target {
    pub pass: Pass,
    pub color_format: vk::Format,
    pub samples: vk::SampleCountFlags,
}

/// Whether shaders write linear light to this format, and not values that are already encoded.
fn holds_linear_light(format: vk::Format) -> bool {
    matches!(
        format,
        vk::Format::R8G8B8_SRGB
            | vk::Format::B8G8R8_SRGB
            | vk::Format::R8G8B8A8_SRGB
            | vk::Format::B8G8R8A8_SRGB
            | vk::Format::A8B8G8R8_SRGB_PACK32
            | vk::Format::B10G11R11_UFLOAT_PACK32
            | vk::Format::E5B9G9R9_UFLOAT_PACK32
            | vk::Format::R16G16B16_SFLOAT
            | vk::Format::R16G16B16A16_SFLOAT
            | vk::Format::R32G32B32_SFLOAT
            | vk::Format::R32G32B32A32_SFLOAT
    )
}

struct Shader<'a> {
    device: &'a ash::Device,
    module: vk::ShaderModule,
}

impl<'a> Shader<'a> {
    /// # Safety
    ///
    /// `spirv` is a valid module for `device`.
    unsafe fn new(device: &'a ash::Device, spirv: &[u8]) -> VkResult<Self> {
        let code = ash::util::read_spv(&mut Cursor::new(spirv)).expect("the shaders are SPIR-V");
        let info = vk::ShaderModuleCreateInfo::default().code(&code);
        // SAFETY: the code is a valid module for this device, and `read_spv` has aligned it.
        let module = unsafe { device.create_shader_module(&info, None)? };
        Ok(Self { device, module })
    }
}

impl Drop for Shader<'_> {
    fn drop(&mut self) {
        // SAFETY: the module is ours, and a pipeline doesn't need it once it is created.
        unsafe { self.device.destroy_shader_module(self.module, None) };
    }
}

/// # Safety
///
/// `layout` has the shaders' one storage buffer, and it and `target` are valid for `device`.
pub(super) unsafe fn create(
    device: &ash::Device,
    layout: vk::PipelineLayout,
    target: Target,
) -> VkResult<vk::Pipeline> {
    // SAFETY: both shaders need only Vulkan 1.0.
    let (vertex, fragment) = unsafe {
        (
            Shader::new(device, include_bytes!("../../shaders/spv/overlay.vert.spv"))?,
            Shader::new(device, include_bytes!("../../shaders/spv/overlay.frag.spv"))?,
        )
    };
    let linear = vk::Bool32::from(holds_linear_light(target.color_format)).to_ne_bytes();
    let constants = [vk::SpecializationMapEntry::default().size(linear.len())];
    let specialization = vk::SpecializationInfo::default()
        .map_entries(&constants)
        .data(&linear);
    let stages = [
        (vk::ShaderStageFlags::VERTEX, &vertex),
        (vk::ShaderStageFlags::FRAGMENT, &fragment),
    ]
    .map(|(stage, shader)| {
        vk::PipelineShaderStageCreateInfo::default()
            .stage(stage)
            .module(shader.module)
            .name(c"main")
            .specialization_info(&specialization)
    });

    let no_vertex_input = vk::PipelineVertexInputStateCreateInfo::default();
    let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
        .topology(vk::PrimitiveTopology::TRIANGLE_LIST);
    let viewport = vk::PipelineViewportStateCreateInfo::default()
        .viewport_count(1)
        .scissor_count(1);
    let rasterization = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
    let multisample =
        vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(target.samples);
    let no_depth_or_stencil = vk::PipelineDepthStencilStateCreateInfo::default();
    let premultiplied_over = [vk::PipelineColorBlendAttachmentState::default()
        .blend_enable(true)
        .src_color_blend_factor(vk::BlendFactor::ONE)
        .dst_color_blend_factor(vk::BlendFactor::ONE_MINUS_SRC_ALPHA)
        .src_alpha_blend_factor(vk::BlendFactor::ONE)
        .dst_alpha_blend_factor(vk::BlendFactor::ONE_MINUS_SRC_ALPHA)
        .color_write_mask(vk::ColorComponentFlags::RGBA)];
    let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&premultiplied_over);
    let dynamic = vk::PipelineDynamicStateCreateInfo::default()
        .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);

    let info = vk::GraphicsPipelineCreateInfo::default()
        .stages(&stages)
        .vertex_input_state(&no_vertex_input)
        .input_assembly_state(&assembly)
        .viewport_state(&viewport)
        .rasterization_state(&rasterization)
        .multisample_state(&multisample)
        .depth_stencil_state(&no_depth_or_stencil)
        .color_blend_state(&blend)
        .dynamic_state(&dynamic)
        .layout(layout);
    let color_formats = [target.color_format];
    let mut rendering;
    let info = match target.pass {
        Pass::RenderPass {
            render_pass,
            subpass,
        } => info.render_pass(render_pass).subpass(subpass),
        Pass::DynamicRendering {
            depth_format,
            stencil_format,
        } => {
            rendering = vk::PipelineRenderingCreateInfo::default()
                .color_attachment_formats(&color_formats)
                .depth_attachment_format(depth_format)
                .stencil_attachment_format(stencil_format);
            info.push_next(&mut rendering)
        }
    };
    // SAFETY: the layout fits the shaders, the target is this device's, and the rest needs no feature.
    let pipelines =
        unsafe { device.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) };
    pipelines
        .map(|pipelines| pipelines[0])
        .map_err(|(_, error)| error)
}
