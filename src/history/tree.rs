//! The paths seen so far, and the summing of a list of calls into one sample for each.

use std::sync::Arc;

use foldhash::HashMap;

use super::{Sample, Total};
use crate::frame::{CPU_ONLY, Call, CallState, Calls};
use crate::loss::{LossCause, Losses};

/// The parent of the top-level nodes.
pub(crate) const ROOT: u32 = 0;
pub(crate) const NO_NODE: u32 = u32::MAX;

#[derive(Clone)]
pub(crate) struct Node {
    pub name: Arc<str>,
    /// [`NO_NODE`] for the root and for a free slot.
    pub parent: u32,
    /// The intake that made it. Older samples with this index were another node's.
    pub born: u64,
    /// The intakes that it was in.
    pub runs: u32,
    pub last: LastRun,
    /// The node of the call that followed one of its own: the first guess for the next time.
    next: u32,
    /// The latest intake that it was in, and its sample's and its latest child's index in that.
    seen: u64,
    slot: u32,
    latest_child: u32,
}

/// The newest frame that a node ran in.
#[derive(Clone, Copy)]
pub(crate) struct LastRun {
    pub when: When,
    /// When its first call began.
    pub began: u64,
    /// The sibling before it.
    pub after: u32,
    pub sample: Sample,
    pub queue: u8,
    pub color: Option<[u8; 3]>,
    pub lost: Option<LossCause>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct When {
    pub frame: u64,
    pub time: u64,
}

impl Node {
    fn new(name: Arc<str>, parent: u32, born: u64) -> Self {
        let last = LastRun {
            when: When::default(),
            began: 0,
            after: NO_NODE,
            sample: Sample::empty(NO_NODE),
            queue: CPU_ONLY,
            color: None,
            lost: None,
        };
        Self {
            name,
            parent,
            born,
            runs: 0,
            last,
            next: ROOT,
            seen: 0,
            slot: 0,
            latest_child: NO_NODE,
        }
    }

    pub(crate) fn is_in_use(&self) -> bool {
        self.parent != NO_NODE
    }

    /// Its place among the samples of the latest intake that it was in.
    pub(crate) fn position(&self) -> u32 {
        self.slot
    }

    /// The node `id`, then its parent, and so on to the top level.
    pub(crate) fn ancestors(nodes: &[Self], id: u32) -> impl Iterator<Item = &Self> {
        let parent = |node: &&Self| nodes.get(node.parent as usize);
        std::iter::successors(nodes.get(id as usize), parent).filter(|node| node.is_in_use())
    }

    /// Whether a sample of this intake with its index is its own.
    #[inline]
    pub(crate) fn lived_in(&self, intake: u64) -> bool {
        self.born <= intake
    }
}

pub(super) struct Tree {
    pub nodes: Vec<Node>,
    /// The number of lists taken in.
    pub intakes: u64,
    /// By node index.
    children: Vec<HashMap<Arc<str>, u32>>,
    free: Vec<u32>,
    max_nodes: usize,
    /// Nodes to give up when the tree is full, each behind its staleness; the stalest comes last.
    victims: Vec<(i64, u32)>,
    victims_listed_in: u64,
    /// Scratch: the node of each call so far.
    node_of: Vec<u32>,
}

impl Tree {
    pub(super) fn new(max_nodes: usize) -> Self {
        Self {
            nodes: vec![Node::new("".into(), NO_NODE, 0)],
            intakes: 0,
            children: vec![HashMap::default()],
            free: Vec::new(),
            max_nodes,
            victims: Vec::new(),
            victims_listed_in: 0,
            node_of: Vec::new(),
        }
    }

