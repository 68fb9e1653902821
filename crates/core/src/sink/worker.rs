//! The thread that runs one sink, and the bounded queue in front of it.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, TryRecvError, channel};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::feed::is_event;
use super::{Feed, Sink, Start};
use crate::model::{LossCause, Losses, Record};
use crate::settings::Settings;

pub(super) const QUEUE_BYTES: usize = 32 << 20;
/// The worker looks for work this often, because waking it would cost the render thread a system
/// call each frame. It is woken only when the queue holds `WAKE_BYTES`.
const POLL_INTERVAL: Duration = Duration::from_millis(20);
const WAKE_BYTES: usize = QUEUE_BYTES / 16;
/// The small records that go before a frame may still wait in the queue of a sink that keeps up.
const IDLE_BYTES: usize = 4096;
const FLUSH_INTERVAL: Duration = Duration::from_millis(250);
/// How long a sink that is waited for may take over each tenth of its queue, and over finishing.
const PATIENCE: Duration = Duration::from_secs(3);

/// Names an attached [`Sink`], for `Profiler::detach`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SinkId(u64);

pub(crate) struct Worker {
    pub id: SinkId,
    /// `None` once no more is to be sent.
    sender: Option<Sender<Arc<Record>>>,
    frames_left: u64,
    queued_bytes: Arc<AtomicUsize>,
    queued_at_close: usize,
    thread: io::Result<JoinHandle<()>>,
    outcome: Receiver<io::Result<()>>,
    losses: Arc<Losses>,
}

impl Worker {
    /// Starts the thread of a sink that is to get `frames` frames. Call it with no lock held.
    pub(crate) fn spawn(
        mut sink: Box<dyn Sink>,
        frames: u64,
        start: Start,
        settings: Settings,
        losses: Arc<Losses>,
    ) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let ((sender, records), (conclude, outcome)) = (channel(), channel());
        let (queued_bytes, feed_losses) = (Arc::<AtomicUsize>::default(), losses.clone());
        let (thread_bytes, thread_losses) = (queued_bytes.clone(), losses.clone());
        let work = move || {
            serve(
                Feed::start_at(&mut *sink, start, &settings, feed_losses)?,
                &records,
                &thread_bytes,
            )
        };
        let thread = thread::Builder::new()
            .name("ash-profiler sink".into())
            .spawn(move || {
                let outcome = catch_unwind(AssertUnwindSafe(work))
                    .unwrap_or_else(|_| Err(io::Error::other("the sink panicked")))
                    .inspect_err(|error| thread_losses.count_and_log(LossCause::SinkFailed, error));
                _ = conclude.send(outcome);
            })
            .inspect_err(|error| losses.count_and_log(LossCause::SinkFailed, error));
        Self {
            id: SinkId(NEXT_ID.fetch_add(1, Relaxed)),
            sender: (frames > 0).then_some(sender),
            frames_left: frames,
            queued_bytes,
            queued_at_close: 0,
            thread,
            outcome,
            losses,
        }
    }

    pub(super) fn is_open(&self) -> bool {
        self.sender.is_some()
    }

    /// Queues the record if there is room. An idle queue takes a frame of any size.
    pub(super) fn send(&mut self, record: &Arc<Record>) {
        let Some(sender) = &self.sender else {
            return;
        };
        let (queued, bytes) = (self.queued_bytes.load(Relaxed), record.bytes());
        let room = match **record {
            Record::Setup(_) | Record::Experiment(_) => usize::MAX,
            _ if is_event(record) => QUEUE_BYTES,
            // A recording needs the small records too, above all the count of what it has missed.
            _ => 2 * QUEUE_BYTES,
        };
        if queued <= IDLE_BYTES || queued + bytes <= room {
            self.queued_bytes.fetch_add(bytes, Relaxed);
            if sender.send(record.clone()).is_err() {
                self.close();
            } else if queued >= WAKE_BYTES {
                self.wake();
            }
        } else if self.has_stopped() {
            self.close();
        } else if is_event(record) {
            self.losses.count(LossCause::SinkOverflow);
        }
        self.frames_left -= u64::from(matches!(**record, Record::Frame(_)));
        if self.frames_left == 0 {
            self.close();
        }
    }

    /// Lets the sink finish once it has written what is queued.
    pub(super) fn close(&mut self) {
        self.sender = None;
        self.queued_at_close = self.queued_bytes.load(Relaxed);
        self.wake();
    }

    fn wake(&self) {
        if let Ok(thread) = &self.thread {
            thread.thread().unpark();
        }
    }

    pub(crate) fn has_stopped(&self) -> bool {
        self.thread.as_ref().map_or(true, JoinHandle::is_finished)
    }

    /// Waits for a sink that was closed at `since`, for as long as it makes good progress. Call it
    /// with no lock held.
    pub(crate) fn wait(self, mut since: Instant) -> io::Result<()> {
        if self.thread?.thread().id() == thread::current().id() {
            return Ok(());
        }
        let mut queued = self.queued_at_close;
        loop {
            match self.outcome.recv_timeout(POLL_INTERVAL) {
                Ok(outcome) => return outcome,
                Err(RecvTimeoutError::Timeout) => {}
                Err(_) => return Err(io::Error::other("the sink's thread panicked")),
            }
            let left = self.queued_bytes.load(Relaxed);
            if queued - left > self.queued_at_close / 10 {
                (since, queued) = (Instant::now(), left);
            } else if since.elapsed() >= PATIENCE {
                let message = format!("the sink made too little progress in {PATIENCE:?}");
                self.losses.count_and_log(LossCause::SinkStuck, &message);
                return Err(io::Error::new(io::ErrorKind::TimedOut, message));
            }
        }
    }
}

fn serve(
    mut feed: Feed<'_>,
    records: &Receiver<Arc<Record>>,
    queued_bytes: &AtomicUsize,
) -> io::Result<()> {
    let started = Instant::now();
    let mut unflushed_since = Some(started);
    // A run that crashes early would else lose all that it did.
    let interval = |since: Instant| FLUSH_INTERVAL.min((since - started) / 4 + POLL_INTERVAL);
    loop {
        match records.try_recv() {
            Ok(record) => {
                feed.write(&record)?;
                queued_bytes.fetch_sub(record.bytes(), Relaxed);
                unflushed_since.get_or_insert_with(Instant::now);
            }
            Err(TryRecvError::Empty) => thread::park_timeout(POLL_INTERVAL),
            Err(TryRecvError::Disconnected) => return feed.finish(),
        }
        if unflushed_since
            .take_if(|since| since.elapsed() >= interval(*since))
            .is_some()
        {
            feed.flush()?;
        }
    }
}
