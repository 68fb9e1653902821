//! Whether GPU times are lengths of time at all.

use std::time::Duration;

use anyhow::{Context, Result};
use ash_profiler_core::report::units::ShortTime;

use super::subject::{HEAVY, LONG, Subject, median, repeat};
use crate::doctor::finding::{Finding, Status};
use crate::doctor::rig::Work;

const WALL_CLOCK_MARGIN: f64 = 0.05;
const LINEARITY_MARGIN: f64 = 0.15;
const COARSE: Duration = Duration::from_micros(50);

pub fn wall_clock(subject: &Subject<'_>) -> Result<Finding> {
    if subject.rig.device.main_queue().valid_bits == 0 {
        return Ok(Status::Fail.finding(
            "no queue that can compute has timestamps",
            "There are only CPU times here, so use another device or driver.",
        ));
    }
    // A late start or a late fence adds to the CPU's time alone, so the highest ratio is the truest.
    // Longer work makes such delays count for less.
    let mut best = (f64::NEG_INFINITY, Duration::ZERO, Duration::ZERO);
    for (tries, length) in [1, 1, 1, 2, 2, 3, 3].into_iter().enumerate() {
        if tries >= 3 && best.0 > 1.0 - WALL_CLOCK_MARGIN {
            break;
        }
        let work = subject.dispatch(LONG * length).named("work");
        let frame = subject.rig.run(&[work])?;
        let gpu = frame.gpu(&["work"])?;
        let ratio = gpu.div_duration_f64(frame.wall);
        if ratio > best.0 {
            best = (ratio, gpu, frame.wall);
        }
    }
    let (ratio, gpu, wall) = (best.0, ShortTime(best.1), ShortTime(best.2));
    let error = (ratio - 1.0).abs();
    let measured = format!(
        "{gpu} by the GPU's clock, {wall} by the CPU's: {:.1}% apart",
        100.0 * error
    );
    Ok(match error <= WALL_CLOCK_MARGIN {
        true => Status::Pass.finding(measured, "GPU times are true lengths of time."),
        false => Status::Fail.finding(
            measured,
            format!(
                "GPU times are {ratio:.3} times the truth with the driver's timestampPeriod of {} \
                 ns, so use them only as ratios, and try a newer driver.",
                subject.rig.device.period
            ),
        ),
    })
}

pub fn linearity(subject: &Subject<'_>) -> Result<Finding> {
    let units = subject.dispatches.units(3 * HEAVY);
    let pairs = repeat(5, || {
        let run = |units| subject.rig.run(&[Work::Dispatch(units).named("work")]);
        let (once, twice) = (run(units)?, run(2 * units)?);
        let gpu = (twice.gpu(&["work"])?).div_duration_f64(once.gpu(&["work"])?);
        Ok((gpu, twice.wall.div_duration_f64(once.wall)))
    })?;
    let gpu = median(pairs.iter().map(|&(gpu, _)| gpu));
    let against_wall = median(pairs.iter().map(|(gpu, wall)| gpu / wall));
    let measured = format!("twice the work takes {gpu:.2} times as long");
    Ok(if (gpu / 2.0 - 1.0).abs() <= LINEARITY_MARGIN {
        Status::Pass.finding(measured, "Times grow in step with the work.")
    } else if (against_wall - 1.0).abs() <= 2.0 * LINEARITY_MARGIN {
        Status::Warn.finding(
            measured,
            "The CPU's clock sees the same, so the GPU's speed varies: close other programs, and \
             fix its clock speed if you can.",
        )
    } else {
        let wall = median(pairs.iter().map(|&(_, wall)| wall));
        Status::Fail.finding(
            format!("{measured}, but {wall:.2} times by the CPU's clock"),
            "GPU times don't follow the work, so don't compare sections, and try a newer driver.",
        )
    })
}

pub fn resolution(subject: &Subject<'_>) -> Result<Finding> {
    // Ever lighter sections, down to many with next to no work.
    let heaviest = subject.dispatches.units(HEAVY / 2);
    let names = Vec::from_iter((0..48).map(|step| step.to_string()));
    let ladder = Vec::from_iter(names.iter().zip(0..).map(|(name, step)| {
        let units = heaviest.checked_shr(step).unwrap_or(0);
        Work::section(name, false, vec![Work::Dispatch(units)])
    }));
    let mut times = Vec::new();
    for frame in repeat(3, || subject.rig.run(&ladder))? {
        for name in &names {
            times.push(frame.gpu(&[name])?);
        }
    }
    let smallest = times.into_iter().filter(|time| !time.is_zero()).min();
    let smallest = smallest.context("every short section has a time of zero")?;
    let measured = format!("the smallest time above zero is {}", ShortTime(smallest));
    Ok(match smallest <= COARSE {
        true => Status::Pass.finding(measured, "Sections well above that can be timed."),
        false => Status::Warn.finding(
            measured,
            "Sections near that read as zero or too long, so time larger pieces of work.",
        ),
    })
}