    /// Appends one sample for each path in `calls`, in recording order.
    pub(super) fn take_in(
        &mut self,
        calls: &Calls,

        when: When,
        samples: &mut Vec<Sample>,
        losses: &Losses,
    ) {
        self.intakes += 1;
        self.nodes[ROOT as usize].latest_child = NO_NODE;
        let mut node_of = std::mem::take(&mut self.node_of);
        node_of.clear();
        let truncated = calls.is_truncated();
        let mut previous = ROOT;
        for call in &calls.list {
            let parent = node_of.get(call.parent as usize).copied().unwrap_or(ROOT);
            let id = self.resolve(previous, parent, calls, call, when);
            node_of.push(id);
            if id == NO_NODE {
                losses.count(LossCause::NodeLimit);
                continue;
            }
            previous = id;
            if truncated && calls.may_miss_a_twin_of(call) {
                let (cpu, gpu, gpu_self) = (Total::LOST, Total::LOST, Total::LOST);
                let sample = Sample {
                    node: id,
                    calls: 1,
                    cpu,
                    gpu,
                    gpu_self,
                };
                self.add(
                    sample,
                    parent,
                    call,
                    Some(LossCause::SectionLimit),
                    when,
                    samples,
                );
            } else {
                self.add(sample_of(id, call), parent, call, call.lost, when, samples);
            }
        }
        self.node_of = node_of;
    }

    #[inline(always)]
    fn add(
        &mut self,
        sample: Sample,
        parent: u32,
        call: &Call,
        lost: Option<LossCause>,
        when: When,
        samples: &mut Vec<Sample>,
    ) {
        let id = sample.node as usize;
        if self.nodes[id].seen == self.intakes {
            let node = &mut self.nodes[id];
            let sum = &mut samples[node.slot as usize];
            sum.add(&sample);
            if node.last.when.frame == when.frame {
                node.last.sample = *sum;
                node.last.lost = node.last.lost.or(lost);
                node.last.queue = node.last.queue.min(call.queue);
            }
            return;
        }
        let after = std::mem::replace(&mut self.nodes[parent as usize].latest_child, sample.node);
        let node = &mut self.nodes[id];
        (node.seen, node.slot, node.latest_child) = (self.intakes, samples.len() as u32, NO_NODE);
        node.runs = node.runs.saturating_add(1);
        // A late frame is not the last one.
        if when.frame >= node.last.when.frame {
            let (began, queue, color) = (call.cpu_begin, call.queue, call.color);
            node.last = LastRun {
                when,
                began,
                after,
                sample,
                queue,
                color,
                lost,
            };
        }
        samples.push(sample);
    }

    /// The node of a call, or [`NO_NODE`] if there is no room for it.
    #[inline(always)]
    fn resolve(
        &mut self,
        previous: u32,
        parent: u32,
        calls: &Calls,
        call: &Call,
        when: When,
    ) -> u32 {
        if parent == NO_NODE {
            return NO_NODE;
        }
        let guess = self.nodes[previous as usize].next;
        let node = &self.nodes[guess as usize];
        if node.parent == parent && node.name.as_bytes() == calls.name_bytes(call) {
            return guess;
        }
        let name = calls.name(call);
        let known = self.children[parent as usize].get(name).copied();
        let Some(id) = known.or_else(|| self.create(parent, name, when)) else {
            return NO_NODE;
        };
        self.nodes[previous as usize].next = id;
        id
    }

    #[cold]
    fn create(&mut self, parent: u32, name: &str, when: When) -> Option<u32> {
        if self.free.is_empty() && self.nodes.len() > self.max_nodes {
            self.remove_stalest(when)?;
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
    fn remove_stalest(&mut self, when: When) -> Option<()> {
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
                if node.is_in_use() && node.last.when.frame + 1 < when.frame {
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
    }
}

#[inline(always)]
fn sample_of(node: u32, call: &Call) -> Sample {
    let mut sample = Sample::empty(node);
    sample.calls = u32::from(call.state != CallState::Context);
    if matches!(call.state, CallState::Open | CallState::Ended) {
        sample.cpu = Total::or_lost(call.cpu_time());
    }
    if call.queue != CPU_ONLY {
        let gpu = call
            .is_timed()
            .then(|| call.gpu_end.wrapping_sub(call.gpu_begin) as u64);
        sample.gpu = Total::or_lost(gpu);
        sample.gpu_self = Total::or_lost(gpu.and_then(|gpu| call.children.rest_of(gpu)));
    }
    sample
}
