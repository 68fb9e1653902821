//! What the handles of one profiler share: its stages, and the order in which they run.
//!
//! `end_frame` only tries the lock of read-back, and else leaves the reading for next time. Whoever sends a
//! record only tries that of the results, and else leaves it in a mailbox. Other calls wait for them.
//! Read-back's lock comes first, and is the only one under which Vulkan is called. No log call or sink runs
//! under either: a loss is counted where it happens, and logged once a public call has let go of them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};

use ash::vk;

use super::experiment::Experiments;
use crate::analysis::Collector;
use crate::capture::{
    Message, SectionId, Shared, SingleShot, Switch, forget_orphans, with_capture,
    with_capture_if_any,
};
use crate::error::Error;
use crate::gpu::Queue;
use crate::lock::Lock;
use crate::mailbox::Mailbox;
use crate::model::{CPU_ONLY, LossCause, Record, Setup};
use crate::readback::{Due, Readback};
use crate::results::Results;

/// While a paused thread holds read-back up, this many frames may wait beyond the usual limit.
const MOST_SKIPPED_POLLS: usize = 1024;

pub(super) struct Core {
    pub shared: Arc<Shared>,
    pub results: Results,
    /// The compiles started. Until there is one, nobody needs to know when frames end.
    pub compiles: AtomicU64,
    pub last_periodic_report: AtomicU64,
    pub experiments: Experiments,
    /// Pre-recorded buffers whose handles have been dropped.
    pub forgotten_buffers: Mailbox<Arc<SingleShot>>,
    /// `destroy` shares this lock, so Vulkan may be called under it. Calls that record only try it.
    readback: Lock<Readback>,
    /// As of the last poll, read-back was waiting for the device.
    is_busy: AtomicBool,
    /// The frames that have ended since then.
    skipped_polls: AtomicUsize,
}

impl Core {
    pub(super) fn new(shared: Arc<Shared>) -> Self {
        Self {
            results: Results::new(&shared.settings, shared.losses.clone()),
            shared,
            compiles: 0.into(),
            last_periodic_report: 0.into(),
            experiments: Experiments::default(),
            forgotten_buffers: Mailbox::default(),
            readback: Lock::default(),
            is_busy: false.into(),
            skipped_polls: 0.into(),
        }
    }

    pub(super) fn add_queue(&self, name: &str, family_index: u32) -> Result<Arc<Queue>, Error> {
        let invalid = |requirement| Error::InvalidSetting {
            setting: "add_queue",
            requirement,
        };
        let Shared {
            device, settings, ..
        } = &*self.shared;
        let mut readback = self.readback.lock();
        let names = readback.queue_names();
        if names.iter().any(|taken| **taken == *name) {
            return Err(invalid(
                "given a name that no other queue has; clone a handle to share it",
            ));
        }
        if names.len() == usize::from(CPU_ONLY) {
            return Err(invalid(
                "called at most 254 times; clone a handle to share it",
            ));
        }
        let (index, statistics) = (names.len() as u8, settings.pipeline_statistics);
        let queue = Arc::new(Queue::new(device, index, name, family_index, statistics)?);
        self.shared.queues.push(queue.clone());
        readback.add_queue(&self.shared, queue.clone());
        self.results.send(Record::Setup(Arc::new(Setup {
            device: device.quirks.device.clone(),
            driver: device.quirks.driver.clone(),
            notes: device.quirks.notes.clone(),
            queues: readback.queue_names(),
            ..Setup::default()
        })));
        Ok(queue)
    }

    /// # Safety
    /// As for [`Profiler::begin_frame`](crate::Profiler::begin_frame).
    pub(super) unsafe fn begin_frame(&self, queue: &Queue, cmd: vk::CommandBuffer) {
        let shared = &self.shared;
        if queue.is_begun(shared.mode.get().frame()) {
            self.note_misuse(LossCause::FrameBegunTwice);
            self.end_frame(None);
        }
        let mode = shared.mode.get();
        let (frame, measuring) = (mode.frame(), mode.has(Switch::Measuring));
        queue.note_begun(frame);
        (shared.frame.0).begin(|| if measuring { shared.clock.now() } else { 0 });
        with_capture_if_any(shared, |capture| capture.begin_frame(cmd));
        if measuring {
            let skipped = self.skipped_polls.load(Relaxed).min(MOST_SKIPPED_POLLS);
            let max_pending = shared.settings.max_pending_frames.saturating_add(skipped);
            let hand_over = |queries| {
                let queue = queue.index;
                let message = Message::FrameQueries {
                    frame,
                    queue,
                    cmd,
                    queries,
                };
                with_capture(shared, |capture| capture.send_message(message));
            };
            // SAFETY: a frame that was already begun on this queue has been ended above, so this
            // one gets queries of its own.
            unsafe { queue.open_frame(&shared.device, cmd, frame, max_pending, hand_over) };
        }
    }

