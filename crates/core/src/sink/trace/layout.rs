//! Decides which slices, flows and counter values an event becomes, and on which tracks.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::time::Duration;

use super::encoder::{Encoder, Slice, Track};
use super::tracks::Tracks;
use crate::sink::rows::{Item, gpu_items, nanos, queue_track_name};
use crate::sink::{CompileEvent, Event, Frame, Idle, Span, Submit};

/// Later threads without a name share a track.
const MAX_UNNAMED_THREADS: usize = 64;

#[derive(Default)]
pub(super) struct Layout {
    tracks: Tracks,
    last_flow: u64,
    /// Those with a track of their own.
    unnamed_threads: Vec<u32>,
    /// What the trace last said about each queue's placement.
    calibrated: HashMap<String, bool>,
}

impl Layout {
    pub(super) fn write(&mut self, out: &mut impl Encoder, event: &Event<'_>) {
        match event {
            Event::Start(_) => {}
            Event::Frame(frame) => self.frame(out, frame),
            Event::SingleShot(shot) => {
                self.sections(out, shot.sections, shot.submits, None);
                self.idle(out, shot.idle);
            }
            Event::Async(event) => {
                let track = Track::Async(event.track.to_owned());
                let slice = Slice {
                    category: Some(event.category).filter(|category| !category.is_empty()),
                    ..named(event.name)
                };
                self.lone_slice(out, track, &event.time, slice);
            }
            Event::Counter(counter) => {
                let time = nanos(counter.time);
                self.tracks.counter(out, counter.name, time, counter.value);
            }
            Event::Compile(compile) => self.compile(out, compile),
        }
    }

    fn frame(&mut self, out: &mut impl Encoder, frame: &Frame<'_>) {
        let name = format!("Frame {}", frame.number);
        self.lone_slice(out, Track::Frames, &frame.interval, named(&name));
        if let Some(gpu) = frame.gpu {
            let (time, millis) = (nanos(frame.interval.start), nanos(gpu) as f64 / 1e6);
            self.tracks.counter(out, "GPU frame time", time, millis);
        }
        self.sections(out, frame.sections, frame.submits, Some(frame.number));
        self.idle(out, frame.idle);
    }

    fn idle(&mut self, out: &mut impl Encoder, idle: &[Idle]) {
        let item = |(index, idle): (usize, &Idle)| Item::new(index, None, &idle.time);
        let mut items = Vec::from_iter(idle.iter().enumerate().map(item));
        let slice = |index: usize| named(idle[index].cause.words());
        self.tracks.slices(out, Track::Idle, &mut items, slice);
    }

    fn compile(&mut self, out: &mut impl Encoder, compile: &CompileEvent<'_>) {
        let thread = thread_name(compile.thread, compile.thread_name);
        let slice = Slice {
            thread: Some(&thread),
            cache_hit: compile.cache_hit,
            ..named(compile.name)
        };
        self.lone_slice(out, Track::Compiles, &compile.time, slice);
    }

