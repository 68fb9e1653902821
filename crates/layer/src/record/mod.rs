//! Following a command buffer as it is recorded, and adding queries to it.

mod buffers;
mod names;
mod place;
mod recorder;
mod script;
mod writer;

pub use buffers::{Buffer, Buffers};
pub use place::Inside;
pub use recorder::Recorder;
pub use script::{Event, Name, Recorded, Scope, Script};
