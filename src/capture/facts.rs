//! The facts that a section states. Their names travel as numbers, so that they need no memory.

use crate::model::facts::{BYTES, ITEMS, MAX_FACT_NAME_BYTES};
use crate::model::{Count, LossCause, Losses};

/// These have the first numbers. They describe the whole section, with its children.
const AMOUNTS: [&str; 2] = [BYTES, ITEMS];
const MAX_NAMES: usize = AMOUNTS.len() + 64;
const MAX_PER_SECTION: usize = 16;

/// The names of one profiler's facts. Two threads may add the same name at once, which does no harm.
pub(crate) struct FactNames(boxcar::Vec<Box<str>>);

impl FactNames {
    pub(super) fn new() -> Self {
        Self(AMOUNTS.into_iter().map(Box::from).collect())
    }

    pub(crate) fn name(&self, number: u8) -> &str {
        &self.0[usize::from(number)]
    }

    fn number_of(&self, name: &str) -> Option<u8> {
        let known = self.0.iter().find(|(_, known)| ***known == *name);
        let has_room = || self.0.count() < MAX_NAMES && name.len() <= MAX_FACT_NAME_BYTES;
        let number = known.map(|(number, _)| number);
        let number = number.or_else(|| has_room().then(|| self.0.push(name.into())))?;
        (number < MAX_NAMES).then_some(number as u8)
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct StatedFacts {
    len: u8,
    names: [u8; MAX_PER_SECTION],
    counts: [u64; MAX_PER_SECTION],
    /// A bit for each name that found no room. The sections around this one then have no sum of it.
    left_out: u128,
}

impl StatedFacts {
    /// Replaces any count of this name.
    pub(crate) fn set(&mut self, name: &str, count: u64, names: &FactNames, losses: &Losses) {
        let Some(number) = names.number_of(name) else {
            return losses.count(LossCause::FactLimit);
        };
        let stated = &self.names[..self.len.into()];
        let place = stated.iter().position(|&it| it == number);
        match place.unwrap_or(stated.len()) {
            MAX_PER_SECTION => {
                self.left_out |= 1 << number;
                losses.count(LossCause::FactLimit);
            }
            place => {
                (self.names[place], self.counts[place]) = (number, count);
                self.len = self.len.max(place as u8 + 1);
            }
        }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (u8, Count)> {
        let stated = self.names.iter().zip(&self.counts).take(self.len.into());
        let stated = stated.map(|(&name, &count)| match usize::from(name) < AMOUNTS.len() {
            true => (name, Count::Total(count)),
            false => (name, Count::Own(count)),
        });
        let bits = (u128::BITS - self.left_out.leading_zeros()) as u8;
        let left_out = (0..bits).filter(|name| self.left_out >> name & 1 == 1);
        stated.chain(left_out.map(|name| (name, Count::Unknown)))
    }
}
