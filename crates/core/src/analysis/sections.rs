//! Reading a history as a tree of section reports or summaries.

use std::time::Duration;

use super::frame_times::QueueTotals;
use super::histogram::Distribution;
use super::history::{CPU, GPU, History, SELF};
use super::node::{Node, ROOT};
use super::overwrite::overwrite;
use super::sample::Sums;
use super::window::Period;
use crate::model::{CPU_ONLY, LossCause};
use crate::report::{SectionReport, SectionSummary, Timing};

/// For a panel, which should pay only for what it can show.
#[derive(Clone, Copy)]
pub struct RowLimit {
    pub rows: usize,
    /// The panel drops a level before it cuts that level's lists shorter than this.
    pub fewest_siblings: usize,
}

/// Buffers that are kept from report to report.
#[derive(Default)]
pub(super) struct Buffers {
    /// The children of each node on the way down.
    stack: Vec<u32>,
    to_sort: Vec<u32>,
}

pub(super) struct Reader<'a> {
    pub history: &'a mut History,
    pub period: Period,
    /// Nodes whose newest frame ended before this are left out.
    pub since: u64,
    /// By queue.
    pub queues: &'a [QueueTotals],
    pub buffers: &'a mut Buffers,
}

/// Writes the fields that reports and summaries have in common. `$sums` are of the period, and are
/// replaced by those of the last run if they have none.
macro_rules! write_common {
    ($reader:expr, $out:expr, $node:expr, $sums:ident) => {
        let history = &*$reader.history;
        ($out.frequency, $out.share) = (0.0, None);
        if $sums.runs == 0 {
            $sums = $node.series.sums_of_newest();
        } else if history.is_of_frames {
            $out.frequency = $sums.runs as f64 / history.window.frames($reader.period) as f64;
            $out.share = share(&$sums, $reader.queues.get(usize::from($node.key.queue)));
        }
        if *$out.name != *$node.name {
            (*$node.name).clone_into(&mut $out.name);
        }
        ($out.color, $out.kind) = ($node.color(), $node.key.kind());
        ($out.queue, $out.lost) = (added_queue($node), $node.lost);
        $out.calls = $sums.calls as f64 / $sums.runs.max(1) as f64;
        $out.age = Duration::from_nanos(history.newest_end - $node.frame_end);
        $out.gpu_self = $sums.mean(SELF).map(Duration::from_nanos);
    };
}

/// Over the frames that used its queue, so that the shares of siblings add up.
fn share(sums: &Sums, queue: Option<&QueueTotals>) -> Option<f64> {
    let total = queue.map(|queue| queue.0).filter(|&total| total > 0.0)?;
    Some(sums.mean(GPU)? as f64 * sums.runs as f64 / total)
}

