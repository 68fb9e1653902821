//! `compare`: tells a change from noise, between commands, sets of recordings or ranges of one.
//!
//! ```text
//! rounds or stored -> reading -> runs (figures for each run and section) -> sweep -> output
//!                                                        a sweep has comparisons, which have rows
//! ```

mod basis;
mod changes;
mod clock_step;
mod comparison;
mod drift;
mod estimate;
mod evidence;
mod figure;
mod gate;
mod matching;
mod outcome;
mod output;
mod privacy;
mod reading;
mod rounds;
mod row;
mod runs;
#[cfg(test)]
mod simulation;
mod spikes;
mod stopping;
mod stored;
mod sweep;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};

use self::comparison::Question;
use self::gate::{Gate, gate};
use self::privacy::titles;
use self::rounds::Interrupted;
use self::runs::Measured;
use self::sweep::Sweep;
use crate::input::FrameChoice;
use crate::percent::parse_percent;
use crate::terminal;

/// Tell whether a change made a program faster or slower, and where
#[derive(clap::Args)]
#[command(after_help = HELP, override_usage = USAGE)]
pub struct Args {
    /// The command before the change and the command after it, each in quotes; more make a sweep
    #[arg(value_name = "COMMAND")]
    #[arg(required_unless_present_any = ["old", "new"])]
    commands: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Print Markdown, for a pull request
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
    /// Also write a web page, with each row's change and its interval
    #[arg(long, value_name = "FILE.html")]
    html: Option<PathBuf>,
    /// What to call a side; give it once for each [default: their programs' names]
    #[arg(long = "name", value_name = "NAME")]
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
    /// Compare two ranges of one recording, such as 100-399 500-799 or 0s-10s 12s-20s
    #[arg(long, value_names = ["OLD", "NEW"], num_args = 2, action = clap::ArgAction::Set)]
    #[arg(conflicts_with_all = ["old", "skip", "range"], help_heading = STORED)]
    #[arg(conflicts_with_all = &FOR_COMMANDS[1..])]
    ranges: Vec<String>,
    #[command(flatten)]
    choice: FrameChoice,
    #[command(flatten, next_help_heading = "Running commands")]
    rounds: rounds::Flags,
}

const STORED: &str = "Comparing recordings";
const FOR_COMMANDS: [&str; 10] = [
    "commands",
    "rounds",
    "max_time",
    "frames",
    "to_end",
    "shaders",
    "one_after_another",
    "timeout",
    "draws",
    "isolate",
];

const USAGE: &str = "ash-profiler compare [OPTIONS] <OLD> <NEW> [OTHER]...
       ash-profiler compare [OPTIONS] --old <FILE>... --new <FILE>...
       ash-profiler compare [OPTIONS] <FILE> --ranges <OLD> <NEW>";

const HELP: &str = "Commands run under the Vulkan layer, and take turns on the GPU.

Examples:
  ash-profiler compare './game-old --bench' './game-new --bench'
  ash-profiler compare --rounds 20 --name box --name gauss 'BLUR=box ./game' 'BLUR=gauss ./game'
  ash-profiler compare --markdown --fail-above 3% --old main-*.ashprof --new branch-*.ashprof
  ash-profiler compare 'TILE=8 ./solver' 'TILE=16 ./solver' 'TILE=32 ./solver'
  ash-profiler compare run.ashprof --ranges 2s-10s 12s-20s";

pub fn run(args: Args) -> Result<ExitCode> {
    let (given, sides) = (args.names.len(), args.commands.len().max(2));
    ensure!(
        given == 0 || given == sides,
        "there are {sides} sides and {given} names; give --name once for each side"
    );
    let page = args
        .html
        .as_deref()
        .map(output::PageFile::open)
        .transpose()?;
    let (mut measured, sweep) = match measure(&args) {
        Ok(results) => results,
        Err(error) => {
            let interrupted = error.downcast::<Interrupted>()?;
            terminal::warn(&interrupted);
            return Ok(ExitCode::from(interrupted.exit_status()));
        }
    };
    measured.titles = titles(&measured.titles, args.names.clone());
    for comparison in &sweep.comparisons {
        measured.warnings.extend_from_slice(&comparison.warnings);
        if args.fail_above.is_some() && comparison.rows().all(|row| row.reach.is_none()) {
            let warning = "--fail-above can find nothing, as no row has an interval";
            measured.warnings.push(warning.into());
        }
    }
    measured.warnings = Vec::from_iter(indexmap::IndexSet::<_>::from_iter(measured.warnings));
    measured.warnings.iter().for_each(terminal::warn);
    if args.json {
        terminal::print_data(&serde_json::to_string_pretty(&output::json(
            &sweep, &measured,
        ))?)?;
    } else if args.markdown {
        terminal::print_data(&output::markdown(&sweep, &measured))?;
    } else {
        terminal::print(&output::text(&sweep, &measured))?;
    }
    page.map_or(Ok(()), |page| page.write(&sweep, &measured))?;
    let has_failed = |it| matches!(gate(it), Some(Gate::Failed(_)));
    Ok(ExitCode::from(u8::from(
        sweep.comparisons.iter().any(has_failed),
    )))
}

fn measure(args: &Args) -> Result<(Measured, Sweep)> {
    let question = Question {
        same_within: args.same_within,
        fail_above: args.fail_above,
    };
    let measured = match (&args.commands[..], &args.ranges[..]) {
        ([], _) => stored::read([&args.old, &args.new], &args.choice)?,
        ([file], [old, new]) => {
            let within = |range| {
                args.choice
                    .within(range)
                    .with_context(|| format!("the range {range:?}"))
            };
            stored::read_ranges(file.as_ref(), [within(old)?, within(new)?])?
        }
        (_, [_, ..]) => bail!("--ranges takes one recording, and no commands"),
        ([_], _) => bail!("give two or more commands, or one recording and --ranges OLD NEW"),
        (commands, _) => return rounds::measure(commands, &args.rounds, &args.choice, question),
    };
    let sweep = Sweep::new(&measured.sides, &measured.design, question, 1.0);
    Ok((measured, sweep))
}
