//! The cells and sentences that the text and the Markdown share.

use std::time::Duration;

use ash_profiler::Verdict;
use ash_profiler_core::report::text::{Branch, branches, printable};
use ash_profiler_core::report::units::{Change, ShortTime};

use crate::compare::comparison::{Comparison, Row};
use crate::compare::outcome::Outcome;
use crate::compare::runs::Place;

pub const TITLES: [&str; 6] = ["section", "old", "new", "change", "interval", "verdict"];
/// A longer tree shows only its changes, and only this many of them.
const MOST_ROWS: usize = 150;
const NAME_WIDTH: usize = 60;

pub struct Line {
    pub branch: Branch,
    pub name: String,
    /// The old and the new time, the change and its interval.
    pub numbers: [String; 4],
    pub outcome: Outcome,
    pub words: String,
}

pub struct Lines {
    /// Those of the whole frame, of the sections and of the single-shots.
    pub groups: [Vec<Line>; 3],
    pub summary: Vec<String>,
}

impl Lines {
    pub fn new(comparison: &Comparison) -> Self {
        let frames = [
            (&comparison.frame, "frame"),
            (&comparison.frame_on_gpu, "frame on the GPU"),
        ];
        let groups = [
            frames
                .map(|(row, name)| line(comparison, row, name.into()))
                .into(),
            tree(comparison, &comparison.sections, ""),
            tree(comparison, &comparison.single_shots, " (single-shot)"),
        ];
        let mut summary = vec![tally(comparison)];
        let left_out = comparison.rows().count() - groups.iter().map(Vec::len).sum::<usize>();
        if left_out > 0 {
            summary.push(format!(
                "{left_out} rows are left out; --json has them all."
            ));
        }
        summary.extend(undecided(comparison));
        summary.extend(comparison.fail_above.map(|limit| {
            let limit = (limit * 1e8).round() / 1e6;
            match comparison.failures() {
                0 => format!("Passed: no row is surely slower by more than {limit}%."),
                1 => format!("Failed: 1 row is slower by more than {limit}%."),
                count => format!("Failed: {count} rows are slower by more than {limit}%."),
            }
        }));
        Self { groups, summary }
    }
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
        let is_above_change = row.depth < depth_below;
        if rows.len() <= MOST_ROWS || row.outcome.is_a_change() || is_above_change {
            shown.push(row);
            depth_below = row.depth;
        }
    }
    shown.into_iter().rev().take(MOST_ROWS).collect()
}

fn name(row: &Row) -> String {
    let mut name = printable(&row.identity.name, NAME_WIDTH);
    if let Some((_, hash)) = row.old_name.as_ref().and_then(|old| old.rsplit_once(' ')) {
        name += &format!(" (was {hash})");
    }
    match &row.identity.place {
        Place::MainQueue => name,
        Place::Queue(queue) => format!("{name} [{}]", printable(queue, NAME_WIDTH)),
        Place::Cpu => name + " (CPU)",
    }
}

fn line(comparison: &Comparison, row: &Row, name: String) -> Line {
    let time = |nanos: f64| ShortTime(Duration::from_nanos(nanos.round() as u64)).to_string();
    let interval = |[low, high]: [f64; 2]| format!("{} to {}", Change(low), Change(high));
    let numbers = [
        row.times[0].map(time),
        row.times[1].map(time),
        row.ratio.map(|ratio| Change(ratio).to_string()),
        row.interval.map(interval),
    ];
    let words = match &row.reason {
        // Of the other reasons, the summary tells.
        Some(reason) if row.ratio.is_none() => reason.clone(),
        _ if comparison.fails(row) => format!("{}: FAIL", row.outcome),
        _ => row.outcome.to_string(),
    };
    Line {
        branch: Branch::default(),
        name,
        numbers: numbers.map(|number| number.unwrap_or("-".into())),
        outcome: row.outcome,
        words,
    }
}

fn tally(comparison: &Comparison) -> String {
    use {Outcome::*, Verdict::*};
    let count = |outcome| comparison.rows().filter(|it| it.outcome == outcome).count();
    let order = [
        Compared(Slower),
        Compared(Faster),
        Added,
        Removed,
        Compared(Same),
        Compared(Undecided),
    ];
    let counts = order.map(|outcome| (count(outcome), outcome));
    let parts = counts.iter().filter(|(count, _)| *count > 0);
    let parts = Vec::from_iter(parts.map(|(count, word)| format!("{count} {word}")));
    parts.join(", ") + "."
}

/// Speaks of the longest undecided row, which matters most.
fn undecided(comparison: &Comparison) -> Option<String> {
    let rows = comparison
        .rows()
        .filter(|row| row.outcome == Outcome::Compared(Verdict::Undecided));
    let rows = rows.filter(|row| row.ratio.is_some());
    let row = rows.max_by_key(|row| row.times[1].map(|nanos| nanos as u64))?;
    let reason = row.reason.as_ref()?;
    Some(match row.interval {
        Some(_) => format!("The longest undecided row is {reason}."),
        None => format!("Undecided, because {reason}."),
    })
}
