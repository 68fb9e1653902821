//! Seeded simulations of noisy programs, in which the truth is known.

use std::f64::consts::TAU;
use std::sync::Arc;

use fastrand::Rng;

use super::tally::Tally;
use crate::model::{ExperimentSetup, Schedule, Trial};
use crate::report::{ExperimentReport, Verdict};

const BLOCKS: u64 = 2_000;
const BLOCKS_PER_LOOK: u64 = 100;

/// How much longer than usual each use takes, whichever variant it is.
struct Machine {
    random: Rng,
    /// Over the whole run.
    drift: f64,
    clock: f64,
    /// One use in this many has half as much work again.
    rhythm: u64,
}

impl Machine {
    fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        Self {
            drift: random.f64() * 0.6 - 0.3,
            clock: 1.0,
            rhythm: random.u64(2..=8),
            random,
        }
    }

    fn slowness(&mut self, uses: u64, progress: f64) -> f64 {
        let random = &mut self.random;
        if random.u32(..200) == 0 {
            self.clock = 0.7 + 0.6 * random.f64();
        }
        let normal = (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (TAU * random.f64()).cos();
        let spike = match random.u32(..50) {
            0 => 2.0 + 8.0 * random.f64(),
            _ => 1.0,
        };
        let is_heavy = uses.is_multiple_of(self.rhythm);
        let work = if is_heavy { 1.5 } else { 1.0 };
        (0.1 * normal).exp() * (1.0 + self.drift * progress) * self.clock * spike * work
    }
}

fn tally_of(variants: usize) -> Tally {
    Tally::new(Arc::new(ExperimentSetup {
        id: 0,
        name: String::new(),
        variants: vec![String::new(); variants],
        margin: ExperimentSetup::DEFAULT_MARGIN,
    }))
}

fn report_of(tally: &Tally) -> ExperimentReport {
    let mut report = ExperimentReport::default();
    tally.write(&mut report);
    report
}

/// All the looks at one run, whose variants take these times relative to the first.
fn looks(seed: u64, truth: &[f64]) -> Vec<ExperimentReport> {
    let (mut machine, mut tally) = (Machine::new(seed), tally_of(truth.len()));
    let (schedule, count) = (Schedule::new(truth.len(), seed << 32), truth.len() as u64);
    let mut looks = Vec::new();
    for uses in 0..BLOCKS * count {
        let trial = schedule.trial(0, uses);
        let slowness = machine.slowness(uses, uses as f64 / (BLOCKS * count) as f64);
        let time = 1e6 * truth[usize::from(trial.variant)] * slowness;
        tally.add(trial, time as u64);
        if (uses + 1).is_multiple_of(BLOCKS_PER_LOOK * count) {
            looks.push(report_of(&tally));
        }
    }
    looks
}

/// The shares of runs in which something was ever wrong, and in which the last look found it all.
#[derive(Debug, Default)]
struct Rates {
    false_alarm: f64,
    missed_truth: f64,
    dropped_best: f64,
    found: f64,
}

fn rates(runs: u64, truth: &[f64]) -> Rates {
    let least = truth.iter().copied().fold(f64::INFINITY, f64::min);
    let mut rates = Rates::default();
    for seed in 0..runs {
        let looks = looks(seed, truth);
        let rows = || looks.iter().flat_map(|it| it.variants.iter().zip(truth));
        let share = |happened: bool| f64::from(u8::from(happened)) / runs as f64;
        rates.false_alarm += share(rows().any(|(row, &truth)| match row.verdict {
            Verdict::Faster => truth >= 1.0,
            Verdict::Slower => truth <= 1.0,
            Verdict::Same => (truth - 1.0).abs() > 0.01,
            Verdict::Undecided => false,
        }));
        rates.missed_truth += share(rows().any(|(row, truth)| {
            row.ratio
                .is_some_and(|ratio| !(ratio.low..=ratio.high).contains(truth))
        }));
        rates.dropped_best += share(rows().any(|(row, &it)| it == least && !row.may_be_best));
        let mut changed = rows().rev().take(truth.len()).filter(|row| *row.1 != 1.0);
        rates.found += share(changed.all(|(row, &truth)| match row.verdict {
            Verdict::Faster => truth < 1.0,
            Verdict::Slower => truth > 1.0,
            _ => false,
        }));
    }
    println!("{truth:?}: {rates:.3?}");
    rates
}

