//! The profiler as a contestant.

use ash::vk;
use ash_profiler::{Profiler, ProfilerBuilder};

use super::null_device::{command_buffer, set_clock};
use super::workload::{Group, Name, Timer};

#[derive(Clone)]
pub struct Ours {
    pub profiler: Profiler,
    pub cmd: vk::CommandBuffer,
    frames: u64,
}

impl Ours {
    pub fn new(builder: ProfilerBuilder<'_>) -> Self {
        // SAFETY: the null device has all that the flags can promise, and never goes away.
        let profiler = unsafe { builder.build() }.expect("the settings are valid");
        Self {
            profiler,
            cmd: command_buffer(0),
            frames: 0,
        }
    }

    pub fn begin_frame(&mut self) {
        self.frames += 1;
        // Times that vary from frame to frame, as sorting equal ones would flatter a report.
        set_clock(
            self.frames << 32,
            500 + (self.frames.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56),
        );
        // SAFETY: the null device takes any call that it has.
        unsafe { self.profiler.begin_frame(self.cmd) };
    }

    pub fn frame(&mut self, tree: &[Group]) {
        self.begin_frame();
        self.record(tree);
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
        // SAFETY: the null device takes any call that it has.
        let _section = unsafe { self.profiler.section(self.cmd, &name.text) };
        inside(self);
    }
}
