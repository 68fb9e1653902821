//! Pipeline compiles and hitches.

use std::time::Duration;

use super::SectionKind;
use crate::model::Allocations;

/// Pipeline compiles on all threads.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct PipelineReport {
    /// The compiles started since the profiler was built.
    pub total: u64,
    /// Their time, summed over all threads.
    pub total_time: Duration,
    /// Those known to have been found in the pipeline cache.
    pub cache_hits: u64,
    /// The compiles started in the last second.
    pub per_second: f64,
    /// The milliseconds spent compiling in the last second, summed over all threads.
    pub ms_per_second: f64,
    /// The percentage of the last second in which at least one compile was running.
    pub busy_percent: f64,
    /// The slowest few compiles since the start, slowest first.
    pub slowest: Vec<CompileTime>,
}

/// A named compile and a time spent in it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CompileTime {
    /// The name given to the compile.
    pub name: String,
    /// Its whole duration or, in a [`Hitch`], the part that fell inside the frame.
    pub time: Duration,
}

/// A frame that took far longer than those before it, or the slowest of several in a row. `Display`
/// explains it in words.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hitch {
    /// The number of frames that ended before it.
    pub frame: u64,
    /// How many slow frames in a row it stands for: at least 1.
    pub frames: u64,
    /// Which of the frame's times rose.
    pub side: Side,
    /// What explains the most of the rise.
    pub cause: HitchCause,
    /// That time in this frame.
    pub time: Duration,
    /// Its median over the frames before, plus any passes of this frame that run every Nth frame.
    pub median: Duration,
    /// The deepest sections that explain the rise, largest first. Empty if none does.
    pub sections: Vec<Growth>,
    /// The compiles that overlapped the frame most, largest first.
    pub compiles: Vec<CompileTime>,
    /// Under the layer, how long the GPU was idle in this frame.
    pub gpu_idle: Option<Duration>,
    /// Under the layer, how long its busiest thread worked.
    pub cpu_work: Option<Duration>,
    /// Under the layer, its allocations of device memory, if they may have to do with it: they took a
    /// tenth of the rise, or are far more than in the frame before.
    pub allocations: Option<Allocations>,
}

/// Why a frame was slow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum HitchCause {
    /// The GPU worked for longer.
    Gpu,
    /// Pipelines were compiled.
    Compiles,
    /// The CPU worked for longer.
    Cpu,
    /// The CPU waited, and not for slow work on the GPU.
    Wait,
    /// Nothing that was measured explains it.
    #[default]
    Unknown,
}

/// Long frames at even gaps among short ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pacing {
    /// One frame in this many is long.
    pub period: u64,
    /// Which of their times is uneven.
    pub side: Side,
    /// That time in the short ones.
    pub short: Duration,
    /// That time in the long ones.
    pub long: Duration,
}

/// Where a hitch happened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Side {
    /// The frame's interval rose, and its GPU time does not account for that. The CPU worked or
    /// waited for longer: [`Growth::kind`] tells which.
    #[default]
    Cpu,
    /// The frame's GPU time rose on one of its queues.
    Gpu,
}

/// A section that grew in a [`Hitch`], on the hitch's side.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Growth {
    /// Its names, from the top of the tree down.
    pub path: Vec<String>,
    /// Whether it is work or a wait.
    pub kind: SectionKind,
    /// Its time in the hitch.
    pub time: Duration,
    /// Its median over the frames before, which is zero if it usually doesn't run.
    pub median: Duration,
}
