//! What belongs to a frame, and frames that are begun or ended wrongly.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use ash_profiler::LossCause::{
    FrameBegunTwice, FrameNotBegun, LeftOpen, OutsideFrame, ParentEnded,
};
use ash_profiler::ProfilerState;
use testkit::simulated::{Call, Config};

use super::rig::{PACE, Rig, cpu, gpu, ms, node, paths, steady, us};
use crate::common::{Control, Open};

#[test]
fn cpu_time_starts_at_begin_frame_and_the_interval_at_the_last_end() {
    for rig in Rig::both() {
        for _ in 0..10 {
            rig.frame(|cmd| {
                rig.gpu.sleep(ms(3));
                rig.pass(cmd, "pass", ms(2));
            });
        }
        let frame = rig.settle().frame;
        assert_eq!(steady(frame.cpu), (10, ms(3)));
        assert_eq!(steady(frame.interval), (9, PACE));
        assert_eq!(steady(frame.gpu), (10, ms(2)));
    }
}

#[test]
fn frames_without_gpu_sections_arrive_without_a_gpu_time() {
    for mut rig in Rig::both() {
        rig.lag = 2;
        (0..200).for_each(|_| rig.frame(|_| rig.cpu_section("update").end()));
        let report = rig.settle();
        assert_eq!((report.frames, report.frame.gpu), (200, None));
        let update = node(&report, "update");
        assert_eq!((update.gpu, update.lost), (None, None));
        rig.assert_lost(&[]);
    }
}

#[test]
fn before_begin_frame_a_section_keeps_its_cpu_time_and_label() {
    for rig in Rig::both() {
        for _ in 0..3 {
            let cmd = rig.gpu.begin();
            let input = rig.cpu_section("input");
            rig.gpu.sleep(us(5));
            input.end();
            let early = rig.open(cmd, "early");
            rig.gpu.sleep(us(7));
            early.end();
            rig.gpu.submit(cmd);
            rig.frames_of(1, "pass", ms(1));
        }
        let report = rig.settle();
        assert_eq!(cpu(&report, "input"), (3, us(5)));
        assert_eq!(cpu(&report, "early"), (3, us(7)));
        let early = node(&report, "early");
        assert_eq!((early.gpu, early.lost), (None, Some(OutsideFrame)));
        assert_eq!(rig.gpu.calls(Call::CmdBeginLabel), 6);
        rig.assert_lost(&[(OutsideFrame, 3)]);
    }
}

#[test]
fn a_cpu_section_around_begin_frame_is_the_parent_of_the_frames_sections() {
    for rig in Rig::both() {
        let cmd = rig.gpu.begin();
        let render = rig.cpu_section("render");
        rig.start_frame(cmd);
        rig.pass(cmd, "pass", ms(1));
        render.end();
        rig.end_frame();
        rig.gpu.submit(cmd);
        assert_eq!(gpu(&rig.settle(), "render/pass"), (1, ms(1)));
        rig.assert_lost(&[]);
    }
}

#[test]
fn a_second_begin_frame_ends_the_frame_first() {
    for rig in Rig::both() {
        let cmd = rig.gpu.begin();
        rig.start_frame(cmd);
        rig.pass(cmd, "pass", ms(1));
        rig.gpu.submit(cmd);
        rig.frames_of(1, "pass", ms(1));
        let report = rig.settle();
        assert_eq!((report.frames, gpu(&report, "pass")), (2, (2, ms(1))));
        rig.assert_lost(&[(FrameBegunTwice, 1)]);
    }
}

#[test]
fn a_loop_that_never_calls_end_frame_is_still_timed() {
    for rig in Rig::both() {
        for _ in 0..100 {
            let cmd = rig.gpu.begin();
            rig.start_frame(cmd);
            rig.pass(cmd, "pass", ms(1));
            rig.gpu.submit(cmd);
            rig.gpu.run();
        }
        assert_eq!(gpu(&rig.settle(), "pass"), (99, ms(1)));
        rig.assert_lost(&[(FrameBegunTwice, 99)]);
    }
}

#[test]
fn an_end_frame_with_none_begun_does_no_harm() {
    for rig in Rig::both() {
        rig.end_frame();
        rig.frames_of(2, "pass", ms(1));
        rig.end_frame();
        rig.frames_of(2, "pass", ms(1));
        let report = rig.settle();
        assert_eq!(gpu(&report, "pass"), (4, ms(1)));
        assert_eq!(steady(report.frame.cpu), (4, Duration::ZERO));
        rig.assert_lost(&[(FrameNotBegun, 2)]);
    }
}

#[test]
fn a_section_that_outlives_its_frame_closes_its_label_and_writes_no_timestamp() {
    for rig in Rig::both() {
        let cmd = rig.gpu.begin();
        rig.start_frame(cmd);
        let open = rig.open(cmd, "open");
        rig.pass(cmd, "child", ms(1));
        rig.end_frame();
        let timestamps = rig.gpu.calls(Call::CmdWriteTimestamp);
        open.end();
        assert_eq!(rig.gpu.calls(Call::CmdWriteTimestamp), timestamps);
        rig.gpu.submit(cmd);
        rig.frames_of(20, "next", ms(2));
        let report = rig.settle();
        let open = node(&report, "open");
        assert_eq!((open.cpu, open.gpu), (None, None));
        assert_eq!(open.lost, Some(LeftOpen));
        assert_eq!(gpu(&report, "open/child"), (1, ms(1)));
        assert_eq!(gpu(&report, "next"), (20, ms(2)));
        rig.assert_lost(&[(LeftOpen, 1)]);
    }
}

