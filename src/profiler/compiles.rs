//! Timing pipeline compiles: a guard, and wrappers for ash's two create calls.

use std::sync::atomic::Ordering::Relaxed;

use ash::vk::{self, Handle};

use super::Profiler;
use crate::frame::{CompileShare, ThreadInfo};
use crate::record::{CompileRates, Compiles, Outcome, Switch};
use crate::sink::Packet;
use crate::vulkan::{CreateInfo, Feedback};

/// The least time between two samples of the metrics for sinks.
const SAMPLE_INTERVAL: u64 = 10_000_000;

/// What ash's pipeline create calls return.
type Created = Result<Vec<vk::Pipeline>, (Vec<vk::Pipeline>, vk::Result)>;

#[derive(Default)]
pub(super) struct CompileState {
    pub compiles: Compiles,
    published: CompileRates,
    next_sample: u64,
}

/// A compile that is being timed, from [`Profiler::compile`]. It ends when it is dropped, on any
/// thread.
#[derive(Debug)]
#[must_use = "a compile ends when its guard is dropped; bind it with `let _compile = ...`"]
pub struct Compile(Option<Running>);

#[derive(Debug)]
struct Running {
    profiler: Profiler,
    id: u64,
    thread: ThreadInfo,
    pipelines: u64,
    outcome: Outcome,
    cache_hit: Option<bool>,
}

impl Compile {
    /// Says whether the result came from a cache.
    pub fn set_cache_hit(&mut self, hit: bool) {
        if let Some(running) = &mut self.0 {
            running.cache_hit = Some(hit);
            running.outcome.cache_hits = u64::from(hit);
        }
    }

    /// Ends the compile, just as dropping it does.
    pub fn end(self) {}
}

impl Drop for Compile {
    fn drop(&mut self) {
        let Some(Running {
            profiler,
            id,
            thread,
            pipelines,
            outcome,
            cache_hit,
        }) = self.0.take()
        else {
            return;
        };
        let mut state = profiler.shared.compiles.lock();
        let finished = state
            .compiles
            .finish(id, outcome, profiler.recording.clock.now());
        let Some((name, start, end)) = finished.filter(|_| outcome.declined < pipelines) else {
            return;
        };
        state.compiles.rank(&name, start, end);
        drop(state);
        if !profiler.recording.mode.get().has(Switch::Destroyed) {
            profiler.publish_compile_rates(false);
            profiler.publish(|| Packet::Compile {
                name,
                thread,
                time: start..end,
                cache_hit,
            });
        }
    }
}

impl Profiler {
    /// Times a compile of any kind until the guard is dropped: a pipeline, a shader object, or a run
    /// of your own shader compiler. It needs no frame.
    pub fn compile(&self, name: &str) -> Compile {
        self.start_compile(name, 1)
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
        let device = &self.recording.device.raw;
        // SAFETY: the same contract, and the infos differ only by a valid link in their chains.
        unsafe {
            self.create(names, create_infos, |infos| {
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
        let device = &self.recording.device.raw;
        // SAFETY: the same contract, and the infos differ only by a valid link in their chains.
        unsafe {
            self.create(names, create_infos, |infos| {
                device.create_compute_pipelines(pipeline_cache, infos, allocation_callbacks)
            })
        }
    }

    /// # Safety
    /// The `pNext` chains of `infos` are valid.
    unsafe fn create<I: CreateInfo>(
        &self,
        names: &[&str],
        infos: &[I],
        create: impl FnOnce(&[I]) -> Created,
    ) -> Created {
        if infos.is_empty() || !self.is_measuring() {
            return create(infos);
        }
        let mut infos = infos.to_vec();
        let mut feedback = Vec::new();
        if self.recording.settings.pipeline_creation_feedback {
            // SAFETY: the chains are valid, and `feedback` outlives the call that reads `infos`.
            feedback.extend(
                infos
                    .iter_mut()
                    .map(|info| unsafe { Feedback::request(info) }),
            );
        }
        let mut compile = self.start_compile(&batch_name(names, infos.len()), infos.len() as u64);
        let created = create(&infos);

        if let Some(running) = &mut compile.0 {
            let (Ok(pipelines) | Err((pipelines, _))) = &created;
            if matches!(created, Err((_, vk::Result::PIPELINE_COMPILE_REQUIRED))) {
                running.outcome.declined = pipelines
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
            running.outcome.cache_hits =
                hits.iter().filter(|&&hit| hit == Some(true)).count() as u64;
            running.cache_hit = hits
                .into_iter()
                .reduce(|all, hit| Some(all? && hit?))
                .flatten();
        }
        created
    }

    fn start_compile(&self, name: &str, pipelines: u64) -> Compile {
        let recording = &self.recording;
        if recording.is_over() || !self.is_measuring() {
            return Compile(None);
        }
        let name = recording.limit_name(name).into();
        self.shared.any_compiles.store(true, Relaxed);
        let id = self
            .shared
            .compiles
            .lock()
            .compiles
            .start(name, pipelines, recording.clock.now());
        self.publish_compile_rates(false);
        recording.losses.log_new();
        Compile(Some(Running {
            profiler: self.clone(),
            id,
            thread: ThreadInfo::current(),
            pipelines,
            outcome: Outcome::default(),
            cache_hit: None,
        }))
    }

    #[inline]
    pub(super) fn end_compile_frame(&self, now: u64) -> CompileShare {
        if !self.shared.any_compiles.load(Relaxed) {
            return CompileShare::default();
        }
        self.shared.compiles.lock().compiles.end_frame(now)
    }

    /// Sends the sinks the three metrics if they have changed, and are due or `forced`.
    #[inline]
    pub(super) fn publish_compile_rates(&self, forced: bool) {
        if !(self.shared.sinks.are_listening() && self.shared.any_compiles.load(Relaxed)) {
            return;
        }
        let mut state = self.shared.compiles.lock();
        let time = self.recording.clock.now();
        if time < state.next_sample && !forced {
            return;
        }
        let rates = state.compiles.rates(time);
        if std::mem::replace(&mut state.published, rates) == rates {
            return;
        }
        state.next_sample = time + SAMPLE_INTERVAL;
        for (name, value) in [
            ("Pipeline compiles per second", rates.per_second),
            ("Pipeline compile ms per second", rates.ms_per_second),
            ("Pipeline compile busy %", rates.busy_percent),
        ] {
            let packet = Packet::Counter {
                name: name.into(),
                time,
                value,
            };
            self.shared.sinks.publish(packet, &self.recording.losses);
        }
    }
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
