//! Each side against the first and, if there are more than two, which is best.

use ash_profiler::Verdict;

use super::comparison::{Comparison, ERROR_RATE, Question};
use super::outcome::Outcome;
use super::row::Row;
use super::runs::{Design, Runs};

pub struct Sweep {
    /// Of the second side with the first, and so on.
    pub comparisons: Vec<Comparison>,
    /// The side with the least GPU work first. It is empty for two sides.
    pub ranking: Vec<Rank>,
}

pub struct Rank {
    pub side: usize,
    /// Its GPU work as the new side, against the first of the ranking as the old.
    pub row: Row,
}

impl Sweep {
    /// It uses this part of the error rate.
    pub fn new(sides: &[Runs], design: &Design, question: Question, part: f64) -> Self {
        let others = (sides.len() - 1) as f64;
        let is_ranked = sides.len() > 2;
        let rate = ERROR_RATE * part / if is_ranked { 2.0 } else { 1.0 };
        let compare = |new| Comparison::new([&sides[0], new], design, question, rate / others);
        let comparisons = Vec::from_iter(sides[1..].iter().map(compare));

        let ratio = |side: usize| match side {
            0 => 1.0,
            _ => (comparisons[side - 1].headline().ratio).unwrap_or(f64::INFINITY),
        };
        let mut order = Vec::from_iter((0..sides.len()).filter(|_| is_ranked));
        order.sort_by(|&one, &other| ratio(one).total_cmp(&ratio(other)));
        // Any side might have come first, so all pairs share the rate.
        let pairs = others * (others + 1.0) / 2.0;
        let rank = |&side: &usize| {
            let pair = [&sides[order[0]], &sides[side]];
            let row = Comparison::in_short(pair, design, question, rate / pairs);
            Rank { side, row }
        };
        let ranking = order.iter().map(rank).collect();
        Self {
            comparisons,
            ranking,
        }
    }

    /// The sides that may be the best.
    pub fn contenders(&self) -> Vec<usize> {
        let is_beaten = |it: &&Rank| it.row.outcome == Outcome::Compared(Verdict::Slower);
        let unbeaten = self.ranking.iter().filter(|it| !is_beaten(it));
        unbeaten.map(|it| it.side).collect()
    }
}
