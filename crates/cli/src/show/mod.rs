//! `show`: prints a run's report.

mod color;
mod view;

use std::process::ExitCode;

use anyhow::Result;

use self::view::View;
use crate::input::Input;
use crate::terminal;

/// Print a run's tree of sections, verdict, worst frames and losses
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    view: View,
}

const EXAMPLES: &str = "Examples:
  ash-profiler show run.ashprof
  ash-profiler show run.ashprof --filter shadow --depth 2
  ash-profiler show run.ashprof --top 10";

pub fn run(args: Args) -> Result<ExitCode> {
    let mut report = args.input.report()?;
    args.view.apply(&mut report);
    if args.json {
        terminal::print_data(&serde_json::to_string_pretty(&report)?)?;
    } else {
        terminal::print(&color::styled(&report.to_string()))?;
    }
    Ok(ExitCode::SUCCESS)
}
