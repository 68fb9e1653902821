//! Where the whole frame went, what holds it back, and pauses.

use std::time::Duration;

use ash_profiler::LossCause::{FrameNotBegun, ImpossibleTimestamps};
use ash_profiler::{Bound, Report, Side};
use testkit::simulated::{COMPUTE, Call, Config, GRAPHICS};

use super::capture::Capture;
use super::rig::{PACE, Rig, cpu, gpu, ms, node, paths, steady, us};
use crate::common::Control;

/// A frame with GPU work before and after its only section, of 0.4 ms.
fn frame_around_a_section(rig: &Rig, before: Duration, after: Duration, closed: bool) {
    let cmd = rig.gpu.begin();
    rig.start_frame(cmd);
    rig.gpu.work(cmd, before);
    rig.pass(cmd, "ui", us(400));
    rig.gpu.work(cmd, after);
    match closed {
        true => rig.close_frame(cmd),
        false => rig.end_frame(),
    }
    rig.gpu.submit(cmd);
    rig.gpu.run();
}

#[test]
fn work_outside_the_only_section_is_in_the_frame_and_has_a_row() {
    for (before, after, closed) in [(38, 0, false), (0, 38, true), (30, 8, true)] {
        for rig in Rig::both() {
            (0..50).for_each(|_| frame_around_a_section(&rig, ms(before), ms(after), closed));
            let report = rig.settle();
            assert_eq!(steady(report.frame.gpu), (50, us(38_400)));
            assert_eq!(steady(report.frame.gpu_busy), (50, us(400)));
            assert_eq!(paths(&report.sections), ["ui"]);
            assert_eq!(report.frame.bound, Bound::Gpu);
            let printed = report.to_string();
            let row = |name| printed.lines().find(|it| it.starts_with(name)).unwrap();
            assert!(row("(outside").contains("38.0 ms"), "{printed}");
            assert!(row("ui").contains(" 1%"), "{printed}");
            rig.assert_lost(&[]);
        }
    }
}

#[test]
fn a_spike_outside_all_sections_is_a_hitch_on_the_gpu() {
    for rig in Rig::both() {
        for frame in 0..100 {
            let after = if frame == 70 { ms(60) } else { ms(8) };
            frame_around_a_section(&rig, ms(1), after, true);
        }
        let hitches = rig.settle().hitches;
        assert_eq!((hitches[0].frame, hitches[0].side), (70, Side::Gpu));
        assert_eq!((hitches.len(), hitches[0].sections.len()), (1, 0));
    }
}

#[test]
fn a_frame_with_no_section_has_a_gpu_time_only_if_it_is_closed() {
    for closed in [true, false] {
        for rig in Rig::both() {
            let (first, last) = (rig.gpu.begin(), rig.gpu.begin());
            rig.start_frame(first);
            rig.gpu.work(first, ms(2));
            rig.gpu.work(last, ms(3));
            match closed {
                true => rig.close_frame(last),
                false => rig.end_frame(),
            }
            rig.gpu.submit(first);
            rig.gpu.submit(last);
            let time = rig.settle().frame.gpu.map(|it| it.mean);
            assert_eq!(time, closed.then_some(ms(5)));
            rig.assert_lost(&[]);
        }
    }
}

#[test]
fn the_span_starts_at_the_first_section_if_the_opening_buffer_ran_later_or_never() {
    for runs_later in [true, false] {
        let [_, host_reset] = Config::both_reset_modes();
        let rig = Rig::new(host_reset);
        let other = rig.gpu.begin();
        rig.gpu.work(other, ms(4));
        let opening = rig.record_frame(|_| rig.pass(other, "pass", ms(2)));
        rig.gpu.submit(other);
        match runs_later {
            true => rig.gpu.submit(opening),
            false => rig.gpu.discard(opening),
        }
        rig.frames_of(20, "pass", ms(2));
        assert_eq!(steady(rig.settle().frame.gpu), (21, ms(2)));
        rig.assert_lost(&[]);
    }
}

#[test]
fn a_bad_opening_or_closing_timestamp_makes_no_false_frame() {
    for [opening, closing] in [[Some(0), None], [None, Some(0)], [None, Some(u64::MAX)]] {
        for rig in Rig::both() {
            rig.frames_of(10, "pass", ms(2));
            let cmd = rig.gpu.begin();
            rig.gpu.spoiling(cmd, opening, || rig.start_frame(cmd));
            rig.pass(cmd, "pass", ms(2));
            rig.gpu.spoiling(cmd, closing, || rig.close_frame(cmd));
            rig.gpu.submit(cmd);
            let report = rig.settle();
            assert_eq!(gpu(&report, "pass"), (11, ms(2)));
            assert_eq!(steady(report.frame.gpu).1, ms(2));
            assert!(
                report
                    .lost
                    .iter()
                    .all(|it| it.cause == ImpossibleTimestamps)
            );
        }
    }
}

#[test]
fn the_closing_timestamp_goes_to_its_own_handles_queue_and_ends_the_frame_on_all() {
    for rig in Rig::both() {
        let compute = rig.add_queue("compute", COMPUTE).unwrap();
        for _ in 0..10 {
            let (draw, simulate) = (rig.gpu.begin(), rig.gpu.begin_on(COMPUTE));
            rig.start_frame(draw);
            compute.start_frame(simulate);
            rig.pass(draw, "pass", ms(1));
            rig.gpu.work(simulate, ms(3));
            compute.close_frame(simulate);
            rig.gpu.submit(draw);
            rig.gpu.submit(simulate);
            rig.gpu.run();
        }
        let report = rig.settle();
        assert_eq!(steady(report.frame.gpu), (10, ms(1)));
        assert_eq!(steady(report.queues[0].gpu), (10, ms(3)));
        rig.assert_lost(&[]);
    }
}

