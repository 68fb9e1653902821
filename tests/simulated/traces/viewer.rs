//! Reads a trace file as a viewer does, with none of the library's definitions.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ash_profiler::{Profiler, Sink, SinkId};
use serde_json::Value;

#[derive(Clone, Copy, Debug)]
pub enum Format {
    #[cfg(feature = "perfetto")]
    Perfetto,
    #[cfg(feature = "chrome")]
    Chrome,
}

pub const FORMATS: &[Format] = &[
    #[cfg(feature = "perfetto")]
    Format::Perfetto,
    #[cfg(feature = "chrome")]
    Format::Chrome,
];

impl Format {
    pub fn create(self, path: &Path) -> io::Result<Box<dyn Sink>> {
        Ok(match self {
            #[cfg(feature = "perfetto")]
            Self::Perfetto => Box::new(ash_profiler::PerfettoSink::create(path)?),
            #[cfg(feature = "chrome")]
            Self::Chrome => Box::new(ash_profiler::ChromeSink::create(path)?),
        })
    }

    pub fn attach(self, profiler: &Profiler, path: &Path) -> SinkId {
        match self {
            #[cfg(feature = "perfetto")]
            Self::Perfetto => profiler.attach(ash_profiler::PerfettoSink::create(path).unwrap()),
            #[cfg(feature = "chrome")]
            Self::Chrome => profiler.attach(ash_profiler::ChromeSink::create(path).unwrap()),
        }
    }

    pub fn read(self, path: &Path) -> Trace {
        self.read_after(path, false)
    }

    /// Allows what viewers allow at the end of a file: half a packet, or no closing bracket.
    pub fn read_killed(self, path: &Path) -> Trace {
        self.read_after(path, true)
    }

    fn read_after(self, path: &Path, killed: bool) -> Trace {
        eprintln!("reading a trace in the format {self:?}");
        let json = match self {
            #[cfg(feature = "perfetto")]
            Self::Perfetto => decode_perfetto(path, killed),
            #[cfg(feature = "chrome")]
            Self::Chrome => {
                let mut json = std::fs::read(path).unwrap();
                if killed && json.trim_ascii_end().ends_with(b"}") {
                    json.push(b']');
                }
                json
            }
        };
        Trace::new(&serde_json::from_slice::<Vec<Value>>(&json).unwrap())
    }
}

#[cfg(feature = "perfetto")]
fn decode_perfetto(path: &Path, killed: bool) -> Vec<u8> {
    const SET_UP: &str = "this test needs Perfetto's schema: run scripts/test, or `python3 -m pip \
        install --target target/python -r tests/simulated/traces/requirements.txt`";
    let output = std::process::Command::new("python3")
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .env("PYTHONPATH", "target/python")
        .arg("tests/simulated/traces/decode_perfetto.py")
        .arg(path)
        .args(killed.then_some("--killed"))
        .output()
        .expect(SET_UP);
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(!errors.contains("ModuleNotFoundError"), "{SET_UP}");
    assert!(output.status.success(), "{errors}");
    output.stdout
}

/// A path for a trace, in a folder that goes when the first value is dropped.
pub fn scratch() -> (tempfile::TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("trace");
    (folder, path)
}

#[derive(Clone, Debug)]
pub struct Slice {
    pub track: String,
    pub name: String,
    pub start: Duration,
    pub end: Duration,
    /// The whole event, for its category, arguments and flow.
    pub event: Value,
}

pub struct Trace {
    /// In order of start, outer before inner.
    pub slices: Vec<Slice>,
    counters: Vec<(String, Duration, f64)>,
}

impl Trace {
    fn new(events: &[Value]) -> Self {
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let time =
            |value: &Value| Duration::from_nanos((value.as_f64().unwrap() * 1e3).round() as u64);
        let of_kind = |kind| events.iter().filter(move |event| event["ph"] == kind);

        let tracks: HashMap<_, _> = of_kind("M")
            .filter(|event| event["name"] == "thread_name")
            .map(|event| (&event["tid"], text(&event["args"]["name"])))
            .collect();
        let slices = of_kind("X").map(|event| Slice {
            track: tracks[&event["tid"]].clone(),
            name: text(&event["name"]),
            start: time(&event["ts"]),
            end: time(&event["ts"]) + time(&event["dur"]),
            event: event.clone(),
        });
        let counters = of_kind("C").map(|event| {
            let value = event["args"]["value"].as_f64().unwrap();
            (text(&event["name"]), time(&event["ts"]), value)
        });
        let mut trace = Self {
            slices: slices.collect(),
            counters: counters.collect(),
        };
        trace
            .slices
            .sort_by_key(|it| (it.start, std::cmp::Reverse(it.end)));
        trace.counters.sort_by_key(|&(_, time, _)| time);
        trace.assert_slices_nest();
        trace
    }

    fn assert_slices_nest(&self) {
        let mut stacks = HashMap::<_, Vec<Duration>>::new();
        for slice in &self.slices {
            let ends = stacks.entry(&slice.event["tid"]).or_default();
            ends.retain(|&end| end > slice.start);
            let nests = ends.last().is_none_or(|&end| slice.end <= end);
            assert!(nests, "{slice:?} overlaps another on its track");
            ends.push(slice.end);
        }
    }

    /// The name, start and end of each slice on a track.
    pub fn on(&self, track: &str) -> Vec<(&str, Duration, Duration)> {
        let slices = self.slices.iter().filter(|slice| slice.track == track);
        slices.map(|it| (&*it.name, it.start, it.end)).collect()
    }

    /// The names of the tracks that have slices, in alphabetical order.
    pub fn tracks(&self) -> Vec<&str> {
        let mut tracks: Vec<_> = self.slices.iter().map(|slice| &*slice.track).collect();
        tracks.sort_unstable();
        tracks.dedup();
        tracks
    }

    #[track_caller]
    pub fn first(&self, name: &str) -> &Slice {
        self.slices.iter().find(|slice| slice.name == name).unwrap()
    }

    pub fn counter(&self, name: &str) -> Vec<(Duration, f64)> {
        let values = self.counters.iter().filter(|(counter, ..)| counter == name);
        values.map(|&(_, time, value)| (time, value)).collect()
    }

    /// The slices at the two ends of each flow.
    pub fn flows(&self) -> Vec<(&Slice, &Slice)> {
        let with = |key| self.slices.iter().filter(move |it| it.event[key] == true);
        let ends: HashMap<_, _> = with("flow_in")
            .map(|it| (&it.event["bind_id"], it))
            .collect();
        assert_eq!(with("flow_out").count(), ends.len());
        with("flow_out")
            .map(|it| (it, ends[&it.event["bind_id"]]))
            .collect()
    }
}
