//! The sections that are open on one thread, and which of them is a new section's parent.

use ash::vk::{self, Handle};

use super::place::{Parent, Place, Scope, Slot};
use crate::model::LossCause;
use crate::vulkan::Query;

/// The serial of a section that has no entry.
pub(super) const NOT_ON_STACK: u64 = 0;

#[derive(Clone, Copy)]
pub(super) struct Open {
    /// What its guard finds it by.
    pub serial: u64,
    /// Null for a CPU-only section.
    pub cmd: vk::CommandBuffer,
    pub place: Place,
    /// [`Query::NONE`] if it writes no timestamps.
    pub end_query: Query,
    pub isolated: bool,
    pub adopts: Adopts,
}

/// Which new sections an open one can be the parent of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Adopts {
    All,
    /// It is a CPU-only single-shot inside which a frame has begun.
    SingleShots,
    /// Its frame has ended, or it is a single-shot whose command buffer has since begun a frame.
    None,
}

/// What a new section takes from those around it.
#[derive(Clone, Copy)]
pub(super) struct Nest {
    pub parent: Option<Place>,
    pub views: u8,
    /// Its command buffer is one that a job is being recorded in.
    pub in_job_buffer: bool,
}

#[derive(Default)]
pub(super) struct Stack {
    open: Vec<Open>,
    last_serial: u64,
}

impl Stack {
    #[inline]
    pub(super) fn top(&self) -> Option<&Open> {
        self.open.last()
    }

    /// The sections of a frame that has ended are nobody's parent, and have no end to record. A view
    /// count still holds for its buffer, unless that is from before `oldest_unsubmitted`.
    #[inline]
    pub(super) fn end_frame(&mut self, oldest_unsubmitted: u64) {
        self.open.retain_mut(|open| {
            let Scope::Frame(frame) = open.place.scope else {
                return true;
            };
            (open.place.slot, open.adopts) = (Slot::Skipped, Adopts::None);
            open.place.views > 1 && frame >= oldest_unsubmitted
        });
    }

    /// Keeps a long or forgotten single-shot from swallowing the frame that begins in `cmd`.
    #[inline]
    pub(super) fn begin_frame(&mut self, cmd: vk::CommandBuffer) {
        self.open.retain_mut(|open| {
            if open.place.scope.job().is_some() {
                if open.cmd.is_null() {
                    open.adopts = Adopts::SingleShots;
                } else if open.cmd == cmd {
                    open.adopts = Adopts::None;
                }
            }
            let has_an_end = matches!(open.place.slot, Slot::Recorded(_));
            open.cmd != cmd || open.adopts != Adopts::None || has_an_end
        });
    }

    /// `frame` is the open frame, and `profiler` the number that its section ids bear.
    pub(super) fn nest(
        &self,
        cmd: vk::CommandBuffer,
        parent: Parent,
        single_shot: bool,
        frame: u64,
        profiler: u32,
    ) -> Nest {
        let adopts = |open: &&Open| {
            open.adopts == Adopts::All || (single_shot && open.adopts == Adopts::SingleShots)
        };
        let innermost_first = || self.open.iter().rev().filter(adopts);
        let in_buffer = innermost_first()
            .find(|open| !cmd.is_null() && open.cmd == cmd)
            .map(|open| open.place);
        // Queries are only good in the buffers that they were set up for, so a CPU section that
        // belongs elsewhere cannot be the parent.
        let fits = |scope: Scope| match in_buffer {
            Some(place) => place.scope == scope,
            None => cmd.is_null() || !matches!(scope, Scope::GpuJob(_)),
        };
        let mut parent = match parent {
            Parent::Root => None,
            Parent::Innermost => innermost_first()
                .filter(|open| cmd.is_null() || open.cmd.is_null() || open.cmd == cmd)
                .map(|open| open.place)
                .find(|place| fits(place.scope)),
            Parent::Named(id) => {
                let current =
                    id.place.scope.job().is_some() || id.place.scope == Scope::Frame(frame);
                let ended = Place::root(Scope::Frame(frame), Slot::Dropped(LossCause::ParentEnded));
                Some(if id.profiler == profiler && current {
                    id.place
                } else {
                    ended
                })
            }
        };
        let job_in_buffer = in_buffer.filter(|place| place.scope.job().is_some());
        if let Some(job) = job_in_buffer
            && parent.is_none_or(|parent| parent.scope != job.scope)
        {
            parent = Some(job);
        }
        let stated_in_buffer = self
            .open
            .iter()
            .filter(|open| open.cmd == cmd)
            .map(|open| open.place);
        Nest {
            parent,
            views: stated_in_buffer
                .chain(parent)
                .fold(1, |most, place| place.views.max(most)),
            in_job_buffer: job_in_buffer.is_some(),
        }
    }

    /// Adds a section whose first timestamp is `query`, and gives its serial.
    #[inline(always)]
    pub(super) fn push(
        &mut self,
        cmd: vk::CommandBuffer,
        place: Place,
        query: Query,
        isolated: bool,
    ) -> u64 {
        self.last_serial += 1;
        let serial = self.last_serial;
        let end_query = Query {
            index: query.index + u32::from(place.views),
            ..query
        };
        self.open.push(Open {
            serial,
            cmd,
            place,
            end_query,
            isolated,
            adopts: Adopts::All,
        });
        serial
    }

    #[inline(always)]
    pub(super) fn remove(&mut self, serial: u64) -> Option<Open> {
        if self.open.last()?.serial != serial {
            self.raise(serial)?;
        }
        self.open.pop()
    }

    /// Brings a section that ends out of order to the top.
    #[cold]
    fn raise(&mut self, serial: u64) -> Option<()> {
        let position = self.open.iter().position(|open| open.serial == serial)?;
        self.open[position..].rotate_left(1);
        Some(())
    }

    pub(super) fn find(&mut self, serial: u64) -> Option<&mut Open> {
        self.open.iter_mut().rfind(|open| open.serial == serial)
    }
}
