//! A single-shot on its way from its first batch to its record. It has no deadline.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::batches::Batches;
use super::progress::Progress;
use super::reading::{Reading, Values};
use crate::record::{Shared, SingleShot};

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
}
