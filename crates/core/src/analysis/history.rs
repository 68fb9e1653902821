//! Adding lists of calls up by path. Frames have one history, and single-shots another.

use std::ops::Range;

use super::facts::{NewestRun, NodeFacts};
use super::node::{Key, NO_NODE, Node, ROOT};
use super::overlap::Overlap;
use super::previous::PreviousList;
use super::sample::Sample;
use super::tree::Tree;
use super::window::Window;
use crate::model::{Call, CallKind, Calls, FactSum, LossCause, Time, sum_facts};
use crate::settings::Settings;

/// The places of a section's three times in its samples.
pub(super) const CPU: usize = 0;
pub(super) const GPU: usize = 1;
pub(super) const SELF: usize = 2;

/// Buffers are cut back to what this many lists have needed.
const TRIM_INTERVAL: u64 = 256;

/// The frame that a list of calls belongs to. Single-shots all have the default.
#[derive(Clone, Copy, Default)]
pub(super) struct When {
    pub number: u64,
    pub end: u64,
}

pub(super) struct History {
    pub tree: Tree,
    pub window: Window,
    pub overlap: Overlap,
    /// The end of the newest frame.
    pub newest_end: u64,
    pub is_of_frames: bool,
    /// Of the latest list: its outermost nodes, each with the low bits of its run.
    pub outermost: Vec<(u32, u32)>,
    /// Of the latest list: the calls that found no room.
    pub without_room: u64,
    /// Of the latest list: each call's node.
    nodes: Vec<u32>,
    /// By call, and last for the root: the child that comes next, while new nodes are placed.
    following: Vec<u32>,
    previous: PreviousList,
    fact_sums: Vec<FactSum>,
    most_calls: usize,
}

impl History {
    pub(super) fn new(settings: &Settings, is_of_frames: bool) -> Self {
        Self {
            tree: Tree::new(settings.max_nodes),
            window: Window::new(settings, !is_of_frames),
            overlap: Overlap::default(),
            newest_end: 0,
            is_of_frames,
            outermost: Vec::new(),
            without_room: 0,
            nodes: Vec::new(),
            following: Vec::new(),
            previous: PreviousList::default(),
            fact_sums: Vec::new(),
            most_calls: 0,
        }
    }

    pub(super) fn take_in(&mut self, calls: &mut Calls, when: When) {
        self.most_calls = self.most_calls.max(calls.list.len());
        self.window.advance(when.number);
        self.overlap.measure(calls);
        self.newest_end = self.newest_end.max(when.end);
        self.add_calls(calls, when);
        if self.tree.grew_in == self.window.arrival && self.is_of_frames {
            self.place_new_nodes(calls);
        }
        if !calls.facts.is_empty() || calls.incomplete {
            self.add_facts(calls);
        }
        for (index, subject) in &calls.subjects {
            if let Some(node) = self
                .tree
                .nodes
                .get_mut(self.nodes[*index as usize] as usize)
            {
                node.add_subject(subject);
            }
        }
        if self.window.arrival.is_multiple_of(TRIM_INTERVAL) {
            self.trim();
        }
    }

    fn add_facts(&mut self, calls: &Calls) {
        let ids = &self.nodes;
        let window = match self.window.whole_run_only {
            true => 1,
            false => self.window.length,
        };
        let mut change = |index: usize, change: &mut dyn FnMut(&mut NodeFacts, NewestRun)| {
            if let Some(node) = self.tree.nodes.get_mut(ids[index] as usize)
                && let Some((_, Sample { calls, .. })) = { node.series.newest_first().next() }
            {
                let number = node.series.runs() - 1;
                change(
                    &mut node.facts,
                    NewestRun {
                        number,
                        calls,
                        window,
                    },
                );
            }
        };
        sum_facts(calls, &mut self.fact_sums, |index, name, sum| {
            change(index, &mut |facts, run| {
                facts.add(name, sum, &calls.list[index], run)
            });
        });
        for (index, call) in calls.list.iter().enumerate() {
            if (calls.incomplete || call.partial) && call.kind != CallKind::Context {
                change(index, &mut NodeFacts::doubt_the_rest);
            }
        }
    }

    /// Those that are only kept for the next list.
    pub(super) fn free_buffers(&mut self) {
        (self.overlap, self.previous, self.fact_sums) = Default::default();
    }

    #[cold]
    fn trim(&mut self) {
        let room = 2 * std::mem::take(&mut self.most_calls);
        self.previous.shrink_to(room);
        self.overlap.shrink_to(room);
        self.nodes.shrink_to(room);
        self.fact_sums.clear();
        self.fact_sums.shrink_to(room);
        self.outermost.shrink_to(room);
        self.following.shrink_to(room + 2);
    }

