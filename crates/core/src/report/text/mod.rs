//! The report as text for a terminal.
//!
//! Each block starts with the line breaks that set it off, so the whole has no final newline.

mod columns;
mod experiment;
mod frame;
mod parts;
mod sections;
mod stutter;
mod table;
#[cfg(test)]
mod tests;
mod tree;
mod work;
mod worst;

use std::fmt;

use self::columns::PAGE_WIDTH;
pub use self::columns::printable;
pub use self::experiment::{EXPERIMENT_COLUMNS, conclusion, variant_cells};
pub use self::parts::{Role, Text};
pub use self::stutter::{hitch_causes, hitch_headline};
pub use self::table::{Branch, Cell, Row, Table, branches};
pub use self::tree::section_notes;
pub use self::work::{other_facts, with_prefix};
use super::{Loss, ProfilerState, Report};

impl From<&Report> for Text {
    fn from(report: &Report) -> Self {
        let mut text = Self::default();
        let out = &mut text;
        out.block(Role::Title, headline(report));
        if report.frames > 0 {
            frame::write(out, report);
        }
        sections::write(out, report);
        work::write(out, report);
        for experiment in &report.experiments {
            experiment::write(out, experiment);
        }
        write_device(out, report);
        worst::write(out, report);
        if report.pipelines.total > 0 {
            stutter::write_compiles(out, &report.pipelines);
        }
        if !report.hitches.is_empty() {
            stutter::write_hitches(out, &report.hitches);
        }
        if !report.lost.is_empty() {
            write_losses(out, &report.lost);
        }
        text
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        Text::from(self).fmt(formatter)
    }
}

fn headline(report: &Report) -> String {
    let state = match report.state {
        ProfilerState::Enabled => "",
        ProfilerState::Disabled => {
            "Profiling is switched off; `set_enabled(true)` switches it on.\n"
        }
        ProfilerState::CompiledOut => {
            return "Profiling is compiled out; build ash-profiler with its feature `enabled`."
                .into();
        }
    };
    let frames = report.frames;
    let period = if report.whole_run && frames > 0 {
        "The whole run: "
    } else {
        ""
    };
    let rate = match report.frame.interval {
        _ if frames == 0 && report.single_shots.is_empty() => {
            "No results yet: they come a few frames after `end_frame`, or with `flush`.".into()
        }
        _ if frames == 0 => "No frames so far.".into(),
        Some(interval) if !interval.mean.is_zero() => {
            let rate = interval.mean.as_secs_f64().recip();
            let decimals = if rate < 1.0 { 3 } else { 1 };
            let (samples, noun) = (
                interval.samples,
                if frames == 1 { "frame" } else { "frames" },
            );
            format!("{rate:.decimals$} fps over {samples} of {frames} {noun}")
        }
        _ => format!("- fps, frames so far: {frames}"),
    };
    format!("{state}{period}{rate}")
}

fn write_device(out: &mut Text, report: &Report) {
    // A report that has no times yet is one line.
    if report.frames == 0 && report.single_shots.is_empty() {
        return;
    }
    let names = [&*report.device.name, &report.device.driver];
    let device = Vec::from_iter(names.into_iter().filter(|name| !name.is_empty())).join(", ");
    let notes = report
        .notes
        .iter()
        .map(|note| (Role::Warning, "note:", note));
    let lines = [(Role::Title, "device:", &device)].into_iter().chain(notes);
    for (index, (role, lead, text)) in lines.filter(|(.., text)| !text.is_empty()).enumerate() {
        if index == 0 {
            writeln!(out);
        }
        let words = text
            .split_whitespace()
            .map(|word| printable(word, PAGE_WIDTH - 10));
        out.wrap(role, lead, "  ", words);
    }
}

fn write_losses(out: &mut Text, losses: &[Loss]) {
    out.block(Role::Warning, "lost:");
    for Loss { cause, count } in losses {
        let lead = format!("  {cause} ({count}):");
        out.wrap(Role::Plain, &lead, "    ", cause.explanation().split(' '));
    }
}
