//! The sections that say how much they did: a table of rates and invocations, and their other facts.

use super::columns::{PAGE_WIDTH, listed, printable};
use super::parts::{Role, Text};
use super::table::{Row, Table};
use crate::model::facts::{BYTES, INVOCATIONS, ITEMS, OF_COMMANDS, OF_KERNELS, unit_of};
use crate::report::{Report, SectionReport};

const TITLE: &str = "work";
const WIDTH: usize = 11;
const FACT_NAME_WIDTH: usize = 60;
const TITLES: [&str; 5] = ["bytes/s", "items/s", "vertex", "fragment", "compute"];

type Cells = [Option<String>; 5];

pub(super) fn write(out: &mut Text, report: &Report) {
    let mut sections = Vec::new();
    gather(report, &report.sections, "", &mut sections);
    gather(report, &report.single_shots, "", &mut sections);
    write_table(out, &sections);
    write_facts(out, report, &sections);
}

/// A section and its path.
type Named<'a> = (String, &'a SectionReport);

fn write_table(out: &mut Text, sections: &[Named<'_>]) {
    let rows = sections
        .iter()
        .map(|(path, section)| (path, cells(section)));
    let rows = Vec::from_iter(rows.filter(|(_, cells)| cells.iter().any(Option::is_some)));
    if rows.is_empty() {
        return;
    }
    let has_data = |&column: &usize| rows.iter().any(|(_, cells)| cells[column].is_some());
    let columns: Vec<_> = (0..TITLES.len()).filter(has_data).collect();
    let mut table = Table::new(TITLE, columns.iter().map(|&it| (TITLES[it], WIDTH)));
    table.rows.extend(rows.iter().map(|(path, cells)| {
        let cells = columns
            .iter()
            .map(|&it| cells[it].as_deref().unwrap_or("-"));
        Row::new(printable(path, out.width() - columns.len() * WIDTH), cells)
    }));
    table.write(out);
}

fn write_facts(out: &mut Text, report: &Report, sections: &[Named<'_>]) {
    let mut title = Some("facts, for a frame or single-shot in which the section ran:");
    for (path, section) in sections {
        let phrase = |(name, value)| format!("{} {value}", printable(name, FACT_NAME_WIDTH));
        // The line under its row has those, or the table of kernels.
        let is_layers = |name| OF_COMMANDS.contains(&name) || OF_KERNELS.contains(&name);
        let is_unsaid = |&(name, _): &(_, _)| !(report.frame.is_from_layer() && is_layers(name));
        let phrases = listed(other_facts(section).filter(is_unsaid).map(phrase));
        if !phrases.is_empty() {
            if let Some(title) = title.take() {
                out.block(Role::Title, title);
            }
            let lead = format!("  {}:", printable(path, PAGE_WIDTH - 3));
            out.wrap(Role::Plain, &lead, "    ", phrases);
        }
    }
}

/// The names and values of the section's facts, but for those that have a field of their own.
pub fn other_facts(section: &SectionReport) -> impl Iterator<Item = (&str, String)> {
    let facts = section
        .facts
        .iter()
        .map(|(name, &mean)| (name.as_str(), mean));
    let others =
        facts.filter(|(name, _)| ![BYTES, ITEMS].contains(name) && !INVOCATIONS.contains(name));
    others.map(|(name, mean)| (name, with_prefix(mean, unit_of(name))))
}

fn cells(section: &SectionReport) -> Cells {
    let counts = section.statistics.unwrap_or_default();
    let count = |count: Option<f64>| count.map(|count| with_prefix(count, ""));
    [
        section
            .bytes_per_second
            .filter(|_| section.about.is_empty())
            .map(|rate| with_prefix(rate, "B/s")),
        count(section.items_per_second),
        count(counts.vertex_invocations),
        count(counts.fragment_invocations),
        count(counts.compute_invocations),
    ]
}

fn gather<'a>(
    report: &Report,
    sections: &'a [SectionReport],
    above: &str,
    rows: &mut Vec<Named<'a>>,
) {
    for section in sections {
        if !section.facts.is_empty() || cells(section).iter().any(Option::is_some) {
            let queue = section.queue.and_then(|index| report.queues.get(index));
            let on_queue = queue.map_or_else(String::new, |queue| format!(" (on {})", queue.name));
            rows.push((format!("{above}{}{on_queue}", section.name), section));
        }
        if !section.children.is_empty() {
            gather(
                report,
                &section.children,
                &format!("{above}{} > ", section.name),
                rows,
            );
        }
    }
}

/// Three digits and a metric prefix, such as `12.3 GB/s` or `4.10 M`.
pub fn with_prefix(mut value: f64, unit: &str) -> String {
    for prefix in ["", "k", "M", "G", "T", "P", "E"] {
        if value < 999.5 {
            let is_whole = prefix.is_empty() && value.fract() == 0.0;
            let decimals = match value {
                ..9.995 if !is_whole => 2,
                ..99.95 if !is_whole => 1,
                _ => 0,
            };
            return format!("{value:.decimals$} {prefix}{unit}")
                .trim_end()
                .to_owned();
        }
        value /= 1e3;
    }
    format!(">999 E{unit}")
}
