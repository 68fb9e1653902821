//! Choosing the frames that `--every` times, while the program runs.
//!
//! Each block of N frames has one. Its place there comes from a shuffled list of all places, so a
//! rhythm in the frames can't keep step with the choice.

use super::rules::Rules;
use super::sign::Sign;
use crate::model::FrameEnd;

pub struct Sampler {
    /// They find frames as a reader of the recording will, though without names.
    rules: Box<Rules>,
    given: Option<FrameEnd>,
    has_work: bool,
    /// Those of the blocks to come, from the last. It is the same in every run.
    places: Vec<u64>,
    every: u64,
    random: fastrand::Rng,
    /// The pieces that are left of the block, and how many are left when timing starts.
    left: u64,
    chosen: u64,
    /// How many more pieces are timed, with the present one, and how many make sure of a whole frame.
    to_time: u64,
    needed: u64,
}

impl Sampler {
    /// It shuffles a list of this length.
    pub const MOST: u64 = 100_000;

    /// The work up to the first sign is never chosen, as it is loading.
    pub fn new(every: u64, given: Option<FrameEnd>) -> Self {
        Self {
            rules: Box::default(),
            given,
            has_work: false,
            places: Vec::new(),
            every: every.clamp(1, Self::MOST),
            random: fastrand::Rng::with_seed(1),
            left: 0,
            chosen: 0,
            to_time: 0,
            needed: 0,
        }
    }

    /// Whether what is recorded and submitted now should be timed.
    pub fn is_timing(&self) -> bool {
        self.to_time > 0
    }

    /// The present frame has a buffer that was recorded ahead, with no timestamps. So the next is timed too.
    pub fn spoil_frame(&mut self) {
        self.to_time = self.needed + 1;
    }

    /// Only a [`Survey`](super::Survey) knows how many signs come in a frame.
    pub fn take_in(&mut self, sign: Sign<'_>, signs_in_a_frame: u64) {
        self.rules.take_in(0, sign);
        self.has_work |= matches!(sign, Sign::Submit { .. });
        let end = || self.given.unwrap_or_else(|| self.rules.best());
        if self.has_work && self.rules.is_after_sign(end()) {
            self.has_work = false;
            self.start_piece(signs_in_a_frame.max(1));
        }
    }

    fn start_piece(&mut self, in_a_frame: u64) {
        if self.left == 0 {
            if self.places.is_empty() {
                self.places.extend(0..self.every);
                self.random.shuffle(&mut self.places);
            }
            self.left = self.every * in_a_frame;
            self.chosen = self.left - self.places.pop().unwrap_or(0) * in_a_frame;
        }
        self.to_time = self.to_time.saturating_sub(1);
        if self.left == self.chosen {
            // Nothing here says which of a frame's signs is its first.
            self.needed = 2 * in_a_frame - 1;
            self.to_time = self.needed;
        }
        self.left -= 1;
    }
}
