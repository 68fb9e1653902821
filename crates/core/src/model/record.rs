//! The records that the collector and the sinks take in. A run is nothing but a stream of them.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::{
    Calls, ExperimentSetup, FrameEnd, LossTotals, MemoryChange, Peaks, ResourceReport, ShaderData,
    ThreadInfo, Usage,
};

#[derive(Clone, Debug, PartialEq)]
pub enum Record {
    /// It comes before all else, and again whenever it changes.
    Setup(Arc<Setup>),
    /// It comes before the experiment's trials, and again to start it afresh.
    Experiment(Arc<ExperimentSetup>),
    /// A frame has just ended. Its [`Record::Frame`] follows once the GPU is done with it. Before the
    /// first compile there is no need to send it.
    FrameEnd {
        number: u64,
        time: u64,
    },
    Frame(Box<FrameRecord>),
    SingleShot(Box<Calls>),
    CompileStart {
        /// No other compile has it.
        id: u64,
        name: Arc<str>,
        pipelines: u64,
        time: u64,
    },
    CompileEnd(Box<CompileEnd>),
    /// The counts since the start.
    Losses(Box<LossTotals>),
    /// The statistics of frames start afresh, with the frame of this number.
    Reset {
        first_frame: u64,
    },
    /// The statistics of single-shots start afresh.
    ClearSingleShots,
    Shader(Box<ShaderData>),
    Memory(Box<MemoryChange>),
    /// The largest so far, the largest first.
    Resources(Vec<ResourceReport>),
    Async {
        track: String,
        category: String,
        name: String,
        time: Range<u64>,
    },
    Counter {
        name: String,
        time: u64,
        value: f64,
    },
}

impl Record {
    /// Roughly the memory that it holds.
    pub fn bytes(&self) -> usize {
        let contents = match self {
            Self::Frame(frame) => size_of::<FrameRecord>() + frame.calls.bytes(),
            Self::SingleShot(calls) => size_of::<Calls>() + calls.bytes(),
            Self::CompileStart { name, .. } => name.len(),
            Self::CompileEnd(end) => size_of::<CompileEnd>() + end.name.len(),
            Self::Shader(data) => data.bytes(),
            Self::Memory(_) => size_of::<MemoryChange>(),
            Self::Resources(list) => list
                .iter()
                .map(|it| {
                    size_of_val(it) + it.about.len() + it.name.as_ref().map_or(0, String::len)
                })
                .sum(),
            Self::Losses(_) => size_of::<LossTotals>(),
            Self::Async {
                track,
                category,
                name,
                ..
            } => track.len() + category.len() + name.len(),
            Self::Counter { name, .. } => name.len(),
            Self::Setup(_)
            | Self::Experiment(_)
            | Self::FrameEnd { .. }
            | Self::Reset { .. }
            | Self::ClearSingleShots => 0,
        };
        2 * size_of::<Self>() + contents
    }
}

/// What is known of the device and its queues.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Setup {
    pub device: String,
    pub driver: String,
    pub peaks: Option<Peaks>,
    /// Sentences on what to distrust on this device.
    pub notes: Vec<String>,
    /// The queues' names, by index.
    pub queues: Vec<Arc<str>>,
    pub frame_end: FrameEnd,
    /// How many of those ends come in one frame. It is 0 where nothing was cut into frames.
    pub cycle: usize,
    /// The layer timed one frame in this many.
    pub every: Option<u64>,
}

/// All that happened from one `end_frame` to the next.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FrameRecord {
    pub number: u64,
    /// When the previous frame ended. The first has none, nor has one after a pause in measuring.
    pub start: Option<u64>,
    pub begun: Option<u64>,
    pub end: u64,
    /// How much of the interval went on the profiler's own read-back, which is not the program's work.
    pub reading: u64,
    pub calls: Calls,
    /// Only the layer measures it.
    pub usage: Option<Usage>,
    /// The collector fills it in, if it was told of the frame's end.
    pub compiles: CompileShare,
}

impl FrameRecord {
    pub(crate) fn interval(&self) -> Option<u64> {
        self.start.map(|start| self.end.saturating_sub(start))
    }

    /// On the builder's queue, once the collector has filled it in.
    pub(crate) fn gpu_span(&self) -> Option<u64> {
        self.calls.queue_times(0)?.span
    }
}

/// The compile work that fell inside one frame.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CompileShare {
    pub started: u64,
    pub time: u64,
    pub busy: u64,
    /// The few compiles with the most time inside the frame, largest first.
    pub largest: SmallVec<[(Arc<str>, u64); 3]>,
}

/// A finished compile, or one call that created several pipelines.
#[derive(Clone, Debug, PartialEq)]
pub struct CompileEnd {
    pub id: u64,
    pub name: Arc<str>,
    pub thread: ThreadInfo,
    pub time: Range<u64>,
    pub pipelines: u64,
    /// The pipelines that the driver declined to compile, which were counted at the start.
    pub declined: u64,
    pub cache_hits: u64,
    /// Whether the cache had all of it, if that is known.
    pub cache_hit: Option<bool>,
}
