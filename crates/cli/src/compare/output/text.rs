//! The comparison for a terminal.

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use super::table::{TITLES, Table};
use crate::compare::comparison::{Comparison, Verdict};
use crate::terminal::{BAD, FAINT, GOOD, TITLE, WARNING, printable};

pub fn text(comparison: &Comparison) -> String {
    let table = Table::new(comparison);
    let mut rows = vec![(TITLE, TITLES.map(String::from))];
    for line in table.groups.into_iter().flatten() {
        let [old, new, change, interval] = line.numbers;
        let name = line.branches + &line.name;
        rows.push((
            style(line.verdict),
            [name, old, new, change, interval, line.words],
        ));
    }
    let width = |column: usize| rows.iter().map(|(_, cells)| cells[column].width()).max();
    let widths = [0, 1, 2, 3, 4].map(|column| width(column).unwrap_or(0));

    let [old, new] = comparison.titles.each_ref().map(|title| printable(title));
    let method = &comparison.method;
    let mut text = format!("{FAINT}old: {old}\nnew: {new}\n{method}{FAINT:#}\n\n");
    for (style, [name, numbers @ .., words]) in &rows {
        text += &format!("{style}{name}{}", " ".repeat(widths[0] - name.width()));
        for (number, width) in numbers.iter().zip(&widths[1..]) {
            text += &format!("  {number:>width$}");
        }
        text += &format!("  {words}{style:#}\n");
    }
    text + "\n" + &table.summary.join("\n")
}

fn style(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Faster => GOOD,
        Verdict::Slower => BAD,
        Verdict::Added | Verdict::Removed => WARNING,
        Verdict::Same | Verdict::Undecided => Style::new(),
    }
}
