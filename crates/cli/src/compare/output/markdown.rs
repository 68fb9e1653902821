//! The comparison for a pull request.

use ash_profiler_core::report::text::printable;

use super::lines::{Lines, TITLES};
use crate::compare::comparison::Comparison;

pub fn markdown(comparison: &Comparison) -> String {
    let table = Lines::new(comparison);
    let [old, new] = comparison.titles.each_ref().map(|title| code(title));
    let mut text = format!("{}\n\n", table.summary.join(" "));
    text += &format!("| {} |\n|---|--:|--:|--:|--:|---|\n", TITLES.join(" | "));
    for line in table.groups.into_iter().flatten() {
        // In a table, even code needs its bars escaped.
        let name = line.branch.lead.replace(' ', "&nbsp;") + &code(&line.name).replace('|', r"\|");
        let words = match line.outcome.is_a_change() {
            false => line.words,
            true => format!("**{}**", line.words),
        };
        text += &format!("| {name} | {} | {words} |\n", line.numbers.join(" | "));
    }
    text += &format!("\n- Old: {old}\n- New: {new}\n- {}", comparison.method);
    for warning in &comparison.warnings {
        text += &format!("\n- Warning: {}", code(warning));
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
