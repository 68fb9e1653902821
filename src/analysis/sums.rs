//! Adding samples up.

use super::ring::{Packed, Sample};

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

    pub(super) fn add_packed(&mut self, samples: &[Packed]) {
        let (fours, rest) = samples.as_chunks::<4>();
        for &sample in rest {
            self.add(&Sample::unpack(sample));
        }
        // No half can overflow in this many.
        for chunk in fours.chunks(1 << 13) {
            let mut sums = [[0; 16]; 3];
            sum_places(chunk, &mut sums);
            let sum = |of: usize, at: usize| {
                (0..4).fold(0, |sum, i| i32::wrapping_add(sum, sums[of][at + 4 * i]))
            };
            let high = |at| sum(1, at) as u64;
            let low = |at| u64::from(sum(0, at).wrapping_sub(sum(1, at) << 16) as u32);
            let count = 4 * chunk.len() as u64;
            self.runs += count;
            self.calls += low(3);
            self.gaps += high(3);
            for which in 0..3 {
                self.totals[which] =
                    self.totals[which].wrapping_add(low(which) + (high(which) << 16));
                self.counts[which] += count - sum(2, which) as u64;
            }
        }
    }

    #[inline]
    pub(super) fn mean(&self, which: usize) -> Option<u64> {
        self.totals[which].checked_div(self.counts[which])
    }
}

/// For each place in four samples: the wrapping sum, the sum of the high halves, and how many values
/// were absent. In this form it all stays in vector registers.
#[inline(never)]
fn sum_places(fours: &[[Packed; 4]], [whole, high, absent]: &mut [[i32; 16]; 3]) {
    for four in fours {
        for (at, value) in four.as_flattened().iter().enumerate() {
            let sign = value >> 31;
            whole[at] = whole[at].wrapping_add(value & !sign);
            high[at] += (value & !sign) >> 16;
            absent[at] -= sign;
        }
    }
}
