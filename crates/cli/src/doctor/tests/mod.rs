//! Each check on a simulated driver, without the fault that it looks for and with it. The check of
//! the layer needs the real binary, so it is in `tests/cli`.

mod driver;

use std::thread;
use std::time::Duration;

use self::driver::{Fault, Model};
use super::checks::{Subject, TESTS, run_all};
use super::finding::Status::{self, Fail, Pass, Skipped, Warn};

const LAPTOP: Model = Model {
    fault: Fault::None,
    nanos_per_unit: 1_000.0,
    can_draw: true,
};

/// The work is only slept through, so all the cases can run at once.
fn at_once<T: Sync>(cases: &[T], run: impl Fn(&T) + Sync) {
    thread::scope(|scope| cases.iter().for_each(|it| _ = scope.spawn(|| run(it))));
}

#[test]
fn a_true_driver_passes_at_any_speed_with_no_long_submit() {
    let models = [(5.0, false), (1_000.0, true), (500_000.0, true)];
    at_once(&models, |&(nanos_per_unit, can_draw)| {
        let loader = driver::load(Model {
            nanos_per_unit,
            can_draw,
            ..LAPTOP
        });
        let subject = Subject::new(&loader, 0).unwrap();
        for test in TESTS.iter().filter(|test| test.name != "layer") {
            let finding = test.run(&subject);
            let right = match test.name {
                "after_render_pass" | "inside_render_pass" if !can_draw => Skipped,
                // The CPU's part is that of an unoptimized build on a busy machine.
                "cost" if finding.status == Warn => Warn,
                _ => Pass,
            };
            assert_eq!(finding.status, right, "{}: {finding:?}", test.name);
        }
        assert!(driver::longest_submit() < Duration::from_millis(400));
    });
}

#[test]
fn each_fault_is_found_by_its_check() {
    use Fault::*;
    let cases: &[(Fault, &str, Status, &str)] = &[
        (WrongPeriod(0.9), "wall_clock", Fail, "times the truth"),
        (WrongPeriod(1.2), "wall_clock", Fail, ""),
        (WrongPeriod(41.667), "wall_clock", Fail, "no GPU time"),
        (NoTimestamps, "wall_clock", Fail, "only CPU times"),
        (CappedTimes, "linearity", Fail, "takes 1.00 times"),
        (CoarseCounter, "resolution", Warn, "is 1.00 ms"),
        (LateAnywhere, "between_dispatches", Warn, "so isolate"),
        (LateDespiteBarriers, "between_dispatches", Warn, "even when"),
        (LateAfterPass, "after_render_pass", Warn, "0% if isolated"),
        (LateAfterPass, "between_dispatches", Pass, ""),
        (LateAfterPass, "inside_render_pass", Pass, ""),
        (LateInsidePass, "inside_render_pass", Warn, "100% of the"),
        (LateInsidePass, "after_render_pass", Pass, ""),
        (ReadsWait, "reads_dont_wait", Warn, "makes a read wait"),
        (OwnClockForCopies, "queue_families", Warn, "bits, own clock"),
        (NoTimestampsForCopies, "queue_families", Warn, "r): no time"),
        (CalibrationIsOff, "calibration", Warn, "s from the queries"),
        (CalibrationIsVague, "calibration", Warn, "to 2.00 ms"),
        (CostlyTimestamps, "cost", Warn, "a section: GPU 100 µs"),
        (Unsteady, "steadiness", Warn, "--rounds"),
    ];
    at_once(cases, |&(fault, name, status, words)| {
        let loader = driver::load(Model { fault, ..LAPTOP });
        let test = TESTS.iter().find(|test| test.name == name).unwrap();
        let finding = test.run(&Subject::new(&loader, 0).unwrap());
        let text = format!("{fault:?}: {} {}", finding.measured, finding.meaning);
        assert_eq!(finding.status, status, "{text}");
        assert!(text.contains(words), "{text}");
    });
}

#[test]
fn no_figure_comes_from_a_wrong_clock_or_a_lost_device() {
    let cases: &[(Fault, &[&str])] = &[
        (
            Fault::WrongPeriod(0.5),
            &["wall_clock", "reads_dont_wait", "queue_families"],
        ),
        (Fault::NoTimestamps, &["wall_clock", "queue_families"]),
        (Fault::LostDevice, &["wall_clock"]),
    ];
    at_once(cases, |&(fault, measured)| {
        let mut checks = run_all(&driver::load(Model { fault, ..LAPTOP }), 0, |_| {});
        assert_eq!(checks.len(), TESTS.len());
        checks.retain(|check| check.finding.status != Skipped);
        assert_eq!(Vec::from_iter(checks.iter().map(|it| it.name)), measured);
        assert_eq!(checks[0].finding.status, Fail);
    });
}
