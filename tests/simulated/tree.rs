//! Paths, their samples and their statistics.

use std::time::Duration;

use ash_profiler::LossCause;
use testkit::simulated::Config;

use super::rig::{PACE, Rig, cpu, gpu, ms, node, paths, us};
use crate::common::Open;

#[test]
fn nested_sections_give_exact_times_in_recording_order() {
    for rig in Rig::both() {
        for _ in 0..10 {
            rig.frame(|cmd| {
                let scene = rig.open(cmd, "scene");
                rig.gpu.work(cmd, us(100));
                rig.pass(cmd, "shadows", ms(2));
                let culling = rig.cpu_section("culling");
                rig.gpu.sleep(us(40));
                rig.pass(cmd, "blur", ms(1));
                culling.end();
                rig.gpu.sleep(us(2));
                scene.end();
                rig.pass(cmd, "blur", Duration::ZERO);
            });
        }
        let report = rig.settle();
        let [scene, shadows, culling] = ["scene", "scene/shadows", "scene/culling"];
        let expected = [scene, shadows, culling, "scene/culling/blur", "blur"];
        assert_eq!(paths(&report.sections), expected);
        assert_eq!(gpu(&report, scene), (10, us(3_100)));
        assert_eq!(cpu(&report, scene), (10, us(42)));
        assert_eq!(node(&report, scene).gpu_self, Some(us(100)));
        assert_eq!(node(&report, shadows).gpu_self, Some(ms(2)));
        assert_eq!(cpu(&report, culling), (10, us(40)));
        assert_eq!(node(&report, culling).gpu, None);
        assert_eq!(gpu(&report, "scene/culling/blur"), (10, ms(1)));
        assert_eq!(gpu(&report, "blur"), (10, Duration::ZERO));
        assert!(report.section(&[]).is_none() && report.section(&["shadows"]).is_none());
        rig.assert_lost(&[]);
    }
}

#[test]
fn repeats_of_a_path_add_up_to_one_sample() {
    let rig = Rig::new(Config::default());
    for calls in [2, 3, 0, 6, 3] {
        rig.frame(|cmd| {
            for _ in 0..calls {
                let _cascade = rig.open(cmd, "cascade");
                rig.gpu.sleep(us(12 / calls));
                rig.pass(cmd, "draw", ms(6) / calls as u32);
            }
        });
    }
    let report = rig.settle();
    assert_eq!(gpu(&report, "cascade/draw"), (4, ms(6)));
    assert_eq!(cpu(&report, "cascade"), (4, us(12)));
    assert_eq!(node(&report, "cascade").calls, 3.5);
}

#[test]
fn an_extra_section_every_tenth_frame_leaves_the_others_untouched() {
    for rig in Rig::both_with(|builder| builder.window(100)) {
        for frame in 0..155 {
            rig.frame(|cmd| {
                rig.pass(cmd, "first", ms(1));
                if frame % 10 == 3 {
                    rig.pass(cmd, "extra", ms(4));
                }
                rig.pass(cmd, "last", ms(2));
            });
        }
        let report = rig.settle();
        assert_eq!(paths(&report.sections), ["first", "extra", "last"]);
        assert_eq!(gpu(&report, "first"), (100, ms(1)));
        assert_eq!(gpu(&report, "extra"), (10, ms(4)));
        assert_eq!(gpu(&report, "last"), (100, ms(2)));
        let (extra, last) = (node(&report, "extra"), node(&report, "last"));
        assert_eq!((extra.frequency, extra.calls, extra.age), (0.1, 1.0, PACE));
        assert_eq!((last.frequency, last.age), (1.0, Duration::ZERO));
    }
}

#[test]
fn siblings_follow_a_new_recording_order() {
    let rig = Rig::new(Config::default());
    for order in [["a", "b", "c"], ["c", "a", "b"]] {
        for _ in 0..3 {
            rig.frame(|cmd| order.iter().for_each(|name| rig.pass(cmd, name, ms(1))));
        }
        assert_eq!(paths(&rig.settle().sections), order);
    }
}

#[test]
fn names_that_differ_in_one_byte_at_one_address_are_different_sections() {
    let rig = Rig::new(Config::default());
    let mut name = String::new();
    for length in 1..40 {
        for at in 0..length {
            name.clear();
            name.extend((0..length).map(|index| if index == at { 'b' } else { 'a' }));
            rig.frames_of(1, &name, us(length * 100 + at));
            assert_eq!(gpu(&rig.settle(), &name), (1, us(length * 100 + at)));
        }
    }
}

#[test]
fn statistics_cover_the_window_with_percentiles_by_nearest_rank() {
    let rig = Rig::with(Config::default(), |builder| builder.window(200));
    rig.frames_of(77, "pass", ms(9));
    // Each of 1 to 200 once, in a shuffled order.
    (0..200).for_each(|frame| rig.frames_of(1, "pass", us(frame * 37 % 200 + 1)));
    let stats = node(&rig.settle(), "pass").gpu.unwrap();
    assert_eq!((stats.samples, stats.last), (200, us(164)));
    assert_eq!((stats.min, stats.max), (us(1), us(200)));
    assert_eq!(stats.mean, Duration::from_nanos(100_500));
    assert_eq!([stats.p50, stats.p95, stats.p99], [100, 190, 198].map(us));
}

