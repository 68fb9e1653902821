//! Turns a summary into shapes. It is plain data, and knows nothing of Vulkan or of fonts.
#![forbid(unsafe_code)]

mod canvas;
mod footer;
mod graph;
mod header;
mod pruning;
mod stacks;
mod style;
mod table;
#[cfg(test)]
mod tests;

use std::time::Duration;

use canvas::Canvas;
pub(super) use canvas::{Rect, Shape};
use graph::Graph;
pub(super) use pruning::ROW_LIMIT;
use stacks::Stacks;
pub(super) use style::{Metrics, cap_height};

use super::settings::{Corner, Settings};
use crate::report::{RecentFrame, Summary};

/// More than a panel ever has, as its rows and the bands of its graph are bounded.
pub(super) const MAX_SHAPES: usize = 24 << 10;
const FULL_COLUMNS: i32 = 59;
/// Room for the frame rate alone.
const MIN_COLUMNS: i32 = 9;
/// Room for a short name and a time.
const MIN_TABLE_COLUMNS: i32 = 20;
/// The rows that the tree gets before the footer and the graph get any room.
const FIRST_ROWS: i32 = 4;

/// The arranged panel. Its lists are reused, so arranging it again allocates nothing.
#[derive(Default)]
pub(super) struct Panel {
    /// Its place in the target, or `None` if the target has no room for it.
    pub area: Option<Rect>,
    /// What changes only with the summary. The first is the background, which fills the area.
    pub still: Vec<Shape>,
    /// What changes every frame.
    pub moving: Vec<Shape>,
    pub metrics: Metrics,
    columns: i32,
    graph: Option<Graph>,
    graph_top: Duration,
    stacks: Stacks,
}

impl Panel {
    pub fn new() -> Self {
        let [still, moving] = [(); 2].map(|()| Vec::with_capacity(MAX_SHAPES));
        Self {
            still,
            moving,
            ..Self::default()
        }
    }

    /// Lays out everything but the graph's frames, for a target of the given size.
    pub fn arrange(&mut self, summary: &Summary, settings: &Settings, target: [u32; 2]) {
        // Far above any device's limit, and far below overflow.
        let [target_width, target_height] = target.map(|size| size.min(1 << 24) as i32);
        let metrics = Metrics::new(settings.scale);
        let margin = metrics.gap;
        let (side, top) = (padding(metrics), metrics.gap);
        self.metrics = metrics;
        self.columns = ((target_width - 2 * (margin + side)) / metrics.cell).min(FULL_COLUMNS);
        self.graph_top = graph::axis_top(&summary.frame, settings.budget, self.graph_top);
        (self.area, self.graph) = (None, None);
        self.still.clear();

        let limit = target_height - 2 * margin - top;
        if self.columns < MIN_COLUMNS || limit < top + metrics.line {
            return;
        }
        let height = self.arrange_blocks(summary, settings, top, limit) + top;
        let width = self.columns * metrics.cell + 2 * side;
        let rect = Rect::new(0, 0, width, height);
        self.still.insert(
            0,
            Shape::Fill {
                rect,
                radius: metrics.cell,
                color: style::PANEL,
            },
        );

        let (right, bottom) = (
            target_width - margin - width,
            target_height - margin - height,
        );
        let (x, y) = match settings.corner {
            Corner::TopLeft => (margin, margin),
            Corner::TopRight => (right, margin),
            Corner::BottomLeft => (margin, bottom),
            Corner::BottomRight => (right, bottom),
        };
        self.area = Some(Rect { x, y, ..rect });
    }

    /// Stacks the blocks that fit between `y` and `limit`, and returns the y below them.
    fn arrange_blocks(
        &mut self,
        summary: &Summary,
        settings: &Settings,
        mut y: i32,
        limit: i32,
    ) -> i32 {
        let metrics @ Metrics { line, gap, .. } = self.metrics;
        let canvas = &mut canvas(&mut self.still, metrics, self.columns);

        if limit - y < header::height(metrics) || self.columns < header::MIN_COLUMNS {
            self.columns = MIN_COLUMNS;
            canvas.columns = MIN_COLUMNS;
            header::draw_one_line(canvas, y, &summary.frame);
            return y + line;
        }
        header::draw(canvas, y, &summary.frame);
        y += header::height(metrics);
        if self.columns < MIN_TABLE_COLUMNS {
            return y;
        }

        let table_overhead = gap + table::heading_height(metrics);
        let has_table = settings.max_depth > 0
            && (!summary.sections.is_empty() || summary.frame.gpu.is_some())
            && limit - y >= table_overhead + line;
        let mut spare = limit - y - i32::from(has_table) * (table_overhead + FIRST_ROWS * line);

        if spare >= gap / 2 + line && header::draw_verdict(canvas, y + gap / 2, &summary.frame) {
            (y, spare) = (y + gap / 2 + line, spare - gap / 2 - line);
        }

        let absences = footer::Absences::of(&summary.sections);
        // The footer is drawn once to measure it, as its place depends on the blocks above it.
        let drawn = canvas.shapes.len();
        let footer_lines = footer::draw(
            canvas,
            y,
            ((spare - gap) / line).min(footer::MAX_LINES),
            summary,
            &absences,
        );
        canvas.shapes.truncate(drawn);
        let footer_height = i32::from(footer_lines > 0) * gap + footer_lines * line;
        spare -= footer_height;

        if spare >= graph::height(metrics) {
            self.graph = Some(Graph::new(canvas, y, self.graph_top, settings.budget));
            y += graph::height(metrics);
        }
        if has_table {
            let height = limit - footer_height - y - gap;
            y = table::draw(canvas, y + gap, height, summary, settings.max_depth);
        }
        footer::draw(canvas, y + gap, footer_lines, summary, &absences);
        y + footer_height
    }

    /// Lays out the graph's frames.
    pub fn scroll(&mut self, frames: &[RecentFrame]) {
        self.moving.clear();
        if let Some(graph) = &self.graph {
            let canvas = &mut canvas(&mut self.moving, self.metrics, self.columns);
            graph.draw_frames(canvas, frames, &mut self.stacks);
        }
    }
}

/// The space between the panel's sides and its text.
fn padding(metrics: Metrics) -> i32 {
    metrics.gap + metrics.cell / 2
}

fn canvas(shapes: &mut Vec<Shape>, metrics: Metrics, columns: i32) -> Canvas<'_> {
    Canvas {
        shapes,
        metrics,
        left: padding(metrics),
        columns,
    }
}
