//! Taking turns on the GPU with another program, under `ash-profiler compare`.
//!
//! We send how far the program has come, as a `u64` that sorts, and `compare` answers with one byte
//! when the turn is ours.
//!
//! A turn is one frame, from just before its first submit until just before that of the next. So the
//! CPU records the next frame while the GPU works on this one, as it would without turns.

use std::io::{self, Read, Write};
#[cfg(unix)]
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use ash_profiler_core::activity::Contents;
use ash_profiler_core::activity::entries::What;
use ash_profiler_core::framing::{Rules, Sign};
use ash_profiler_core::model::FrameEnd;
#[cfg(windows)]
use uds_windows::UnixStream;

use crate::options::Options;
use crate::process::{self, lock};
use crate::worker::{Message, Worker};

/// How long the queues get to show that they move. They may be waiting for the very submit that we
/// hold up, so each time-out makes the next wait shorter.
const PATIENCE: Duration = Duration::from_secs(2);
const LEAST_PATIENCE: Duration = Duration::from_millis(10);
/// Busy threads may be a software driver's, or the program's own. So they get only so many periods of patience.
const MOST_BUSY_PERIODS: u32 = 60;

const NOT_DRAINED: &str = "its GPU work was still pending at the end of a turn, so it may have \
    disturbed the other program. Try --one-after-another.";

/// It is locked while the program waits, which holds up its other threads too.
pub struct Turns(Mutex<State>);

struct State {
    socket: PathBuf,
    connection: Option<UnixStream>,
    /// They find frames as a reader of the recording will, though without names.
    rules: Box<Rules>,
    given: Option<FrameEnd>,
    /// `compare` is gone.
    is_cut_off: bool,
    patience: Duration,
}

impl Turns {
    pub fn new(options: &Options) -> Option<Self> {
        Some(Self(Mutex::new(State {
            socket: options.turns.clone()?,
            connection: None,
            rules: Box::default(),
            given: options.frame_end,
            is_cut_off: false,
            patience: PATIENCE,
        })))
    }

    pub fn note(&self, sign: Sign<'_>) {
        lock(&self.0).rules.take_in(0, sign);
    }

    /// Returns when it is the program's turn. `pending` counts the submits that the GPU has not finished.
    pub fn before_submit(&self, worker: &Worker, pending: impl Fn() -> usize) {
        let (state, options) = (&mut *lock(&self.0), &worker.about.options);
        // The first frames must be in step too, though presents are not yet known to recur.
        let (rules, present) = (&state.rules, FrameEnd::Present);
        let has_presented = rules.count(present) > 0 && rules.is_after_sign(present);
        let end = state.given.or(has_presented.then_some(present));
        let end = end.unwrap_or_else(|| rules.best());
        let starts_frame = state.rules.is_after_sign(end);
        state.rules.take_in(
            0,
            Sign::Submit {
                contents: &Contents::some_work(),
            },
        );
        if !starts_frame || state.is_cut_off {
            return;
        }
        let before_draining = worker.now();
        worker.threads.worked(before_draining, true);
        // Waiting for its own work is a part of the program's time. Waiting in vain is not.
        let since = if state.drain(pending, options) {
            worker.now()
        } else {
            before_draining
        };
        if let Err(error) = state.wait_for_turn(end) {
            state.is_cut_off = true;
            options.warn(&format!("cannot take turns: {error}"));
            // If `compare` was killed, nobody else will end the program.
            process::end();
        }
        let now = worker.now();
        worker
            .threads
            .waited(now, crate::threads::system::own_cpu_time());
        worker.send(Message::Plain(since, What::Parked(now - since)));
    }
}

impl State {
    /// Gives whether the GPU has finished the program's work.
    fn drain(&mut self, pending: impl Fn() -> usize, options: &Options) -> bool {
        let (start, mut busy_periods) = (Instant::now(), 0);
        let (mut since, mut was_pending, mut cpu) = (start, pending(), cpu_time_of_others());
        while let left @ 1.. = pending() {
            if since.elapsed() > self.patience {
                let is_busy = cpu_time_of_others().saturating_sub(cpu) > self.patience / 25;
                busy_periods += u32::from(left == was_pending);
                if left == was_pending && !(is_busy && busy_periods < MOST_BUSY_PERIODS) {
                    if self.patience == PATIENCE {
                        options.warn(NOT_DRAINED);
                    }
                    self.patience = LEAST_PATIENCE.max(self.patience / 8);
                    return false;
                }
                (since, was_pending, cpu) = (Instant::now(), left, cpu_time_of_others());
            }
            // Oversleeping adds to the frame, so each sleep is a small part of the wait so far.
            std::thread::sleep(Duration::from_micros(20).max(start.elapsed() / 64));
        }
        true
    }

    fn wait_for_turn(&mut self, end: FrameEnd) -> io::Result<()> {
        self.forget_lost_connection();
        let connection = match &mut self.connection {
            Some(connection) => connection,
            none => none.insert(UnixStream::connect(&self.socket)?),
        };
        // A program that has come to a better sign of frames is done with loading, and so is ahead.
        let rank = FrameEnd::SIGNS
            .iter()
            .rev()
            .position(|&other| other == end)
            .unwrap_or(0);
        let progress = (rank as u64) << 56 | self.rules.count(end);
        connection.write_all(&progress.to_le_bytes())?;
        connection.read_exact(&mut [0])
    }

    /// The program may have closed our descriptor, and got its number for a file of its own.
    fn forget_lost_connection(&mut self) {
        let is_ours = |it: &UnixStream| {
            it.peer_addr()
                .is_ok_and(|it| it.as_pathname() == Some(&self.socket))
        };
        std::mem::forget(self.connection.take_if(|it| !is_ours(it)));
    }
}

/// That of all threads of the process but this one.
fn cpu_time_of_others() -> Duration {
    let all = cpu_time::ProcessTime::try_now().map_or(Duration::ZERO, |it| it.as_duration());
    all.saturating_sub(Duration::from_nanos(crate::threads::system::own_cpu_time()))
}

impl Drop for State {
    fn drop(&mut self) {
        self.forget_lost_connection();
    }
}
