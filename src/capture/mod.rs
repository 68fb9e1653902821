//! Capture: sections become commands in the user's buffers, and batches of calls for read-back.
//!
//! Nothing here waits for a lock or logs, so a thread that is paused holds up no other.

mod batch;
mod channel;
mod facts;
mod frame;
mod guard;
mod label;
mod limit;
mod mode;
mod place;
mod placing;
mod quota;
mod request;
mod section;
mod shared;
mod single_shot;
mod stack;
mod statistics;
mod this_thread;
mod thread_capture;

pub(crate) use batch::{BatchHeader, Detail, Ended, Extra, OPEN, RawCall, Role};
pub(crate) use channel::{Inbox, Message, UnsentBatch};
pub(crate) use frame::FrameEnd;
pub(crate) use limit::DroppedNames;
pub(crate) use mode::Switch;
pub use place::SectionId;
pub(crate) use place::{CallKey, Parent};
pub(crate) use request::{Kind, Options, Request};
pub use section::{Section, SendSection};
pub(crate) use shared::Shared;
pub(crate) use single_shot::{Path, SingleShot};
pub(crate) use this_thread::{forget_orphans, with_capture, with_capture_if_any};
