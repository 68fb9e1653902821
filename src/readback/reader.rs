//! The steps of read-back, in order: receive, read, pass on.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use foldhash::HashMap;

use super::batches::Batches;
use super::convert::{Converter, CpuTimes};
use super::frames::{Frame, Frames};
use super::prerecorded::{Buffer, Contents, LastSubmit, Submit};
use super::progress::Progress;
use super::reading::{Reading, State, Values};
use super::single_shots::PendingSingleShot;
use crate::gpu::{Queue, Stream};
use crate::model::{CPU_ONLY, Calls, FrameRecord, LossCause, Record};
use crate::record::{BatchHeader, Inbox, Message, Notice, OPEN, Role, Shared, SingleShot, Switch};
use crate::results::Results;

/// Pools that nobody has needed for this many frames are destroyed.
const TRIM_FRAMES: u64 = 256;

/// What to read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Due {
    /// Nothing: only single-shots that have no queries are passed on, and Vulkan is not called.
    WithoutDevice,
    /// Single-shots, and the frames that have waited out the frame delay.
    AfterDelay,
    Now,
    /// The device is done with all our work, so what is missing now is lost.
    ForTheLastTime,
}

#[derive(Default)]
pub(crate) struct Readback {
    inboxes: Vec<Inbox>,
    /// The batches that were still to come at the last look at the inboxes.
    unfinished: Vec<Notice>,
    /// By queue index.
    queues: Vec<Progress>,
    frames: Frames,
    /// These two go by id. A pre-recorded buffer is among the single-shots until it is closed.
    single_shots: BTreeMap<u64, PendingSingleShot>,
    buffers: HashMap<u64, Buffer>,
    /// The unmeasured last submits of buffers whose handles are gone.
    last_submits: Vec<Submit>,
    last_trim: u64,
    /// These are kept for their memory.
    record: Box<FrameRecord>,
    values: Values,
    starts: HashMap<u64, u32>,
}

impl Readback {
    pub(crate) fn add_queue(&mut self, shared: &Shared, queue: Arc<Queue>) {
        self.queues.push(Progress::new(shared, queue));
    }

    pub(crate) fn queue_names(&self) -> Vec<Arc<str>> {
        self.queues.iter().map(|it| it.queue.name.clone()).collect()
    }

    /// Whether it is waiting for the device.
    pub(crate) fn is_busy(&self) -> bool {
        !(self.frames.pending.is_empty()
            && self.single_shots.is_empty()
            && self.last_submits.is_empty())
    }

    /// Takes in what the threads have handed over, reads what is due, and passes on what is whole.
    pub(crate) fn poll(&mut self, shared: &Shared, results: &Results, due: Due) {
        let open_frame = self.receive(shared);
        if due != Due::WithoutDevice {
            self.queues.iter_mut().for_each(|queue| queue.look(shared));
            self.poll_frames(shared, results, due, open_frame);
            if due != Due::AfterDelay {
                // The first pass may prove that a frame before the ones that it read is lost.
                self.poll_frames(shared, results, due, open_frame);
            }
            self.queues
                .iter_mut()
                .for_each(|queue| queue.probe_if_full(shared));
            self.last_submits.retain_mut(|submit| {
                self.values.clear();
                !submit.read(shared, &mut self.queues, &mut self.values, false)
            });
            if open_frame >= self.last_trim + TRIM_FRAMES && !shared.device.is_lost() {
                self.last_trim = open_frame;
                self.trim(shared);
            }
        }
        if !self.single_shots.is_empty() {
            let mut pending = std::mem::take(&mut self.single_shots);
            pending
                .retain(|_, single_shot| !self.poll_single_shot(shared, results, single_shot, due));
            self.single_shots = pending;
        }
    }

