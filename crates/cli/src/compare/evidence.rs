//! What both sides' runs say of one time.

use statrs::statistics::Statistics;

use super::drift::{Drift, fit_drift};
use super::estimate::{Estimate, LEAST_RUNS};
use super::runs::Design;

/// More runs than this many times as many are no advice.
const MOST_GROWTH: usize = 20;

/// For each side, the number and the time of each run. Rounds are those that timed both sides.
pub type Times = [Vec<(usize, f64)>; 2];

#[derive(Clone, Copy, Debug)]
pub struct Evidence {
    /// On each side, in nanoseconds.
    pub times: [f64; 2],
    pub plain: Estimate,
    drift: Option<Drift>,
    /// On the side that has fewer.
    runs: usize,
    /// How far the steps of the clock may have moved the logarithm of the ratio.
    pub blur: f64,
}

/// The mean of each side's times, which is geometric unless one is zero.
pub fn means(times: &Times) -> [Option<f64>; 2] {
    let has_zero = times.iter().flatten().any(|&(_, time)| time == 0.0);
    times.each_ref().map(|side| {
        let times = side.iter().map(|&(_, time)| time);
        match side.len() {
            0 => None,
            _ if has_zero => Some(times.mean()),
            _ => Some(times.geometric_mean()),
        }
    })
}

impl Evidence {
    /// Each side's time may be off by its `doubt`, in all runs alike.
    pub fn of(times: &Times, doubts: [f64; 2], design: &Design) -> Option<Self> {
        let runs = times[0].len().min(times[1].len());
        if runs < LEAST_RUNS || times.iter().flatten().any(|&(_, time)| time == 0.0) {
            return None;
        }
        let logarithms = |side: usize| times[side].iter().map(|(_, time)| time.ln());
        let [old, new] = [0, 1].map(|side| Vec::from_iter(logarithms(side)));
        let (plain, drift) = match design {
            Design::Rounds => {
                let ratios = Vec::from_iter(old.iter().zip(&new).map(|(old, new)| new - old));
                (Estimate::of_rounds(&ratios), None)
            }
            Design::Stored(places) | Design::Stretches(places) => {
                let places_of = |side: usize| {
                    Vec::from_iter(times[side].iter().map(|&(run, _)| places[side][run]))
                };
                (
                    Estimate::of_separate_runs([&old, &new]),
                    Some(fit_drift([&places_of(0), &places_of(1)], [&old, &new])),
                )
            }
        };
        let times = [old.mean().exp(), new.mean().exp()];
        let blur = |side: usize| (doubts[side] / times[side]).ln_1p();
        Some(Self {
            times,
            plain,
            drift,
            runs,
            blur: blur(0).max(blur(1)),
        })
    }

    /// For recordings, it covers the change both with and without a trend.
    pub fn interval(&self, error_rate: f64) -> [f64; 2] {
        let (value, margin) = (self.plain.value, self.plain.margin(error_rate));
        let (mut low, mut high) = (value - margin, value + margin);
        if let Some(drift) = self.drift {
            let (value, margin) = (drift.change.value, drift.margin(error_rate));
            (low, high) = (low.min(value - margin), high.max(value + margin));
        }
        [low - self.blur, high + self.blur].map(|end| end.exp().min(f64::MAX))
    }

    /// How far from the estimate the interval may reach, to show that it is the same, or that the
    /// difference seen so far is real.
    fn wanted_margin(&self, same_within: f64) -> f64 {
        let change = self.plain.value.abs();
        change.max(same_within.ln_1p() - change) - self.blur
    }

    /// How many further runs may settle it.
    pub fn runs_to_go(&self, error_rate: f64, same_within: f64) -> Option<usize> {
        let wanted = self.wanted_margin(same_within);
        let is_enough = |&runs: &usize| {
            let factor = runs as f64 / self.runs as f64;
            self.plain.with_more_runs(factor).margin(error_rate) < wanted
        };
        let counts =
            std::iter::successors(Some(self.runs + 1), |runs| Some(runs + runs.div_ceil(4)));
        let mut counts = counts.take_while(|&runs| runs <= MOST_GROWTH * self.runs);
        counts.find(is_enough).map(|runs| runs - self.runs)
    }

    /// What would narrow the interval.
    pub fn advice(&self, error_rate: f64, same_within: f64, design: &Design) -> String {
        let is_plain = self.plain.value.abs() > self.plain.margin(error_rate) + self.blur;
        match (self.runs_to_go(error_rate, same_within), design) {
            _ if self.wanted_margin(same_within) <= 0.0 => {
                "the GPU's clock is too coarse for so short a time".into()
            }
            (_, Design::Stretches(_)) => "it takes longer ranges of a steady scene".into(),
            (_, Design::Stored(_)) if is_plain => {
                "the machine may have drifted, so record old and new by turns".into()
            }
            (Some(more), _) => format!("about {} may settle it", more_runs(more, design)),
            (None, _) => "it takes far more frames, or a quieter machine".into(),
        }
    }
}

/// Such as `2 more rounds`.
pub fn more_runs(count: usize, design: &Design) -> String {
    let plural = if count == 1 { "" } else { "s" };
    match design {
        Design::Rounds => format!("{count} more round{plural}"),
        Design::Stored(_) => format!("{count} more recording{plural} a side"),
        Design::Stretches(_) => "a longer range".into(),
    }
}
