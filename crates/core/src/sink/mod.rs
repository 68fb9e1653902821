//! Finished frames and events on their way out of the profiler.

mod attached;
mod event;
mod feed;
#[cfg(any(feature = "chrome", feature = "perfetto", feature = "recording"))]
mod output;
#[cfg(any(feature = "chrome", feature = "perfetto", feature = "tracy"))]
mod rows;
#[cfg(any(feature = "chrome", feature = "perfetto"))]
mod trace;
#[cfg(feature = "tracy")]
mod tracy;
mod worker;

pub(crate) use attached::Sinks;
pub use event::{
    AsyncEvent, CompileEvent, CounterEvent, Event, Frame, Idle, SingleShot, Sink, Span, Start,
    Submit, start_at,
};
pub use feed::Feed;
#[cfg(feature = "recording")]
pub(crate) use output::{Output, program_name};
#[cfg(any(feature = "chrome", feature = "perfetto"))]
pub use trace::*;
#[cfg(feature = "tracy")]
pub use tracy::TracySink;
pub use worker::SinkId;
pub(crate) use worker::Worker;