    /// Gives the first frame for which more may have been handed over than is here now.
    fn receive(&mut self, shared: &Shared) -> u64 {
        let open_frame = shared.mode.get().frame();
        let mut inboxes = std::mem::take(&mut self.inboxes);
        // A thread that moves to a larger queue meanwhile is found by another round.
        for _ in 0..4 {
            inboxes.extend(shared.new_inboxes.take());
            self.unfinished.clear();
            inboxes.retain_mut(|inbox| {
                let notice =
                    inbox.drain(|inbox, message| self.take_message(shared, inbox, message));
                notice.map(|notice| self.unfinished.extend(notice)).is_ok()
            });
            if shared.new_inboxes.count() == 0 {
                break;
            }
        }
        self.inboxes = inboxes;

        // The last frame to have ended tells the next how much room it needs, and leaves it the rest.
        if let Some(frame) = self
            .frames
            .pending
            .iter()
            .rev()
            .take(2)
            .find(|it| it.end.is_some())
        {
            shared
                .most_calls
                .note(frame.number, frame.batches.calls.len() as u32);
            for reading in &frame.readings {
                if let State::Waiting(queries) = &reading.state {
                    let queue = &self.queues[usize::from(reading.queue)].queue;
                    queue.headroom.note_frame(frame.number, queries);
                    if frame.number < open_frame
                        && !self
                            .unfinished
                            .iter()
                            .any(|it| it.is_of_frame(frame.number))
                    {
                        // SAFETY: every thread that has no batch to come sees that the frame has ended.
                        unsafe { queries.give_back_unused(&shared.device) };
                    }
                }
            }
        }
        open_frame
    }

    #[inline]
    fn take_message(&mut self, shared: &Shared, inbox: &mut Inbox, message: Message) {
        match message {
            Message::Extra(extra) => inbox.extras.push(extra),
            Message::PlainRoot(_) => unreachable!("the inbox gives it as a batch"),
            Message::Batch(mut batch) => match batch.single_shot.take() {
                Some(single_shot) => self.pending(single_shot).batches.receive(&batch, inbox),
                None if self.frames.is_gone(batch.frame) => {
                    self.take_late_batch(shared, inbox, batch)
                }
                None => self
                    .frames
                    .get_or_add(batch.frame)
                    .batches
                    .receive(&batch, inbox),
            },
            Message::Ended(mut ended) => match ended.single_shot.take() {
                Some(single_shot) if single_shot.is_closed() => {}
                Some(single_shot) => self.pending(single_shot).batches.end(ended),
                None if self.frames.is_gone(ended.frame) => {}
                None => self.frames.get_or_add(ended.frame).batches.end(ended),
            },
            Message::FrameQueries {
                frame,
                queue,
                queries,
            } if self.frames.is_gone(frame) => {
                let progress = &mut self.queues[usize::from(queue)];
                progress.queue.pending_frames.fetch_sub(1, Relaxed);
                // SAFETY: their frame is over, so nothing more is claimed from them.
                unsafe { progress.retire(queries, shared.frame.0.epoch()) };
            }
            Message::FrameQueries {
                frame,
                queue,
                queries,
            } => {
                let reading = Reading {
                    marks: Some(1),
                    ..Reading::new(queue, Ok(queries))
                };
                let frame = self.frames.get_or_add(frame);
                frame.readings.push(reading);
                if queue == 0 {
                    frame.own_threads[0] = inbox.thread.id;
                }
            }
            Message::FrameEnd(end) => {
                let frame = self.frames.get_or_add(end.number);
                (frame.end, frame.own_threads[1]) = (Some(end), inbox.thread.id);
            }
        }
    }

    fn pending(&mut self, single_shot: Arc<SingleShot>) -> &mut PendingSingleShot {
        (self.single_shots.entry(single_shot.id))
            .or_insert_with(|| PendingSingleShot::new(single_shot))
    }

    /// A batch whose frame was passed on without it is counted. CPU sections still
    /// show in a later frame, without times, so that the report names them.
    #[cold]
    fn take_late_batch(&mut self, shared: &Shared, inbox: &mut Inbox, batch: BatchHeader) {
        let mode = shared.mode.get();
        let newest = self.frames.pending.back().map(|frame| frame.number);
        let mut unused = Batches::default();
        let is_shown =
            batch.queue == CPU_ONLY && batch.parent.is_none() && mode.has(Switch::Measuring);
        let batches = match is_shown {
            true => {
                &mut self
                    .frames
                    .get_or_add(newest.unwrap_or(mode.frame()))
                    .batches
            }
            false => &mut unused,
        };
        let first = batches.calls.len();
        batches.receive(
            &BatchHeader {
                open_calls: 0,
                ..batch
            },
            inbox,
        );
        for call in &mut batches.calls[first..] {
            // One that got no queries was counted then.
            let is_uncounted = !matches!(call.role, Role::Untimed(_));
            shared
                .losses
                .count_many(LossCause::LeftOpen, is_uncounted.into());
            (call.role, call.cpu_end) = (Role::Late, OPEN);
        }
    }

