//! When to stop starting rounds.
//!
//! Each look at the verdicts is another chance of a false alarm, so the looks share one error rate.

use super::comparison::{Comparison, Question};
use super::gate::{Gate, gate};
use super::row::Row;
use super::runs::{Design, Runs};
use super::sweep::Sweep;

/// After how many rounds it looks, and with which part of the error rate. The look after the last
/// round gets what is left.
const LOOKS: [(usize, f64); 6] = [
    (3, 0.25),
    (4, 0.08),
    (6, 0.04),
    (10, 0.08),
    (15, 0.2),
    (22, 0.05),
];
pub const MOST_ROUNDS: usize = 30;
/// It takes this many to find a change of a few percent.
pub const PATIENT_ROUNDS: usize = 15;
/// A change of all the GPU's work by this factor is the answer, whatever small rows do.
const PLAIN_CHANGE: f64 = 1.25;

/// Gives the verdicts if the rounds so far are enough, or if they are the last.
pub fn look(sides: &[Runs], question: Question, is_last: bool) -> Option<Sweep> {
    let rounds = sides[0].count();
    let earlier = LOOKS.iter().filter(|&&(after, _)| after < rounds);
    let left = 1.0 - earlier.map(|(_, part)| part).sum::<f64>();
    if is_last || rounds >= MOST_ROUNDS {
        return Some(Sweep::new(sides, &Design::Rounds, question, left));
    }
    let &(_, part) = LOOKS.iter().find(|&&(after, _)| after == rounds)?;
    let sweep = Sweep::new(sides, &Design::Rounds, question, part);
    let is_settled = match &sweep.ranking[..] {
        [_, others @ ..] if question.fail_above.is_none() => {
            !others.iter().any(|it| is_worth_more(&it.row, rounds))
        }
        _ => sweep.comparisons.iter().all(|it| is_settled(it, rounds)),
    };
    is_settled.then_some(sweep)
}

fn is_settled(comparison: &Comparison, rounds: usize) -> bool {
    match gate(comparison) {
        Some(Gate::Failed(_) | Gate::Passed { .. }) => return true,
        Some(Gate::Open(row, _)) if row.reach.is_some() && !row.has_gaps => return false,
        _ => {}
    }
    let headline = comparison.headline();
    let is_plain = |ratio: f64| !(1.0 / PLAIN_CHANGE..PLAIN_CHANGE).contains(&ratio);
    if headline.outcome.is_a_change() && headline.ratio.is_some_and(is_plain) {
        // The first section is the one that changed most.
        if !comparison
            .sections
            .first()
            .is_some_and(|it| is_worth_more(it, rounds))
        {
            return true;
        }
    }
    // As parts of the GPU's work: the largest change that is sure, and the most that a row may hide.
    let part = |row: &Row, ratio: f64| comparison.share(row) * ratio.ln().abs();
    let changed = comparison.rows().filter(|row| row.outcome.is_a_change());
    let found = changed
        .filter_map(|row| Some(part(row, row.ratio?)))
        .fold(0.0, f64::max);
    let mut open = comparison
        .rows()
        .filter(|row| comparison.matters(row) && is_worth_more(row, rounds));
    open.all(|row| {
        row.reach
            .into_iter()
            .flatten()
            .all(|end| part(row, end) < found)
    })
}

fn is_worth_more(row: &Row, rounds: usize) -> bool {
    let is_in_reach = row
        .runs_to_go
        .is_some_and(|more| rounds + more <= MOST_ROUNDS);
    row.is_undecided() && row.reach.is_some() && (rounds < PATIENT_ROUNDS || is_in_reach)
}
