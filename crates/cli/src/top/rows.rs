//! The tree as the user has folded, sorted and searched it, and what an open row says.

use std::cmp::Reverse;
use std::time::Duration;

use ash_profiler::{Report, SectionKind, SectionReport, Stats};
use ash_profiler_core::report::text::{about_with_cost, other_facts, printable};
use ash_profiler_core::report::units::ShortTime;

use super::baseline::{Key, roots};
use super::view::{Order, View};

/// A section that has stopped keeps its row for this long, so that rare ones don't flicker.
const LINGERING: Duration = Duration::from_secs(5);
const LONGEST_TEXT: usize = 1024;

pub struct Row<'a> {
    pub key: Key,
    pub parent: (Key, Option<&'a SectionReport>),
    pub section: &'a SectionReport,
    pub depth: usize,
    pub is_folded: bool,
    pub ratio: Option<f64>,
}

/// Each before its children.
pub fn rows<'a>(report: &'a Report, view: &View) -> Vec<Row<'a>> {
    let mut list = Vec::new();
    let search = view.search.to_lowercase();
    add(&mut list, (report, view), (Key::ROOT, None), 0, &search);
    list
}

/// A search keeps what matches, with the rows around and inside it, whether or not they are folded.
fn add<'a>(
    list: &mut Vec<Row<'a>>,
    (report, view): (&'a Report, &View),
    parent: (Key, Option<&'a SectionReport>),
    depth: usize,
    search: &str,
) {
    // As in `show`, the layer's waits are no rows.
    let is_row = |it: &&SectionReport| {
        let is_wait = it.kind == SectionKind::Wait && report.frame.is_from_layer();
        !is_wait && (it.frequency > 0.0 || it.age < LINGERING)
    };
    let row = |section: &'a SectionReport| {
        let key = parent.0.child(section);
        Row {
            key,
            parent,
            section,
            depth,
            is_folded: search.is_empty() && view.folded.contains(&key),
            ratio: (view.baseline.as_ref()).and_then(|it| it.ratio(report, key, section)),
        }
    };
    let siblings = parent.1.map_or(roots(report), |it| &it.children);
    let mut siblings = Vec::from_iter(siblings.iter().filter(is_row).map(row));
    sort(&mut siblings, view.order, report);
    for row in siblings {
        let (place, is_folded, own) = (list.len(), row.is_folded, (row.key, Some(row.section)));
        let matches = search.is_empty() || row.section.name.to_lowercase().contains(search);
        list.push(row);
        if !is_folded {
            add(
                list,
                (report, view),
                own,
                depth + 1,
                if matches { "" } else { search },
            );
        }
        if !matches && list.len() == place + 1 {
            list.pop();
        }
    }
}

fn sort(rows: &mut [Row<'_>], order: Order, report: &Report) {
    match order {
        Order::Usual if !report.frame.has_steps() => {}
        Order::Usual | Order::Time => rows.sort_by_key(|Row { section, .. }| {
            let total = |stats: Option<Stats>| stats.map(|it| it.total);
            Reverse((
                section.frequency > 0.0,
                total(section.gpu),
                total(section.cpu),
            ))
        }),
        Order::Name => rows.sort_by_cached_key(|row| row.section.name.to_lowercase()),
        Order::Change => {
            let size = |row: &Row<'_>| row.ratio.map_or(-1.0, |ratio| ratio.ln().abs());
            rows.sort_by(|one, other| size(other).total_cmp(&size(one)));
        }
    }
}

/// Sentences on an open row, safe to print. `label` is what its own line has of its name.
pub fn details(report: &Report, section: &SectionReport, label: &str) -> Vec<String> {
    let name = printable(&section.name, LONGEST_TEXT);
    let mut lines = Vec::from_iter((!label.contains(&name)).then_some(name));
    if !section.about.is_empty() {
        lines.push(printable(&about_with_cost(section), LONGEST_TEXT));
    }
    for (side, stats) in [("GPU", section.gpu), ("CPU", section.cpu)] {
        lines.extend(stats.map(|it| {
            let [mean, median, p95, max] = [it.mean, it.p50, it.p95, it.max].map(ShortTime);
            format!("{side} mean {mean}, median {median}, p95 {p95}, max {max}")
        }));
    }
    let fact = |(name, value)| format!("{} {value}", printable(name, LONGEST_TEXT));
    lines.push(Vec::from_iter(other_facts(section).map(fact)).join(", "));
    lines.extend(section.lost.map(|cause| report.explain(cause).to_owned()));
    lines.retain(|line| !line.is_empty());
    lines
}
