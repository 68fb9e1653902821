//! The table of sections.

use std::fmt::{self, Write};
use std::time::Duration;

use unicode_width::UnicodeWidthStr;

use super::columns::{PAGE_WIDTH, listed, printable, wrap};
use super::{QUEUE_NAME_WIDTH, time_or_dash};
use crate::report::units::Fitted;
use crate::report::{Report, SectionReport, share};

const TIME_WIDTH: usize = Fitted::WIDTH + 2;
const BAR_WIDTH: usize = 8;
const SHARE_WIDTH: usize = BAR_WIDTH + 7;
const CALLS_WIDTH: usize = 6;
const MAX_LABEL_WIDTH: usize = PAGE_WIDTH - 5 * TIME_WIDTH - SHARE_WIDTH - CALLS_WIDTH;
/// Deeper sections show their depth as a number, which leaves room for their names.
const MAX_INDENTS: usize = 5;

/// Which of a report's two trees a table shows.
#[derive(Clone, Copy, PartialEq)]
enum Tree {
    Frames,
    SingleShots,
}

struct Row<'a> {
    section: &'a SectionReport,
    /// The tree lines and the name, with the notes if they fit there.
    label: String,
    /// The tree lines and the notes that need a line of their own.
    overflow: Option<(String, Vec<String>)>,
}

/// Writes both trees, with their columns in line.
pub(super) fn write(out: &mut impl Write, report: &Report) -> fmt::Result {
    let tables = [
        (Tree::Frames, "section", &report.sections),
        (Tree::SingleShots, "single-shot", &report.single_shots),
    ]
    .map(|(tree, title, roots)| {
        let mut walk = Walk {
            report,
            more_siblings: Vec::new(),
            rows: Vec::new(),
        };
        walk.visit(roots, None);
        (tree, title, walk.rows)
    });
    let label_width = tables
        .iter()
        .flat_map(|(_, title, rows)| rows.iter().map(|row| &*row.label).chain([*title]))
        .map(UnicodeWidthStr::width)
        .max()
        .unwrap_or_default();

    for (tree, title, rows) in tables.iter().filter(|(.., rows)| !rows.is_empty()) {
        let middle = match tree {
            Tree::Frames => "share of frame",
            Tree::SingleShots => "samples",
        };
        let titles = [
            "GPU mean", "p95", "max", middle, "self", "CPU mean", "calls",
        ];
        out.write_char('\n')?;
        write_line(out, title, label_width, &titles)?;
        for row in rows {
            let cells = cells(report, *tree, row.section);
            write_line(out, &row.label, label_width, &cells)?;
            if let Some((lines, notes)) = &row.overflow {
                out.write_char('\n')?;
                wrap(out, lines, &format!("{lines}  "), notes)?;
            }
        }
    }
    Ok(())
}

fn write_line(
    out: &mut impl Write,
    label: &str,
    label_width: usize,
    cells: &[impl fmt::Display; 7],
) -> fmt::Result {
    let [mean, p95, max, middle, own, cpu, calls] = cells;
    let padding = label_width - label.width();
    write!(
        out,
        "\n{label}{:padding$}{mean:>TIME_WIDTH$}{p95:>TIME_WIDTH$}{max:>TIME_WIDTH$}\
         {middle:>SHARE_WIDTH$}{own:>TIME_WIDTH$}{cpu:>TIME_WIDTH$}{calls:>CALLS_WIDTH$}",
        ""
    )
}

fn cells(report: &Report, tree: Tree, section: &SectionReport) -> [String; 7] {
    let middle = match tree {
        Tree::Frames => share_cell(share(report, section)),
        Tree::SingleShots => {
            let stats = section.gpu.or(section.cpu);
            stats.map_or(0, |stats| stats.samples).to_string()
        }
    };
    [
        time_or_dash(section.gpu.map(|gpu| gpu.mean)),
        time_or_dash(section.gpu.map(|gpu| gpu.p95)),
        time_or_dash(section.gpu.map(|gpu| gpu.max)),
        middle,
        time_or_dash(section.gpu_self),
        time_or_dash(section.cpu.map(|cpu| cpu.mean)),
        calls_cell(section.calls),
    ]
}

