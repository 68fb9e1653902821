//! Where the GPU's and the threads' time goes, as the layer has measured it.

use std::cmp::Reverse;
use std::time::Duration;

use super::series::Series;
use super::window::{Period, Window};
use crate::model::{IdleCause, ThreadInfo, Time, Usage, nanos};
use crate::report::{FrameStats, IdleTime, Slack, ThreadWork};

/// Past this many, a new thread takes the place of the one that has worked least.
const MAX_THREADS: usize = 64;
const THREADS_SHOWN: usize = 5;

#[derive(Default)]
pub(super) struct UsageTimes {
    /// The GPU's work where that is exact, and its idle time.
    pub exact: Series,
    /// Of frames with an interval: the GPU's least work and its most, and the time in waits. The
    /// calls count the frames whose threads were measured.
    pub bounds: Series,
    /// Of the frames that `--every` didn't leave untimed: the interval, the layer's timestamps, and
    /// the GPU's work.
    pub timed: Series,
    pub idle: [Series; IdleCause::ALL.len()],
    pub threads: Vec<Thread>,
}

pub(super) struct Thread {
    pub info: ThreadInfo,
    pub work: Series,
    total: u64,
}

impl UsageTimes {
    pub(super) fn take_in(&mut self, usage: &Usage, interval: Option<u64>, window: &mut Window) {
        let Some(interval) = interval else {
            return;
        };
        let exact = usage
            .gpu_work_at_most
            .filter(|&most| most == usage.gpu_work);
        let idle = usage
            .gpu_idle
            .map(|times| times.into_iter().fold(0, u64::saturating_add));
        self.exact
            .push([exact.into(), idle.into(), Time::UNUSED], 1, window);
        let most = usage
            .gpu_work_at_most
            .unwrap_or(interval.max(usage.gpu_work));
        let mut bounds = [usage.gpu_work, most, usage.waited].map(Time::of);
        if usage.is_skipped {
            bounds[..2].fill(Time::MISSING);
            (self.idle.iter_mut()).for_each(|it| it.push([Time::MISSING; 3], 1, window));
        } else {
            let times = [
                interval,
                usage.timestamps.min(usage.gpu_work),
                usage.gpu_work,
            ];
            self.timed.push(times.map(Time::of), 1, window);
        }
        self.bounds
            .push(bounds, usage.threads.is_some().into(), window);
        for (series, &time) in self.idle.iter_mut().zip(usage.gpu_idle.iter().flatten()) {
            series.push(alone(time), 1, window);
        }
        for (info, work) in usage.threads.iter().flatten() {
            let thread = self.thread(info);
            thread.total = thread.total.saturating_add(*work);
            thread.work.push(alone(*work), 1, window);
        }
    }

    fn thread(&mut self, info: &ThreadInfo) -> &mut Thread {
        let known = self.threads.iter().position(|it| it.info.id == info.id);
        let place = known.unwrap_or_else(|| {
            if self.threads.len() == MAX_THREADS {
                self.threads.sort_unstable_by_key(|it| Reverse(it.total));
                self.threads.pop();
            }
            self.threads.push(Thread {
                info: info.clone(),
                work: Series::default(),
                total: 0,
            });
            self.threads.len() - 1
        });
        let thread = &mut self.threads[place];
        thread.info.clone_from(info);
        thread
    }

    /// Replaces the work of both sides in `frame`, if any frame had a usage.
    pub(super) fn write_frame(
        &mut self,
        frame: &mut FrameStats,
        period: Period,
        window: &mut Window,
    ) {
        let bounds = self.bounds.sums(period, window);
        let timed = self.timed.sums(period, window);
        frame.timed = window.is_sampled.then_some(timed.runs);
        if bounds.runs == 0 {
            return;
        }
        let sums = self.exact.sums(period, window);
        [frame.gpu_all_queues, frame.gpu_idle] = self.exact.stats(&sums, window);
        // Timestamps make the timed frames longer. The GPU's share of those stands for all.
        let intervals = frame
            .interval
            .zip(timed.mean(0))
            .filter(|_| window.is_sampled);
        let scale = intervals.map_or(1.0, |(all, timed)| {
            (nanos(all.mean) as f64 / timed as f64).min(1.0)
        });
        let work = |which| {
            Some(Duration::from_nanos(
                (bounds.mean(which)? as f64 * scale) as u64,
            ))
        };
        let (least, most) = (work(0), work(1));
        frame.gpu_work = least.filter(|it| !it.is_zero() || most == least);
        frame.gpu_work_at_most = most.filter(|_| most > least);
        let busiest = self.threads(period, window).first().map(|it| it.work);
        // Frames whose threads did nothing were measured too.
        frame.cpu_work = (bounds.calls > 0).then(|| busiest.unwrap_or_default());
    }

    /// Of the GPU's work in the frames that were timed.
    pub(super) fn share_of_timestamps(&mut self, period: Period, window: &Window) -> f64 {
        let [_, timestamps, work] = self.timed.sums(period, window).totals;
        timestamps as f64 / work.max(1) as f64
    }

    pub(super) fn threads(&mut self, period: Period, window: &Window) -> Vec<ThreadWork> {
        let frames = self.bounds.sums(period, window).calls;
        let work = |thread: &mut Thread| {
            let mean = thread.work.sums(period, window).totals[0].checked_div(frames);
            Some(ThreadWork {
                name: thread.info.label(),
                work: Duration::from_nanos(mean.filter(|&mean| mean > 0)?),
            })
        };
        let mut threads = Vec::from_iter(self.threads.iter_mut().filter_map(work));
        threads.sort_by_key(|thread| Reverse(thread.work));
        threads.truncate(THREADS_SHOWN);
        threads
    }

    pub(super) fn idle(&mut self, period: Period, window: &mut Window) -> Vec<IdleTime> {
        let idle = |(series, cause): (&mut Series, IdleCause)| {
            let sums = series.sums(period, window);
            let [time, _] = series.stats(&sums, window);
            Some(IdleTime {
                cause,
                time: time.filter(|it| !it.total.is_zero())?,
            })
        };
        self.idle
            .iter_mut()
            .zip(IdleCause::ALL)
            .filter_map(idle)
            .collect()
    }

    /// What explains the most of the GPU's idle time.
    pub(super) fn slack(
        &mut self,
        frame: &FrameStats,
        period: Period,
        window: &Window,
    ) -> Option<Slack> {
        let waited = self.bounds.sums(period, window).mean(2)?;
        let means = self
            .idle
            .each_mut()
            .map(|series| series.sums(period, window).mean(0));
        let [Some(display), Some(unfed), Some(semaphore), Some(starting)] = means else {
            return Some(Slack::Unknown);
        };
        let unexplained = frame.interval?.mean.saturating_sub(frame.cpu_work?);
        let sleeping = (unexplained.as_nanos() as u64)
            .saturating_sub(waited)
            .min(unfed);
        let turns = (unfed - sleeping).min(waited);
        let parts = [
            (display, Slack::Display),
            (semaphore, Slack::Semaphore),
            (sleeping, Slack::Sleeping),
            (turns.saturating_add(starting), Slack::TakingTurns),
        ];
        parts
            .into_iter()
            .max_by_key(|part| part.0)
            .map(|part| part.1)
    }
}

fn alone(time: u64) -> [Time; 3] {
    [Time::of(time), Time::UNUSED, Time::UNUSED]
}
