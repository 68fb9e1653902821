//! `--fail-above`: whether a comparison has shown a slowdown, or has shown that there is none.

use super::comparison::Comparison;
use super::outcome::Outcome;
use super::row::Row;

pub enum Gate<'a> {
    /// This many rows are surely slower than the limit.
    Failed(usize),
    /// No row that matters is. Smaller ones may be, if there are any.
    Passed { small_rows: usize },
    /// This row may have up to this ratio, or any if that is unknown.
    Open(&'a Row, Option<f64>),
}

/// Whether all of its interval lies above the limit.
pub fn fails(comparison: &Comparison, row: &Row) -> bool {
    let limit = comparison.question.fail_above;
    (limit.zip(row.interval)).is_some_and(|(limit, [low, _])| low > 1.0 + limit)
}

pub fn gate(comparison: &Comparison) -> Option<Gate<'_>> {
    let limit = 1.0 + comparison.question.fail_above?;
    let failures = comparison.rows().filter(|row| fails(comparison, row));
    if let count @ 1.. = failures.count() {
        return Some(Gate::Failed(count));
    }
    let reach = |row: &Row| row.reach.filter(|_| !row.has_gaps);
    let highest = |row: &Row| reach(row).map_or(f64::INFINITY, |[_, high]| high);
    let is_open = |row: &&Row| {
        let has_times = row.times.iter().any(Option::is_some);
        matches!(row.outcome, Outcome::Compared(_)) && has_times && highest(row) > limit
    };
    let (large, small): (Vec<_>, Vec<_>) =
        (comparison.rows().filter(is_open)).partition(|row| comparison.matters(row));
    let worst = large
        .into_iter()
        .rev()
        .max_by(|one, other| highest(one).total_cmp(&highest(other)));
    let is_blind = comparison.is_partial || comparison.rows().all(|row| row.reach.is_none());
    Some(match worst {
        Some(row) => Gate::Open(
            row,
            reach(row)
                .filter(|_| row.interval.is_some())
                .map(|it| it[1]),
        ),
        None if is_blind => Gate::Open(comparison.headline(), None),
        None => Gate::Passed {
            small_rows: small.len(),
        },
    })
}
