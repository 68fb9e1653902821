//! Statistics of a list of times.

use std::time::Duration;

use crate::report::Stats;

/// `times` are nanoseconds, oldest first. `values` is scratch space.
#[inline]
pub(super) fn of(times: impl Iterator<Item = u64>, values: &mut Vec<u64>) -> Option<Stats> {
    values.clear();
    values.extend(times);
    let last = *values.last()?;
    summarize(values, last)
}

/// `values` may be in any order, and is left in another.
pub(super) fn summarize<T: Copy + Ord + Into<u64>>(values: &mut [T], last: T) -> Option<Stats> {
    let samples = values.len();
    // In two halves, which cannot overflow and which the compiler can add in parallel.
    let sum = |half: fn(u64) -> u64| {
        u128::from(values.iter().map(|&value| half(value.into())).sum::<u64>())
    };
    let sum = (sum(|value| value >> 32) << 32) + sum(|value| value & 0xffff_ffff);
    let mean = sum.checked_div(samples as u128)? as u64;
    let rank = |percent: usize| (samples * percent).div_ceil(100) - 1;

    // Each selection leaves all that is larger above it, so the next looks only there.
    let mut selected = 0;
    let [p50, p95, p99, max] = [50, 95, 99, 100].map(|percent| {
        let below = std::mem::replace(&mut selected, rank(percent));
        *values[below..].select_nth_unstable(selected - below).1
    });
    let min = values[..rank(50)].iter().copied().fold(p50, T::min);
    let duration = |value: T| Duration::from_nanos(value.into());
    Some(Stats {
        last: duration(last),
        mean: Duration::from_nanos(mean),
        min: duration(min),
        max: duration(max),
        p50: duration(p50),
        p95: duration(p95),
        p99: duration(p99),
        samples,
    })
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
