//! When a step starts and ends.

use crate::model::{Batch, Calls};

#[derive(Default)]
pub(super) struct Steps {
    /// When the latest step ended: by its sign, and in its record.
    latest_end: Option<[u64; 2]>,
}

impl Steps {
    /// A step lasts until its own work has ended, however far the program has run ahead. That
    /// was no later than `last_work`.
    pub(super) fn time_of(
        &mut self,
        calls: &Calls,
        start: Option<u64>,
        end: u64,
        has_ended: bool,
        last_work: u64,
    ) -> (Option<u64>, u64) {
        // Time in which the program was parked lies between two steps.
        let start = start.map(|start| match self.latest_end {
            Some([by_sign, own]) => own.saturating_add(start.saturating_sub(by_sign)),
            None => start,
        });
        let end_of =
            |batch: &Batch| Some(calls.end_of(batch)?.min(last_work).max(batch.submit.end));
        let of_work =
            (calls.batches.iter()).try_fold(0, |last: u64, it| Some(last.max(end_of(it)?)));
        let own = match of_work.filter(|_| !calls.batches.is_empty()) {
            Some(of_work) if has_ended => of_work.max(end),
            of_work => of_work.unwrap_or(end),
        };
        let own = own.max(start.unwrap_or(0));
        self.latest_end = Some([end, own]);
        (start, own)
    }
}
