//! Each call's facts with those of its children included, which is how all outputs show them.

use super::calls::{CallKind, Calls};
use super::facts::Count;

/// One fact of one call.
#[derive(Clone, Copy, Default)]
pub(crate) struct FactSum {
    /// Of the counts that cover its children, and of the others.
    covering: Option<u64>,
    added: u64,
    is_unknown: bool,
    is_partial: bool,
    is_present: bool,
    /// The call has the fact itself, and not only through its children.
    pub is_stated: bool,
    /// It is a [`Count::Spot`].
    pub is_spot: bool,
}

impl FactSum {
    /// `None` if a part of it is unknown.
    pub(crate) fn count(&self) -> Option<u64> {
        let whole = (!self.is_partial).then_some(self.added);
        self.covering.or(whole).filter(|_| !self.is_unknown)
    }

    fn state(&mut self, count: Count) {
        (self.is_present, self.is_stated) = (true, true);
        self.is_spot |= matches!(count, Count::Spot(_));
        match count {
            Count::Own(count) => self.added = self.added.saturating_add(count),
            Count::Total(count) | Count::Spot(count) => {
                self.covering = Some(self.covering.unwrap_or(0).saturating_add(count));
            }
            Count::Unknown => self.is_unknown = true,
        }
    }

    fn add_child(&mut self, count: Option<u64>) {
        self.is_present = true;
        self.is_partial |= count.is_none();
        self.added = self.added.saturating_add(count.unwrap_or(0));
    }
}

/// Gives `take` the index of each call that has a fact, the fact's name, and its sum. `sums` is only
/// kept for its memory.
pub(crate) fn sum_facts<'a>(
    calls: &'a Calls,
    sums: &mut Vec<FactSum>,
    mut take: impl FnMut(usize, &'a str, FactSum),
) {
    let blank = FactSum {
        is_partial: calls.incomplete,
        ..FactSum::default()
    };
    for (number, name) in (0..=u8::MAX).zip(calls.facts.names()) {
        sums.clear();
        sums.resize(calls.list.len(), blank);
        for &(call, _, count) in calls.facts.list.iter().filter(|fact| fact.1 == number) {
            if let Some(sum) = sums.get_mut(call as usize) {
                sum.state(count);
            }
        }
        for (index, call) in calls.list.iter().enumerate().rev() {
            let sum = sums[index];
            // An enclosing single-shot has its run, and its facts, in a list of its own.
            if sum.is_present && call.kind != CallKind::Context {
                take(index, name, sum);
                if let Some(parent) = sums[..index].get_mut(call.parent as usize) {
                    parent.add_child(sum.count().filter(|_| !sum.is_spot && !call.partial));
                }
            }
        }
    }
}

/// The known facts of each call of a list, by name.
pub struct FactsByCall<'a> {
    calls: Vec<usize>,
    facts: Vec<(&'a str, u64)>,
}

impl<'a> FactsByCall<'a> {
    pub fn new(calls: &'a Calls) -> Self {
        let mut all = Vec::new();
        sum_facts(calls, &mut Vec::new(), |call, name, sum| {
            all.extend(sum.count().map(|count| (call, (name, count))));
        });
        all.sort_unstable();
        let (calls, facts) = all.into_iter().unzip();
        Self { calls, facts }
    }

    /// Those of the call with this index.
    pub fn of(&self, call: usize) -> &[(&'a str, u64)] {
        let [start, end] = [call, call + 1].map(|call| self.calls.partition_point(|&it| it < call));
        &self.facts[start..end]
    }
}
