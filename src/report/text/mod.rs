//! The report as text for a terminal.
//!
//! Each part starts with the line breaks that set it off, so the whole has no final newline.

mod columns;
mod stutter;
#[cfg(test)]
mod tests;
mod tree;

use std::fmt::{self, Write};
use std::time::Duration;

use unicode_width::UnicodeWidthStr;

pub use self::columns::printable;
use self::columns::wrap;
use super::units::Fitted;
use super::{Loss, ProfilerState, Report, Stats};

const QUEUE_NAME_WIDTH: usize = 24;

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_headline(out, self)?;
        if self.frames > 0 {
            write_frame_times(out, self)?;
        }
        tree::write(out, self)?;
        if self.pipelines.total > 0 {
            stutter::write_compiles(out, &self.pipelines)?;
        }
        if !self.hitches.is_empty() {
            out.write_str("\n\nhitches, worst first:")?;
        }
        for hitch in &self.hitches {
            out.write_char('\n')?;
            stutter::write_hitch(out, hitch, "  ")?;
        }
        write_losses(out, &self.lost)
    }
}

fn write_headline(out: &mut impl Write, report: &Report) -> fmt::Result {
    match report.state {
        ProfilerState::Enabled => {}
        ProfilerState::Disabled => {
            out.write_str("Profiling is switched off; `set_enabled(true)` switches it on.\n")?;
        }
        ProfilerState::CompiledOut => {
            return out.write_str(
                "Profiling is compiled out; build ash-profiler with its feature `enabled`.",
            );
        }
    }
    let frames = report.frames;
    match report.frame.interval {
        _ if frames == 0 && report.single_shots.is_empty() => out.write_str(
            "No results yet: they come a few frames after `end_frame`, or with `flush`.",
        ),
        _ if frames == 0 => out.write_str("No frames so far."),
        Some(interval) if !interval.mean.is_zero() => {
            let rate = interval.mean.as_secs_f64().recip();
            let decimals = if rate < 1.0 { 3 } else { 1 };
            let samples = interval.samples;
            write!(out, "{rate:.decimals$} fps over {samples} of {frames} ")?;
            out.write_str(if frames == 1 { "frame" } else { "frames" })
        }
        _ => write!(out, "- fps, frames so far: {frames}"),
    }
}

fn write_frame_times(out: &mut impl Write, report: &Report) -> fmt::Result {
    let frame = &report.frame;
    let mut lines = vec![
        ("frame".to_owned(), frame.interval, None),
        ("CPU".to_owned(), frame.cpu, None),
        ("GPU".to_owned(), frame.gpu, frame.gpu_busy),
    ];
    lines.extend(report.queues.iter().map(|queue| {
        let label = format!("GPU {}", printable(&queue.name, QUEUE_NAME_WIDTH));
        (label, queue.gpu, queue.gpu_busy)
    }));
    let widths = lines.iter().map(|(label, ..)| label.width());
    let label_width = widths.max().unwrap_or_default();

    for (label, stats, busy) in lines {
        let cell = |pick: fn(Stats) -> Duration| time_or_dash(stats.map(pick));
        write!(
            out,
            "\n  {label}{:padding$}  {:>width$}   p95 {:>width$}   max {:>width$}",
            "",
            cell(|stats| stats.mean),
            cell(|stats| stats.p95),
            cell(|stats| stats.max),
            padding = label_width - label.width(),
            width = Fitted::WIDTH,
        )?;
        if let Some(busy) = busy {
            write!(out, "   busy {}", Fitted(busy.mean))?;
        }
    }
    Ok(())
}

fn write_losses(out: &mut impl Write, losses: &[Loss]) -> fmt::Result {
    if !losses.is_empty() {
        out.write_str("\n\nlost:")?;
    }
    for Loss { cause, count } in losses {
        out.write_char('\n')?;
        let lead = format!("  {cause} ({count}):");
        wrap(out, &lead, "    ", cause.explanation().split(' '))?;
    }
    Ok(())
}

fn time_or_dash(time: Option<Duration>) -> String {
    time.map_or_else(|| "-".to_owned(), |time| Fitted(time).to_string())
}
