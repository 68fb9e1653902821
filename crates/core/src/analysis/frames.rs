//! All that is kept of the frames since the last reset.

use std::collections::VecDeque;
use std::time::Duration;

use super::frame_times::FrameTimes;
use super::history::{GPU, History, When};
use super::hitches::Hitches;
use super::overwrite::overwrite;
use super::worst::WorstFrames;
use crate::model::FrameRecord;
use crate::report::{RecentFrame, RecentSection};
use crate::settings::Settings;

pub(super) struct FrameHistory {
    pub history: History,
    pub times: FrameTimes,
    pub hitches: Hitches,
    pub worst: WorstFrames,
    /// The window, in the order that it was taken in.
    recent: VecDeque<Frame>,
    /// [`History::outermost`] of each of them, one after another.
    outermost: VecDeque<(u32, u32)>,
    outermost_so_far: usize,
    order: Vec<usize>,
}

/// What a graph needs of one frame.
struct Frame {
    number: u64,
    arrival: u64,
    interval: Option<u64>,
    gpu: Option<u64>,
    compiles: u64,
    /// How many outermost sections all frames before it had, and how many it has.
    outermost_start: usize,
    outermost: usize,
}

impl FrameHistory {
    pub(super) fn new(settings: &Settings) -> Self {
        Self {
            history: History::new(settings, true),
            times: FrameTimes::new(settings),
            hitches: Hitches::new(settings),
            worst: WorstFrames::default(),
            recent: VecDeque::new(),
            outermost: VecDeque::new(),
            outermost_so_far: 0,
            order: Vec::new(),
        }
    }

    pub(super) fn take_in(&mut self, record: &mut FrameRecord) {
        let history = &mut self.history;
        history.take_in(
            &mut record.calls,
            When {
                number: record.number,
                end: record.end,
            },
        );
        self.times.take_in(record, history);
        self.hitches.examine(record, &self.times, history);
        self.worst.examine(record, history);
        if !history.window.whole_run_only {
            self.add_recent(record);
        }
    }

    fn add_recent(&mut self, record: &FrameRecord) {
        let history = &self.history;
        if self.recent.len() == history.window.length
            && let Some(oldest) = self.recent.pop_front()
        {
            self.outermost.drain(..oldest.outermost);
            if self.outermost.capacity() > 4 * self.outermost.len() + 1024 {
                self.outermost.shrink_to(2 * self.outermost.len());
            }
        }
        self.outermost.extend(&history.outermost);
        let start = self.outermost_so_far;
        self.outermost_so_far = start.wrapping_add(history.outermost.len());
        let frame = Frame {
            number: record.number,
            arrival: history.window.arrival,
            interval: record.interval(),
            gpu: record.gpu_span(),
            compiles: record.compiles.started,
            outermost_start: start,
            outermost: history.outermost.len(),
        };
        self.recent.push_back(frame);
    }

    /// Looks at the sections of only those frames that `out` lacks.
    pub(super) fn write_recent(&mut self, out: &mut Vec<RecentFrame>) {
        self.order.clear();
        self.order.extend(0..self.recent.len());
        if !self.history.window.is_in_order() {
            self.order
                .sort_unstable_by_key(|&index| self.recent[index].number);
        }
        let frames = self.order.iter().map(|&index| &self.recent[index]);
        let oldest = frames.clone().next().map_or(u64::MAX, |frame| frame.number);
        let expired = out.partition_point(|frame| frame.number < oldest);
        out.rotate_left(expired);
        let current = out.len() - expired;
        // The list grows by one at a time while the window fills.
        out.reserve(self.recent.len().saturating_sub(out.len()));
        overwrite(out, frames.enumerate(), |out, (index, frame)| {
            if index >= current || out.number != frame.number {
                self.write_frame(out, frame);
            }
            // A hitch is withdrawn if it turns out to be part of a rhythm.
            out.hitch = self.hitches.is_marked(frame.arrival);
        });
    }

    fn write_frame(&self, out: &mut RecentFrame, frame: &Frame) {
        out.number = frame.number;
        out.interval = frame.interval.map(Duration::from_nanos);
        out.gpu = frame.gpu.map(Duration::from_nanos);
        out.compiles = frame.compiles;
        let start =
            self.outermost.len() - self.outermost_so_far.wrapping_sub(frame.outermost_start);
        let outermost = self.outermost.range(start..start + frame.outermost);
        out.sections.clear();
        out.sections.extend(outermost.filter_map(|&(id, run)| {
            let node =
                Some(self.history.tree.node(id)).filter(|node| node.born <= frame.arrival)?;
            Some(RecentSection {
                color: node.color(),
                gpu: Duration::from_nanos(node.series.recent(run).times[GPU].get()?),
            })
        }));
    }
}