    /// `closed_on` is the queue and the buffer of the frame's closing timestamp.
    pub(super) fn end_frame(&self, closed_on: Option<(u8, vk::CommandBuffer)>) {
        let shared = &self.shared;
        let ended = shared.frame.0.end(&shared.mode, &shared.clock);
        let time = ended.as_ref().map(|frame| frame.end);
        if let Some(mut frame) = ended {
            let (number, time) = (frame.number, frame.end);
            frame.closed_on = closed_on;
            if self.compiles.load(Relaxed) > 0 {
                self.results.send(Record::FrameEnd { number, time });
            }
            with_capture(shared, |capture| capture.end_frame(shared, frame));
        } else if !(self.is_busy.load(Relaxed)
            || shared.mode.get().open_single_shots() > 0
            || self.forgotten_buffers.count() > 0)
        {
            return;
        }
        if !self.try_poll() {
            self.skipped_polls.fetch_add(1, Relaxed);
        } else if let Some(time) = time {
            shared
                .frame
                .0
                .note_reading(shared.clock.now().saturating_sub(time));
        }
    }

    pub(super) fn note_misuse(&self, cause: LossCause) {
        if self.shared.mode.get().has(Switch::Measuring) {
            self.shared.losses.count(cause);
        }
    }

    /// Reads what is due, unless another thread is at it. Then it is left for next time.
    pub(super) fn try_poll(&self) -> bool {
        let readback = self.readback.try_lock();
        readback
            .map(|mut readback| self.poll(&mut readback, Due::AfterDelay))
            .is_some()
    }

    pub(super) fn flush(&self) {
        let now = self.shared.clock.check();
        self.poll(&mut self.readback.lock(), Due::Now);
        self.results.sample_compile_rates(now);
    }

    fn poll(&self, readback: &mut Readback, due: Due) {
        let shared = &self.shared;
        if shared.mode.get().has(Switch::Destroyed) {
            return;
        }
        let mut made_up_for = 0;
        if due != Due::WithoutDevice {
            for single_shot in self.forgotten_buffers.take() {
                readback.forget_buffer(shared, &single_shot);
            }
            made_up_for = self.skipped_polls.load(Relaxed);
        }
        readback.poll(shared, &self.results, due);
        if made_up_for > 0 {
            self.skipped_polls.fetch_sub(made_up_for, Relaxed);
        }
        self.is_busy.store(readback.is_busy(), Relaxed);
    }

    /// Runs `work` on the collector, which has all that could be had without Vulkan, and the time.
    pub(super) fn with_collector(&self, work: impl FnOnce(&mut Collector, u64)) {
        let shared = &self.shared;
        shared.clock.check();
        if shared.mode.get().open_single_shots() > 0 {
            self.poll(&mut self.readback.lock(), Due::WithoutDevice);
        }
        self.results
            .with_collector(|collector| work(collector, shared.clock.now()));
    }

    /// Runs `work` under the lock that `destroy` takes, unless that has happened.
    fn with_readback(&self, work: impl FnOnce(&mut Readback)) {
        with_capture_if_any(&self.shared, |capture| capture.hand_over_single_shot());
        let mut readback = self.readback.lock();
        if !self.shared.is_over() {
            work(&mut readback);
            self.is_busy.store(readback.is_busy(), Relaxed);
        }
    }

    /// # Safety
    /// No command buffer with a section of that single-shot in it is pending or will be submitted.
    pub(super) unsafe fn discard_single_shot(&self, section: SectionId) {
        if let Some(single_shot) = self
            .shared
            .single_shot_of(section)
            .filter(|it| !it.prerecorded)
        {
            single_shot.discarded.store(true, Relaxed);
            self.with_readback(|it| it.poll_one(&self.shared, &self.results, single_shot.id));
        }
    }

    /// # Safety
    /// The buffer's last submit has completed, or was never made.
    pub(super) unsafe fn before_submit(&self, buffer: Option<&SingleShot>) {
        let shared = &self.shared;
        self.with_readback(|readback| {
            let time = shared.clock.now();
            shared.frame.0.begin(|| time);
            if let Some(buffer) = buffer {
                // SAFETY: the id is this buffer's own, so only the queries of its finished submit
                // are read and reset.
                unsafe { readback.submit(shared, &self.results, buffer.id) };
                shared
                    .frame
                    .0
                    .note_reading(shared.clock.now().saturating_sub(time));
            }
        });
    }

    /// # Safety
    /// As for [`Profiler::destroy`](crate::Profiler::destroy).
    pub(super) unsafe fn destroy(&self) {
        let shared = &self.shared;
        with_capture_if_any(shared, |capture| capture.hand_over());
        let mut readback = self.readback.lock();
        if crate::ENABLED && !shared.mode.get().has(Switch::Destroyed) {
            let now = shared.clock.check();
            self.poll(&mut readback, Due::ForTheLastTime);
            let mode = shared.mode.get();
            // These are still open on other threads.
            let left_open = mode.open_single_shots() + readback.unfinished_batches();
            shared.losses.count_many(LossCause::LeftOpen, left_open);
            // CPU sections that trail the last frame are no mistake.
            let should_have_ended = shared.frame.0.is_begun() || mode.frame() == 0;
            if should_have_ended && readback.open_frame_has_sections(shared) {
                self.note_misuse(LossCause::FrameNotEnded);
            }
            self.results.sample_compile_rates(now);
            shared.mode.set(Switch::Destroyed, true);
            *readback = Readback::default();
            // SAFETY: no profiled buffer is pending, and the switch stops all further use.
            unsafe { shared.device.destroy_objects() };
        }
        drop(readback);
        self.results.finish_sinks();
    }
}

impl Drop for Core {
    /// Open guards still close their labels.
    fn drop(&mut self) {
        self.results.finish_sinks();
        self.shared.mode.set(Switch::Orphaned, true);
        forget_orphans();
    }
}
