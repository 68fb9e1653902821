//! The samples of one section, or of one of a frame's own times.
//!
//! Every section pays for adding a sample, so that only stores it. The window's running sums catch
//! up when they are asked for, and the whole run's histograms take a lap of the ring at a time.

use std::collections::VecDeque;

use super::histogram::{Histogram, HistogramPool};
use super::ring::{Ring, Sample, Sums};
use super::{Period, stats};
use crate::model::Time;
use crate::report::{Stats, Timing};

/// A series keeps at least this many samples before the newest, whatever the window.
pub(super) const LEAST_KEPT: usize = 32;
/// The samples kept beyond the window, so that sums that are this far behind can still catch up.
const SPARE_SAMPLES: usize = 8;
/// A series stays small up to this many samples, as many names come only once or twice.
const FEW_SAMPLES: usize = 16;

/// What the series of one history have in common.
pub(super) struct Window {
    pub length: usize,
    /// The frames or single-shots taken in. Each is known by this count at its time: its *intake*.
    pub intake: u64,
    /// Single-shots have no frames, so each series has a window of its own runs.
    counts_runs: bool,
    /// The numbers of the frames in the window, by intake.
    numbers: VecDeque<u64>,
    highest_number: u64,
    /// The latest intake of a frame that came after one of its successors.
    late: Option<u64>,
    pool: HistogramPool,
    values: Vec<i32>,
}

impl Window {
    pub(super) fn new(length: usize, counts_runs: bool) -> Self {
        Self {
            length,
            intake: 0,
            counts_runs,
            numbers: VecDeque::new(),
            highest_number: 0,
            late: None,
            pool: HistogramPool::default(),
            values: Vec::new(),
        }
    }

    #[inline]
    pub(super) fn advance(&mut self, frame_number: u64) {
        self.intake += 1;
        if self.numbers.len() == self.length {
            self.numbers.pop_front();
        }
        self.numbers.push_back(frame_number);
        if frame_number < self.highest_number {
            self.late = Some(self.intake);
        }
        self.highest_number = self.highest_number.max(frame_number);
    }

    /// The number of frames in the period.
    pub(super) fn frames(&self, period: Period) -> u64 {
        match period {
            Period::Window => self.numbers.len() as u64,
            Period::WholeRun => self.intake,
        }
    }

    #[inline]
    fn holds(&self, intake: u64) -> bool {
        self.intake - intake < self.length as u64
    }

    #[inline]
    pub(super) fn is_in_order(&self) -> bool {
        self.late.is_none_or(|late| !self.holds(late))
    }

    fn number_of(&self, intake: u64) -> Option<&u64> {
        self.numbers
            .iter()
            .nth_back((self.intake - intake) as usize)
    }

    fn ring_size(&self) -> usize {
        self.length.max(LEAST_KEPT).saturating_add(SPARE_SAMPLES)
    }
}

/// Each sample has three times. The first two get full statistics, and the third only a mean.
#[derive(Default)]
#[repr(C)]
pub(super) struct Series {
    /// The intake of the newest sample.
    pub intake: u64,
    /// The samples that can be added before there is more to do than store them.
    room: usize,
    ring: Ring,
    /// Over the runs just before `summed_until`.
    sums: Sums,
    summed_until: u64,
    whole_run: Option<Box<WholeRun>>,
}

/// Of all the runs before `sums.runs`.
#[derive(Default)]
struct WholeRun {
    sums: Sums,
    histograms: [Histogram; 2],
    /// The run before which it has to catch up.
    due: u64,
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

    /// Adds the first sample of this intake.
    #[inline(always)]
    pub(super) fn push(&mut self, times: [Time; 3], calls: u32, window: &mut Window) {
        if self.room == 0 {
            self.make_room(window);
        }
        self.room -= 1;
        let gap = window.intake - std::mem::replace(&mut self.intake, window.intake);
        self.ring.push(Sample { times, calls, gap });
    }

    /// Adds a call to the sample of this intake.
    #[inline(always)]
    pub(super) fn add(&mut self, times: [Time; 3]) {
        if let Some(mut sample) = self.ring.pop() {
            sample.calls += 1;
            for (sum, time) in sample.times.iter_mut().zip(times) {
                sum.add(time);
            }
            self.ring.push(sample);
        }
    }

