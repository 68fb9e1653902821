//! The facts of one node, from run to run. Few nodes have any.

use std::collections::VecDeque;

use crate::model::facts::{
    BYTES, BYTES_COPIED, INVOCATIONS, ITEMS, KERNEL_INVOCATIONS, MAX_FACT_NAMES, PIXELS,
};
use crate::model::{Call, FactSum};
use crate::report::{PipelineStatistics, SectionReport};

#[derive(Default)]
pub(super) struct NodeFacts(Vec<Fact>);

struct Fact {
    name: Box<str>,
    /// Of the runs that had it: as many as the window could hold, oldest first, and those before.
    recent: VecDeque<Run>,
    earlier: Sums,
}

/// The node's newest run.
#[derive(Clone, Copy)]
pub(super) struct NewestRun {
    pub number: u64,
    pub calls: u32,
    /// How many runs the window could hold.
    pub window: usize,
}

#[derive(Default)]
struct Run {
    number: u64,
    count: u64,
    /// For a rate: the count and the GPU time of the calls that stated it and have a time.
    timed: [u64; 2],
    /// The calls that have no spot count, if any has one.
    unchecked: Option<u32>,
    is_unknown: bool,
}

#[derive(Clone, Copy, Default)]
struct Sums {
    count: f64,
    known_runs: u64,
    unknown_runs: u64,
    timed: [f64; 2],
    is_spot: bool,
}

impl Sums {
    fn plus(mut self, run: &Run) -> Self {
        self.timed = [0, 1].map(|at| self.timed[at] + run.timed[at] as f64);
        self.is_spot |= run.unchecked.is_some();
        if run.is_unknown || run.unchecked.is_some_and(|calls| calls > 0) {
            self.unknown_runs += 1;
        } else {
            self.known_runs += 1;
            self.count += run.count as f64;
        }
        self
    }

    /// Over those of the node's `runs` in which it is known. A run without the fact did none, unless
    /// only some are counted.
    fn mean(&self, runs: u64) -> Option<f64> {
        let runs = match self.is_spot {
            true => self.known_runs,
            false => runs - self.unknown_runs,
        };
        (self.known_runs > 0).then(|| self.count / runs as f64)
    }

    fn per_second(&self) -> Option<f64> {
        let [count, nanos] = self.timed;
        (nanos > 0.0).then(|| count / nanos * 1e9)
    }
}

impl Fact {
    /// Gives the newest run, which starts as `blank` if the fact has nothing of it yet.
    fn run(&mut self, newest: NewestRun, blank: Run) -> &mut Run {
        let number = newest.number;
        if self.recent.back().is_none_or(|run| run.number != number) {
            if self.recent.len() == newest.window
                && let Some(oldest) = self.recent.pop_front()
            {
                self.earlier = self.earlier.plus(&oldest);
            }
            self.recent.push_back(Run { number, ..blank });
        }
        let last = self.recent.len() - 1;
        &mut self.recent[last]
    }

    fn sums_from(&self, first: u64) -> Sums {
        let earlier = Some(self.earlier).filter(|_| first == 0);
        let recent = self.recent.iter().filter(|run| run.number >= first);
        recent.fold(earlier.unwrap_or_default(), Sums::plus)
    }
}

impl NodeFacts {
    /// Adds a fact of one call of the newest run.
    pub(super) fn add(&mut self, name: &str, sum: FactSum, call: &Call, newest: NewestRun) {
        let place = self.0.iter().position(|fact| *fact.name == *name);
        let place = place.unwrap_or(self.0.len());
        if place == MAX_FACT_NAMES {
            // Sources keep within this, and count what they leave out.
            return;
        } else if place == self.0.len() {
            self.0.reserve_exact(1);
            self.0.push(Fact {
                name: name.into(),
                recent: VecDeque::with_capacity(1),
                earlier: Sums::default(),
            });
        }
        let run = self.0[place].run(newest, Run::default());
        run.count = run.count.saturating_add(sum.count().unwrap_or(0));
        run.is_unknown |= sum.count().is_none() || call.partial;
        if sum.is_spot {
            run.unchecked = Some(run.unchecked.unwrap_or(newest.calls).saturating_sub(1));
        }
        if let Some((count, time)) = sum.count().zip(call.gpu.get()).filter(|_| sum.is_stated) {
            let [counts, times] = run.timed;
            run.timed = [counts.saturating_add(count), times.saturating_add(time)];
        }
    }

    /// Calls were left out of the newest run, so a fact that it lacks may not be zero.
    pub(super) fn doubt_the_rest(&mut self, newest: NewestRun) {
        for fact in &mut self.0 {
            let unknown = Run {
                is_unknown: true,
                ..Run::default()
            };
            fact.run(newest, unknown);
        }
    }

    /// The count of the newest run, which has this number, if it is among those of the fact's mean.
    pub(super) fn in_run(&self, name: &str, number: u64) -> Option<u64> {
        let fact = self.0.iter().find(|fact| *fact.name == *name);
        match fact.and_then(|fact| fact.recent.back()) {
            Some(run) if run.number == number => {
                (Sums::default().plus(run).known_runs > 0).then_some(run.count)
            }
            Some(run) if run.unchecked.is_some() => None,
            _ => Some(0),
        }
    }

    /// Whether the node's own calls have the fact, and not only those below them.
    fn is_stated(&self, name: &str) -> bool {
        (self.0.iter()).any(|it| *it.name == *name && it.sums_from(0).per_second().is_some())
    }

    /// Writes the means and rates of the node's `runs` from `first` on over those of an old report.
    pub(super) fn write(&self, out: &mut SectionReport, first: u64, runs: u64) {
        (out.bytes_per_second, out.items_per_second) = (None, None);
        out.ns_per_invocation = None;
        if !out.facts.is_empty() {
            (out.facts).retain(|name, _| self.0.iter().any(|fact| *fact.name == *name));
        }
        for fact in &self.0 {
            let (name, sums) = (&*fact.name, fact.sums_from(first));
            match (sums.mean(runs), out.facts.get_mut(name)) {
                (Some(mean), Some(old)) => *old = mean,
                (Some(mean), None) => _ = out.facts.insert(name.into(), mean),
                (None, _) => _ = out.facts.remove(name),
            }
            match name {
                BYTES => out.bytes_per_second = sums.per_second(),
                ITEMS => out.items_per_second = sums.per_second(),
                BYTES_COPIED => out.bytes_per_second = out.bytes_per_second.or(sums.per_second()),
                KERNEL_INVOCATIONS => {
                    out.ns_per_invocation = sums
                        .per_second()
                        .map(|rate| 1e9 / rate)
                        .filter(|it| it.is_finite())
                }
                _ => {}
            }
        }
        let pixels = out
            .facts
            .get(PIXELS)
            .filter(|&&it| it > 0.0 && self.is_stated(PIXELS));
        out.ns_per_pixel = out
            .gpu
            .zip(pixels)
            .map(|(gpu, pixels)| gpu.mean.as_nanos() as f64 / pixels);
        let [vertex, fragment, compute] = INVOCATIONS.map(|name| out.facts.get(name).copied());
        out.statistics = vertex.or(fragment).or(compute).map(|_| PipelineStatistics {
            vertex_invocations: vertex,
            fragment_invocations: fragment,
            compute_invocations: compute,
        });
    }
}
