//! The ways to ask for a report.

use std::time::Duration;

use ash_profiler::{RecentFrame, Report};
use testkit::simulated::{COMPUTE, Config};

use super::rig::{PACE, Rig, ms, us};
use crate::common::{Control, Open};

#[track_caller]
fn assert_empty(mut report: Report) {
    assert_eq!(std::mem::take(&mut report.device).name, "Simulated GPU");
    assert_eq!(
        report.frame.ends_at.take(),
        Some(ash_profiler::FrameEnd::Call)
    );
    assert_eq!(report, Report::default());
}

#[test]
fn a_report_calls_no_vulkan_and_changes_nothing() {
    for rig in Rig::both() {
        assert_empty(rig.report());
        rig.frames_of(10, "pass", ms(1));
        let calls = rig.gpu.all_calls();
        assert_eq!(rig.report(), rig.report());
        rig.update_recent_frames(&mut Vec::new());
        assert_eq!(rig.gpu.all_calls(), calls);
    }
}

#[test]
fn report_every_gives_one_report_a_period() {
    let rig = Rig::new(Config::default());
    let due = |_: &u32| {
        rig.frames_of(1, "pass", ms(1));
        rig.report_every(Duration::from_secs(1)).is_some()
    };
    let frames: Vec<_> = (1..=350).filter(due).collect();
    assert!(frames == [100, 200, 300] || frames == [101, 201, 301]);

    rig.gpu.sleep(Duration::from_secs(10));
    assert_eq!((0..50).filter(due).count(), 1);
    assert_eq!(rig.report_every(Duration::MAX), None);
    assert_eq!(rig.report_every(Duration::ZERO), Some(rig.report()));
}

#[test]
fn an_updated_report_equals_a_new_one_as_everything_changes() {
    let rig = Rig::with(Config::default(), |it| it.window(20).max_age(PACE * 30));
    let compute = rig.add_queue("compute", COMPUTE).unwrap();
    let mut report = Report::default();
    for frame in 0..200_u64 {
        rig.frame(|cmd| {
            for index in 0..frame / 10 % 4 {
                let _parent = rig.open(cmd, &format!("parent {}", frame / 50 + index));
                (0..frame % 3).for_each(|child| rig.pass(cmd, &child.to_string(), us(frame)));
            }
            if frame % 70 < 9 {
                let cmd = rig.gpu.begin_on(COMPUTE);
                compute.start_frame(cmd);
                compute.open(cmd, "particles").end();
                rig.gpu.submit(cmd);
            }
            if frame % 45 == 44 {
                let _compile = rig.compile(&format!("shader {frame}"));
                let _load = rig.cpu_single_shot(&format!("level {}", frame % 2));
                rig.gpu.sleep(ms(frame));
            }
        });
        rig.gpu.run();
        match frame {
            60 => rig.end_frame(),
            150 => rig.reset(2),
            _ => {}
        }
        rig.update_report(&mut report);
        assert_eq!(report, rig.report(), "in frame {frame}");
    }
    Rig::new(Config::default()).update_report(&mut report);
    assert_empty(report);
}

#[test]
fn recent_frames_hold_the_window_with_its_outermost_sections() {
    let rig = Rig::with(Config::default(), |builder| builder.window(30));
    for frame in 0..50 {
        rig.frame(|cmd| {
            let _cpu_only = rig.cpu_section("render");
            for _ in 0..2 {
                let _red = rig.options().color([255, 0, 0]).open(cmd, "red");
                rig.pass(cmd, "nested", us(frame));
            }
            let _blue = rig.options().color([0, 0, 255]).open(cmd, "blue");
            rig.gpu.work(cmd, ms(1));
            if frame == 49 {
                let _compile = rig.compile("shader");
                rig.gpu.sleep(ms(50));
            }
        });
    }
    rig.settle();
    let mut recent = Vec::new();
    rig.update_recent_frames(&mut recent);
    assert_eq!(recent.len(), 30);
    for (frame, number) in recent.iter().zip(20..) {
        let spiked = number == 49;
        assert_eq!((frame.number, frame.hitch), (number, spiked));
        assert_eq!(frame.compiles, u64::from(spiked));
        assert_eq!(frame.interval, Some(if spiked { ms(60) } else { PACE }));
        assert_eq!(frame.gpu, Some(us(1_000 + 2 * number)));
        let sections: Vec<_> = frame.sections.iter().map(|it| (it.color, it.gpu)).collect();
        let expected = [([255, 0, 0], us(2 * number)), ([0, 0, 255], ms(1))];
        assert_eq!(sections, expected);
    }
}

#[test]
fn updated_recent_frames_equal_new_ones_despite_late_frames_and_resets() {
    for (rig, every) in Rig::both_with(|builder| builder.window(16)).zip([1, 7]) {
        let mut updated: Vec<RecentFrame> = Vec::new();
        for frame in 0..200 {
            let cmd = rig.record_frame(|cmd| rig.pass(cmd, "pass", us(frame)));
            match frame % 23 {
                5 => rig.gpu.discard(cmd),
                _ => rig.gpu.submit(cmd),
            }
            rig.gpu.run();
            if frame == 100 {
                rig.reset(0);
            }
            if frame % every == 0 {
                let mut fresh = Vec::new();
                rig.update_recent_frames(&mut fresh);
                rig.update_recent_frames(&mut updated);
                assert_eq!(updated, fresh, "in frame {frame}");
                assert!(fresh.len() <= 16 && fresh.is_sorted_by_key(|it| it.number));
            }
        }
        rig.settle();
        rig.update_recent_frames(&mut updated);
        assert_eq!(updated.len(), 16);
    }
}

#[test]
fn the_manual_explains_every_cause() {
    let manual = include_str!("../../docs/numbers.md");
    for cause in ash_profiler::LossCause::ALL {
        assert!(manual.contains(&format!("| `{cause}` |")), "{cause}");
    }
}
