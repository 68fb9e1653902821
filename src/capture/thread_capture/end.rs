//! Ending a section, in its batch or apart from it.

use super::ThreadCapture;
use crate::capture::batch::{Ended, Open};
use crate::capture::channel::Message;
use crate::capture::guard::Guard;
use crate::capture::place::Owner;
use crate::capture::stack::Entry;
use crate::capture::{Shared, Switch};

impl ThreadCapture {
    /// # Safety
    /// The section may end in its buffer now.
    #[inline(always)]
    pub(in crate::capture) unsafe fn end(&mut self, shared: &Shared, guard: &mut Guard) {
        let time = guard.cpu_time(shared);
        match self.pop_innermost(shared, guard, |open| open.is_plain) {
            // SAFETY: the mode is unchanged, so the frame is open and the pools live. A plain call
            // has an end query and no extras.
            Some(open) => unsafe { self.end_in_batch(shared, guard, open, time, true) },
            // SAFETY: nothing was popped or recorded, so the section still ends only once.
            None => unsafe { self.end_in_general(shared, guard, time) },
        }
    }

    /// Takes the guard's section, if that is the innermost one and nothing has changed.
    #[inline(always)]
    fn pop_innermost(
        &mut self,
        shared: &Shared,
        guard: &Guard,
        fits: impl Fn(&Open) -> bool,
    ) -> Option<Open> {
        let index = guard.serial.wrapping_sub(self.batch.id);
        let is_it = |open: &mut Open| u64::from(open.index) == index && fits(open);
        (shared.mode.get() == self.mode).then(|| self.batch.open.pop_if(is_it))?
    }

    /// # Safety
    /// The section may end in its buffer now.
    #[inline(always)]
    unsafe fn end_in_batch(
        &mut self,
        shared: &Shared,
        guard: &Guard,
        open: Open,
        time: u64,
        is_plain: bool,
    ) {
        self.batch.calls[open.index as usize].cpu_end = time;
        // SAFETY: `open` came off the batch, which a section leaves when it moves or its frame
        // ends. So `open.cmd` is still its buffer, and its end query is still held.
        unsafe {
            if is_plain || open.end_query().is_some() {
                let isolated = !is_plain && open.isolated;
                (shared.device).write_timestamp(open.cmd, open.end_query(), isolated);
            }
            guard.close_label(shared);
        }
        if self.batch.open.is_empty() {
            self.send_batch();
        }
    }

    /// # Safety
    /// The section may end in its buffer now.
    #[inline(never)]
    pub(super) unsafe fn end_in_general(&mut self, shared: &Shared, guard: &mut Guard, time: u64) {
        // SAFETY: the section is taken from the batch or else from the stack, so just one branch
        // ends it, and each ends the statistics query before the timestamp.
        unsafe {
            if let Some(open) = self.pop_innermost(shared, guard, |_| true) {
                guard.end_extras(shared);
                self.end_in_batch(shared, guard, open, time, false);
            } else {
                self.catch_up(shared);
                let entry = self.take_entry(guard.serial);
                self.end_apart(shared, guard, entry, time);
            }
        }
    }

    /// Ends a section that is in no batch. Without an entry, it has no time to record.
    ///
    /// # Safety
    /// The section may end in its buffer now.
    #[inline]
    pub(in crate::capture) unsafe fn end_apart(
        &mut self,
        shared: &Shared,
        guard: &mut Guard,
        entry: Option<Entry>,
        time: u64,
    ) {
        let mode = shared.mode.get();
        if mode.has(Switch::Destroyed) {
            return;
        }
        // SAFETY: the profiler is not destroyed, so the statistics pool lives.
        unsafe { guard.end_extras(shared) };
        if let Some(entry) = &entry
            && let Ok(call) = entry.place.call
            && match &entry.in_single_shot {
                Some(section) => !section.single_shot.is_closed(),
                None => entry.place.owner == Owner::Frame(mode.frame()),
            }
        {
            if entry.end_query.is_some() {
                // SAFETY: a timestamp is legal here. Its queries are still held, as read-back knows
                // the call to be open.
                unsafe {
                    (shared.device).write_timestamp(guard.cmd, entry.end_query, entry.isolated)
                };
            }
            self.outbox.send(Message::Ended(Ended {
                frame: mode.frame(),
                single_shot: entry
                    .in_single_shot
                    .as_ref()
                    .map(|it| it.single_shot.clone()),
                call,
                time,
                moved_to: guard.moved.then_some(guard.cmd),
            }));
        }
        // SAFETY: `guard.cmd` follows `continue_in`, so it is the buffer that the section ends in.
        unsafe { guard.close_label_with_care(shared, entry.as_ref()) };
    }
}
