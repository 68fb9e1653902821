//! Whether reading timestamps holds the program up.

use std::thread::sleep;
use std::time::Instant;

use anyhow::Result;
use ash_profiler_core::report::units::ShortTime;

use super::subject::{LONG, Subject};
use crate::doctor::finding::{Finding, Status};
use crate::doctor::rig::Work;

pub fn reads_dont_wait(subject: &Subject<'_>) -> Result<Finding> {
    let rig = &subject.rig;
    if rig.device.main_queue().valid_bits == 0 {
        return Ok(Status::Skipped.finding("no timestamps", "There is nothing to read."));
    }
    // As in a frame loop, one frame is ready to be read while the next is running.
    rig.start(&[Work::Dispatch(0).named("work")])?;
    rig.device.wait()?;
    rig.start(&[subject.dispatch(LONG).named("work")])?;
    sleep(LONG / 20);
    let (was_busy, start) = (!rig.device.has_finished()?, Instant::now());
    rig.profiler.flush();
    let (read, is_busy) = (start.elapsed(), !rig.device.has_finished()?);
    rig.device.wait()?;
    let busy = start.elapsed();
    rig.profiler.flush();

    let measured = format!(
        "a read takes {} while the queue is busy for {}",
        ShortTime(read),
        ShortTime(busy)
    );
    Ok(if is_busy && read < busy / 2 {
        Status::Pass.finding(measured, "Profiling never makes the CPU wait for the GPU.")
    } else if was_busy {
        Status::Warn.finding(
            measured,
            "The driver makes a read wait for the queue, which can slow frames, so call end_frame \
             before the submit.",
        )
    } else {
        Status::Warn.finding(
            "the work was over before a read could be tried",
            "Either the machine is busy or a submit waits for its work: try again when it is idle.",
        )
    })
}
