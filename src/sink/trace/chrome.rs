//! Chrome's trace event format: a JSON array with one event a line.

use std::ops::Range;
use std::path::Path;
use std::{fmt, io, process};

use serde::Serialize;
use serde_json::json;

use super::encoder::{Encoder, Lane, Slice, Track, process_name};
use super::file::TraceFile;
use super::layout::Layout;
use crate::sink::{Event, Sink};

/// A [`Sink`] that streams a trace in Chrome's JSON format, which many tools read.
pub struct ChromeSink {
    layout: Layout,
    lines: Lines,
}

impl ChromeSink {
    /// Creates the file, or empties it if it exists. Such files usually end in `.json`.
    ///
    /// # Errors
    ///
    /// If the file can't be created. The message names the path.
    pub fn create(path: impl AsRef<Path>) -> io::Result<Self> {
        let mut lines = Lines {
            file: TraceFile::create(path.as_ref(), b"\n]\n")?,
            pid: process::id(),
            separator: b"[\n",
        };
        lines.metadata(0, "process_name", json!({ "name": process_name() }));
        let layout = Layout::default();
        Ok(Self { layout, lines })
    }
}

impl Sink for ChromeSink {
    fn write(&mut self, event: &Event<'_>) -> io::Result<()> {
        self.layout.write(&mut self.lines, event);
        self.lines.file.flush_if_full()
    }

    fn flush(&mut self) -> io::Result<()> {
        self.lines.file.flush()
    }
}

impl fmt::Debug for ChromeSink {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("ChromeSink").finish_non_exhaustive()
    }
}

struct Lines {
    file: TraceFile,
    pid: u32,
    /// What goes before the next line.
    separator: &'static [u8],
}

impl Lines {
    fn push(&mut self, line: &impl Serialize) {
        self.file.buffer.extend_from_slice(self.separator);
        self.separator = b",\n";
        serde_json::to_writer(&mut self.file.buffer, line).expect("a Vec has room for any line");
    }

    fn metadata(&mut self, lane: u64, name: &str, args: serde_json::Value) {
        self.push(&json!({ "ph": "M", "name": name, "pid": self.pid, "tid": lane, "args": args }));
    }
}

/// The format has only threads to put slices on, so each lane poses as one.
impl Encoder for Lines {
    fn lane(&mut self, lane: &Lane<'_>) {
        let rank = match lane.track {
            Track::Frames => 0,
            Track::Thread(_) => 1,
            Track::Queue(_) => 2,
            Track::Compiles => 3,
            Track::Async(_) => 4,
            Track::Timeline => 5,
            Track::Counter(_) => return,
        };
        self.metadata(lane.id, "thread_name", json!({ "name": lane.name }));
        self.metadata(lane.id, "thread_sort_index", json!({ "sort_index": rank }));
    }

    fn begin(&mut self, lane: u64, time: &Range<u64>, slice: &Slice<'_>) {
        let args = Args {
            frame: slice.frame,
            thread: slice.thread,
            cache_hit: slice.cache_hit,
        };
        self.push(&CompleteEvent {
            ph: "X",
            name: slice.name,
            cat: slice.category,
            pid: self.pid,
            tid: lane,
            ts: micros(time.start),
            dur: micros(time.end - time.start),
            bind_id: slice.flow_out.or(slice.flow_in),
            flow_out: slice.flow_out.map(|_| true),
            flow_in: slice.flow_in.map(|_| true),
            args: (args != Args::default()).then_some(args),
        });
    }

    /// A slice's one line already has its length.
    fn end(&mut self, _lane: u64, _time: u64) {}

    fn counter(&mut self, _lane: u64, name: &str, time: u64, value: f64) {
        self.push(&json!({
            "ph": "C", "name": name, "pid": self.pid, "tid": 0, "ts": micros(time),
            "args": { "value": value },
        }));
    }
}

fn micros(nanos: u64) -> f64 {
    nanos as f64 / 1e3
}

#[derive(Serialize)]
struct CompleteEvent<'a> {
    ph: &'static str,
    name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    cat: Option<&'a str>,
    pid: u32,
    tid: u64,
    ts: f64,
    dur: f64,
    /// Flows of this kind name their slices. The older kind, with events of its own, attaches to
    /// whichever slice is innermost at that time.
    #[serde(skip_serializing_if = "Option::is_none")]
    bind_id: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    flow_out: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    flow_in: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    args: Option<Args<'a>>,
}

#[derive(Default, PartialEq, Serialize)]
struct Args<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    frame: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    thread: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cache_hit: Option<bool>,
}
