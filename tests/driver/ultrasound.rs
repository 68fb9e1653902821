//! The beamformer of the example `compute_stages`.

#[path = "../../examples/compute_stages/beamformer.rs"]
mod beamformer;
#[path = "../../examples/compute_stages/phantom.rs"]
mod phantom;
#[path = "../../examples/compute_stages/probe.rs"]
mod probe;

use glam::Vec2;
use gpu_allocator::MemoryLocation::GpuToCpu;

use crate::validated::{Setup, profile};
use crate::vulkan::{Binding, Bindings, Buffer, Gpu, Image, Pipeline, Result};
use beamformer::Beamformer;

/// Of a half float that is not negative.
fn half_value(bits: u16) -> f32 {
    f32::from_bits(u32::from(bits) << 13) * 2.0_f32.powi(112)
}

/// The brightest point, then the brightest that is well away from it, and so on.
fn brightest(mut points: Vec<(Vec2, f32)>, count: usize) -> Vec<Vec2> {
    points.sort_by(|first, second| second.1.total_cmp(&first.1));
    let mut peaks: Vec<Vec2> = Vec::new();
    for (point, _) in points {
        if peaks.len() < count && peaks.iter().all(|peak| peak.distance(point) > 4.0) {
            peaks.push(point);
        }
    }
    peaks
}

#[test]
fn the_brightest_points_are_where_the_targets_are() {
    let report = profile(
        Setup::Bare,
        |builder| builder,
        |gpu, profiler| {
            let mut phantom = phantom::Phantom::new();
            let mut beamformer = Beamformer::new(gpu, profiler).unwrap();
            let extent = beamformer.image.extent;
            let (width, height) = (extent.width as usize, extent.height as usize);
            let mut pixels = Buffer::new(gpu, 8 * width * height, GpuToCpu).unwrap();
            let mut extremes = Buffer::new(gpu, beamformer.extremes.size, GpuToCpu).unwrap();

            for targets in [0.0, 2.0].map(phantom::targets) {
                beamformer
                    .shots
                    .mapped()
                    .copy_from_slice(phantom.acquire(&targets));
                // SAFETY: the buffer is recording, outside a render pass, and the copies fit.
                let record = |cmd| unsafe {
                    profiler.begin_frame(cmd);
                    beamformer.record(profiler, cmd);
                    pixels.copy_from_image(cmd, *beamformer.image.raw, extent);
                    beamformer.extremes.copy_to(cmd, &extremes);
                    gpu.barrier(cmd);
                    profiler.end_frame();
                };
                gpu.run_once(record).unwrap();

                let amplitudes: Vec<f32> = pixels
                    .mapped::<[u16; 4]>()
                    .iter()
                    .map(|pixel| half_value(pixel[0]))
                    .collect();
                let least = amplitudes.iter().copied().fold(f32::INFINITY, f32::min);
                let greatest = amplitudes.iter().copied().fold(0.0, f32::max);
                let found = extremes.mapped::<f32>();
                // A device may flush the smallest half floats to zero.
                assert!(
                    (found[0] - least).abs() < 1e-4 && found[1] == greatest,
                    "{found:?}"
                );
                // Each target has a strength of 1, so this holds only if its echoes add up in phase.
                assert!((0.7..1.1).contains(&greatest), "{greatest}");

                let centre = |index, size| (index as f32 + 0.5) / size as f32;
                let point = |index| {
                    probe::sector_point(centre(index % width, width), centre(index / width, height))
                };
                let peaks = brightest((0..).map(point).zip(amplitudes).collect(), targets.len());
                for target in targets {
                    assert!(
                        peaks.iter().any(|peak| peak.distance(target) < 0.75),
                        "{target} is not within a wavelength of any of {peaks:?}"
                    );
                }
            }
        },
    );
    let timed = report
        .sections
        .iter()
        .filter(|stage| stage.gpu.is_some_and(|gpu| gpu.samples == 2));
    let names: Vec<_> = timed.map(|stage| &stage.name).collect();
    assert_eq!(
        names,
        ["decode", "low-pass filter", "delay-and-sum", "min/max"]
    );
}

#[test]
#[cfg(feature = "serde")]
fn the_example_times_its_stages_only_when_echoes_arrive() {
    let mut example = crate::example::Example::new(
        "compute_stages --size 320x180 --frames 20 --no-overlay --json a.json --screenshot a.png",
    );
    example.succeeds();
    let report: serde_json::Value = serde_json::from_slice(&example.file("a.json")).unwrap();
    let samples = |name: &str| {
        let mut sections = report["sections"].as_array().unwrap().iter();
        sections.find(|section| section["name"] == name).unwrap()["gpu"]["samples"].as_u64()
    };
    let names = [
        "decode",
        "low-pass filter",
        "delay-and-sum",
        "min/max",
        "display",
    ];
    assert_eq!(names.map(samples), [3, 3, 3, 3, 20].map(Some));
    let (_, _, pixels) = example.png("a.png");
    let bottom_rows = &pixels[3 * 320 * 140..];
    assert!(
        bottom_rows.iter().any(|&level| level > 230),
        "the deepest targets are white"
    );
}
