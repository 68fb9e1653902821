//! Statistics of a list of times.

use std::time::Duration;

use crate::report::Stats;

pub(super) const PERCENTS: [usize; 3] = [50, 95, 99];

/// The least, the three percentiles and the greatest.
pub(super) type Ranks = [u64; 5];

/// By nearest rank. There must be at least one time.
pub(super) fn ranks(times: &mut [u64]) -> Ranks {
    let [p50, p95, p99] = PERCENTS.map(|percent| (times.len() * percent).div_ceil(100) - 1);
    // Each selection leaves all that is larger above it, so the next looks only there.
    let mut below = 0;
    let [p50_time, p95, p99, max] = [p50, p95, p99, times.len() - 1].map(|place| {
        let below = std::mem::replace(&mut below, place);
        *times[below..].select_nth_unstable(place - below).1
    });
    let min = times[..p50].iter().copied().fold(p50_time, u64::min);
    [min, p50_time, p95, p99, max]
}

pub(super) fn median(values: &mut [u64]) -> Option<u64> {
    let middle = values.len().checked_sub(1)? / 2;
    Some(*values.select_nth_unstable(middle).1)
}

/// `samples` is at least 1.
pub(super) fn assemble(last: u64, ranks: Ranks, total: u64, samples: u64) -> Stats {
    let [min, p50, p95, p99, max] = ranks.map(Duration::from_nanos);
    Stats {
        last: Duration::from_nanos(last),
        mean: Duration::from_nanos(total / samples),
        min,
        max,
        p50,
        p95,
        p99,
        total: Duration::from_nanos(total),
        samples: samples as usize,
    }
}
