//! The samples of single-shots. They have no frames, so each path keeps a window of its own.

use std::collections::VecDeque;
use std::sync::Arc;

use super::node::When;
use super::summing::Summing;
use super::{Node, Sample};
use crate::model::Losses;
use crate::model::{Calls, Time};
use crate::settings::Settings;

/// Oldest first. A report shares it, so that it can work without holding a lock.
pub(crate) type SingleShotSamples = Arc<VecDeque<Sample>>;

pub(crate) struct SingleShotHistory {
    summing: Summing,
    /// By node index.
    samples: Vec<SingleShotSamples>,
    window: usize,
}

impl SingleShotHistory {
    pub(crate) fn new(settings: &Settings) -> Self {
        Self {
            summing: Summing::new(settings.max_nodes),
            samples: vec![SingleShotSamples::default()],
            window: settings.window,
        }
    }

    pub(crate) fn take_in(&mut self, calls: &Calls, own: &[(Time, i64)], losses: &Losses) {
        // Two steps apart, so that no earlier single-shot is spared as "the frame before".
        let when = When {
            frame: 2 * (self.summing.tree.intakes + 1),
            time: 0,
        };
        let mut new = Vec::new();
        self.summing.take_in(calls, own, when, &mut new, losses);
        self.samples
            .resize_with(self.summing.tree.nodes.len(), Arc::default);
        for sample in new {
            let window = Arc::make_mut(&mut self.samples[sample.node as usize]);
            if self.summing.tree.nodes[sample.node as usize].born == self.summing.tree.intakes {
                *window = VecDeque::new();
            }
            if sample.calls > 0 {
                if window.len() == self.window {
                    window.pop_front();
                }
                window.push_back(sample);
            }
        }
    }

    pub(crate) fn nodes(&self) -> &[Node] {
        &self.summing.tree.nodes
    }

    /// By node index.
    pub(crate) fn samples(&self) -> &[SingleShotSamples] {
        &self.samples
    }
}
