//! GPU times on the CPU's timeline.

use std::ops::Range;
use std::time::Duration;

use ash::vk;
use ash_profiler::Span;
use testkit::simulated::{Call, Config};

use super::capture::{Capture, gpu_time};
use super::rig::{PACE, Rig, ms, us};
use crate::common::Open;

fn calibrated() -> Config {
    Config {
        calibrated_timestamps: true,
        ..Config::default()
    }
}

/// Runs frames of one section that starts on the GPU a millisecond after it was recorded. Returns
/// each as it was traced, with the time at which it really started.
fn trace(rig: &Rig, frames: usize, pace: Duration) -> Vec<(Span<'static>, Duration)> {
    let capture = Capture::attach(rig);
    let mut starts = Vec::new();
    for _ in 0..frames {
        let next = rig.gpu.now() + pace;
        let cmd = rig.record_frame(|cmd| rig.pass(cmd, "pass", ms(2)));
        rig.gpu.sleep(ms(1));
        starts.push(rig.gpu.now());
        rig.gpu.submit(cmd);
        rig.gpu.run();
        rig.gpu.sleep_until(next);
    }
    rig.flush();
    let traced = capture.finish().frames;
    assert_eq!(traced.len(), frames);
    let spans = traced.iter().map(|frame| frame.sections[0].clone());
    spans.zip(starts).collect()
}

fn place(span: &Span<'_>) -> Range<Duration> {
    span.gpu.clone().unwrap()
}

