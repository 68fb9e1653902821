//! Turning the window, which is stored frame by frame, into one column of times for each node.

use std::sync::Arc;

use super::stats;
use crate::analysis::history::{FrameSamples, Node, Sample};
use crate::model::Time;
use crate::report::Stats;

/// Frames are read this many samples at a time. In a steady tree those are the same nodes in every
/// frame, so their columns stay in the cache.
const TILE: usize = 128;

/// What is only summed over a node's samples.
#[derive(Clone, Copy, Default)]
pub(super) struct Sums {
    pub runs: usize,
    pub calls: u64,
    pub self_count: usize,
    pub self_time: u64,
}

impl Sums {
    #[inline]
    pub(super) fn add(&mut self, sample: &Sample) {
        self.runs += 1;
        self.calls += u64::from(sample.calls);
        if let Some(time) = sample.times.gpu_self.get() {
            self.self_count += 1;
            self.self_time = self.self_time.saturating_add(time);
        }
    }
}

/// Times in 32 bits, which halves the memory that a report needs.
#[derive(Clone, Copy, Default)]
struct Column {
    start: usize,
    end: usize,
    /// The newest time, behind its frame's position in the window so that the greatest wins.
    newest: u64,
    /// A time of over four seconds did not fit.
    overflowed: bool,
}

impl Column {
    #[inline]
    fn add(&mut self, time: Time, position: u64, times: &mut [u32]) {
        if let Some(short) = time.short() {
            times[self.end] = short;
            self.end += 1;
            self.newest = self.newest.max(position << 32 | u64::from(short));
        } else {
            self.overflowed |= time.get().is_some();
        }
    }
}

#[derive(Default)]
pub(super) struct Columns {
    /// By node index: the sums, and the CPU and GPU columns.
    nodes: Vec<(Sums, [Column; 2])>,
    times: Vec<u32>,
}

impl Columns {
    pub(super) fn fill(&mut self, nodes: &[Node], frames: &[Arc<FrameSamples>]) {
        let mut end = 0;
        let mut column = |node: &Node| {
            let start = end;
            // Odd lengths keep the columns from all falling into the same few cache sets.
            end += frames.len().min(node.runs as usize) | 1;
            Column {
                start,
                end: start,
                ..Column::default()
            }
        };
        self.nodes.clear();
        self.nodes.extend(
            nodes
                .iter()
                .map(|node| (Sums::default(), [column(node), column(node)])),
        );
        self.times
            .reserve_exact(end.saturating_sub(self.times.len()));
        self.times.resize(end, 0);

        let youngest = nodes.iter().map(|node| node.born).max().unwrap_or(0);
        let longest = frames
            .iter()
            .map(|frame| frame.samples.len())
            .max()
            .unwrap_or(0);
        for tile in 0..longest.div_ceil(TILE) {
            for (position, frame) in (0..).zip(frames) {
                let samples = frame.samples.chunks(TILE).nth(tile).unwrap_or_default();
                // Nearly always every node is older than the frame, and no sample needs checking.
                if youngest <= frame.intake {
                    self.add(samples.iter(), position);
                } else {
                    let is_own =
                        |sample: &&Sample| nodes[sample.node as usize].lived_in(frame.intake);
                    self.add(samples.iter().filter(is_own), position);
                }
            }
        }
    }

    #[inline]
    fn add<'a>(&mut self, samples: impl Iterator<Item = &'a Sample>, position: u64) {
        let (nodes, times) = (self.nodes.as_mut_slice(), self.times.as_mut_slice());
        for sample in samples {
            let (sums, [cpu, gpu]) = &mut nodes[sample.node as usize];
            sums.add(sample);
            cpu.add(sample.times.cpu, position, times);
            gpu.add(sample.times.gpu, position, times);
        }
    }

    pub(super) fn sums(&self, node: u32) -> Sums {
        self.nodes[node as usize].0
    }

    /// A node's CPU and GPU statistics, or `None` if its times did not fit.
    pub(super) fn stats(&mut self, node: u32) -> Option<[Option<Stats>; 2]> {
        let columns = self.nodes[node as usize].1;
        let mut summarize = |column: Column| {
            stats::summarize(
                &mut self.times[column.start..column.end],
                column.newest as u32,
            )
        };
        columns
            .iter()
            .all(|column| !column.overflowed)
            .then(|| columns.map(&mut summarize))
    }
}
