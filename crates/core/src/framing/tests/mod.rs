//! Programs that are made up, and written and read as the layer's recordings are.

mod files;
mod frames;
mod hitches;
mod live;
mod memory;
mod pauses;
mod program;
mod rows;
mod steps;
mod times;
mod trees;
mod twins;
mod verdicts;
mod warm_up;

use self::program::{GPU_ZERO, Program};
use crate::activity::entries::{self, What};
use crate::analysis::FoundWarmUp;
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
    warm_up: FoundWarmUp,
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

    /// Checks that its text has these words, wherever the lines break.
    #[track_caller]
    fn says(&self, words: &str) -> &Self {
        assert!(
            self.words().contains(words),
            "{words:?} is not in\n{}",
            self.report
        );
        self
    }

    #[track_caller]
    fn never_says(&self, words: &str) -> &Self {
        assert!(
            !self.words().contains(words),
            "{words:?} is in\n{}",
            self.report
        );
        self
    }

    fn words(&self) -> String {
        Vec::from_iter(self.report.to_string().split_whitespace()).join(" ")
    }

    fn losses(&self) -> Vec<(LossCause, u64)> {
        Vec::from_iter(self.report.lost.iter().map(|it| (it.cause, it.count)))
    }
}
