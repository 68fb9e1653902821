//! Giving dispatches the counts of `run --count`. A call that ran the twin has its own, and the others
//! have the mean of those of their kernel and shape.

use std::sync::Arc;

use foldhash::HashMap;

use super::shapes::{Shape, Shapes};
use crate::activity::{Event, Step, Submit, Thing};
use crate::model::facts::{DISPATCHES, KERNEL_INVOCATIONS, OF_KERNELS};
use crate::model::kernel::{Kernel, KernelCall, ShapeCounts};
use crate::model::{Calls, Count, LossCause, Losses};

/// Only a damaged file comes near these.
const MOST_BLOCKS: usize = 16 << 20;
const MOST_RUNNING: usize = 65_536;

/// The counts that a first look at a run finds.
#[derive(Default)]
pub(super) struct KernelSurvey {
    is_on: bool,
    kernels: HashMap<u64, Arc<Kernel>>,
    /// Those with a twin, by their numbers, until their results come.
    running: HashMap<u64, Submit>,
    /// By a call's variant and all that is recorded of its shape.
    counts: HashMap<(u64, Shape), (Arc<Thing>, ShapeCounts)>,
    blocks: usize,
}

impl KernelSurvey {
    pub(super) fn take_in(&mut self, event: &Event) {
        match event {
            Event::Device(device) => self.is_on = device.counts,
            Event::Kernel(kernel) if self.has_room_for(kernel.weight() / 16) => {
                self.kernels.insert(kernel.key, kernel.clone());
            }
            Event::Submit(submit) if submit.has_twins() && self.running.len() < MOST_RUNNING => {
                self.running.insert(submit.number, submit.clone());
            }
            Event::Results { submit, words } if self.is_on => {
                if let (Some(submit), Ok([_, counts])) = (self.running.remove(submit), words) {
                    self.add_submit(&submit, counts);
                }
            }
            _ => {}
        }
    }

    fn has_room_for(&mut self, blocks: usize) -> bool {
        self.blocks = self.blocks.saturating_add(blocks);
        self.blocks <= MOST_BLOCKS
    }

    fn add_submit(&mut self, submit: &Submit, mut counts: &[u64]) -> Option<()> {
        let mut latest = None;
        for (step, thing) in submit.scripts().flat_map(|it| it.steps_with_things()) {
            latest = thing.or(latest);
            let own = counts.split_off(..step.counts())?;
            if let (Step::Twin { kernel, .. }, Some(thing)) = (step, latest) {
                self.add_call(*kernel, thing, own);
            }
        }
        Some(())
    }

    fn add_call(&mut self, kernel: u64, thing: &Arc<Thing>, counts: &[u64]) -> Option<()> {
        let kernel = self.kernels.get(&kernel)?.clone();
        let blocks = Vec::from_iter(blocks_in(counts, &kernel)?);
        let [instructions, ..] = kernel.work(blocks.iter().copied(), 1);
        let counts = ShapeCounts {
            kernel,
            calls: 1,
            blocks,
            extremes: [instructions; 2],
        };
        let subject = &thing.subject;
        let key = (
            thing.variant,
            (subject.groups, subject.push_constants.clone()),
        );
        if let Some((_, known)) = self.counts.get_mut(&key) {
            add(known, &counts);
        } else if self.has_room_for(32 + counts.blocks.len()) {
            self.counts.insert(key, (thing.clone(), counts));
        }
        Some(())
    }

    /// It is `None` for a run without `--count`.
    pub(super) fn kernels(&self, shapes: &Shapes) -> Option<Kernels> {
        self.is_on.then_some(())?;
        let mut merged = HashMap::<_, ShapeCounts>::default();
        for (thing, counts) in self.counts.values() {
            (merged.entry((thing.variant, shapes.shape_of(thing))))
                .and_modify(|known| add(known, counts))
                .or_insert_with(|| counts.clone());
        }
        let with_work = |(key, counts): (_, ShapeCounts)| {
            let work = Work::of(&counts.kernel, counts.blocks.iter().copied(), counts.calls);
            (key, (Arc::new(counts), work))
        };
        Some(Kernels {
            shapes: shapes.clone(),
            counts: merged.into_iter().map(with_work).collect(),
            open: None,
        })
    }
}

