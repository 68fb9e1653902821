//! Ways to make the clocks and the timestamps go wrong.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use ash::vk;

use super::{Command, Gpu};

impl Gpu {
    /// Each timestamp that `record` records will read as `sample`, if there is one.
    pub fn spoiling<R>(
        &self,
        cmd: vk::CommandBuffer,
        sample: Option<u64>,
        record: impl FnOnce() -> R,
    ) -> R {
        self.with(|state| state.buffer(cmd).spoiled_sample = sample);
        let result = record();
        self.with(|state| state.buffer(cmd).spoiled_sample = None);
        result
    }

    /// When the GPU gets to this point, its counter goes on from `value`.
    pub fn set_counter_in(&self, cmd: vk::CommandBuffer, value: u64) {
        self.with(|state| state.record(cmd, Command::SetCounter(value)));
    }

    /// Finishes all work. The counter then goes on from `value`.
    pub fn set_counter(&self, value: u64) {
        self.run();
        self.with(|state| state.counter.set(state.tick_now(), value));
    }

    /// Finishes all work, and lets CPU time pass while the GPU's counter stands still.
    pub fn power_down(&self, time: Duration) {
        self.run();
        let value = self.with(|state| state.counter.at(state.tick_now()));
        self.sleep(time);
        self.set_counter(value);
    }

    /// Finishes all work. A tick then takes `period` nanoseconds, and the driver says so.
    pub fn change_period(&self, period: f32) {
        self.power_down(Duration::ZERO);
        self.with(|state| {
            state.counter.speed = Some(f64::from(state.config.period / period));
            state.script.stated_period = Some(period);
        });
    }

    /// The CPU's fast counter goes on from `time`, and the operating system's clock as it was.
    pub fn set_cpu_counter(&self, time: Duration) {
        self.with(|state| {
            assert!(state.config.separate_cpu_counter);
            state.cpu.scripted[0].store(time.as_nanos() as u64, Relaxed);
        });
    }
}
