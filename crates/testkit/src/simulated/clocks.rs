//! The CPU's clock, and the GPU's counter.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// Not zero, so that a time that was never made relative shows.
const START: u64 = 1_000_000_000_000;

/// Scripted time passes only when something sleeps.
pub struct CpuClock {
    /// The processor's fast counter and the operating system's clock, in nanoseconds. They are one
    /// and the same, unless a test is to set them apart.
    pub scripted: [Arc<AtomicU64>; 2],
    /// When the device was made, if it runs in real time.
    real_start: Option<Instant>,
    /// The real time that the current call has yet to sleep.
    pub owed: Duration,
}

impl CpuClock {
    pub fn new(real_time: bool, separate_counter: bool) -> Self {
        let [counter, system] = [(); 2].map(|()| Arc::new(AtomicU64::new(START)));
        Self {
            scripted: [
                if separate_counter {
                    counter
                } else {
                    system.clone()
                },
                system,
            ],
            real_start: real_time.then(Instant::now),
            owed: Duration::ZERO,
        }
    }

    pub fn now(&self) -> Duration {
        match self.real_start {
            Some(start) => start.elapsed() + self.owed,
            None => Duration::from_nanos(self.scripted[1].load(Relaxed) - START),
        }
    }

    pub fn sleep(&mut self, time: Duration) {
        if self.real_start.is_some() {
            self.owed += time;
            return;
        }
        let [counter, system] = &self.scripted;
        system.fetch_add(time.as_nanos() as u64, Relaxed);
        if !Arc::ptr_eq(counter, system) {
            counter.fetch_add(time.as_nanos() as u64, Relaxed);
        }
    }

    pub fn sleep_until(&mut self, time: Duration) {
        self.sleep(time.saturating_sub(self.now()));
    }
}

/// The GPU's counter, which can restart, stand still or change its speed.
/// It maps the device's steady ticks, in which work and time are kept, to what a timestamp shows.
#[derive(Clone, Copy)]
pub struct Counter {
    /// It shows `value` at this steady tick.
    pub since: u64,
    pub value: u64,
    /// Its ticks for each steady one, unless that is just one.
    pub speed: Option<f64>,
}

impl Counter {
    pub fn at(&self, tick: u64) -> u64 {
        let passed = tick.wrapping_sub(self.since) as i64;
        let scale = |speed| (passed as f64 * speed) as i64;
        (self.value).wrapping_add_signed(self.speed.map_or(passed, scale))
    }

    /// Goes on from `value` at `tick`.
    pub fn set(&mut self, tick: u64, value: u64) {
        (self.since, self.value) = (tick, value);
    }
}
