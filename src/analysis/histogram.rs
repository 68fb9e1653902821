//! The times of a whole run, counted in buckets that give percentiles within 1%.
//!
//! A whole histogram is 15 KB, too much for each of 10,000 sections. So each keeps only the
//! octaves in which it has had a time, and all share one whole histogram to read from.

use std::collections::BTreeMap;

use histogram::{Bucket, Histogram32};

use super::ring::{Packed, gather};
use super::stats::{PERCENTS, Ranks};

/// The middle of a bucket is then within 0.8% of every time in it.
const OCTAVE_BITS: u8 = 6;
const OCTAVE: usize = 1 << OCTAVE_BITS;
/// The octaves of times that fit in a packed sample.
const OCTAVES: usize = 32;
/// The octaves put by for each series, so that a warm frame has no need to allocate.
const SPARE_PER_SERIES: usize = 8;
const SPARE_AT_FIRST: usize = 256;

/// Times in no order, each with the number of samples that are within 1% of it.
pub type Distribution = Vec<(u64, u64)>;

type Octave = Box<[u16; OCTAVE]>;

#[derive(Default)]
pub(super) struct HistogramPool {
    /// Empty between uses.
    shared: Option<Histogram32>,
    spare: Vec<Octave>,
    series: usize,
}

impl HistogramPool {
    /// Gives a number that is new for each series.
    pub(super) fn add_series(&mut self) -> usize {
        let new = SPARE_PER_SERIES + if self.series == 0 { SPARE_AT_FIRST } else { 0 };
        self.series += 1;
        // Series that come and go must not pile spares up.
        if self.spare.len() < 1 << 16 {
            self.spare.resize_with(self.spare.len() + new, empty_octave);
        }
        self.series
    }
}

fn empty_octave() -> Octave {
    Box::new([0; OCTAVE])
}

fn empty_histogram() -> Histogram32 {
    Histogram32::new(OCTAVE_BITS, 64).expect("the two powers are valid")
}

/// What is counted for a time. It is never in the first octave, whose buckets follow another rule.
fn scaled(time: u64) -> u64 {
    time.saturating_add(1).saturating_mul(OCTAVE as u64)
}

/// The time in the middle of a bucket.
fn time_of(bucket: &Bucket) -> u64 {
    (bucket.start().midpoint(bucket.end()) >> OCTAVE_BITS).saturating_sub(1)
}

/// The bucket that `increment(scaled(time))` would find, in a fraction of its instructions: a float's
/// exponent and first bits.
#[inline(always)]
fn bucket_of(time: i32) -> u32 {
    let bits = f64::from(time.wrapping_add(1)).to_bits() >> (52 - OCTAVE_BITS);
    (bits as u32).wrapping_sub(1022 << OCTAVE_BITS)
}

/// The same for a time of any size.
fn bucket_of_any(time: u64) -> usize {
    let scaled = scaled(time);
    let shift = scaled.ilog2() - u32::from(OCTAVE_BITS);
    shift as usize * OCTAVE + (scaled >> shift) as usize
}

pub(super) struct Histogram {
    pub last: u64,
    min: u64,
    max: u64,
    octaves: [Option<Octave>; OCTAVES],
    /// By bucket: the counts that outgrew 16 bits, and those of times beyond the octaves.
    overflow: BTreeMap<usize, u32>,
}

impl Default for Histogram {
    fn default() -> Self {
        Self {
            last: 0,
            min: u64::MAX,
            max: 0,
            octaves: Default::default(),
            overflow: BTreeMap::new(),
        }
    }
}

