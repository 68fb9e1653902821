//! Buffers and images, with memory from `gpu-allocator`.

use std::sync::Arc;

use ash::{Device, vk};
use bytemuck::Pod;
use gpu_allocator::MemoryLocation;
use gpu_allocator::vulkan::{Allocation, AllocationCreateDesc, AllocationScheme};

use super::{Gpu, Owned, Result};

struct Memory {
    gpu: Arc<Gpu>,
    allocation: Allocation,
}

impl Memory {
    fn new(
        gpu: &Arc<Gpu>,
        requirements: vk::MemoryRequirements,
        location: MemoryLocation,
        linear: bool,
    ) -> Result<Self> {
        let allocation = gpu
            .allocator
            .lock()
            .unwrap()
            .allocate(&AllocationCreateDesc {
                name: "example",
                requirements,
                location,
                linear,
                allocation_scheme: AllocationScheme::GpuAllocatorManaged,
            })?;
        Ok(Self {
            gpu: gpu.clone(),
            allocation,
        })
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        let allocation = std::mem::take(&mut self.allocation);
        let freed = self.gpu.allocator.lock().unwrap().free(allocation);
        freed.expect("it came from this allocator");
    }
}

/// A buffer that serves for storage, uniforms, indices and transfers.
pub struct Buffer {
    pub raw: Owned<vk::Buffer>,
    pub size: usize,
    memory: Memory,
}

impl Buffer {
    pub fn new(gpu: &Arc<Gpu>, size: usize, location: MemoryLocation) -> Result<Self> {
        use vk::BufferUsageFlags as Usage;
        let transfers = Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        let usage = Usage::STORAGE_BUFFER | Usage::UNIFORM_BUFFER | Usage::INDEX_BUFFER | transfers;
        let info = vk::BufferCreateInfo::default()
            .size(size as u64)
            .usage(usage);
        let device = &gpu.device;
        // SAFETY: the info is valid, and the memory fits the buffer's requirements.
        unsafe {
            let raw = gpu.own(device.create_buffer(&info, None)?, Device::destroy_buffer);
            let memory = Memory::new(
                gpu,
                device.get_buffer_memory_requirements(*raw),
                location,
                true,
            )?;
            device.bind_buffer_memory(
                *raw,
                memory.allocation.memory(),
                memory.allocation.offset(),
            )?;
            Ok(Self { raw, size, memory })
        }
    }

    /// A host-visible buffer that holds `data`.
    pub fn with_data<T: Pod>(gpu: &Arc<Gpu>, data: &[T]) -> Result<Self> {
        let mut buffer = Self::new(gpu, size_of_val(data), MemoryLocation::CpuToGpu)?;
        buffer.mapped().copy_from_slice(data);
        Ok(buffer)
    }

    /// The contents of a host-visible buffer that the GPU is not using.
    pub fn mapped<T: Pod>(&mut self) -> &mut [T] {
        let bytes = self
            .memory
            .allocation
            .mapped_slice_mut()
            .expect("a host-visible buffer");
        bytemuck::cast_slice_mut(&mut bytes[..self.size])
    }

    /// # Safety
    /// `cmd` is recording, outside a render pass, and `target` is at least as large.
    pub unsafe fn copy_to(&self, cmd: vk::CommandBuffer, target: &Self) {
        let region = vk::BufferCopy::default().size(self.size as u64);
        // SAFETY: the region fits both buffers, and the copy is outside a render pass.
        unsafe {
            self.raw
                .gpu
                .device
                .cmd_copy_buffer(cmd, *self.raw, *target.raw, &[region])
        };
    }

