//! The entry that holds a call's facts and its part in an experiment.
//!
//! Bytes, items and pipeline statistics go in fields of their own, which every release reads.

use std::collections::BTreeMap;

use super::schema;
use super::stream::Fault;
use crate::model::facts::{BYTES, INVOCATIONS, ITEMS};
use crate::model::{Calls, Count, Trial};

const OWN: u32 = 0;
const TOTAL: u32 = 1;
const SPOT: u32 = 2;
const UNKNOWN: u32 = 3;

/// So many always fit in one entry.
const FACTS_PER_ENTRY: usize = 1024;

/// The entries for all the calls that need any, in the order of the calls.
pub(super) fn pack(calls: &Calls) -> Vec<schema::Metrics> {
    let blank = |call| schema::Metrics {
        call,
        ..schema::Metrics::default()
    };
    let (mut by_call, mut full) = (BTreeMap::new(), Vec::new());
    for (call, name, count) in calls.facts.sorted() {
        let entry = by_call.entry(call).or_insert_with(|| blank(call));
        if entry.facts.len() == FACTS_PER_ENTRY {
            full.push(std::mem::replace(entry, blank(call)));
        }
        add_fact(entry, name, count);
    }
    for &(call, trial) in &calls.trials {
        by_call.entry(call).or_insert_with(|| blank(call)).trial = Some(schema::Trial {
            experiment: trial.experiment.into(),
            variant: trial.variant.into(),
            round: trial.round,
            is_backwards: trial.is_backwards,
        });
    }
    full.extend(by_call.into_values());
    full.sort_by_key(|entry| entry.call);
    full
}

fn add_fact(entry: &mut schema::Metrics, name: &str, count: Count) {
    let (kind, count) = match count {
        Count::Own(count) => (OWN, count),
        Count::Total(count) => (TOTAL, count),
        Count::Spot(count) => (SPOT, count),
        Count::Unknown => (UNKNOWN, 0),
    };
    let stage = INVOCATIONS.iter().position(|&it| it == name);
    let field = match (kind, name, stage) {
        (TOTAL, BYTES, _) => Some(&mut entry.bytes),
        (TOTAL, ITEMS, _) => Some(&mut entry.items),
        (SPOT, _, Some(stage)) => {
            let all = entry.statistics.get_or_insert_default();
            [&mut all.vertex, &mut all.fragment, &mut all.compute]
                .into_iter()
                .nth(stage)
        }
        _ => None,
    };
    match field {
        Some(field @ None) => *field = Some(count),
        _ => entry.facts.push(schema::Fact {
            name: name.to_owned(),
            kind,
            count,
        }),
    }
}

/// Adds what the entry holds to the calls.
pub(super) fn unpack(entry: &schema::Metrics, calls: &mut Calls) -> Result<(), Fault> {
    let amounts = [(BYTES, entry.bytes), (ITEMS, entry.items)];
    let amounts = amounts.map(|(name, count)| Some((name, Count::Total(count?))));
    let stages = entry
        .statistics
        .iter()
        .flat_map(|it| [it.vertex, it.fragment, it.compute]);
    let stages = INVOCATIONS.into_iter().zip(stages);
    let stages = stages.filter_map(|(name, count)| Some((name, Count::Spot(count?))));
    let others = entry.facts.iter().map(|fact| {
        let count = match fact.kind {
            OWN => Count::Own(fact.count),
            TOTAL => Count::Total(fact.count),
            SPOT => Count::Spot(fact.count),
            _ => Count::Unknown,
        };
        (fact.name.as_str(), count)
    });
    for (name, count) in amounts.into_iter().flatten().chain(stages).chain(others) {
        if !calls.facts.add(entry.call, name, count) {
            return Err(Fault::Limit(
                "a frame's facts have over 128 names, or one of over 256 bytes",
            ));
        }
    }
    if let Some(trial) = &entry.trial {
        let out_of_range = |_| Fault::Damaged("a trial's experiment or variant is out of range");
        let trial = Trial {
            experiment: trial.experiment.try_into().map_err(out_of_range)?,
            variant: trial.variant.try_into().map_err(out_of_range)?,
            round: trial.round,
            is_backwards: trial.is_backwards,
        };
        calls.trials.push((entry.call, trial));
    }
    Ok(())
}

/// What the entry adds to the weight of its frame.
pub(super) fn weight(entry: &schema::Metrics) -> usize {
    (1 + entry.facts.len()) * super::sections::weight(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_release_0_2_0_knows_goes_in_the_fields_that_it_reads() {
        let mut calls = Calls::default();
        calls.facts.add(3, ITEMS, Count::Total(2));
        calls.facts.add(3, "draws", Count::Own(4));
        calls.facts.add(3, BYTES, Count::Total(1));
        calls.facts.add(3, INVOCATIONS[1], Count::Spot(3));
        let [entry] = &pack(&calls)[..] else {
            panic!("one call has one entry");
        };
        let fragment = entry.statistics.as_ref().and_then(|it| it.fragment);
        assert_eq!([entry.bytes, entry.items, fragment], [1, 2, 3].map(Some));
        assert_eq!((entry.call, entry.facts.len()), (3, 1));
    }
}
