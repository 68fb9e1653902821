//! The samples of one section, or of one of a frame's own times.
//!
//! Every section pays for adding a sample, so that only stores it. The window's running sums catch
//! up when they are asked for, and the whole run's histograms take a lap of the ring at a time.

use super::floats::MOST_FLOATS;
use super::histogram::{Distribution, Histogram};
use super::ring::{Packed, Ring, Sample, stretches};
use super::sums::Sums;
use super::window::{SPARE_SAMPLES, Window};
use super::{Period, stats};
use crate::model::Time;
use crate::report::Stats;

/// A series stays small up to this many samples, as many names come only once or twice.
const FEW_SAMPLES: usize = 16;

/// Each sample has three times. The first two get full statistics, and the third only a mean.
#[derive(Default)]
#[repr(C)]
pub(super) struct Series {
    /// The intake of the newest sample.
    pub intake: u64,
    ring: Ring,
    /// Over the runs just before `summed_until`.
    sums: Sums,
    summed_until: u64,
    /// The intake at which they last caught up.
    summed_in: u64,
    whole_run: Option<Box<WholeRun>>,
    /// The run before which that has to catch up.
    due: u64,
}

/// Of all the runs before `sums.runs`.
#[derive(Default)]
struct WholeRun {
    sums: Sums,
    histograms: [Histogram; 2],
}

impl Series {
    pub(super) fn new(window: &Window) -> Self {
        Self {
            intake: window.intake - 1,
            ..Self::default()
        }
    }

    #[inline]
    pub(super) fn runs(&self) -> u64 {
        self.ring.runs()
    }

    /// Adds the first sample of this intake, if that takes no more than storing it.
    #[inline(always)]
    pub(super) fn try_push(&mut self, times: [Time; 3], calls: u32, intake: u64) -> bool {
        let gap = intake - self.intake;
        let is_stored = self.ring.try_push(Sample { times, calls, gap });
        if is_stored {
            self.intake = intake;
        }
        is_stored
    }

    /// Adds a call to the sample of this intake, likewise.
    #[inline(always)]
    pub(super) fn try_add(&mut self, times: [Time; 3]) -> bool {
        self.ring.try_add(times)
    }

    /// Adds calls to the sample of this intake, or starts it.
    #[inline(always)]
    pub(super) fn add(&mut self, times: [Time; 3], calls: u32, window: &mut Window) {
        if self.intake == window.intake || !self.try_push(times, calls, window.intake) {
            self.add_slowly(times, calls, window);
        }
    }

    /// Adds a sample for each intake after its own, up to `newest`.
    #[inline]
    pub(super) fn extend_to(
        &mut self,
        newest: u64,
        sample_of: impl Fn(u64) -> Packed,
        window: &mut Window,
    ) {
        while self.intake < newest {
            if self.ring.is_full() {
                self.make_room(window);
            }
            let slots = self.ring.take_slots((newest - self.intake) as usize);
            let first = self.intake + 1;
            self.intake += slots.len() as u64;
            for (slot, intake) in slots.iter_mut().zip(first..) {
                *slot = sample_of(intake);
            }
        }
    }

    #[inline(never)]
    fn add_slowly(&mut self, times: [Time; 3], calls: u32, window: &mut Window) {
        let gap = window.intake - std::mem::replace(&mut self.intake, window.intake);
        let mut sample = Sample { times, calls, gap };
        if let Some(earlier) = (gap == 0).then(|| self.ring.pop()).flatten() {
            (sample.calls, sample.gap) = (earlier.calls + calls, earlier.gap);
            for (sum, time) in sample.times.iter_mut().zip(earlier.times) {
                sum.add(time);
            }
        } else if self.ring.is_full() {
            self.make_room(window);
        }
        self.ring.push(sample);
    }

    fn make_room(&mut self, window: &mut Window) {
        let (size, runs) = (window.ring_size(), self.runs());
        if runs == FEW_SAMPLES as u64 {
            // Series take turns, so that no one frame pays for all of them.
            let turn = window.pool.add_series() % (size - FEW_SAMPLES);
            (self.whole_run, self.due) = (Some(Box::default()), runs + 1 + turn as u64);
        }
        let mut until_due = u64::MAX;
        if let Some(whole_run) = &mut self.whole_run {
            if self.due == runs {
                whole_run.catch_up(&self.ring, window);
                self.due = runs.saturating_add(size as u64);
            }
            until_due = self.due - runs;
        }
        let grown = |slots: usize| match slots {
            0 => 2,
            2 => FEW_SAMPLES,
            _ => size.min(slots.max(FEW_SAMPLES * 8) * 2),
        };
        self.ring.make_room(grown, until_due);
    }

    /// The sample of a run that is in the window, given the low bits of its number.
    pub(super) fn recent(&self, run: u32) -> Sample {
        let back = (self.runs() as u32).wrapping_sub(run);
        self.ring.get(self.runs() - u64::from(back))
    }

    /// The samples that it still has, each with its intake.
    #[inline]
    pub(super) fn newest_first(&self) -> impl Iterator<Item = (u64, Sample)> + Clone {
        self.ring.kept().rev().scan(self.intake, |intake, run| {
            let sample = self.ring.get(run);
            Some((std::mem::replace(intake, *intake - sample.gap), sample))
        })
    }

    /// The sums of the period. It has none if it has left the window.
    pub(super) fn sums(&mut self, period: Period, window: &mut Window) -> Sums {
        match (period, &mut self.whole_run) {
            (Period::Window, _) => {
                self.catch_up(window);
                self.sums
            }
            (Period::WholeRun, Some(whole_run)) => {
                whole_run.catch_up(&self.ring, window);
                whole_run.sums
            }
            (Period::WholeRun, None) => self.sums_of_newest(self.runs()),
        }
    }

