//! From events to the records of frames and single-shots.

use std::sync::Arc;

use super::cutter::{Cut, Cutter, Rule};
use super::draft::Draft;
use super::gpu::{Gpu, QueueClock};
use super::memory;
use super::notes::note_on_stall;
use super::ordering::{Item, Ordering, Results};
use super::outlet::Outlet;
use super::pauses::Pauses;
use super::sign::signs_of;
use super::steps::Steps;
use super::survey::Survey;
use super::track::Track;
use super::twins::{NOTE_ON_COMPILES, Twins};
use super::waits::Waits;
use super::windows::Windows;
use crate::activity::entries::{Device, Queue};
use crate::activity::{Event, Scope, Submit, Wait};
use crate::clock::{ClockCheck, Stream};
use crate::model::{
    CPU_ONLY, Calls, FrameEnd, FrameRecord, LossCause, LossTotals, Peaks, QueueTimes, Record,
    Setup, Time, Usage,
};

/// A submit that is unfinished at the end is named if it had been so for this long.
const STALL: u64 = 1_000_000_000;
const MAX_NOTES: usize = 32;

pub struct FrameMaker {
    ordering: Ordering,
    outlet: Outlet,
    rule: Rule,
    cutter: Cutter,
    windows: Windows,
    pauses: Pauses,
    setup: Setup,
    device: Device,
    period: f32,
    timestamp_cost: u64,
    tracks: Vec<Track>,
    /// By their numbers in the records.
    clocks: Vec<QueueClock>,
    has_main_queue: bool,
    gpu: Gpu,
    draft: Draft,
    waits: Waits,
    steps: Steps,
    twins: Twins,
    frames: u64,
    limit: u64,
    /// When the latest results were seen.
    last_work: u64,
    has_named_stall: bool,
    is_finished: bool,
    /// Those that the layer counted, and all as they were last sent.
    layer_losses: LossTotals,
    sent_losses: LossTotals,
}

impl FrameMaker {
    /// `wanted` overrides the survey's choice of what ends a frame.
    pub fn new(survey: &Survey, wanted: Option<FrameEnd>, by_shape: bool) -> Self {
        let rule = survey.rule(wanted);
        Self {
            setup: Setup {
                frame_end: rule.end,
                cycle: rule.cycle.len().max(1),
                notes: Vec::from_iter(survey.note()),
                ..Setup::default()
            },
            limit: survey.limit_for(&rule),
            cutter: Cutter::new(rule.clone()),
            rule,
            ordering: Ordering::default(),
            outlet: Outlet::default(),
            windows: Windows::default(),
            pauses: Pauses::default(),
            device: Device::default(),
            period: 0.0,
            timestamp_cost: survey.timestamp_cost,
            tracks: Vec::new(),
            clocks: Vec::new(),
            has_main_queue: false,
            gpu: Gpu::default(),
            draft: Draft::new(survey.rows(by_shape), survey.kernels()),
            waits: Waits::default(),
            steps: Steps::default(),
            twins: Twins::default(),
            frames: 0,
            last_work: 0,
            has_named_stall: false,
            is_finished: false,
            layer_losses: LossTotals::default(),
            sent_losses: LossTotals::default(),
        }
    }

    /// Whether a survey that has seen more still chooses its rule.
    pub fn agrees_with(&self, survey: &Survey) -> bool {
        self.rule == survey.rule(None)
    }

    /// From now on, rows are told apart by what this later survey has found.
    pub fn split_rows_as(&mut self, survey: &Survey) {
        self.draft.rows = survey.rows(false);
        self.timestamp_cost = survey.timestamp_cost;
        self.draft.kernels = survey.kernels();
    }

    pub fn add_event(&mut self, time: u64, event: Event) {
        self.ordering.add(Item::Event(time, event));
    }

    /// For the device, compiles and losses, which the layer writes as the library does.
    pub fn add_record(&mut self, record: Record) {
        self.ordering.add(Item::Record(record));
    }

