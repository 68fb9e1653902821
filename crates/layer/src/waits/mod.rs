//! Telling how a program waits for the GPU: in a call that blocks, or by asking again and again.

mod newest;

use std::cell::Cell;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use ash_profiler_core::activity::entries::Wait;

use self::newest::Newest;
pub use self::newest::{Awaited, Ends};
use crate::options::Options;
use crate::process::lock;
use crate::submit::Readback;
use crate::threads::system;
use crate::worker::{Message, Worker};

/// A thread that computes for no longer than this between two polls is only waiting.
const SPIN: u64 = 100_000;
/// A wait that is over within this time has had the CPU, whose clock is slow to read.
const NO_SLEEP: u64 = 3_000;
/// A job may exit at once when it has its result, in a way that runs none of our code. So its
/// first waits end with a write, and so do later ones while that takes a hundredth of its time.
const FREE_FLUSHES: u64 = 16;
const FLUSH_SHARE: u64 = 100;

thread_local! {
    /// Whether this thread has recorded, submitted or presented.
    static FEEDS_GPU: Cell<bool> = const { Cell::new(false) };
    static POLLING: Cell<Option<Polling>> = const { Cell::new(None) };
}

pub fn note_gpu_thread() {
    FEEDS_GPU.set(true);
}

/// Polls in a row that have asked about one object, and found it unfinished.
#[derive(Clone, Copy)]
struct Polling {
    object: u64,
    since: u64,
    latest: u64,
    /// The thread's CPU time at the latest. One poll alone is no wait, and is not worth reading it.
    cpu: Option<u64>,
    gpu_had_work: bool,
}

#[derive(Default)]
pub struct Waits {
    newest: Mutex<Newest>,
    /// Few submits have results. Polls must mean the same after all, so they go by none.
    is_sampled: bool,
    /// The program has not seen that submit end.
    is_unseen: AtomicBool,
    /// Programs with a window, and those that take turns, never wait for our writes.
    pub never_flushes: AtomicBool,
    flushes: AtomicU64,
    flush_time: AtomicU64,
}

/// A call that blocks, from its start.
pub struct Blocked {
    since: u64,
    /// The thread's CPU time.
    cpu: u64,
    gpu_had_work: bool,
}

/// How a wait went.
#[derive(Clone, Copy, PartialEq)]
pub enum Waited {
    UntilWorkEnded,
    /// For work that has not ended, as when the wait timed out.
    InVain,
    ForDisplay,
}

impl Waits {
    pub fn new(options: &Options) -> Self {
        Self {
            never_flushes: options.turns.is_some().into(),
            is_sampled: options.sampled().is_some(),
            ..Self::default()
        }
    }

    pub fn submitted(&self, results: Option<Readback>, ends: impl FnOnce() -> Ends) {
        let ends = (results.is_none() || self.is_sampled).then(ends);
        *lock(&self.newest) = Newest {
            results,
            ends: ends.unwrap_or_default(),
        };
        self.is_unseen.store(true, Relaxed);
    }

    pub fn submitted_nothing(&self, ends: impl FnOnce() -> Ends) {
        lock(&self.newest).follow_with(ends);
    }

    /// The program has found that these have been signalled.
    pub fn see(&self, awaited: Awaited<'_>) {
        lock(&self.newest).see(awaited);
    }

    pub fn block(&self, worker: &Worker) -> Blocked {
        self.stop_polling(worker);
        let since = worker.now();
        Blocked {
            since,
            cpu: worker.threads.worked(since, true),
            gpu_had_work: !self.is_gpu_done(),
        }
    }

    /// Gives whether it was a wait that may end a step.
    pub fn unblock(
        &self,
        worker: &Worker,
        blocked: Blocked,
        name: &'static str,
        waited: Waited,
    ) -> bool {
        let saw_work_end = waited == Waited::UntilWorkEnded;
        // Helper threads also wait for presents, and for work that is still to come.
        let matters = FEEDS_GPU.get() || (saw_work_end && self.is_unseen.load(Relaxed));
        if matters {
            self.record(
                worker,
                name,
                blocked.since..worker.now(),
                blocked.gpu_had_work,
                waited,
            );
        }
        let now = worker.now();
        let cpu = match now - blocked.since {
            length @ ..NO_SLEEP => blocked.cpu + length,
            _ => system::own_cpu_time(),
        };
        worker.threads.waited(now, cpu);
        matters && saw_work_end
    }

