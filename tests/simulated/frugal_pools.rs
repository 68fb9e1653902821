//! Few pools, small resets, and drivers on which only the first pools work.

use testkit::simulated::{Call, Config, Driver, GRAPHICS};

use super::capture::Capture;
use super::rig::{Rig, gpu, ms, us};
use crate::common::{Open, before_submit};

const METAL_POOLS: usize = 32;

fn rigs_with_few_working_pools(driver: Driver) -> [Rig; 2] {
    Config::both_reset_modes().map(|config| {
        Rig::new(Config {
            driver,
            working_pools: METAL_POOLS,
            ..config
        })
    })
}

#[test]
fn frames_single_shots_and_prerecorded_buffers_share_a_few_pools() {
    for rig in Rig::both() {
        let record = |_| {
            let cmd = rig.gpu.begin_reusable(GRAPHICS);
            (cmd, rig.open_prerecorded(cmd, "static").1)
        };
        let reusable = Vec::from_iter((0..3).map(record));
        for frame in 0..500 {
            rig.frame(|cmd| {
                (0..20).for_each(|_| rig.pass(cmd, "pass", us(1)));
                rig.open_single_shot(cmd, "upload").end();
                let (cmd, prerecorded) = &reusable[frame % 3];
                before_submit(prerecorded);
                rig.gpu.submit(*cmd);
            });
        }
        assert_eq!(gpu(&rig.settle(), "pass"), (128, us(20)));
        assert!(rig.gpu.calls(Call::CreateQueryPool) <= 4);
        rig.assert_lost(&[]);
    }
}

#[test]
fn a_reset_covers_about_what_is_used() {
    for (sections, warm_up) in [(1, 2_500), (30, 2_500), (3_000, 10)] {
        for rig in Rig::both() {
            rig.set_debug_labels(false);
            let frames = |count| {
                for _ in 0..count {
                    rig.frame(|cmd| (0..sections).for_each(|_| rig.pass(cmd, "pass", us(1))));
                }
            };
            frames(warm_up);
            let before = rig.gpu.queries_reset();
            frames(10);
            let reset = (rig.gpu.queries_reset() - before) / 10;
            assert!(reset <= 3 * 2 * sections + 256, "{reset} for {sections}");
        }
    }
}

#[test]
fn the_reset_of_a_repeated_single_shot_covers_about_what_is_used() {
    for rig in Rig::both() {
        let uploads = |count| {
            for _ in 0..count {
                let cmd = rig.gpu.begin();
                rig.open_single_shot(cmd, "upload").end();
                rig.gpu.submit(cmd);
                rig.gpu.run();
                rig.flush();
            }
        };
        uploads(600);
        let before = rig.gpu.queries_reset();
        uploads(10);
        let reset = (rig.gpu.queries_reset() - before) / 10;
        assert!(reset <= 256, "{reset}");
    }
}

#[test]
fn times_are_true_after_60_thrown_away_frames_where_only_32_pools_work() {
    for driver in [Driver::UNKNOWN, Driver::MOLTEN_VK_ON_APPLE] {
        for rig in rigs_with_few_working_pools(driver) {
            let capture = Capture::attach(&rig);
            for _ in 0..60 {
                let cmd = rig.record_frame(|cmd| rig.pass(cmd, "pass", ms(9)));
                rig.gpu.discard(cmd);
            }
            rig.frames_of(200, "pass", ms(1));
            assert_eq!(gpu(&rig.settle(), "pass"), (128, ms(1)));
            let times = capture.finish().first_gpu_times();
            assert!(times.iter().all(|it| it.1.is_none_or(|time| time == ms(1))));
        }
    }
}

/// Frames that need more than 32 pools between them.
fn huge_frames(rig: &Rig) {
    rig.set_debug_labels(false);
    for _ in 0..8 {
        rig.frame(|cmd| (0..20_000).for_each(|_| rig.pass(cmd, "huge", us(1))));
    }
}

#[test]
fn the_oldest_pools_are_reused_first() {
    for rig in rigs_with_few_working_pools(Driver::UNKNOWN) {
        huge_frames(&rig);
        assert!(rig.gpu.pool_names().len() > METAL_POOLS);
        rig.frames_of(140, "small", ms(1));
        assert_eq!(gpu(&rig.settle(), "small"), (128, ms(1)));
    }
}

#[test]
fn molten_vks_later_pools_give_no_false_zero() {
    for rig in rigs_with_few_working_pools(Driver::MOLTEN_VK_ON_APPLE) {
        huge_frames(&rig);
        let report = rig.settle();
        let (samples, time) = gpu(&report, "huge");
        assert_eq!(time, ms(20));
        assert!(samples == 8 || !report.lost.is_empty());
    }
}
