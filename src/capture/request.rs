//! What a new section asks for.

use std::sync::Arc;

use ash::vk;

use super::Parent;
use super::facts::StatedFacts;
use crate::gpu::Queue;
use crate::model::{CPU_ONLY, Trial};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Plain,
    SingleShot,
    Prerecorded,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Options {
    pub parent: Parent,
    pub color: Option<[u8; 3]>,
    /// At most [`MAX_VIEWS`](crate::gpu::MAX_VIEWS); 0 if not stated.
    pub views: u8,
    pub isolated: bool,
    pub waits: bool,
    pub statistics: bool,
    pub facts: Option<StatedFacts>,
    pub trial: Option<Trial>,
    pub expected_sections: Option<u32>,
}

impl Options {
    pub(crate) const NONE: Self = Self::none();

    /// Quicker than a copy of the constant, which includes the unused room for facts.
    #[inline]
    pub(crate) const fn none() -> Self {
        Self {
            parent: Parent::Innermost,
            color: None,
            views: 0,
            isolated: false,
            waits: false,
            statistics: false,
            facts: None,
            trial: None,
            expected_sections: None,
        }
    }

    /// Such a section counts even while measuring is off, as others may begin once it is on again
    /// and must reserve a query for each view.
    #[inline]
    pub(crate) fn is_multiview(&self) -> bool {
        self.views > 1
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub kind: Kind,
    pub name: &'a str,
    /// `None` for a CPU-only section.
    pub target: Option<(vk::CommandBuffer, &'a Arc<Queue>)>,
    pub options: &'a Options,
}

impl<'a> Request<'a> {
    #[inline(always)]
    pub(crate) fn plain(cmd: vk::CommandBuffer, queue: &'a Arc<Queue>, name: &'a str) -> Self {
        Self {
            kind: Kind::Plain,
            name,
            target: Some((cmd, queue)),
            options: &Options::NONE,
        }
    }

    /// Null for a CPU-only section.
    #[inline(always)]
    pub(super) fn cmd(&self) -> vk::CommandBuffer {
        self.target
            .map_or(vk::CommandBuffer::null(), |(cmd, _)| cmd)
    }

    #[inline(always)]
    pub(super) fn queue(&self) -> u8 {
        self.target.map_or(CPU_ONLY, |(_, queue)| queue.index)
    }
}
