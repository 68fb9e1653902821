//! The scrolling graph of recent frames.

use std::time::Duration;

use super::canvas::{Canvas, Rect};
use super::stacks::{Axis, MAX_FRAMES, Stacks};
use super::style::{
    COMPILE, COMPILE_MARK, Color, DIM_TEXT, HITCH_INTERVAL, HITCH_MARK, INTERVAL, Metrics, RULE,
    SOFT_TEXT, WARNING, WELL,
};
use crate::report::units::ShortTime;
use crate::report::{FrameStats, RecentFrame};

const AXIS_COLUMNS: i32 = 4;
const PLOT_LINES: i32 = 5;

pub(super) fn height(metrics: Metrics) -> i32 {
    (PLOT_LINES + 1) * metrics.line + 2 * strip_height(metrics)
}

/// Marks have strips of their own, so that they hide no data: hitches above, compiles below.
fn strip_height(metrics: Metrics) -> i32 {
    metrics.cell + 2 * metrics.stroke
}

/// The time at the top of the plot. It stays at `previous` while that will do, so that it doesn't
/// flip between two values.
pub(super) fn axis_top(frame: &FrameStats, budget: Duration, previous: Duration) -> Duration {
    // A percentile, because one hitch shouldn't flatten every other frame.
    let usual = frame
        .gpu
        .or(frame.interval)
        .map_or(Duration::ZERO, |stats| stats.p95);
    let needed = usual.max(budget).min(Duration::from_secs(60));
    if needed.mul_f64(1.05) <= previous && previous <= needed.mul_f64(1.75) {
        return previous;
    }
    // Each of these, and its half, takes no more than three characters in some unit.
    (3..)
        .flat_map(|power| [10, 14, 20, 30, 40, 50, 60, 80].map(|step| step * 10u64.pow(power)))
        .map(Duration::from_nanos)
        .find(|&top| top >= needed.mul_f64(1.15))
        .expect("the steps pass any time")
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Graph {
    plot: Rect,
    axis: Axis,
    budget: Duration,
}

impl Graph {
    /// Draws the parts that stand still.
    pub fn new(canvas: &mut Canvas, y: i32, top: Duration, budget: Duration) -> Self {
        let Metrics {
            cell, line, stroke, ..
        } = canvas.metrics;
        let strip = strip_height(canvas.metrics);
        let y = y + strip;
        let plot_columns = canvas.columns - AXIS_COLUMNS;
        let plot = Rect::new(canvas.left, y, plot_columns * cell, PLOT_LINES * line);
        canvas.fill(plot, WELL);

        let (unit, nanoseconds) = match top.as_micros() {
            ..1_000 => ("µs", 1e3),
            1_000..1_000_000 => ("ms", 1e6),
            _ => ("s", 1e9),
        };
        let value = top.as_nanos() as f64 / nanoseconds;
        let (from, to) = (plot_columns + 1, canvas.columns);
        canvas.pen(y - cell / 2, from, to).text(DIM_TEXT, value);
        canvas
            .pen(y + (plot.height - line) / 2, from, to)
            .text(DIM_TEXT, value / 2.0);
        canvas
            .pen(plot.bottom() - line + cell / 2, from, to)
            .text(DIM_TEXT, unit);

        let mut pen = canvas.line(plot.bottom() + strip);
        let mut key = |color, mark: char, text: std::fmt::Arguments| {
            if pen.fits(format_args!("{mark} {text}")) {
                pen.text(color, mark)
                    .text(DIM_TEXT, format_args!(" {text}"));
                pen.x += 2 * cell;
            }
        };
        if !budget.is_zero() {
            key(SOFT_TEXT, '╌', format_args!("budget {}", ShortTime(budget)));
        }
        key(WARNING, HITCH_MARK, format_args!("hitch"));
        key(COMPILE, COMPILE_MARK, format_args!("compile"));
        key(RULE, '■', format_args!("interval"));
        let axis = Axis {
            top,
            height: plot.height,
            thinnest_band: stroke,
        };
        Self { plot, axis, budget }
    }

    /// Draws the newest frames, the last at the right edge.
    pub fn draw_frames(&self, canvas: &mut Canvas, frames: &[RecentFrame], stacks: &mut Stacks) {
        let Metrics { cell, stroke, .. } = canvas.metrics;
        let plot = self.plot;
        let slots = (plot.width / (2 * stroke)).min(MAX_FRAMES as i32);
        let edge = |slot| plot.x + slot * plot.width / slots;
        let columns = (0..slots)
            .rev()
            .map(|slot| (edge(slot), edge(slot + 1) - edge(slot)));
        let columns = columns.zip(frames.iter().rev());

        for ((x, width), frame) in columns.clone() {
            let mut drawn = 0;
            let mut fill_up_to = |top, color| {
                canvas.fill(Rect::new(x, plot.bottom() - top, width, top - drawn), color);
                drawn = top;
            };
            for band in stacks.bands(frame, self.axis) {
                fill_up_to(band.top, band.color);
            }
            if let Some(interval) = frame.interval {
                let color = if frame.hitch {
                    HITCH_INTERVAL
                } else {
                    INTERVAL
                };
                fill_up_to(self.axis.pixels(interval.as_secs_f64()), color);
            }
        }
        if !self.budget.is_zero() && self.budget <= self.axis.top {
            let y = plot.bottom() - self.axis.pixels(self.budget.as_secs_f64()).max(stroke);
            for x in (plot.x..plot.right()).step_by(cell as usize) {
                // The shadow keeps the line visible over pale bars.
                canvas.fill(Rect::new(x, y, cell, stroke), WELL);
                canvas.fill(Rect::new(x, y, cell * 4 / 7, stroke), SOFT_TEXT);
            }
        }
        for ((x, width), frame) in columns {
            let x = (x + (width - cell) / 2).clamp(plot.x, plot.right() - cell);
            if frame.hitch {
                draw_mark(canvas, HITCH_MARK, x, plot.y - cell - stroke, WARNING);
            }
            if frame.compiles > 0 {
                draw_mark(canvas, COMPILE_MARK, x, plot.bottom() + stroke, COMPILE);
            }
        }
    }
}

/// Draws a mark in the square of one cell whose top left is at `x` and `y`.
fn draw_mark(canvas: &mut Canvas, mark: char, x: i32, y: i32, color: Color) {
    let cell = canvas.metrics.cell;
    let mut pen = canvas.line(y);
    (pen.x, pen.baseline) = (x, y + cell);
    pen.text(color, mark);
}
