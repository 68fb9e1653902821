//! Whether `run` works here. The command runs itself under the layer, so that the library and the
//! layer time the same frames.

use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use ash_profiler::Recording;
use ash_profiler_core::report::units::ShortTime;

use super::subject::{LONG, Subject, open};
use crate::doctor::finding::{Finding, Status};
use crate::doctor::rig::Work;
use crate::doctor::vulkan::Loader;
use crate::terminal;

/// Makes `doctor` the profiled program. It holds a device's index and the units of work in a frame.
pub const UNDER_LAYER: &str = "ASH_PROFILER_DOCTOR_UNDER_LAYER";
const SECTION: &str = "work";
const FRAMES: u32 = 4;
const MARGIN: f64 = 0.1;
/// Starts the line with the library's time, as other layers may print too.
const ANSWER: &str = "least GPU nanoseconds: ";

pub fn layer(subject: &Subject<'_>) -> Result<Finding> {
    let folder = tempfile::tempdir().context("cannot create a temporary folder")?;
    let (path, this) = (folder.path().join("run.ashprof"), std::env::current_exe()?);
    let units = subject.dispatches.units(LONG);
    let output = Command::new(&this)
        .args(["run", "--quiet", "--output"])
        .args([&path, &this])
        .arg("doctor")
        .env(UNDER_LAYER, format!("{} {units}", subject.index))
        .stdin(Stdio::null())
        .output()?;
    if !output.status.success() {
        let messages = String::from_utf8_lossy(&output.stderr);
        let error = messages.lines().find_map(|it| it.strip_prefix("error: "));
        let error = error.map_or_else(|| output.status.to_string(), str::to_owned);
        return Ok(Status::Warn.finding(
            ash_profiler_core::report::text::printable(&error, 500),
            "The layer does not work here, so use the library in place of run.",
        ));
    }
    let printed = String::from_utf8_lossy(&output.stdout);
    let nanos = printed.lines().find_map(|line| line.strip_prefix(ANSWER));
    let library = Duration::from_nanos(nanos.context("the library gave no time")?.parse()?);
    let report = Recording::open(path)?.run_report()?;
    let layer = report.section(&[SECTION]).and_then(|section| section.gpu);
    Ok(agreement(layer.map(|stats| stats.min), library))
}

fn agreement(layer: Option<Duration>, library: Duration) -> Finding {
    let Some(layer) = layer else {
        return Status::Warn.finding(
            "it loads, but has no time for a label",
            "The layer can't time this device, so use the library in place of run.",
        );
    };
    let error = (layer.div_duration_f64(library) - 1.0).abs();
    let measured = format!(
        "{} by the layer, {} by the library: {:.1}% apart",
        ShortTime(layer),
        ShortTime(library),
        100.0 * error
    );
    match error <= MARGIN {
        true => Status::Pass.finding(measured, "The layer loads, and run's times are true."),
        false => Status::Fail.finding(
            measured,
            "The layer's times are wrong here, so use the library in place of run.",
        ),
    }
}

/// Runs the frames that [`UNDER_LAYER`] orders, and prints the library's least time for one.
pub fn be_the_program(loader: &Loader, order: &str) -> Result<()> {
    let (index, units) = order.split_once(' ').context(UNDER_LAYER)?;
    let (index, units) = (index.parse()?, units.parse()?);
    let rig = open(loader, index, true)?;
    rig.run(&[Work::Dispatch(1)])?;
    // The quickest frame has had the fewest pauses between our timestamps and the layer's.
    let mut least = Duration::MAX;
    for _ in 0..FRAMES {
        let frame = rig.run(&[Work::Dispatch(units).named(SECTION)])?;
        least = least.min(frame.gpu(&[SECTION])?);
    }
    terminal::print_data(&format!("{ANSWER}{}", least.as_nanos()))
}

#[test]
fn a_layer_that_disagrees_with_the_library_fails() {
    let library = Duration::from_millis(100);
    let status = |layer: Option<u64>| agreement(layer.map(Duration::from_millis), library).status;
    assert_eq!([Some(91), Some(109)].map(status), [Status::Pass; 2]);
    assert_eq!([Some(89), Some(111)].map(status), [Status::Fail; 2]);
    assert_eq!(status(None), Status::Warn);
}
