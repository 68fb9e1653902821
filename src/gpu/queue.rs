//! One profiled queue: what its family can do, and the queries of its open frame.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use arc_swap::ArcSwapOption;
use ash::vk::{self, Handle};

use super::{Counters, Device, FRAME_MARKS, Headroom, Queries, Query, Reset, Room, Ticks};
use crate::error::Error;
use crate::latest::Latest;
use crate::lock::Lock;
use crate::model::LossCause;

/// Enough that a GPU whose lag varies causes no allocation.
const SPARE_QUERIES: usize = 16;

/// The queries of a frame or single-shot on one queue, or why it has none.
pub(crate) type TakenQueries = Result<Arc<Queries>, LossCause>;

pub(crate) struct Queue {
    pub index: u8,
    pub name: Arc<str>,
    pub valid_bits: u32,
    /// Whether its family has graphics or compute, which events and recorded resets need.
    pub has_events: bool,
    pub headroom: Headroom,
    /// The frames that hold queries and have not been read back.
    pub pending_frames: AtomicUsize,
    /// At the limit of pending frames no section shows that the queue moves, so this does.
    pub probe: ArcSwapOption<Queries>,
    /// The pipeline statistics that its sections can have.
    counters: Option<Counters>,
    /// Why no section on it can have a GPU time.
    untimed: Option<LossCause>,
    /// One more than the number of the last frame begun on it.
    begun: AtomicU64,
    frame: Latest<(u64, TakenQueries)>,
    /// Released, and kept for their memory. The lock is only ever tried.
    spare: Lock<VecDeque<Arc<Queries>>>,
}

impl Queue {
    pub(crate) fn new(
        device: &Device,
        index: u8,
        name: &str,
        family_index: u32,
        with_statistics: bool,
    ) -> Result<Self, Error> {
        let family = match device.families.get(family_index as usize) {
            Some(&family) => family,
            None if !crate::ENABLED => vk::QueueFamilyProperties::default(),
            None => {
                return Err(Error::NoSuchQueueFamily {
                    index: family_index,
                    count: device.families.len() as u32,
                });
            }
        };
        let valid_bits = family.timestamp_valid_bits;
        let has_events = family
            .queue_flags
            .intersects(vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE);
        let untimed = if valid_bits == 0 {
            Some(LossCause::NoTimestamps)
        } else if !Ticks::new(valid_bits, device.first_period).have_a_unit() {
            Some(LossCause::BadTimestampPeriod)
        } else if !has_events && !device.has_host_reset() {
            Some(LossCause::NeedsHostQueryReset)
        } else {
            None
        };
        Ok(Self {
            index,
            name: name.into(),
            valid_bits,
            has_events,
            headroom: Headroom::new(),
            pending_frames: 0.into(),
            probe: ArcSwapOption::empty(),
            counters: Counters::of(family.queue_flags).filter(|_| with_statistics),
            untimed,
            begun: 0.into(),
            frame: Latest::new(),
            spare: Lock::default(),
        })
    }

    /// Fails with the reason if no section on this queue can be timed.
    pub(crate) fn can_time(&self, device: &Device) -> Result<(), LossCause> {
        let lost = device.is_lost().then_some(LossCause::DeviceLost);
        self.untimed.or(lost).map_or(Ok(()), Err)
    }

    /// Takes queries and, without host reset, records their reset.
    ///
    /// # Safety
    /// Without host reset, `cmd` is recording outside a render pass on this queue's family.
    pub(crate) unsafe fn take_queries(
        &self,
        device: &Device,
        cmd: vk::CommandBuffer,
        room: Room,
        reset: Reset,
    ) -> TakenQueries {
        self.can_time(device)?;
        let mut shared = self.take_spare().unwrap_or_default();
        let queries = Arc::get_mut(&mut shared).ok_or(LossCause::OutOfQueries)?;
        queries.fill(device, room, self.counters, !device.has_host_reset())?;
        // SAFETY: only without host reset is there an event. Then `cmd` is outside a render pass,
        // and `can_time` has ruled out a family that has no events.
        unsafe { queries.record_reset(device, cmd, reset) };
        Ok(shared)
    }

