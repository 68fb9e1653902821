//! A single-shot on its way from its first batch to its record. It has no deadline.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::batches::Batches;
use super::convert::{Converter, CpuTimes, Starts};
use super::progress::Progress;
use super::reading::{Reading, Values};
use crate::capture::{Shared, SingleShot};
use crate::gpu::Stream;
use crate::model::{Calls, LossCause, Record};
use crate::results::Results;

pub(super) struct PendingSingleShot {
    pub single_shot: Arc<SingleShot>,
    pub batches: Batches,
    /// `None` if it is CPU-only.
    pub reading: Option<Reading>,
    /// Its recording is over.
    is_closed: bool,
}

impl PendingSingleShot {
    pub(super) fn new(single_shot: Arc<SingleShot>) -> Self {
        let gpu = single_shot.gpu.as_ref();
        Self {
            reading: gpu.map(|(queue, queries)| Reading::new(queue.index, queries.clone())),
            single_shot,
            batches: Batches::default(),
            is_closed: false,
        }
    }

    /// Gives whether its recording is over: all its batches are here, and their sections have ended
    /// or are `cut_short`.
    pub(super) fn close(&mut self, shared: &Shared, cut_short: bool) -> bool {
        if !self.is_closed {
            self.batches.match_early_ends();
            let cut_short = cut_short || self.single_shot.discarded.load(Relaxed);
            self.is_closed = (self.batches.open_calls == 0 || cut_short)
                && self.single_shot.close(self.batches.list.len() as u64);
            if self.is_closed {
                self.batches.sort();
                shared.mode.single_shot_closed();
            }
        }
        self.is_closed
    }

    /// Reads one that is closed, and gives whether it is whole. If `completed`, it has run or never will.
    pub(super) fn read(
        &mut self,
        shared: &Shared,
        queues: &[Progress],
        values: &mut Values,
        completed: bool,
    ) -> bool {
        let Some(reading) = &mut self.reading else {
            return true;
        };
        let overdue = completed || self.single_shot.discarded.load(Relaxed);
        let attempt = reading.attempt(&shared.device, &self.batches, values, overdue);
        if let Some(queries) = attempt.done_with {
            // SAFETY: it is closed, so no more is recorded, and all that was has run or never will.
            unsafe { queues[usize::from(reading.queue)].release(shared, queries, attempt.ran) };
        }
        reading.is_done()
    }

    /// Sends one that is whole as a record.
    pub(super) fn pass_on(
        &self,
        shared: &Shared,
        results: &Results,
        starts: &mut Starts,
        queues: &mut [Progress],
        values: &Values,
    ) {
        shared.pending_single_shots.fetch_sub(1, Relaxed);
        shared.most_calls.note(0, self.batches.calls.len() as u32);

        let single_shot = &self.single_shot;
        let clock_jumped = single_shot.clock_jumps != shared.clock.jumps();
        let began = if clock_jumped { 0 } else { single_shot.began };
        let mut record = Box::<Calls>::default();
        let mut calls = Converter::new(shared, queues, values, starts, &mut record, began);
        if let Some(path) = &single_shot.context {
            calls.add_context(path);
        }
        calls.add(
            &self.batches,
            self.reading.as_slice(),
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
    }
}
