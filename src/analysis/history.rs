//! Adding lists of calls up by path. Frames have one history, and single-shots another.

use super::overlap::Overlap;
use super::ring::Sample;
use super::series::Window;
use super::tree::{Key, NO_NODE, Node, ROOT, Tree};
use crate::model::{Call, CallKind, Calls, LossCause, Time};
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
    pub tree: Tree,
    pub window: Window,
    pub overlap: Overlap,
    /// The end of the newest frame.
    pub newest_end: u64,
    pub is_of_frames: bool,
    /// Of the latest list: its outermost nodes, each with the low bits of its run.
    pub outermost: Vec<(u32, u32)>,
    /// Of the latest list: whether it had a wait section, and the calls that found no room.
    pub waited: bool,
    pub without_room: u64,
    /// Of the latest list: each call's node.
    nodes: Vec<u32>,
    /// By call, and last for the root: the child that comes next, while new nodes are placed.
    following: Vec<u32>,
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
            waited: false,
            without_room: 0,
            nodes: Vec::new(),
            following: Vec::new(),
            most_calls: 0,
        }
    }

    #[inline]
    pub(super) fn take_in(&mut self, calls: &mut Calls, when: When) {
        self.window.advance(when.number);
        self.newest_end = self.newest_end.max(when.end);
        self.overlap.measure(calls);
        self.add_calls(calls, when);
        if self.tree.grew_in == self.window.intake && self.is_of_frames {
            self.place_new_nodes(calls);
        }
        for metrics in &calls.metrics {
            let index = metrics.call as usize;
            if let Some(node) = self
                .nodes
                .get(index)
                .and_then(|&id| self.tree.nodes.get_mut(id as usize))
                && let Some((_, sample)) = { node.series.newest_first().next() }
            {
                let work = node.work.get_or_insert_default();
                work.add(
                    metrics,
                    &calls.list[index],
                    node.series.runs() - 1,
                    sample.calls,
                    self.window.length,
                );
            }
        }
        self.most_calls = self.most_calls.max(calls.list.len());
        if self.window.intake.is_multiple_of(TRIM_INTERVAL) {
            let room = 2 * std::mem::take(&mut self.most_calls);
            self.overlap.shrink_to(room);
            self.nodes.shrink_to(room);
            self.outermost.shrink_to(room);
            self.following.shrink_to(room + 2);
        }
    }

    /// Every section pays for this loop.
    #[inline(never)]
    fn add_calls(&mut self, calls: &Calls, when: When) {
        let Self {
            tree,
            window,
            outermost,
            ..
        } = self;
        (self.waited, self.without_room) = (false, 0);
        outermost.clear();
        let count = calls.list.len();
        self.nodes.resize(count, NO_NODE);
        let (nodes, overlaps) = (&mut self.nodes[..count], &self.overlap.calls[..count]);
        let (names, intake) = (calls.names.as_slice(), window.intake);
        let (mut previous, mut guess) = (ROOT, tree.node(ROOT).next);

        for (index, call) in calls.list.iter().enumerate() {
            let parent = nodes[..index]
                .get(call.parent as usize)
                .copied()
                .unwrap_or(ROOT);
            let key = Key::new(parent, call);
            let (id, node) = match tree.nodes.get_mut(guess as usize) {
                Some(node) if node.is(key, call, names) => (guess, node),
                _ => {
                    // A node of the frame before is likely to come later in this one.
                    let id = look_up(tree, key, call, calls, window, self.is_of_frames.into());
                    if id == NO_NODE || call.kind == CallKind::Context {
                        nodes[index] = id;
                        self.without_room += u64::from(id == NO_NODE);
                        self.waited |= call.kind == CallKind::Wait;
                        continue;
                    }
                    tree.node_mut(previous).next = id;
                    (id, tree.node_mut(id))
                }
            };
            (nodes[index], previous, guess) = (id, id, node.next);

            let (mut times, mut lost) =
                ([call.cpu, call.gpu, overlaps[index].self_time], call.lost);
            if call.partial || call.kind == CallKind::Wait {
                self.waited |= call.kind == CallKind::Wait;
                if call.partial {
                    (times, lost) = ([Time::MISSING; 3], Some(LossCause::SectionLimit));
                }
            }
            // A late frame is not the last one.
            let is_newest = when.number >= node.frame;
            if node.series.intake == intake {
                node.series.add(times);
                if lost.is_some() && is_newest {
                    node.lost = node.lost.or(lost);
                }
                continue;
            }
            if node.outermost {
                outermost.push((id, node.series.runs() as u32));
            }
            node.first_call = index as u32;
            if is_newest {
                (node.frame, node.frame_end, node.began) = (when.number, when.end, call.cpu_begin);
                (node.color, node.lost) = (call.color, lost);
            }
            node.series.push(times, 1, window);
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

#[inline(never)]
fn look_up(
    tree: &mut Tree,
    key: Key,
    call: &Call,
    calls: &Calls,
    window: &Window,
    spared: u64,
) -> u32 {
    tree.find(key, calls.name_bytes(call))
        .or_else(|| tree.find_or_add(key.parent(), call, calls, window, spared))
        .unwrap_or(NO_NODE)
}
