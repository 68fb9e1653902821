//! The pipeline-compile metrics.

use std::ops::Range;
use std::thread;
use std::time::Duration;

use ash_profiler::PipelineReport;
use proptest::prelude::*;
use testkit::simulated::Config;

use super::capture::Capture;
use super::rig::{Rig, ms};
use super::seeded;

/// Runs compiles over these milliseconds, and calls `look` at the end of each millisecond.
fn play(rig: &Rig, compiles: &[Range<u64>], until: u64, mut look: impl FnMut(u64)) {
    let mut running = Vec::new();
    for now in 0..until {
        for compile in compiles.iter().filter(|compile| compile.start == now) {
            running.push((compile.end, rig.compile(&format!("{compile:?}"))));
        }
        running.retain(|&(end, _)| end > now);
        rig.gpu.sleep(ms(1));
        look(now + 1);
    }
}

/// The three metrics, rounded to millionths.
fn metrics(report: &PipelineReport) -> [f64; 3] {
    let metrics = [report.per_second, report.ms_per_second, report.busy_percent];
    metrics.map(|metric| (metric * 1e6).round() / 1e6)
}

/// The compiles started, the summed milliseconds and the busy ones, counted one by one.
fn brute_force(compiles: &[Range<u64>], window: Range<u64>) -> [u64; 3] {
    let started = compiles.iter().filter(|it| window.contains(&it.start));
    let running = |now| compiles.iter().filter(|it| it.contains(&now)).count();
    let summed = window.clone().map(running).sum();
    let busy = window.clone().filter(|&now| running(now) > 0).count();
    [started.count(), summed, busy].map(|count| count as u64)
}

#[test]
fn two_overlapping_compiles_in_one_second() {
    let rig = Rig::new(Config::default());
    rig.gpu.sleep(Duration::from_secs(5));
    play(&rig, &[0..100, 50..150], 999, |_| {});
    let report = rig.report().pipelines;
    assert_eq!(metrics(&report), [2.0, 200.0, 15.0]);
    assert_eq!((report.total, report.total_time), (2, ms(200)));
}

#[test]
fn a_compile_across_the_edge_or_still_running_counts_once_and_splits_its_time() {
    let rig = Rig::new(Config::default());
    let compile = rig.compile("long");
    let after = |time| {
        rig.gpu.sleep(ms(time));
        metrics(&rig.report().pipelines)
    };
    assert_eq!(after(400), [1.0, 400.0, 40.0]);
    assert_eq!(after(1_100), [0.0, 1_000.0, 100.0]);
    compile.end();
    assert_eq!(after(700), [0.0, 300.0, 30.0]);
    assert_eq!(after(400), [0.0, 0.0, 0.0]);
    let report = rig.report().pipelines;
    assert_eq!((report.total, report.total_time), (1, ms(1_500)));
}

#[test]
fn the_slowest_compiles_and_the_cache_hits_are_kept() {
    let rig = Rig::new(Config::default());
    for index in 0..100 {
        let time = index * 37 % 100;
        let mut compile = rig.compile(&format!("takes {time}"));
        compile.set_cache_hit(time < 10);
        rig.gpu.sleep(ms(time));
        thread::spawn(|| compile.end()).join().unwrap();
    }
    rig.reset(0);
    let report = rig.report().pipelines;
    assert_eq!((report.total, report.cache_hits), (100, 10));
    assert!((3..=16).contains(&report.slowest.len()));
    for (compile, time) in report.slowest.iter().zip((0..100).rev()) {
        assert_eq!(compile.name, format!("takes {time}"));
        assert_eq!(compile.time, ms(time));
    }
}

#[test]
fn a_burst_of_compiles_is_counted_exactly() {
    let rig = Rig::new(Config::default());
    for _ in 0..50_000 {
        let compile = rig.compile("cached");
        rig.gpu.sleep(Duration::from_micros(4));
        compile.end();
        rig.gpu.sleep(Duration::from_micros(6));
    }
    assert_eq!(metrics(&rig.report().pipelines), [50_000.0, 200.0, 20.0]);
}

#[test]
fn sinks_get_each_compile_and_counters_that_return_to_zero() {
    let rig = Rig::new(Config::default());
    let capture = Capture::attach(&rig);
    rig.gpu.sleep(ms(5));
    let mut compile = rig.compile("water");
    compile.set_cache_hit(false);
    rig.gpu.sleep(ms(100));
    compile.end();
    for _ in 0..150 {
        rig.frames_of(1, "pass", ms(1));
    }
    let trace = capture.finish();
    let [compile] = &trace.compiles[..] else {
        panic!("{:?}", trace.compiles);
    };
    assert_eq!((compile.name, compile.cache_hit), ("water", Some(false)));
    assert_eq!(compile.time, ms(5)..ms(105));
    assert_eq!(compile.thread, trace.frames[0].sections[0].thread);
    for (name, peak) in [
        ("Pipeline compiles per second", 1.0),
        ("Pipeline compile ms per second", 100.0),
        ("Pipeline compile busy %", 10.0),
    ] {
        let series = trace.counters.iter().filter(|it| it.name == name);
        let values: Vec<_> = series.map(|counter| counter.value).collect();
        assert_eq!(values.iter().copied().reduce(f64::max), Some(peak));
        assert_eq!(values.last(), Some(&0.0));
    }
}

fn compiles() -> impl Strategy<Value = Vec<Range<u64>>> {
    let length = prop_oneof![0..3_u64, 0..200_u64, 0..2_000_u64];
    let compile = (0..2_500_u64, length).prop_map(|(start, length)| start..start + length);
    proptest::collection::vec(compile, 0..20)
}

#[test]
fn the_three_metrics_match_brute_force() {
    seeded(48, compiles(), |compiles| {
        let rig = Rig::new(Config::default());
        play(&rig, &compiles, 3_500, |now| {
            // Whether a compile that starts right on the window's edge is inside is left open.
            if now % 97 == 0 && compiles.iter().all(|it| it.start + 1_000 != now) {
                let [started, summed, busy] = brute_force(&compiles, now.max(1_000) - 1_000..now);
                let expected = [started as f64, summed as f64, busy as f64 / 10.0];
                assert_eq!(metrics(&rig.report().pipelines), expected, "at {now}");
            }
        });
    });
}

#[test]
fn each_frames_share_matches_brute_force() {
    seeded(24, compiles(), |compiles| {
        let rig = Rig::new(Config::default());
        let capture = Capture::attach(&rig);
        let empty_frame = || rig.gpu.submit(rig.record_frame(|_| {}));
        empty_frame();
        play(&rig, &compiles, 3_000, |now| {
            if now % 60 == 0 {
                empty_frame();
            }
        });
        rig.settle();
        let frames = capture.finish().frames;
        assert_eq!(frames.len(), 51);
        for frame in &frames[1..] {
            let end = frame.number * 60;
            let [started, summed, busy] = brute_force(&compiles, end - 60..end);
            let share = (frame.compiles, frame.compile_time, frame.compile_busy);
            assert_eq!(share, (started, ms(summed), ms(busy)), "until {end}");
        }
    });
}

#[test]
fn in_a_run_without_frames_an_old_compile_leaves_the_last_second() {
    let rig = Rig::new(Config::default());
    rig.compile("early").end();
    rig.gpu.sleep(ms(5_000));
    rig.cpu_single_shot("job").end();
    rig.flush();
    let pipelines = rig.run_report().pipelines;
    assert_eq!((pipelines.total, pipelines.per_second), (1, 0.0));
}
