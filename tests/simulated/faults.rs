//! A driver that fails, and a profiler that is used past its end.

use ash_profiler::LossCause::{
    DeviceLost, FrameNotBegun, FrameNotEnded, NeverRan, OutOfQueries, ReadFailed, UsedAfterDestroy,
};
use testkit::simulated::{COMPUTE, Call, Config, GRAPHICS, Gpu, Rule, Script, with_debug_callback};

use super::capture::Capture;
use super::logs;
use super::rig::{Rig, cpu, gpu, losses, ms, node, us};
use crate::common::{self, Control, Open, before_submit, continue_in};

#[test]
fn timing_starts_once_pools_and_events_can_be_created() {
    let pools: fn(&mut Script) = |script| script.pool_creation_fails = true;
    let events: fn(&mut Script) = |script| script.event_creation_fails = true;
    let [recorded_reset, host_reset] = Config::both_reset_modes();
    for (config, fail) in [
        (recorded_reset.clone(), pools),
        (recorded_reset, events),
        (host_reset, pools),
    ] {
        let rig = Rig::new(config);
        rig.gpu.script(fail);
        rig.frames_of(20, "starved", ms(1));
        let cmd = rig.gpu.begin();
        rig.open_single_shot(cmd, "upload").end();
        rig.gpu.submit(cmd);
        rig.gpu.script(|script| *script = Script::default());
        rig.frames_of(20, "fed", ms(2));
        let report = rig.settle();
        assert_eq!(cpu(&report, "starved").0, 20);
        let starved = node(&report, "starved");
        assert_eq!((starved.gpu, starved.lost), (None, Some(OutOfQueries)));
        assert_eq!(gpu(&report, "fed"), (20, ms(2)));
        rig.assert_lost(&[(OutOfQueries, 21)]);
    }
}

#[test]
fn a_frame_that_cannot_grow_keeps_the_sections_that_fit() {
    for rig in Rig::both() {
        let big_frame = |name| {
            rig.frame(|cmd| {
                rig.pass(cmd, "first", ms(1));
                (0..3_000).for_each(|_| rig.pass(cmd, name, us(1)));
            });
        };
        rig.frames_of(10, "first", ms(1));
        rig.gpu.script(|script| script.pool_creation_fails = true);
        let attempts = rig.gpu.calls(Call::CreateQueryPool);
        (0..3).for_each(|_| big_frame("starved"));
        assert!(rig.gpu.calls(Call::CreateQueryPool) - attempts < 30);
        rig.gpu.script(|script| script.pool_creation_fails = false);
        big_frame("fed");
        let report = rig.settle();
        assert_eq!(gpu(&report, "first"), (14, ms(1)));
        assert_eq!(node(&report, "starved").lost, Some(OutOfQueries));
        assert_eq!(gpu(&report, "fed"), (1, ms(3)));
    }
}

#[test]
fn one_failed_read_loses_nothing() {
    for rig in Rig::both() {
        for frame in 0..20 {
            rig.gpu.script(|script| script.reads_fail = frame == 10);
            rig.frames_of(1, "pass", ms(1));
        }
        assert_eq!(gpu(&rig.settle(), "pass"), (20, ms(1)));
        rig.assert_lost(&[]);
    }
}

#[test]
fn reads_that_keep_failing_are_counted_and_timing_comes_back() {
    for mut rig in Rig::both() {
        rig.lag = 6;
        rig.gpu.script(|script| script.reads_fail = true);
        rig.frames_of(100, "unread", ms(1));
        rig.gpu.script(|script| script.reads_fail = false);
        rig.frames_of(10, "recovering", ms(1));
        rig.frames_of(10, "read", ms(2));
        let report = rig.settle();
        assert_eq!(gpu(&report, "read"), (10, ms(2)));
        let (timed, time) = gpu(&report, "unread");
        assert_eq!(time, ms(1));
        let lost = losses(&report);
        assert!(
            lost.iter().any(|&(cause, _)| cause == ReadFailed),
            "{lost:?}"
        );
        assert!(lost.iter().all(|&(cause, _)| cause != NeverRan), "{lost:?}");
        let timed = (timed + gpu(&report, "recovering").0) as u64;
        assert_eq!(timed + lost.iter().map(|it| it.1).sum::<u64>(), 110);
    }
}

#[test]
fn after_device_loss_cpu_times_go_on_and_nothing_is_freed() {
    for mut rig in Rig::both() {
        rig.frames_of(10, "before", ms(1));
        rig.settle();
        rig.lag = usize::MAX;
        rig.gpu.script(|script| script.device_lost = true);
        rig.frames_of(10, "after", ms(1));
        let touches = [
            Call::CmdWriteTimestamp,
            Call::GetQueryPoolResults,
            Call::CreateQueryPool,
            Call::DestroyQueryPool,
            Call::ResetQueryPool,
        ];
        let calls = touches.map(|call| rig.gpu.calls(call));
        rig.frames_of(100, "after", ms(1));
        let cmd = rig.gpu.begin();
        rig.open_single_shot(cmd, "upload").end();
        rig.gpu.submit(cmd);
        let report = rig.settle();
        assert_eq!(touches.map(|call| rig.gpu.calls(call)), calls);
        assert_eq!(gpu(&report, "before"), (10, ms(1)));
        assert_eq!(cpu(&report, "after").0, 110);
        let after = node(&report, "after");
        assert_eq!((after.gpu, after.lost), (None, Some(DeviceLost)));
        rig.assert_lost(&[(DeviceLost, 111)]);
    }
}

