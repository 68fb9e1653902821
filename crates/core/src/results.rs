//! Where records end up: the collector and the sinks, behind one lock that senders only try.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use crate::analysis::{Collector, CompileRates};
use crate::lock::Lock;
use crate::mailbox::Mailbox;
use crate::model::{CompileShare, FrameRecord, LossCause, Losses, Record};
use crate::settings::Settings;
use crate::sink::{Sink, SinkId, Sinks, Start, Worker};

/// The most memory that frames and events may hold while they wait for the lock.
const MAILBOX_BYTES: usize = 64 << 20;
/// The least time between two samples of the compile rates for sinks.
const RATES_INTERVAL: u64 = 10_000_000;

/// If the lock is taken, a record waits in the mailbox for whoever has the lock next. No log call
/// or user code runs under it.
pub struct Results {
    receivers: Lock<Receivers>,
    mailbox: Mailbox<Record>,
    mailbox_bytes: AtomicUsize,
    has_sinks: AtomicBool,
    settings: Settings,
    losses: Arc<Losses>,
}

struct Receivers {
    collector: Collector,
    sinks: Sinks,
    losses: Arc<Losses>,
    /// What has been passed on so far.
    loss_changes: u64,
    calls_without_room: u64,
    rates: CompileRates,
    next_rates: u64,
}

impl Results {
    /// Results that count their own losses in `losses`, and report all that is counted there.
    pub fn new(settings: &Settings, losses: Arc<Losses>) -> Self {
        Self {
            receivers: Lock::new(Receivers {
                collector: Collector::new(settings),
                sinks: Sinks::default(),
                losses: losses.clone(),
                loss_changes: 0,
                calls_without_room: 0,
                rates: CompileRates::default(),
                next_rates: 0,
            }),
            mailbox: Mailbox::default(),
            mailbox_bytes: AtomicUsize::new(0),
            has_sinks: AtomicBool::new(false),
            settings: *settings,
            losses,
        }
    }

    /// It never waits.
    pub fn send(&self, record: Record) {
        match self.receivers.try_lock() {
            Some(mut receivers) => self.work_on(&mut receivers, |all| all.take_in(record)),
            None => self.post(record),
        }
    }

    /// It never waits, and leaves some used frame to clear and fill again, so that a warm frame
    /// allocates nothing.
    pub fn send_frame(&self, frame: &mut Box<FrameRecord>) {
        match self.receivers.try_lock() {
            Some(mut receivers) => self.work_on(&mut receivers, |all| all.take_in_frame(frame)),
            None => self.post(Record::Frame(std::mem::take(frame))),
        }
        frame.compiles = CompileShare::default();
    }

    /// Whether anyone wants the records that only sinks use.
    #[inline]
    pub fn has_sinks(&self) -> bool {
        self.has_sinks.load(Relaxed)
    }

    /// Sends `sink` the latest [`Record::Setup`], losses and experiments, and then all up to the end of `frames` frames.
    pub fn attach(&self, sink: impl Sink, frames: u64, start: Start) -> SinkId {
        self.join(Worker::has_stopped);
        let worker = Worker::spawn(
            Box::new(sink),
            frames,
            start,
            self.settings,
            self.losses.clone(),
        );
        let id = worker.id;
        self.wait_for(|all| {
            let setup = Record::Setup(all.collector.setup().clone());
            let losses = Record::Losses(Box::new(self.losses.totals()));
            let experiments = all.collector.experiments().cloned().map(Record::Experiment);
            let so_far = [setup, losses].into_iter().chain(experiments);
            all.sinks.add(worker, so_far);
        });
        id
    }

    /// Waits until the sink has written all that it was sent, unless it is stuck.
    ///
    /// # Errors
    /// The error that stopped the sink, if there was one.
    pub fn detach(&self, id: SinkId) -> io::Result<()> {
        self.join(|worker| worker.id == id);
        self.wait_for(|all| all.sinks.take_failure(id))
            .map_or(Ok(()), Err)
    }

    /// Detaches all sinks, and keeps their errors for [`detach`](Self::detach).
    pub fn finish_sinks(&self) {
        self.join(|_| true);
    }

    /// Sends the sinks the compile rates as they are now, though no sample is due. It never waits.
    pub fn sample_compile_rates(&self, now: u64) {
        if let Some(mut receivers) = self.receivers.try_lock() {
            self.work_on(&mut receivers, |all| all.publish_rates(now));
        }
    }

