//! What the layer is told, through the program's environment.

use std::ffi::OsString;
use std::path::Path;

// The flags that `run` and `compare` share.
#[derive(clap::Args)]
pub struct Timing {
    /// What ends a frame [default: the first of these that the program has]
    #[arg(long, value_name = "SIGN", value_parser = ["present", "label", "submit"])]
    frame_end: Option<String>,
    /// Time each draw too, under its pipeline's name
    #[arg(long)]
    draws: bool,
    /// Keep passes, dispatches and copies from overlapping, so that each shows its own cost
    #[arg(long)]
    isolate: bool,
}

pub struct Settings<'a> {
    pub folder: &'a Path,
    /// We read the folder as the program runs, and do the talking.
    pub watched: bool,
    /// The socket on which to ask for turns.
    pub turns: Option<&'a Path>,
    pub frames: Option<u64>,
    pub timing: &'a Timing,
    pub statistics: bool,
}

impl Settings<'_> {
    /// An empty one is unset, whatever our own environment has.
    pub fn variables(&self) -> [(&'static str, OsString); 8] {
        let switch = |on| OsString::from(if on { "1" } else { "" });
        let turns = self.turns.map(OsString::from);
        let frames = self.frames.map(|frames| frames.to_string());
        let frame_end = self.timing.frame_end.clone();
        [
            ("ASH_PROFILER_FOLDER", self.folder.into()),
            ("ASH_PROFILER_WATCHED", switch(self.watched)),
            ("ASH_PROFILER_TURNS", turns.unwrap_or_default()),
            ("ASH_PROFILER_FRAMES", frames.unwrap_or_default().into()),
            (
                "ASH_PROFILER_FRAME_END",
                frame_end.unwrap_or_default().into(),
            ),
            ("ASH_PROFILER_DRAWS", switch(self.timing.draws)),
            ("ASH_PROFILER_ISOLATE", switch(self.timing.isolate)),
            ("ASH_PROFILER_STATISTICS", switch(self.statistics)),
        ]
    }
}
