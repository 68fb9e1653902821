//! Placing one queue's GPU times on the CPU's timeline. Only sinks need this.
//!
//! "GPU time" here is nanoseconds since the first timestamp seen, without wraps. The *offset* is
//! what turns it into CPU time.

use super::Ticks;
use crate::model::{Calls, Placement};

const CALIBRATION_INTERVAL: i64 = 1_000_000_000;
const CALIBRATION_TRIES: usize = 4;
/// A bracket this narrow is not worth another try.
const NARROW_BRACKET: i64 = 20_000;
/// How far a calibration may contradict the queries, beyond its own uncertainty.
const DISAGREEMENT: i64 = 1_000_000;
/// The estimate is the best bound seen in one or two such periods, so that it follows drift.
const ESTIMATE_PERIOD: i64 = 5_000_000_000;
/// A GPU that is never idle leaves no gap to absorb a correction in. When the placement is this
/// late, its times are drawn in by at most `MAX_SQUEEZE`.
const TOLERATED_LAG: i64 = 50_000;
const MAX_SQUEEZE: f64 = 1e-3;
/// The counter has restarted if it is this far behind where it was expected.
const RESTART: i64 = 1_000_000_000;
/// Ticks from a broken driver must not overflow the sums below.
const TIME_LIMIT: i64 = i64::MAX / 16;

/// Frames and single-shots are read at different delays, so each keeps its own order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Frames,
    SingleShots,
}

#[derive(Default)]
pub struct Timeline {
    /// A recent tick and its GPU time. It moves along, as the period may change.
    origin: Option<(u64, i64)>,
    /// The latest offset.
    offset: i64,
    calibration: Option<Calibration>,
    next_calibration: i64,
    estimate: Estimate,
    /// By stream: the GPU times of the latest stretch placed, and where its end went.
    latest: [Option<Placed>; 2],
}

#[derive(Clone, Copy)]
struct Calibration {
    offset: i64,
    uncertainty: i64,
}

#[derive(Default)]
struct Estimate {
    bounds: [Option<i64>; 2],
    period: i64,
}

#[derive(Clone, Copy)]
struct Placed {
    begin: i64,
    end: i64,
    offset_at_end: i64,
}

/// The timed calls of one queue, in their own GPU times.
struct Extent {
    first: i64,
    last: i64,
    recorded: i64,
    /// No timestamp is written before it is recorded, so the calls' offset is at least this.
    least_offset: i64,
}

impl Timeline {
    /// Sets the placement of the calls on `queue`. `clock` gives the CPU's time, and `current_tick` asks
    /// the device for its counter.
    pub fn place(
        &mut self,
        calls: &mut Calls,
        queue: u8,
        ticks: Ticks,
        clock: &impl Fn() -> u64,
        stream: Stream,
        current_tick: impl Fn() -> Option<u64>,
    ) {
        let now = clock() as i64;
        let extent = Extent::of(calls, queue);
        let times = calls.queues.iter_mut().find(|times| times.queue == queue);
        let Some(times) = times.filter(|_| extent.first <= extent.last) else {
            return;
        };
        // Of the moments that a narrow counter could mean, a frame ran at the one nearest to its
        // recording, and a single-shot, which may wait for long, at the last one before now.
        let expected = match stream {
            Stream::Frames => extent.recorded,
            Stream::SingleShots => extent.recorded.max(now - ticks.wrap_time() / 8 * 3),
        };
        let slack = DISAGREEMENT + (now - extent.recorded).max(0) / 1000;
        let mut base = self.unwrap(ticks, times.base_tick, expected);
        // What was known of the offset is of no use once the counter has restarted or leapt.
        let possible = extent.least_offset - base - RESTART..=now - base - extent.last + 2 * slack;
        if !possible.contains(&self.offset) {
            *self = Self::default();
            base = self.unwrap(ticks, times.base_tick, expected);
        }
        self.origin = Some((times.base_tick, base));
        let (begin, end) = (base + extent.first, base + extent.last);
        let (least, most) = (extent.least_offset - base, now - end);

        self.recalibrate(ticks, clock, current_tick, now);
        self.calibration.take_if(|calibration| {
            let slack = slack + calibration.uncertainty;
            !(least - slack..=most + slack).contains(&calibration.offset)
        });
        // Strictly later: trace viewers drop a flow between slices that start together.
        let estimate = self.estimate.update(least + 1, now).min(most);
        let wanted = self
            .calibration
            .map_or(estimate, |calibration| calibration.offset)
            .max(least);

        let latest = &mut self.latest[stream as usize];
        // The offset may fall by no more than the gap, or slices would overlap that did not.
        let offset = match *latest {
            Some(before) if begin >= before.begin => {
                wanted.max(before.offset_at_end - (begin - before.end).max(0))
            }
            _ => wanted,
        };
        let lag = offset - wanted;
        let too_late = if self.calibration.is_some() {
            lag > TOLERATED_LAG
        } else {
            offset > most
        };
        let squeeze = if too_late {
            (lag as f64 / (end - begin).max(1) as f64).min(MAX_SQUEEZE)
        } else {
            0.0
        };
        times.placement = Placement {
            origin: begin + offset,
            first: extent.first,
            squeeze,
            calibrated: self.calibration.is_some(),
        };
        if latest.is_none_or(|before| begin >= before.begin) {
            let offset_at_end = times.placement.place(extent.last) - end;
            *latest = Some(Placed {
                begin,
                end,
                offset_at_end,
            });
        }
        self.offset = wanted;
    }