#[track_caller]
fn assert_seldom_wrong(rates: &Rates) {
    let wrong = [rates.false_alarm, rates.missed_truth, rates.dropped_best];
    assert!(wrong.iter().all(|&share| share <= 0.05), "{rates:?}");
}

#[test]
fn equal_variants_seldom_raise_an_alarm_at_any_look() {
    assert_seldom_wrong(&rates(200, &[1.0; 2]));
}

#[test]
fn all_the_rows_of_a_sweep_share_the_error_rate() {
    assert_seldom_wrong(&rates(60, &[1.0; 6]));
}

#[test]
fn three_percent_is_found_either_way() {
    for truth in [0.97, 1.03] {
        let rates = rates(100, &[1.0, truth]);
        assert_seldom_wrong(&rates);
        assert!(rates.found >= 0.9, "{rates:?}");
    }
}

#[test]
fn a_sweep_names_the_best_or_those_that_cannot_be_told_from_it() {
    let best = |truth: &[f64]| {
        let last = looks(1, truth).pop().unwrap();
        let best = (0..truth.len()).filter(|&index| last.variants[index].may_be_best);
        (Vec::from_iter(best), last.decided)
    };
    assert_eq!(best(&[1.0, 0.9, 0.8, 1.5]), (vec![2], true));
    assert_eq!(best(&[1.0, 0.8, 0.8, 1.5]), (vec![1, 2], false));
}

/// The report after 1,200 uses with these exact times, by use and variant.
fn exactly(variants: usize, time: impl Fn(u64, u8) -> u64) -> ExperimentReport {
    let (mut tally, schedule) = (tally_of(variants), Schedule::new(variants, 1));
    for uses in 0..1_200 {
        let trial = schedule.trial(0, uses);
        tally.add(trial, time(uses, trial.variant));
    }
    report_of(&tally)
}

#[test]
fn uses_of_very_different_sizes_in_a_loop_do_not_hide_a_change() {
    for levels in [2, 3, 4, 5, 6, 8, 12] {
        let report = exactly(2, |uses, variant| {
            (1_000 - 30 * u64::from(variant)) << (2 * (uses % levels))
        });
        let ratio = report.variants[1].ratio.unwrap();
        assert!(0.969 < ratio.low && ratio.high < 0.971, "{ratio:?}");
    }
}

#[test]
fn a_difference_within_the_margin_is_the_same_and_so_are_zeros() {
    for times in [[1_000, 1_005, 1_000], [0; 3]] {
        let report = exactly(3, |_, variant| times[usize::from(variant)]);
        assert!(report.decided, "{report}");
        for variant in &report.variants {
            assert!(variant.verdict == Verdict::Same && variant.may_be_best);
        }
        assert_eq!(report.variants[2].ratio.unwrap().value, 1.0);
    }
}

#[test]
fn the_interval_holds_a_ratio_of_any_size() {
    for times in [[1, u64::MAX], [u64::MAX, 1], [4_000, 1_000], [999, 1_998]] {
        let report = exactly(2, |_, variant| times[usize::from(variant)]);
        let (ratio, truth) = (report.variants[1].ratio, times[1] as f64 / times[0] as f64);
        let ratio = ratio.unwrap();
        assert!(ratio.low < truth && truth < ratio.high, "{ratio:?}");
        assert!((ratio.value.ln() / truth.ln() - 1.0).abs() < 0.005);
    }
}

#[test]
fn a_round_that_lost_a_time_is_left_out_and_takes_no_later_one() {
    let (mut tally, schedule) = (tally_of(2), Schedule::new(2, 1));
    let trials = Vec::from_iter((0..4_800).map(|uses| schedule.trial(0, uses)));
    // Each of the first rounds lacks a time, and has others that would make the verdict "slower".
    let is_early = |trial: &&Trial| trial.round < 1_000;
    for trial in trials.iter().filter(is_early) {
        if trial.variant == 1 || trial.is_backwards {
            tally.add(*trial, 1_000 + 9_000 * u64::from(trial.variant));
        }
    }
    assert_eq!(report_of(&tally).variants[1].ratio, None);
    for trial in trials.iter().filter(|trial| !is_early(trial)) {
        tally.add(*trial, 1_000 - 500 * u64::from(trial.variant));
    }
    assert!(report_of(&tally).variants[1].ratio.unwrap().high < 0.51);
}
