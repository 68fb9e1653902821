//! Summing a list of calls into one sample for each path.

use super::node::{LastRun, Times, When};
use super::tree::{Target, Tree};
use super::{NO_NODE, Sample};
use crate::model::{CallKind, Calls, Time};
use crate::model::{LossCause, Losses};

pub(super) struct Summing {
    pub tree: Tree,
    /// By call.
    targets: Vec<Target>,
    /// What `targets` was worked out for. Most frames have the same calls as the one before, and
    /// then nothing needs looking up.
    shape: Shape,
}

#[derive(Default)]
struct Shape {
    names: Vec<u8>,
    /// Each call's parent, and where its name starts and how long it is.
    calls: Vec<(u32, u32, u16)>,
    removals: u64,
}

impl Summing {
    pub(super) fn new(max_nodes: usize) -> Self {
        Self {
            tree: Tree::new(max_nodes),
            targets: Vec::new(),
            shape: Shape::default(),
        }
    }

    /// Appends the samples to the empty `samples`, in recording order.
    pub(super) fn take_in(
        &mut self,
        calls: &Calls,
        own: &[(Time, i64)],
        when: When,
        samples: &mut Vec<Sample>,
        losses: &Losses,
    ) {
        self.tree.intakes += 1;
        self.find_targets(calls, when.frame);
        let nodes = self.tree.nodes.as_mut_slice();
        for ((call, target), own) in calls.list.iter().zip(&self.targets).zip(own) {
            let Some(node) = nodes.get_mut(target.node as usize) else {
                losses.count(LossCause::NodeLimit);
                continue;
            };
            let calls_made = u32::from(call.kind != CallKind::Context);
            let mut sample = Sample {
                node: target.node,
                calls: calls_made,
                times: Times {
                    cpu: call.cpu,
                    gpu: call.gpu,
                    gpu_self: own.0,
                },
            };
            let mut lost = call.lost;
            if call.partial {
                (sample.times, lost) = (Times::all(Time::MISSING), Some(LossCause::SectionLimit));
            }
            // A late frame is not the last one.
            let is_newest = when.frame >= node.last.when.frame;
            if let Some(sum) = samples.get_mut(target.sample as usize) {
                sum.calls += sample.calls;
                sum.times.add(&sample.times);
                if is_newest {
                    node.last.sample = *sum;
                    node.last.lost = node.last.lost.or(lost);
                    node.last.queue = node.last.queue.min(call.queue);
                }
            } else {
                node.runs += 1;
                if is_newest {
                    let (began, queue, color) = (call.cpu_begin, call.queue, call.color);
                    node.last = LastRun {
                        when,
                        began,
                        sample,
                        queue,
                        color,
                        lost,
                    };
                }
                samples.push(sample);
            }
        }
    }

    fn find_targets(&mut self, calls: &Calls, frame: u64) {
        let shape = &mut self.shape;
        let outline = calls
            .list
            .iter()
            .map(|call| (call.parent, call.name_start, call.name_len));
        if shape.removals == self.tree.removals
            && shape.calls.len() == calls.list.len()
            && shape.names == calls.names
            && outline
                .clone()
                .zip(&shape.calls)
                .all(|(new, old)| new == *old)
        {
            return;
        }
        self.tree.resolve(calls, frame, &mut self.targets);
        shape.names.clone_from(&calls.names);
        shape.calls.clear();
        shape.calls.extend(outline);
        // A call that found no room has to ask again, as room may come.
        let all_found = self.targets.iter().all(|target| target.node != NO_NODE);
        shape.removals = if all_found {
            self.tree.removals
        } else {
            u64::MAX
        };
    }
}
