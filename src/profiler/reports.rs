//! Asking for reports. Nothing here calls Vulkan.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::{Profiler, Shared, Stages};
use crate::analysis::{Collector, RowLimit};
use crate::clock::nanos;
use crate::model::Record;
use crate::report::{ProfilerState, RecentFrame, Report, Summary};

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
        report.state = self.read(|collector, now| collector.write_report(report, now));
    }

    /// A report of everything since the start or the last [`reset`](Self::reset), with the worst
    /// frames. Its counts, totals and extremes are exact, and its percentiles are within 1%.
    pub fn run_report(&self) -> Report {
        let mut report = Report::default();
        report.state = self.read(|collector, _| collector.write_run_report(&mut report));
        report
    }

    /// The last and the mean times of the window, for a panel of your own. It costs a small part of
    /// what a [`report`](Self::report) does.
    pub fn summary(&self) -> Summary {
        let mut summary = Summary::default();
        self.update_summary(&mut summary);
        summary
    }

    /// Writes a new [`summary`](Self::summary) over an old one. While the tree keeps its shape, this
    /// allocates nothing, and it is cheap enough to call every frame.
    pub fn update_summary(&self, summary: &mut Summary) {
        self.update_summary_within(summary, None);
    }

    pub(crate) fn update_summary_within(&self, summary: &mut Summary, limit: Option<RowLimit>) {
        summary.state =
            self.read(|collector, now| collector.write_summary_within(summary, limit, now));
    }

    /// Lets `write` read the collector at the present time, and gives the state to report.
    fn read(&self, write: impl FnOnce(&mut Collector, u64)) -> ProfilerState {
        let Shared {
            recording,
            stages,
            results,
            ..
        } = &*self.shared;
        {
            let Stages {
                readback, intake, ..
            } = &mut *stages.lock();
            readback.receive_single_shots(recording, &mut |calls| {
                intake.single_shot(recording, results, calls)
            });
        }
        results.with_collector(|collector| write(collector, recording.clock.now()));
        match (crate::ENABLED, self.is_measuring()) {
            (false, _) => ProfilerState::CompiledOut,
            (true, false) => ProfilerState::Disabled,
            (true, true) => ProfilerState::Enabled,
        }
    }

    /// Brings `frames` up to date with the frames in the window, oldest first. Pass the same list
    /// each time: only new frames are looked at, so it is cheap enough to call every frame.
    pub fn update_recent_frames(&self, frames: &mut Vec<RecentFrame>) {
        self.shared
            .results
            .with_collector(|collector| collector.write_recent_frames(frames));
    }

    /// Clears the statistics of frames and the hitches. The frames in flight are left out of the new
    /// ones, and so are the next `warm_up_frames`. Single-shots, compiles and losses stay.
    pub fn reset(&self, warm_up_frames: u32) {
        let first_frame = self.shared.stages.lock().frame.number + u64::from(warm_up_frames);
        self.shared.results.send(Record::Reset { first_frame });
    }

    /// Clears the statistics of single-shots, such as those of a warm-up run. One that is taken in
    /// later counts, so [`flush`](Self::flush) first.
    pub fn clear_single_shots(&self) {
        self.shared.results.send(Record::ClearSingleShots);
    }
}
