//! What the report says of the device, and what the profiler does about known quirks.

use ash_profiler::Report;
use testkit::simulated::{Config, Deferral, Driver};

use super::rig::{Rig, gpu, ms};
use crate::common::Open;

fn report_on(driver: Driver) -> Report {
    let rig = Rig::new(Config {
        driver,
        ..Config::default()
    });
    rig.frames_of(3, "pass", ms(1));
    rig.settle()
}

#[test]
fn the_report_says_where_it_ran() {
    for (driver, word) in [
        (Driver::LAVAPIPE_22, "Mesa"),
        (Driver::RADV_22, "22.3.6"),
        (Driver::MOLTEN_VK_ON_APPLE, "MoltenVK 1.2.11"),
        (Driver::NVIDIA, "550.54"),
    ] {
        let (report, name) = (report_on(driver), driver.device_name.to_str().unwrap());
        assert_eq!(report.device.name, name);
        assert!(report.device.driver.contains(word), "{:?}", report.device);
        assert!(report.to_string().contains(name), "{report}");
    }
}

#[test]
fn a_note_names_the_quirk_and_the_cure() {
    for (driver, quirk, cure) in [
        (Driver::LAVAPIPE_22, "dispatch", "isolate"),
        (Driver::MOLTEN_VK_ON_APPLE, "moltenvk", "isolate"),
        (Driver::MOLTEN_VK_ON_APPLE, "tile", "whole pass"),
        (Driver::MALI, "tile", "whole pass"),
        (Driver::TURNIP, "tile", "whole pass"),
        (Driver::TURNIP, "stalls", "fewer sections"),
    ] {
        let report = report_on(driver);
        let has_both = |text: &String| [quirk, cure].map(|it| text.to_lowercase().contains(it));
        let found = report.notes.iter().any(|it| has_both(it) == [true; 2]);
        assert!(found, "{:?}", report.notes);

        let printed = report.to_string();
        assert!(printed.lines().all(|line| line.chars().count() <= 100));
        let unwrapped = Vec::from_iter(printed.split_whitespace()).join(" ");
        assert_eq!(has_both(&unwrapped), [true; 2], "{printed}");
    }
}

#[test]
fn a_device_with_no_known_quirk_has_no_note() {
    for driver in [Driver::UNKNOWN, Driver::NVIDIA, Driver::RADV_22] {
        assert_eq!(report_on(driver).notes, [""; 0]);
    }
}

#[cfg(feature = "serde")]
#[test]
fn the_json_has_the_device_and_the_notes() {
    let report = report_on(Driver::MALI);
    let json = serde_json::to_value(&report).unwrap();
    assert_eq!(json["device"]["name"], "Mali-G78");
    assert_eq!(json["device"]["driver"], report.device.driver);
    assert_eq!(json["notes"][0], report.notes[0]);
}

#[test]
fn isolated_sections_have_their_own_times_where_timestamps_are_put_off() {
    for (isolated, times) in [(false, [ms(3), ms(0)]), (true, [ms(1), ms(2)])] {
        let rig = Rig::new(Config {
            defers_timestamps: Deferral::AfterWork,
            ..Config::default()
        });
        rig.frame(|cmd| {
            for (name, time) in [("first", ms(1)), ("second", ms(2))] {
                let _section = rig.options().isolated(isolated).open(cmd, name);
                rig.gpu.work(cmd, time);
            }
        });
        let report = rig.settle();
        assert_eq!(["first", "second"].map(|it| gpu(&report, it).1), times);
    }
}

#[test]
fn sections_of_a_secondary_that_name_no_parent_leave_room_for_the_open_view_count() {
    for on_a_worker in [false, true] {
        for rig in Rig::both() {
            rig.frame(|primary| {
                let _eyes = rig.options().view_count(2).open(primary, "eyes");
                rig.gpu.render_pass(primary, 2, || {
                    let cmd = rig.gpu.begin_secondary(primary);
                    let record = || ["sky", "sea"].map(|name| rig.pass(cmd, name, ms(1)));
                    match on_a_worker {
                        true => std::thread::scope(|scope| _ = scope.spawn(record)),
                        false => _ = record(),
                    }
                    rig.gpu.execute(primary, cmd);
                });
            });
            let report = rig.settle();
            assert_eq!(rig.gpu.take_broken_rules(), []);
            assert_eq!(["sky", "sea"].map(|it| gpu(&report, it)), [(1, ms(1)); 2]);
            rig.assert_lost(&[]);
        }
    }
}
