//! `show`: prints a run's report.

mod view;

use std::process::ExitCode;

use anyhow::Result;
use ash_profiler_core::report::text::Text;

use self::view::View;
use crate::input::{Input, Playback, Source};
use crate::terminal::{self, FAINT, printable, styled};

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
  ash-profiler show run.ashprof --skip 60 --filter shadow --depth 2
  ash-profiler show run.ashprof --range 800-820 --top 10";

/// Prints a report as `show` does by default.
pub fn print(report: &ash_profiler::Report) -> Result<()> {
    terminal::print(&styled(&Text::from(report)))
}

pub fn run(args: Args) -> Result<ExitCode> {
    let source = args.input.open()?;
    let heading = match &source {
        Source::Recording(playback) => heading(playback),
        Source::Saved(_) => String::new(),
    };
    let mut report = source.report()?;
    args.view.apply(&mut report);
    if args.json {
        terminal::print_data(&serde_json::to_string_pretty(&report)?)?;
    } else {
        // Or its headline would say "The whole run".
        report.whole_run &= args.input.frames.is_all();
        terminal::print(&(heading + &styled(&Text::from(&report))))?;
    }
    Ok(ExitCode::SUCCESS)
}

/// What a recording knows of its run, beyond the report.
fn heading(playback: &Playback) -> String {
    let info = playback.reader.info();
    let mut facts = vec![printable(&info.program)];
    facts.extend(playback.date());
    let tags = info.tags.iter();
    facts.extend(tags.map(|(key, value)| format!("{}={}", printable(key), printable(value))));
    let mut lines = facts.join(", ");
    if let Some(notice) = playback.choice.notice() {
        lines += &format!("\n{notice}");
    }
    format!("{FAINT}{lines}{FAINT:#}\n")
}
