//! The samples of one section, or of one of a frame's own times.
//!
//! Every section pays for adding a sample, so that only stores it. Sums are made when they are read,
//! and old samples go to the histograms several at a time. Doing both for each sample makes a section
//! cost a fifth more instructions.

use std::collections::VecDeque;
use std::time::Duration;

use super::histogram::{Distribution, Histogram};
use super::sample::{Sample, Sums};
use super::stats;
use super::window::{Period, SPARE_SAMPLES, Window};
use crate::model::Time;
use crate::report::Stats;

/// A series stays small up to this many samples, as many names come only once or twice.
const FEW_SAMPLES: usize = 16;

/// Each sample has three times. The first two get full statistics, and the third only a mean.
/// Samples are numbered from 0 in the order that they come. That number is their *run*.
#[derive(Default)]
pub(super) struct Series {
    /// That of the newest sample.
    pub arrival: u64,
    /// The latest samples, oldest first.
    kept: VecDeque<Sample>,
    /// How many samples came before those, and their histograms.
    dropped: u64,
    histograms: Option<Box<[Histogram; 2]>>,
    /// Of the first samples: those known to have left the window, and all as of the latest reading.
    expired: Sums,
    all: Sums,
}

impl Series {
    pub(super) fn runs(&self) -> u64 {
        self.dropped + self.kept.len() as u64
    }

    /// Starts the sample of the latest arrival.
    pub(super) fn push(&mut self, times: [Time; 3], calls: u32, window: &mut Window) {
        self.push_among(1, times, calls, window);
    }

    /// The same for one of this many sections. It is in the loop that every section pays for.
    #[inline(always)]
    pub(super) fn push_among(
        &mut self,
        sections: usize,
        times: [Time; 3],
        calls: u32,
        window: &mut Window,
    ) {
        if self.kept.len() == self.kept.capacity() {
            self.make_room(sections, window);
        }
        self.arrival = window.arrival;
        self.kept.push_back(Sample {
            times,
            calls,
            arrival: self.arrival as u32,
        });
    }

    /// Adds calls to the newest sample.
    pub(super) fn add_times(&mut self, times: [Time; 3], calls: u32) {
        if let Some(newest) = self.kept.back_mut() {
            newest.calls += calls;
            for (sum, time) in newest.times.iter_mut().zip(times) {
                sum.add(time);
            }
        }
    }

    /// It grows in few and early steps, so that a warm frame allocates nothing.
    #[cold]
    fn make_room(&mut self, sections: usize, window: &mut Window) {
        let (len, most) = (self.kept.len(), window.samples_for_each(sections));
        if len >= most {
            return self.drop_oldest();
        }
        let size = match len {
            0..2 => 2,
            2..FEW_SAMPLES => most.min(FEW_SAMPLES),
            _ => most.min(2 * len.max(8 * FEW_SAMPLES)),
        };
        self.kept.reserve_exact(size - len);
        if size > FEW_SAMPLES && self.histograms.is_none() && !window.whole_run_only {
            self.histograms = Some(Box::new([sections; 2].map(Histogram::with_spare_room)));
        }
    }

    fn drop_oldest(&mut self) {
        let (oldest, _) = self.kept.as_slices();
        let oldest = &oldest[..oldest.len().min(SPARE_SAMPLES).min(self.kept.len() / 3)];
        let not_expired = oldest.get((self.expired.runs - self.dropped) as usize..);
        self.expired = not_expired
            .unwrap_or_default()
            .iter()
            .fold(self.expired, Sums::plus);
        let [first, second] = &mut **self.histograms.get_or_insert_default();
        first.add(oldest.iter().map(|it| it.times[0]));
        second.add(oldest.iter().map(|it| it.times[1]));
        self.dropped += oldest.len() as u64;
        self.kept.drain(..oldest.len());
    }

    fn arrival_of(&self, sample: &Sample) -> u64 {
        self.arrival - u64::from((self.arrival as u32).wrapping_sub(sample.arrival))
    }

    /// The arrival after which it still has all its samples.
    pub(super) fn kept_after(&self) -> u64 {
        let oldest = self.kept.front().filter(|_| self.dropped > 0);
        oldest.map_or(0, |sample| self.arrival_of(sample) - 1)
    }

