//! Timing pipeline compiles: a guard, and wrappers for ash's two create calls.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use ash::vk::{self, Handle};

use super::Profiler;
use crate::gpu::{CreateInfo, Feedback};
use crate::model::{CompileEnd, Record, ThreadInfo};

/// What ash's pipeline create calls return.
type Created = Result<Vec<vk::Pipeline>, (Vec<vk::Pipeline>, vk::Result)>;

impl Profiler {
    /// Times a compile of any kind until the guard is dropped: a pipeline, a shader object, or a run
    /// of your own shader compiler. It needs no frame.
    pub fn compile(&self, name: &str) -> Compile {
        Compile::start(self, name, 1)
    }

    /// [`ash::Device::create_graphics_pipelines`], timed as a [`compile`](Self::compile).
    ///
    /// `names` has one name for each pipeline. The driver still gets a single call, so a batch counts
    /// as several compiles that share one time, under their joined names. A pipeline that was left
    /// uncompiled with `PIPELINE_COMPILE_REQUIRED` is not counted.
    ///
    /// # Errors
    /// Exactly those of ash.
    ///
    /// # Safety
    /// As for `vkCreateGraphicsPipelines` on the profiler's device.
    pub unsafe fn create_graphics_pipelines(
        &self,
        names: &[&str],
        pipeline_cache: vk::PipelineCache,
        create_infos: &[vk::GraphicsPipelineCreateInfo<'_>],
        allocation_callbacks: Option<&vk::AllocationCallbacks<'_>>,
    ) -> Created {
        let device = &self.shared.device.raw;
        // SAFETY: the infos are valid for this device, and gain only a valid link in their chains.
        unsafe {
            create_pipelines(self, names, create_infos, |infos| {
                device.create_graphics_pipelines(pipeline_cache, infos, allocation_callbacks)
            })
        }
    }

    /// [`ash::Device::create_compute_pipelines`], timed like
    /// [`create_graphics_pipelines`](Self::create_graphics_pipelines).
    ///
    /// # Errors
    /// Exactly those of ash.
    ///
    /// # Safety
    /// As for `vkCreateComputePipelines` on the profiler's device.
    pub unsafe fn create_compute_pipelines(
        &self,
        names: &[&str],
        pipeline_cache: vk::PipelineCache,
        create_infos: &[vk::ComputePipelineCreateInfo<'_>],
        allocation_callbacks: Option<&vk::AllocationCallbacks<'_>>,
    ) -> Created {
        let device = &self.shared.device.raw;
        // SAFETY: the infos are valid for this device, and gain only a valid link in their chains.
        unsafe {
            create_pipelines(self, names, create_infos, |infos| {
                device.create_compute_pipelines(pipeline_cache, infos, allocation_callbacks)
            })
        }
    }
}

/// A compile that is being timed, from [`Profiler::compile`]. It ends when it is dropped, on any
/// thread.
#[derive(Debug)]
#[must_use = "a compile ends when its guard is dropped; bind it with `let _compile = ...`"]
pub struct Compile(Option<Running>);

#[derive(Debug)]
struct Running {
    profiler: Profiler,
    /// Complete but for its end time and its outcome.
    end: Box<CompileEnd>,
}

impl Compile {
    fn start(profiler: &Profiler, name: &str, pipelines: u64) -> Self {
        let Profiler { shared, core, .. } = profiler;
        if shared.is_over() || !shared.is_measuring() {
            return Self(None);
        }
        let name: Arc<str> = shared.limit_name(name).into();
        let id = core.compiles.fetch_add(1, Relaxed);
        let time = shared.clock.check();
        core.results.send(Record::CompileStart {
            id,
            name: name.clone(),
            pipelines,
            time,
        });
        Self(Some(Running {
            profiler: profiler.clone(),
            end: Box::new(CompileEnd {
                id,
                name,
                thread: ThreadInfo::current(),
                time: time..time,
                pipelines,
                declined: 0,
                cache_hits: 0,
                cache_hit: None,
            }),
        }))
    }

    /// Says whether the result came from a cache.
    pub fn set_cache_hit(&mut self, hit: bool) {
        if let Some(running) = &mut self.0 {
            running.end.cache_hit = Some(hit);
            running.end.cache_hits = u64::from(hit);
        }
    }

    /// Ends the compile, just as dropping it does.
    pub fn end(self) {}
}

impl Drop for Compile {
    fn drop(&mut self) {
        if let Some(Running { profiler, mut end }) = self.0.take() {
            end.time.end = profiler.shared.clock.check();
            profiler.core.results.send(Record::CompileEnd(end));
        }
    }
}

/// Times `create` as a compile.
///
/// # Safety
/// The `pNext` chains of `infos` are valid.
unsafe fn create_pipelines<I: CreateInfo>(
    profiler: &Profiler,
    names: &[&str],
    infos: &[I],
    create: impl FnOnce(&[I]) -> Created,
) -> Created {
    if infos.is_empty() || !profiler.shared.is_measuring() {
        return create(infos);
    }
    let mut infos = infos.to_vec();
    let mut feedback = Vec::new();
    if profiler.shared.settings.pipeline_creation_feedback {
        // SAFETY: the chains are valid, and `feedback` outlives the call that reads `infos`.
        feedback.extend(
            infos
                .iter_mut()
                .map(|info| unsafe { Feedback::request(info) }),
        );
    }
    let mut compile = Compile::start(
        profiler,
        &batch_name(names, infos.len()),
        infos.len() as u64,
    );
    let created = create(&infos);

    if let Some(running) = &mut compile.0 {
        let (Ok(pipelines) | Err((pipelines, _))) = &created;
        if matches!(created, Err((_, vk::Result::PIPELINE_COMPILE_REQUIRED))) {
            running.end.declined = pipelines
                .iter()
                .filter(|pipeline| pipeline.is_null())
                .count() as u64;
        }
        let made = feedback
            .iter()
            .zip(pipelines)
            .filter(|(_, pipeline)| !pipeline.is_null());
        // SAFETY: these pipelines were just created from the infos that asked for the feedback.
        let hits: Vec<_> = made
            .map(|(feedback, _)| unsafe { feedback.cache_hit() })
            .collect();
        running.end.cache_hits = hits.iter().filter(|&&hit| hit == Some(true)).count() as u64;
        running.end.cache_hit = hits
            .into_iter()
            .reduce(|all, hit| Some(all? && hit?))
            .flatten();
    }
    created
}

fn batch_name(names: &[&str], pipelines: usize) -> String {
    const SPELLED_OUT: usize = 4;
    let name = |index: usize| names.get(index).copied().unwrap_or("(unnamed)");
    let mut joined: Vec<String> = (0..pipelines.min(SPELLED_OUT))
        .map(|index| name(index).into())
        .collect();
    if pipelines > SPELLED_OUT {
        joined.push(format!("{} more", pipelines - SPELLED_OUT));
    }
    joined.join(" + ")
}
