//! Scenarios on a simulated device, with exact times.
#![cfg(feature = "enabled")]

mod capture;
#[path = "../common/mod.rs"]
mod common;
#[cfg(any(feature = "chrome", feature = "perfetto", feature = "recording"))]
mod killed;
mod logs;
mod rig;

mod between_buffers;
mod building;
mod callbacks;
mod cheap_device;
mod compiles;
mod cpu_counter;
mod cpu_times_off;
mod device_rules;
mod experiments;
mod faults;
mod fragile_labels;
mod frames;
mod frugal_pools;
mod growth;
mod hitches;
mod impossible_ticks;
mod labels;
mod late_results;
mod limits;
mod patterns;
#[cfg(all(
    target_os = "linux",
    any(target_arch = "x86_64", target_arch = "aarch64")
))]
mod paused_threads;
mod periods;
mod pipeline_wrappers;
mod prerecorded;
mod queues;
mod quirks;
mod random_programs;
#[cfg(feature = "recording")]
mod recordings;
mod reports;
mod reset_and_reuse;
mod send_sections;
mod siblings;
mod single_shot_nesting;
mod single_shots;
mod sinks;
mod statistics;
mod stuck_sinks;
mod threads;
mod throughput;
mod ticks;
mod timeline;
#[cfg(any(feature = "chrome", feature = "perfetto"))]
mod traces;
mod tree;
mod whole_frame;

use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngSeed, TestRunner};

/// Checks a property on the same inputs in every run. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` in
/// the environment ask for more, or others.
fn seeded<S: Strategy>(cases: u32, inputs: S, check: impl Fn(S::Value)) {
    let config = proptest::test_runner::contextualize_config(Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    });
    let outcome = TestRunner::new(config).run(&inputs, |input| {
        check(input);
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}
