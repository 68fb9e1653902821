//! The times of whole frames, and the verdict on what bounds them.

use std::time::Duration;

use unicode_width::UnicodeWidthStr;

use super::columns::{QUEUE_NAME_WIDTH, printable, time_or_dash};
use super::parts::{Role, Text};
use crate::report::units::ShortTime;
use crate::report::{FrameVerdict, Report, Stats};

pub(super) fn write(out: &mut Text, report: &Report) {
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
        );
        if let Some(busy) = busy {
            write!(out, "   busy {}", ShortTime(busy.mean));
        }
    }
    if let Some(verdict) = FrameVerdict::of(frame) {
        out.wrap(Role::Plain, " ", "  ", verdict.to_string().split(' '));
    }
}
