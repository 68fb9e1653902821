//! The times of whole frames, and which side bounds them.

use std::cmp::Reverse;
use std::time::Duration;

use super::histogram::Distribution;
use super::history::History;
use super::overwrite::overwrite;
use super::series::Series;
use super::usage::UsageTimes;
use super::window::{Period, Window};
use crate::model::{CallKind, FrameEnd, FrameRecord, Setup, Time};
use crate::report::{Bound, FrameStats, QueueReport, bound};
use crate::settings::Settings;

/// The places of the times in a frame's samples. Its calls are 1 if its CPU work is known.
pub(super) const INTERVAL: usize = 0;
pub(super) const RECORDING: usize = 1;
pub(super) const CPU_WORK: usize = 2;
/// A queue's have its span, and then its busy time.
pub(super) const SPAN: usize = 0;
pub(super) const GPU_WORK: usize = 2;

/// A queue's GPU time over all the frames that used it. It is 0 if that is unknown.
#[derive(Clone, Copy)]
pub(super) struct QueueTotals(pub f64);

#[derive(Default)]
pub(super) struct FrameTimes {
    pub frame: Series,
    /// By queue. Each has a sample for the frames that used it.
    pub queues: Vec<Series>,
    /// By queue, the time between command buffers, for the frames that have any.
    pub unknown: Vec<Series>,
    pub usage: UsageTimes,
    skips_first: bool,
    waits: Vec<(u64, u64)>,
}

impl FrameTimes {
    pub(super) fn new(settings: &Settings) -> Self {
        Self {
            skips_first: settings.verdict_skips_first_frame,
            ..Self::default()
        }
    }

    /// `history` has just taken `record` in.
    pub(super) fn take_in(&mut self, record: &FrameRecord, history: &mut History) {
        let since =
            |time: Option<u64>| Time::from(time.map(|time| record.end.saturating_sub(time)));
        let interval = since(record.start);
        let window = &mut history.window;
        let (times, has_work) = match &record.usage {
            Some(usage) => {
                self.usage.take_in(usage, interval.get(), window);
                let work = Time::from(usage.cpu_work());
                ([interval, work, work], work.get().is_some())
            }
            None if history.overlap.waited => (
                [interval, since(record.begun), self.cpu_work(record).into()],
                true,
            ),
            None => ([interval, since(record.begun), interval], false),
        };
        self.frame.push(times, has_work.into(), window);

        for times in record
            .calls
            .queues
            .iter()
            .filter(|times| times.span.is_some())
        {
            let is_first = record.number == 0 && record.start.is_none();
            let work = times.span.filter(|_| !(is_first && self.skips_first));
            let work = work.map(|span| span.saturating_sub(times.idle));
            let unknown = times.unknown.min(work.unwrap_or(0));
            if unknown > 0 {
                let times_of_sample = [Time::of(unknown), Time::UNUSED, Time::UNUSED];
                of_queue(&mut self.unknown, times.queue).push(times_of_sample, 1, window);
            }
            let work = work.map(|work| work - unknown);
            self.add_to_queue(
                times.queue,
                [times.span.into(), times.busy.into(), work.into()],
                window,
            );
        }
        for queue in history.overlap.queues() {
            self.add_to_queue(queue, [Time::MISSING; 3], window);
        }
    }

    /// It does nothing if the queue has a sample of this frame.
    fn add_to_queue(&mut self, queue: u8, times: [Time; 3], window: &mut Window) {
        let series = of_queue(&mut self.queues, queue);
        if series.arrival != window.arrival {
            series.push(times, 1, window);
        }
    }

    /// The part of the interval that no wait section covers.
    fn cpu_work(&mut self, record: &FrameRecord) -> Option<u64> {
        self.waits.clear();
        let start = record.start.filter(|_| !record.calls.incomplete)?;
        for wait in record
            .calls
            .list
            .iter()
            .filter(|call| call.kind == CallKind::Wait)
        {
            self.waits
                .push((wait.cpu_begin.min(record.end), wait.cpu_end()?));
        }
        self.waits.sort_unstable();
        let (mut work, mut waited_until) = (0, start);
        for &(begin, end) in self.waits.iter().chain(&[(record.end, record.end)]) {
            work += begin.saturating_sub(waited_until);
            waited_until = waited_until.max(end);
        }
        Some(work.saturating_sub(record.reading))
    }

