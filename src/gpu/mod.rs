//! Tools for the device: its functions, its queries and its clock. Capture and read-back both use
//! them, and they know nothing of either.

mod counters;
mod device;
mod events;
mod feedback;
mod functions;
mod headroom;
mod labels;
mod pools;
mod queries;
mod query;
mod query_set;
mod queue;
mod room;

pub(crate) use ash_profiler_core::clock::{ClockCheck, Scale, Stream, Ticks, Timeline, UsualScale};
pub(crate) use ash_profiler_core::quirks::Quirks;
pub(crate) use counters::Counters;
pub(crate) use device::Device;
pub(crate) use feedback::{CreateInfo, Feedback};
pub(crate) use headroom::{Headroom, Peak};
pub(crate) use queries::{FRAME_MARKS, Queries, Reset};
pub(crate) use query::Query;
pub(crate) use query_set::{Cursor, MAX_VIEWS};
pub(crate) use queue::{Queue, TakenQueries};
pub(crate) use room::Room;
