//! The outcomes as a table.

use std::time::Duration;

use ash_profiler_core::model::facts::unit_of;
use ash_profiler_core::report::text::with_prefix;
use ash_profiler_core::report::units::ShortTime;
use unicode_width::UnicodeWidthStr;

use super::budget::{Budget, Measure, Rule, Side, Statistic};
use super::counts::MEMORY;
use super::judging::Outcome;
use crate::terminal::{BAD, GOOD, TITLE, printable};

/// Of the sections that one wildcard fits, only this many are shown: those nearest to failing.
const MOST_OF_A_BUDGET: usize = 20;

/// Each budget has a list of outcomes.
pub fn text(by_budget: &[Vec<Outcome<'_>>]) -> String {
    let mut shown = Vec::new();
    for outcomes in by_budget {
        let mut own = Vec::from_iter(outcomes);
        if own.len() > MOST_OF_A_BUDGET {
            let amount = |it: &Outcome<'_>| *it.measured.as_ref().unwrap_or(&f64::INFINITY);
            own.sort_by(|a, b| {
                a.holds()
                    .cmp(&b.holds())
                    .then(amount(b).total_cmp(&amount(a)))
            });
        }
        shown.extend(own.into_iter().take(MOST_OF_A_BUDGET));
    }
    let is_time = |it: &&Outcome<'_>| matches!(it.budget.rule.measure, Measure::Time(..));
    let what = if shown.iter().all(is_time) {
        "time"
    } else {
        "what"
    };
    let titles = ["budget", what, "measured", "limit", "margin"].map(String::from);
    let rows = Vec::from_iter(shown.iter().map(|it| cells(it)));
    let least = [titles[0].len(), 15, 8, 7];
    let widths = [0, 1, 2, 3].map(|at| {
        rows.iter()
            .map(|it| it[at].width())
            .fold(least[at], usize::max)
    });
    let line = |cells: &[String; 5]| {
        let [a, b, c, d] = [0, 1, 2, 3].map(|at| " ".repeat(widths[at] - cells[at].width()));
        let [subject, what, measured, limit, margin] = cells;
        format!("{subject}{a}  {what}{b}  {c}{measured}  {d}{limit}  {margin}")
    };

    let mut text = format!("{TITLE}      {}{TITLE:#}\n", line(&titles));
    for (outcome, cells) in shown.iter().zip(&rows) {
        let (style, word) = if outcome.holds() {
            (GOOD, "ok  ")
        } else {
            (BAD, "FAIL")
        };
        text += &format!("{style}{word}{style:#}  {}\n", line(cells));
    }

    let all = || by_budget.iter().flatten();
    let (count, failed) = (all().count(), all().filter(|it| !it.holds()).count());
    let (style, held) = (if failed == 0 { GOOD } else { BAD }, count - failed);
    text += &format!("\n{style}{held} held, {failed} failed{style:#}");
    match count - shown.len() {
        0 => text,
        hidden => text + &format!("; {hidden} that wildcards fit are not shown"),
    }
}

fn cells(outcome: &Outcome<'_>) -> [String; 5] {
    let rule = &outcome.budget.rule;
    let (measured, margin) = match (&outcome.measured, &outcome.doubt) {
        (&Ok(it), Some(doubt)) if rule.allows(it) => (amount(it, rule), doubt.clone()),
        (&Ok(it), _) => (amount(it, rule), margin(it, rule)),
        (Err(reason), _) => ("-".to_owned(), reason.clone()),
    };
    let (subject, limit) = (outcome.subject.clone(), amount(rule.limit, rule));
    [subject, what(outcome.budget), measured, limit, margin]
}

fn what(budget: &Budget) -> String {
    match &budget.rule.measure {
        Measure::Time(Some(Side::Cpu), statistic) => format!("CPU {statistic}"),
        Measure::Time(None, Statistic::Total) if budget.path.is_none() => "total time".into(),
        Measure::Time(None, statistic) if budget.path.is_none() => format!("interval {statistic}"),
        Measure::Time(_, statistic) => format!("GPU {statistic}"),
        Measure::Count { name, is_total } => {
            printable(name) + if *is_total { " total" } else { "" }
        }
    }
}

fn amount(amount: f64, rule: &Rule) -> String {
    match &rule.measure {
        Measure::Time(..) => ShortTime(Duration::from_nanos(amount as u64)).to_string(),
        Measure::Count { name, .. } if MEMORY.contains(&&**name) => with_prefix(amount, "B"),
        Measure::Count { name, .. } if unit_of(name).is_empty() && amount < 1e6 => {
            ((amount * 100.0).round() / 100.0).to_string()
        }
        Measure::Count { name, .. } => with_prefix(amount, unit_of(name)),
    }
}

fn margin(measured: f64, rule: &Rule) -> String {
    if measured == rule.limit {
        return "at the limit".to_owned();
    }
    let gap = (measured - rule.limit).abs();
    let side = if measured < rule.limit {
        "under"
    } else {
        "over"
    };
    let share = match 100.0 * gap / rule.limit {
        ..0.1 => " (<0.1%)".to_owned(),
        percent if percent.is_finite() => format!(" ({percent:.1}%)"),
        _ => String::new(),
    };
    format!("{} {side}{share}", amount(gap, rule))
}
