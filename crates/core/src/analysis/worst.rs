//! The worst frames of the whole run, each with its own tree.

use std::cmp::Reverse;
use std::time::Duration;

use foldhash::HashMap;

use super::history::{CPU, GPU, History};
use super::node::ROOT;
use super::sections::added_queue;
use super::stats;
use super::tree::Tree;
use crate::model::{FrameRecord, LossCause, Time};
use crate::report::{SectionReport, WorstFrame};

const KEPT: usize = 5;

/// By interval and by GPU time, worst first. The buffers of a frame that drops out are used again.
#[derive(Default)]
pub(super) struct WorstFrames([[Kept; KEPT]; 2]);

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
        for (list, rank) in self.0.iter_mut().zip([frame.interval(), frame.gpu_span()]) {
            if rank > list[KEPT - 1].rank {
                list[KEPT - 1].replace(rank, frame, history);
                list.sort_unstable_by_key(|kept| (Reverse(kept.rank), kept.arrival));
            }
        }
    }

    pub(super) fn write(&self, tree: &Tree) -> Vec<WorstFrame> {
        let mut all: Vec<_> = self
            .0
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
    fn replace(&mut self, rank: Option<u64>, frame: &FrameRecord, history: &History) {
        (self.rank, self.number, self.arrival) = (rank, frame.number, history.window.arrival);
        (self.interval, self.gpu) = (frame.interval(), frame.gpu_span());
        self.sections.clear();
        // Room for any frame of the tree as it is, so that a later one needs no more.
        self.sections
            .reserve_exact(history.tree.nodes.len().min(4 * history.latest_calls()));
        self.sections
            .extend(history.latest().map(|(id, node, sample)| Section {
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
