//! How coarse the GPU's clock is. Many tick in steps far longer than the period that they state.

use std::collections::BTreeSet;

const MOST_TIMES: usize = 1024;
/// With fewer different times, the gaps between them say nothing.
const LEAST_TIMES: usize = 16;
/// A few times can share a larger divisor by chance.
const USUAL_LONGEST_STEP: u64 = 1024;
/// Two times of as many ticks can be this many nanoseconds apart.
const ROUNDING: u64 = 2;

#[derive(Default)]
pub struct ClockStep {
    divisor: u64,
    times: BTreeSet<u64>,
}

impl ClockStep {
    pub fn see(&mut self, begin: i64, time: u64) {
        self.divisor = [begin.unsigned_abs(), time]
            .into_iter()
            .fold(self.divisor, common_divisor);
        if self.times.len() < MOST_TIMES {
            self.times.insert(time);
        }
    }

    /// The longest step that explains the times of both sides.
    pub fn nanos([old, new]: [&Self; 2]) -> f64 {
        // A step that is no whole number of nanoseconds divides nothing, but it keeps times apart.
        let times = Vec::from_iter(old.times.union(&new.times));
        let gaps = times.windows(2).map(|pair| pair[1] - pair[0]);
        let gap = gaps.filter(|&gap| gap > ROUNDING).min();
        let is_sparse = times.windows(4).all(|it| it[3] - it[0] > ROUNDING + 1);
        let gap = gap.filter(|_| times.len() >= LEAST_TIMES && is_sparse);
        match common_divisor(old.divisor, new.divisor) {
            0 | 1 => gap.unwrap_or(0) as f64,
            divisor if times.len() < LEAST_TIMES => divisor.min(USUAL_LONGEST_STEP) as f64,
            divisor => divisor as f64,
        }
    }
}

fn common_divisor(mut one: u64, mut other: u64) -> u64 {
    while one != 0 {
        (one, other) = (other % one, one);
    }
    other
}

#[test]
fn a_step_is_found_whether_or_not_it_is_a_whole_number() {
    let step_of = |step: f64| {
        let mut clock = ClockStep::default();
        for ticks in (60..90).chain([1000]) {
            clock.see(0, (f64::from(ticks) * step).round() as u64);
        }
        ClockStep::nanos([&clock; 2])
    };
    assert_eq!([1.0, 52.083, 1024.0].map(step_of), [0.0, 52.0, 1024.0]);
}
