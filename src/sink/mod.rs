//! Finished frames and events on their way out of the profiler.
#![forbid(unsafe_code)]

mod attached;
mod event;
#[cfg(any(feature = "chrome", feature = "perfetto"))]
mod output;
#[cfg(any(feature = "chrome", feature = "perfetto", feature = "tracy"))]
mod rows;
#[cfg(any(feature = "chrome", feature = "perfetto"))]
mod trace;
#[cfg(feature = "tracy")]
mod tracy;
mod unpack;
mod worker;

pub use attached::SinkId;
pub(crate) use attached::{Attached, Sinks};
pub use event::{
    AsyncEvent, CompileEvent, CounterEvent, Event, Frame, SingleShot, Sink, Span, Start,
};
#[cfg(any(feature = "chrome", feature = "perfetto"))]
pub use trace::*;
#[cfg(feature = "tracy")]
pub use tracy::TracySink;