fn share_cell(share: Option<f64>) -> String {
    const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
    let Some(share) = share else {
        return "-".to_owned();
    };
    let eighths = (share.min(1.0) * (BAR_WIDTH * 8) as f64).round() as usize;
    let bar = "█".repeat(eighths / 8) + EIGHTHS[eighths % 8];
    let percent = match share * 100.0 {
        percent if percent >= 999.5 => ">999%".to_owned(),
        percent if percent > 0.0 && percent < 1.0 => "<1%".to_owned(),
        percent => format!("{percent:.0}%"),
    };
    format!("{bar:BAR_WIDTH$}{percent:>5}")
}

fn calls_cell(calls: f64) -> String {
    match calls {
        ..99.95 if calls.fract() != 0.0 => format!("{calls:.1}"),
        ..99_999.5 => format!("{calls:.0}"),
        ..9_999_500.0 => format!("{:.0}k", calls / 1e3),
        _ => ">9.9M".to_owned(),
    }
}

struct Walk<'a> {
    report: &'a Report,
    /// For each level below the top, whether a sibling follows the section being visited.
    more_siblings: Vec<bool>,
    rows: Vec<Row<'a>>,
}

impl<'a> Walk<'a> {
    fn visit(&mut self, siblings: &'a [SectionReport], parent: Option<&SectionReport>) {
        for (index, section) in siblings.iter().enumerate() {
            if parent.is_some() {
                self.more_siblings.push(index + 1 < siblings.len());
            }
            self.rows.push(self.row(section, parent));
            self.visit(&section.children, Some(section));
            self.more_siblings.pop();
        }
    }

    fn row(&self, section: &'a SectionReport, parent: Option<&SectionReport>) -> Row<'a> {
        let mut label = self.branch();
        label += &printable(&section.name, MAX_LABEL_WIDTH - label.width());

        let mut notes = listed(self.notes(section, parent));
        let mut overflow = None;
        if let Some(last) = notes.len().checked_sub(1) {
            notes[0].insert(0, '(');
            notes[last].push(')');
            let noted = format!("{label} {}", notes.join(" "));
            if noted.width() <= MAX_LABEL_WIDTH {
                label = noted;
            } else {
                let down = if section.children.is_empty() {
                    ' '
                } else {
                    '│'
                };
                overflow = Some((format!("{}{down}", self.guides(MAX_INDENTS)), notes));
            }
        }
        Row {
            section,
            label,
            overflow,
        }
    }

    /// The tree lines that lead to the name of the section being visited.
    fn branch(&self) -> String {
        let depth = self.more_siblings.len();
        match self.more_siblings.last() {
            None => String::new(),
            Some(_) if depth > MAX_INDENTS => {
                format!("{}[{}] ", self.guides(MAX_INDENTS), depth + 1)
            }
            Some(true) => self.guides(depth - 1) + "├─ ",
            Some(false) => self.guides(depth - 1) + "└─ ",
        }
    }

    /// The vertical lines that pass by on the outermost `levels`.
    fn guides(&self, levels: usize) -> String {
        let levels = self.more_siblings.iter().take(levels);
        levels
            .map(|&more| if more { "│  " } else { "   " })
            .collect()
    }

    /// What is unusual about a section. What it shares with its parent is not said again.
    fn notes(&self, section: &SectionReport, parent: Option<&SectionReport>) -> Vec<String> {
        let mut notes = Vec::new();
        let on_gpu = section.queue.is_some() || section.gpu.is_some();
        if on_gpu && section.queue != parent.and_then(|parent| parent.queue) {
            let queue = section
                .queue
                .and_then(|index| self.report.queues.get(index));
            let name = queue.map_or("main", |queue| &queue.name);
            notes.push(format!("on {}", printable(name, QUEUE_NAME_WIDTH)));
        }
        notes.extend(rhythm(section).filter(|note| Some(note) != parent.and_then(rhythm).as_ref()));
        if section.lost != parent.and_then(|parent| parent.lost) {
            notes.extend(section.lost.map(|cause| cause.to_string()));
        }
        notes
    }
}

/// How often an occasional section runs, or how long ago one ran that has stopped.
fn rhythm(section: &SectionReport) -> Option<String> {
    let percent = section.frequency * 100.0;
    match percent {
        0.0 => (section.age > Duration::ZERO).then(|| format!("{} ago", Fitted(section.age))),
        ..1.0 => Some("<1% of frames".to_owned()),
        ..100.0 => Some(format!("{:.0}% of frames", percent.min(99.0))),
        _ => None,
    }
}
