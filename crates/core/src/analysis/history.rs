//! Adding lists of calls up by path. Frames have one history, and single-shots another.

use std::ops::Range;

use super::facts::{NewestRun, NodeFacts};
use super::node::{Key, NO_NODE, Node, ROOT};
use super::overlap::Overlap;
use super::repeats::Repeats;
use super::ring::Sample;
use super::tree::Tree;
use super::window::Window;
use crate::model::{Call, CallKind, Calls, FactSum, LossCause, Time, sum_facts};
use crate::settings::Settings;

/// The places of a section's three times in its samples.
pub(super) const CPU: usize = 0;
pub(super) const GPU: usize = 1;
pub(super) const SELF: usize = 2;

/// Buffers are cut back to what the lists of this many intakes have needed.
const TRIM_INTERVAL: u64 = 256;

/// The frame that a list of calls belongs to. Single-shots all have the default.
#[derive(Clone, Copy, Default)]
pub(super) struct When {
    pub number: u64,
    pub end: u64,
}

pub(super) struct History {
    /// Its nodes have their newest samples only after [`settle`](Self::settle).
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
    /// Each call of the latest list came after the same one as last time, so the next may repeat it.
    was_foreseen: bool,
    repeats: Repeats,
    fact_sums: Vec<FactSum>,
    most_calls: usize,
}

impl History {
    pub(super) fn new(settings: &Settings, is_of_frames: bool) -> Self {
        Self {
            tree: Tree::new(settings.max_nodes),
            window: Window::new(settings.window, !is_of_frames),
            overlap: Overlap::default(),
            newest_end: 0,
            is_of_frames,
            outermost: Vec::new(),
            without_room: 0,
            nodes: Vec::new(),
            following: Vec::new(),
            was_foreseen: false,
            repeats: Repeats::default(),
            fact_sums: Vec::new(),
            most_calls: 0,
        }
    }

    #[inline]
    pub(super) fn take_in(&mut self, calls: &mut Calls, when: When) {
        self.most_calls = self.most_calls.max(calls.list.len());
        self.window.advance(when.number);
        self.overlap.measure(calls);
        let may_repeat = self.is_of_frames
            && when.end >= self.newest_end
            && calls.facts.is_empty()
            && !calls.incomplete;
        self.newest_end = self.newest_end.max(when.end);
        if !(may_repeat && self.take_in_repeat(calls, when)) {
            self.settle();
            self.repeats.expect_none();
            let is_one_each = self.add_calls(calls, when);
            self.add_the_rest(calls);
            if may_repeat && is_one_each && self.was_foreseen {
                self.repeats.expect(calls);
            }
        }
        if self.window.intake.is_multiple_of(TRIM_INTERVAL) {
            self.trim();
        }
    }

    #[inline]
    fn take_in_repeat(&mut self, calls: &Calls, when: When) -> bool {
        let kept = self
            .repeats
            .keep(calls, &self.overlap.calls, self.window.intake, when.end);
        let Some(due) = kept else {
            return false;
        };
        self.repeats
            .settle(due, &self.nodes, &mut self.tree.nodes, &mut self.window);
        for (_, run) in &mut self.outermost {
            *run = run.wrapping_add(1);
        }
        true
    }

    /// Brings every node up to date.
    pub(super) fn settle(&mut self) {
        let all = 0..self.nodes.len();
        self.repeats
            .settle(all, &self.nodes, &mut self.tree.nodes, &mut self.window);
    }

    /// Places new nodes and adds the facts, once the calls have their nodes.
    fn add_the_rest(&mut self, calls: &Calls) {
        if self.tree.grew_in == self.window.intake && self.is_of_frames {
            self.place_new_nodes(calls);
        }
        if !calls.facts.is_empty() || calls.incomplete {
            self.add_facts(calls);
        }
    }