#[test]
fn a_window_of_one_frame_holds_the_newest() {
    let rig = Rig::with(Config::default(), |builder| builder.window(1));
    (1..=9).for_each(|time| rig.frames_of(1, "pass", ms(time)));
    assert_eq!(gpu(&rig.settle(), "pass"), (1, ms(9)));
}

#[test]
fn a_frame_that_arrives_after_its_successors_is_not_the_last_sample() {
    for rig in Rig::both() {
        let late = rig.gpu.begin();
        rig.frame(|_| rig.pass(late, "pass", ms(1)));
        rig.frames_of(2, "pass", ms(2));
        rig.settle();
        rig.gpu.submit(late);
        let report = rig.settle();
        let pass = node(&report, "pass");
        let stats = pass.gpu.unwrap();
        assert_eq!((stats.samples, stats.last), (3, ms(2)));
        assert_eq!(pass.age, Duration::ZERO);
    }
}

#[test]
fn reset_forgets_earlier_and_pending_frames_and_skips_the_warm_up() {
    for rig in Rig::both() {
        rig.cpu_single_shot("load").end();
        rig.frames_of(20, "pass", ms(9));
        rig.reset(3);
        assert_eq!(rig.report().frame.gpu, None);
        rig.frames_of(3, "pass", ms(5));
        rig.frames_of(6, "pass", ms(1));
        let report = rig.settle();
        assert_eq!(gpu(&report, "pass"), (6, ms(1)));
        assert_eq!(node(&report, "pass").frequency, 1.0);
        assert_eq!((report.frames, cpu(&report, "load").0), (29, 1));
    }
}

#[test]
fn a_section_that_stops_keeps_its_last_time_until_it_is_too_old() {
    let rig = Rig::with(Config::default(), |builder| builder.max_age(PACE * 500));
    for time in [ms(1), ms(3)] {
        rig.frame(|cmd| {
            let _parent = rig.open(cmd, "on demand");
            rig.pass(cmd, "stage", time);
        });
    }
    rig.frames_of(400, "pass", ms(1));
    let report = rig.settle();
    assert_eq!(gpu(&report, "on demand/stage"), (1, ms(3)));
    let stage = node(&report, "on demand/stage");
    assert_eq!((stage.age, stage.frequency), (PACE * 400, 0.0));

    rig.frames_of(101, "pass", ms(1));
    assert_eq!(paths(&rig.settle().sections), ["pass"]);
    rig.frames_of(1, "on demand", ms(2));
    assert_eq!(gpu(&rig.settle(), "on demand"), (1, ms(2)));
}

#[test]
fn a_path_with_an_unmeasured_call_gives_no_sample_in_that_frame() {
    for rig in Rig::both() {
        for frame in 0..20 {
            let second = rig.gpu.begin();
            let first = rig.record_frame(|first| {
                rig.pass(first, "draw", ms(1));
                rig.pass(second, "draw", ms(2));
            });
            rig.gpu.submit(first);
            match frame {
                2 => rig.gpu.discard(second),
                _ => rig.gpu.submit(second),
            }
            rig.gpu.run();
        }
        let report = rig.settle();
        assert_eq!(gpu(&report, "draw"), (19, ms(3)));
        assert_eq!(cpu(&report, "draw").0, 20);
        assert_eq!(node(&report, "draw").lost, None);
        rig.assert_lost(&[(LossCause::NeverRan, 1)]);
    }
}

#[test]
fn self_time_is_the_parent_less_the_union_of_its_children() {
    let rig = Rig::new(Config::default());
    rig.frame(|cmd| {
        let parent = rig.open(cmd, "overlapped");
        rig.gpu.work(cmd, ms(1));
        rig.pass(cmd, "1 to 4", ms(3));
        rig.gpu.work_ticks(cmd, -2_000_000);
        rig.pass(cmd, "2 to 5", ms(3));
        rig.gpu.work(cmd, ms(1));
        parent.end();

        let parent = rig.open(cmd, "outlived");
        rig.gpu.work(cmd, ms(1));
        let child = rig.open(cmd, "child");
        rig.gpu.work(cmd, ms(1));
        parent.end();
        rig.gpu.work(cmd, ms(5));
        child.end();
    });
    let report = rig.settle();
    assert_eq!(node(&report, "overlapped").gpu_self, Some(ms(2)));
    assert_eq!(node(&report, "outlived").gpu_self, Some(ms(1)));
    assert_eq!(gpu(&report, "outlived/child").1, ms(6));
}

#[test]
fn self_time_is_worked_out_per_frame() {
    let rig = Rig::new(Config::default());
    for frame in 0..10 {
        rig.frame(|cmd| {
            let _parent = rig.open(cmd, "parent");
            rig.gpu.work(cmd, us(100));
            if frame == 4 {
                rig.pass(cmd, "rare", ms(8));
            }
        });
    }
    assert_eq!(node(&rig.settle(), "parent").gpu_self, Some(us(100)));
}

#[test]
fn an_unmeasured_child_is_not_counted_as_self_time() {
    let rig = Rig::new(Config::default());
    for _ in 0..2 {
        rig.frame(|cmd| {
            let _parent = rig.open(cmd, "parent");
            rig.gpu.work(cmd, ms(1));
            (0..5_000).for_each(|_| rig.pass(cmd, "draw", us(1)));
        });
    }
    let report = rig.settle();
    assert_eq!(gpu(&report, "parent"), (2, ms(6)));
    assert_eq!(node(&report, "parent").gpu_self, Some(ms(1)));
}