#[test]
fn destroy_delivers_all_that_is_pending() {
    for rig in Rig::both() {
        let capture = Capture::attach(&rig);
        rig.frames_of(2, "pass", ms(1));
        let cmd = rig.record_frame(|cmd| rig.pass(cmd, "pass", ms(9)));
        rig.gpu.discard(cmd);
        rig.shut_down();
        assert_eq!(gpu(&rig.report(), "pass"), (2, ms(1)));
        let expected = [(0, Some(ms(1))), (1, Some(ms(1))), (2, None)];
        assert_eq!(capture.finish().first_gpu_times(), expected);
        rig.assert_lost(&[(NeverRan, 1)]);
    }
}

#[test]
fn a_frame_that_is_never_ended_is_explained() {
    for rig in Rig::both() {
        let cmd = rig.gpu.begin();
        rig.start_frame(cmd);
        rig.pass(cmd, "pass", ms(1));
        rig.gpu.submit(cmd);
        rig.gpu.run();
        rig.shut_down();
        rig.assert_lost(&[(FrameNotEnded, 1)]);
    }
}

#[test]
fn after_destroy_every_clone_and_guard_is_inert() {
    for rig in Rig::both() {
        let compute = rig.add_queue("compute", COMPUTE).unwrap();
        let reusable = rig.gpu.begin_reusable(GRAPHICS);
        let (_, token) = rig.open_prerecorded(reusable, "prerecorded");
        rig.frames_of(5, "pass", ms(1));
        let cmd = rig.gpu.begin();
        rig.start_frame(cmd);
        let mut guards = [
            rig.open(cmd, "open"),
            rig.open_single_shot(cmd, "open shot"),
            rig.cpu_single_shot("open load"),
        ];
        compute.shut_down();
        rig.gpu.destroy_device();
        let calls = rig.gpu.all_calls();

        continue_in(&mut guards[0], cmd);
        rig.give_up(guards[1].id());
        drop(guards);
        before_submit(&token);
        drop(token);
        for profiler in [&rig.profiler, &compute] {
            profiler.set_enabled(true);
            profiler.set_debug_labels(true);
            profiler.start_frame(cmd);
            profiler.open(cmd, "dead").end();
            profiler.open_single_shot(cmd, "dead").end();
            drop(profiler.open_prerecorded(cmd, "dead"));
            profiler.cpu_section("dead").end();
            profiler.end_frame();
            profiler.flush();
            profiler.shut_down();
        }
        _ = rig.add_queue("late", COMPUTE);
        assert_eq!(rig.gpu.all_calls(), calls);
        let report = rig.report();
        assert_eq!(gpu(&report, "pass"), (5, ms(1)));
        assert_eq!(report.section(&["dead"]), None);
        assert!(report.lost.iter().any(|it| it.cause == UsedAfterDestroy));
    }
}

#[test]
fn dropping_a_profiler_calls_no_vulkan() {
    for config in Config::both_reset_modes() {
        let gpu = Gpu::new(config.clone());
        let profiler = common::build(common::builder(&gpu, &config)).unwrap();
        let capture = Capture::attach(&profiler);
        let cmd = gpu.begin();
        profiler.start_frame(cmd);
        profiler.open(cmd, "pass").end();
        let (_, token) = profiler.open_prerecorded(cmd, "prerecorded");
        profiler.end_frame();
        gpu.destroy_device();
        drop((token, profiler, capture));
        assert_eq!(gpu.take_broken_rules(), [Rule::Leak]);
    }
}

#[test]
fn the_logger_may_call_back_into_the_profiler() {
    for rig in Rig::both_with(|it| it.max_depth(2).max_name_bytes(8).max_pending_frames(12)) {
        let profiler = rig.profiler.clone();
        logs::on_line(move || {
            profiler.options().root().cpu_section("logging").end();
            profiler.counter("lines", 1.0);
            profiler.flush();
            assert!(!profiler.report().lost.is_empty());
        });
        rig.end_frame();
        for _ in 0..20 {
            let cmd = rig.record_frame(|cmd| {
                let _nested = ["a", "b", "c"].map(|name| rig.open(cmd, name));
                rig.compile("a name that is too long").end();
            });
            rig.gpu.discard(cmd);
        }
        rig.frames_of(30, "pass", ms(1));
        let report = rig.settle();
        assert_eq!(gpu(&report, "pass").1, ms(1));
        assert!(losses(&report).contains(&(FrameNotBegun, 1)));
        assert_eq!((report.lost.len(), logs::lines().len()), (5, 5));
        assert!(node(&report, "logging").cpu.is_some());
    }
}

#[test]
fn a_debug_callback_may_begin_a_cpu_section_inside_any_vulkan_call() {
    for rig in Rig::both() {
        let profiler = rig.profiler.clone();
        let callback = move || profiler.options().root().cpu_section("callback").end();
        with_debug_callback(callback, || rig.frames_of(10, "pass", ms(1)));
        let report = rig.settle();
        assert_eq!(gpu(&report, "pass"), (10, ms(1)));
        assert!(node(&report, "callback").cpu.is_some());
        rig.assert_lost(&[]);
    }
}
