//! Programs that are made up, and written and read as the layer's recordings are.

mod files;
mod frames;
mod program;
mod times;
mod trees;

use self::program::{GPU_ZERO, Program};
use crate::activity::entries::{self, What};
use crate::model::{FrameEnd, FrameRecord, LossCause, Record};
use crate::report::Report;

const US: u64 = 1000;
const MS: u64 = 1000 * US;

/// What a reader makes of a program.
struct Read {
    frames: Vec<FrameRecord>,
    single_shots: usize,
    end: FrameEnd,
    report: Report,
}

impl Read {
    fn summary(&self) -> (FrameEnd, usize, usize) {
        (self.end, self.frames.len(), self.single_shots)
    }

    fn intervals(&self) -> Vec<u64> {
        Vec::from_iter(self.frames.iter().filter_map(|it| Some(it.end - it.start?)))
    }

    /// The samples and the mean GPU time of a section.
    #[track_caller]
    fn gpu(&self, path: &[&str]) -> Option<(usize, u64)> {
        let section = self.report.section(path);
        let stats = section
            .unwrap_or_else(|| panic!("no {path:?} in\n{}", self.report))
            .gpu?;
        Some((stats.samples, stats.mean.as_nanos() as u64))
    }

    fn losses(&self) -> Vec<(LossCause, u64)> {
        Vec::from_iter(self.report.lost.iter().map(|it| (it.cause, it.count)))
    }
}
