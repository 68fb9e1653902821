//! `show`: prints a run's report.

mod screenful;
mod view;

use std::process::ExitCode;

use anyhow::Result;
use ash_profiler::Report;
use ash_profiler_core::report::text::Text;

use self::view::View;
use crate::input::{Input, Playback, Purpose, Source};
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
  ash-profiler show run.ashprof --range 800-820 --top 10
  ash-profiler show run.ashprof --by shape
  ash-profiler show run.ashprof --range 10s-20s --all";

/// Prints a report as `show` does by default.
pub fn print(report: Report) -> Result<()> {
    terminal::print(&screenful_of(report))
}

pub fn run(args: Args) -> Result<ExitCode> {
    let source = args.input.open(if args.json {
        Purpose::Data
    } else {
        Purpose::Reading
    })?;
    let (heading, is_narrowed) = match &source {
        Source::Recording(playback) => (heading(playback), playback.choice.remark().is_some()),
        Source::Saved(report) if report.tags.is_empty() => (String::new(), false),
        Source::Saved(report) => (
            format!(
                "{FAINT}{}{FAINT:#}\n",
                Vec::from_iter(report.tags.iter().map(tag)).join(", ")
            ),
            false,
        ),
    };
    let mut report = source.report()?;
    args.view.apply(&mut report);
    if args.json {
        terminal::print_data(&serde_json::to_string_pretty(&report)?)?;
        return Ok(ExitCode::SUCCESS);
    }
    // Or its headline would say "The whole run".
    report.whole_run &= !is_narrowed;
    let text = match args.view.is_default() {
        true => screenful_of(report),
        false => styled(&Text::of_report(&report, terminal::width())),
    };
    terminal::print(&(heading + &text))?;
    Ok(ExitCode::SUCCESS)
}

fn screenful_of(mut report: Report) -> String {
    let left_out = screenful::fit(&mut report, terminal::width()).join(", ");
    let mut text = styled(&Text::of_report(&report, terminal::width()));
    if !left_out.is_empty() {
        text += &format!(
            "

{FAINT}Left out: {left_out}. `ash-profiler show --all` prints them.{FAINT:#}"
        );
    }
    text
}

/// What a recording knows of its run, beyond the report.
fn heading(playback: &Playback) -> String {
    let info = playback.reader.info();
    let mut facts = vec![printable(&info.program)];
    facts.extend(playback.date());
    facts.extend(info.tags.iter().map(|(key, value)| tag((key, value))));
    let mut lines = facts.join(", ");
    if let Some(remark) = playback.choice.remark() {
        lines += &format!("\n{remark}");
    }
    format!("{FAINT}{lines}{FAINT:#}\n")
}

fn tag((key, value): (&String, &String)) -> String {
    format!("{}={}", printable(key), printable(value))
}
