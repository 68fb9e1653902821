//! The scrolling graph of recent frames.

use std::time::Duration;

use super::canvas::{Canvas, Rect};
use super::style::{
    COMPILE, COMPILE_MARK, Color, DIM_TEXT, HITCH_INTERVAL, HITCH_MARK, INTERVAL, Metrics, RULE,
    SOFT_TEXT, WARNING, WELL, label_color, shade,
};
use crate::report::units::Fitted;
use crate::report::{FrameStats, RecentFrame};

const MAX_FRAMES: i32 = 128;
const AXIS_COLUMNS: i32 = 4;
const PLOT_LINES: i32 = 5;

pub(super) fn height(metrics: Metrics) -> i32 {
    (PLOT_LINES + 1) * metrics.line + 2 * lane_height(metrics)
}

/// Marks have lanes of their own, so that they hide no data: hitches above, compiles below.
fn lane_height(metrics: Metrics) -> i32 {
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
    (4..)
        .flat_map(|power| [1, 2, 3, 4, 5, 6, 8].map(|step| step * 10u64.pow(power)))
        .map(Duration::from_nanos)
        .find(|&top| top >= needed.mul_f64(1.15))
        .expect("the steps pass any time")
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Graph {
    plot: Rect,
    top: Duration,
    budget: Duration,
}

impl Graph {
    /// Draws the parts that stand still.
    pub fn new(canvas: &mut Canvas, y: i32, top: Duration, budget: Duration) -> Self {
        let Metrics { cell, line, .. } = canvas.metrics;
        let lane = lane_height(canvas.metrics);
        let y = y + lane;
        let axis = canvas.columns - AXIS_COLUMNS;
        let plot = Rect::new(canvas.left, y, axis * cell, PLOT_LINES * line);
        canvas.fill(plot, WELL);

        let (unit, nanoseconds) = match top.as_micros() {
            ..1_000 => ("µs", 1e3),
            1_000..1_000_000 => ("ms", 1e6),
            _ => ("s", 1e9),
        };
        let value = top.as_nanos() as f64 / nanoseconds;
        let (from, to) = (axis + 1, canvas.columns);
        canvas.pen(y - cell / 2, from, to).text(DIM_TEXT, value);
        canvas
            .pen(y + (plot.height - line) / 2, from, to)
            .text(DIM_TEXT, value / 2.0);
        canvas
            .pen(plot.bottom() - line + cell / 2, from, to)
            .text(DIM_TEXT, unit);

        let mut pen = canvas.line(plot.bottom() + lane);
        let mut key = |color, mark: char, text: std::fmt::Arguments| {
            if pen.fits(format_args!("{mark} {text}")) {
                pen.text(color, mark)
                    .text(DIM_TEXT, format_args!(" {text}"));
                pen.x += 2 * cell;
            }
        };
        if !budget.is_zero() {
            key(SOFT_TEXT, '╌', format_args!("budget {}", Fitted(budget)));
        }
        key(WARNING, HITCH_MARK, format_args!("hitch"));
        key(COMPILE, COMPILE_MARK, format_args!("compile"));
        key(RULE, '■', format_args!("interval"));
        Self { plot, top, budget }
    }

    /// Draws the newest frames, the last at the right edge.
    pub fn draw_frames(&self, canvas: &mut Canvas, frames: &[RecentFrame]) {
        let Metrics { cell, stroke, .. } = canvas.metrics;
        let plot = self.plot;
        let slots = (plot.width / (2 * stroke)).min(MAX_FRAMES);
        let edge = |slot| plot.x + slot * plot.width / slots;
        let columns = (0..slots)
            .rev()
            .map(|slot| (edge(slot), edge(slot + 1) - edge(slot)));
        let columns = columns.zip(frames.iter().rev());

        for ((x, width), frame) in columns.clone() {
            self.draw_stack(canvas, x, width, frame);
        }
        if !self.budget.is_zero() && self.budget <= self.top {
            let y = plot.bottom() - self.pixels(self.budget.as_secs_f64()).max(stroke);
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

    fn pixels(&self, seconds: f64) -> i32 {
        ((seconds / self.top.as_secs_f64()).min(1.0) * f64::from(self.plot.height) + 0.5) as i32
    }

    fn draw_stack(&self, canvas: &mut Canvas, x: i32, width: i32, frame: &RecentFrame) {
        let stroke = canvas.metrics.stroke;
        let band = |from: i32, to: i32| Rect::new(x, self.plot.bottom() - to, width, to - from);

        // Sections that overlap must not add up to more than the frame took.
        let sum: f64 = frame
            .sections
            .iter()
            .map(|section| section.gpu.as_secs_f64())
            .sum();
        let squeeze = frame
            .gpu
            .map_or(1.0, |span| (span.as_secs_f64() / sum).min(1.0));

        let (mut seconds, mut drawn, mut below) = (0.0, 0, None);
        for section in &frame.sections {
            seconds += section.gpu.as_secs_f64() * squeeze;
            let height = self.pixels(seconds);
            // A thinner band goes to the next section, which bounds the number of shapes.
            if height - drawn < stroke {
                continue;
            }
            let mut color = label_color(section.color);
            if below == Some(color) {
                color = shade(color);
            }
            canvas.fill(band(drawn, height), color);
            (drawn, below) = (height, Some(color));
        }
        if let Some(interval) = frame.interval {
            let color = if frame.hitch {
                HITCH_INTERVAL
            } else {
                INTERVAL
            };
            canvas.fill(band(drawn, self.pixels(interval.as_secs_f64())), color);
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
