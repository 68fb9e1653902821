//! What a section opens in its command buffer, and must close when it ends, whatever has become of its frame.

use std::sync::Arc;

use ash::vk::{self, Handle};

use super::label::Until;
use super::mode::Mode;
use super::place::Level;
use super::stack::{Adopts, Entry};
use super::{Request, Shared, Switch};
use crate::gpu::Query;
use crate::model::{LossCause, NameScan};

/// The serial of a section that is neither in a batch nor on a stack.
pub(super) const UNLISTED: u64 = 0;

pub(super) struct Guard {
    /// Finds the rest in its thread's batch or stack, for as long as it has an end to record.
    pub serial: u64,
    /// The low bits of the frame in which it began.
    frame: u32,
    /// Where it is to end. Null for a CPU-only section.
    pub cmd: vk::CommandBuffer,
    /// A statistics query of its own is active.
    pub has_statistics: bool,
    pub has_label: bool,
    /// As it stated them.
    pub views: u8,
    pub queue: u8,
    /// It has left the buffer that it began in.
    pub moved: bool,
    pub reads_clock: bool,
}

impl Guard {
    #[inline(always)]
    pub(super) fn new(shared: &Shared, request: &Request<'_>, serial: u64, mode: Mode) -> Self {
        Self {
            serial,
            frame: mode.frame() as u32,
            cmd: request.cmd(),
            has_statistics: false,
            has_label: false,
            views: request.options.views,
            queue: request.queue(),
            moved: false,
            reads_clock: shared.settings.cpu_times || request.options.waits,
        }
    }

    /// # Safety
    /// If there is a target, its buffer is recording. `text` starts with the name and a NUL.
    #[inline(always)]
    pub(super) unsafe fn open_label(
        &mut self,
        shared: &Shared,
        request: &Request<'_>,
        mode: Mode,
        text: &[u8],
        scan: NameScan,
    ) {
        if let Some(labels) = &shared.device.labels
            && request.target.is_some()
            && mode.has(Switch::Labels)
        {
            self.has_label = !shared.barred_buffers.contains(self.cmd, mode.frame());
            match self.has_label {
                // SAFETY: the buffer is recording, and `text` starts with the name and a NUL.
                true => unsafe {
                    labels.begin(self.cmd, request.name, text, scan, request.options.color)
                },
                false => shared.losses.count(LossCause::LabelSkipped),
            }
        }
    }

    /// Gives the position of the query from `take`, and the number of its views.
    ///
    /// # Safety
    /// Unless one of ours is active, a pipeline statistics query may begin in its buffer.
    pub(super) unsafe fn begin_statistics(
        &mut self,
        shared: &Shared,
        level: Level,
        take: impl FnOnce() -> Result<(Query, u32), LossCause>,
    ) -> Option<(u32, u8)> {
        if !level.is_in_statistics() && shared.active_statistics.add(self.cmd) {
            if let Ok((query, position)) = take() {
                self.has_statistics = true;
                shared.active_statistics.set_query(self.cmd, query);
                let flags = vk::QueryControlFlags::empty();
                // SAFETY: no other is active here, and the query is reset along with the timestamps.
                unsafe {
                    (shared.device.raw).cmd_begin_query(self.cmd, query.pool, query.index, flags)
                };
                return Some((position, level.views()));
            }
            shared.active_statistics.remove(self.cmd);
        }
        shared.losses.count(LossCause::NoStatistics);
        None
    }

    /// Whether it has nothing to end but a label, in the buffer and the frame that it began in.
    #[inline(always)]
    pub(super) fn is_only_a_label(&self, shared: &Shared) -> bool {
        self.serial == UNLISTED && !(self.moved || self.views > 1) && {
            let mode = shared.mode.get();
            mode.is_labels_only() && mode.frame() as u32 == self.frame
        }
    }

    #[inline(always)]
    pub(super) fn cpu_time(&self, shared: &Shared) -> u64 {
        if self.reads_clock {
            shared.clock.now()
        } else {
            0
        }
    }

    /// # Safety
    /// If it has a statistics query, the buffer that it leaves is recording.
    pub(super) unsafe fn continue_in(&mut self, shared: &Shared, cmd: vk::CommandBuffer) {
        if self.cmd.is_null() || self.cmd == cmd || shared.mode.get().has(Switch::Destroyed) {
            return;
        }
        if self.has_statistics {
            shared.losses.count(LossCause::NoStatistics);
            // SAFETY: the query is active in this buffer, which is recording.
            unsafe { self.end_statistics(shared) };
        }
        (self.cmd, self.moved) = (cmd, true);
    }

    /// Ends what few sections have. It comes before the timestamp.
    ///
    /// # Safety
    /// The section may end in its buffer now.
    pub(super) unsafe fn end_extras(&mut self, shared: &Shared) {
        if self.views > 1 {
            shared.withdraw_views();
        }
        if self.has_statistics {
            // SAFETY: the query is active in this buffer, which is recording.
            unsafe { self.end_statistics(shared) };
        }
    }

    /// # Safety
    /// Its query is active, and may end in its buffer now.
    unsafe fn end_statistics(&mut self, shared: &Shared) {
        self.has_statistics = false;
        if let Some(Query { pool, index }) = shared.active_statistics.remove(self.cmd) {
            // SAFETY: it began in this buffer, and in this subpass if in any.
            unsafe { shared.device.raw.cmd_end_query(self.cmd, pool, index) };
        }
    }

    /// # Safety
    /// Its buffer is recording, and if that did not open the label, the driver can bear it.
    #[inline(always)]
    pub(super) unsafe fn close_label(&self, shared: &Shared) {
        if let Some(labels) = &shared.device.labels
            && self.has_label
        {
            // SAFETY: the buffer is recording, and the section opened a label on its queue.
            unsafe { labels.end(self.cmd) };
        }
    }

    /// Closes the label of a section that may have moved or outlived its frame.
    ///
    /// # Safety
    /// Its buffer is recording.
    pub(super) unsafe fn close_label_with_care(&self, shared: &Shared, entry: Option<&Entry>) {
        if self.has_label && shared.device.quirks.fragile_labels {
            let frame = shared.mode.get().frame();
            // Such a buffer may have been recorded anew since it opened the label.
            let outlived = match entry.filter(|entry| !entry.place.owner.is_frame()) {
                Some(entry) => entry.adopts == Adopts::None,
                None => frame as u32 != self.frame,
            };
            if outlived {
                return;
            }
            if self.moved {
                let until = match entry.and_then(|entry| entry.in_single_shot.as_ref()) {
                    Some(section) => Until::ReadBack(Arc::downgrade(&section.single_shot)),
                    None => Until::EndOfFrame(frame),
                };
                shared.barred_buffers.add(self.cmd, &until);
            }
        }
        // SAFETY: the buffer is recording. If it did not open the label and the driver minds, it
        // has just been barred from opening another.
        unsafe { self.close_label(shared) };
    }
}