#[test]
fn the_closing_timestamp_has_room_in_a_frame_that_has_outgrown_its_reset() {
    let rig = Rig::new(Config::default());
    let cmd = rig.gpu.begin();
    rig.start_frame(cmd);
    (0..5_000).for_each(|_| rig.pass(cmd, "pass", us(1)));
    rig.close_frame(cmd);
    rig.gpu.submit(cmd);
    let time = rig.settle().frame.gpu.map(|it| it.mean);
    assert!(time.is_none_or(|time| time == ms(5)), "{time:?}");
}

#[test]
fn a_frame_that_is_not_begun_or_not_measured_gets_no_timestamp() {
    for rig in Rig::both() {
        let cmd = rig.gpu.begin();
        rig.close_frame(cmd);
        rig.set_enabled(false);
        rig.start_frame(cmd);
        rig.close_frame(cmd);
        assert_eq!(rig.gpu.calls(Call::CmdWriteTimestamp), 0);
        rig.assert_lost(&[(FrameNotBegun, 1)]);
    }
}

/// A loop with two frames in flight, whose frames are at least `pace` apart.
fn pipelined(rig: &Rig, [cpu_work, gpu_work, pace]: [u64; 3], marks_waits: bool) -> Report {
    let wait = |name| marks_waits.then(|| rig.wait_section(name));
    for _ in 0..200 {
        let next = rig.gpu.now() + ms(pace);
        let cmd = rig.record_frame(|cmd| {
            rig.gpu.sleep(ms(cpu_work));
            rig.pass(cmd, "pass", ms(gpu_work));
        });
        rig.gpu.submit(cmd);
        let fence = wait("fence");
        rig.gpu.run_queue(GRAPHICS, 1);
        drop(fence);
        let _present = wait("present");
        rig.gpu.sleep_until(next);
    }
    rig.settle()
}

#[test]
fn the_verdict_follows_the_side_that_fills_the_frame() {
    for (times, with_waits, without) in [
        ([2, 10, 0], Bound::Gpu, Bound::Gpu),
        ([10, 2, 0], Bound::Cpu, Bound::Unknown),
        ([10, 9, 0], Bound::Cpu, Bound::Gpu),
        ([9, 10, 0], Bound::Gpu, Bound::Gpu),
        ([2, 3, 16], Bound::Neither, Bound::Unknown),
    ] {
        for (marks_waits, bound) in [(true, with_waits), (false, without)] {
            let report = pipelined(&Rig::new(Config::default()), times, marks_waits);
            assert_eq!(report.frame.bound, bound, "{times:?}\n{report}");
            assert_eq!(report.frame.cpu_work, marks_waits.then_some(ms(times[0])));
            let says_what_to_add = report.to_string().contains("wait_section");
            assert_eq!(says_what_to_add, bound == Bound::Unknown, "{report}");
        }
    }
}

#[test]
fn a_wait_is_a_cpu_section_and_nested_waits_count_once() {
    let rig = Rig::new(Config::default());
    for _ in 0..10 {
        rig.frame(|_| {
            let _render = rig.cpu_section("render");
            let _acquire = rig.wait_section("acquire");
            rig.gpu.sleep(ms(1));
            let _fence = rig.wait_section("fence");
            rig.gpu.sleep(ms(3));
        });
    }
    let report = rig.settle();
    assert_eq!(cpu(&report, "render/acquire/fence"), (10, ms(3)));
    assert_eq!(node(&report, "render/acquire").gpu, None);
    assert_eq!(report.frame.cpu_work, Some(PACE - ms(4)));
    rig.assert_lost(&[]);
}

#[test]
fn a_workers_wait_is_not_the_frames() {
    let rig = Rig::new(Config::default());
    for _ in 0..10 {
        rig.frame(|cmd| {
            rig.pass(cmd, "pass", ms(1));
            rig.wait_section("fence").end();
            let idle = || {
                let _idle = rig.wait_section("idle");
                rig.gpu.sleep(ms(9));
            };
            std::thread::scope(|scope| _ = scope.spawn(idle));
        });
    }
    assert_eq!(rig.settle().frame.bound, Bound::Cpu);
}

#[test]
fn waits_are_timed_though_cpu_times_are_off() {
    let rig = Rig::with(Config::default(), |builder| builder.cpu_times(false));
    let bound = pipelined(&rig, [2, 3, 16], true).frame.bound;
    assert_eq!(bound, Bound::Neither);
}

#[test]
fn a_pause_with_profiling_off_is_no_frame_and_a_true_hitch_after_it_is_found() {
    for frames_while_off in [0, 3] {
        for rig in Rig::both() {
            let capture = Capture::attach(&rig);
            rig.frames_of(50, "pass", ms(1));
            rig.set_enabled(false);
            rig.frames_of(frames_while_off, "pass", ms(1));
            rig.gpu.sleep(ms(300));
            rig.set_enabled(true);
            rig.frames_of(50, "pass", ms(1));
            let report = rig.settle();
            assert_eq!(steady(report.frame.interval).1, PACE);
            assert_eq!((report.frames, gpu(&report, "pass").0), (100, 100));
            assert_eq!((report.hitches, report.lost), (vec![], vec![]));
            assert_eq!(rig.run_report().frame.interval.unwrap().max, PACE);
            let frames = capture.finish().frames;
            assert!(
                frames
                    .iter()
                    .all(|it| it.interval.end - it.interval.start <= PACE)
            );

            rig.gpu.sleep(ms(300));
            rig.frames_of(5, "pass", ms(1));
            assert_eq!(rig.settle().hitches.len(), 1);
        }
    }
}