    /// The GPU time of `tick`, which was written near the CPU time `expected`.
    fn unwrap(&mut self, ticks: Ticks, tick: u64, expected: i64) -> i64 {
        let (origin, time) = *self.origin.get_or_insert_with(|| {
            self.offset = expected;
            (tick, 0)
        });
        bounded(time + bounded(ticks.nanos_near(origin, tick, expected - self.offset - time)))
    }

    fn recalibrate(
        &mut self,
        ticks: Ticks,
        clock: &impl Fn() -> u64,
        current_tick: impl Fn() -> Option<u64>,
        now: i64,
    ) {
        if now < self.next_calibration {
            return;
        }
        self.next_calibration = now + CALIBRATION_INTERVAL;
        self.calibration = None;
        for _ in 0..CALIBRATION_TRIES {
            let before = clock() as i64;
            let Some(tick) = current_tick() else {
                return;
            };
            let uncertainty = (clock() as i64 - before) / 2;
            if self
                .calibration
                .is_none_or(|best| uncertainty < best.uncertainty)
            {
                let middle = before + uncertainty;
                let offset = middle - self.unwrap(ticks, tick, middle);
                self.calibration = Some(Calibration {
                    offset,
                    uncertainty,
                });
            }
            if 2 * uncertainty <= NARROW_BRACKET {
                return;
            }
        }
    }
}

impl Estimate {
    /// Takes in a lower bound of the offset, and gives the greatest of the recent ones.
    fn update(&mut self, bound: i64, now: i64) -> i64 {
        let period = now / ESTIMATE_PERIOD;
        if period != self.period {
            self.bounds = [None, self.bounds[0].filter(|_| period == self.period + 1)];
            self.period = period;
        }
        self.bounds[0] = self.bounds[0].max(Some(bound));
        self.bounds[0].max(self.bounds[1]).unwrap_or(bound)
    }
}

impl Extent {
    fn of(calls: &Calls, queue: u8) -> Self {
        let (mut first, mut last, mut recorded, mut least_offset) =
            (i64::MAX, i64::MIN, 0, i64::MIN);
        for call in calls.list.iter().filter(|call| call.queue == queue) {
            let Some(gpu_end) = call.gpu_end() else {
                continue;
            };
            first = first.min(call.gpu_begin);
            last = last.max(gpu_end);
            recorded = recorded.max(call.cpu_begin as i64);
            let by_begin = (call.cpu_begin as i64).saturating_sub(call.gpu_begin);
            let by_end = (call.cpu_end().unwrap_or(call.cpu_begin) as i64).saturating_sub(gpu_end);
            least_offset = least_offset.max(by_begin).max(by_end);
        }
        Self {
            first: bounded(first),
            last: bounded(last),
            recorded,
            least_offset: bounded(least_offset),
        }
    }
}

fn bounded(time: i64) -> i64 {
    time.clamp(-TIME_LIMIT, TIME_LIMIT)
}
