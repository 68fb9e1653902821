//! Each thread's own queue to read-back. It has one producer and one consumer, and neither ever waits
//! for the other. A queue that is full is left for a larger one.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Release, SeqCst};

use ash::vk;
use rtrb::{Consumer, Producer, RingBuffer};

use super::batch::{Batch, BatchHeader, Ended, Extra, RawCall};
use super::frame::FrameEnd;
use crate::gpu::Queries;
use crate::mailbox::Mailbox;
use crate::model::{CPU_ONLY, NameScan, ThreadInfo};

/// The messages, calls and bytes of names that a new queue has room for.
const FIRST_ROOM: [usize; 3] = [4, 16, 256];

pub(crate) enum Message {
    /// Its calls and names are in the queue already.
    Batch(BatchHeader),
    /// A short header for the usual batch. [`Inbox::drain`] turns it into the long one.
    PlainRoot(PlainRoot),
    /// It belongs to the next batch.
    Extra(Extra),
    Ended(Ended),
    FrameQueries {
        frame: u64,
        queue: u8,
        cmd: vk::CommandBuffer,
        queries: Arc<Queries>,
    },
    FrameEnd(FrameEnd),
}

#[derive(Clone, Copy)]
pub(crate) struct PlainRoot {
    id: u64,
    frame: u64,
    name_bytes: usize,
    cmd: vk::CommandBuffer,
    calls: u32,
    queue: u8,
}

/// A batch of a frame that its thread has begun and not handed over. It fits in one word: a bit that
/// is always set, whether it has GPU sections, and parts of its number, its frame's number and the hash
/// of its outermost name.
#[derive(Clone, Copy, Default)]
pub(crate) struct UnsentBatch(u64);

impl UnsentBatch {
    const ON_GPU: u64 = 2;

    #[inline]
    fn new(batch: u16, frame: u64, name: NameScan, on_gpu: bool) -> Self {
        let numbers = u64::from(batch) << 48 | Self::frame_bits(frame) | Self::name_bits(name);
        Self(numbers | (u64::from(on_gpu) * Self::ON_GPU) | 1)
    }

    fn frame_bits(frame: u64) -> u64 {
        (frame & 0xff_ffff) << 24
    }

    fn name_bits(name: NameScan) -> u64 {
        u64::from(name.hash) & 0xff_fffc
    }

    pub(crate) fn is_on_gpu(self) -> bool {
        self.0 & Self::ON_GPU != 0
    }

    pub(crate) fn is_of_frame(self, frame: u64) -> bool {
        self.0 & Self::frame_bits(u64::MAX) == Self::frame_bits(frame)
    }

    pub(crate) fn may_be_named(self, name: &[u8]) -> bool {
        self.0 & 0xff_fffc == Self::name_bits(NameScan::of(name))
    }
}

/// On a cache line of its own, as its thread writes it all the time.
#[derive(Default)]
#[repr(align(128))]
struct UnsentSlot(AtomicU64);

struct Producers {
    messages: Producer<Message>,
    calls: Producer<RawCall>,
    names: Producer<u8>,
}

impl Producers {
    #[inline(never)]
    fn send_header(&mut self, batch: &mut Batch) -> Option<()> {
        (self.messages.slots() > batch.extras.len()).then(|| {
            for &extra in &batch.extras {
                _ = self.messages.push(Message::Extra(extra));
            }
            _ = self.messages.push(Message::Batch(batch.take_header()));
        })
    }
}

pub(super) struct Outbox {
    /// Made when it is first needed.
    queue: Option<Producers>,
    unsent: Arc<UnsentSlot>,
    thread: ThreadInfo,
    new_inboxes: Arc<Mailbox<Inbox>>,
    /// The batches sent so far, with wrapping.
    batches: u16,
}

impl Outbox {
    pub(super) fn new(new_inboxes: Arc<Mailbox<Inbox>>) -> Self {
        Self {
            queue: None,
            unsent: Arc::default(),
            thread: ThreadInfo::current(),
            new_inboxes,
            batches: 0,
        }
    }

    /// Tells read-back of a batch that is to come. If the frame is still open after this, whoever
    /// ends it will find either the announcement or the batch.
    #[inline]
    pub(super) fn announce(&mut self, frame: u64, name: NameScan, on_gpu: bool) {
        if self.queue.is_none() {
            self.replace_queue([0; 3]);
        }
        self.try_announce(frame, name, on_gpu);
    }

    /// The same without allocating. It fails if it has no queue, by which read-back finds the announcement.
    #[inline(always)]
    pub(super) fn try_announce(&self, frame: u64, name: NameScan, on_gpu: bool) -> bool {
        let unsent = UnsentBatch::new(self.batches, frame, name, on_gpu);
        if self.queue.is_some() {
            self.unsent.0.store(unsent.0, SeqCst);
        }
        self.queue.is_some()
    }

    /// The same, for an announced batch that is about to get its first GPU section.
    pub(super) fn announce_gpu(&self) {
        self.unsent.0.fetch_or(UnsentBatch::ON_GPU, SeqCst);
    }

    #[inline]
    pub(super) fn withdraw(&self) {
        self.unsent.0.store(0, Release);
    }

    pub(super) fn send(&mut self, message: Message) {
        if self.queue.as_ref().is_none_or(|it| it.messages.is_full()) {
            self.replace_queue([1, 0, 0]);
        }
        if let Some(queue) = &mut self.queue {
            _ = queue.messages.push(message);
        }
    }

    /// Hands the batch over, and leaves it empty.
    #[inline]
    pub(super) fn send_batch(&mut self, batch: &mut Batch) {
        // What a failed try leaves in the old queue has no header, so nobody reads it.
        while self.try_send_batch(batch).is_none() {
            self.replace_queue([1 + batch.extras.len(), batch.calls.len(), batch.name_bytes]);
        }
        batch.clear();
        self.batches = self.batches.wrapping_add(1);
        self.withdraw();
    }

