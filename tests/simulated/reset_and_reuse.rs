//! When queries are reset, read and used again.

use ash_profiler::{FRAME_DELAY, LossCause};
use testkit::simulated::{Call, Config, TRANSFER};

use super::capture::Capture;
use super::rig::{Rig, cpu, gpu, ms, node, us};
use crate::common::{Control, Open};

#[test]
fn a_gpu_six_frames_behind_delivers_each_frame_under_its_own_number() {
    for mut rig in Rig::both() {
        rig.lag = 6;
        let capture = Capture::attach(&rig);
        for frame in 0..40 {
            rig.frames_of(1, "pass", us(frame + 1));
        }
        assert_eq!(rig.settle().frames, 40);
        let expected: Vec<_> = (0..40).map(|frame| (frame, Some(us(frame + 1)))).collect();
        assert_eq!(capture.finish().first_gpu_times(), expected);
        rig.assert_lost(&[]);
    }
}

#[test]
fn new_pools_are_not_read_before_their_reset_has_run() {
    for mut rig in Rig::both() {
        rig.lag = usize::MAX;
        rig.frames_of(10, "pass", ms(1));
        rig.flush();
        assert_eq!(rig.report().frames, 0);
        assert_eq!(gpu(&rig.settle(), "pass"), (10, ms(1)));
    }
}

#[test]
fn pools_that_grow_while_the_gpu_is_late_are_reset_before_use() {
    for mut rig in Rig::both() {
        rig.lag = 6;
        for frame in 1..=60 {
            rig.frame(|cmd| (0..frame * 8).for_each(|_| rig.pass(cmd, "draw", us(1))));
        }
        let draws = node(&rig.settle(), "draw").gpu.unwrap();
        assert_eq!((draws.samples, draws.min, draws.last), (60, us(8), us(480)));
        rig.assert_lost(&[]);
    }
}

#[test]
fn the_first_frame_after_switching_on_is_timed() {
    for rig in Rig::both() {
        for round in 1..=3 {
            rig.set_enabled(false);
            rig.frames_of(7, "pass", ms(5));
            rig.set_enabled(true);
            rig.frames_of(1, "pass", ms(1));
            assert_eq!(gpu(&rig.settle(), "pass"), (round, ms(1)));
        }
        rig.assert_lost(&[]);
    }
}

#[test]
fn each_mode_resets_only_in_its_own_way() {
    for rig in Rig::both() {
        rig.frames_of(20, "pass", ms(1));
        let on_host = rig.config.host_query_reset;
        assert_eq!(rig.gpu.calls(Call::ResetQueryPool) > 0, on_host);
        assert_eq!(rig.gpu.calls(Call::CmdResetQueryPool) > 0, !on_host);
    }
}

#[test]
fn a_transfer_only_family_has_gpu_times_only_with_host_reset() {
    for rig in Rig::both() {
        let transfer = rig.add_queue("transfer", TRANSFER).unwrap();
        for _ in 0..10 {
            let cmd = rig.gpu.begin_on(TRANSFER);
            transfer.start_frame(cmd);
            let copy = transfer.open(cmd, "copy");
            rig.gpu.work(cmd, ms(2));
            rig.gpu.sleep(us(30));
            copy.end();
            transfer.end_frame();
            rig.gpu.submit(cmd);
            rig.gpu.run();
        }
        let report = rig.settle();
        assert_eq!(cpu(&report, "copy"), (10, us(30)));
        if rig.config.host_query_reset {
            assert_eq!(gpu(&report, "copy"), (10, ms(2)));
            rig.assert_lost(&[]);
        } else {
            let copy = node(&report, "copy");
            let cause = LossCause::NeedsHostQueryReset;
            assert_eq!((copy.gpu, copy.lost), (None, Some(cause)));
            assert_eq!(rig.gpu.calls(Call::CmdResetQueryPool), 0);
            rig.assert_lost(&[(cause, 10)]);
        }
    }
}

#[test]
fn values_from_before_a_recorded_reset_are_not_taken() {
    let mut rig = Rig::new(Config::default());
    rig.frames_of(20, "old", ms(1));
    rig.settle();
    rig.lag = usize::MAX;
    rig.frames_of(10, "new", ms(2));
    rig.flush();
    assert_eq!(rig.report().frames, 20);
    assert_eq!(gpu(&rig.settle(), "new"), (10, ms(2)));
}

#[test]
fn values_from_before_a_reset_that_was_thrown_away_are_not_taken() {
    for rig in Rig::both() {
        rig.frames_of(20, "old", ms(1));
        for _ in 0..10 {
            let cmd = rig.record_frame(|cmd| rig.pass(cmd, "never", ms(2)));
            rig.gpu.discard(cmd);
        }
        rig.frames_of(30, "new", ms(3));
        let report = rig.settle();
        assert_eq!(node(&report, "never").gpu, None);
        assert_eq!(gpu(&report, "new"), (30, ms(3)));
        rig.assert_lost(&[(LossCause::NeverRan, 10)]);
    }
}

#[test]
fn a_frame_is_first_read_after_the_frame_delay() {
    let changed = Rig::both_with(|builder| builder.frame_delay(2)).map(|rig| (rig, 2));
    for (rig, delay) in Rig::both().map(|rig| (rig, FRAME_DELAY)).chain(changed) {
        rig.frames_of(delay.into(), "pass", ms(1));
        assert_eq!(rig.gpu.calls(Call::GetQueryPoolResults), 0);
        for taken_in in 0..20 {
            assert_eq!(rig.report().frames, taken_in);
            assert_eq!(rig.gpu.calls(Call::GetQueryPoolResults), taken_in);
            rig.frames_of(1, "pass", ms(1));
        }
    }
}

#[test]
fn a_steady_loop_creates_nothing_new() {
    for rig in Rig::both() {
        let created = || [Call::CreateQueryPool, Call::CreateEvent].map(|it| rig.gpu.calls(it));
        rig.frames_of(20, "pass", ms(1));
        let warm = created();
        rig.frames_of(300, "pass", ms(1));
        assert_eq!(created(), warm);
    }
}