    /// No more will be added.
    pub fn finish(&mut self) {
        self.ordering.is_over = true;
    }

    /// It is `None` until more has been added.
    pub fn next_record(&mut self) -> Option<Record> {
        loop {
            if let Some(record) = self.outlet.take() {
                return Some(record);
            }
            let is_waiting = self.outlet.is_waiting();
            let next = match is_waiting {
                true => self.ordering.take_sample(),
                false => self.ordering.take(),
            };
            match next {
                Some((Item::Record(record), _)) => self.take_in_record(record),
                Some((Item::Event(time, Event::ThreadTimes(list)), _)) => {
                    self.outlet.add_thread_times(time, list)
                }
                Some((Item::Event(time, Event::Memory(entry)), _)) => self
                    .outlet
                    .add_memory_change(memory::change(time, entry, &self.device.heaps)),
                Some((Item::Event(_, Event::Resources(list)), _)) => {
                    self.outlet.send(memory::largest(list))
                }
                Some((Item::Event(_, Event::Shader(data)), _)) => {
                    self.outlet.send(Record::Shader(data))
                }
                Some(_) if self.frames == self.limit => {}
                Some((Item::Event(time, event), results)) => self.take_in(time, event, results),
                None if is_waiting && self.ordering.is_out_of_patience() => {
                    return self.outlet.take_now();
                }
                None if self.ordering.is_over && !self.is_finished => self.end_run(),
                None => return None,
            }
        }
    }

    fn take_in_record(&mut self, mut record: Record) {
        if let Record::CompileEnd(compile) = &mut record
            && self.twins.clear_compile(compile)
        {
            self.add_note(NOTE_ON_COMPILES.into());
        }
        match record {
            Record::Setup(setup) => {
                let own = &mut self.setup;
                (own.device, own.driver) = (setup.device.clone(), setup.driver.clone());
                own.notes.retain(|note| !setup.notes.contains(note));
                own.notes.extend(setup.notes.iter().cloned());
                own.notes.truncate(MAX_NOTES);
                self.send_setup();
            }
            Record::Losses(totals) => self.layer_losses = *totals,
            _ if self.pauses.hides_compile(&record) => {}
            Record::CompileStart { .. } | Record::CompileEnd(_) if self.frames < self.limit => {
                self.outlet.send(record)
            }
            _ => {}
        }
    }

    fn take_in(&mut self, time: u64, event: Event, results: Option<Results>) {
        let mut cut = None;
        signs_of(&event, &mut self.windows, |sign| {
            cut = self.cutter.take_in(time, sign).or(cut.take())
        });
        if let Some(cut) = cut {
            self.cut(cut, time);
        }
        self.pauses.take_in(time, &event);
        match (event, results) {
            _ if self.frames == self.limit => {}
            (Event::Submit(submit), Some(results)) => self.play(time, &submit, &results),
            (Event::Wait(wait), _) => self.add_wait(time, wait),
            (Event::LabelBegin { queue, name, color }, _) => {
                self.tracks[queue].begin(&mut self.draft, Scope::QueueLabel, &name, color);
            }
            (Event::LabelEnd { queue }, _) => {
                self.tracks[queue].end(&mut self.draft, Scope::QueueLabel)
            }
            (Event::LeftOut, _) => {
                self.tracks
                    .iter_mut()
                    .for_each(|track| track.forget(&mut self.draft));
                (self.draft.calls.incomplete, self.draft.spoiled_by) =
                    (true, Some(LossCause::LayerBacklog));
            }
            (Event::Queue(queue), _) => self.add_queue(queue),
            (Event::Period(period), _) => self.period = period,
            (Event::Device(device), _) => {
                self.setup.peaks = Peaks::of(&device.peaks);
                (self.setup.every, self.device) = (device.every, device);
            }
            (Event::TwinMade(length), _) => self.twins.add_time(time.saturating_sub(length)..time),
            (Event::Note(note), _) => self.add_note(note),
            _ => {}
        }
    }

