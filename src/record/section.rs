//! The guard of an open section.

use std::fmt;
use std::rc::Rc;

use ash::vk::{self, Handle};

use super::Switch;
use super::place::{Place, Scope, SectionId, Slot};
use super::recorder::Recorder;
use crate::vulkan::Query;

/// An open section. Dropping it, or calling [`end`](Self::end), records the section's end.
///
/// It borrows nothing, so it can be stored and ended later, and in any order. It stays on the
/// thread that began it: send its [`id`](Self::id) to others.
///
/// **End it before `end_command_buffer`.** A guard that lives to the end of the function is dropped
/// too late: give it a block of its own, or use [`Profiler::scope`](crate::Profiler::scope).
#[must_use = "a section ends when its guard is dropped; bind it with `let _section = ...`"]
pub struct Section(Option<OpenSection>);

pub(super) struct OpenSection {
    pub recorder: Rc<Recorder>,
    /// Its entry in the thread's stack.
    pub serial: u64,
    /// Null for a CPU-only section.
    pub cmd: vk::CommandBuffer,
    pub place: Place,
    pub end_query: Option<Query>,
    pub labelled: bool,
    pub isolated: bool,
}

impl Section {
    pub(crate) const INERT: Self = Self(None);

    #[inline]
    pub(super) fn new(open: OpenSection) -> Self {
        Self(Some(open))
    }

    /// Ends the section, just as dropping it does.
    #[inline]
    pub fn end(self) {}

    /// An id by which sections on other threads, or in secondary command buffers, can name this one
    /// as their [`parent`](crate::SectionOptions::parent).
    pub fn id(&self) -> SectionId {
        self.0.as_ref().map_or(SectionId::NONE, |open| SectionId {
            profiler: open.recorder.recording.id,
            place: open.place,
        })
    }

    /// Moves the section to another command buffer: it will end there, and sections that begin
    /// there nest in it. This records nothing, so the buffer that it leaves may be ended already.
    /// It has no effect on a CPU-only section.
    ///
    /// # Safety
    /// What was promised of the first buffer for the section's end now holds of `cmd`. Both are
    /// primary command buffers, and go to the same queue in this order or are both thrown away.
    pub unsafe fn continue_in(&mut self, cmd: vk::CommandBuffer) {
        if let Some(open) = self.0.as_mut().filter(|open| !open.cmd.is_null()) {
            open.cmd = cmd;
            open.recorder.stack.borrow_mut().move_to(open.serial, cmd);
        }
    }
}

impl Drop for Section {
    #[inline]
    fn drop(&mut self) {
        if let Some(open) = &self.0 {
            open.end();
        }
    }
}

impl OpenSection {
    fn end(&self) {
        let recording = &*self.recorder.recording;
        self.recorder.stack.borrow_mut().remove(self.serial);
        if recording.mode.get().has(Switch::Destroyed) {
            return;
        }
        let in_time = match (self.place.slot, self.place.scope) {
            (Slot::Recorded(index), Scope::Frame(frame)) => {
                let mut log = self.recorder.log.lock();
                let in_time = log.frame == frame;
                if in_time {
                    log.log.end(index, recording.clock.now());
                }
                in_time
            }
            (Slot::Recorded(index), Scope::CpuJob(job) | Scope::GpuJob(job)) => {
                recording.end_in_job(job, index)
            }
            _ => false,
        };
        if let Some(query) = self.end_query.filter(|_| in_time) {
            // SAFETY: whoever began the section promised that a timestamp is legal where it ends.
            unsafe {
                recording
                    .device
                    .write_timestamp(self.cmd, query, self.isolated)
            };
        }
        if let Some(labels) = recording.device.labels.as_ref().filter(|_| self.labelled) {
            // SAFETY: the same promise says that `cmd` is recording, and this section opened a label.
            unsafe { labels.end(self.cmd) };
        }
    }
}

impl fmt::Debug for Section {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Section").field(&self.id()).finish()
    }
}
