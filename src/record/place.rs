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
    pub(super) place: Place,
}

impl SectionId {
    /// The id of a section that began while the profiler was idle.
    pub(super) const NONE: Self = Self {
        profiler: 0,
        place: Place::root(Owner::Frame(0), Err(None)),
    };
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Parent {
    Innermost,
    Root,
    Named(SectionId),
}

/// What a section belongs to. A pre-recorded buffer is recorded as a single-shot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Owner {
    Frame(u64),
    CpuSingleShot(u64),
    GpuSingleShot(u64),
}

impl Owner {
    #[inline]
    pub(super) fn is_frame(self) -> bool {
        matches!(self, Self::Frame(_))
    }
}

/// Tells a call from all others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct CallKey {
    pub batch: u64,
    pub index: u32,
}

/// Why a section has no call. There is no cause if measuring was off.
pub(super) type Unrecorded = Option<LossCause>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Place {
    pub owner: Owner,
    pub call: Result<CallKey, Unrecorded>,
    pub level: Level,
}

impl Place {
    pub(super) const fn root(owner: Owner, call: Result<CallKey, Unrecorded>) -> Self {
        let level = Level {
            depth: 1,
            ..Level::ABOVE_ROOTS
        };
        Self { owner, call, level }
    }
}

/// What a section hands down to its children.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Level {
    /// 1 at the top.
    pub depth: u16,
    /// The queries that each timestamp takes.
    pub views: u8,
    /// It, or a section around it, asked for pipeline statistics.
    pub in_statistics: bool,
}

impl Level {
    pub(super) const ABOVE_ROOTS: Self = Self {
        depth: 0,
        views: 1,
        in_statistics: false,
    };

    #[inline(always)]
    pub(super) fn child(self, views: u8) -> Self {
        Self {
            depth: self.depth.saturating_add(1),
            views: self.views.max(views),
            ..self
        }
    }
}
