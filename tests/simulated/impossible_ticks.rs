//! Timestamps that the CPU's clock rules out, and odd ones that are true all the same.

use std::cell::RefCell;
use std::ops::Range;
use std::time::Duration;

use ash::vk;
use ash_profiler::LossCause::ImpossibleTimestamps;
use ash_profiler::{FRAME_DELAY, Hitch, Report, Side};
use testkit::simulated::{Config, GRAPHICS};

use super::capture::Capture;
use super::rig::{PACE, Rig, cpu, gpu, losses, ms, node, steady, us};
use crate::common::{Open, before_submit};

const HOUR: Duration = Duration::from_secs(3_600);
const FIFTEEN_DAYS: u64 = 15 * 24 * HOUR.as_nanos() as u64;
const ALL_ONES: u64 = u64::MAX;

/// A frame loop that notes when each frame's GPU work could have run, to hold the trace against.
struct Traced {
    rig: Rig,
    capture: Capture,
    /// From a frame's recording to the end of its work.
    frames: RefCell<Vec<Range<Duration>>>,
}

impl Traced {
    /// With and without host reset and calibration. The counter has run for 15 days.
    fn all() -> impl Iterator<Item = Self> {
        (0..4).map(|bits| {
            let config = Config {
                host_query_reset: bits & 1 != 0,
                calibrated_timestamps: bits & 2 != 0,
                first_tick: FIFTEEN_DAYS,
                ..Config::default()
            };
            let rig = Rig::with(config, |builder| builder.window(1_000));
            Self {
                capture: Capture::attach(&rig),
                rig,
                frames: RefCell::default(),
            }
        })
    }

    fn frame(&self, record: impl FnOnce(&Rig, vk::CommandBuffer)) {
        let (gpu, start) = (&self.rig.gpu, self.rig.gpu.now());
        gpu.submit(self.rig.record_frame(|cmd| record(&self.rig, cmd)));
        gpu.run();
        self.frames.borrow_mut().push(start..gpu.now());
        gpu.sleep_until(start + PACE);
    }

    fn usual_frames(&self, count: usize) {
        for _ in 0..count {
            self.frame(|rig, cmd| {
                rig.pass(cmd, "first", ms(1));
                rig.pass(cmd, "second", ms(2));
            });
        }
    }

    /// Checks that each section in the trace is where it ran.
    #[track_caller]
    fn finish(self) -> Report {
        self.finish_within(0)
    }

    /// Where the counter is not steady, all that can be known is that a section ran between its
    /// recording and its read-back.
    #[track_caller]
    fn finish_loosely(self) -> Report {
        self.finish_within(FRAME_DELAY as usize + 1)
    }

    #[track_caller]
    fn finish_within(self, later_frames: usize) -> Report {
        let (report, frames) = (self.rig.settle(), self.frames.into_inner());
        let traced = self.capture.finish().frames;
        assert_eq!(traced.len(), frames.len());
        for frame in traced {
            let number = frame.number as usize;
            let last = frames.get(number + later_frames);
            let possible = frames[number].start..last.map_or(self.rig.gpu.now(), |it| it.end);
            for place in frame.sections.iter().filter_map(|span| span.gpu.clone()) {
                let is_inside = possible.start <= place.start && place.end <= possible.end + ms(1);
                assert!(is_inside, "{place:?} is not in {possible:?}");
            }
        }
        report
    }
}

#[test]
fn a_blank_sample_is_refused_even_where_the_counter_is_about_to_get_there() {
    for (first_tick, blank) in [
        (ALL_ONES - 500_000, ALL_ONES),
        (ALL_ONES - 500_000, 0),
        (0, 0),
    ] {
        let rig = Rig::new(Config {
            first_tick,
            ..Config::default()
        });
        rig.frame(|cmd| {
            rig.pass(cmd, "good", us(10));
            let blank = Some(blank);
            rig.gpu
                .spoiling(cmd, blank, || rig.pass(cmd, "blank", us(10)));
        });
        let report = rig.settle();
        assert_eq!(gpu(&report, "good"), (1, us(10)));
        assert_eq!(node(&report, "blank").gpu, None);
    }
}

