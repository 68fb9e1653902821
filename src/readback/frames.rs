//! The frames that have not been passed on yet.

use std::collections::VecDeque;

use smallvec::SmallVec;

use super::batches::Batches;
use super::prerecorded::Submit;
use super::reading::{Reading, Values};
use crate::record::{FrameEnd, Shared};

/// Enough that a GPU whose lag varies causes no allocation.
const SPARE_FRAMES: usize = 8;

#[derive(Default)]
pub(super) struct Frame {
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

/// Frames are boxed, because each changes lists twice and is too large to move for nothing.
#[derive(Default)]
pub(super) struct Frames {
    /// In order of number.
    pub pending: VecDeque<Box<Frame>>,
    spare: VecDeque<Box<Frame>>,
    /// No frame from this number on has been passed on.
    first_fresh: u64,
}

impl Frames {
    fn position(&self, number: u64) -> Result<usize, usize> {
        match self.pending.back() {
            Some(last) if last.number == number => Ok(self.pending.len() - 1),
            Some(last) if last.number < number => Err(self.pending.len()),
            _ => self
                .pending
                .binary_search_by_key(&number, |frame| frame.number),
        }
    }

    pub(super) fn get(&mut self, number: u64) -> Option<&mut Frame> {
        let position = self.position(number).ok()?;
        Some(&mut self.pending[position])
    }

    /// Whether what comes for this frame is too late.
    pub(super) fn is_gone(&self, number: u64) -> bool {
        number < self.first_fresh && self.position(number).is_err()
    }

    pub(super) fn get_or_add(&mut self, number: u64) -> &mut Frame {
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
