//! The sinks that are attached to one profiler.

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::worker::{QUEUE_BYTES, Worker};
use super::{Sink, Start, unpack};
use crate::model::{FrameRecord, LossCause, Losses, Record, Setup};

/// Names an attached [`Sink`], for [`Profiler::detach`](crate::Profiler::detach).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SinkId(u64);

/// No method of it waits, logs or runs a sink's code, so it can stand behind a lock.
#[derive(Default)]
pub(crate) struct Sinks {
    attached: Vec<Attached>,
    lent: LentFrames,
    /// Errors of sinks that are gone, kept for `detach`.
    failures: Vec<(SinkId, io::Error)>,
}

pub(crate) struct Attached {
    pub id: SinkId,
    worker: Worker,
    frames_left: u64,
}

/// Enough for any program that asks, and a bound for one that never does.
const FAILURES_KEPT: usize = 64;

impl Attached {
    /// Starts the sink's thread. Call it with no lock held.
    pub(crate) fn start(
        sink: Box<dyn Sink>,
        frames: u64,
        start: Start,
        losses: &Arc<Losses>,
    ) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let mut worker = Worker::spawn(sink, start, losses);
        if frames == 0 {
            worker.close();
        }
        Self {
            id: SinkId(NEXT_ID.fetch_add(1, Relaxed)),
            worker,
            frames_left: frames,
        }
    }

    pub(crate) fn has_stopped(&self) -> bool {
        self.worker.has_stopped()
    }

    /// Waits for the sink to finish. Call it with no lock held.
    pub(crate) fn join(self) -> io::Result<()> {
        self.worker.join()
    }
}

impl Sinks {
    #[inline]
    pub(crate) fn any_open(&self) -> bool {
        self.attached
            .iter()
            .any(|attached| attached.worker.is_open())
    }

    pub(crate) fn add(&mut self, mut attached: Attached, setup: &Arc<Setup>) {
        attached.worker.send(Arc::new(Record::Setup(setup.clone())));
        self.attached.push(attached);
    }

    pub(crate) fn remove(&mut self, chosen: impl Fn(&Attached) -> bool) -> Vec<Attached> {
        let leaving = self
            .attached
            .extract_if(.., |attached| chosen(attached))
            .collect();
        self.free_if_idle();
        leaving
    }

    /// Gives back an older error to make room, as dropping one may run a user's code.
    pub(crate) fn keep_failure(&mut self, id: SinkId, error: io::Error) -> Option<io::Error> {
        self.failures.push((id, error));
        (self.failures.len() > FAILURES_KEPT).then(|| self.failures.remove(0).1)
    }

    pub(crate) fn take_failure(&mut self, id: SinkId) -> Option<io::Error> {
        let position = self.failures.iter().position(|&(failed, _)| failed == id)?;
        Some(self.failures.remove(position).1)
    }

    /// Queues `record` for every sink that has room for it.
    pub(crate) fn publish(&mut self, record: Record, losses: &Losses) {
        self.send(&Arc::new(record), losses);
        self.free_if_idle();
    }

    /// Takes the frame without copying it, and leaves an earlier one.
    pub(crate) fn publish_frame(&mut self, frame: &mut Box<FrameRecord>, losses: &Losses) {
        let new = || Arc::new(Record::Frame(Box::default()));
        let mut record = self.lent.take_back().unwrap_or_else(new);
        if let Some(Record::Frame(contents)) = Arc::get_mut(&mut record) {
            std::mem::swap(frame, contents);
        }
        self.send(&record, losses);
        self.lent.add(record);
        self.free_if_idle();
    }

    fn free_if_idle(&mut self) {
        if !self.any_open() {
            self.lent = LentFrames::default();
        }
    }

    fn send(&mut self, record: &Arc<Record>, losses: &Losses) {
        let (bytes, is_frame) = (record.bytes(), matches!(**record, Record::Frame(_)));
        for Attached {
            worker,
            frames_left,
            ..
        } in &mut self.attached
        {
            if !worker.is_open() {
                continue;
            }
            if worker.has_room(bytes) || matches!(**record, Record::Setup(_)) {
                worker.send(record.clone());
            } else if worker.has_stopped() {
                worker.close();
            } else if unpack::is_event(record) {
                losses.count(LossCause::SinkOverflow);
            }
            *frames_left -= u64::from(is_frame);
            if *frames_left == 0 {
                worker.close();
            }
        }
    }
}

/// The frames sent, oldest first. Using their buffers again spares the render thread the page faults
/// of fresh memory.
#[derive(Default)]
struct LentFrames {
    records: VecDeque<Arc<Record>>,
    bytes: usize,
}

impl LentFrames {
    fn add(&mut self, record: Arc<Record>) {
        self.bytes += record.bytes();
        self.records.push_back(record);
        while self.bytes > QUEUE_BYTES && self.records.len() > 2 {
            self.remove_oldest();
        }
    }

    /// A frame that every sink is done with.
    fn take_back(&mut self) -> Option<Arc<Record>> {
        self.records
            .front()
            .filter(|oldest| Arc::strong_count(oldest) == 1)?;
        self.remove_oldest()
    }

    fn remove_oldest(&mut self) -> Option<Arc<Record>> {
        self.records
            .pop_front()
            .inspect(|oldest| self.bytes -= oldest.bytes())
    }
}
