//! An offscreen target for the overlay, and the picture that comes out of it.

use std::sync::Arc;

use ash::{khr, vk};
use ash_profiler::{Overlay, Profiler};
use gpu_allocator::MemoryLocation;

use crate::vulkan::{Attachments, Buffer, Framebuffer, Gpu, Image, RenderPass};

const DEPTH_FORMAT: vk::Format = vk::Format::D16_UNORM;

#[derive(Clone, Copy, Debug)]
pub struct Kind {
    /// Of four bytes a pixel, red first.
    pub format: vk::Format,
    pub samples: vk::SampleCountFlags,
    pub depth: bool,
    pub dynamic_rendering: bool,
    /// Every channel of the picture under the overlay: 0 or 255.
    pub background: u8,
    pub size: [u32; 2],
}

pub const PLAIN: Kind = Kind {
    format: vk::Format::R8G8B8A8_UNORM,
    samples: vk::SampleCountFlags::TYPE_1,
    depth: false,
    dynamic_rendering: false,
    background: 255,
    size: [640, 480],
};

pub struct Target {
    gpu: Arc<Gpu>,
    kind: Kind,
    pub framebuffer: Framebuffer,
    pub pass: RenderPass,
    color: Image,
    depth: Option<Image>,
    resolved: Option<Image>,
    pixels: Buffer,
}

impl Target {
    pub fn new(gpu: &Arc<Gpu>, kind: Kind) -> Self {
        use vk::ImageUsageFlags as Usage;
        let Kind {
            format,
            samples,
            size: [width, height],
            ..
        } = kind;
        let extent = vk::Extent2D { width, height };
        let image = |format, usage, samples| {
            Image::multisampled(gpu, format, extent, usage, samples).unwrap()
        };
        let readable = Usage::COLOR_ATTACHMENT | Usage::TRANSFER_SRC;
        let color = image(format, readable, samples);
        let depth = kind
            .depth
            .then(|| image(DEPTH_FORMAT, Usage::DEPTH_STENCIL_ATTACHMENT, samples));
        let resolved = (samples != PLAIN.samples).then(|| image(format, readable, PLAIN.samples));

        let attachments = Attachments {
            depth: kind.depth.then_some(DEPTH_FORMAT),
            samples,
            ..Attachments::color(format, vk::AttachmentLoadOp::CLEAR)
        };
        let pass = RenderPass::new(gpu, attachments).unwrap();
        let views: Vec<_> = [&color]
            .into_iter()
            .chain(&depth)
            .chain(&resolved)
            .map(|image| *image.view)
            .collect();
        let framebuffer = pass.framebuffer(&views, extent).unwrap();
        let pixels =
            Buffer::new(gpu, 4 * (width * height) as usize, MemoryLocation::GpuToCpu).unwrap();
        Self {
            gpu: gpu.clone(),
            kind,
            framebuffer,
            pass,
            color,
            depth,
            resolved,
            pixels,
        }
    }

    pub fn overlay(&self, profiler: &Profiler, frames_in_flight: usize) -> Overlay {
        let Self { gpu, kind, .. } = self;
        let builder = Overlay::builder(
            profiler,
            &gpu.instance,
            gpu.physical_device,
            &gpu.device,
            kind.format,
            frames_in_flight,
        );
        let builder = if kind.dynamic_rendering {
            builder.dynamic_rendering(
                self.pass.attachments.depth.unwrap_or_default(),
                vk::Format::UNDEFINED,
            )
        } else {
            builder.render_pass(*self.pass.raw, 0)
        };
        // SAFETY: the builder describes this target.
        unsafe { builder.samples(kind.samples).build() }.unwrap()
    }

