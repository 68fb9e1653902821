//! Putting siblings in recording order, even those that never ran in the same frame.

use std::cmp::Reverse;

use crate::analysis::history::{NO_NODE, Node};

#[derive(Clone, Copy)]
struct Links {
    first_child: u32,
    next_sibling: u32,
    placed: bool,
}

#[derive(Default)]
pub(super) struct Order {
    /// By node index.
    links: Vec<Links>,
    sorted: Vec<u32>,
}

impl Order {
    /// Orders the nodes that `frame_of` gives a frame. The siblings of the newest frame go by when
    /// they began, and each of the others goes behind the sibling that it last followed.
    pub(super) fn arrange(&mut self, nodes: &[Node], frame_of: impl Fn(&Node) -> Option<u64>) {
        let node = |id: u32| &nodes[id as usize];
        self.links.clear();
        self.links.resize(
            nodes.len(),
            Links {
                first_child: NO_NODE,
                next_sibling: NO_NODE,
                placed: false,
            },
        );
        self.sorted.clear();
        self.sorted.extend(
            (0..nodes.len() as u32)
                .filter(|&id| node(id).is_in_use() && frame_of(node(id)).is_some()),
        );
        self.sorted.sort_unstable_by_key(|&id| {
            let node = node(id);
            (
                node.parent,
                Reverse(frame_of(node)),
                node.last.began,
                node.position,
            )
        });

        for siblings in self
            .sorted
            .chunk_by(|&one, &other| node(one).parent == node(other).parent)
        {
            let (parent, newest) = (node(siblings[0]).parent, frame_of(node(siblings[0])));
            let mut tail = NO_NODE;
            for &id in siblings {
                let followed = node(id).after;
                let is_placed_sibling =
                    || self.links[followed as usize].placed && node(followed).parent == parent;
                let is_older = frame_of(node(id)) != newest;
                let behind = if is_older && (followed == NO_NODE || is_placed_sibling()) {
                    followed
                } else {
                    tail
                };
                let link = match behind {
                    NO_NODE => &mut self.links[parent as usize].first_child,
                    _ => &mut self.links[behind as usize].next_sibling,
                };
                let next = std::mem::replace(link, id);
                let own = &mut self.links[id as usize];
                (own.next_sibling, own.placed) = (next, true);
                if next == NO_NODE {
                    tail = id;
                }
            }
        }
    }

    pub(super) fn children(&self, parent: u32) -> impl Iterator<Item = u32> {
        let existing = |id: u32| (id != NO_NODE).then_some(id);
        let first = existing(self.links[parent as usize].first_child);
        std::iter::successors(first, move |&id| {
            existing(self.links[id as usize].next_sibling)
        })
    }
}
