//! `pause` and `resume`: tell a running layer what to record.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use ash_profiler_core::activity::Request;

use crate::destination::folder_of;
use crate::run::growing_recording;

/// Stop recording a running program, until `resume`
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct PauseArgs {
    /// Resume instead if it is paused, so that one shortcut does both
    #[arg(long)]
    toggle: bool,
    #[command(flatten)]
    target: Target,
}

/// Go on recording a program that is paused
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ash-profiler resume game.ashprof")]
pub struct ResumeArgs {
    #[command(flatten)]
    target: Target,
}

#[derive(clap::Args)]
struct Target {
    /// The recording of a `run` or a `top` that is going on, or the folder of `run --print-env`
    recording: PathBuf,
}

const EXAMPLES: &str = "Examples:
  ash-profiler pause game.ashprof
  ash-profiler pause --toggle /home/me/recordings";

pub fn pause(args: PauseArgs) -> Result<ExitCode> {
    let request = if args.toggle {
        Request::Toggle
    } else {
        Request::Pause
    };
    send(request, args.target)
}

pub fn resume(args: ResumeArgs) -> Result<ExitCode> {
    send(Request::Resume, args.target)
}

fn send(request: Request, Target { recording }: Target) -> Result<ExitCode> {
    let file = growing_recording(&recording).with_context(|| {
        format!(
            "no program is recording to {recording:?} under the layer. Name the recording of a run \
             that has begun its GPU work, or the folder that --print-env was given."
        )
    })?;
    let folder = folder_of(&file);
    (request.send(folder)).with_context(|| format!("cannot write in {folder:?}"))?;
    Ok(ExitCode::SUCCESS)
}
