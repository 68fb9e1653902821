//! Adding up the calls of counted kernels, and sharing their work out among lines and loops.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;

use crate::model::kernel::{Kernel, Place, ShapeCounts};
use crate::model::{Calls, Peaks, Shader};
use crate::report::{BlockReport, KernelReport, LineReport, LoopReport, SourceFile};

/// A shape's median comes from no more than this many of its times, chosen at random.
const TIMES_KEPT: usize = 255;
const MOST_SHAPES: usize = 65_536;
const HOTTEST_BLOCKS: usize = 8;
/// Counted calls whose instructions differ by more than one part in this many are said to vary.
const LEAST_VARIATION: u64 = 100;

#[derive(Default)]
pub(super) struct Kernels {
    /// By the name of their row, and the address of their counts, which each keeps alive.
    rows: HashMap<Box<str>, HashMap<usize, Shape>>,
    shapes: usize,
}

struct Shape {
    shader: Arc<Shader>,
    counts: Arc<ShapeCounts>,
    calls: u64,
    timed: u64,
    times: Vec<u64>,
    random: fastrand::Rng,
}

impl Kernels {
    pub(super) fn take_in(&mut self, calls: &Calls) {
        for it in &calls.kernels {
            let (index, address) = (it.call as usize, Arc::as_ptr(&it.counts).addr());
            let name = calls.name(&calls.list[index]);
            if let Some(shape) = self
                .rows
                .get_mut(name)
                .and_then(|row| row.get_mut(&address))
            {
                shape.add(it.time);
            } else if let Some(shader) = calls.subject(index).and_then(|it| it.kernel())
                && self.shapes < MOST_SHAPES
            {
                let mut shape = Shape {
                    shader: shader.clone(),
                    counts: it.counts.clone(),
                    calls: 0,
                    timed: 0,
                    times: Vec::new(),
                    random: fastrand::Rng::with_seed(1),
                };
                shape.add(it.time);
                self.rows
                    .entry(name.into())
                    .or_default()
                    .insert(address, shape);
                self.shapes += 1;
            }
        }
    }

    /// The one with the most time is first.
    pub(super) fn write(&self, out: &mut Vec<KernelReport>, peaks: Option<&Peaks>) {
        let mut rows = BTreeMap::<_, Vec<&Shape>>::new();
        for (name, shapes) in &self.rows {
            for shape in shapes.values() {
                rows.entry((name, shape.counts.kernel.key))
                    .or_default()
                    .push(shape);
            }
        }
        let mut sources = HashMap::default();
        *out = Vec::from_iter(rows.into_iter().map(|((name, key), mut shapes)| {
            // Sums of floats depend on their order.
            shapes.sort_by_key(|it| (&it.counts.blocks, it.calls, &it.times));
            let kernel = &shapes[0].counts.kernel;
            KernelReport {
                name: name.to_string(),
                source: Arc::clone(sources.entry(key).or_insert_with(|| source_of(kernel))),
                ..report(kernel, &shapes, peaks)
            }
        }));
        let total = |it: &KernelReport| it.time.map(|time| time.as_nanos() * u128::from(it.calls));
        out.sort_by_key(|it| Reverse((total(it), it.instructions)));
    }
}

impl Shape {
    fn add(&mut self, time: Option<u64>) {
        self.calls += 1;
        let Some(time) = time else { return };
        self.timed += 1;
        if self.times.len() < TIMES_KEPT {
            self.times.push(time);
        } else if let Some(old) = self.times.get_mut(self.random.u64(..self.timed) as usize) {
            *old = time;
        }
    }

    /// A first use can take many times as long, so a mean would not do.
    fn median(&self) -> Option<f64> {
        let mut times = self.times.clone();
        let middle = times.len().checked_sub(1)? / 2;
        Some(*times.select_nth_unstable(middle).1 as f64)
    }
}

/// How often each block runs in a call, on average over all calls of these shapes.
fn mean_runs<'a>(kernel: &Kernel, shapes: impl Iterator<Item = &'a Shape> + Clone) -> Vec<f64> {
    let calls = shapes.clone().map(|it| it.calls as f64).sum::<f64>();
    let mut runs = vec![0.0; kernel.blocks.len()];
    for shape in shapes {
        for (sum, &all) in runs.iter_mut().zip(&shape.counts.blocks) {
            *sum += all as f64 / shape.counts.calls as f64 * shape.calls as f64;
        }
    }
    Vec::from_iter(runs.into_iter().map(|sum| sum / calls))
}

fn work_by_place(kernel: &Kernel, runs: &[f64]) -> BTreeMap<Option<Place>, [f64; 4]> {
    let mut all = BTreeMap::<_, [f64; 4]>::new();
    for (block, &runs) in kernel.blocks.iter().zip(runs).filter(|it| *it.1 > 0.0) {
        for part in &block.parts {
            let sums = all.entry(part.place).or_default().iter_mut();
            sums.zip(part.work())
                .for_each(|(sum, each)| *sum += runs * each as f64);
        }
    }
    all
}

