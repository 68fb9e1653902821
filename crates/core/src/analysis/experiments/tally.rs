//! All that is kept of one experiment. Its size is fixed from the start.

use std::sync::Arc;

use super::ratios::Ratios;
use super::rounds::Rounds;
use super::sign_test::fewest_on_a_side;
use super::times::Times;
use crate::analysis::overwrite::overwrite;
use crate::model::{ExperimentSetup, Trial};
use crate::report::{ExperimentReport, Verdict};

/// The chance that anything that any report says of one experiment is wrong.
const ERROR_RATE: f64 = 0.05;

pub(super) struct Tally {
    pub setup: Arc<ExperimentSetup>,
    waiting: Rounds,
    whole_rounds: u64,
    /// By variant.
    times: Vec<Times>,
    /// By variant, from the second on.
    ratios: Vec<Ratios>,
    /// By one variant and then another.
    longer: Vec<Vec<Longer>>,
}

/// The rounds in which one variant took longer than another.
#[derive(Clone, Copy, Default)]
struct Longer {
    at_all: u64,
    by_over_the_margin: u64,
}

impl Tally {
    /// The setup is valid.
    pub(super) fn new(setup: Arc<ExperimentSetup>) -> Self {
        let count = setup.variants.len();
        Self {
            setup,
            waiting: Rounds::new(count),
            whole_rounds: 0,
            times: (0..count).map(|_| Times::new()).collect(),
            ratios: (1..count).map(|_| Ratios::new()).collect(),
            longer: vec![vec![Longer::default(); count]; count],
        }
    }

    pub(super) fn add(&mut self, trial: Trial, time: u64) {
        let Some(times) = self.times.get_mut(usize::from(trial.variant)) else {
            return;
        };
        times.add(time);
        let Some(round) = self.waiting.add(trial, time) else {
            return;
        };
        self.whole_rounds += 1;
        let log_ratio = |one: &[f32; 2], other: &[f32; 2]| {
            f64::from((one[0] - other[0]) + (one[1] - other[1])) / 2.0
        };
        for (ratios, logs) in self.ratios.iter_mut().zip(&round[1..]) {
            ratios.add(log_ratio(logs, &round[0]));
        }
        let log_margin = self.setup.margin.ln_1p();
        for (row, one) in self.longer.iter_mut().zip(round) {
            for (longer, other) in row.iter_mut().zip(round) {
                longer.at_all += u64::from(log_ratio(one, other) > 0.0);
                longer.by_over_the_margin += u64::from(log_ratio(one, other) > log_margin);
            }
        }
    }

    pub(super) fn write(&self, out: &mut ExperimentReport) {
        let ExperimentSetup {
            name,
            variants,
            margin,
            ..
        } = &*self.setup;
        let (count, rounds) = (variants.len(), self.whole_rounds);
        // Naming the best compares every two variants, so all those comparisons share the error rate.
        let comparisons = count * (count - 1) / 2;
        let fewest = fewest_on_a_side(rounds, ERROR_RATE / comparisons as f64);
        let are_same = |one: usize, other: usize| {
            self.longer[one][other].by_over_the_margin < fewest
                && self.longer[other][one].by_over_the_margin < fewest
        };
        let is_slower = |one: usize, other: usize| {
            rounds - self.longer[one][other].at_all < fewest && !are_same(one, other)
        };
        let defeats = |one: usize| (0..count).filter(|&other| is_slower(one, other)).count();
        // It is 0, unless variants beat one another in a circle.
        let least_defeats = (0..count).map(defeats).min();

        out.name.clone_from(name);
        out.margin = *margin;
        overwrite(&mut out.variants, 0..count, |out, index| {
            out.name.clone_from(&variants[index]);
            out.gpu = self.times[index].stats();
            let ratios = index.checked_sub(1).map(|index| &self.ratios[index]);
            out.ratio = ratios.and_then(|ratios| ratios.interval(rounds, fewest));
            out.verdict = match out.ratio {
                Some(ratio) => ratio.verdict(*margin),
                None if index == 0 => Verdict::Same,
                None => Verdict::Undecided,
            };
            out.may_be_best = Some(defeats(index)) == least_defeats;
        });
        let best = (0..count).filter(|&index| out.variants[index].may_be_best);
        let is_settled = |one, other| one == other || are_same(one, other);
        out.decided = (best.clone()).all(|one| best.clone().all(|other| is_settled(one, other)));
    }
}
