//! Following a command buffer as it is recorded, and adding queries to it.

mod buffers;
mod recorder;
mod script;
mod writer;

pub use buffers::{Buffer, Buffers};
pub use recorder::{Inside, Recorder};
pub use script::{Event, Name, Recorded, Scope, Script};
