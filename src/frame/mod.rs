//! What a frame or a single-shot recorded, before it is converted to the model.
#![forbid(unsafe_code)]

mod calls;

pub(crate) use crate::model::{
    CPU_ONLY, NO_PARENT, NameScan, PALETTE, Placement, QueueTimes, ThreadInfo, Time,
};
pub(crate) use calls::{Call, CallState, Calls};

#[derive(Default)]
pub(crate) struct FrameRecord {
    pub number: u64,
    /// When the previous frame ended.
    pub start: Option<u64>,
    pub begun: Option<u64>,
    pub end: u64,
    pub calls: Calls,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Times {
    pub cpu: Time,
    pub gpu: Time,
}

impl Times {
    pub(crate) const fn all(time: Time) -> Self {
        Self {
            cpu: time,
            gpu: time,
        }
    }
}
