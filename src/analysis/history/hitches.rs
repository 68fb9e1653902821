//! Finding the frames that took far longer than those before them, and what grew in them.

use std::collections::VecDeque;
use std::sync::Arc;

use smallvec::SmallVec;

use super::tree::Tree;
use super::{FrameSamples, Node, Sample};
use crate::model::FrameRecord;
use crate::model::nanos;
use crate::settings::Settings;

/// Medians are over this many frames, and need half as many values.
pub(super) const BASELINE_FRAMES: usize = 32;
const WORST_KEPT: usize = 5;
/// Slow frames beyond this many in a row are a change of load, not hitches.
const LONGEST_RUN: u32 = 3;
/// A program with this many frames in flight waits for a slow frame's GPU work that much later.
const ECHO_FRAMES: u64 = 4;
const CAUSES_KEPT: usize = 3;
/// A section is named if it explains one part in this many of the rise.
const LEAST_PART: u64 = 5;

pub(crate) struct HitchRecord {
    pub frame: u64,
    pub rise: Rise,
    pub sections: Vec<GrownSection>,
    pub compiles: SmallVec<[(Arc<str>, u64); 3]>,
}

#[derive(Clone, Copy)]
pub(crate) struct Rise {
    pub on_gpu: bool,
    pub time: u64,
    pub median: u64,
    /// It is far above the frame just before it, too.
    sudden: bool,
}

impl Rise {
    fn excess(&self) -> u64 {
        self.time - self.median
    }
}

pub(crate) struct GrownSection {
    pub path: Vec<Arc<str>>,
    pub time: u64,
    pub median: u64,
}

#[derive(Default)]
pub(super) struct Hitches {
    pub worst: Vec<Arc<HitchRecord>>,
    slow_in_a_row: u32,
    latest_gpu_hitch: u64,
    /// The excess of recent GPU hitches that no interval has waited out yet.
    unawaited: u64,
}

impl Hitches {
    /// Gives whether `frame` is a hitch, and keeps it if it is among the worst.
    #[inline]
    pub(super) fn examine(
        &mut self,
        frame: &FrameSamples,
        record: &FrameRecord,
        others: &VecDeque<Arc<FrameSamples>>,
        tree: &Tree,
        settings: &Settings,
    ) -> bool {
        // Frames this short are the only ones for which the rest would be a noticeable cost.
        let longest = frame
            .queues
            .iter()
            .fold(frame.interval.unwrap_or(0), |longest, &(_, span, _)| {
                longest.max(span)
            });
        if longest < nanos(settings.hitch_min_excess) {
            self.slow_in_a_row = 0;
            return false;
        }
        let earlier = others
            .iter()
            .rev()
            .map(Arc::as_ref)
            .filter(|other| other.number < frame.number);
        let baseline = earlier.take(BASELINE_FRAMES);
        let (cpu, gpu) = rises(frame, baseline.clone(), settings);
        if cpu.is_none() && gpu.is_none() {
            self.slow_in_a_row = 0;
            return false;
        }
        self.slow_in_a_row += 1;
        let Some(rise) = self.blame(frame.number, cpu, gpu, record.compiles.busy) else {
            return false;
        };
        if self.slow_in_a_row > LONGEST_RUN && !rise.sudden {
            return false;
        }
        let position = self
            .worst
            .partition_point(|other| other.rise.excess() >= rise.excess());
        if position < WORST_KEPT {
            self.worst.truncate(WORST_KEPT - 1);
            let hitch = HitchRecord {
                frame: frame.number,
                rise,
                sections: explain(frame, baseline, tree, rise),
                compiles: record.compiles.largest.clone(),
            };
            self.worst.insert(position, Arc::new(hitch));
        }
        true
    }

    /// The rise to report. There is none for an interval that only waited out a known GPU hitch.
    fn blame(
        &mut self,
        frame: u64,
        cpu: Option<Rise>,
        gpu: Option<Rise>,
        compiling: u64,
    ) -> Option<Rise> {
        if frame > self.latest_gpu_hitch + ECHO_FRAMES {
            self.unawaited = 0;
        }
        if let Some(gpu) = gpu {
            self.latest_gpu_hitch = frame;
            self.unawaited = self.unawaited.saturating_add(gpu.excess());
        }
        let Some(cpu) = cpu else {
            return gpu;
        };
        let is_mostly_waiting = self.unawaited >= cpu.excess() / 2 && compiling < cpu.excess() / 2;
        self.unawaited = self.unawaited.saturating_sub(cpu.excess());
        if is_mostly_waiting { gpu } else { Some(cpu) }
    }
}