    fn poll_frames(&mut self, shared: &Shared, results: &Results, due: Due, open_frame: u64) {
        let delay = if due == Due::AfterDelay {
            shared.settings.frame_delay.into()
        } else {
            0
        };
        let mut frames = std::mem::take(&mut self.frames);
        let mut position = 0;
        while let Some(frame) = frames
            .pending
            .get_mut(position)
            .filter(|it| it.number + delay < open_frame)
        {
            if self.read_frame(shared, frame, due == Due::ForTheLastTime) {
                self.pass_frame_on(shared, results, frame);
                if self.values.ticks.capacity() == 0 {
                    std::mem::swap(&mut frame.values, &mut self.values);
                }
                frames.remove(shared, position);
            } else {
                position += 1;
            }
        }
        self.frames = frames;
    }

    /// Gives whether the frame is whole. If `completed`, all of it has run or never will.
    fn read_frame(&mut self, shared: &Shared, frame: &mut Frame, completed: bool) -> bool {
        let Some(end) = &frame.end else {
            return false;
        };
        frame.batches.match_early_ends();
        // Most frames are read and passed on at once, so they can all use one buffer that stays cached.
        if frame.values.ticks.capacity() == 0 {
            std::mem::swap(&mut frame.values, &mut self.values);
            frame.values.clear();
        }
        // A thread that raced with the frame's end may yet write a timestamp that is not waited for.
        let may_get_more = frame.batches.open_calls > 0
            || (self.unfinished.iter()).any(|it| it.is_of_frame(frame.number) && it.is_on_gpu());
        let mut is_whole = true;
        for reading in &mut frame.readings {
            let progress = &mut self.queues[usize::from(reading.queue)];
            let overdue = completed || progress.is_past(shared, end.epoch);
            reading.marks = Some(1 + u32::from(end.closed_on == Some(reading.queue)));
            let attempt =
                reading.attempt(&shared.device, &frame.batches, &mut frame.values, overdue);
            if attempt.ran {
                progress.note_ran(end.epoch);
            }
            if let Some(queries) = attempt.done_with {
                progress.queue.pending_frames.fetch_sub(1, Relaxed);
                match may_get_more {
                    // SAFETY: a thread that has not seen the frame end finishes within the open one.
                    true => unsafe { progress.retire(queries, shared.frame.0.epoch()) },
                    // SAFETY: every timestamp that was recorded has been written or never will be.
                    false => unsafe { progress.release(shared, queries, attempt.ran) },
                }
            }
            is_whole &= reading.is_done();
        }
        for submit in &mut frame.submits {
            is_whole &= submit.read(shared, &mut self.queues, &mut frame.values, completed);
        }
        is_whole
    }

    fn pass_frame_on(&mut self, shared: &Shared, results: &Results, frame: &mut Frame) {
        let Some(end) = frame.end.as_ref().filter(|end| end.measured) else {
            return;
        };
        let record = &mut *self.record;
        (record.number, record.start, record.begun, record.end) =
            (end.number, end.start, end.begun, end.end);
        record.reading = end.reading;
        frame.batches.sort();
        let mut calls = Converter::new(
            shared,
            &mut self.queues,
            &frame.values,
            &mut self.starts,
            &mut record.calls,
            end.recorded,
        );
        calls.add_frame_mark(&frame.readings, 0);
        calls.add(
            &frame.batches,
            &frame.readings,
            CpuTimes::of(shared, end.clock_jumped, end.recorded),
        );
        for Submit {
            contents,
            reading,
            time,
            ..
        } in &frame.submits
        {
            let time = if end.clock_jumped {
                end.recorded
            } else {
                *time
            };
            calls.add(
                &contents.batches,
                std::slice::from_ref(reading),
                CpuTimes::Unused(time),
            );
        }
        calls.add_frame_mark(&frame.readings, 1);
        calls.keep_waits_of(frame.own_threads);

        let in_submits = frame.submits.iter().map(|submit| &submit.contents.dropped);
        for dropped in in_submits.chain([&end.dropped]).flatten() {
            calls.mark_partial(LossCause::SectionLimit, true, |name| {
                dropped.may_contain(name)
            });
        }
        for notice in self
            .unfinished
            .iter()
            .filter(|it| it.is_of_frame(end.number))
        {
            calls.mark_partial(LossCause::LeftOpen, notice.is_on_gpu(), |name| {
                notice.may_be_named(name)
            });
        }

        if calls.finish(results.has_sinks().then_some(Stream::Frames)) {
            results.send(Record::Reset {
                first_frame: end.number,
            });
        }
        results.send_frame(&mut self.record);
    }