    fn add_facts(&mut self, calls: &Calls) {
        let (ids, window) = (&self.nodes, self.window.length);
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

    #[cold]
    fn trim(&mut self) {
        let room = 2 * std::mem::take(&mut self.most_calls);
        if self.repeats.capacity() > 2 * room + 16 {
            self.settle();
            self.repeats = Repeats::default();
        }
        self.overlap.shrink_to(room);
        self.nodes.shrink_to(room);
        self.fact_sums.clear();
        self.fact_sums.shrink_to(room);
        self.outermost.shrink_to(room);
        self.following.shrink_to(room + 2);
    }

    /// Gives whether each call had a node to itself.
    fn add_calls(&mut self, calls: &Calls, when: When) -> bool {
        let mut first_calls = 0;
        (self.without_room, self.was_foreseen) = (0, true);
        self.outermost.clear();
        self.nodes.resize(calls.list.len(), NO_NODE);
        let mut start = 0;
        while start < calls.list.len() {
            let unknown = self.find_nodes(calls, start);
            // These go first, so that none of their nodes looks stale and makes room for the next.
            first_calls += self.add_samples(calls, start..unknown, when);
            if let Some(call) = calls.list.get(unknown) {
                let parent = parent_node(&self.nodes[..unknown], call);
                // A node of the frame before is likely to come later in this one.
                let spared = self.is_of_frames.into();
                let id = self
                    .tree
                    .find_or_add(parent, call, calls, &self.window, spared);
                self.nodes[unknown] = id.unwrap_or(NO_NODE);
                self.without_room += u64::from(id.is_none());
                if id.is_some() && call.kind != CallKind::Context {
                    first_calls += self.add_samples(calls, unknown..unknown + 1, when);
                }
            }
            start = unknown + 1;
        }
        first_calls == calls.list.len()
    }

    /// Finds the nodes of the calls from `start` on, and gives the first call that has none yet.
    #[inline(never)]
    fn find_nodes(&mut self, calls: &Calls, start: usize) -> usize {
        let (list, names, tree) = (
            calls.list.as_slice(),
            calls.names.as_slice(),
            &mut self.tree,
        );
        let nodes = &mut self.nodes[..list.len()];
        let mut index = start;
        loop {
            let previous = |index: usize, nodes: &[u32]| {
                nodes[..index]
                    .last()
                    .copied()
                    .filter(|&id| id != NO_NODE)
                    .unwrap_or(ROOT) as usize
            };
            // This inner loop calls no function for a short name.
            let heads = tree.heads.as_slice();
            let mut guess = heads[previous(index, nodes)].next;
            while let Some(call) = list.get(index) {
                let key = Key::new(parent_node(&nodes[..index], call), call);
                let name = call.name_start as usize;
                let prefix = names
                    .get(name..name + 16)
                    .and_then(|name| name.first_chunk());
                let Some((head, prefix)) = heads.get(guess as usize).zip(prefix) else {
                    break;
                };
                if !head.fits(key, prefix)
                    || call.name_len > 16 && !tree.has_name(guess, call, calls)
                {
                    break;
                }
                (nodes[index], guess, index) = (guess, head.next, index + 1);
            }
            let Some(call) = list.get(index) else {
                return index;
            };
            let key = Key::new(parent_node(&nodes[..index], call), call);
            let Some(id) = tree.find(key, call, calls) else {
                return index;
            };
            tree.heads[previous(index, nodes)].next = id;
            self.was_foreseen &= id == guess;
            (nodes[index], index) = (id, index + 1);
        }
    }

    /// Gives how many of the calls were the first of their nodes.
    #[inline(never)]
    fn add_samples(&mut self, calls: &Calls, range: Range<usize>, when: When) -> usize {
        let mut first_calls = range.len();
        let (list, ids) = (&calls.list[..range.end], &self.nodes[..range.end]);
        let (overlaps, nodes) = (
            &self.overlap.calls[..range.end],
            self.tree.nodes.as_mut_slice(),
        );
        let intake = self.window.intake;

        for index in range {
            let (call, id) = (&list[index], ids[index]);
            let node = &mut nodes[id as usize];
            let times = [call.cpu, call.gpu, overlaps[index].self_time];
            // A late frame is not the last one.
            let is_newest = when.end >= node.frame_end;
            let is_stored = if node.series.intake == intake {
                first_calls -= 1;
                if is_newest {
                    node.lost = node.lost.or(call.lost);
                }
                !call.partial && node.series.try_add(times)
            } else {
                node.first_call = index as u32;
                if is_newest {
                    (node.frame_end, node.began) = (when.end, call.cpu_begin);
                    (node.color, node.lost) = (call.color, call.lost);
                }
                if node.outermost {
                    self.outermost.push((id, node.series.runs() as u32));
                }
                !call.partial && node.series.try_push(times, 1, intake)
            };
            if !is_stored {
                add_slowly(
                    node,
                    call,
                    overlaps[index].self_time,
                    when.end,
                    &mut self.window,
                );
            }
        }
        first_calls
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
            let is_new = node.born == self.window.intake;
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
        (node.first_call as usize == index && node.series.intake == self.window.intake)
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

/// `nodes` are those of the calls before `call`.
#[inline(always)]
fn parent_node(nodes: &[u32], call: &Call) -> u32 {
    nodes.get(call.parent as usize).copied().unwrap_or(ROOT)
}

#[cold]
fn add_slowly(node: &mut Node, call: &Call, self_time: Time, frame_end: u64, window: &mut Window) {
    let mut times = [call.cpu, call.gpu, self_time];
    if call.partial {
        times = [Time::MISSING; 3];
        if node.frame_end == frame_end {
            node.lost = call.lost.or(Some(LossCause::SectionLimit));
        }
    }
    node.series.add(times, 1, window);
}
