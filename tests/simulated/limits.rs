//! Past a limit, the excess is dropped or cut and counted, and the rest stays right.

use ash::vk;
use ash_profiler::LossCause::{DepthLimit, NameCut, NodeLimit, SectionLimit};
use testkit::simulated::{Call, Config};

use super::rig::{Rig, gpu, losses, ms, node, paths, steady, us};
use crate::common::Open;

/// Nests `depth` sections, each with a microsecond of work of its own.
fn nest(rig: &Rig, cmd: vk::CommandBuffer, depth: usize) {
    let open = |_| {
        let section = rig.open(cmd, "level");
        rig.gpu.work(cmd, us(1));
        section
    };
    let sections: Vec<_> = (0..depth).map(open).collect();
    sections.into_iter().rev().for_each(drop);
}

#[test]
fn sections_past_the_limit_give_no_partial_sum() {
    for rig in Rig::both_with(|builder| builder.max_sections_per_frame(10)) {
        for draws in [9, 14, 9] {
            rig.frame(|cmd| {
                let _scene = rig.open(cmd, "scene");
                (0..draws).for_each(|_| rig.pass(cmd, "draw", us(1_260 / draws)));
            });
        }
        let report = rig.settle();
        assert_eq!(gpu(&report, "scene"), (3, us(1_260)));
        assert_eq!(gpu(&report, "scene/draw"), (2, us(1_260)));
        assert_eq!(node(&report, "scene").gpu_self, Some(us(0)));
        assert_eq!(rig.gpu.calls(Call::CmdBeginLabel), 35);
        rig.assert_lost(&[(SectionLimit, 5)]);
    }
}

#[test]
fn a_frame_holds_100_000_sections_by_default() {
    let rig = Rig::new(Config::default());
    rig.frame(|_| (0..100_003).for_each(|_| rig.cpu_section("particle").end()));
    rig.frames_of(1, "pass", ms(1));
    assert_eq!(gpu(&rig.settle(), "pass"), (1, ms(1)));
    rig.assert_lost(&[(SectionLimit, 3)]);
}

#[test]
fn a_single_shot_has_the_same_section_limit() {
    for rig in Rig::both_with(|builder| builder.max_sections_per_frame(4)) {
        let cmd = rig.gpu.begin();
        let shot = rig.open_single_shot(cmd, "bake");
        (0..6).for_each(|_| rig.pass(cmd, "probe", ms(1)));
        shot.end();
        rig.gpu.submit(cmd);
        let report = rig.settle();
        assert_eq!(gpu(&report, "bake"), (1, ms(6)));
        assert_eq!(node(&report, "bake/probe").gpu, None);
        rig.assert_lost(&[(SectionLimit, 3)]);
    }
}

#[test]
fn sections_that_are_too_deep_are_dropped_with_their_children() {
    for rig in Rig::both_with(|builder| builder.max_depth(2)) {
        rig.frame(|cmd| {
            nest(&rig, cmd, 5);
            rig.pass(cmd, "after", ms(1));
        });
        let report = rig.settle();
        assert_eq!(paths(&report.sections), ["level", "level/level", "after"]);
        assert_eq!(gpu(&report, "level/level"), (1, us(4)));
        rig.assert_lost(&[(DepthLimit, 3)]);
    }
}

#[test]
fn sections_nest_256_deep_by_default() {
    let [_, with_host_reset] = Config::both_reset_modes();
    let rig = Rig::new(with_host_reset);
    rig.frame(|cmd| nest(&rig, cmd, 2_000));
    let report = rig.settle();
    assert_eq!(paths(&report.sections).len(), 256);
    assert_eq!(gpu(&report, &["level"; 256].join("/")), (1, us(1_745)));
    rig.assert_lost(&[(DepthLimit, 2_000 - 256)]);
}

#[test]
fn the_depth_limit_holds_along_named_parents() {
    let rig = Rig::with(Config::default(), |builder| builder.max_depth(3));
    rig.frame(|_| {
        let mut parent = rig.cpu_section("link").id();
        for _ in 0..9 {
            parent = rig.options().parent(parent).cpu_section("link").id();
        }
    });
    assert_eq!(paths(&rig.settle().sections).len(), 3);
    rig.assert_lost(&[(DepthLimit, 7)]);
}

