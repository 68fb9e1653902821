//! The window of recent frames.

use std::collections::VecDeque;
use std::sync::Arc;

use smallvec::SmallVec;

use super::hitches::{BASELINE_FRAMES, Hitches};
use super::node::When;
use super::summing::Summing;
use super::{HitchRecord, Node, Sample};
use crate::model::Losses;
use crate::model::nanos;
use crate::model::{FrameRecord, Time};
use crate::settings::Settings;

/// One frame's sums.
#[derive(Default)]
pub(crate) struct FrameSamples {
    pub number: u64,
    pub intake: u64,
    pub cpu: Option<u64>,
    pub interval: Option<u64>,
    /// A queue's index, its span and its busy time.
    pub queues: SmallVec<[(u8, u64, u64); 2]>,
    pub samples: Vec<Sample>,
    pub compiles: u64,
    pub hitch: bool,
}

impl FrameSamples {
    /// The span and the busy time of a queue.
    pub(crate) fn gpu(&self, queue: u8) -> Option<(u64, u64)> {
        let found = self.queues.iter().find(|&&(index, ..)| index == queue);
        found.map(|&(_, span, busy)| (span, busy))
    }
}

pub(crate) struct FrameHistory {
    /// The frames taken in since the start.
    pub taken_in: u64,
    /// The end of the newest frame.
    pub newest_time: u64,
    settings: Settings,
    summing: Summing,
    /// By number. A report shares them, so that it can work without holding a lock.
    frames: VecDeque<Arc<FrameSamples>>,
    hitches: Hitches,
    /// Frames before this one were recorded before the last reset, or are warm-up.
    first_counted: u64,
    next_ageing: u64,
}

impl FrameHistory {
    pub(crate) fn new(settings: Settings) -> Self {
        Self {
            taken_in: 0,
            newest_time: 0,
            settings,
            summing: Summing::new(settings.max_nodes),
            frames: VecDeque::new(),
            hitches: Hitches::default(),
            first_counted: 0,
            next_ageing: 0,
        }
    }

    /// Forgets everything, and will skip the frames before `first_counted`.
    pub(crate) fn reset(&mut self, first_counted: u64) {
        *self = Self {
            taken_in: self.taken_in,
            first_counted,
            ..Self::new(self.settings)
        };
    }

    pub(crate) fn take_in(&mut self, record: &FrameRecord, own: &[(Time, i64)], losses: &Losses) {
        self.taken_in += 1;
        if record.number < self.first_counted {
            return;
        }
        self.newest_time = self.newest_time.max(record.end);
        let mut shared = self.make_room(record.number).unwrap_or_default();
        let Some(frame) = Arc::get_mut(&mut shared) else {
            return;
        };
        frame.number = record.number;
        frame.cpu = record.begun.map(|begun| record.end.saturating_sub(begun));
        frame.interval = record.start.map(|start| record.end.saturating_sub(start));
        frame.compiles = record.compiles.started;
        frame.queues.clear();
        for times in &record.calls.queues {
            if let (Some(span), Some(busy)) = (times.span, times.busy) {
                frame.queues.push((times.queue, span, busy));
            }
        }
        frame.samples.clear();
        // Exact, because doubling would nearly double the window's memory.
        frame
            .samples
            .reserve_exact(self.frames.back().map_or(0, |last| last.samples.len()));
        let when = When {
            frame: record.number,
            time: record.end,
        };
        self.summing
            .take_in(&record.calls, own, when, &mut frame.samples, losses);
        frame.intake = self.summing.tree.intakes;
        frame.hitch = self.hitches.examine(
            frame,
            record,
            &self.frames,
            &self.summing.tree,
            &self.settings,
        );

        if self
            .frames
            .back()
            .is_none_or(|newest| newest.number < record.number)
        {
            self.frames.push_back(shared);
        } else {
            let position = self
                .frames
                .partition_point(|other| other.number < record.number);
            self.frames.insert(position, shared);
        }
        if self.newest_time >= self.next_ageing {
            let max_age = nanos(self.settings.max_age);
            self.summing
                .tree
                .remove_older_than(self.newest_time.saturating_sub(max_age));
            self.next_ageing = self.newest_time.saturating_add(max_age / 8);
        }
    }

    /// Drops the frames that `newest` pushes out, and gives one to use again if it can.
    fn make_room(&mut self, newest: u64) -> Option<Arc<FrameSamples>> {
        let kept = self.settings.window.max(BASELINE_FRAMES + 1) as u64;
        let mut reusable = None;
        while self
            .frames
            .front()
            .is_some_and(|oldest| oldest.number.saturating_add(kept) <= newest)
        {
            reusable = self
                .frames
                .pop_front()
                .filter(|frame| Arc::strong_count(frame) == 1);
        }
        reusable
    }

    /// The frames in the window, oldest first.
    pub(crate) fn window(&self) -> impl ExactSizeIterator<Item = &Arc<FrameSamples>> + Clone {
        let newest = self.frames.back().map_or(0, |frame| frame.number);
        let window = self.settings.window as u64;
        let before = self
            .frames
            .partition_point(|frame| frame.number.saturating_add(window) <= newest);
        self.frames.range(before..)
    }

    pub(crate) fn nodes(&self) -> &[Node] {
        &self.summing.tree.nodes
    }

    /// Worst first.
    pub(crate) fn hitches(&self) -> &[Arc<HitchRecord>] {
        &self.hitches.worst
    }
}
