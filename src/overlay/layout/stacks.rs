//! Each frame's sections as bands of whole pixels.

use std::time::Duration;

use super::style::{Color, label_color, shade};
use crate::report::RecentFrame;

/// The most frames that the graph shows.
pub(super) const MAX_FRAMES: usize = 128;
/// More than fit in the graph at any scale.
const MAX_BANDS: usize = 128;

/// Turns times into heights.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Axis {
    pub top: Duration,
    pub height: i32,
    pub thinnest_band: i32,
}

impl Axis {
    pub fn pixels(self, seconds: f64) -> i32 {
        ((seconds / self.top.as_secs_f64()).min(1.0) * f64::from(self.height) + 0.5) as i32
    }
}

/// It starts where the band below it ends.
#[derive(Clone, Copy)]
pub(super) struct Band {
    pub top: i32,
    pub color: Color,
}

struct Stack {
    made_for: Option<(u64, Axis)>,
    bands: Vec<Band>,
}

/// Keeps a frame's bands while it scrolls by, so that the graph's cost doesn't grow with the
/// number of sections times the number of frames.
pub(super) struct Stacks([Stack; MAX_FRAMES]);

impl Default for Stacks {
    fn default() -> Self {
        Self(std::array::from_fn(|_| Stack {
            made_for: None,
            bands: Vec::with_capacity(MAX_BANDS),
        }))
    }
}

impl Stacks {
    /// From the bottom up.
    pub fn bands(&mut self, frame: &RecentFrame, axis: Axis) -> &[Band] {
        let stack = &mut self.0[frame.number as usize % MAX_FRAMES];
        let wanted = Some((frame.number, axis));
        if stack.made_for != wanted {
            stack.made_for = wanted;
            stack_up(frame, axis, &mut stack.bands);
        }
        &stack.bands
    }
}

fn stack_up(frame: &RecentFrame, axis: Axis, bands: &mut Vec<Band>) {
    let times = frame
        .sections
        .iter()
        .map(|section| section.gpu.as_secs_f64());
    // Sections that overlap must not add up to more than the frame took.
    let squeeze = frame.gpu.map_or(1.0, |span| {
        (span.as_secs_f64() / times.clone().sum::<f64>()).min(1.0)
    });

    bands.clear();
    let mut seconds = 0.0;
    for (section, time) in frame.sections.iter().zip(times) {
        seconds += time * squeeze;
        let (top, below) = (axis.pixels(seconds), bands.last());
        // A band that is too thin goes to the next section, which bounds the number of shapes.
        if top - below.map_or(0, |below| below.top) >= axis.thinnest_band {
            let color = label_color(section.color);
            let clash = below.is_some_and(|below| below.color == color);
            bands.push(Band {
                top,
                color: if clash { shade(color) } else { color },
            });
        }
    }
}
