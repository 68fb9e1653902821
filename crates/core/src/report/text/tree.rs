//! The first column of a table: tree lines, names, and notes on what is unusual.

use std::time::Duration;

use unicode_width::UnicodeWidthStr;

use super::QUEUE_NAME_WIDTH;
use super::columns::{listed, printable};
use crate::report::units::ShortTime;
use crate::report::{Report, SectionKind, SectionReport};

/// Deeper sections show their depth as a number, which leaves room for their names.
const MAX_INDENTS: usize = 5;

pub(super) struct Row<'a> {
    pub section: &'a SectionReport,
    /// The tree lines and the name, with the notes if they fit there.
    pub label: String,
    /// The tree lines and the notes that need a line of their own.
    pub overflow: Option<(String, Vec<String>)>,
}

/// The rows of a tree, parents first, with labels of at most `width` columns.
pub(super) fn rows<'a>(
    report: &'a Report,
    roots: &'a [SectionReport],
    width: usize,
) -> Vec<Row<'a>> {
    let mut walk = Walk {
        report,
        width,
        more_siblings: Vec::new(),
        rows: Vec::new(),
    };
    walk.visit(roots, None);
    walk.rows
}

struct Walk<'a> {
    report: &'a Report,
    width: usize,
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
        label += &printable(&section.name, self.width - label.width());

        let mut notes = listed(section_notes(self.report, section, parent));
        let mut overflow = None;
        if let Some(last) = notes.len().checked_sub(1) {
            notes[0].insert(0, '(');
            notes[last].push(')');
            let noted = format!("{label} {}", notes.join(" "));
            if noted.width() <= self.width {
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
}

/// What is unusual about a section. What it shares with its parent is not said again.
pub fn section_notes(
    report: &Report,
    section: &SectionReport,
    parent: Option<&SectionReport>,
) -> Vec<String> {
    let mut notes = Vec::new();
    let on_gpu = section.kind == SectionKind::Gpu;
    if on_gpu && section.queue != parent.and_then(|parent| parent.queue) {
        let queue = section.queue.and_then(|index| report.queues.get(index));
        let name = queue.map_or("main", |queue| &queue.name);
        notes.push(format!("on {}", printable(name, QUEUE_NAME_WIDTH)));
    }
    if section.kind == SectionKind::Wait {
        notes.push("waiting".to_owned());
    }
    notes.extend(rhythm(section).filter(|note| Some(note) != parent.and_then(rhythm).as_ref()));
    if section.lost != parent.and_then(|parent| parent.lost) {
        notes.extend(section.lost.map(|cause| cause.to_string()));
    }
    notes
}

/// How often an occasional section runs, or how long ago one ran that has stopped.
fn rhythm(section: &SectionReport) -> Option<String> {
    let percent = section.frequency * 100.0;
    match percent {
        0.0 => (section.age > Duration::ZERO).then(|| format!("{} ago", ShortTime(section.age))),
        ..1.0 => Some("<1% of frames".to_owned()),
        ..100.0 => Some(format!("{:.0}% of frames", percent.min(99.0))),
        _ => None,
    }
}