    #[inline(always)]
    fn try_send_batch(&mut self, batch: &mut Batch) -> Option<()> {
        let queue = self.queue.as_mut()?;
        queue.calls.push_entire_slice(&batch.calls).ok()?;
        (queue
            .names
            .push_entire_slice(&batch.names[..batch.name_bytes]))
        .ok()?;
        if !batch.is_plain_root() {
            return queue.send_header(batch);
        }
        let header = Message::PlainRoot(PlainRoot {
            id: batch.id,
            frame: batch.owner.frame(),
            name_bytes: batch.name_bytes,
            calls: batch.calls.len() as u32,
            queue: batch.queue,
            cmd: batch.cmd,
        });
        queue.messages.push(header).ok()
    }

    /// The calls that its queue has room for.
    pub(super) fn capacity(&self) -> usize {
        (self.queue.as_ref()).map_or(0, |queue| queue.calls.buffer().capacity())
    }

    /// Gives up the queue's memory, once read-back has emptied it.
    pub(super) fn shrink(&mut self) {
        self.queue = None;
    }

    #[cold]
    fn replace_queue(&mut self, needed: [usize; 3]) {
        fn larger<T>(
            old: Option<&Producer<T>>,
            least: usize,
            needed: usize,
        ) -> (Producer<T>, Consumer<T>) {
            let (room, free) = old.map_or((0, 0), |old| (old.buffer().capacity(), old.slots()));
            RingBuffer::new(room.max(least).max(2 * (room - free + needed)))
        }
        let old = self.queue.as_ref();
        let messages = larger(old.map(|it| &it.messages), FIRST_ROOM[0], needed[0]);
        let calls = larger(old.map(|it| &it.calls), FIRST_ROOM[1], needed[1]);
        let names = larger(old.map(|it| &it.names), FIRST_ROOM[2], needed[2]);
        self.new_inboxes.post(Inbox {
            messages: messages.1,
            calls: calls.1,
            names: names.1,
            unsent: self.unsent.clone(),
            thread: self.thread.clone(),
            extras: Vec::new(),
            batches: self.batches,
        });
        self.queue = Some(Producers {
            messages: messages.0,
            calls: calls.0,
            names: names.0,
        });
    }
}

pub(crate) struct Abandoned;

pub(crate) struct Inbox {
    messages: Consumer<Message>,
    calls: Consumer<RawCall>,
    names: Consumer<u8>,
    unsent: Arc<UnsentSlot>,
    pub thread: ThreadInfo,
    /// Those of the next batch.
    pub extras: Vec<Extra>,
    /// The batches received from its thread so far, with wrapping.
    batches: u16,
}

impl Inbox {
    /// Gives `take` each message. Gives the batch that is still to come, or `Err` if the
    /// thread has gone or moved to another queue.
    #[inline]
    pub(crate) fn drain(
        &mut self,
        mut take: impl FnMut(&mut Self, Message),
    ) -> Result<Option<UnsentBatch>, Abandoned> {
        // Both are asked first, or a batch could slip between them and the messages.
        let (is_abandoned, unsent) = (self.messages.is_abandoned(), self.unsent.0.load(SeqCst));
        while let Some(message) = self.next_message() {
            take(self, message);
        }
        let is_to_come = unsent != 0 && (unsent >> 48) as u16 == self.batches;
        if is_abandoned {
            Err(Abandoned)
        } else {
            Ok(is_to_come.then_some(UnsentBatch(unsent)))
        }
    }

    /// The next message. Plain roots that follow each other in one buffer come as one batch.
    #[inline]
    fn next_message(&mut self) -> Option<Message> {
        let Message::PlainRoot(mut all) = *self.messages.peek().ok()? else {
            let message = self.messages.pop().ok()?;
            let is_batch = matches!(message, Message::Batch(_));
            self.batches = self.batches.wrapping_add(is_batch.into());
            return Some(message);
        };
        let waiting = self.messages.read_chunk(self.messages.slots()).ok()?;
        let mut count = 1;
        for message in &waiting.as_slices().0[1..] {
            let Message::PlainRoot(next) = message else {
                break;
            };
            let is_elsewhere = next.cmd != all.cmd || next.queue != all.queue;
            if next.frame != all.frame || (is_elsewhere && next.queue != CPU_ONLY) {
                break;
            }
            all.calls += next.calls;
            all.name_bytes += next.name_bytes;
            count += 1;
        }
        waiting.commit(count);
        self.batches = self.batches.wrapping_add(count as u16);
        Some(Message::Batch(BatchHeader {
            id: all.id,
            frame: all.frame,
            single_shot: None,
            parent: None,
            depth: 0,
            queue: all.queue,
            cmd: all.cmd,
            is_referred_to: false,
            calls: all.calls,
            open_calls: 0,
            name_bytes: all.name_bytes,
        }))
    }

    /// Appends the calls and names of the batch that was just received.
    pub(crate) fn take_contents(
        &mut self,
        batch: &BatchHeader,
        calls: &mut Vec<RawCall>,
        names: &mut Vec<u8>,
    ) {
        fn take<T: Copy>(from: &mut Consumer<T>, count: usize, to: &mut Vec<T>) {
            let chunk = from
                .read_chunk(count)
                .expect("it was sent before its header");
            let (first, second) = chunk.as_slices();
            to.extend_from_slice(first);
            to.extend_from_slice(second);
            chunk.commit_all();
        }
        take(&mut self.calls, batch.calls as usize, calls);
        take(&mut self.names, batch.name_bytes, names);
    }
}
