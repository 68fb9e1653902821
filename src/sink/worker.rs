//! The thread that runs one sink, and the bounded queue in front of it.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, Sender, TryRecvError, channel};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::{Event, Sink, Start, unpack};
use crate::model::{LossCause, Losses, Record, Setup};

pub(super) const QUEUE_BYTES: usize = 32 << 20;
/// The worker looks for work this often, because waking it would cost the render thread a system
/// call each frame. It is woken only when the queue holds `WAKE_BYTES`.
const POLL_INTERVAL: Duration = Duration::from_millis(20);
const WAKE_BYTES: usize = QUEUE_BYTES / 16;
/// The small records that go before a frame may still wait in the queue of a sink that keeps up.
const IDLE_BYTES: usize = 4096;
const FLUSH_INTERVAL: Duration = Duration::from_millis(250);

pub(super) struct Worker {
    /// `None` once no more is to be sent.
    sender: Option<Sender<Arc<Record>>>,
    queued_bytes: Arc<AtomicUsize>,
    thread: io::Result<JoinHandle<io::Result<()>>>,
}

impl Worker {
    pub(super) fn spawn(mut sink: Box<dyn Sink>, start: Start, losses: &Arc<Losses>) -> Self {
        let (sender, receiver) = channel();
        let queued_bytes = Arc::new(AtomicUsize::new(0));
        let (thread_bytes, thread_losses) = (queued_bytes.clone(), losses.clone());
        let thread = thread::Builder::new()
            .name("ash-profiler sink".into())
            .spawn(move || {
                let run = move || serve(sink.as_mut(), start, &receiver, &thread_bytes);
                catch_unwind(AssertUnwindSafe(run))
                    .unwrap_or_else(|_| Err(io::Error::other("the sink panicked")))
                    .inspect_err(|error| report_failure(error, &thread_losses))
            });
        let thread = thread.inspect_err(|error| report_failure(error, losses));
        Self {
            sender: Some(sender),
            queued_bytes,
            thread,
        }
    }

    pub(super) fn is_open(&self) -> bool {
        self.sender.is_some()
    }

    /// Whether the queue can take `bytes` more. An idle one takes a frame of any size.
    pub(super) fn has_room(&self, bytes: usize) -> bool {
        let queued = self.queued_bytes.load(Relaxed);
        queued <= IDLE_BYTES || queued + bytes <= QUEUE_BYTES
    }

    pub(super) fn send(&mut self, record: Arc<Record>) {
        let Some(sender) = &self.sender else {
            return;
        };
        let queued = self.queued_bytes.fetch_add(record.bytes(), Relaxed);
        if sender.send(record).is_err() {
            self.close();
        } else if queued >= WAKE_BYTES {
            self.wake();
        }
    }

    /// Lets the sink finish once it has written what is queued.
    pub(super) fn close(&mut self) {
        self.sender = None;
        self.wake();
    }

    fn wake(&self) {
        if let Ok(thread) = &self.thread {
            thread.thread().unpark();
        }
    }

    pub(super) fn has_stopped(&self) -> bool {
        self.thread.as_ref().map_or(true, JoinHandle::is_finished)
    }

    /// Waits for the sink to finish, unless it is the sink itself that asks.
    pub(super) fn join(mut self) -> io::Result<()> {
        self.close();
        let thread = self.thread?;
        if thread.thread().id() == thread::current().id() {
            return Ok(());
        }
        thread
            .join()
            .unwrap_or_else(|_| Err(io::Error::other("the sink's thread panicked")))
    }
}

fn serve(
    sink: &mut dyn Sink,
    start: Start,
    records: &Receiver<Arc<Record>>,
    queued_bytes: &AtomicUsize,
) -> io::Result<()> {
    sink.write(&Event::Start(start))?;
    let mut unflushed_since = Some(Instant::now());
    let mut setup = Arc::<Setup>::default();
    loop {
        match records.try_recv() {
            Ok(record) => {
                if let Record::Setup(latest) = &*record {
                    setup = latest.clone();
                }
                unpack::write(&record, &setup.queues, sink)?;
                queued_bytes.fetch_sub(record.bytes(), Relaxed);
                unflushed_since.get_or_insert_with(Instant::now);
            }
            Err(TryRecvError::Empty) => thread::park_timeout(POLL_INTERVAL),
            Err(TryRecvError::Disconnected) => return sink.finish(),
        }
        if unflushed_since
            .take_if(|since| since.elapsed() >= FLUSH_INTERVAL)
            .is_some()
        {
            sink.flush()?;
        }
    }
}

fn report_failure(error: &io::Error, losses: &Losses) {
    losses.count_and_log(LossCause::SinkFailed, error);
}