#[track_caller]
fn assert_calibrated(spans: &[(Span<'_>, Duration)], tolerance: Duration) {
    for (span, start) in spans {
        let error = place(span).start.abs_diff(*start);
        assert!(span.calibrated && error <= tolerance, "{span:?} {start:?}");
        assert!(gpu_time(span).unwrap().abs_diff(ms(2)) < us(1));
    }
}

/// An estimate lies between the recording and the truth, give or take `drift`.
#[track_caller]
fn assert_estimated(spans: &[(Span<'_>, Duration)], drift: Duration) {
    for (span, start) in spans {
        let bounds = span.cpu.clone().unwrap().start..=*start + drift;
        let inside = bounds.contains(&place(span).start);
        assert!(!span.calibrated && inside, "{span:?} {start:?}");
        assert!(gpu_time(span).unwrap().abs_diff(ms(2)) < us(1));
    }
}

#[test]
fn calibration_puts_each_section_where_it_ran() {
    let rig = Rig::new(calibrated());
    assert_calibrated(&trace(&rig, 300, PACE), Duration::ZERO);
}

#[test]
fn nothing_is_calibrated_without_a_sink() {
    let rig = Rig::new(calibrated());
    rig.frames_of(300, "pass", ms(1));
    assert_eq!(rig.gpu.calls(Call::GetCalibratedTimestamps), 0);
}

#[test]
fn without_calibration_no_section_runs_before_it_was_recorded() {
    let failing = Rig::new(calibrated());
    failing.gpu.script(|script| script.calibration_fails = true);
    let no_device_domain = Config {
        time_domain: vk::TimeDomainKHR::CLOCK_MONOTONIC,
        ..calibrated()
    };
    for rig in Rig::both().chain([failing, Rig::new(no_device_domain)]) {
        assert_estimated(&trace(&rig, 300, PACE), Duration::ZERO);
        assert!(rig.gpu.calls(Call::GetCalibratedTimestamps) <= 4 * 8);
    }
}

#[test]
fn calibration_that_turns_50_times_less_precise_is_tried_a_bounded_number_of_times() {
    let rig = Rig::new(calibrated());
    rig.gpu.script(|script| script.calibration_time = us(2));
    assert_calibrated(&trace(&rig, 300, PACE), us(2));
    rig.gpu.script(|script| script.calibration_time = us(100));
    let before = rig.gpu.calls(Call::GetCalibratedTimestamps);
    assert_calibrated(&trace(&rig, 1_000, PACE), us(100));
    let calls = rig.gpu.calls(Call::GetCalibratedTimestamps) - before;
    assert!((9..=11 * 8).contains(&calls), "{calls} calls in 10 s");
}

#[test]
fn a_clock_100_ppm_off_stays_within_200_microseconds_for_10_minutes() {
    for drift_ppm in [100.0, -100.0] {
        let rig = Rig::new(Config {
            drift_ppm,
            ..calibrated()
        });
        assert_calibrated(&trace(&rig, 6_000, ms(100)), us(200));
    }
}

#[test]
fn an_estimate_follows_a_drifting_clock() {
    for drift_ppm in [100.0, -100.0] {
        let rig = Rig::new(Config {
            drift_ppm,
            ..Config::default()
        });
        assert_estimated(&trace(&rig, 6_000, ms(100)), ms(1));
    }
}

#[test]
fn recalibration_never_makes_back_to_back_frames_overlap() {
    for (drift_ppm, calibrated_timestamps) in [(100.0, true), (-100.0, true), (100.0, false)] {
        let mut rig = Rig::new(Config {
            drift_ppm,
            calibrated_timestamps,
            ..Config::default()
        });
        // The queue is never empty, so each frame starts on the tick on which the last one ended.
        rig.lag = 2;
        let capture = Capture::attach(&rig);
        let start = rig.gpu.now();
        for _ in 0..1_200 {
            rig.frames_of(1, "pass", ms(50));
        }
        rig.settle();
        let frames = capture.finish().frames;
        let places: Vec<_> = frames.iter().map(|it| place(&it.sections[0])).collect();
        for pair in places.windows(2) {
            assert!(pair[0].end <= pair[1].start, "{pair:?}");
        }
        // Each is a little longer than on the CPU's clock, and that must not add up to much.
        let end = start + ms(50) * 1_200;
        assert!(places[1_199].end.abs_diff(end) < ms(7));
    }
}

#[test]
fn calibration_that_disagrees_with_the_queries_gives_way_to_the_estimate() {
    for offset in [11_850_000_000, -11_850_000_000] {
        let rig = Rig::new(calibrated());
        rig.gpu.sleep(Duration::from_secs(20));
        rig.gpu.script(|script| script.calibration_offset = offset);
        assert_estimated(&trace(&rig, 300, PACE), Duration::ZERO);
    }
}

#[test]
fn a_narrow_counter_is_unwrapped_even_across_long_pauses() {
    for calibrated_timestamps in [true, false] {
        // 36 bits of nanoseconds wrap every 69 seconds.
        let rig = Rig::new(Config {
            calibrated_timestamps,
            ..Config::default().valid_bits(36)
        });
        for (frames, pace) in [(400, ms(500)), (10, ms(8_000)), (10, ms(100_000))] {
            let spans = trace(&rig, frames, pace);
            if calibrated_timestamps && pace < ms(100_000) {
                assert_calibrated(&spans, Duration::ZERO);
            }
            for (span, start) in spans {
                assert!(place(&span).start.abs_diff(start) <= ms(1), "{span:?}");
            }
        }
    }
}

#[test]
fn the_sections_of_a_frame_keep_their_distances() {
    for config in [calibrated(), Config::default()] {
        let rig = Rig::new(config);
        let capture = Capture::attach(&rig);
        rig.frame(|cmd| {
            let _parent = rig.open(cmd, "parent");
            rig.pass(cmd, "first", us(10));
            rig.gpu.work(cmd, us(5));
            rig.gpu.sleep(ms(3));
            rig.pass(cmd, "second", us(20));
        });
        rig.settle();
        let spans = capture.finish().frames[0].sections;
        let [parent, first, second] = [0, 1, 2].map(|index| place(&spans[index]));
        assert_eq!(first, parent.start..parent.start + us(10));
        assert_eq!(second, parent.start + us(15)..parent.end);
        assert!(second.start >= ms(3));
    }
}

#[test]
fn a_single_shot_that_waits_for_several_wraps_is_placed_where_it_ran() {
    let rig = Rig::new(calibrated().valid_bits(36));
    let capture = Capture::attach(&rig);
    rig.frames_of(10, "pass", ms(1));
    let cmd = rig.gpu.begin();
    rig.open_single_shot(cmd, "upload").end();
    rig.gpu.sleep(Duration::from_secs(200));
    let start = rig.gpu.now();
    rig.gpu.submit(cmd);
    rig.settle();
    let upload = &capture.finish().single_shots[0].sections[0];
    assert_eq!(place(upload).start, start);
}
