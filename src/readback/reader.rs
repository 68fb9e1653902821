//! The steps of read-back, in order: receive, read, pass on.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::batches::Batches;
use super::convert::Starts;
use super::frames::PendingFrames;
use super::gaps::Gaps;
use super::prerecorded::Buffers;
use super::progress::Progress;
use super::reading::{Reading, State, Values};
use super::single_shots::PendingSingleShot;
use crate::capture::{
    BatchHeader, Inbox, Message, OPEN, Role, Shared, SingleShot, Switch, UnsentBatch,
};
use crate::gpu::Queue;
use crate::model::{CPU_ONLY, FrameRecord, LossCause};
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
    unsent: Vec<UnsentBatch>,
    /// By queue index.
    queues: Vec<Progress>,
    frames: PendingFrames,
    /// By id. A pre-recorded buffer is among them until it is closed.
    single_shots: BTreeMap<u64, PendingSingleShot>,
    buffers: Buffers,
    last_trim: u64,
    /// These are kept for their memory.
    record: Box<FrameRecord>,
    values: Values,
    starts: Starts,
    gaps: Gaps,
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
            && !self.buffers.has_last_submits())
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
            self.buffers
                .read_last_submits(shared, &mut self.queues, &mut self.values);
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
            self.unsent.clear();
            inboxes.retain_mut(|inbox| {
                let drained =
                    inbox.drain(|inbox, message| self.take_message(shared, inbox, message));
                drained.map(|unsent| self.unsent.extend(unsent)).is_ok()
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
                        && !self.unsent.iter().any(|it| it.is_of_frame(frame.number))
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
                ..
            } if self.frames.is_gone(frame) => {
                let progress = &mut self.queues[usize::from(queue)];
                progress.queue.pending_frames.fetch_sub(1, Relaxed);
                // SAFETY: their frame is over, so nothing more is claimed from them.
                unsafe { progress.retire(queries, shared.frame.0.epoch()) };
            }
            Message::FrameQueries {
                frame,
                queue,
                cmd,
                queries,
            } => {
                let reading = Reading {
                    marks: Some(1),
                    begun_in: cmd,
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
        let mut position = 0;
        while let Some(frame) = self.frames.pending.get_mut(position)
            && frame.number + delay < open_frame
        {
            // Most frames are read and passed on at once, so they can all use one buffer that stays cached.
            if frame.values.ticks.capacity() == 0 {
                std::mem::swap(&mut frame.values, &mut self.values);
                frame.values.clear();
            }
            let completed = due == Due::ForTheLastTime;
            if !frame.read(shared, &mut self.queues, &self.unsent, completed) {
                position += 1;
                continue;
            }
            frame.pass_on(
                shared,
                results,
                (&mut self.starts, &mut self.gaps),
                &mut self.queues,
                &self.unsent,
                &mut self.record,
            );
            if self.values.ticks.capacity() == 0 {
                std::mem::swap(&mut frame.values, &mut self.values);
            }
            self.frames.remove(shared, position);
        }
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
            return self.buffers.add(shared, pending, due != Due::WithoutDevice);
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
        pending.pass_on(
            shared,
            results,
            &mut self.starts,
            &mut self.queues,
            &self.values,
        );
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
        if !self.buffers.contains(id) {
            self.poll_one(shared, results, id);
        }
        // SAFETY: no other buffer shares the queries of `id`, so none is in use once its last
        // submit is over.
        unsafe {
            self.buffers
                .submit(shared, id, &mut self.frames, &mut self.queues)
        };
    }

    /// The handle of this pre-recorded buffer is gone.
    pub(crate) fn forget_buffer(&mut self, shared: &Shared, single_shot: &SingleShot) {
        self.buffers.forget(shared, single_shot, &mut self.frames);
    }

    /// Gives back the pools and the memory that a few large frames needed long ago.
    #[cold]
    fn trim(&mut self, shared: &Shared) {
        shared
            .device
            .pools()
            .for_each(|pools| pools.trim(&shared.device.raw));
        if shared.is_oversized(
            self.record
                .calls
                .list
                .capacity()
                .max(self.values.ticks.capacity() / 2),
        ) {
            (self.record, self.values, self.starts, self.gaps) = Default::default();
        }
        self.inboxes.shrink_to(4 * self.inboxes.len() + 16);
    }

    /// The batches that threads have begun and not handed over.
    pub(crate) fn unfinished_batches(&self) -> u64 {
        self.unsent.len() as u64
    }

    /// Whether any section is waiting for the open frame's end.
    pub(crate) fn open_frame_has_sections(&mut self, shared: &Shared) -> bool {
        let frame = self.frames.get(shared.mode.get().frame());
        frame.is_some_and(|frame| !frame.batches.calls.is_empty() || !frame.submits.is_empty())
    }
}
