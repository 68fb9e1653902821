//! Finished records on their way out. A frame waits here for its threads' CPU times, and compiles
//! wait for the frames that ended before them.

use std::collections::VecDeque;
use std::ops::Range;

use smallvec::SmallVec;

use crate::activity::entries::Work;
use crate::model::{FrameRecord, MemoryChange, Record, ThreadInfo};

/// The layer samples threads several times a second, so only a damaged file comes near these.
const MAX_HELD: usize = 1 << 18;
const MAX_HELD_CHANGES: usize = 1 << 16;

struct Share {
    thread: ThreadInfo,
    time: Range<u64>,
    cpu: u64,
}

#[derive(Default)]
pub(super) struct Outlet {
    records: VecDeque<Record>,
    compiles: VecDeque<(u64, Record)>,
    /// The work of threads that no frame has had yet: that which began within the frames so far, and
    /// then the rest in order.
    begun: Vec<Share>,
    later: VecDeque<Share>,
    sampled_until: u64,
    /// The layer writes these with its threads' times. Each goes out just before its frame.
    memory: VecDeque<MemoryChange>,
    pub is_over: bool,
}

impl Outlet {
    pub(super) fn send(&mut self, record: Record) {
        let time = match &record {
            Record::CompileStart { time, .. } => *time,
            Record::CompileEnd(end) => end.time.end,
            _ => return self.records.push_back(record),
        };
        self.compiles.push_back((time, record));
        if self.compiles.len() > MAX_HELD {
            self.send_compiles_until(u64::MAX);
        }
    }

    pub(super) fn send_frame(&mut self, frame: FrameRecord) {
        let (number, time) = (frame.number, frame.end);
        self.send_compiles_until(time);
        self.records.push_back(Record::FrameEnd { number, time });
        self.records.push_back(Record::Frame(Box::new(frame)));
    }

    pub(super) fn send_compiles_until(&mut self, time: u64) {
        while self
            .compiles
            .front()
            .is_some_and(|&(other, _)| other <= time)
            && let Some((_, record)) = self.compiles.pop_front()
        {
            self.records.push_back(record);
        }
    }

    pub(super) fn add_thread_times(&mut self, time: u64, list: Vec<(ThreadInfo, Work)>) {
        let share = |(thread, work): (ThreadInfo, Work)| {
            let end = time.saturating_sub(work.age);
            Share {
                thread,
                time: end.saturating_sub(work.length)..end,
                cpu: work.cpu,
            }
        };
        let mut shares = Vec::from_iter(list.into_iter().map(share));
        shares.sort_by_key(|share| share.time.start);
        self.later.extend(shares);
        self.later
            .drain(..self.later.len().saturating_sub(MAX_HELD));
        self.sampled_until = self.sampled_until.max(time);
    }

    pub(super) fn add_memory_change(&mut self, change: MemoryChange) {
        self.memory.push_back(change);
    }

    /// The next change, if it is before the end of the frame that is next, which then counts it.
    fn take_memory_change(&mut self) -> Option<Record> {
        let change = self.memory.front()?;
        match self.records.front_mut() {
            Some(Record::Frame(frame)) if change.time <= frame.end => {
                let is_in_it = frame.start.is_some_and(|start| start < change.time);
                if let Some(usage) = frame.usage.as_mut().filter(|_| is_in_it) {
                    usage.allocations.add(change.allocations);
                }
            }
            None if self.is_over => {}
            _ if self.memory.len() > MAX_HELD_CHANGES => {}
            _ => return None,
        }
        Some(Record::Memory(self.memory.pop_front()?.into()))
    }

    pub(super) fn take(&mut self) -> Option<Record> {
        if let Some(change) = self.take_memory_change() {
            return Some(change);
        }
        (!self.is_waiting()).then(|| self.take_now())?
    }

    /// Whether the next record is a frame that lacks its threads' times.
    pub(super) fn is_waiting(&self) -> bool {
        matches!(self.records.front(), Some(Record::Frame(it)) if it.end > self.sampled_until)
    }

    /// The next record, even if it is waiting.
    pub(super) fn take_now(&mut self) -> Option<Record> {
        let mut record = self.records.pop_front()?;
        if let Record::Frame(frame) = &mut record
            && let Some(start) = frame.start.filter(|_| frame.end <= self.sampled_until)
            && let Some(usage) = &mut frame.usage
        {
            usage.threads = Some(self.work_in(start..frame.end));
        }
        Some(record)
    }

    /// A sample's work is spread evenly over its time.
    fn work_in(&mut self, frame: Range<u64>) -> SmallVec<[(ThreadInfo, u64); 2]> {
        let begun = self
            .later
            .iter()
            .take_while(|share| share.time.start < frame.end)
            .count();
        self.begun.extend(self.later.drain(..begun));
        self.begun.sort_by_key(|share| share.thread.id);
        let in_frame = |share: &Share| {
            let overlap = share
                .time
                .end
                .min(frame.end)
                .saturating_sub(share.time.start.max(frame.start));
            let length = (share.time.end - share.time.start).max(1);
            // No thread works for longer than the time that passes.
            (u128::from(share.cpu.min(length)) * u128::from(overlap) / u128::from(length)) as u64
        };
        let by_thread = self
            .begun
            .chunk_by(|one, other| one.thread.id == other.thread.id);
        let sum = |shares: &[Share]| {
            let thread = shares[shares.len() - 1].thread.clone();
            (
                thread,
                shares.iter().map(in_frame).fold(0, u64::saturating_add),
            )
        };
        let threads = by_thread.map(sum).filter(|&(_, work)| work > 0).collect();
        self.begun.retain(|share| share.time.end > frame.end);
        self.begun.truncate(4096);
        threads
    }
}
