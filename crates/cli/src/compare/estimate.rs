//! From times to a ratio with an interval. Ratios are worked on as logarithms, in which a machine
//! that is slower throughout changes nothing.

use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::Statistics;

/// With fewer runs a side, their spread says next to nothing.
pub const LEAST_RUNS: usize = 3;

/// The mean of the middle half. Spikes and warm-up don't move it, and unlike the median it doesn't
/// leap where the times fall into two groups.
pub fn typical(times: &mut [f64]) -> Option<f64> {
    times.sort_unstable_by(f64::total_cmp);
    let outer = (times.len() + 1) / 4;
    (!times.is_empty()).then(|| times[outer..times.len() - outer].mean())
}

/// A logarithm of new over old, and how well it is known.
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub value: f64,
    pub standard_error: f64,
    pub degrees_of_freedom: f64,
}

impl Estimate {
    /// From the logarithm of each round's ratio.
    pub fn of_rounds(ratios: &[f64]) -> Self {
        let count = ratios.len() as f64;
        Self {
            value: ratios.mean(),
            standard_error: (ratios.variance() / count).sqrt(),
            degrees_of_freedom: count - 1.0,
        }
    }

    /// Welch's, from the logarithms of the times of runs that were made one by one.
    pub fn of_separate_runs(sides: [&[f64]; 2]) -> Self {
        let [old, new] = sides.map(Self::of_rounds);
        let variance = old.standard_error.powi(2) + new.standard_error.powi(2);
        let part = |side: Self| side.standard_error.powi(4) / side.degrees_of_freedom;
        let least = old.degrees_of_freedom.min(new.degrees_of_freedom);
        Self {
            value: new.value - old.value,
            standard_error: variance.sqrt(),
            // Without any spread the formula gives NaN, which `max` passes over.
            degrees_of_freedom: (variance.powi(2) / (part(old) + part(new))).max(least),
        }
    }

    /// Half the width of the interval that misses the truth at this rate.
    pub fn margin(&self, error_rate: f64) -> f64 {
        let student = StudentsT::new(0.0, 1.0, self.degrees_of_freedom);
        let factor = student.map_or(f64::INFINITY, |it| -it.inverse_cdf(error_rate / 2.0));
        factor * self.standard_error
    }

    /// As if there were `factor` times as many runs, with the same spread.
    pub fn with_more_runs(&self, factor: f64) -> Self {
        Self {
            value: self.value,
            standard_error: self.standard_error / factor.sqrt(),
            degrees_of_freedom: (self.degrees_of_freedom + 1.0) * factor - 1.0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn margins_are_those_of_the_tables_of_students_t() {
        for (degrees_of_freedom, error_rate, factor) in [
            (9.0, 0.05, 2.262),
            (9.0, 0.001, 4.781),
            (2.0, 0.002, 22.327),
            (2.0, 0.000_001, 1000.0),
        ] {
            let estimate = Estimate {
                value: 0.0,
                standard_error: 2.0,
                degrees_of_freedom,
            };
            let margin = estimate.margin(error_rate);
            assert!((margin / 2.0 / factor - 1.0).abs() < 0.001, "{margin}");
        }
    }

    #[test]
    fn separate_runs_have_welchs_error_and_degrees_of_freedom() {
        let estimate = Estimate::of_separate_runs([&[1.0, 2.0, 3.0], &[2.0, 4.0, 6.0, 8.0]]);
        // The squared errors are 1/3 and 5/3.
        let degrees = 4.0 / (1.0 / 18.0 + 25.0 / 27.0);
        assert_eq!(estimate.value, 3.0);
        assert!((estimate.standard_error.powi(2) - 2.0).abs() < 1e-9);
        assert!((estimate.degrees_of_freedom - degrees).abs() < 1e-9);
    }
}
