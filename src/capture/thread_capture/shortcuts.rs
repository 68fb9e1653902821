//! Beginning the usual section, which needs nothing that is not at hand.

use ash::vk;

use super::ThreadCapture;
use crate::capture::batch::{Batch, OPEN, Open, RawCall, Role};
use crate::capture::guard::{Guard, UNLISTED};
use crate::capture::place::{Level, Owner};
use crate::capture::{Request, Shared, Switch};
use crate::model::NameScan;

impl ThreadCapture {
    /// Begins a plain section, if it goes under the one before it in its buffer or is a root with
    /// nothing else open, and all that it needs is at hand. Most do, so this shortcut to
    /// [`Self::begin`] is kept free of all else.
    ///
    /// # Safety
    /// As for [`Profiler::section`](crate::Profiler::section).
    #[inline(always)]
    pub(in crate::capture) unsafe fn begin_usual(
        &mut self,
        shared: &Shared,
        request: Request<'_>,
    ) -> Option<Guard> {
        let (cmd, name) = (request.cmd(), request.name);
        if name.len() > shared.settings.max_name_bytes {
            return None;
        }
        let scan = self.batch.write_name(name).filter(|scan| !scan.has_nul)?;
        if !self.quota.has_timed_section()
            || shared.stated_views() > 0
            || !shared.barred_buffers.is_empty()
        {
            return None;
        }
        let index = self.batch.calls.len() as u32;
        let (level, parent) = match self.batch.open.last() {
            Some(parent) if parent.cmd == cmd => (
                parent.level.plain_child(shared.settings.max_depth)?,
                parent.index,
            ),
            Some(_) => return None,
            None => {
                (self.start_root(request.queue(), cmd, scan)).then_some((Level::ROOT, index))?
            }
        };
        // A root is announced before this look at the mode.
        let mode = shared.mode.get();
        let Batch {
            calls,
            open,
            names,
            name_bytes,
            id,
            ..
        } = &mut self.batch;
        if mode != self.mode || calls.len() == calls.capacity() || open.len() == open.capacity() {
            if open.is_empty() {
                self.outbox.withdraw();
            }
            return None;
        }
        let (first, query) = self.quota.take_timed_section();
        calls.push(RawCall {
            cpu_begin: 0,
            cpu_end: OPEN,
            query,
            parent_distance: index - parent,
            name_len: name.len() as u16,
            role: Role::Timed(1),
            color: None,
        });
        open.push(Open {
            cmd,
            pool: first.pool,
            end_query: first.index + 1,
            index,
            level,
            isolated: false,
            is_plain: true,
        });
        let call = calls.last_mut().expect("it has just been added");
        let text = &names[*name_bytes..];
        *name_bytes += name.len() + 1;
        // SAFETY: the buffer is recording, `text` starts with the name and a NUL, a timestamp is legal
        // here, and the buffer is submitted after the reset of the queries that this one was claimed from.
        unsafe {
            if mode.has(Switch::Labels)
                && let Some(labels) = &shared.device.labels
            {
                labels.begin(cmd, name, text, scan, None);
            }
            shared.device.write_timestamp(cmd, first, false);
        }
        if shared.settings.cpu_times {
            call.cpu_begin = shared.clock.now();
        }
        let mut guard = Guard::new(shared, &request, *id + u64::from(index), self.mode);
        guard.has_label = self.mode.has(Switch::Labels);
        Some(guard)
    }

    /// Readies the empty batch for a root of the frame and announces it, if nothing else is open and
    /// the quota is this frame's.
    #[inline(always)]
    fn start_root(&mut self, queue: u8, cmd: vk::CommandBuffer, name: NameScan) -> bool {
        let frame = self.mode.frame();
        (self.batch.owner, self.batch.queue) = (Owner::Frame(frame), queue);
        self.batch.cmd = cmd;
        self.stack.is_empty()
            && self.mode.has(Switch::Measuring)
            && self.quota.is_for(Owner::Frame(frame), queue)
            && self.outbox.try_announce(frame, name, true)
    }

    /// Begins a plain section, if a label is all that it needs.
    ///
    /// # Safety
    /// As for [`Profiler::section`](crate::Profiler::section).
    #[inline(always)]
    pub(in crate::capture) unsafe fn begin_label(
        &mut self,
        shared: &Shared,
        request: Request<'_>,
    ) -> Option<Guard> {
        let is_only_a_label = shared.mode.get() == self.mode
            && self.mode.is_labels_only()
            && self.batch.open.is_empty()
            && request.name.len() <= shared.settings.max_name_bytes;
        // SAFETY: a label takes no query, so it is legal wherever the section is.
        is_only_a_label.then(|| unsafe { self.open_label(shared, &request, UNLISTED) })
    }
}
