//! The comparison for a terminal.

use ash_profiler::Verdict;
use ash_profiler_core::report::text::{Role, Row, Table, Text};

use super::lines::{Lines, tables};
use crate::compare::outcome::Outcome;
use crate::compare::runs::Measured;
use crate::compare::sweep::Sweep;
use crate::terminal::{printable, styled};

const LABEL_ROOM: usize = 64;

pub fn text(sweep: &Sweep, measured: &Measured) -> String {
    let tables = tables(sweep, &measured.titles, |name| format!("'{name}'"));
    let texts = tables.into_iter().map(|it| table(it, &measured.method));
    Vec::from_iter(texts).join("\n\n")
}

fn table(lines: Lines<'_>, method: &str) -> String {
    let [section, numbers @ .., verdict] = lines.titles;
    let mut table = Table::new(section, numbers.map(|title| (title, 0)));
    verdict.clone_into(&mut table.titles.remark);
    table.rows.extend(lines.lines.into_iter().map(|mut line| {
        line.notes
            .iter_mut()
            .rev()
            .skip(1)
            .for_each(|note| note.push(';'));
        Row {
            branch: line.branch,
            remark: line.words,
            notes: line.notes,
            role: role(line.outcome),
            ..Row::new(line.name, line.numbers)
        }
    }));
    table.fit_columns();
    table.label_room = LABEL_ROOM;

    let mut text = Text::default();
    if let Some([old, new]) = lines.sides.map(|sides| sides.map(printable)) {
        text.push(Role::Faint, format_args!("old: {old}\nnew: {new}\n"));
    }
    text.push(Role::Faint, method);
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