/// A twin's counts start with whether they are sound.
fn blocks_in(counts: &[u64], kernel: &Kernel) -> Option<impl Iterator<Item = u128> + Clone> {
    let blocks = counts.strip_prefix(&[1])?;
    (blocks.len() == kernel.blocks.len()).then(|| blocks.iter().map(|&it| it.into()))
}

fn add(all: &mut ShapeCounts, more: &ShapeCounts) {
    if all.kernel.key == more.kernel.key {
        all.calls += more.calls;
        (all.blocks.iter_mut().zip(&more.blocks)).for_each(|(sum, more)| *sum += more);
        all.extremes = [
            all.extremes[0].min(more.extremes[0]),
            all.extremes[1].max(more.extremes[1]),
        ];
    }
}

/// That of one call.
#[derive(Clone, Copy)]
struct Work {
    facts: [u64; 4],
    invocations: u64,
}

impl Work {
    fn of(kernel: &Kernel, blocks: impl Iterator<Item = u128> + Clone, calls: u64) -> Self {
        Self {
            invocations: (blocks.clone().next().unwrap_or(0) / u128::from(calls)) as u64,
            facts: kernel.work(blocks, calls),
        }
    }
}

pub(super) struct Kernels {
    shapes: Shapes,
    counts: HashMap<(u64, Shape), (Arc<ShapeCounts>, Work)>,
    open: Option<Dispatch>,
}

/// One that has begun, and has not ended.
struct Dispatch {
    counts: Option<(Arc<ShapeCounts>, Work)>,
    is_indirect: bool,
    runs_twin: bool,
}

impl Kernels {
    pub(super) fn begin(&mut self, thing: &Thing) {
        let is_dispatch = thing.subject.pass.is_none() && thing.subject.kernel().is_some();
        self.open = is_dispatch.then(|| Dispatch {
            counts: self
                .counts
                .get(&(thing.variant, self.shapes.shape_of(thing)))
                .cloned(),
            is_indirect: thing.subject.groups.is_none(),
            runs_twin: false,
        });
    }

    pub(super) fn run_twin(&mut self, counts: &[u64]) {
        if let Some(open) = &mut self.open {
            open.runs_twin = true;
            if let Some((all, work)) = &mut open.counts
                && let Some(blocks) = blocks_in(counts, &all.kernel)
            {
                *work = Work::of(&all.kernel, blocks, 1);
            }
        }
    }

    /// The facts that are unknown, where the layer says that `fact` is.
    pub(super) fn unknown_with<'a>(
        &mut self,
        fact: &'a str,
    ) -> impl Iterator<Item = &'a str> + use<'a> {
        // Then the GPU decides whether it runs at all.
        if let Some(open) = self.open.as_mut().filter(|_| fact == DISPATCHES) {
            open.counts = None;
        }
        let has_counts = self.open.as_ref().is_some_and(|it| it.counts.is_some());
        let own = Some(fact).filter(|&it| it != KERNEL_INVOCATIONS || !has_counts);
        own.into_iter()
            .chain(OF_KERNELS.into_iter().filter(move |_| fact == DISPATCHES))
    }

    /// `call` is that of the command that ends, if it has one.
    pub(super) fn end(&mut self, call: Option<u32>, calls: &mut Calls, losses: &Losses) {
        let Some((open, call)) = self.open.take().zip(call) else {
            return;
        };
        let Some((counts, work)) = open.counts else {
            losses.count(LossCause::NotCounted);
            return OF_KERNELS
                .iter()
                .for_each(|it| _ = calls.facts.add(call, it, Count::Unknown));
        };
        let invocations = (open.is_indirect).then_some((KERNEL_INVOCATIONS, work.invocations));
        for (fact, count) in OF_KERNELS.into_iter().zip(work.facts).chain(invocations) {
            calls.facts.add(call, fact, Count::Own(count));
        }
        let time = (!open.runs_twin).then_some(0);
        calls.kernels.push(KernelCall { call, counts, time });
    }
}
