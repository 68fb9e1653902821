//! The paths seen so far: finding a call's node, and making room for new ones.

use std::sync::Arc;

use foldhash::HashMap;

use super::{NO_NODE, Node, ROOT};
use crate::model::Calls;

/// Where one call is counted.
#[derive(Clone, Copy)]
pub(super) struct Target {
    /// [`NO_NODE`] if there was no room.
    pub node: u32,
    pub sample: u32,
}

pub(super) struct Tree {
    pub nodes: Vec<Node>,
    /// The number of lists taken in.
    pub intakes: u64,
    /// The number of nodes removed, after which earlier [`Target`]s may be wrong.
    pub removals: u64,
    /// By node index.
    children: Vec<HashMap<Arc<str>, u32>>,
    free: Vec<u32>,
    max_nodes: usize,
    /// Nodes to give up when the tree is full, each behind its staleness; the stalest comes last.
    victims: Vec<(i64, u32)>,
    victims_listed_in: u64,
}

impl Tree {
    pub(super) fn new(max_nodes: usize) -> Self {
        Self {
            nodes: vec![Node::new("".into(), NO_NODE, 0)],
            intakes: 0,
            removals: 0,
            children: vec![HashMap::default()],
            free: Vec::new(),
            max_nodes,
            victims: Vec::new(),
            victims_listed_in: 0,
        }
    }

    /// Gives each call its node, and the index of that node's sample. Samples are numbered in the
    /// order of their first calls. `frame` is the calls' own.
    pub(super) fn resolve(&mut self, calls: &Calls, frame: u64, targets: &mut Vec<Target>) {
        targets.clear();
        self.nodes[ROOT as usize].latest_child = NO_NODE;
        let (mut previous, mut samples) = (ROOT, 0);
        for call in &calls.list {
            let parent = targets
                .get(call.parent as usize)
                .map_or(ROOT, |parent| parent.node);
            let Some(id) = self.find(previous, parent, calls.name(call), frame) else {
                targets.push(Target {
                    node: NO_NODE,
                    sample: 0,
                });
                continue;
            };
            if self.nodes[id as usize].seen != self.intakes {
                let after = std::mem::replace(&mut self.nodes[parent as usize].latest_child, id);
                let node = &mut self.nodes[id as usize];
                (node.seen, node.position, node.after, node.latest_child) =
                    (self.intakes, samples, after, NO_NODE);
                samples += 1;
            }
            targets.push(Target {
                node: id,
                sample: self.nodes[id as usize].position,
            });
            previous = id;
        }
    }

    /// Gives `None` if there is no room for the node, or was none for its parent.
    #[inline]
    fn find(&mut self, previous: u32, parent: u32, name: &str, frame: u64) -> Option<u32> {
        let siblings = self.children.get(parent as usize)?;
        let guess = self.nodes[previous as usize].next;
        let node = &self.nodes[guess as usize];
        if node.parent == parent && *node.name == *name {
            return Some(guess);
        }
        let id = siblings
            .get(name)
            .copied()
            .or_else(|| self.create(parent, name, frame))?;
        self.nodes[previous as usize].next = id;
        Some(id)
    }

    #[cold]
    fn create(&mut self, parent: u32, name: &str, frame: u64) -> Option<u32> {
        if self.free.is_empty() && self.nodes.len() > self.max_nodes {
            self.remove_stalest(frame)?;
        }
        let node = Node::new(name.into(), parent, self.intakes);
        let name = node.name.clone();
        let id = if let Some(id) = self.free.pop() {
            self.nodes[id as usize] = node;
            id
        } else {
            self.nodes.push(node);
            self.children.push(HashMap::default());
            self.nodes.len() as u32 - 1
        };
        self.children[parent as usize].insert(name, id);
        Some(id)
    }

    /// A node of the frame before is spared: it is likely to come later in this one.
    fn remove_stalest(&mut self, frame: u64) -> Option<()> {
        loop {
            while let Some((staleness, id)) = self.victims.pop() {
                let node = &self.nodes[id as usize];
                let untouched = node.is_in_use()
                    && node.seen != self.intakes
                    && self.staleness(id) == staleness;
                if untouched && self.children[id as usize].is_empty() {
                    self.remove(id);
                    return Some(());
                }
            }
            if std::mem::replace(&mut self.victims_listed_in, self.intakes) == self.intakes {
                return None;
            }
            for (id, node) in (0..).zip(&self.nodes) {
                if node.is_in_use() && node.last.when.frame + 1 < frame {
                    self.victims.push((self.staleness(id), id));
                }
            }
            self.victims.sort_unstable();
        }
    }

    /// Greater for an earlier last frame and, within one frame, for a child than for its parent.
    fn staleness(&self, id: u32) -> i64 {
        let depth = Node::ancestors(&self.nodes, id).count() as i64;
        depth - ((self.nodes[id as usize].last.when.frame as i64) << u16::BITS)
    }

    /// Removes the nodes that last ran before `time`. A node's children never ran later than it.
    pub(super) fn remove_older_than(&mut self, time: u64) {
        for id in 1..self.nodes.len() {
            if self.nodes[id].is_in_use() && self.nodes[id].last.when.time < time {
                self.remove(id as u32);
            }
        }
    }

    fn remove(&mut self, id: u32) {
        let node = &mut self.nodes[id as usize];
        self.children[node.parent as usize].remove(&node.name);
        (node.parent, node.born) = (NO_NODE, u64::MAX);
        self.children[id as usize] = HashMap::default();
        self.free.push(id);
        self.removals += 1;
    }
}
