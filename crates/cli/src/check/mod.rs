//! `check`: holds a run against budgets.

mod budget;
mod counts;
mod file;
mod gaps;
mod index;
mod init;
mod judging;
mod table;

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};

use self::budget::Budget;
use self::gaps::Run;
use self::index::Index;
use self::judging::Outcome;
use crate::input::{FrameChoice, Input, Purpose};
use crate::percent::parse_percent;
use crate::terminal;

/// Check a run against budgets, and exit with 1 if any fails
#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    /// A recording (.ashprof), or a report that was saved as JSON
    #[arg(required_unless_present = "init")]
    file: Option<PathBuf>,
    /// A budget for a section, such as 'scene/shadows:p95<2ms' or 'dispatch *:groups<=64'
    #[arg(long, value_name = "PATH:RULE", value_parser = Budget::of_section)]
    budget: Vec<Budget>,
    /// A budget for the frame or the run, such as 'p99<16.6ms', 'gpu.total<2s' or 'hitches<=0'
    #[arg(long, value_name = "RULE", value_parser = Budget::of_frame)]
    frame_budget: Vec<Budget>,
    /// A TOML file of budgets
    #[arg(long, value_name = "FILE")]
    budgets: Vec<PathBuf>,
    /// Write budgets that this run holds to a new file, or else print them
    #[arg(long, value_name = "NEW_FILE", help_heading = WRITING)]
    #[arg(conflicts_with_all = ["budget", "frame_budget"])]
    init: Option<Option<PathBuf>>,
    /// How far above this run to set the limits
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent, default_value = "25%")]
    #[arg(requires = "init", help_heading = WRITING)]
    margin: f64,
    /// Write only budgets on counts, which are the same on every machine
    #[arg(long, requires = "init", help_heading = WRITING)]
    no_times: bool,
    #[command(flatten)]
    frames: FrameChoice,
}

const WRITING: &str = "Writing budgets";

const HELP: &str = r#"A RULE is STAT<TIME or COUNT<NUMBER, with < or <=.
STAT is mean, median, p95, p99, max or total. Put cpu. or gpu. before it to choose that time.
COUNT is calls or a fact such as draws or, for the run, hitches, compiles, memory or allocations.
In PATH, * stands for any text in a name, ** for any names, and \/ for a / in a name.

Examples:
  ash-profiler check run.ashprof --budget 'scene/main view:p95<2ms' --frame-budget 'p99<16.6ms'
  ash-profiler check run.ashprof --skip auto --init budgets.toml
  ash-profiler check run.ashprof --skip auto --budgets budgets.toml

where budgets.toml is:
  frame = ["p99 < 16.6ms", "gpu.mean < 12ms", "memory < 2GiB"]

  [sections]
  "scene/main view" = ["p95 < 2ms", "draws <= 300"]"#;

pub fn run(mut args: Args) -> Result<ExitCode> {
    // In `--init run.ashprof`, the flag has taken the recording for its own.
    let file = args.file.take().or_else(|| args.init.as_mut()?.take());
    let input = Input {
        file: file.context("name the recording to make budgets from")?,
        frames: args.frames,
    };
    if let Some(destination) = args.init {
        let frames = match input.frames.to_string() {
            all if input.frames.is_all() => all,
            some => format!("the {some}"),
        };
        let text = init::budgets_file(&read(&input)?, args.margin, !args.no_times, &frames);
        match destination.as_ref().or(args.budgets.first()) {
            Some(path) => write_new(path, &text)?,
            None => terminal::print_data(&text)?,
        }
        return Ok(ExitCode::SUCCESS);
    }

    let mut budgets = [args.frame_budget, args.budget].concat();
    for path in &args.budgets {
        budgets.extend(file::read(path)?);
    }
    ensure!(
        !budgets.is_empty(),
        "there is nothing to check; give --budget 'PATH:p95<2ms', --frame-budget 'p99<16.6ms' \
         or --budgets FILE, or write that file with --init"
    );
    let mut outcomes = judging::judge(&budgets, &read(&input)?);
    explain_missing(outcomes.iter_mut().flatten(), &input)?;
    terminal::print(&table::text(&outcomes))?;
    let all_hold = outcomes.iter().flatten().all(Outcome::holds);
    Ok(ExitCode::from(u8::from(!all_hold)))
}

fn read(input: &Input) -> Result<Run> {
    let run = Run::read(input.open(Purpose::Data)?)?;
    for loss in &run.report.lost {
        let (cause, count) = (loss.cause, loss.count);
        terminal::warn(format_args!(
            "the run has losses, so some times may be missing: {cause} ({count})"
        ));
    }
    Ok(run)
}

/// Tells of sections that ran only outside the chosen frames. A pipe can't be read again for that.
fn explain_missing<'a, 'b: 'a>(
    outcomes: impl Iterator<Item = &'a mut Outcome<'b>>,
    Input { file, frames }: &Input,
) -> Result<()> {
    let missing = Vec::from_iter(outcomes.filter(|it| it.is_missing));
    if missing.is_empty() || frames.is_all() || !file.is_file() {
        return Ok(());
    }
    let mut playback = crate::input::Playback::open(file, frames.all(), Purpose::Data)?;
    playback.warns_if_cut = false;
    let whole = playback.play(|_| Ok(()))?;
    let index = Index::new(&whole);
    for outcome in missing {
        if outcome
            .budget
            .path
            .as_ref()
            .is_some_and(|path| index.find(path).is_ok())
        {
            outcome.measured = Err(format!("it never ran in the {frames}"));
        }
    }
    Ok(())
}

/// An old file may hold limits that were chosen with care.
fn write_new(path: &Path, text: &str) -> Result<()> {
    match File::create_new(path).and_then(|mut file| writeln!(file, "{text}")) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            bail!("{path:?} is there already; remove it, or choose another name")
        }
        result => result.with_context(|| format!("cannot write {path:?}"))?,
    }
    terminal::note(format_args!("Wrote {path:?}."));
    Ok(())
}
