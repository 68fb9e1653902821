//! What a frame or a single-shot recorded, as plain data. Times are nanoseconds on the profiler's
//! clock unless they say otherwise.
#![forbid(unsafe_code)]

mod calls;
mod color;
mod overlap;
mod thread;
mod time;

use std::sync::Arc;

use smallvec::SmallVec;

pub(crate) use calls::{CPU_ONLY, Call, CallState, Calls, NO_PARENT, Placement, QueueTimes};
pub(crate) use color::{NameScan, PALETTE, color_of};
pub(crate) use overlap::Overlap;
pub(crate) use thread::ThreadInfo;
pub(crate) use time::{Time, Times};

/// All that happened from one `end_frame` to the next.
#[derive(Default)]
pub(crate) struct FrameRecord {
    pub number: u64,
    /// When the previous frame ended.
    pub start: Option<u64>,
    pub begun: Option<u64>,
    pub end: u64,
    pub calls: Calls,
    pub compiles: CompileShare,
}

/// The compile work that fell inside one frame.
#[derive(Clone, Default)]
pub(crate) struct CompileShare {
    pub started: u64,
    pub time: u64,
    pub busy: u64,
    /// The few compiles with the most time inside the frame, largest first.
    pub largest: SmallVec<[(Arc<str>, u64); 3]>,
}
