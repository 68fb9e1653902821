//! Calls that 0.1.0 lacks. That build does what its users had to do in their place.
#![allow(unexpected_cfgs, reason = "`builds.rs` declares the feature")]

use std::hint::black_box;

use ash_profiler::{Profiler, ProfilerBuilder};

pub fn without_cpu_times(builder: ProfilerBuilder) -> ProfilerBuilder {
    #[cfg(not(feature = "released"))]
    let builder = builder.cpu_times(false);
    builder
}

/// Gives a function that keeps one summary up to date, as a panel does.
pub fn summary_updater() -> impl FnMut(&Profiler) {
    let mut summary = Default::default();
    move |profiler| {
        #[cfg(not(feature = "released"))]
        profiler.update_summary(&mut summary);
        #[cfg(feature = "released")]
        profiler.update_report(&mut summary);
        black_box(&summary);
    }
}
