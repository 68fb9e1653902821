//! Kernels from GLSL, and a buffer of floats for them to work on.

use std::ffi::CStr;
use std::process::Command;

use ash::{Device, vk};

use super::Gpu;
use super::scene::{bindings, mapped_buffer, module};

/// Each kernel starts with these three lines. It gets the floats `v`, the number `n` and its index `I`.
const HEAD: &str = "#version 450
layout(binding = 0) buffer Floats { float v[]; }; layout(push_constant) uniform Given { uint n; };
#define I gl_GlobalInvocationID.x
";

/// Gives the SPIR-V of a kernel in groups of 64, whose file is named `kernel.comp`.
pub fn compile(source: &str, flags: &[&str]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let text = format!("{HEAD}{source}\nlayout(local_size_x = 64) in;\n");
    std::fs::write(folder.path().join("kernel.comp"), text).unwrap();
    let mut glslang = Command::new("glslangValidator");
    glslang.args(["--quiet", "-V", "kernel.comp"]).args(flags);
    let status = glslang.current_dir(&folder).status();
    assert!(
        status
            .expect("glslangValidator: run scripts/test")
            .success()
    );
    std::fs::read(folder.path().join("comp.spv")).unwrap()
}

pub struct Kernels<'a> {
    pub gpu: &'a Gpu,
    pub buffer: vk::Buffer,
    floats: *mut [f32],
    layout: vk::PipelineLayout,
    set: vk::DescriptorSet,
    cache: vk::PipelineCache,
}

impl<'a> Kernels<'a> {
    /// The floats count from 0 to 7, again and again.
    pub fn new(gpu: &'a Gpu, floats: usize) -> Self {
        let bytes = 4 * floats as u64;
        let (buffer, mapped) = mapped_buffer(gpu, bytes);
        let (layout, set) = bindings(gpu, vk::DescriptorType::STORAGE_BUFFER, buffer, 0..bytes);
        // SAFETY: the info is valid.
        let cache = unsafe { gpu.device.create_pipeline_cache(&Default::default(), None) };
        let mut kernels = Self {
            gpu,
            buffer,
            floats: std::ptr::slice_from_raw_parts_mut(mapped.cast(), floats),
            layout,
            set,
            cache: gpu.own(cache, Device::destroy_pipeline_cache),
        };
        (0..)
            .zip(kernels.floats())
            .for_each(|(at, it)| *it = (at % 8) as f32);
        kernels
    }

    pub fn floats(&mut self) -> &mut [f32] {
        // SAFETY: programs wait for each submit.
        unsafe { &mut *self.floats }
    }

    pub fn pipeline(&self, name: &str, code: &[u8]) -> vk::Pipeline {
        self.specialized(name, (code, c"main"), 1)
    }

    /// `constant` is its first specialization constant.
    pub fn specialized(
        &self,
        name: &str,
        (code, entry): (&[u8], &CStr),
        constant: u32,
    ) -> vk::Pipeline {
        let (entries, bytes) = (
            [vk::SpecializationMapEntry::default().size(4)],
            constant.to_ne_bytes(),
        );
        let constants = vk::SpecializationInfo::default()
            .map_entries(&entries)
            .data(&bytes);
        let stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(vk::ShaderStageFlags::COMPUTE)
            .module(module(self.gpu, code))
            .name(entry)
            .specialization_info(&constants);
        let info = vk::ComputePipelineCreateInfo::default()
            .stage(stage)
            .layout(self.layout);
        // SAFETY: the info is valid.
        let created =
            unsafe { (self.gpu.device).create_compute_pipelines(self.cache, &[info], None) };
        let pipeline = self
            .gpu
            .own(Ok(created.unwrap()[0]), Device::destroy_pipeline);
        self.gpu.name(pipeline, name);
        pipeline
    }

    pub fn record(
        &self,
        level: vk::CommandBufferLevel,
        usage: vk::CommandBufferUsageFlags,
        commands: impl FnOnce(vk::CommandBuffer),
    ) -> vk::CommandBuffer {
        let (cmd, inherited) = (self.gpu.allocate(level), Default::default());
        let info = vk::CommandBufferBeginInfo::default()
            .flags(usage)
            .inheritance_info(&inherited);
        // SAFETY: it is new.
        unsafe {
            self.gpu.device.begin_command_buffer(cmd, &info).unwrap();
            commands(cmd);
            self.gpu.device.end_command_buffer(cmd).unwrap();
        }
        cmd
    }

    /// Records a buffer, submits it once, and waits for it.
    pub fn run(&self, commands: impl FnOnce(vk::CommandBuffer)) {
        let once = vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT;
        self.gpu
            .run(&[self.record(vk::CommandBufferLevel::PRIMARY, once, commands)]);
    }

    /// A barrier, and all that a dispatch needs.
    pub fn bind(&self, cmd: vk::CommandBuffer, pipeline: vk::Pipeline, n: u32) {
        use vk::AccessFlags as Access;
        let (device, point) = (&self.gpu.device, vk::PipelineBindPoint::COMPUTE);
        let barrier = [vk::MemoryBarrier::default()
            .src_access_mask(Access::MEMORY_WRITE)
            .dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE)];
        let (all, stages) = (
            vk::PipelineStageFlags::ALL_COMMANDS,
            vk::ShaderStageFlags::ALL,
        );
        // SAFETY: it is recording, outside a pass.
        unsafe {
            device.cmd_pipeline_barrier(cmd, all, all, Default::default(), &barrier, &[], &[]);
            device.cmd_bind_pipeline(cmd, point, pipeline);
            device.cmd_bind_descriptor_sets(cmd, point, self.layout, 0, &[self.set], &[]);
            device.cmd_push_constants(cmd, self.layout, stages, 0, &n.to_ne_bytes());
        }
    }

    pub fn dispatch(&self, cmd: vk::CommandBuffer, pipeline: vk::Pipeline, groups: u32, n: u32) {
        self.bind(cmd, pipeline, n);
        // SAFETY: it is recording, with all that the kernel needs.
        unsafe { self.gpu.device.cmd_dispatch(cmd, groups, 1, 1) };
    }
}
