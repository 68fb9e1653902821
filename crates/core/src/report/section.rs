//! One row of the tree, and finding it by its path.

use std::collections::BTreeMap;
use std::time::Duration;

use super::Stats;
use crate::model::{LossCause, Subject};

/// One path of the tree, on one queue. Its calls in one frame add up to one sample.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct SectionReport {
    /// The last name of the path.
    pub name: String,
    /// The colour of its debug label, in sRGB.
    pub color: [u8; 3],
    /// The index in [`Report::queues`](super::Report::queues) of its queue. It is `None` on the
    /// builder's queue and for a CPU-only section.
    pub queue: Option<usize>,
    /// Whether it is on a queue at all.
    pub kind: SectionKind,
    /// The mean number of calls in the frames in which it ran.
    pub calls: f64,
    /// Under `--every`, the frames in which it ran without being timed.
    pub untimed: u64,
    /// The share of the window's frames in which it ran, from 0 to 1. It is 0 for a section that
    /// has left the window, whose statistics are then its last run alone, and for single-shots.
    pub frequency: f64,
    /// Its part of its queue's GPU time, where 1 is all of it. A section that runs now and then counts
    /// for what it costs on average. Single-shots have none.
    pub share: Option<f64>,
    /// The time from its last run to the newest frame taken in: zero if it ran in that frame, and
    /// for single-shots.
    pub age: Duration,
    /// The time from its begin to its end on the recording thread.
    pub cpu: Option<Stats>,
    /// The time between its two timestamps.
    pub gpu: Option<Stats>,
    /// The mean GPU time that none of its children cover.
    pub gpu_self: Option<Duration>,
    /// All the bytes that its calls stated, over the GPU time of those calls.
    pub bytes_per_second: Option<f64>,
    /// Likewise for its items.
    pub items_per_second: Option<f64>,
    /// Its GPU time over its fact `pixels`.
    pub ns_per_pixel: Option<f64>,
    /// Its GPU time over its fact `invocations`.
    pub ns_per_invocation: Option<f64>,
    /// Under the layer, a line on what it is and what one call does. It may be empty.
    pub about: String,
    /// What a pass or a command is, under the layer. Users have it in the JSON.
    #[doc(hidden)]
    pub subject: Option<Box<Subject>>,
    /// Its shader invocations, if it asked for them.
    pub statistics: Option<PipelineStatistics>,
    /// Its facts by name, each as a mean for a frame in which it ran, with those of its children
    /// included. Frames in which a part of one is unknown are left out.
    pub facts: BTreeMap<String, f64>,
    /// Why its last run gave no time, if it should have given one. A CPU-only section has no GPU
    /// time and no cause.
    pub lost: Option<LossCause>,
    /// The sections nested in it, in recording order.
    pub children: Vec<SectionReport>,
}

impl SectionReport {
    /// The calls that the total of its GPU time covers.
    #[doc(hidden)]
    pub fn all_calls(&self) -> Option<f64> {
        let runs = self
            .gpu
            .map_or(0, |gpu| gpu.samples as u64)
            .saturating_add(self.untimed);
        (runs > 0).then(|| (self.calls * runs as f64).round())
    }
}

/// What a section times.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SectionKind {
    /// Work on a queue, and the recording of it.
    #[default]
    Gpu,
    /// Work on the CPU alone.
    Cpu,
    /// Time in which the CPU waits, from `wait_section`.
    Wait,
}

/// A section's shader invocations, each as a mean for a frame in which it ran. A compute family
/// counts no vertices or fragments.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct PipelineStatistics {
    /// Of vertex shaders.
    pub vertex_invocations: Option<f64>,
    /// Of fragment shaders.
    pub fragment_invocations: Option<f64>,
    /// Of compute shaders.
    pub compute_invocations: Option<f64>,
}

/// A name may have a row for each queue, and any of them may have the child that is sought.
pub(super) fn find<'a>(siblings: &'a [SectionReport], path: &[&str]) -> Option<&'a SectionReport> {
    let (name, rest) = path.split_first()?;
    let order = |section: &SectionReport| (section.kind as u8, section.queue);
    let named = siblings.iter().filter(|section| section.name == *name);
    let found = named.filter_map(|section| match rest {
        [] => Some((section, section)),
        _ => Some((find(&section.children, rest)?, section)),
    });
    let first = found.min_by_key(|&(found, through)| (order(found), order(through)));
    first.map(|(found, _)| found)
}
