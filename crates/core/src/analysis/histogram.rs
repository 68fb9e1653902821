//! The times of a whole run, counted in buckets that give percentiles within 1%.
//!
//! A whole histogram is 15 KB, too much for each of 10,000 sections. So each keeps only the
//! octaves in which it has had a time, and all share one whole histogram to read from.

use std::collections::BTreeMap;

use histogram::{Bucket, Histogram32};

use super::floats::Extremes;
use super::stats::{PERCENTS, Ranks};

/// The middle of a bucket is then within 0.8% of every time in it.
const OCTAVE_BITS: u8 = 6;
const OCTAVE: usize = 1 << OCTAVE_BITS;
/// The octaves of times that fit in a packed sample.
const OCTAVES: usize = 32;
/// As a float's bits have it.
const EXPONENT_OF_OCTAVE_0: usize = 126;
/// An octave with a count of this much is moved to the overflow.
const NEARLY_FULL: u16 = 1 << 15;
/// The octaves put by for each series, so that a warm frame has no need to allocate.
const SPARE_PER_SERIES: usize = 8;
const SPARE_AT_FIRST: usize = 256;

/// Times in no order, each with the number of samples that are within 1% of it.
pub type Distribution = Vec<(u64, u64)>;

type Octave = Box<[u16; OCTAVE]>;

pub(super) struct HistogramPool {
    /// These two are empty between uses.
    shared: Option<Histogram32>,
    tally: Box<[[u8; OCTAVE]; OCTAVES]>,
    spare: Vec<Octave>,
    series: usize,
}

impl Default for HistogramPool {
    fn default() -> Self {
        Self {
            shared: None,
            tally: Box::new([[0; OCTAVE]; OCTAVES]),
            spare: Vec::new(),
            series: 0,
        }
    }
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

fn take_octave(spare: &mut Vec<Octave>) -> Octave {
    spare.pop().unwrap_or_else(empty_octave)
}

/// Gives the bits that any of the new counts has.
#[inline(never)]
fn move_counts(from: &mut [u8; OCTAVE], to: &mut [u16; OCTAVE]) -> u16 {
    for (to, from) in to.iter_mut().zip(from) {
        *to += u16::from(std::mem::take(from));
    }
    to.iter().fold(0, |any, count| any | count)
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

/// The bucket that `increment(scaled(time))` would find.
fn bucket_of(time: u64) -> usize {
    let scaled = scaled(time);
    let shift = scaled.ilog2() - u32::from(OCTAVE_BITS);
    shift as usize * OCTAVE + (scaled >> shift) as usize
}

pub(super) struct Histogram {
    pub last: u64,
    min: u64,
    max: u64,
    octaves: [Option<Octave>; OCTAVES],
    /// By bucket: the counts that would outgrow 16 bits, and those of times beyond the octaves.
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
    pub(super) fn add(&mut self, time: u64, pool: &mut HistogramPool) {
        (self.last, self.min, self.max) = (time, self.min.min(time), self.max.max(time));
        let bucket = bucket_of(time);
        match self.octaves.get_mut(bucket / OCTAVE) {
            Some(octave) => {
                let octave = octave.get_or_insert_with(|| take_octave(&mut pool.spare));
                octave[bucket % OCTAVE] += 1;
                if octave[bucket % OCTAVE] >= NEARLY_FULL {
                    self.move_to_overflow(bucket / OCTAVE);
                }
            }
            None => self.add_overflow(bucket, 1),
        }
    }

    /// Adds one time of some [`Floats`](super::floats::Floats). Every section pays for this twice,
    /// so they are first counted where that needs no check.
    pub(super) fn add_short(
        &mut self,
        samples: &[[f32; 4]],
        which: usize,
        extremes: Extremes,
        pool: &mut HistogramPool,
    ) {
        let (tally, which) = (pool.tally.as_flattened_mut(), which % 2);
        for sample in samples {
            // A float's exponent and first bits are its octave and its bucket in that.
            tally[(sample[which].to_bits() >> (23 - OCTAVE_BITS)) as usize % (OCTAVE * OCTAVES)] +=
                1;
        }
        let [least, most] = extremes.map(u64::from);
        (self.min, self.max) = (self.min.min(least), self.max.max(most));
        self.last = samples.last().map_or(0, |last| last[which] as u64 - 1);
        for index in bucket_of(least) / OCTAVE..bucket_of(most) / OCTAVE + 1 {
            let tally = &mut pool.tally[(index + EXPONENT_OF_OCTAVE_0) % OCTAVES];
            if tally.iter().fold(0, |any, count| any | count) > 0 {
                let octave =
                    self.octaves[index].get_or_insert_with(|| take_octave(&mut pool.spare));
                if move_counts(tally, octave) >= NEARLY_FULL {
                    self.move_to_overflow(index);
                }
            }
        }
    }

    #[cold]
    fn move_to_overflow(&mut self, index: usize) {
        let counts = self.octaves[index].as_deref_mut();
        let counts = counts.map_or([0; OCTAVE], |it| std::mem::replace(it, [0; OCTAVE]));
        for (bucket, count) in (index * OCTAVE..).zip(counts).filter(|it| it.1 > 0) {
            self.add_overflow(bucket, count.into());
        }
    }

    fn add_overflow(&mut self, bucket: usize, count: u32) {
        let kept = self.overflow.entry(bucket).or_default();
        *kept = kept.saturating_add(count);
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
    pub(super) fn ranks(&self, pool: &mut HistogramPool) -> Ranks {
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
    use super::super::floats::Floats;
    use super::super::ring::SHORT;
    use super::*;

    #[test]
    fn both_ways_to_a_bucket_agree_with_the_histograms_own() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut pool, mut floats) = (HistogramPool::default(), Floats::default());
        let (mut ours, mut own) = (Histogram::default(), empty_histogram());
        let anywhere = (0..2_000).map(|_| random.i32(0..SHORT) >> random.u32(..16));
        for time in (0..300).chain(anywhere).chain([SHORT - 2]) {
            let [_, extremes] = floats.load([&[], &[[-1, time, 0, 1]]]);
            ours.add_short(floats.samples(), 1, extremes.unwrap(), &mut pool);
            own.increment(scaled(time as u64)).unwrap();
        }
        for time in (0..500).map(|_| random.u64(..) >> random.u32(..60)) {
            ours.add(time, &mut pool);
            own.increment(scaled(time)).unwrap();
        }
        assert_eq!(ours.spread(&mut pool).as_slice(), own.as_slice());
    }
}
