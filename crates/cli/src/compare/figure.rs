//! The times that a run gives for a row.

use statrs::statistics::Statistics;

use super::estimate::typical;

/// A frame's number, or a single-shot's, and its time in nanoseconds.
pub type Sample = (u64, f64);

pub struct Figure {
    pub run: usize,
    /// The time of the usual frame, and the mean of all, in nanoseconds.
    pub usual: f64,
    pub mean: f64,
    /// How far apart the samples lie that each of those is made of.
    pub spreads: [f64; 2],
    pub count: usize,
    /// In order of number.
    samples: Vec<Sample>,
    /// How many samples are averaged before the usual ones are picked.
    block: usize,
}

impl Figure {
    /// `samples` are in order of number.
    pub fn new(run: usize, mut samples: Vec<Sample>, block: usize) -> Option<Self> {
        samples.shrink_to_fit();
        let mut times = Vec::from_iter(samples.iter().map(|&(_, time)| time));
        let usual = typical(&mut in_blocks(&times, block))?;
        times.sort_unstable_by(f64::total_cmp);
        let spread = |outer: usize| times[times.len() - 1 - outer] - times[outer];
        Some(Self {
            run,
            usual,
            mean: times.iter().mean(),
            spreads: [spread((times.len() + 1) / 4), spread(0)],
            count: times.len(),
            samples,
            block,
        })
    }

    pub fn forget_samples(&mut self) {
        self.samples = Vec::new();
    }

    /// The number and both times of each frame that both have. There are none if those are under half.
    pub fn pairs(old: &Self, new: &Self) -> Vec<(u64, [f64; 2])> {
        let (mut pairs, mut others) = (Vec::new(), new.samples.iter().peekable());
        for &(number, time) in &old.samples {
            while others.next_if(|other| other.0 < number).is_some() {}
            let partner = others.next_if(|other| other.0 == number);
            pairs.extend(partner.map(|partner| (number, [time, partner.1])));
        }
        if 2 * pairs.len() <= old.count.max(new.count) {
            pairs.clear();
        }
        pairs
    }

    /// The usual times of both sides in one round. Frames of the same number ran at the same moment, so
    /// where they can be paired, the times are moved to the pairs' typical ratio, which has less noise.
    pub fn usual_in_round(old: &Self, new: &Self) -> [f64; 2] {
        let pairs = Self::pairs(old, new);
        let [olds, news] = [0, 1].map(|side| {
            let times = Vec::from_iter(pairs.iter().map(|(_, times)| times[side]));
            in_blocks(&times, old.block)
        });
        let logarithms = olds.iter().zip(&news).map(|(old, new)| (new / old).ln());
        let mut logarithms = Vec::from_iter(logarithms);
        let has_no_zero = logarithms.iter().all(|it| it.is_finite());
        let Some(logarithm) = typical(&mut logarithms).filter(|_| has_no_zero) else {
            return [old.usual, new.usual];
        };
        let (middle, half) = ((old.usual * new.usual).sqrt(), (logarithm / 2.0).exp());
        [middle / half, middle * half]
    }
}

fn in_blocks(times: &[f64], block: usize) -> Vec<f64> {
    let blocks = times.rchunks_exact(block.min(times.len()).max(1));
    Vec::from_iter(blocks.map(|times| times.iter().sum::<f64>() / times.len() as f64))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_ratio(sides: [impl IntoIterator<Item = Sample>; 2], expected: f64) {
        let [old, new] = sides.map(|it| Figure::new(0, Vec::from_iter(it), 1).unwrap());
        let [old, new] = Figure::usual_in_round(&old, &new);
        assert!((new / old - expected).abs() < 1e-9, "{old} {new}");
    }

    #[test]
    fn a_slow_spell_that_one_side_gets_a_little_more_of_changes_nothing() {
        let side = |time: f64, spell| {
            (0..100).map(move |frame| (frame, if frame < spell { 2.0 * time } else { time }))
        };
        assert_ratio([side(100.0, 45), side(103.0, 55)], 1.03);
    }

    #[test]
    fn a_pass_that_runs_in_other_frames_on_each_side_still_has_its_ratio() {
        let side = |time, first: u64| (0..25).map(move |run| (first + 8 * run, time));
        assert_ratio([side(100.0, 0), side(150.0, 3)], 1.5);
    }

    #[test]
    fn some_zeros_spoil_no_ratio() {
        let side =
            |time| (0..100).map(move |frame| (frame, if frame % 10 == 0 { 0.0 } else { time }));
        assert_ratio([side(100.0), side(150.0)], 1.5);
    }
}
