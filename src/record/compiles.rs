//! The bookkeeping of pipeline compiles. Callers pass the time in, and it never goes backwards.
#![forbid(unsafe_code)]

use std::collections::VecDeque;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::frame::CompileShare;

const SECOND: u64 = 1_000_000_000;
const SLOWEST_KEPT: usize = 5;
const LARGEST_IN_FRAME: usize = 3;

/// With more than this many marks in the last second, those closer than `CROWDED_SPACING` merge.
/// That keeps them under 16,384, and blurs only the window's far edge, by at most the spacing.
const CROWDED: usize = 4096;
const CROWDED_SPACING: u64 = 200_000;

/// The running totals at one moment. From one start or end to the next they rise in a straight
/// line, so the totals of any window are the difference between its two edges.
#[derive(Clone, Copy, Default)]
struct Totals {
    at: u64,
    /// The id of the latest compile started.
    last_id: u64,
    started: u64,
    time: u64,
    busy: u64,
}

struct Running {
    id: u64,
    name: Arc<str>,
    start: u64,
}

/// The three metrics over the last second.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct CompileRates {
    pub per_second: f64,
    pub ms_per_second: f64,
    pub busy_percent: f64,
}

/// What became of the pipelines of one call.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Outcome {
    pub cache_hits: u64,
    /// Those that the driver declined to compile, which were counted at the start all the same.
    pub declined: u64,
}

#[derive(Default)]
pub(crate) struct Compiles {
    totals: Totals,
    /// The totals at each start and end in the last second, and at the one before those.
    marks: VecDeque<Totals>,
    running: Vec<Running>,
    at_frame_start: Totals,
    largest_in_frame: SmallVec<[(Arc<str>, u64); LARGEST_IN_FRAME]>,
    pub cache_hits: u64,
    /// Slowest first.
    pub slowest: SmallVec<[(Arc<str>, u64); SLOWEST_KEPT]>,
}

impl Compiles {
    /// Starts one call that compiles `pipelines`, and gives its id.
    pub(crate) fn start(&mut self, name: Arc<str>, pipelines: u64, now: u64) -> u64 {
        self.advance(now);
        self.totals.last_id += 1;
        self.totals.started += pipelines;
        let id = self.totals.last_id;
        self.running.push(Running {
            id,
            name,
            start: self.totals.at,
        });
        self.mark();
        id
    }

    /// Gives the compile's name, start and end.
    pub(crate) fn finish(
        &mut self,
        id: u64,
        outcome: Outcome,
        now: u64,
    ) -> Option<(Arc<str>, u64, u64)> {
        self.advance(now);
        let position = self.running.iter().rposition(|running| running.id == id)?;
        let Running { name, start, .. } = self.running.swap_remove(position);
        if outcome.declined > 0 {
            let all = self
                .marks
                .iter_mut()
                .chain([&mut self.totals, &mut self.at_frame_start]);
            for totals in all.filter(|totals| totals.last_id >= id) {
                totals.started -= outcome.declined;
            }
        }
        self.mark();
        self.cache_hits += outcome.cache_hits;
        Some((name, start, self.totals.at))
    }

    /// Lets a finished compile compete for the lists of the slowest and the frame's largest.
    pub(crate) fn rank(&mut self, name: &Arc<str>, start: u64, end: u64) {
        keep_largest(&mut self.slowest, name, end - start);
        let in_frame = end.saturating_sub(start.max(self.at_frame_start.at));
        keep_largest(&mut self.largest_in_frame, name, in_frame);
    }

    /// Gives the share of the frame that ends now.
    pub(crate) fn end_frame(&mut self, now: u64) -> CompileShare {
        self.advance(now);
        let before = std::mem::replace(&mut self.at_frame_start, self.totals);
        let mut largest = std::mem::take(&mut self.largest_in_frame);
        for running in &self.running {
            keep_largest(
                &mut largest,
                &running.name,
                self.totals.at - running.start.max(before.at),
            );
        }
        CompileShare {
            started: self.totals.started - before.started,
            time: self.totals.time - before.time,
            busy: self.totals.busy - before.busy,
            largest,
        }
    }

    /// The compiles started since the beginning, and the time spent in them.
    pub(crate) fn totals(&mut self, now: u64) -> (u64, u64) {
        self.advance(now);
        (self.totals.started, self.totals.time)
    }

    pub(crate) fn rates(&mut self, now: u64) -> CompileRates {
        self.advance(now);
        let edge = self.totals_before(self.totals.at.saturating_sub(SECOND));
        CompileRates {
            per_second: (self.totals.started - edge.started) as f64,
            ms_per_second: (self.totals.time - edge.time) as f64 / 1e6,
            busy_percent: (self.totals.busy - edge.busy) as f64 / 1e7,
        }
    }

    fn totals_before(&self, at: u64) -> Totals {
        let following = self.marks.partition_point(|mark| mark.at < at);
        let Some(before) = following.checked_sub(1).map(|index| self.marks[index]) else {
            return Totals::default();
        };
        let after = self.marks.get(following).unwrap_or(&self.totals);
        let between = |from: u64, to: u64| {
            let rise = u128::from(to - from) * u128::from(at - before.at);
            from + (rise / u128::from(after.at - before.at)) as u64
        };
        Totals {
            time: between(before.time, after.time),
            busy: between(before.busy, after.busy),
            ..before
        }
    }

    fn advance(&mut self, now: u64) {
        let passed = now.saturating_sub(self.totals.at);
        let running = self.running.len() as u64;
        self.totals.at += passed;
        self.totals.time += passed * running;
        self.totals.busy += passed * running.min(1);
    }

    fn mark(&mut self) {
        let now = self.totals.at;
        while self
            .marks
            .get(1)
            .is_some_and(|second| second.at + SECOND < now)
        {
            self.marks.pop_front();
        }
        let count = self.marks.len();
        if count > CROWDED && now - self.marks[count - 2].at < CROWDED_SPACING {
            self.marks.pop_back();
        }
        self.marks.push_back(self.totals);
    }
}

/// Keeps `list` sorted, largest first, and within its inline size.
fn keep_largest<const N: usize>(
    list: &mut SmallVec<[(Arc<str>, u64); N]>,
    name: &Arc<str>,
    time: u64,
) where
    [(Arc<str>, u64); N]: smallvec::Array<Item = (Arc<str>, u64)>,
{
    let position = list.partition_point(|&(_, other)| other >= time);
    if position < N {
        list.truncate(N - 1);
        list.insert(position, (name.clone(), time));
    }
}
