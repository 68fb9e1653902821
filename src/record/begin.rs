//! Beginning a section: deciding where it belongs, and recording its label and first timestamp.

use std::sync::Arc;

use ash::vk;

use super::log::{ForeignParent, ThreadLog};
use super::place::{Parent, Place, Scope, Slot};
use super::recorder::Recorder;
use super::section::{OpenSection, Section};
use super::stack::Nest;
use super::{Recording, Switch};
use crate::frame::{CPU_ONLY, Call, CallState, NO_PARENT, ThreadInfo};
use crate::loss::LossCause;
use crate::vulkan::{Query, Queue};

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

#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub kind: Kind,
    pub name: &'a str,
    /// `None` for a CPU-only section.
    pub target: Option<(vk::CommandBuffer, &'a Arc<Queue>)>,
    pub options: Options,
}

/// A request, with what it inherits.
#[derive(Clone, Copy)]
pub(super) struct NewSection<'a> {
    pub request: Request<'a>,
    pub nest: Nest,
    pub thread: &'a ThreadInfo,
    pub measuring: bool,
}

impl NewSection<'_> {
    #[inline(always)]
    fn views(&self) -> u8 {
        self.nest.views.max(self.request.options.views)
    }

    #[inline(always)]
    pub(super) fn queries(&self) -> u32 {
        2 * u32::from(self.views())
    }

    #[inline(always)]
    pub(super) fn depth(&self) -> u16 {
        self.nest
            .parent
            .map_or(1, |parent| parent.depth.saturating_add(1))
    }

    #[inline(always)]
    pub(super) fn place(&self, scope: Scope, slot: Slot) -> Place {
        Place {
            scope,
            slot,
            thread: self.thread.id,
            depth: self.depth(),
            views: self.views(),
        }
    }

    /// The index of the parent's call, or else what becomes of this section instead of a call.
    #[inline(always)]
    pub(super) fn parent_call(&self, recording: &Recording) -> Result<u32, Slot> {
        match self.nest.parent.map(|parent| parent.slot) {
            None => Ok(NO_PARENT),
            Some(Slot::Recorded(_)) if usize::from(self.depth()) > recording.settings.max_depth => {
                Err(Slot::Dropped(LossCause::DepthLimit))
            }
            Some(Slot::Recorded(index)) => Ok(index),
            Some(unrecorded) => Err(unrecorded),
        }
    }

    #[inline(always)]
    pub(super) fn call(&self, parent: u32, thread: u32, now: u64) -> Call {
        Call {
            cpu_begin: now,
            cpu_end: now,
            gpu_begin: 0,
            gpu_end: 0,
            name_start: 0,
            name_len: 0,
            depth: self.depth(),
            parent,
            thread,
            query: 0,
            views: self.views(),
            queue: self
                .request
                .target
                .map_or(CPU_ONLY, |(_, queue)| queue.index),
            state: CallState::Open,
            lost: None,
            color: self.request.options.color,
        }
    }
}

impl Recording {
    /// It is inlined into the few callers so that their constant options fold away.
    ///
    /// # Safety
    /// If there is a target, the contract of the public method for this kind of section.
    #[inline(always)]
    pub(crate) unsafe fn begin(self: &Arc<Self>, mut request: Request<'_>) -> Section {
        if self.is_over() {
            return Section::INERT;
        }
        let Some(recorder) = Recorder::of_this_thread(self) else {
            return Section::INERT;
        };
        let switches = self.mode.get();
        let cmd = request
            .target
            .map_or(vk::CommandBuffer::null(), |(cmd, _)| cmd);
        request.name = self.limit_name(request.name);

        let mut labelled = false;
        if let Some(labels) = &self.device.labels
            && request.target.is_some()
            && switches.has(Switch::Labels)
        {
            let mut text = recorder.label_text.take();
            // SAFETY: the caller promises that `cmd` is recording.
            unsafe { labels.begin(cmd, request.name, request.options.color, &mut text) };
            recorder.label_text.set(text);
            labelled = true;
        }

        // SAFETY: the same contract.
        let (place, serial, query) =
            unsafe { self.enter(&recorder, request, cmd, switches.has(Switch::Measuring)) };
        if let Some(query) = query {
            // SAFETY: the caller promises that a timestamp is legal here, and submits `cmd` after
            // the reset of the block that this query was claimed from.
            unsafe {
                self.device
                    .write_timestamp(cmd, query, request.options.isolated)
            };
        }
        self.losses.log_new();
        Section::new(OpenSection {
            recorder,
            serial,
            cmd,
            place,
            end_query: query.map(|query| Query {
                index: query.index + u32::from(place.views),
                ..query
            }),
            labelled,
            isolated: request.options.isolated,
        })
    }

    /// Adds the section to its list of calls and to the thread's stack.
    ///
    /// # Safety
    /// As for [`Self::begin`].
    #[inline(always)]
    unsafe fn enter(
        &self,
        recorder: &Recorder,
        request: Request<'_>,
        cmd: vk::CommandBuffer,
        measuring: bool,
    ) -> (Place, u64, Option<Query>) {
        let mut stack = recorder.stack.borrow_mut();
        let mut log = recorder.log.lock();
        let now = self.clock.now();
        stack.enter_frame(log.frame);
        let plain = request.kind == Kind::Plain;
        let nest = stack.nest(cmd, request.options.parent, !plain, self.id);
        let section = NewSection {
            request,
            nest,
            thread: &recorder.thread,
            measuring,
        };
        let (place, query) = if plain
            && nest
                .parent
                .is_none_or(|parent| parent.scope.job().is_none())
        {
            let added = self.add_to_frame(&mut log, &section, now);
            drop(log);
            added
        } else {
            drop(log);
            // SAFETY: the same contract.
            unsafe { self.add_to_job(section) }
        };
        if let Slot::Dropped(cause) = place.slot {
            self.losses.count(cause);
            // Its children will find the entry of its parent, which is too deep as well. Leaving
            // it out keeps the stack bounded.
            if usize::from(place.depth) > self.settings.max_depth + 1
                && matches!(request.options.parent, Parent::Innermost)
            {
                return (place, 0, None);
            }
        }
        (place, stack.push(cmd, place), query)
    }

    #[inline(always)]
    fn add_to_frame(
        &self,
        log: &mut ThreadLog,
        section: &NewSection<'_>,
        now: u64,
    ) -> (Place, Option<Query>) {
        let scope = Scope::Frame(log.frame);
        let name = section.request.name;
        let over_limit = Slot::Dropped(LossCause::SectionLimit);
        let admitted = match section.parent_call(self) {
            _ if !section.measuring => Err(Slot::Skipped),
            Ok(_) if !log.admit(self) => Err(over_limit),
            other => other,
        };
        let mut parent = match admitted {
            Ok(parent) => parent,
            Err(slot) => {
                if slot == over_limit {
                    log.log.calls.note_dropped(name, section.depth());
                }
                return (section.place(scope, slot), None);
            }
        };
        if let Some(place) = section.nest.parent
            && place.thread != section.thread.id
        {
            log.foreign_parents.push(ForeignParent {
                child: log.log.calls.list.len() as u32,
                parent_thread: place.thread,
                parent,
            });
            parent = NO_PARENT;
        }
        let target = section.request.target;
        let queries = target.map(|(_, queue)| log.take_queries(self, queue, section.queries()));
        let (index, query) =
            log.log
                .begin(name, section.call(parent, 0, now), queries, &self.losses);
        (section.place(scope, Slot::Recorded(index)), query)
    }
}
