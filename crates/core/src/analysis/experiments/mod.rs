//! Telling which variant of an experiment is faster.
//!
//! Each of the `rounds` gives one ratio for each two variants, and a verdict is about the median of
//! those ratios. The `sign_test` says how far from the middle the truth can lie, and the `tally` keeps
//! the counts that it needs.

mod ratios;
mod rounds;
mod sign_test;
mod tally;
#[cfg(test)]
mod tests;
mod times;

use std::collections::BTreeMap;
use std::sync::Arc;

use self::tally::Tally;
use super::overwrite::overwrite;
use crate::model::{Calls, ExperimentSetup, MAX_VARIANTS_IN_ALL};
use crate::report::ExperimentReport;

/// Where an experiment was used.
#[derive(Clone, Copy)]
pub(super) enum Source {
    Frames,
    SingleShots,
}

#[derive(Default)]
pub(super) struct Experiments {
    /// Each with whether it has times from each [`Source`].
    by_id: BTreeMap<u16, (Tally, [bool; 2])>,
}

impl Experiments {
    /// Starts an experiment, or starts it afresh.
    pub(super) fn start(&mut self, setup: &Arc<ExperimentSetup>) {
        self.by_id.remove(&setup.id);
        let others: usize = self.setups().map(|other| other.variants.len()).sum();
        if setup.is_valid() && others + setup.variants.len() <= MAX_VARIANTS_IN_ALL {
            let entry = (Tally::new(setup.clone()), [false; 2]);
            self.by_id.insert(setup.id, entry);
        }
    }

    pub(super) fn setups(&self) -> impl Iterator<Item = &Arc<ExperimentSetup>> {
        self.by_id.values().map(|(tally, _)| &tally.setup)
    }

    pub(super) fn take_in(&mut self, calls: &Calls, source: Source) {
        for &(call, trial) in &calls.trials {
            if let Some((tally, sources)) = self.by_id.get_mut(&trial.experiment)
                && let Some(call) = calls.list.get(call as usize)
                && let Some(time) = call.gpu.get()
            {
                tally.add(trial, time);
                sources[source as usize] = true;
            }
        }
    }

    /// Starts afresh those that have times from `source`.
    pub(super) fn clear(&mut self, source: Source) {
        for (tally, sources) in self.by_id.values_mut() {
            if sources[source as usize] {
                (*tally, *sources) = (Tally::new(tally.setup.clone()), [false; 2]);
            }
        }
    }

    pub(super) fn write(&self, out: &mut Vec<ExperimentReport>) {
        overwrite(out, self.by_id.values(), |out, (tally, _)| tally.write(out));
    }
}
