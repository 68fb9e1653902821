//! Reading one block of queries, and giving its calls their GPU times or their losses.

use crate::frame::{Call, CallState, Calls, QueueTimes, Time};
use crate::model::{LossCause, Losses};
use crate::record::Recording;
use crate::vulkan::{Block, Device, Queue};

/// Some drivers show a result a poll or two after the work is known to be done.
const LAST_READS: usize = 3;

/// Keeps its buffer from read to read.
#[derive(Default)]
pub(super) struct Reader {
    /// `[tick, availability]` by position in the block.
    results: Vec<[u64; 2]>,
}

#[derive(Clone, Copy)]
pub(super) struct Reading {
    /// The calls have their times or their losses, and no command of the block is pending.
    pub settled: bool,
    /// The device has run at least one of the block's commands.
    pub ran: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Found {
    Everything,
    Part,
    /// The results are not to be looked at.
    Nothing(LossCause),
}

impl Reader {
    /// Settles the calls on `queue` if all their timestamps are there, or if the block is
    /// `overdue`: known never to get any more.
    pub(super) fn read(
        &mut self,
        recording: &Recording,
        queue: &Queue,
        block: &Block,
        calls: &mut Calls,
        overdue: bool,
    ) -> Reading {
        let device = &recording.device;
        let mut ran = false;
        let mut found = Found::Nothing(LossCause::DeviceLost);
        for _ in 0..if overdue { LAST_READS } else { 1 } {
            if found != Found::Everything && !device.is_lost() {
                found = self
                    .fetch(device, queue, block, calls, &mut ran)
                    .unwrap_or_else(|error| Found::Nothing(device.note_failure(error)));
            }
        }
        let settled = found == Found::Everything || overdue || device.is_lost();
        match found {
            _ if !settled => {}
            Found::Nothing(cause) => lose_all(calls, queue, cause, &recording.losses),
            Found::Everything | Found::Part => self.convert(calls, queue, &recording.losses),
        }
        Reading { settled, ran }
    }

    fn fetch(
        &mut self,
        device: &Device,
        queue: &Queue,
        block: &Block,
        calls: &Calls,
        ran: &mut bool,
    ) -> Result<Found, ash::vk::Result> {
        match block.reset_has_run(device)? {
            Some(false) => return Ok(Found::Nothing(LossCause::NeverRan)),
            Some(true) => *ran = true,
            None => {}
        }
        let used = block.used as usize;
        if self.results.len() < used {
            self.results.resize(used, [0; 2]);
        }
        // SAFETY: a recorded reset was just seen to have run.
        if unsafe { block.read(device, &mut self.results) }? {
            *ran |= used > 0;
            return Ok(Found::Everything);
        }
        // Unused queries and those of later views need never become available.
        let mut found = Found::Everything;
        for call in calls
            .list
            .iter()
            .filter(|call| call.queue == queue.index && call.views != 0)
        {
            let (begin, end) = self.ticks_of(call);
            *ran |= begin.is_some() || end.is_some();
            if begin.is_none() || (end.is_none() && call.state != CallState::Open) {
                found = Found::Part;
            }
        }
        Ok(found)
    }

    #[inline]
    fn ticks_of(&self, call: &Call) -> (Option<u64>, Option<u64>) {
        let at = |position: u32| {
            let [tick, available] = self.results[position as usize];
            (available != 0).then_some(tick)
        };
        (at(call.query), at(call.query + u32::from(call.views)))
    }

    fn convert(&self, calls: &mut Calls, queue: &Queue, losses: &Losses) {
        let ticks = queue.ticks;
        let mut base = None;
        for call in calls
            .list
            .iter_mut()
            .filter(|call| call.queue == queue.index && call.is_timed())
        {
            let (Some(begin), Some(end)) = self.ticks_of(call) else {
                lose(call, LossCause::NeverRan, losses);
                continue;
            };
            let length = ticks.between(begin, end);
            if length < 0 {
                lose(call, LossCause::BadTimestamps, losses);
                continue;
            }
            let start = ticks.between(*base.get_or_insert(begin), begin);
            call.gpu_begin = ticks.to_nanos(start);
            let end = ticks.to_nanos(start.wrapping_add(length));
            let time = Time::of(end.wrapping_sub(call.gpu_begin).max(0) as u64);
            call.times.gpu = time;
        }
        calls.queues.extend(base.map(|base_tick| QueueTimes {
            queue: queue.index,
            base_tick,
            ..QueueTimes::default()
        }));
    }
}

fn lose(call: &mut Call, cause: LossCause, losses: &Losses) {
    call.lost = Some(cause);
    losses.count(cause);
}

pub(super) fn lose_all(calls: &mut Calls, queue: &Queue, cause: LossCause, losses: &Losses) {
    for call in calls
        .list
        .iter_mut()
        .filter(|call| call.queue == queue.index && call.is_timed())
    {
        lose(call, cause, losses);
    }
}