#[test]
fn a_forgotten_guard_spoils_one_frame_only() {
    for config in Config::both_reset_modes() {
        // A guard that never ends cannot close its label.
        let rig = Rig::with(config, |builder| builder.debug_labels(false));
        for _ in 0..300 {
            rig.frame(|cmd| {
                rig.pass(cmd, "pass", ms(1));
                std::mem::forget(rig.cpu_section("cpu"));
                std::mem::forget(rig.open(cmd, "gpu"));
            });
        }
        let report = rig.settle();
        assert_eq!(paths(&report.sections), ["pass", "cpu", "cpu/gpu"]);
        assert_eq!(gpu(&report, "pass"), (128, ms(1)));
        rig.assert_lost(&[(LeftOpen, 600)]);
    }
}

#[test]
fn a_stale_guard_that_ends_in_a_later_frame_touches_nothing_there() {
    for (rig, frames_between) in (0..12).flat_map(|n| Rig::both().map(move |rig| (rig, n))) {
        let mut stale = None;
        rig.frame(|_| stale = Some(rig.cpu_section("stale")));
        rig.frames_of(frames_between, "between", ms(1));
        rig.frame(|cmd| {
            let _parent = rig.open(cmd, "parent");
            rig.gpu.sleep(us(1));
            drop(stale);
            rig.gpu.sleep(us(2));
            rig.pass(cmd, "child", ms(1));
        });
        let report = rig.settle();
        assert_eq!(cpu(&report, "parent"), (1, us(3)));
        assert_eq!(gpu(&report, "parent/child"), (1, ms(1)));
        assert_eq!(node(&report, "stale").cpu, None);
        rig.assert_lost(&[(LeftOpen, 1)]);
    }
}

#[test]
fn a_section_whose_named_parent_has_ended_writes_no_timestamp() {
    for rig in Rig::both() {
        let mut parent = None;
        rig.frame(|cmd| parent = Some(rig.open(cmd, "parent").id()));
        for _ in 0..20 {
            rig.frame(|cmd| {
                let timestamps = rig.gpu.calls(Call::CmdWriteTimestamp);
                rig.options()
                    .parent(parent.unwrap())
                    .open(cmd, "late")
                    .end();
                assert_eq!(rig.gpu.calls(Call::CmdWriteTimestamp), timestamps);
                rig.pass(cmd, "pass", ms(1));
            });
        }
        assert_eq!(gpu(&rig.settle(), "pass"), (20, ms(1)));
        assert_eq!(rig.gpu.calls(Call::CmdBeginLabel), 41);
        rig.assert_lost(&[(ParentEnded, 20)]);
    }
}

#[test]
fn a_panic_inside_sections_ends_them() {
    for rig in Rig::both() {
        rig.frame(|cmd| {
            let outcome = catch_unwind(AssertUnwindSafe(|| {
                let _outer = rig.open(cmd, "outer");
                let body = || {
                    rig.gpu.work(cmd, ms(1));
                    panic!("the program's own fault");
                };
                // SAFETY: the buffer is recording.
                unsafe { rig.scope(cmd, "inner", body) }
            }));
            assert!(outcome.is_err());
            rig.pass(cmd, "after", ms(2));
        });
        let report = rig.settle();
        assert_eq!(gpu(&report, "outer/inner"), (1, ms(1)));
        assert_eq!(gpu(&report, "after"), (1, ms(2)));
        rig.assert_lost(&[]);
    }
}

#[test]
fn switching_off_or_on_takes_effect_at_the_next_frame() {
    for rig in Rig::both() {
        rig.frame(|cmd| {
            let _open = rig.open(cmd, "on");
            rig.set_enabled(false);
            rig.pass(cmd, "still on", ms(1));
        });
        rig.frames_of(3, "off", ms(1));
        assert_eq!(rig.report().state, ProfilerState::Disabled);
        rig.frame(|cmd| {
            let _open = rig.open(cmd, "off");
            rig.set_enabled(true);
            rig.pass(cmd, "still off", ms(1));
        });
        rig.frames_of(2, "on again", ms(2));
        let report = rig.settle();
        assert_eq!(paths(&report.sections), ["on", "on/still on", "on again"]);
        assert_eq!(gpu(&report, "on/still on"), (1, ms(1)));
        assert_eq!((report.frames, report.state), (3, ProfilerState::Enabled));
        assert_eq!(steady(report.frame.interval).1, PACE);
        rig.assert_lost(&[]);
    }
}

#[test]
fn switched_off_without_labels_a_frame_calls_no_vulkan() {
    for rig in Rig::both_with(|builder| builder.debug_labels(false)) {
        rig.frames_of(10, "pass", ms(1));
        rig.set_enabled(false);
        rig.frames_of(10, "pass", ms(5));
        assert_eq!(gpu(&rig.report(), "pass"), (10, ms(1)));
        let calls = rig.gpu.all_calls();
        rig.frames_of(10, "pass", ms(5));
        assert_eq!(rig.gpu.all_calls(), calls);
    }
}

#[test]
fn switching_on_inside_a_cpu_section_around_the_frame_gives_no_false_path() {
    for labels in [true, false] {
        let rig = Rig::with(Config::default(), |builder| builder.debug_labels(labels));
        rig.set_enabled(false);
        for frame in 0..10 {
            let cmd = rig.gpu.begin();
            let whole = rig.cpu_section("frame");
            if frame == 5 {
                rig.set_enabled(true);
            }
            rig.start_frame(cmd);
            rig.pass(cmd, "scene", ms(1));
            whole.end();
            rig.end_frame();
            rig.gpu.submit(cmd);
        }
        let report = rig.settle();
        assert_eq!(paths(&report.sections), ["frame", "frame/scene"]);
        assert_eq!(node(&report, "frame/scene").frequency, 1.0);
    }
}