    fn sections(
        &mut self,
        out: &mut impl Encoder,
        spans: &[Span<'_>],
        submits: &[Submit<'_>],
        frame: Option<u64>,
    ) {
        let queues = gpu_items(spans);
        let mut links = vec![Link::default(); spans.len()];
        let outermost = queues.iter().flat_map(|(_, items)| items);
        for item in outermost.filter(|item| item.parent.is_none()) {
            let span = &spans[item.index];
            let flow = span.cpu.as_ref().and_then(|cpu| self.flow(cpu, span));
            links[item.index] = Link {
                flow,
                frame: frame.filter(|_| flow.is_none()),
            };
        }
        let mut flows = vec![None; submits.len()];
        for (submit, flow) in submits.iter().zip(&mut flows) {
            if let Some(first) = submit
                .first_section
                .filter(|&it| links.get(it).is_some_and(|it| it.flow.is_none()))
            {
                *flow = self.flow(&submit.cpu, &spans[first]);
                links[first].flow = *flow;
            }
        }

        let names = Vec::from_iter(submits.iter().map(|it| format!("submit to {}", it.queue)));
        for ((thread, name), mut items) in cpu_items(spans, submits) {
            let track = self.thread_track(thread, name);
            self.tracks.slices(out, track, &mut items, |index| {
                match index.checked_sub(spans.len()) {
                    Some(submit) => Slice {
                        flow_out: flows[submit],
                        ..named(&names[submit])
                    },
                    None => Slice {
                        flow_out: links[index].flow,
                        facts: spans[index].facts,
                        ..named(spans[index].name)
                    },
                }
            });
        }
        for (queue, mut items) in queues {
            let name = queue_track_name(queue);
            let track = Track::Queue(queue.to_owned());
            self.tracks.slices(out, track, &mut items, |index| Slice {
                flow_in: links[index].flow,
                frame: links[index].frame,
                facts: spans[index].facts,
                ..named(spans[index].name)
            });
            self.note_placement(out, &name, &spans[items[0].index], items[0].time.start);
        }
    }

    /// Tracks go by name, so that threads which are spawned anew in each frame need no more of them.
    fn thread_track(&mut self, number: u32, name: Option<&str>) -> Track {
        if name.is_none() && !self.unnamed_threads.contains(&number) {
            if self.unnamed_threads.len() == MAX_UNNAMED_THREADS {
                return Track::Thread("other threads".to_owned());
            }
            self.unnamed_threads.push(number);
        }
        Track::Thread(thread_name(number, name))
    }

    /// The id of a new arrow from a time on the CPU to a section's run.
    fn flow(&mut self, from: &Range<Duration>, to: &Span<'_>) -> Option<u64> {
        // Viewers can't draw an arrow back in time, as a small error of calibration would need.
        (from.start <= to.gpu.as_ref()?.start).then(|| {
            self.last_flow += 1;
            self.last_flow
        })
    }

    /// Marks where a queue's times start to be calibrated, or estimated.
    fn note_placement(&mut self, out: &mut impl Encoder, queue: &str, span: &Span<'_>, time: u64) {
        if self.calibrated.insert(queue.to_owned(), span.calibrated) != Some(span.calibrated) {
            let how = if span.calibrated {
                "calibrated"
            } else {
                "estimated"
            };
            let (name, time) = (format!("{queue}: {how}"), Duration::from_nanos(time));
            self.lone_slice(out, Track::Timeline, &(time..time), named(&name));
        }
    }

    fn lone_slice(
        &mut self,
        out: &mut impl Encoder,
        track: Track,
        time: &Range<Duration>,
        slice: Slice<'_>,
    ) {
        let items = &mut [Item::new(0, None, time)];
        self.tracks.slices(out, track, items, |_| slice);
    }
}

/// How an outermost GPU slice shows where it came from: by an arrow, or else by its frame's number.
#[derive(Clone, Copy, Default)]
struct Link {
    flow: Option<u64>,
    frame: Option<u64>,
}

/// The sections with CPU times and the submits, whose indices follow theirs, by thread.
fn cpu_items<'a>(
    spans: &[Span<'a>],
    submits: &[Submit<'a>],
) -> BTreeMap<(u32, Option<&'a str>), Vec<Item>> {
    let of_spans = spans
        .iter()
        .map(|it| ((it.thread, it.thread_name), it.parent, it.cpu.as_ref()));
    let of_submits = submits
        .iter()
        .map(|it| ((it.thread, it.thread_name), None, Some(&it.cpu)));
    let mut threads = BTreeMap::<_, Vec<_>>::new();
    for (index, (thread, parent, time)) in of_spans.chain(of_submits).enumerate() {
        if let Some(time) = time {
            threads.entry(thread).or_default().push(Item {
                // A thread's track is its call stack, whichever parents its sections named.
                nests_anywhere: true,
                ..Item::new(index, parent, time)
            });
        }
    }
    threads
}

fn named(name: &str) -> Slice<'_> {
    Slice {
        name,
        ..Slice::default()
    }
}

fn thread_name(number: u32, name: Option<&str>) -> String {
    name.map_or_else(|| format!("thread {number}"), str::to_owned)
}
