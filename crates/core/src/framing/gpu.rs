//! From a draft's ticks to times, and from those to the work and idle time of the whole GPU.

use std::collections::VecDeque;
use std::ops::Range;

use super::draft::{Draft, Mark};
use crate::clock::{ClockCheck, Stream, Ticks, Timeline};
use crate::model::{Batch, IdleTimes, LossCause, QueueTimes, Time, Usage};

/// A wait returns within this time of the end of its work, nearly always.
const WAKING: u64 = 2_000_000;
const DISPLAY_WAITS_KEPT: usize = 16;

/// One queue's clock.
pub(super) struct QueueClock {
    pub queue: u8,
    check: ClockCheck,
    timeline: Timeline,
}

/// The tick that a queue's times in one frame count from.
#[derive(Clone, Copy)]
pub(super) struct Base {
    queue: u8,
    ticks: Ticks,
    tick: u64,
    /// When that was on the CPU's clock, and by how much that may be off.
    time: i64,
    doubt: u64,
}

impl QueueClock {
    pub(super) fn new(queue: u8, check: ClockCheck) -> Self {
        let timeline = Timeline::default();
        Self {
            queue,
            check,
            timeline,
        }
    }

    /// Gives the queue's calls and batches their times. Tells whether all earlier ones have proved wrong.
    pub(super) fn fill_in(
        &mut self,
        draft: &mut Draft,
        period: f32,
        stream: Stream,
        bases: &mut Vec<Base>,
    ) -> bool {
        let (queue, blank) = (self.queue, draft.blank_call(self.queue));
        let Draft {
            calls,
            marks,
            stretches,
            losses,
            ..
        } = draft;
        let own =
            Vec::from_iter((0..stretches.len()).filter(|&it| calls.batches[it].queue == queue));
        let Some(submitted) = own.iter().map(|&it| calls.batches[it].submit.start).min() else {
            return false;
        };
        let seen = own
            .iter()
            .fold(submitted, |seen, &it| seen.max(stretches[it].seen));
        let mut scale = self.check.begin(submitted, seen, || period);
        let pairs = calls.list.iter_mut().zip(marks.iter());
        for (call, &marks) in pairs.filter(|(call, _)| call.queue == queue) {
            let time = match marks {
                [Mark::Tick(begin), Mark::Tick(end)] => scale.time(begin, end),
                [Mark::Lost(cause), _] | [_, Mark::Lost(cause)] => Err(cause),
                // An empty label in a frame with no work, or a stand-in.
                [Mark::Pending | Mark::Open, _] => continue,
                _ => Err(LossCause::NoPlaceForTimestamp),
            };
            match time {
                Ok(time) => (call.gpu_begin, call.gpu) = time,
                Err(cause) => {
                    (call.gpu, call.lost) = (Time::MISSING, Some(cause));
                    losses.count_many(cause, (cause != LossCause::BetweenSamples).into());
                }
            }
        }

        // For the checks and the timeline, the batches are calls for a moment.
        let (count, all_wait) = (
            calls.list.len(),
            own.iter().all(|&it| calls.batches[it].waits_for_semaphore),
        );
        for &index in &own {
            let (mut call, stretch) = (blank, stretches[index]);
            let time = stretch
                .ticks
                .and_then(|[first, last]| scale.time(first, last).ok());
            (call.gpu_begin, call.gpu) = time.unwrap_or((0, Time::MISSING));
            // Where all work waits for semaphores, its submits say little of when it ran.
            let by_wait = stretch
                .waited_until
                .zip(call.gpu.get())
                .filter(|_| all_wait);
            let by_wait = by_wait.map_or(0, |(until, time)| {
                until.saturating_sub(time).saturating_sub(WAKING)
            });
            call.cpu_begin = calls.batches[index].submit.start.max(by_wait);
            calls.list.push(call);
        }
        let were_wrong = self.check.finish(scale, calls, queue, losses);
        let ticks = self.check.ticks();
        (self.timeline).place(calls, queue, ticks, &|| seen, stream, || None);
        let mut work = Time::of(0);
        for (&index, call) in own.iter().zip(calls.list.drain(count..)) {
            (calls.batches[index].gpu_begin, calls.batches[index].gpu) = (call.gpu_begin, call.gpu);
            work.add(if stretches[index].has_more {
                Time::MISSING
            } else {
                call.gpu
            });
        }

        match calls.queues.iter_mut().find(|times| times.queue == queue) {
            Some(times) => {
                times.work = work;
                bases.extend((!times.broken).then(|| Base {
                    queue,
                    ticks,
                    tick: times.base_tick,
                    time: times.placement.place(0),
                    doubt: seen - submitted + WAKING,
                }));
            }
            None => calls.queues.push(QueueTimes {
                queue,
                work: Time::MISSING,
                ..QueueTimes::default()
            }),
        }
        were_wrong
    }
}

