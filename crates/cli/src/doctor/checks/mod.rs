//! The checks, in their order, and what they share.

mod attribution;
mod calibration;
mod clock;
mod cost;
mod families;
mod layer;
mod reads;
mod steadiness;

use std::cell::Cell;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

pub use self::layer::{UNDER_LAYER, be_the_program};
use super::finding::{Check, Finding, Status};
use super::rig::{Rig, Speed, Work};
use super::vulkan::Loader;

/// Work that dwarfs the time of a submit, and is far below a driver's time-out of a second or more.
const LONG: Duration = Duration::from_millis(100);
/// Work that dwarfs the time of a timestamp.
const HEAVY: Duration = Duration::from_millis(10);

/// A check that doesn't pass is tried again, in case the machine was busy, for about this long.
const RETRY_TIME: Duration = Duration::from_millis(1000);
const MAX_TRIES: usize = 4;
/// Once a device has taken this long, only a failure is tried again.
const HURRY: Duration = Duration::from_secs(8);

/// A device that is ready for the checks.
pub struct Subject<'a> {
    rig: Rig<'a>,
    /// Its place in the loader's list.
    index: usize,
    dispatches: Speed,
    draws: Cell<Option<Speed>>,
    opened: Instant,
}

impl<'a> Subject<'a> {
    pub fn new(loader: &'a Loader, index: usize) -> Result<Self> {
        let opened = Instant::now();
        let rig = open(loader, index, false)?;
        Ok(Self {
            index,
            opened,
            draws: Cell::new(None),
            dispatches: rig.speed_of(Work::Dispatch)?,
            rig,
        })
    }

    /// Nothing is drawn before a check needs it: on lavapipe 22.3, one render pass spoils the plain
    /// sections of all later dispatches.
    fn draws(&self) -> Result<Option<Speed>> {
        if self.draws.get().is_none() && self.rig.pipelines.can_draw() {
            self.draws.set(Some(self.rig.speed_of(Work::Pass)?));
        }
        Ok(self.draws.get())
    }

    /// A dispatch that takes about `time`.
    fn dispatch(&self, time: Duration) -> Work {
        Work::Dispatch(self.dispatches.units(time))
    }
}

fn open(loader: &Loader, index: usize, labels: bool) -> Result<Rig<'_>> {
    let physical = loader.devices()?.into_iter().nth(index);
    Rig::new(loader, physical.context("the device is gone")?, labels)
}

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
pub const TESTS: [Test; 12] = {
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

/// The results of `count` measurements.
fn repeat<T>(count: usize, mut measure: impl FnMut() -> Result<T>) -> Result<Vec<T>> {
    (0..count).map(|_| measure()).collect()
}

fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