    /// After a call that asks about `object`. `is_ready` is its answer, if that is a yes or a no.
    /// Gives whether it ended a wait for submitted work.
    pub fn poll(&self, worker: &Worker, object: u64, is_ready: Option<bool>) -> bool {
        let is_unseen = self.is_unseen.load(Relaxed);
        let is_gpu_done = match self.is_sampled {
            _ if !is_unseen => true,
            true => lock(&self.newest).is_seen(),
            false => self.is_gpu_done(),
        };
        let is_ready = is_ready.unwrap_or(is_gpu_done);
        if POLLING.get().is_some_and(|it| it.object != object) {
            self.stop_polling(worker);
        }
        let saw_work_end = is_ready && is_unseen && is_gpu_done;
        if is_ready && !saw_work_end && POLLING.get().is_none() {
            return false;
        }
        let now = worker.now();
        let mut polling = Polling {
            object,
            since: now,
            latest: now,
            cpu: None,
            gpu_had_work: !is_gpu_done,
        };
        if let Some(before) = POLLING.get() {
            match before.cpu.map(|cpu| (cpu, system::own_cpu_time())) {
                Some((before_cpu, cpu)) if cpu.saturating_sub(before_cpu) <= SPIN => {
                    worker.threads.waited(now, cpu);
                    polling = Polling {
                        latest: now,
                        cpu: Some(cpu),
                        ..before
                    };
                }
                _ => {
                    self.stop_polling(worker);
                    polling.cpu = Some(worker.threads.worked(now, false));
                }
            }
        }
        POLLING.set((!is_ready).then_some(polling));
        let has_waited = is_ready && (saw_work_end || polling.since < now);
        if has_waited {
            self.record(
                worker,
                POLLS,
                polling.since..now,
                polling.gpu_had_work,
                Waited::UntilWorkEnded,
            );
        }
        has_waited
    }

    /// This thread goes on to something else.
    pub fn stop_polling(&self, worker: &Worker) {
        if let Some(polling) = POLLING.take().filter(|it| it.since < it.latest) {
            self.record(
                worker,
                POLLS,
                polling.since..polling.latest,
                polling.gpu_had_work,
                Waited::InVain,
            );
        }
    }

    fn is_gpu_done(&self) -> bool {
        lock(&self.newest).is_done()
    }

    fn record(
        &self,
        worker: &Worker,
        name: &'static str,
        time: std::ops::Range<u64>,
        gpu_had_work: bool,
        waited: Waited,
    ) {
        let saw_work_end = waited == Waited::UntilWorkEnded;
        let wait = Wait {
            thread: system::current(),
            name: 0,
            length: time.end.saturating_sub(time.start),
            saw_work_end,
            gpu_had_work,
            gpu_was_done: self.is_gpu_done(),
            is_on_helper: !FEEDS_GPU.get(),
            is_for_display: waited == Waited::ForDisplay,
        };
        let has_result = saw_work_end && wait.gpu_was_done && self.is_unseen.swap(false, Relaxed);
        worker.send(Message::Wait(time.start, name, wait));
        let can_afford = || {
            self.flushes.load(Relaxed) < FREE_FLUSHES
                || self.flush_time.load(Relaxed) * FLUSH_SHARE < time.end
        };
        if has_result && !self.never_flushes.load(Relaxed) && can_afford() && !worker.is_paused() {
            worker.flush();
            if self.flushes.fetch_add(1, Relaxed) >= FREE_FLUSHES {
                self.flush_time.fetch_add(worker.now() - time.end, Relaxed);
            }
        }
    }
}

const POLLS: &str = "wait by polling";
