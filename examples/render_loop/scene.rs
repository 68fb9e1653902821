//! The passes that draw the island: sky, shadows, reflection and the main view.

use std::rc::Rc;
use std::sync::Arc;

use ash::vk;
use ash::vk::ImageUsageFlags as Usage;
use ash_profiler::Profiler;
use glam::camera::rh::{proj::vulkan::perspective, view::look_at_mat4};
use glam::{Mat4, Vec3, vec3};

use crate::common::{
    Attachments, Binding, Bindings, Context, FRAMES_IN_FLIGHT, Framebuffer, Gpu, Graphics, Image,
    Owned, Pipeline, RenderPass, Result, linear_sampler,
};
use crate::island::Island;
use crate::shader;

pub const CASCADES: u32 = 3;
const CASCADE_SIDE: u32 = 512;
const SKY_SIZE: vk::Extent2D = vk::Extent2D {
    width: 640,
    height: 192,
};
const COLOR: vk::Format = vk::Format::R8G8B8A8_UNORM;
const DEPTH: vk::Format = vk::Format::D16_UNORM;

/// The push constants of the pillar and sea shaders.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Camera {
    matrix: Mat4,
    eye: Vec3,
    seconds: f32,
}

impl Camera {
    pub fn at(seconds: f32, extent: vk::Extent2D) -> Self {
        let sway = 0.22 * (seconds * 0.21).sin();
        let eye = vec3(
            23.0 * sway.sin(),
            3.7 + 0.6 * (seconds * 0.33).sin(),
            23.0 * sway.cos(),
        );
        let view = look_at_mat4(eye, vec3(-2.2, 1.7, 0.0), Vec3::Y);
        let lens = perspective(0.7, extent.width as f32 / extent.height as f32, 5.0, 120.0);
        Self {
            matrix: lens * view,
            eye,
            seconds,
        }
    }

    /// Sees the world mirrored in the sea. The picture is upside down, which keeps the winding.
    fn mirrored(self) -> Self {
        let flip = Mat4::from_scale(vec3(1.0, -1.0, 1.0));
        Self {
            matrix: flip * self.matrix * flip,
            ..self
        }
    }
}

/// A render pass and the images that it draws to.
struct Layer {
    pass: RenderPass,
    framebuffer: Framebuffer,
    /// The colour image, if it has one, and then the depth image.
    images: Vec<Image>,
}

impl Layer {
    fn new(gpu: &Arc<Gpu>, color: Option<vk::Format>, width: u32, height: u32) -> Result<Self> {
        let extent = vk::Extent2D { width, height };
        let cleared = Attachments::color(COLOR, vk::AttachmentLoadOp::CLEAR);
        let pass = RenderPass::new(
            gpu,
            Attachments {
                color,
                depth: Some(DEPTH),
                ..cleared
            },
        )?;
        let image = |format, usage| Image::new(gpu, format, extent, usage | Usage::SAMPLED);
        let mut images = Vec::new();
        if let Some(format) = color {
            images.push(image(format, Usage::COLOR_ATTACHMENT)?);
        }
        images.push(image(DEPTH, Usage::DEPTH_STENCIL_ATTACHMENT)?);
        let views: Vec<_> = images.iter().map(|image| *image.view).collect();
        Ok(Self {
            framebuffer: pass.framebuffer(&views, extent)?,
            pass,
            images,
        })
    }
}

/// The images of the passes, and the one descriptor set through which all draws read.
struct Targets {
    shadows: Layer,
    reflection: Layer,
    main: Layer,
    bindings: Bindings,
    _samplers: [Owned<vk::Sampler>; 2],
}

impl Targets {
    fn new(island: &Island, sky: &Image, extent: vk::Extent2D) -> Result<Self> {
        let gpu = &sky.raw.gpu;
        let vk::Extent2D { width, height } = extent;
        let shadows = Layer::new(gpu, None, CASCADES * CASCADE_SIDE, CASCADE_SIDE)?;
        let reflection = Layer::new(gpu, Some(COLOR), width.div_ceil(2), height.div_ceil(2))?;
        let main = Layer::new(gpu, Some(COLOR), width, height)?;
        let linear = linear_sampler(gpu, None)?;
        let compare = linear_sampler(gpu, Some(vk::CompareOp::LESS_OR_EQUAL))?;
        let bindings = [
            Binding::StorageBuffer(&island.pillars),
            Binding::Sampled(&shadows.images[0], *compare),
            Binding::Sampled(sky, *linear),
            Binding::Sampled(&reflection.images[0], *linear),
        ];
        let bindings = Bindings::new(gpu, &bindings)?;
        Ok(Self {
            shadows,
            reflection,
            main,
            bindings,
            _samplers: [linear, compare],
        })
    }

    fn pillar_pipeline(
        &self,
        profiler: &Profiler,
        name: &str,
        layer: &Layer,
        variant: u32,
    ) -> Result<Pipeline> {
        let graphics = Graphics {
            vertex: shader!("pillar.vert"),
            fragment: Some(shader!("pillar.frag")),
            pass: &layer.pass,
            bindings: &self.bindings,
            constants: &[variant],
        };
        Pipeline::graphics(profiler, name, graphics)
    }
}

