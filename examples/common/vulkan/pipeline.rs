//! Pipelines, created through the profiler so that it sees each compile.

use std::io::Cursor;
use std::sync::Arc;

use ash::{Device, vk};
use ash_profiler::Profiler;
use bytemuck::Pod;

use super::{Bindings, Gpu, Owned, RenderPass, Result};

/// SPIR-V, from the `shader!` macro.
pub type Shader = &'static [u8];

/// The most that every device has.
const PUSH_CONSTANT_BYTES: u32 = 128;

/// A graphics pipeline that draws triangles with no vertex input, and culls the clockwise ones.
pub struct Graphics<'a> {
    pub vertex: Shader,
    pub fragment: Option<Shader>,
    pub pass: &'a RenderPass,
    pub bindings: &'a Bindings,
    /// The specialization constants, from id 0 up.
    pub constants: &'a [u32],
}

pub struct Pipeline {
    raw: Owned<vk::Pipeline>,
    layout: Owned<vk::PipelineLayout>,
    /// It must last as long as `layout`, though the `Bindings` that it came from may not.
    _set_layout: Arc<Owned<vk::DescriptorSetLayout>>,
    bind_point: vk::PipelineBindPoint,
}

impl Pipeline {
    /// `constants` are the specialization constants, from id 0 up.
    pub fn compute(
        profiler: &Profiler,
        name: &str,
        shader: Shader,
        bindings: &Bindings,
        constants: &[u32],
    ) -> Result<Self> {
        let module = bindings.layout.gpu.shader_module(shader)?;
        Self::new(
            vk::PipelineBindPoint::COMPUTE,
            bindings,
            constants,
            |stage, layout| {
                let info = vk::ComputePipelineCreateInfo::default()
                    .stage(stage.stage(vk::ShaderStageFlags::COMPUTE).module(*module))
                    .layout(layout);
                // SAFETY: the info is valid, and all that it points to outlives the call.
                unsafe {
                    profiler.create_compute_pipelines(
                        &[name],
                        vk::PipelineCache::null(),
                        &[info],
                        None,
                    )
                }
            },
        )
    }

    pub fn graphics(profiler: &Profiler, name: &str, graphics: Graphics<'_>) -> Result<Self> {
        let Graphics {
            vertex,
            fragment,
            pass,
            bindings,
            constants,
        } = graphics;
        let gpu = &pass.raw.gpu;
        let mut modules = vec![(vk::ShaderStageFlags::VERTEX, gpu.shader_module(vertex)?)];
        if let Some(fragment) = fragment {
            modules.push((vk::ShaderStageFlags::FRAGMENT, gpu.shader_module(fragment)?));
        }
        let vertex_input = vk::PipelineVertexInputStateCreateInfo::default();
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let viewport = vk::PipelineViewportStateCreateInfo::default()
            .viewport_count(1)
            .scissor_count(1);
        let rasterization = vk::PipelineRasterizationStateCreateInfo::default()
            .cull_mode(vk::CullModeFlags::BACK)
            .line_width(1.0);
        let multisample = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(pass.attachments.samples);
        let depth = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(true)
            .depth_write_enable(true)
            .depth_compare_op(vk::CompareOp::LESS_OR_EQUAL);
        let opaque = pass.attachments.color.map(|_| {
            vk::PipelineColorBlendAttachmentState::default()
                .color_write_mask(vk::ColorComponentFlags::RGBA)
        });
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(opaque.as_slice());
        let dynamic = vk::PipelineDynamicStateCreateInfo::default()
            .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);

