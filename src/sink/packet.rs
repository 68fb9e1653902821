//! Events as they wait in a sink's queue. They are unpacked on the sink's thread, not the program's.

use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use super::{AsyncEvent, CompileEvent, CounterEvent, Event, Frame, SingleShot, Sink, Span};
use crate::frame::{Call, Calls, FrameRecord, NO_PARENT, ThreadInfo, color_of};

/// The queues' names, by index.
pub(super) type QueueNames = Arc<[Arc<str>]>;

pub(crate) enum Packet {
    Frame(Box<FrameRecord>, QueueNames),
    SingleShot(Box<Calls>, QueueNames),
    Async {
        track: String,
        category: String,
        name: String,
        time: Range<u64>,
    },
    Counter {
        name: String,
        time: u64,
        value: f64,
    },
    Compile {
        name: Arc<str>,
        thread: ThreadInfo,
        time: Range<u64>,
        cache_hit: Option<bool>,
    },
}

impl Packet {
    /// Roughly the memory that it holds.
    pub(super) fn bytes(&self) -> usize {
        let contents = match self {
            Self::Frame(frame, _) => size_of::<FrameRecord>() + frame.calls.bytes(),
            Self::SingleShot(calls, _) => size_of::<Calls>() + calls.bytes(),
            Self::Async {
                track,
                category,
                name,
                ..
            } => track.len() + category.len() + name.len(),
            Self::Counter { name, .. } => name.len(),
            Self::Compile { name, .. } => name.len(),
        };
        2 * size_of::<Self>() + contents
    }

    pub(super) fn write_to(&self, sink: &mut dyn Sink) -> io::Result<()> {
        match self {
            Self::Frame(frame, queues) => sink.write(&Event::Frame(Frame {
                number: frame.number,
                interval: durations(&(frame.start.or(frame.begun).unwrap_or(0)..frame.end)),
                cpu: frame.begun.map(|begun| durations(&(begun..frame.end))),
                gpu: frame
                    .calls
                    .queue_times(0)
                    .and_then(|times| times.span)
                    .map(Duration::from_nanos),
                sections: &spans(&frame.calls, queues),
                compiles: frame.compiles.started,
                compile_time: Duration::from_nanos(frame.compiles.time),
                compile_busy: Duration::from_nanos(frame.compiles.busy),
            })),
            Self::SingleShot(calls, queues) => sink.write(&Event::SingleShot(SingleShot {
                sections: &spans(calls, queues),
            })),
            Self::Async {
                track,
                category,
                name,
                time,
            } => sink.write(&Event::Async(AsyncEvent {
                track,
                category,
                name,
                time: durations(time),
            })),
            Self::Counter { name, time, value } => sink.write(&Event::Counter(CounterEvent {
                name,
                time: Duration::from_nanos(*time),
                value: *value,
            })),
            Self::Compile {
                name,
                thread,
                time,
                cache_hit,
            } => sink.write(&Event::Compile(CompileEvent {
                name,
                thread: thread.id,
                thread_name: thread.name.as_deref(),
                time: durations(time),
                cache_hit: *cache_hit,
            })),
        }
    }
}

fn durations(time: &Range<u64>) -> Range<Duration> {
    Duration::from_nanos(time.start)..Duration::from_nanos(time.end.max(time.start))
}

fn spans<'a>(calls: &'a Calls, queues: &'a [Arc<str>]) -> Vec<Span<'a>> {
    let span = |call: &Call| {
        let name = calls.name(call);
        let thread = &calls.threads[call.thread as usize];
        let placement = calls
            .queue_times(call.queue)
            .filter(|_| call.is_timed())
            .map(|times| times.placement);
        Span {
            name,
            parent: (call.parent != NO_PARENT).then_some(call.parent as usize),
            color: color_of(name, call.color),
            thread: thread.id,
            thread_name: thread.name.as_deref(),
            queue: queues.get(usize::from(call.queue)).map(|name| &**name),
            cpu: call.cpu_end().map(|end| durations(&(call.cpu_begin..end))),
            gpu: placement.zip(call.gpu_end()).map(|(placement, end)| {
                let place = |time: i64| placement.place(time).max(0) as u64;
                durations(&(place(call.gpu_begin)..place(end)))
            }),
            calibrated: placement.is_some_and(|placement| placement.calibrated),
        }
    };
    calls.list.iter().map(span).collect()
}
