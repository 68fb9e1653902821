//! A GPU profiler for Vulkan programs on `ash`.

mod loss;
mod report;
mod sink;

pub use loss::LossCause;
pub use report::*;
pub use sink::*;

#[cfg(test)]
extern crate self as ash_profiler;
#[cfg(all(test, feature = "enabled"))]
#[path = "../tests/simulated/mod.rs"]
mod simulated;
