//! The one way from records to reports.

use std::cmp::Reverse;
use std::sync::Arc;

use super::compiles::{CompileRates, Compiles};
use super::experiments::{Experiments, Source};
use super::frame_times::QueueTotals;
use super::frames::FrameHistory;
use super::histogram::Distribution;
use super::history::{History, When};
use super::latest::LatestFrame;
use super::node::ROOT;
use super::overlap::Overlap;
use super::overwrite::overwrite;
use super::sections::{Buffers, Reader, RowLimit};
use super::step_kinds::StepKinds;
use super::window::Period;
use crate::model::{ExperimentSetup, FrameRecord, LossCause, LossTotals, Record, Setup, nanos};
use crate::report::text::{describe, notes_on_own_cost};
use crate::report::{
    FrameStats, Loss, MemoryReport, QueueReport, RecentFrame, Report, StepKind, Summary,
};
use crate::settings::Settings;

const MAX_NODES_OF_KIND: usize = 8192;

/// Keeps what reports need of a stream of records. The same records give the same reports.
pub struct Collector {
    settings: Settings,
    setup: Arc<Setup>,
    losses: LossTotals,
    frames: FrameHistory,
    /// Steps also go to a history of their own kind, with the number of its first.
    by_kind: Vec<(u64, FrameHistory)>,
    step_kinds: StepKinds,
    single_shots: History,
    compiles: Compiles,
    #[cfg(feature = "recording")]
    kernels: super::kernels::Kernels,
    memory: Option<MemoryReport>,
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
            by_kind: Vec::new(),
            step_kinds: StepKinds::default(),
            single_shots: History::new(settings, false),
            compiles: Compiles::default(),
            memory: None,
            #[cfg(feature = "recording")]
            kernels: Default::default(),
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
                #[cfg(feature = "recording")]
                self.kernels.take_in(calls);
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
            Record::Memory(change) => self.memory.get_or_insert_default().take_in(change),
            Record::Resources(list) => self.memory.get_or_insert_default().largest.clone_from(list),
            Record::Losses(totals) => self.take_in_losses(totals),
            Record::Reset { first_frame } => {
                (self.frames, self.first_frame) = (FrameHistory::new(&self.settings), *first_frame);
                (self.by_kind, self.step_kinds) = Default::default();
                self.experiments.clear(Source::Frames);
                #[cfg(feature = "recording")]
                std::mem::take(&mut self.kernels);
            }
            Record::ClearSingleShots => {
                self.single_shots = History::new(&self.settings, false);
                self.experiments.clear(Source::SingleShots);
            }
            Record::Async { .. } | Record::Counter { .. } | Record::Shader(_) => {}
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
            if self.setup.frame_end.makes_steps() {
                self.take_in_by_kind(frame);
            }
            self.experiments.take_in(&frame.calls, Source::Frames);
            #[cfg(feature = "recording")]
            self.kernels.take_in(&frame.calls);
            self.calls_without_room += self.frames.history.without_room;
        } else {
            // Sinks still get the frame.
            Overlap::default().measure(&mut frame.calls);
        }
    }

    fn take_in_by_kind(&mut self, step: &mut FrameRecord) {
        let kind = self.step_kinds.of(step);
        if kind == self.by_kind.len() {
            let max_nodes = self.settings.max_nodes.min(MAX_NODES_OF_KIND);
            let history = FrameHistory::new(&Settings {
                max_nodes,
                ..self.settings
            });
            self.by_kind.push((step.number, history));
        }
        self.by_kind[kind].1.take_in(step);
    }

    pub(crate) fn take_in_losses(&mut self, totals: &LossTotals) {
        self.losses.clone_from(totals);
    }

    /// The calls since the start that found no room in the tree. Reports show only the losses
    /// that records bring.
    pub fn calls_without_room(&self) -> u64 {
        self.calls_without_room
    }

    /// The hitches of the whole run, of which reports have only a few.
    pub fn hitch_count(&self) -> u64 {
        match &self.by_kind[..] {
            [] | [_] => self.frames.hitches.count,
            kinds => kinds.iter().map(|(_, frames)| frames.hitches.count).sum(),
        }
    }

    /// What the frame that was taken in last has added.
    pub fn latest_frame(&self) -> LatestFrame<'_> {
        LatestFrame(&self.frames)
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
        out.step_kinds.clear();
    }

    /// The same for no more than this many of the latest frames. The others leave the window for good.
    pub fn write_latest(&mut self, out: &mut Report, frames: u64) {
        self.frames.history.window.keep_latest(frames);
        let now = self.frames.history.newest_end.max(self.latest_single_shot);
        self.write_report(out, now);
        if self.by_kind.len() > 1 {
            self.write_hitches_by_kind(out);
        }
    }

    /// Writes the whole run likewise. It depends on nothing but the records.
    pub fn write_run_report(&mut self, out: &mut Report) {
        let end = self.frames.history.newest_end.max(self.latest_single_shot);
        if self.settings.whole_run_only {
            self.frames.history.free_buffers();
        }
        self.write(out, Period::WholeRun, end);
        out.peaks = self.setup.peaks;
        #[cfg(feature = "recording")]
        self.kernels.write(&mut out.shaders, out.peaks.as_ref());
        out.worst_frames = self.frames.worst.write(&self.frames.history.tree);
        out.step_kinds.clear();
        if self.by_kind.len() > 1 {
            self.write_step_kinds(out);
        }
    }

    /// A step is a hitch only beside steps of its own kind.
    fn write_hitches_by_kind(&mut self, out: &mut Report) {
        out.hitches.clear();
        out.pacing = None;
        for (_, frames) in &mut self.by_kind {
            let mut own = Vec::new();
            frames.hitches.write(&mut own);
            out.hitches.extend(own);
        }
    }

    fn write_step_kinds(&mut self, out: &mut Report) {
        self.write_hitches_by_kind(out);
        for (first, frames) in &mut self.by_kind {
            let (mut frame, mut queues, mut sections) = Default::default();
            let FrameHistory { history, times, .. } = frames;
            let (period, totals) = (Period::WholeRun, &mut self.queue_totals);
            times.write(
                (&mut frame, &mut queues),
                &self.setup,
                totals,
                period,
                &mut history.window,
            );
            let steps = history.window.arrival;
            let buffers = &mut self.buffers;
            Reader {
                history,
                period,
                since: 0,
                queues: totals,
                buffers,
            }
            .write_reports(&mut sections, ROOT);
            describe(&mut sections);
            let (interval, gpu) = (frame.interval, frame.gpu_all_queues);
            out.step_kinds.push(StepKind {
                first: *first,
                steps,
                interval,
                gpu,
                sections,
            });
        }
        out.step_kinds
            .sort_by_key(|kind| Reverse(kind.interval.map(|it| it.total)));
        out.hitches
            .sort_by_key(|hitch| Reverse(hitch.time.saturating_sub(hitch.median)));
        out.hitches.truncate(10);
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
        let of_frames = self
            .by_kind
            .iter_mut()
            .map(|it| &mut it.1)
            .chain([&mut self.frames]);
        for history in of_frames
            .map(|it| &mut it.history)
            .chain([&mut self.single_shots])
        {
            history.window.is_sampled = self.setup.every.is_some();
        }
        (out.frames, out.whole_run) = (self.taken_in, period == Period::WholeRun);
        out.memory.clone_from(&self.memory);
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
        if out.frame.is_from_layer() {
            describe(&mut out.sections);
            describe(&mut out.single_shots);
        }
        self.experiments.write(&mut out.experiments);
        self.compiles.write(&mut out.pipelines, now);
        let FrameHistory {
            history,
            times,
            hitches,
            ..
        } = &mut self.frames;
        hitches.write(&mut out.hitches);
        let is_in_period =
            |&(_, seen): &(_, u64)| period == Period::WholeRun || history.window.holds(seen);
        out.pacing = hitches
            .steady_pacing
            .filter(is_in_period)
            .map(|(pacing, _)| pacing);
        out.idle = times.usage.idle(period, &mut history.window);
        out.threads = times.usage.threads(period, &history.window);
        let share = times.usage.share_of_timestamps(period, &history.window);
        let is_counted = self
            .losses
            .iter()
            .any(|(cause, _)| cause == LossCause::Counted);
        out.notes
            .extend(notes_on_own_cost(share, &out.frame, is_counted));
        out.paths_dropped = history.tree.dropped + self.single_shots.tree.dropped;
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
            &self.setup,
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
