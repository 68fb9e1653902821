//! Checks what the overlay will be drawn into, and creates it.

use ash::vk;

use super::Overlay;
use super::painter::Painter;
use super::pipeline::{Pass, Target};
use super::renderer::Renderer;
use crate::Profiler;

/// Keeps every slot's offset far inside 32 bits, and catches an argument in the wrong place.
const MAX_FRAMES_IN_FLIGHT: usize = 1024;

/// Why [`OverlayBuilder::build`] failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum OverlayError {
    /// The builder was not told where the overlay is drawn.
    #[error(
        "the overlay has no pass to draw in: call `render_pass` with a render pass that is not \
         null, or `dynamic_rendering`, before `build`"
    )]
    NoPass,
    /// The number of frames in flight is out of range.
    #[error(
        "the overlay cannot have {0} frames in flight: give the number of frames that are recorded \
         or running at once, from 1 to {MAX_FRAMES_IN_FLIGHT}"
    )]
    FramesInFlight(usize),
    /// The device cannot blend into the colour format.
    #[error(
        "the device cannot blend into a colour attachment of format {0:?}: draw the overlay into \
         one with a UNORM, sRGB or float format, such as the swapchain's"
    )]
    ColorFormat(vk::Format),
    /// The sample count is not exactly one that the device supports.
    #[error(
        "the overlay cannot draw with the sample count {0:?}: give the colour attachment's own, \
         which is a single flag that the device supports"
    )]
    Samples(vk::SampleCountFlags),
    /// Vulkan could not create one of the overlay's objects.
    #[error("the overlay's Vulkan objects could not be created: {0}")]
    Vulkan(vk::Result),
}

/// Describes what an [`Overlay`] is drawn into. It needs either [`render_pass`](Self::render_pass)
/// or [`dynamic_rendering`](Self::dynamic_rendering).
#[must_use]
pub struct OverlayBuilder<'a> {
    profiler: &'a Profiler,
    instance: &'a ash::Instance,
    physical_device: vk::PhysicalDevice,
    device: &'a ash::Device,
    color_format: vk::Format,
    frames_in_flight: usize,
    pass: Option<Pass>,
    samples: vk::SampleCountFlags,
}

impl Overlay {
    /// Starts an overlay that shows `profiler` in a colour attachment of `color_format`.
    ///
    /// `frames_in_flight` is the greatest number of frames that are being recorded or are pending
    /// at once. More does no harm, and each takes under 1 MiB.
    pub fn builder<'a>(
        profiler: &'a Profiler,
        instance: &'a ash::Instance,
        physical_device: vk::PhysicalDevice,
        device: &'a ash::Device,
        color_format: vk::Format,
        frames_in_flight: usize,
    ) -> OverlayBuilder<'a> {
        OverlayBuilder {
            profiler,
            instance,
            physical_device,
            device,
            color_format,
            frames_in_flight,
            pass: None,
            samples: vk::SampleCountFlags::TYPE_1,
        }
    }
}

impl OverlayBuilder<'_> {
    /// Draws in this subpass of `render_pass`, or of any render pass that is compatible with it.
    pub fn render_pass(mut self, render_pass: vk::RenderPass, subpass: u32) -> Self {
        self.pass = (render_pass != vk::RenderPass::null()).then_some(Pass::RenderPass {
            render_pass,
            subpass,
        });
        self
    }

    /// Draws between `cmd_begin_rendering` and `cmd_end_rendering`, with a view mask of 0. Give
    /// [`vk::Format::UNDEFINED`] for an attachment that the rendering doesn't have.
    pub fn dynamic_rendering(
        mut self,
        depth_format: vk::Format,
        stencil_format: vk::Format,
    ) -> Self {
        self.pass = Some(Pass::DynamicRendering {
            depth_format,
            stencil_format,
        });
        self
    }

    /// The colour attachment's sample count. The default is 1.
    pub fn samples(mut self, samples: vk::SampleCountFlags) -> Self {
        self.samples = samples;
        self
    }

    /// Creates the overlay's pipeline and buffer. It submits nothing. Without the feature `enabled`
    /// it checks its arguments and creates nothing.
    ///
    /// # Errors
    ///
    /// See [`OverlayError`]. Nothing is left to destroy after an error.
    ///
    /// # Safety
    ///
    /// - The device was created from this instance and physical device.
    /// - The subpass or rendering has exactly one colour attachment, and the formats and sample
    ///   count that were given.
    /// - For dynamic rendering, the device has the feature `dynamicRendering` switched on.
    pub unsafe fn build(self) -> Result<Overlay, OverlayError> {
        let Self {
            instance,
            physical_device,
            color_format,
            samples,
            frames_in_flight,
            ..
        } = self;
        let pass = self.pass.ok_or(OverlayError::NoPass)?;
        if !(1..=MAX_FRAMES_IN_FLIGHT).contains(&frames_in_flight) {
            return Err(OverlayError::FramesInFlight(frames_in_flight));
        }
        // SAFETY: the physical device is the instance's.
        let (format, limits) = unsafe {
            (
                instance.get_physical_device_format_properties(physical_device, color_format),
                instance
                    .get_physical_device_properties(physical_device)
                    .limits,
            )
        };
        let features = format.optimal_tiling_features | format.linear_tiling_features;
        if !features.contains(vk::FormatFeatureFlags::COLOR_ATTACHMENT_BLEND) {
            return Err(OverlayError::ColorFormat(color_format));
        }
        if !samples.as_raw().is_power_of_two()
            || !limits.framebuffer_color_sample_counts.contains(samples)
        {
            return Err(OverlayError::Samples(samples));
        }

        let target = Target {
            pass,
            color_format,
            samples,
        };
        let renderer = crate::ENABLED
            // SAFETY: the handles are alive and belong together, and the format and samples were checked.
            .then(|| unsafe {
                Renderer::new(
                    instance,
                    physical_device,
                    self.device,
                    target,
                    frames_in_flight,
                )
            })
            .transpose()
            .map_err(OverlayError::Vulkan)?;
        Ok(Overlay::new(renderer.map(|renderer| {
            Painter::new(self.profiler.clone(), renderer)
        })))
    }
}
