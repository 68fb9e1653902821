//! The builder's settings, their defaults and their ranges.

use std::time::Duration;

/// By default, a frame's results are first read when this many more frames have ended.
pub const FRAME_DELAY: u32 = 4;

/// Programs that follow the safety contract rely on this much, so it can only be raised.
const MIN_SUBMIT_DEADLINE: u32 = 4;

#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the builder documents them")]
pub struct Settings {
    pub debug_labels: bool,
    pub host_query_reset: bool,
    pub calibrated_timestamps: bool,
    pub pipeline_creation_feedback: bool,
    pub pipeline_statistics: bool,
    pub cpu_times: bool,
    pub frame_delay: u32,
    pub submit_deadline: u32,
    pub window: usize,
    pub max_age: Duration,
    pub max_sections_per_frame: usize,
    pub max_depth: usize,
    pub max_nodes: usize,
    pub max_pending_frames: usize,
    pub max_pending_single_shots: usize,
    pub max_name_bytes: usize,
    pub hitch_factor: f64,
    pub hitch_min_excess: Duration,
    /// The first frame can be far the slowest, and has no interval to hold its GPU work against.
    pub verdict_skips_first_frame: bool,
    /// Nobody will ask for the window, as when a file is read, so less needs to be kept.
    pub whole_run_only: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            debug_labels: false,
            host_query_reset: false,
            calibrated_timestamps: false,
            pipeline_creation_feedback: false,
            pipeline_statistics: false,
            cpu_times: true,
            frame_delay: FRAME_DELAY,
            submit_deadline: MIN_SUBMIT_DEADLINE,
            window: 128,
            max_age: Duration::from_secs(60),
            max_sections_per_frame: 100_000,
            max_depth: 256,
            max_nodes: 65_536,
            max_pending_frames: 64,
            max_pending_single_shots: 1024,
            max_name_bytes: 1024,
            hitch_factor: 2.0,
            hitch_min_excess: Duration::from_millis(4),
            verdict_skips_first_frame: true,
            whole_run_only: false,
        }
    }
}

impl Settings {
    /// The error has the first setting that is out of range, and what it has to be.
    pub fn check(&self) -> Result<(), (&'static str, &'static str)> {
        // Calls and nodes are indexed with 32 bits, with up to 64 queries to a call.
        let indexable = |count: usize| (1..=50_000_000).contains(&count);
        let rules = [
            (self.window > 0, "window", "at least 1 frame"),
            (
                self.submit_deadline >= MIN_SUBMIT_DEADLINE,
                "submit_deadline",
                "at least 4 frames",
            ),
            (
                self.max_pending_frames > self.frame_delay as usize,
                "max_pending_frames",
                "greater than `frame_delay`",
            ),
            (
                indexable(self.max_sections_per_frame),
                "max_sections_per_frame",
                "from 1 to 50,000,000",
            ),
            (
                indexable(self.max_nodes),
                "max_nodes",
                "from 1 to 50,000,000",
            ),
            // A report is a nested tree, which is printed, cloned and dropped by recursion.
            (
                (1..=1024).contains(&self.max_depth),
                "max_depth",
                "from 1 to 1,024",
            ),
            (
                self.max_pending_single_shots > 0,
                "max_pending_single_shots",
                "at least 1",
            ),
            (
                (1..=usize::from(u16::MAX)).contains(&self.max_name_bytes),
                "max_name_bytes",
                "from 1 to 65,535",
            ),
            (
                self.hitch_factor > 1.0,
                "hitch_threshold",
                "given a factor greater than 1",
            ),
        ];
        match rules.into_iter().find(|&(holds, ..)| !holds) {
            Some((_, setting, requirement)) => Err((setting, requirement)),
            None => Ok(()),
        }
    }
}
