//! The settings, which come from the environment.

use std::env;
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

/// What ends a frame. A later one is a better sign than an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FrameEnd {
    Submit,
    Label,
    Present,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Where recordings go.
    pub folder: PathBuf,
    /// `ash-profiler run` is reading that folder, and does the talking.
    pub watched: bool,
    /// The socket on which `ash-profiler compare` gives out turns.
    pub turns: Option<PathBuf>,
    pub frames: Option<u64>,
    pub frame_end: Option<FrameEnd>,
    pub draws: bool,
    pub isolate: bool,
    pub statistics: bool,
}

impl Options {
    pub fn from_environment() -> Self {
        let switch =
            |name| env::var_os(name).is_some_and(|value| !value.is_empty() && value != "0");
        let path = |name| {
            Some(PathBuf::from(
                env::var_os(name).filter(|it| !it.is_empty())?,
            ))
        };
        let folder = path("ASH_PROFILER_FOLDER").unwrap_or(".".into());
        let mut options = Self {
            // The program may change its directory.
            folder: std::path::absolute(&folder).unwrap_or(folder),
            watched: switch("ASH_PROFILER_WATCHED"),
            turns: path("ASH_PROFILER_TURNS"),
            draws: switch("ASH_PROFILER_DRAWS"),
            isolate: switch("ASH_PROFILER_ISOLATE"),
            statistics: switch("ASH_PROFILER_STATISTICS"),
            ..Self::default()
        };
        options.frames = options.parse("ASH_PROFILER_FRAMES", "a number above 0", |text| {
            text.parse().ok().filter(|&frames| frames > 0)
        });
        let choices = "present, label or submit";
        options.frame_end = options.parse("ASH_PROFILER_FRAME_END", choices, |text| match text {
            "present" => Some(FrameEnd::Present),
            "label" => Some(FrameEnd::Label),
            "submit" => Some(FrameEnd::Submit),
            _ => None,
        });
        options
    }

    fn parse<T>(&self, name: &str, wanted: &str, parse: fn(&str) -> Option<T>) -> Option<T> {
        let text = env::var_os(name).filter(|text| !text.is_empty())?;
        let value = text.to_str().and_then(parse);
        if value.is_none() {
            self.warn(&format!("{name} is ignored: it must be {wanted}"));
        }
        value
    }

    /// Tells the user, through `run` if it is there.
    pub fn warn(&self, message: &str) {
        let line = format!("{}\n", message.replace('\n', " "));
        if !(self.watched && self.append("warnings", &line)) {
            _ = write!(std::io::stderr(), "ash-profiler: {line}");
        }
    }

    /// Lets `run` tell a program that did no GPU work from a layer that never loaded.
    pub fn announce(&self) {
        if self.watched {
            self.append("loaded", "");
        }
    }

    fn append(&self, name: &str, text: &str) -> bool {
        let file = File::options()
            .append(true)
            .create(true)
            .open(self.folder.join(name));
        file.and_then(|mut file| file.write_all(text.as_bytes()))
            .is_ok()
    }
}
