//! Very many threads, single-shots, buffers and sections. The benchmark shows that their time grows
//! no faster than they do; these tests count results, Vulkan calls and Vulkan objects.

use std::sync::Barrier;
use std::thread;

use testkit::simulated::{Call, Config, GRAPHICS};

use super::rig::{Rig, cpu, gpu, ms, node, us};
use crate::common::{Open, before_submit};

/// A frame in which so many threads, all alive at once, record one section each.
fn frame_on_threads(rig: &Rig, threads: usize) {
    rig.frame(|primary| {
        let secondaries = Vec::from_iter((0..threads).map(|_| rig.gpu.begin_secondary(primary)));
        let all_recorded = &Barrier::new(threads);
        thread::scope(|scope| {
            for &cmd in &secondaries {
                scope.spawn(move || {
                    rig.pass(cmd, "job", us(1));
                    all_recorded.wait();
                });
            }
        });
        for cmd in secondaries {
            rig.gpu.execute(primary, cmd);
        }
    });
}

#[test]
fn nine_hundred_threads_of_one_section_each_are_all_timed() {
    let [recorded_reset, host_reset] = Config::both_reset_modes().map(Rig::new);
    (0..3).for_each(|_| frame_on_threads(&host_reset, 900));
    assert_eq!(gpu(&host_reset.settle(), "job"), (3, us(900)));
    host_reset.assert_lost(&[]);

    // The first frame has no room for so many, and tells the next.
    frame_on_threads(&recorded_reset, 900);
    let lost_at_first = recorded_reset.settle().lost;
    (0..2).for_each(|_| frame_on_threads(&recorded_reset, 900));
    let report = recorded_reset.settle();
    let (samples, time) = gpu(&report, "job");
    assert!(samples >= 2 && time == us(900), "{report}");
    assert_eq!(report.lost, lost_at_first);
}

#[test]
fn the_room_of_a_first_frame_is_there_however_many_threads_share_it() {
    for threads in [17, 100, 500] {
        let rig = Rig::new(Config::default());
        frame_on_threads(&rig, threads);
        assert_eq!(gpu(&rig.settle(), "job"), (1, us(threads as u64)));
        rig.assert_lost(&[]);
    }
}

#[test]
fn every_finished_single_shot_is_taken_in_at_the_next_end_frame() {
    for per_frame in [20, 100] {
        for rig in Rig::both_with(|builder| builder.window(10_000)) {
            for frame in 1..=10 {
                for _ in 0..per_frame {
                    let cmd = rig.gpu.begin();
                    let upload = rig.open_single_shot(cmd, "upload");
                    rig.gpu.work(cmd, us(5));
                    upload.end();
                    rig.gpu.submit(cmd);
                }
                rig.gpu.run();
                rig.frames_of(1, "pass", ms(1));
                assert_eq!(gpu(&rig.report(), "upload"), (frame * per_frame, us(5)));
            }
            rig.assert_lost(&[]);
        }
    }
}

#[test]
fn ten_thousand_sections_can_be_open_in_separate_buffers() {
    let [_, host_reset] = Config::both_reset_modes();
    let rig = Rig::new(host_reset);
    rig.frame(|primary| {
        let buffers = Vec::from_iter((0..10_000).map(|_| rig.gpu.begin_secondary(primary)));
        let open = Vec::from_iter(buffers.iter().map(|&cmd| rig.open(cmd, "job")));
        buffers.iter().for_each(|&cmd| rig.pass(cmd, "draw", us(1)));
        drop(open);
        buffers
            .iter()
            .for_each(|&cmd| rig.gpu.execute(primary, cmd));
    });
    let report = rig.settle();
    assert_eq!(gpu(&report, "job/draw"), (1, ms(10)));
    assert_eq!(node(&report, "job").calls, 10_000.0);
    rig.assert_lost(&[]);
}

#[test]
fn ten_thousand_prerecorded_buffers_take_a_few_calls_each_and_none_while_idle() {
    const BUFFERS: u64 = 10_000;
    for rig in Rig::both_with(|builder| builder.max_pending_single_shots(BUFFERS as usize)) {
        let record = |_| {
            let cmd = rig.gpu.begin_reusable(GRAPHICS);
            let (_section, prerecorded) = rig.open_prerecorded(cmd, "static");
            rig.gpu.work(cmd, us(1));
            (cmd, prerecorded)
        };
        let buffers = Vec::from_iter((0..BUFFERS).map(record));
        let calls_in = |frames: &dyn Fn()| {
            let before = rig.gpu.all_calls();
            frames();
            rig.gpu.all_calls() - before
        };
        let busy_frame = || {
            for (cmd, prerecorded) in &buffers {
                before_submit(prerecorded);
                rig.gpu.submit(*cmd);
                rig.gpu.run();
            }
            rig.end_frame();
        };
        for _ in 0..3 {
            assert!(calls_in(&busy_frame) <= 8 * BUFFERS);
        }
        rig.frames_of(10, "pass", ms(1));
        assert!(calls_in(&|| rig.frames_of(1, "pass", ms(1))) < 50);
        assert_eq!(gpu(&rig.settle(), "static"), (3, us(BUFFERS)));
        rig.assert_lost(&[]);
    }
}

#[test]
fn sixteen_thousand_short_threads_lose_nothing_while_no_frame_ends() {
    let rig = Rig::with(Config::default(), |builder| builder.window(16_000));
    for _ in 0..16_000 {
        let job = || {
            rig.cpu_section("job").end();
            rig.cpu_single_shot("load").end();
        };
        thread::scope(|scope| scope.spawn(job).join().unwrap());
    }
    rig.frames_of(1, "pass", ms(1));
    let report = rig.settle();
    assert_eq!(node(&report, "job").calls, 16_000.0);
    assert_eq!(cpu(&report, "load").0, 16_000);
    rig.assert_lost(&[]);
}

#[test]
fn the_pools_of_a_few_huge_frames_are_given_back() {
    for rig in Rig::both() {
        rig.set_debug_labels(false);
        rig.frames_of(20, "small", ms(1));
        let usual = rig.gpu.live_objects();
        for _ in 0..10 {
            rig.frame(|cmd| (0..90_000).for_each(|_| rig.open(cmd, "huge").end()));
        }
        assert!(rig.gpu.live_objects() > 5 * 180_000);
        rig.frames_of(3_000, "small", ms(1));
        let left = rig.gpu.live_objects();
        assert!(left <= usual + 4 * 4_096, "{left} queries, from {usual}");

        let created = rig.gpu.calls(Call::CreateQueryPool);
        rig.frames_of(1_000, "small", ms(1));
        assert_eq!(rig.gpu.calls(Call::CreateQueryPool), created);
        assert_eq!(gpu(&rig.settle(), "small"), (128, ms(1)));
    }
}

#[test]
fn single_shots_are_timed_after_switching_back_on_between_frames() {
    for rig in Rig::both() {
        rig.frames_of(1, "pass", ms(1));
        rig.set_enabled(false);
        rig.cpu_section("missed").end();
        rig.set_enabled(true);
        for _ in 0..3 {
            let cmd = rig.gpu.begin();
            let upload = rig.open_single_shot(cmd, "upload");
            rig.gpu.work(cmd, ms(2));
            upload.end();
            rig.gpu.submit(cmd);
            rig.cpu_single_shot("load").end();
        }
        let report = rig.settle();
        assert_eq!(gpu(&report, "upload"), (3, ms(2)));
        assert_eq!(cpu(&report, "load").0, 3);
        rig.assert_lost(&[]);
    }
}
