//! The averaged tree, and the frame times around it.

use std::collections::BTreeMap;
use std::time::Duration;

use super::section::find;
use super::{
    ExperimentReport, FrameStats, Hitch, IdleTime, KernelReport, MemoryReport, Pacing,
    PipelineReport, QueueReport, SectionReport, StepKind, ThreadWork, WarmUp,
};
use crate::model::{LossCause, Peaks};

/// Everything that the profiler knows, as plain data.
///
/// `Display` prints it as a table. With the feature `serde` it serializes to the JSON format that
/// the manual describes.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// Whether the profiler was measuring when the report was made.
    pub state: ProfilerState,
    /// Whether it covers the whole run, as `Profiler::run_report` does, and not
    /// the window of recent frames.
    pub whole_run: bool,
    /// Where it was measured.
    pub device: DeviceInfo,
    /// What the user said of the run. Only the command fills it in, from a recording's tags.
    pub tags: BTreeMap<String, String>,
    /// Sentences on what to distrust on this device, and what to do about it.
    pub notes: Vec<String>,
    /// The frames taken in since the start.
    pub frames: u64,
    /// The times of whole frames.
    pub frame: FrameStats,
    /// The GPU frame times of the queues that `Profiler::add_queue` added.
    pub queues: Vec<QueueReport>,
    /// Under the layer, the GPU's idle time by its causes.
    pub idle: Vec<IdleTime>,
    /// Under the layer, the few threads that work most, the busiest first.
    pub threads: Vec<ThreadWork>,
    /// A recording of the layer has it, and so does any that the command reads without it.
    pub warm_up: Option<WarmUp>,
    /// The kinds of steps, if there are several, with the one that took the most time first.
    pub step_kinds: Vec<StepKind>,
    /// The top-level sections of frames, in recording order.
    pub sections: Vec<SectionReport>,
    /// The top-level single-shot sections, in recording order.
    pub single_shots: Vec<SectionReport>,
    /// Under `run --count`, the kernels with counts, the one with the most time first.
    #[doc(hidden)]
    pub shaders: Vec<KernelReport>,
    /// Under `run --count`, the device's peaks.
    #[doc(hidden)]
    pub peaks: Option<Peaks>,
    /// The experiments, in the order in which they were made. They cover the whole run.
    pub experiments: Vec<ExperimentReport>,
    /// Pipeline compiles.
    pub pipelines: PipelineReport,
    /// Under the layer, the program's device memory, if it allocated any.
    pub memory: Option<MemoryReport>,
    /// The five worst hitches and the five latest, worst first.
    pub hitches: Vec<Hitch>,
    /// Slow frames that come in a steady rhythm, and so are no hitches.
    pub pacing: Option<Pacing>,
    /// The five worst frames by interval and the five worst by GPU time, worst first. Only a report
    /// of the whole run has them.
    pub worst_frames: Vec<WorstFrame>,
    /// How often a path had to leave the full tree, with its samples, or could not enter it.
    pub paths_dropped: u64,
    /// What was not measured since the start. It is empty when all is well.
    pub lost: Vec<Loss>,
}

impl Report {
    /// What happened, and what this report's reader can do about it.
    #[doc(hidden)]
    pub fn explain(&self, cause: LossCause) -> &'static str {
        match self.frame.is_from_layer() {
            true => cause.explanation_under_the_layer(),
            false => cause.explanation(),
        }
    }

    /// Finds a section of the frame tree by its path of names, such as `&["scene", "shadows"]`.
    /// Of a path that runs on several queues, it gives the row of the queue that was added first.
    pub fn section(&self, path: &[&str]) -> Option<&SectionReport> {
        find(&self.sections, path)
    }

    /// Finds a single-shot section, or one nested in it, by its path of names.
    pub fn single_shot(&self, path: &[&str]) -> Option<&SectionReport> {
        find(&self.single_shots, path)
    }

    /// Finds an experiment by its name. Of several with that name, it gives the latest.
    pub fn experiment(&self, name: &str) -> Option<&ExperimentReport> {
        self.experiments.iter().rfind(|it| it.name == name)
    }
}

/// Where a report was measured. Both names are empty if that is not known.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// The physical device's name.
    pub name: String,
    /// The driver's name and version.
    pub driver: String,
}

/// Whether the profiler measures.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ProfilerState {
    /// It does, or did until it was destroyed.
    #[default]
    Enabled,
    /// It was switched off with `Profiler::set_enabled`.
    Disabled,
    /// The crate was built without its feature `enabled`.
    CompiledOut,
}

/// One of the slowest frames of a run.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct WorstFrame {
    /// The number of frames that ended before it.
    pub frame: u64,
    /// From the previous `end_frame` to its own.
    pub interval: Option<Duration>,
    /// Its GPU time on the builder's queue.
    pub gpu: Option<Duration>,
    /// Its own tree, with one sample for each time. The usual times are in [`Report::sections`].
    pub sections: Vec<SectionReport>,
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
/// `Profiler::update_recent_frames`.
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