impl Reader<'_> {
    pub(super) fn write_reports(&mut self, out: &mut Vec<SectionReport>, parent: u32) {
        let start = self.push_children(parent);
        overwrite(out, start..self.buffers.stack.len(), |out, index| {
            let id = self.buffers.stack[index];
            let History { tree, window, .. } = &mut *self.history;
            let mut sums = tree.node_mut(id).series.sums(self.period, window);
            let node = self.history.tree.node(id);
            write_common!(self, out, node, sums);
            [out.cpu, out.gpu] = node.series.stats(&sums, &mut self.history.window);
            if self.history.window.is_sampled && node.key.queue != CPU_ONLY {
                out.untimed = sums.runs - sums.count(GPU);
                out.lost
                    .take_if(|it| *it == LossCause::BetweenSamples && out.gpu.is_some());
            }
            node.facts
                .write(out, node.series.runs() - sums.runs, sums.runs);
            out.subject = node.subject.as_ref().map(|it| Box::new(it.0.clone()));
            self.write_reports(&mut out.children, id);
        });
        self.buffers.stack.truncate(start);
    }

    /// Appends those on the CPU and on the GPU for each section, in the order of a report.
    pub(super) fn write_distributions(&mut self, out: &mut Vec<[Distribution; 2]>, parent: u32) {
        let start = self.push_children(parent);
        for id in self.buffers.stack.split_off(start) {
            let (node, window) = (self.history.tree.node(id), &mut self.history.window);
            out.push([CPU, GPU].map(|which| node.series.distribution(which, window)));
            self.write_distributions(out, id);
        }
    }

    /// Gives how many top-level sections it left out.
    pub(super) fn write_summaries(
        &mut self,
        out: &mut Vec<SectionSummary>,
        limit: Option<RowLimit>,
    ) -> usize {
        match limit {
            Some(limit) => {
                let levels = self.levels_within(limit);
                self.write_level(out, ROOT, levels, limit.rows)
            }
            None => self.write_level(out, ROOT, usize::MAX, usize::MAX),
        }
    }

    fn write_level(
        &mut self,
        out: &mut Vec<SectionSummary>,
        parent: u32,
        levels: usize,
        rows: usize,
    ) -> usize {
        let start = self.push_children(parent);
        let count = self.buffers.stack.len() - start;
        let written = if levels == 0 { 0 } else { count.min(rows) };
        overwrite(out, 0..written, |out, index| {
            let id = self.buffers.stack[start + index];
            let History { tree, window, .. } = &mut *self.history;
            let mut sums = tree.node_mut(id).series.sums(Period::Window, window);
            let node = self.history.tree.node(id);
            write_common!(self, out, node, sums);
            let timing = |which: usize| {
                Some(Timing {
                    last: Duration::from_nanos(node.series.last(
                        &sums,
                        which,
                        &self.history.window,
                    )?),
                    mean: Duration::from_nanos(sums.mean(which)?),
                })
            };
            (out.cpu, out.gpu) = (timing(CPU), timing(GPU));
            out.left_out = 0;
            if node.has_children() {
                out.left_out =
                    self.write_level(&mut out.children, id, levels - 1, rows - index - 1);
            } else {
                out.children.clear();
            }
        });
        self.buffers.stack.truncate(start);
        count - written
    }

    /// The most levels that fit when each list is cut as short as it may be.
    fn levels_within(&mut self, limit: RowLimit) -> usize {
        self.buffers.stack.push(ROOT);
        let (mut levels, mut rows, mut parents) = (0, 0, 0..1);
        while !parents.is_empty() {
            let most = if levels == 0 {
                limit.rows
            } else {
                limit.fewest_siblings
            };
            for index in parents.clone() {
                let start = self.push_children(self.buffers.stack[index]);
                let count = self.buffers.stack.len() - start;
                rows += count.min(most);
                if count > most {
                    // The last row says how many more there are.
                    self.buffers.stack.truncate(start + most - 1);
                }
            }
            if rows > limit.rows {
                break;
            }
            (levels, parents) = (levels + 1, parents.end..self.buffers.stack.len());
        }
        self.buffers.stack.clear();
        levels
    }

    /// Pushes the children in recording order, and gives where they start. Those of the newest frame
    /// go by when they began, and the others keep their places among them.
    fn push_children(&mut self, parent: u32) -> usize {
        let (tree, Buffers { stack, to_sort }) = (&self.history.tree, &mut *self.buffers);
        let is_of_frames = self.history.is_of_frames;
        // Single-shots all count as of one frame.
        let frame = |node: &Node| {
            (
                node.frame_end,
                u64::from(is_of_frames) * node.series.arrival,
            )
        };
        let order = |node: &Node| (node.began, node.series.arrival, node.first_call);
        let (start, mut newest, mut in_order) = (stack.len(), None::<&Node>, true);
        for id in tree.children(parent) {
            let node = tree.node(id);
            if node.frame_end < self.since {
                continue;
            }
            stack.push(id);
            match newest {
                Some(newest) if frame(newest) == frame(node) => {
                    in_order &= order(newest) <= order(node)
                }
                Some(newest) if frame(newest) > frame(node) => continue,
                _ => {}
            }
            newest = Some(node);
        }
        if let Some(newest) = newest.filter(|_| !in_order) {
            let is_newest = |id: &u32| frame(tree.node(*id)) == frame(newest);
            to_sort.extend(stack[start..].iter().copied().filter(is_newest));
            to_sort.sort_unstable_by_key(|&id| order(tree.node(id)));
            let places = stack[start..].iter_mut().filter(|id| is_newest(id));
            places
                .zip(to_sort.drain(..))
                .for_each(|(place, id)| *place = id);
        }
        start
    }
}

/// The node's index among the queues that were added to the builder's.
pub(super) fn added_queue(node: &Node) -> Option<usize> {
    let queue = node.key.queue;
    usize::from(queue)
        .checked_sub(1)
        .filter(|_| queue != CPU_ONLY)
}
