//! The geometry: hexagonal pillars, uploaded once and moved by a compute shader.

use ash::vk;
use glam::{Vec2, vec2};
use gpu_allocator::MemoryLocation;

use crate::common::{Binding, Bindings, Buffer, Context, Pipeline, Result};
use crate::shader;

/// The centre, radius and height of each hill.
const HILLS: [(Vec2, f32, f32); 7] = [
    (vec2(0.8, -1.0), 5.8, 8.2),
    (vec2(3.0, 2.0), 5.2, 2.6),
    (vec2(-5.0, 0.0), 4.6, 3.8),
    (vec2(6.8, 7.5), 1.9, 1.2),
    (vec2(-7.5, 8.0), 2.4, 1.0),
    (vec2(-21.0, -22.0), 4.5, 5.5),
    (vec2(25.0, -26.0), 3.2, 3.6),
];

/// As in `island.glsl`.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
struct Pillar {
    center: Vec2,
    height: f32,
    glow: f32,
}

pub struct Island {
    /// Where the pillars are in this frame.
    pub pillars: Buffer,
    count: u32,
    indices: Buffer,
    _at_rest: Buffer,
    animate: Pipeline,
    bindings: Bindings,
}

impl Island {
    pub fn upload(Context { gpu, profiler, .. }: &Context) -> Result<Self> {
        let layout = lay_out_pillars();
        let staged_pillars = Buffer::with_data(gpu, &layout)?;
        let staged_indices = Buffer::with_data(gpu, &pillar_indices())?;
        let at_rest = Buffer::new(gpu, staged_pillars.size, MemoryLocation::GpuOnly)?;
        let indices = Buffer::new(gpu, staged_indices.size, MemoryLocation::GpuOnly)?;
        let bytes = (staged_pillars.size + staged_indices.size) as u64;
        // SAFETY: `cmd` is recording until after the guard drops, and the sizes match.
        gpu.run_once(|cmd| unsafe {
            let _upload = profiler
                .options()
                .bytes(bytes)
                .single_shot(cmd, "upload island");
            staged_pillars.copy_to(cmd, &at_rest);
            staged_indices.copy_to(cmd, &indices);
        })?;

        let pillars = Buffer::new(gpu, at_rest.size, MemoryLocation::GpuOnly)?;
        let bindings = Bindings::new(gpu, &[&at_rest, &pillars].map(Binding::StorageBuffer))?;
        let animate =
            Pipeline::compute(profiler, "animate", shader!("animate.comp"), &bindings, &[])?;
        Ok(Self {
            pillars,
            count: layout.len() as u32,
            indices,
            _at_rest: at_rest,
            animate,
            bindings,
        })
    }

    /// # Safety
    /// `cmd` is recording, outside a render pass.
    pub unsafe fn animate(&self, cmd: vk::CommandBuffer, seconds: f32) {
        // SAFETY: the buffer is recording outside a render pass, and the bindings were made for this shader.
        unsafe {
            self.animate.dispatch(
                cmd,
                &self.bindings,
                &seconds,
                [self.count.div_ceil(64), 1, 1],
            )
        };
    }

    /// # Safety
    /// `cmd` is in a render pass, with a pipeline bound that draws pillars.
    pub unsafe fn draw(&self, cmd: vk::CommandBuffer) {
        // SAFETY: it is in a render pass, with the pipeline bound.
        unsafe { self.draw_part(cmd, self.count) };
    }

    /// Draws up to this many of the pillars, from the middle of the island.
    ///
    /// # Safety
    /// As for [`draw`](Self::draw).
    pub unsafe fn draw_part(&self, cmd: vk::CommandBuffer, most: u32) {
        let count = self.count.min(most);
        let device = &self.indices.raw.gpu.device;
        let index_count = (self.indices.size / size_of::<u16>()) as u32;
        // SAFETY: the indices fill their buffer, and the instances are among the pillars.
        unsafe {
            device.cmd_bind_index_buffer(cmd, *self.indices.raw, 0, vk::IndexType::UINT16);
            device.cmd_draw_indexed(cmd, index_count, count, 0, 0, (self.count - count) / 2);
        }
    }
}

/// The cells of a honeycomb that some hill covers, nearest to the camera first.
fn lay_out_pillars() -> Vec<Pillar> {
    let cells = (-40..20)
        .rev()
        .flat_map(|row| (-40..40).map(move |column| (column, row)));
    let pillar = |(column, row): (i32, i32)| {
        let center = vec2(
            column as f32 * 0.75,
            (row as f32 + (column & 1) as f32 / 2.0) * 0.866,
        );
        let random = |salt: f32| {
            ((center.dot(vec2(17.3, 41.9)) + salt).sin() * 917.0)
                .abs()
                .fract()
        };
        let rise = |(middle, radius, height): (Vec2, f32, f32)| {
            let inland = 1.0 - center.distance(middle) / radius - 0.18 * random(0.0);
            (inland > 0.0).then(|| height * inland.powf(1.5))
        };
        let height = HILLS.into_iter().filter_map(rise).reduce(f32::max)?;
        let glow = if random(1.0) < 0.11 { 1.0 } else { 0.0 };
        Some(Pillar {
            center,
            height: 0.1 + height * (0.85 + 0.4 * random(2.0)),
            glow,
        })
    };
    cells.filter_map(pillar).collect()
}

/// The top and the six sides of a pillar, in the vertex order of `island.glsl`.
fn pillar_indices() -> Vec<u16> {
    let top = (7..11).flat_map(|corner| [6, corner, corner + 1]);
    let sides = (0..6).flat_map(|foot| {
        let next = (foot + 1) % 6;
        [foot, next, next + 6, foot, next + 6, foot + 6]
    });
    top.chain(sides).collect()
}
