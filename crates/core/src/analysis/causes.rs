//! Which sections of a slow frame account for it: as part of a rhythm, or as the cause of a hitch.

use std::cmp::Reverse;
use std::time::Duration;

use foldhash::HashMap;
use smallvec::SmallVec;

use super::history::{CPU, GPU, History};
use super::node::Node;
use super::sample::Sample;
use super::stats::median;
use super::threshold::{BASELINE_FRAMES, Threshold};
use crate::report::Growth;

const CAUSES_KEPT: usize = 3;
/// A section is named if it explains one part in this many of the rise.
const LEAST_PART: u64 = 5;

/// The sections of the latest frame, by their times on one side.
#[derive(Clone, Copy)]
pub(super) struct Causes<'a> {
    pub history: &'a History,
    /// `None` for the CPU.
    pub queue: Option<u8>,
    pub threshold: Threshold,
}

/// The time that a frame owes to passes that run every Nth frame.
#[derive(Clone, Copy, Default)]
pub(super) struct Rhythm {
    pub time: u64,
    /// The arrivals of the two runs before this of the longest such pass.
    pub earlier: [u64; 2],
}

impl Causes<'_> {
    fn time_of(&self, node: &Node, sample: &Sample) -> Option<u64> {
        match self.queue {
            Some(queue) => sample.times[GPU].get().filter(|_| node.key.queue == queue),
            None => sample.times[CPU].get(),
        }
    }

    pub(super) fn rhythm(&self) -> Rhythm {
        let tree = &self.history.tree;
        let (mut sum, mut longest) = (0_u64, Rhythm::default());
        for (_, node, _) in self.history.latest() {
            let mut above = tree.ancestry(node.key.parent);
            if let Some(own) = self.rhythm_of(node)
                && above.all(|id| self.rhythm_of(tree.node(id)).is_none())
            {
                sum = sum.saturating_add(own.time);
                longest = std::cmp::max_by_key(longest, own, |rhythm| rhythm.time);
            }
        }
        Rhythm {
            time: sum,
            ..longest
        }
    }

    /// If the node runs at even gaps: its time now, or its usual one if it is far above that.
    fn rhythm_of(&self, node: &Node) -> Option<Rhythm> {
        let mut runs = node.series.newest_first();
        let ((now, newest), (second, _)) = runs.next().zip(runs.next())?;
        let (third, _) = runs.next().filter(|_| now - second > 1)?;
        let runs: SmallVec<[_; 8]> = node.series.newest_first().take(8).collect();
        // A pass that runs by the clock is a frame early or late now and then.
        let is_like = |gap: u64| gap.abs_diff(now - second) <= (now - second + 8) / 16;
        let mut gaps = runs
            .windows(2)
            .skip(1)
            .take(3)
            .map(|pair| pair[0].0 - pair[1].0);
        if !gaps.any(is_like) {
            return None;
        }
        let earlier = runs[1..]
            .iter()
            .filter_map(|(_, sample)| self.time_of(node, sample));
        let usual = median(&mut earlier.collect::<SmallVec<[_; 8]>>())?;
        let time = self.time_of(node, &newest)?;
        Some(Rhythm {
            time: if self.threshold.is_passed(time, usual) {
                usual
            } else {
                time
            },
            earlier: [second, third],
        })
    }

    /// The deepest sections that explain `excess`, largest first. A parent counts only for what it
    /// grew beyond those of its children that are large enough to be named.
    pub(super) fn explain(&self, excess: u64) -> Vec<Growth> {
        let (tree, least) = (&self.history.tree, (excess / LEAST_PART).max(1));
        let mut grown: Vec<(u32, u64, u64)> = Vec::new();
        let mut own_growth = HashMap::<u32, u64>::default();
        for (id, node, sample) in self.history.latest() {
            // Only a section that took long can have grown by much, which leaves few to look at.
            let Some(time) = self.time_of(node, &sample).filter(|&time| time >= least) else {
                continue;
            };
            let median = self.usual(node);
            let growth = time.saturating_sub(median);
            if growth >= least {
                let above = tree.ancestry(id).find(|id| own_growth.contains_key(id));
                if let Some(own) = above.and_then(|id| own_growth.get_mut(&id)) {
                    *own = own.saturating_sub(growth);
                }
                // What a pass with a rhythm usually takes is neither its fault nor its parent's.
                let usual = self.rhythm_of(node).map_or(median, |rhythm| rhythm.time);
                own_growth.insert(id, time.saturating_sub(usual));
                grown.push((
                    id,
                    time,
                    self.own_usual(node, time)
                        .filter(|_| usual == 0)
                        .unwrap_or(usual),
                ));
            }
        }
        grown.retain(|(id, ..)| own_growth[id] >= least);
        grown.sort_by_key(|(id, ..)| Reverse(own_growth[id]));
        let describe = |(id, time, usual)| {
            let mut path: Vec<_> = tree
                .ancestry(id)
                .map(|id| (*tree.node(id).name).into())
                .collect();
            path.reverse();
            Growth {
                path,
                kind: tree.node(id).key.kind(),
                time: Duration::from_nanos(time),
                median: Duration::from_nanos(usual),
            }
        };
        grown.into_iter().take(CAUSES_KEPT).map(describe).collect()
    }

    /// That of a section that runs in few frames or began lately, if `time` is far above it.
    fn own_usual(&self, node: &Node, time: u64) -> Option<u64> {
        let runs = node.series.newest_first().skip(1).take(BASELINE_FRAMES);
        let mut times = Vec::from_iter(runs.filter_map(|(_, sample)| self.time_of(node, &sample)));
        median(&mut times).filter(|&usual| self.threshold.is_passed(time, usual))
    }

    /// The median over the frames before. A run without a time says nothing, and no run says zero.
    fn usual(&self, node: &Node) -> u64 {
        let now = self.history.window.arrival;
        let frames = (now - 1 - node.series.kept_after()).min(BASELINE_FRAMES as u64);
        let runs = node.series.newest_first().skip(1);
        let runs = runs.take_while(|&(arrival, _)| now - arrival <= frames);
        let mut times = vec![0; frames as usize - runs.clone().count()];
        times.extend(runs.filter_map(|(_, sample)| self.time_of(node, &sample)));
        median(&mut times).unwrap_or(0)
    }
}
