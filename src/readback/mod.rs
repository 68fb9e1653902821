//! Read-back: finding out, without ever waiting, what the GPU wrote and which queries are free.

mod frames;
mod progress;
mod reader;
mod replays;
mod single_shots;
mod timeline;

use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::HashMap;

pub(crate) use frames::FrameTimes;
pub(crate) use timeline::{Stream, Timeline};

use crate::record::{Job, Recording};
use crate::vulkan::Queue;

/// How hard to look for results.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effort {
    /// At the end of a frame: only what is likely to be ready.
    Routine,
    /// Everything that is pending.
    Flush,
    /// The device is done with all our work, so what is missing now is lost.
    Last,
}

#[derive(Default)]
pub(crate) struct Readback {
    /// By queue index.
    lanes: Vec<Lane>,
    reader: reader::Reader,
    /// The frames that were begun and have ended. Submit deadlines count in these, so that a stray
    /// `end_frame` cannot bring one nearer.
    epoch: u64,
    /// Oldest first.
    frames: VecDeque<frames::BoxedFrame>,
    spare_frames: Vec<frames::BoxedFrame>,
    /// The submits of pre-recorded buffers in the open frame.
    open_runs: Vec<replays::Run>,
    replays: HashMap<u64, replays::Replay>,
    forgotten_replays: Vec<u64>,
    single_shots: VecDeque<Job>,
}

/// What is in flight on one queue.
struct Lane {
    queue: Arc<Queue>,
    progress: progress::Progress,
    pending_frames: usize,
    begun: bool,
    /// The end of the queries that the frame being collected has used.
    used: u32,
}

impl Readback {
    pub(crate) fn add_queue(&mut self, queue: Arc<Queue>) {
        self.lanes.push(Lane {
            queue,
            progress: progress::Progress::default(),
            pending_frames: 0,
            begun: false,
            used: 0,
        });
    }

    /// # Safety
    /// The device is done with every query and event, and none is used again.
    pub(crate) unsafe fn destroy(&mut self, recording: &Recording) {
        for lane in std::mem::take(self).lanes {
            // SAFETY: the same contract.
            unsafe { lane.queue.destroy(&recording.device) };
        }
    }
}
