//! Narrowing single-shots, compiles and other events to the chosen frames.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use ash_profiler::{CompileTime, PipelineReport};
use ash_profiler_core::model::{CallKind, CompileEnd, Record};

const SLOWEST_KEPT: usize = 5;

/// Events arrive before the frames in which they happened, as those wait for the GPU. So each waits
/// for the first frame that ends after it, and shares that frame's fate.
#[derive(Default)]
pub struct Events {
    waiting: BTreeMap<u64, Vec<Record>>,
    /// Those of the chosen frames.
    compiles: PipelineReport,
}

impl Events {
    pub fn hold(&mut self, time: u64, record: &Record) {
        self.waiting.entry(time).or_default().push(record.clone());
    }

    /// Gives those that a frame has settled, if it `is_chosen`.
    pub fn until(&mut self, frame_end: u64, is_chosen: bool) -> Vec<Record> {
        let mut due = Vec::new();
        while let Some(first) = self
            .waiting
            .first_entry()
            .filter(|it| *it.key() <= frame_end)
        {
            due.extend(first.remove().into_iter().filter(|_| is_chosen));
        }
        for record in &due {
            if let Record::CompileEnd(compile) = record {
                self.count(compile);
            }
        }
        due
    }

    /// Puts the chosen frames' totals in place of the whole run's.
    pub fn write_compiles(self, out: &mut PipelineReport) {
        let own = self.compiles;
        (out.total, out.total_time) = (own.total, own.total_time);
        (out.cache_hits, out.slowest) = (own.cache_hits, own.slowest);
    }

    fn count(&mut self, compile: &CompileEnd) {
        let (all, mut this) = (&mut self.compiles, CompileTime::default());
        this.time = Duration::from_nanos(compile.time.end.saturating_sub(compile.time.start));
        let pipelines = compile.pipelines.saturating_sub(compile.declined);
        all.total = all.total.saturating_add(pipelines);
        all.total_time = all.total_time.saturating_add(this.time);
        all.cache_hits = all.cache_hits.saturating_add(compile.cache_hits);
        if pipelines > 0 && !this.time.is_zero() {
            this.name = compile.name.to_string();
            all.slowest.push(this);
            all.slowest.sort_by_key(|it| Reverse(it.time));
            all.slowest.truncate(SLOWEST_KEPT);
        }
    }
}

/// When an event ended or, for a single-shot, was last recorded into or submitted.
pub fn time_of(record: &Record) -> Option<u64> {
    match record {
        Record::SingleShot(calls) => {
            let own = calls.list.iter().filter(|it| it.kind != CallKind::Context);
            let ends = own.map(|call| call.cpu_end().unwrap_or(call.cpu_begin));
            ends.chain(calls.batches.iter().map(|it| it.submit.start))
                .max()
        }
        Record::CompileEnd(compile) => Some(compile.time.end),
        Record::Memory(change) => Some(change.time),
        Record::Async { time, .. } => Some(time.end),
        Record::Counter { time, .. } => Some(*time),
        _ => None,
    }
}
