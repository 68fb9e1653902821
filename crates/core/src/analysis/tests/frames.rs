//! Where a frame's time went, and what bounds it.

use super::*;
use crate::report::Bound;

#[test]
fn gpu_work_outside_the_only_section_is_in_the_frame_and_has_a_row() {
    let mut run = Run::new();
    for spike in (0..60).map(|frame| u64::from(frame == 50) * 60 * MS) {
        run.frame(39 * MS + spike, |list| {
            list.times().frame_begin = Some(0);
            *list.on_gpu() += (30 * MS) as i64;
            list.pass("pass", 400 * US);
            list.times().frame_end = Some((38_400 * US + spike) as i64);
        });
    }
    let report = run.report();
    assert_eq!(report.frame.gpu.unwrap().p50, ns(38_400 * US));
    assert_eq!(report.frame.bound, Bound::Gpu);
    assert_eq!(names(&report.sections), ["pass"]);
    assert_eq!(report.sections[0].share, Some(400.0 / 39_400.0));
    assert_eq!(
        line(&report, "(outside"),
        "(outside sections) 39.0 ms █████ 99%"
    );
    let sides: Vec<_> = report.hitches.iter().map(|it| it.side).collect();
    assert_eq!(sides, [crate::report::Side::Gpu]);
}

#[test]
fn a_frames_own_timestamps_count_only_where_they_lie_outside_its_sections() {
    let span = |begin, end, with_section: bool| {
        let mut run = Run::new();
        run.frame(MS, |list| {
            (list.times().frame_begin, list.times().frame_end) = (begin, end);
            with_section.then(|| list.pass("pass", 100));
        });
        run.report().frame.gpu.map(|gpu| gpu.last.as_nanos())
    };
    assert_eq!(span(Some(-5), None, true), Some(105));
    assert_eq!(span(Some(5), Some(50), true), Some(100));
    assert_eq!(span(None, Some(120), true), Some(120));
    assert_eq!(span(Some(5), Some(50), false), Some(45));
    assert_eq!(span(Some(5), None, false), None);
    assert_eq!(span(Some(50), Some(5), false), None);
}

#[test]
fn where_the_counter_jumped_only_the_calls_own_times_stand() {
    let mut run = Run::new();
    run.frame(MS, |list| {
        list.nest("parent", 10, |list| _ = list.pass("child", 5));
        list.times().broken = true;
    });
    let report = run.report();
    assert_eq!((report.frame.gpu, report.frame.gpu_busy), (None, None));
    let parent = &report.sections[0];
    assert_eq!((parent.gpu.unwrap().last, parent.gpu_self), (ns(15), None));
    assert_eq!(parent.children[0].gpu_self, Some(ns(5)));
}

#[test]
fn the_verdict_follows_the_work_of_each_side_and_gives_its_figures() {
    for (gpu, waiting, bound, words) in [
        (
            Some(80),
            None,
            Bound::Gpu,
            "GPU-bound: the GPU works for 80% of the frame.",
        ),
        (
            Some(95),
            Some(10),
            Bound::Gpu,
            "95% of the frame, and the CPU for 90%.",
        ),
        (
            Some(85),
            Some(10),
            Bound::Cpu,
            "CPU-bound: the GPU works for 85%",
        ),
        (
            None,
            Some(20),
            Bound::Cpu,
            "CPU-bound: the CPU works for 80%",
        ),
        (Some(79), Some(21), Bound::Neither, "vsync"),
        (Some(79), None, Bound::Unknown, "`wait_section`"),
        (None, None, Bound::Unknown, "`wait_section`"),
        (None, Some(50), Bound::Unknown, "`end_frame_in`"),
    ] {
        let mut run = Run::new();
        for _ in 0..40 {
            run.frame(100 * US, |list| {
                gpu.map(|percent| list.pass("pass", percent * US));
                if let Some(percent) = waiting {
                    list.wait(percent * US);
                }
            });
        }
        for report in [run.report(), run.run_report()] {
            assert_eq!(report.frame.bound, bound, "{report}");
            assert!(report.to_string().contains(words), "{report}");
        }
    }
}

#[test]
fn waits_that_overlap_or_began_before_the_frame_count_once_and_frames_without_one_count_whole() {
    let mut run = Run::new();
    run.frame(100, |_| {});
    run.frame(100, |list| {
        list.cpu_now -= 30;
        list.wait(50);
        list.cpu_now -= 10;
        list.wait(30);
    });
    assert_eq!(run.report().frame.cpu_work, Some(ns((100 + 60) / 2)));
}

#[test]
fn the_busiest_queue_bounds_the_frame_by_what_it_costs_on_average() {
    for (every, bound) in [(1, Bound::Gpu), (4, Bound::Unknown)] {
        let mut run = Run::new();
        for frame in 0..128 {
            run.frame(100, |list| {
                list.pass("scene", 10);
                (frame % every == 0).then(|| list.on(1).pass("particles", 92));
            });
        }
        let frame = run.report().frame;
        assert_eq!((frame.bound, frame.gpu_work), (bound, Some(ns(92 / every))));
    }
}

#[test]
fn a_section_that_fills_a_queue_which_is_used_every_fourth_frame_has_all_of_it() {
    let mut run = Run::new();
    for frame in 0..300 {
        run.frame(MS, |list| {
            list.pass("scene", 10);
            list.on(1).times().frame_begin = Some(0);
            if frame % 4 == 0 {
                let call = list.pass("bake", 30);
                call.gpu = if frame == 280 {
                    Time::MISSING
                } else {
                    call.gpu
                };
            }
        });
    }
    for report in [run.report(), run.run_report()] {
        let bake = report.section(&["bake"]).unwrap();
        assert_eq!((bake.frequency, bake.share), (0.25, Some(1.0)));
    }
}

#[test]
fn the_window_counts_measured_frames() {
    let mut run = Run::new();
    for _ in 0..200 {
        run.number += 59;
        run.frame(MS, |list| _ = list.pass("pass", US));
    }
    let pass = &run.report().sections[0];
    assert_eq!((pass.gpu.unwrap().samples, pass.frequency), (128, 1.0));
}

#[test]
fn without_cpu_times_the_table_has_no_column_for_them() {
    let mut run = Run::new();
    run.frame(MS, |list| list.pass("pass", US).cpu = Time::UNUSED);
    let report = run.report();
    assert_eq!(
        line(&report, "section"),
        "section GPU mean median p95 max share"
    );
    assert_eq!(
        (report.sections[0].cpu, report.sections[0].lost),
        (None, None)
    );
}

#[test]
fn a_slow_first_frame_with_no_interval_makes_no_run_gpu_bound() {
    let mut run = Run::new();
    for frame in 0..60 {
        let time = if frame == 0 { 2400 * MS } else { 2 * MS };
        let mut record = run.record(16 * MS, |list| _ = list.pass("scene", time));
        record.start.take_if(|_| frame == 0);
        run.collector.take_in_frame(&mut record);
    }
    let frame = run.report().frame;
    assert_eq!(frame.gpu_work.map(|it| it.as_millis()), Some(2));
    assert_ne!(frame.bound, crate::report::Bound::Gpu);
}
