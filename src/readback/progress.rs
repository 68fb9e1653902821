//! How far a queue has got, and so which queries are free. A buffer that was thrown away looks just
//! like a late one, until work that was recorded after its submit deadline is seen to have run.
//!
//! A frame's queries are also free once all that were recorded are available, and no thread can record
//! another. A single-shot has no deadline, so it keeps its own until they are available or it is discarded.
//! A pre-recorded buffer keeps them until its handle is dropped and its last submit is over.
//!
//! Until a recorded reset has run, a pool shows its old values as available. So an event is set after it,
//! and nothing is read before that is seen. At the limit of pending frames no section can show that the
//! queue moves, so `begin_frame` records a probe: an event or a lone timestamp.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use crate::capture::Shared;
use crate::gpu::{ClockCheck, Queries, Queue, Room, Timeline};

/// What read-back knows of one queue.
pub(super) struct Progress {
    pub queue: Arc<Queue>,
    pub clock_check: ClockCheck,
    pub timeline: Timeline,
    /// The latest epoch from which something is known to have run.
    ran: u64,
    /// The queue's probe, and the epoch in which it was made.
    probe: Option<(Arc<Queries>, u64)>,
    /// Queries that are no longer read but may still be written, each with its last epoch.
    retired: Vec<(Arc<Queries>, u64)>,
}

impl Progress {
    pub(super) fn new(shared: &Shared, queue: Arc<Queue>) -> Self {
        let device = &shared.device;
        Self {
            clock_check: ClockCheck::new(
                queue.valid_bits,
                device.first_period,
                device.quirks.period_varies,
            ),
            queue,
            timeline: Timeline::default(),
            ran: 0,
            probe: None,
            retired: Vec::new(),
        }
    }

    pub(super) fn note_ran(&mut self, epoch: u64) {
        self.ran = self.ran.max(epoch);
    }

    /// Whether all that will ever run from `epoch` has run.
    pub(super) fn is_past(&self, shared: &Shared, epoch: u64) -> bool {
        self.ran > epoch + u64::from(shared.settings.submit_deadline)
    }

    /// # Safety
    /// None of their commands is pending or will be submitted, and this is their only release.
    pub(super) unsafe fn release(&self, shared: &Shared, queries: Arc<Queries>, ran: bool) {
        // SAFETY: nothing can write them any more, and they are still ours.
        unsafe { queries.release(&shared.device, ran) };
        self.queue.keep_spare(queries);
    }

    /// Releases the queries once the queue is past `epoch`.
    ///
    /// # Safety
    /// No command of theirs is recorded after `epoch`, and this is their only release.
    pub(super) unsafe fn retire(&mut self, queries: Arc<Queries>, epoch: u64) {
        self.retired.push((queries, epoch));
    }

    /// Looks at the probe, and frees what nothing can write any more.
    #[inline]
    pub(super) fn look(&mut self, shared: &Shared) {
        if self.probe.is_some() && !shared.device.is_lost() {
            self.look_at_probe(shared);
        }
        while let Some(past) = (self.retired.iter()).position(|it| self.is_past(shared, it.1)) {
            let (queries, _) = self.retired.swap_remove(past);
            // SAFETY: every buffer that they were recorded in has run or never will.
            unsafe { self.release(shared, queries, false) };
        }
    }

    #[cold]
    fn look_at_probe(&mut self, shared: &Shared) {
        let device = &shared.device;
        let has_run = |(probe, _): &mut (Arc<Queries>, u64)| {
            let seen = probe.event_is_set(device).transpose().unwrap_or_else(|| {
                let mut ticks = Vec::new();
                // SAFETY: it has no event.
                unsafe { probe.read(device, &mut ticks, &mut Vec::new()) }?;
                Ok(ticks.iter().any(|&[_, available]| available != 0))
            });
            seen.map_err(|error| device.note_failure(error)) == Ok(true)
        };
        if let Some((probe, made)) = self.probe.take_if(has_run) {
            self.note_ran(made);
            self.queue.probe.store(None);
            // SAFETY: it can no longer be found, so no frame after the open one records it.
            unsafe { self.retire(probe, shared.frame.0.epoch() + 1) };
        }
    }

    /// Gives the queue a probe if it has come to the limit of pending frames. A failure is tried again.
    #[inline]
    pub(super) fn probe_if_full(&mut self, shared: &Shared) {
        let is_full = self.queue.pending_frames.load(Relaxed) >= shared.settings.max_pending_frames;
        if is_full && self.probe.is_none() {
            let mut probe = Queries::default();
            if probe
                .fill(&shared.device, Room::PROBE, None, self.queue.has_events)
                .is_ok()
            {
                let probe = Arc::new(probe);
                self.probe = Some((probe.clone(), shared.frame.0.epoch()));
                self.queue.probe.store(Some(probe));
            }
        }
    }
}
