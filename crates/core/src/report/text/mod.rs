//! The report as text for a terminal.
//!
//! Each block starts with the line breaks that set it off, so the whole has no final newline.

mod about;
mod columns;
mod experiment;
mod head;
mod kernels;
mod memory;
mod own_cost;
mod parts;
mod sections;
mod stutter;
mod table;
#[cfg(test)]
mod tests;
mod tree;
mod warm_up;
mod work;
mod worst;

use std::fmt;

pub use self::about::about_with_cost;
pub(crate) use self::about::describe;
use self::columns::PAGE_WIDTH;
pub use self::columns::{counted, per_second, printable};
pub use self::experiment::{EXPERIMENT_COLUMNS, conclusion, variant_cells};
pub use self::head::{by_own_share, costliest, lows, what_ends_a_frame};
pub use self::kernels::{kernel_cells, kernel_work, peaks_line, percent};
pub use self::memory::{allocations_phrase, heap_phrase, memory_headline, over_budget_lines};
pub(crate) use self::own_cost::notes_on_own_cost;
pub use self::parts::{Role, Text};
pub use self::sections::Column;
pub use self::sections::describe_kind;
pub use self::stutter::{hitch_causes, hitch_headline, pacing_line};
pub use self::table::{Branch, Cell, Row, Table, branches};
pub use self::tree::section_notes;
pub use self::warm_up::warm_up_lines;
pub use self::work::{other_facts, with_prefix};
use super::{Loss, Report};
use crate::model::LossCause;

impl From<&Report> for Text {
    fn from(report: &Report) -> Self {
        Self::of_report(report, Some(PAGE_WIDTH))
    }
}

impl Text {
    /// Its tables are at most `width` columns wide. Without one, they have all names whole.
    pub fn of_report(report: &Report, width: Option<usize>) -> Self {
        let mut text = Self::with_width(width);
        let out = &mut text;
        head::write(out, report);
        sections::write(out, report);
        kernels::write(out, report);
        work::write(out, report);
        for experiment in &report.experiments {
            experiment::write(out, experiment);
        }
        if let Some(lines) = warm_up_lines(report) {
            out.block(Role::Title, &lines[0]);
            out.wrap(Role::Plain, " ", "  ", lines[1].split(' '));
        }
        memory::write(out, report);
        write_device(out, report);
        worst::write(out, report);
        stutter::write(out, report);
        write_losses(out, report);
        text
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        Text::from(self).fmt(formatter)
    }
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

fn write_losses(out: &mut Text, report: &Report) {
    if !report.lost.is_empty() {
        out.block(Role::Warning, "lost:");
    }
    for &Loss { cause, count } in &report.lost {
        let lead = format!("  {cause} ({count}):");
        out.wrap(Role::Plain, &lead, "    ", report.explain(cause).split(' '));
    }
    // The library's window forgets old paths by design.
    if report.paths_dropped > 0 && report.whole_run {
        let lead = format!("{} rows were dropped:", report.paths_dropped);
        writeln!(out);
        out.wrap(
            Role::Warning,
            &lead,
            "  ",
            report.explain(LossCause::NodeLimit).split(' '),
        );
    }
}
