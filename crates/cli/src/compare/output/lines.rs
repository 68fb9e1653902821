//! The tables that the text and the Markdown share.

use std::time::Duration;

use ash_profiler_core::report::text::{Branch, branches};
use ash_profiler_core::report::units::{Change, ShortTime};

use super::summary::{best, name, summary};
use crate::compare::basis::Basis;
use crate::compare::comparison::Comparison;
use crate::compare::gate::fails;
use crate::compare::outcome::Outcome;
use crate::compare::row::Row;
use crate::compare::sweep::Sweep;
use crate::terminal::printable;

/// A longer tree shows only its changes, and only this many of them.
const MOST_ROWS: usize = 150;

#[derive(Default)]
pub struct Line {
    pub branch: Branch,
    pub name: String,
    /// The old and the new time, the change and its interval.
    pub numbers: [String; 4],
    /// The change and its interval as ratios, for drawing.
    pub ratios: (Option<f64>, Option<[f64; 2]>),
    pub outcome: Outcome,
    pub words: String,
    /// What else changed. They hold users' text.
    pub notes: Vec<String>,
}

pub struct Lines<'a> {
    /// The old and the new side, unless this is the ranking.
    pub sides: Option<[&'a str; 2]>,
    pub titles: [&'static str; 6],
    pub lines: Vec<Line>,
    pub summary: Vec<String>,
}

/// The ranking comes last, where a terminal leaves it in sight. `quote` is for users' text in sentences.
pub fn tables<'a>(
    sweep: &Sweep,
    titles: &'a [String],
    quote: fn(&str) -> String,
) -> Vec<Lines<'a>> {
    let comparisons = sweep.comparisons.iter().zip(&titles[1..]);
    let mut tables = Vec::from_iter(comparisons.map(|(comparison, new)| {
        let wholes = comparison.wholes();
        let mut lines = Vec::from_iter(wholes.map(|(row, name)| line(comparison, row, name)));
        lines.extend(tree(comparison, &comparison.sections, ""));
        lines.extend(tree(comparison, &comparison.single_shots, " (single-shot)"));
        let [old_title, new_title] = match comparison.basis {
            Basis::Totals => ["old total", "new total"],
            _ => ["old", "new"],
        };
        Lines {
            sides: Some([&titles[0], new]),
            titles: [
                "section", old_title, new_title, "change", "interval", "verdict",
            ],
            summary: summary(comparison, comparison.rows().count() - lines.len(), quote),
            lines,
        }
    }));
    if let [first, others @ ..] = &sweep.ranking[..] {
        let name = |side: usize| printable(&titles[side]);
        let [time, ..] = numbers(&first.row);
        let mut lines = vec![Line {
            name: name(first.side),
            numbers: [time.clone(), time, "-".into(), "-".into()],
            ..Line::default()
        }];
        lines.extend(others.iter().map(|rank| Line {
            name: name(rank.side),
            numbers: numbers(&rank.row),
            ratios: (rank.row.ratio, rank.row.interval),
            outcome: rank.row.outcome,
            words: rank.row.outcome.to_string(),
            ..Line::default()
        }));
        tables.push(Lines {
            sides: None,
            titles: [
                "command",
                "least GPU work",
                "its own",
                "change",
                "interval",
                "verdict",
            ],
            lines,
            summary: vec![best(sweep, titles, quote)],
        });
    }
    tables
}

fn tree(comparison: &Comparison, rows: &[Row], suffix: &str) -> Vec<Line> {
    let rows = worth_showing(rows);
    let branches = branches(rows.iter().map(|row| row.depth));
    let line = |(row, branch): (&Row, Branch)| {
        let suffix = if row.depth == 0 { suffix } else { "" };
        Line {
            branch,
            ..line(comparison, row, name(row) + suffix)
        }
    };
    rows.into_iter().zip(branches).map(line).collect()
}

fn worth_showing(rows: &[Row]) -> Vec<&Row> {
    let (mut shown, mut depth_below) = (Vec::new(), 0);
    for row in rows.iter().rev() {
        let has_changed = row.outcome.is_a_change() || !row.changes.is_empty();
        if rows.len() <= MOST_ROWS || has_changed || row.depth < depth_below {
            shown.push(row);
            depth_below = row.depth;
        }
    }
    shown.into_iter().rev().take(MOST_ROWS).collect()
}

fn time(nanos: f64) -> String {
    ShortTime(Duration::from_nanos(nanos.round() as u64)).to_string()
}

fn numbers(row: &Row) -> [String; 4] {
    let interval = |[low, high]: [f64; 2]| format!("{} to {}", Change(low), Change(high));
    let numbers = [
        row.times[0].map(time),
        row.times[1].map(time),
        row.ratio.map(|ratio| Change(ratio).to_string()),
        (row.interval.map(interval)).or(row.ratio.map(|_| "unknown".into())),
    ];
    numbers.map(|number| number.unwrap_or("-".into()))
}

fn line(comparison: &Comparison, row: &Row, name: String) -> Line {
    let noun = comparison.noun;
    let mut words = match &row.reason {
        // Of the other reasons, the summary tells.
        Some(reason) if row.ratio.is_none() => reason.clone(),
        _ if row.is_in_few_frames => format!("{} in a few {noun}s", row.outcome),
        _ => row.outcome.to_string(),
    };
    if fails(comparison, row) {
        words += ": FAIL";
    }
    let mut notes = Vec::from_iter(row.is_guess.then(|| "matched by a guess".to_owned()));
    notes.extend(row.changes.iter().map(|it| printable(it)));
    notes.extend(row.spikes.map(|spikes| {
        let ([old, new], count, all) = (spikes.times.map(time), spikes.count, spikes.frames);
        format!("{old} → {new} in {count} of {all} {noun}s")
    }));
    let usual = row.usual_ratio.map(Change);
    notes.extend(
        usual.map(|it| format!("the times are means, and the usual {noun} changed by {it}")),
    );
    Line {
        branch: Branch::default(),
        name,
        numbers: numbers(row),
        ratios: (row.ratio, row.interval),
        outcome: row.outcome,
        words,
        notes,
    }
}
