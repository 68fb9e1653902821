//! One row of a history.

use std::sync::Arc;

use super::facts::NodeFacts;
use super::series::Series;
use crate::model::{CPU_ONLY, Call, CallKind, LossCause, Subject};
use crate::report::SectionKind;

/// The parent of the top-level nodes.
pub(super) const ROOT: u32 = 0;
pub(super) const NO_NODE: u32 = u32::MAX;

/// All that tells a node from others but its name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Key {
    pub parent: u32,
    pub queue: u8,
    kind: CallKind,
}

impl Key {
    pub(super) fn new(parent: u32, call: &Call) -> Self {
        let (queue, kind) = (call.queue, call.kind);
        Self {
            parent,
            queue,
            kind,
        }
    }

    pub(super) fn kind(self) -> SectionKind {
        match (self.queue, self.kind) {
            (CPU_ONLY, CallKind::Wait) => SectionKind::Wait,
            (CPU_ONLY, _) => SectionKind::Cpu,
            _ => SectionKind::Gpu,
        }
    }
}

/// The root's, which no call has.
impl Default for Key {
    fn default() -> Self {
        Self {
            parent: NO_NODE,
            queue: 0,
            kind: CallKind::Context,
        }
    }
}

/// One name under one parent, on one queue.
#[derive(Default)]
pub(super) struct Node {
    pub key: Key,
    /// The index of its first call in the latest list that had it.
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
    /// The arrival that made it. Before that, its index was another node's.
    pub born: u64,
    pub facts: NodeFacts,
    /// What all its calls so far were, and what the latest was.
    pub subject: Option<Box<(Subject, Arc<Subject>)>>,
    /// Siblings form a ring. The root stands for none.
    pub first_child: u32,
    pub before: u32,
    pub after: u32,
}

impl Node {
    /// The arrival of its newest sample or, without one, that before its birth.
    pub(super) fn last_used(&self) -> u64 {
        self.series.arrival.max(self.born.saturating_sub(1))
    }

    pub(super) fn add_subject(&mut self, subject: &Arc<Subject>) {
        match self.subject.as_deref_mut() {
            Some((_, latest)) if Arc::ptr_eq(latest, subject) => {}
            Some((all, latest)) => {
                all.absorb(subject);
                *latest = subject.clone();
            }
            None => self.subject = Some(Box::new(((**subject).clone(), subject.clone()))),
        }
    }

    pub(super) fn has_children(&self) -> bool {
        self.first_child != ROOT
    }

    pub(super) fn color(&self) -> [u8; 3] {
        self.color.unwrap_or(self.name_color)
    }
}
