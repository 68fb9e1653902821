//! What is a hitch, and what only looks like one.

use super::*;
use crate::report::Side;

fn found(run: &mut Run) -> Vec<(u64, Side)> {
    run.report()
        .hitches
        .iter()
        .map(|it| (it.frame, it.side))
        .collect()
}

fn cpu_frames(run: &mut Run, count: u64, time: u64) {
    (0..count).for_each(|_| run.frame(time, |list| _ = list.cpu("update", time)));
}

#[test]
fn a_pass_in_every_nth_frame_is_no_hitch_and_a_true_one_among_them_is() {
    // The true rise comes with the pass, just after it, or far from it. The CPU waits `lag` later.
    for (period, true_one, lag) in [
        (8, 1_000, 0),
        (8, 1_003, 2),
        (8, 1_005, 0),
        (2, 1_001, 0),
        (60, 1_021, 1),
    ] {
        for side in [Side::Gpu, Side::Cpu] {
            let mut run = Run::new();
            let rise = |frame, on| u64::from(frame == true_one && side == on) * 6 * MS;
            let probe = |frame: u64| u64::from(frame.is_multiple_of(period)) * 7 * MS;
            for frame in 0..2_000_u64 {
                let waited = frame
                    .checked_sub(lag)
                    .map_or(0, |it| probe(it) + rise(it, Side::Gpu));
                run.frame(4 * MS + waited + rise(frame, Side::Cpu), |list| {
                    list.cpu("update", MS + rise(frame, Side::Cpu));
                    list.nest("scene", 0, |list| {
                        list.pass("opaque", 4 * MS + rise(frame, Side::Gpu));
                        if probe(frame) > 0 {
                            list.nest("probe", 0, |list| _ = list.pass("face", probe(frame)));
                        }
                    });
                });
                // Before the true one could push a false alarm off the list.
                if frame == 999 {
                    assert_eq!(found(&mut run), [], "{period} {lag}");
                }
            }
            assert_eq!(found(&mut run), [(true_one, side)], "{period} {lag}");
            let causes = &run.report().hitches[0].sections;
            let paths: Vec<_> = causes.iter().map(|it| it.path.join("/")).collect();
            assert_eq!(
                paths,
                [if side == Side::Gpu {
                    "scene/opaque"
                } else {
                    "update"
                }]
            );
        }
    }
}

#[test]
fn an_occasional_pass_is_a_hitch_if_it_has_no_rhythm_or_takes_far_longer_than_usual() {
    let hitches = |runs: &[(u64, u64)]| {
        let mut run = Run::new();
        for frame in 0..300 {
            let time = runs.iter().find(|it| it.0 == frame).map(|it| it.1 * MS);
            run.frame(4 * MS + time.unwrap_or(0), |list| {
                _ = time.map(|time| list.cpu("stream", time))
            });
        }
        let mut recent = Vec::new();
        run.collector.write_recent_frames(&mut recent);
        let marked = recent.iter().filter(|it| it.hitch).map(|it| it.number);
        let frames: Vec<_> = found(&mut run).into_iter().map(|it| it.0).collect();
        assert!(marked.eq(frames.iter().copied()));
        frames
    };
    assert_eq!(hitches(&[(180, 9), (200, 9), (290, 9)]), [180, 200, 290]);
    assert_eq!(
        hitches(&[(180, 9), (200, 9), (221, 9), (240, 30), (260, 9)]),
        [240]
    );
}

#[test]
fn slow_frames_in_a_row_are_one_hitch() {
    let mut run = Run::new();
    for (count, time) in [(40, 4), (2, 20), (1, 30), (1, 20), (40, 4)] {
        cpu_frames(&mut run, count, time * MS);
    }
    let report = run.report();
    let [hitch] = &report.hitches[..] else {
        panic!("{report}")
    };
    assert_eq!(
        (hitch.frame, hitch.frames, hitch.time),
        (42, 4, ns(30 * MS))
    );
    assert!(
        hitch
            .to_string()
            .contains("the worst of 4 slow frames in a row")
    );
}

#[test]
fn hitches_while_loading_leave_room_for_smaller_ones_later() {
    let mut run = Run::new();
    for time in [500, 400, 300, 200, 100, 90, 11, 12, 13, 14, 15, 16] {
        cpu_frames(&mut run, 40, 4 * MS);
        cpu_frames(&mut run, 1, time * MS);
    }
    let times: Vec<_> = run
        .report()
        .hitches
        .iter()
        .map(|it| it.time.as_millis())
        .collect();
    assert_eq!(times, [500, 400, 300, 200, 100, 16, 15, 14, 13, 12]);
}

#[test]
fn a_pause_with_profiling_off_is_no_frame() {
    let mut run = Run::new();
    cpu_frames(&mut run, 40, 4 * MS);
    run.now += 300 * MS;
    let mut after = FrameRecord {
        start: None,
        ..run.record(4 * MS, |_| {})
    };
    run.collector.take_in_frame(&mut after);
    let report = run.run_report();
    assert_eq!(report.frame.interval.unwrap().max, ns(4 * MS));
    assert_eq!(report.hitches, []);
}

#[test]
fn a_hitch_is_found_when_one_frame_in_sixty_is_measured() {
    for has_interval in [true, false] {
        let mut run = Run::new();
        for index in 0..50 {
            run.number += 59;
            let mut frame = run.record(if index == 40 { 30 * MS } else { 4 * MS }, |_| {});
            frame.start = frame.start.filter(|_| has_interval);
            run.collector.take_in_frame(&mut frame);
        }
        assert_eq!(found(&mut run), [(41 * 60 - 1, Side::Cpu)]);
    }
}

#[test]
fn with_waits_marked_work_on_the_cpu_is_not_taken_for_the_wait_for_a_gpu_hitch() {
    for (waited, expected) in [(30, 1), (0, 2)] {
        let mut run = Run::new();
        for frame in 0..60 {
            let extra = |at, time| u64::from(frame == at) * time * MS;
            run.frame(4 * MS + extra(52, 30), |list| {
                list.wait(MS + extra(52, waited));
                list.pass("scene", 3 * MS + extra(50, 30));
            });
        }
        assert_eq!(found(&mut run).len(), expected);
    }
}

#[test]
fn the_cause_of_a_hitch_is_sought_on_its_own_queue() {
    let mut run = Run::new();
    for frame in 0..200 {
        let extra = u64::from(frame == 196) * MS;
        run.frame(50 * MS, |list| {
            list.pass("scene", 30 * MS + 10 * extra);
            (frame % 4 == 0).then(|| list.on(1).pass("bake", MS + 20 * extra));
        });
    }
    let causes = &run.report().hitches[0].sections;
    assert_eq!((causes.len(), &*causes[0].path[0]), (1, "bake"));
}
