//! A fast CPU counter that restarts or leaps, as after a suspend.

use std::time::Duration;

use ash_profiler::LossCause::CpuClockJumped;
use testkit::simulated::Config;

use super::capture::Capture;
use super::rig::{PACE, Rig, cpu, gpu, losses, ms, node, steady};
use crate::common::Open;

/// A restart, and a leap of a year.
const JUMPS: [Duration; 2] = [ms(1), Duration::from_secs(365 * 24 * 3_600)];

fn rigs() -> impl Iterator<Item = Rig> {
    Config::both_reset_modes().into_iter().map(|config| {
        Rig::new(Config {
            separate_cpu_counter: true,
            ..config
        })
    })
}

fn frame(rig: &Rig, inside: impl FnOnce()) {
    rig.frame(|cmd| {
        let _pass = rig.open(cmd, "pass");
        rig.gpu.work(cmd, ms(2));
        rig.gpu.sleep(ms(1));
        inside();
    });
}

fn frames(rig: &Rig, count: usize) {
    (0..count).for_each(|_| frame(rig, || {}));
}

#[test]
fn a_jump_spoils_one_frame_at_most_and_is_counted() {
    for (jump, in_a_section) in JUMPS.into_iter().flat_map(|it| [(it, true), (it, false)]) {
        for rig in rigs() {
            let capture = Capture::attach(&rig);
            let jump_if = |now: bool| now.then(|| rig.gpu.set_cpu_counter(jump));
            frames(&rig, 50);
            jump_if(!in_a_section);
            frame(&rig, || _ = jump_if(in_a_section));
            frames(&rig, 49);
            let report = rig.settle();
            for (stats, time) in [
                (node(&report, "pass").cpu, ms(1)),
                (node(&report, "pass").gpu, ms(2)),
                (report.frame.cpu, ms(1)),
            ] {
                assert!(
                    [(99, time), (100, time)].contains(&steady(stats)),
                    "{report}"
                );
            }
            assert!(matches!(steady(report.frame.interval), (97.., PACE)));
            assert!(matches!(losses(&report)[..], [(CpuClockJumped, 1..=2)]));
            assert_eq!(report.hitches, []);

            for frame in capture.finish().frames.iter().filter(|it| it.number != 50) {
                let (pass, start) = (&frame.sections[0], PACE * frame.number as u32);
                assert_eq!(pass.cpu, Some(start..start + ms(1)));
                assert!((start..=start + ms(2)).contains(&pass.gpu.clone().unwrap().start));
            }
        }
    }
}

#[test]
fn periodic_reports_keep_their_pace() {
    for jump in JUMPS {
        let rig = rigs().next().unwrap();
        let reports_in_five_seconds = || {
            let due = (0..500).filter_map(|_| {
                frames(&rig, 1);
                rig.report_every(Duration::from_secs(1))
            });
            due.count()
        };
        assert_eq!(reports_in_five_seconds(), 5);
        // Just after a frame has ended, and before the next look at the clock.
        rig.gpu.set_cpu_counter(jump);
        rig.report_every(Duration::from_secs(1));
        assert!((4..=6).contains(&reports_in_five_seconds()));
    }
}

#[test]
fn a_single_shot_or_a_compile_across_a_jump_has_its_true_time_or_none() {
    for (jump, frames_meanwhile) in JUMPS.into_iter().flat_map(|it| [(it, 0), (it, 5)]) {
        let rig = rigs().next().unwrap();
        let (load, compile) = (rig.cpu_single_shot("load"), rig.compile("shader"));
        rig.gpu.sleep(ms(20));
        rig.gpu.set_cpu_counter(jump);
        frames(&rig, frames_meanwhile);
        drop((load, compile));
        let (time, report) = (rig.gpu.now(), rig.settle());
        match node(&report, "load").cpu {
            Some(stats) => assert_eq!(stats.last, time),
            None => assert_eq!(node(&report, "load").lost, Some(CpuClockJumped)),
        }
        assert!(report.pipelines.total_time <= time, "{report}");

        // Also in a program that has no frames.
        let later = rig.cpu_single_shot("later");
        rig.gpu.sleep(ms(3));
        later.end();
        assert_eq!(cpu(&rig.settle(), "later"), (1, ms(3)));
    }
}

#[test]
fn a_true_long_wait_is_no_jump() {
    for rig in rigs() {
        let wait = Duration::from_secs(3_600);
        frames(&rig, 50);
        frame(&rig, || rig.gpu.sleep(wait));
        frames(&rig, 49);
        let report = rig.settle();
        assert_eq!(node(&report, "pass").cpu.unwrap().max, wait + ms(1));
        assert_eq!(gpu(&report, "pass"), (100, ms(2)));
        assert_eq!(report.hitches[0].frame, 50);
        rig.assert_lost(&[]);
    }
}
