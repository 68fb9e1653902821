//! The frames that have not been passed on yet.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;

use smallvec::SmallVec;

use super::batches::Batches;
use super::convert::{Converter, CpuTimes, Starts};
use super::gaps::Gaps;
use super::progress::Progress;
use super::reading::{Reading, Values};
use super::submit::Submit;
use crate::capture::{FrameEnd, Shared, UnsentBatch};
use crate::gpu::Stream;
use crate::model::{FrameRecord, LossCause, Record};
use crate::results::Results;

/// Enough that a GPU whose lag varies causes no allocation.
const SPARE_FRAMES: usize = 8;

#[derive(Default)]
pub(super) struct PendingFrame {
    pub number: u64,
    /// `None` until it has ended.
    pub end: Option<FrameEnd>,
    /// The threads that began it on the builder's queue, and that ended it.
    pub own_threads: [u32; 2],
    pub batches: Batches,
    /// One for each queue that it has queries on.
    pub readings: SmallVec<[Reading; 1]>,
    pub submits: Vec<Submit>,
    pub values: Values,
}

impl PendingFrame {
    /// Gives whether it is whole. If `completed`, all of it has run or never will.
    pub(super) fn read(
        &mut self,
        shared: &Shared,
        queues: &mut [Progress],
        unsent: &[UnsentBatch],
        completed: bool,
    ) -> bool {
        let Some(end) = &self.end else {
            return false;
        };
        self.batches.match_early_ends();
        // A thread that raced with the frame's end may yet write a timestamp that is not waited for.
        let may_get_more = self.batches.open_calls > 0
            || unsent
                .iter()
                .any(|it| it.is_of_frame(self.number) && it.is_on_gpu());
        let mut is_whole = true;
        for reading in &mut self.readings {
            let progress = &mut queues[usize::from(reading.queue)];
            let overdue = completed || progress.is_past(shared, end.epoch);
            reading.marks =
                Some(1 + u32::from(end.closed_on.is_some_and(|it| it.0 == reading.queue)));
            let attempt = reading.attempt(&shared.device, &self.batches, &mut self.values, overdue);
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
        for submit in &mut self.submits {
            is_whole &= submit.read(shared, queues, &mut self.values, completed);
        }
        is_whole
    }

    fn has_one_buffer_a_queue(&self, end: &FrameEnd) -> bool {
        let of_batches = self.batches.list.iter().map(|it| (it.queue, it.cmd));
        let is_the_first =
            |(queue, cmd)| (self.readings.iter()).all(|it| it.queue != queue || it.begun_in == cmd);
        self.submits.is_empty()
            && self.batches.keep_to_their_buffers()
            && of_batches.chain(end.closed_on).all(is_the_first)
    }

    /// Sends it as `record`, once it is whole.
    pub(super) fn pass_on(
        &mut self,
        shared: &Shared,
        results: &Results,
        (starts, gaps): (&mut Starts, &mut Gaps),
        queues: &mut [Progress],
        unsent: &[UnsentBatch],
        record: &mut Box<FrameRecord>,
    ) {
        let Some(end) = self.end.as_ref().filter(|end| end.measured) else {
            return;
        };
        (record.number, record.start, record.begun, record.end) =
            (end.number, end.start, end.begun, end.end);
        record.reading = end.reading;
        self.batches.sort();
        let mut calls = Converter::new(
            shared,
            queues,
            &self.values,
            starts,
            &mut record.calls,
            end.recorded,
        );
        if !self.has_one_buffer_a_queue(end) {
            calls.look_for_gaps(gaps);
        }
        calls.add_frame_mark(&self.readings, 0, |it| it.begun_in);
        calls.add(
            &self.batches,
            &self.readings,
            CpuTimes::of(shared, end.clock_jumped, end.recorded),
        );
        for Submit {
            contents,
            reading,
            time,
            ..
        } in &self.submits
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
        calls.add_frame_mark(&self.readings, 1, |_| end.closed_on.unwrap_or_default().1);
        calls.keep_waits_of(self.own_threads);

        let in_submits = self.submits.iter().map(|submit| &submit.contents.dropped);
        for dropped in in_submits.chain([&end.dropped]).flatten() {
            calls.mark_partial(LossCause::SectionLimit, true, |name| {
                dropped.may_contain(name)
            });
        }
        for unsent in unsent.iter().filter(|it| it.is_of_frame(end.number)) {
            calls.mark_partial(LossCause::LeftOpen, unsent.is_on_gpu(), |name| {
                unsent.may_be_named(name)
            });
        }

        if calls.finish(results.has_sinks().then_some(Stream::Frames)) {
            results.send(Record::Reset {
                first_frame: end.number,
            });
        }
        results.send_frame(record);
    }
}

/// Frames are boxed, because each changes lists twice and is too large to move for nothing.
#[derive(Default)]
pub(super) struct PendingFrames {
    /// In order of number.
    pub pending: VecDeque<Box<PendingFrame>>,
    spare: VecDeque<Box<PendingFrame>>,
    /// No frame from this number on has been passed on.
    first_fresh: u64,
}

impl PendingFrames {
    fn position(&self, number: u64) -> Result<usize, usize> {
        match self.pending.back() {
            Some(last) if last.number == number => Ok(self.pending.len() - 1),
            Some(last) if last.number < number => Err(self.pending.len()),
            _ => self
                .pending
                .binary_search_by_key(&number, |frame| frame.number),
        }
    }

    pub(super) fn get(&mut self, number: u64) -> Option<&mut PendingFrame> {
        let position = self.position(number).ok()?;
        Some(&mut self.pending[position])
    }

    /// Whether what comes for this frame is too late.
    pub(super) fn is_gone(&self, number: u64) -> bool {
        number < self.first_fresh && self.position(number).is_err()
    }

    pub(super) fn get_or_add(&mut self, number: u64) -> &mut PendingFrame {
        let position = self.position(number).unwrap_or_else(|position| {
            let mut frame = self.spare.pop_front().unwrap_or_default();
            frame.number = number;
            self.pending.insert(position, frame);
            position
        });
        &mut self.pending[position]
    }

    pub(super) fn remove(&mut self, shared: &Shared, position: usize) {
        let Some(mut frame) = self.pending.remove(position) else {
            return;
        };
        self.first_fresh = self.first_fresh.max(frame.number + 1);
        if self.spare.len() < SPARE_FRAMES && !shared.is_oversized(frame.batches.calls.capacity()) {
            (frame.end, frame.own_threads) = (None, [0; 2]);
            frame.batches.clear();
            frame.readings.clear();
            frame.submits.clear();
            frame.values.clear();
            self.spare.push_back(frame);
        }
    }
}
