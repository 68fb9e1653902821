//! Statistics of a list of times.

use std::time::Duration;

use super::ring::{Packed, gather};
use crate::report::Stats;

pub(super) const PERCENTS: [usize; 3] = [50, 95, 99];

/// The least, the three percentiles and the greatest.
pub(super) type Ranks<T> = [T; 5];

/// Of one time of some samples, by nearest rank. At least one must have it. `values` is a buffer.
pub(super) fn ranks(
    slots: [&[Packed]; 2],
    which: usize,
    large: impl Iterator<Item = u64>,
    values: &mut Vec<i32>,
) -> Ranks<u64> {
    let min = gather(slots, which, values);
    let mut all: Vec<u64> = large.collect();
    match (all.is_empty(), values.len()) {
        (true, ..=MOST_BY_BUCKET) => by_bucket(values, min).map(|time| time as u64),
        (true, _) => by_selection(values).map(|time| time as u64),
        (false, _) => {
            all.extend(values.iter().map(|&time| time as u64));
            by_selection(&mut all)
        }
    }
}

/// The places of the [`Ranks`] among `count` sorted values.
fn places(count: usize) -> Ranks<usize> {
    let [p50, p95, p99] = PERCENTS.map(|percent| (count * percent).div_ceil(100) - 1);
    [0, p50, p95, p99, count - 1]
}

fn by_selection<T: Copy + Ord>(values: &mut [T]) -> Ranks<T> {
    // Each selection leaves all that is larger above it, so the next looks only there.
    let mut below = 0;
    places(values.len()).map(|place| {
        let below = std::mem::replace(&mut below, place);
        *values[below..].select_nth_unstable(place - below).1
    })
}

/// So that a byte can hold a count or an index.
const MOST_BY_BUCKET: usize = u8::MAX as usize;

/// Several times as fast as selection, for a window of the usual size. It deals the values into
/// buckets by their distance from `min`, 16 to an octave, and sorts only the buckets that it needs.
fn by_bucket(values: &[i32], min: i32) -> Ranks<i32> {
    const BUCKETS: usize = 512;
    let mut buckets = [0_u16; 256];
    for (bucket, value) in buckets.iter_mut().zip(values) {
        // A float's exponent and first four bits.
        *bucket = ((((value - min + 1) as f32).to_bits() - 1_f32.to_bits()) >> 19) as u16;
    }
    // Each bucket is a linked list of indices.
    let (mut counts, mut heads, mut links) = ([0_u8; BUCKETS], [0_u8; BUCKETS], [0_u8; 256]);
    for (index, (link, &bucket)) in links.iter_mut().zip(&buckets[..values.len()]).enumerate() {
        let bucket = usize::from(bucket) % BUCKETS;
        counts[bucket] += 1;
        *link = std::mem::replace(&mut heads[bucket], index as u8);
    }

    let (mut ranks, mut sorted, mut sorted_bucket) = ([min; 5], [0; 256], BUCKETS);
    let (mut bucket, mut below) = (0, 0);
    for (rank, place) in ranks.iter_mut().zip(places(values.len())).skip(1) {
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
        let mut index = usize::from(heads[bucket]);
        // Up to a distance of 31, a bucket holds only one value.
        if values[index] - min < 31 {
            *rank = values[index];
            continue;
        }
        let sorted = &mut sorted[..usize::from(counts[bucket])];
        if std::mem::replace(&mut sorted_bucket, bucket) != bucket {
            for value in &mut *sorted {
                (*value, index) = (values[index], usize::from(links[index]));
            }
            sorted.sort_unstable();
        }
        *rank = sorted[place - below];
    }
    ranks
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
