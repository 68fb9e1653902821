//! The outcomes as a table.

use std::time::Duration;

use ash_profiler_core::report::units::ShortTime;
use unicode_width::UnicodeWidthStr;

use super::judging::Outcome;
use crate::terminal::{BAD, GOOD, TITLE};

pub fn text(outcomes: &[Outcome<'_>]) -> String {
    let widths = outcomes.iter().map(|outcome| outcome.subject.width());
    let width = widths.fold("budget".len(), usize::max);
    let line = |subject: &str, [time, measured, limit, margin]: [&str; 4]| {
        let padding = " ".repeat(width - subject.width());
        format!("{subject}{padding}  {time:15}  {measured:>8}  {limit:>7}  {margin}")
    };

    let titles = line("budget", ["time", "measured", "limit", "margin"]);
    let mut text = format!("{TITLE}      {titles}{TITLE:#}\n");
    for outcome in outcomes {
        let (style, word) = if outcome.holds() {
            (GOOD, "ok  ")
        } else {
            (BAD, "FAIL")
        };
        let limit = outcome.rule.limit;
        let (measured, margin) = match (&outcome.measured, &outcome.doubt) {
            (Ok(time), Some(doubt)) if outcome.rule.allows(*time) => {
                (ShortTime(*time).to_string(), doubt.clone())
            }
            (Ok(time), _) => (ShortTime(*time).to_string(), margin(*time, limit)),
            (Err(reason), _) => ("-".to_owned(), reason.clone()),
        };
        let time = format!("{} {}", outcome.time_name, outcome.rule.statistic);
        let cells = [&*time, &measured, &ShortTime(limit).to_string(), &margin];
        text += &format!(
            "{style}{word}{style:#}  {}\n",
            line(&outcome.subject, cells)
        );
    }

    let failed = outcomes.iter().filter(|outcome| !outcome.holds()).count();
    let (style, held) = (
        if failed == 0 { GOOD } else { BAD },
        outcomes.len() - failed,
    );
    text + &format!("\n{style}{held} held, {failed} failed{style:#}")
}

fn margin(time: Duration, limit: Duration) -> String {
    if time == limit {
        return "at the limit".to_owned();
    }
    let gap = time.abs_diff(limit);
    let side = if time < limit { "under" } else { "over" };
    let share = match 100.0 * gap.div_duration_f64(limit) {
        ..0.1 => " (<0.1%)".to_owned(),
        percent if percent.is_finite() => format!(" ({percent:.1}%)"),
        _ => String::new(),
    };
    format!("{} {side}{share}", ShortTime(gap))
}
