//! `top`: shows a program, or a recording, while it runs.

mod baseline;
mod draw;
mod live;
mod rows;
mod screen;
mod session;
mod view;

use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{ExitCode, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use self::session::Session;
use crate::input::{FrameChoice, Playback, Purpose};
use crate::run::{self, Flags, Keeper, Signals, growing_recording};
use crate::{show, terminal};

/// A run that was started just before may not have made its file yet.
const PATIENCE: Duration = Duration::from_secs(3);

/// Watch a program live, or a recording while it grows
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A recording that is being written, or the folder of `run --print-env`
    #[arg(required_unless_present = "program", conflicts_with = "program")]
    file: Option<PathBuf>,
    #[command(flatten)]
    flags: Flags,
    /// The program and its arguments
    #[arg(last = true)]
    program: Vec<OsString>,
}

const EXAMPLES: &str = "Examples:
  ash-profiler top -- ./game --level 1
  ash-profiler top game.ashprof

The options are for a program, and are those of `run`. Where the output is no terminal, it prints
the tree each second.";

pub fn run(args: Args) -> Result<ExitCode> {
    match &args.file {
        Some(file) => {
            ensure!(
                args.flags.are_unset(),
                "those options say what to record, so they need a program: put -- before its name"
            );
            follow(file)
        }
        None => start(&args),
    }
}

fn start(args: &Args) -> Result<ExitCode> {
    let mut log_name = None;
    let outcome = run::profile(&args.flags, &args.program, false, |command, keeper| {
        let (log, path) = create_log(keeper)?;
        command.stdout(log.try_clone()?).stderr(log);
        let name = log_name.insert(terminal::printable(&path.to_string_lossy()));
        let mut session = Session::new(Some(keeper.folder.path().to_owned()))?;
        if session.has_screen() {
            command.stdin(Stdio::null());
        }
        session.say(&format!("The program's output goes to {name}"));
        Ok(Box::new(session))
    });
    if let Some(name) = log_name {
        terminal::note(format_args!("The program's output: {name}"));
    }
    outcome
}

/// Beside the recording if that is a file, and else among the temporary files.
fn create_log(keeper: &Keeper) -> Result<(File, PathBuf)> {
    let mut path = keeper.name().as_os_str().to_owned();
    path.push(".log");
    if (keeper.name().is_file() || !keeper.name().exists())
        && let Ok(file) = File::create(&path)
    {
        return Ok((file, path.into()));
    }
    let log = tempfile::Builder::new()
        .prefix("ash-profiler-")
        .suffix(".log")
        .tempfile();
    Ok(log
        .context("cannot create a log for the program; set TMPDIR to a folder with room")?
        .keep()?)
}

fn follow(name: &Path) -> Result<ExitCode> {
    let start = Instant::now();
    while !name.exists() && growing_recording(name).is_none() {
        if start.elapsed() > PATIENCE {
            bail!(
                "there is no {name:?}; start its run first, or put -- before the name of a program"
            );
        }
        std::thread::sleep(Duration::from_millis(100));
    }
    ensure!(
        name.is_file() || name.is_dir() || !name.exists(),
        "{name:?} is a pipe or a device; `top` follows a file"
    );

    let (mut signals, mut session) = (Signals::catch()?, Session::new(None)?);
    let mut path = name.is_file().then(|| name.to_owned());
    while signals.take().is_empty() {
        // The name may be an earlier run's, until the next is over.
        if !session.is_growing() {
            path = growing_recording(name).or(path);
        }
        session.read(path.as_deref(), None)?;
        if session.show().is_break() || (!session.has_screen() && session.has_ended()) {
            break;
        }
    }
    drop(session);

    // A run's own folder goes when it ends.
    let path = path.filter(|it| it.exists()).unwrap_or(name.to_owned());
    ensure!(path.is_file(), "nothing was recorded in {name:?}");
    let mut playback = Playback::open(&path, FrameChoice::default(), Purpose::Reading)?;
    show::print(playback.play(|_| Ok(()))?)?;
    Ok(ExitCode::SUCCESS)
}
