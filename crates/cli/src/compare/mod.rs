//! `compare`: tells a change from noise, between two commands or two sets of recordings.
//!
//! ```text
//! rounds or stored -> runs (one figure for each run and section) -> comparison -> output
//! ```

mod comparison;
mod drift;
mod estimate;
mod figure;
mod matching;
mod outcome;
mod output;
mod privacy;
mod rounds;
mod runs;
#[cfg(test)]
mod simulation;
mod stored;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};

use self::comparison::Comparison;
use self::privacy::titles;
use self::rounds::Interrupted;
use crate::input::FrameChoice;
use crate::terminal;

/// Tell whether a change made a program faster or slower, and where
#[derive(clap::Args)]
#[command(after_help = HELP, override_usage = USAGE)]
pub struct Args {
    /// The command before the change and the command after it, each in quotes
    #[arg(value_names = ["OLD", "NEW"], num_args = 2, action = clap::ArgAction::Set)]
    #[arg(required_unless_present_any = ["old", "new"])]
    commands: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Print Markdown, for a pull request
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
    /// What to call the two sides [default: their programs' names]
    #[arg(long, value_names = ["OLD", "NEW"], num_args = 2, action = clap::ArgAction::Set)]
    names: Vec<String>,
    /// Exit with 1 if the frame or a section is surely slower by more than this, such as 3%
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent)]
    fail_above: Option<f64>,
    /// Call two times the same if they are surely within this
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent, default_value = "1%")]
    same_within: f64,
    /// Recordings from before the change; three or more give a verdict
    #[arg(long, value_name = "FILE", num_args = 1.., requires = "new", help_heading = STORED)]
    #[arg(conflicts_with_all = FOR_COMMANDS)]
    old: Vec<PathBuf>,
    /// Recordings from after the change
    #[arg(long, value_name = "FILE", num_args = 1.., requires = "old", help_heading = STORED)]
    #[arg(conflicts_with_all = FOR_COMMANDS)]
    new: Vec<PathBuf>,
    #[command(flatten)]
    choice: FrameChoice,
    #[command(flatten, next_help_heading = "Running two commands")]
    rounds: rounds::Flags,
}

const STORED: &str = "Comparing recordings";
const FOR_COMMANDS: [&str; 7] = [
    "commands",
    "rounds",
    "frames",
    "one_after_another",
    "timeout",
    "draws",
    "isolate",
];

const USAGE: &str = "ash-profiler compare [OPTIONS] <OLD> <NEW>
       ash-profiler compare [OPTIONS] --old <FILE>... --new <FILE>...";

const HELP: &str = "Two commands run under the Vulkan layer, and take turns on the GPU.

Examples:
  ash-profiler compare './game-old --bench' './game-new --bench'
  ash-profiler compare --rounds 20 --names box gauss 'BLUR=box ./game' 'BLUR=gauss ./game'
  ash-profiler compare --markdown --fail-above 3% --old main-*.ashprof --new branch-*.ashprof";

pub fn run(args: Args) -> Result<ExitCode> {
    let measured = match &args.commands[..] {
        [old, new] => rounds::measure([old, new], &args.rounds, &args.choice),
        _ => stored::read([&args.old, &args.new], &args.choice),
    };
    let mut measured = match measured {
        Ok(measured) => measured,
        Err(error) => {
            let interrupted = error.downcast::<Interrupted>()?;
            terminal::warn(&interrupted);
            return Ok(ExitCode::from(interrupted.exit_status()));
        }
    };
    measured.titles = titles(measured.titles, args.names);
    let comparison = Comparison::new(measured, args.same_within, args.fail_above);
    for warning in &comparison.warnings {
        terminal::warn(warning);
    }
    if args.json {
        terminal::print_data(&serde_json::to_string_pretty(&output::json(&comparison))?)?;
    } else if args.markdown {
        terminal::print_data(&output::markdown(&comparison))?;
    } else {
        terminal::print(&output::text(&comparison))?;
    }
    Ok(ExitCode::from(u8::from(comparison.failures() > 0)))
}

/// Gives a fraction. The sign is required, as 0.03 could be meant as 3% or as 0.03%.
fn parse_percent(text: &str) -> Result<f64> {
    let number = text.trim().strip_suffix('%');
    let percent = number.and_then(|number| number.trim().parse::<f64>().ok());
    let percent = percent.filter(|percent| percent.is_finite() && *percent >= 0.0);
    Ok(percent.context("write a percentage with its sign, such as 3% or 0.5%")? / 100.0)
}