    fn take_spare(&self) -> Option<Arc<Queries>> {
        let mut spare = self.spare.try_lock()?;
        let unshared = spare.iter().position(|it| Arc::strong_count(it) == 1)?;
        spare.remove(unshared)
    }

    pub(crate) fn keep_spare(&self, queries: Arc<Queries>) {
        if let Some(mut spare) = self.spare.try_lock().filter(|it| it.len() < SPARE_QUERIES) {
            spare.push_back(queries);
        }
    }

    pub(crate) fn is_begun(&self, frame: u64) -> bool {
        self.begun.load(Relaxed) == frame + 1
    }

    pub(crate) fn note_begun(&self, frame: u64) {
        self.begun.store(frame + 1, Relaxed);
    }

    /// Sets up the queries of `frame` and writes its first timestamp, unless `max_pending` frames have
    /// queries already. `hand_over` gets them before any section can.
    ///
    /// # Safety
    /// `cmd` is recording outside a render pass on this queue's family.
    pub(crate) unsafe fn open_frame(
        &self,
        device: &Device,
        cmd: vk::CommandBuffer,
        frame: u64,
        max_pending: usize,
        hand_over: impl FnOnce(Arc<Queries>),
    ) {
        let queries = if self.pending_frames.load(Relaxed) < max_pending {
            let room = self.headroom.for_frame(device.has_host_reset());
            // SAFETY: `cmd` is outside a render pass, so it can take the reset even without host
            // reset.
            unsafe { self.take_queries(device, cmd, room, Reset::Dirty) }
        } else {
            // SAFETY: the frame gets no queries, so the probe is all that goes into `cmd`, outside
            // a render pass.
            unsafe { self.record_probe(device, cmd, frame) };
            Err(LossCause::PendingFrameLimit)
        };
        if let Ok(queries) = &queries {
            self.pending_frames.fetch_add(1, Relaxed);
            if let Ok(mut marks) = queries.claim_timestamps(device, FRAME_MARKS, FRAME_MARKS) {
                // SAFETY: outside a render pass it takes one query, whose reset comes before it.
                unsafe { device.write_timestamp(cmd, marks.take(1).0, false) };
            }
            hand_over(queries.clone());
        }
        self.frame.set((frame, queries));
    }

    /// Writes the closing timestamp of `frame`, and gives whether it could.
    ///
    /// # Safety
    /// `cmd` is recording outside a render pass, runs after the frame's reset, and this is the
    /// frame's only such call.
    pub(crate) unsafe fn close_frame(
        &self,
        device: &Device,
        cmd: vk::CommandBuffer,
        frame: u64,
    ) -> bool {
        let first = self
            .queries_of(frame)
            .ok()
            .and_then(|it| it.timestamps.first_range());
        first.is_some_and(|range| {
            let query = Query {
                pool: range.pool,
                index: range.first + 1,
            };
            // SAFETY: outside a render pass it takes one query, which `open_frame` kept for it.
            unsafe { device.write_timestamp(cmd, query, false) };
            true
        })
    }

    pub(crate) fn queries_of(&self, frame: u64) -> TakenQueries {
        match self.frame.get() {
            Some((open, queries)) if open == frame => queries,
            _ => Err(self.untimed.unwrap_or(LossCause::OutsideFrame)),
        }
    }

    /// # Safety
    /// `cmd` is recording outside a render pass on this queue's family.
    #[cold]
    unsafe fn record_probe(&self, device: &Device, cmd: vk::CommandBuffer, frame: u64) {
        let Some(probe) = self.probe.load_full() else {
            return;
        };
        if !probe.event.is_null() {
            // SAFETY: a probe has an event only on a family with events. Any number of buffers can
            // set one, so it serves until it is seen.
            return unsafe { device.set_event(cmd, probe.event) };
        }
        // Each try needs a query of its own. Ever rarer tries keep them few, however long the
        // buffers are thrown away.
        let pause = 1 << (probe.timestamps.demand() / 256).min(32);
        if frame.is_multiple_of(pause)
            && let Ok(mut cursor) = probe.claim_timestamps(device, 1, 1)
        {
            // SAFETY: a timed family without events has host reset, so the query is reset.
            unsafe { device.write_timestamp(cmd, cursor.take(1).0, false) };
        }
    }
}
