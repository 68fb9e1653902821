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
/// So that a warm frame has no need to allocate, each has room for this many, and all share that many more.
const SPARE_FOR_EACH: usize = 5;
const SPARE_FOR_ALL: usize = 512;

/// Times in no order, each with the number of samples that are within 1% of it.
pub type Distribution = Vec<(u64, u64)>;

type Octave = [u16; OCTAVE];

/// The whole histogram that all share. It is empty between uses.
#[derive(Default)]
pub(super) struct SharedHistogram(Option<Histogram32>);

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
    /// For each octave, its place in `octaves` if it has one.
    places: [u8; OCTAVES],
    octaves: Vec<Octave>,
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
            places: [u8::MAX; OCTAVES],
            octaves: Vec::new(),
            overflow: BTreeMap::new(),
        }
    }
}

impl Histogram {
    /// For one of this many sections.
    pub(super) fn with_spare_room(sections: usize) -> Self {
        Self {
            octaves: Vec::with_capacity(OCTAVES.min(SPARE_FOR_EACH + SPARE_FOR_ALL / sections)),
            ..Self::default()
        }
    }

    /// Adds those of the times that are there.
    pub(super) fn add(&mut self, times: impl DoubleEndedIterator<Item = Time> + Clone) {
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
            let octave = match self
                .octaves
                .get_mut(usize::from(self.places[index % OCTAVES]))
            {
                Some(octave) => octave,
                None => self.add_octave(index),
            };
            let count = &mut octave[((time + 1) << OCTAVE_BITS >> index) as usize % OCTAVE];
            *count = count.wrapping_add(1);
            if *count == 0 {
                self.add_overflow(time, 1 << u16::BITS);
            }
        }
        (self.min, self.max) = (min, max);
    }

    #[cold]
    fn add_octave(&mut self, index: usize) -> &mut Octave {
        let place = self.octaves.len();
        self.places[index] = place as u8;
        self.octaves.reserve_exact(1);
        self.octaves.push([0; OCTAVE]);
        &mut self.octaves[place]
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
    fn spread<'a>(&self, more: &[u64], shared: &'a mut SharedHistogram) -> &'a mut Histogram32 {
        let shared = shared.0.get_or_insert_with(empty_histogram);
        let buckets = shared.as_mut_slice();
        for (counts, place) in buckets.chunks_mut(OCTAVE).skip(1).zip(self.places) {
            let octave = self.octaves.get(usize::from(place)).into_iter().flatten();
            for (count, &kept) in counts.iter_mut().zip(octave) {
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

    pub(super) fn distribution(&self, more: &[u64], shared: &mut SharedHistogram) -> Distribution {
        let shared = self.spread(more, shared);
        let used = shared.iter().filter(|bucket| bucket.count() > 0);
        let counts = used.map(|it| (time_of(&it), it.count()));
        let distribution = counts.collect();
        shared.reset();
        distribution
    }

    /// Of its times and `more`, which must not both be empty.
    pub(super) fn ranks(&self, more: &[u64], shared: &mut SharedHistogram) -> Ranks {
        let shared = self.spread(more, shared);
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
        let (mut random, mut shared) = (fastrand::Rng::with_seed(1), SharedHistogram::default());
        let (mut ours, mut own) = (Histogram::default(), empty_histogram());
        let anywhere = (0..3_000).map(|_| random.u64(..) >> random.u32(..60));
        let past_16_bits = std::iter::repeat_n(12_345, 140_000);
        for time in (0..300).chain(anywhere).chain(past_16_bits) {
            ours.add([Time::of(time)].into_iter());
            own.increment(scaled(time)).unwrap();
        }
        own.increment(scaled(77)).unwrap();
        assert_eq!(ours.spread(&[77], &mut shared).as_slice(), own.as_slice());
    }
}