#[test]
fn a_bad_sample_is_one_loss_and_spoils_no_statistic_hitch_or_trace_position() {
    let an_hour_ahead = FIFTEEN_DAYS + HOUR.as_nanos() as u64;
    let an_hour_back = FIFTEEN_DAYS - HOUR.as_nanos() as u64;
    let samples = [
        [Some(0), Some(0)],
        [Some(0), None],
        [None, Some(0)],
        [Some(ALL_ONES), Some(ALL_ONES)],
        [Some(ALL_ONES), None],
        [None, Some(ALL_ONES)],
        [Some(0), Some(ALL_ONES)],
        [None, Some(an_hour_ahead)],
        [Some(an_hour_back), None],
    ];
    for (good_before, [begin, end]) in [0, 50].into_iter().flat_map(|n| samples.map(|it| (n, it))) {
        for run in Traced::all() {
            println!("{begin:?} to {end:?} after {good_before} frames");
            run.usual_frames(good_before);
            run.frame(|rig, cmd| {
                let first = rig.gpu.spoiling(cmd, begin, || rig.open(cmd, "first"));
                rig.gpu.work(cmd, ms(1));
                rig.gpu.spoiling(cmd, end, || first.end());
                rig.pass(cmd, "second", ms(2));
            });
            run.usual_frames(99 - good_before);
            let report = run.finish();
            assert_eq!(gpu(&report, "first"), (99, ms(1)));
            assert_eq!(gpu(&report, "second"), (100, ms(2)));
            assert_eq!(cpu(&report, "first").0, 100);
            assert_eq!(steady(report.frame.gpu).1, ms(3));
            assert_eq!(steady(report.frame.gpu_busy), (99, ms(3)));
            assert_eq!(losses(&report), [(ImpossibleTimestamps, 1)]);
            assert_eq!(report.hitches, []);
        }
    }
}

#[test]
fn a_bad_child_leaves_its_parent_a_time_but_no_self_time() {
    for rig in Rig::both() {
        rig.frame(|cmd| {
            let _parent = rig.open(cmd, "parent");
            rig.gpu
                .spoiling(cmd, Some(0), || rig.pass(cmd, "child", ms(1)));
        });
        let report = rig.settle();
        assert_eq!(gpu(&report, "parent"), (1, ms(1)));
        assert_eq!(node(&report, "parent").gpu_self, None);
        rig.assert_lost(&[(ImpossibleTimestamps, 1)]);
    }
}

#[test]
fn single_shots_and_prerecorded_buffers_are_checked_too() {
    for rig in Rig::both() {
        let reusable = rig.gpu.begin_reusable(GRAPHICS);
        let (root, prerecorded) = rig.open_prerecorded(reusable, "static");
        rig.gpu.work(reusable, ms(1));
        root.end();
        for sample in [None, Some(0), None, Some(ALL_ONES), None] {
            rig.gpu.script(|script| script.every_sample = sample);
            let cmd = rig.gpu.begin();
            let upload = rig.open_single_shot(cmd, "upload");
            rig.gpu.work(cmd, ms(2));
            upload.end();
            before_submit(&prerecorded);
            rig.end_frame();
            rig.gpu.submit(cmd);
            rig.gpu.submit(reusable);
            rig.gpu.run();
        }
        let report = rig.settle();
        assert_eq!(gpu(&report, "upload"), (3, ms(2)));
        assert_eq!(gpu(&report, "static"), (3, ms(1)));
        rig.assert_lost(&[(ImpossibleTimestamps, 4)]);
    }
}

#[test]
fn a_driver_that_gives_only_zeros_gives_no_time_until_it_recovers() {
    for sample in [0, ALL_ONES] {
        for run in Traced::all() {
            let rig = &run.rig;
            rig.gpu.script(|script| script.every_sample = Some(sample));
            run.usual_frames(200);
            let report = rig.settle();
            let first = node(&report, "first");
            assert_eq!((first.gpu, first.lost), (None, Some(ImpossibleTimestamps)));
            assert_eq!((report.frame.gpu, report.frame.gpu_busy), (None, None));
            assert!(report.to_string().contains(ImpossibleTimestamps.name()));

            rig.gpu.script(|script| script.every_sample = None);
            run.usual_frames(20);
            let report = run.finish();
            assert_eq!(gpu(&report, "first"), (20, ms(1)));
            assert_eq!(node(&report, "first").lost, None);
            assert_eq!(losses(&report), [(ImpossibleTimestamps, 400)]);
        }
    }
}

#[test]
fn when_the_counter_jumps_between_two_sections_their_times_stand_and_the_frame_has_none() {
    for value in [1_000, 2 * FIFTEEN_DAYS] {
        for run in Traced::all() {
            run.usual_frames(50);
            run.frame(|rig, cmd| {
                rig.pass(cmd, "first", ms(1));
                rig.gpu.set_counter_in(cmd, value);
                rig.pass(cmd, "second", ms(2));
            });
            run.usual_frames(49);
            let report = run.finish_loosely();
            assert_eq!(gpu(&report, "first"), (100, ms(1)));
            assert_eq!(gpu(&report, "second"), (100, ms(2)));
            assert_eq!(steady(report.frame.gpu), (99, ms(3)));
            assert_eq!(losses(&report), [(ImpossibleTimestamps, 1)]);
            assert_eq!(report.hitches, []);
        }
    }
}

