//! The times of whole frames, and where the GPU's and the CPU's time went.

use std::time::Duration;

use super::Stats;
use crate::model::{FrameEnd, IdleCause};

/// The times of whole frames. Each is `None` if no frame in the window has it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct FrameStats {
    /// What ends a frame. A report or recording of version 0.2 may not say.
    pub ends_at: Option<FrameEnd>,
    /// How many of those ends come in one frame, if unlike work follows a fixed cycle.
    pub cycle: Option<usize>,
    /// Under `--every`, how many of the frames were timed on the GPU. Their times stand for all, so
    /// the GPU's totals are estimates.
    pub timed: Option<u64>,
    /// From `begin_frame` to `end_frame`. Under the layer, the work of the frame's busiest thread.
    pub cpu: Option<Stats>,
    /// From one `end_frame` to the next. The frame rate is one over its mean.
    pub interval: Option<Stats>,
    /// From the timestamp of `begin_frame` to the frame's last, on the builder's queue. Under the
    /// layer, the work of the main queue.
    pub gpu: Option<Stats>,
    /// The time covered by at least one section, on the builder's queue.
    pub gpu_busy: Option<Stats>,
    /// Under the layer, the time in which any queue worked.
    pub gpu_all_queues: Option<Stats>,
    /// Under the layer, the time in which no queue worked.
    pub gpu_idle: Option<Stats>,
    /// The mean interval of the slowest 1% of the frames. Only a whole run of 100 frames has it.
    pub slowest_percent: Option<Duration>,
    /// The same for the slowest 0.1%, which needs 1,000 frames.
    pub slowest_permille: Option<Duration>,
    /// What holds the frame back, judged by the two times below against the mean interval.
    pub bound: Bound,
    /// Why, if that is neither side.
    pub slack: Option<Slack>,
    /// The mean time a frame in which the GPU is known to have worked: in the library, on the queue
    /// that has the most.
    pub gpu_work: Option<Duration>,
    /// The most that this can be, if there is time of which that is not known.
    pub gpu_work_at_most: Option<Duration>,
    /// The mean of the interval less its wait sections, and `None` if there were none. Under the
    /// layer, the mean work of the busiest thread.
    pub cpu_work: Option<Duration>,
}

impl FrameStats {
    /// Whether the user can't change the program, and so needs other advice.
    #[doc(hidden)]
    pub fn is_from_layer(&self) -> bool {
        match self.ends_at {
            Some(end) => end != FrameEnd::Call,
            None => self.cpu.is_none() && self.interval.is_some(),
        }
    }

    #[doc(hidden)]
    pub fn has_steps(&self) -> bool {
        self.ends_at.is_some_and(FrameEnd::makes_steps)
    }

    /// `frame` or `step`.
    #[doc(hidden)]
    pub fn noun(&self) -> &'static str {
        self.ends_at.unwrap_or_default().noun()
    }
}

/// The mean GPU time of a frame that lies in no section, if there is any, and its share.
pub fn outside_sections(gpu: Option<Stats>, busy: Option<Stats>) -> Option<(Duration, f64)> {
    let (gpu, busy) = (gpu?.mean, busy?.mean);
    (gpu > busy).then(|| (gpu - busy, (gpu - busy).div_duration_f64(gpu)))
}

/// What holds the frame back. A side does if its work fills at least 80% of the interval, and the
/// fuller one if both do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Bound {
    /// The GPU.
    Gpu,
    /// The CPU.
    Cpu,
    /// Both have time to spare, as under vsync or a frame limiter.
    Neither,
    /// The figures don't tell: usually because no waits are marked with `wait_section`.
    #[default]
    Unknown,
}

/// The GPU frame times of one added queue.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct QueueReport {
    /// The name given to `Profiler::add_queue`.
    pub name: String,
    /// From a frame's first timestamp on this queue to its last.
    pub gpu: Option<Stats>,
    /// The time in a frame covered by at least one section on this queue.
    pub gpu_busy: Option<Stats>,
}

/// Why neither the GPU nor the CPU is full.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Slack {
    /// The program waits in its acquires and presents.
    Display,
    /// Its submits wait for a semaphore.
    Semaphore,
    /// It sleeps, or is blocked outside Vulkan.
    Sleeping,
    /// The CPU waits while the GPU works, and the GPU while the CPU does.
    TakingTurns,
    /// The figures don't tell, as they never do in the library.
    #[default]
    Unknown,
}

/// The time in which no queue worked, for one cause.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct IdleTime {
    /// Why.
    pub cause: IdleCause,
    /// In each frame.
    pub time: Stats,
}

/// One of the program's threads.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ThreadWork {
    /// The operating system's name for it, or else its number.
    pub name: String,
    /// Its mean CPU time for a frame, less that in Vulkan's waits and in polling.
    pub work: Duration,
}
