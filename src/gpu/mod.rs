//! Tools for the device: its functions, its queries and its clock. Recording and read-back both use
//! them, and they know nothing of either.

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

pub(crate) use ash_profiler_core::clock::{ClockCheck, Scale, Stream, Ticks, Timeline, UsualScale};
pub(crate) use ash_profiler_core::quirks::Quirks;
pub(crate) use device::Device;
pub(crate) use feedback::{CreateInfo, Feedback};
pub(crate) use headroom::{Headroom, Peak, Room};
pub(crate) use queries::{Counters, FRAME_MARKS, Queries, Reset};
pub(crate) use query_set::{Cursor, MAX_VIEWS, Query};
pub(crate) use queue::{Queue, TakenQueries};
