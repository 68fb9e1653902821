//! Rounds that wait for the rest of their times.

use crate::model::Trial;

/// A round that is not whole by the time that this many later ones have begun has lost a time.
const KEPT: usize = 256;
const MISSING: f32 = f32::NAN;

pub(super) struct Rounds {
    variants: usize,
    /// By place: the number of the round that has it, and how many times that still lacks.
    places: Box<[Option<(u32, usize)>]>,
    /// By place and variant: the logarithms of its time forwards and backwards.
    logs: Box<[[f32; 2]]>,
}

impl Rounds {
    pub(super) fn new(variants: usize) -> Self {
        Self {
            variants,
            places: vec![None; KEPT].into(),
            logs: vec![[MISSING; 2]; KEPT * variants].into(),
        }
    }

    /// Gives the round's logarithms by variant, if this time makes it whole. A trial counts once,
    /// however often its command buffer is submitted.
    pub(super) fn add(&mut self, trial: Trial, time: u64) -> Option<&[[f32; 2]]> {
        let place = trial.round as usize % KEPT;
        let logs = &mut self.logs[place * self.variants..][..self.variants];
        let is_later = |round: u32| trial.round.wrapping_sub(round).cast_signed() > 0;
        if self.places[place].is_none_or(|(round, _)| is_later(round)) {
            self.places[place] = Some((trial.round, 2 * self.variants));
            logs.fill([MISSING; 2]);
        }
        let (round, lacking) = self.places[place].as_mut()?;
        let log = &mut logs[usize::from(trial.variant)][usize::from(trial.is_backwards)];
        if *round != trial.round || !log.is_nan() {
            return None;
        }
        // A time of zero is one that is too short for the GPU's clock.
        *log = (time.max(1) as f64).ln() as f32;
        *lacking -= 1;
        (*lacking == 0).then_some(logs)
    }
}