#[test]
fn paths_past_the_node_limit_leave_the_others_right() {
    for rig in Rig::both_with(|builder| builder.max_nodes(4)) {
        for _ in 0..20 {
            rig.frame(|cmd| (1..=6).for_each(|it| rig.pass(cmd, &it.to_string(), us(it))));
        }
        let report = rig.settle();
        assert_eq!(paths(&report.sections), ["1", "2", "3", "4"]);
        (1..=4).for_each(|it| assert_eq!(gpu(&report, &it.to_string()), (20, us(it))));
        rig.assert_lost(&[(NodeLimit, 40)]);
    }
}

#[test]
fn ever_new_names_take_the_slots_of_those_that_stopped() {
    for rig in Rig::both_with(|builder| builder.max_nodes(64).window(16)) {
        for frame in 1..=1_000 {
            rig.frame(|cmd| {
                let _steady = rig.open(cmd, "steady");
                rig.pass(cmd, &frame.to_string(), us(frame));
                rig.gpu.work(cmd, ms(1) - us(frame));
            });
        }
        let report = rig.settle();
        assert_eq!(gpu(&report, "steady"), (16, ms(1)));
        assert!((16..64).contains(&node(&report, "steady").children.len()));
        for child in &node(&report, "steady").children {
            let time = us(child.name.parse().unwrap());
            assert_eq!(gpu(&report, &format!("steady/{}", child.name)), (1, time));
        }
        assert_eq!(gpu(&report, "steady/1000"), (1, ms(1)));
        rig.assert_lost(&[]);
    }
}

#[test]
fn a_slot_is_not_taken_from_a_section_whose_frame_is_pending() {
    for mut rig in Rig::both_with(|builder| builder.max_nodes(8).window(4)) {
        rig.lag = 20;
        for frame in 1..=200 {
            rig.frames_of(1, &frame.to_string(), us(frame));
            for section in rig.report().sections {
                let time = us(section.name.parse().unwrap());
                assert!(section.gpu.is_none_or(|stats| stats.max == time));
            }
        }
        rig.lag = 0;
        rig.frames_of(30, "1", us(1));
        assert_eq!(gpu(&rig.settle(), "1"), (4, us(1)));
    }
}

#[test]
fn ever_new_single_shot_names_leave_room_for_new_frame_sections() {
    let rig = Rig::with(Config::default(), |builder| builder.max_nodes(32));
    for asset in 0..500 {
        rig.frame(|_| rig.cpu_single_shot(&format!("asset {asset}")).end());
    }
    rig.frames_of(20, "pass", ms(1));
    let report = rig.settle();
    assert!(paths(&report.single_shots).len() <= 32);
    assert!(report.single_shot(&["asset 499"]).is_some());
    assert_eq!(gpu(&report, "pass").1, ms(1));
}

#[test]
fn a_long_name_is_cut_between_characters() {
    let rig = Rig::with(Config::default(), |builder| builder.max_name_bytes(8));
    rig.frames_of(3, "影影影影", ms(1));
    rig.frames_of(1, "12345678", ms(2));
    let report = rig.settle();
    assert_eq!(paths(&report.sections), ["影影", "12345678"]);
    assert_eq!(gpu(&report, "影影"), (3, ms(1)));
    assert!(matches!(losses(&report)[..], [(NameCut, 1 | 3)]));
}

#[test]
fn names_are_cut_at_1024_bytes_by_default() {
    let rig = Rig::new(Config::default());
    let name = "x".repeat(1 << 20);
    rig.frames_of(1, &name, ms(1));
    let compile = rig.compile(&name);
    rig.gpu.sleep(us(1));
    compile.end();
    let report = rig.settle();
    assert_eq!(report.sections[0].name, name[..1_024]);
    assert_eq!(report.pipelines.slowest[0].name, name[..1_024]);
    rig.assert_lost(&[(NameCut, 2)]);
}

#[test]
fn a_new_name_inherits_no_samples_with_its_slot() {
    let rig = Rig::with(Config::default(), |builder| builder.max_nodes(4));
    for time in 1..=30 {
        let name = time.to_string();
        rig.frame(|cmd| {
            rig.pass(cmd, &name, us(time));
            let _shot = rig.cpu_single_shot(&name);
            rig.gpu.sleep(us(time));
        });
        let report = rig.settle();
        assert_eq!(gpu(&report, &name), (1, us(time)));
        let shot = report.single_shot(&[&name]).unwrap();
        assert_eq!(steady(shot.cpu), (1, us(time)));
    }
}
