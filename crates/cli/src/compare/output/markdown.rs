//! The comparison for a pull request.

use ash_profiler_core::report::text::printable;

use super::lines::{Lines, tables};
use crate::compare::runs::Measured;
use crate::compare::sweep::Sweep;

pub fn markdown(sweep: &Sweep, measured: &Measured) -> String {
    let mut tables = tables(sweep, &measured.titles, code);
    // A page is read from the top, so the ranking leads.
    tables.sort_by_key(|table| table.sides.is_some());
    let mut text = Vec::from_iter(tables.into_iter().map(table)).join("\n\n");
    text += &format!("\n- {}", measured.method);
    for warning in &measured.warnings {
        text += &format!("\n- Warning: {}", code(warning));
    }
    text
}

fn table(table: Lines<'_>) -> String {
    // In a table, even code needs its bars escaped.
    let cell = |text: &str| code(text).replace('|', r"\|");
    let mut text = format!("{}\n\n", table.summary.join(" "));
    text += &format!(
        "| {} |\n|---|--:|--:|--:|--:|---|\n",
        table.titles.join(" | ")
    );
    for line in table.lines {
        let name = line.branch.lead.replace(' ', "&nbsp;") + &cell(&line.name);
        let mut words = match line.outcome.is_a_change() {
            false => line.words,
            true => format!("**{}**", line.words),
        };
        words.extend(line.notes.iter().map(|note| format!("<br>{}", cell(note))));
        text += &format!("| {name} | {} | {words} |\n", line.numbers.join(" | "));
    }
    if let Some([old, new]) = table.sides {
        text += &format!("\n- Old: {}\n- New: {}", code(old), code(new));
    }
    text
}

/// As code, a user's text can be no link, tag or mention.
fn code(text: &str) -> String {
    let text = printable(text, 500);
    let runs_of_backticks = text.split(|character| character != '`');
    match runs_of_backticks.map(str::len).max().unwrap_or(0) {
        0 => format!("`{text}`"),
        longest => format!("{0} {text} {0}", "`".repeat(longest + 1)),
    }
}