    /// Gives whether it is done with, or has become a pre-recorded buffer that can be submitted.
    fn poll_single_shot(
        &mut self,
        shared: &Shared,
        results: &Results,
        pending: &mut PendingSingleShot,
        due: Due,
    ) -> bool {
        let completed = due == Due::ForTheLastTime;
        if !pending.close(shared, completed) {
            return false;
        }
        if pending.single_shot.prerecorded {
            return self.add_buffer(shared, pending, due);
        }
        self.values.clear();
        let needs_device = pending
            .reading
            .as_ref()
            .is_some_and(|reading| !reading.is_done());
        if (needs_device && due == Due::WithoutDevice)
            || !pending.read(shared, &self.queues, &mut self.values, completed)
        {
            return false;
        }
        shared.pending_single_shots.fetch_sub(1, Relaxed);
        shared
            .most_calls
            .note(0, pending.batches.calls.len() as u32);

        let single_shot = &pending.single_shot;
        let clock_jumped = single_shot.clock_jumps != shared.clock.jumps();
        let began = if clock_jumped { 0 } else { single_shot.began };
        let mut record = Box::<Calls>::default();
        let mut calls = Converter::new(
            shared,
            &mut self.queues,
            &self.values,
            &mut self.starts,
            &mut record,
            began,
        );
        if let Some(path) = &single_shot.context {
            calls.add_context(path);
        }
        calls.add(
            &pending.batches,
            pending.reading.as_slice(),
            CpuTimes::of(shared, clock_jumped, began),
        );
        if let Some(dropped) = single_shot.limit.restart(0) {
            calls.mark_partial(LossCause::SectionLimit, true, |name| {
                dropped.may_contain(name)
            });
        }

        if calls.finish(results.has_sinks().then_some(Stream::SingleShots)) {
            results.send(Record::ClearSingleShots);
        }
        results.send(Record::SingleShot(record));
        true
    }

    /// Takes a pre-recorded buffer that is closed, unless that needs the device and must wait.
    fn add_buffer(&mut self, shared: &Shared, pending: &mut PendingSingleShot, due: Due) -> bool {
        let is_discarded = pending.single_shot.discarded.load(Relaxed);
        if is_discarded && due == Due::WithoutDevice {
            return false;
        }
        let contents = Arc::new(Contents {
            single_shot: pending.single_shot.clone(),
            batches: std::mem::take(&mut pending.batches),
            dropped: pending.single_shot.limit.restart(0),
        });
        if is_discarded {
            // SAFETY: its handle went before any submit, or it would have been a buffer already.
            unsafe { contents.release(shared) };
        } else {
            let last_submit = LastSubmit::None;
            self.buffers.insert(
                pending.single_shot.id,
                Buffer {
                    contents,
                    last_submit,
                },
            );
        }
        true
    }

    /// Takes in what has been recorded for one single-shot or pre-recorded buffer, cutting short the
    /// sections that are open, and reads it.
    pub(crate) fn poll_one(&mut self, shared: &Shared, results: &Results, id: u64) {
        self.receive(shared);
        if let Some(mut pending) = self.single_shots.remove(&id) {
            pending.close(shared, true);
            if !self.poll_single_shot(shared, results, &mut pending, Due::Now) {
                self.single_shots.insert(id, pending);
            }
        }
    }

