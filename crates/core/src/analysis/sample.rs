//! What one frame or single-shot adds to a series, and sums of that.

use crate::model::Time;

#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub times: [Time; 3],
    pub calls: u32,
    /// The low bits of its arrival. All of them would make each section's memory a fifth larger.
    pub arrival: u32,
}

/// Sums over some samples. They wrap, so that the difference of two is still right.
#[derive(Clone, Copy, Default)]
pub(super) struct Sums {
    pub runs: u64,
    pub calls: u64,
    /// For each of the three times: its total, and how many samples lack it.
    pub totals: [u64; 3],
    absent: [u64; 3],
}

impl Sums {
    pub(super) fn plus(mut self, sample: &Sample) -> Self {
        self.runs += 1;
        self.calls += u64::from(sample.calls);
        for (which, time) in sample.times.iter().enumerate() {
            self.totals[which] = self.totals[which].wrapping_add(time.get().unwrap_or(0));
            self.absent[which] += u64::from(time.get().is_none());
        }
        self
    }

    /// Without `some` of its samples.
    pub(super) fn less(&self, some: &Self) -> Self {
        Self {
            runs: self.runs - some.runs,
            calls: self.calls - some.calls,
            totals: [0, 1, 2].map(|which| self.totals[which].wrapping_sub(some.totals[which])),
            absent: [0, 1, 2].map(|which| self.absent[which] - some.absent[which]),
        }
    }

    /// How many samples have this time.
    pub(super) fn count(&self, which: usize) -> u64 {
        self.runs - self.absent[which]
    }

    pub(super) fn mean(&self, which: usize) -> Option<u64> {
        self.totals[which].checked_div(self.count(which))
    }
}