pub struct Scene {
    targets: Targets,
    sky: Image,
    sky_bindings: Bindings,
    paint_sky: Pipeline,
    shadows: Pipeline,
    reflection: Pipeline,
    sea: Pipeline,
    pillars: Rc<Pipeline>,
    /// Keeps a replaced variant alive for the frames that still use it.
    pillars_in_flight: [Option<Rc<Pipeline>>; FRAMES_IN_FLIGHT],
}

impl Scene {
    pub fn new(
        Context { gpu, profiler, .. }: &Context,
        island: &Island,
        extent: vk::Extent2D,
    ) -> Result<Self> {
        let sky = Image::new(gpu, COLOR, SKY_SIZE, Usage::STORAGE | Usage::SAMPLED)?;
        let sky_bindings = Bindings::new(gpu, &[Binding::StorageImage(&sky)])?;
        let targets = Targets::new(island, &sky, extent)?;
        let graphics = |name, vertex, fragment, layer: &Layer| {
            let (pass, bindings) = (&layer.pass, &targets.bindings);
            Pipeline::graphics(
                profiler,
                name,
                Graphics {
                    vertex,
                    fragment,
                    pass,
                    bindings,
                    constants: &[],
                },
            )
        };
        Ok(Self {
            paint_sky: Pipeline::compute(profiler, "sky", shader!("sky.comp"), &sky_bindings, &[])?,
            shadows: graphics("shadows", shader!("shadow.vert"), None, &targets.shadows)?,
            sea: graphics(
                "sea",
                shader!("fullscreen.vert"),
                Some(shader!("sea.frag")),
                &targets.main,
            )?,
            reflection: targets.pillar_pipeline(profiler, "reflection", &targets.reflection, 0)?,
            pillars: targets
                .pillar_pipeline(profiler, "pillars", &targets.main, 0)?
                .into(),
            pillars_in_flight: Default::default(),
            targets,
            sky,
            sky_bindings,
        })
    }

    pub fn resize(&mut self, island: &Island, extent: vk::Extent2D) -> Result {
        self.targets = Targets::new(island, &self.sky, extent)?;
        Ok(())
    }

    pub fn picture(&self) -> &Image {
        &self.targets.main.images[0]
    }

    pub fn compile_variant(&mut self, profiler: &Profiler, variant: u32) -> Result {
        let name = format!("pillars, variant {variant}");
        self.pillars = self
            .targets
            .pillar_pipeline(profiler, &name, &self.targets.main, variant)?
            .into();
        Ok(())
    }

    pub fn hold_variant(&mut self, slot: usize) {
        self.pillars_in_flight[slot] = Some(self.pillars.clone());
    }

    /// # Safety
    /// `cmd` is recording, outside a render pass.
    pub unsafe fn paint_sky(&self, cmd: vk::CommandBuffer, seconds: f32) {
        let groups = [SKY_SIZE.width / 8, SKY_SIZE.height / 8, 1];
        // SAFETY: the buffer is recording outside a render pass, and the bindings were made for this shader.
        unsafe {
            self.paint_sky
                .dispatch(cmd, &self.sky_bindings, &seconds, groups)
        };
    }

    /// # Safety
    /// `cmd` is recording, outside a render pass, and `cascade` is below [`CASCADES`].
    /// `extra_pillars` is at most 100.
    pub unsafe fn draw_shadows(
        &self,
        cmd: vk::CommandBuffer,
        island: &Island,
        cascade: u32,
        extra_pillars: u32,
    ) {
        let Targets {
            shadows, bindings, ..
        } = &self.targets;
        let area = vk::Rect2D {
            offset: vk::Offset2D {
                x: (cascade * CASCADE_SIDE) as i32,
                y: 0,
            },
            extent: vk::Extent2D {
                width: CASCADE_SIDE,
                height: CASCADE_SIDE,
            },
        };
        // SAFETY: each cascade's area lies in the shadow map, and the pipeline was made for this pass.
        unsafe {
            shadows
                .pass
                .record_area(cmd, &shadows.framebuffer, area, || {
                    self.shadows.bind(cmd, bindings, &(cascade as f32));
                    island.draw(cmd);
                    if extra_pillars > 0 {
                        island.draw_part(cmd, extra_pillars);
                    }
                });
        }
    }

    /// # Safety
    /// `cmd` is recording, outside a render pass.
    pub unsafe fn draw_reflection(&self, cmd: vk::CommandBuffer, island: &Island, camera: Camera) {
        let Targets {
            reflection,
            bindings,
            ..
        } = &self.targets;
        // SAFETY: the framebuffer and the pipeline were made for this pass.
        unsafe {
            reflection.pass.record(cmd, &reflection.framebuffer, || {
                self.reflection.bind(cmd, bindings, &camera.mirrored());
                island.draw(cmd);
            });
        }
    }

    /// # Safety
    /// `cmd` is recording, outside a render pass.
    pub unsafe fn draw_main_view(&self, cmd: vk::CommandBuffer, island: &Island, camera: Camera) {
        let Targets { main, bindings, .. } = &self.targets;
        let inverse = Camera {
            matrix: camera.matrix.inverse(),
            ..camera
        };
        // SAFETY: the framebuffer and both pipelines were made for this pass.
        unsafe {
            main.pass.record(cmd, &main.framebuffer, || {
                self.pillars.bind(cmd, bindings, &camera);
                island.draw(cmd);
                self.sea.draw_fullscreen(cmd, bindings, &inverse);
            });
        }
    }
}
