//! Where the GPU's work lies on the CPU's clock.

use std::collections::VecDeque;
use std::ops::Range;

use ash_profiler_core::model::{Calls, FrameRecord, Placement};
use serde::Serialize;

/// No program has more frames in flight.
const FRAMES_REMEMBERED: usize = 8;
/// Earlier work is worth a bar if it fills a part in this many of a frame.
const LEAST_PART: u64 = 20;

/// How well the GPU's times are placed among the CPU's.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Clocks {
    Calibrated,
    Estimated,
    /// They start with the frame.
    Apart,
}

impl Clocks {
    pub fn of(calls: &Calls) -> Self {
        let has_times =
            |queue: u8| (calls.list.iter()).any(|it| it.queue == queue && it.gpu.get().is_some());
        let mut queues = calls.queues.iter().filter(|it| has_times(it.queue));
        match queues
            .clone()
            .any(|it| it.broken || it.placement == Placement::default())
        {
            true => Self::Apart,
            false if queues.all(|it| it.placement.calibrated) => Self::Calibrated,
            false => Self::Estimated,
        }
    }
}

/// The latest frames, each with the time from its first work on the GPU to its last.
#[derive(Default)]
pub struct EarlierWork(VecDeque<(u64, Range<i64>)>);

impl EarlierWork {
    pub fn add(&mut self, frame: &FrameRecord) {
        let calls = &frame.calls;
        let placed = calls.list.iter().filter_map(|call| {
            let (end, placement) = (call.gpu_end()?, calls.queue_times(call.queue)?.placement);
            Some(placement.place(call.gpu_begin)..placement.place(end))
        });
        let whole = placed.reduce(|one, other| one.start.min(other.start)..one.end.max(other.end));
        let whole = whole.filter(|_| Clocks::of(calls) != Clocks::Apart);
        self.0.extend(whole.map(|time| (frame.number, time)));
        if self.0.len() > FRAMES_REMEMBERED {
            self.0.pop_front();
        }
    }

    /// The parts that lie in `window`.
    pub fn during(&self, window: Range<i64>) -> impl Iterator<Item = (u64, Range<i64>)> {
        self.0.iter().filter_map(move |(number, time)| {
            let part = time.start.max(window.start)..time.end.min(window.end);
            let least = window.end.abs_diff(window.start) / LEAST_PART;
            (!part.is_empty() && part.end.abs_diff(part.start) > least).then_some((*number, part))
        })
    }
}
