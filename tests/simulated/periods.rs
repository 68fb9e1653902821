//! A `timestampPeriod` that is wrong, or that changes.

use std::time::Duration;

use ash_profiler::LossCause::{BadTimestampPeriod, ImpossibleTimestamps};
use testkit::simulated::{Call, Config, Driver};

use super::capture::Capture;
use super::rig::{Rig, cpu, gpu, losses, ms, node, steady, us};

const TOO_LARGE: f32 = 41.667;

/// The driver misstates the period from before the profiler is built.
fn misled_rigs() -> impl Iterator<Item = Rig> {
    Config::both_reset_modes().into_iter().map(|mut config| {
        config.script.stated_period = Some(TOO_LARGE);
        Rig::new(config)
    })
}

/// Frames with no gap between them.
fn busy_frames(rig: &Rig, count: usize, time: Duration) {
    for _ in 0..count {
        let cmd = rig.record_frame(|cmd| rig.pass(cmd, "pass", time));
        rig.gpu.submit(cmd);
        rig.gpu.run();
    }
}

/// Checks each frame's time, and gives how many had none.
#[track_caller]
fn assert_true_or_absent(capture: Capture, time: Duration) -> u64 {
    let times = capture.finish().first_gpu_times();
    for (frame, got) in &times {
        let is_wrong = got.is_some_and(|got| got.abs_diff(time) > time / 100);
        assert!(!is_wrong, "{got:?} in frame {frame}");
    }
    times.iter().filter(|(_, time)| time.is_none()).count() as u64
}

#[track_caller]
fn assert_true_or_explained(rig: &Rig, time: Duration) {
    let report = rig.settle();
    let pass = node(&report, "pass");
    match pass.gpu {
        Some(stats) => assert!(stats.max.abs_diff(time) <= time / 100, "{report}"),
        None => assert_eq!(
            (pass.lost, report.frame.gpu),
            (Some(BadTimestampPeriod), None)
        ),
    }
    assert_eq!((cpu(&report, "pass").0, report.hitches), (128, vec![]));
}

#[test]
fn a_period_that_is_always_too_large_never_gives_171_ms_in_a_4_ms_frame() {
    for rig in misled_rigs() {
        let capture = Capture::attach(&rig);
        busy_frames(&rig, 2_000, ms(4));
        assert_true_or_explained(&rig, ms(4));
        let absent = assert_true_or_absent(capture, ms(4));
        let lost = losses(&rig.report());
        assert_eq!(lost.iter().map(|it| it.1).sum::<u64>(), absent);
        let causes = [BadTimestampPeriod, ImpossibleTimestamps];
        assert!(lost.iter().all(|it| causes.contains(&it.0)), "{lost:?}");
    }
}

#[test]
fn a_counter_that_keeps_gaining_is_found_out_though_each_sample_is_possible() {
    for factor in [1.5, TOO_LARGE] {
        for mut config in Config::both_reset_modes() {
            config.script.stated_period = Some(factor);
            let rig = Rig::new(config);
            rig.frames_of(1_000, "pass", us(100));
            assert_true_or_explained(&rig, us(100));
        }
    }
}

#[test]
fn a_period_that_is_too_large_only_at_the_start_is_read_again() {
    for wrong_frames in [0, 3, 500] {
        for rig in misled_rigs() {
            let capture = Capture::attach(&rig);
            busy_frames(&rig, wrong_frames, ms(4));
            rig.gpu.script(|script| script.stated_period = None);
            busy_frames(&rig, 1_000, ms(4));
            let report = rig.settle();
            assert_eq!(gpu(&report, "pass"), (128, ms(4)));
            assert_eq!(steady(report.frame.gpu), (128, ms(4)));
            assert_true_or_absent(capture, ms(4));
        }
    }
}

#[test]
fn a_period_that_the_driver_changes_is_followed_with_few_calls() {
    for config in Config::both_reset_modes() {
        let rig = Rig::new(Config {
            driver: Driver::MOLTEN_VK_ON_AMD,
            ..config
        });
        // A counter that slows down contradicts no clock, so only asking again can tell.
        for period in [1.0, 2.0, 0.5] {
            rig.gpu.change_period(period);
            let calls = rig.gpu.calls(Call::GetProperties);
            rig.frames_of(500, "pass", ms(4));
            assert_eq!(gpu(&rig.settle(), "pass"), (128, ms(4)), "at {period} ns");
            assert!(rig.gpu.calls(Call::GetProperties) - calls <= 100);
        }
    }
}

#[test]
fn a_period_that_turns_to_nonsense_later_is_not_taken() {
    for nonsense in [0.0, f32::NAN, f32::INFINITY] {
        let rig = Rig::new(Config {
            driver: Driver::MOLTEN_VK_ON_AMD,
            ..Config::default()
        });
        rig.frames_of(10, "pass", ms(4));
        rig.gpu
            .script(|script| script.stated_period = Some(nonsense));
        rig.frames_of(500, "pass", ms(4));
        assert_true_or_explained(&rig, ms(4));
    }
}

#[test]
fn a_true_period_is_believed_however_coarse_or_fine() {
    for period in [0.25, 10.0, TOO_LARGE, 1_000.0] {
        let rig = Rig::new(Config {
            period,
            ..Config::default()
        });
        busy_frames(&rig, 1_000, ms(4));
        let (samples, time) = gpu(&rig.settle(), "pass");
        assert!(samples == 128 && time.abs_diff(ms(4)) <= us(1));
        rig.assert_lost(&[]);
    }
}
