//! Beginning any section: finding its place, and adding its call.

use ash::vk::{self, Handle};

use super::ThreadCapture;
use super::next::Predecessor;
use crate::capture::batch::{Detail, Extra, OPEN, Open, RawCall, Role};
use crate::capture::guard::{Guard, UNLISTED};
use crate::capture::place::{Level, Owner, Place};
use crate::capture::placing::{Placed, place};
use crate::capture::stack::Entry;
use crate::capture::{Kind, Parent, Request, Shared, Switch};
use crate::gpu::Query;
use crate::model::{CPU_ONLY, LossCause, NameScan};

impl ThreadCapture {
    /// # Safety
    /// If there is a target, the contract of the public method for this kind of section.
    #[inline(always)]
    pub(in crate::capture) unsafe fn begin(
        &mut self,
        shared: &Shared,
        request: Request<'_>,
    ) -> Guard {
        // SAFETY: it follows no other section, so that contract is all there is to it.
        unsafe { self.begin_after(shared, request, None, None) }
    }

    /// `beside` is its place, if that is not under the innermost section.
    ///
    /// # Safety
    /// As for [`Self::begin`]. `predecessor` has just ended in its buffer.
    #[inline(always)]
    pub(super) unsafe fn begin_after(
        &mut self,
        shared: &Shared,
        request: Request<'_>,
        beside: Option<Placed>,
        predecessor: Option<Predecessor>,
    ) -> Guard {
        if request.options.is_multiview() {
            shared.state_views(request.options.views);
        }
        self.catch_up(shared);
        let is_usual = beside.is_none();
        let placed = match is_usual
            .then(|| self.place_as_usual(shared, &request))
            .flatten()
        {
            Some(level) => Ok(level),
            None if is_usual && request.kind == Kind::Plain && self.mode.is_labels_only() => {
                Err(UNLISTED)
            }
            // SAFETY: nothing has been recorded yet, so the section may still begin in its buffer.
            None => unsafe { self.place_in_general(shared, request, beside) },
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
        unsafe { self.add_call(shared, &request, level, queries, predecessor) }
    }

    /// Copies the name to after the batch's others, and opens the label from that copy.
    ///
    /// # Safety
    /// If there is a target, its buffer is recording.
    #[inline(always)]
    pub(super) unsafe fn open_label(
        &mut self,
        shared: &Shared,
        request: &Request<'_>,
        serial: u64,
    ) -> Guard {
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
        mut beside: Option<Placed>,
    ) -> Result<Level, u64> {
        self.hand_over();
        self.stack.forget_those_ended_elsewhere();
        let (owner, level, cause) = loop {
            // SAFETY: nothing has been recorded yet, so the section may still begin in its buffer.
            let find = || unsafe { place(shared, self.mode, &self.stack, &request) };
            let Placed {
                owner,
                level,
                start,
            } = beside.take().unwrap_or_else(find);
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

    /// Adds an open call to the batch and, if it has `queries`, writes its first timestamp or
    /// shares its predecessor's last.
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
        predecessor: Option<Predecessor>,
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
        if let Some(end) = predecessor.and_then(|it| it.end)
            && queries.is_ok()
            && end.owner == self.batch.owner
        {
            let detail = Detail::BeginsAt(end.position);
            self.batch.extras.push(Extra { index, detail });
            if options.isolated && !end.is_isolated {
                // SAFETY: an isolated section begins outside a render pass.
                unsafe { shared.device.isolate(guard.cmd) };
            }
        } else if queries.is_ok() {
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
            call.cpu_begin = predecessor
                .and_then(|it| it.time)
                .unwrap_or_else(|| shared.clock.now());
        }
        guard
    }
}
