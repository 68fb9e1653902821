//! The tree of sections, with their times and shares.

use std::fmt::{self, Display};
use std::time::Duration;

use super::canvas::{Canvas, Rect, length};
use super::pruning::{Pruning, ROW_LIMIT, Siblings};
use super::style::{Color, DIM_TEXT, Metrics, RULE, SOFT_TEXT, TEXT, TRACK, WARNING, label_color};
use crate::report::units::ShortTime;
use crate::report::{SectionKind, SectionSummary, Summary, Timing, outside_sections};

const TIME_COLUMNS: i32 = 9;
const SHARE_COLUMNS: i32 = 14;
const INDENT_COLUMNS: i32 = 2;
/// The columns at the right are dropped, and levels are folded, to keep this much for names.
const NAME_COLUMNS: i32 = 14;

pub(super) fn heading_height(metrics: Metrics) -> i32 {
    metrics.line + 3 * metrics.stroke
}

/// Draws the heading and the rows that fit in `height`, and returns the y below them.
pub(super) fn draw(
    canvas: &mut Canvas,
    y: i32,
    height: i32,
    summary: &Summary,
    max_depth: usize,
) -> i32 {
    let metrics = canvas.metrics;
    let spare = canvas.columns - NAME_COLUMNS - TIME_COLUMNS;
    let has_cpu = spare >= TIME_COLUMNS && any_cpu_time(&summary.sections);
    let has_share = spare >= TIME_COLUMNS * i32::from(has_cpu) + SHARE_COLUMNS;
    let name_end = canvas.columns
        - TIME_COLUMNS * (1 + i32::from(has_cpu))
        - SHARE_COLUMNS * i32::from(has_share);
    let levels = 1 + (name_end - NAME_COLUMNS / 2).max(0) / INDENT_COLUMNS;
    let room = ((height - heading_height(metrics)) / metrics.line).min(ROW_LIMIT.rows as i32);
    let rest = outside_sections(summary.frame.gpu, summary.frame.gpu_busy);
    let rest = rest.filter(|_| room > 2);
    let top_level = Siblings::new(&summary.sections, summary.left_out);
    let pruning = Pruning::new(
        top_level,
        max_depth.min(levels as usize),
        room as usize - usize::from(rest.is_some()),
    );

    let mut table = Table {
        canvas,
        pruning,
        y,
        name_end,
        has_cpu,
        has_share,
    };
    table.draw_heading();
    table.draw_siblings(top_level, 0);
    if let Some((time, share)) = rest {
        table.draw_rest(time, share);
    }
    table.y
}

/// There is none if CPU times are switched off.
pub(super) fn any_cpu_time(sections: &[SectionSummary]) -> bool {
    sections
        .iter()
        .any(|section| section.cpu.is_some() || any_cpu_time(&section.children))
}

struct Table<'a, 'shapes> {
    canvas: &'a mut Canvas<'shapes>,
    pruning: Pruning,
    y: i32,
    name_end: i32,
    has_cpu: bool,
    has_share: bool,
}

impl Table<'_, '_> {
    fn gpu_end(&self) -> i32 {
        self.name_end + TIME_COLUMNS
    }

    fn cpu_end(&self) -> i32 {
        self.gpu_end() + TIME_COLUMNS * i32::from(self.has_cpu)
    }

    fn draw_heading(&mut self) {
        let (y, metrics, columns) = (self.y, self.canvas.metrics, self.canvas.columns);
        self.canvas
            .pen(y, 0, self.name_end)
            .text(DIM_TEXT, "Section");
        self.canvas
            .right_aligned(y, self.gpu_end(), DIM_TEXT, "GPU");
        if self.has_cpu {
            self.canvas
                .right_aligned(y, self.cpu_end(), DIM_TEXT, "CPU");
        }
        if self.has_share {
            self.canvas
                .pen(y, self.cpu_end() + 2, columns)
                .text(DIM_TEXT, "GPU share");
        }
        let rule = Rect::new(
            self.canvas.left,
            y + metrics.line,
            columns * metrics.cell,
            metrics.stroke,
        );
        self.canvas.fill(rule, RULE);
        self.y += heading_height(metrics);
    }

    fn draw_siblings(&mut self, siblings: Siblings, level: usize) {
        let Metrics {
            cell, line, stroke, ..
        } = self.canvas.metrics;
        let indent = level as i32 * INDENT_COLUMNS;
        let top = self.y;
        let shown = self.pruning.shown(siblings, level);
        for section in shown {
            let folded = level + 1 == self.pruning.depth;
            self.draw_row(section, level, folded);
            self.y += line;
            if !folded {
                self.draw_siblings(Siblings::under(section), level + 1);
            }
        }
        if shown.len() < siblings.count {
            let hidden = siblings.count - shown.len();
            let mut pen = self.canvas.pen(self.y, indent, self.gpu_end());
            pen.text(DIM_TEXT, format_args!("… {hidden} more"));
            self.y += line;
        }
        if level > 0 {
            let x = self.canvas.x_of(indent - INDENT_COLUMNS) + (cell - stroke) / 2;
            self.canvas
                .fill(Rect::new(x, top, stroke, self.y - top - 3 * stroke), RULE);
        }
    }

