//! What kind of device it is, and how its driver behaves.

use std::collections::VecDeque;
use std::ffi::{CStr, c_void};
use std::sync::Arc;
use std::time::Duration;

use ash::vk;

use super::{Creation, Driver, Rule, Switches};

/// What is fixed when the device is made.
#[derive(Clone, Debug)]
pub struct Config {
    pub driver: Driver,
    pub families: Vec<QueueFamily>,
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
    /// The addresses of functions that a test adds to the driver's, or puts in their place.
    pub added: Vec<(&'static CStr, usize)>,
    /// As in Mesa 22.3: once a buffer has closed more labels than it opened, its next one crashes.
    pub fragile_labels: bool,
    /// As on MoltenVK: a pool that is made while so many others work is created without an error,
    /// and gives one value for all of a submit's timestamps.
    pub working_pools: usize,
    pub defers_timestamps: Deferral,
    /// The ticks of the first unit of work: a workgroup of a dispatch, or a vertex of a draw.
    pub first_unit_ticks: f64,
    /// Those of each further unit.
    pub ticks_per_unit: f64,
    /// The most workgroups along one side of a dispatch.
    pub most_groups: u32,
    /// The ticks that a timestamp takes.
    pub timestamp_ticks: u64,
    /// Work takes up to this share more or less, at random.
    pub noise: f64,
    /// Timestamps show no more ticks than this for one piece of work.
    pub longest_seen_work: u64,
    /// The counter moves in steps of so many ticks.
    pub tick_step: u64,
    /// As on lavapipe: a read waits for all that is submitted.
    pub reads_wait: bool,
    /// The CPU's fast counter can be set apart from the operating system's clock. The two then
    /// don't move in one step, so only one thread may use the device.
    pub separate_cpu_counter: bool,
    /// The CPU's clock is the real one, and what lets time pass really sleeps.
    pub real_time: bool,
    /// A submit has run when it returns, and no CPU time passes for it. Otherwise it runs when the
    /// test says so, or the host waits.
    pub runs_at_once: bool,
    /// For benchmarks: the calls that a section makes check nothing, and do [next to nothing](super::cheap).
    pub cheap: bool,
    /// The rules that may be broken.
    pub waived: &'static [Rule],
    /// A broken rule ends the process, for a test that may not live to drop the device.
    pub aborts: bool,
    /// Without them, the device has its own.
    pub switches: Option<Arc<Switches>>,
    /// How the driver behaves at first.
    pub script: Script,
}

#[derive(Clone, Copy, Debug)]
pub struct QueueFamily {
    pub flags: vk::QueueFlags,
    pub valid_bits: u32,
    /// The ticks by which its counter is ahead of the others'.
    pub ahead: u64,
    /// Nothing to do with queries may be recorded for it, even where Vulkan would allow that.
    pub refuses_queries: bool,
}

impl QueueFamily {
    pub const fn new(flags: vk::QueueFlags, valid_bits: u32) -> Self {
        Self {
            flags,
            valid_bits,
            ahead: 0,
            refuses_queries: false,
        }
    }
}

/// Which timestamps are put off until a barrier, an event, or the end of a pass or of the buffer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Deferral {
    Never,
    /// As on Apple GPUs.
    AfterWork,
    AfterPass,
    InsidePass,
    Anywhere,
    /// All, and once work has begun a barrier doesn't help.
    DespiteBarriers,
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
            families: Vec::from(families.map(|flags| QueueFamily::new(flags, 64))),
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
            added: Vec::new(),
            fragile_labels: false,
            working_pools: usize::MAX,
            defers_timestamps: Deferral::Never,
            first_unit_ticks: 1.0,
            ticks_per_unit: 1.0,
            most_groups: u32::MAX,
            timestamp_ticks: 0,
            noise: 0.0,
            longest_seen_work: u64::MAX,
            tick_step: 1,
            reads_wait: false,
            separate_cpu_counter: false,
            real_time: false,
            runs_at_once: false,
            cheap: false,
            waived: &[],
            aborts: false,
            switches: None,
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

    /// Adds functions to the driver's, or puts them in their place.
    pub fn adding(
        mut self,
        functions: impl IntoIterator<Item = (&'static CStr, *const c_void)>,
    ) -> Self {
        for (name, function) in functions {
            self.added.push((name, function.expose_provenance()));
        }
        self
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

    /// What a family shows of the counter's value.
    pub(super) fn as_shown(&self, family: usize, value: u64) -> u64 {
        let QueueFamily {
            valid_bits, ahead, ..
        } = self.families[family];
        let value = (value - value % self.tick_step).wrapping_add(ahead);
        value & u64::MAX.checked_shr(64 - valid_bits).unwrap_or(0)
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
    /// What the driver adds to that time when it says how far off a calibration may be.
    pub calibration_doubt: Duration,
    pub calibration_fails: bool,
    /// The outcomes of the next pipelines to be created. Further ones succeed at once.
    pub creations: VecDeque<Creation>,
}
