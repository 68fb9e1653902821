//! One submit of a pre-recorded buffer.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::batches::Batches;
use super::progress::Progress;
use super::reading::{Reading, Values};
use crate::capture::{DroppedNames, Shared, SingleShot};

/// What a buffer holds, for every submit of it.
pub(super) struct Contents {
    pub single_shot: Arc<SingleShot>,
    pub batches: Batches,
    pub dropped: Option<Box<DroppedNames>>,
}

impl Contents {
    /// Frees its queries, and its place under the limit.
    ///
    /// # Safety
    /// The buffer is not pending and will not be submitted, and this is its only release.
    pub(super) unsafe fn release(&self, shared: &Shared) {
        if let Some((_, Ok(queries))) = &self.single_shot.gpu {
            // SAFETY: only this buffer uses them.
            unsafe { queries.release(&shared.device, false) };
        }
        shared.pending_single_shots.fetch_sub(1, Relaxed);
    }
}

pub(super) struct Submit {
    pub contents: Arc<Contents>,
    pub reading: Reading,
    pub epoch: u64,
    pub time: u64,
    /// The buffer's handle is gone, so its queries are free once this is read.
    pub is_last: bool,
}

impl Submit {
    /// Gives whether it has been read. If `completed`, it has run or never will.
    pub(super) fn read(
        &mut self,
        shared: &Shared,
        queues: &mut [Progress],
        values: &mut Values,
        completed: bool,
    ) -> bool {
        let progress = &mut queues[usize::from(self.reading.queue)];
        let overdue = completed || progress.is_past(shared, self.epoch);
        let attempt =
            (self.reading).attempt(&shared.device, &self.contents.batches, values, overdue);
        if attempt.ran {
            progress.note_ran(self.epoch);
        }
        if self.reading.is_done() && std::mem::take(&mut self.is_last) {
            // SAFETY: its last submit is over, and without its handle there is no other.
            unsafe { self.contents.release(shared) };
        }
        self.reading.is_done()
    }
}
