//! The order in which an experiment's variants run.
//!
//! Each block has every variant once. Its order is random, so nothing else that happens in the program
//! can keep step with one variant. Some blocks later it runs again backwards, and the two make a
//! round. That cancels what the place in a block does to a time: a cold cache, a drift, or a rhythm
//! such as heavier work in every other frame.

use super::{MAX_VARIANTS, Trial};

/// So many blocks run before their repeats do. The first distance brings early results, and the
/// second is a multiple of more rhythms.
const NEAR: u64 = 6;
const FAR: u64 = 60;

pub struct Schedule {
    variants: usize,
    seed: u64,
}

impl Schedule {
    /// There are 1 to [`MAX_VARIANTS`] variants.
    pub fn new(variants: usize, seed: u64) -> Self {
        Self { variants, seed }
    }

    /// The use that comes after `uses` others.
    pub fn trial(&self, experiment: u16, uses: u64) -> Trial {
        let (block, place) = (uses / self.variants as u64, uses % self.variants as u64);
        let distance = if block < 2 * FAR { NEAR } else { FAR };
        let round = block / (2 * distance) * distance + block % distance;
        let is_backwards = block / distance % 2 == 1;

        let mut room = [0; MAX_VARIANTS];
        let order = &mut room[..self.variants];
        order
            .iter_mut()
            .zip(0..=u8::MAX)
            .for_each(|(place, variant)| *place = variant);
        // Seeds that lie close together would give orders that are alike.
        let seed = fastrand::Rng::with_seed(self.seed.wrapping_add(round)).u64(..);
        fastrand::Rng::with_seed(seed).shuffle(order);
        if is_backwards {
            order.reverse();
        }
        Trial {
            experiment,
            variant: order[place as usize],
            round: round as u32,
            is_backwards,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::{HashMap, HashSet};

    use super::*;

    #[test]
    fn each_block_has_every_variant_and_runs_once_more_backwards() {
        for variants in [2, 3, 8, MAX_VARIANTS] {
            let schedule = Schedule::new(variants, 1);
            let uses = 0..6 * FAR * variants as u64;
            let trials: Vec<_> = uses.map(|uses| schedule.trial(0, uses)).collect();
            let mut waiting = HashMap::new();
            for block in trials.chunks(variants) {
                let mut order: Vec<_> = block.iter().map(|trial| trial.variant).collect();
                assert_eq!(HashSet::<_>::from_iter(&order).len(), variants);
                if block[0].is_backwards {
                    order.reverse();
                    assert_eq!(waiting.remove(&block[0].round), Some(order));
                } else {
                    assert_eq!(waiting.insert(block[0].round, order), None);
                }
            }
            assert!(waiting.is_empty());
        }
    }

    #[test]
    fn the_order_of_a_round_does_not_follow_from_those_before() {
        let schedule = Schedule::new(2, 1);
        let firsts = (0..40_000).map(|block| schedule.trial(0, 2 * block));
        let firsts: Vec<_> = firsts.filter(|trial| !trial.is_backwards).collect();
        for lag in 1..=8 {
            let pairs = firsts.iter().zip(&firsts[lag..]);
            let repeats = pairs.filter(|(a, b)| a.variant == b.variant).count();
            let share = repeats as f64 / firsts.len() as f64;
            assert!((0.48..0.52).contains(&share), "{share} at {lag}");
        }
    }
}
