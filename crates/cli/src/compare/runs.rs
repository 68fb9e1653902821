//! One side's runs, as a tree with a figure for each run and section.
//!
//! The frames of one run are not independent samples: each process has a bias of its own. So a run
//! gives one figure, and all uncertainty comes from the spread between runs.

use std::collections::BTreeSet;
use std::collections::hash_map::{Entry, HashMap};
use std::sync::Arc;

use anyhow::Result;
use ash_profiler_core::model::{CPU_ONLY, CallKind, Calls, FrameRecord, Record};

use super::figure::{Figure, Sample};
use crate::input::Playback;

/// The two sides, in the order of every pair here.
pub const SIDES: [&str; 2] = ["old", "new"];

/// Where the tree's roots are among the nodes. The first is above the frames' sections.
pub const FRAME: usize = 0;
pub const FRAME_ON_GPU: usize = 1;
pub const SINGLE_SHOTS: usize = 2;

/// Whole frames are first averaged in blocks, because a long one is often paid for by a short one.
const BLOCK: usize = 4;

/// Both sides, and how their runs were made.
pub struct Measured {
    pub sides: [Runs; 2],
    pub design: Design,
    /// What each side is, and how it was measured.
    pub titles: [String; 2],
    pub method: String,
    pub warnings: Vec<String>,
}

pub enum Design {
    /// The runs of the same number were made together.
    Rounds,
    /// Each run was made alone. These are their places in time, among all of them.
    Stored([Vec<f64>; 2]),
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
    /// One for each run that timed it.
    pub figures: Vec<Figure>,
    /// Its times in the run that is being read.
    samples: Vec<Sample>,
}

pub struct Runs {
    pub nodes: Vec<Node>,
    pub count: usize,
    /// Each device, with its driver.
    pub devices: BTreeSet<String>,
    /// The causes of the times that are missing.
    pub losses: BTreeSet<String>,
    by_parent: HashMap<(usize, Identity), usize>,
}

impl Default for Runs {
    fn default() -> Self {
        Self {
            nodes: Vec::from_iter((FRAME..=SINGLE_SHOTS).map(|_| Node::default())),
            count: 0,
            devices: BTreeSet::new(),
            losses: BTreeSet::new(),
            by_parent: HashMap::new(),
        }
    }
}

impl Runs {
    /// Adds a recording's frames with numbers below `end` as one run.
    pub fn read(&mut self, playback: &mut Playback, end: u64) -> Result<()> {
        let (mut queues, mut start) = (Vec::new(), 0);
        let report = playback.play(|record| {
            match record {
                Record::Setup(setup) => queues.clone_from(&setup.queues),
                Record::Frame(frame) if (start..end).contains(&frame.number) => {
                    self.add_frame(frame, &queues);
                }
                Record::SingleShot(calls) => {
                    self.add_calls(None, calls, &queues);
                }
                Record::Reset { first_frame } => {
                    start = *first_frame;
                    self.clear(FRAME);
                    self.clear(FRAME_ON_GPU);
                }
                Record::ClearSingleShots => self.clear(SINGLE_SHOTS),
                _ => {}
            }
            Ok(())
        })?;
        let device = &report.device;
        self.devices.insert(match device.driver.as_str() {
            "" => device.name.clone(),
            driver => format!("{}, {driver}", device.name),
        });
        (self.losses).extend(report.lost.iter().map(|loss| loss.cause.to_string()));
        self.end_run();
        Ok(())
    }

    /// `run` is the latest.
    pub fn has_times_of(&self, run: usize) -> bool {
        let mut latest = self.nodes.iter().filter_map(|node| node.figures.last());
        latest.any(|figure| figure.run == run)
    }

    pub fn child(&mut self, parent: usize, identity: Identity) -> usize {
        match self.by_parent.entry((parent, identity)) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => {
                let (index, identity) = (self.nodes.len(), new.key().1.clone());
                self.nodes[parent].children.push(index);
                self.nodes.push(Node {
                    identity,
                    ..Node::default()
                });
                *new.insert(index)
            }
        }
    }

    pub fn add_sample(&mut self, node: usize, frame: u64, nanos: f64) {
        self.nodes[node].samples.push((frame, nanos));
    }

    pub fn end_run(&mut self) {
        for (index, node) in self.nodes.iter_mut().enumerate() {
            let mut samples = std::mem::take(&mut node.samples);
            let block = samples.len().min(BLOCK);
            if [FRAME, FRAME_ON_GPU].contains(&index) && block > 0 {
                let mean = |frames: &[Sample]| {
                    let sum: f64 = frames.iter().map(|&(_, time)| time).sum();
                    (frames[0].0 / BLOCK as u64, sum / block as f64)
                };
                samples = samples.rchunks_exact(block).map(mean).collect();
            }
            node.figures.extend(Figure::new(self.count, samples));
        }
        self.count += 1;
    }

    fn add_frame(&mut self, frame: &FrameRecord, queues: &[Arc<str>]) {
        if let Some(start) = frame.start {
            self.add_sample(FRAME, frame.number, frame.end.saturating_sub(start) as f64);
        }
        if let Some(times) = frame.calls.queue_times(0)
            && let Some(span) = times.span
        {
            self.add_sample(
                FRAME_ON_GPU,
                frame.number,
                span.saturating_sub(times.idle) as f64,
            );
        }
        self.add_calls(Some(frame.number), &frame.calls, queues);
    }

    /// As in a report, a path's calls add up to one sample, and give none if one of them is missing.
    /// Calls without a `frame` are a single-shot's.
    fn add_calls(&mut self, frame: Option<u64>, calls: &Calls, queues: &[Arc<str>]) {
        let root = frame.map_or(SINGLE_SHOTS, |_| FRAME);
        let mut nodes = Vec::with_capacity(calls.list.len());
        let mut sums = HashMap::new();
        for call in &calls.list {
            let parent = nodes.get(call.parent as usize).copied().unwrap_or(root);
            // A wait gets longer when other work gets faster, so it is no change of its own.
            if call.kind == CallKind::Wait {
                nodes.push(parent);
                continue;
            }
            let (place, time) = match (call.queue, queues.get(usize::from(call.queue))) {
                (CPU_ONLY, _) => (Place::Cpu, call.cpu),
                (0, _) | (_, None) => (Place::MainQueue, call.gpu),
                (_, Some(name)) => (Place::Queue(name.clone()), call.gpu),
            };
            let name = calls.name(call).to_owned();
            let node = self.child(parent, Identity { name, place });
            nodes.push(node);
            if call.kind == CallKind::Work {
                let time = time.get().filter(|_| !call.partial);
                let sum = sums.entry(node).or_insert(Some(0.0));
                *sum = sum.zip(time).map(|(sum, time)| sum + time as f64);
            }
        }
        for (node, sum) in sums {
            let samples = &mut self.nodes[node].samples;
            let number = frame.unwrap_or(samples.len() as u64);
            samples.extend(sum.map(|sum| (number, sum)));
        }
    }

    fn clear(&mut self, root: usize) {
        let mut waiting = vec![root];
        while let Some(index) = waiting.pop() {
            self.nodes[index].samples.clear();
            waiting.extend(&self.nodes[index].children);
        }
    }
}
