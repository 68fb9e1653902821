//! Telling steps that run different kernels apart, such as a model's prompt and its tokens.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::fast::FixedState;

use crate::model::{CPU_ONLY, FrameRecord};

/// All further kinds count as the last of these.
pub(super) const MAX_KINDS: usize = 12;
const MAX_REMEMBERED: usize = 4096;
/// Two steps are alike if the kernels that only one of them has take less than a part in this many of it.
const PART: u64 = 4;

/// The GPU time of each kernel, by the hash of its name.
type Kernels = HashMap<u64, u64>;

#[derive(Clone, Default)]
pub(super) struct StepKinds {
    /// Those of the first step of each kind.
    kinds: Vec<Kernels>,
    /// By [`Usage::kind`](crate::model::Usage::kind).
    known: HashMap<u64, usize>,
}

impl StepKinds {
    /// Kinds are numbered from 0 as they appear.
    pub(super) fn of(&mut self, step: &FrameRecord) -> usize {
        let rows = step.usage.as_ref().map_or(0, |usage| usage.kind);
        if let Some(&kind) = self.known.get(&rows) {
            return kind;
        }
        let own = kernels_of(step);
        let is_alike = |other: &Kernels| is_mostly_in(&own, other) && is_mostly_in(other, &own);
        let kind = self.kinds.iter().position(is_alike).unwrap_or_else(|| {
            if self.kinds.len() < MAX_KINDS {
                self.kinds.push(own);
            }
            self.kinds.len() - 1
        });
        if self.known.len() < MAX_REMEMBERED {
            self.known.insert(rows, kind);
        }
        kind
    }

    /// Whether the kernels of this kind are also those of others.
    pub(super) fn is_a_part(&self, kind: usize) -> bool {
        let others = (self.kinds.iter().enumerate()).filter(|&(other, _)| other != kind);
        let others = Kernels::from_iter(others.flat_map(|(_, kernels)| kernels.clone()));
        (self.kinds.get(kind)).is_some_and(|own| own.keys().all(|name| others.contains_key(name)))
    }
}

fn kernels_of(FrameRecord { calls, usage, .. }: &FrameRecord) -> Kernels {
    // Its few times would outweigh all the calls that have none.
    let is_skipped = usage.as_ref().is_some_and(|it| it.is_skipped);
    let mut kernels = Kernels::default();
    for (_, call) in calls.leaves().filter(|(_, call)| call.queue != CPU_ONLY) {
        let name = FixedState::default().hash_one(calls.name_bytes(call));
        let time = kernels.entry(name).or_default();
        *time = time.saturating_add(call.gpu.get().filter(|_| !is_skipped).unwrap_or(0).max(1));
    }
    kernels
}

fn is_mostly_in(one: &Kernels, other: &Kernels) -> bool {
    let time = |(_, &time): (&u64, &u64)| u128::from(time);
    let own = one.iter().filter(|(name, _)| !other.contains_key(name));
    u128::from(PART) * own.map(time).sum::<u128>() <= one.iter().map(time).sum()
}
