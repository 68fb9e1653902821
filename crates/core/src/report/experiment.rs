//! What an experiment has shown.

use std::fmt;

use super::Stats;

/// The results of an `Experiment` over the whole run.
///
/// Look as often as you like. The chance that any of its intervals or verdicts is ever wrong is at
/// most 5%, for all its variants together. `Display` prints it as a table.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ExperimentReport {
    /// The name that it was given.
    pub name: String,
    /// The largest difference that counts as [`Verdict::Same`], where 0.01 is 1%.
    pub margin: f64,
    /// Whether the best is known: only one variant may be the best, or all that may be are the same.
    pub decided: bool,
    /// In the order in which they were named.
    pub variants: Vec<VariantReport>,
}

/// One variant of an experiment.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct VariantReport {
    /// The name that it was given.
    pub name: String,
    /// Its GPU time, with a sample for each use.
    pub gpu: Option<Stats>,
    /// Its GPU time over that of the first variant. It is `None` for the first itself, and until
    /// there are enough uses for an interval.
    pub ratio: Option<Ratio>,
    /// What the ratio says. The first variant is the same as itself.
    pub verdict: Verdict,
    /// Whether no other variant has been shown to be faster.
    pub may_be_best: bool,
}

/// One time over another, so that 0.97 is 3% less. It is the median of many such ratios, which rare
/// spikes don't move.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Ratio {
    /// The best estimate.
    pub value: f64,
    /// The lower end of the interval in which the true ratio lies.
    pub low: f64,
    /// The upper end.
    pub high: f64,
}

impl Ratio {
    pub(crate) fn verdict(self, margin: f64) -> Verdict {
        verdict_on([self.low, self.high], margin)
    }
}

/// What the interval of a ratio says, for experiments and for comparisons of runs.
pub fn verdict_on([low, high]: [f64; 2], margin: f64) -> Verdict {
    if low >= 1.0 - margin && high <= 1.0 + margin {
        Verdict::Same
    } else if high < 1.0 {
        Verdict::Faster
    } else if low > 1.0 {
        Verdict::Slower
    } else {
        Verdict::Undecided
    }
}

/// What a [`Ratio`] says. `Display` gives the word in lower case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// The interval lies wholly below 1, and not within the margin.
    Faster,
    /// The interval lies wholly above 1, and not within the margin.
    Slower,
    /// The interval lies within the margin.
    Same,
    /// The interval is too wide to tell, or there is none yet.
    #[default]
    Undecided,
}

impl Verdict {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Faster => "faster",
            Self::Slower => "slower",
            Self::Same => "same",
            Self::Undecided => "undecided",
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}
