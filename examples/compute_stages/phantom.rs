//! Synthetic echoes: bright point targets that sway, in tissue made of many faint ones.

use std::f32::consts::TAU;

use glam::{Vec2, vec2};

use super::probe::{self, ELEMENTS, SAMPLES, SAMPLES_PER_PERIOD, SOURCES};

/// The samples of one acquisition, by shot, then element, then time.
pub const ACQUISITION_SAMPLES: usize = SOURCES * ELEMENTS * SAMPLES;

const SCATTERERS: usize = 1500;
/// A hollow in the tissue, which shows as a dark disc.
const CYST: (Vec2, f32) = (vec2(-11.0, 36.0), 6.5);
/// Half the length of the transmitted pulse, in periods.
const PULSE_REACH: f32 = 1.5;

pub fn targets(seconds: f32) -> [Vec2; 7] {
    let sway = 2.0 * Vec2::from_angle(1.5 * seconds);
    [
        (0, 12),
        (0, 22),
        (2, 32),
        (2, 43),
        (14, 36),
        (17, 48),
        (-12, 51),
    ]
    .map(|(x, y)| vec2(x as f32, y as f32) + sway)
}

pub struct Phantom {
    tissue: Vec<f32>,
    shots: Vec<f32>,
}

impl Phantom {
    pub fn new() -> Self {
        let mut state = 1_u32;
        let mut random = || {
            state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            state as f32 / u32::MAX as f32
        };
        let mut echoes = vec![0.0; ACQUISITION_SAMPLES];
        for _ in 0..SCATTERERS {
            let point = probe::sector_point(1.1 * random() - 0.05, 1.02 * random().sqrt());
            if point.distance(CYST.0) > CYST.1 {
                add_echoes(point, 0.012 + 0.02 * random(), |source, index, value| {
                    echoes[source * ELEMENTS * SAMPLES + index] += value;
                });
            }
        }
        let mut tissue = vec![0.0; ACQUISITION_SAMPLES];
        for (index, value) in echoes.into_iter().enumerate() {
            add_to_shots(
                &mut tissue,
                index / (ELEMENTS * SAMPLES),
                index % (ELEMENTS * SAMPLES),
                value,
            );
        }
        Self {
            shots: tissue.clone(),
            tissue,
        }
    }

    /// What the probe receives with `targets` in the tissue.
    pub fn acquire(&mut self, targets: &[Vec2]) -> &[f32] {
        self.shots.copy_from_slice(&self.tissue);
        for &target in targets {
            add_echoes(target, 1.0, |source, index, value| {
                add_to_shots(&mut self.shots, source, index, value)
            });
        }
        &self.shots
    }
}

/// Calls `add` with the source, the index within a shot and the value of each sample of an echo.
fn add_echoes(point: Vec2, strength: f32, mut add: impl FnMut(usize, usize, f32)) {
    let sample_at = |time: f32| ((time * SAMPLES_PER_PERIOD).ceil() as usize).min(SAMPLES);
    for source in 0..SOURCES {
        for element in 0..ELEMENTS {
            let arrival = probe::path(source, point, element);
            for sample in sample_at(arrival - PULSE_REACH)..sample_at(arrival + PULSE_REACH) {
                let time = sample as f32 / SAMPLES_PER_PERIOD - arrival;
                let taper = 1.0 - (time * time) / (PULSE_REACH * PULSE_REACH);
                add(
                    source,
                    element * SAMPLES + sample,
                    strength * taper * taper * (TAU * time).cos(),
                );
            }
        }
    }
}

/// Every source fires in every shot, with the signs of a Hadamard matrix.
fn add_to_shots(shots: &mut [f32], source: usize, index: usize, value: f32) {
    for shot in 0..SOURCES {
        let inverted = (shot & source).count_ones() % 2 == 1;
        shots[shot * ELEMENTS * SAMPLES + index] += if inverted { -value } else { value };
    }
}
