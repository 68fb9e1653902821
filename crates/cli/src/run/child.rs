//! Running the program to its end, with a status line.

use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::process::{Child, Command, ExitStatus};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use indicatif::ProgressBar;

use super::recordings::{Folder, Written};

const POLL_INTERVAL: Duration = Duration::from_millis(20);
const STATUS_INTERVAL: Duration = Duration::from_millis(500);
/// Once the frames are recorded, the process that made them ends itself. A launcher around it is
/// asked to end after the first of these, and is killed after the second.
const GRACE: [Duration; 2] = [Duration::from_millis(500), Duration::from_secs(3)];

/// Gives the status to exit with.
pub fn run(command: &mut Command, folder: &Folder, quiet: bool) -> Result<i32> {
    let mut child = command
        .spawn()
        .map_err(|error| cannot_run(command.get_program(), &error))?;
    // Only now, so that the program inherits what we were started with, as under `nohup`.
    let mut signals = system::Signals::catch()?;
    let mut line = StatusLine::new(quiet);
    let (mut enough_since, mut asked) = (None::<Instant>, false);
    loop {
        let ended = child.try_wait()?;
        let recordings = folder.recordings();
        if recordings.iter().any(|recording| recording.has_enough) {
            enough_since.get_or_insert_with(Instant::now);
        }
        match (ended, enough_since.map(|since| since.elapsed())) {
            (Some(_), Some(_)) => return Ok(0),
            (Some(status), None) => return Ok(system::exit_code(status)),
            (None, Some(waited)) if waited > GRACE[1] => child.kill()?,
            (None, Some(waited)) if waited > GRACE[0] && !asked => {
                system::ask_to_end(&mut child);
                asked = true;
            }
            _ => {}
        }
        signals.pass_on(&child);
        line.update(recordings.first());
        sleep(POLL_INTERVAL);
    }
}

pub fn cannot_run(program: &OsStr, error: &io::Error) -> anyhow::Error {
    match error.kind() {
        ErrorKind::NotFound => anyhow!(
            "cannot run {program:?}: no such program was found. For one in this folder, put ./ \
             before its name."
        ),
        _ => anyhow!("cannot run {program:?}: {error}"),
    }
}

/// It shows only on a terminal.
struct StatusLine {
    bar: ProgressBar,
    /// When it was last drawn, and the frames and GPU time until then.
    before: (Instant, u64, u64),
}

impl StatusLine {
    fn new(quiet: bool) -> Self {
        Self {
            bar: if quiet {
                ProgressBar::hidden()
            } else {
                ProgressBar::new_spinner()
            },
            before: (Instant::now(), 0, 0),
        }
    }

    fn update(&mut self, recording: Option<&Written>) {
        let (then, frames_then, gpu_then) = self.before;
        if then.elapsed() < STATUS_INTERVAL {
            return;
        }
        let (frames, gpu_time) = recording.map_or((0, 0), |it| (it.frames, it.gpu_time));
        self.before = (Instant::now(), frames, gpu_time);
        self.bar
            .set_message(match frames.saturating_sub(frames_then) as f64 {
                _ if recording.is_none() => "waiting for GPU work".into(),
                0.0 => format!("{frames} frames"),
                new => format!(
                    "{frames} frames, {:.1} a second, GPU {:.2} ms",
                    new / then.elapsed().as_secs_f64(),
                    gpu_time.saturating_sub(gpu_then) as f64 / new / 1e6
                ),
            });
        self.bar.tick();
    }
}

impl Drop for StatusLine {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

#[cfg(unix)]
mod system {
    use std::os::unix::process::ExitStatusExt;

    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    use signal_hook::iterator::SignalsInfo;
    use signal_hook::iterator::exfiltrator::WithRawSiginfo;

    use super::{Child, ExitStatus};

    /// We outlive the program, to save what it recorded.
    pub struct Signals(SignalsInfo<WithRawSiginfo>);

    impl Signals {
        pub fn catch() -> std::io::Result<Self> {
            SignalsInfo::new([SIGINT, SIGTERM, SIGHUP, SIGQUIT]).map(Self)
        }

        /// The terminal's keys, which come from no process, have reached the program already.
        pub fn pass_on(&mut self, child: &Child) {
            for signal in self.0.pending() {
                // SAFETY: all the signals that we catch have that field.
                if unsafe { signal.si_pid() } != 0 || ![SIGINT, SIGQUIT].contains(&signal.si_signo)
                {
                    send(child, signal.si_signo);
                }
            }
        }
    }

    pub fn ask_to_end(child: &mut Child) {
        send(child, SIGTERM);
    }

    pub fn exit_code(status: ExitStatus) -> i32 {
        status
            .code()
            .or(status.signal().map(|signal| 128 + signal))
            .unwrap_or(1)
    }

    fn send(child: &Child, signal: i32) {
        // SAFETY: it touches no memory. The child has not been reaped, so the id is still its own.
        unsafe { libc::kill(child.id() as libc::pid_t, signal) };
    }
}

#[cfg(windows)]
mod system {
    use std::sync::Arc;
    use std::sync::atomic::AtomicBool;

    use super::{Child, ExitStatus};

    /// We outlive the program, to save what it recorded.
    pub struct Signals;

    impl Signals {
        pub fn catch() -> std::io::Result<Self> {
            let unread = Arc::<AtomicBool>::default();
            signal_hook::flag::register(signal_hook::consts::SIGINT, unread).map(|_| Self)
        }

        /// The console sends Ctrl-C to the program too.
        pub fn pass_on(&mut self, _: &Child) {}
    }

    pub fn ask_to_end(child: &mut Child) {
        _ = child.kill();
    }

    pub fn exit_code(status: ExitStatus) -> i32 {
        status.code().unwrap_or(1)
    }
}
