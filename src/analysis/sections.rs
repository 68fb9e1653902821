//! Reading a history as a tree of section reports or summaries.

use std::time::Duration;

use super::frame_times::QueueTotals;
use super::history::{CPU, GPU, History, SELF};
use super::ring::Sums;
use super::tree::{Node, ROOT, Tree};
use super::work::Work;
use super::{Period, overwrite};
use crate::model::CPU_ONLY;
use crate::report::{SectionReport, SectionSummary};

/// For a panel, which should pay only for what it can show.
#[derive(Clone, Copy)]
pub(crate) struct RowLimit {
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

/// Writes the fields that reports and summaries have in common, and gives the sums behind them.
macro_rules! write_common {
    ($reader:expr, $out:expr, $id:expr) => {{
        let (sums, frequency, share) = $reader.sums($id);
        let node = $reader.history.tree.node($id);
        (*node.name).clone_into(&mut $out.name);
        ($out.color, $out.queue, $out.kind) = (node.color(), added_queue(node), node.key.kind());
        ($out.frequency, $out.share, $out.lost) = (frequency, share, node.lost);
        $out.calls = sums.calls as f64 / sums.runs.max(1) as f64;
        $out.age = Duration::from_nanos($reader.history.newest_end - node.frame_end);
        $out.gpu_self = sums.mean(SELF).map(Duration::from_nanos);
        sums
    }};
}

impl Reader<'_> {
    pub(super) fn write_reports(&mut self, out: &mut Vec<SectionReport>, parent: u32) {
        let start = self.push_children(parent);
        overwrite(out, start..self.buffers.stack.len(), |out, index| {
            let id = self.buffers.stack[index];
            let sums = write_common!(self, out, id);
            let (node, window) = (self.history.tree.node(id), &mut self.history.window);
            out.cpu = node.series.stats(&sums, CPU, window);
            out.gpu = node.series.stats(&sums, GPU, window);
            Work::write(node.work.as_deref(), out, node.series.runs() - sums.runs);
            self.write_reports(&mut out.children, id);
        });
        self.buffers.stack.truncate(start);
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
            let sums = write_common!(self, out, id);
            let (node, window) = (self.history.tree.node(id), &self.history.window);
            out.cpu = node.series.timing(&sums, CPU, window);
            out.gpu = node.series.timing(&sums, GPU, window);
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

    /// The sums of the period, or of the last run if it has none; its frequency; and its share.
    #[inline]
    fn sums(&mut self, id: u32) -> (Sums, f64, Option<f64>) {
        let (node, window) = (self.history.tree.node_mut(id), &mut self.history.window);
        let sums = node.series.sums(self.period, window);
        if sums.runs == 0 {
            return (node.series.newest_sums(), 0.0, None);
        }
        if !self.history.is_of_frames {
            return (sums, 0.0, None);
        }
        // Over the frames that used its queue, so that the shares of siblings add up.
        let queue = self.queues.get(usize::from(node.key.queue()));
        let share = queue
            .zip(sums.mean(GPU))
            .map(|(queue, mean)| mean as f64 * sums.runs as f64 / queue.0);
        let frequency = sums.runs as f64 / window.frames(self.period) as f64;
        (sums, frequency, share.filter(|share| share.is_finite()))
    }

    /// Pushes the children in recording order, and gives where they start. Those of the newest frame
    /// go by when they began, and the others keep their places among them.
    fn push_children(&mut self, parent: u32) -> usize {
        let (tree, Buffers { stack, to_sort }): (&Tree, _) =
            (&self.history.tree, &mut *self.buffers);
        let order = |id: &u32| {
            let node = tree.node(*id);
            (node.began, node.series.intake, node.first_call)
        };
        let (start, mut newest, mut in_order) = (stack.len(), None, true);
        for id in tree
            .children(parent)
            .filter(|&id| tree.node(id).frame_end >= self.since)
        {
            stack.push(id);
            let new = (tree.node(id).frame, order(&id));
            if newest.is_none_or(|newest| newest <= new) {
                newest = Some(new);
            } else {
                in_order &= newest.is_some_and(|(frame, _)| frame > new.0);
            }
        }
        if let Some((frame, _)) = newest.filter(|_| !in_order) {
            let is_newest = |id: &u32| tree.node(*id).frame == frame;
            to_sort.extend(stack[start..].iter().copied().filter(is_newest));
            to_sort.sort_unstable_by_key(order);
            for (place, id) in stack[start..]
                .iter_mut()
                .filter(|id| is_newest(id))
                .zip(to_sort.drain(..))
            {
                *place = id;
            }
        }
        start
    }
}

/// The node's index among the queues that were added to the builder's.
pub(super) fn added_queue(node: &Node) -> Option<usize> {
    let queue = node.key.queue();
    usize::from(queue)
        .checked_sub(1)
        .filter(|_| queue != CPU_ONLY)
}
