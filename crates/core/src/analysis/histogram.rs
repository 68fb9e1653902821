//! The times of a whole run, counted in buckets that give percentiles within 1%.
//!
//! A whole histogram is 15 KB, too much for each of 10,000 sections. So each keeps only the
//! octaves in which it has had a time, and all share one whole histogram to read from.

use std::collections::BTreeMap;

use histogram::{Bucket, Histogram32};

use super::stats::{PERCENTS, Ranks};
use crate::model::Time;

/// The middle of a bucket is then within 0.8% of every time in it.
const OCTAVE_BITS: u8 = 6;
const OCTAVE: usize = 1 << OCTAVE_BITS;
/// The octaves of times up to four seconds.
const OCTAVES: usize = 32;
/// The octaves put by for each series, so that a warm frame has no need to allocate.
const SPARE_PER_SERIES: usize = 8;
const SPARE_AT_FIRST: usize = 256;

/// Times in no order, each with the number of samples that are within 1% of it.
pub type Distribution = Vec<(u64, u64)>;

type Octave = Box<[u16; OCTAVE]>;

#[derive(Default)]
pub(super) struct HistogramPool {
    /// It is empty between uses.
    shared: Option<Histogram32>,
    spare: Vec<Octave>,
    has_series: bool,
}

impl HistogramPool {
    pub(super) fn add_series(&mut self) {
        let is_first = !std::mem::replace(&mut self.has_series, true);
        let new = SPARE_PER_SERIES + if is_first { SPARE_AT_FIRST } else { 0 };
        // Series that come and go must not pile spares up.
        if self.spare.len() < 1 << 16 {
            self.spare.resize_with(self.spare.len() + new, empty_octave);
        }
    }

    #[cold]
    fn take_octave(&mut self) -> Octave {
        self.spare.pop().unwrap_or_else(empty_octave)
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

pub(super) struct Histogram {
    pub last: u64,
    min: u64,
    max: u64,
    octaves: [Option<Octave>; OCTAVES],
    /// The counts that would outgrow 16 bits, and those of times beyond the octaves. Each is kept under
    /// the first 7 bits of its scaled time, which give its bucket.
    overflow: BTreeMap<u64, u32>,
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
    /// Adds those of the times that are there.
    pub(super) fn add(
        &mut self,
        times: impl DoubleEndedIterator<Item = Time> + Clone,
        pool: &mut HistogramPool,
    ) {
        self.last = times.clone().rev().find_map(Time::get).unwrap_or(self.last);
        let (mut min, mut max) = (self.min, self.max);
        let mut note = |time: u64| (min, max) = (min.min(time), max.max(time));
        for time in times {
            let Some(time) = time.below((1 << OCTAVES) - 1) else {
                if let Some(long) = time.get() {
                    note(long);
                    self.add_overflow(long, 1);
                }
                continue;
            };
            note(time);
            // This is the bucket that `increment(scaled(time))` would find.
            let index = (time + 1).ilog2() as usize;
            let octave = self.octaves[index % OCTAVES].get_or_insert_with(|| pool.take_octave());
            let count = &mut octave[((time + 1) << OCTAVE_BITS >> index) as usize % OCTAVE];
            *count = count.wrapping_add(1);
            if *count == 0 {
                self.add_overflow(time, 1 << u16::BITS);
            }
        }
        (self.min, self.max) = (min, max);
    }

    #[cold]
    fn add_overflow(&mut self, time: u64, count: u32) {
        let shift = scaled(time).ilog2() - u32::from(OCTAVE_BITS);
        let kept = self
            .overflow
            .entry(scaled(time) >> shift << shift)
            .or_default();
        *kept = kept.saturating_add(count);
    }

    /// Puts its counts and `more` times in the shared histogram, which the caller has to reset.
    fn spread<'a>(&self, more: &[u64], pool: &'a mut HistogramPool) -> &'a mut Histogram32 {
        let shared = pool.shared.get_or_insert_with(empty_histogram);
        let buckets = shared.as_mut_slice();
        for (counts, octave) in buckets.chunks_mut(OCTAVE).skip(1).zip(&self.octaves) {
            for (count, &kept) in counts
                .iter_mut()
                .zip(octave.iter().flat_map(|it| it.iter()))
            {
                *count = kept.into();
            }
        }
        let overflow = self
            .overflow
            .iter()
            .map(|(&scaled, &count)| (scaled, count));
        for (scaled, count) in overflow.chain(more.iter().map(|&time| (scaled(time), 1))) {
            // It has a bucket for every value.
            _ = shared.add(scaled, count);
        }
        shared
    }

    pub(super) fn distribution(&self, more: &[u64], pool: &mut HistogramPool) -> Distribution {
        let shared = self.spread(more, pool);
        let used = shared.iter().filter(|bucket| bucket.count() > 0);
        let counts = used.map(|it| (time_of(&it), it.count()));
        let distribution = counts.collect();
        shared.reset();
        distribution
    }

    /// Of its times and `more`, which must not both be empty.
    pub(super) fn ranks(&self, more: &[u64], pool: &mut HistogramPool) -> Ranks {
        let shared = self.spread(more, pool);
        let mut found = [const { None }; 3];
        _ = shared
            .quantile_buckets_into(&PERCENTS.map(|percent| percent as f64 / 100.0), &mut found);
        shared.reset();
        let min = more.iter().copied().fold(self.min, u64::min);
        let max = more.iter().copied().fold(self.max, u64::max);
        let [p50, p95, p99] = found.map(|it| it.as_ref().map_or(0, time_of).clamp(min, max));
        [min, p50, p95, p99, max]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_buckets_agree_with_the_histograms_own() {
        let (mut random, mut pool) = (fastrand::Rng::with_seed(1), HistogramPool::default());
        let (mut ours, mut own) = (Histogram::default(), empty_histogram());
        let anywhere = (0..3_000).map(|_| random.u64(..) >> random.u32(..60));
        let past_16_bits = std::iter::repeat_n(12_345, 140_000);
        for time in (0..300).chain(anywhere).chain(past_16_bits) {
            ours.add([Time::of(time)].into_iter(), &mut pool);
            own.increment(scaled(time)).unwrap();
        }
        own.increment(scaled(77)).unwrap();
        assert_eq!(ours.spread(&[77], &mut pool).as_slice(), own.as_slice());
    }
}
