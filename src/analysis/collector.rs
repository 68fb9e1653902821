//! The one way from records to reports.

use std::sync::Arc;

use super::compiles::{CompileRates, Compiles};
use super::history::{FrameHistory, SingleShotHistory};
use super::overlap::Overlap;
use super::reporting::{self, Reporter};
use crate::model::{FrameRecord, LossCause, LossTotals, Losses, Record, Setup};
use crate::report::{Loss, RecentFrame, Report};
use crate::settings::Settings;

/// Keeps what reports need of a stream of records. The same records give the same reports.
pub struct Collector {
    settings: Settings,
    setup: Arc<Setup>,
    losses: LossTotals,
    frames: FrameHistory,
    single_shots: SingleShotHistory,
    compiles: Compiles,
    overlap: Overlap,
    reporter: Reporter,
    own_losses: Losses,
}

impl Collector {
    /// A collector that has seen nothing.
    pub fn new(settings: &Settings) -> Self {
        Self {
            settings: *settings,
            setup: Arc::default(),
            losses: LossTotals::default(),
            frames: FrameHistory::new(*settings),
            single_shots: SingleShotHistory::new(settings),
            compiles: Compiles::default(),
            overlap: Overlap::default(),
            reporter: Reporter::default(),
            own_losses: Losses::default(),
        }
    }

    /// Takes a record in, and fills in what the model leaves to the collector.
    pub fn take_in(&mut self, record: &mut Record) {
        match record {
            Record::Setup(setup) => self.setup = setup.clone(),
            Record::FrameEnd { number, time } => self.compiles.end_frame(*number, *time),
            Record::Frame(frame) => self.take_in_frame(frame),
            Record::SingleShot(calls) => {
                let own = self.overlap.measure(calls);
                self.single_shots.take_in(calls, own, &self.own_losses);
            }
            Record::CompileStart {
                id,
                name,
                pipelines,
                time,
            } => {
                self.compiles.start(*id, name.clone(), *pipelines, *time);
            }
            Record::CompileEnd(end) => self.compiles.finish(end),
            Record::Losses(totals) => self.take_in_losses(totals),
            Record::Reset { first_frame } => self.frames.reset(*first_frame),
            Record::ClearSingleShots => self.single_shots = SingleShotHistory::new(&self.settings),
            Record::Async { .. } | Record::Counter { .. } => {}
        }
    }

    /// [`take_in`](Self::take_in) for a frame that is not in a record.
    pub fn take_in_frame(&mut self, frame: &mut FrameRecord) {
        if let Some(share) = self.compiles.take_share(frame.number) {
            frame.compiles = share;
        }
        let own = self.overlap.measure(&mut frame.calls);
        self.frames.take_in(frame, own, &self.own_losses);
    }

    pub(crate) fn take_in_losses(&mut self, totals: &LossTotals) {
        self.losses.clone_from(totals);
    }

    /// The calls since the start that found no room in the tree. Reports show only the losses
    /// that records bring.
    pub fn calls_without_room(&self) -> u64 {
        match self.own_losses.changes() {
            0 => 0,
            _ => self.own_losses.totals().get(LossCause::NodeLimit),
        }
    }

    /// The latest [`Record::Setup`].
    pub fn setup(&self) -> &Arc<Setup> {
        &self.setup
    }

    pub(crate) fn compile_rates(&self, now: u64) -> CompileRates {
        self.compiles.rates(now)
    }

    /// Writes all but [`Report::state`] over an old report.
    pub fn write_report(&mut self, out: &mut Report, now: u64) {
        self.reporter.copy(&self.frames, &self.single_shots);
        self.reporter.write(out, &self.setup.queues, &self.settings);
        reporting::update_pipelines(&mut out.pipelines, &self.compiles, now);
        out.lost.clear();
        out.lost.extend(
            self.losses
                .iter()
                .map(|(cause, count)| Loss { cause, count }),
        );
    }

    /// Brings `out` up to date with the frames in the window.
    pub fn write_recent_frames(&mut self, out: &mut Vec<RecentFrame>) {
        reporting::update_recent_frames(out, &self.frames);
    }
}
