//! One side's runs, as a tree with a figure for each run and section.
//!
//! The frames of one run are not independent samples: each process has a bias of its own. So a run
//! gives one figure, and all uncertainty comes from the spread between runs.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::sync::Arc;

use ash_profiler::FrameEnd;
use ash_profiler_core::model::Subject;

use super::clock_step::ClockStep;
use super::figure::{Figure, Sample};

/// The two sides, in the order of every pair here.
pub const SIDES: [&str; 2] = ["old", "new"];

/// Where the tree's roots are among the nodes. The first is above the frames' sections.
pub const FRAME: usize = 0;
pub const FRAME_ON_GPU: usize = 1;
pub const SINGLE_SHOTS: usize = 2;

/// These bound a side's memory. Without their samples, runs still have their figures.
pub const MOST_NODES: usize = 20_000;
const MOST_SAMPLES: usize = 3_000_000;
/// Whole frames are first averaged in blocks, because a long one is often paid for by a short one.
const BLOCK: usize = 4;

/// All sides, and how their runs were made.
pub struct Measured {
    pub sides: Vec<Runs>,
    pub design: Design,
    /// What each side is, and how it was measured.
    pub titles: Vec<String>,
    pub method: String,
    pub warnings: Vec<String>,
}

pub enum Design {
    /// The runs of the same number were made together.
    Rounds,
    /// Each run was made alone. These are their places in time, among all of them.
    Stored([Vec<f64>; 2]),
    /// Likewise, and the runs are stretches of one recording.
    Stretches([Vec<f64>; 2]),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Identity {
    pub name: String,
    pub place: Place,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Place {
    #[default]
    MainQueue,
    Queue(Arc<str>),
    Cpu,
}

#[derive(Default)]
pub struct Node {
    pub identity: Identity,
    /// In the order in which they were first seen.
    pub children: Vec<usize>,
    /// One for each run that timed it after the warm-up.
    pub figures: Vec<Figure>,
    /// One for each run in which it ran, with the warm-up.
    pub totals: Vec<Total>,
    pub runs_after_warm_up: bool,
    /// Some of its times after the warm-up are missing, and may have been the slowest.
    pub has_gaps: bool,
    /// What it was in the latest run, under the layer.
    pub subject: Option<Box<Subject>>,
    /// The most registers and spills of any of its shaders, in the driver's words.
    pub registers: BTreeMap<String, u64>,
    /// The least and the most that a run had of each, in a frame in which it ran.
    pub facts: BTreeMap<String, [f64; 2]>,
}

#[derive(Clone, Copy)]
pub struct Total {
    pub run: usize,
    /// In nanoseconds, if no part is missing.
    pub time: Option<f64>,
    pub calls: u64,
    /// Those in which it ran.
    pub frames: u64,
}

/// How much of its program a run holds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Extent {
    pub ends_at: FrameEnd,
    pub frames: u64,
    /// Of the passes, kernels and copies in those frames.
    pub calls: u64,
    /// The number of them that the most frames have.
    pub usual_calls: u64,
    /// It goes from the program's start to its own end.
    pub is_whole: bool,
}

/// The times of one run, before they are summed up.
#[derive(Default)]
pub struct Run {
    /// By node.
    series: Vec<Series>,
    /// The numbers of the samples that count only in totals.
    pub warm_up: BTreeSet<u64>,
    pub extent: Extent,
    /// Calls were left out, so no section's total is known.
    pub is_incomplete: bool,
}

#[derive(Clone, Default)]
pub struct Series {
    /// A time that is missing is NaN.
    pub samples: Vec<Sample>,
    pub calls: u64,
}

impl Run {
    pub fn series(&mut self, node: usize) -> &mut Series {
        let length = self.series.len().max(node + 1);
        self.series.resize_with(length, Series::default);
        &mut self.series[node]
    }

    /// Adds the work of another device. Its frames count as parts of those with the same numbers.
    pub fn absorb(&mut self, other: Self) {
        for (node, more) in other.series.into_iter().enumerate() {
            let series = self.series(node);
            series.samples.extend(more.samples);
            series.calls += more.calls;
        }
        self.warm_up.extend(other.warm_up);
        self.is_incomplete |= other.is_incomplete;
        self.extent.calls += other.extent.calls;
        self.extent.usual_calls += other.extent.usual_calls;
        self.extent.is_whole &= other.extent.is_whole;
    }

