//! Statistics of a list of times.

use std::time::Duration;

use crate::report::Stats;

/// `times` are nanoseconds, oldest first. `values` is scratch space.
#[inline]
pub(super) fn of(times: impl Iterator<Item = u64>, values: &mut Vec<u64>) -> Option<Stats> {
    values.clear();
    values.extend(times);
    summarize(values)
}

fn summarize(values: &mut [u64]) -> Option<Stats> {
    let last = *values.last()?;
    let samples = values.len();
    let sum: u128 = values.iter().map(|&value| u128::from(value)).sum();
    let rank = |percent: usize| (samples * percent).div_ceil(100) - 1;

    // Each selection leaves all that is larger above it, so the next looks only there.
    let (below, &mut p50, _) = values.select_nth_unstable(rank(50));
    let min = below.iter().copied().min().unwrap_or(p50);
    let upper_half = &mut values[rank(50)..];
    upper_half.select_nth_unstable(rank(95) - rank(50));
    let top = &mut values[rank(95)..];
    top.sort_unstable();
    Some(Stats {
        last: Duration::from_nanos(last),
        mean: mean(sum, samples),
        min: Duration::from_nanos(min),
        max: Duration::from_nanos(values[samples - 1]),
        p50: Duration::from_nanos(p50),
        p95: Duration::from_nanos(values[rank(95)]),
        p99: Duration::from_nanos(values[rank(99)]),
        samples,
    })
}

pub(super) fn mean(sum: u128, count: usize) -> Duration {
    Duration::from_nanos((sum / count as u128) as u64)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn statistics_match_a_full_sort(
            bits in 1..63_u32,
            raw in prop::collection::vec(any::<u64>(), 1..300),
        ) {
            let times: Vec<u64> = raw.iter().map(|time| time >> (64 - bits)).collect();
            let stats = of(times.iter().copied(), &mut Vec::new()).unwrap();
            let mut sorted = times.clone();
            sorted.sort();
            let at = |percent: usize| {
                let covers = |index: &usize| (index + 1) * 100 >= percent * sorted.len();
                sorted[(0..).find(covers).unwrap()]
            };
            let sum: u128 = times.iter().map(|&time| u128::from(time)).sum();
            let mean = (sum / times.len() as u128) as u64;
            let expected = [times[times.len() - 1], mean, sorted[0], at(50), at(95), at(99), at(100)];
            let got = [stats.last, stats.mean, stats.min, stats.p50, stats.p95, stats.p99, stats.max];
            prop_assert_eq!(got, expected.map(Duration::from_nanos));
            prop_assert_eq!(stats.samples, times.len());
        }
    }
}
