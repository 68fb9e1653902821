//! The sections that are open on one thread, and which of them is a new section's parent.

use ash::vk::{self, Handle};

use super::place::{Parent, Place, Scope, Slot};
use crate::loss::LossCause;

#[derive(Clone, Copy)]
struct Open {
    serial: u64,
    /// Null for a CPU-only section.
    cmd: vk::CommandBuffer,
    place: Place,
    /// A frame has begun inside this CPU-only single-shot. The frame's sections are not its own.
    spans_frames: bool,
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
    frame: u64,
    last_serial: u64,
}

impl Stack {
    /// Sections of frames before `frame` are nobody's parent any more.
    #[inline]
    pub(super) fn enter_frame(&mut self, frame: u64) {
        if self.frame != frame {
            self.frame = frame;
            self.open.retain(|open| open.place.scope.job().is_some());
        }
    }

    /// Keeps a long or forgotten single-shot from swallowing the frame that begins in `cmd`.
    pub(super) fn begin_frame(&mut self, cmd: vk::CommandBuffer) {
        self.open
            .retain(|open| open.cmd != cmd || open.place.scope.job().is_none());
        for open in &mut self.open {
            open.spans_frames = open.cmd.is_null() && open.place.scope.job().is_some();
        }
    }

    #[inline(always)]
    pub(super) fn nest(
        &self,
        cmd: vk::CommandBuffer,
        parent: Parent,
        single_shot: bool,
        profiler: u32,
    ) -> Nest {
        match (parent, self.open.last()) {
            (Parent::Innermost, None) => Nest {
                parent: None,
                views: 1,
                in_job_buffer: false,
            },
            (Parent::Innermost, Some(top)) if top.cmd == cmd && !top.spans_frames => Nest {
                parent: Some(top.place),
                views: top.place.views,
                in_job_buffer: !cmd.is_null() && top.place.scope.job().is_some(),
            },
            _ => self.search(cmd, parent, single_shot, profiler),
        }
    }

    fn search(
        &self,
        cmd: vk::CommandBuffer,
        parent: Parent,
        single_shot: bool,
        profiler: u32,
    ) -> Nest {
        let innermost_first = || self.open.iter().rev();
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
                .find(|open| (single_shot || !open.spans_frames) && fits(open.place.scope))
                .map(|open| open.place),
            Parent::Named(id) => {
                let current =
                    id.place.scope.job().is_some() || id.place.scope == Scope::Frame(self.frame);
                let ended = Place::root(
                    Scope::Frame(self.frame),
                    Slot::Dropped(LossCause::ParentEnded),
                );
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
        let views = |place: Option<Place>| place.map_or(1, |place| place.views);
        Nest {
            parent,
            views: views(parent).max(views(in_buffer)),
            in_job_buffer: job_in_buffer.is_some(),
        }
    }

    /// Gives the number by which to find the entry again, which is never 0.
    #[inline]
    pub(super) fn push(&mut self, cmd: vk::CommandBuffer, place: Place) -> u64 {
        self.last_serial += 1;
        let serial = self.last_serial;
        self.open.push(Open {
            serial,
            cmd,
            place,
            spans_frames: false,
        });
        serial
    }

    #[inline]
    pub(super) fn remove(&mut self, serial: u64) {
        if self.open.pop_if(|top| top.serial == serial).is_none() {
            self.remove_buried(serial);
        }
    }

    #[cold]
    fn remove_buried(&mut self, serial: u64) {
        self.open.retain(|open| open.serial != serial);
    }

    pub(super) fn move_to(&mut self, serial: u64, cmd: vk::CommandBuffer) {
        if let Some(open) = self.open.iter_mut().find(|open| open.serial == serial) {
            open.cmd = cmd;
        }
    }
}
