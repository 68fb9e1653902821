//! How much the same work varies from frame to frame.

use anyhow::Result;

use super::subject::{HEAVY, Subject, median, repeat};
use crate::doctor::finding::{Finding, Status};

const NOISY: f64 = 0.05;
/// Turns the median distance from the median into a standard deviation, for normal noise.
const TO_DEVIATION: f64 = 1.4826;

pub fn steadiness(subject: &Subject<'_>) -> Result<Finding> {
    let work = [subject.dispatch(HEAVY).named("work")];
    let times = repeat(30, || {
        Ok(subject.rig.run(&work)?.gpu(&["work"])?.as_secs_f64())
    })?;
    let usual = median(times.iter().copied());
    let spread = TO_DEVIATION * median(times.iter().map(|time| (time / usual - 1.0).abs()));
    // The 95% interval from ten pairs of frames is 2.26 * sqrt(2 / 10) deviations either way, which
    // is one. More frames narrow it, and a process's own bias widens it.
    let visible = (100.0 * spread).ceil().max(1.0);
    let measured = format!("the same work varies by {:.1}%", 100.0 * spread);
    let meaning = format!("Expect compare to see a change of roughly {visible}%");
    Ok(match spread <= NOISY {
        true => Status::Pass.finding(measured, meaning + "."),
        false => Status::Warn.finding(
            measured,
            meaning + "; for less, close other programs or give it more --rounds.",
        ),
    })
}
