//! Finished frames and events on their way out of the profiler.
#![forbid(unsafe_code)]

mod event;

pub use event::{
    AsyncEvent, CompileEvent, CounterEvent, Event, Frame, SingleShot, Sink, Span, Start,
};
