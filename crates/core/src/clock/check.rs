//! Turning one queue's ticks into times, and refusing those that the CPU's clock rules out.
//!
//! Work cannot have taken longer than from its recording to its read-back, and a counter cannot keep
//! gaining on the CPU's clock. A slow counter proves nothing, as it may stand still while the GPU sleeps.

use super::Ticks;
use crate::model::{Calls, LossCause, Losses, QueueTimes, Time};

const SECOND: u64 = 1_000_000_000;
/// A counter that gains twice within this time has a wrong period. One that gains once has leapt.
const GAINS_WITHIN: u64 = 5 * SECOND;
/// Such a period is believed again when no gain has come for this many times as long as expected.
const QUIET_SPELLS: u64 = 4;
/// A time more than this many times too long is a wild sample, and no sign of a wrong period.
const WORST_PERIOD: u64 = 1000;

/// The most that the GPU's clock may show for this much of the CPU's.
fn at_most(cpu_time: u64) -> u64 {
    cpu_time.saturating_add(cpu_time / 100 + SECOND / 1000)
}

pub struct ClockCheck {
    ticks: Ticks,
    valid_bits: u32,
    period: f32,
    period_varies: bool,
    period_due: u64,
    /// An earlier tick, and a CPU time before which it cannot have been written.
    anchor: Option<(u64, u64)>,
    /// Two readings have agreed with each other.
    confirmed: bool,
    last_gain: Option<u64>,
    distrusted_until: u64,
    first_believed: Option<u64>,
}

/// Converts the ticks of one frame or single-shot.
#[derive(Clone, Copy)]
pub struct Scale {
    ticks: Ticks,
    recorded: u64,
    now: u64,
    /// The most ticks that can lie between any two of them.
    limit: u64,
    /// Later ticks are measured from `base`, which is at the GPU time `base_time`.
    base: u64,
    base_time: i64,
    last_end: i64,
    first_base: Option<u64>,
    /// The begin of a section that was too long, or a tick that was too far ahead.
    too_fast: Option<u64>,
    broken: bool,
    is_distrusted: bool,
}

/// A shortcut to [`Scale::time`]. The default one takes no section.
#[derive(Clone, Copy, Default)]
pub struct UsualScale {
    ticks: Ticks,
    base: u64,
    base_time: i64,
    /// It takes the sections that end less than this many ticks after the base.
    reach: u64,
}

impl UsualScale {
    #[inline(always)]
    pub fn time(&self, begin: u64, end: u64) -> Option<(i64, Time)> {
        let [from, to] = [begin, end].map(|tick| self.ticks.forwards(self.base, tick));
        (from <= to && to < self.reach).then(|| {
            let [from, to] = [from, to].map(|ticks| self.ticks.few_to_nanos(ticks));
            (self.base_time + from as i64, Time::of(to - from))
        })
    }
}

impl ClockCheck {
    pub fn new(valid_bits: u32, period: f32, period_varies: bool) -> Self {
        Self {
            ticks: Ticks::new(valid_bits, period),
            valid_bits,
            period,
            period_varies,
            period_due: 0,
            anchor: None,
            confirmed: false,
            last_gain: None,
            distrusted_until: 0,
            first_believed: None,
        }
    }

    pub fn ticks(&self) -> Ticks {
        self.ticks
    }

    /// A scale for work that ran between the CPU times `recorded` and `now`. `period` asks the driver.
    pub fn begin(&mut self, recorded: u64, now: u64, period: impl FnOnce() -> f32) -> Scale {
        if now >= self.period_due {
            self.set_period(period());
            self.period_due = now
                + if self.period_varies {
                    SECOND / 10
                } else {
                    SECOND
                };
        }
        Scale {
            ticks: self.ticks,
            recorded,
            now,
            limit: self
                .ticks
                .in_nanos(at_most(now.saturating_sub(recorded)))
                .max(1),
            base: 0,
            base_time: 0,

            last_end: 0,
            first_base: None,
            too_fast: None,
            broken: false,
            is_distrusted: now < self.distrusted_until,
        }
    }

    fn set_period(&mut self, period: f32) {
        let ticks = Ticks::new(self.valid_bits, period);
        if period == self.period || !ticks.have_a_unit() {
            return;
        }
        if !(0.99..1.01).contains(&(period / self.period)) {
            (self.anchor, self.last_gain, self.distrusted_until) = (None, None, 0);
        }
        (self.ticks, self.period, self.period_varies) = (ticks, period, true);
    }

    /// Adds the queue's [`QueueTimes`] to `calls` or, if the period is in doubt, takes their times
    /// away. Gives `true` if it turns out that the period was wrong for all the times before them, too.
    pub fn finish(&mut self, scale: Scale, calls: &mut Calls, queue: u8, losses: &Losses) -> bool {
        let in_doubt = self.judge(&scale);
        let Some(base_tick) = scale.first_base else {
            return false;
        };
        if !in_doubt {
            self.first_believed.get_or_insert(scale.now);
            // The loss is the frame's own GPU time.
            losses.count_many(LossCause::ImpossibleTimestamps, scale.broken.into());
            calls.queues.push(QueueTimes {
                queue,
                base_tick,
                broken: scale.broken,
                ..QueueTimes::default()
            });
            return false;
        }
        let timed = calls.list.iter_mut().filter(|it| it.gpu.get().is_some());
        for call in timed.filter(|call| call.queue == queue) {
            (call.gpu, call.lost) = (Time::MISSING, Some(LossCause::BadTimestampPeriod));
            losses.count(LossCause::BadTimestampPeriod);
        }
        let is_recent = |first: &mut u64| scale.now.saturating_sub(*first) < 2 * GAINS_WITHIN;
        scale.now < self.distrusted_until && self.first_believed.take_if(is_recent).is_some()
    }

