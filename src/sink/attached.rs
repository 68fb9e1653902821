//! The sinks that are attached to one profiler.

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use super::packet::QueueNames;
use super::worker::{QUEUE_BYTES, Worker};
use super::{Packet, Sink, Start};
use crate::frame::FrameRecord;
use crate::lock::Lock;
use crate::loss::{LossCause, Losses};

/// Names an attached [`Sink`], for [`Profiler::detach`](crate::Profiler::detach).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SinkId(u64);

#[derive(Default)]
pub(crate) struct Sinks {
    list: Lock<List>,
    any_open: AtomicBool,
}

#[derive(Default)]
struct List {
    attached: Vec<Attached>,
    lent: LentFrames,
    /// Errors of sinks that are gone, kept for `detach`.
    failures: Vec<(SinkId, io::Error)>,
}

struct Attached {
    id: SinkId,
    worker: Worker,
    frames_left: u64,
}

/// Enough for any program that asks, and a bound for one that never does.
const FAILURES_KEPT: usize = 64;

impl Sinks {
    /// Whether it is worth making a packet.
    #[inline]
    pub(crate) fn are_listening(&self) -> bool {
        self.any_open.load(Relaxed)
    }

    pub(crate) fn attach(
        &self,
        sink: Box<dyn Sink>,
        frames: u64,
        start: Start,
        losses: &Arc<Losses>,
    ) -> SinkId {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let id = SinkId(NEXT_ID.fetch_add(1, Relaxed));
        self.join(|attached| attached.worker.has_stopped());
        let mut worker = Worker::spawn(sink, start, losses);
        if frames == 0 {
            worker.close();
        }
        self.change(|list| {
            list.attached.push(Attached {
                id,
                worker,
                frames_left: frames,
            })
        });
        id
    }

    pub(crate) fn detach(&self, id: SinkId) -> io::Result<()> {
        self.join(|attached| attached.id == id);
        let failures = &mut self.list.lock().failures;
        let position = failures.iter().position(|&(failed, _)| failed == id);
        position.map_or(Ok(()), |position| Err(failures.remove(position).1))
    }

    pub(crate) fn finish_all(&self) {
        self.join(|_| true);
    }

    /// Removes the chosen sinks and waits, with no lock held, for them to finish.
    fn join(&self, chosen: impl Fn(&Attached) -> bool) {
        let leaving: Vec<_> = self.change(|list| {
            list.attached
                .extract_if(.., |attached| chosen(attached))
                .collect()
        });
        for Attached { id, worker, .. } in leaving {
            if let Err(error) = worker.join() {
                let failures = &mut self.list.lock().failures;
                if failures.len() == FAILURES_KEPT {
                    failures.remove(0);
                }
                failures.push((id, error));
            }
        }
    }

    /// Queues `packet` for every sink that has room for it.
    pub(crate) fn publish(&self, packet: Packet, losses: &Losses) {
        self.change(|list| list.send(&Arc::new(packet), losses));
    }

    /// Takes the frame's contents without copying them, and leaves those of an earlier frame.
    pub(crate) fn publish_frame(
        &self,
        frame: &mut FrameRecord,
        queues: &QueueNames,
        losses: &Losses,
    ) {
        self.change(|list| {
            let mut packet = list
                .lent
                .take_back()
                .unwrap_or_else(|| Arc::new(Packet::Frame(Box::default(), queues.clone())));
            if let Some(Packet::Frame(contents, names)) = Arc::get_mut(&mut packet) {
                std::mem::swap(frame, contents);
                if !Arc::ptr_eq(names, queues) {
                    *names = queues.clone();
                }
            }
            list.send(&packet, losses);
            list.lent.add(packet);
        });
    }

    fn change<R>(&self, change: impl FnOnce(&mut List) -> R) -> R {
        let mut list = self.list.lock();
        let result = change(&mut list);
        let any_open = list
            .attached
            .iter()
            .any(|attached| attached.worker.is_open());
        self.any_open.store(any_open, Relaxed);
        if !any_open {
            list.lent = LentFrames::default();
        }
        result
    }
}

impl List {
    fn send(&mut self, packet: &Arc<Packet>, losses: &Losses) {
        let (bytes, is_frame) = (packet.bytes(), matches!(**packet, Packet::Frame(..)));
        for Attached {
            worker,
            frames_left,
            ..
        } in &mut self.attached
        {
            if !worker.is_open() {
                continue;
            }
            if worker.has_room(bytes) {
                worker.send(packet.clone());
            } else if worker.has_stopped() {
                worker.close();
            } else {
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
    packets: VecDeque<Arc<Packet>>,
    bytes: usize,
}

impl LentFrames {
    fn add(&mut self, packet: Arc<Packet>) {
        self.bytes += packet.bytes();
        self.packets.push_back(packet);
        while self.bytes > QUEUE_BYTES && self.packets.len() > 2 {
            self.remove_oldest();
        }
    }

    /// A frame that every sink is done with.
    fn take_back(&mut self) -> Option<Arc<Packet>> {
        self.packets
            .front()
            .filter(|oldest| Arc::strong_count(oldest) == 1)?;
        self.remove_oldest()
    }

    fn remove_oldest(&mut self) -> Option<Arc<Packet>> {
        self.packets
            .pop_front()
            .inspect(|oldest| self.bytes -= oldest.bytes())
    }
}
