//! The samples that the latest frame has added, for those who add up ranges of frames themselves.

use super::frame_times::{CPU_WORK, GPU_WORK, INTERVAL, RECORDING, SPAN};
use super::frames::FrameHistory;
use super::history::{CPU, GPU, SELF};
use super::node::Node;
use super::sample::Sample;
use super::series::Series;

#[derive(Clone, Copy)]
pub struct LatestFrame<'a>(pub(super) &'a FrameHistory);

/// A figure of a whole frame. A number in it is that of a queue, an idle cause or a thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FrameFigure {
    Interval,
    /// From `begin_frame` to `end_frame`.
    Recording,
    /// The interval less its waits or, under the layer, the work of the busiest thread.
    CpuWork,
    /// It is 1 if waits were marked or threads were timed, without which the above means nothing.
    KnowsCpuWork,
    /// It is 1 if the frame used the queue, whether or not it has times.
    QueueUsed(usize),
    QueueSpan(usize),
    QueueBusy(usize),
    QueueWork(usize),
    QueueUnknown(usize),
    GpuAllQueues,
    GpuIdle,
    GpuAtLeast,
    GpuAtMost,
    Waited,
    /// The interval, if `--every` has not left the frame untimed.
    TimedInterval,
    Idle(usize),
    ThreadWork(u32),
}

/// What all calls of one row add up to in the frame.
pub struct RowSample<'a> {
    /// An index into the frame's calls.
    pub first_call: usize,
    pub calls: u32,
    pub cpu: Option<u64>,
    pub gpu: Option<u64>,
    pub gpu_self: Option<u64>,
    node: &'a Node,
}

impl RowSample<'_> {
    /// It is `None` if the frame doesn't count towards the fact's mean.
    pub fn fact(&self, name: &str) -> Option<u64> {
        self.node.facts.in_run(name, self.node.series.runs() - 1)
    }
}

impl<'a> LatestFrame<'a> {
    pub fn rows(self) -> impl Iterator<Item = RowSample<'a>> {
        self.0.history.latest().map(|(_, node, sample)| RowSample {
            first_call: node.first_call as usize,
            calls: sample.calls,
            cpu: sample.times[CPU].get(),
            gpu: sample.times[GPU].get(),
            gpu_self: sample.times[SELF].get(),
            node,
        })
    }

    /// Gives `take` each figure that the frame has.
    pub fn figures(self, mut take: impl FnMut(FrameFigure, u64)) {
        use FrameFigure::*;
        let times = &self.0.times;
        let usage = &times.usage;
        for (queue, series) in times.queues.iter().enumerate() {
            (self.sample(series).into_iter()).for_each(|_| take(QueueUsed(queue), 1));
        }
        if let Some(sample) = self.sample(&times.frame) {
            take(KnowsCpuWork, sample.calls.into());
        }
        let mut give = |series: &Series, figures: &[(usize, FrameFigure)]| {
            let sample = self.sample(series);
            for &(place, figure) in figures {
                if let Some(time) = sample.and_then(|it| it.times[place].get()) {
                    take(figure, time);
                }
            }
        };
        let of_frame = [
            (INTERVAL, Interval),
            (RECORDING, Recording),
            (CPU_WORK, CpuWork),
        ];
        give(&times.frame, &of_frame);
        for (queue, series) in times.queues.iter().enumerate() {
            let figures = [
                (SPAN, QueueSpan(queue)),
                (1, QueueBusy(queue)),
                (GPU_WORK, QueueWork(queue)),
            ];
            give(series, &figures);
        }
        for (queue, series) in times.unknown.iter().enumerate() {
            give(series, &[(0, QueueUnknown(queue))]);
        }
        give(&usage.exact, &[(0, GpuAllQueues), (1, GpuIdle)]);
        let bounds = [(0, GpuAtLeast), (1, GpuAtMost), (2, Waited)];
        give(&usage.bounds, &bounds);
        give(&usage.timed, &[(0, TimedInterval)]);
        for (cause, series) in usage.idle.iter().enumerate() {
            give(series, &[(0, Idle(cause))]);
        }
        for thread in &usage.threads {
            give(&thread.work, &[(0, ThreadWork(thread.info.id))]);
        }
    }

    fn sample(self, series: &Series) -> Option<Sample> {
        let (arrival, sample) = series.newest_first().next()?;
        (arrival == self.0.history.window.arrival).then_some(sample)
    }
}
