//! Safe names for the profiler's unsafe calls. They are sound on the simulated device, which checks
//! every handle and state that a real driver would trust.
#![allow(dead_code, reason = "each test program uses a part")]

use ash::vk;
use ash_profiler::{
    Error, Prerecorded, Profiler, ProfilerBuilder, Section, SectionId, SectionOptions,
};
use testkit::simulated::{Config, GRAPHICS, Gpu};

/// A builder for the graphics queue that tells the truth about `config`.
pub fn builder<'a>(gpu: &'a Gpu, config: &Config) -> ProfilerBuilder<'a> {
    builder_on(gpu, GRAPHICS)
        .debug_labels(config.debug_utils)
        .host_query_reset(config.host_query_reset)
        .pipeline_statistics(config.pipeline_statistics)
        .calibrated_timestamps(config.calibrated_timestamps)
        .pipeline_creation_feedback(config.creation_feedback)
}

pub fn builder_on(gpu: &Gpu, family: u32) -> ProfilerBuilder<'_> {
    let (instance, device) = (&gpu.instance, &gpu.device);
    Profiler::builder(&gpu.entry, instance, gpu.physical_device, device, family)
}

pub fn build(builder: ProfilerBuilder<'_>) -> Result<Profiler, Error> {
    // SAFETY: the simulated device checks every handle and state.
    unsafe { builder.build() }
}

pub fn before_submit(prerecorded: &Prerecorded) {
    // SAFETY: the simulated device checks every handle and state.
    unsafe { prerecorded.before_submit() }
}

pub fn continue_in(section: &mut Section, cmd: vk::CommandBuffer) {
    // SAFETY: the simulated device checks every handle and state.
    unsafe { section.continue_in(cmd) }
}

pub fn next(section: &mut Section, name: &str) {
    // SAFETY: the simulated device checks every handle and state.
    unsafe { section.next(name) }
}

/// The calls that begin a GPU section, on a profiler or its options.
pub trait Open {
    fn open(&self, cmd: vk::CommandBuffer, name: &str) -> Section;
    fn open_single_shot(&self, cmd: vk::CommandBuffer, name: &str) -> Section;
    fn open_prerecorded(&self, cmd: vk::CommandBuffer, name: &str) -> (Section, Prerecorded);
}

macro_rules! impl_open {
    ($($type:ty),*) => {$(
        impl Open for $type {
            fn open(&self, cmd: vk::CommandBuffer, name: &str) -> Section {
                // SAFETY: the simulated device checks every handle and state.
                unsafe { self.section(cmd, name) }
            }

            fn open_single_shot(&self, cmd: vk::CommandBuffer, name: &str) -> Section {
                // SAFETY: the simulated device checks every handle and state.
                unsafe { self.single_shot(cmd, name) }
            }

            fn open_prerecorded(
                &self,
                cmd: vk::CommandBuffer,
                name: &str,
            ) -> (Section, Prerecorded) {
                // SAFETY: the simulated device checks every handle and state.
                unsafe { self.prerecorded(cmd, name) }
            }
        }
    )*};
}

impl_open!(Profiler, SectionOptions<'_>);

pub trait Control {
    fn start_frame(&self, cmd: vk::CommandBuffer);
    fn close_frame(&self, cmd: vk::CommandBuffer);
    fn give_up(&self, single_shot: SectionId);
    fn shut_down(&self);
}

impl Control for Profiler {
    fn start_frame(&self, cmd: vk::CommandBuffer) {
        // SAFETY: the simulated device checks every handle and state.
        unsafe { self.begin_frame(cmd) }
    }

    fn close_frame(&self, cmd: vk::CommandBuffer) {
        // SAFETY: the simulated device checks every handle and state.
        unsafe { self.end_frame_in(cmd) }
    }

    fn give_up(&self, single_shot: SectionId) {
        // SAFETY: the simulated device checks every handle and state.
        unsafe { self.discard_single_shot(single_shot) }
    }

    fn shut_down(&self) {
        // SAFETY: the simulated device checks every handle and state.
        unsafe { self.destroy() }
    }
}
