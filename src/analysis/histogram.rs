//! The times of a whole run, counted in buckets that give percentiles within 1%.
//!
//! A whole histogram is 15 KB, too much for each of 10,000 sections. So all share one, to count in
//! and to read from, and each keeps only the octaves in which it has had a time.

use std::collections::BTreeMap;

use histogram::Histogram32;

use super::stats::{PERCENTS, Ranks};

/// The middle of a bucket is then within 0.8% of every time in it.
const OCTAVE_BITS: u8 = 6;
const OCTAVE: usize = 1 << OCTAVE_BITS;
/// The octaves of times that fit in a packed sample.
const OCTAVES: usize = (i32::BITS - OCTAVE_BITS as u32) as usize;
/// The octaves put by for each series, so that a warm frame has no need to allocate.
const SPARE_PER_SERIES: usize = 8;
const SPARE_AT_FIRST: usize = 256;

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
        self.shared.get_or_insert_with(empty_histogram);
        self.series
    }
}

fn empty_octave() -> Octave {
    Box::new([0; OCTAVE])
}

fn empty_histogram() -> Histogram32 {
    Histogram32::new(OCTAVE_BITS, 64).expect("the two powers are valid")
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
    pub(super) fn add(
        &mut self,
        packed: &[i32],
        large: impl Iterator<Item = u64>,
        pool: &mut HistogramPool,
    ) {
        let shared = pool.shared.get_or_insert_with(empty_histogram);
        // Every time has a bucket, so counting cannot fail.
        let (mut min, mut max) = (i32::MAX, 0);
        for &time in packed {
            (min, max) = (min.min(time), max.max(time));
        }
        for &time in packed {
            _ = shared.increment(u64::from(time as u32));
        }
        let [mut min, mut max] = if packed.is_empty() {
            [u64::MAX, 0]
        } else {
            [min as u64, max as u64]
        };
        for time in large {
            (min, max) = (min.min(time), max.max(time));
            _ = shared.increment(time);
        }
        (self.min, self.max) = (self.min.min(min), self.max.max(max));

        let octave_of = |time: u64| (u64::BITS - (time >> OCTAVE_BITS).leading_zeros()) as usize;
        let (octaves, _) = shared.as_mut_slice().as_chunks_mut::<OCTAVE>();
        for index in octave_of(min)..=octave_of(max) {
            if octaves[index].iter().fold(0, |any, count| any | count) != 0 {
                self.take_octave(index, &mut octaves[index], &mut pool.spare);
            }
        }
    }

    fn take_octave(&mut self, index: usize, counts: &mut [u32; OCTAVE], spare: &mut Vec<Octave>) {
        if let Some(octave) = self.octaves.get_mut(index) {
            let octave = octave.get_or_insert_with(|| spare.pop().unwrap_or_else(empty_octave));
            let mut any = 0;
            for (kept, count) in octave.iter_mut().zip(&mut *counts) {
                let sum = *count + u32::from(*kept);
                (*kept, *count) = (sum as u16, sum & !0xffff);
                any |= *count;
            }
            if any == 0 {
                return;
            }
        }
        for (bucket, count) in (index * OCTAVE..)
            .zip(counts)
            .filter(|(_, count)| **count > 0)
        {
            let kept = self.overflow.entry(bucket).or_default();
            *kept = kept.saturating_add(std::mem::take(count));
        }
    }

    /// It must not be empty.
    pub(super) fn ranks(&self, pool: &mut HistogramPool) -> Ranks<u64> {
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
        let mut found = [const { None }; 3];
        _ = shared
            .quantile_buckets_into(&PERCENTS.map(|percent| percent as f64 / 100.0), &mut found);
        shared.reset();
        let [p50, p95, p99] = found.map(|bucket| {
            let middle = bucket.map_or(0, |bucket| bucket.start().midpoint(bucket.end()));
            middle.clamp(self.min, self.max)
        });
        [self.min, p50, p95, p99, self.max]
    }
}