    /// `totals` gets an entry for each queue that was ever used.
    pub(super) fn write(
        &mut self,
        (frame, queues): (&mut FrameStats, &mut Vec<QueueReport>),
        setup: &Setup,
        totals: &mut Vec<QueueTotals>,
        period: Period,
        window: &mut Window,
    ) {
        overwrite(queues, setup.queues.iter().skip(1), |out, name| {
            (**name).clone_into(&mut out.name);
            (out.gpu, out.gpu_busy) = (None, None);
        });
        let sums = self.frame.sums(period, window);
        let [interval, cpu] = self.frame.stats(&sums, window);
        // The layer of 0.2.0 stored frames that have no `begin_frame`, and not what ended them.
        let is_known = setup.frame_end != FrameEnd::Call || cpu.is_some() || interval.is_none();
        *frame = FrameStats {
            ends_at: is_known.then_some(setup.frame_end),
            cycle: Some(setup.cycle).filter(|&cycle| cycle > 1),
            interval,
            cpu,
            cpu_work: sums
                .mean(CPU_WORK)
                .filter(|_| sums.calls > 0)
                .map(Duration::from_nanos),
            ..FrameStats::default()
        };
        totals.clear();
        let mut most = None;
        for (index, series) in self.queues.iter_mut().enumerate() {
            let sums = series.sums(period, window);
            let stats = series.stats(&sums, window);
            if index == 0 {
                [frame.gpu, frame.gpu_busy] = stats;
            } else if let Some(out) = queues.get_mut(index - 1) {
                [out.gpu, out.gpu_busy] = stats;
            }
            let total = |which| sums.mean(which).map(|mean| mean as f64 * sums.runs as f64);
            totals.push(QueueTotals(total(SPAN).unwrap_or(0.0)));
            let per_frame =
                |total: f64| Duration::from_nanos((total / window.frames(period) as f64) as u64);
            let unknown = self
                .unknown
                .get_mut(index)
                .map_or(0, |it| it.sums(period, window).totals[0]);
            let unknown = unknown as f64 * sums.runs as f64 / sums.count(GPU_WORK) as f64;
            frame.gpu_work = frame.gpu_work.max(total(GPU_WORK).map(per_frame));
            most = most.max(total(GPU_WORK).map(|known| per_frame(known + unknown)));
        }
        frame.gpu_work_at_most = most.filter(|_| most > frame.gpu_work);
        self.usage.write_frame(frame, period, window);
        frame.bound = bound(frame);
        if frame.bound == Bound::Neither {
            frame.slack = self.usage.slack(frame, period, window);
        }
        if period == Period::WholeRun && !frame.has_steps() {
            let mut intervals = self.frame.distribution(INTERVAL, window);
            intervals.sort_unstable_by_key(|&(time, _)| Reverse(time));
            [frame.slowest_percent, frame.slowest_permille] =
                [100, 1000].map(|part| mean_of_first(&intervals, sums.count(INTERVAL) / part));
        }
    }
}

fn of_queue(all: &mut Vec<Series>, queue: u8) -> &mut Series {
    if all.len() <= usize::from(queue) {
        all.resize_with(usize::from(queue) + 1, Series::default);
    }
    &mut all[usize::from(queue)]
}

fn mean_of_first(times: &Distribution, count: u64) -> Option<Duration> {
    let (mut sum, mut left) = (0, count);
    for &(time, samples) in times {
        sum += u128::from(time) * u128::from(samples.min(left));
        left = left.saturating_sub(samples);
    }
    let mean = sum.checked_div(count.into())?;
    Some(Duration::from_nanos(mean as u64))
}