    #[cold]
    fn make_room(&mut self, window: &mut Window) {
        let (size, runs) = (window.ring_size(), self.runs());
        if runs == FEW_SAMPLES as u64 {
            window.values.clear();
            window.values.reserve(size.min(1024));
            // Series take turns, so that no one frame pays for all of them.
            let turn = window.pool.add_series() % (size - FEW_SAMPLES);
            self.whole_run = Some(Box::new(WholeRun {
                due: runs + 1 + turn as u64,
                ..WholeRun::default()
            }));
        }
        let mut until_due = u64::MAX;
        if let Some(whole_run) = &mut self.whole_run {
            if whole_run.due == runs {
                whole_run.catch_up(&self.ring, window);
                whole_run.due = runs.saturating_add(size as u64);
            }
            until_due = whole_run.due - runs;
        }
        let free = self.ring.make_room(|slots| match slots {
            0 => 2,
            2 => FEW_SAMPLES,
            _ => size.min(slots.max(FEW_SAMPLES * 8) * 2),
        });
        self.room = until_due.min(free as u64) as usize;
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

    /// The sums over its newest sample alone.
    pub(super) fn newest_sums(&self) -> Sums {
        let mut sums = Sums::default();
        self.ring.sum_from(self.runs().saturating_sub(1), &mut sums);
        sums
    }

    #[inline]
    pub(super) fn sums(&mut self, period: Period, window: &mut Window) -> Sums {
        match (period, &mut self.whole_run) {
            (Period::Window, _) => self.window_sums(window),
            (Period::WholeRun, Some(whole_run)) => {
                whole_run.catch_up(&self.ring, window);
                whole_run.sums
            }
            (Period::WholeRun, None) => {
                let mut sums = Sums::default();
                self.ring.sum_from(0, &mut sums);
                sums
            }
        }
    }

    #[inline]
    fn window_sums(&mut self, window: &Window) -> Sums {
        let (kept, length) = (self.ring.kept(), window.length as u64);
        let mut sums = self.sums;
        if self.summed_until - sums.runs >= kept.start
            && kept.end - self.summed_until <= SPARE_SAMPLES as u64
        {
            (self.summed_until..kept.end).for_each(|run| sums.add(&self.ring.get(run)));
        } else {
            sums = Sums::default();
            self.ring
                .sum_from(kept.end.saturating_sub(length), &mut sums);
        }
        while sums.runs > 0 {
            let oldest = self.ring.get(kept.end - sums.runs);
            let stays = match window.counts_runs {
                true => sums.runs <= length,
                false => window.holds(self.intake - sums.gaps + oldest.gap),
            };
            if stays {
                break;
            }
            sums.remove(&oldest);
        }
        (self.sums, self.summed_until) = (sums, kept.end);
        sums
    }

    /// The time in the newest frame that has it, among the runs that `sums` covers.
    #[inline]
    fn last(&self, sums: &Sums, which: usize, window: &Window) -> Option<u64> {
        let samples = self.newest_first().take(sums.runs as usize);
        let mut times = samples.filter_map(|(intake, it)| Some((intake, it.times[which].get()?)));
        let last = match window.is_in_order() {
            true => times.next(),
            false => times.max_by_key(|&(intake, _)| (window.number_of(intake), intake)),
        };
        last.map(|(_, time)| time)
    }

    /// `sums` must be of the window, or of the newest sample.
    #[inline]
    pub(super) fn timing(&self, sums: &Sums, which: usize, window: &Window) -> Option<Timing> {
        Some(Timing {
            mean: std::time::Duration::from_nanos(sums.mean(which)?),
            last: std::time::Duration::from_nanos(self.last(sums, which, window)?),
        })
    }

    /// The statistics of the newest runs, which `sums` covers. They are exact while all are kept.
    pub(super) fn stats(&self, sums: &Sums, which: usize, window: &mut Window) -> Option<Stats> {
        sums.mean(which)?;
        let (first, last) = (self.runs() - sums.runs, self.last(sums, which, window));
        let ranks = match &self.whole_run {
            Some(whole_run) if first < self.ring.kept().start => {
                let histogram = &whole_run.histograms[which];
                let ranks = histogram.ranks(&mut window.pool);
                return Some(stats::assemble(
                    last.unwrap_or(histogram.last),
                    ranks,
                    sums.totals[which],
                    sums.counts[which],
                ));
            }
            _ => {
                let mut large: Vec<u64> = self
                    .ring
                    .times_from(first, which, &mut window.values)
                    .collect();
                if large.is_empty() {
                    stats::ranks(&mut window.values).map(|time| time as u64)
                } else {
                    large.extend(window.values.iter().map(|&time| time as u64));
                    stats::ranks(&mut large)
                }
            }
        };
        Some(stats::assemble(
            last?,
            ranks,
            sums.totals[which],
            sums.counts[which],
        ))
    }
}

impl WholeRun {
    fn catch_up(&mut self, ring: &Ring, window: &mut Window) {
        let first = self.sums.runs;
        ring.sum_from(first, &mut self.sums);
        for (which, histogram) in self.histograms.iter_mut().enumerate() {
            let large = ring.times_from(first, which, &mut window.values);
            histogram.add(&window.values, large, &mut window.pool);
            let mut newest_first = (first..ring.runs()).rev();
            let last = newest_first.find_map(|run| ring.get(run).times[which].get());
            histogram.last = last.unwrap_or(histogram.last);
        }
    }
}
