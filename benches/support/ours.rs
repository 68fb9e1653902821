//! The profiler as a contestant.

use std::time::{Duration, Instant};

use ash::vk;
use ash_profiler::{Profiler, ProfilerBuilder};
use testkit::simulated::Gpu;
use testkit::simulated::cheap::{clock, command_buffer, set_clock};

use super::workload::{Group, Name, Timer, Workload};

#[derive(Clone)]
pub struct Ours {
    pub profiler: Profiler,
    pub cmd: vk::CommandBuffer,
    frames: u64,
}

impl Ours {
    /// With labels and host reset on.
    pub fn builder(gpu: &Gpu) -> ProfilerBuilder<'_> {
        let builder = Profiler::builder(
            &gpu.entry,
            &gpu.instance,
            gpu.physical_device,
            &gpu.device,
            0,
        );
        builder.debug_labels(true).host_query_reset(true)
    }

    pub fn new(builder: ProfilerBuilder<'_>) -> Self {
        // SAFETY: the cheap device has all that the flags can promise, and never goes away.
        let profiler = unsafe { builder.build() }.expect("the settings are valid");
        Self {
            profiler,
            cmd: command_buffer(0),
            frames: 0,
        }
    }

    /// From 0 to 255, and another in each frame.
    fn next_variation(&mut self) -> u64 {
        self.frames += 1;
        self.frames.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56
    }

    fn begin_frame_with(&mut self, step: u64) {
        set_clock(clock().0, step);
        // SAFETY: the cheap device takes any call that it has.
        unsafe { self.profiler.begin_frame(self.cmd) };
    }

    /// Its timestamps are 1 to 8 ns apart, which is less than it takes to record one.
    pub fn begin_frame(&mut self) {
        let step = 1 + self.next_variation() / 32;
        self.begin_frame_with(step);
    }

    pub fn frame(&mut self, tree: &(impl Workload + ?Sized)) {
        self.begin_frame();
        tree.record(self);
        self.profiler.end_frame();
    }

    /// A frame with times of many more values, as sorting equal ones would flatter a report. It
    /// waits until the GPU could have run it.
    pub fn long_frame(&mut self, tree: &[Group]) {
        let (start, first_tick) = (Instant::now(), clock().0);
        let step = 100 + self.next_variation();
        self.begin_frame_with(step);
        tree.record(self);
        while start.elapsed() < Duration::from_nanos(clock().0 - first_tick) {
            std::hint::spin_loop();
        }
        self.profiler.end_frame();
    }

    /// A figure is worth nothing if sections were dropped to get it.
    pub fn assert_nothing_was_lost(&self) {
        let report = self.profiler.report();
        assert_eq!(report.lost, []);
        assert!(report.sections.iter().all(|section| section.gpu.is_some()) && report.frames > 0);
    }
}

impl Timer for Ours {
    #[inline]
    fn time(&mut self, name: &Name, inside: impl FnOnce(&mut Self)) {
        // SAFETY: the cheap device takes any call that it has.
        let _section = unsafe { self.profiler.section(self.cmd, &name.text) };
        inside(self);
    }
}
