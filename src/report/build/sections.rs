//! The two trees of a report.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use super::order::Order;
use super::{overwrite, stats};
use crate::frame::{CPU_ONLY, color_of};
use crate::history::{FrameSamples, Node, ROOT, Sample, SingleShotSamples, Total};
use crate::report::SectionReport;

#[derive(Default)]
pub(super) struct Builder {
    order: Order,
    /// By node index.
    columns: Vec<Column>,
    /// Each node's CPU and GPU times, in a stretch of its own.
    times: Vec<[Total; 2]>,
    values: Vec<u64>,
}

/// One node's samples.
#[derive(Clone, Copy, Default)]
struct Column {
    start: usize,
    len: usize,
    calls: u64,
    self_count: usize,
    self_sum: u128,
}

impl Column {
    #[inline]
    fn add(&mut self, sample: &Sample, times: &mut [[Total; 2]]) {
        times[self.start + self.len] = [sample.cpu, sample.gpu];
        self.len += 1;
        self.calls += u64::from(sample.calls);
        if let Some(time) = sample.gpu_self.get() {
            self.self_count += 1;
            self.self_sum += u128::from(time);
        }
    }
}

impl Builder {
    /// `shown` runs from the oldest last run that is still shown to the end of the newest frame.
    pub(super) fn write_frames(
        &mut self,
        out: &mut Vec<SectionReport>,
        nodes: &[Node],
        frames: &[Arc<FrameSamples>],
        shown: RangeInclusive<u64>,
    ) {
        self.lay_out(
            nodes
                .iter()
                .map(|node| frames.len().min(node.runs as usize).max(1)),
        );
        // Nearly always, every node is older than the frame, and no sample needs checking.
        let youngest = nodes.iter().map(|node| node.born).max().unwrap_or(0);
        for frame in frames {
            let is_own = |sample: &&Sample| {
                youngest <= frame.intake || nodes[sample.node as usize].lived_in(frame.intake)
            };
            for sample in frame.samples.iter().filter(is_own) {
                self.columns[sample.node as usize].add(sample, &mut self.times);
            }
        }
        self.order.arrange(nodes, |node| {
            shown
                .contains(&node.last.when.time)
                .then_some(node.last.when.frame)
        });
        write_children(out, ROOT, &self.order, &mut |out, id| {
            let (node, column) = (&nodes[id as usize], &mut self.columns[id as usize]);
            out.frequency = column.len as f64 / frames.len().max(1) as f64;
            out.age = Duration::from_nanos(shown.end() - node.last.when.time);
            if column.len == 0 {
                column.add(&node.last.sample, &mut self.times);
            }
            describe(out, node, column, &self.times, &mut self.values);
        });
    }

    pub(super) fn write_single_shots(
        &mut self,
        out: &mut Vec<SectionReport>,
        nodes: &[Node],
        samples: &[SingleShotSamples],
    ) {
        self.lay_out(samples.iter().map(|window| window.len()));
        for (column, window) in self.columns.iter_mut().zip(samples) {
            window
                .iter()
                .for_each(|sample| column.add(sample, &mut self.times));
        }
        self.order.arrange(nodes, |_| Some(0));
        write_children(out, ROOT, &self.order, &mut |out, id| {
            (out.frequency, out.age) = (0.0, Duration::ZERO);
            describe(
                out,
                &nodes[id as usize],
                &self.columns[id as usize],
                &self.times,
                &mut self.values,
            );
        });
    }

    /// Gives each node an empty column with room for its number of samples.
    fn lay_out(&mut self, capacities: impl Iterator<Item = usize>) {
        let mut end = 0;
        self.columns.clear();
        self.columns.extend(capacities.map(|capacity| {
            let start = end;
            // Odd lengths keep the columns from all falling into the same few cache sets.
            end += capacity | 1;
            Column {
                start,
                ..Column::default()
            }
        }));
        if self.times.len() < end {
            self.times.reserve_exact(end - self.times.len());
            self.times.resize(end, [Total::UNUSED; 2]);
        }
    }
}

fn write_children(
    out: &mut Vec<SectionReport>,
    parent: u32,
    order: &Order,
    write: &mut dyn FnMut(&mut SectionReport, u32),
) {
    overwrite(out, order.children(parent), |out, id| {
        write(out, id);
        write_children(&mut out.children, id, order, write);
    });
}

fn describe(
    out: &mut SectionReport,
    node: &Node,
    column: &Column,
    times: &[[Total; 2]],
    values: &mut Vec<u64>,
) {
    let times = &times[column.start..][..column.len];
    (*node.name).clone_into(&mut out.name);
    out.color = color_of(&node.name, node.last.color);
    out.queue = usize::from(node.last.queue)
        .checked_sub(1)
        .filter(|_| node.last.queue != CPU_ONLY);
    out.lost = node.last.lost;
    out.calls = column.calls as f64 / column.len.max(1) as f64;
    out.cpu = stats::of(times.iter().filter_map(|[cpu, _]| cpu.get()), values);
    out.gpu = stats::of(times.iter().filter_map(|[_, gpu]| gpu.get()), values);
    out.gpu_self = (column.self_count > 0).then(|| stats::mean(column.self_sum, column.self_count));
}
