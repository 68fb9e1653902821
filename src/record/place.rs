//! Where a section was recorded: all that its children need to know of it.

use crate::model::LossCause;

/// Names a section as the parent of one on another thread or in a secondary command buffer.
///
/// Get it from [`Section::id`](crate::Section::id) and give it to
/// [`SectionOptions::parent`](crate::SectionOptions::parent). It is good until its frame ends or,
/// in a single-shot, until all the sections of that have ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SectionId {
    /// No profiler has the number 0.
    pub(super) profiler: u32,
    pub(super) thread: u32,
    pub(super) place: Place,
}

impl SectionId {
    /// The id of a section that began while the profiler was idle.
    pub(super) const NONE: Self = Self {
        profiler: 0,
        thread: 0,
        place: Place::root(Scope::Frame(0), Slot::Skipped),
    };
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) enum Parent {
    #[default]
    Innermost,
    Root,
    Named(SectionId),
}

/// The list of calls that a section belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scope {
    Frame(u64),
    /// A CPU-only single-shot.
    CpuJob(u64),
    /// A single-shot or a pre-recorded buffer, with queries of its own.
    GpuJob(u64),
}

impl Scope {
    #[inline]
    pub(super) fn job(self) -> Option<u64> {
        match self {
            Self::Frame(_) => None,
            Self::CpuJob(id) | Self::GpuJob(id) => Some(id),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Slot {
    /// Its index among the calls of its job, or of its thread in this frame.
    Recorded(u32),
    Dropped(LossCause),
    /// Measuring was off.
    Skipped,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Place {
    pub scope: Scope,
    pub slot: Slot,
    /// 1 at the top level.
    pub depth: u16,
    pub views: u8,
}

impl Place {
    pub(super) const fn root(scope: Scope, slot: Slot) -> Self {
        Self {
            scope,
            slot,
            depth: 1,
            views: 1,
        }
    }
}
