//! A sink that keeps every event for the test to look at.

use std::io;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use ash_profiler::{
    AsyncEvent, CompileEvent, CounterEvent, Event, Frame, Profiler, SingleShot, Sink, SinkId, Span,
};
use ash_profiler_core::literal;

pub struct Forward(Sender<Event<'static>>);

impl Forward {
    pub fn new() -> (Self, Receiver<Event<'static>>) {
        let (sender, receiver) = channel();
        (Self(sender), receiver)
    }
}

fn keep(text: &str) -> &'static str {
    text.to_owned().leak()
}

fn keep_spans(spans: &[Span<'_>]) -> &'static [Span<'static>] {
    let kept = spans.iter().map(|span| {
        literal!(Span {
            name: keep(span.name),
            thread_name: span.thread_name.map(keep),
            queue: span.queue.map(keep),
            cpu: span.cpu.clone(),
            gpu: span.gpu.clone(),
            parent: span.parent,
            color: span.color,
            thread: span.thread,
            calibrated: span.calibrated,
        })
    });
    kept.collect::<Vec<_>>().leak()
}

impl Sink for Forward {
    fn write(&mut self, event: &Event<'_>) -> io::Result<()> {
        let kept = match event.clone() {
            Event::Start(start) => Event::Start(start),
            Event::Frame(frame) => Event::Frame(literal!(Frame {
                sections: keep_spans(frame.sections),
                number: frame.number,
                interval: frame.interval,
                cpu: frame.cpu,
                gpu: frame.gpu,
                compiles: frame.compiles,
                compile_time: frame.compile_time,
                compile_busy: frame.compile_busy,
            })),
            Event::SingleShot(shot) => Event::SingleShot(literal!(SingleShot {
                sections: keep_spans(shot.sections),
            })),
            Event::Async(event) => Event::Async(literal!(AsyncEvent {
                track: keep(event.track),
                category: keep(event.category),
                name: keep(event.name),
                time: event.time,
            })),
            Event::Counter(counter) => Event::Counter(literal!(CounterEvent {
                name: keep(counter.name),
                time: counter.time,
                value: counter.value,
            })),
            Event::Compile(compile) => Event::Compile(literal!(CompileEvent {
                name: keep(compile.name),
                thread_name: compile.thread_name.map(keep),
                thread: compile.thread,
                time: compile.time,
                cache_hit: compile.cache_hit,
            })),
            other => panic!("{other:?} is not kept"),
        };
        self.0.send(kept).map_err(io::Error::other)
    }
}

/// An attached sink.
pub struct Capture {
    profiler: Profiler,
    id: SinkId,
    receiver: Receiver<Event<'static>>,
}

impl Capture {
    pub fn attach(profiler: &Profiler) -> Self {
        let (sink, receiver) = Forward::new();
        Self {
            id: profiler.attach(sink),
            profiler: profiler.clone(),
            receiver,
        }
    }

    pub fn finish(self) -> Trace {
        self.profiler.detach(self.id).unwrap();
        self.receiver.try_iter().collect()
    }
}

/// Events by kind, each in order of arrival.
#[derive(Debug, Default)]
pub struct Trace {
    pub frames: Vec<Frame<'static>>,
    pub single_shots: Vec<SingleShot<'static>>,
    pub async_events: Vec<AsyncEvent<'static>>,
    pub counters: Vec<CounterEvent<'static>>,
    pub compiles: Vec<CompileEvent<'static>>,
}

impl FromIterator<Event<'static>> for Trace {
    fn from_iter<I: IntoIterator<Item = Event<'static>>>(events: I) -> Self {
        let mut trace = Self::default();
        for event in events {
            match event {
                Event::Start(_) => {}
                Event::Frame(frame) => trace.frames.push(frame),
                Event::SingleShot(shot) => trace.single_shots.push(shot),
                Event::Async(event) => trace.async_events.push(event),
                Event::Counter(counter) => trace.counters.push(counter),
                Event::Compile(compile) => trace.compiles.push(compile),
                other => panic!("{other:?} has no list"),
            }
        }
        trace
    }
}

impl Trace {
    /// Each frame's number and the GPU time of its first section, in order of number.
    pub fn first_gpu_times(&self) -> Vec<(u64, Option<Duration>)> {
        let first = |frame: &Frame<'_>| (frame.number, frame.sections.first().and_then(gpu_time));
        let mut times: Vec<_> = self.frames.iter().map(first).collect();
        times.sort();
        times
    }
}

pub fn gpu_time(span: &Span<'_>) -> Option<Duration> {
    span.gpu.as_ref().map(|range| range.end - range.start)
}

/// A span's names from the root down, joined by slashes.
pub fn path_of(spans: &[Span<'_>], index: usize) -> String {
    let Span { name, parent, .. } = spans[index];
    assert!(parent < Some(index), "{name} comes before its parent");
    match parent {
        Some(parent) => format!("{}/{name}", path_of(spans, parent)),
        None => name.to_owned(),
    }
}
