//! The images that frames end up in: a swapchain's, or an offscreen one.

use std::io::BufWriter;
use std::path::Path;
use std::sync::Arc;

use ash::vk;
use ash_profiler::Profiler;
use gpu_allocator::MemoryLocation;

use super::swapchain::Swapchain;
use super::{Attachments, Buffer, Commands, Framebuffer, Gpu, Image, Owned, RenderPass, Result};

pub struct Screen {
    /// The size that was asked for, which a surface may not have granted.
    size: vk::Extent2D,
    pub extent: vk::Extent2D,
    pub format: vk::Format,
    /// Draws over whatever the image holds.
    pub pass: RenderPass,
    pub targets: Vec<Target>,
    backing: Backing,
    /// Receives the frame for a screenshot.
    pixels: Option<Buffer>,
    gpu: Arc<Gpu>,
}

pub struct Target {
    pub framebuffer: Framebuffer,
    _view: Owned<vk::ImageView>,
    image: vk::Image,
}

enum Backing {
    Swapchain(Swapchain),
    Offscreen(Image),
}

impl Screen {
    pub fn new(
        gpu: &Arc<Gpu>,
        surface: Option<vk::SurfaceKHR>,
        size: vk::Extent2D,
        screenshot: bool,
    ) -> Result<Self> {
        let mut usage = vk::ImageUsageFlags::COLOR_ATTACHMENT;
        if screenshot {
            usage |= vk::ImageUsageFlags::TRANSFER_SRC;
        }
        let (format, extent, images, backing) = if let Some(surface) = surface {
            let chain = Swapchain::new(gpu, surface, size, usage)?;
            (
                chain.format,
                chain.extent,
                chain.images.clone(),
                Backing::Swapchain(chain),
            )
        } else {
            let format = vk::Format::B8G8R8A8_SRGB;
            let image = Image::new(gpu, format, size, usage)?;
            (format, size, vec![*image.raw], Backing::Offscreen(image))
        };
        let pass = RenderPass::new(gpu, Attachments::color(format, vk::AttachmentLoadOp::LOAD))?;
        let target = |image| {
            // SAFETY: the image is of this format, and `backing` drops after the view.
            let view = unsafe { gpu.view(image, format)? };
            Ok(Target {
                framebuffer: pass.framebuffer(&[*view], extent)?,
                _view: view,
                image,
            })
        };
        let targets = images.into_iter().map(target).collect::<Result<_>>()?;
        let bytes = 4 * extent.width as usize * extent.height as usize;
        let pixels = screenshot
            .then(|| Buffer::new(gpu, bytes, MemoryLocation::GpuToCpu))
            .transpose()?;
        Ok(Self {
            size,
            extent,
            format,
            pass,
            targets,
            backing,
            pixels,
            gpu: gpu.clone(),
        })
    }

    pub fn fits(&self, size: vk::Extent2D) -> bool {
        self.size == size && !matches!(&self.backing, Backing::Swapchain(chain) if chain.stale)
    }

    /// The index of the next frame's target, or `None` if the screen must be made anew first.
    pub fn acquire(&mut self, slot: usize) -> Result<Option<usize>> {
        match &mut self.backing {
            Backing::Swapchain(chain) => chain.acquire(slot),
            Backing::Offscreen(_) => Ok(Some(0)),
        }
    }

    /// Makes an acquired target ready to be drawn to.
    ///
    /// # Safety
    /// `cmd` is recording, outside a render pass.
    pub unsafe fn prepare(&self, cmd: vk::CommandBuffer, target: usize) {
        let layouts = [vk::ImageLayout::UNDEFINED, vk::ImageLayout::GENERAL];
        // SAFETY: the buffer is recording outside a render pass, and any image may leave `UNDEFINED`.
        unsafe {
            self.gpu.transition(
                cmd,
                self.targets[target].image,
                vk::ImageAspectFlags::COLOR,
                layouts,
            )
        };
    }

    /// Ends and submits the frame that drew `target`. The `last` one is kept for the screenshot.
    ///
    /// # Safety
    /// `commands` is recording, outside a render pass, and has prepared `target`.
    pub unsafe fn submit(
        &mut self,
        profiler: &Profiler,
        commands: &mut Commands,
        slot: usize,
        target: usize,
        last: bool,
    ) -> Result {
        let (cmd, image) = (commands.cmd, self.targets[target].image);
        if last && let Some(pixels) = &self.pixels {
            // SAFETY: the frame left the image in `GENERAL`, and the buffer was made for its size.
            unsafe { pixels.copy_from_image(cmd, image, self.extent) };
        }
        let Backing::Swapchain(chain) = &mut self.backing else {
            commands.end()?;
            return commands.submit();
        };
        let layouts = [vk::ImageLayout::GENERAL, vk::ImageLayout::PRESENT_SRC_KHR];
        // SAFETY: the frame has ended its passes, and left the image in `GENERAL`.
        unsafe {
            self.gpu
                .transition(cmd, image, vk::ImageAspectFlags::COLOR, layouts)
        };
        commands.end()?;
        chain.present(profiler, commands, slot, target)
    }

    /// Saves the last frame, which must have finished, as a PNG.
    pub fn save(&mut self, path: &Path) -> Result {
        let pixels = self
            .pixels
            .as_mut()
            .ok_or("no screenshot was taken")?
            .mapped::<[u8; 4]>();
        let [red, blue] = if self.format == vk::Format::B8G8R8A8_SRGB {
            [2, 0]
        } else {
            [0, 2]
        };
        let rgb: Vec<u8> = pixels
            .iter()
            .flat_map(|pixel| [pixel[red], pixel[1], pixel[blue]])
            .collect();
        let file = BufWriter::new(std::fs::File::create(path)?);
        let mut encoder = png::Encoder::new(file, self.extent.width, self.extent.height);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&rgb)?;
        Ok(writer.finish()?)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        // It fails only if the device is lost, and then nothing is running.
        let _ = self.gpu.wait_idle();
    }
}
