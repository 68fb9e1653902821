//! The guards of open sections.

use std::fmt;
use std::rc::Rc;
use std::sync::Arc;

use ash::vk;

use super::guard::Guard;
use super::stack::Entry;
use super::this_thread::{self, Local};
use super::thread_capture::ThreadCapture;
use super::{Kind, Options, Parent, Request, SectionId, Shared, SingleShot};
use crate::gpu::Queue;
use crate::model::LossCause;

/// An open section. Dropping it, or calling [`end`](Self::end), records the section's end.
///
/// It borrows nothing, so it can be stored and ended later, and in any order. It stays on the
/// thread that began it: send its [`id`](Self::id) to others, or turn it [`into_send`](Self::into_send).
///
/// **End it before `end_command_buffer`.** A guard that lives to the end of the function is dropped
/// too late: give it a block of its own, or use [`Profiler::scope`](crate::Profiler::scope).
#[must_use = "a section ends when its guard is dropped; bind it with `let _section = ...`"]
pub struct Section(Option<(Rc<Local>, Guard)>);

impl Section {
    pub(crate) const INERT: Self = Self(None);

    /// Begins a plain section by the quickest way that will do. Each has a function of its own,
    /// so that it pays for nothing that only the next needs.
    ///
    /// # Safety
    /// As for [`Profiler::section`](crate::Profiler::section).
    #[inline]
    pub(crate) unsafe fn begin_plain(
        shared: &Arc<Shared>,
        queue: &Arc<Queue>,
        cmd: vk::CommandBuffer,
        name: &str,
    ) -> Self {
        let mode = shared.mode.get();
        if mode.is_idle() {
            return Self::INERT;
        }
        // One call and not two keeps this small enough to be inlined into the program.
        let begin = match mode.is_labels_only() {
            true => Self::begin_by_shortcut::<true>,
            false => Self::begin_by_shortcut::<false>,
        };
        // SAFETY: the mode only picks which shortcut is tried first. Both get `cmd` unchanged, and
        // fall back to the general way.
        unsafe { begin(shared, queue, cmd, name) }
    }

    /// # Safety
    /// As for [`Self::begin_plain`].
    #[inline(never)]
    unsafe fn begin_by_shortcut<const LABELS_ONLY: bool>(
        shared: &Arc<Shared>,
        queue: &Arc<Queue>,
        cmd: vk::CommandBuffer,
        name: &str,
    ) -> Self {
        let request = Request::plain(cmd, queue, name);
        let open = this_thread::latest(shared).and_then(|local| {
            let mut capture = local.capture.try_borrow_mut().ok()?;
            // SAFETY: the request has no options, so at most a label and one timestamp go into
            // `cmd`, and the capture is this thread's own for this profiler.
            let guard = unsafe {
                match LABELS_ONLY {
                    true => capture.begin_label(shared, request)?,
                    false => capture.begin_usual(shared, request)?,
                }
            };
            drop(capture);
            Some((local, guard))
        });
        match open {
            Some(open) => Self(Some(open)),
            // SAFETY: a shortcut that fails has recorded nothing.
            None => unsafe { Self::begin_any_plain(shared, queue, cmd, name) },
        }
    }

    /// # Safety
    /// As for [`Self::begin_plain`].
    #[inline(never)]
    unsafe fn begin_any_plain(
        shared: &Arc<Shared>,
        queue: &Arc<Queue>,
        cmd: vk::CommandBuffer,
        name: &str,
    ) -> Self {
        // SAFETY: a plain request has no barrier, statistics query or reset, which would rule out a
        // render pass.
        unsafe { Self::begin(shared, Request::plain(cmd, queue, name)) }
    }

