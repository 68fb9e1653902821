//! What the series of one history have in common.

use std::collections::VecDeque;

use super::histogram::HistogramPool;

/// A series keeps at least this many samples before the newest, whatever the window.
pub(super) const LEAST_KEPT: usize = 32;
/// It has room for this many more, and drops as many at a time.
pub(super) const SPARE_SAMPLES: usize = 8;

/// What a report covers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Period {
    Window,
    WholeRun,
}

pub(super) struct Window {
    pub length: usize,
    pub samples_kept: usize,
    /// That of the latest frame or single-shot. They are numbered from 1 as they arrive, which for a late
    /// frame is not in the order of the program. That number is their *arrival*.
    pub arrival: u64,
    /// Single-shots have no frames, so each series has a window of its own runs.
    pub counts_runs: bool,
    /// The numbers of the frames in the window, by arrival.
    numbers: VecDeque<u64>,
    highest_number: u64,
    /// Earlier arrivals have left the window before their time.
    first: u64,
    /// The latest arrival of a frame that came after one of its successors.
    late: Option<u64>,
    pub pool: HistogramPool,
    /// It is kept for its memory.
    pub times: Vec<u64>,
}

impl Window {
    pub(super) fn new(length: usize, counts_runs: bool) -> Self {
        let samples_kept = length.max(LEAST_KEPT).saturating_add(SPARE_SAMPLES);
        Self {
            length,
            arrival: 0,
            counts_runs,
            numbers: VecDeque::new(),
            highest_number: 0,
            first: 0,
            late: None,
            pool: HistogramPool::default(),
            samples_kept,
            // A longer window makes it grow while that fills.
            times: Vec::with_capacity(samples_kept.min(256)),
        }
    }

    pub(super) fn advance(&mut self, frame_number: u64) {
        self.arrival += 1;
        if self.numbers.len() == self.length {
            self.numbers.pop_front();
        }
        self.numbers.push_back(frame_number);
        if frame_number < self.highest_number {
            self.late = Some(self.arrival);
        }
        self.highest_number = self.highest_number.max(frame_number);
    }

    /// All but this many frames leave it now. None comes back.
    pub(super) fn keep_latest(&mut self, frames: u64) {
        self.first = (self.first).max((self.arrival + 1).saturating_sub(frames));
    }

    /// The number of frames in the period.
    pub(super) fn frames(&self, period: Period) -> u64 {
        match period {
            Period::Window => (self.numbers.len() as u64).min(self.arrival + 1 - self.first),
            Period::WholeRun => self.arrival,
        }
    }

    pub(super) fn holds(&self, arrival: u64) -> bool {
        arrival >= self.first && self.arrival - arrival < self.length as u64
    }

    pub(super) fn is_in_order(&self) -> bool {
        self.late.is_none_or(|late| !self.holds(late))
    }

    pub(super) fn number_of(&self, arrival: u64) -> Option<&u64> {
        self.numbers
            .iter()
            .nth_back((self.arrival - arrival) as usize)
    }
}
