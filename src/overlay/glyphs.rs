//! Glyphs, rasterized once for each scale.
#![forbid(unsafe_code)]

use std::collections::HashMap;

use ab_glyph::{Font, FontRef, GlyphId, PxScale};
use foldhash::fast::FixedState;

use super::layout::{Metrics, Rect, cap_height};

/// The room for coverage: over 500 glyphs at the largest scale.
pub(super) const GLYPH_BYTES: usize = 512 << 10;
/// Characters that the font lacks take no room, so their number needs a bound of its own.
const MAX_CHARACTERS: usize = 4096;
const MISSING: char = '□';

/// Where a glyph's coverage is, and where it goes relative to its place on the baseline.
#[derive(Clone, Copy)]
pub(super) struct Bitmap {
    pub offset: usize,
    pub bounds: Rect,
}

pub(super) struct Glyphs {
    font: FontRef<'static>,
    /// By character and advance. `None` draws nothing.
    bitmaps: HashMap<(char, i32), Option<Bitmap>, FixedState>,
    /// A byte a pixel, row by row, one glyph after another. It only grows within a generation.
    pub coverage: Vec<u8>,
    pub generation: u64,
    prepared_for: Metrics,
}

impl Glyphs {
    pub fn new() -> Self {
        let font = FontRef::try_from_slice(epaint_default_fonts::HACK_REGULAR);
        Self {
            font: font.expect("the built-in font is valid"),
            bitmaps: HashMap::default(),
            coverage: Vec::new(),
            generation: 0,
            prepared_for: Metrics::default(),
        }
    }

    /// Starts again if the scale is new or there is little room left, which makes earlier bitmaps
    /// invalid. Rasterizing allocates, so only the rarer characters of names are left for later.
    pub fn prepare(&mut self, metrics: Metrics) {
        let crowded =
            self.coverage.len() > GLYPH_BYTES * 3 / 4 || self.bitmaps.len() > MAX_CHARACTERS;
        if crowded || metrics != self.prepared_for {
            self.bitmaps.clear();
            self.coverage.clear();
            self.generation += 1;
            self.prepared_for = metrics;
            for (character, advance) in metrics.alphabet() {
                self.bitmap(character, advance);
            }
        }
    }

    pub fn bitmap(&mut self, character: char, advance: i32) -> Option<Bitmap> {
        if let Some(&bitmap) = self.bitmaps.get(&(character, advance)) {
            return bitmap;
        }
        let id = self.font.glyph_id(character);
        let bitmap = if character != MISSING && (id.0 == 0 || character.is_control()) {
            self.bitmap(MISSING, advance)
        } else {
            self.rasterize(id, advance)
        };
        self.bitmaps.insert((character, advance), bitmap);
        bitmap
    }

    /// Stands in for hinting: the width of a cell and the height of a capital become whole pixels.
    fn scale(&self, advance: i32) -> PxScale {
        let capital = self.font.glyph_id('H');
        let outline = self
            .font
            .outline(capital)
            .expect("the built-in font has an H");
        let height = self.font.height_unscaled();
        PxScale {
            x: height * advance as f32 / self.font.h_advance_unscaled(capital),
            y: height * cap_height(advance) as f32 / outline.bounds.height().abs(),
        }
    }

    fn rasterize(&mut self, id: GlyphId, advance: i32) -> Option<Bitmap> {
        let outline = self
            .font
            .outline_glyph(id.with_scale(self.scale(advance)))?;
        let bounds = outline.px_bounds();
        let (width, height) = (bounds.width() as usize, bounds.height() as usize);
        let offset = self.coverage.len();
        let end = offset + width * height;
        if end == offset || end > GLYPH_BYTES {
            return None;
        }
        self.coverage.resize(end, 0);
        outline.draw(|x, y, coverage| {
            // Thin light strokes on a dark ground look faint when they straddle two pixels.
            let boosted = coverage.min(1.0).powf(0.8);
            self.coverage[offset + y as usize * width + x as usize] =
                (boosted * 255.0).round() as u8;
        });
        let bounds = Rect::new(
            bounds.min.x as i32,
            bounds.min.y as i32,
            width as i32,
            height as i32,
        );
        Some(Bitmap { offset, bounds })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn characters_that_the_font_lacks_and_controls_are_boxes() {
        let mut glyphs = Glyphs::new();
        let mut offset = |character| glyphs.bitmap(character, 7).map(|bitmap| bitmap.offset);
        let missing = offset(MISSING).unwrap();
        for character in ['影', '🔥', '\0', '\r', '\x1b', '\u{202e}'] {
            assert_eq!(offset(character), Some(missing), "{character:?}");
        }
        for character in "aéжσµ–…×▼◆■╌".chars() {
            assert_ne!(offset(character).unwrap(), missing, "{character:?}");
        }
        assert_eq!(offset(' '), None);
    }

    #[test]
    fn a_capital_has_sharp_top_and_bottom_edges_at_every_size() {
        let mut glyphs = Glyphs::new();
        for advance in 7..=42 {
            let Bitmap { offset, bounds } = glyphs.bitmap('E', advance).unwrap();
            let rows = glyphs.coverage[offset..].chunks(bounds.width as usize);
            let inked: Vec<u8> = rows
                .map(|row| row[row.len() * 5 / 8])
                .skip_while(|&ink| ink == 0)
                .collect();
            let ends = [inked[0], inked[cap_height(advance) as usize - 1]];
            assert!(ends.iter().all(|&ink| ink > 240), "{advance}: {inked:?}");
        }
    }
}
