//! Tools for the device: its functions, its queries and its clock. Recording and read-back both use
//! them, and they know nothing of either.
#![allow(missing_docs, reason = "none of it is public API")]

mod clock_check;
mod device;
mod events;
mod feedback;
mod functions;
mod headroom;
mod labels;
mod pools;
mod queries;
mod query_set;
mod queue;
mod quirks;
mod ticks;
mod timeline;

pub(crate) use clock_check::UsualScale;
pub use clock_check::{ClockCheck, Scale};
pub(crate) use device::Device;
pub(crate) use feedback::{CreateInfo, Feedback};
pub(crate) use headroom::{Headroom, Peak, Room};
pub(crate) use queries::{Counters, FRAME_MARKS, Queries, Reset};
pub(crate) use query_set::{Cursor, MAX_VIEWS, Query};
pub(crate) use queue::{Queue, TakenQueries};
pub use quirks::Quirks;
pub use ticks::Ticks;
pub use timeline::{Stream, Timeline};
