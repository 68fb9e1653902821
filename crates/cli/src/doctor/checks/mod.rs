//! The checks, in their order.

mod attribution;
mod calibration;
mod clock;
mod cost;
mod families;
mod layer;
mod peaks;
mod reads;
mod steadiness;
mod subject;

use std::time::{Duration, Instant};

use anyhow::Result;

pub use self::layer::{UNDER_LAYER, be_the_program};
pub use self::subject::Subject;
use super::finding::{Check, Finding, Status};
use super::vulkan::Loader;

/// A check that doesn't pass is tried again, in case the machine was busy, for about this long.
const RETRY_TIME: Duration = Duration::from_millis(1000);
const MAX_TRIES: usize = 4;
/// Once a device has taken this long, only a failure is tried again.
const HURRY: Duration = Duration::from_secs(8);

pub struct Test {
    pub name: &'static str,
    measure: fn(&Subject<'_>) -> Result<Finding>,
    /// The status if the measuring itself goes wrong.
    worst: Status,
    /// Its figures would be false with a wrong clock.
    needs_clock: bool,
}

const fn test(
    name: &'static str,
    measure: fn(&Subject<'_>) -> Result<Finding>,
    worst: Status,
) -> Test {
    Test {
        name,
        measure,
        worst,
        needs_clock: true,
    }
}

/// The first says whether the clock is right.
pub const TESTS: [Test; 13] = {
    use Status::{Fail, Warn};
    [
        test("wall_clock", clock::wall_clock, Fail).with_any_clock(),
        test("linearity", clock::linearity, Fail),
        test("resolution", clock::resolution, Fail),
        test("between_dispatches", attribution::between_dispatches, Warn),
        test("after_render_pass", attribution::after_render_pass, Warn),
        test("inside_render_pass", attribution::inside_render_pass, Warn),
        test("reads_dont_wait", reads::reads_dont_wait, Warn).with_any_clock(),
        test("queue_families", families::queue_families, Fail).with_any_clock(),
        test("calibration", calibration::calibration, Warn),
        test("cost", cost::cost, Fail),
        test("steadiness", steadiness::steadiness, Fail),
        test("peaks", peaks::peaks, Warn),
        test("layer", layer::layer, Warn),
    ]
};

impl Test {
    const fn with_any_clock(mut self) -> Self {
        self.needs_clock = false;
        self
    }

    pub fn run(&self, subject: &Subject<'_>) -> Finding {
        let (start, mut tries) = (Instant::now(), 0);
        loop {
            let finding = (self.measure)(subject).unwrap_or_else(|error| self.broken(&error));
            tries += 1;
            let is_final = match finding.status {
                Status::Pass | Status::Skipped => true,
                Status::Warn => start.elapsed() > RETRY_TIME || subject.opened.elapsed() > HURRY,
                Status::Fail => start.elapsed() > RETRY_TIME && tries > 1,
            };
            if is_final || tries == MAX_TRIES {
                return finding;
            }
        }
    }

    fn broken(&self, error: &anyhow::Error) -> Finding {
        self.worst.finding(
            format!("{error:#}"),
            "Plain work could not be timed, so your program's may not be either: try a newer driver.",
        )
    }
}

/// Runs every check on the loader's device of this index, and tells `starting` the name of each.
pub fn run_all(loader: &Loader, index: usize, starting: impl Fn(&str)) -> Vec<Check> {
    starting("sizing the work");
    let subject = Subject::new(loader, index);
    let mut checks = Vec::<Check>::new();
    for test in &TESTS {
        starting(test.name);
        let clock_is_wrong = (checks.first()).is_some_and(|it| it.finding.status == Status::Fail);
        let finding = match &subject {
            Ok(subject) if !(clock_is_wrong && test.needs_clock) => test.run(subject),
            Err(error) if !clock_is_wrong => test.broken(error),
            _ => Status::Skipped.finding("not measured", "It needs wall_clock to pass."),
        };
        let name = test.name;
        checks.push(Check { name, finding });
    }
    checks
}
