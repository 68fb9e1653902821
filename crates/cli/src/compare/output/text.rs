//! The comparison for a terminal.

use ash_profiler::Verdict;
use ash_profiler_core::report::text::{Role, Row, Table, Text};

use super::lines::{Lines, TITLES};
use crate::compare::comparison::Comparison;
use crate::compare::outcome::Outcome;
use crate::terminal::{printable, styled};

pub fn text(comparison: &Comparison) -> String {
    let lines = Lines::new(comparison);
    let [section, numbers @ .., verdict] = TITLES;
    let mut table = Table::new(section, numbers.map(|title| (title, 0)));
    verdict.clone_into(&mut table.titles.remark);
    table
        .rows
        .extend(lines.groups.into_iter().flatten().map(|line| Row {
            branch: line.branch,
            remark: line.words,
            role: role(line.outcome),
            ..Row::new(line.name, line.numbers)
        }));
    table.fit_columns();

    let [old, new] = comparison.titles.each_ref().map(|title| printable(title));
    let mut text = Text::default();
    text.push(
        Role::Faint,
        format_args!("old: {old}\nnew: {new}\n{}", comparison.method),
    );
    table.write(&mut text);
    write!(text, "\n\n{}", lines.summary.join("\n"));
    styled(&text)
}

fn role(outcome: Outcome) -> Role {
    match outcome {
        Outcome::Compared(Verdict::Faster) => Role::Good,
        Outcome::Compared(Verdict::Slower) => Role::Bad,
        Outcome::Compared(_) => Role::Plain,
        Outcome::Added | Outcome::Removed => Role::Notable,
    }
}
