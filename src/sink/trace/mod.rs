//! Trace files. One layout of tracks, slices, flows and counters is encoded in two formats.

#[cfg(feature = "chrome")]
mod chrome;
mod encoder;
mod file;
mod layout;
#[cfg(feature = "perfetto")]
mod perfetto;
#[cfg(feature = "perfetto")]
mod proto;
mod tracks;

#[cfg(feature = "chrome")]
pub use chrome::ChromeSink;
#[cfg(feature = "perfetto")]
pub use perfetto::PerfettoSink;