    /// Waits for the lock, and takes in what waits in the mailbox and the latest loss totals first.
    pub fn with_collector<R>(&self, work: impl FnOnce(&mut Collector) -> R) -> R {
        self.wait_for(|all| work(&mut all.collector))
    }

    /// The same, unless the lock is taken.
    pub fn try_with_collector(&self, work: impl FnOnce(&mut Collector)) {
        if let Some(mut receivers) = self.receivers.try_lock() {
            self.work_on(&mut receivers, |all| work(&mut all.collector));
        }
    }

    /// Removes the chosen sinks and waits, with no lock held, for them to finish.
    fn join(&self, chosen: impl Fn(&Worker) -> bool) {
        let (leaving, since) = self.wait_for(|all| (all.sinks.remove(chosen), Instant::now()));
        for worker in leaving {
            let id = worker.id;
            if let Err(error) = worker.wait(since) {
                drop(self.wait_for(|all| all.sinks.keep_failure(id, error)));
            }
        }
    }

    fn wait_for<R>(&self, work: impl FnOnce(&mut Receivers) -> R) -> R {
        self.work_on(&mut self.receivers.lock(), work)
    }

    #[inline]
    fn work_on<R>(&self, all: &mut Receivers, work: impl FnOnce(&mut Receivers) -> R) -> R {
        if self.mailbox.count() > 0 {
            self.empty_mailbox(all);
        }
        if all.loss_changes != self.losses.changes() {
            all.pass_on_losses();
        }
        let result = work(all);
        self.has_sinks.store(all.sinks.any_open(), Relaxed);
        result
    }

    #[cold]
    fn post(&self, record: Record) {
        // The small records that later ones depend on have more room.
        let room = match record {
            Record::Setup(_)
            | Record::Experiment(_)
            | Record::Reset { .. }
            | Record::ClearSingleShots
            | Record::CompileEnd(_) => 2 * MAILBOX_BYTES,
            _ => MAILBOX_BYTES,
        };
        if self.mailbox_bytes.load(Relaxed) < room {
            self.mailbox_bytes.fetch_add(record.bytes(), Relaxed);
            self.mailbox.post(record);
        } else {
            self.losses.count(LossCause::ReportBacklog);
        }
    }

    #[cold]
    fn empty_mailbox(&self, all: &mut Receivers) {
        for record in self.mailbox.take() {
            self.mailbox_bytes.fetch_sub(record.bytes(), Relaxed);
            all.take_in(record);
        }
    }
}

impl Receivers {
    fn take_in(&mut self, mut record: Record) {
        self.collector.take_in(&mut record);
        self.count_calls_without_room();
        if self.sinks.any_open() {
            let time = match &record {
                Record::FrameEnd { time, .. } | Record::CompileStart { time, .. } => Some(*time),
                Record::CompileEnd(end) => Some(end.time.end),
                _ => None,
            };
            self.sinks.publish(record);
            if let Some(time) = time.filter(|&time| time >= self.next_rates) {
                self.publish_rates(time);
            }
        }
    }

    #[inline]
    fn take_in_frame(&mut self, frame: &mut Box<FrameRecord>) {
        self.collector.take_in_frame(frame);
        self.count_calls_without_room();
        if self.sinks.any_open() {
            self.sinks.publish_frame(frame);
        }
    }

    #[inline]
    fn count_calls_without_room(&mut self) {
        let total = self.collector.calls_without_room();
        let before = std::mem::replace(&mut self.calls_without_room, total);
        self.losses.count_many(LossCause::NodeLimit, total - before);
    }

    #[cold]
    fn pass_on_losses(&mut self) {
        self.loss_changes = self.losses.changes();
        let totals = self.losses.totals();
        self.collector.take_in_losses(&totals);
        if self.sinks.any_open() {
            self.sinks.publish(Record::Losses(Box::new(totals)));
        }
    }

    /// Sends the sinks the three compile rates, if they have changed.
    fn publish_rates(&mut self, time: u64) {
        let rates = self.collector.compile_rates(time);
        if !self.sinks.any_open() || std::mem::replace(&mut self.rates, rates) == rates {
            return;
        }
        self.next_rates = time.saturating_add(RATES_INTERVAL);
        for (name, value) in [
            ("Pipeline compiles per second", rates.per_second),
            ("Pipeline compile ms per second", rates.ms_per_second),
            ("Pipeline compile busy %", rates.busy_percent),
        ] {
            let name = name.into();
            self.sinks.publish(Record::Counter { name, time, value });
        }
    }
}