/// The work of all queues on one clock.
#[derive(Default)]
pub(super) struct Gpu {
    /// An earlier base, and its time on that clock.
    anchor: Option<(Base, i64)>,
    /// When the work so far ended, unless some of it was not timed.
    busy_until: Option<i64>,
    /// The latest, on the CPU's clock.
    display_waits: VecDeque<Range<u64>>,
}

impl Gpu {
    /// After work that is left out, nothing says when the GPU fell idle.
    pub(super) fn skip_work(&mut self) {
        self.busy_until = None;
    }

    pub(super) fn add_display_wait(&mut self, time: Range<u64>) {
        if self.display_waits.len() == DISPLAY_WAITS_KEPT {
            self.display_waits.pop_front();
        }
        self.display_waits.push_back(time);
    }

    /// Gives each batch the idle time before it. The result has only the GPU's part filled in.
    /// `interval` is that of a frame that may follow one that `--every` left untimed.
    pub(super) fn measure(
        &mut self,
        draft: &mut Draft,
        bases: &[Base],
        interval: Option<u64>,
    ) -> Usage {
        let lined_up = Vec::from_iter(bases.iter().map(|base| self.line_up(base)));
        let (calls, mut is_whole) = (
            &mut draft.calls,
            draft.spoiled_by.is_none() && !draft.is_skipped,
        );
        let mut spans = Vec::new();
        for (index, (batch, stretch)) in calls.batches.iter().zip(&draft.stretches).enumerate() {
            let place = bases.iter().position(|base| base.queue == batch.queue);
            let span = place.zip(batch.gpu.get()).map(|(place, time)| {
                let (base, zero) = (&bases[place], lined_up[place].0);
                let begin = zero.saturating_add(batch.gpu_begin);
                let submitted = (batch.submit.start as i64)
                    .saturating_sub(base.time)
                    .saturating_add(zero);
                (begin, begin.saturating_add_unsigned(time), submitted, index)
            });
            is_whole &= span.is_some() && !stretch.has_more;
            spans.extend(span);
        }
        spans.sort_unstable();
        // On average, the work of the frame before ended an interval before this one's did.
        let last = spans.iter().map(|span| span.1).max();
        let before = last
            .zip(interval)
            .map(|(last, it)| last.saturating_sub_unsigned(it));
        self.busy_until = (self.busy_until).or(before.min(spans.first().map(|span| span.0)));

        let are_lined_up = lined_up.iter().all(|&(_, agrees)| agrees) || bases.len() < 2;
        let (mut work, mut idle) = (0_u64, IdleTimes::default());
        for (begin, end, submitted, index) in spans {
            let until = *self.busy_until.get_or_insert(begin);
            work = work.saturating_add(end.saturating_sub(until.max(begin)).max(0) as u64);
            self.busy_until = Some(until.max(end));
            if is_whole && are_lined_up && until < begin {
                let batch = &mut calls.batches[index];
                self.set_idle_before(batch, [until, submitted.clamp(until, begin), begin]);
                idle = std::array::from_fn(|cause| {
                    idle[cause].saturating_add(batch.idle_before[cause])
                });
            }
        }
        self.busy_until.take_if(|_| !is_whole || !are_lined_up);

        let by_queue = calls.queues.iter().filter_map(|times| times.work.get());
        let (least, most) = match are_lined_up {
            true => (work, work),
            false => (
                by_queue.clone().max().unwrap_or(0),
                by_queue.fold(0, u64::saturating_add),
            ),
        };
        Usage {
            gpu_work: least,
            gpu_work_at_most: is_whole.then_some(most),
            gpu_idle: (is_whole && are_lined_up).then_some(idle),
            ..Usage::default()
        }
    }

    /// The base's time on the common clock, and whether its tick agrees with the CPU's clock on that.
    fn line_up(&mut self, base: &Base) -> (i64, bool) {
        let (anchor, at) = *self.anchor.get_or_insert((*base, 0));
        let by_cpu = base.time.saturating_sub(anchor.time);
        let by_ticks = base.ticks.nanos_near(anchor.tick, base.tick, by_cpu);
        let agrees =
            by_ticks.abs_diff(by_cpu) <= anchor.doubt + base.doubt + by_cpu.unsigned_abs() / 100;
        let time = at.saturating_add(if agrees { by_ticks } else { by_cpu });
        if agrees || anchor.queue == base.queue {
            self.anchor = Some((*base, time));
        }
        (time, agrees)
    }

    /// The GPU was idle from the first of these times to the last, and had the batch from the second on.
    fn set_idle_before(&self, batch: &mut Batch, [idle, submitted, begun]: [i64; 3]) {
        let (before, after) = (submitted.abs_diff(idle), begun.abs_diff(submitted));
        let (from, to) = (
            batch.submit.start.saturating_sub(before),
            batch.submit.start,
        );
        let overlap = |wait: &Range<u64>| wait.end.min(to).saturating_sub(wait.start.max(from));
        let display = self
            .display_waits
            .iter()
            .map(overlap)
            .sum::<u64>()
            .min(before);
        batch.idle_before = match batch.waits_for_semaphore {
            true => [display, before - display, after, 0],
            false => [display, before - display, 0, after],
        };
    }
}
