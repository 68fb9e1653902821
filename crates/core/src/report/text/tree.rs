//! Sections as the rows of a table: their names, and notes on what is unusual.

use std::time::Duration;

use foldhash::HashMap;
use unicode_width::UnicodeWidthStr;

use super::about::about_with_cost;
use super::columns::{PAGE_WIDTH, QUEUE_NAME_WIDTH, listed, printable};
use super::table::{Branch, Cell, Row, branches};
use crate::model::LossCause;
use crate::report::units::ShortTime;
use crate::report::{Report, SectionKind, SectionReport};

/// A section, its parent and its depth.
type Placed<'a> = (&'a SectionReport, Option<&'a SectionReport>, usize);

/// The rows of a tree, parents first, with labels of at most `width` columns. Names that would
/// look alike if they were cut stay whole.
pub(super) fn rows(
    report: &Report,
    roots: &[SectionReport],
    width: usize,
    mut cells: impl FnMut(&SectionReport) -> Vec<Cell>,
) -> Vec<Row> {
    let mut all = Vec::new();
    gather(roots, None, 0, &mut all);
    let branches = Vec::from_iter(branches(all.iter().map(|&(.., depth)| depth)));
    let cut = |section: &SectionReport, branch: &Branch| {
        printable(&section.name, width - branch.lead.width())
    };
    // By what is left of a name: that name, unless there are several.
    let mut names = HashMap::<String, Option<&str>>::default();
    for ((section, ..), branch) in all.iter().zip(&branches) {
        let name = names
            .entry(cut(section, branch))
            .or_insert(Some(&section.name));
        name.take_if(|name| *name != section.name);
    }
    let rows = all
        .into_iter()
        .zip(branches)
        .map(|((section, parent, _), branch)| {
            let mut label = cut(section, &branch);
            if names[&label].is_none() {
                label = printable(&section.name, usize::MAX);
            }
            let width = width.min(PAGE_WIDTH) - branch.lead.width();
            let mut notes = listed(section_notes(report, section, parent));
            if let Some(last) = notes.len().checked_sub(1) {
                notes[0].insert(0, '(');
                notes[last].push(')');
                let noted = format!("{label} {}", notes.join(" "));
                if noted.width() <= width {
                    (label, notes) = (noted, Vec::new());
                }
            }
            // The rows below a label say more.
            let has_line = section.subject.is_some() || section.children.is_empty();
            let about = has_line.then(|| about_with_cost(section));
            let about = about.iter().flat_map(|it| it.split_whitespace());
            Row {
                about: about.map(|word| printable(word, PAGE_WIDTH / 2)).collect(),
                branch,
                notes,
                ..Row::new(label, cells(section))
            }
        });
    rows.collect()
}

fn gather<'a>(
    siblings: &'a [SectionReport],
    parent: Option<&'a SectionReport>,
    depth: usize,
    all: &mut Vec<Placed<'a>>,
) {
    for section in siblings {
        all.push((section, parent, depth));
        gather(&section.children, Some(section), depth + 1, all);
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
    // A table of totals has the number of calls.
    let rhythm = |section| rhythm(section).filter(|_| !report.frame.has_steps());
    notes.extend(rhythm(section).filter(|note| Some(note) != parent.and_then(rhythm).as_ref()));
    if section.lost != parent.and_then(|parent| parent.lost) {
        notes.extend(section.lost.map(|cause| match cause {
            LossCause::BetweenSamples => "not timed".to_owned(),
            cause => cause.to_string(),
        }));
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
