//! What the user can set about the panel.

use std::ops::RangeInclusive;
use std::time::Duration;

/// Smaller text is illegible, and larger text would outgrow the room kept for glyphs.
pub(super) const SCALES: RangeInclusive<f32> = 0.75..=4.0;

/// The corner of the target in which an [`Overlay`](crate::Overlay) sits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Corner {
    /// At the target's origin.
    #[default]
    TopLeft,
    /// At the greatest x.
    TopRight,
    /// At the greatest y.
    BottomLeft,
    /// Opposite the origin.
    BottomRight,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Settings {
    pub corner: Corner,
    /// Within [`SCALES`].
    pub scale: f32,
    pub max_depth: usize,
    /// Zero for none.
    pub budget: Duration,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            corner: Corner::default(),
            scale: 1.0,
            max_depth: usize::MAX,
            budget: Duration::from_secs(1) / 60,
        }
    }
}
