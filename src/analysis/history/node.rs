//! One path of a tree, and what is kept of its calls.

use std::sync::Arc;

use crate::model::LossCause;
use crate::model::{CPU_ONLY, Time};

/// The parent of the top-level nodes.
pub(crate) const ROOT: u32 = 0;
pub(crate) const NO_NODE: u32 = u32::MAX;

/// All the calls of one path in one frame, added up.
#[derive(Clone, Copy)]
pub(crate) struct Sample {
    pub node: u32,
    pub calls: u32,
    pub times: Times,
}

#[derive(Clone)]
pub(crate) struct Node {
    pub name: Arc<str>,
    /// [`NO_NODE`] for the root and for a free slot.
    pub parent: u32,
    /// The intake that made it. Older samples with this index were another node's.
    pub born: u64,
    /// The intakes that it was in.
    pub runs: u64,
    pub last: LastRun,
    /// The sibling before it, and its place among the samples, when it was last looked up.
    pub after: u32,
    pub position: u32,
    /// The node of the call that followed one of its own: the first guess for the next time.
    pub(super) next: u32,
    /// The latest intake in which it was looked up, and its latest child in that.
    pub(super) seen: u64,
    pub(super) latest_child: u32,
}

/// The newest frame that a node ran in.
#[derive(Clone, Copy)]
pub(crate) struct LastRun {
    pub when: When,
    /// When its first call began.
    pub began: u64,
    pub sample: Sample,
    pub queue: u8,
    pub color: Option<[u8; 3]>,
    pub lost: Option<LossCause>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct When {
    pub frame: u64,
    pub time: u64,
}

impl Node {
    pub(super) fn new(name: Arc<str>, parent: u32, born: u64) -> Self {
        let last = LastRun {
            when: When::default(),
            began: 0,
            sample: Sample {
                node: NO_NODE,
                calls: 0,
                times: Times::all(Time::UNUSED),
            },
            queue: CPU_ONLY,
            color: None,
            lost: None,
        };
        Self {
            name,
            parent,
            born,
            runs: 0,
            last,
            next: ROOT,
            seen: 0,
            after: NO_NODE,
            position: 0,
            latest_child: NO_NODE,
        }
    }

    pub(crate) fn is_in_use(&self) -> bool {
        self.parent != NO_NODE
    }

    /// The node `id`, then its parent, and so on to the top level.
    pub(crate) fn ancestors(nodes: &[Self], id: u32) -> impl Iterator<Item = &Self> {
        let parent = |node: &&Self| nodes.get(node.parent as usize);
        std::iter::successors(nodes.get(id as usize), parent).filter(|node| node.is_in_use())
    }

    /// Whether a sample of this intake with its index is its own.
    #[inline]
    pub(crate) fn lived_in(&self, intake: u64) -> bool {
        self.born <= intake
    }
}

/// The times of one call, or their sums over several.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Times {
    pub cpu: Time,
    pub gpu: Time,
    /// The GPU time that no child on the same queue covers.
    pub gpu_self: Time,
}

impl Times {
    pub(crate) const fn all(time: Time) -> Self {
        Self {
            cpu: time,
            gpu: time,
            gpu_self: time,
        }
    }

    #[inline]
    pub(crate) fn add(&mut self, other: &Self) {
        self.cpu.add(other.cpu);
        self.gpu.add(other.gpu);
        self.gpu_self.add(other.gpu_self);
    }
}