    /// It is inlined into its two callers, so that the one with no options pays for none.
    ///
    /// # Safety
    /// If there is a target, the contract of the public method for this kind of section.
    #[inline(always)]
    pub(crate) unsafe fn begin(shared: &Arc<Shared>, mut request: Request<'_>) -> Self {
        if shared.is_over() {
            return Self::INERT;
        }
        let Some(local) = this_thread::local(shared) else {
            shared.losses.count(LossCause::ThreadExiting);
            return Self::INERT;
        };
        request.name = shared.limit_name(request.name);
        // SAFETY: the profiler is not over, so its pools live. Only the name has changed in the
        // request.
        let guard = unsafe { local.capture.borrow_mut().begin(shared, request) };
        Self(Some((local, guard)))
    }

    /// Ends the section, just as dropping it does.
    #[inline]
    pub fn end(self) {}

    /// Ends the section and begins its sibling, which this guard then stands for. The two share one
    /// timestamp, so N passes in a row take N + 1 in place of 2N.
    ///
    /// ```no_run
    /// # fn record(profiler: &ash_profiler::Profiler, cmd: ash::vk::CommandBuffer) {
    /// let mut pass = unsafe { profiler.section(cmd, "shadows") };
    /// // Record the shadows.
    /// unsafe { pass.next("scene") };
    /// // Record the scene.
    /// pass.end();
    /// # }
    /// ```
    ///
    /// The sibling has the same parent, command buffer and view count, and is in the same frame,
    /// single-shot or pre-recorded buffer. That of a CPU-only section is CPU-only. It has no other
    /// options, unless it begins with [`SectionOptions::next`](crate::SectionOptions::next). A guard
    /// that began while the profiler was idle stays so.
    ///
    /// # Safety
    /// The section may end here, and what [`Profiler::section`](crate::Profiler::section) asks holds
    /// for the sibling, in the buffer that the section ends in.
    #[inline]
    pub unsafe fn next(&mut self, name: &str) {
        if self.0.is_some() {
            // SAFETY: a sibling without options may begin wherever a section may end.
            unsafe { self.next_with(name, Options::none()) };
        }
    }

    pub(crate) fn is_of(&self, shared: &Arc<Shared>) -> bool {
        (self.0.as_ref()).is_some_and(|(local, _)| Arc::ptr_eq(&local.shared, shared))
    }

    /// # Safety
    /// As for [`SectionOptions::next`](crate::SectionOptions::next).
    pub(crate) unsafe fn next_with(&mut self, name: &str, mut options: Options) {
        let Some((local, guard)) = self.0.as_mut().filter(|(local, _)| !local.shared.is_over())
        else {
            return;
        };
        let shared = &local.shared;
        (options.parent, options.views) = (Parent::Innermost, options.views.max(guard.views));
        let request = Request {
            kind: Kind::Plain,
            name: shared.limit_name(name),
            // A CPU-only section has the number of no queue.
            target: (shared.queues.get(guard.queue.into())).map(|queue| (guard.cmd, queue)),
            options: &options,
        };
        // SAFETY: the profiler is not over, and the request is for the guard's own buffer and queue.
        unsafe { local.capture.borrow_mut().next(shared, guard, request) };
    }

    /// An id by which sections on other threads, or in secondary command buffers, can name this one
    /// as their [`parent`](crate::SectionOptions::parent).
    pub fn id(&self) -> SectionId {
        let id = self.with_capture(|shared, capture, guard| capture.id(shared, guard.serial));
        id.unwrap_or(SectionId::NONE)
    }

    /// Moves the section to another command buffer: it will end there, and sections that begin
    /// there nest in it. It has no effect on a CPU-only section.
    ///
    /// # Safety
    /// - What was promised of the first buffer for the section's end now holds of `cmd`. Both are
    ///   primary command buffers, and go to the same queue in this order or are both thrown away.
    /// - The buffer that it leaves may be ended already, unless the section asked for
    ///   [`statistics`](crate::SectionOptions::statistics). Those are then lost.
    pub unsafe fn continue_in(&mut self, cmd: vk::CommandBuffer) {
        self.with_capture(|_, capture, guard| capture.continue_in(guard.serial, cmd));
        if let Some((local, guard)) = &mut self.0 {
            // SAFETY: only a guard with a statistics query records anything, and that goes into the
            // buffer that it leaves.
            unsafe { guard.continue_in(&local.shared, cmd) };
        }
    }

