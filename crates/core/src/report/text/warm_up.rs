//! The warm-up in words.

use std::time::Duration;

use super::columns::counted;
use super::memory::allocations_phrase;
use super::work::with_prefix;
use crate::report::Report;
use crate::report::units::ShortTime;

/// A title and a sentence, if the report has left anything out.
pub fn warm_up_lines(report: &Report) -> Option<[String; 2]> {
    let warm_up = report.warm_up.as_ref().filter(|it| it.is_left_out)?;
    let has_worked = warm_up.gpu_work != Some(Duration::ZERO) || warm_up.compiles > 0;
    let what = match (
        warm_up.frames,
        report.frame.is_from_layer() && report.frame.ends_at.is_some(),
    ) {
        (0, _) if !has_worked => return None,
        (0, _) => "loading".to_owned(),
        (frames, true) => format!("loading and {}", counted(frames, report.frame.noun())),
        (frames, false) => counted(frames, "frame"),
    };
    let mut parts = Vec::new();
    // `--every` leaves most uploads untimed.
    let upload_time = report.frame.timed.is_none().then_some(warm_up.upload_time);
    for (count, noun, bytes, time) in [
        (
            warm_up.compiles,
            "pipeline compile",
            None,
            Some(warm_up.compile_time),
        ),
        (warm_up.uploads, "upload", warm_up.upload_bytes, upload_time),
    ] {
        let bytes = bytes.map_or(String::new(), |it| {
            format!(" of {}", with_prefix(it as f64, "B"))
        });
        let time = time.map_or(String::new(), |it| format!(" took {}", ShortTime(it)));
        parts.extend((count > 0).then(|| format!("{}{bytes}{time}", counted(count, noun))));
    }
    parts.extend((warm_up.allocations.count > 0).then(|| allocations_phrase(warm_up.allocations)));
    parts.extend(warm_up.gpu_work.map(|work| {
        let idle = 1.0 - work.div_duration_f64(warm_up.time.max(work));
        match report.frame.is_from_layer() && idle.is_finite() {
            true if work.is_zero() => "the GPU was idle".to_owned(),
            true => format!(
                "the GPU worked for {} and was idle for {:.0}%",
                ShortTime(work),
                idle * 100.0
            ),
            false => format!("the GPU's time was {}", ShortTime(work)),
        }
    }));
    parts.extend(warm_up.cpu_work.map(|work| {
        format!(
            "in its {}s the CPU worked for {}",
            report.frame.noun(),
            ShortTime(work)
        )
    }));
    let title = format!(
        "warm-up: {what}, {}. It is left out above; `--skip 0` keeps it in.",
        ShortTime(warm_up.time)
    );
    Some([title, parts.join("; ")])
}
