//! A GPU profiler for Vulkan programs on `ash`.

mod clock;
mod error;
mod frame;
mod history;
mod lock;
mod loss;
#[cfg(feature = "overlay")]
mod overlay;
mod profiler;
mod readback;
mod record;
mod report;
mod settings;
mod sink;
mod vulkan;

pub use error::Error;
pub use loss::LossCause;
#[cfg(feature = "overlay")]
pub use overlay::{Corner, Overlay, OverlayBuilder, OverlayError};
pub use profiler::{Compile, Prerecorded, Profiler, ProfilerBuilder, SectionOptions};
pub use record::{Section, SectionId};
pub use report::*;
pub use settings::FRAME_DELAY;
pub use sink::*;

/// Without the feature, everything still compiles, and all behind a test of this is dead code.
const ENABLED: bool = cfg!(feature = "enabled");

#[cfg(test)]
extern crate self as ash_profiler;
#[cfg(all(test, feature = "enabled"))]
#[path = "../tests/simulated/mod.rs"]
mod simulated;
