//! What the layout asks of a file format. Times are in nanoseconds.

use std::ops::Range;

/// What a track shows.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Track {
    Frames,
    Thread(u32),
    Queue(String),
    Compiles,
    Async(String),
    /// Says whether GPU times are placed by calibration or by estimate.
    Timeline,
    Counter(String),
}

/// One row in the viewer.
pub(super) struct Lane<'a> {
    pub(super) id: u64,
    pub(super) track: &'a Track,
    /// Its place among the track's lanes, from 1.
    #[cfg_attr(not(feature = "perfetto"), expect(dead_code))]
    pub(super) number: u64,
    pub(super) name: &'a str,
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
}

pub(super) trait Encoder {
    /// Comes before anything on the lane.
    fn lane(&mut self, lane: &Lane<'_>);

    fn begin(&mut self, lane: u64, time: &Range<u64>, slice: &Slice<'_>);

    /// Ends the lane's innermost slice.
    fn end(&mut self, lane: u64, time: u64);

    fn counter(&mut self, lane: u64, name: &str, time: u64, value: f64);
}

/// The name under which viewers group the tracks.
pub(super) fn process_name() -> String {
    let program = std::path::PathBuf::from(std::env::args_os().next().unwrap_or_default());
    let name = program.file_name().unwrap_or_default();
    name.to_string_lossy().into_owned()
}
