//! What the series of one history have in common.

use std::collections::VecDeque;

use super::histogram::SharedHistogram;
use crate::settings::Settings;

/// A series keeps at least this many samples before the newest, whatever the window.
pub(super) const LEAST_KEPT: usize = 32;
/// It has room for this many more, and drops as many at a time.
pub(super) const SPARE_SAMPLES: usize = 8;

/// If only the whole run is reported, all sections together keep about this many samples, and each at
/// least that many.
const SAMPLES_IN_ALL: usize = 700_000;
const FEWEST_SAMPLES: usize = 12;

/// What a report covers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Period {
    Window,
    WholeRun,
}

pub(super) struct Window {
    pub length: usize,
    pub samples_kept: usize,
    pub whole_run_only: bool,
    /// That of the latest frame or single-shot. They are numbered from 1 as they arrive, which for a late
    /// frame is not in the order of the program. That number is their *arrival*.
    pub arrival: u64,
    /// Single-shots have no frames, so each series has a window of its own runs.
    pub counts_runs: bool,
    /// The layer timed only some frames, so totals are estimated from those.
    pub is_sampled: bool,
    /// The numbers of the frames in the window, by arrival.
    numbers: VecDeque<u64>,
    highest_number: u64,
    /// Earlier arrivals have left the window before their time.
    first: u64,
    /// The latest arrival of a frame that came after one of its successors.
    late: Option<u64>,
    pub histogram: SharedHistogram,
    /// It is kept for its memory.
    pub times: Vec<u64>,
}

impl Window {
    pub(super) fn new(settings: &Settings, counts_runs: bool) -> Self {
        let length = settings.window;
        let samples_kept = length.max(LEAST_KEPT).saturating_add(SPARE_SAMPLES);
        Self {
            length,
            arrival: 0,
            counts_runs,
            is_sampled: false,
            numbers: VecDeque::new(),
            highest_number: 0,
            first: 0,
            late: None,
            histogram: SharedHistogram::default(),
            samples_kept,
            whole_run_only: settings.whole_run_only,
            // A longer window makes it grow while that fills.
            times: Vec::with_capacity(samples_kept.min(256)),
        }
    }

    /// The room for samples that each of this many sections gets.
    pub(super) fn samples_for_each(&self, sections: usize) -> usize {
        match self.whole_run_only {
            true => (SAMPLES_IN_ALL / sections.max(1)).clamp(FEWEST_SAMPLES, self.samples_kept),
            false => self.samples_kept,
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
