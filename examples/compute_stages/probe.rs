//! The geometry of a small phased-array probe. Lengths are in wavelengths and times in periods, so
//! sound has a speed of 1. The probe lies along x, and looks along y.

use glam::{Vec2, vec2};

/// The points that transmit. It is also the number of shots, and a power of two.
pub const SOURCES: usize = 4;
/// The points that receive.
pub const ELEMENTS: usize = 32;
/// The samples that each element takes of each shot.
pub const SAMPLES: usize = 512;
pub const SAMPLES_PER_PERIOD: f32 = 4.0;
const SOURCE_PITCH: f32 = 2.0;
const ELEMENT_PITCH: f32 = 0.5;
/// The imaged sector, in radians to each side.
pub const HALF_ANGLE: f32 = 0.6;
pub const DEPTH: f32 = 60.0;

/// For `shaders/ultrasound.glsl`.
pub const SHADER_CONSTANTS: &[u32] = &[
    SOURCES as u32,
    ELEMENTS as u32,
    SAMPLES as u32,
    SAMPLES_PER_PERIOD.to_bits(),
    SOURCE_PITCH.to_bits(),
    ELEMENT_PITCH.to_bits(),
    HALF_ANGLE.to_bits(),
    DEPTH.to_bits(),
];

/// The distance from a source to `point` and on to an element.
pub fn path(source: usize, point: Vec2, element: usize) -> f32 {
    let along =
        |index, count: usize, pitch| vec2((index as f32 - 0.5 * (count - 1) as f32) * pitch, 0.0);
    point.distance(along(source, SOURCES, SOURCE_PITCH))
        + point.distance(along(element, ELEMENTS, ELEMENT_PITCH))
}

/// The point of the sector at `across` and `down`, each from 0 to 1.
pub fn sector_point(across: f32, down: f32) -> Vec2 {
    let (sin, cos) = ((2.0 * across - 1.0) * HALF_ANGLE).sin_cos();
    down * DEPTH * vec2(sin, cos)
}
