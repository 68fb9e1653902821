//! A GPU profiler for Vulkan programs on `ash`.

mod loss;
mod report;
mod sink;

pub use loss::LossCause;
pub use report::*;
pub use sink::*;
