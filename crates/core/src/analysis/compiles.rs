//! The bookkeeping of pipeline compiles. A record that comes out of order counts from the latest time seen.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use smallvec::SmallVec;

use super::overwrite::overwrite;
use crate::model::{CompileEnd, CompileShare};
use crate::report::{CompileTime, PipelineReport};

const SECOND: u64 = 1_000_000_000;
const SLOWEST_KEPT: usize = 5;
const LARGEST_IN_FRAME: usize = 3;
/// Frames that were not measured never come for their share.
const SHARES_KEPT: usize = 512;

/// With more than this many marks in the last second, those closer than `CROWDED_SPACING` merge.
/// That keeps them under 16,384, and blurs only the window's far edge, by at most the spacing.
const CROWDED: usize = 4096;
const CROWDED_SPACING: u64 = 200_000;

/// The running totals at one moment. From one start or end to the next they rise in a straight
/// line, so the totals of any window are the difference between its two edges.
#[derive(Clone, Copy, Default)]
struct Totals {
    at: u64,
    /// The number of calls started, each with one pipeline or more.
    calls: u64,
    started: u64,
    time: u64,
    busy: u64,
}

struct Running {
    id: u64,
    /// [`Totals::calls`] once it had started.
    call: u64,
    pipelines: u64,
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

#[derive(Default)]
pub(crate) struct Compiles {
    totals: Totals,
    /// The totals at each start and end in the last second, and at the one before those.
    marks: VecDeque<Totals>,
    running: Vec<Running>,
    at_frame_start: Totals,
    largest_in_frame: SmallVec<[(Arc<str>, u64); LARGEST_IN_FRAME]>,
    /// Of the frames that have ended and are not taken in yet, by number.
    shares: VecDeque<(u64, CompileShare)>,
    cache_hits: u64,
    /// Slowest first.
    slowest: SmallVec<[(Arc<str>, u64); SLOWEST_KEPT]>,
}

impl Compiles {
    pub(crate) fn start(&mut self, id: u64, name: Arc<str>, pipelines: u64, now: u64) {
        self.totals = self.totals_at(now);
        self.totals.calls += 1;
        self.totals.started = self.totals.started.wrapping_add(pipelines);
        self.running.push(Running {
            id,
            call: self.totals.calls,
            pipelines,
            name,
            start: now,
        });
        self.mark();
    }

    pub(crate) fn finish(&mut self, end: &CompileEnd) {
        let Some(position) = self
            .running
            .iter()
            .rposition(|running| running.id == end.id)
        else {
            return;
        };
        self.totals = self.totals_at(end.time.end);
        let Running {
            call,
            pipelines,
            name,
            start,
            ..
        } = self.running.swap_remove(position);
        if end.declined > 0 {
            let all = self
                .marks
                .iter_mut()
                .chain([&mut self.totals, &mut self.at_frame_start]);
            for totals in all.filter(|totals| totals.calls >= call) {
                totals.started = totals.started.wrapping_sub(end.declined.min(pipelines));
            }
        }
        self.mark();
        self.cache_hits = self.cache_hits.saturating_add(end.cache_hits);
        if end.declined < pipelines {
            keep_largest(&mut self.slowest, &name, end.time.end.saturating_sub(start));
            let in_frame = end
                .time
                .end
                .saturating_sub(start.max(self.at_frame_start.at));
            keep_largest(&mut self.largest_in_frame, &name, in_frame);
        }
    }

    /// Works out the share of the frame that ends now, and keeps it until the frame comes.
    pub(crate) fn end_frame(&mut self, number: u64, now: u64) {
        self.totals = self.totals_at(now);
        let before = std::mem::replace(&mut self.at_frame_start, self.totals);
        let mut largest = std::mem::take(&mut self.largest_in_frame);
        for running in &self.running {
            let in_frame = self.totals.at - running.start.max(before.at);
            keep_largest(&mut largest, &running.name, in_frame);
        }
        let share = CompileShare {
            started: self.totals.started.wrapping_sub(before.started),
            time: self.totals.time - before.time,
            busy: self.totals.busy - before.busy,
            largest,
        };
        if share != CompileShare::default() {
            if self.shares.len() == SHARES_KEPT {
                self.shares.pop_front();
            }
            self.shares.push_back((number, share));
        }
    }

    #[inline]
    pub(crate) fn take_share(&mut self, frame: u64) -> Option<CompileShare> {
        self.shares.front()?;
        let position = self
            .shares
            .binary_search_by_key(&frame, |&(number, _)| number);
        Some(self.shares.remove(position.ok()?)?.1)
    }

    pub(crate) fn write(&self, out: &mut PipelineReport, now: u64) {
        let (totals, rates) = (self.totals_at(now), self.rates(now));
        out.total = totals.started;
        out.total_time = Duration::from_nanos(totals.time);
        out.cache_hits = self.cache_hits;
        out.per_second = rates.per_second;
        out.ms_per_second = rates.ms_per_second;
        out.busy_percent = rates.busy_percent;
        write_compiles(&mut out.slowest, &self.slowest);
    }

    pub(crate) fn rates(&self, now: u64) -> CompileRates {
        let totals = self.totals_at(now);
        let edge = self.totals_before(totals.at.saturating_sub(SECOND), &totals);
        CompileRates {
            per_second: totals.started.wrapping_sub(edge.started) as f64,
            ms_per_second: (totals.time - edge.time) as f64 / 1e6,
            busy_percent: (totals.busy - edge.busy) as f64 / 1e7,
        }
    }

    fn totals_before(&self, at: u64, latest: &Totals) -> Totals {
        let following = self.marks.partition_point(|mark| mark.at < at);
        let Some(before) = following.checked_sub(1).map(|index| self.marks[index]) else {
            return Totals::default();
        };
        let after = self.marks.get(following).unwrap_or(latest);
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

    fn totals_at(&self, now: u64) -> Totals {
        let passed = now.saturating_sub(self.totals.at);
        let running = self.running.len() as u64;
        Totals {
            at: self.totals.at + passed,
            time: self
                .totals
                .time
                .saturating_add(passed.saturating_mul(running)),
            busy: self.totals.busy + passed * running.min(1),
            ..self.totals
        }
    }

    fn mark(&mut self) {
        let now = self.totals.at;
        while self
            .marks
            .get(1)
            .is_some_and(|second| now - second.at > SECOND)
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

pub(super) fn write_compiles(out: &mut Vec<CompileTime>, compiles: &[(Arc<str>, u64)]) {
    overwrite(out, compiles, |out, (name, time)| {
        (**name).clone_into(&mut out.name);
        out.time = Duration::from_nanos(*time);
    });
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
    // One without a time is not among the slowest.
    if position < N && time > 0 {
        list.truncate(N - 1);
        list.insert(position, (name.clone(), time));
    }
}
