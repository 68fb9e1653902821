//! The latest samples of one series, at 16 bytes each.

use std::collections::VecDeque;
use std::ops::Range;

use crate::model::Time;

/// What one frame or single-shot adds to a series.
#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub times: [Time; 3],
    pub calls: u32,
    /// How many frames or single-shots after the sample before it this one came: at least 1.
    pub gap: u64,
}

/// The three times, negative if absent, and then the calls and the gap in 16 bits each.
type Packed = [i32; 4];

/// Stands for a sample that doesn't fit, such as one of over two seconds. It adds to no sum.
const TOO_LARGE: Packed = [-1, -1, -1, 0];

impl Sample {
    #[inline(always)]
    fn pack(&self) -> Option<Packed> {
        let [first, second, third] = self.times;
        let small = self.calls < 1 << 16 && self.gap < 1 << 15;
        let counts = small.then_some(self.calls as i32 | (self.gap as i32) << 16)?;
        Some([first.pack()?, second.pack()?, third.pack()?, counts])
    }

    #[inline(always)]
    fn unpack([first, second, third, counts]: Packed) -> Self {
        Self {
            times: [first, second, third].map(Time::unpack),
            calls: counts as u32 & 0xffff,
            gap: u64::from(counts as u32 >> 16),
        }
    }
}

/// Sums over some samples. They wrap, so that taking a sample out undoes adding it.
#[derive(Clone, Copy, Default)]
pub(super) struct Sums {
    pub runs: u64,
    pub calls: u64,
    pub gaps: u64,
    /// For each of the three times: its total, and how many samples have it.
    pub totals: [u64; 3],
    pub counts: [u64; 3],
}

impl Sums {
    #[inline(always)]
    pub(super) fn add(&mut self, sample: &Sample) {
        self.change(sample, u64::wrapping_add);
    }

    #[inline(always)]
    pub(super) fn remove(&mut self, sample: &Sample) {
        self.change(sample, u64::wrapping_sub);
    }

    #[inline(always)]
    fn change(&mut self, sample: &Sample, by: impl Fn(u64, u64) -> u64) {
        self.runs = by(self.runs, 1);
        self.calls = by(self.calls, sample.calls.into());
        self.gaps = by(self.gaps, sample.gap);
        for (which, time) in sample.times.iter().enumerate() {
            if let Some(time) = time.get() {
                self.totals[which] = by(self.totals[which], time);
                self.counts[which] = by(self.counts[which], 1);
            }
        }
    }

    /// In halves of 16 bits, so that a whole sample is added at once in a vector register.
    fn add_packed(&mut self, samples: &[Packed]) {
        for chunk in samples.chunks(1 << 15) {
            let [low, high, absent] = sum_halves(chunk);
            self.runs += chunk.len() as u64;
            self.calls += low[3] as u64;
            self.gaps += high[3] as u64;
            for which in 0..3 {
                let total = low[which] as u64 + ((high[which] as u64) << 16);
                self.totals[which] = self.totals[which].wrapping_add(total);
                self.counts[which] += chunk.len() as u64 - absent[which] as u64;
            }
        }
    }

    #[inline]
    pub(super) fn mean(&self, which: usize) -> Option<u64> {
        self.totals[which].checked_div(self.counts[which])
    }
}

#[inline(never)]
fn sum_halves(samples: &[Packed]) -> [[i32; 4]; 3] {
    let [mut low, mut high, mut absent] = [[0; 4]; 3];
    for sample in samples {
        for (index, value) in sample.iter().enumerate() {
            let sign = value >> 31;
            low[index] += value & !sign & 0xffff;
            high[index] += (value & !sign) >> 16;
            absent[index] -= sign;
        }
    }
    [low, high, absent]
}

/// Samples are numbered from 0 in the order that they come. That number is their *run*.
#[derive(Default)]
#[repr(C)]
pub(super) struct Ring {
    slots: Vec<Packed>,
    /// The next slot to fill.
    head: usize,
    /// The run that goes in the first slot on this lap.
    lap_start: u64,
    /// The samples that are [`TOO_LARGE`], by run.
    large: VecDeque<(u64, Sample)>,
}

