//! Asking for reports. Nothing here calls Vulkan.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::{Profiler, Shared, Stages};
use crate::clock::nanos;
use crate::report::{self, ProfilerState, RecentFrame, Report};

impl Profiler {
    /// Works out the statistics of all that has been taken in so far. Other threads can record and
    /// end frames meanwhile.
    pub fn report(&self) -> Report {
        let mut report = Report::default();
        self.update_report(&mut report);
        report
    }

    /// Gives a [`report`](Self::report) if `period` has passed since this method last gave one, or
    /// since the profiler was built.
    pub fn report_every(&self, period: Duration) -> Option<Report> {
        let now = self.recording.clock.now();
        let due = |last: u64| (now.saturating_sub(last) >= nanos(period)).then_some(now);
        self.shared
            .last_periodic_report
            .fetch_update(Relaxed, Relaxed, due)
            .ok()?;
        Some(self.report())
    }

    /// Writes a new [`report`](Self::report) over an old one. While the tree keeps its shape, this
    /// allocates nothing.
    pub fn update_report(&self, report: &mut Report) {
        let Shared {
            recording,
            reporter,
            stages,
            compiles,
            sinks,
            ..
        } = &*self.shared;
        let mut reporter = reporter.lock();
        let queue_names = {
            let Stages {
                readback, intake, ..
            } = &mut *stages.lock();
            readback.receive_single_shots(recording, &mut |calls| {
                intake.single_shot(recording, sinks, calls)
            });
            reporter.copy(&intake.frames, &intake.single_shots);
            intake.queue_names().clone()
        };
        reporter.write(report, &queue_names, &recording.settings);
        report::update_pipelines(
            &mut report.pipelines,
            &mut compiles.lock().compiles,
            recording.clock.now(),
        );
        report::update_losses(&mut report.lost, &recording.losses);
        report.state = match (crate::ENABLED, self.is_measuring()) {
            (false, _) => ProfilerState::CompiledOut,
            (true, false) => ProfilerState::Disabled,
            (true, true) => ProfilerState::Enabled,
        };
    }

    /// Brings `frames` up to date with the frames in the window, oldest first. Pass the same list
    /// each time: only new frames are looked at, so it is cheap enough to call every frame.
    pub fn update_recent_frames(&self, frames: &mut Vec<RecentFrame>) {
        report::update_recent_frames(frames, &self.shared.stages.lock().intake.frames);
    }

    /// Clears the statistics of frames and the hitches. The frames in flight are left out of the new
    /// ones, and so are the next `warm_up_frames`. Single-shots, compiles and losses stay.
    pub fn reset(&self, warm_up_frames: u32) {
        let mut stages = self.shared.stages.lock();
        let first_counted = stages.frame.number + u64::from(warm_up_frames);
        stages.intake.frames.reset(first_counted);
    }
}
