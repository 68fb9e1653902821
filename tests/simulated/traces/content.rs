//! Every slice of a trace against the script that the device ran.

use std::collections::HashSet;
use std::thread;
use std::time::{Duration, Instant};

use serde_json::json;
use testkit::simulated::{COMPUTE, Config, GRAPHICS};

use super::super::rig::{PACE, Rig, ms, us};
use super::viewer::{FORMATS, Trace, scratch};
use crate::common::{Control, Open, before_submit};

const RENDER: &str = "render";

fn calibrated() -> Config {
    Config {
        calibrated_timestamps: true,
        host_query_reset: true,
        ..Config::default()
    }
}

/// Runs a script on a thread named [`RENDER`], with a sink of each format attached.
fn traces(config: Config, script: impl FnOnce(&mut Rig) + Send) -> Vec<Trace> {
    let run = || {
        let mut rig = Rig::new(config);
        let sinks = FORMATS.iter().map(|format| {
            let (folder, path) = scratch();
            (format, format.attach(&rig, &path), path, folder)
        });
        let sinks: Vec<_> = sinks.collect();
        script(&mut rig);
        rig.settle();
        let read = sinks.into_iter().map(|(format, sink, path, _folder)| {
            rig.detach(sink).unwrap();
            format.read(&path)
        });
        read.collect()
    };
    on_thread(RENDER, run)
}

fn on_thread<R: Send>(name: &str, run: impl FnOnce() -> R + Send) -> R {
    let builder = thread::Builder::new().name(name.to_owned());
    thread::scope(|scope| builder.spawn_scoped(scope, run).unwrap().join().unwrap())
}

/// Takes 1 ms to record and then 5 ms to run.
fn scene_frame(rig: &Rig) {
    rig.frame(|cmd| {
        let scene = rig.open(cmd, "scene");
        rig.gpu.sleep(us(100));
        for (name, gpu_time) in [("shadows", ms(2)), ("opaque", ms(3))] {
            let _pass = rig.open(cmd, name);
            rig.gpu.work(cmd, gpu_time);
            rig.gpu.sleep(us(200));
        }
        scene.end();
        let _audio = rig.cpu_section("audio");
        rig.gpu.sleep(us(500));
    });
}

