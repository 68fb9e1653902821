//! A machine that warms up, or cools down, while runs are made one by one.
//!
//! If all the old runs come before all the new ones, that looks just like a change. It shows only as
//! a trend within each side.

use statrs::statistics::Statistics;

use super::estimate::Estimate;

/// Believing in a trend that isn't there only makes an interval wider, so it takes little proof.
const EVIDENT_AT: f64 = 0.1;
/// A trend can hide in the noise, so one that isn't evident is still allowed for, at this error rate.
const HIDDEN_ERROR_RATE: f64 = 0.009;

#[derive(Clone, Copy, Debug)]
pub struct Drift {
    /// The change that is left once the trend is taken out.
    pub change: Estimate,
    pub is_evident: bool,
}

impl Drift {
    pub fn margin(&self, error_rate: f64) -> f64 {
        self.change.margin(match self.is_evident {
            true => error_rate,
            false => HIDDEN_ERROR_RATE,
        })
    }
}

/// Each side has its runs' places in time, and the logarithms of their times.
pub fn fit_drift(places: [&[f64]; 2], times: [&[f64]; 2]) -> Drift {
    let counts = times.map(|times| times.len() as f64);
    let within_sides = |one: [&[f64]; 2], other: [&[f64]; 2]| -> f64 {
        let sum = |side: usize| one[side].covariance(other[side]) * (counts[side] - 1.0);
        sum(0) + sum(1)
    };
    let spread_of_places = within_sides(places, places);
    let slope = within_sides(places, times) / spread_of_places;
    let degrees_of_freedom = counts[0] + counts[1] - 3.0;
    let unexplained = within_sides(times, times) - slope.powi(2) * spread_of_places;
    let variance = unexplained.max(0.0) / degrees_of_freedom;
    let trend = Estimate {
        value: slope,
        standard_error: (variance / spread_of_places).sqrt(),
        degrees_of_freedom,
    };

    let gap = places[1].mean() - places[0].mean();
    let weight = 1.0 / counts[0] + 1.0 / counts[1] + gap.powi(2) / spread_of_places;
    Drift {
        change: Estimate {
            value: times[1].mean() - times[0].mean() - slope * gap,
            standard_error: (variance * weight).sqrt(),
            degrees_of_freedom,
        },
        is_evident: slope.abs() > trend.margin(EVIDENT_AT),
    }
}
