//! The two trees of a report.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use super::columns::{Columns, Sums};
use super::order::Order;
use super::{overwrite, stats};
use crate::analysis::history::{FrameSamples, Node, ROOT, Sample, SingleShotSamples};
use crate::model::{CPU_ONLY, color_of};
use crate::report::SectionReport;

#[derive(Default)]
pub(super) struct Builder {
    order: Order,
    columns: Columns,
    values: Vec<u64>,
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
        self.columns.fill(nodes, frames);
        self.order.arrange(nodes, |node| {
            shown
                .contains(&node.last.when.time)
                .then_some(node.last.when.frame)
        });
        write_children(out, ROOT, &self.order, &mut |out, id| {
            let (node, sums) = (&nodes[id as usize], self.columns.sums(id));
            out.frequency = sums.runs as f64 / frames.len().max(1) as f64;
            out.age = Duration::from_nanos(shown.end() - node.last.when.time);
            if sums.runs == 0 {
                describe_samples(
                    out,
                    node,
                    std::iter::once(&node.last.sample),
                    &mut self.values,
                );
            } else if let Some(stats) = self.columns.stats(id) {
                [out.cpu, out.gpu] = stats;
                describe(out, node, sums);
            } else {
                let own_frames = frames.iter().filter(|frame| node.lived_in(frame.intake));
                let samples = own_frames.filter_map(|frame| {
                    let is_own = |sample: &&Sample| sample.node == id;
                    let usual_place = frame.samples.get(node.position as usize);
                    usual_place
                        .filter(is_own)
                        .or_else(|| frame.samples.iter().find(is_own))
                });
                describe_samples(out, node, samples, &mut self.values);
            }
        });
    }

    pub(super) fn write_single_shots(
        &mut self,
        out: &mut Vec<SectionReport>,
        nodes: &[Node],
        samples: &[SingleShotSamples],
    ) {
        self.order.arrange(nodes, |_| Some(0));
        write_children(out, ROOT, &self.order, &mut |out, id| {
            (out.frequency, out.age) = (0.0, Duration::ZERO);
            describe_samples(
                out,
                &nodes[id as usize],
                samples[id as usize].iter(),
                &mut self.values,
            );
        });
    }
}

fn write_children(
    out: &mut Vec<SectionReport>,
    parent: u32,
    order: &Order,
    write: &mut dyn FnMut(&mut SectionReport, u32),
) {
    // A section's report is large, and most lists of children are short.
    out.reserve_exact(order.children(parent).count().saturating_sub(out.len()));
    overwrite(out, order.children(parent), |out, id| {
        write(out, id);
        write_children(&mut out.children, id, order, write);
    });
}

/// `samples` are oldest first.
fn describe_samples<'a>(
    out: &mut SectionReport,
    node: &Node,
    samples: impl Iterator<Item = &'a Sample> + Clone,
    values: &mut Vec<u64>,
) {
    out.cpu = stats::of(
        samples.clone().filter_map(|sample| sample.times.cpu.get()),
        values,
    );
    out.gpu = stats::of(
        samples.clone().filter_map(|sample| sample.times.gpu.get()),
        values,
    );
    let mut sums = Sums::default();
    samples.for_each(|sample| sums.add(sample));
    describe(out, node, sums);
}

fn describe(out: &mut SectionReport, node: &Node, sums: Sums) {
    (*node.name).clone_into(&mut out.name);
    out.color = color_of(&node.name, node.last.color);
    out.queue = usize::from(node.last.queue)
        .checked_sub(1)
        .filter(|_| node.last.queue != CPU_ONLY);
    out.lost = node.last.lost;
    out.calls = sums.calls as f64 / sums.runs.max(1) as f64;
    out.gpu_self = sums
        .self_time
        .checked_div(sums.self_count as u64)
        .map(Duration::from_nanos);
}
