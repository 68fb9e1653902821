//! The report as text for a terminal.
//!
//! Each part starts with the line breaks that set it off, so the whole has no final newline.

mod columns;
mod experiment;
mod frame;
mod stutter;
mod table;
#[cfg(test)]
mod tests;
mod tree;
mod work;
mod worst;

use std::fmt::{self, Write};
use std::time::Duration;

pub use self::columns::printable;
use self::columns::{PAGE_WIDTH, wrap};
pub use self::experiment::{EXPERIMENT_COLUMNS, conclusion, variant_cells};
pub use self::frame::verdict;
pub use self::tree::section_notes;
pub use self::work::{other_facts, with_prefix};
use super::units::ShortTime;
use super::{Loss, ProfilerState, Report};

const QUEUE_NAME_WIDTH: usize = 24;

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_headline(out, self)?;
        if self.frames > 0 {
            frame::write(out, self)?;
        }
        table::write(out, self)?;
        work::write(out, self)?;
        for experiment in &self.experiments {
            write!(out, "\n\n{experiment}")?;
        }
        write_device(out, self)?;
        worst::write(out, self)?;
        if self.pipelines.total > 0 {
            stutter::write_compiles(out, &self.pipelines)?;
        }
        if !self.hitches.is_empty() {
            out.write_str("\n\nhitches, worst first:")?;
        }
        for hitch in &self.hitches {
            out.write_char('\n')?;
            stutter::write_hitch(out, hitch, "  ")?;
        }
        write_losses(out, &self.lost)
    }
}

fn write_headline(out: &mut impl Write, report: &Report) -> fmt::Result {
    match report.state {
        ProfilerState::Enabled => {}
        ProfilerState::Disabled => {
            out.write_str("Profiling is switched off; `set_enabled(true)` switches it on.\n")?;
        }
        ProfilerState::CompiledOut => {
            return out.write_str(
                "Profiling is compiled out; build ash-profiler with its feature `enabled`.",
            );
        }
    }
    let frames = report.frames;
    if report.whole_run && frames > 0 {
        out.write_str("The whole run: ")?;
    }
    match report.frame.interval {
        _ if frames == 0 && report.single_shots.is_empty() => out.write_str(
            "No results yet: they come a few frames after `end_frame`, or with `flush`.",
        ),
        _ if frames == 0 => out.write_str("No frames so far."),
        Some(interval) if !interval.mean.is_zero() => {
            let rate = interval.mean.as_secs_f64().recip();
            let decimals = if rate < 1.0 { 3 } else { 1 };
            let samples = interval.samples;
            write!(out, "{rate:.decimals$} fps over {samples} of {frames} ")?;
            out.write_str(if frames == 1 { "frame" } else { "frames" })
        }
        _ => write!(out, "- fps, frames so far: {frames}"),
    }
}

fn write_device(out: &mut impl Write, report: &Report) -> fmt::Result {
    let words = |text: &str| -> Vec<String> {
        text.split_whitespace()
            .map(|word| printable(word, PAGE_WIDTH - 10))
            .collect()
    };
    // A report that has no times yet is one line.
    if report.frames == 0 && report.single_shots.is_empty() {
        return Ok(());
    }
    let names = [&*report.device.name, &report.device.driver];
    let device = Vec::from_iter(names.into_iter().filter(|name| !name.is_empty())).join(", ");
    let notes = report.notes.iter().map(|note| ("note:", note));
    let lines = [("device:", &device)].into_iter().chain(notes);
    for (index, (lead, text)) in lines.filter(|(_, text)| !text.is_empty()).enumerate() {
        out.write_str(if index == 0 { "\n\n" } else { "\n" })?;
        wrap(out, lead, "  ", words(text))?;
    }
    Ok(())
}

fn write_losses(out: &mut impl Write, losses: &[Loss]) -> fmt::Result {
    if !losses.is_empty() {
        out.write_str("\n\nlost:")?;
    }
    for Loss { cause, count } in losses {
        out.write_char('\n')?;
        let lead = format!("  {cause} ({count}):");
        wrap(out, &lead, "    ", cause.explanation().split(' '))?;
    }
    Ok(())
}

fn time_or_dash(time: Option<Duration>) -> String {
    time.map_or_else(|| "-".to_owned(), |time| ShortTime(time).to_string())
}
