//! What kind of device it is, and how its driver behaves.

use std::collections::VecDeque;
use std::time::Duration;

use ash::vk;

use super::{Creation, Driver};

/// What is fixed when the device is made.
#[derive(Clone, Debug)]
pub struct Config {
    pub driver: Driver,
    pub families: Vec<Family>,
    /// The nanoseconds in a tick, as reported. If that is nonsense, a tick really takes one.
    pub period: f32,
    /// The GPU's counter when the device is made.
    pub first_tick: u64,
    /// How much faster than the CPU's clock the GPU's runs, in parts per million.
    pub drift_ppm: f64,
    /// The one clock that can be calibrated.
    pub time_domain: vk::TimeDomainKHR,
    // A function of something that is switched off can be looked up, but not called.
    pub host_query_reset: bool,
    pub debug_utils: bool,
    pub calibrated_timestamps: bool,
    pub creation_feedback: bool,
    pub pipeline_statistics: bool,
    /// Names for which the loader returns null.
    pub missing: &'static [&'static str],
    /// As in Mesa 22.3: once a buffer has closed more labels than it opened, its next one crashes.
    pub fragile_labels: bool,
    /// As on MoltenVK: a pool that is made while so many others work is created without an error,
    /// and gives one value for all of a submit's timestamps.
    pub working_pools: usize,
    /// As on Apple GPUs: a timestamp after work is put off until a barrier, an event or the end.
    pub defers_timestamps: bool,
    /// The CPU's fast counter can be set apart from the operating system's clock. The two then
    /// don't move in one step, so only one thread may use the device.
    pub separate_cpu_counter: bool,
    /// How the driver behaves at first.
    pub script: Script,
}

#[derive(Clone, Copy, Debug)]
pub struct Family {
    pub flags: vk::QueueFlags,
    pub valid_bits: u32,
}

impl Default for Config {
    fn default() -> Self {
        let compute = vk::QueueFlags::COMPUTE | vk::QueueFlags::TRANSFER;
        let families = [
            vk::QueueFlags::GRAPHICS | compute,
            compute,
            vk::QueueFlags::TRANSFER,
        ];
        Self {
            driver: Driver::UNKNOWN,
            families: Vec::from(families.map(|flags| Family {
                flags,
                valid_bits: 64,
            })),
            period: 1.0,
            // Too large for an `f64` to hold to the tick.
            first_tick: (1 << 60) + 12_345,
            drift_ppm: 0.0,
            time_domain: vk::TimeDomainKHR::DEVICE,
            host_query_reset: false,
            debug_utils: true,
            calibrated_timestamps: false,
            creation_feedback: false,
            pipeline_statistics: false,
            missing: &[],
            fragile_labels: false,
            working_pools: usize::MAX,
            defers_timestamps: false,
            separate_cpu_counter: false,
            script: Script::default(),
        }
    }
}

impl Config {
    /// The default device without host query reset, then with it.
    pub fn both_reset_modes() -> [Self; 2] {
        [false, true].map(|host_query_reset| Self {
            host_query_reset,
            ..Self::default()
        })
    }

    /// Gives every family this many valid bits.
    pub fn valid_bits(mut self, bits: u32) -> Self {
        for family in &mut self.families {
            family.valid_bits = bits;
        }
        self
    }

    fn true_period(&self) -> f64 {
        let reported = f64::from(self.period);
        let is_usable = reported.is_normal() && reported > 0.0;
        (if is_usable { reported } else { 1.0 }) / (1.0 + self.drift_ppm * 1e-6)
    }

    pub(super) fn ticks_in(&self, time: Duration) -> u64 {
        (time.as_nanos() as f64 / self.true_period()).round() as u64
    }

    pub(super) fn time_of(&self, ticks: u64) -> Duration {
        Duration::from_nanos((ticks as f64 * self.true_period()).round() as u64)
    }

    /// The bits of the counter that a family has.
    pub(super) fn valid_part(&self, family: usize, value: u64) -> u64 {
        let unused_bits = 64 - self.families[family].valid_bits;
        value & u64::MAX.checked_shr(unused_bits).unwrap_or(0)
    }
}

/// What a test can change while the device runs.
#[derive(Clone, Debug, Default)]
pub struct Script {
    /// How many reads still find a query unavailable after it was written.
    pub availability_delay: u32,
    /// What every timestamp reads as.
    pub every_sample: Option<u64>,
    /// The period that the driver reports, in place of [`Config::period`].
    pub stated_period: Option<f32>,
    pub pool_creation_fails: bool,
    /// Creation fails while so many pools are alive.
    pub most_pools: Option<usize>,
    pub event_creation_fails: bool,
    /// Reads of queries return out-of-memory.
    pub reads_fail: bool,
    /// Reads return device-lost, and running a queue completes its submits without their effects.
    pub device_lost: bool,
    /// The ticks by which calibration disagrees with the queries.
    pub calibration_offset: i64,
    /// The CPU time that a calibration takes. It samples the GPU's clock at the start.
    pub calibration_time: Duration,
    pub calibration_fails: bool,
    /// The outcomes of the next pipelines to be created. Further ones succeed at once.
    pub creations: VecDeque<Creation>,
}
