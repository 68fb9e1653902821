//! The file that a subcommand reads: a recording, or a report that was saved as JSON.

mod events;
mod frame_choice;
mod playback;
mod progress;

use std::fs::{self, File};
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ash_profiler::Report;
use ash_profiler_core::report::{BYTE_ORDER_MARK, read_json};

pub use self::frame_choice::{FrameChoice, FrameEndFlag};
pub use self::playback::{CUT, Playback, Purpose};

#[derive(clap::Args)]
pub struct Input {
    /// A recording (.ashprof), or a report that was saved as JSON
    pub file: PathBuf,
    #[command(flatten)]
    pub frames: FrameChoice,
}

pub enum Source {
    Recording(Box<Playback>),
    Saved(Box<Report>),
}

impl Input {
    pub fn open(&self, purpose: Purpose) -> Result<Source> {
        let file = &self.file;
        if !is_json(file) {
            let playback = Playback::open(file, self.frames.clone(), purpose)?;
            return Ok(Source::Recording(playback.into()));
        }
        ensure!(
            self.frames.is_all() && self.frames.ends.frame_end.is_none(),
            "{file:?} is a saved report, which has no single frames; --skip, --range and \
             --frame-end need a recording"
        );
        ensure!(
            self.frames.by.is_none(),
            "{file:?} is a saved report, whose rows are fixed; --by needs a recording"
        );
        let saved = || read_json(&fs::read(file)?).map_err(anyhow::Error::msg);
        let saved = saved().with_context(|| format!("cannot read {file:?}"))?;
        saved.warnings.iter().for_each(crate::terminal::warn);
        Ok(Source::Saved(saved.report.into()))
    }
}

impl Source {
    pub fn report(self) -> Result<Report> {
        match self {
            Self::Recording(mut playback) => playback.play(|_| Ok(())),
            Self::Saved(report) => Ok(*report),
        }
    }
}

/// A pipe can be read only once, so it is taken for a recording. What can't be read at all is left
/// to the recording's reader to explain.
pub fn is_json(path: &Path) -> bool {
    let start = || {
        let bytes = BufReader::new(File::open(path).ok()?).bytes();
        let mut bytes = bytes.map_while(Result::ok);
        bytes.find(|byte| !byte.is_ascii_whitespace() && !BYTE_ORDER_MARK.contains(byte))
    };
    path.is_file() && start() == Some(b'{')
}