    /// The sample of a run that is in the window, given the low bits of its number.
    pub(super) fn recent(&self, run: u32) -> Sample {
        self.kept[run.wrapping_sub(self.dropped as u32) as usize]
    }

    /// The samples that it still has, each with its arrival.
    pub(super) fn newest_first(&self) -> impl Iterator<Item = (u64, Sample)> + Clone {
        let samples = self.kept.iter().rev();
        samples.map(|sample| (self.arrival_of(sample), *sample))
    }

    /// The sums of the period. It has none if it has left the window.
    pub(super) fn sums(&mut self, period: Period, window: &Window) -> Sums {
        if self.all.runs < self.expired.runs {
            self.all = self.expired;
        }
        let new = self.kept.range((self.all.runs - self.dropped) as usize..);
        self.all = new.fold(self.all, Sums::plus);
        if period == Period::WholeRun {
            return self.all;
        }
        while let Some(oldest) = self.kept.get((self.expired.runs - self.dropped) as usize) {
            let is_in_window = match window.counts_runs {
                true => self.runs() - self.expired.runs <= window.length as u64,
                false => window.holds(self.arrival_of(oldest)),
            };
            if is_in_window {
                break;
            }
            self.expired = self.expired.plus(oldest);
        }
        self.all.less(&self.expired)
    }

    pub(super) fn sums_of_newest(&self) -> Sums {
        self.kept
            .back()
            .into_iter()
            .fold(Sums::default(), Sums::plus)
    }

    /// One time in the newest frame that has it, among the runs that `sums` covers.
    pub(super) fn last(&self, sums: &Sums, which: usize, window: &Window) -> Option<u64> {
        if sums.count(which) == 0 {
            return None;
        }
        let newest = self.kept.back().filter(|_| window.is_in_order());
        newest.and_then(|it| it.times[which].get()).or_else(|| {
            let samples = self.newest_first().take(sums.runs as usize);
            let times = samples.filter_map(|(arrival, it)| Some((arrival, it.times[which].get()?)));
            let last = times.max_by_key(|&(arrival, _)| (window.number_of(arrival), arrival));
            last.map(|(_, time)| time)
        })
    }

    /// One time of the newest `runs`, as far as they are kept.
    fn times(&self, runs: u64, which: usize) -> impl Iterator<Item = u64> {
        let samples = self
            .kept
            .range(self.kept.len().saturating_sub(runs as usize)..);
        samples.filter_map(move |sample| sample.times[which].get())
    }

    /// The histogram that the kept times need beside them to make up the newest `runs`.
    fn histogram(&self, runs: u64, which: usize) -> Option<&Histogram> {
        let histograms = self.histograms.as_ref();
        Some(&histograms.filter(|_| runs > self.kept.len() as u64)?[which])
    }

    /// Of the first two times of the newest runs, which `sums` covers. They are exact while all those
    /// runs are kept.
    pub(super) fn stats(&self, sums: &Sums, window: &mut Window) -> [Option<Stats>; 2] {
        [0, 1].map(|which| {
            let count = Some(sums.count(which)).filter(|&count| count > 0)?;
            let histogram = self.histogram(sums.runs, which);
            let last = self
                .last(sums, which, window)
                .or(histogram.map(|it| it.last))?;
            window.times.clear();
            self.times(sums.runs, which)
                .for_each(|time| window.times.push(time));
            let ranks = match histogram {
                Some(histogram) => histogram.ranks(&window.times, &mut window.histogram),
                None => stats::ranks(&mut window.times),
            };
            let mut stats = stats::assemble(last, ranks, sums.totals[which], count);
            if window.is_sampled {
                let total =
                    u128::from(sums.totals[which]) * u128::from(sums.runs) / u128::from(count);
                stats.total = Duration::from_nanos(total.try_into().unwrap_or(u64::MAX));
            }
            Some(stats)
        })
    }

    /// All the times of the whole run.
    pub(super) fn distribution(&self, which: usize, window: &mut Window) -> Distribution {
        let kept = Vec::from_iter(self.times(self.runs(), which));
        match self.histogram(self.runs(), which) {
            Some(histogram) => histogram.distribution(&kept, &mut window.histogram),
            None => kept.into_iter().map(|time| (time, 1)).collect(),
        }
    }
}
