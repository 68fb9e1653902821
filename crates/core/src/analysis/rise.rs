//! How far one of the newest frame's times is above the usual.

use smallvec::SmallVec;

use super::series::Series;
use super::stats::median;
use super::threshold::{BASELINE_FRAMES, Threshold};
use crate::report::Side;

/// One of a frame's times, beside those of the frames before.
#[derive(Clone, Copy)]
pub(super) struct Rise {
    /// `None` for the CPU.
    pub queue: Option<u8>,
    pub time: u64,
    pub previous: u64,
    pub median: u64,
    /// The part of `time` that passes with a rhythm account for.
    pub expected: u64,
}

impl Rise {
    pub(super) fn of(series: &Series, which: usize, queue: Option<u8>) -> Option<Self> {
        let mut times = series
            .newest_first()
            .map(|(_, sample)| sample.times[which].get());
        let time = times.next()??;
        let mut earlier: SmallVec<[u64; BASELINE_FRAMES]> =
            times.flatten().take(BASELINE_FRAMES).collect();
        Some(Self {
            queue,
            time,
            previous: *earlier
                .first()
                .filter(|_| earlier.len() >= BASELINE_FRAMES / 2)?,
            median: median(&mut earlier)?,
            expected: 0,
        })
    }

    pub(super) fn passes(&self, threshold: Threshold) -> bool {
        threshold.is_passed(self.time.saturating_sub(self.expected), self.median)
    }

    pub(super) fn excess(&self) -> u64 {
        self.time
            .saturating_sub(self.expected)
            .saturating_sub(self.median)
    }

    pub(super) fn side(&self) -> Side {
        self.queue.map_or(Side::Cpu, |_| Side::Gpu)
    }
}