    /// Compares the counter with an earlier reading, and gives whether the period is in doubt.
    fn judge(&mut self, scale: &Scale) -> bool {
        let (recorded, now) = (scale.recorded, scale.now);
        let (too_fast, waited) = (scale.too_fast.is_some(), now.saturating_sub(recorded));
        if too_fast {
            self.period_due = 0;
        }
        // After half a turn of the counter, ahead can no longer be told from behind.
        let tick = scale.first_base.or(scale.too_fast);
        let Some(tick) = tick.filter(|_| waited < self.ticks.wrap_time() as u64 / 2) else {
            return now < self.distrusted_until;
        };
        let gained = self.anchor.map_or(too_fast, |(anchor, since)| {
            let ticks_until = |time: u64| self.ticks.in_nanos(at_most(time.saturating_sub(since)));
            let ahead = self.ticks.between(anchor, tick);
            let gained = ahead > ticks_until(now) as i64;
            self.confirmed |= !gained;
            if ahead < -(scale.limit as i64) {
                // It is back, so the gain before this was one wild sample.
                self.last_gain = None;
            }
            if gained || (recorded > since && ahead < ticks_until(recorded) as i64) {
                self.anchor = None;
            }
            gained
        });
        self.anchor.get_or_insert((tick, recorded));
        if gained {
            self.period_due = 0;
            let spell = self
                .last_gain
                .replace(now)
                .map(|last| now.saturating_sub(last));
            if let Some(spell) = spell.filter(|&spell| spell < GAINS_WITHIN) {
                self.distrusted_until = now + QUIET_SPELLS * spell.max(waited).max(1);
            }
        }
        now < self.distrusted_until || (gained && (too_fast || !self.confirmed))
    }
}

impl Scale {
    /// The GPU time at which a section began, and its length.
    pub fn time(&mut self, begin: u64, end: u64) -> Result<(i64, Time), LossCause> {
        let start = self.examine(begin, end)?;
        Ok(self.convert(start, self.ticks.between(begin, end)))
    }

    /// What converts the sections that are plainly in order, as things stand.
    #[inline]
    pub fn usual(&self) -> UsualScale {
        // Where the counter could go round within the limit, only the closer look will do.
        let has_reach = self.first_base.is_some() && self.limit < self.ticks.forwards(1, 0) / 4;
        // It stops short of the ticks that may be blanks.
        let until_blank = match self.ticks.is_blank(self.base) {
            true => 0,
            false => self.ticks.forwards(self.base, u64::MAX),
        };
        let reach = self.limit.min(until_blank).min(self.ticks.few());
        UsualScale {
            ticks: self.ticks,
            base: self.base,
            base_time: self.base_time,
            reach: if has_reach { reach } else { 0 },
        }
    }

    /// Notes the end of a section that it did not convert itself.
    #[inline]
    pub fn note_end(&mut self, end: i64) {
        self.last_end = end;
    }

    /// Both ends are converted from one base, so that order and nesting survive rounding.
    #[inline(always)]
    fn convert(&mut self, start: i64, length: i64) -> (i64, Time) {
        let (from, to) = (
            self.ticks.to_nanos(start),
            self.ticks.to_nanos(start + length),
        );
        self.last_end = self.base_time + to;
        (self.base_time + from, Time::of((to - from) as u64))
    }

    /// Gives whether a wrong period could explain ticks that are over the limit.
    fn note_if_too_fast(&mut self, ticks: i64, tick: u64) -> bool {
        let is_explained = ticks > 0 && ticks as u64 / WORST_PERIOD < self.limit;
        self.too_fast = self.too_fast.or(is_explained.then_some(tick));
        is_explained
    }

    /// Gives the ticks from the base to `begin`, if the section can be believed.
    fn examine(&mut self, begin: u64, end: u64) -> Result<i64, LossCause> {
        let length = self.ticks.between(begin, end);
        let blanks = [begin, end].map(|tick| self.ticks.is_blank(tick));
        if blanks == [true; 2] || length.unsigned_abs() > self.limit {
            if blanks == [false; 2] && self.note_if_too_fast(length, begin) && self.is_distrusted {
                return Err(LossCause::BadTimestampPeriod);
            }
            return Err(LossCause::ImpossibleTimestamps);
        }
        if length < 0 {
            return Err(LossCause::BadTimestamps);
        }
        let start = self.ticks.between(self.base, begin);
        if self.first_base.is_some() && start.unsigned_abs() <= self.limit {
            return Ok(start);
        }
        if self.first_base.is_some() {
            // The counter has jumped. The section's length stands, and its place is a guess.
            self.broken = true;
            self.note_if_too_fast(start, begin);
        }
        self.first_base.get_or_insert(begin);
        (self.base, self.base_time) = (begin, self.last_end);
        Ok(0)
    }
}
