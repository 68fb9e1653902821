//! The times of one variant over the whole run.

use histogram::Histogram32;

use crate::analysis::stats::{PERCENTS, assemble};
use crate::report::Stats;

/// The middle of a bucket is then within 0.8% of every time in it.
const OCTAVE_BITS: u8 = 6;

pub(super) struct Times {
    histogram: Histogram32,
    last: u64,
    min: u64,
    max: u64,
    total: u64,
    samples: u64,
}

impl Times {
    pub(super) fn new() -> Self {
        Self {
            histogram: Histogram32::new(OCTAVE_BITS, 64).expect("the two powers are valid"),
            last: 0,
            min: u64::MAX,
            max: 0,
            total: 0,
            samples: 0,
        }
    }

    pub(super) fn add(&mut self, time: u64) {
        // Every value has a bucket.
        _ = self.histogram.increment(time);
        (self.last, self.min, self.max) = (time, self.min.min(time), self.max.max(time));
        self.total = self.total.saturating_add(time);
        self.samples += 1;
    }

    pub(super) fn stats(&self) -> Option<Stats> {
        if self.samples == 0 {
            return None;
        }
        let quantiles = PERCENTS.map(|percent| percent as f64 / 100.0);
        let mut found = [const { None }; 3];
        _ = self.histogram.quantile_buckets_into(&quantiles, &mut found);
        let [p50, p95, p99] = found.map(|bucket| {
            let middle = bucket.map_or(0, |bucket| bucket.start().midpoint(bucket.end()));
            middle.clamp(self.min, self.max)
        });
        let ranks = [self.min, p50, p95, p99, self.max];
        Some(assemble(self.last, ranks, self.total, self.samples))
    }
}
