//! The guard of an open section.

use std::fmt;
use std::rc::Rc;

use ash::vk::{self, Handle};

use super::Switch;
use super::place::{SectionId, Slot};
use super::recorder::Recorder;
use super::stack::NOT_ON_STACK;

/// An open section. Dropping it, or calling [`end`](Self::end), records the section's end.
///
/// It borrows nothing, so it can be stored and ended later, and in any order. It stays on the
/// thread that began it: send its [`id`](Self::id) to others.
///
/// **End it before `end_command_buffer`.** A guard that lives to the end of the function is dropped
/// too late: give it a block of its own, or use [`Profiler::scope`](crate::Profiler::scope).
#[must_use = "a section ends when its guard is dropped; bind it with `let _section = ...`"]
pub struct Section {
    /// `None` if there was nothing to record.
    recorder: Option<Rc<Recorder>>,
    /// Finds the rest in the thread's stack, for as long as the section has an end to record.
    serial: u64,
    /// Where its label is to be closed. Null if it has none.
    label_cmd: vk::CommandBuffer,
}

impl Section {
    pub(crate) const INERT: Self = Self {
        recorder: None,
        serial: NOT_ON_STACK,
        label_cmd: vk::CommandBuffer::null(),
    };

    #[inline]
    pub(super) fn new(recorder: Rc<Recorder>, serial: u64, label_cmd: vk::CommandBuffer) -> Self {
        Self {
            recorder: Some(recorder),
            serial,
            label_cmd,
        }
    }

    /// Ends the section, just as dropping it does.
    #[inline]
    pub fn end(self) {}

    /// An id by which sections on other threads, or in secondary command buffers, can name this one
    /// as their [`parent`](crate::SectionOptions::parent).
    pub fn id(&self) -> SectionId {
        let id = self.recorder.as_ref().and_then(|recorder| {
            let mut log = recorder.log.lock();
            let place = log.stack.find(self.serial)?.place;
            Some(SectionId {
                profiler: recorder.recording.id,
                thread: log.thread.id,
                place,
            })
        });
        id.unwrap_or(SectionId::NONE)
    }

    /// Moves the section to another command buffer: it will end there, and sections that begin
    /// there nest in it. This records nothing, so the buffer that it leaves may be ended already.
    /// It has no effect on a CPU-only section.
    ///
    /// # Safety
    /// What was promised of the first buffer for the section's end now holds of `cmd`. Both are
    /// primary command buffers, and go to the same queue in this order or are both thrown away.
    pub unsafe fn continue_in(&mut self, cmd: vk::CommandBuffer) {
        if !self.label_cmd.is_null() {
            self.label_cmd = cmd;
        }
        if let Some(recorder) = &self.recorder
            && let Some(open) = recorder.log.lock().stack.find(self.serial)
            && !open.cmd.is_null()
        {
            open.cmd = cmd;
        }
    }
}

impl Drop for Section {
    #[inline]
    fn drop(&mut self) {
        if let Some(recorder) = self.recorder.take() {
            end(recorder, self.serial, self.label_cmd);
        }
    }
}

fn end(recorder: Rc<Recorder>, serial: u64, label_cmd: vk::CommandBuffer) {
    let recording = &*recorder.recording;
    if recording.mode.get().has(Switch::Destroyed) {
        return;
    }
    if serial != NOT_ON_STACK {
        end_times(&recorder, serial);
    }
    if let Some(labels) = &recording.device.labels
        && !label_cmd.is_null()
    {
        // SAFETY: whoever began the section promised that the buffer is recording where it ends,
        // and the section opened a label.
        unsafe { labels.end(label_cmd) };
    }
}

#[inline(always)]
fn end_times(recorder: &Recorder, serial: u64) {
    let recording = &*recorder.recording;
    let mut log = recorder.log.lock();
    let now = recording.clock.now();
    let open = log.stack.remove(serial);
    let in_time = open.filter(|open| match (open.place.slot, open.place.scope.job()) {
        (Slot::Recorded(index), None) => {
            log.log.end(index, now);
            true
        }
        (Slot::Recorded(index), Some(job)) => recording.end_in_job(job, index, now),
        _ => false,
    });
    drop(log);
    if let Some(open) = in_time.filter(|open| open.end_query.is_some()) {
        // SAFETY: whoever began the section promised that a timestamp is legal where it ends.
        unsafe {
            recording
                .device
                .write_timestamp(open.cmd, open.end_query, open.isolated)
        };
    }
}

impl fmt::Debug for Section {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Section").field(&self.id()).finish()
    }
}
