//! How much each of the program's threads works: its CPU time, less what it spends in waits.
//!
//! A thread reads its own clock around each wait, and the worker samples all of them in rounds.

pub mod system;

use std::sync::{LazyLock, Mutex};

use ash_profiler_core::activity::entries::{Thread, ThreadTimes, Work};
use foldhash::{HashMap, HashSet};

use crate::process::lock;

/// How the names start of the threads that software drivers render on.
const DRIVER_NAMES: [&str; 2] = ["llvmpipe-", "Thread<"];
/// Programs name a thread soon after it starts, and seldom again.
const NAME_INTERVAL: u64 = 1_000_000_000;
/// Until the worker starts, nobody takes the samples.
const MOST_SAMPLES: usize = 1 << 16;

/// Our own threads, and those that are a software driver's GPU.
static NOT_THE_PROGRAMS: LazyLock<Mutex<HashSet<u32>>> = LazyLock::new(Mutex::default);

pub fn leave_out(threads: impl IntoIterator<Item = u32>) {
    lock(&NOT_THE_PROGRAMS).extend(threads);
}

pub struct Threads(Mutex<State>);

#[derive(Default)]
struct State {
    known: HashMap<u32, Known>,
    /// Each with the time at which it ended.
    samples: Vec<(u64, Work)>,
    last_round: u64,
}

#[derive(Default)]
struct Known {
    /// Its work is accounted for up to this time, when its clock showed this.
    time: u64,
    cpu: u64,
    is_waiting: bool,
    name: Option<String>,
    name_due: u64,
    is_name_sent: bool,
}

impl Threads {
    /// Only the work from now on counts.
    pub fn new() -> Self {
        let known = |id| {
            Some((
                id,
                Known {
                    cpu: system::cpu_time_of(id)?,
                    ..Known::default()
                },
            ))
        };
        let known = system::all().into_iter().filter_map(known).collect();
        Self(Mutex::new(State {
            known,
            ..State::default()
        }))
    }

    /// This thread has worked until `now`. Gives its CPU time.
    pub fn worked(&self, now: u64, starts_waiting: bool) -> u64 {
        let (id, cpu) = (system::current(), system::own_cpu_time());
        let state = &mut *lock(&self.0);
        let known = state.account(id, now, cpu);
        known.is_waiting = starts_waiting;
        // It may be gone by the next round.
        if known.name.is_none() {
            known.name = Some(system::own_name());
        }
        cpu
    }

    /// This thread has only waited, until `now` and this CPU time.
    pub fn waited(&self, now: u64, cpu: u64) {
        if let Some(known) = lock(&self.0).known.get_mut(&system::current()) {
            (known.time, known.cpu, known.is_waiting) = (now, cpu.max(known.cpu), false);
        }
    }

    /// Samples every thread. Gives the time, the names that are new, and all work since the last round.
    pub fn round(&self, clock: impl Fn() -> u64) -> (u64, Vec<Thread>, ThreadTimes) {
        let (began, mut ids) = (clock(), system::all());
        let mut left_out = lock(&NOT_THE_PROGRAMS);
        if !ids.is_empty() {
            left_out.retain(|id| ids.binary_search(id).is_ok());
        }
        ids.extend(lock(&self.0).known.keys());
        ids.sort_unstable();
        ids.dedup();
        let clocks = ids.into_iter().filter(|id| !left_out.contains(id));
        let clocks = Vec::from_iter(clocks.map(|id| (id, system::cpu_time_of(id))));

        let mut state = lock(&self.0);
        let (now, mut unnamed) = (clock(), Vec::new());
        for &(id, cpu) in &clocks {
            let is_due = |known: &Known| !known.is_waiting && known.time <= began;
            if let Some(cpu) = cpu.filter(|_| state.known.get(&id).is_none_or(is_due)) {
                state.account(id, now, cpu);
            }
        }
        state.last_round = now;
        let mut samples = std::mem::take(&mut state.samples);
        for (_, work) in &samples {
            if let Some(known) = state
                .known
                .get_mut(&work.thread)
                .filter(|it| it.name_due <= now)
            {
                known.name_due = now + NAME_INTERVAL.min(now);
                unnamed.push(work.thread);
            }
        }
        // The program's threads don't wait while the names are read.
        drop(state);
        let found = Vec::from_iter(unnamed.into_iter().map(|id| (id, system::name_of(id))));

        let (mut state, mut names) = (lock(&self.0), Vec::new());
        for (id, found) in found {
            let Some(known) = state.known.get_mut(&id) else {
                continue;
            };
            if found.is_some() && found != known.name {
                (known.name, known.is_name_sent) = (found, false);
            }
            match known.name.clone().filter(|name| !name.is_empty()) {
                Some(name) if DRIVER_NAMES.iter().any(|start| name.starts_with(start)) => {
                    _ = left_out.insert(id)
                }
                Some(name) if !std::mem::replace(&mut known.is_name_sent, true) => {
                    names.push(Thread { id, name })
                }
                _ => {}
            }
        }
        if system::SEES_OTHERS {
            clocks
                .iter()
                .filter(|(_, cpu)| cpu.is_none())
                .for_each(|(id, _)| _ = state.known.remove(id));
        }
        samples.retain(|(_, work)| !left_out.contains(&work.thread));
        let aged = |(end, work): (u64, Work)| Work {
            age: now.saturating_sub(end),
            ..work
        };
        (now, names, ThreadTimes::of(samples.into_iter().map(aged)))
    }
}

impl State {
    fn account(&mut self, thread: u32, now: u64, cpu: u64) -> &mut Known {
        // A thread that the last round didn't find has started since.
        let time = self.last_round;
        let known = self.known.entry(thread).or_insert_with(|| Known {
            time,
            ..Known::default()
        });
        let work = Work {
            thread,
            age: 0,
            length: now.saturating_sub(known.time),
            cpu: cpu.saturating_sub(known.cpu),
        };
        if work.cpu > 0 && self.samples.len() < MOST_SAMPLES {
            self.samples.push((now, work));
        }
        (known.time, known.cpu) = (now.max(known.time), cpu);
        known
    }
}