    fn draw_row(&mut self, section: &SectionSummary, level: usize, folded: bool) {
        let (y, metrics) = (self.y, self.canvas.metrics);
        let indent = level as i32 * INDENT_COLUMNS;
        let on_demand = runs_on_demand(section);
        let color = if level == 0 { TEXT } else { SOFT_TEXT };

        let swatch = self.middle_of_row(self.canvas.x_of(indent), metrics.cell);
        self.canvas
            .fill_rounded(swatch, metrics.stroke, label_color(section.color));

        let (from, mut to) = (indent + INDENT_COLUMNS, self.name_end);
        let age = Age(section.age);
        if on_demand && to - from > length(&age) + 3 {
            to = self.canvas.right_aligned(y, to, DIM_TEXT, age) - 1;
        }
        let suffix = Suffix {
            calls: section.calls,
            folded: if folded {
                Siblings::under(section).count
            } else {
                0
            },
        };
        // The name gives way to its suffix, but never entirely.
        let name_to = (to - length(&suffix)).max(from + 4).min(to);
        let name = if section.name.is_empty() {
            "\"\""
        } else {
            &section.name
        };
        let name_end = self.canvas.pen(y, from, name_to).text(color, name).x;
        let mut pen = self.canvas.pen(y, from, to);
        pen.x = name_end;
        if pen.fits(&suffix) {
            pen.text(DIM_TEXT, suffix);
        }

        let time = |stats: Timing| if on_demand { stats.last } else { stats.mean };
        let columns = [(self.gpu_end(), section.gpu), (self.cpu_end(), section.cpu)];
        for (end, stats) in columns.into_iter().take(1 + usize::from(self.has_cpu)) {
            match (stats, section.lost) {
                (Some(stats), _) => {
                    self.canvas
                        .right_aligned(y, end, color, ShortTime(time(stats)))
                }
                (None, Some(_)) => self.canvas.right_aligned(y, end, WARNING, '–'),
                (None, None) => self.canvas.right_aligned(y, end, DIM_TEXT, '–'),
            };
        }
        if self.has_share {
            self.draw_share(section);
        }
    }

    /// Draws the share of the frame or, in its place, why a time is absent.
    fn draw_share(&mut self, section: &SectionSummary) {
        let (y, from, to) = (self.y, self.cpu_end() + 2, self.canvas.columns);
        if let Some(cause) = section.lost {
            self.canvas.pen(y, from, to).text(WARNING, cause);
        } else if section.kind == SectionKind::Wait {
            self.canvas.pen(y, from, to).text(DIM_TEXT, "waiting");
        } else if section.kind == SectionKind::Cpu {
            self.canvas.pen(y, from, to).text(DIM_TEXT, "CPU only");
        } else if let Some(share) = section.share {
            self.draw_bar(share, label_color(section.color));
        }
    }

    /// Draws the GPU time that lies in no section.
    fn draw_rest(&mut self, time: Duration, share: f64) {
        let mut pen = self.canvas.pen(self.y, INDENT_COLUMNS, self.name_end);
        pen.text(DIM_TEXT, "outside sections");
        self.canvas
            .right_aligned(self.y, self.gpu_end(), SOFT_TEXT, ShortTime(time));
        if self.has_share {
            self.draw_bar(share, DIM_TEXT);
        }
        self.y += self.canvas.metrics.line;
    }

    fn draw_bar(&mut self, share: f64, color: Color) {
        let (y, metrics) = (self.y, self.canvas.metrics);
        let (from, to) = (self.cpu_end() + 2, self.canvas.columns);
        let track = self.middle_of_row(
            self.canvas.x_of(from),
            (to - from - 4) * metrics.cell - metrics.cell / 2,
        );
        let width = (share.min(1.0) * f64::from(track.width)).round() as i32;
        self.canvas.fill_rounded(track, metrics.stroke, TRACK);
        self.canvas
            .fill_rounded(Rect { width, ..track }, metrics.stroke, color);
        match share * 100.0 {
            0.0 => self.canvas.right_aligned(y, to, DIM_TEXT, "0%"),
            ..1.0 => self.canvas.right_aligned(y, to, DIM_TEXT, "<1%"),
            999.5.. => self.canvas.right_aligned(y, to, SOFT_TEXT, ">10×"),
            percent => self
                .canvas
                .right_aligned(y, to, SOFT_TEXT, format_args!("{percent:.0}%")),
        };
    }

    /// A rectangle one cell high, level with the row's digits.
    fn middle_of_row(&self, x: i32, width: i32) -> Rect {
        let metrics = self.canvas.metrics;
        Rect::new(
            x,
            self.y + metrics.ascent() - metrics.cell - metrics.stroke,
            width,
            metrics.cell,
        )
    }
}

/// Whether the last run says more than the mean. It goes by frequency where it can, so that a row
/// doesn't change its form each time that the section runs.
fn runs_on_demand(section: &SectionSummary) -> bool {
    section.frequency < 0.45 || section.age > Duration::from_secs(1)
}

struct Age(Duration);

impl Display for Age {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.as_secs_f64() {
            ..=0.05 => formatter.write_str("just now"),
            seconds @ ..9.95 => write!(formatter, "{seconds:.1} s ago"),
            seconds => write!(formatter, "{seconds:.0} s ago"),
        }
    }
}

/// What follows a name: its calls a frame, and how many children are folded into it.
struct Suffix {
    calls: f64,
    folded: usize,
}

impl Display for Suffix {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.calls >= 1.05 {
            write!(formatter, " ×{}", (self.calls * 10.0).round() / 10.0)?;
        }
        if self.folded > 0 {
            write!(formatter, " +{}", self.folded)?;
        }
        Ok(())
    }
}
