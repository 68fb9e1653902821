//! Adding samples up.

use super::ring::{Packed, SHORT, Sample};

/// The sum of this many short times fits in 32 bits.
pub(super) const MOST_AT_ONCE: usize = 256;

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
    fn of(sample: &Sample) -> Self {
        let times = sample.times.map(|time| time.get());
        Self {
            runs: 1,
            calls: sample.calls.into(),
            gaps: sample.gap,
            totals: times.map(|time| time.unwrap_or(0)),
            counts: times.map(|time| time.is_some().into()),
        }
    }

    /// Of some samples, if they are few, each time is short in all of them or absent from all, and
    /// their calls and gaps are small.
    #[inline(always)]
    pub(super) fn of_usual(slots: [&[Packed]; 2]) -> Option<Self> {
        let runs =
            Some(slots[0].len() + slots[1].len()).filter(|&runs| runs <= MOST_AT_ONCE)? as u64;
        let mut columns = Columns {
            sum: [0; 4],
            any: [0; 4],
            all: [-1; 4],
        };
        for slots in slots.iter().filter(|slots| !slots.is_empty()) {
            columns.add(slots);
        }
        let Columns { sum, any, all } = columns;
        let is_short = |at: usize| (0..SHORT).contains(&any[at]);
        let is_usual = (0..3).all(|at| is_short(at) || all[at] < 0) && any[3] & !0x00ff_00ff == 0;
        let if_short = |at: usize, value: u64| if is_short(at) { value } else { 0 };
        is_usual.then(|| Self {
            runs,
            calls: u64::from(sum[3] as u16),
            gaps: u64::from(sum[3] as u32 >> 16),
            totals: [0, 1, 2].map(|at| if_short(at, u64::from(sum[at] as u32))),
            counts: [0, 1, 2].map(|at| if_short(at, runs)),
        })
    }

    #[inline(always)]
    pub(super) fn add(&mut self, sample: &Sample) {
        self.add_all(&Self::of(sample));
    }

    #[inline(always)]
    pub(super) fn remove(&mut self, sample: &Sample) {
        self.remove_all(&Self::of(sample));
    }

    #[inline(always)]
    pub(super) fn add_all(&mut self, other: &Self) {
        self.change(other, u64::wrapping_add);
    }

    #[inline(always)]
    pub(super) fn remove_all(&mut self, other: &Self) {
        self.change(other, u64::wrapping_sub);
    }

    #[inline(always)]
    fn change(&mut self, other: &Self, by: impl Fn(u64, u64) -> u64) {
        self.runs = by(self.runs, other.runs);
        self.calls = by(self.calls, other.calls);
        self.gaps = by(self.gaps, other.gaps);
        for which in 0..3 {
            self.totals[which] = by(self.totals[which], other.totals[which]);
            self.counts[which] = by(self.counts[which], other.counts[which]);
        }
    }

    #[inline]
    pub(super) fn mean(&self, which: usize) -> Option<u64> {
        self.totals[which].checked_div(self.counts[which])
    }
}

/// For each place in some samples: the wrapping sum, and the bits that any or all of them have.
struct Columns {
    sum: Packed,
    any: Packed,
    all: Packed,
}

impl Columns {
    #[inline(never)]
    fn add(&mut self, slots: &[Packed]) {
        for slot in slots {
            for (at, value) in slot.iter().enumerate() {
                self.sum[at] = self.sum[at].wrapping_add(*value);
                self.any[at] |= value;
                self.all[at] &= value;
            }
        }
    }
}
