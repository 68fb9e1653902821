//! One thread's capture for one profiler: its batch and its open sections. The modules have a
//! section's way from its begin to its end.

mod begin;
mod end;
mod next;
mod shortcuts;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use ash::vk::{self, Handle};

use super::batch::Batch;
use super::channel::{Message, Outbox};
use super::guard::UNLISTED;
use super::mode::Mode;
use super::place::Owner;
use super::quota::Quota;
use super::stack::{Entry, Stack};
use super::{FrameEnd, SectionId, Shared, SingleShot, Switch};

pub(crate) struct ThreadCapture {
    /// The mode that all below is up to date with.
    mode: Mode,
    batch: Batch,
    stack: Stack,
    quota: Quota,
    outbox: Outbox,
}

impl ThreadCapture {
    pub(super) fn new(shared: &Shared) -> Self {
        static CAPTURES: AtomicU64 = AtomicU64::new(0);
        Self {
            mode: shared.mode.get(),
            batch: Batch::new(CAPTURES.fetch_add(1, Relaxed) << 40 | 1),
            stack: Stack::default(),
            quota: Quota::new(Owner::CpuSingleShot(0)),
            outbox: Outbox::new(shared.new_inboxes.clone()),
        }
    }

    /// Finds a section on the stack, where it is put if it is in the batch.
    #[inline]
    fn entry(&mut self, serial: u64) -> Option<&Entry> {
        if serial == UNLISTED {
            return None;
        }
        if serial >= self.batch.id {
            self.hand_over();
        }
        self.stack.get(serial)
    }

    #[inline]
    fn take_entry(&mut self, serial: u64) -> Option<Entry> {
        self.entry(serial)?;
        self.stack.remove(serial)
    }

    pub(super) fn id(&mut self, shared: &Shared, serial: u64) -> Option<SectionId> {
        let profiler = shared.id;
        let in_batch = self
            .batch
            .open
            .iter()
            .rfind(|open| self.batch.serial_of(open) == serial);
        if let Some(open) = in_batch.filter(|_| self.batch.owner.is_frame()) {
            let place = self.batch.place_of(open);
            self.batch.is_referred_to = true;
            return Some(SectionId { profiler, place });
        }
        if in_batch.is_some() {
            self.hand_over();
        }
        let Entry {
            place,
            in_single_shot,
            ..
        } = self.stack.get(serial)?;
        if let (Ok(key), Some(section)) = (place.call, in_single_shot) {
            shared.named_sections.add(key, section);
        }
        Some(SectionId {
            profiler,
            place: *place,
        })
    }

    /// The single-shot of the section that has just begun.
    pub(super) fn single_shot(&self, serial: u64) -> Option<Arc<SingleShot>> {
        self.batch
            .open
            .last()
            .filter(|open| self.batch.serial_of(open) == serial)?;
        self.batch.start.single_shot.clone()
    }

    pub(super) fn continue_in(&mut self, serial: u64, cmd: vk::CommandBuffer) -> Option<()> {
        // Sections in `cmd` must find it, even if the batch has another section there.
        self.hand_over();
        let mut entry = self.stack.remove(serial)?;
        if !entry.cmd.is_null() {
            entry.cmd = cmd;
        }
        self.stack.insert(serial, entry);
        Some(())
    }

    /// Gives a section's entry to a guard that can leave the thread. A copy stays while `alive` does.
    pub(super) fn send(&mut self, serial: u64, alive: &Arc<()>) -> Option<Entry> {
        let entry = self.take_entry(serial)?;
        let sent = Some(Arc::downgrade(alive));
        self.stack.insert(
            serial,
            Entry {
                sent,
                ..entry.clone()
            },
        );
        Some(entry)
    }

    /// Hands the batch over as it is. Its open sections go on the stack.
    #[inline]
    pub(crate) fn hand_over(&mut self) {
        if !self.batch.open.is_empty() {
            for (serial, entry) in self.batch.open_entries() {
                self.stack.insert(serial, entry);
            }
            self.send_batch();
        }
    }

    #[inline(never)]
    fn send_batch(&mut self) {
        if let Some(single_shot) = &self.batch.start.single_shot {
            single_shot.note_demand();
        }
        self.outbox.send_batch(&mut self.batch);
    }

    #[inline(always)]
    pub(super) fn catch_up(&mut self, shared: &Shared) {
        let mode = shared.mode.get();
        if mode != self.mode {
            self.change_mode(shared, mode);
        }
    }

    #[cold]
    fn change_mode(&mut self, shared: &Shared, mode: Mode) {
        let before = std::mem::replace(&mut self.mode, mode);
        let frame_ended = before.frame() != mode.frame();
        let switched = before.has(Switch::Measuring) != mode.has(Switch::Measuring);
        if ((frame_ended || switched) && self.batch.owner.is_frame()) || mode.has(Switch::Destroyed)
        {
            self.hand_over();
        }
        if frame_ended {
            self.stack.end_frame();
            if self.batch.open.is_empty() && shared.is_oversized(self.outbox.capacity() / 2) {
                self.outbox.shrink();
                self.batch = Batch::new(self.batch.id);
            }
        }
    }

    /// Tells this thread's open sections that a frame begins in `cmd`.
    pub(crate) fn begin_frame(&mut self, cmd: vk::CommandBuffer) {
        self.hand_over_single_shot();
        if !self.stack.is_empty() {
            self.stack.begin_frame(cmd);
        }
    }

    pub(crate) fn hand_over_single_shot(&mut self) {
        if !self.batch.owner.is_frame() {
            self.hand_over();
        }
    }

    pub(crate) fn send_message(&mut self, message: Message) {
        self.outbox.send(message);
    }

    pub(crate) fn end_frame(&mut self, shared: &Shared, frame: FrameEnd) {
        self.catch_up(shared);
        self.outbox.send(Message::FrameEnd(frame));
    }
}
