//! What the layout asks of a file format. Times are in nanoseconds.

use std::ops::Range;

use crate::model::facts::key_among;
use crate::sink::rows::{queue_track_name, row_name};

/// What a track shows.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Track {
    Frames,
    /// All threads of this name.
    Thread(String),
    Queue(String),
    /// The time in which no queue worked.
    Idle,
    Compiles,
    Async(String),
    /// Says whether GPU times are placed by calibration or by estimate.
    Timeline,
    Counter(String),
}

impl Track {
    pub(super) fn row_name(&self, number: u64) -> String {
        let name = match self {
            Self::Frames => "Frames",
            Self::Queue(queue) => &queue_track_name(queue),
            Self::Idle => "GPU idle",
            Self::Compiles => "Pipeline compiles",
            Self::Timeline => "Timeline",
            Self::Thread(name) | Self::Async(name) | Self::Counter(name) => name,
        };
        row_name(name, number)
    }
}

/// All of a slice but its place.
#[derive(Clone, Copy, Default)]
pub(super) struct Slice<'a> {
    pub(super) name: &'a str,
    pub(super) category: Option<&'a str>,
    /// The id of an arrow that starts here.
    pub(super) flow_out: Option<u64>,
    /// The id of an arrow that ends here.
    pub(super) flow_in: Option<u64>,
    pub(super) frame: Option<u64>,
    pub(super) thread: Option<&'a str>,
    pub(super) cache_hit: Option<bool>,
    pub(super) facts: &'a [(&'a str, u64)],
}

impl Slice<'_> {
    /// Its facts, under keys that none of a section's other arguments has.
    pub(super) fn fact_arguments(&self) -> impl Iterator<Item = (String, u64)> {
        self.facts
            .iter()
            .map(|&(name, count)| (key_among(name, &["frame"]), count))
    }
}

pub(super) trait Encoder {
    /// Comes before anything on the row. `number` is its place among the track's rows, from 1.
    fn row(&mut self, row: u64, track: &Track, number: u64);

    fn begin(&mut self, row: u64, time: &Range<u64>, slice: &Slice<'_>);

    /// Ends the row's innermost slice.
    fn end(&mut self, row: u64, time: u64);

    fn counter(&mut self, row: u64, name: &str, time: u64, value: f64);
}
