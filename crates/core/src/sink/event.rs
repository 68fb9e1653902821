//! What a sink receives. Every time is measured from [`Start::zero`].

use std::any::Any;
use std::io;
use std::ops::Range;
use std::time::{Duration, Instant};

use crate::model::IdleCause;

/// Receives each finished frame and every other event, on a thread of its own.
///
/// A sink that returns an error or panics is stopped, and the program runs on. One that is too
/// slow misses whole events. See `Profiler::attach`.
pub trait Sink: Any + Send {
    /// Takes one event. Ignore the kinds that you don't know: later versions may add more.
    fn write(&mut self, event: &Event<'_>) -> io::Result<()>;

    /// Passes on anything buffered. It is called a few times a second while events arrive.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }

    /// Completes the output. It is called once, after the last event.
    fn finish(&mut self) -> io::Result<()> {
        self.flush()
    }
}

/// One thing that happened. Events arrive as they become complete, which is not in order of time.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event<'a> {
    /// The first event that each sink gets.
    Start(Start),
    /// A finished frame.
    Frame(Frame<'a>),
    /// A finished single-shot section.
    SingleShot(SingleShot<'a>),
    /// From `Profiler::async_event`.
    Async(AsyncEvent<'a>),
    /// From `Profiler::counter`, or one of the three compile metrics.
    Counter(CounterEvent<'a>),
    /// A finished pipeline compile.
    Compile(CompileEvent<'a>),
}

/// Ties the timeline to the program's clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Start {
    /// The moment from which all times in events are measured: when the profiler was built.
    /// It is exact when the sink is attached. The profiler's clock may then drift from `Instant` by
    /// a few milliseconds a minute.
    pub zero: Instant,
}

/// The start of a timeline with this zero.
pub fn start_at(zero: Instant) -> Start {
    Start { zero }
}

/// All that happened from one `end_frame` to the next.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Frame<'a> {
    /// The number of frames that ended before it. A late frame can arrive after its successors.
    pub number: u64,
    /// From the previous `end_frame` to its own. The first frame starts at its `begin_frame`.
    pub interval: Range<Duration>,
    /// From `begin_frame` to `end_frame`.
    pub cpu: Option<Range<Duration>>,
    /// From the first timestamp to the last, on the builder's queue.
    pub gpu: Option<Duration>,
    /// Every call of every section. A parent comes before its children.
    pub sections: &'a [Span<'a>],
    /// Its submits. Only the layer sees them.
    pub submits: &'a [Submit<'a>],
    /// When the GPU was idle before their work, likewise.
    pub idle: &'a [Idle],
    /// The pipeline compiles that started in its interval.
    pub compiles: u64,
    /// The time spent compiling in its interval, summed over all threads.
    pub compile_time: Duration,
    /// The part of its interval in which at least one compile was running.
    pub compile_busy: Duration,
}

/// A single-shot section and those nested in it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SingleShot<'a> {
    /// A parent comes before its children. Enclosing single-shots, which arrive as events of their
    /// own, are repeated here without times so that the path is whole.
    pub sections: &'a [Span<'a>],
    /// As for a frame.
    pub submits: &'a [Submit<'a>],
    /// As for a frame.
    pub idle: &'a [Idle],
}

/// One call that gave a queue work.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Submit<'a> {
    /// The thread that made it, numbered as in [`Span::thread`].
    pub thread: u32,
    /// That thread's name, if it has one.
    pub thread_name: Option<&'a str>,
    /// The queue's name.
    pub queue: &'a str,
    /// How long the call took.
    pub cpu: Range<Duration>,
    /// The index of the first section that the GPU ran of it, if any has a time.
    pub first_section: Option<usize>,
}

/// A time in which no queue worked.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Idle {
    /// Why.
    pub cause: IdleCause,
    /// When, placed as [`Span::gpu`] is.
    pub time: Range<Duration>,
}

/// One call of a section.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Span<'a> {
    /// The section's own name.
    pub name: &'a str,
    /// The parent's index in the same list.
    pub parent: Option<usize>,
    /// The colour of its debug label, in sRGB.
    pub color: [u8; 3],
    /// The recording thread, as a number from 1 up that no other thread of the process has.
    pub thread: u32,
    /// That thread's name, if it has one.
    pub thread_name: Option<&'a str>,
    /// The queue's name, which is `"main"` for the builder's. `None` for a CPU-only section.
    pub queue: Option<&'a str>,
    /// When it was open on its thread. A submit of a pre-recorded buffer has no such time.
    pub cpu: Option<Range<Duration>>,
    /// When it ran on the GPU.
    pub gpu: Option<Range<Duration>>,
    /// Whether `gpu` was placed by calibrated timestamps. If not, its position is an estimate.
    /// Either way, it may be drawn up to 0.1% short while the placement catches up with a GPU
    /// clock that runs fast.
    pub calibrated: bool,
    /// The name and count of each of its facts, in order of name, with those of its children
    /// included. One that is partly unknown is absent.
    pub facts: &'a [(&'a str, u64)],
}

/// An event with a start and a duration of the user's choosing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct AsyncEvent<'a> {
    /// The track that it goes on.
    pub track: &'a str,
    /// Its category.
    pub category: &'a str,
    /// Its name.
    pub name: &'a str,
    /// When it happened.
    pub time: Range<Duration>,
}

/// A new value of a counter.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct CounterEvent<'a> {
    /// The counter's name.
    pub name: &'a str,
    /// When it took this value.
    pub time: Duration,
    /// The value. It is finite.
    pub value: f64,
}

/// One compile, or one call that created several pipelines.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CompileEvent<'a> {
    /// Its name.
    pub name: &'a str,
    /// The thread that began it, numbered as in [`Span::thread`].
    pub thread: u32,
    /// That thread's name, if it has one.
    pub thread_name: Option<&'a str>,
    /// When it ran.
    pub time: Range<Duration>,
    /// Whether the pipeline cache had all of it, if that is known.
    pub cache_hit: Option<bool>,
}
