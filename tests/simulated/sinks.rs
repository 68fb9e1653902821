//! What sinks receive, and sinks that misbehave.

use std::io;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use ash_profiler::LossCause::{SinkFailed, SinkOverflow};
use ash_profiler::{Event, Sink};
use testkit::simulated::{COMPUTE, Config};

use super::capture::{Capture, Forward, Trace, gpu_time, path_of};
use super::rig::{Rig, gpu, losses, ms, node, us};
use crate::common::{Control, Open};

/// How long to wait for a sink's thread before calling it a hang.
const PATIENCE: Duration = Duration::from_secs(60);

struct FromFn<F>(F);

impl<F: FnMut(&Event<'_>) -> io::Result<()> + Send + 'static> Sink for FromFn<F> {
    fn write(&mut self, event: &Event<'_>) -> io::Result<()> {
        self.0(event)
    }
}

fn sink(write: impl FnMut(&Event<'_>) -> io::Result<()> + Send + 'static) -> impl Sink {
    FromFn(write)
}

/// All that a sink gets until it is dropped.
fn until_dropped(events: &Receiver<Event<'static>>) -> Trace {
    let next = || match events.recv_timeout(PATIENCE) {
        Err(RecvTimeoutError::Timeout) => panic!("the sink was never dropped"),
        event => event.ok(),
    };
    std::iter::from_fn(next).collect()
}

fn numbers(trace: &Trace) -> Vec<u64> {
    trace.frames.iter().map(|frame| frame.number).collect()
}

#[test]
fn a_frame_arrives_with_every_call_of_every_section() {
    for rig in Rig::both() {
        let compute = rig.add_queue("compute", COMPUTE).unwrap();
        let capture = Capture::attach(&rig);
        rig.gpu.sleep(ms(100));
        for _ in 0..2 {
            rig.frame(|cmd| {
                let scene = rig.options().color([1, 2, 3]).open(cmd, "scene");
                (1..=2).for_each(|time| rig.pass(cmd, "draw", ms(time)));
                let parent = scene.id();
                let job = || {
                    let _job = rig.options().parent(parent).cpu_section("job");
                    rig.gpu.sleep(ms(1));
                    let side = rig.gpu.begin_on(COMPUTE);
                    compute.start_frame(side);
                    compute.open(side, "particles").end();
                    rig.gpu.submit(side);
                };
                let worker = thread::Builder::new().name("worker".to_owned());
                thread::scope(|scope| _ = worker.spawn_scoped(scope, job).unwrap());
            });
        }
        rig.settle();
        let frames = capture.finish().frames;
        assert_eq!(frames[0].interval, ms(100)..ms(101));
        let frame = &frames[1];
        assert_eq!((frame.number, frame.gpu), (1, Some(ms(3))));
        assert_eq!(frame.interval, ms(101)..ms(111));
        assert_eq!(frame.cpu, Some(ms(110)..ms(111)));
        let spans = frame.sections;
        let mut calls: Vec<_> = (spans.iter().enumerate())
            .map(|(index, span)| (path_of(spans, index), span.queue, gpu_time(span)))
            .collect();
        calls.sort();
        let expected = [
            ("scene", Some("main"), Some(ms(3))),
            ("scene/draw", Some("main"), Some(ms(1))),
            ("scene/draw", Some("main"), Some(ms(2))),
            ("scene/job", None, None),
            ("scene/job/particles", Some("compute"), Some(ms(0))),
        ];
        assert_eq!(calls, expected.map(|it| (it.0.to_owned(), it.1, it.2)));
        let (scene, job) = (&spans[0], spans.iter().find(|it| it.name == "job").unwrap());
        assert_eq!((scene.color, &scene.cpu), ([1, 2, 3], &frame.cpu));
        assert_eq!(scene.thread_name, thread::current().name());
        assert_eq!(job.thread_name, Some("worker"));
        assert!(job.thread != scene.thread && scene.thread > 0);
    }
}

#[test]
fn a_single_shot_arrives_with_its_whole_path() {
    let rig = Rig::new(Config::default());
    let capture = Capture::attach(&rig);
    let load = rig.cpu_single_shot("load");
    let cmd = rig.gpu.begin();
    let upload = rig.open_single_shot(cmd, "upload");
    rig.pass(cmd, "copy", ms(2));
    upload.end();
    rig.gpu.submit(cmd);
    rig.settle();
    load.end();
    rig.flush();
    let shots = capture.finish().single_shots;
    let [upload, load] = [0, 1].map(|index| shots[index].sections);
    assert_eq!((shots.len(), upload.len(), load.len()), (2, 3, 1));
    assert_eq!(path_of(upload, 2), "load/upload/copy");
    assert_eq!((&upload[0].cpu, gpu_time(&upload[2])), (&None, Some(ms(2))));
    assert_eq!(load[0].cpu, Some(ms(0)..ms(2)));
}

#[test]
fn sinks_come_and_go_independently() {
    let rig = Rig::new(Config::default());
    let frames = |count| {
        rig.frames_of(count, "pass", ms(1));
        rig.flush();
    };
    frames(2);
    let first = Capture::attach(&rig);
    frames(3);
    let second = Capture::attach(&rig);
    frames(2);
    assert_eq!(numbers(&first.finish()), [2, 3, 4, 5, 6]);
    frames(1);
    assert_eq!(numbers(&second.finish()), [5, 6, 7]);
    rig.assert_lost(&[]);
}

#[test]
fn a_sink_attached_for_some_frames_finishes_by_itself() {
    for count in [0, 1, 12] {
        let rig = Rig::new(Config::default());
        rig.frames_of(10, "pass", ms(1));
        let (sink, events) = Forward::new();
        let id = rig.attach_for(sink, count);
        rig.frames_of(30, "pass", ms(1));
        let numbers = numbers(&until_dropped(&events));
        assert_eq!(numbers.len() as u64, count);
        assert!(numbers.is_sorted_by(|a, b| a + 1 == *b));
        rig.detach(id).unwrap();
        rig.assert_lost(&[]);
    }
}

#[test]
fn finish_comes_once_and_last_however_the_sink_ends() {
    struct Steps(std::sync::mpsc::Sender<&'static str>);
    impl Sink for Steps {
        fn write(&mut self, event: &Event<'_>) -> io::Result<()> {
            let step = match event {
                Event::Start(_) => "start",
                Event::Frame(_) => "frame",
                _ => return Ok(()),
            };
            self.0.send(step).map_err(io::Error::other)
        }

        fn finish(&mut self) -> io::Result<()> {
            self.0.send("finish").map_err(io::Error::other)
        }
    }
    for detach in [true, false] {
        let rig = Rig::new(Config::default());
        let (sender, steps) = channel();
        let id = rig.attach(Steps(sender));
        rig.frames_of(1, "pass", ms(1));
        if detach {
            rig.flush();
            rig.detach(id).unwrap();
        }
        rig.shut_down();
        let steps: Vec<_> = steps.try_iter().collect();
        assert_eq!(steps, ["start", "frame", "finish"]);
    }
}

#[test]
fn async_events_and_counters_arrive_from_any_thread_without_frames() {
    let rig = Rig::new(Config::default());
    let (sink, events) = Forward::new();
    let id = rig.attach(sink);
    let Ok(Event::Start(start)) = events.recv_timeout(PATIENCE) else {
        panic!("the first event is not the start");
    };
    rig.gpu.sleep(PATIENCE);
    let before = Instant::now();
    thread::scope(|scope| {
        scope.spawn(|| {
            rig.async_event("disk", "io", "read", before - ms(2), ms(3));
            for value in [f64::NAN, -1.5, f64::INFINITY] {
                rig.counter("balance", value);
            }
        });
    });
    let slack = before.elapsed();
    rig.async_event("odd", "", "for ever", Instant::now(), Duration::MAX);
    rig.async_event("odd", "", "long ago", start.zero - PATIENCE, ms(1));
    rig.detach(id).unwrap();
    let trace = until_dropped(&events);
    let read = &trace.async_events[0];
    assert_eq!(
        [read.track, read.category, read.name],
        ["disk", "io", "read"]
    );
    assert_eq!(read.time.end - read.time.start, ms(3));
    // `Instant` runs on while the simulated clock stands still.
    assert!(read.time.start.abs_diff(PATIENCE - ms(2)) <= slack);
    assert!(
        trace
            .async_events
            .iter()
            .all(|it| it.time.start <= it.time.end)
    );
    let counters: Vec<_> = (trace.counters.iter())
        .map(|counter| (counter.name, counter.time, counter.value))
        .collect();
    assert_eq!(counters, [("balance", PATIENCE, -1.5)]);
}

#[test]
fn a_stuck_sink_misses_whole_frames_and_holds_up_nothing() {
    let [_, with_host_reset] = Config::both_reset_modes();
    let rig = Rig::new(with_host_reset);
    let (release, gate) = channel::<()>();
    let (mut forward, events) = Forward::new();
    let stuck = rig.attach(sink(move |event| {
        _ = gate.recv();
        forward.write(event)
    }));
    let big_frame = || rig.frame(|cmd| (0..100).for_each(|_| rig.pass(cmd, "draw", us(1))));
    let mut frames = 0;
    while rig.report().lost.is_empty() {
        assert!(frames < 100_000, "the queue is not bounded");
        (0..100).for_each(|_| big_frame());
        frames += 100;
    }
    let report = rig.settle();
    assert_eq!((report.frames, gpu(&report, "draw").1), (frames, us(100)));
    drop(release);
    rig.detach(stuck).unwrap();
    let delivered = until_dropped(&events).frames;
    assert!(delivered.iter().all(|frame| frame.sections.len() == 100));
    rig.assert_lost(&[(SinkOverflow, frames - delivered.len() as u64)]);
}

#[test]
fn a_sink_that_fails_or_panics_is_stopped_and_the_others_go_on() {
    for panics in [false, true] {
        let rig = Rig::new(Config::default());
        let (mut forward, events) = Forward::new();
        let broken = rig.attach(sink(move |event| match event {
            Event::Frame(frame) if frame.number == 2 => {
                assert!(!panics, "the sink's own fault");
                Err(io::ErrorKind::StorageFull.into())
            }
            _ => forward.write(event),
        }));
        let healthy = Capture::attach(&rig);
        rig.frames_of(10, "pass", ms(1));
        assert_eq!(numbers(&until_dropped(&events)), [0, 1]);
        rig.frames_of(10, "pass", ms(1));
        let error = rig.detach(broken).unwrap_err();
        assert_eq!(error.kind() == io::ErrorKind::StorageFull, !panics);
        let report = rig.settle();
        assert_eq!(gpu(&report, "pass"), (20, ms(1)));
        assert_eq!(healthy.finish().frames.len(), 20);
        assert_eq!(losses(&report), [(SinkFailed, 1)]);
    }
}

#[test]
fn a_sink_may_call_back_into_the_profiler_and_detach_itself() {
    let rig = Rig::new(Config::default());
    let (profiler, own_id) = (rig.profiler.clone(), Arc::new(OnceLock::new()));
    let (mut forward, events) = Forward::new();
    let shared_id = own_id.clone();
    let id = rig.attach(sink(move |event| {
        if let Event::Frame(frame) = event {
            profiler.cpu_single_shot("encode").end();
            profiler.counter("frames", profiler.report().frames as f64);
            profiler.flush();
            if frame.number == 3 {
                _ = profiler.detach(*shared_id.wait());
            }
        }
        forward.write(event)
    }));
    own_id.set(id).unwrap();
    rig.frames_of(10, "pass", ms(1));
    assert_eq!(numbers(&until_dropped(&events))[..4], [0, 1, 2, 3]);
    let report = rig.settle();
    assert!(node(&report, "encode").cpu.unwrap().samples >= 4);
    rig.assert_lost(&[]);
}

#[test]
fn destroy_waits_for_a_sink_that_asks_for_reports() {
    let rig = Rig::new(Config::default());
    let profiler = rig.profiler.clone();
    let (mut forward, events) = Forward::new();
    rig.attach(sink(move |event| {
        if let Event::Frame(_) = event {
            profiler.flush();
            profiler.counter("frames", profiler.report().frames as f64);
        }
        forward.write(event)
    }));
    rig.frames_of(3, "pass", ms(1));
    rig.shut_down();
    assert_eq!(numbers(&events.try_iter().collect()), [0, 1, 2]);
}