    pub(super) fn sums_of_newest(&self, runs: u64) -> Sums {
        self.ring
            .sums(self.runs().saturating_sub(runs)..self.runs())
    }

    /// As of the latest [`catch_up`](Self::catch_up).
    pub(super) fn window_sums(&self) -> &Sums {
        &self.sums
    }

    #[inline(always)]
    pub(super) fn catch_up(&mut self, window: &Window) {
        if self.summed_in == window.intake {
            return;
        }
        let (kept, length) = (self.ring.kept(), window.length as u64);
        let is_near = kept.end - self.summed_until <= SPARE_SAMPLES as u64;
        if is_near && self.summed_until - self.sums.runs >= kept.start {
            match kept.end - self.summed_until {
                1 => self.sums.add(&self.ring.get(self.summed_until)),
                _ => (self.sums).add_all(&self.ring.sums(self.summed_until..kept.end)),
            }
        } else {
            self.sums = self.sums_of_newest(length);
        }
        // The gap before the oldest sample counts too, so this may look at one that stays.
        let sums = &mut self.sums;
        let reach = |sums: &Sums| match window.counts_runs {
            true => sums.runs,
            false => window.intake - self.intake + sums.gaps,
        };
        let excess = reach(sums).saturating_sub(length).min(sums.runs);
        if excess > 1 && (window.counts_runs || sums.gaps == sums.runs) {
            let oldest = kept.end - sums.runs;
            sums.remove_all(&self.ring.sums(oldest..oldest + excess));
        }
        while sums.runs > 0 && reach(sums) > length {
            let oldest = self.ring.get(kept.end - sums.runs);
            if !window.counts_runs && reach(sums) - oldest.gap < length {
                break;
            }
            sums.remove(&oldest);
        }
        (self.summed_until, self.summed_in) = (kept.end, window.intake);
    }

    /// The first two times in the newest frame that has them, among the runs that `sums` covers.
    #[inline(always)]
    pub(super) fn last(&self, sums: &Sums, window: &Window) -> [Option<u64>; 2] {
        let newest =
            (sums.runs > 0 && window.is_in_order()).then(|| self.ring.get(self.runs() - 1));
        let last = |which: usize| {
            let time = newest.and_then(|newest| newest.times[which].get());
            time.or_else(|| {
                (sums.counts[which] > 0).then(|| self.seek_last(sums.runs, which, window))?
            })
        };
        [last(0), last(1)]
    }

    #[inline(never)]
    fn seek_last(&self, runs: u64, which: usize, window: &Window) -> Option<u64> {
        let samples = self.newest_first().take(runs as usize);
        let times = samples.filter_map(|(intake, it)| Some((intake, it.times[which].get()?)));
        let last = times.max_by_key(|&(intake, _)| (window.number_of(intake), intake));
        last.map(|(_, time)| time)
    }

    /// Of the first two times of the newest runs, which `sums` covers. They are exact while all those
    /// runs are kept.
    pub(super) fn stats(&self, sums: &Sums, window: &mut Window) -> [Option<Stats>; 2] {
        let (first, last) = (self.runs() - sums.runs, self.last(sums, window));
        let whole_run = self
            .whole_run
            .as_ref()
            .filter(|_| first < self.ring.kept().start);
        let kept = first.max(self.ring.kept().start)..self.runs();
        let extremes = window.floats.load(self.ring.slots(kept.clone()));
        let mut stats = |which: usize| {
            let count = Some(sums.counts[which]).filter(|&it| it > 0)?;
            let histogram = whole_run.map(|it| &it.histograms[which]);
            let ranks = match (histogram, extremes[which]) {
                (Some(histogram), _) => histogram.ranks(&mut window.pool),
                (None, Some(extremes)) => {
                    stats::by_bucket(window.floats.samples(), which, extremes)
                }
                (None, None) => {
                    window.times.clear();
                    window.times.extend(self.ring.times(kept.clone(), which));
                    stats::by_selection(&mut window.times)
                }
            };
            let last = last[which].or(histogram.map(|it| it.last))?;
            Some(stats::assemble(last, ranks, sums.totals[which], count))
        };
        [stats(0), stats(1)]
    }

    /// All the times of the whole run.
    pub(super) fn distribution(&mut self, which: usize, window: &mut Window) -> Distribution {
        if let Some(whole_run) = &mut self.whole_run {
            whole_run.catch_up(&self.ring, window);
            return whole_run.histograms[which].distribution(&mut window.pool);
        }
        let times = self.newest_first().map(|(_, sample)| sample.times[which]);
        times.filter_map(|time| Some((time.get()?, 1))).collect()
    }
}

impl WholeRun {
    fn catch_up(&mut self, ring: &Ring, window: &mut Window) {
        for runs in stretches(self.sums.runs..ring.runs(), MOST_FLOATS) {
            let sums = ring.sums(runs.clone());
            self.sums.add_all(&sums);
            let extremes = window.floats.load(ring.slots(runs.clone()));
            for (which, histogram) in self.histograms.iter_mut().enumerate() {
                let pool = &mut window.pool;
                match extremes[which] {
                    _ if sums.counts[which] == 0 => {}
                    Some(extremes) => {
                        histogram.add_short(window.floats.samples(), which, extremes, pool)
                    }
                    None => {
                        (ring.times(runs.clone(), which)).for_each(|time| histogram.add(time, pool))
                    }
                }
            }
        }
    }
}
