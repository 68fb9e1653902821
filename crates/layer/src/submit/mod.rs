//! Rewriting each submitted batch as our reset, the program's buffers, and our copy.
//!
//! The copy goes to mapped memory, so reading it needs no Vulkan call, and the program's own fences
//! and semaphores cover it.

mod batches;
mod plan;
mod probe;
mod queue;
mod readback;

pub use batches::Batch;
pub use plan::submit;
pub use probe::Probe;
pub use queue::{Queue, QueueInfo};
pub use readback::Readback;
