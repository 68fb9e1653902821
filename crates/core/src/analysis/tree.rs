//! The paths seen so far: finding a call's node, and making room for new ones.

use std::cmp::Reverse;
use std::hash::{BuildHasher, Hasher};

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::node::{Key, Node, ROOT};
use super::window::Window;
use crate::model::{CPU_ONLY, Call, CallKind, Calls, color_of};

/// No setting allows more, and reports are printed, cloned and dropped by recursion.
const MAX_DEPTH: u16 = 1024;

pub(super) struct Tree {
    pub nodes: Vec<Node>,
    /// Hashed by parent and name alone.
    table: HashTable<u32>,
    hasher: RandomState,
    max_nodes: usize,
    /// Nodes to give up when the tree is full, each with its latest arrival. The stalest comes last.
    stale: Vec<(u64, u32)>,
    stale_listed_in: u64,
    /// The latest arrival that made a node.
    pub grew_in: u64,
    /// How often a path has made room for another, or found none.
    pub dropped: u64,
}

impl Tree {
    pub(super) fn new(max_nodes: usize) -> Self {
        Self {
            nodes: vec![Node::default()],
            table: HashTable::new(),
            hasher: RandomState::default(),
            max_nodes,
            stale: Vec::new(),
            stale_listed_in: 0,
            grew_in: 0,
            dropped: 0,
        }
    }

    pub(super) fn node(&self, id: u32) -> &Node {
        &self.nodes[id as usize]
    }

    pub(super) fn node_mut(&mut self, id: u32) -> &mut Node {
        &mut self.nodes[id as usize]
    }

    /// The node `id`, then its parent, and so on to the top level.
    pub(super) fn ancestry(&self, id: u32) -> impl Iterator<Item = u32> {
        let parents = std::iter::successors(Some(id), |&id| {
            Some(self.nodes.get(id as usize)?.key.parent)
        });
        parents.take_while(|&id| id != ROOT)
    }

    pub(super) fn children(&self, parent: u32) -> impl Iterator<Item = u32> {
        let first = self.node(parent).first_child;
        let following = move |&id: &u32| Some(self.node(id).after).filter(|&id| id != first);
        std::iter::successors((first != ROOT).then_some(first), following)
    }

    /// The node with this key and name, if there is one. It is in the loop over a list that has changed.
    #[inline(always)]
    pub(super) fn find(&self, key: Key, name: &[u8]) -> Option<u32> {
        let hash = hash(&self.hasher, key.parent, name);
        let is_it = |node: &Node| node.key == key && node.name.as_bytes() == name;
        self.table.find(hash, |&id| is_it(self.node(id))).copied()
    }

    /// For a call that [`find`](Self::find) missed. Nodes of the `spared` arrivals before this one
    /// don't make room. Gives `None` if no other does, or if the parent had none.
    #[cold]
    pub(super) fn find_or_add(
        &mut self,
        parent: u32,
        call: &Call,
        calls: &Calls,
        window: &Window,
        spared: u64,
    ) -> Option<u32> {
        self.nodes
            .get(parent as usize)
            .filter(|parent| parent.depth < MAX_DEPTH)?;
        let (name, is_context) = (calls.name(call), call.kind == CallKind::Context);
        let kind = if is_context {
            CallKind::Work
        } else {
            call.kind
        };
        let key = Key::new(parent, &Call { kind, ..*call });
        if let Some(id) = self.find(key, name.as_bytes()) {
            return Some(id);
        }

        // An enclosing single-shot may be repeated without its queue. Whether that comes before the
        // single-shot itself or after it, the two are one node.
        let name_hash = hash(&self.hasher, parent, name.as_bytes());
        let namesakes = self.table.iter_hash(name_hash).copied().filter(|&id| {
            let node = self.node(id);
            let stands_in = node.series.runs() == 0 && node.key.queue == CPU_ONLY;
            let fits = if is_context {
                call.queue == CPU_ONLY
            } else {
                stands_in
            };
            fits && node.key.parent == parent && *node.name == *name
        });
        match namesakes.min_by_key(|&id| self.node(id).key.queue) {
            Some(id) if is_context => Some(id),
            Some(id) => {
                self.node_mut(id).key = key;
                Some(id)
            }
            None => self.add(key, name, window, spared),
        }
    }

