//! A graphics pipeline that is bound and never drawn with.
//!
//! Old lavapipe crashes on `vkCmdBeginQuery` in a buffer whose graphics stages have constants or
//! descriptors but no pipeline, as in a compute program that pushes constants to all stages. Bound at
//! the very start of a buffer, this one disturbs no state of the program's.

use ash::prelude::VkResult;
use ash::vk;
use ash_profiler_core::quirks::Quirks;

/// Lavapipe of that time has no driver version, so it is known by that of its Vulkan.
const MESA_23_1: u32 = vk::make_api_version(0, 1, 3, 246);

#[rustfmt::skip]
const EMPTY_VERTEX_SHADER: [u32; 29] = [
    0x0723_0203, 0x0001_0000, 0, 5, 0,                // SPIR-V 1.0, with ids below 5
    0x0002_0011, 1,                                   // OpCapability Shader
    0x0003_000e, 0, 1,                                // OpMemoryModel Logical GLSL450
    0x0005_000f, 0, 1, u32::from_le_bytes(*b"main"), 0, // OpEntryPoint Vertex %1 "main"
    0x0002_0013, 2,                                   // %2 = OpTypeVoid
    0x0003_0021, 3, 2,                                // %3 = OpTypeFunction %2
    0x0005_0036, 2, 1, 0, 3,                          // %1 = OpFunction %2 None %3
    0x0002_00f8, 4,                                   // %4 = OpLabel
    0x0001_00fd,                                      // OpReturn
    0x0001_0038,                                      // OpFunctionEnd
];

#[derive(Default)]
pub struct StandIn {
    shader: vk::ShaderModule,
    layout: vk::PipelineLayout,
    pass: vk::RenderPass,
    pub pipeline: vk::Pipeline,
}

impl StandIn {
    pub fn is_needed(quirks: &Quirks, properties: &vk::PhysicalDeviceProperties) -> bool {
        quirks.is_lavapipe && properties.api_version < MESA_23_1
    }

    pub fn new(device: &ash::Device) -> Option<Self> {
        let mut all = Self::default();
        if all.create(device).is_err() {
            // SAFETY: nothing has used them.
            unsafe { all.destroy(device) };
            return None;
        }
        Some(all)
    }

    fn create(&mut self, device: &ash::Device) -> VkResult<()> {
        let code = vk::ShaderModuleCreateInfo::default().code(&EMPTY_VERTEX_SHADER);
        let subpasses = [vk::SubpassDescription::default()];
        let pass = vk::RenderPassCreateInfo::default().subpasses(&subpasses);
        let input = vk::PipelineVertexInputStateCreateInfo::default();
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let rasterization = vk::PipelineRasterizationStateCreateInfo::default()
            .rasterizer_discard_enable(true)
            .line_width(1.0);
        let multisample = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::TYPE_1);
        // SAFETY: the infos are valid, as a pipeline that discards everything needs no other state.
        unsafe {
            self.shader = device.create_shader_module(&code, None)?;
            self.layout = device.create_pipeline_layout(&Default::default(), None)?;
            self.pass = device.create_render_pass(&pass, None)?;
            let stages = [vk::PipelineShaderStageCreateInfo::default()
                .stage(vk::ShaderStageFlags::VERTEX)
                .module(self.shader)
                .name(c"main")];
            let info = vk::GraphicsPipelineCreateInfo::default()
                .stages(&stages)
                .vertex_input_state(&input)
                .input_assembly_state(&assembly)
                .rasterization_state(&rasterization)
                .multisample_state(&multisample)
                .layout(self.layout)
                .render_pass(self.pass);
            let created = device.create_graphics_pipelines(Default::default(), &[info], None);
            self.pipeline = created.map_err(|(_, error)| error)?[0];
        }
        Ok(())
    }

    /// # Safety
    /// The device is idle.
    pub unsafe fn destroy(&self, device: &ash::Device) {
        // SAFETY: each is ours or null, and nothing pending uses it.
        unsafe {
            device.destroy_pipeline(self.pipeline, None);
            device.destroy_render_pass(self.pass, None);
            device.destroy_pipeline_layout(self.layout, None);
            device.destroy_shader_module(self.shader, None);
        }
    }
}
