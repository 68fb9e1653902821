//! The one time that a run gives for a row.

use super::estimate::typical;

/// A longer run evens the machine's moods out by itself, so its samples aren't worth their memory.
const MOST_KEPT: usize = 2000;

/// A frame's number, or a single-shot's, and its time in nanoseconds.
pub type Sample = (u64, f64);

pub struct Figure {
    pub run: usize,
    /// The typical time, in nanoseconds.
    pub time: f64,
    /// In order of number. It is empty for a long run.
    samples: Vec<Sample>,
}

impl Figure {
    pub fn new(run: usize, mut samples: Vec<Sample>) -> Option<Self> {
        let time = typical(&mut Vec::from_iter(samples.iter().map(|&(_, time)| time)))?;
        if samples.len() > MOST_KEPT {
            samples = Vec::new();
        }
        samples.sort_by_key(|&(number, _)| number);
        Some(Self { run, time, samples })
    }

    /// The times of both sides in one round. Frames of the same number ran at the same moment, so where
    /// they can be paired, the times are moved to the pairs' typical ratio, which has less noise.
    pub fn times_of_round(old: &Self, new: &Self) -> [f64; 2] {
        let Some(ratio) = old.ratio_by_pairs(new) else {
            return [old.time, new.time];
        };
        let (middle, half) = ((old.time * new.time).sqrt(), ratio.sqrt());
        [middle / half, middle * half]
    }

    /// It is `None` if under half of the samples have a partner, or if a time is zero.
    fn ratio_by_pairs(&self, new: &Self) -> Option<f64> {
        let mut logarithms = Vec::from_iter(self.samples.iter().filter_map(|&(number, old)| {
            let partner = new.samples.binary_search_by_key(&number, |it| it.0).ok()?;
            Some((new.samples[partner].1 / old).ln())
        }));
        let are_enough = 2 * logarithms.len() > self.samples.len().max(new.samples.len());
        (are_enough && logarithms.iter().all(|it| it.is_finite()))
            .then(|| typical(&mut logarithms))?
            .map(f64::exp)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ratio(old: impl IntoIterator<Item = Sample>, new: impl IntoIterator<Item = Sample>) -> f64 {
        let sides = [Vec::from_iter(old), Vec::from_iter(new)];
        let [old, new] = sides.map(|samples| Figure::new(0, samples).unwrap());
        let [old, new] = Figure::times_of_round(&old, &new);
        new / old
    }

    #[test]
    fn a_slow_spell_that_one_side_gets_a_little_more_of_changes_nothing() {
        let side = |time: f64, spell| {
            (0..100).map(move |frame| (frame, if frame < spell { 2.0 * time } else { time }))
        };
        assert!((ratio(side(100.0, 45), side(103.0, 55)) - 1.03).abs() < 1e-9);
    }

    #[test]
    fn a_pass_that_runs_in_other_frames_on_each_side_still_has_its_ratio() {
        let side = |time, first: u64| (0..25).map(move |run| (first + 8 * run, time));
        assert_eq!(ratio(side(100.0, 0), side(150.0, 3)), 1.5);
    }

    #[test]
    fn some_zeros_spoil_no_ratio() {
        let side =
            |time| (0..100).map(move |frame| (frame, if frame % 10 == 0 { 0.0 } else { time }));
        assert_eq!(ratio(side(100.0), side(150.0)), 1.5);
    }
}
