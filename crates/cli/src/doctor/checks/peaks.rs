//! The most arithmetic and bandwidth that the device reaches.

use anyhow::Result;
use ash_profiler_core::report::text::with_prefix;

use super::subject::Subject;
use crate::doctor::finding::{Finding, Status};
use crate::doctor::peaks::measure;

pub fn peaks(subject: &Subject<'_>) -> Result<Finding> {
    let [flops, bytes, ..] = measure(&subject.rig.device)?;
    let [flops, bytes] =
        [(flops, "FLOP/s"), (bytes, "B/s")].map(|(rate, unit)| with_prefix(rate, unit));
    Ok(Status::Pass.finding(
        format!("arithmetic {flops}, bandwidth {bytes}"),
        "run --count holds each kernel against these.",
    ))
}
