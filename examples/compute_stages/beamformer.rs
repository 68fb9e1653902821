//! The compute stages that turn echoes into an image, each timed as one section.

use std::sync::Arc;

use ash::vk;
use ash_profiler::Profiler;
use gpu_allocator::MemoryLocation::{CpuToGpu, GpuOnly};

use super::phantom::ACQUISITION_SAMPLES;
use super::probe::{ELEMENTS, SAMPLES, SHADER_CONSTANTS, SOURCES};
use super::{Binding, Bindings, Buffer, Gpu, Image, Pipeline, Result};
use crate::shader;

/// The angles across the sector, and the ranges down it.
const IMAGE_SIZE: vk::Extent2D = vk::Extent2D {
    width: 96,
    height: 160,
};

/// A label's colour otherwise comes from its name, and so may be the same as its neighbour's.
const STAGE_COLORS: [[u8; 3]; 4] = [
    [0, 114, 178],
    [204, 121, 167],
    [213, 94, 0],
    [153, 221, 255],
];

struct Stage {
    name: &'static str,
    pipeline: Pipeline,
    bindings: Bindings,
    groups: [u32; 3],
    /// The samples or pixels that it goes through.
    items: u64,
}

pub struct Beamformer {
    stages: [Stage; 4],
    /// The input, which the host writes.
    pub shots: Buffer,
    _between_stages: [Buffer; 2],
    /// The amplitude at each angle and range, in every channel of half floats.
    pub image: Image,
    /// The least and the greatest amplitude.
    pub extremes: Buffer,
}

impl Beamformer {
    pub fn new(gpu: &Arc<Gpu>, profiler: &Profiler) -> Result<Self> {
        use Binding::{StorageBuffer, StorageImage};
        use vk::ImageUsageFlags as Usage;

        let channels = |location| Buffer::new(gpu, 4 * ACQUISITION_SAMPLES, location);
        let (shots, echoes, envelopes) =
            (channels(CpuToGpu)?, channels(GpuOnly)?, channels(GpuOnly)?);
        let usage = Usage::STORAGE | Usage::SAMPLED | Usage::TRANSFER_SRC;
        let image = Image::new(gpu, vk::Format::R16G16B16A16_SFLOAT, IMAGE_SIZE, usage)?;
        let extremes = Buffer::new(gpu, size_of::<[f32; 4]>(), GpuOnly)?;

        let stage = |name, shader, input, output, (groups, items)| -> Result<Stage> {
            let bindings = Bindings::new(gpu, &[input, output])?;
            let pipeline = Pipeline::compute(profiler, name, shader, &bindings, SHADER_CONSTANTS)?;
            Ok(Stage {
                name,
                pipeline,
                bindings,
                groups,
                items,
            })
        };
        let each_sample = [SAMPLES / 64, ELEMENTS, SOURCES].map(|groups| groups as u32);
        let each_sample = (each_sample, (SAMPLES * ELEMENTS * SOURCES) as u64);
        let pixels = u64::from(IMAGE_SIZE.width * IMAGE_SIZE.height);
        let each_pixel = ([IMAGE_SIZE.width / 8, IMAGE_SIZE.height / 8, 1], pixels);
        let stages = [
            stage(
                "decode",
                shader!("ultrasound_decode.comp"),
                StorageBuffer(&shots),
                StorageBuffer(&echoes),
                each_sample,
            )?,
            stage(
                "low-pass filter",
                shader!("ultrasound_low_pass.comp"),
                StorageBuffer(&echoes),
                StorageBuffer(&envelopes),
                each_sample,
            )?,
            stage(
                "delay-and-sum",
                shader!("ultrasound_delay_and_sum.comp"),
                StorageBuffer(&envelopes),
                StorageImage(&image),
                each_pixel,
            )?,
            stage(
                "min/max",
                shader!("ultrasound_min_max.comp"),
                StorageImage(&image),
                StorageBuffer(&extremes),
                ([1; 3], pixels),
            )?,
        ];
        Ok(Self {
            stages,
            shots,
            _between_stages: [echoes, envelopes],
            image,
            extremes,
        })
    }

    /// # Safety
    /// `cmd` is recording, outside a render pass, and the profiler's frame has begun.
    pub unsafe fn record(&self, profiler: &Profiler, cmd: vk::CommandBuffer) {
        let mut section = None;
        for (stage, color) in self.stages.iter().zip(STAGE_COLORS) {
            // Isolated, so that no stage's time holds any of its neighbours' work.
            let options = profiler
                .options()
                .isolated(true)
                .color(color)
                .items(stage.items);
            // SAFETY: the guard ends outside a render pass too, and the bindings were made for this shader.
            unsafe {
                match &mut section {
                    None => section = Some(options.section(cmd, stage.name)),
                    Some(section) => options.next(section, stage.name),
                }
                stage
                    .pipeline
                    .dispatch(cmd, &stage.bindings, &(), stage.groups);
            }
        }
    }
}
