//! Statistics of a list of times.

use std::time::Duration;

use super::floats::{Extremes, MOST_FLOATS};
use crate::report::Stats;

pub(super) const PERCENTS: [usize; 3] = [50, 95, 99];

/// The least, the three percentiles and the greatest.
pub(super) type Ranks = [u64; 5];

/// The places of the [`Ranks`] among `count` sorted values, by nearest rank.
fn places(count: usize) -> [usize; 5] {
    let [p50, p95, p99] = PERCENTS.map(|percent| (count * percent).div_ceil(100) - 1);
    [0, p50, p95, p99, count - 1]
}

/// There must be at least one time.
pub(super) fn by_selection(times: &mut [u64]) -> Ranks {
    // Each selection leaves all that is larger above it, so the next looks only there.
    let mut below = 0;
    places(times.len()).map(|place| {
        let below = std::mem::replace(&mut below, place);
        *times[below..].select_nth_unstable(place - below).1
    })
}

/// The same for one time of some [`Floats`](super::floats::Floats), several times as fast. It deals
/// them into buckets by their distance from the least, 16 to an octave, and looks into only three.
pub(super) fn by_bucket(samples: &[[f32; 4]], which: usize, [least, most]: Extremes) -> Ranks {
    const BUCKETS: usize = 512;
    // The least is at a distance of 2, whose exponent ends in five zero bits: it is in bucket 0.
    let (origin, which) = (least as f32 - 1.0, which % 2);
    // Each bucket is a linked list of indices.
    let (mut counts, mut heads) = ([0_u8; BUCKETS], [0_u8; BUCKETS]);
    let mut links = [0_u8; MOST_FLOATS + 1];
    for (index, (link, sample)) in links.iter_mut().zip(samples).enumerate() {
        let bucket = ((sample[which] - origin).to_bits() >> 19) as usize % BUCKETS;
        counts[bucket] += 1;
        *link = std::mem::replace(&mut heads[bucket], index as u8);
    }

    let (mut bucket, mut below, mut members) = (0, 0, [0; MOST_FLOATS + 1]);
    let mut ranks = [least.into(), 0, 0, 0, most.into()];
    for (rank, &place) in ranks[1..4].iter_mut().zip(&places(samples.len())[1..]) {
        // Eight buckets at a time: the multiplication adds their counts up in the top byte.
        while let Some(&eight) = counts[bucket..].first_chunk()
            && let count = (u64::from_le_bytes(eight).wrapping_mul(u64::MAX / 0xff) >> 56) as usize
            && below + count <= place
        {
            (bucket, below) = (bucket + 8, below + count);
        }
        while below + usize::from(counts[bucket]) <= place {
            (bucket, below) = (bucket + 1, below + usize::from(counts[bucket]));
        }
        // In the first four octaves, a bucket holds only one value.
        let (count, place) = match bucket < 4 * 16 {
            true => (1, 0),
            false => (usize::from(counts[bucket]), place - below),
        };
        // Positive floats are in the order of their bits.
        let mut index = usize::from(heads[bucket]);
        for bits in &mut members[..count] {
            (*bits, index) = (samples[index][which].to_bits(), links[index].into());
        }
        members[..count].sort_unstable();
        *rank = u64::from(f32::from_bits(members[place]) as u32 - 1);
    }
    ranks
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
