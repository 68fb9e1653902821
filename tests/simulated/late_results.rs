//! Results that come late, or never.

use ash_profiler::LossCause::{NeverRan, NoHeadroom, PendingFrameLimit};
use testkit::simulated::{Config, GRAPHICS};

use super::capture::Capture;
use super::rig::{Rig, cpu, gpu, losses, ms, node, steady, us};
use crate::common::Open;

#[test]
fn one_buffer_thrown_away_costs_one_sample_in_100_000_frames() {
    for rig in Rig::both() {
        rig.frames_of(3, "pass", ms(1));
        let cmd = rig.record_frame(|cmd| rig.pass(cmd, "pass", ms(9)));
        rig.gpu.discard(cmd);
        rig.frames_of(100, "pass", ms(1));
        assert_eq!(gpu(&rig.settle(), "pass"), (103, ms(1)));
        let live_objects = rig.gpu.live_objects();
        rig.frames_of(99_900, "pass", ms(2));
        let report = rig.settle();
        assert_eq!(report.frames, 100_004);
        assert_eq!(gpu(&report, "pass"), (128, ms(2)));
        assert!(rig.gpu.live_objects() <= live_objects);
        rig.assert_lost(&[(NeverRan, 1)]);
    }
}

#[test]
fn results_that_turn_available_two_polls_late_are_delivered() {
    for rig in Rig::both() {
        rig.gpu.script(|script| script.availability_delay = 2);
        rig.frames_of(50, "pass", ms(1));
        rig.flush();
        rig.flush();
        assert_eq!(gpu(&rig.settle(), "pass"), (50, ms(1)));
        rig.assert_lost(&[]);
    }
}

#[test]
fn one_unavailable_section_of_three_leaves_the_other_two() {
    for rig in Rig::both() {
        rig.frame(|cmd| {
            rig.pass(cmd, "first", ms(1));
            let thrown_away = rig.gpu.begin();
            rig.pass(thrown_away, "second", ms(2));
            rig.gpu.discard(thrown_away);
            rig.pass(cmd, "third", ms(3));
        });
        rig.frames_of(20, "later", ms(1));
        let report = rig.settle();
        assert_eq!(gpu(&report, "first"), (1, ms(1)));
        assert_eq!(gpu(&report, "third"), (1, ms(3)));
        let second = node(&report, "second");
        assert_eq!((second.gpu, second.lost), (None, Some(NeverRan)));
        assert!(second.cpu.is_some());
        rig.assert_lost(&[(NeverRan, 1)]);
    }
}

#[test]
fn a_stalled_frame_keeps_its_pools_while_bigger_frames_pass_the_pending_limit() {
    for mut rig in Rig::both_with(|builder| builder.max_pending_frames(12)) {
        rig.lag = usize::MAX;
        rig.frames_of(1, "stalled", ms(3));
        for frame in 1..40 {
            rig.frame(|cmd| (0..frame).for_each(|_| rig.pass(cmd, "draw", us(1))));
        }
        let report = rig.settle();
        assert_eq!(gpu(&report, "stalled"), (1, ms(3)));
        let draws = node(&report, "draw");
        assert_eq!(draws.cpu.unwrap().samples, 39);
        let timed = draws.gpu.unwrap();
        assert_eq!((timed.samples, timed.min, timed.max), (11, us(1), us(11)));

        rig.lag = 0;
        rig.frames_of(10, "after", ms(1));
        assert_eq!(gpu(&rig.settle(), "after"), (10, ms(1)));
        rig.assert_lost(&[(PendingFrameLimit, (12..40).sum())]);
    }
}

#[test]
fn timing_comes_back_after_every_pending_frame_was_thrown_away() {
    for rig in Rig::both() {
        for round in 0..3 {
            for _ in 0..200 {
                let cmd = rig.record_frame(|cmd| rig.pass(cmd, "minimized", ms(9)));
                rig.gpu.discard(cmd);
            }
            rig.frames_of(20, "recovering", ms(1));
            let name = format!("back {round}");
            rig.frames_of(10, &name, ms(2));
            assert_eq!(gpu(&rig.settle(), &name), (10, ms(2)));
        }
        let report = rig.report();
        assert_eq!(node(&report, "minimized").gpu, None);
        assert_eq!(report.frames, 3 * 230);
        let lost = losses(&report);
        assert_eq!(lost[0], (NeverRan, 3 * 64));
        assert_eq!((lost[1].0, lost.len()), (PendingFrameLimit, 2));
    }
}

