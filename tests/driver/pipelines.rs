//! The wrappers for ash's create calls, against a driver's own answers.

use std::sync::Arc;

use ash::{Device, vk};
use ash_profiler::{Profiler, Report};
use gpu_allocator::MemoryLocation;

use crate::shader;
use crate::validated::{Setup, profiled};
use crate::vulkan::{
    Attachments, Binding, Bindings, Buffer, Gpu, Graphics, Owned, Pipeline, RenderPass,
};

type Created = Result<Vec<vk::Pipeline>, (Vec<vk::Pipeline>, vk::Result)>;

/// What a compute pipeline is made from.
struct Parts {
    module: Owned<vk::ShaderModule>,
    layout: Owned<vk::PipelineLayout>,
    _bindings: Bindings,
}

impl Parts {
    fn new(gpu: &Arc<Gpu>) -> Self {
        let buffer = Buffer::new(gpu, 4, MemoryLocation::GpuOnly).unwrap();
        let bindings = Bindings::new(gpu, &[Binding::StorageBuffer(&buffer)]).unwrap();
        let module = gpu.shader_module(shader!("workload.comp")).unwrap();
        Self {
            module,
            layout: bindings.pipeline_layout().unwrap(),
            _bindings: bindings,
        }
    }

    fn info(&self) -> vk::ComputePipelineCreateInfo<'static> {
        let stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(vk::ShaderStageFlags::COMPUTE)
            .module(*self.module)
            .name(c"main");
        vk::ComputePipelineCreateInfo::default()
            .stage(stage)
            .layout(*self.layout)
    }

    fn empty_cache(&self) -> Owned<vk::PipelineCache> {
        let gpu = &self.module.gpu;
        // SAFETY: the info is valid.
        unsafe {
            let cache = gpu
                .device
                .create_pipeline_cache(&Default::default(), None)
                .unwrap();
            gpu.own(cache, Device::destroy_pipeline_cache)
        }
    }

    /// Creates pipelines, through `profiler` or else through ash, and destroys them. Returns which
    /// of them were made, and the error.
    fn create(
        &self,
        profiler: Option<&Profiler>,
        cache: vk::PipelineCache,
        infos: &[vk::ComputePipelineCreateInfo<'_>],
    ) -> (Vec<bool>, Option<vk::Result>) {
        let device = &self.module.gpu.device;
        let names = &["first", "second"][..infos.len()];
        // SAFETY: the infos are valid, and the pipelines are never used.
        unsafe {
            let created: Created = match profiler {
                Some(profiler) => profiler.create_compute_pipelines(names, cache, infos, None),
                None => device.create_compute_pipelines(cache, infos, None),
            };
            let error = created.as_ref().err().map(|&(_, error)| error);
            let pipelines = created.unwrap_or_else(|(pipelines, _)| pipelines);
            pipelines
                .iter()
                .for_each(|&pipeline| device.destroy_pipeline(pipeline, None));
            (
                pipelines
                    .iter()
                    .map(|&pipeline| pipeline != vk::Pipeline::null())
                    .collect(),
                error,
            )
        }
    }

    /// Creates one pipeline with the caller's own feedback in its chain, and returns that.
    fn feedback(
        &self,
        profiler: Option<&Profiler>,
        cache: vk::PipelineCache,
    ) -> vk::PipelineCreationFeedbackFlags {
        let mut feedback = vk::PipelineCreationFeedback::default();
        let mut stages = [vk::PipelineCreationFeedback::default()];
        let mut chain = vk::PipelineCreationFeedbackCreateInfo::default()
            .pipeline_creation_feedback(&mut feedback)
            .pipeline_stage_creation_feedbacks(&mut stages);
        assert_eq!(
            self.create(profiler, cache, &[self.info().push_next(&mut chain)]),
            (vec![true], None)
        );
        feedback.flags
    }
}

fn compiled(report: &Report) -> Vec<&str> {
    report
        .pipelines
        .slowest
        .iter()
        .map(|compile| compile.name.as_str())
        .collect()
}

#[test]
fn a_graphics_pipeline_is_counted_under_its_name_with_and_without_feedback() {
    for setup in [Setup::Bare, Setup::HostReset] {
        let report = profiled(setup, |gpu, profiler| {
            let tint = Buffer::with_data(gpu, &[1.0_f32; 4]).unwrap();
            let attachments =
                Attachments::color(vk::Format::R8G8B8A8_UNORM, vk::AttachmentLoadOp::CLEAR);
            let graphics = Graphics {
                vertex: shader!("fullscreen.vert"),
                fragment: Some(shader!("material.frag")),
                pass: &RenderPass::new(gpu, attachments).unwrap(),
                bindings: &Bindings::new(gpu, &[Binding::UniformBuffer(&tint)]).unwrap(),
                constants: &[],
            };
            Pipeline::graphics(profiler, "stone", graphics).unwrap();
        });
        assert_eq!(
            (report.pipelines.total, compiled(&report)),
            (1, vec!["stone"])
        );
        assert!(!report.pipelines.total_time.is_zero());
    }
}

#[test]
fn the_users_own_feedback_is_still_filled_in_and_cache_hits_are_the_drivers() {
    use vk::PipelineCreationFeedbackFlags as Flags;
    let mut hits = 0;
    let report = profiled(Setup::HostReset, |gpu, profiler| {
        let parts = Parts::new(gpu);
        let twice = |profiler| {
            let cache = parts.empty_cache();
            [(); 2].map(|()| parts.feedback(profiler, *cache))
        };
        let direct = twice(None);
        assert!(direct[0].contains(Flags::VALID));
        assert_eq!(twice(Some(profiler)), direct);

        // The same again, with only the profiler's feedback in the chain.
        let cache = parts.empty_cache();
        for _ in 0..2 {
            assert_eq!(
                parts.create(Some(profiler), *cache, &[parts.info()]),
                (vec![true], None)
            );
        }
        let hit = |flags: &&Flags| flags.contains(Flags::APPLICATION_PIPELINE_CACHE_HIT);
        hits = 2 * direct.iter().filter(hit).count() as u64;
        assert!(
            hits > 0 || !gpu.name().contains("SwiftShader"),
            "SwiftShader has a cache"
        );
    });
    assert_eq!(
        (report.pipelines.total, report.pipelines.cache_hits),
        (4, hits)
    );
}

#[test]
fn a_batch_in_which_one_must_not_compile_returns_what_ash_returns() {
    profiled(Setup::HostReset, |gpu, profiler| {
        let parts = Parts::new(gpu);
        let refuse = vk::PipelineCreateFlags::FAIL_ON_PIPELINE_COMPILE_REQUIRED;
        let infos = [parts.info().flags(refuse), parts.info()];
        let direct = parts.create(None, *parts.empty_cache(), &infos);
        assert_eq!(
            direct,
            (
                vec![false, true],
                Some(vk::Result::PIPELINE_COMPILE_REQUIRED)
            )
        );
        assert_eq!(
            parts.create(Some(profiler), *parts.empty_cache(), &infos),
            direct
        );
    });
}
