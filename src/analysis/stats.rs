//! Statistics of a list of times.

use std::time::Duration;

use crate::report::Stats;

pub(super) const PERCENTS: [usize; 3] = [50, 95, 99];

/// The least, the three percentiles and the greatest.
pub(super) type Ranks<T> = [T; 5];

/// By nearest rank. `values` must not be empty, and is left in another order.
pub(super) fn ranks<T: Copy + Ord>(values: &mut [T]) -> Ranks<T> {
    let [middle, high, higher] = PERCENTS.map(|percent| (values.len() * percent).div_ceil(100) - 1);
    let (mut min, mut max) = (values[0], values[0]);
    for &value in &*values {
        (min, max) = (min.min(value), max.max(value));
    }
    // Each selection leaves all that is larger above it, so the next looks only there.
    let p50 = *values.select_nth_unstable(middle).1;
    let p95 = *values[middle..].select_nth_unstable(high - middle).1;
    let p99 = *values[high..].select_nth_unstable(higher - high).1;
    [min, p50, p95, p99, max]
}

pub(super) fn median(values: &mut [u64]) -> Option<u64> {
    let middle = values.len().checked_sub(1)? / 2;
    Some(*values.select_nth_unstable(middle).1)
}

/// `samples` is at least 1.
pub(super) fn assemble(last: u64, ranks: Ranks<u64>, total: u64, samples: u64) -> Stats {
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
