//! Shapes in the form that the shaders read.
#![forbid(unsafe_code)]

use super::glyphs::{GLYPH_BYTES, Glyphs};
use super::layout::{MAX_SHAPES, Metrics, Rect, Shape};

/// Four words: x and y, width and height, colour, and kind.
type Quad = [[u8; 4]; 4];

const QUAD_BYTES: usize = MAX_SHAPES * size_of::<Quad>();
/// What one frame in flight takes: its quads, then its glyphs.
pub(super) const SLOT_BYTES: usize = QUAD_BYTES + GLYPH_BYTES;
/// Marks a kind as the offset of a glyph in the slot, and not a corner radius.
const GLYPH: u32 = 1 << 31;

/// The glyphs that a slot already holds, so that each is copied to it once.
#[derive(Clone, Copy, Default)]
pub(super) struct SlotContents {
    generation: u64,
    glyph_bytes: usize,
}

pub(super) struct Quads {
    glyphs: Glyphs,
    quads: Vec<Quad>,
    still: usize,
}

impl Quads {
    pub fn new() -> Self {
        Self {
            glyphs: Glyphs::new(),
            quads: Vec::with_capacity(MAX_SHAPES),
            still: 0,
        }
    }

    /// Replaces all the shapes.
    pub fn set_still(&mut self, shapes: &[Shape], metrics: Metrics) {
        self.glyphs.prepare(metrics);
        self.quads.clear();
        self.append(shapes);
        self.still = self.quads.len();
    }

    /// Replaces the shapes that follow the still ones.
    pub fn set_moving(&mut self, shapes: &[Shape]) {
        self.quads.truncate(self.still);
        self.append(shapes);
    }

    fn append(&mut self, shapes: &[Shape]) {
        let quads = shapes.iter().filter_map(|&shape| match shape {
            Shape::Fill {
                rect,
                radius,
                color,
            } => Some(quad(rect, color, radius as u32)),
            Shape::Glyph {
                character,
                x,
                baseline,
                advance,
                color,
            } => {
                let bitmap = self.glyphs.bitmap(character, advance)?;
                let rect = Rect {
                    x: x + bitmap.bounds.x,
                    y: baseline + bitmap.bounds.y,
                    ..bitmap.bounds
                };
                Some(quad(
                    rect,
                    color,
                    GLYPH | (QUAD_BYTES + bitmap.offset) as u32,
                ))
            }
        });
        self.quads.extend(quads);
        self.quads.truncate(MAX_SHAPES);
    }

    /// Brings a slot of [`SLOT_BYTES`] up to date, and returns the number of vertices to draw.
    pub fn write(&self, slot: &mut [u8], contents: &mut SlotContents) -> u32 {
        let quads = self.quads.as_flattened().as_flattened();
        slot[..quads.len()].copy_from_slice(quads);

        let Glyphs {
            coverage,
            generation,
            ..
        } = &self.glyphs;
        let kept = if contents.generation == *generation {
            contents.glyph_bytes
        } else {
            0
        };
        slot[QUAD_BYTES..][kept..coverage.len()].copy_from_slice(&coverage[kept..]);
        *contents = SlotContents {
            generation: *generation,
            glyph_bytes: coverage.len(),
        };
        6 * self.quads.len() as u32
    }
}

fn quad(rect: Rect, color: [u8; 4], kind: u32) -> Quad {
    let halves = |low: i32, high: i32| (low.max(0) | high.max(0) << 16).to_le_bytes();
    [
        halves(rect.x, rect.y),
        halves(rect.width, rect.height),
        color,
        kind.to_le_bytes(),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(characters: impl Iterator<Item = char>) -> Vec<Shape> {
        let glyph = |character| Shape::Glyph {
            character,
            x: 50,
            baseline: 90,
            advance: 42,
            color: [255; 4],
        };
        characters.map(glyph).collect()
    }

    /// The coverage that the shader would find for the first quad in `slot`.
    fn first_glyph(slot: &[u8]) -> &[u8] {
        let word = |index: usize| u32::from_le_bytes(slot.as_chunks().0[index]);
        let pixels = (word(1) & 0xffff) * (word(1) >> 16);
        &slot[(word(3) - GLYPH) as usize..][..pixels as usize]
    }

    #[test]
    fn ever_new_glyphs_stay_within_a_slot_and_never_show_as_old_ones() {
        let (mut quads, metrics) = (Quads::new(), Metrics::new(4.0));
        let (mut slot, mut contents) = (vec![0; SLOT_BYTES], SlotContents::default());
        quads.set_still(&text('Ж'..='Ж'), metrics);
        quads.write(&mut slot, &mut contents);
        let expected = first_glyph(&slot).to_vec();

        let flood = text(('!'..='ſ').chain('А'..='я'));
        quads.set_still(&flood, metrics);
        let drawn = quads.write(&mut slot, &mut contents) as usize / 6;
        assert!((200..flood.len() - 2).contains(&drawn), "{drawn}");

        quads.set_still(&text('?'..='?'), metrics);
        quads.set_still(&text('Ж'..='Ж'), metrics);
        assert_eq!(quads.write(&mut slot, &mut contents), 6);
        assert_eq!(first_glyph(&slot), expected);
    }
}
