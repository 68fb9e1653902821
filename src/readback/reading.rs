//! Reading one set of queries: the one path that frames, single-shots and pre-recorded buffers share.

use std::ops::Range;
use std::sync::Arc;

use ash::vk;

use super::batches::Batches;
use crate::capture::{Detail, OPEN, RawCall, Role};
use crate::gpu::{Device, FRAME_MARKS, Queries};
use crate::model::LossCause;

/// Some drivers show a result a poll or two after the work is known to be done.
const LAST_READS: usize = 3;

/// What has been read for one frame or single-shot. The last word of each entry is its availability.
#[derive(Default)]
pub(super) struct Values {
    pub ticks: Vec<[u64; 2]>,
    statistics: Vec<[u64; 4]>,
}

impl Values {
    pub(super) fn clear(&mut self) {
        self.ticks.clear();
        self.statistics.clear();
    }
}

/// Where one reading's values are.
#[derive(Clone)]
pub(super) struct Found {
    ticks: Range<usize>,
    statistics: Range<usize>,
    graphics_statistics: bool,
}

impl Found {
    pub(super) fn view<'a>(&self, values: &'a Values) -> View<'a> {
        View {
            ticks: &values.ticks[self.ticks.clone()],
            statistics: &values.statistics[self.statistics.clone()],
            graphics_statistics: self.graphics_statistics,
        }
    }
}

/// One reading's values, by position.
#[derive(Clone, Copy, Default)]
pub(super) struct View<'a> {
    ticks: &'a [[u64; 2]],
    statistics: &'a [[u64; 4]],
    graphics_statistics: bool,
}

impl View<'_> {
    /// It goes by the availability word alone: a read can succeed though some are missing.
    #[inline(always)]
    pub(super) fn tick(&self, position: u32) -> Option<u64> {
        let &[tick, available] = self.ticks.get(position as usize)?;
        (available != 0).then_some(tick)
    }

    /// Both ticks of the section whose first query is at `position`.
    #[inline(always)]
    pub(super) fn ticks_of(&self, position: u32, views: u8) -> Option<(u64, u64)> {
        let [end, has_end] = *self.ticks.get(position as usize + usize::from(views))?;
        let [begin, has_begin] = self.ticks[position as usize];
        (has_begin != 0 && has_end != 0).then_some((begin, end))
    }

    /// Of vertex, fragment and compute shaders. A driver may spread the counts over the views' queries,
    /// or use only the first.
    pub(super) fn invocations(&self, position: u32, views: u8) -> Option<[Option<u64>; 3]> {
        let availability = if self.graphics_statistics { 3 } else { 1 };
        let queries = self.statistics.get(position as usize..)?;
        queries.first().filter(|first| first[availability] != 0)?;
        let used = queries
            .iter()
            .take(views.into())
            .filter(|it| it[availability] != 0);
        let sum = |index: usize| {
            Some(
                used.clone()
                    .fold(0, |sum: u64, it| sum.saturating_add(it[index])),
            )
        };
        Some(match self.graphics_statistics {
            true => [sum(0), sum(1), sum(2)],
            false => [None, None, sum(0)],
        })
    }

    /// Whether all that the calls on `queue` have written is there. Unused queries, and those of
    /// later views, need never become available.
    fn covers(&self, batches: &Batches, queue: u8, first_position: usize) -> bool {
        let is_there = |call: &RawCall| match call.role {
            Role::Timed(views) => {
                let end = self.tick(call.query + u32::from(views));
                self.tick(call.query).is_some() && (end.is_some() || call.cpu_end == OPEN)
            }
            _ => true,
        };
        let ticks = self.ticks.get(first_position..).unwrap_or_default();
        // Drivers mark all that is available alike, so a bit that all share is a quick proof.
        let all_ticks = ticks.iter().fold(u64::MAX, |all, it| all & it[1]) != 0;
        let mut on_queue = batches.list.iter().filter(|batch| batch.queue == queue);
        on_queue.all(|batch| {
            let calls = &batches.calls[batch.calls.clone()];
            let mut ended = (batches.extras[batch.extras.clone()].iter())
                .filter(|extra| calls[extra.index as usize].cpu_end != OPEN)
                .filter_map(|extra| extra.statistics());
            (all_ticks || calls.iter().all(is_there))
                && ended.all(|(position, views)| self.invocations(position, views).is_some())
        })
    }
}

