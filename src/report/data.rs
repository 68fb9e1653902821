//! The averaged tree, and the frame times around it.

use std::time::Duration;

use super::{Hitch, PipelineReport};
use crate::model::LossCause;

/// Everything that the profiler knows, as plain data.
///
/// `Display` prints it as a table. With the feature `serde` it serializes to the JSON format that
/// the manual describes.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// Whether the profiler was measuring when the report was made.
    pub state: ProfilerState,
    /// The frames taken in since the start.
    pub frames: u64,
    /// The times of whole frames.
    pub frame: FrameStats,
    /// The GPU frame times of the queues that [`add_queue`](crate::Profiler::add_queue) added.
    pub queues: Vec<QueueReport>,
    /// The top-level sections of frames, in recording order.
    pub sections: Vec<SectionReport>,
    /// The top-level single-shot sections, in recording order.
    pub single_shots: Vec<SectionReport>,
    /// Pipeline compiles.
    pub pipelines: PipelineReport,
    /// The worst few hitches, worst first.
    pub hitches: Vec<Hitch>,
    /// What was not measured since the start. It is empty when all is well.
    pub lost: Vec<Loss>,
}

impl Report {
    /// Finds a section of the frame tree by its path of names, such as `&["scene", "shadows"]`.
    pub fn section(&self, path: &[&str]) -> Option<&SectionReport> {
        find(&self.sections, path)
    }

    /// Finds a single-shot section, or one nested in it, by its path of names.
    pub fn single_shot(&self, path: &[&str]) -> Option<&SectionReport> {
        find(&self.single_shots, path)
    }
}

fn find<'a>(siblings: &'a [SectionReport], path: &[&str]) -> Option<&'a SectionReport> {
    let (name, rest) = path.split_first()?;
    let section = siblings.iter().find(|section| section.name == *name)?;
    if rest.is_empty() {
        Some(section)
    } else {
        find(&section.children, rest)
    }
}

/// Whether the profiler measures.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ProfilerState {
    /// It does, or did until it was destroyed.
    #[default]
    Enabled,
    /// It was switched off with [`set_enabled`](crate::Profiler::set_enabled).
    Disabled,
    /// The crate was built without its feature `enabled`.
    CompiledOut,
}

/// Statistics of one time over the window. Percentiles are by nearest rank, so each is a time that
/// was measured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// The newest sample.
    pub last: Duration,
    /// The arithmetic mean.
    pub mean: Duration,
    /// The shortest sample.
    pub min: Duration,
    /// The longest sample.
    pub max: Duration,
    /// The median.
    pub p50: Duration,
    /// The 95th percentile.
    pub p95: Duration,
    /// The 99th percentile.
    pub p99: Duration,
    /// The number of samples: at least 1.
    pub samples: usize,
}

/// The times of whole frames. Each is `None` if no frame in the window has it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct FrameStats {
    /// From `begin_frame` to `end_frame`.
    pub cpu: Option<Stats>,
    /// From one `end_frame` to the next. The frame rate is one over its mean.
    pub interval: Option<Stats>,
    /// From the first timestamp to the last, on the builder's queue.
    pub gpu: Option<Stats>,
    /// The time covered by at least one section, on the builder's queue.
    pub gpu_busy: Option<Stats>,
}

/// The GPU frame times of one added queue.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct QueueReport {
    /// The name given to [`add_queue`](crate::Profiler::add_queue).
    pub name: String,
    /// From a frame's first timestamp on this queue to its last.
    pub gpu: Option<Stats>,
    /// The time in a frame covered by at least one section on this queue.
    pub gpu_busy: Option<Stats>,
}

/// One path of the tree. Its calls in one frame add up to one sample.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct SectionReport {
    /// The last name of the path.
    pub name: String,
    /// The colour of its debug label, in sRGB.
    pub color: [u8; 3],
    /// The index in [`Report::queues`] of the queue that it last ran on. It is `None` on the
    /// builder's queue and for a CPU-only section.
    pub queue: Option<usize>,
    /// The mean number of calls in the frames in which it ran.
    pub calls: f64,
    /// The share of the window's frames in which it ran, from 0 to 1. It is 0 for a section that
    /// has left the window, whose statistics are then its last run alone, and for single-shots.
    pub frequency: f64,
    /// The time from its last run to the newest frame taken in: zero if it ran in that frame, and
    /// for single-shots.
    pub age: Duration,
    /// The time from its begin to its end on the recording thread.
    pub cpu: Option<Stats>,
    /// The time between its two timestamps.
    pub gpu: Option<Stats>,
    /// The mean GPU time that none of its children cover.
    pub gpu_self: Option<Duration>,
    /// Why its last run gave no time, if it should have given one. A CPU-only section has no GPU
    /// time and no cause.
    pub lost: Option<LossCause>,
    /// The sections nested in it, in recording order.
    pub children: Vec<SectionReport>,
}

/// How often one cause has struck.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Loss {
    /// What went wrong.
    pub cause: LossCause,
    /// The sections, frames or events that it affected.
    pub count: u64,
}

/// One frame of the window, for drawing a graph. See
/// [`update_recent_frames`](crate::Profiler::update_recent_frames).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct RecentFrame {
    /// The number of frames that ended before it.
    pub number: u64,
    /// From the previous `end_frame` to its own.
    pub interval: Option<Duration>,
    /// From its first timestamp to its last, on the builder's queue.
    pub gpu: Option<Duration>,
    /// Its outermost GPU sections on the builder's queue, in recording order.
    pub sections: Vec<RecentSection>,
    /// Whether it was a hitch.
    pub hitch: bool,
    /// The pipeline compiles that started in it.
    pub compiles: u64,
}

/// One section's GPU time in a [`RecentFrame`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct RecentSection {
    /// The colour of its debug label, in sRGB.
    pub color: [u8; 3],
    /// The sum of its calls.
    pub gpu: Duration,
}