    /// Gives a guard for the same section that can be sent to another thread and ended there, as
    /// render graphs need. Until it ends or moves on, sections that begin on this thread still nest
    /// in it. Those on other threads name it by its [`id`](SendSection::id).
    ///
    /// # Safety
    /// What was promised for the section's end holds on the thread that drops the new guard. In
    /// particular, no other thread is then using the command buffer or its pool.
    pub unsafe fn into_send(mut self) -> SendSection {
        let (id, alive) = (self.id(), Arc::new(()));
        let entry = self.with_capture(|_, capture, guard| capture.send(guard.serial, &alive));
        let open = self
            .0
            .take()
            .map(|(local, guard)| (local.shared.clone(), guard));
        let alive = Some(alive);
        SendSection {
            open,
            entry,
            id,
            alive,
        }
    }

    pub(crate) fn single_shot(&self) -> Option<Arc<SingleShot>> {
        self.with_capture(|_, capture, guard| capture.single_shot(guard.serial))
    }

    fn with_capture<R>(
        &self,
        work: impl FnOnce(&Shared, &mut ThreadCapture, &Guard) -> Option<R>,
    ) -> Option<R> {
        let (local, guard) = self.0.as_ref()?;
        let mut capture = local.capture.try_borrow_mut().ok()?;
        capture.catch_up(&local.shared);
        work(&local.shared, &mut capture, guard)
    }
}

impl Drop for Section {
    #[inline]
    fn drop(&mut self) {
        if let Some((local, guard)) = &mut self.0 {
            end(local, guard);
        }
    }
}

fn end(Local { shared, capture }: &Local, guard: &mut Guard) {
    if guard.is_only_a_label(shared) {
        // SAFETY: a guard drops while its buffer is recording, and this one opened its label there.
        return unsafe { guard.close_label(shared) };
    }
    // The capture is taken only if a debug callback drops a guard from outside it.
    if let Ok(mut capture) = capture.try_borrow_mut() {
        // SAFETY: a guard drops while its buffer is recording, at a place where a timestamp is legal.
        unsafe { capture.end(shared, guard) };
    }
}

impl fmt::Debug for Section {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Section").field(&self.id()).finish()
    }
}

/// An open section that can be ended on any thread, from [`Section::into_send`].
#[must_use = "a section ends when its guard is dropped; bind it with `let _section = ...`"]
pub struct SendSection {
    open: Option<(Arc<Shared>, Guard)>,
    entry: Option<Entry>,
    id: SectionId,
    /// While this lives, the section is a parent on the thread that began it.
    alive: Option<Arc<()>>,
}

impl SendSection {
    /// Ends the section, just as dropping it does.
    pub fn end(self) {}

    /// As [`Section::id`].
    pub fn id(&self) -> SectionId {
        self.id
    }

    /// As [`Section::continue_in`], but sections in `cmd` nest in it only by naming its id.
    ///
    /// # Safety
    /// As for [`Section::continue_in`].
    pub unsafe fn continue_in(&mut self, cmd: vk::CommandBuffer) {
        if let Some((shared, guard)) = &mut self.open {
            // SAFETY: only a guard with a statistics query records anything, and that goes into the
            // buffer that it leaves.
            unsafe { guard.continue_in(shared, cmd) };
            self.alive.take_if(|_| guard.moved);
        }
    }
}

impl Drop for SendSection {
    fn drop(&mut self) {
        if let Some((shared, guard)) = &mut self.open {
            let time = guard.cpu_time(shared);
            // SAFETY: `send` took the section out of its first thread's batch, so this entry alone
            // can end it, and `take` lets that happen once.
            let end = |it: &mut ThreadCapture| unsafe {
                it.end_apart(shared, guard, self.entry.take(), time)
            };
            this_thread::with_capture(shared, end);
        }
    }
}

impl fmt::Debug for SendSection {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_tuple("SendSection")
            .field(&self.id)
            .finish()
    }
}
