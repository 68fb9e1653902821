//! Beginning a section: deciding where it belongs, and recording its label and first timestamp.

use std::ops::ControlFlow;
use std::rc::Rc;
use std::sync::Arc;

use ash::vk::{self, Handle};

use super::jobs::NewSection;
use super::log::{ForeignParent, ThreadLog};
use super::place::{Parent, Scope, Slot};
use super::recorder::Recorder;
use super::request::{Kind, Request, Site};
use super::section::Section;
use super::stack::NOT_ON_STACK;
use super::{Recording, Switch};
use crate::frame::NO_PARENT;
use crate::model::LossCause;
use crate::vulkan::Query;

/// A section's serial in its thread's stack, and the query of its first timestamp.
type Entered = (u64, Query);

impl Recording {
    /// It is inlined into its two callers, so that the one with no options pays for none.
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
        let cmd = request.cmd();
        request.name = self.limit_name(request.name);
        if switches.is_labels_only()
            && request.kind == Kind::Plain
            && !request.options.is_multiview()
        {
            // SAFETY: the same contract.
            return unsafe { self.begin_label(recorder, cmd, request.name, request.options.color) };
        }
        if recorder.beginning.replace(true) {
            return Section::INERT;
        }

        let mut log = recorder.log.lock();
        let now = self.clock.now();
        // The one copy of the name serves the label as well.
        let name_start = log.log.calls.push_name(request.name);
        let mut label_cmd = vk::CommandBuffer::null();
        if let Some(labels) = &self.device.labels
            && request.target.is_some()
            && switches.has(Switch::Labels)
        {
            let text = &log.log.calls.names.as_bytes()[name_start..];
            // SAFETY: the caller promises that `cmd` is recording, and `text` is the name and a NUL.
            unsafe { labels.begin(cmd, request.name, text, request.options.color) };
            label_cmd = cmd;
        }