#[test]
fn a_queue_that_never_runs_takes_a_bounded_number_of_queries() {
    for mut rig in Rig::both() {
        rig.lag = usize::MAX;
        rig.frames_of(100, "pass", ms(1));
        let live_objects = rig.gpu.live_objects();
        rig.frames_of(500, "pass", ms(1));
        assert_eq!(rig.gpu.live_objects(), live_objects);
        rig.assert_lost(&[(PendingFrameLimit, 600 - 64)]);
    }
}

#[test]
fn a_buffer_submitted_at_the_deadline_is_timed_under_its_own_frame() {
    let raised = Rig::both_with(|builder| builder.submit_deadline(20)).map(|rig| (rig, 20));
    let no_delay = Rig::both_with(|builder| builder.frame_delay(1)).map(|rig| (rig, 4));
    let rigs = Rig::both().map(|rig| (rig, 4));
    for (rig, deadline) in rigs.chain(raised).chain(no_delay) {
        let capture = Capture::attach(&rig);
        let late = rig.gpu.begin();
        rig.frame(|_| rig.pass(late, "late", ms(3)));
        for _ in 0..deadline {
            rig.frames_of(1, "pass", ms(1));
            rig.flush();
            rig.flush();
        }
        rig.gpu.submit(late);
        rig.frames_of(2, "pass", ms(1));
        rig.settle();
        assert_eq!(capture.finish().first_gpu_times()[0], (0, Some(ms(3))));
        rig.assert_lost(&[]);
    }
}

#[test]
fn a_frame_that_has_half_run_waits_for_the_rest() {
    for rig in Rig::both() {
        let second = rig.gpu.begin();
        let first = rig.record_frame(|first| {
            rig.pass(first, "first", ms(1));
            rig.pass(second, "second", ms(2));
        });
        rig.gpu.submit(first);
        rig.gpu.submit(second);
        rig.gpu.run_queue(GRAPHICS, 1);
        for _ in 0..30 {
            let cmd = rig.record_frame(|cmd| rig.open(cmd, "behind").end());
            rig.gpu.submit(cmd);
        }
        assert_eq!(gpu(&rig.settle(), "second"), (1, ms(2)));
        rig.assert_lost(&[]);
    }
}

#[test]
fn a_jump_from_10_to_5000_sections_inside_a_render_pass() {
    for rig in Rig::both() {
        let frame_of = |count, name| {
            rig.frame(|cmd| {
                let draw = |_| rig.pass(cmd, name, us(1));
                rig.gpu.render_pass(cmd, 1, || (0..count).for_each(draw));
            });
        };
        (0..10).for_each(|_| frame_of(10, "few"));
        let capture = Capture::attach(&rig);
        frame_of(5_000, "jump");
        frame_of(5_000, "next");
        let report = rig.settle();
        assert_eq!(gpu(&report, "next"), (1, ms(5)));
        assert_eq!(cpu(&report, "jump").0, 1);
        if rig.config.host_query_reset {
            assert_eq!(gpu(&report, "jump"), (1, ms(5)));
            rig.assert_lost(&[]);
        } else {
            let jump = node(&report, "jump");
            assert_eq!((jump.gpu, jump.lost), (None, Some(NoHeadroom)));
            let frames = capture.finish().frames;
            let spans = frames.iter().flat_map(|frame| frame.sections);
            let untimed = spans.filter(|span| span.gpu.is_none()).count();
            assert!((1..=4_990).contains(&untimed));
            rig.assert_lost(&[(NoHeadroom, untimed as u64)]);
        }
    }
}

#[test]
fn a_frame_with_untimed_sections_gives_no_partial_frame_time() {
    let rig = Rig::new(Config::default());
    for _ in 0..2 {
        rig.frame(|cmd| (0..5_000).for_each(|_| rig.pass(cmd, "draw", us(1))));
    }
    let report = rig.settle();
    assert_eq!(steady(report.frame.gpu), (1, ms(5)));
    assert_eq!(steady(report.frame.gpu_busy), (1, ms(5)));
}

#[test]
fn ten_thousand_sections_spread_over_small_pools() {
    for rig in Rig::both() {
        for _ in 0..3 {
            rig.frame(|cmd| (0..10_000).for_each(|_| rig.pass(cmd, "draw", us(1))));
        }
        let whole_frames = if rig.config.host_query_reset { 3 } else { 2 };
        assert_eq!(gpu(&rig.settle(), "draw"), (whole_frames, ms(10)));
    }
}

#[test]
fn stray_calls_of_end_frame_bring_no_deadline_nearer() {
    for rig in Rig::both() {
        let late = rig.gpu.begin();
        rig.frame(|_| rig.pass(late, "late", ms(3)));
        for _ in 0..4 {
            rig.end_frame();
            rig.frames_of(1, "pass", ms(1));
            rig.flush();
        }
        rig.gpu.submit(late);
        assert_eq!(gpu(&rig.settle(), "late"), (1, ms(3)));
    }
}
