//! The light form of a report, for panels that are drawn again and again.

use std::time::Duration;

use super::{
    ExperimentReport, FrameStats, Hitch, Loss, PipelineReport, ProfilerState, QueueReport,
    SectionKind,
};
use crate::model::LossCause;

/// The window of recent frames, with only the last and the mean time of each section.
///
/// It costs a small part of what a [`Report`](super::Report) does, so a panel can update it in every
/// frame. Its fields mean what the report's do.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Summary {
    /// Whether the profiler was measuring when the summary was made.
    pub state: ProfilerState,
    /// The frames taken in since the start.
    pub frames: u64,
    /// The times of whole frames.
    pub frame: FrameStats,
    /// The GPU frame times of the queues that `Profiler::add_queue` added.
    pub queues: Vec<QueueReport>,
    /// The top-level sections of frames, in recording order.
    pub sections: Vec<SectionSummary>,
    /// The experiments, over the whole run.
    pub experiments: Vec<ExperimentReport>,
    /// Pipeline compiles.
    pub pipelines: PipelineReport,
    /// The five worst hitches and the five latest, worst first.
    pub hitches: Vec<Hitch>,
    /// What was not measured since the start. It is empty when all is well.
    pub lost: Vec<Loss>,
    /// The top-level sections that follow `sections`. Only the overlay's summary leaves any out.
    #[doc(hidden)]
    pub left_out: usize,
}

/// A [`SectionReport`](super::SectionReport) without its percentiles and rates.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct SectionSummary {
    /// The last name of the path.
    pub name: String,
    /// The colour of its debug label, in sRGB.
    pub color: [u8; 3],
    /// The index of its queue in [`Summary::queues`], if it is on an added queue.
    pub queue: Option<usize>,
    /// Whether it is on a queue at all.
    pub kind: SectionKind,
    /// The mean number of calls in the frames in which it ran.
    pub calls: f64,
    /// The share of the window's frames in which it ran, from 0 to 1.
    pub frequency: f64,
    /// Its part of its queue's GPU time, where 1 is all of it.
    pub share: Option<f64>,
    /// The time from its last run to the newest frame taken in.
    pub age: Duration,
    /// The time from its begin to its end on the recording thread.
    pub cpu: Option<Timing>,
    /// The time between its two timestamps.
    pub gpu: Option<Timing>,
    /// The mean GPU time that none of its children cover.
    pub gpu_self: Option<Duration>,
    /// Why its last run gave no time, if it should have given one.
    pub lost: Option<LossCause>,
    /// The sections nested in it, in recording order.
    pub children: Vec<SectionSummary>,
    /// The children that follow `children`.
    #[doc(hidden)]
    pub left_out: usize,
}

/// One time of a [`SectionSummary`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timing {
    /// The newest sample.
    pub last: Duration,
    /// The mean over the window.
    pub mean: Duration,
}
