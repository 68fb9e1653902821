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

    /// It means nothing for a single-shot.
    #[inline(always)]
    pub(super) fn frame(self) -> u64 {
        let (Self::Frame(number) | Self::CpuSingleShot(number) | Self::GpuSingleShot(number)) =
            self;
        number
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
        let level = Level::ROOT;
        Self { owner, call, level }
    }
}

/// What a section hands down to its children, in one word so that the usual child needs one check and
/// one addition: its depth, then the views beyond the first, then whether it is in a statistics query.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Level(u32);

impl Level {
    pub(super) const ABOVE_ROOTS: Self = Self(0);
    pub(super) const ROOT: Self = Self(1);
    const IN_STATISTICS: u32 = 1 << 24;

    /// 1 at the top.
    #[inline(always)]
    pub(super) fn depth(self) -> u16 {
        self.0 as u16
    }

    /// The queries that each timestamp takes.
    #[inline(always)]
    pub(super) fn views(self) -> u8 {
        (self.0 >> 16) as u8 + 1
    }

    /// Whether it, or a section around it, asked for pipeline statistics.
    pub(super) fn is_in_statistics(self) -> bool {
        self.0 & Self::IN_STATISTICS != 0
    }

    #[inline(always)]
    pub(super) fn in_statistics(self, asked: bool) -> Self {
        Self(self.0 | (u32::from(asked) * Self::IN_STATISTICS))
    }

    pub(super) fn child(self, views: u8) -> Self {
        let views = u32::from(self.views().max(views) - 1);
        Self(self.0 & Self::IN_STATISTICS | views << 16 | u32::from(self.depth().saturating_add(1)))
    }

    /// `had_statistics` says that this level's statistics query is its own, and not one around it.
    pub(super) fn sibling(self, views: u8, had_statistics: bool) -> Self {
        let above = (self.0 - 1) & !(u32::from(had_statistics) * Self::IN_STATISTICS);
        Self(above).child(views)
    }

    /// The level of a child, if that is within `max_depth` and has nothing but a depth.
    #[inline(always)]
    pub(super) fn plain_child(self, max_depth: usize) -> Option<Self> {
        ((self.0 as usize) < max_depth).then(|| Self(self.0 + 1))
    }
}
