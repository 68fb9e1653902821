//! The profiler's CPU clock: nanoseconds since it was built.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crate::model::nanos;

/// The counter has jumped if it and the operating system's clock differ by this many nanoseconds
/// since the last check, beyond a hundredth of the time that has passed.
const TOLERANCE: u64 = 1_000_000;
/// If the counter is this far ahead, the thread may have been held up between the two readings.
const HELD_UP: u64 = 20_000;

/// The processor's own counter is quick to read, but can restart or leap, as after a suspend. So
/// it is checked against the operating system's clock now and then.
pub struct Clock {
    sources: Sources,
    /// Turns the counter's time into ours.
    offset: AtomicU64,
    /// Turns the operating system's time into ours, as of the last check.
    system_offset: AtomicU64,
    checked_at: AtomicU64,
    jumps: AtomicU64,
}

impl Clock {
    pub fn start() -> Self {
        let sources = Sources::new();
        Self {
            offset: sources.counter().wrapping_neg().into(),
            system_offset: sources.system().wrapping_neg().into(),
            checked_at: 0.into(),
            jumps: 0.into(),
            sources,
        }
    }

    #[inline]
    pub fn now(&self) -> u64 {
        let time = self.sources.counter();
        (time.wrapping_add(self.offset.load(Relaxed)) as i64).max(0) as u64
    }

    /// Gives the time, after putting the clock right if its counter has jumped.
    pub fn check(&self) -> u64 {
        let (system, now) = (self.sources.system(), self.now());
        // Once, as another thread may be changing it.
        let system_offset = self.system_offset.load(Relaxed);
        let expected = |system: u64| system.wrapping_add(system_offset);
        let (earliest, mut latest) = (expected(system), expected(system));
        if now > earliest.saturating_add(HELD_UP) {
            latest = expected(self.sources.system()).max(earliest);
        }
        let (right, checked_at) = (now.clamp(earliest, latest), self.checked_at.load(Relaxed));
        self.checked_at.store(right, Relaxed);
        if now.abs_diff(right) <= TOLERANCE + right.saturating_sub(checked_at) / 100 {
            let drift = now.wrapping_sub(right);
            (self.system_offset).store(earliest.wrapping_sub(system).wrapping_add(drift), Relaxed);
            return now;
        }
        self.offset
            .store(latest.wrapping_sub(self.sources.counter()), Relaxed);
        self.jumps.fetch_add(1, Relaxed);
        latest
    }

    /// The jumps found so far. Times read between two checks are good if this stayed the same.
    pub fn jumps(&self) -> u64 {
        self.jumps.load(Relaxed)
    }

    /// Where `instant` falls on this clock. It is negative before the zero. This goes through the
    /// present moment, so that drift between the clocks never builds up.
    pub fn time_of(&self, instant: Instant) -> i128 {
        let (system_now, now) = (Instant::now(), self.now());
        i128::from(now) + i128::from(nanos(instant.saturating_duration_since(system_now)))
            - i128::from(nanos(system_now.saturating_duration_since(instant)))
    }

    pub fn zero(&self) -> Instant {
        let system_now = Instant::now();
        let age = Duration::from_nanos(self.now());
        system_now.checked_sub(age).unwrap_or(system_now)
    }
}

/// The nanoseconds of the counter, and of the operating system's clock.
#[cfg(feature = "testing")]
type Scripted = [std::sync::Arc<AtomicU64>; 2];

#[cfg(feature = "testing")]
thread_local!(static SCRIPTED: std::cell::Cell<Option<Scripted>> = const { std::cell::Cell::new(None) });

#[cfg(feature = "testing")]
impl Clock {
    /// The clock that `start` starts reads `clocks`, in place of the real ones.
    pub fn scripted<R>(clocks: Scripted, start: impl FnOnce() -> R) -> R {
        SCRIPTED.set(Some(clocks));
        let result = start();
        SCRIPTED.set(None);
        result
    }
}

/// The two clocks, each in nanoseconds from a start of its own.
struct Sources {
    #[cfg(feature = "counter")]
    counter: quanta::Clock,
    /// In 32.32 fixed point. Scaling here inlines, where quanta's own would be a second call.
    #[cfg(feature = "counter")]
    nanos_per_tick: u64,
    start: Instant,
    #[cfg(feature = "testing")]
    scripted: Option<Scripted>,
}

impl Sources {
    fn new() -> Self {
        #[cfg(feature = "counter")]
        let counter = quanta::Clock::new();
        Self {
            #[cfg(feature = "counter")]
            nanos_per_tick: counter.delta_as_nanos(0, 1 << 32),
            #[cfg(feature = "counter")]
            counter,
            start: Instant::now(),
            #[cfg(feature = "testing")]
            scripted: SCRIPTED.take(),
        }
    }

    #[cfg(feature = "counter")]
    #[inline]
    fn counter(&self) -> u64 {
        #[cfg(feature = "testing")]
        if let Some([counter, _]) = &self.scripted {
            return counter.load(Relaxed);
        }
        ((u128::from(self.counter.raw()) * u128::from(self.nanos_per_tick)) >> 32) as u64
    }

    /// With profiling compiled out, only `report_every` asks the time, and it needs no fast clock.
    #[cfg(not(feature = "counter"))]
    fn counter(&self) -> u64 {
        self.system()
    }

    fn system(&self) -> u64 {
        #[cfg(feature = "testing")]
        if let Some([_, system]) = &self.scripted {
            return system.load(Relaxed);
        }
        nanos(self.start.elapsed())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threads_may_check_the_clock_at_once() {
        let clock = Clock::start();
        let last_of_many = || (0..500_000).map(|_| clock.check()).max();
        std::thread::scope(|scope| {
            for thread in [(); 4].map(|()| scope.spawn(last_of_many)) {
                assert!(thread.join().unwrap() > Some(0));
            }
        });
    }
}
