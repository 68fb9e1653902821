//! The profiler's CPU clock: nanoseconds since it was built.

use std::time::{Duration, Instant};

#[cfg(feature = "enabled")]
#[derive(Clone)]
pub(crate) struct Clock {
    source: quanta::Clock,
    zero: u64,
    /// In 32.32 fixed point. Scaling here inlines, where quanta's own would be a second call.
    nanos_per_tick: u64,
}

#[cfg(feature = "enabled")]
impl Clock {
    pub(crate) fn start() -> Self {
        Self::start_on(quanta::Clock::new())
    }

    pub(crate) fn start_on(source: quanta::Clock) -> Self {
        Self {
            zero: source.raw(),
            nanos_per_tick: source.delta_as_nanos(0, 1 << 32),
            source,
        }
    }

    #[inline]
    pub(crate) fn now(&self) -> u64 {
        let ticks = self.source.raw().saturating_sub(self.zero);
        ((u128::from(ticks) * u128::from(self.nanos_per_tick)) >> 32) as u64
    }
}

/// With profiling compiled out, only `report_every` asks the time, and it needs no fast clock.
#[cfg(not(feature = "enabled"))]
#[derive(Clone)]
pub(crate) struct Clock(Instant);

#[cfg(not(feature = "enabled"))]
impl Clock {
    pub(crate) fn start() -> Self {
        Self(Instant::now())
    }

    pub(crate) fn now(&self) -> u64 {
        nanos(self.0.elapsed())
    }
}

// These two go through the present moment, so that drift between the clocks never builds up.
impl Clock {
    /// Where `instant` falls on this clock. It is negative before the zero.
    pub(crate) fn time_of(&self, instant: Instant) -> i128 {
        let (system_now, now) = (Instant::now(), self.now());
        i128::from(now) + i128::from(nanos(instant.saturating_duration_since(system_now)))
            - i128::from(nanos(system_now.saturating_duration_since(instant)))
    }

    pub(crate) fn zero(&self) -> Instant {
        let system_now = Instant::now();
        let age = Duration::from_nanos(self.now());
        system_now.checked_sub(age).unwrap_or(system_now)
    }
}

pub(crate) fn nanos(duration: Duration) -> u64 {
    u64::try_from(duration.as_nanos()).unwrap_or(u64::MAX)
}