    /// Reads the last submit of the pre-recorded buffer `id`, and adds the next to the open frame.
    ///
    /// # Safety
    /// The buffer's last submit has completed, or was never made.
    pub(crate) unsafe fn submit(&mut self, shared: &Shared, results: &Results, id: u64) {
        if !self.buffers.contains_key(&id) {
            self.poll_one(shared, results, id);
        }
        let Some(buffer) = self.buffers.get_mut(&id) else {
            return;
        };
        if let LastSubmit::InFrame(number, index) = buffer.last_submit
            && let Some(frame) = self.frames.get(number)
        {
            frame.submits[index].read(shared, &mut self.queues, &mut frame.values, true);
        }
        let contents = buffer.contents.clone();
        let Some((queue, queries)) = &contents.single_shot.gpu else {
            return;
        };
        let (device, mode) = (&shared.device, shared.mode.get());
        let rewound = queue
            .can_time(device)
            .and(queries.clone())
            .and_then(|queries| {
                // SAFETY: only this buffer uses them, and it is not pending.
                let rewound = unsafe { queries.rewind(device) };
                rewound
                    .map(|()| queries)
                    .map_err(|error| device.note_failure(error))
            });
        let submit = |queries| Submit {
            contents: contents.clone(),
            reading: Reading::new(queue.index, queries),
            epoch: shared.frame.0.epoch(),
            time: shared.clock.now(),
            is_last: false,
        };
        let (calls, limit) = (contents.batches.calls.len(), &shared.frame.0.limit);
        let fits = mode.has(Switch::Measuring) && limit.take(calls) == calls;
        if mode.has(Switch::Measuring) && !fits {
            contents
                .batches
                .names()
                .for_each(|name| limit.note_dropped(name));
            shared
                .losses
                .count_many(LossCause::SectionLimit, calls as u64);
        }
        // After a failed rewind the values could be the last submit's, so they are not taken.
        buffer.last_submit = LastSubmit::Unmeasured(submit(queries.clone()));
        if fits {
            let submits = &mut self.frames.get_or_add(mode.frame()).submits;
            if rewound.is_ok() {
                buffer.last_submit = LastSubmit::InFrame(mode.frame(), submits.len());
            }
            submits.push(submit(rewound));
        }
    }

    /// Frees the queries of a pre-recorded buffer whose handle is gone, once its last submit is over.
    pub(crate) fn forget_buffer(&mut self, shared: &Shared, single_shot: &SingleShot) {
        single_shot.discarded.store(true, Relaxed);
        let Some(Buffer {
            contents,
            last_submit,
        }) = self.buffers.remove(&single_shot.id)
        else {
            return;
        };
        let in_frame = match last_submit {
            LastSubmit::None => None,
            LastSubmit::InFrame(number, index) => {
                self.frames.get(number).map(|it| &mut it.submits[index])
            }
            LastSubmit::Unmeasured(submit) => {
                return self.last_submits.push(Submit {
                    is_last: true,
                    ..submit
                });
            }
        };
        match in_frame.filter(|submit| !submit.reading.is_done()) {
            Some(submit) => submit.is_last = true,
            // SAFETY: its last submit, if any, has been read, and without its handle there is no other.
            None => unsafe { contents.release(shared) },
        }
    }

    /// Gives back the pools and the memory that a few large frames needed long ago.
    #[cold]
    fn trim(&mut self, shared: &Shared) {
        shared
            .device
            .pools()
            .for_each(|pools| pools.trim(&shared.device));
        if shared.is_oversized(
            self.record
                .calls
                .list
                .capacity()
                .max(self.values.ticks.capacity() / 2),
        ) {
            (self.record, self.values, self.starts) = Default::default();
        }
        self.inboxes.shrink_to(4 * self.inboxes.len() + 16);
    }

    /// The batches that threads have begun and not handed over.
    pub(crate) fn unfinished_batches(&self) -> u64 {
        self.unfinished.len() as u64
    }

    /// Whether any section is waiting for the open frame's end.
    pub(crate) fn open_frame_has_sections(&mut self, shared: &Shared) -> bool {
        let frame = self.frames.get(shared.mode.get().frame());
        frame.is_some_and(|frame| !frame.batches.calls.is_empty() || !frame.submits.is_empty())
    }
}