    fn add_calls(&mut self, calls: &Calls, when: When) {
        self.without_room = 0;
        self.outermost.clear();
        if self.previous.is_repeated_by(calls) {
            return self.add_samples(calls, 0..calls.list.len(), when);
        }
        self.nodes.clear();
        let mut unsampled = 0;
        for (index, call) in calls.list.iter().enumerate() {
            let parent = self
                .nodes
                .get(call.parent as usize)
                .copied()
                .unwrap_or(ROOT);
            let mut id = self
                .tree
                .find(Key::new(parent, call), calls.name_bytes(call));
            if id.is_none() {
                // These go first, so that none of their nodes looks stale and makes room for the next.
                self.add_samples(calls, unsampled..index, when);
                // A node of the frame before is likely to come later in this one.
                let spared = self.is_of_frames.into();
                id = self
                    .tree
                    .find_or_add(parent, call, calls, &self.window, spared);
                self.without_room += u64::from(id.is_none());
                let has_sample = id.is_some() && call.kind != CallKind::Context;
                unsampled = index + usize::from(!has_sample);
                self.previous.is_reusable &= has_sample;
            }
            self.nodes.push(id.unwrap_or(NO_NODE));
        }
        self.add_samples(calls, unsampled..calls.list.len(), when);
    }

    /// Of calls that have their nodes.
    #[inline(never)]
    fn add_samples(&mut self, calls: &Calls, range: Range<usize>, when: When) {
        let (list, ids) = (&calls.list[range.clone()], &self.nodes[range.clone()]);
        let (overlaps, nodes) = (&self.overlap.calls[range.clone()], &mut self.tree.nodes[..]);
        let sections = nodes.len();
        for (index, ((call, &id), overlap)) in
            (range.start..).zip(list.iter().zip(ids).zip(overlaps))
        {
            let node = &mut nodes[id as usize];
            // A late frame is not the last one.
            let is_newest = when.end >= node.frame_end;
            let times = [call.cpu, call.gpu, overlap.self_time];
            if node.series.arrival != self.window.arrival {
                node.first_call = index as u32;
                if is_newest {
                    (node.frame_end, node.began) = (when.end, call.cpu_begin);
                    (node.color, node.lost) = (call.color, call.lost);
                }
                if node.outermost {
                    self.outermost.push((id, node.series.runs() as u32));
                }
                node.series.push_among(sections, times, 1, &mut self.window);
            } else {
                if is_newest {
                    node.lost = node.lost.or(call.lost);
                }
                let is_resumed = calls.resumed.binary_search(&(index as u32)).is_ok();
                node.series.add_times(times, (!is_resumed).into());
            }
            if call.partial {
                spoil_sample(node, call, when);
            }
        }
    }

    /// Puts each new node before the sibling that followed it, so that one which runs only now and
    /// then has its place in frames without it.
    #[cold]
    fn place_new_nodes(&mut self, calls: &Calls) {
        let count = calls.list.len();
        self.following.resize(count + 1, NO_NODE);
        for (index, call) in calls.list.iter().enumerate().rev() {
            let id = self.nodes[index];
            let Some(node) = self.first_called_at(index) else {
                continue;
            };
            let is_new = node.born == self.window.arrival;
            let parent = Some(call.parent as usize).filter(|&parent| parent < index);
            let sibling = std::mem::replace(&mut self.following[parent.unwrap_or(count)], id);
            if is_new && sibling != NO_NODE {
                self.tree.move_before(id, sibling);
            }
        }
        self.following.clear();
    }

    /// The node of a call of the latest list, if that was its first.
    fn first_called_at(&self, index: usize) -> Option<&Node> {
        let node = self.tree.nodes.get(self.nodes[index] as usize)?;
        (node.first_call as usize == index && node.series.arrival == self.window.arrival)
            .then_some(node)
    }

    pub(super) fn latest_calls(&self) -> usize {
        self.nodes.len()
    }

    /// The samples of the latest list with their nodes, parents first.
    pub(super) fn latest(&self) -> impl Iterator<Item = (u32, &Node, Sample)> {
        self.nodes.iter().enumerate().filter_map(|(index, &id)| {
            let node = self.first_called_at(index)?;
            Some((id, node, node.series.newest_first().next()?.1))
        })
    }
}

/// For a call whose path may have had others.
#[cold]
fn spoil_sample(node: &mut Node, call: &Call, when: When) {
    if node.frame_end == when.end {
        node.lost = call.lost.or(Some(LossCause::SectionLimit));
    }
    node.series.add_times([Time::MISSING; 3], 0);
}
