//! One row of a history.

use super::facts::NodeFacts;
use super::series::Series;
use crate::model::{CPU_ONLY, Call, CallKind, LossCause};
use crate::report::SectionKind;

/// The parent of the top-level nodes.
pub(super) const ROOT: u32 = 0;
pub(super) const NO_NODE: u32 = u32::MAX;

/// All that tells a node from others but the bytes of its name.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Key {
    pub parent: u32,
    /// The name's length, the queue and the kind, in one word to compare.
    pub rest: u32,
}

impl Key {
    #[inline(always)]
    pub(super) fn new(parent: u32, call: &Call) -> Self {
        let rest =
            u32::from(call.name_len) | u32::from(call.queue) << 16 | (call.kind as u32) << 24;
        Self { parent, rest }
    }

    pub(super) fn parent(self) -> u32 {
        self.parent
    }

    pub(super) fn queue(self) -> u8 {
        (self.rest >> 16) as u8
    }

    pub(super) fn kind(self) -> SectionKind {
        match self.queue() {
            CPU_ONLY if (self.rest >> 24) as u8 == CallKind::Wait as u8 => SectionKind::Wait,
            CPU_ONLY => SectionKind::Cpu,
            _ => SectionKind::Gpu,
        }
    }
}

/// Enough of a node to tell whether a call is its own. These lie close together, apart from the nodes.
#[derive(Clone, Copy, Default)]
#[repr(C, align(16))]
pub(super) struct Head {
    /// The first 16 bytes of the name, and a mask that has as many as there are.
    pub prefix: [u8; 16],
    pub mask: [u8; 16],
    pub key: Key,
    /// The node of the call that last followed one of its own: the first guess for the next time.
    pub next: u32,
}

/// One name under one parent, on one queue. What every call touches comes first.
#[derive(Default)]
#[repr(C, align(64))]
pub(super) struct Node {
    pub key: Key,
    /// The index of its first call in the latest intake that had it.
    pub first_call: u32,
    /// Of the newest frame that it ran in: its end, and what its calls had.
    pub frame_end: u64,
    pub began: u64,
    pub color: Option<[u8; 3]>,
    pub lost: Option<LossCause>,
    /// It is on the builder's queue, and no node above it is.
    pub outermost: bool,
    pub depth: u16,
    pub series: Series,
    pub name: Box<str>,
    pub name_color: [u8; 3],
    /// The intake that made it. Before that, its index was another node's.
    pub born: u64,
    pub facts: NodeFacts,
    /// Siblings form a ring. The root stands for none.
    pub first_child: u32,
    pub before: u32,
    pub after: u32,
}

impl Head {
    /// Whether a call is its own, as far as 16 bytes from the start of the call's name can tell.
    #[inline(always)]
    pub(super) fn fits(&self, key: Key, name: &[u8; 16]) -> bool {
        self.key == key && std::array::from_fn(|at| name[at] & self.mask[at]) == self.prefix
    }
}

impl Node {
    pub(super) fn has_children(&self) -> bool {
        self.first_child != ROOT
    }

    pub(super) fn color(&self) -> [u8; 3] {
        self.color.unwrap_or(self.name_color)
    }
}
