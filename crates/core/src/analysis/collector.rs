//! The one way from records to reports.

use std::sync::Arc;

use super::compiles::{CompileRates, Compiles};
use super::experiments::{Experiments, Source};
use super::frame_times::QueueTotals;
use super::frames::FrameHistory;
use super::histogram::Distribution;
use super::history::{History, When};
use super::node::ROOT;
use super::overlap::Overlap;
use super::overwrite::overwrite;
use super::sections::{Buffers, Reader, RowLimit};
use super::window::Period;
use crate::model::{ExperimentSetup, FrameRecord, LossTotals, Record, Setup, nanos};
use crate::report::{FrameStats, Loss, QueueReport, RecentFrame, Report, Summary};
use crate::settings::Settings;

/// Keeps what reports need of a stream of records. The same records give the same reports.
pub struct Collector {
    settings: Settings,
    setup: Arc<Setup>,
    losses: LossTotals,
    frames: FrameHistory,
    single_shots: History,
    compiles: Compiles,
    experiments: Experiments,
    taken_in: u64,
    /// When the latest single-shot was recorded. Without frames, nothing else tells the time.
    latest_single_shot: u64,
    /// Frames before this one were recorded before the last reset, or are warm-up.
    first_frame: u64,
    calls_without_room: u64,
    queue_totals: Vec<QueueTotals>,
    buffers: Buffers,
}

impl Collector {
    /// A collector that has seen nothing.
    pub fn new(settings: &Settings) -> Self {
        Self {
            settings: *settings,
            setup: Arc::default(),
            losses: LossTotals::default(),
            frames: FrameHistory::new(settings),
            single_shots: History::new(settings, false),
            compiles: Compiles::default(),
            experiments: Experiments::default(),
            taken_in: 0,
            latest_single_shot: 0,
            first_frame: 0,
            calls_without_room: 0,
            queue_totals: Vec::new(),
            buffers: Buffers::default(),
        }
    }

