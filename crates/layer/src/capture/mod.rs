//! Following a command buffer as it is recorded, and adding queries to it.

mod buffers;
mod capturing;
mod names;
mod place;
mod script;
mod tally;
mod writer;

pub use buffers::{Buffer, Buffers};
pub use capturing::Capture;
pub use place::Inside;
pub use script::{Captured, Event, Fact, Name, Scope, Script};
pub use writer::Writer;