/// One frame's slices, in microseconds, repeated for each of `frames`.
fn each_frame<'a>(
    frames: u32,
    slices: &[(&'a str, u64, u64)],
) -> Vec<(&'a str, Duration, Duration)> {
    let starts = (0..frames).map(|frame| PACE * frame);
    let shifted = |at| {
        slices
            .iter()
            .map(move |&(name, start, end)| (name, at + us(start), at + us(end)))
    };
    starts.flat_map(shifted).collect()
}

#[test]
fn every_slice_flow_and_counter_value_is_where_the_script_put_it() {
    for trace in traces(calibrated(), |rig| (0..8).for_each(|_| scene_frame(rig))) {
        assert_eq!(trace.tracks(), ["Frames", "GPU main", "Timeline", RENDER]);
        let cpu = [
            ("scene", 0, 500),
            ("shadows", 100, 300),
            ("opaque", 300, 500),
            ("audio", 500, 1000),
        ];
        assert_eq!(trace.on(RENDER), each_frame(8, &cpu));
        let gpu = [
            ("scene", 1000, 6000),
            ("shadows", 1000, 3000),
            ("opaque", 3000, 6000),
        ];
        assert_eq!(trace.on("GPU main"), each_frame(8, &gpu));
        assert_eq!(
            trace.on("Timeline"),
            [("GPU main: calibrated", ms(1), ms(1))]
        );

        let frames = trace.on("Frames");
        assert_eq!(frames.len(), 8);
        assert_eq!(frames[0], ("Frame 0", ms(0), ms(1)));
        assert_eq!(frames[7], ("Frame 7", ms(61), ms(71)));
        let values: Vec<_> = frames.iter().map(|&(_, start, _)| (start, 5.0)).collect();
        assert_eq!(trace.counter("GPU frame time"), values);

        let flows = trace.flows();
        assert_eq!(flows.len(), 8);
        for (from, to) in flows {
            assert_eq!([&from.track, &from.name], [RENDER, "scene"]);
            assert_eq!([&to.track, &to.name], ["GPU main", "scene"]);
            assert_eq!(to.start, from.start + ms(1));
        }
    }
}

#[test]
fn without_calibration_lengths_are_true_and_the_trace_says_that_places_are_estimated() {
    for trace in traces(Config::default(), |rig| {
        (0..8).for_each(|_| scene_frame(rig))
    }) {
        let gpu = trace.on("GPU main");
        let lengths: Vec<_> = gpu
            .iter()
            .map(|&(name, start, end)| (name, end - start))
            .collect();
        assert_eq!(
            lengths,
            [("scene", ms(5)), ("shadows", ms(2)), ("opaque", ms(3))].repeat(8)
        );
        assert_eq!(
            trace.on("Timeline"),
            [("GPU main: estimated", gpu[0].1, gpu[0].1)]
        );
        assert_eq!(trace.flows().len(), 8);
    }
}

#[test]
fn overlapping_siblings_and_a_child_one_tick_past_its_parent_keep_their_true_times() {
    let tick = Duration::from_nanos(1);
    let script = |rig: &mut Rig| {
        rig.frame(|cmd| {
            rig.pass(cmd, "first", ms(6));
            rig.gpu.work_ticks(cmd, -4_000_000);
            rig.pass(cmd, "second", ms(6));
            let _parent = rig.open(cmd, "parent");
            rig.pass(cmd, "child", ms(1) + tick);
            rig.gpu.work_ticks(cmd, -1);
        });
    };
    for trace in traces(calibrated(), script) {
        let main = [("first", ms(0), ms(6)), ("parent", ms(8), ms(9))];
        assert_eq!(trace.on("GPU main"), main);
        let extra = [("second", ms(2), ms(8)), ("child", ms(8), ms(9) + tick)];
        assert_eq!(trace.on("GPU main (2)"), extra);
    }
}

#[test]
fn guards_ended_out_of_order_and_other_threads_get_tracks_of_their_own() {
    let script = |rig: &mut Rig| {
        rig.frame(|_| {
            let first = rig.cpu_section("first");
            rig.gpu.sleep(ms(1));
            let second = rig.cpu_section("second");
            rig.gpu.sleep(ms(1));
            first.end();
            let parent = second.id();
            on_thread("worker", || {
                let _job = rig.options().parent(parent).cpu_section("job");
                rig.gpu.sleep(ms(1));
            });
        });
    };
    for trace in traces(calibrated(), script) {
        assert_eq!(trace.on(RENDER), [("first", ms(0), ms(2))]);
        assert_eq!(trace.on("render (2)"), [("second", ms(1), ms(3))]);
        assert_eq!(trace.on("worker"), [("job", ms(2), ms(3))]);
        assert!(trace.counter("GPU frame time").is_empty());
    }
}

#[test]
fn workers_that_are_spawned_anew_in_each_frame_keep_their_tracks() {
    let script = |rig: &mut Rig| {
        let job = || {
            let _job = rig.cpu_section("job");
            rig.gpu.sleep(us(10));
        };
        for _ in 0..600 {
            rig.frame(|_| {
                (0..8).for_each(|index| on_thread(&format!("worker {index}"), job));
                thread::scope(|scope| _ = scope.spawn(job));
            });
        }
    };
    for trace in traces(calibrated(), script) {
        let rows_named = |prefix| {
            let slices = trace
                .slices
                .iter()
                .filter(|it| it.track.starts_with(prefix));
            slices
                .map(|it| &it.event["tid"])
                .collect::<HashSet<_>>()
                .len()
        };
        assert_eq!(["worker", "thread", "other"].map(rows_named), [8, 64, 1]);
        assert_eq!(trace.on("worker 7").len(), 600);
        assert_eq!(trace.on("other threads").len(), 600 - 64);
    }
}

#[test]
fn an_added_queue_has_its_own_track() {
    let script = |rig: &mut Rig| {
        let compute = rig.add_queue("compute", COMPUTE).unwrap();
        rig.frame(|cmd| {
            rig.pass(cmd, "scene", ms(5));
            let cmd = rig.gpu.begin_on(COMPUTE);
            compute.start_frame(cmd);
            let particles = compute.open(cmd, "particles");
            rig.gpu.work(cmd, ms(2));
            particles.end();
            rig.gpu.submit(cmd);
        });
    };
    for trace in traces(calibrated(), script) {
        assert_eq!(trace.on("GPU main"), [("scene", ms(0), ms(5))]);
        assert_eq!(trace.on("GPU compute"), [("particles", ms(0), ms(2))]);
        assert_eq!(trace.counter("GPU frame time"), [(ms(0), 5.0)]);
    }
}

#[test]
fn a_single_shot_submitted_frames_later_is_joined_to_where_it_was_recorded() {
    let script = |rig: &mut Rig| {
        let upload = rig.gpu.begin();
        let section = rig.open_single_shot(upload, "upload");
        rig.gpu.work(upload, ms(3));
        rig.gpu.sleep(ms(4));
        section.end();
        rig.gpu.sleep_until(PACE);
        (0..8).for_each(|_| scene_frame(rig));
        rig.gpu.submit(upload);
    };
    for trace in traces(calibrated(), script) {
        assert_eq!(trace.on(RENDER)[0], ("upload", ms(0), ms(4)));
        assert_eq!(trace.on("GPU main")[24..], [("upload", ms(90), ms(93))]);
        let (from, to) = trace.flows()[0];
        assert_eq!((from.start, to.start), (ms(0), ms(90)));
    }
}

#[test]
fn a_prerecorded_section_has_only_gpu_slices_and_they_bear_their_frame_numbers() {
    let script = |rig: &mut Rig| {
        let cmd = rig.gpu.begin_reusable(GRAPHICS);
        let (section, prerecorded) = rig.open_prerecorded(cmd, "static");
        rig.gpu.work(cmd, ms(2));
        section.end();
        for frame in 1..=3 {
            before_submit(&prerecorded);
            rig.gpu.submit(cmd);
            rig.end_frame();
            rig.gpu.run();
            rig.gpu.sleep_until(PACE * frame);
        }
        rig.gpu.discard(cmd);
    };
    for trace in traces(calibrated(), script) {
        assert_eq!(trace.on("GPU main"), each_frame(3, &[("static", 0, 2000)]));
        let slices = trace.slices.iter().filter(|slice| slice.name == "static");
        let frames: Vec<_> = slices.map(|slice| &slice.event["args"]["frame"]).collect();
        assert_eq!(frames, [0, 1, 2]);
        assert!(trace.flows().is_empty());
    }
}

#[test]
fn a_section_that_never_ran_has_only_its_cpu_slice() {
    let script = |rig: &mut Rig| {
        let cmd = rig.record_frame(|cmd| rig.pass(cmd, "dropped", ms(1)));
        rig.gpu.discard(cmd);
        rig.frames_of(16, "scene", ms(1));
    };
    for trace in traces(calibrated(), script) {
        let dropped = trace.slices.iter().filter(|slice| slice.name == "dropped");
        assert_eq!(
            dropped.map(|slice| &slice.track).collect::<Vec<_>>(),
            [RENDER]
        );
        assert_eq!(trace.on("GPU main").len(), 16);
        assert_eq!(trace.flows().len(), 16);
    }
}

#[test]
fn compiles_are_slices_and_their_metrics_are_counters() {
    let script = |rig: &mut Rig| {
        let mut water = rig.compile("water");
        water.set_cache_hit(false);
        rig.gpu.sleep(ms(50));
        let glass = on_thread("loader", || rig.compile("glass"));
        rig.gpu.sleep(ms(50));
        water.end();
        rig.gpu.sleep(ms(50));
        glass.end();
        rig.frames_of(20, "scene", ms(1));
    };
    for trace in traces(calibrated(), script) {
        assert_eq!(trace.on("Pipeline compiles"), [("water", ms(0), ms(100))]);
        assert_eq!(
            trace.on("Pipeline compiles (2)"),
            [("glass", ms(50), ms(150))]
        );
        let args = |name| &trace.first(name).event["args"];
        assert_eq!(
            args("water"),
            &json!({ "thread": RENDER, "cache_hit": false })
        );
        assert_eq!(args("glass"), &json!({ "thread": "loader" }));
        for (counter, expected) in [
            ("Pipeline compiles per second", 2.0),
            ("Pipeline compile ms per second", 200.0),
            ("Pipeline compile busy %", 15.0),
        ] {
            let (_, last) = *trace.counter(counter).last().unwrap();
            assert!((last - expected).abs() < 1e-9, "{counter} is {last}");
        }
    }
}

#[test]
fn async_events_and_counters_need_no_frames_and_keep_any_text() {
    const TEXT: &str = "\"\\\0\n\x1b影👩‍🚀";
    const MINUTE: Duration = Duration::from_secs(60);
    let script = |rig: &mut Rig| {
        let now = Instant::now();
        rig.async_event("disk", "io", "late", now + 11 * MINUTE, ms(10));
        rig.async_event("disk", "io", "early", now + 2 * MINUTE, ms(4));
        rig.async_event("disk", "", "long", now + 4 * MINUTE, 10 * MINUTE);
        rig.async_event(TEXT, TEXT, TEXT, now + MINUTE, ms(0));
        rig.gpu.sleep(ms(3));
        rig.counter(TEXT, -0.25);
    };
    for trace in traces(calibrated(), script) {
        // An `Instant` is on the real clock, so starts are compared to the minute.
        let on = |track| -> Vec<_> {
            let minute = |start: Duration| (start + MINUTE / 2).as_secs() / 60;
            let slices = trace.on(track).into_iter();
            slices
                .map(|(name, start, end)| (name, minute(start), end - start))
                .collect()
        };
        assert_eq!(on("disk"), [("early", 2, ms(4)), ("late", 11, ms(10))]);
        assert_eq!(on("disk (2)"), [("long", 4, 10 * MINUTE)]);
        assert_eq!(on(TEXT), [(TEXT, 1, ms(0))]);
        assert_eq!(trace.first("late").event["cat"], "io");
        assert_eq!(trace.first(TEXT).event["cat"], TEXT);
        assert_eq!(trace.counter(TEXT), [(ms(3), -0.25)]);
    }
}