    /// Takes a record in, and fills in what the model leaves to the collector.
    pub fn take_in(&mut self, record: &mut Record) {
        match record {
            Record::Setup(setup) => self.setup = setup.clone(),
            Record::Experiment(setup) => self.experiments.start(setup),
            Record::FrameEnd { number, time } => self.compiles.end_frame(*number, *time),
            Record::Frame(frame) => self.take_in_frame(frame),
            Record::SingleShot(calls) => {
                self.single_shots.take_in(calls, When::default());
                self.experiments.take_in(calls, Source::SingleShots);
                let recorded = calls.list.last().map_or(0, |call| call.cpu_begin);
                self.latest_single_shot = self.latest_single_shot.max(recorded);
                self.calls_without_room += self.single_shots.without_room;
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
            Record::Reset { first_frame } => {
                (self.frames, self.first_frame) = (FrameHistory::new(&self.settings), *first_frame);
                self.experiments.clear(Source::Frames);
            }
            Record::ClearSingleShots => {
                self.single_shots = History::new(&self.settings, false);
                self.experiments.clear(Source::SingleShots);
            }
            Record::Async { .. } | Record::Counter { .. } => {}
        }
    }

    /// [`take_in`](Self::take_in) for a frame that is not in a record.
    pub fn take_in_frame(&mut self, frame: &mut FrameRecord) {
        self.taken_in += 1;
        if let Some(share) = self.compiles.take_share(frame.number) {
            frame.compiles = share;
        }
        if frame.number >= self.first_frame {
            self.frames.take_in(frame);
            self.experiments.take_in(&frame.calls, Source::Frames);
            self.calls_without_room += self.frames.history.without_room;
        } else {
            // Sinks still get the frame.
            Overlap::default().measure(&mut frame.calls);
        }
    }

    pub(crate) fn take_in_losses(&mut self, totals: &LossTotals) {
        self.losses.clone_from(totals);
    }

    /// The calls since the start that found no room in the tree. Reports show only the losses
    /// that records bring.
    pub fn calls_without_room(&self) -> u64 {
        self.calls_without_room
    }

    /// The latest [`Record::Setup`].
    pub fn setup(&self) -> &Arc<Setup> {
        &self.setup
    }

    pub(crate) fn experiments(&self) -> impl Iterator<Item = &Arc<ExperimentSetup>> {
        self.experiments.setups()
    }

    pub(crate) fn compile_rates(&self, now: u64) -> CompileRates {
        self.compiles.rates(now)
    }

    /// Writes the window over an old report: all but [`Report::state`].
    pub fn write_report(&mut self, out: &mut Report, now: u64) {
        self.write(out, Period::Window, now);
        out.worst_frames.clear();
    }

    /// Writes the whole run likewise. It depends on nothing but the records.
    pub fn write_run_report(&mut self, out: &mut Report) {
        let end = self.frames.history.newest_end.max(self.latest_single_shot);
        self.write(out, Period::WholeRun, end);
        out.worst_frames = self.frames.worst.write(&self.frames.history.tree);
    }

    /// For the whole run's sections and then its single-shots, each before its children: the
    /// distributions of their times on the CPU and on the GPU.
    pub fn distributions(&mut self) -> [Vec<[Distribution; 2]>; 2] {
        [&mut self.frames.history, &mut self.single_shots].map(|history| {
            let mut reader = Reader {
                history,
                period: Period::WholeRun,
                since: 0,
                queues: &[],
                buffers: &mut self.buffers,
            };
            let mut list = Vec::new();
            reader.write_distributions(&mut list, ROOT);
            list
        })
    }

    /// Writes all but [`Summary::state`] over an old summary.
    pub fn write_summary(&mut self, out: &mut Summary, now: u64) {
        self.write_summary_within(out, None, now);
    }

    pub fn write_summary_within(&mut self, out: &mut Summary, limit: Option<RowLimit>, now: u64) {
        out.frames = self.taken_in;
        let mut reader = self.write_frame_times((&mut out.frame, &mut out.queues), Period::Window);
        out.left_out = reader.write_summaries(&mut out.sections, limit);
        self.experiments.write(&mut out.experiments);
        self.compiles.write(&mut out.pipelines, now);
        self.frames.hitches.write(&mut out.hitches);
        self.write_losses(&mut out.lost);
    }

    /// Brings `out` up to date with the frames in the window.
    pub fn write_recent_frames(&mut self, out: &mut Vec<RecentFrame>) {
        self.frames.write_recent(out);
    }

    fn write(&mut self, out: &mut Report, period: Period, now: u64) {
        (out.frames, out.whole_run) = (self.taken_in, period == Period::WholeRun);
        out.device.name.clone_from(&self.setup.device);
        out.device.driver.clone_from(&self.setup.driver);
        overwrite(&mut out.notes, &self.setup.notes, String::clone_from);
        let mut reader = self.write_frame_times((&mut out.frame, &mut out.queues), period);
        reader.write_reports(&mut out.sections, ROOT);
        let mut reader = Reader {
            history: &mut self.single_shots,
            period,
            since: 0,
            queues: &[],
            buffers: &mut self.buffers,
        };
        reader.write_reports(&mut out.single_shots, ROOT);
        self.experiments.write(&mut out.experiments);
        self.compiles.write(&mut out.pipelines, now);
        self.frames.hitches.write(&mut out.hitches);
        self.write_losses(&mut out.lost);
    }

    /// Gives a reader of the sections, whose shares depend on these times.
    fn write_frame_times(
        &mut self,
        out: (&mut FrameStats, &mut Vec<QueueReport>),
        period: Period,
    ) -> Reader<'_> {
        let FrameHistory { history, times, .. } = &mut self.frames;
        times.write(
            out,
            &self.setup.queues,
            &mut self.queue_totals,
            period,
            &mut history.window,
        );
        Reader {
            since: match period {
                Period::Window => history
                    .newest_end
                    .saturating_sub(nanos(self.settings.max_age)),
                Period::WholeRun => 0,
            },
            history,
            period,
            queues: &self.queue_totals,
            buffers: &mut self.buffers,
        }
    }

    fn write_losses(&self, out: &mut Vec<Loss>) {
        out.clear();
        out.extend(
            self.losses
                .iter()
                .map(|(cause, count)| Loss { cause, count }),
        );
    }
}