    /// Copies a colour image in the `GENERAL` layout into this buffer, for the host to read.
    ///
    /// # Safety
    /// `cmd` is recording, outside a render pass; `image` is a transfer source, and fits.
    pub unsafe fn copy_from_image(
        &self,
        cmd: vk::CommandBuffer,
        image: vk::Image,
        extent: vk::Extent2D,
    ) {
        let gpu = &self.raw.gpu;
        let (general, source) = (
            vk::ImageLayout::GENERAL,
            vk::ImageLayout::TRANSFER_SRC_OPTIMAL,
        );
        let color = vk::ImageAspectFlags::COLOR;
        let layers = vk::ImageSubresourceLayers::default()
            .aspect_mask(color)
            .layer_count(1);
        let region = vk::BufferImageCopy::default()
            .image_subresource(layers)
            .image_extent(extent.into());
        // SAFETY: the image fits the buffer, and is in a copy's layout for just the copy.
        unsafe {
            gpu.transition(cmd, image, color, [general, source]);
            gpu.device
                .cmd_copy_image_to_buffer(cmd, image, source, *self.raw, &[region]);
            gpu.transition(cmd, image, color, [source, general]);
            gpu.barrier(cmd);
        }
    }
}

/// A 2D image in the `GENERAL` layout, and its view.
pub struct Image {
    pub view: Owned<vk::ImageView>,
    pub raw: Owned<vk::Image>,
    pub extent: vk::Extent2D,
    _memory: Memory,
}

impl Image {
    pub fn new(
        gpu: &Arc<Gpu>,
        format: vk::Format,
        extent: vk::Extent2D,
        usage: vk::ImageUsageFlags,
    ) -> Result<Self> {
        Self::multisampled(gpu, format, extent, usage, vk::SampleCountFlags::TYPE_1)
    }

    pub fn multisampled(
        gpu: &Arc<Gpu>,
        format: vk::Format,
        extent: vk::Extent2D,
        usage: vk::ImageUsageFlags,
        samples: vk::SampleCountFlags,
    ) -> Result<Self> {
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(format)
            .extent(extent.into())
            .mip_levels(1)
            .array_layers(1)
            .samples(samples)
            .usage(usage);
        let device = &gpu.device;
        // SAFETY: the info is valid, and the image gets fitting memory before it is used.
        unsafe {
            let raw = gpu.own(device.create_image(&info, None)?, Device::destroy_image);
            let requirements = device.get_image_memory_requirements(*raw);
            let memory = Memory::new(gpu, requirements, MemoryLocation::GpuOnly, false)?;
            device.bind_image_memory(
                *raw,
                memory.allocation.memory(),
                memory.allocation.offset(),
            )?;
            let layouts = [vk::ImageLayout::UNDEFINED, vk::ImageLayout::GENERAL];
            gpu.run_once(|cmd| gpu.transition(cmd, *raw, aspect(format), layouts))?;
            let view = gpu.view(*raw, format)?;
            Ok(Self {
                view,
                raw,
                extent,
                _memory: memory,
            })
        }
    }
}

impl Gpu {
    /// # Safety
    /// `image` is a 2D image of this format, with memory, that outlives the view's use.
    pub unsafe fn view(
        self: &Arc<Self>,
        image: vk::Image,
        format: vk::Format,
    ) -> Result<Owned<vk::ImageView>> {
        let info = vk::ImageViewCreateInfo::default()
            .image(image)
            .view_type(vk::ImageViewType::TYPE_2D)
            .format(format)
            .subresource_range(whole_image(aspect(format)));
        // SAFETY: the view has the image's own format, and is destroyed before the device.
        Ok(unsafe {
            self.own(
                self.device.create_image_view(&info, None)?,
                Device::destroy_image_view,
            )
        })
    }
}

fn aspect(format: vk::Format) -> vk::ImageAspectFlags {
    match format {
        vk::Format::D16_UNORM | vk::Format::D32_SFLOAT => vk::ImageAspectFlags::DEPTH,
        _ => vk::ImageAspectFlags::COLOR,
    }
}

pub(super) fn whole_image(aspect: vk::ImageAspectFlags) -> vk::ImageSubresourceRange {
    vk::ImageSubresourceRange::default()
        .aspect_mask(aspect)
        .level_count(1)
        .layer_count(1)
}
