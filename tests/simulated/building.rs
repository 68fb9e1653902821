//! Bad input to the builder.

use ash_profiler::ProfilerBuilder;
use testkit::simulated::{Config, GRAPHICS, Gpu};

use super::rig::{Rig, gpu, ms};
use crate::common::{build, builder, builder_on};

type Setting = fn(ProfilerBuilder) -> ProfilerBuilder;

fn with_everything_but(missing: &'static [&'static str]) -> Config {
    Config {
        host_query_reset: true,
        calibrated_timestamps: true,
        missing,
        ..Config::default()
    }
}

#[track_caller]
fn assert_refused(builder: ProfilerBuilder, hints: &[&str]) {
    let message = build(builder).expect_err("it was built").to_string();
    assert!(hints.iter().all(|it| message.contains(it)), "{message}");
}

#[test]
fn a_wrong_queue_family_is_an_error() {
    let rig = Rig::new(Config::default());
    assert_refused(builder_on(&rig.gpu, 3), &["family", "3"]);
    assert_refused(builder_on(&rig.gpu, u32::MAX), &["family"]);
    let message = rig.add_queue("compute", 7).unwrap_err().to_string();
    assert!(message.contains("family") && message.contains('7'));
    assert_eq!(rig.report().queues, []);
}

#[test]
fn a_setting_that_cannot_work_is_an_error_that_names_it() {
    let gpu = Gpu::new(Config::default());
    let settings: [(&str, Setting); 9] = [
        ("window", |it| it.window(0)),
        ("submit_deadline", |it| it.submit_deadline(3)),
        ("max_sections_per_frame", |it| it.max_sections_per_frame(0)),
        ("max_depth", |it| it.max_depth(0)),
        ("max_nodes", |it| it.max_nodes(0)),
        ("max_pending_frames", |it| it.max_pending_frames(0)),
        ("max_name_bytes", |it| it.max_name_bytes(0)),
        ("hitch_threshold", |it| it.hitch_threshold(f64::NAN, ms(4))),
        ("hitch_threshold", |it| it.hitch_threshold(-1.0, ms(4))),
    ];
    for (name, set) in settings {
        assert_refused(set(builder_on(&gpu, GRAPHICS)), &[name]);
    }
}

#[test]
fn extreme_settings_are_refused_or_work() {
    let settings: [Setting; 12] = [
        |it| it.window(usize::MAX),
        |it| it.frame_delay(0),
        |it| it.frame_delay(u32::MAX),
        |it| it.submit_deadline(u32::MAX),
        |it| it.max_age(std::time::Duration::MAX),
        |it| it.max_sections_per_frame(usize::MAX),
        |it| it.max_depth(usize::MAX),
        |it| it.max_nodes(usize::MAX),
        |it| it.max_pending_frames(usize::MAX),
        |it| it.max_pending_single_shots(usize::MAX),
        |it| it.max_name_bytes(usize::MAX),
        |it| it.hitch_threshold(f64::MAX, std::time::Duration::MAX),
    ];
    let device = Gpu::new(Config::default());
    for set in settings {
        if build(set(builder_on(&device, GRAPHICS))).is_ok() {
            for rig in Rig::both_with(set) {
                rig.frames_of(100, "pass", ms(1));
                assert_eq!(gpu(&rig.settle(), "pass"), (100, ms(1)));
            }
        }
    }
}

#[test]
fn a_promised_function_that_is_missing_is_an_error_that_names_it() {
    let cases: [(&[&str], &str); 5] = [
        (&["vkCmdBeginDebugUtilsLabelEXT"], "debug_labels"),
        (&["vkCmdEndDebugUtilsLabelEXT"], "debug_labels"),
        (&["vkSetDebugUtilsObjectNameEXT"], "debug_labels"),
        (
            &["vkResetQueryPool", "vkResetQueryPoolEXT"],
            "host_query_reset",
        ),
        (
            &[
                "vkGetCalibratedTimestampsKHR",
                "vkGetCalibratedTimestampsEXT",
            ],
            "calibrated_timestamps",
        ),
    ];
    for (missing, setting) in cases {
        let config = with_everything_but(missing);
        let gpu = Gpu::new(config.clone());
        let function = missing[0].trim_end_matches("KHR");
        assert_refused(builder(&gpu, &config), &[function, setting]);
        assert!(build(builder_on(&gpu, GRAPHICS)).is_ok());
    }
}

#[test]
fn either_name_of_a_promoted_function_will_do() {
    let old_names = &[
        "vkResetQueryPoolEXT",
        "vkGetCalibratedTimestampsEXT",
        "vkGetPhysicalDeviceCalibrateableTimeDomainsEXT",
    ];
    let new_names = &[
        "vkResetQueryPool",
        "vkGetCalibratedTimestampsKHR",
        "vkGetPhysicalDeviceCalibrateableTimeDomainsKHR",
    ];
    for missing in [old_names, new_names] {
        let rig = Rig::new(with_everything_but(missing));
        let capture = super::capture::Capture::attach(&rig);
        rig.frames_of(10, "pass", ms(1));
        assert_eq!(gpu(&rig.settle(), "pass"), (10, ms(1)));
        assert!(capture.finish().frames[9].sections[0].calibrated);
    }
}
