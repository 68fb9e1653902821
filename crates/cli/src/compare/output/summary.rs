//! The sentences under the tables.

use ash_profiler::Verdict;
use ash_profiler_core::report::text;
use ash_profiler_core::report::units::Change;

use crate::compare::comparison::Comparison;
use crate::compare::gate::{Gate, gate};
use crate::compare::outcome::Outcome;
use crate::compare::row::Row;
use crate::compare::runs::Place;
use crate::compare::sweep::Sweep;
use crate::terminal::printable;

/// A section's, safe to print. It is whole, as two may differ anywhere.
pub fn name(row: &Row) -> String {
    let name = text::printable(&row.identity.name, usize::MAX);
    match &row.identity.place {
        Place::MainQueue => name,
        Place::Queue(queue) => format!("{name} [{}]", printable(queue)),
        Place::Cpu => name + " (CPU)",
    }
}

pub fn summary(comparison: &Comparison, left_out: usize, quote: fn(&str) -> String) -> Vec<String> {
    let called = |row: &Row| {
        let whole = comparison
            .wholes()
            .find(|(whole, _)| std::ptr::eq(*whole, row));
        whole.map_or_else(|| quote(&name(row)), |(_, name)| format!("the {name}"))
    };
    let mut summary = Vec::from_iter(comparison.remark.clone());
    summary.push(tally(comparison));
    if left_out > 0 {
        summary.push(format!(
            "{left_out} rows are left out; --json has them all."
        ));
    }

    let open = comparison
        .rows()
        .filter(|row| row.is_undecided() && row.ratio.is_some());
    let open = open.filter(|row| comparison.matters(row));
    if let Some(row) = open.max_by(|one, other| one.cost.total_cmp(&other.cost))
        && let Some(reason) = &row.reason
    {
        summary.push(match row.reach {
            Some(_) => format!("The longest undecided row, {}, is {reason}.", called(row)),
            None => format!("Undecided, because {reason}."),
        });
    }

    let limit = (comparison.question.fail_above.unwrap_or(0.0) * 1e8).round() / 1e6;
    let open = format!("Inconclusive: no row is surely slower by more than {limit}%, but");
    summary.extend(gate(comparison).map(|gate| match gate {
        Gate::Failed(1) => format!("Failed: 1 row is slower by more than {limit}%."),
        Gate::Failed(count) => format!("Failed: {count} rows are slower by more than {limit}%."),
        Gate::Passed { small_rows: 0 } => {
            format!("Passed: no row is slower by more than {limit}%.")
        }
        Gate::Passed { small_rows } => format!(
            "Passed: no row with 1% of the work is slower by more than {limit}%. Of the smaller \
             rows, {small_rows} could be."
        ),
        Gate::Open(row, Some(ratio)) => format!(
            "{open} a slowdown of up to {} in {} could have been missed.",
            Change(ratio),
            called(row)
        ),
        Gate::Open(_, None) => format!("{open} a slowdown of any size could have been missed."),
    }));
    summary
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

pub fn best(sweep: &Sweep, titles: &[String], quote: fn(&str) -> String) -> String {
    let contenders = sweep.contenders().into_iter();
    match &Vec::from_iter(contenders.map(|side| quote(&printable(&titles[side]))))[..] {
        [best] => format!("The best is {best}."),
        several => format!("The best is one of {}.", several.join(", ")),
    }
}