    fn add_note(&mut self, note: String) {
        if self.setup.notes.len() < MAX_NOTES / 4 && !self.setup.notes.contains(&note) {
            self.setup.notes.push(note);
            self.send_setup();
        }
    }

    /// The first place, whose times head the report, is kept for a graphics queue if there can be a window.
    fn add_queue(&mut self, queue: Queue) {
        let names = &mut self.setup.queues;
        if names.is_empty() {
            names.push("graphics".into());
        }
        let is_main = !self.has_main_queue && (queue.has_graphics || !self.device.can_present);
        self.has_main_queue |= is_main;
        let number = if is_main {
            0
        } else {
            names.len().min(usize::from(CPU_ONLY) - 1)
        };
        names.resize(names.len().max(number + 1), "".into());
        names[number] = queue.name.into();
        self.tracks.push(Track::new(number as u8));
        if self
            .clocks
            .iter()
            .all(|clock| usize::from(clock.queue) != number)
        {
            let check = ClockCheck::new(queue.valid_bits, self.period, self.device.period_varies);
            self.clocks.push(QueueClock::new(number as u8, check));
        }
        self.send_setup();
    }

    fn play(&mut self, time: u64, submit: &Submit, results: &Results) {
        let (track, draft) = (&mut self.tracks[submit.queue], &mut self.draft);
        let words = results.words.as_ref().map_err(|cause| *cause);
        let mut words = words.map(|words| words.each_ref().map(|list| list.iter()));
        draft.set_source(time, &submit.thread);
        for batch in &submit.batches {
            if let Some(mut stretch) = track.play(draft, batch, &mut words) {
                stretch.seen = results.seen;
                if batch.scripts.iter().any(|it| it.has_twins) {
                    self.twins
                        .add_batch(draft.calls.batches.len(), results.seen);
                }
                draft.add_batch(
                    track.queue,
                    submit.length,
                    batch.waits_for_semaphore,
                    stretch,
                );
            }
        }
        self.last_work = self.last_work.max(results.seen).max(time + submit.length);
        let age = results.seen.saturating_sub(time);
        if results.words == Err(LossCause::Unfinished) && age > STALL && !self.has_named_stall {
            self.has_named_stall = true;
            self.setup.notes.insert(0, note_on_stall(submit, age));
            self.send_setup();
        }
    }

    fn add_wait(&mut self, time: u64, wait: Wait) {
        if wait.is_for_display {
            self.gpu.add_display_wait(time..time + wait.length);
        }
        if let Some(stretch) = self.draft.stretches.last_mut()
            && wait.saw_work_end
            && wait.gpu_had_work
            && wait.gpu_was_done
        {
            stretch.waited_until.get_or_insert(time + wait.length);
        }
        self.waits.add(&mut self.draft, time, wait);
    }

    fn end_run(&mut self) {
        self.cutter.end_last_step();
        // Work that no sign had ended before a pause may lack its rest.
        let end = if self.pauses.is_paused() {
            u64::MAX
        } else {
            self.last_work
        };
        if let Some(cut) = self.cutter.finish(end).filter(|_| self.frames < self.limit) {
            self.cut(cut, u64::MAX);
        }
        self.outlet.send_compiles_until(u64::MAX);
        self.send_losses();
        (self.is_finished, self.outlet.is_over) = (true, true);
    }

    fn cut(&mut self, cut: Cut, now: u64) {
        let (start, end) = match cut {
            Cut::Frame { start, end, .. } => (start, end),
            Cut::Loading => (None, now),
        };
        let first_submit = self.draft.calls.batches.first().map(|it| it.submit.start);
        let start = start.or(first_submit).unwrap_or(end.saturating_sub(1));
        match self.pauses.leave_out(start..end) {
            true => self.discard_draft(end),
            false => self.send_draft(cut, now),
        }
    }