        Self::new(
            vk::PipelineBindPoint::GRAPHICS,
            bindings,
            constants,
            |stage, layout| {
                let stages: Vec<_> = modules
                    .iter()
                    .map(|(kind, module)| stage.stage(*kind).module(**module))
                    .collect();
                let info = vk::GraphicsPipelineCreateInfo::default()
                    .stages(&stages)
                    .vertex_input_state(&vertex_input)
                    .input_assembly_state(&assembly)
                    .viewport_state(&viewport)
                    .rasterization_state(&rasterization)
                    .multisample_state(&multisample)
                    .depth_stencil_state(&depth)
                    .color_blend_state(&blend)
                    .dynamic_state(&dynamic)
                    .layout(layout)
                    .render_pass(*pass.raw);
                // SAFETY: the info is valid, and all that it points to outlives the call.
                unsafe {
                    profiler.create_graphics_pipelines(
                        &[name],
                        vk::PipelineCache::null(),
                        &[info],
                        None,
                    )
                }
            },
        )
    }

    fn new(
        bind_point: vk::PipelineBindPoint,
        bindings: &Bindings,
        constants: &[u32],
        create: impl FnOnce(vk::PipelineShaderStageCreateInfo<'_>, vk::PipelineLayout) -> Created,
    ) -> Result<Self> {
        let layout = bindings.pipeline_layout()?;
        let entries: Vec<_> = (0..constants.len() as u32)
            .map(|constant_id| vk::SpecializationMapEntry {
                constant_id,
                offset: 4 * constant_id,
                size: 4,
            })
            .collect();
        let specialization = vk::SpecializationInfo::default()
            .map_entries(&entries)
            .data(bytemuck::cast_slice(constants));
        let stage = vk::PipelineShaderStageCreateInfo::default()
            .name(c"main")
            .specialization_info(&specialization);
        let pipelines = create(stage, *layout).map_err(|(_, error)| error)?;
        // SAFETY: the pipeline is new.
        let raw = unsafe { layout.gpu.own(pipelines[0], Device::destroy_pipeline) };
        Ok(Self {
            raw,
            layout,
            _set_layout: bindings.layout.clone(),
            bind_point,
        })
    }

    /// Binds the pipeline and `bindings`, and pushes `constants`, which may be `&()`.
    ///
    /// # Safety
    /// `cmd` is recording, and the shaders expect these bindings and constants.
    pub unsafe fn bind(&self, cmd: vk::CommandBuffer, bindings: &Bindings, constants: &impl Pod) {
        let device = &self.raw.gpu.device;
        let constants = bytemuck::bytes_of(constants);
        // SAFETY: the buffer is recording, and the layout is the pipeline's own.
        unsafe {
            device.cmd_bind_pipeline(cmd, self.bind_point, *self.raw);
            device.cmd_bind_descriptor_sets(
                cmd,
                self.bind_point,
                *self.layout,
                0,
                &[bindings.set],
                &[],
            );
            if !constants.is_empty() {
                device.cmd_push_constants(
                    cmd,
                    *self.layout,
                    vk::ShaderStageFlags::ALL,
                    0,
                    constants,
                );
            }
        }
    }

    /// Records a barrier and then a dispatch.
    ///
    /// # Safety
    /// As for `bind`, outside a render pass.
    pub unsafe fn dispatch(
        &self,
        cmd: vk::CommandBuffer,
        bindings: &Bindings,
        constants: &impl Pod,
        [x, y, z]: [u32; 3],
    ) {
        let gpu = &self.raw.gpu;
        // SAFETY: the buffer is recording outside a render pass, and all is bound before the dispatch.
        unsafe {
            gpu.barrier(cmd);
            self.bind(cmd, bindings, constants);
            gpu.device.cmd_dispatch(cmd, x, y, z);
        }
    }

    /// Draws the one triangle of `fullscreen.vert`.
    ///
    /// # Safety
    /// As for `bind`, inside a render pass that is compatible with the pipeline's.
    pub unsafe fn draw_fullscreen(
        &self,
        cmd: vk::CommandBuffer,
        bindings: &Bindings,
        constants: &impl Pod,
    ) {
        // SAFETY: all is bound before the draw, whose vertices need no buffer.
        unsafe {
            self.bind(cmd, bindings, constants);
            self.raw.gpu.device.cmd_draw(cmd, 3, 1, 0, 0);
        }
    }
}

type Created = std::result::Result<Vec<vk::Pipeline>, (Vec<vk::Pipeline>, vk::Result)>;

impl Bindings {
    pub fn pipeline_layout(&self) -> Result<Owned<vk::PipelineLayout>> {
        let gpu = &self.layout.gpu;
        let sets = [**self.layout];
        let ranges = [vk::PushConstantRange::default()
            .stage_flags(vk::ShaderStageFlags::ALL)
            .size(PUSH_CONSTANT_BYTES)];
        let info = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&sets)
            .push_constant_ranges(&ranges);
        // SAFETY: the info is valid.
        Ok(unsafe {
            gpu.own(
                gpu.device.create_pipeline_layout(&info, None)?,
                Device::destroy_pipeline_layout,
            )
        })
    }
}

impl Gpu {
    pub fn shader_module(self: &Arc<Self>, shader: Shader) -> Result<Owned<vk::ShaderModule>> {
        let code = ash::util::read_spv(&mut Cursor::new(shader))?;
        let info = vk::ShaderModuleCreateInfo::default().code(&code);
        // SAFETY: the SPIR-V is the repository's own, and valid.
        Ok(unsafe {
            self.own(
                self.device.create_shader_module(&info, None)?,
                Device::destroy_shader_module,
            )
        })
    }
}
