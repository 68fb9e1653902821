//! How the GPU and the CPU spent their time, which only the layer can see.

use std::ops::Range;

use smallvec::SmallVec;

use super::{Allocations, ThreadInfo, Time};

/// Why the GPU had nothing to do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum IdleCause {
    /// The program was waiting in an acquire or a present, and had not submitted its next work yet.
    Display,
    /// The program had not submitted its next work yet, for any other reason.
    #[default]
    NothingSubmitted,
    /// The next work was submitted, and waited for a semaphore.
    Semaphore,
    /// The next work was submitted, and the driver had not started it yet.
    Starting,
}

impl IdleCause {
    #[doc(hidden)]
    pub const ALL: [Self; 4] = [
        Self::Display,
        Self::NothingSubmitted,
        Self::Semaphore,
        Self::Starting,
    ];

    /// The cause in a few words.
    pub const fn words(self) -> &'static str {
        match self {
            Self::Display => "waiting for the display",
            Self::NothingSubmitted => "nothing submitted",
            Self::Semaphore => "waiting for a semaphore",
            Self::Starting => "starting a submit",
        }
    }
}

/// Nanoseconds for each [`IdleCause`], in the order in which timelines draw them.
pub type IdleTimes = [u64; IdleCause::ALL.len()];

/// Command buffers that were submitted together, and that the GPU ran without a break.
#[derive(Clone, Debug, PartialEq)]
pub struct Batch {
    pub queue: u8,
    /// An index into the list of threads beside it.
    pub thread: u32,
    /// The call that submitted it.
    pub submit: Range<u64>,
    /// As for a call.
    pub gpu_begin: i64,
    pub gpu: Time,
    pub waits_for_semaphore: bool,
    /// How long all queues had been idle when it began.
    pub idle_before: IdleTimes,
}

impl Batch {
    /// The idle time before it, by cause, if it began at `begin` on some timeline.
    pub(super) fn idle_stretches(
        &self,
        begin: i64,
    ) -> impl Iterator<Item = (IdleCause, Range<i64>)> {
        let mut end =
            (self.idle_before.iter()).fold(begin, |time, &it| time.saturating_sub_unsigned(it));
        let times = IdleCause::ALL.into_iter().zip(self.idle_before);
        times
            .filter(|&(_, time)| time > 0)
            .map(move |(cause, time)| {
                let start = end;
                end = start.saturating_add_unsigned(time);
                (cause, start..end)
            })
    }
}

/// The work of one frame.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Usage {
    /// How many baselines the user had taken when the frame ended.
    pub baselines: u64,
    /// The time in which some queue is known to have worked on it.
    pub gpu_work: u64,
    /// The most that this can have been. It is larger if the queues' clocks can't be lined up, and
    /// `None` if some work was not timed.
    pub gpu_work_at_most: Option<u64>,
    /// `--every` has left it untimed, or a part of it.
    pub is_skipped: bool,
    /// About how much of its work is the layer's timestamps.
    pub timestamps: u64,
    /// Before its batches, if that is known.
    pub gpu_idle: Option<IdleTimes>,
    /// The CPU time that each thread spent outside waits, if that was measured.
    pub threads: Option<SmallVec<[(ThreadInfo, u64); 2]>>,
    /// The part of the interval in which some thread was in a submit, or waited for the GPU or the display.
    pub waited: u64,
    /// Those that ended in its interval.
    pub allocations: Allocations,
    /// It is the same for all frames that run the same passes and kernels.
    pub kind: u64,
}

impl Usage {
    /// That of the busiest thread.
    pub fn cpu_work(&self) -> Option<u64> {
        let threads = self.threads.as_ref()?.iter();
        Some(threads.map(|&(_, work)| work).max().unwrap_or(0))
    }
}
