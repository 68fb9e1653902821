//! The averaged tree, and the frame times around it.

use std::time::Duration;

use super::section::find;
use super::{ExperimentReport, Hitch, PipelineReport, SectionReport, Stats};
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
    /// Whether it covers the whole run, as `Profiler::run_report` does, and not
    /// the window of recent frames.
    pub whole_run: bool,
    /// Where it was measured.
    pub device: DeviceInfo,
    /// Sentences on what to distrust on this device, and what to do about it.
    pub notes: Vec<String>,
    /// The frames taken in since the start.
    pub frames: u64,
    /// The times of whole frames.
    pub frame: FrameStats,
    /// The GPU frame times of the queues that `Profiler::add_queue` added.
    pub queues: Vec<QueueReport>,
    /// The top-level sections of frames, in recording order.
    pub sections: Vec<SectionReport>,
    /// The top-level single-shot sections, in recording order.
    pub single_shots: Vec<SectionReport>,
    /// The experiments, in the order in which they were made. They cover the whole run.
    pub experiments: Vec<ExperimentReport>,
    /// Pipeline compiles.
    pub pipelines: PipelineReport,
    /// The five worst hitches and the five latest, worst first.
    pub hitches: Vec<Hitch>,
    /// The five worst frames by interval and the five worst by GPU time, worst first. Only a report
    /// of the whole run has them.
    pub worst_frames: Vec<WorstFrame>,
    /// What was not measured since the start. It is empty when all is well.
    pub lost: Vec<Loss>,
}

impl Report {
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

/// The times of whole frames. Each is `None` if no frame in the window has it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct FrameStats {
    /// From `begin_frame` to `end_frame`.
    pub cpu: Option<Stats>,
    /// From one `end_frame` to the next. The frame rate is one over its mean.
    pub interval: Option<Stats>,
    /// From the timestamp of `begin_frame` to the frame's last, on the builder's queue.
    pub gpu: Option<Stats>,
    /// The time covered by at least one section, on the builder's queue.
    pub gpu_busy: Option<Stats>,
    /// What holds the frame back, judged by the two times below against the mean interval.
    pub bound: Bound,
    /// The mean GPU time a frame, on the queue that has the most.
    pub gpu_work: Option<Duration>,
    /// The mean of the interval less its wait sections. It is `None` if there were no wait sections.
    pub cpu_work: Option<Duration>,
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
