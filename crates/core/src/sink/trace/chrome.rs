//! Chrome's trace event format: a JSON array with one event a line.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::{fmt, io, process};

use serde::Serialize;
use serde_json::{Value, json};

use super::BUFFER_BYTES;
use super::encoder::{Encoder, Slice, Track};
use super::json_array::JsonArray;
use super::layout::Layout;
use crate::sink::output::program_name;
use crate::sink::{Event, Sink};

/// A [`Sink`] that streams a trace in Chrome's JSON format, which many tools read.
pub struct ChromeSink {
    layout: Layout,
    lines: Lines,
}

impl ChromeSink {
    /// Creates the file, or empties it if it exists; a pipe will do too. Such
    /// files usually end in `.json`.
    ///
    /// # Errors
    ///
    /// If the file can't be written, or another sink is still writing it. The message names the path.
    pub fn create(path: impl AsRef<Path>) -> io::Result<Self> {
        Self::create_for(path.as_ref(), program_name())
    }

    /// Likewise, for another program than the one that is running.
    fn create_for(path: &Path, program: String) -> io::Result<Self> {
        let pid = process::id();
        let process = metadata(pid, 0, "process_name", json!({ "name": program }));
        let array = JsonArray::create(path, &process)?;
        let lines = Lines { array, pid };
        let layout = Layout::default();
        Ok(Self { layout, lines })
    }
}

impl Sink for ChromeSink {
    fn write(&mut self, event: &Event<'_>) -> io::Result<()> {
        self.layout.write(&mut self.lines, event);
        if self.lines.array.pending_bytes() < BUFFER_BYTES {
            return Ok(());
        }
        self.flush()
    }

    fn flush(&mut self) -> io::Result<()> {
        self.lines.array.flush()
    }

    fn finish(&mut self) -> io::Result<()> {
        self.lines.array.finish()
    }
}

impl fmt::Debug for ChromeSink {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("ChromeSink").finish_non_exhaustive()
    }
}

struct Lines {
    array: JsonArray,
    pid: u32,
}

fn metadata(pid: u32, row: u64, name: &str, args: Value) -> Value {
    json!({ "ph": "M", "name": name, "pid": pid, "tid": row, "args": args })
}

/// The format has only threads to put slices on, so each row poses as one.
impl Encoder for Lines {
    fn row(&mut self, row: u64, track: &Track, number: u64) {
        let rank = match track {
            Track::Frames => 0,
            Track::Thread(_) => 1,
            Track::Queue(_) | Track::Idle => 2,
            Track::Compiles => 3,
            Track::Async(_) => 4,
            Track::Timeline => 5,
            Track::Counter(_) => return,
        };
        for (name, args) in [
            ("thread_name", json!({ "name": track.row_name(number) })),
            ("thread_sort_index", json!({ "sort_index": rank })),
        ] {
            self.array.push(&metadata(self.pid, row, name, args));
        }
    }

    fn begin(&mut self, row: u64, time: &Range<u64>, slice: &Slice<'_>) {
        let args = Args {
            frame: slice.frame,
            thread: slice.thread,
            cache_hit: slice.cache_hit,
            facts: slice.fact_arguments().collect(),
        };
        self.array.push(&CompleteEvent {
            ph: "X",
            name: slice.name,
            cat: slice.category,
            pid: self.pid,
            tid: row,
            ts: micros(time.start),
            dur: micros(time.end - time.start),
            bind_id: slice.flow_out.or(slice.flow_in),
            flow_out: slice.flow_out.map(|_| true),
            flow_in: slice.flow_in.map(|_| true),
            args: (args != Args::default()).then_some(args),
        });
    }

    /// A slice's one line already has its length.
    fn end(&mut self, _row: u64, _time: u64) {}

    fn counter(&mut self, _row: u64, name: &str, time: u64, value: f64) {
        self.array.push(&json!({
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
    #[serde(flatten)]
    facts: BTreeMap<String, u64>,
}

/// A sink for the trace of a recording, which is named after the program that was recorded.
pub fn chrome_sink_for(path: &Path, program: String) -> io::Result<ChromeSink> {
    ChromeSink::create_for(path, program)
}