fn total(places: &BTreeMap<Option<Place>, [f64; 4]>) -> [f64; 4] {
    std::array::from_fn(|fact| places.values().map(|it| it[fact]).sum())
}

fn whole(count: f64) -> u64 {
    count.round() as u64
}

fn report(kernel: &Kernel, shapes: &[&Shape], peaks: Option<&Peaks>) -> KernelReport {
    let runs = mean_runs(kernel, shapes.iter().copied());
    let places = work_by_place(kernel, &runs);
    let [instructions, flops, bytes_loaded, bytes_stored] = total(&places).map(whole);
    let line = |(place, work): (&Option<Place>, &[f64; 4])| {
        let [instructions, flops, bytes_loaded, bytes_stored] = work.map(whole);
        place.map(|place| LineReport {
            file: kernel.files[place.file as usize].name.clone(),
            line: place.line,
            instructions,
            flops,
            bytes_loaded,
            bytes_stored,
        })
    };
    let varies = |[least, most]: [u64; 2]| most - least > most / LEAST_VARIATION;
    let mut out = KernelReport {
        hash: shapes[0].shader.hash.clone(),
        entry_point: shapes[0].shader.entry_point.clone(),
        constants: shapes[0].shader.constants.clone(),
        calls: shapes.iter().map(|it| it.calls).sum(),
        counted_calls: shapes.iter().map(|it| it.counts.calls).sum(),
        varies: shapes.iter().any(|it| varies(it.counts.extremes)),
        invocations: whole(runs[0]),
        instructions,
        flops,
        bytes_loaded,
        bytes_stored,
        lines: places.iter().filter_map(line).collect(),
        loops: loops(kernel, &runs),
        blocks: hottest_blocks(kernel, &runs),
        ..KernelReport::default()
    };

    // A shape whose every call was counted has no time, and so no part in the rates.
    let timed = shapes.iter().copied().filter(|it| it.timed > 0);
    let calls = timed.clone().map(|it| it.calls as f64).sum::<f64>();
    let nanos = timed
        .clone()
        .filter_map(|it| Some(it.median()? * it.calls as f64));
    let nanos = nanos.sum::<f64>() / calls;
    if nanos > 0.0 {
        let rates = total(&work_by_place(kernel, &mean_runs(kernel, timed)));
        let [_, flops, loaded, stored] = rates.map(|it| it / nanos * 1e9);
        out.time = Some(Duration::from_nanos(whole(nanos)));
        out.set_rates(flops, loaded + stored, peaks);
    }
    out
}

fn instructions_in(kernel: &Kernel, runs: &[f64], block: usize) -> f64 {
    let parts = kernel.blocks[block].parts.iter();
    runs[block] * parts.map(|it| it.instructions as f64).sum::<f64>()
}

/// Those that went round, the one with the most instructions first.
fn loops(kernel: &Kernel, runs: &[f64]) -> Vec<LoopReport> {
    let mut sums = vec![0.0; kernel.loops.len()];
    for (index, block) in kernel.blocks.iter().enumerate() {
        if let Some(number) = block.in_loop {
            sums[number as usize] += instructions_in(kernel, runs, index);
        }
    }
    let mut all = Vec::new();
    for (number, it) in kernel.loops.iter().enumerate().rev() {
        if let Some(outer) = it.in_loop {
            sums[outer as usize] += sums[number];
        }
        let blocks = [
            it.header,
            it.back_edge,
            it.last_test.unwrap_or(it.back_edge),
        ];
        let [header, returns, trips] = blocks.map(|it| runs[it as usize]);
        let entered = it.entered.map_or(header - returns, |it| runs[it as usize]);
        all.extend((header > entered && entered > 0.0).then(|| {
            LoopReport {
                id: kernel.blocks[it.header as usize].id,
                file: it
                    .place
                    .map(|it| kernel.files[it.file as usize].name.clone()),
                line: it.place.map(|it| it.line),
                trips: trips / entered,
                instructions: whole(sums[number]),
            }
        }));
    }
    all.sort_by_key(|it| (Reverse(it.instructions), it.id));
    all
}

fn hottest_blocks(kernel: &Kernel, runs: &[f64]) -> Vec<BlockReport> {
    let block = |index: usize| BlockReport {
        id: kernel.blocks[index].id,
        runs: whole(runs[index]),
        instructions: whole(instructions_in(kernel, runs, index)),
    };
    let mut all = Vec::from_iter((0..runs.len()).map(block).filter(|it| it.instructions > 0));
    all.sort_by_key(|it| Reverse(it.instructions));
    all.truncate(HOTTEST_BLOCKS);
    all
}

fn source_of(kernel: &Kernel) -> Arc<[SourceFile]> {
    let embedded = kernel.files.iter().filter(|it| !it.lines.is_empty());
    Arc::from_iter(embedded.map(|it| SourceFile {
        name: it.name.clone(),
        lines: it.lines.clone(),
    }))
}
