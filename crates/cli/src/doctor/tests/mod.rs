//! Each check on a simulated driver, without the fault that it looks for and with it. The check of
//! the layer needs the real binary, and that of the peaks real kernels, so they are in `tests/cli`.

use std::thread;
use std::time::Duration;

use ash::vk::QueueFlags;
use testkit::simulated::{Config, Deferral, Gpu, QueueFamily, Rule};

use super::checks::{Subject, TESTS, run_all};
use super::finding::Status::{self, Fail, Pass, Skipped, Warn};
use super::vulkan::Loader;

/// The nanoseconds in a tick.
const PERIOD: f32 = 10.0;
const MILLISECOND: u64 = 100_000;

type Fault = fn(&mut Config);

/// A laptop's GPU with one change. A wait for it sleeps until its work is over, so the CPU's clock
/// agrees.
fn laptop<R>(change: impl FnOnce(&mut Config), test: impl FnOnce(&Loader, &Gpu) -> R) -> R {
    let families = [
        QueueFlags::GRAPHICS | QueueFlags::COMPUTE,
        QueueFlags::TRANSFER,
    ];
    let mut config = Config {
        families: families.map(|flags| QueueFamily::new(flags, 48)).into(),
        period: PERIOD,
        first_unit_ticks: 50.0,
        ticks_per_unit: 100.0,
        timestamp_ticks: 10,
        most_groups: 65_535,
        calibrated_timestamps: true,
        real_time: true,
        waived: &[Rule::Wait],
        ..Config::default()
    };
    change(&mut config);
    let gpu = Gpu::new(config);
    test(&Loader::new(gpu.entry.clone()).unwrap(), &gpu)
}

/// Times come out this many times too long.
fn wrong_period(config: &mut Config, factor: f32) {
    config.script.stated_period = Some(PERIOD * factor);
}

fn no_timestamps(config: &mut Config) {
    *config = config.clone().valid_bits(0);
}

/// The work is only slept through, so all the cases can run at once.
fn at_once<T: Sync>(cases: &[T], run: impl Fn(&T) + Sync) {
    thread::scope(|scope| cases.iter().for_each(|it| _ = scope.spawn(|| run(it))));
}

#[test]
fn a_true_driver_passes_at_any_speed_with_no_long_submit() {
    let models = [(0.5, false), (100.0, true), (50_000.0, true)];
    at_once(&models, |&(ticks_per_unit, can_draw)| {
        let change = |config: &mut Config| {
            config.ticks_per_unit = ticks_per_unit;
            if !can_draw {
                config.families[0].flags = QueueFlags::COMPUTE;
            }
        };
        laptop(change, |loader, gpu| {
            let subject = Subject::new(loader, 0).unwrap();
            for test in TESTS
                .iter()
                .filter(|test| !["peaks", "layer"].contains(&test.name))
            {
                let finding = test.run(&subject);
                let right = match test.name {
                    "after_render_pass" | "inside_render_pass" if !can_draw => Skipped,
                    // The CPU's part is that of an unoptimized build on a busy machine.
                    "cost" if finding.status == Warn => Warn,
                    _ => Pass,
                };
                assert_eq!(finding.status, right, "{}: {finding:?}", test.name);
            }
            assert!(gpu.longest_run() < Duration::from_millis(400));
        });
    });
}

#[test]
fn each_fault_is_found_by_its_check() {
    let late_anywhere: Fault = |it| it.defers_timestamps = Deferral::Anywhere;
    let late_despite: Fault = |it| it.defers_timestamps = Deferral::DespiteBarriers;
    let late_after_pass: Fault = |it| it.defers_timestamps = Deferral::AfterPass;
    let late_in_pass: Fault = |it| it.defers_timestamps = Deferral::InsidePass;
    let capped: Fault = |it| it.longest_seen_work = MILLISECOND;
    let coarse: Fault = |it| it.tick_step = MILLISECOND;
    let own_clock: Fault = |it| it.families[1].ahead = 5_000 * MILLISECOND;
    let untimed_copies: Fault = |it| it.families[1].valid_bits = 0;
    let off: Fault = |it| it.script.calibration_offset = 11_850 * MILLISECOND as i64;
    let vague: Fault = |it| it.script.calibration_doubt = Duration::from_millis(2);
    let costly: Fault = |it| it.timestamp_ticks = MILLISECOND / 20;
    #[rustfmt::skip]
    let cases: &[(Fault, &str, Status, &str)] = &[
        (|it| wrong_period(it, 0.9), "wall_clock", Fail, "times the truth"),
        (|it| wrong_period(it, 1.2), "wall_clock", Fail, ""),
        (|it| wrong_period(it, 41.667), "wall_clock", Fail, "no GPU time"),
        (no_timestamps, "wall_clock", Fail, "only CPU times"),
        (capped, "linearity", Fail, "takes 1.00 times"),
        (coarse, "resolution", Warn, "is 1.00 ms"),
        (late_anywhere, "between_dispatches", Warn, "so isolate"),
        (late_despite, "between_dispatches", Warn, "even when"),
        (late_after_pass, "after_render_pass", Warn, "0% if isolated"),
        (late_after_pass, "between_dispatches", Pass, ""),
        (late_after_pass, "inside_render_pass", Pass, ""),
        (late_in_pass, "inside_render_pass", Warn, "100% of the"),
        (late_in_pass, "after_render_pass", Pass, ""),
        (|it| it.reads_wait = true, "reads_dont_wait", Warn, "makes a read wait"),
        (own_clock, "queue_families", Warn, "bits, own clock"),
        (untimed_copies, "queue_families", Warn, "r): no time"),
        (off, "calibration", Warn, "s from the queries"),
        (vague, "calibration", Warn, "to 2.00 ms"),
        (costly, "cost", Warn, "a section: GPU 100 µs"),
        (|it| it.noise = 0.4, "steadiness", Warn, "--rounds"),
    ];
    at_once(cases, |&(fault, name, status, words)| {
        let test = TESTS.iter().find(|test| test.name == name).unwrap();
        let finding = laptop(fault, |loader, _| {
            test.run(&Subject::new(loader, 0).unwrap())
        });
        let text = format!(
            "{name}, {words:?}: {} {}",
            finding.measured, finding.meaning
        );
        assert_eq!(finding.status, status, "{text}");
        assert!(text.contains(words), "{text}");
    });
}

#[test]
fn no_figure_comes_from_a_wrong_clock_or_a_lost_device() {
    let cases: &[(Fault, &[&str])] = &[
        (
            |it| wrong_period(it, 0.5),
            &["wall_clock", "reads_dont_wait", "queue_families"],
        ),
        (no_timestamps, &["wall_clock", "queue_families"]),
        (|it| it.script.device_lost = true, &["wall_clock"]),
    ];
    at_once(cases, |&(fault, measured)| {
        let mut checks = laptop(fault, |loader, _| run_all(loader, 0, |_| {}));
        assert_eq!(checks.len(), TESTS.len());
        checks.retain(|check| check.finding.status != Skipped);
        assert_eq!(Vec::from_iter(checks.iter().map(|it| it.name)), measured);
        assert_eq!(checks[0].finding.status, Fail);
    });
}
