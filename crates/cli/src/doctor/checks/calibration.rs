//! Whether the CPU can read the clock that the queries use.

use std::time::{Duration, Instant};

use anyhow::Result;
use ash_profiler_core::clock::Ticks;
use ash_profiler_core::report::units::ShortTime;

use super::subject::{Subject, repeat};
use crate::doctor::finding::{Finding, Status};
use crate::doctor::vulkan::TickReader;

/// An error in a trace that few would notice.
const MARGIN: Duration = Duration::from_micros(100);

pub fn calibration(subject: &Subject<'_>) -> Result<Finding> {
    let device = &subject.rig.device;
    let reader = TickReader::new(device)?;
    let Some(read) = reader.calibration()? else {
        return Ok(Status::Skipped.finding(
            "the driver has no calibrated timestamps",
            "Traces place GPU work by an estimate, which does not affect its length.",
        ));
    };
    let queue = device.main_queue();
    let ticks = Ticks::new(queue.valid_bits, device.period);
    let time_between = |from, to| {
        let nanos = ticks.to_nanos(ticks.between(from, to));
        Duration::from_nanos(nanos.max(0) as u64)
    };
    let tries = repeat(16, || {
        // As in the library, the time that a reading takes is its uncertainty.
        let start = Instant::now();
        let before = read()?;
        let uncertainty = start.elapsed().max(before.deviation);
        let (tick, after) = (reader.query(queue)?, read()?);
        let outside = time_between(tick, before.tick).max(time_between(after.tick, tick));
        Ok((uncertainty, outside))
    })?;
    let precision = tries.iter().map(|it| it.0).min().unwrap_or_default();
    let outside = tries.iter().map(|it| it.1).max().unwrap_or_default();

    let precise_to = format!("precise to {}", ShortTime(precision));
    if outside > MARGIN + precision {
        return Ok(Status::Warn.finding(
            format!("{precise_to}, but {} from the queries", ShortTime(outside)),
            "Calibration reads another clock than the queries, so leave calibrated_timestamps off, \
             and take the place of GPU work in traces as an estimate.",
        ));
    }
    let (status, meaning) = match precision <= MARGIN {
        true => (Status::Pass, "Traces can show when GPU work really ran."),
        false => (
            Status::Warn,
            "GPU work may be that far off in traces, so don't read smaller gaps from them.",
        ),
    };
    Ok(status.finding(precise_to + ", and agrees with the queries", meaning))
}
