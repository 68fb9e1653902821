//! What the series of one history have in common.

use std::collections::VecDeque;

use super::Period;
use super::floats::{Floats, MOST_FLOATS};
use super::histogram::HistogramPool;

/// A series keeps at least this many samples before the newest, whatever the window.
pub(super) const LEAST_KEPT: usize = 32;
/// The samples kept beyond the window, so that sums that are this far behind can still catch up.
pub(super) const SPARE_SAMPLES: usize = 8;

pub(super) struct Window {
    pub length: usize,
    /// The frames or single-shots taken in. Each is known by this count at its time: its *intake*.
    pub intake: u64,
    /// Single-shots have no frames, so each series has a window of its own runs.
    pub counts_runs: bool,
    /// The numbers of the frames in the window, by intake.
    numbers: VecDeque<u64>,
    highest_number: u64,
    /// The latest intake of a frame that came after one of its successors.
    late: Option<u64>,
    pub pool: HistogramPool,
    /// These are kept for their memory.
    pub floats: Floats,
    pub times: Vec<u64>,
}

impl Window {
    pub(super) fn new(length: usize, counts_runs: bool) -> Self {
        Self {
            length,
            intake: 0,
            counts_runs,
            numbers: VecDeque::new(),
            highest_number: 0,
            late: None,
            pool: HistogramPool::default(),
            floats: Floats::default(),
            // It stands in for the floats when a time is long, and that first slow frame must not
            // allocate. Longer windows always use it, so it grows while they fill.
            times: Vec::with_capacity(MOST_FLOATS),
        }
    }

    #[inline]
    pub(super) fn advance(&mut self, frame_number: u64) {
        self.intake += 1;
        if self.numbers.len() == self.length {
            self.numbers.pop_front();
        }
        self.numbers.push_back(frame_number);
        if frame_number < self.highest_number {
            self.late = Some(self.intake);
        }
        self.highest_number = self.highest_number.max(frame_number);
    }

    /// The number of frames in the period.
    pub(super) fn frames(&self, period: Period) -> u64 {
        match period {
            Period::Window => self.numbers.len() as u64,
            Period::WholeRun => self.intake,
        }
    }

    #[inline]
    fn holds(&self, intake: u64) -> bool {
        self.intake - intake < self.length as u64
    }

    #[inline]
    pub(super) fn is_in_order(&self) -> bool {
        self.late.is_none_or(|late| !self.holds(late))
    }

    pub(super) fn number_of(&self, intake: u64) -> Option<&u64> {
        self.numbers
            .iter()
            .nth_back((self.intake - intake) as usize)
    }

    pub(super) fn ring_size(&self) -> usize {
        self.length.max(LEAST_KEPT).saturating_add(SPARE_SAMPLES)
    }
}
