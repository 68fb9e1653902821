//! What a new section asks for, and where it turns out to go.

use std::sync::Arc;

use ash::vk;

use super::place::{Parent, Place, Scope, Slot};
use super::stack::Nest;
use crate::frame::{CPU_ONLY, Call, CallState, NO_PARENT, Time, Times};
use crate::model::LossCause;
use crate::vulkan::Queue;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Plain,
    SingleShot,
    Prerecorded,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Options {
    pub parent: Parent,
    pub color: Option<[u8; 3]>,
    /// At most [`MAX_VIEWS`](crate::vulkan::MAX_VIEWS); 0 if not stated.
    pub views: u8,
    pub isolated: bool,
}

impl Options {
    /// Such a section goes on the stack even while measuring is off, as its children may begin
    /// once it is on again and must reserve a query for each view.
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
    pub options: Options,
}

impl Request<'_> {
    /// Null for a CPU-only section.
    #[inline(always)]
    pub(super) fn cmd(&self) -> vk::CommandBuffer {
        self.target
            .map_or(vk::CommandBuffer::null(), |(cmd, _)| cmd)
    }

    /// An open call with no name and no queries yet.
    #[inline(always)]
    pub(super) fn call(&self, site: Site, thread: u32, now: u64) -> Call {
        let gpu = self.target.map_or(Time::UNUSED, |_| Time::MISSING);
        Call {
            cpu_begin: now,

            gpu_begin: 0,
            times: Times {
                cpu: Time::MISSING,
                gpu,
            },
            name_start: 0,
            name_len: self.name.len() as u16,
            depth: site.depth,
            parent: site.parent,
            thread,
            query: 0,
            views: 0,
            queue: self.target.map_or(CPU_ONLY, |(_, queue)| queue.index),
            state: CallState::Open,
            lost: None,
            color: self.options.color,
        }
    }
}

/// A new call's position in its tree.
#[derive(Clone, Copy)]
pub(super) struct Site {
    /// The index of the parent's call.
    pub parent: u32,
    pub depth: u16,
    pub views: u8,
}

impl Site {
    /// Also gives what becomes of the section if it can have no call under this parent.
    pub(super) fn within(
        nest: &Nest,
        request: &Request<'_>,
        max_depth: usize,
    ) -> (Self, Result<(), Slot>) {
        let depth = nest
            .parent
            .map_or(1, |parent| parent.depth.saturating_add(1));
        let parent = match nest.parent.map(|parent| parent.slot) {
            None => Ok(NO_PARENT),
            Some(Slot::Recorded(_)) if usize::from(depth) > max_depth => {
                Err(Slot::Dropped(LossCause::DepthLimit))
            }
            Some(Slot::Recorded(index)) => Ok(index),
            Some(unrecorded) => Err(unrecorded),
        };
        let views = nest.views.max(request.options.views);
        (
            Self {
                parent: parent.unwrap_or(NO_PARENT),
                depth,
                views,
            },
            parent.map(drop),
        )
    }

    /// For both of its ends.
    #[inline(always)]
    pub(super) fn queries(self) -> u32 {
        2 * u32::from(self.views)
    }

    #[inline(always)]
    pub(super) fn place(self, scope: Scope, slot: Slot) -> Place {
        Place {
            scope,
            slot,
            depth: self.depth,
            views: self.views,
        }
    }
}
