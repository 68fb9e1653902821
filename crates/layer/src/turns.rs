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

#[cfg(windows)]
use uds_windows::UnixStream;

use crate::device::Device;
use crate::options::{FrameEnd, Options};
use crate::process::{self, lock};
use crate::worker::Message;

/// How long the queues get to drain. They may be waiting for the very submit that we hold up, so
/// each time-out makes the next wait shorter.
const PATIENCE: Duration = Duration::from_secs(2);
const LEAST_PATIENCE: Duration = Duration::from_millis(10);

const NOT_DRAINED: &str = "its GPU work was still pending at the end of a turn, so it may have \
    disturbed the other program. Try --one-after-another.";

/// A call, other than a submit, that shows where frames are.
#[derive(Clone, Copy)]
pub enum Sign {
    LabelBegin,
    LabelEnd,
    Acquire,
    Present,
}

/// It is locked while the program waits, which holds up its other threads too.
pub struct Turns(Mutex<State>);

struct State {
    socket: PathBuf,
    connection: Option<UnixStream>,
    /// Frames are counted as the worker will count them, which is too far behind to ask.
    rule: FrameEnd,
    rule_is_given: bool,
    frames: u64,
    open_labels: u32,
    /// The frame has submitted work.
    has_turn: bool,
    /// `compare` is gone.
    is_cut_off: bool,
    patience: Duration,
}

impl Turns {
    pub fn new(options: &Options) -> Option<Self> {
        Some(Self(Mutex::new(State {
            socket: options.turns.clone()?,
            connection: None,
            rule: options.frame_end.unwrap_or(FrameEnd::Submit),
            rule_is_given: options.frame_end.is_some(),
            frames: 0,
            open_labels: 0,
            has_turn: false,
            is_cut_off: false,
            patience: PATIENCE,
        })))
    }

    pub fn note(&self, sign: Sign) {
        let state = &mut *lock(&self.0);
        match sign {
            Sign::LabelBegin => {
                state.see(FrameEnd::Label);
                state.open_labels += 1;
            }
            Sign::LabelEnd => {
                state.open_labels = state.open_labels.saturating_sub(1);
                if state.open_labels == 0 && state.has_turn {
                    state.end_frame(FrameEnd::Label);
                }
            }
            Sign::Acquire => state.see(FrameEnd::Present),
            Sign::Present => {
                state.see(FrameEnd::Present);
                state.end_frame(FrameEnd::Present);
            }
        }
    }

    /// Returns when it is the program's turn.
    pub fn before_submit(&self, device: &Device) {
        let state = &mut *lock(&self.0);
        if !state.has_turn && !state.is_cut_off {
            let before_draining = device.worker.now();
            // Waiting for its own work is a part of the program's time. Waiting in vain is not.
            let since = match state.drain(device) {
                true => device.worker.now(),
                false => before_draining,
            };
            if let Err(error) = state.wait_for_turn() {
                state.is_cut_off = true;
                (device.options).warn(&format!("cannot take turns: {error}"));
                // If `compare` was killed, nobody else will end the program.
                process::end();
            }
            let parked = device.worker.now().saturating_sub(since);
            device.worker.send(Message::Parked(parked));
        }
        state.has_turn = true;
        state.end_frame(FrameEnd::Submit);
    }
}

impl State {
    fn see(&mut self, sign: FrameEnd) {
        if sign > self.rule && !self.rule_is_given {
            (self.rule, self.frames, self.has_turn) = (sign, 0, false);
        }
    }

    fn end_frame(&mut self, sign: FrameEnd) {
        if sign == self.rule {
            (self.frames, self.has_turn) = (self.frames + 1, false);
        }
    }

    /// Gives whether the GPU has finished the program's work.
    fn drain(&mut self, device: &Device) -> bool {
        let queues = Vec::from_iter(lock(&device.queues).values().cloned());
        let start = Instant::now();
        while !queues.iter().all(|it| lock(&it.additions).is_drained()) {
            if start.elapsed() > self.patience {
                if self.patience == PATIENCE {
                    device.options.warn(NOT_DRAINED);
                }
                self.patience = LEAST_PATIENCE.max(self.patience / 8);
                return false;
            }
            // Oversleeping adds to the frame, so each sleep is a small part of the wait so far.
            std::thread::sleep(Duration::from_micros(20).max(start.elapsed() / 64));
        }
        true
    }

    fn wait_for_turn(&mut self) -> io::Result<()> {
        let connection = match &mut self.connection {
            Some(connection) => connection,
            none => none.insert(UnixStream::connect(&self.socket)?),
        };
        let progress = (self.rule as u64) << 56 | self.frames;
        connection.write_all(&progress.to_le_bytes())?;
        connection.read_exact(&mut [0])
    }
}
