//! The ratios of one variant to the first, counted in buckets that are finest near 1.

use histogram::Histogram32;

use crate::report::Ratio;

/// Logarithms are counted in steps of one over this.
const STEPS: f64 = 65_536.0;
/// A bucket is less than 1% of its logarithm wide.
const OCTAVE_BITS: u8 = 7;
/// Enough for the ratio of any two times.
const STEP_BITS: u8 = 22;

pub(super) struct Ratios {
    /// The sizes of the negative logarithms, and of the others.
    below: Histogram32,
    above: Histogram32,
}

impl Ratios {
    pub(super) fn new() -> Self {
        let empty = || Histogram32::new(OCTAVE_BITS, STEP_BITS).expect("the two powers are valid");
        Self {
            below: empty(),
            above: empty(),
        }
    }

    pub(super) fn add(&mut self, log: f64) {
        let side = if log < 0.0 {
            &mut self.below
        } else {
            &mut self.above
        };
        // Every value has a bucket.
        _ = side.increment((log.abs() * STEPS).round() as u64);
    }

    /// The median of all `count` ratios, and the interval that leaves `fewest` of them on each side,
    /// those at its ends included.
    pub(super) fn interval(&self, count: u64, fewest: u64) -> Option<Ratio> {
        let [low, _] = self.bounds(fewest.checked_sub(1)?)?;
        let [_, high] = self.bounds(count - fewest)?;
        let middles = [self.bounds((count - 1) / 2)?, self.bounds(count / 2)?];
        let median = middles.as_flattened().iter().sum::<f64>() / 4.0;
        let [value, low, high] = [median, low, high].map(|steps| (steps / STEPS).exp());
        Some(Ratio { value, low, high })
    }

    /// The steps between which the logarithm lies that has `rank` smaller ones.
    fn bounds(&self, rank: u64) -> Option<[f64; 2]> {
        let find = |side: &Histogram32, rank: u64| {
            let mut seen = 0;
            let bucket = side.iter().find(|bucket| {
                seen += bucket.count();
                seen > rank
            })?;
            Some([bucket.start() as f64 - 0.5, bucket.end() as f64 + 0.5])
        };
        let below: u64 = self.below.as_slice().iter().copied().map(u64::from).sum();
        match rank.checked_sub(below) {
            Some(rank) => find(&self.above, rank),
            None => find(&self.below, below - 1 - rank).map(|[near, far]| [-far, -near]),
        }
    }
}
