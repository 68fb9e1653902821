//! Trace files. One layout of tracks, slices, flows and counters is encoded in two formats.

#[cfg(feature = "chrome")]
mod chrome;
mod encoder;
#[cfg(feature = "chrome")]
mod json_array;
mod layout;
#[cfg(feature = "perfetto")]
mod perfetto;
#[cfg(feature = "perfetto")]
mod proto;
mod tracks;

#[cfg(feature = "chrome")]
pub use chrome::{ChromeSink, chrome_sink_for};
#[cfg(feature = "perfetto")]
pub use perfetto::{PerfettoSink, perfetto_sink_for};

/// A trace is written when this much has gathered, and only between events.
const BUFFER_BYTES: usize = 64 * 1024;
