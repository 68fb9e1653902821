//! Records in, reports out. Nothing here has a device, a clock or a lock.
//!
//! A call finds its node in the `tree`, and is added to that node's `series`. `history` does this
//! for frames and single-shots alike, and `sections` reads it back. `frames` adds what only frames
//! have: their own times, `hitches` and the `worst`.

mod blame;
mod causes;
mod collector;
mod compiles;
mod experiments;
mod facts;
mod frame_times;
mod frames;
mod histogram;
mod history;
mod hitches;
#[cfg(feature = "recording")]
mod kernels;
mod latest;
mod node;
mod overlap;
mod overwrite;
mod pacing;
mod previous;
mod rise;
mod sample;
mod sections;
mod series;
mod stats;
mod step_kinds;
#[cfg(test)]
mod tests;
mod threshold;
mod tree;
mod usage;
mod warm_up;
mod window;
mod worst;

pub use collector::Collector;
pub(crate) use compiles::CompileRates;
pub use histogram::Distribution;
pub use latest::{FrameFigure, LatestFrame, RowSample};
pub use sections::RowLimit;
pub use warm_up::{FoundWarmUp, WarmUpFinder};
