//! The Vulkan objects and calls that recording and read-back share.

mod block;
mod device;
mod feedback;
mod headroom;
mod labels;
mod pools;
mod queue;
mod ticks;

pub(crate) use block::{Block, Cursor, MAX_VIEWS, Query};
pub(crate) use device::Device;
pub(crate) use feedback::{CreateInfo, Feedback};
pub(crate) use pools::{Pools, RangeSize};
pub(crate) use queue::Queue;
pub(crate) use ticks::Ticks;
