//! What the layer is told, through the program's environment.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use super::tag::Tag;
use crate::model::FrameEnd;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct LayerOptions {
    /// Where recordings go.
    pub folder: Option<PathBuf>,
    /// The command is reading that folder, and does the talking.
    pub watched: bool,
    /// The socket on which `compare` gives out turns.
    pub turns: Option<PathBuf>,
    pub frames: Option<u64>,
    /// Time only one frame in this many.
    pub every: Option<u64>,
    pub start_after: Option<Duration>,
    pub duration: Option<Duration>,
    pub frame_end: Option<FrameEnd>,
    pub draws: bool,
    pub isolate: bool,
    pub statistics: bool,
    /// Keep the shaders' code, and what the driver tells of their machine code.
    pub shaders: bool,
    /// Count what kernels do.
    pub count: bool,
    /// By a device's name: its [`Peaks`](crate::model::Peaks), with spaces between them.
    pub peaks: Vec<Tag>,
    /// What the user says of the run.
    pub tags: Vec<Tag>,
}

impl LayerOptions {
    fn by_variable(&mut self) -> [(&'static str, &mut dyn Value); 15] {
        [
            ("ASH_PROFILER_FOLDER", &mut self.folder),
            ("ASH_PROFILER_WATCHED", &mut self.watched),
            ("ASH_PROFILER_TURNS", &mut self.turns),
            ("ASH_PROFILER_FRAMES", &mut self.frames),
            ("ASH_PROFILER_EVERY", &mut self.every),
            ("ASH_PROFILER_START_AFTER", &mut self.start_after),
            ("ASH_PROFILER_DURATION", &mut self.duration),
            ("ASH_PROFILER_FRAME_END", &mut self.frame_end),
            ("ASH_PROFILER_DRAWS", &mut self.draws),
            ("ASH_PROFILER_ISOLATE", &mut self.isolate),
            ("ASH_PROFILER_STATISTICS", &mut self.statistics),
            ("ASH_PROFILER_SHADERS", &mut self.shaders),
            ("ASH_PROFILER_COUNT", &mut self.count),
            ("ASH_PROFILER_PEAKS", &mut self.peaks),
            ("ASH_PROFILER_TAGS", &mut self.tags),
        ]
    }

    /// [`every`](Self::every), if that leaves any frame untimed.
    pub fn sampled(&self) -> Option<u64> {
        self.every.filter(|&every| every > 1)
    }

    pub fn peaks_of(&self, device: &str) -> Vec<f64> {
        let mut named = self.peaks.iter().filter(|it| it.key == device);
        let words = named.next().into_iter().flat_map(|it| it.value.split(' '));
        words.map_while(|it| it.parse().ok()).collect()
    }

    /// An empty one counts as unset, whatever the program would inherit.
    pub fn variables(mut self) -> [(&'static str, OsString); 15] {
        self.by_variable()
            .map(|(name, value)| (name, value.get().unwrap_or_default()))
    }

    /// Also gives a sentence on each variable that is ignored.
    pub fn from_variables(get: impl Fn(&str) -> Option<OsString>) -> (Self, Vec<String>) {
        let (mut options, mut warnings) = (Self::default(), Vec::new());
        for (name, value) in options.by_variable() {
            if let Some(Err(wanted)) = get(name)
                .filter(|it| !it.is_empty())
                .map(|it| value.set(it))
            {
                warnings.push(format!("{name} is ignored: it must be {wanted}"));
            }
        }
        (options, warnings)
    }
}

trait Value {
    fn get(&self) -> Option<OsString>;
    /// The error says what it must be.
    fn set(&mut self, text: OsString) -> Result<(), &'static str>;
}

impl Value for bool {
    fn get(&self) -> Option<OsString> {
        self.then(|| "1".into())
    }

    fn set(&mut self, text: OsString) -> Result<(), &'static str> {
        *self = text != "0";
        Ok(())
    }
}

impl Value for Option<PathBuf> {
    fn get(&self) -> Option<OsString> {
        self.clone().map(Into::into)
    }

    fn set(&mut self, text: OsString) -> Result<(), &'static str> {
        *self = Some(text.into());
        Ok(())
    }
}

impl Value for Option<u64> {
    fn get(&self) -> Option<OsString> {
        self.map(|number| number.to_string().into())
    }

    fn set(&mut self, text: OsString) -> Result<(), &'static str> {
        *self = text
            .to_str()
            .and_then(|it| it.parse().ok())
            .filter(|&it| it > 0);
        self.map(drop).ok_or("a number above 0")
    }
}

impl Value for Option<Duration> {
    fn get(&self) -> Option<OsString> {
        self.map(|time| format!("{}s", time.as_secs_f64()).into())
    }

    fn set(&mut self, text: OsString) -> Result<(), &'static str> {
        let in_unit = |(unit, per_second): (&str, f64)| {
            let number: f64 = text.to_str()?.strip_suffix(unit)?.parse().ok()?;
            Duration::try_from_secs_f64(number / per_second).ok()
        };
        *self = [("ms", 1e3), ("s", 1.0)].into_iter().find_map(in_unit);
        self.map(drop).ok_or("a time such as 10s or 500ms")
    }
}

impl Value for Option<FrameEnd> {
    fn get(&self) -> Option<OsString> {
        self.map(|end| end.name().into())
    }

    fn set(&mut self, text: OsString) -> Result<(), &'static str> {
        *self = text.to_str().and_then(FrameEnd::sign_named);
        self.map(drop)
            .ok_or("present, marker, label, wait or submit")
    }
}

/// Commas lie between them, so a comma or a percent sign within one is escaped as in a URL.
impl Value for Vec<Tag> {
    fn get(&self) -> Option<OsString> {
        let escaped = |tag: &Tag| {
            format!("{}={}", tag.key, tag.value)
                .replace('%', "%25")
                .replace(',', "%2C")
        };
        Some(Vec::from_iter(self.iter().map(escaped)).join(",").into())
    }

    fn set(&mut self, text: OsString) -> Result<(), &'static str> {
        let tag = |text: &str| text.replace("%2C", ",").replace("%25", "%").parse().ok();
        let tags: Option<Self> = text
            .to_str()
            .and_then(|text| text.split(',').map(tag).collect());
        *self = tags
            .filter(|tags| tags.len() <= Tag::MOST)
            .ok_or("up to 32 of KEY=VALUE, each of up to 1,024 bytes, with commas between them")?;
        Ok(())
    }
}

#[test]
fn options_come_back_from_their_variables_and_a_bad_one_is_named() {
    let options = LayerOptions {
        folder: Some("my files".into()),
        frames: Some(7),
        start_after: Some(Duration::from_millis(2500)),
        frame_end: Some(FrameEnd::Marker),
        isolate: true,
        tags: ["a=1,2", "b=%2C=", "c="]
            .map(|it| it.parse().unwrap())
            .into(),
        ..LayerOptions::default()
    };
    let mut variables = std::collections::HashMap::from(options.clone().variables());
    let read = LayerOptions::from_variables(|name| variables.get(name).cloned());
    assert_eq!(read, (options, vec![]));

    variables.insert("ASH_PROFILER_FRAMES", "0".into());
    let (read, warnings) = LayerOptions::from_variables(|name| variables.get(name).cloned());
    assert_eq!(read.frames, None);
    assert_eq!(
        warnings,
        ["ASH_PROFILER_FRAMES is ignored: it must be a number above 0"]
    );
}