pub(super) struct Reading {
    pub queue: u8,
    /// How many of a frame's own timestamps are to come: 1 or 2. `None` if it is not a frame's.
    pub marks: Option<u32>,
    /// The buffer of the first of them.
    pub begun_in: vk::CommandBuffer,
    pub state: State,
}

pub(super) enum State {
    Waiting(Arc<Queries>),
    Done(Result<Found, LossCause>),
}

#[derive(Default)]
pub(super) struct Attempt {
    /// The device has run at least one of the commands, and so any recorded reset.
    pub ran: bool,
    /// The queries, if the reading has just been done and needs them no more.
    pub done_with: Option<Arc<Queries>>,
}

impl Reading {
    pub(super) fn new(queue: u8, queries: Result<Arc<Queries>, LossCause>) -> Self {
        let state = queries.map_or_else(|cause| State::Done(Err(cause)), State::Waiting);
        Self {
            queue,
            marks: None,
            begun_in: vk::CommandBuffer::null(),
            state,
        }
    }

    pub(super) fn is_done(&self) -> bool {
        matches!(self.state, State::Done(_))
    }

    /// Finishes the reading if all its values are there, or if it is `overdue`: known never to get more.
    pub(super) fn attempt(
        &mut self,
        device: &Device,
        batches: &Batches,
        values: &mut Values,
        overdue: bool,
    ) -> Attempt {
        let State::Waiting(queries) = &self.state else {
            return Attempt::default();
        };
        let before = (values.ticks.len(), values.statistics.len());
        let (mut ran, mut whole, mut found) = (false, false, Err(LossCause::DeviceLost));
        for attempts_left in (0..if overdue { LAST_READS } else { 1 }).rev() {
            if whole || device.is_lost() {
                break;
            }
            found = match fetch(device, queries, values, &mut ran) {
                Ok(found) => found.ok_or(LossCause::NeverRan),
                Err(error) => Err(device.note_failure(error)),
            };
            if let Ok(found) = &found {
                share_ticks(&mut values.ticks[found.ticks.clone()], batches, self.queue);
                let view = found.view(values);
                ran |= view.ticks.iter().any(|&[_, available]| available != 0);
                let first_position = self.marks.map_or(0, |_| FRAME_MARKS as usize);
                whole = (0..self.marks.unwrap_or(0)).all(|mark| view.tick(mark).is_some())
                    && view.covers(batches, self.queue, first_position);
            }
            if !whole && (attempts_left > 0 || !overdue) {
                values.ticks.truncate(before.0);
                values.statistics.truncate(before.1);
            }
        }
        let mut done_with = None;
        if whole || overdue || device.is_lost() {
            let found = found.and_then(|found| match whole || !device.is_lost() {
                true => Ok(found),
                false => Err(LossCause::DeviceLost),
            });
            if let State::Waiting(queries) = std::mem::replace(&mut self.state, State::Done(found))
            {
                done_with = Some(queries);
            }
        }
        Attempt { ran, done_with }
    }
}

/// Copies each timestamp that two sections share to where the second would have written its own.
#[inline]
fn share_ticks(ticks: &mut [[u64; 2]], batches: &Batches, queue: u8) {
    if batches.extras.is_empty() {
        return;
    }
    for batch in batches.list.iter().filter(|batch| batch.queue == queue) {
        for extra in &batches.extras[batch.extras.clone()] {
            let own = batches.calls[batch.calls.start + extra.index as usize].query as usize;
            if let Detail::BeginsAt(position) = extra.detail
                && let Some(&tick) = ticks.get(position as usize)
                && let Some(own) = ticks.get_mut(own)
            {
                *own = tick;
            }
        }
    }
}

/// Gives `None` while the recorded reset has not run.
fn fetch(
    device: &Device,
    queries: &Queries,
    values: &mut Values,
    ran: &mut bool,
) -> Result<Option<Found>, vk::Result> {
    match queries.event_is_set(device)? {
        Some(false) => return Ok(None),
        set => *ran |= set.is_some(),
    }
    let before = (values.ticks.len(), values.statistics.len());
    // SAFETY: if there is an event, it was just seen set.
    unsafe { queries.read(device, &mut values.ticks, &mut values.statistics) }?;
    Ok(Some(Found {
        ticks: before.0..values.ticks.len(),
        statistics: before.1..values.statistics.len(),
        graphics_statistics: queries.has_graphics_statistics(),
    }))
}
