//! What a device holds, as plain data.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use ash::vk;

#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    /// In ticks.
    Work(i64),
    Reset(vk::QueryPool, Range<u32>),
    /// It takes one query for each view of the render pass that it is in.
    Timestamp(vk::QueryPool, Range<u32>, vk::PipelineStageFlags),
    /// Like a timestamp, it takes one query for each view.
    BeginQuery(vk::QueryPool, Range<u32>),
    EndQuery,
    /// Vertex, fragment and compute shader invocations.
    Invoke([u64; 3]),
    Copy(QueryCopy),
    /// The word at a byte offset in a buffer gets this value.
    Fill(vk::Buffer, u64, u64),
    BeginPass,
    EndPass,
    SetEvent(vk::Event),
    /// The source and destination stages.
    Barrier(vk::PipelineStageFlags, vk::PipelineStageFlags),
    BeginLabel(String, [f32; 4]),
    EndLabel,
    /// The timestamp that follows reads as this.
    Spoil(u64),
    /// The counter goes on from this value.
    SetCounter(u64),
}

impl Command {
    /// The queries that it uses.
    pub(super) fn queries(&self) -> Option<(vk::QueryPool, &Range<u32>)> {
        match self {
            Self::Reset(pool, range)
            | Self::Timestamp(pool, range, _)
            | Self::BeginQuery(pool, range)
            | Self::Copy(QueryCopy { pool, range, .. }) => Some((*pool, range)),
            _ => None,
        }
    }
}

#[derive(Default)]
pub struct Buffer {
    /// Null if a test has begun it directly.
    pub pool: u64,
    pub family: u32,
    pub protected: bool,
    /// Otherwise it is freed once it has run.
    pub reusable: bool,
    pub is_recording: bool,
    pub is_ended: bool,
    /// Its submits that have not run.
    pub pending: u32,
    /// The view count, while it is inside a render pass.
    pub views: Option<u32>,
    pub commands: Vec<Command>,
    /// What the timestamps that are recorded now will read as.
    pub spoiled_sample: Option<u64>,
    pub active_query: Option<Active>,
    /// Its own open labels, or `None` once it has closed one too many.
    pub open_labels: Option<usize>,
}

pub enum Object {
    /// Only its life matters.
    Plain,
    CommandPool {
        family: u32,
        protected: bool,
    },
    Fence {
        signaled: bool,
    },
    Memory {
        kind: u32,
        size: u64,
        mapped: Vec<AtomicU64>,
    },
    Buffer {
        size: u64,
        memory: u64,
        offset: u64,
    },
}

/// How the creation of one pipeline goes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Creation {
    /// The CPU time that it really takes.
    pub time: Duration,
    pub result: vk::Result,
    /// What the driver claims, if it is asked.
    pub feedback: vk::PipelineCreationFeedback,
}

/// What the driver saw of one create info.
#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    pub cache: vk::PipelineCache,
    pub has_allocator: bool,
    pub layout: vk::PipelineLayout,
    pub chain: Vec<vk::StructureType>,
}

/// MoltenVK returns zeros from larger pools.
pub const MAX_POOL_SIZE: u32 = 4_096;

pub struct Pool {
    pub queries: Vec<Query>,
    pub name: Option<String>,
    pub works: bool,
    /// Empty in a pool of timestamps.
    pub counters: vk::QueryPipelineStatisticFlags,
    /// What a cheap device writes in place of `queries`.
    pub ticks: Option<Box<Ticks>>,
}

/// A command that copies timestamps into a buffer.
#[derive(Clone, Debug, PartialEq)]
pub struct QueryCopy {
    pub pool: vk::QueryPool,
    pub range: Range<u32>,
    pub buffer: vk::Buffer,
    pub offset: u64,
    pub stride: u64,
}

#[derive(Clone, Copy, Debug)]
pub enum Query {
    NeverReset,
    Reset,
    Written {
        /// A timestamp in the first place, or the three counters.
        values: [u64; 3],
        hidden_reads: u32,
    },
    /// Taken by a later view of a multiview timestamp. As on lavapipe, it never turns available.
    ExtraView,
}

/// A pool's handle is the address of these.
pub type Ticks = [AtomicU64; MAX_POOL_SIZE as usize];

#[derive(Default)]
pub struct Queue {
    pub handle: vk::Queue,
    pub family: u32,
    pub index: u32,
    pub pending: VecDeque<Step>,
    /// The tick at which all that has run was finished.
    pub finished: u64,
    pub open_labels: usize,
}

#[derive(Clone, Copy)]
pub enum Step {
    /// With the tick at which it was submitted.
    Run(vk::CommandBuffer, u64),
    Signal(vk::Fence),
}

/// The query that has begun in a buffer.
#[derive(Clone, Debug)]
pub struct Active {
    pub pool: vk::QueryPool,
    pub query: u32,
    pub in_render_pass: bool,
}