    /// Records the background, the overlay as if the target's size were `size`, and a read-back.
    ///
    /// # Safety
    /// `cmd` is recording, outside a render pass, and may be given to the overlay.
    pub unsafe fn record(
        &self,
        cmd: vk::CommandBuffer,
        overlay: &Overlay,
        [width, height]: [u32; 2],
    ) {
        let gpu = &self.gpu;
        let extent = self.framebuffer.extent;
        let level = f32::from(self.kind.background) / 255.0;
        let background = vk::ClearAttachment {
            aspect_mask: vk::ImageAspectFlags::COLOR,
            color_attachment: 0,
            clear_value: vk::ClearValue {
                color: vk::ClearColorValue {
                    float32: [level, level, level, 1.0],
                },
            },
        };
        let everywhere = vk::ClearRect::default().rect(extent.into()).layer_count(1);
        let attachment = |image: &Image| {
            vk::RenderingAttachmentInfo::default()
                .image_view(*image.view)
                .image_layout(vk::ImageLayout::GENERAL)
                .load_op(vk::AttachmentLoadOp::CLEAR)
        };
        // SAFETY: the buffer is recording, and the attachments are those that the overlay was built for.
        unsafe {
            let draw = || {
                gpu.device
                    .cmd_clear_attachments(cmd, &[background], &[everywhere]);
                overlay.draw(cmd, vk::Extent2D { width, height });
            };
            if self.kind.dynamic_rendering {
                let colors = [attachment(&self.color)];
                // Cleared to the near plane, so that a depth test would hide the overlay.
                let depth = self.depth.as_ref().map(attachment).unwrap_or_default();
                let info = vk::RenderingInfo::default()
                    .render_area(extent.into())
                    .layer_count(1)
                    .color_attachments(&colors)
                    .depth_attachment(&depth);
                let rendering = khr::dynamic_rendering::Device::new(&gpu.instance, &gpu.device);
                gpu.barrier(cmd);
                rendering.cmd_begin_rendering(cmd, &info);
                draw();
                rendering.cmd_end_rendering(cmd);
            } else {
                self.pass.record(cmd, &self.framebuffer, draw);
            }
            let finished = self.resolved.as_ref().unwrap_or(&self.color);
            self.pixels.copy_from_image(cmd, *finished.raw, extent);
        }
    }

    /// What the last finished submit drew.
    pub fn picture(&mut self) -> Picture {
        Picture {
            width: self.kind.size[0] as usize,
            background: self.kind.background,
            pixels: self.pixels.mapped().to_vec(),
        }
    }

    pub fn render(&mut self, overlay: &Overlay, size: [u32; 2]) -> Picture {
        // SAFETY: the buffer is new, and is waited for.
        self.gpu
            .run_once(|cmd| unsafe { self.record(cmd, overlay, size) })
            .unwrap();
        self.picture()
    }
}

pub struct Picture {
    width: usize,
    background: u8,
    pub pixels: Vec<[u8; 4]>,
}

impl Picture {
    pub fn rows(&self) -> std::slice::Chunks<'_, [u8; 4]> {
        self.pixels.chunks(self.width)
    }

    /// The x and y of each pixel that is not the background's.
    pub fn changed(&self) -> impl Iterator<Item = [usize; 2]> {
        let untouched = [self.background, self.background, self.background, 255];
        let changed = self
            .pixels
            .iter()
            .enumerate()
            .filter(move |(_, pixel)| **pixel != untouched);
        changed.map(|(index, _)| [index % self.width, index / self.width])
    }

    /// The left, top, right and bottom edges of what has changed.
    pub fn bounds(&self) -> Option<[usize; 4]> {
        let each = self.changed().map(|[x, y]| [x, y, x + 1, y + 1]);
        each.reduce(|a, b| {
            [
                a[0].min(b[0]),
                a[1].min(b[1]),
                a[2].max(b[2]),
                a[3].max(b[3]),
            ]
        })
    }

    /// For each pixel, the greatest difference in any channel.
    pub fn differences(&self, other: &Self) -> impl Iterator<Item = u8> {
        self.pixels
            .iter()
            .zip(&other.pixels)
            .map(|(a, b)| difference(a, b))
    }
}

pub fn difference(first: &[u8], second: &[u8]) -> u8 {
    first
        .iter()
        .zip(second)
        .map(|(a, b)| a.abs_diff(*b))
        .max()
        .unwrap()
}
