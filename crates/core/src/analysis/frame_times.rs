//! The times of whole frames, and which side bounds them.

use std::sync::Arc;
use std::time::Duration;

use super::history::History;
use super::overwrite::overwrite;
use super::series::Series;
use super::window::{Period, Window};
use crate::model::{CallKind, FrameRecord, Time};
use crate::report::{FrameStats, QueueReport, bound};

/// The places of the times in a frame's samples. Its calls are 1 if it had a wait section.
pub(super) const INTERVAL: usize = 0;
pub(super) const RECORDING: usize = 1;
pub(super) const CPU_WORK: usize = 2;
/// A queue's have its span, and then its busy time.
pub(super) const SPAN: usize = 0;
const GPU_WORK: usize = 2;

/// A queue's GPU time over all the frames that used it. It is 0 if that is unknown.
#[derive(Clone, Copy)]
pub(super) struct QueueTotals(pub f64);

#[derive(Default)]
pub(super) struct FrameTimes {
    pub frame: Series,
    /// By queue. Each has a sample for the frames that used it.
    pub queues: Vec<Series>,
    waits: Vec<(u64, u64)>,
}

impl FrameTimes {
    /// `history` has just taken `record` in.
    pub(super) fn take_in(&mut self, record: &FrameRecord, history: &mut History) {
        let since =
            |time: Option<u64>| Time::from(time.map(|time| record.end.saturating_sub(time)));
        let interval = since(record.start);
        let work = if history.overlap.waited {
            self.cpu_work(record).into()
        } else {
            interval
        };
        let window = &mut history.window;
        self.frame.push(
            [interval, since(record.begun), work],
            history.overlap.waited.into(),
            window,
        );

        for times in record
            .calls
            .queues
            .iter()
            .filter(|times| times.span.is_some())
        {
            let work = times.span.map(|span| span.saturating_sub(times.idle));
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
        if self.queues.len() <= usize::from(queue) {
            self.queues
                .resize_with(usize::from(queue) + 1, Series::default);
        }
        let series = &mut self.queues[usize::from(queue)];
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

    /// `names` has every queue's name. `totals` gets an entry for each queue that was ever used.
    pub(super) fn write(
        &mut self,
        (frame, queues): (&mut FrameStats, &mut Vec<QueueReport>),
        names: &[Arc<str>],
        totals: &mut Vec<QueueTotals>,
        period: Period,
        window: &mut Window,
    ) {
        overwrite(queues, names.iter().skip(1), |out, name| {
            (**name).clone_into(&mut out.name);
            (out.gpu, out.gpu_busy) = (None, None);
        });
        let sums = self.frame.sums(period, window);
        let [interval, cpu] = self.frame.stats(&sums, window);
        *frame = FrameStats {
            interval,
            cpu,
            cpu_work: sums
                .mean(CPU_WORK)
                .filter(|_| sums.calls > 0)
                .map(Duration::from_nanos),
            ..FrameStats::default()
        };
        totals.clear();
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
                total(GPU_WORK).map(|total| (total / window.frames(period) as f64) as u64);
            frame.gpu_work = frame.gpu_work.max(per_frame.map(Duration::from_nanos));
        }
        frame.bound = bound(frame);
    }
}
