//! How much a section did: its bytes, items and shader invocations. Few sections have any.

use std::collections::VecDeque;

use crate::model::{Call, Metrics};
use crate::report::{PipelineStatistics, SectionReport};

#[derive(Default)]
pub(super) struct Work {
    /// As many as the window could hold, oldest first.
    recent: VecDeque<Run>,
    earlier: Ratios,
}

#[derive(Default)]
struct Run {
    number: u64,
    /// The bytes and the items, each with the GPU time of the calls that gave them.
    amounts: [[u64; 2]; 2],
    invocations: [Option<u64>; 3],
    /// While it is not 0, the invocations are a partial sum.
    calls_not_counted: u32,
}

/// Bytes and items over nanoseconds, then the three kinds of invocation over runs.
#[derive(Clone, Copy, Default)]
struct Ratios([[f64; 2]; 5]);

impl Ratios {
    fn add(&mut self, run: &Run) {
        let whole = run
            .invocations
            .map(|count| count.filter(|_| run.calls_not_counted == 0));
        let per_run = whole.map(|count| count.map_or([0, 0], |count| [count, 1]));
        for (sum, new) in self.0.iter_mut().zip(run.amounts.iter().chain(&per_run)) {
            *sum = [sum[0] + new[0] as f64, sum[1] + new[1] as f64];
        }
    }
}

impl Work {
    /// Adds one of the `calls` of the section's newest `run`.
    pub(super) fn add(
        &mut self,
        metrics: &Metrics,
        call: &Call,
        run: u64,
        calls: u32,
        window: usize,
    ) {
        if self.recent.back().is_none_or(|newest| newest.number != run) {
            if self.recent.len() == window
                && let Some(oldest) = self.recent.pop_front()
            {
                self.earlier.add(&oldest);
            }
            self.recent.push_back(Run {
                number: run,
                calls_not_counted: calls,
                ..Run::default()
            });
        }
        let Some(run) = self.recent.back_mut() else {
            return;
        };
        for (sums, amount) in run.amounts.iter_mut().zip([metrics.bytes, metrics.items]) {
            if let (Some(amount), Some(time)) = (amount, call.gpu.get()) {
                *sums = [sums[0].saturating_add(amount), sums[1].saturating_add(time)];
            }
        }
        if let Some(new) = metrics.statistics.filter(|_| !call.partial) {
            run.calls_not_counted = run.calls_not_counted.saturating_sub(1);
            for (sum, count) in
                run.invocations
                    .iter_mut()
                    .zip([new.vertex, new.fragment, new.compute])
            {
                *sum = count
                    .map(|count| count.saturating_add(sum.unwrap_or(0)))
                    .or(*sum);
            }
        }
    }

    /// Writes the rates and means over the runs from `first` on, or that there are none.
    pub(super) fn write(work: Option<&Self>, out: &mut SectionReport, first: u64) {
        let mut ratios = work
            .filter(|_| first == 0)
            .map_or_else(Ratios::default, |work| work.earlier);
        let recent = work.into_iter().flat_map(|work| &work.recent);
        recent
            .filter(|run| run.number >= first)
            .for_each(|run| ratios.add(run));
        let [bytes, items, vertex, fragment, compute] = ratios
            .0
            .map(|[amount, per]| (per > 0.0).then(|| amount / per));
        out.bytes_per_second = bytes.map(|per_nanosecond| per_nanosecond * 1e9);
        out.items_per_second = items.map(|per_nanosecond| per_nanosecond * 1e9);
        out.statistics = vertex.or(fragment).or(compute).map(|_| PipelineStatistics {
            vertex_invocations: vertex,
            fragment_invocations: fragment,
            compute_invocations: compute,
        });
    }
}