    /// The frames with these numbers, as a run of their own. Its calls are its share of all.
    pub fn stretch(&self, numbers: Range<u64>) -> Self {
        let part = |series: &Series| {
            let samples = series.samples.iter().filter(|it| numbers.contains(&it.0));
            let samples = Vec::from_iter(samples.copied());
            let calls = series.calls * samples.len() as u64 / series.samples.len().max(1) as u64;
            Series { samples, calls }
        };
        let frames = numbers.end - numbers.start;
        Self {
            series: self.series.iter().map(part).collect(),
            warm_up: self.warm_up.clone(),
            extent: Extent {
                frames,
                calls: self.extent.calls * frames / self.extent.frames.max(1),
                ..self.extent
            },
            is_incomplete: self.is_incomplete,
        }
    }
}

pub struct Runs {
    pub nodes: Vec<Node>,
    /// One for each run.
    pub extents: Vec<Extent>,
    /// Each device, with its driver.
    pub devices: BTreeSet<String>,
    /// The causes of the times that are missing.
    pub losses: BTreeSet<String>,
    pub clock_step: ClockStep,
    /// Some run was recorded with `--every`.
    pub is_sampled: bool,
    /// Some sections found no room.
    pub is_full: bool,
    by_parent: HashMap<(usize, Identity), usize>,
    kept_samples: usize,
}

impl Default for Runs {
    fn default() -> Self {
        Self {
            nodes: Vec::from_iter((FRAME..=SINGLE_SHOTS).map(|_| Node::default())),
            extents: Vec::new(),
            devices: BTreeSet::new(),
            losses: BTreeSet::new(),
            clock_step: ClockStep::default(),
            is_sampled: false,
            is_full: false,
            by_parent: HashMap::new(),
            kept_samples: 0,
        }
    }
}

impl Runs {
    pub fn count(&self) -> usize {
        self.extents.len()
    }

    /// `run` is the latest.
    pub fn has_times_of(&self, run: usize) -> bool {
        let mut latest = self.nodes.iter().filter_map(|node| node.figures.last());
        latest.any(|figure| figure.run == run)
    }

    pub fn find(&self, parent: usize, identity: Identity) -> Option<usize> {
        self.by_parent.get(&(parent, identity)).copied()
    }

    /// Adds it if it is new, and if there is room.
    pub fn child(&mut self, parent: usize, identity: Identity) -> Option<usize> {
        let (key, index) = ((parent, identity), self.nodes.len());
        if let Some(&known) = self.by_parent.get(&key) {
            return Some(known);
        }
        if index == MOST_NODES {
            self.is_full = true;
            return None;
        }
        self.nodes[parent].children.push(index);
        self.nodes.push(Node {
            identity: key.1.clone(),
            ..Node::default()
        });
        self.by_parent.insert(key, index);
        Some(index)
    }

    pub fn add(&mut self, run: Run) {
        let number = self.count();
        for (index, Series { mut samples, calls }) in run.series.into_iter().enumerate() {
            if samples.is_empty() {
                continue;
            }
            samples.sort_by_key(|&(number, _)| number);
            samples.dedup_by(|later, first| {
                let is_same = later.0 == first.0;
                first.1 += if is_same { later.1 } else { 0.0 };
                is_same
            });
            let (node, is_root) = (&mut self.nodes[index], index < SINGLE_SHOTS);
            let time: f64 = samples.iter().map(|&(_, time)| time).sum();
            node.totals.push(Total {
                run: number,
                time: Some(time).filter(|it| it.is_finite() && (is_root || !run.is_incomplete)),
                calls,
                frames: samples.len() as u64,
            });

            samples.retain(|(number, _)| !run.warm_up.contains(number));
            node.runs_after_warm_up |= !samples.is_empty();
            node.has_gaps |= samples.iter().any(|(_, time)| time.is_nan());
            samples.retain(|(_, time)| time.is_finite());
            let block = if is_root { BLOCK } else { 1 };
            if let Some(mut figure) = Figure::new(number, samples, block) {
                self.kept_samples += figure.count;
                if self.kept_samples > MOST_SAMPLES {
                    figure.forget_samples();
                }
                node.figures.push(figure);
            }
        }
        self.extents.push(run.extent);
    }
}