#[test]
fn when_the_counter_jumps_inside_a_section_only_that_one_is_lost() {
    for value in [1_000, 2 * FIFTEEN_DAYS] {
        for run in Traced::all() {
            run.usual_frames(50);
            run.frame(|rig, cmd| {
                let first = rig.open(cmd, "first");
                rig.gpu.set_counter_in(cmd, value);
                rig.gpu.work(cmd, ms(1));
                first.end();
                rig.pass(cmd, "second", ms(2));
            });
            run.usual_frames(49);
            let report = run.finish_loosely();
            assert_eq!(gpu(&report, "first"), (99, ms(1)));
            assert_eq!(gpu(&report, "second"), (100, ms(2)));
            assert_eq!(steady(report.frame.gpu), (99, ms(3)));
            assert!(!report.lost.is_empty() && report.hitches.is_empty());
        }
    }
}

#[test]
fn a_counter_that_jumps_between_frames_loses_nothing() {
    for value in [1_000, 2 * FIFTEEN_DAYS] {
        for run in Traced::all() {
            run.usual_frames(200);
            run.rig.gpu.set_counter(value);
            run.usual_frames(300);
            let report = run.finish_loosely();
            assert_eq!(steady(report.frame.gpu), (500, ms(3)));
            assert_eq!((report.lost, report.hitches), (vec![], vec![]));
        }
    }
}

#[test]
fn a_gpu_that_sleeps_is_never_rejected() {
    for run in Traced::all() {
        for frame in 0..400 {
            run.usual_frames(1);
            let sleep = if frame == 200 { HOUR } else { ms(30) };
            run.rig.gpu.power_down(sleep);
        }
        run.usual_frames(300);
        let report = run.finish_loosely();
        assert_eq!(gpu(&report, "second"), (700, ms(2)));
        assert_eq!(steady(report.frame.gpu), (700, ms(3)));
        assert_eq!(report.lost, []);
    }
}

#[test]
fn a_true_long_frame_is_kept_and_is_a_hitch() {
    for time in [ms(171), Duration::from_secs(108), 4 * HOUR] {
        for run in Traced::all() {
            run.usual_frames(50);
            run.frame(|rig, cmd| rig.pass(cmd, "first", time));
            run.usual_frames(50);
            let report = run.finish();
            assert_eq!(node(&report, "first").gpu.unwrap().max, time);
            assert_eq!(report.frame.gpu.unwrap().max, time);
            let is_it = |it: &Hitch| (it.frame, it.side) == (50, Side::Gpu);
            assert!(report.hitches.iter().any(is_it), "{report}");
            assert_eq!(report.lost, []);
        }
    }
}

#[test]
fn equal_timestamps_that_are_not_zero_are_a_true_zero() {
    for first_tick in [1, FIFTEEN_DAYS, ALL_ONES - 1] {
        let rig = Rig::new(Config {
            first_tick,
            ..Config::default()
        });
        rig.frames_of(300, "empty", Duration::ZERO);
        let report = rig.settle();
        assert_eq!(gpu(&report, "empty"), (128, Duration::ZERO));
        assert_eq!(steady(report.frame.gpu), (128, Duration::ZERO));
        rig.assert_lost(&[]);
    }
}

#[test]
fn work_that_fills_all_the_time_to_its_read_back_is_kept_on_a_clock_that_is_a_little_fast() {
    for config in Config::both_reset_modes() {
        let rig = Rig::new(Config {
            drift_ppm: 500.0,
            ..config
        });
        for time in [us(1), ms(5), ms(5_000), HOUR].repeat(30) {
            let cmd = rig.record_frame(|cmd| rig.pass(cmd, "pass", time));
            rig.gpu.submit(cmd);
            let last = node(&rig.settle(), "pass").gpu.unwrap().last;
            assert!(last.abs_diff(time) <= time / 1_000, "{last:?}");
        }
        rig.assert_lost(&[]);
    }
}

#[test]
fn a_backlog_that_is_read_all_at_once_is_not_a_counter_that_gains() {
    for mut rig in Rig::both() {
        for _ in 0..4 {
            rig.lag = usize::MAX;
            rig.frames_of(50, "pass", ms(100));
            rig.lag = 0;
            rig.frames_of(1, "pass", ms(100));
        }
        assert_eq!(gpu(&rig.settle(), "pass"), (128, ms(100)));
        rig.assert_lost(&[]);
    }
}

#[test]
fn work_that_is_submitted_long_after_it_was_recorded_is_kept() {
    for rig in Rig::both() {
        let late = rig.gpu.begin();
        let bake = rig.open_single_shot(late, "bake");
        rig.gpu.work(late, ms(900));
        bake.end();
        rig.frames_of(300, "pass", ms(1));
        rig.gpu.sleep(HOUR);
        rig.gpu.submit(late);
        rig.frames_of(300, "pass", ms(1));
        let report = rig.settle();
        assert_eq!(gpu(&report, "bake"), (1, ms(900)));
        assert_eq!(gpu(&report, "pass"), (128, ms(1)));
        rig.assert_lost(&[]);
    }
}
