//! The flags for running commands.

use std::time::Duration;

use crate::run::Timing;
use crate::time::parse_time;

#[derive(clap::Args)]
pub struct Flags {
    /// How often to start the programs; three or more give a verdict [default: until it is clear]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub(super) rounds: Option<u32>,
    /// Start no round after this long, once there are three [default: 60s, but 15 rounds at least]
    #[arg(long, value_name = "TIME", value_parser = parse_time, conflicts_with = "rounds")]
    pub(super) max_time: Option<Duration>,
    /// The frames in each round [default: 200, or a whole run of a program without presents]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    pub(super) frames: Option<u64>,
    /// Run each program until it ends by itself, however long that takes
    #[arg(long, conflicts_with = "frames")]
    pub(super) to_end: bool,
    /// Also compare the shaders' registers and spills, if the driver tells them
    #[arg(long)]
    pub(super) shaders: bool,
    /// Run one program at a time, for those that can't share a GPU's memory; it is less exact
    #[arg(long)]
    pub(super) one_after_another: bool,
    /// Give up on a program that goes this long without a frame
    #[arg(long, value_name = "TIME", value_parser = parse_time, default_value = "60s")]
    pub(super) timeout: Duration,
    #[command(flatten)]
    pub(super) timing: Timing,
}
