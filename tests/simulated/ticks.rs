//! From ticks to times.

use std::time::Duration;

use ash::vk::PipelineStageFlags as Stage;
use ash_profiler::LossCause;
use testkit::simulated::{Call, Command, Config};

use super::rig::{Rig, cpu, gpu, ms, node, steady, us};
use crate::common::Open;

fn frame_of_ticks(rig: &Rig, ticks: i64) {
    rig.frame(|cmd| {
        let _section = rig.open(cmd, "pass");
        rig.gpu.work_ticks(cmd, ticks);
        rig.gpu.sleep(us(20));
    });
}

#[test]
fn ticks_are_scaled_by_a_fractional_period() {
    let rig = Rig::new(Config {
        period: 83.333,
        ..Config::default()
    });
    frame_of_ticks(&rig, 12_000);
    let (_, time) = gpu(&rig.settle(), "pass");
    assert!(time.abs_diff(Duration::from_nanos(999_996)).as_nanos() <= 1);
}

#[test]
fn a_counter_that_wraps_inside_a_section_gives_the_true_time() {
    for bits in [36, 48, 63, 64] {
        for config in Config::both_reset_modes() {
            let rig = Rig::new(Config {
                first_tick: (u64::MAX >> (64 - bits)) - 99,
                ..config.valid_bits(bits)
            });
            rig.frame(|cmd| {
                let _parent = rig.open(cmd, "parent");
                rig.pass(cmd, "across", Duration::from_nanos(150));
                rig.pass(cmd, "after", Duration::from_nanos(30));
            });
            let report = rig.settle();
            assert_eq!(gpu(&report, "parent/across").1.as_nanos(), 150);
            assert_eq!(gpu(&report, "parent/after").1.as_nanos(), 30);
            assert_eq!(node(&report, "parent").gpu_self, Some(Duration::ZERO));
            assert_eq!(steady(report.frame.gpu).1.as_nanos(), 180);
            assert_eq!(steady(report.frame.gpu_busy).1.as_nanos(), 180);
        }
    }
}

#[test]
fn an_end_before_its_begin_is_a_bad_sample_and_not_a_wrap() {
    for bits in [36, 64] {
        let rig = Rig::new(Config::default().valid_bits(bits));
        for ticks in [500, -1, 500] {
            frame_of_ticks(&rig, ticks);
        }
        let report = rig.settle();
        assert_eq!(gpu(&report, "pass"), (2, Duration::from_nanos(500)));
        assert_eq!(steady(report.frame.gpu), (2, Duration::from_nanos(500)));
        rig.assert_lost(&[(LossCause::BadTimestamps, 1)]);
    }
}

#[test]
fn a_section_of_half_a_minute_is_exact() {
    let rig = Rig::new(Config::default().valid_bits(36));
    let time = Duration::new(30, 7);
    rig.frames_of(3, "bake", time);
    assert_eq!(gpu(&rig.settle(), "bake"), (3, time));
}

#[test]
fn without_usable_timestamps_cpu_times_and_labels_remain() {
    let with_period = |period| Config {
        period,
        ..Config::default()
    };
    let bad_periods = [0.0, f32::NAN, -1.0, f32::INFINITY].map(with_period);
    let no_bits = Config::both_reset_modes().map(|config| config.valid_bits(0));
    let bad_periods = bad_periods.map(|config| (config, LossCause::BadTimestampPeriod));
    let no_bits = no_bits.map(|config| (config, LossCause::NoTimestamps));
    for (config, cause) in bad_periods.into_iter().chain(no_bits) {
        let rig = Rig::new(config);
        (0..10).for_each(|_| frame_of_ticks(&rig, 1_000));
        let report = rig.settle();
        assert_eq!(cpu(&report, "pass"), (10, us(20)));
        let pass = node(&report, "pass");
        assert_eq!((pass.gpu, pass.gpu_self), (None, None));
        assert_eq!(pass.lost, Some(cause));
        assert_eq!((report.frame.gpu, report.frame.gpu_busy), (None, None));
        assert_eq!(rig.gpu.calls(Call::CmdBeginLabel), 10);
        rig.assert_lost(&[(cause, 10)]);
    }
}

#[test]
fn a_light_pass_is_not_charged_for_the_heavy_one_before_it() {
    for rig in Rig::both() {
        rig.frame(|cmd| {
            let _parent = rig.open(cmd, "parent");
            rig.pass(cmd, "heavy", ms(8));
            rig.pass(cmd, "light", us(10));
        });
        let report = rig.settle();
        assert_eq!(gpu(&report, "parent/heavy").1, ms(8));
        assert_eq!(gpu(&report, "parent/light").1, us(10));
        assert_eq!(gpu(&report, "parent").1, us(8_010));
    }
}

#[test]
fn overlapping_sections_are_not_added_up_into_the_frame() {
    for rig in Rig::both() {
        rig.frame(|cmd| {
            rig.pass(cmd, "0 to 6", ms(6));
            rig.gpu.work_ticks(cmd, -4_000_000);
            rig.pass(cmd, "2 to 8", ms(6));
        });
        let report = rig.settle();
        assert_eq!(steady(report.frame.gpu).1, ms(8));
        assert_eq!(steady(report.frame.gpu_busy).1, ms(8));
    }
}

#[test]
fn a_gap_counts_in_the_span_but_not_as_busy_whatever_the_submit_order() {
    for rig in Rig::both() {
        let runs_last = rig.gpu.begin();
        rig.gpu.work(runs_last, ms(4));
        let cmd = rig.record_frame(|cmd| {
            rig.pass(runs_last, "recorded first", ms(1));
            rig.pass(cmd, "recorded last", ms(2));
        });
        rig.gpu.submit(cmd);
        rig.gpu.submit(runs_last);
        let report = rig.settle();
        assert_eq!(steady(report.frame.gpu).1, ms(7));
        assert_eq!(steady(report.frame.gpu_busy).1, ms(3));
    }
}

#[test]
fn only_an_isolated_section_gets_a_barrier_after_each_timestamp() {
    let rig = Rig::new(Config::default());
    rig.frame(|cmd| {
        let before = rig.gpu.commands(cmd).len();
        let isolated = rig.options().isolated(true).open(cmd, "isolated");
        rig.open(cmd, "child").end();
        isolated.end();
        let commands = rig.gpu.commands(cmd);
        let letters = commands[before..].iter().filter_map(|it| match *it {
            Command::Timestamp(_, _, Stage::BOTTOM_OF_PIPE) => Some('T'),
            Command::Barrier(Stage::ALL_COMMANDS, Stage::ALL_COMMANDS) => Some('B'),
            Command::BeginLabel(..) | Command::EndLabel => None,
            _ => Some('?'),
        });
        assert_eq!(letters.collect::<String>(), "TBTTTB");
    });
}

#[test]
fn sections_of_no_length_still_bound_the_frames_span() {
    for gap in [ms(0), ms(2)] {
        let rig = Rig::new(Config::default());
        rig.frame(|cmd| {
            rig.open(cmd, "first").end();
            rig.gpu.work(cmd, gap);
            rig.open(cmd, "last").end();
        });
        let frame = rig.settle().frame;
        assert_eq!(steady(frame.gpu), (1, gap));
        assert_eq!(steady(frame.gpu_busy), (1, ms(0)));
    }
}