    fn add(&mut self, key: Key, name: &str, window: &Window, spared: u64) -> Option<u32> {
        let id = if self.nodes.len() > self.max_nodes {
            self.dropped += 1;
            self.remove_stalest(window.arrival, spared, key.parent)?
        } else {
            self.nodes.push(Node::default());
            self.nodes.len() as u32 - 1
        };
        *self.node_mut(id) = Node {
            key,
            outermost: key.queue == 0
                && self
                    .ancestry(key.parent)
                    .all(|id| self.node(id).key.queue != 0),
            depth: self.node(key.parent).depth + 1,
            name: name.into(),
            name_color: color_of(name, None),
            born: window.arrival,
            ..Node::default()
        };
        let hash_of = |&id: &u32| {
            let node = &self.nodes[id as usize];
            hash(&self.hasher, node.key.parent, node.name.as_bytes())
        };
        self.table.insert_unique(hash_of(&id), id, hash_of);
        self.link(id, None);
        self.grew_in = window.arrival;
        Some(id)
    }

    /// Moves a node to just before one of its siblings.
    pub(super) fn move_before(&mut self, id: u32, sibling: u32) {
        self.unlink(id);
        self.link(id, Some(sibling));
    }

    /// Puts a node before `sibling`, or else last.
    fn link(&mut self, id: u32, sibling: Option<u32>) {
        let parent = self.node(id).key.parent;
        let first = self.node(parent).first_child;
        let (before, after) = match sibling.unwrap_or(first) {
            ROOT => (id, id),
            after => (self.node(after).before, after),
        };
        let node = self.node_mut(id);
        (node.before, node.after) = (before, after);
        self.node_mut(before).after = id;
        self.node_mut(after).before = id;
        if first == ROOT || sibling == Some(first) {
            self.node_mut(parent).first_child = id;
        }
    }

    fn unlink(&mut self, id: u32) {
        let Node {
            before, after, key, ..
        } = *self.node(id);
        self.node_mut(before).after = after;
        self.node_mut(after).before = before;
        let first = &mut self.node_mut(key.parent).first_child;
        if *first == id {
            *first = if after == id { ROOT } else { after };
        }
    }

    /// Gives the index that is free now, which is never `needed`.
    fn remove_stalest(&mut self, arrival: u64, spared: u64, needed: u32) -> Option<u32> {
        loop {
            while let Some((listed_at, id)) = self.stale.pop() {
                let node = self.node(id);
                if node.last_used() == listed_at && !node.has_children() && id != needed {
                    let hash = hash(&self.hasher, node.key.parent, node.name.as_bytes());
                    self.table
                        .find_entry(hash, |&other| other == id)
                        .ok()?
                        .remove();
                    self.unlink(id);
                    return Some(id);
                }
            }
            if std::mem::replace(&mut self.stale_listed_in, arrival) == arrival {
                return None;
            }
            let all = (0..)
                .zip(&self.nodes)
                .skip(1)
                .map(|(id, node)| (node.last_used(), id));
            self.stale
                .extend(all.filter(|&(latest, _)| latest + spared < arrival));
            // Children go before their parents.
            self.stale.sort_unstable_by_key(|&(latest, id)| {
                (Reverse(latest), self.nodes[id as usize].depth, id)
            });
        }
    }
}

fn hash(hasher: &RandomState, parent: u32, name: &[u8]) -> u64 {
    let mut hasher = hasher.build_hasher();
    hasher.write_u32(parent);
    hasher.write(name);
    hasher.finish()
}