impl Histogram {
    /// Adds one time of some samples. At least one must have it. `times` is a buffer.
    pub(super) fn add(
        &mut self,
        slots: [&[Packed]; 2],
        which: usize,
        large: impl Iterator<Item = u64>,
        pool: &mut HistogramPool,
        times: &mut Vec<i32>,
    ) {
        let min = gather(slots, which, times);
        if !times.is_empty() {
            self.min = self.min.min(min as u64);
            self.max = self.max.max(times.iter().copied().fold(0, i32::max) as u64);
        }
        // Every section pays for this twice, so each step has a loop that the compiler can vectorize.
        for time in &mut *times {
            *time = bucket_of(*time) as i32;
        }
        for &bucket in &*times {
            let bucket = bucket as usize;
            match &mut self.octaves[bucket / OCTAVE % OCTAVES] {
                Some(octave) if octave[bucket % OCTAVE] < u16::MAX => octave[bucket % OCTAVE] += 1,
                _ => self.count_slowly(bucket, pool),
            }
        }
        for time in large {
            (self.min, self.max) = (self.min.min(time), self.max.max(time));
            self.count_slowly(bucket_of_any(time), pool);
        }
    }

    #[cold]
    fn count_slowly(&mut self, bucket: usize, pool: &mut HistogramPool) {
        let mut overflow = 1;
        if let Some(octave) = self.octaves.get_mut(bucket / OCTAVE) {
            let octave =
                octave.get_or_insert_with(|| pool.spare.pop().unwrap_or_else(empty_octave));
            let count = &mut octave[bucket % OCTAVE];
            if *count < u16::MAX {
                return *count += 1;
            }
            overflow += u32::from(std::mem::take(count));
        }
        let kept = self.overflow.entry(bucket).or_default();
        *kept = kept.saturating_add(overflow);
    }

    /// Puts the counts in the shared histogram, which the caller has to reset.
    fn spread<'a>(&self, pool: &'a mut HistogramPool) -> &'a mut Histogram32 {
        let shared = pool.shared.get_or_insert_with(empty_histogram);
        let buckets = shared.as_mut_slice();
        for (counts, octave) in buckets.chunks_mut(OCTAVE).zip(&self.octaves) {
            for (count, &kept) in counts
                .iter_mut()
                .zip(octave.iter().flat_map(|it| it.iter()))
            {
                *count = kept.into();
            }
        }
        for (&bucket, &count) in &self.overflow {
            buckets[bucket] = buckets[bucket].saturating_add(count);
        }
        shared
    }

    pub(super) fn distribution(&self, pool: &mut HistogramPool) -> Distribution {
        let shared = self.spread(pool);
        let used = shared.iter().filter(|bucket| bucket.count() > 0);
        let counts = used.map(|it| (time_of(&it), it.count()));
        let distribution = counts.collect();
        shared.reset();
        distribution
    }

    /// It must not be empty.
    pub(super) fn ranks(&self, pool: &mut HistogramPool) -> Ranks<u64> {
        let shared = self.spread(pool);
        let mut found = [const { None }; 3];
        _ = shared
            .quantile_buckets_into(&PERCENTS.map(|percent| percent as f64 / 100.0), &mut found);
        shared.reset();
        let [p50, p95, p99] =
            found.map(|it| it.as_ref().map_or(0, time_of).clamp(self.min, self.max));
        [self.min, p50, p95, p99, self.max]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_way_to_a_bucket_agrees_with_the_histograms_own() {
        let mut random = fastrand::Rng::with_seed(1);
        let anywhere = (0..2_000).map(|_| random.i32(0..i32::MAX) >> random.u32(..24));
        let mut histogram = empty_histogram();
        for time in (0..300).chain(anywhere).chain([i32::MAX - 1]) {
            histogram.increment(scaled(time as u64)).unwrap();
            let count = std::mem::take(&mut histogram.as_mut_slice()[bucket_of(time) as usize]);
            assert_eq!(count, 1, "{time}");
        }
        for time in (0..64).map(|_| random.u64(..) >> random.u32(..40)) {
            histogram.increment(scaled(time)).unwrap();
            let count = std::mem::take(&mut histogram.as_mut_slice()[bucket_of_any(time)]);
            assert_eq!(count, 1, "{time}");
        }
    }
}
