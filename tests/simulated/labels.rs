//! Debug-utils labels and object names.

use ash::vk;
use testkit::simulated::{Call, Command, Config};

use super::rig::{Rig, gpu, ms, node};
use crate::common::Open;

/// The labels in a buffer, as in `outer(inner())`.
fn labels(rig: &Rig, cmd: vk::CommandBuffer) -> String {
    let text = |command| match command {
        Command::BeginLabel(name, _) => format!("{name}("),
        Command::EndLabel => ")".to_owned(),
        _ => String::new(),
    };
    rig.gpu.commands(cmd).into_iter().map(text).collect()
}

/// The colour of a section's label, and its colour in the report.
fn colors(rig: &Rig, name: &str, color: Option<[u8; 3]>) -> ([f32; 4], [u8; 3]) {
    let options = color.map_or(rig.options(), |color| rig.options().color(color));
    let mut label = None;
    rig.frame(|cmd| {
        options.open(cmd, name).end();
        label = rig.gpu.commands(cmd).into_iter().find_map(|it| match it {
            Command::BeginLabel(_, color) => Some(color),
            _ => None,
        });
    });
    (label.unwrap(), node(&rig.settle(), name).color)
}

#[test]
fn labels_follow_the_gpu_sections_whether_or_not_profiling_is_on() {
    let rig = Rig::new(Config::default());
    for enabled in [true, false] {
        rig.set_enabled(enabled);
        rig.frame(|cmd| {
            let scene = rig.open(cmd, "scene");
            let culling = rig.cpu_section("culling");
            rig.open(cmd, "shadows").end();
            drop((culling, scene));
            rig.open_single_shot(cmd, "upload").end();
            assert_eq!(labels(&rig, cmd), "scene(shadows())upload()");
        });
    }
}

#[test]
fn a_colour_comes_from_the_name_or_from_the_user() {
    let rig = Rig::new(Config::default());
    let shadows = colors(&rig, "shadows", None);
    let others = ["bloom", "fog", "sky"].map(|name| colors(&rig, name, None));
    assert_ne!(others, [shadows; 3]);
    let (label, [red, green, blue]) = shadows;
    let bytes = label.map(|channel| (channel * 255.0).round() as u8);
    assert_eq!(bytes, [red, green, blue, 255]);

    let other = Rig::new(Config::default());
    colors(&other, "earlier", None);
    assert_eq!(colors(&other, "shadows", None), shadows);
    let expected = ([1.0, 0.0, 0.2, 1.0], [255, 0, 51]);
    assert_eq!(colors(&other, "shadows", Some([255, 0, 51])), expected);
}

#[test]
fn odd_names_stay_whole() {
    let rig = Rig::new(Config::default());
    for name in ["", " ", "%s%n", "a\nb\x1b[0m", "\"影\" 🌗", "a\0b", "a\0c"] {
        rig.frame(|cmd| {
            rig.pass(cmd, name, ms(1));
            let label = labels(&rig, cmd);
            assert!(name.split('\0').all(|part| label.contains(part)), "{label}");
        });
        assert_eq!(gpu(&rig.settle(), name), (1, ms(1)));
    }
    rig.assert_lost(&[]);
}

#[test]
fn a_label_is_the_same_whether_or_not_profiling_is_on() {
    let rig = Rig::with(Config::default(), |builder| builder.max_name_bytes(8));
    let [on, off] = [true, false].map(|enabled| {
        rig.set_enabled(enabled);
        let mut commands = Vec::new();
        rig.frame(|cmd| {
            for name in ["影影影影", "a\0b", "", "fog"] {
                rig.open(cmd, name).end();
            }
            rig.options().color([255, 0, 51]).open(cmd, "red").end();
            commands = rig.gpu.commands(cmd);
        });
        commands.retain(|command| matches!(command, Command::BeginLabel(..) | Command::EndLabel));
        commands
    });
    assert_eq!(on.len(), 10);
    assert_eq!(off, on);
}

#[test]
fn labels_pair_when_they_or_profiling_are_switched_inside_a_section() {
    for switches in 0..16 {
        let rig = Rig::new(Config::default());
        let [first, second, was_enabled, enabled] = [1, 2, 4, 8].map(|bit| switches & bit != 0);
        rig.set_debug_labels(first);
        rig.set_enabled(was_enabled);
        rig.frame(|cmd| {
            let outer = rig.open(cmd, "outer");
            rig.set_debug_labels(second);
            rig.set_enabled(enabled);
            rig.open(cmd, "inner").end();
            outer.end();
            let expected = ["", "outer()", "inner()", "outer(inner())"][switches & 3];
            assert_eq!(labels(&rig, cmd), expected);
        });
    }
}

#[test]
fn labels_cannot_be_switched_on_without_the_extension() {
    let rig = Rig::new(Config {
        debug_utils: false,
        ..Config::default()
    });
    rig.set_debug_labels(true);
    rig.frames_of(3, "pass", ms(1));
    assert_eq!(rig.gpu.calls(Call::CmdBeginLabel), 0);
    assert_eq!(rig.gpu.pool_names()[0], None);
}

#[test]
fn every_query_pool_has_a_name() {
    for rig in Rig::both() {
        rig.frame(|cmd| {
            rig.open(cmd, "pass").end();
            rig.options()
                .expect_sections(3_000)
                .open_single_shot(cmd, "upload")
                .end();
        });
        let names = rig.gpu.pool_names();
        assert!(names.len() >= 2);
        for name in names {
            assert!(name.unwrap().contains("profiler"));
        }
    }
}