    fn discard_draft(&mut self, end: u64) {
        (self.tracks.iter_mut()).for_each(|track| track.end_frame(&mut self.draft));
        self.twins.clear_calls(&mut self.draft.take());
        self.waits.discard_until(end);
        self.gpu.skip_work();
        self.steps = Steps::default();
    }

    fn send_draft(&mut self, cut: Cut, now: u64) {
        let Cut::Frame {
            start,
            end,
            has_ended,
            contents,
        } = cut
        else {
            self.steps = Steps::default();
            self.waits.discard_until(u64::MAX);
            let (mut calls, _) = self.finish_draft(Stream::SingleShots, None);
            self.twins.clear_calls(&mut calls);
            self.outlet.send_compiles_until(now);
            return self.outlet.send(Record::SingleShot(Box::new(calls)));
        };
        let waited = self.waits.move_to(&mut self.draft, start.unwrap_or(0), end);
        let is_sampled = self.setup.every.is_some();
        // Or each frame without work would stand for as many as a chosen one does.
        self.draft.is_skipped |= is_sampled && self.draft.timestamps == 0;
        let interval = start.filter(|_| is_sampled).map(|start| end - start);
        let (mut calls, usage) = self.finish_draft(Stream::Frames, interval);
        if calls.queue_times(0).is_none() && !self.setup.queues.is_empty() {
            calls.queues.push(QueueTimes {
                work: Time::from((!usage.is_skipped).then_some(0)),
                ..QueueTimes::default()
            });
        }
        // Steps with times and without must end alike.
        let (start, end) = match self.setup.frame_end.makes_steps() && !is_sampled {
            true => self
                .steps
                .time_of(&calls, start, end, has_ended, self.last_work),
            false => (start, end),
        };
        let noun = self.setup.frame_end.noun();
        let (baselines, notes) = self.pauses.place_baselines(noun, self.frames);
        if !notes.is_empty() {
            self.setup.notes.extend(notes);
            self.send_setup();
        }
        let mut frame = FrameRecord {
            number: self.frames,
            start,
            end,
            calls,
            usage: Some(Usage {
                waited,
                baselines,
                kind: contents.kind(),
                ..usage
            }),
            ..FrameRecord::default()
        };
        self.twins
            .clear_frame(&mut frame, !self.setup.frame_end.makes_steps());
        self.outlet.send_frame(frame);
        self.frames += 1;
        self.send_losses();
    }

    fn finish_draft(&mut self, stream: Stream, interval: Option<u64>) -> (Calls, Usage) {
        self.tracks
            .iter_mut()
            .for_each(|track| track.end_frame(&mut self.draft));
        let (mut bases, mut were_wrong) = (Vec::new(), false);
        for clock in &mut self.clocks {
            were_wrong |= clock.fill_in(&mut self.draft, self.period, stream, &mut bases);
        }
        if were_wrong {
            self.outlet.send(Record::Reset {
                first_frame: self.frames,
            });
            self.outlet.send(Record::ClearSingleShots);
        }
        if self.draft.spoiled_by.is_some() {
            (self.draft.calls.queues.iter_mut()).for_each(|times| times.work = Time::MISSING);
        }
        let usage = Usage {
            is_skipped: self.draft.is_skipped,
            timestamps: self.draft.timestamps.saturating_mul(self.timestamp_cost),
            ..self.gpu.measure(&mut self.draft, &bases, interval)
        };
        (self.draft.take(), usage)
    }

    fn send_setup(&mut self) {
        self.outlet
            .send(Record::Setup(Arc::new(self.setup.clone())));
    }

    fn send_losses(&mut self) {
        let mut totals = self.draft.losses.totals();
        for (cause, count) in self.layer_losses.iter() {
            totals.set(cause, totals.get(cause).saturating_add(count));
        }
        if totals != self.sent_losses {
            self.sent_losses.clone_from(&totals);
            self.outlet.send(Record::Losses(Box::new(totals)));
        }
    }
}