/// The rise of the interval, and the greatest on any queue. `baseline` is newest first.
fn rises<'a>(
    frame: &FrameSamples,
    baseline: impl Iterator<Item = &'a FrameSamples> + Clone,
    settings: &Settings,
) -> (Option<Rise>, Option<Rise>) {
    let intervals = baseline.clone().filter_map(|other| other.interval);
    let cpu = frame
        .interval
        .and_then(|time| rise(false, time, intervals, settings));
    let on_queues = frame.queues.iter().filter_map(|&(queue, span, _)| {
        let spans = baseline
            .clone()
            .filter_map(move |other| Some(other.gpu(queue)?.0));
        rise(true, span, spans, settings)
    });
    (cpu, on_queues.max_by_key(Rise::excess))
}

fn rise(
    on_gpu: bool,
    time: u64,
    earlier: impl Iterator<Item = u64>,
    settings: &Settings,
) -> Option<Rise> {
    let min_excess = nanos(settings.hitch_min_excess);
    let is_far_above = |usual: u64| {
        time as f64 > usual as f64 * settings.hitch_factor && time - usual >= min_excess
    };
    let mut earlier: SmallVec<[u64; BASELINE_FRAMES]> = earlier.collect();
    if earlier.len() < BASELINE_FRAMES / 2 {
        return None;
    }
    let sudden = is_far_above(earlier[0]);
    let median = median(&mut earlier);
    is_far_above(median).then_some(Rise {
        on_gpu,
        time,
        median,
        sudden,
    })
}

fn median(values: &mut [u64]) -> u64 {
    match values.len() {
        0 => 0,
        count => *values.select_nth_unstable((count - 1) / 2).1,
    }
}

/// The sections that grew by more than their children did.
#[cold]
fn explain<'a>(
    frame: &FrameSamples,
    baseline: impl Iterator<Item = &'a FrameSamples> + Clone,
    tree: &Tree,
    rise: Rise,
) -> Vec<GrownSection> {
    let time_of = |sample: &Sample| {
        if rise.on_gpu {
            sample.times.gpu.get()
        } else {
            sample.times.cpu.get()
        }
    };
    let least = (rise.excess() / LEAST_PART).max(1);
    // Only a section that took long can have grown by much, which leaves few to look at.
    let mut large: Vec<Candidate> = frame
        .samples
        .iter()
        .filter_map(|sample| Some((sample.node, time_of(sample).filter(|&time| time >= least)?)))
        .map(|(node, time)| Candidate {
            node,
            time,
            earlier: Vec::new(),
            median: 0,
            own_growth: 0,
        })
        .collect();
    let mut candidate_of = vec![None; tree.nodes.len()];
    for (index, candidate) in large.iter().enumerate() {
        candidate_of[candidate.node as usize] = Some(index);
    }
    let find = |node: u32| candidate_of[node as usize];

    for other in baseline {
        large
            .iter_mut()
            .for_each(|candidate| candidate.earlier.push(0));
        for sample in &other.samples {
            if let Some(index) = find(sample.node)
                && tree.nodes[sample.node as usize].lived_in(other.intake)
            {
                // A run without a time says nothing, where no run at all says zero.
                large[index].earlier.pop();
                large[index].earlier.extend(time_of(sample));
            }
        }
    }
    for candidate in &mut large {
        candidate.median = median(&mut candidate.earlier);
        candidate.own_growth = candidate.growth();
    }
    for index in 0..large.len() {
        let growth = large[index].growth();
        let mut parents = Node::ancestors(&tree.nodes, large[index].node).map(|node| node.parent);
        if let Some(ancestor) = parents.find_map(find).filter(|_| growth >= least) {
            large[ancestor].own_growth = large[ancestor].own_growth.saturating_sub(growth);
        }
    }

    large.retain(|candidate| candidate.own_growth >= least);
    let largest_first = std::iter::from_fn(|| {
        let index = (0..large.len())
            .rev()
            .max_by_key(|&index| large[index].own_growth)?;
        Some(large.remove(index))
    });
    let describe = |candidate: Candidate| {
        let mut path: Vec<_> = Node::ancestors(&tree.nodes, candidate.node)
            .map(|node| node.name.clone())
            .collect();
        path.reverse();
        GrownSection {
            path,
            time: candidate.time,
            median: candidate.median,
        }
    };
    largest_first.take(CAUSES_KEPT).map(describe).collect()
}

struct Candidate {
    node: u32,
    time: u64,
    earlier: Vec<u64>,
    median: u64,
    /// Its growth, less that of the sections in it that are large enough to be named.
    own_growth: u64,
}

impl Candidate {
    fn growth(&self) -> u64 {
        self.time.saturating_sub(self.median)
    }
}
