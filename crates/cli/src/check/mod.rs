//! `check`: holds a run against budgets.

mod budget;
mod file;
mod gaps;
mod judging;
mod table;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};

use self::budget::Budget;
use self::gaps::Run;
use crate::input::{Input, Purpose};
use crate::terminal;

/// Check a run against time budgets, and exit with 1 if any fails
#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    /// A budget for a section's GPU time, such as 'scene/shadows:p95<2ms'
    #[arg(long, value_name = "PATH:STAT<TIME", value_parser = Budget::of_section)]
    budget: Vec<Budget>,
    /// A budget for the time from frame to frame, such as 'p99<16.6ms'
    #[arg(long, value_name = "STAT<TIME", value_parser = Budget::of_frame)]
    frame_budget: Vec<Budget>,
    /// A TOML file of budgets
    #[arg(long, value_name = "FILE")]
    budgets: Vec<PathBuf>,
    #[command(flatten)]
    input: Input,
}

const HELP: &str = r#"STAT is mean, median, p95, p99 or max. Put cpu. or gpu. before it to choose that time.
In PATH, write \/ for a / that is part of a name.

Examples:
  ash-profiler check run.ashprof --budget 'scene/main view:p95<2ms' --frame-budget 'p99<16.6ms'
  ash-profiler check run.ashprof --skip 60 --budgets budgets.toml

where budgets.toml is:
  frame = ["p99 < 16.6ms", "gpu.mean < 12ms"]

  [sections]
  "scene/main view" = ["p95 < 2ms", "cpu.max < 500us"]"#;

pub fn run(args: Args) -> Result<ExitCode> {
    let mut budgets = [args.frame_budget, args.budget].concat();
    for path in &args.budgets {
        budgets.extend(file::read(path)?);
    }
    ensure!(
        !budgets.is_empty(),
        "there is nothing to check; give --budget 'PATH:p95<2ms', --frame-budget 'p99<16.6ms' \
         or --budgets FILE"
    );

    let run = Run::read(args.input.open(Purpose::Data)?)?;
    for loss in &run.report.lost {
        let (cause, count) = (loss.cause, loss.count);
        terminal::warn(format_args!(
            "the run has losses, so some times may be missing: {cause} ({count})"
        ));
    }
    let outcomes = judging::judge(&budgets, &run);
    terminal::print(&table::text(&outcomes))?;
    let all_hold = outcomes.iter().all(judging::Outcome::holds);
    Ok(ExitCode::from(u8::from(!all_hold)))
}