impl Ring {
    #[inline]
    pub(super) fn runs(&self) -> u64 {
        self.lap_start + self.head as u64
    }

    /// The runs that it still has.
    #[inline]
    pub(super) fn kept(&self) -> Range<u64> {
        self.runs().saturating_sub(self.slots.len() as u64)..self.runs()
    }

    /// Grows to `size` slots or, if it has them, starts the next lap. Gives the free slots ahead.
    pub(super) fn make_room(&mut self, size: impl FnOnce(usize) -> usize) -> usize {
        if self.head == self.slots.len() {
            let size = size(self.head);
            self.slots.reserve_exact(size - self.head);
            self.slots.resize(size, TOO_LARGE);
            if self.head == size {
                (self.lap_start, self.head) = (self.runs(), 0);
                let oldest = self.kept().start;
                self.large.retain(|&(run, _)| run >= oldest);
            }
        }
        self.slots.len() - self.head
    }

    /// There must be a free slot ahead.
    #[inline(always)]
    pub(super) fn push(&mut self, sample: Sample) {
        match sample.pack() {
            Some(packed) => self.slots[self.head] = packed,
            None => self.put_large(sample.times, sample.calls, sample.gap),
        }
        self.head += 1;
    }

    #[cold]
    fn put_large(&mut self, times: [Time; 3], calls: u32, gap: u64) {
        self.slots[self.head] = TOO_LARGE;
        let sample = Sample { times, calls, gap };
        self.large.push_back((self.runs(), sample));
    }

    /// Takes the newest sample back. Its slot is then free.
    #[inline(always)]
    pub(super) fn pop(&mut self) -> Option<Sample> {
        self.head = self.head.checked_sub(1)?;
        match self.slots[self.head] {
            [.., 0] => Some(self.large.pop_back()?.1),
            packed => Some(Sample::unpack(packed)),
        }
    }

    /// `run` must be kept.
    #[inline(always)]
    pub(super) fn get(&self, run: u64) -> Sample {
        let slot = match run.checked_sub(self.lap_start) {
            Some(slot) => slot as usize,
            None => self.slots.len() - (self.lap_start - run) as usize,
        };
        match self.slots[slot] {
            [.., 0] => self.large[self.large.partition_point(|large| large.0 < run)].1,
            packed => Sample::unpack(packed),
        }
    }

    /// The slots of the runs from `first` on.
    fn slots_from(&self, first: u64) -> [&[Packed]; 2] {
        let on_last_lap = self.lap_start.saturating_sub(first) as usize;
        let start = first.saturating_sub(self.lap_start) as usize;
        [
            &self.slots[self.slots.len() - on_last_lap..],
            &self.slots[start..self.head],
        ]
    }

    fn large_from(&self, first: u64) -> impl Iterator<Item = &Sample> {
        let large = self.large.iter().filter(move |large| large.0 >= first);
        large.map(|(_, sample)| sample)
    }

    /// Adds the runs from `first` on to `sums`.
    pub(super) fn sum_from(&self, first: u64, sums: &mut Sums) {
        for slots in self.slots_from(first) {
            sums.add_packed(slots);
        }
        for sample in self.large_from(first) {
            sums.runs -= 1;
            sums.add(sample);
        }
    }

    /// One time of the runs from `first` on: the packed ones go in `packed`, and the rest come back.
    pub(super) fn times_from(
        &self,
        first: u64,
        which: usize,
        packed: &mut Vec<i32>,
    ) -> impl Iterator<Item = u64> + use<'_> {
        packed.clear();
        for slots in self.slots_from(first) {
            packed.extend(slots.iter().map(|slot| slot[which & 3]));
        }
        if packed.iter().fold(0, |signs, time| signs | time) < 0 {
            packed.retain(|&time| time >= 0);
        }
        self.large_from(first)
            .filter_map(move |sample| sample.times[which].get())
    }
}
