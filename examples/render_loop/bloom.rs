//! The post chain: bloom in compute shaders, and the tone map that puts it on the screen.

use std::sync::Arc;

use ash::vk;
use glam::Vec2;

use crate::common::{
    Binding, Bindings, Context, Gpu, Graphics, Image, Owned, Pipeline, RenderPass, Result,
    linear_sampler,
};
use crate::shader;

/// The bloom's images are this many times smaller than the picture.
const SHRINK: u32 = 6;

struct Targets {
    extract: Bindings,
    horizontal: Bindings,
    vertical: Bindings,
    tone_map: Bindings,
    groups: [u32; 3],
    _images: [Image; 2],
    _sampler: Owned<vk::Sampler>,
}

impl Targets {
    fn new(gpu: &Arc<Gpu>, picture: &Image) -> Result<Self> {
        let [width, height] =
            [picture.extent.width, picture.extent.height].map(|side| side.div_ceil(SHRINK));
        let usage = vk::ImageUsageFlags::STORAGE | vk::ImageUsageFlags::SAMPLED;
        let image = || {
            Image::new(
                gpu,
                vk::Format::R8G8B8A8_UNORM,
                vk::Extent2D { width, height },
                usage,
            )
        };
        let (bloom, scratch) = (image()?, image()?);
        let sampler = linear_sampler(gpu, None)?;
        let sampled = |image| Binding::Sampled(image, *sampler);
        let step = |from, to| Bindings::new(gpu, &[sampled(from), Binding::StorageImage(to)]);
        Ok(Self {
            extract: step(picture, &bloom)?,
            horizontal: step(&bloom, &scratch)?,
            vertical: step(&scratch, &bloom)?,
            tone_map: Bindings::new(gpu, &[sampled(picture), sampled(&bloom)])?,
            groups: [width.div_ceil(8), height.div_ceil(8), 1],
            _images: [bloom, scratch],
            _sampler: sampler,
        })
    }
}

pub struct Bloom {
    targets: Targets,
    extract: Pipeline,
    blur: Pipeline,
    tone_map: Pipeline,
}

impl Bloom {
    pub fn new(
        Context { gpu, profiler, .. }: &Context,
        screen: &RenderPass,
        picture: &Image,
    ) -> Result<Self> {
        let targets = Targets::new(gpu, picture)?;
        let compute =
            |name, shader| Pipeline::compute(profiler, name, shader, &targets.extract, &[]);
        let tone_map = Graphics {
            vertex: shader!("fullscreen.vert"),
            fragment: Some(shader!("tone_map.frag")),
            pass: screen,
            bindings: &targets.tone_map,
            constants: &[],
        };
        Ok(Self {
            extract: compute("bloom extract", shader!("bloom_extract.comp"))?,
            blur: compute("bloom blur", shader!("bloom_blur.comp"))?,
            tone_map: Pipeline::graphics(profiler, "tone map", tone_map)?,
            targets,
        })
    }

    pub fn resize(&mut self, gpu: &Arc<Gpu>, picture: &Image) -> Result {
        self.targets = Targets::new(gpu, picture)?;
        Ok(())
    }

    /// # Safety
    /// `cmd` is recording, outside a render pass.
    pub unsafe fn extract(&self, cmd: vk::CommandBuffer) {
        // SAFETY: the buffer is recording outside a render pass, and the bindings were made for this shader.
        unsafe {
            self.extract
                .dispatch(cmd, &self.targets.extract, &(), self.targets.groups)
        };
    }

    /// # Safety
    /// `cmd` is recording, outside a render pass.
    pub unsafe fn blur_horizontally(&self, cmd: vk::CommandBuffer) {
        // SAFETY: the buffer is recording outside a render pass, and the bindings were made for this shader.
        unsafe {
            self.blur
                .dispatch(cmd, &self.targets.horizontal, &Vec2::X, self.targets.groups)
        };
    }

    /// # Safety
    /// `cmd` is recording, outside a render pass.
    pub unsafe fn blur_vertically(&self, cmd: vk::CommandBuffer) {
        // SAFETY: the buffer is recording outside a render pass, and the bindings were made for this shader.
        unsafe {
            self.blur
                .dispatch(cmd, &self.targets.vertical, &Vec2::Y, self.targets.groups)
        };
    }

    /// # Safety
    /// `cmd` is recording, inside the screen's render pass.
    pub unsafe fn tone_map(&self, cmd: vk::CommandBuffer) {
        // SAFETY: the pipeline was made for the screen's pass, and the bindings for its shader.
        unsafe {
            self.tone_map
                .draw_fullscreen(cmd, &self.targets.tone_map, &())
        };
    }
}
