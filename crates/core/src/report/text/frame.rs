//! The times of whole frames, and the verdict on what bounds them.

use std::fmt::{self, Write};
use std::time::Duration;

use unicode_width::UnicodeWidthStr;

use super::columns::{printable, wrap};
use super::{QUEUE_NAME_WIDTH, time_or_dash};
use crate::report::units::ShortTime;
use crate::report::{Bound, FrameStats, Report, Stats, work_percents};

pub(super) fn write(out: &mut impl Write, report: &Report) -> fmt::Result {
    let frame = &report.frame;
    let mut lines = vec![
        ("frame".to_owned(), frame.interval, None),
        ("CPU".to_owned(), frame.cpu, None),
        ("GPU".to_owned(), frame.gpu, frame.gpu_busy),
    ];
    // Under the layer no frame has a `begin_frame`, and a line of dashes would look like a loss.
    if frame.cpu.is_none() {
        lines.remove(1);
    }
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
            "\n  {label}{:padding$}  {:>width$}   median {:>width$}   p95 {:>width$}   max {:>width$}",
            "",
            cell(|stats| stats.mean),
            cell(|stats| stats.p50),
            cell(|stats| stats.p95),
            cell(|stats| stats.max),
            padding = label_width - label.width(),
            width = ShortTime::WIDTH,
        )?;
        if let Some(busy) = busy {
            write!(out, "   busy {}", ShortTime(busy.mean))?;
        }
    }
    match verdict(frame) {
        Some(verdict) => {
            out.write_char('\n')?;
            wrap(out, " ", "  ", verdict.split(' '))
        }
        None => Ok(()),
    }
}

/// The verdict, the figures that decided it, and what to add for a better one.
pub fn verdict(frame: &FrameStats) -> Option<String> {
    let [gpu, cpu] = work_percents(frame);
    let figures = match [gpu, cpu] {
        [Some(gpu), Some(cpu)] => {
            format!("the GPU works for {gpu:.0}% of the frame, and the CPU for {cpu:.0}%")
        }
        [Some(gpu), None] => format!("the GPU works for {gpu:.0}% of the frame"),
        [None, Some(cpu)] => format!("the CPU works for {cpu:.0}% of the frame"),
        [None, None] => frame.interval.map(|_| "no work is timed".to_owned())?,
    };
    Some(match frame.bound {
        Bound::Gpu => format!("GPU-bound: {figures}."),
        Bound::Cpu => format!("CPU-bound: {figures}."),
        Bound::Neither => format!(
            "Neither GPU- nor CPU-bound: {figures}. Look for vsync, a frame limiter, or too few frames in flight."
        ),
        Bound::Unknown if cpu.is_some() => format!(
            "Can't tell what bounds the frame: {figures}, and there is no GPU time. End the frame with `end_frame_in`, or add a GPU section."
        ),
        Bound::Unknown => format!(
            "Can't tell what bounds the frame: {figures}. Put a `wait_section` around each wait for a fence, an acquire or a present."
        ),
    })
}
