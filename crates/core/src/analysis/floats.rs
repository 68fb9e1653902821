//! The times of some usual samples, as floats.
//!
//! A float holds a time of under 16 ms exactly, its first bits name a bucket on a logarithmic scale,
//! and every processor can find the least of four at once. Other times take the slow way.

use super::ring::{Packed, SHORT};

/// So that a byte can hold a count or an index.
pub(super) const MOST_FLOATS: usize = u8::MAX as usize;

pub(super) struct Floats {
    /// Each time is one more than in its sample, so that 0 has a bucket.
    samples: Box<[[f32; 4]; MOST_FLOATS + 1]>,
    count: usize,
}

/// The least and the greatest of one time.
pub(super) type Extremes = [u32; 2];

impl Default for Floats {
    fn default() -> Self {
        let samples = Box::new([[0.0; 4]; MOST_FLOATS + 1]);
        Self { samples, count: 0 }
    }
}

impl Floats {
    /// Takes the samples in, and gives the extremes of each of the first two times, if that is short
    /// in all of them and they are few enough.
    #[inline(never)]
    pub(super) fn load(&mut self, [older, newer]: [&[Packed]; 2]) -> [Option<Extremes>; 2] {
        self.count = older.len() + newer.len();
        if self.count > MOST_FLOATS {
            return [None; 2];
        }
        let mut extremes = [[f32::MAX; 4], [0.0; 4]];
        let (first, second) = self.samples.split_at_mut(older.len());
        convert(older, first, &mut extremes);
        convert(newer, second, &mut extremes);
        let [least, most] = extremes;
        [0, 1].map(|which| {
            let is_short = least[which] >= 1.0 && most[which] < SHORT as f32;
            is_short.then(|| [least[which], most[which]].map(|time| (time as i32 - 1) as u32))
        })
    }

    pub(super) fn samples(&mut self) -> &mut [[f32; 4]] {
        &mut self.samples[..self.count]
    }
}

#[inline(never)]
fn convert(slots: &[Packed], floats: &mut [[f32; 4]], [least, most]: &mut [[f32; 4]; 2]) {
    for (slot, floats) in slots.iter().zip(floats) {
        *floats = slot.map(|time| time.wrapping_add(1) as f32);
        for (at, &time) in floats.iter().enumerate() {
            least[at] = if least[at] < time { least[at] } else { time };
            most[at] = if most[at] > time { most[at] } else { time };
        }
    }
}
