//! The latest samples of one series, at 16 bytes each.

use std::collections::VecDeque;
use std::ops::Range;

use super::sums::{MOST_AT_ONCE, Sums};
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
pub(super) type Packed = [i32; 4];

/// Stands for a sample that doesn't fit, such as one of over two seconds.
const TOO_LARGE: Packed = [SHORT, SHORT, SHORT, 0];

/// Times below this, which is nearly all, are summed and ranked many at once.
pub(super) const SHORT: i32 = 1 << 24;

impl Sample {
    #[inline(always)]
    pub(super) fn pack(&self) -> Option<Packed> {
        let [first, second, third] = Time::pack(self.times)?;
        let is_small = self.calls < 1 << 16 && self.gap < 1 << 15;
        is_small.then_some([
            first,
            second,
            third,
            self.calls as i32 | (self.gap as i32) << 16,
        ])
    }

    #[inline(always)]
    pub(super) fn unpack([first, second, third, counts]: Packed) -> Self {
        Self {
            times: [first, second, third].map(Time::unpack),
            calls: counts as u32 & 0xffff,
            gap: u64::from(counts as u32 >> 16),
        }
    }
}

/// Samples are numbered from 0 in the order that they come. That number is their *run*.
#[derive(Default)]
#[repr(C)]
pub(super) struct Ring {
    slots: Vec<Packed>,
    /// The next slot to fill.
    head: usize,
    /// It counts as full when `head` gets here.
    stop: usize,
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

    /// Grows to `size` slots or, if it has them, starts the next lap, unless it has a free slot
    /// ahead. Then it takes at most `most` samples before it is full again.
    pub(super) fn make_room(&mut self, size: impl FnOnce(usize) -> usize, most: u64) {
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
        self.stop = self.head + most.min((self.slots.len() - self.head) as u64) as usize;
    }

    #[inline(always)]
    pub(super) fn is_full(&self) -> bool {
        self.head == self.stop
    }

    /// Does nothing and says so if it is full or the sample is large. It calls no function, which
    /// lets the loop around it keep its values in registers.
    #[inline(always)]
    pub(super) fn try_push(&mut self, sample: Sample) -> bool {
        let is_full = self.is_full();
        match (self.slots.get_mut(self.head), sample.pack()) {
            (Some(slot), Some(packed)) if !is_full => *slot = packed,
            _ => return false,
        }
        self.head += 1;
        true
    }

    /// Takes up to `most` slots for new samples, as far as it has them before it is full.
    #[inline]
    pub(super) fn take_slots(&mut self, most: usize) -> &mut [Packed] {
        let start = self.head;
        self.head = self.stop.min(start + most);
        &mut self.slots[start..self.head]
    }

    /// Adds a call to the newest sample, unless that is or would be large.
    #[inline(always)]
    pub(super) fn try_add(&mut self, times: [Time; 3]) -> bool {
        let newest = self.slots.get_mut(self.head.wrapping_sub(1));
        let (Some(sum), Some([first, second, third])) = (newest, Time::pack(times)) else {
            return false;
        };
        let new = [first, second, third, 1];
        let added: Packed = std::array::from_fn(|at| sum[at].wrapping_add(new[at]));
        // The GPU times of a CPU-only section stay absent, and so do CPU times that are off.
        let stays = |at: usize| sum[at] < 0 && sum[at] == new[at];
        let fits = |at: usize| {
            stays(at) || (sum[at] | new[at] | added[at].wrapping_add(2) | added[at]) >= 0
        };
        if !(fits(0) && fits(1) && fits(2) && sum[3] != 0 && added[3] & 0xffff != 0) {
            return false;
        }
        *sum = std::array::from_fn(|at| if sum[at] < 0 { sum[at] } else { added[at] });
        true
    }

    /// It must not be full.
    pub(super) fn push(&mut self, sample: Sample) {
        if !self.try_push(sample) {
            self.slots[self.head] = TOO_LARGE;
            self.large.push_back((self.runs(), sample));
            self.head += 1;
        }
    }

    /// Takes the newest sample back. Its slot is then free.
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

    /// The slots of some runs that are kept.
    #[inline(always)]
    pub(super) fn slots(&self, runs: Range<u64>) -> [&[Packed]; 2] {
        let on_last_lap = |run: u64| self.slots.len() - self.lap_start.saturating_sub(run) as usize;
        let on_this_lap = |run: u64| run.saturating_sub(self.lap_start) as usize;
        [
            &self.slots[on_last_lap(runs.start)..on_last_lap(runs.end)],
            &self.slots[on_this_lap(runs.start)..on_this_lap(runs.end)],
        ]
    }

    /// One time of those runs that have it.
    pub(super) fn times(&self, runs: Range<u64>, which: usize) -> impl Iterator<Item = u64> {
        runs.filter_map(move |run| self.get(run).times[which].get())
    }

    #[inline]
    pub(super) fn sums(&self, runs: Range<u64>) -> Sums {
        Sums::of_usual(self.slots(runs.clone())).unwrap_or_else(|| self.sums_in_general(runs))
    }

    #[cold]
    fn sums_in_general(&self, runs: Range<u64>) -> Sums {
        let mut sums = Sums::default();
        for runs in stretches(runs, MOST_AT_ONCE) {
            match Sums::of_usual(self.slots(runs.clone())) {
                Some(usual) => sums.add_all(&usual),
                None => runs.for_each(|run| sums.add(&self.get(run))),
            }
        }
        sums
    }
}

/// Cuts `runs` into parts of at most this `length`.
pub(super) fn stretches(runs: Range<u64>, length: usize) -> impl Iterator<Item = Range<u64>> {
    let (end, mut next) = (runs.end, runs.start);
    std::iter::from_fn(move || {
        let stretch = next..end.min(next + length as u64);
        next = stretch.end;
        (!stretch.is_empty()).then_some(stretch)
    })
}
