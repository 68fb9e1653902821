//! The flags for running two commands.

use std::time::Duration;

use crate::run::Timing;
use crate::time::parse_time;

const DEFAULT_FRAMES: u64 = 200;

#[derive(clap::Args)]
pub struct Flags {
    /// How often to start both programs; three or more give a verdict
    #[arg(long, value_name = "N", default_value_t = 10)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    pub(super) rounds: u32,
    /// The frames in each round [default: 200, or fewer if the programs end by themselves]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    pub(super) frames: Option<u64>,
    /// Run one program at a time, for those that can't share a GPU's memory; it is less exact
    #[arg(long)]
    pub(super) one_after_another: bool,
    /// Give up on a program that goes this long without a frame
    #[arg(long, value_name = "TIME", value_parser = parse_time, default_value = "60s")]
    pub(super) timeout: Duration,
    #[command(flatten)]
    pub(super) timing: Timing,
}

impl Flags {
    pub(super) fn frame_limit(&self) -> u64 {
        self.frames.unwrap_or(DEFAULT_FRAMES)
    }
}
