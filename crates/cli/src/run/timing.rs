//! The flags on what the layer times, which `run` and `compare` share.

use std::path::Path;

use ash_profiler_core::activity::LayerOptions;

#[derive(clap::Args)]
pub struct Timing {
    /// Time each draw too, under its pipeline's name
    #[arg(long)]
    draws: bool,
    /// Keep passes, dispatches and copies from overlapping, so that each shows its own cost
    #[arg(long)]
    isolate: bool,
    /// Count each compute shader's flops, bytes and instructions, by line. It keeps the source that they embed
    #[arg(long)]
    pub count: bool,
}

impl Timing {
    /// For a run that we watch.
    pub fn options(&self, folder: &Path) -> LayerOptions {
        LayerOptions {
            folder: Some(folder.to_owned()),
            watched: true,
            draws: self.draws,
            isolate: self.isolate,
            count: self.count,
            ..LayerOptions::default()
        }
    }
}
