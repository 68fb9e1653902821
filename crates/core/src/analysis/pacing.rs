//! Slow frames that come at short and even gaps. They are uneven pacing, and no hitches.

use std::time::Duration;

use smallvec::SmallVec;

use super::rise::Rise;
use super::series::Series;
use super::stats::median;
use super::threshold::BASELINE_FRAMES;
use crate::report::Pacing;

/// At longer gaps, each slow frame is felt by itself.
const LONGEST_PERIOD: usize = 8;
/// All but one of this many earlier beats must have been slow.
const BEATS: usize = 4;

/// The pacing that the newest time of `series` is a beat of, if any.
pub(super) fn pacing_of(series: &Series, which: usize, rise: Rise) -> Option<Pacing> {
    let earlier = series.newest_first().skip(1).take(BASELINE_FRAMES);
    let earlier: SmallVec<[u64; BASELINE_FRAMES]> = earlier
        .map(|(_, it)| it.times[which].get().unwrap_or(0))
        .collect();
    // Slow frames that lie at the threshold pass it only now and then.
    let is_slow = |time: &u64| {
        *time
            > rise
                .median
                .saturating_add(rise.median.min(rise.excess()) / 2)
    };
    (2..=LONGEST_PERIOD).find_map(|period| {
        let turns = earlier.chunks_exact(period).take(BEATS);
        let beats = turns.clone().map(|turn| turn[period - 1]);
        let mut slow: SmallVec<[u64; BEATS]> = beats.filter(is_slow).collect();
        let between = turns.flat_map(|turn| &turn[..period - 1]);
        let is_even = slow.len() >= BEATS - 1 && between.filter(|it| is_slow(it)).count() < period;
        Some(Pacing {
            period: period as u64,
            side: rise.side(),
            short: Duration::from_nanos(rise.median),
            long: Duration::from_nanos(median(&mut slow).filter(|_| is_even)?),
        })
    })
}
