//! Shapes, and the pen that sets text in them.

use std::fmt::{self, Display, Write};

use super::style::{Color, Metrics};

/// In pixels, from the top left.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(in crate::overlay) struct Rect {
    pub x: i32,
    pub y: i32,
    pub width: i32,
    pub height: i32,
}

impl Rect {
    pub const fn new(x: i32, y: i32, width: i32, height: i32) -> Self {
        Self {
            x,
            y,
            width,
            height,
        }
    }

    pub const fn right(self) -> i32 {
        self.x + self.width
    }

    pub const fn bottom(self) -> i32 {
        self.y + self.height
    }
}

/// Something to draw, placed within the panel. Later shapes cover earlier ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::overlay) enum Shape {
    Fill {
        rect: Rect,
        radius: i32,
        color: Color,
    },
    Glyph {
        character: char,
        x: i32,
        baseline: i32,
        advance: i32,
        color: Color,
    },
}

/// Draws into a list of shapes, between a left and a right edge.
pub(super) struct Canvas<'a> {
    pub shapes: &'a mut Vec<Shape>,
    pub metrics: Metrics,
    pub left: i32,
    /// The width in characters.
    pub columns: i32,
}

impl Canvas<'_> {
    pub fn x_of(&self, column: i32) -> i32 {
        self.left + column * self.metrics.cell
    }

    pub fn fill(&mut self, rect: Rect, color: Color) {
        self.fill_rounded(rect, 0, color);
    }

    pub fn fill_rounded(&mut self, rect: Rect, radius: i32, color: Color) {
        if rect.width > 0 && rect.height > 0 {
            let radius = radius.min(rect.width / 2).min(rect.height / 2);
            self.shapes.push(Shape::Fill {
                rect,
                radius,
                color,
            });
        }
    }

    /// A pen for the line whose top is `y`, from one column up to another.
    pub fn pen(&mut self, y: i32, from: i32, to: i32) -> Pen<'_> {
        Pen {
            x: self.x_of(from),
            right: self.x_of(to.min(self.columns)),
            baseline: y + self.metrics.ascent(),
            advance: self.metrics.cell,
            color: Color::default(),
            first: self.shapes.len(),
            shapes: self.shapes,
        }
    }

    /// A pen for the whole line whose top is `y`.
    pub fn line(&mut self, y: i32) -> Pen<'_> {
        self.pen(y, 0, self.columns)
    }

    /// Sets `text` so that it ends at column `to`, and returns the column where it starts.
    pub fn right_aligned(&mut self, y: i32, to: i32, color: Color, text: impl Display) -> i32 {
        let from = (to - length(&text)).max(0);
        self.pen(y, from, to).text(color, text);
        from
    }
}

/// Sets text from left to right, and ends it with an ellipsis where it runs out of room.
pub(super) struct Pen<'a> {
    shapes: &'a mut Vec<Shape>,
    first: usize,
    color: Color,
    right: i32,
    pub x: i32,
    pub baseline: i32,
    pub advance: i32,
}

impl Pen<'_> {
    pub fn text(&mut self, color: Color, text: impl Display) -> &mut Self {
        self.color = color;
        // The only error is the one that stops a text that is too long.
        if write!(self, "{text}").is_err()
            && let Some(Shape::Glyph { character, .. }) = self.shapes[self.first..].last_mut()
        {
            *character = '…';
        }
        self
    }

    /// Whether `text` would be set whole.
    pub fn fits(&self, text: impl Display) -> bool {
        self.x + length(&text) * self.advance <= self.right
    }
}

impl Write for Pen<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for character in text.chars() {
            if self.x + self.advance > self.right {
                return Err(fmt::Error);
            }
            self.shapes.push(Shape::Glyph {
                character,
                x: self.x,
                baseline: self.baseline,
                advance: self.advance,
                color: self.color,
            });
            self.x += self.advance;
        }
        Ok(())
    }
}

/// The number of columns that `text` takes.
pub(super) fn length(text: impl Display) -> i32 {
    struct Counter(usize);
    impl Write for Counter {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            self.0 += text.chars().count();
            Ok(())
        }
    }
    let mut counter = Counter(0);
    write!(counter, "{text}").expect("counting never fails");
    counter.0 as i32
}
