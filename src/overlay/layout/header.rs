//! The frame rate and the frame times in large digits, and what bounds the frame.

use std::fmt::Display;

use super::canvas::{Canvas, Pen, Shape};
use super::style::{DIM_TEXT, Metrics, SOFT_TEXT, TEXT, cap_height};
use crate::report::units::ShortTime;
use crate::report::{Bound, FrameStats, FrameVerdict, Stats};

/// The width of one tile. The last of several can do with a column less.
pub(super) const MIN_COLUMNS: i32 = 13;

pub(super) fn height(metrics: Metrics) -> i32 {
    3 * metrics.line + metrics.cell / 2
}

/// Draws as many tiles as fit side by side.
pub(super) fn draw(canvas: &mut Canvas, y: i32, frame: &FrameStats) {
    let tiles = ((canvas.columns + 1) / MIN_COLUMNS).clamp(1, 4);
    let columns = (canvas.columns + 1) / tiles;
    let rates = rate(frame.interval, |stats| stats.mean.as_secs_f64())
        .zip(rate(frame.interval, |stats| stats.max.as_secs_f64()));
    let tile = Tile {
        y,
        from: 0,
        columns,
    };
    tile.draw(canvas, "Frame rate", "min", rates);

    let times = [
        ("GPU", frame.gpu),
        ("CPU", frame.cpu),
        ("Interval", frame.interval),
    ];
    for (index, (title, stats)) in (1..tiles).zip(times) {
        let tile = Tile {
            from: index * columns,
            ..tile
        };
        tile.draw(
            canvas,
            title,
            "max",
            stats.map(|stats| (ShortTime(stats.mean), ShortTime(stats.max))),
        );
    }
}

/// Draws the verdict, with its figures or what to add for one. Gives whether there was any to draw.
pub(super) fn draw_verdict(canvas: &mut Canvas, y: i32, frame: &FrameStats) -> bool {
    let Some(verdict) = FrameVerdict::of(frame) else {
        return false;
    };
    let [gpu, cpu] = verdict.percents;
    let color = if frame.bound == Bound::Unknown {
        SOFT_TEXT
    } else {
        TEXT
    };
    let mut pen = canvas.line(y);
    pen.text(color, verdict.short_title);
    let mut add = |text: std::fmt::Arguments| _ = pen.fits(text).then(|| pen.text(DIM_TEXT, text));
    for (side, percent) in [("GPU", gpu), ("CPU", cpu)] {
        if let Some(percent) = percent {
            add(format_args!("  {side} works {percent:.0}%"));
        }
    }
    if let Some(hint) = verdict.hint {
        add(format_args!("  {hint}"));
    }
    true
}

/// Draws all that a window of a single line has room for.
pub(super) fn draw_one_line(canvas: &mut Canvas, y: i32, frame: &FrameStats) {
    let mut pen = canvas.line(y);
    match rate(frame.interval, |stats| stats.mean.as_secs_f64()) {
        Some(rate) => pen.text(TEXT, rate),
        None => pen.text(DIM_TEXT, "– fps"),
    };
}

struct Rate(f64);

fn rate(interval: Option<Stats>, seconds: fn(Stats) -> f64) -> Option<Rate> {
    interval
        .map(seconds)
        .filter(|&seconds| seconds > 0.0)
        .map(|seconds| Rate(1.0 / seconds))
}

impl Display for Rate {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let decimals = usize::from(self.0 < 99.95);
        write!(formatter, "{:.decimals$} fps", self.0)
    }
}

#[derive(Clone, Copy)]
struct Tile {
    y: i32,
    from: i32,
    columns: i32,
}

impl Tile {
    fn draw<T: Display>(
        self,
        canvas: &mut Canvas,
        title: &str,
        worst_title: &str,
        values: Option<(T, T)>,
    ) {
        let metrics = canvas.metrics;
        let to = self.from + self.columns;
        let last_line = self.y + height(metrics) - metrics.line;
        canvas.pen(self.y, self.from, to).text(DIM_TEXT, title);

        let Some((mean, worst)) = values else {
            enlarge(canvas.pen(self.y, self.from, to), metrics).text(DIM_TEXT, '–');
            return;
        };
        let first = canvas.shapes.len();
        enlarge(canvas.pen(self.y, self.from, to), metrics).text(TEXT, mean);
        shrink_unit(&mut canvas.shapes[first..], metrics.cell);
        canvas
            .pen(last_line, self.from, to)
            .text(DIM_TEXT, format_args!("{worst_title} {worst}"));
    }
}

/// Moves a pen on the title's line to the large line below it.
fn enlarge(mut pen: Pen<'_>, metrics: Metrics) -> Pen<'_> {
    pen.advance = metrics.large_cell();
    pen.baseline += cap_height(pen.advance) + metrics.cell - metrics.stroke;
    pen
}

/// Sets what follows the number in ordinary small text.
fn shrink_unit(text: &mut [Shape], cell: i32) {
    let mut next_x = None;
    for shape in text {
        if let Shape::Glyph {
            character,
            x,
            advance,
            color,
            ..
        } = shape
            && (next_x.is_some() || *character == ' ')
        {
            *x = next_x.unwrap_or(*x - cell / 3);
            (*advance, *color) = (cell, SOFT_TEXT);
            next_x = Some(*x + cell);
        }
    }
}
