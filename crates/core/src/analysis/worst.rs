//! The worst frames of the whole run, each with its own tree.

use std::cmp::Reverse;
use std::time::Duration;

use foldhash::HashMap;

use super::history::{CPU, GPU, History};
use super::node::{Node, ROOT};
use super::sections::added_queue;
use super::stats;
use super::tree::Tree;
use crate::model::{FrameRecord, LossCause, Time};
use crate::report::{SectionReport, WorstFrame};

const KEPT: usize = 5;
/// A frame with more sections keeps the costliest, or ten frames would take ten times the tree's memory.
const MOST_SECTIONS: usize = 2048;

/// By interval and by GPU time, worst first. The buffers of a frame that drops out are used again.
#[derive(Default)]
pub(super) struct WorstFrames {
    lists: [[Kept; KEPT]; 2],
    costs: Costs,
}

/// Buffers for choosing the costliest sections of a frame.
#[derive(Default)]
struct Costs {
    /// The longest time of each node and those below it, so that none ranks above its parent.
    by_node: Vec<u64>,
    /// The frame's nodes, the costliest first and parents before their children.
    ranked: Vec<(Reverse<u64>, u16, u32)>,
}

impl Costs {
    /// Gives a test for the nodes to keep of the latest frame.
    fn choose(&mut self, history: &History) -> impl Fn(u32, &Node) -> bool {
        let (tree, mut last) = (&history.tree, None);
        if history.latest_calls() > MOST_SECTIONS {
            self.by_node.clear();
            self.by_node.resize(tree.nodes.len(), 0);
            for (id, _, sample) in history.latest() {
                let [cpu, gpu] = [CPU, GPU].map(|which| sample.times[which].get());
                let time = cpu.max(gpu).unwrap_or(0);
                for above in tree.ancestry(id) {
                    if self.by_node[above as usize] >= time {
                        break;
                    }
                    self.by_node[above as usize] = time;
                }
            }
            self.ranked.clear();
            let ranks = history.latest();
            let ranks = ranks.map(|(id, node, _)| rank(&self.by_node, id, node));
            self.ranked.extend(ranks);
            if self.ranked.len() > MOST_SECTIONS {
                last = Some(*self.ranked.select_nth_unstable(MOST_SECTIONS - 1).1);
            }
        }
        let by_node = &self.by_node;
        move |id, node| last.is_none_or(|last| rank(by_node, id, node) <= last)
    }
}

fn rank(costs: &[u64], id: u32, node: &Node) -> (Reverse<u64>, u16, u32) {
    (Reverse(costs[id as usize]), node.depth, id)
}

#[derive(Default)]
struct Kept {
    /// The time that it is ranked by, or `None` for a free place.
    rank: Option<u64>,
    number: u64,
    arrival: u64,
    interval: Option<u64>,
    gpu: Option<u64>,
    /// Parents first.
    sections: Vec<Section>,
}

struct Section {
    node: u32,
    calls: u32,
    times: [Time; 2],
    lost: Option<LossCause>,
}

impl WorstFrames {
    /// `history` has just taken `frame` in.
    pub(super) fn examine(&mut self, frame: &FrameRecord, history: &History) {
        for (list, rank) in self
            .lists
            .iter_mut()
            .zip([frame.interval(), frame.gpu_span()])
        {
            if rank > list[KEPT - 1].rank {
                list[KEPT - 1].replace(rank, frame, history, &mut self.costs);
                list.sort_unstable_by_key(|kept| (Reverse(kept.rank), kept.arrival));
            }
        }
    }

    pub(super) fn write(&self, tree: &Tree) -> Vec<WorstFrame> {
        let mut all: Vec<_> = self
            .lists
            .iter()
            .flatten()
            .filter(|kept| kept.rank.is_some())
            .collect();
        all.sort_by_key(|kept| (Reverse(kept.interval.max(kept.gpu)), kept.arrival));
        all.dedup_by_key(|kept| kept.arrival);
        all.into_iter().map(|kept| kept.describe(tree)).collect()
    }
}

impl Kept {
    #[cold]
    fn replace(
        &mut self,
        rank: Option<u64>,
        frame: &FrameRecord,
        history: &History,
        costs: &mut Costs,
    ) {
        (self.rank, self.number, self.arrival) = (rank, frame.number, history.window.arrival);
        (self.interval, self.gpu) = (frame.interval(), frame.gpu_span());
        self.sections.clear();
        // Room for any frame of the tree as it is, so that a later one needs no more.
        let room = history.tree.nodes.len().min(4 * history.latest_calls());
        self.sections.reserve_exact(room.min(MOST_SECTIONS));
        let is_kept = costs.choose(history);
        let kept = history.latest().filter(|(id, node, _)| is_kept(*id, node));
        self.sections.extend(kept.map(|(id, node, sample)| Section {
            node: id,
            calls: sample.calls,
            times: [sample.times[CPU], sample.times[GPU]],
            lost: node.lost.filter(|_| node.frame_end == frame.end),
        }));
    }

    fn describe(&self, tree: &Tree) -> WorstFrame {
        let mut children = HashMap::<u32, Vec<SectionReport>>::default();
        let in_order = |mut reversed: Vec<SectionReport>| {
            reversed.reverse();
            reversed.shrink_to_fit();
            reversed
        };
        for section in self.sections.iter().rev() {
            let node = tree.node(section.node);
            if node.born > self.arrival {
                continue;
            }
            let [cpu, gpu] = section.times.map(Time::get);
            let alone = |time| stats::assemble(time, [time; 5], time, 1);
            let share = gpu
                .zip(self.gpu)
                .map(|(own, frame)| own as f64 / frame as f64);
            let report = SectionReport {
                name: (*node.name).into(),
                color: node.color(),
                queue: added_queue(node),
                kind: node.key.kind(),
                calls: section.calls.into(),
                frequency: 1.0,
                share: share.filter(|share| share.is_finite() && node.key.queue == 0),
                cpu: cpu.map(alone),
                gpu: gpu.map(alone),
                lost: section.lost,
                children: in_order(children.remove(&section.node).unwrap_or_default()),
                ..SectionReport::default()
            };
            children.entry(node.key.parent).or_default().push(report);
        }
        WorstFrame {
            frame: self.number,
            interval: self.interval.map(Duration::from_nanos),
            gpu: self.gpu.map(Duration::from_nanos),
            sections: in_order(children.remove(&ROOT).unwrap_or_default()),
        }
    }
}
