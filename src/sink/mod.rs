//! Finished frames and events on their way out of the profiler.
#![forbid(unsafe_code)]

mod event;
#[cfg(any(feature = "chrome", feature = "perfetto", feature = "tracy"))]
mod lanes;
#[cfg(any(feature = "chrome", feature = "perfetto"))]
mod trace;
#[cfg(feature = "tracy")]
mod tracy;

pub use event::{
    AsyncEvent, CompileEvent, CounterEvent, Event, Frame, SingleShot, Sink, Span, Start,
};
#[cfg(any(feature = "chrome", feature = "perfetto"))]
pub use trace::*;
#[cfg(feature = "tracy")]
pub use tracy::TracySink;
