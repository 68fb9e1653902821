//! A window's swapchain.

use std::sync::Arc;

use ash::{Device, khr, vk};
use ash_profiler::Profiler;

use super::{FRAMES_IN_FLIGHT, Gpu, Owned, Result};

pub struct Swapchain {
    pub format: vk::Format,
    pub extent: vk::Extent2D,
    pub images: Vec<vk::Image>,
    /// Whether it no longer fits the surface.
    pub stale: bool,
    raw: vk::SwapchainKHR,
    functions: khr::swapchain::Device,
    /// One for each frame in flight.
    acquired: Vec<Owned<vk::Semaphore>>,
    /// One for each image: only acquiring it again shows that its present has stopped waiting.
    rendered: Vec<Owned<vk::Semaphore>>,
    gpu: Arc<Gpu>,
}

impl Swapchain {
    pub fn new(
        gpu: &Arc<Gpu>,
        surface: vk::SurfaceKHR,
        window_size: vk::Extent2D,
        usage: vk::ImageUsageFlags,
    ) -> Result<Self> {
        let surfaces = khr::surface::Instance::new(&gpu.instance.entry, &gpu.instance);
        let functions = khr::swapchain::Device::new(&gpu.instance, &gpu.device);
        // SAFETY: the surface has no other swapchain, and only what it offers is asked for.
        unsafe {
            let offer =
                surfaces.get_physical_device_surface_capabilities(gpu.physical_device, surface)?;
            let formats =
                surfaces.get_physical_device_surface_formats(gpu.physical_device, surface)?;
            let srgb = [vk::Format::B8G8R8A8_SRGB, vk::Format::R8G8B8A8_SRGB];
            let format = formats
                .iter()
                .find(|offered| srgb.contains(&offered.format))
                .filter(|_| offer.supported_usage_flags.contains(usage))
                .ok_or("the window offers no fitting sRGB format: try --headless")?;
            let (min, max) = (offer.min_image_extent, offer.max_image_extent);
            let extent = vk::Extent2D {
                width: window_size.width.clamp(min.width, max.width),
                height: window_size.height.clamp(min.height, max.height),
            };
            let info = vk::SwapchainCreateInfoKHR::default()
                .surface(surface)
                .min_image_count(offer.min_image_count)
                .image_format(format.format)
                .image_color_space(format.color_space)
                .image_extent(extent)
                .image_array_layers(1)
                .image_usage(usage)
                .pre_transform(offer.current_transform)
                .composite_alpha(vk::CompositeAlphaFlagsKHR::OPAQUE)
                .present_mode(vk::PresentModeKHR::FIFO);
            let raw = functions.create_swapchain(&info, None)?;
            let images = functions.get_swapchain_images(raw)?;
            let semaphore = |_| {
                let semaphore = gpu.device.create_semaphore(&Default::default(), None)?;
                Ok(gpu.own(semaphore, Device::destroy_semaphore))
            };
            Ok(Self {
                format: format.format,
                extent,
                stale: false,
                raw,
                functions,
                acquired: (0..FRAMES_IN_FLIGHT)
                    .map(semaphore)
                    .collect::<Result<_>>()?,
                rendered: (0..images.len()).map(semaphore).collect::<Result<_>>()?,
                images,
                gpu: gpu.clone(),
            })
        }
    }

    /// The index of the next image, or `None` if the swapchain must be made anew first.
    pub fn acquire(&mut self, slot: usize) -> Result<Option<usize>> {
        let (semaphore, no_fence) = (*self.acquired[slot], vk::Fence::null());
        // SAFETY: the last frame of this slot has finished, so its semaphore is free.
        let result = unsafe {
            self.functions
                .acquire_next_image(self.raw, u64::MAX, semaphore, no_fence)
        };
        self.note_staleness(result.map(|(_, suboptimal)| suboptimal))?;
        Ok(result.ok().map(|(image, _)| image as usize))
    }

    /// Submits the frame that draws `image`, and presents it.
    pub fn present(
        &mut self,
        profiler: &Profiler,
        commands: &mut super::Commands,
        slot: usize,
        image: usize,
    ) -> Result {
        let (acquired, rendered) = ([*self.acquired[slot]], [*self.rendered[image]]);
        // The whole frame waits. At a later stage, the first pass to reach that stage would have
        // the wait for the display in its GPU time.
        commands.submit_with(
            vk::SubmitInfo::default()
                .wait_semaphores(&acquired)
                .wait_dst_stage_mask(&[vk::PipelineStageFlags::ALL_COMMANDS])
                .signal_semaphores(&rendered),
        )?;
        let (swapchains, images) = ([self.raw], [image as u32]);
        let info = vk::PresentInfoKHR::default()
            .wait_semaphores(&rendered)
            .swapchains(&swapchains)
            .image_indices(&images);
        let _present = profiler.wait_section("present");
        // SAFETY: the image was acquired, and the frame leaves it in the layout for presenting.
        self.note_staleness(unsafe { self.functions.queue_present(self.gpu.queue, &info) })
    }

    fn note_staleness(&mut self, suboptimal: ash::prelude::VkResult<bool>) -> Result {
        self.stale |= suboptimal == Err(vk::Result::ERROR_OUT_OF_DATE_KHR) || suboptimal?;
        Ok(())
    }
}

impl Drop for Swapchain {
    fn drop(&mut self) {
        // SAFETY: `Screen` waits for the device before it drops this.
        unsafe { self.functions.destroy_swapchain(self.raw, None) };
    }
}
