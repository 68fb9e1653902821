//! The table of the sections that say how much they did.

use std::fmt::{self, Write};

use unicode_width::UnicodeWidthStr;

use super::columns::{PAGE_WIDTH, printable};
use super::table::write_line;
use crate::report::{Report, SectionReport};

const TITLE: &str = "work";
const WIDTH: usize = 11;
const TITLES: [&str; 5] = ["bytes/s", "items/s", "vertex", "fragment", "compute"];

type Cells = [Option<String>; 5];

pub(super) fn write(out: &mut impl Write, report: &Report) -> fmt::Result {
    let mut rows = Vec::new();
    gather(report, &report.sections, "", &mut rows);
    gather(report, &report.single_shots, "", &mut rows);
    if rows.is_empty() {
        return Ok(());
    }
    let has_data = |&column: &usize| rows.iter().any(|(_, cells)| cells[column].is_some());
    let columns: Vec<_> = (0..TITLES.len()).filter(has_data).collect();
    let labels: Vec<_> = rows
        .iter()
        .map(|(path, _)| printable(path, PAGE_WIDTH - columns.len() * WIDTH))
        .collect();
    let label_width = labels
        .iter()
        .map(|label| label.width())
        .fold(TITLE.len(), usize::max);

    out.write_char('\n')?;
    write_line(
        out,
        TITLE,
        label_width,
        columns.iter().map(|&it| (TITLES[it], WIDTH)),
    )?;
    for (label, (_, cells)) in labels.iter().zip(&rows) {
        let cell = |&column: &usize| (cells[column].as_deref().unwrap_or("-"), WIDTH);
        write_line(out, label, label_width, columns.iter().map(cell))?;
    }
    Ok(())
}

fn gather(
    report: &Report,
    sections: &[SectionReport],
    above: &str,
    rows: &mut Vec<(String, Cells)>,
) {
    for section in sections {
        let counts = section.statistics.unwrap_or_default();
        let count = |count: Option<f64>| count.map(|count| with_prefix(count, ""));
        let cells = [
            section
                .bytes_per_second
                .map(|rate| with_prefix(rate, "B/s")),
            count(section.items_per_second),
            count(counts.vertex_invocations),
            count(counts.fragment_invocations),
            count(counts.compute_invocations),
        ];
        if cells.iter().any(Option::is_some) {
            let queue = section.queue.and_then(|index| report.queues.get(index));
            let on_queue = queue.map_or_else(String::new, |queue| format!(" (on {})", queue.name));
            rows.push((format!("{above}{}{on_queue}", section.name), cells));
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
