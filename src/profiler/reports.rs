//! Reading and clearing what was measured.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::Profiler;
use crate::analysis::Collector;
use crate::model::{Record, nanos};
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
        let now = self.shared.clock.check();
        let due = |last: u64| (now.saturating_sub(last) >= nanos(period)).then_some(now);
        self.core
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
        summary.state = self.read(|collector, now| collector.write_summary(summary, now));
    }

    fn read(&self, write: impl FnOnce(&mut Collector, u64)) -> ProfilerState {
        self.core.with_collector(write);
        self.shared.losses.log_new();
        self.state()
    }

    /// Does nothing if another thread has the collector. It never waits or logs.
    #[cfg(feature = "overlay")]
    pub(crate) fn try_read(&self, write: impl FnOnce(&mut Collector, u64)) {
        let now = self.shared.clock.check();
        (self.core.results).try_with_collector(|collector| write(collector, now));
    }

    pub(crate) fn state(&self) -> ProfilerState {
        match (crate::ENABLED, self.shared.is_measuring()) {
            (false, _) => ProfilerState::CompiledOut,
            (true, false) => ProfilerState::Disabled,
            (true, true) => ProfilerState::Enabled,
        }
    }

    /// Brings `frames` up to date with the frames in the window, oldest first. Pass the same list
    /// each time: only new frames are looked at, so it is cheap enough to call every frame.
    pub fn update_recent_frames(&self, frames: &mut Vec<RecentFrame>) {
        self.core
            .results
            .with_collector(|collector| collector.write_recent_frames(frames));
    }

    /// Clears the statistics of frames and the hitches. The frames in flight are left out of the new
    /// ones, and so are the next `warm_up_frames`. Single-shots, compiles and losses stay.
    pub fn reset(&self, warm_up_frames: u32) {
        let first_frame = self.shared.mode.get().frame() + u64::from(warm_up_frames);
        self.core.results.send(Record::Reset { first_frame });
    }

    /// Clears the statistics of single-shots, such as those of a warm-up run. One that is taken in
    /// later counts, so [`flush`](Self::flush) first.
    pub fn clear_single_shots(&self) {
        self.core.results.send(Record::ClearSingleShots);
    }
}
