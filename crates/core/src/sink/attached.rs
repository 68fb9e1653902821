//! The sinks that are attached to one profiler.

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;

use super::SinkId;
use super::worker::{QUEUE_BYTES, Worker};
use crate::model::{FrameRecord, Record};

/// No method of it waits, logs or runs a sink's code, so it can stand behind a lock.
#[derive(Default)]
pub(crate) struct Sinks {
    workers: Vec<Worker>,
    lent: LentFrames,
    /// Errors of sinks that are gone, kept for `detach`.
    failures: Vec<(SinkId, io::Error)>,
}

/// Enough for any program that asks, and a bound for one that never does.
const FAILURES_KEPT: usize = 64;

impl Sinks {
    #[inline]
    pub(crate) fn any_open(&self) -> bool {
        self.workers.iter().any(Worker::is_open)
    }

    /// `so_far` tells the new sink what it needs of the past.
    pub(crate) fn add(&mut self, mut worker: Worker, so_far: impl Iterator<Item = Record>) {
        so_far.for_each(|record| worker.send(&Arc::new(record)));
        self.workers.push(worker);
    }

    /// Closes the chosen sinks, and hands them over to be waited for.
    pub(crate) fn remove(&mut self, chosen: impl Fn(&Worker) -> bool) -> Vec<Worker> {
        let mut leaving: Vec<_> = self.workers.extract_if(.., |it| chosen(it)).collect();
        leaving.iter_mut().for_each(Worker::close);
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
    pub(crate) fn publish(&mut self, record: Record) {
        self.send(&Arc::new(record));
        self.free_if_idle();
    }

    /// Takes the frame without copying it, and leaves an earlier one.
    pub(crate) fn publish_frame(&mut self, frame: &mut Box<FrameRecord>) {
        let new = || Arc::new(Record::Frame(Box::default()));
        let mut record = self.lent.take_back().unwrap_or_else(new);
        if let Some(Record::Frame(contents)) = Arc::get_mut(&mut record) {
            std::mem::swap(frame, contents);
        }
        self.send(&record);
        self.lent.add(record);
        self.free_if_idle();
    }

    fn free_if_idle(&mut self) {
        if !self.any_open() {
            self.lent = LentFrames::default();
        }
    }

    fn send(&mut self, record: &Arc<Record>) {
        self.workers.iter_mut().for_each(|it| it.send(record));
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
