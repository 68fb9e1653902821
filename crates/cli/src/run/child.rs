//! Running the program, and all that it starts, to their end.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use ash_profiler_core::activity::Request;

use super::family::Family;
use super::keeping::Keeper;
use super::signals::{Signal, Signals, exit_code};
use super::watcher::Watcher;

/// Once the frames are recorded, the process that made them ends itself. The rest are asked to end
/// after this.
const HEAD_START: Duration = Duration::from_millis(500);
/// How long a process has to end once it should.
const GRACE: Duration = Duration::from_secs(3);
/// A shorter wait for what the program has left behind is not worth a line.
const SHORT_WAIT: Duration = Duration::from_millis(300);

pub struct Ending {
    /// That of the process that we started.
    pub status: ExitStatus,
    /// The frames that were asked for are recorded.
    pub has_enough: bool,
    /// We got a signal, such as Ctrl-C.
    pub was_interrupted: bool,
    /// The processes that we did not wait for.
    pub left_running: Option<String>,
    /// One of those has not finished its recording.
    pub is_recording: bool,
}

impl Ending {
    /// The status to exit with.
    pub fn code(&self) -> i32 {
        match self.has_enough {
            true => 0,
            false => exit_code(self.status),
        }
    }

    /// Whether the user ended it, and so expects no more of it.
    pub fn was_stopped(&self) -> bool {
        self.has_enough || self.was_interrupted
    }
}

struct Run {
    child: Child,
    /// How and when the child ended.
    ended: Option<(ExitStatus, Instant)>,
    family: Family,
    /// The latest request to end.
    stop: Option<Stop>,
}

struct Stop {
    signal: Signal,
    time: Instant,
    /// Each gets it once, as many programs take a second one for an order to drop everything.
    told: HashSet<u32>,
}

pub fn run(
    command: &mut Command,
    keeper: &mut Keeper,
    mut watcher: Box<dyn Watcher>,
) -> Result<Ending> {
    let child = command
        .spawn()
        .map_err(|error| cannot_run(command.get_program(), &error))?;
    // Only now, so that the program inherits what we were started with, as under `nohup`.
    let mut signals = Signals::catch()?;
    let mut run = Run {
        child,
        ended: None,
        family: Family::new(&keeper.folder),
        stop: None,
    };
    let (mut enough_since, mut was_interrupted, mut has_said) = (None::<Instant>, false, false);
    loop {
        if run.ended.is_none() {
            run.ended = run.child.try_wait()?.map(|it| (it, Instant::now()));
        }
        // Before the recordings are read, so that they are final if it is so.
        let all_have_ended = run.ended.is_some() && run.family.members().is_empty();
        let recordings = keeper.folder.recordings();
        if let Some(busiest) = recordings.first() {
            keeper.show(busiest);
        }
        if recordings.iter().any(|recording| recording.has_enough) {
            enough_since.get_or_insert_with(Instant::now);
        }
        for signal in signals.take() {
            was_interrupted = true;
            run.ask_to_end(signal);
        }
        match enough_since.map(|since| since.elapsed()) {
            Some(waited) if waited > GRACE => run.kill(),
            Some(waited) if waited > HEAD_START && run.stop.is_none() => {
                run.ask_to_end(Signal::END);
            }
            _ => {}
        }

        if let Some((status, time)) = run.ended {
            run.tell_the_rest();
            // After a launcher that has succeeded, the only recording may be yet to come.
            let may_give_up = !recordings.is_empty() || !status.success();
            let is_over = all_have_ended
                || run.has_stopped(time)
                || (may_give_up && run.family.has_settled(&recordings));
            if is_over {
                return Ok(Ending {
                    status,
                    has_enough: enough_since.is_some(),
                    was_interrupted,
                    left_running: run.family.names(),
                    is_recording: run.family.is_recording(&recordings),
                });
            }
            let is_waiting = run.stop.is_none() && enough_since.is_none();
            if is_waiting && !has_said && time.elapsed() > SHORT_WAIT {
                let names = run.family.names().unwrap_or_default();
                watcher.note(&format!(
                    "waiting for {names}, which the program started. Ctrl-C ends the wait, and \
                     keeps what is recorded."
                ));
                has_said = true;
            }
        }
        if watcher.watch(recordings.first()).is_break() && enough_since.is_none() {
            // If it can't be sent, a signal follows anyway.
            _ = Request::End.send(keeper.folder.path());
            (enough_since, was_interrupted) = (Some(Instant::now()), true);
        }
    }
}

impl Run {
    /// A launcher may not pass it on, so those that record get it from us.
    fn ask_to_end(&mut self, signal: Signal) {
        let recorders = self.family.search().iter().filter(|it| it.records);
        let child = self.ended.is_none().then(|| self.child.id());
        let told = HashSet::from_iter(recorders.map(|it| it.id).chain(child));
        told.iter().for_each(|&process| signal.send(process));
        self.stop = Some(Stop {
            signal,
            time: Instant::now(),
            told,
        });
    }

    /// While the launcher lived, they were its own to end.
    fn tell_the_rest(&mut self) {
        if let Some(stop) = &mut self.stop {
            for member in self.family.members() {
                match (stop.told.insert(member.id), member.records) {
                    (true, true) => stop.signal.send(member.id),
                    (true, false) => stop.signal.send_within_group(member.id),
                    (false, _) => {}
                }
            }
        }
    }

    /// Whether those that record have had their time to obey a request to end.
    fn has_stopped(&mut self, child_ended: Instant) -> bool {
        let Some(stop) = &self.stop else {
            return false;
        };
        let any_records = self.family.members().iter().any(|it| it.records);
        stop.time.max(child_ended).elapsed() > if any_records { GRACE } else { SHORT_WAIT }
    }

    fn kill(&mut self) {
        _ = self.child.kill();
        self.family.kill(|member| member.records);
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
