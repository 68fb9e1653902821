//! One thing that a program did, with its numbers looked up.

use std::sync::Arc;

use smallvec::SmallVec;

use super::entries::{Device, Memory, Queue, Resource, Swapchain, Work};
use super::script::{Contents, Name, Script};
use crate::model::kernel::Kernel;
use crate::model::{LossCause, ShaderData, ThreadInfo};

/// Each comes with its time. [`What`](super::entries::What) says what they mean.
#[derive(Clone, Debug)]
pub enum Event {
    Device(Device),
    Period(f32),
    Queue(Queue),
    Submit(Submit),
    Results {
        submit: u64,
        /// Its ticks and its counts.
        words: Result<[Vec<u64>; 2], LossCause>,
    },
    Wait(Wait),
    Acquire,
    Present(Vec<u64>),
    Marker,
    LabelBegin {
        queue: usize,
        name: Arc<Name>,
        color: Option<[u8; 3]>,
    },
    LabelEnd {
        queue: usize,
    },
    Swapchain(Swapchain),
    SwapchainDestroyed(u64),
    ThreadTimes(Vec<(ThreadInfo, Work)>),
    Parked(u64),
    LeftOut,
    Enough,
    Shader(Box<ShaderData>),
    Kernel(Arc<Kernel>),
    TwinMade(u64),
    Note(String),
    Memory(Memory),
    Resources(Vec<Resource>),
    Paused(bool),
    Baseline,
    TimestampCost(u64),
}

#[derive(Clone, Debug, Default)]
pub struct Submit {
    /// How many came before it.
    pub number: u64,
    pub queue: usize,
    pub thread: ThreadInfo,
    pub length: u64,
    pub batches: SmallVec<[Batch; 1]>,
}

#[derive(Clone, Debug, Default)]
pub struct Batch {
    pub scripts: SmallVec<[Arc<Script>; 2]>,
    pub waits_for_semaphore: bool,
}

impl Submit {
    pub fn scripts(&self) -> impl Iterator<Item = &Arc<Script>> {
        self.batches.iter().flat_map(|batch| &batch.scripts)
    }

    /// How many ticks and counts its results have. With none, it gets no results.
    pub fn words(&self) -> [usize; 2] {
        let add =
            |[ticks, counts]: [usize; 2], it: &Arc<Script>| [ticks + it.ticks, counts + it.counts];
        self.scripts().fold([0; 2], add)
    }

    pub fn has_twins(&self) -> bool {
        self.scripts().any(|it| it.has_twins)
    }

    pub fn contents(&self) -> Contents {
        let mut contents = Contents::default();
        self.scripts().for_each(|it| contents.add(&it.contents));
        contents.with_shaders = contents.has_shaders.into();
        contents
    }
}

#[derive(Clone, Debug)]
pub struct Wait {
    pub thread: ThreadInfo,
    pub name: Arc<Name>,
    pub length: u64,
    pub saw_work_end: bool,
    pub gpu_had_work: bool,
    pub gpu_was_done: bool,
    pub is_on_helper: bool,
    pub is_for_display: bool,
}
