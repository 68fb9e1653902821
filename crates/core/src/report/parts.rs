//! The parts of a run that are unlike the rest, and are summed up apart.

use std::time::Duration;

use super::{SectionReport, Stats};
use crate::model::Allocations;

/// A run with fewer steps than this has only totals.
pub const FEW_STEPS: u64 = 5;

/// The start of a run: its loading, and the frames with first uses.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct WarmUp {
    /// It may be 0, as loading comes before the first frame.
    pub frames: u64,
    /// Whether the rest of the report is without it.
    pub is_left_out: bool,
    /// How long it took.
    pub time: Duration,
    /// How much of that the GPU worked, if all its work was timed.
    pub gpu_work: Option<Duration>,
    /// The work of the busiest thread in its frames, where that is measured.
    pub cpu_work: Option<Duration>,
    /// Its pipeline compiles.
    pub compiles: u64,
    /// Their time, summed over all threads.
    pub compile_time: Duration,
    /// Its copies and updates of buffers and images, under the layer.
    pub uploads: u64,
    /// Their GPU time.
    pub upload_time: Duration,
    /// Their bytes, if all are known.
    pub upload_bytes: Option<u64>,
    /// Its allocations of device memory, under the layer.
    pub allocations: Allocations,
}

/// The steps that run the same kernels, or nearly so.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct StepKind {
    /// The number of the first of them.
    pub first: u64,
    /// How many they are.
    pub steps: u64,
    /// How long each took.
    pub interval: Option<Stats>,
    /// The time in each in which any queue worked.
    pub gpu: Option<Stats>,
    /// Their own tree.
    pub sections: Vec<SectionReport>,
}