        let measuring = switches.has(Switch::Measuring);
        let (serial, query) = 'entered: {
            let site = match self.usual_site(&log, &request) {
                Some(site) if measuring => site,
                // SAFETY: the same contract.
                _ => match unsafe { self.find_site(&mut log, request, name_start, measuring) } {
                    ControlFlow::Continue(site) => site,
                    ControlFlow::Break(entered) => break 'entered entered,
                },
            };
            self.add_to_frame(&mut log, &request, site, name_start, now)
        };
        drop(log);
        recorder.beginning.set(false);

        if query.is_some() {
            // SAFETY: the caller promises that a timestamp is legal here, and submits `cmd` after
            // the reset of the block that this query was claimed from.
            unsafe {
                self.device
                    .write_timestamp(cmd, query, request.options.isolated)
            };
        }
        self.losses.log_new();
        Section::new(recorder, serial, label_cmd)
    }

    /// Begins a section that is not measured, and so needs neither the lock nor the clock.
    ///
    /// # Safety
    /// `cmd` is null, or is recording both now and when the section ends.
    #[inline(never)]
    unsafe fn begin_label(
        &self,
        recorder: Rc<Recorder>,
        cmd: vk::CommandBuffer,
        name: &str,
        color: Option<[u8; 3]>,
    ) -> Section {
        let Some(labels) = self.device.labels.as_ref().filter(|_| !cmd.is_null()) else {
            return Section::INERT;
        };
        let mut text = recorder.label_text.take();
        text.clear();
        text.extend_from_slice(name.as_bytes());
        text.push(0);
        // SAFETY: the caller promises that `cmd` is recording, and `text` is the name and a NUL.
        unsafe { labels.begin(cmd, name, &text, color) };
        recorder.label_text.set(text);
        self.losses.log_new();
        Section::new(recorder, NOT_ON_STACK, cmd)
    }

    /// A shortcut to what [`Self::find_site`] would say of nearly every section: that it goes in the
    /// frame, under the top of the stack, and is within all limits.
    #[inline(always)]
    fn usual_site(&self, log: &ThreadLog, request: &Request<'_>) -> Option<Site> {
        if request.kind != Kind::Plain
            || !matches!(request.options.parent, Parent::Innermost)
            || log.budget == 0
        {
            return None;
        }
        let views = request.options.views;
        let Some(top) = log.stack.top() else {
            return Some(Site {
                parent: NO_PARENT,
                depth: 1,
                views: views.max(1),
            });
        };
        let (Scope::Frame(_), Slot::Recorded(parent)) = (top.place.scope, top.place.slot) else {
            return None;
        };
        let cmd = request.cmd();
        let fits = (top.cmd == cmd || cmd.is_null())
            && usize::from(top.place.depth) < self.settings.max_depth;
        fits.then_some(Site {
            parent,
            depth: top.place.depth + 1,
            views: views.max(top.place.views),
        })
    }

    /// Gives the section's site in the frame. If it has none, this deals with the section itself.
    ///
    /// # Safety
    /// As for [`Self::begin`].
    #[inline(never)]
    unsafe fn find_site(
        &self,
        log: &mut ThreadLog,
        request: Request<'_>,
        name_start: usize,
        measuring: bool,
    ) -> ControlFlow<Entered, Site> {
        let (cmd, options, plain) = (request.cmd(), request.options, request.kind == Kind::Plain);
        let nest = log
            .stack
            .nest(cmd, options.parent, !plain, log.frame, self.id);
        let (place, query) = if plain
            && nest
                .parent
                .is_none_or(|parent| parent.scope.job().is_none())
        {
            let over_limit = Slot::Dropped(LossCause::SectionLimit);
            let (site, nested) = Site::within(&nest, &request, self.settings.max_depth);
            let slot = match nested {
                _ if !measuring => Slot::Skipped,
                Ok(()) if log.has_budget(self) => {
                    return ControlFlow::Continue(link_to_other_thread(log, site, options.parent));
                }
                Ok(()) => over_limit,
                Err(slot) => slot,
            };
            if slot == over_limit {
                log.log.calls.note_dropped(request.name, site.depth);
            }
            (site.place(Scope::Frame(log.frame), slot), Query::NONE)
        } else {
            // SAFETY: the same contract.
            unsafe {
                self.add_to_job(NewSection {
                    request,
                    nest,
                    thread: &log.thread,
                    measuring,
                })
            }
        };
        log.log.calls.names.truncate(name_start);
        if let Slot::Dropped(cause) = place.slot {
            self.losses.count(cause);
        }
        // Its children will find the entry of its parent, which is too deep as well. Leaving it out
        // keeps the stack bounded.
        if usize::from(place.depth) > self.settings.max_depth + 1
            && matches!(options.parent, Parent::Innermost)
        {
            return ControlFlow::Break((NOT_ON_STACK, Query::NONE));
        }
        ControlFlow::Break((log.stack.push(cmd, place, query, options.isolated), query))
    }

    #[inline(always)]
    fn add_to_frame(
        &self,
        log: &mut ThreadLog,
        request: &Request<'_>,
        site: Site,
        name_start: usize,
        now: u64,
    ) -> Entered {
        log.budget -= 1;
        let queries = request
            .target
            .map(|(_, queue)| log.take_queries(self, queue, site.queries()));
        let call = request.call(site, 0, now);
        let (index, query) = log
            .log
            .begin(call, name_start, site.views, queries, &self.losses);
        let place = site.place(Scope::Frame(log.frame), Slot::Recorded(index));
        (
            log.stack
                .push(request.cmd(), place, query, request.options.isolated),
            query,
        )
    }
}

/// The index of a parent on another thread means nothing until the threads' logs are merged.
fn link_to_other_thread(log: &mut ThreadLog, site: Site, parent: Parent) -> Site {
    match parent {
        Parent::Named(id) if id.thread != log.thread.id => {
            log.foreign_parents.push(ForeignParent {
                child: log.log.calls.list.len() as u32,
                parent_thread: id.thread,
                parent: site.parent,
            });
            Site {
                parent: NO_PARENT,
                ..site
            }
        }
        _ => site,
    }
}
