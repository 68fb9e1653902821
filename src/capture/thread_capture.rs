//! One thread's capture for one profiler: a section's way from its begin to its end.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use ash::vk::{self, Handle};

use super::batch::{Batch, Detail, Ended, Extra, OPEN, Open, RawCall, Role};
use super::channel::{Message, Outbox};
use super::guard::{Guard, UNLISTED};
use super::mode::Mode;
use super::place::{Level, Owner, Place};
use super::placing::{Placed, place};
use super::quota::Quota;
use super::stack::{Entry, Stack};
use super::{FrameEnd, Kind, Parent, Request, SectionId, Shared, SingleShot, Switch};
use crate::gpu::Query;
use crate::model::{CPU_ONLY, LossCause, NameScan};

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

    /// Begins a plain section, if it goes under the one before it in its buffer or is a root with
    /// nothing else open, and all that it needs is at hand. Most do, so this shortcut to
    /// [`Self::begin`] is kept free of all else.
    ///
    /// # Safety
    /// As for [`Profiler::section`](crate::Profiler::section).
    #[inline(always)]
    pub(super) unsafe fn begin_usual(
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
    pub(super) unsafe fn begin_label(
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

    /// # Safety
    /// If there is a target, the contract of the public method for this kind of section.
    #[inline(always)]
    pub(super) unsafe fn begin(&mut self, shared: &Shared, request: Request<'_>) -> Guard {
        if request.options.is_multiview() {
            shared.state_views(request.options.views);
        }
        self.catch_up(shared);
        let placed = match self.place_as_usual(shared, &request) {
            Some(level) => Ok(level),
            None if request.kind == Kind::Plain && self.mode.is_labels_only() => Err(UNLISTED),
            // SAFETY: nothing has been recorded yet, so the section may still begin in its buffer.
            None => unsafe { self.place_in_general(shared, request) },
        };
        let level = match placed {
            Ok(level) => level,
            // SAFETY: a section with no call gets only a label, which takes no query.
            Err(serial) => return unsafe { self.open_label(shared, &request, serial) },
        };
        let queries = match request.target {
            Some((_, queue)) => {
                let count = 2 * u32::from(level.views());
                let taken = self
                    .quota
                    .take_timestamps(shared, &self.batch, queue, count);
                taken
                    .inspect_err(|&cause| shared.losses.count(cause))
                    .map_err(Role::Untimed)
            }
            None if request.options.waits => Err(Role::Wait),
            None => Err(Role::Cpu),
        };
        // SAFETY: the queries were just taken for the batch's owner, with two for each view of
        // `level`.
        unsafe { self.add_call(shared, &request, level, queries) }
    }

    /// Copies the name to after the batch's others, and opens the label from that copy.
    ///
    /// # Safety
    /// If there is a target, its buffer is recording.
    #[inline(always)]
    unsafe fn open_label(&mut self, shared: &Shared, request: &Request<'_>, serial: u64) -> Guard {
        let mut guard = Guard::new(shared, request, serial, self.mode);
        self.batch.make_room_for(request.name);
        if let Some(scan) = self.batch.write_name(request.name) {
            let text = &self.batch.names[self.batch.name_bytes..];
            // SAFETY: `write_name` has just put the name and a NUL at the start of `text`.
            unsafe { guard.open_label(shared, request, self.mode, text, scan) };
        }
        guard
    }

    /// Makes room for a section that goes under the one before it, or is a root of the frame with
    /// nothing else open. It is a shortcut to what [`Self::place_in_general`] would do.
    #[inline(always)]
    fn place_as_usual(&mut self, shared: &Shared, request: &Request<'_>) -> Option<Level> {
        if request.kind != Kind::Plain || !matches!(request.options.parent, Parent::Innermost) {
            return None;
        }
        let Some(parent) = self.batch.open.last() else {
            let is_root = self.stack.is_empty() && self.mode.has(Switch::Measuring);
            let started = is_root
                && self.start_batch(shared, Owner::Frame(self.mode.frame()), request) == Ok(true);
            return started.then(|| Level::ABOVE_ROOTS.child(shared.stated_views()));
        };
        let level = parent.level.child(shared.stated_views());
        if usize::from(level.depth()) > shared.settings.max_depth {
            return None;
        }
        if request.target.is_some() && parent.cmd != request.cmd() {
            let joined = self.join_cpu_parent(shared, request.queue(), request.cmd());
            return joined.map(|()| level);
        }
        (self.quota.take_section(shared, &self.batch)).then_some(level)
    }

    /// Lets a GPU section into the batch, if the innermost section is CPU-only and must be its parent.
    #[inline(never)]
    fn join_cpu_parent(
        &mut self,
        shared: &Shared,
        queue: u8,
        cmd: vk::CommandBuffer,
    ) -> Option<()> {
        let Owner::Frame(frame) = self.batch.owner else {
            return None;
        };
        self.batch
            .open
            .last()
            .filter(|parent| parent.cmd.is_null() && self.stack.is_empty())?;
        if self.batch.queue == CPU_ONLY {
            self.outbox.announce_gpu();
            (shared.mode.get().frame() == frame).then(|| self.batch.queue = queue)?;
        }
        (self.batch.queue == queue && self.quota.take_section(shared, &self.batch))
            .then(|| self.batch.note_buffer(cmd))
    }

    /// Starts a batch for the section. If it gets no call, gives its serial on the stack instead.
    ///
    /// # Safety
    /// As for [`Self::begin`].
    #[inline(never)]
    unsafe fn place_in_general(
        &mut self,
        shared: &Shared,
        request: Request<'_>,
    ) -> Result<Level, u64> {
        self.hand_over();
        self.stack.forget_those_ended_elsewhere();
        let (owner, level, cause) = loop {
            // SAFETY: nothing has been recorded yet, so the section may still begin in its buffer.
            let Placed {
                owner,
                level,
                start,
            } = unsafe { place(shared, self.mode, &self.stack, &request) };
            match start {
                Ok(start) => self.batch.start = start,
                Err(cause) => break (owner, level, cause),
            }
            match self.start_batch(shared, owner, &request) {
                Ok(true) => return Ok(level),
                Ok(false) => self.catch_up(shared),
                Err(cause) => {
                    let single_shot = self.batch.start.single_shot.as_deref();
                    shared
                        .limit_of(single_shot)
                        .note_dropped(request.name.as_bytes());
                    // A single-shot waits for every batch that it has counted in.
                    if single_shot.is_some() {
                        self.outbox.send_batch(&mut self.batch);
                        self.batch.id += 1;
                    }
                    self.batch.start = Default::default();
                    break (owner, level, Some(cause));
                }
            }
        };
        if let Some(cause) = cause {
            shared.losses.count(cause);
        }
        // Its children will find its parent, which is too deep as well. That keeps the stack bounded.
        if usize::from(level.depth()) > shared.settings.max_depth + 1
            && matches!(request.options.parent, Parent::Innermost)
        {
            return Err(UNLISTED);
        }
        let (serial, place) = (
            self.batch.id,
            Place {
                owner,
                call: Err(cause),
                level,
            },
        );
        self.batch.id += 1;
        self.stack.insert(serial, Entry::new(request.cmd(), place));
        Err(serial)
    }

    /// Readies the empty batch for its first section. Gives `false` if the frame has just ended.
    #[inline(always)]
    fn start_batch(
        &mut self,
        shared: &Shared,
        owner: Owner,
        request: &Request<'_>,
    ) -> Result<bool, LossCause> {
        let queue = request.queue();
        (self.batch.owner, self.batch.queue) = (owner, queue);
        self.batch.cmd = request.cmd();
        self.quota.turn_to(owner);
        if !self.quota.take_section(shared, &self.batch) {
            return Err(LossCause::SectionLimit);
        }
        if let Owner::Frame(frame) = owner {
            self.outbox.announce(
                frame,
                NameScan::of(request.name.as_bytes()),
                request.target.is_some(),
            );
            if shared.mode.get().frame() != frame {
                self.outbox.withdraw();
                self.batch.start = Default::default();
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Adds an open call to the batch and, if it has `queries`, writes its first timestamp.
    ///
    /// # Safety
    /// If there is a target, the section may begin in its buffer now.
    #[inline(always)]
    unsafe fn add_call(
        &mut self,
        shared: &Shared,
        request: &Request<'_>,
        level: Level,
        queries: Result<(Query, u32), Role>,
    ) -> Guard {
        let (options, views) = (request.options, u32::from(level.views()));
        let (first, query) = queries.unwrap_or((Query::NONE, 0));
        let role = queries.err().unwrap_or(Role::Timed(level.views()));
        let index = self.batch.calls.len() as u32;
        self.batch.calls.push(RawCall {
            cpu_begin: 0,
            cpu_end: OPEN,
            query,
            parent_distance: self
                .batch
                .open
                .last()
                .map_or(0, |parent| index - parent.index),
            name_len: request.name.len() as u16,
            role,
            color: options.color,
        });
        self.batch.open.push(Open {
            cmd: request.cmd(),
            pool: first.pool,
            end_query: first.index + views,
            index,
            level: level.in_statistics(options.statistics && request.target.is_some()),
            isolated: options.isolated,
            is_plain: first.is_some()
                && !(options.isolated || options.statistics || options.is_multiview()),
        });
        // SAFETY: a label takes no query, so it is legal whether or not the section got any.
        let mut guard =
            unsafe { self.open_label(shared, request, self.batch.id + u64::from(index)) };
        self.batch.name_bytes += request.name.len() + 1;
        if queries.is_ok() {
            // SAFETY: a timestamp is legal here, and the buffer is submitted after the reset of the
            // queries that this one was claimed from.
            unsafe {
                shared
                    .device
                    .write_timestamp(guard.cmd, first, options.isolated)
            };
        }
        if options.statistics || options.facts.is_some() || options.trial.is_some() {
            let queue = request
                .target
                .filter(|_| options.statistics && first.is_some());
            // SAFETY: `queue` is `Some` only if the options ask for statistics, which brings in
            // their stricter rules.
            let statistics = queue.and_then(|(_, queue)| unsafe {
                guard.begin_statistics(shared, level, || {
                    self.quota
                        .take_statistics(shared, &self.batch, queue, level.views().into())
                })
            });
            let mut add = |detail| self.batch.extras.push(Extra { index, detail });
            if let Some(facts) = &options.facts {
                facts
                    .iter()
                    .for_each(|(name, count)| add(Detail::Fact(name, count)));
            }
            let rest = [
                options.trial.map(Detail::Trial),
                statistics.map(Some).map(Detail::Statistics),
            ];
            rest.into_iter().flatten().for_each(add);
        }
        if guard.reads_clock
            && let Some(call) = self.batch.calls.last_mut()
        {
            call.cpu_begin = shared.clock.now();
        }
        guard
    }

    /// # Safety
    /// The section may end in its buffer now.
    #[inline(always)]
    pub(super) unsafe fn end(&mut self, shared: &Shared, guard: &mut Guard) {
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
    unsafe fn end_in_general(&mut self, shared: &Shared, guard: &mut Guard, time: u64) {
        // SAFETY: the section is taken from the batch or else from the stack, so just one branch
        // ends it, and each ends the statistics query before the timestamp.
        unsafe {
            if let Some(open) = self.pop_innermost(shared, guard, |_| true) {
                guard.end_extras(shared);
                self.end_in_batch(shared, guard, open, time, false);
            } else {
                self.catch_up(shared);
                let entry = self.take_entry(guard.serial);
                self.end_apart(shared, guard, entry);
            }
        }
    }

    /// Ends a section that is in no batch. Without an entry, it has no time to record.
    ///
    /// # Safety
    /// The section may end in its buffer now.
    #[inline]
    pub(super) unsafe fn end_apart(
        &mut self,
        shared: &Shared,
        guard: &mut Guard,
        entry: Option<Entry>,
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
            let time = guard.cpu_time(shared);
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

    /// Takes a section out of the batch or the stack.
    #[inline]
    fn take_entry(&mut self, serial: u64) -> Option<Entry> {
        if serial == UNLISTED {
            return None;
        }
        if serial >= self.batch.id {
            self.hand_over();
        }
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
