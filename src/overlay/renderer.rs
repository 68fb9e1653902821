//! The overlay's Vulkan objects, and its one draw call.

use std::mem::ManuallyDrop;
use std::sync::Arc;

use ash::prelude::VkResult;
use ash::vk;
use gpu_allocator::vulkan::{
    Allocation, AllocationCreateDesc, AllocationScheme, Allocator, AllocatorCreateDesc,
};
use gpu_allocator::{AllocationSizes, MemoryLocation};

use super::layout::Rect;
use super::pipeline::{self, Target};
use super::quads::{Quads, SLOT_BYTES, SlotContents};

/// The smallest that `gpu-allocator` takes. Its default is 64 MiB.
const BLOCK_BYTES: u64 = 4 << 20;
const DESCRIPTOR: vk::DescriptorType = vk::DescriptorType::STORAGE_BUFFER_DYNAMIC;

// No device asks for a coarser dynamic offset.
const _: () = assert!(SLOT_BYTES.is_multiple_of(256));

/// Dropping it calls no Vulkan. A null handle is one that was not created yet.
pub(super) struct Renderer {
    device: Arc<ash::Device>,
    /// Its own `Drop` frees memory, which is too late if the device has gone.
    allocator: ManuallyDrop<Allocator>,
    allocation: Allocation,
    /// Host-visible, with a slot for each frame in flight.
    buffer: vk::Buffer,
    set_layout: vk::DescriptorSetLayout,
    pool: vk::DescriptorPool,
    set: vk::DescriptorSet,
    layout: vk::PipelineLayout,
    pipeline: vk::Pipeline,
    slots: Vec<SlotContents>,
    next_slot: usize,
}

impl Renderer {
    /// # Safety
    ///
    /// The handles belong together, and `target` is valid for them.
    pub unsafe fn new(
        instance: &ash::Instance,
        physical_device: vk::PhysicalDevice,
        device: &ash::Device,
        target: Target,
        frames_in_flight: usize,
    ) -> VkResult<Self> {
        let allocator = Allocator::new(&AllocatorCreateDesc {
            instance: instance.clone(),
            device: device.clone(),
            physical_device,
            debug_settings: Default::default(),
            buffer_device_address: false,
            allocation_sizes: AllocationSizes::new(BLOCK_BYTES, BLOCK_BYTES),
        })
        .map_err(|_| vk::Result::ERROR_INITIALIZATION_FAILED)?;
        let mut renderer = Self {
            device: Arc::new(device.clone()),
            allocator: ManuallyDrop::new(allocator),
            allocation: Allocation::default(),
            buffer: vk::Buffer::null(),
            set_layout: vk::DescriptorSetLayout::null(),
            pool: vk::DescriptorPool::null(),
            set: vk::DescriptorSet::null(),
            layout: vk::PipelineLayout::null(),
            pipeline: vk::Pipeline::null(),
            slots: vec![SlotContents::default(); frames_in_flight],
            next_slot: 0,
        };
        // SAFETY: the target is this device's, and nothing has used the objects yet.
        unsafe {
            match renderer.create_objects(target) {
                Ok(()) => Ok(renderer),
                Err(error) => {
                    renderer.destroy();
                    Err(error)
                }
            }
        }
    }

    /// # Safety
    ///
    /// `target` is valid for the device.
    unsafe fn create_objects(&mut self, target: Target) -> VkResult<()> {
        let device = &self.device;
        let buffer_info = vk::BufferCreateInfo::default()
            .size((self.slots.len() * SLOT_BYTES) as u64)
            .usage(vk::BufferUsageFlags::STORAGE_BUFFER);
        let bindings = [vk::DescriptorSetLayoutBinding::default()
            .descriptor_type(DESCRIPTOR)
            .descriptor_count(1)
            .stage_flags(vk::ShaderStageFlags::VERTEX | vk::ShaderStageFlags::FRAGMENT)];
        let set_layout_info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        let pool_sizes = [vk::DescriptorPoolSize::default()
            .ty(DESCRIPTOR)
            .descriptor_count(1)];
        let pool_info = vk::DescriptorPoolCreateInfo::default()
            .max_sets(1)
            .pool_sizes(&pool_sizes);

        // SAFETY: each call takes only objects that an earlier one made on this device.
        unsafe {
            self.buffer = device.create_buffer(&buffer_info, None)?;
            // A dedicated allocation would be tighter, but needs Vulkan 1.1.
            let allocation = self.allocator.allocate(&AllocationCreateDesc {
                name: "ash-profiler overlay",
                requirements: device.get_buffer_memory_requirements(self.buffer),
                location: MemoryLocation::CpuToGpu,
                linear: true,
                allocation_scheme: AllocationScheme::GpuAllocatorManaged,
            });
            self.allocation = allocation.map_err(|_| vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)?;
            device.bind_buffer_memory(
                self.buffer,
                self.allocation.memory(),
                self.allocation.offset(),
            )?;

            self.set_layout = device.create_descriptor_set_layout(&set_layout_info, None)?;
            self.pool = device.create_descriptor_pool(&pool_info, None)?;
            let set_layouts = [self.set_layout];
            let set_info = vk::DescriptorSetAllocateInfo::default()
                .descriptor_pool(self.pool)
                .set_layouts(&set_layouts);
            self.set = device.allocate_descriptor_sets(&set_info)?[0];
            let slot = [vk::DescriptorBufferInfo::default()
                .buffer(self.buffer)
                .range(SLOT_BYTES as u64)];
            let write = vk::WriteDescriptorSet::default()
                .dst_set(self.set)
                .descriptor_type(DESCRIPTOR)
                .buffer_info(&slot);
            device.update_descriptor_sets(&[write], &[]);

            let layout_info = vk::PipelineLayoutCreateInfo::default().set_layouts(&set_layouts);
            self.layout = device.create_pipeline_layout(&layout_info, None)?;
            self.pipeline = pipeline::create(device, self.layout, target)?;
        }
        Ok(())
    }

    /// Writes `quads` into the next buffer, to be drawn into `area`.
    ///
    /// # Safety
    ///
    /// No pending command buffer uses the next buffer.
    pub unsafe fn prepare(&mut self, area: Rect, quads: &Quads) -> Draw {
        let slot = self.next_slot;
        self.next_slot = (slot + 1) % self.slots.len();
        let offset = slot * SLOT_BYTES;
        let memory = self
            .allocation
            .mapped_slice_mut()
            .expect("the memory is host-visible");
        let vertices = quads.write(&mut memory[offset..][..SLOT_BYTES], &mut self.slots[slot]);

        Draw {
            device: self.device.clone(),
            pipeline: self.pipeline,
            layout: self.layout,
            set: self.set,
            offset: offset as u32,
            area,
            vertices,
        }
    }

    /// # Safety
    ///
    /// The device lives, and no pending command buffer has a draw of the overlay.
    pub unsafe fn destroy(self) {
        let device = &self.device;
        // SAFETY: nothing uses the objects, and destroying a null handle does nothing.
        unsafe {
            device.destroy_pipeline(self.pipeline, None);
            device.destroy_pipeline_layout(self.layout, None);
            device.destroy_descriptor_pool(self.pool, None);
            device.destroy_descriptor_set_layout(self.set_layout, None);
            device.destroy_buffer(self.buffer, None);
        }
        let mut allocator = ManuallyDrop::into_inner(self.allocator);
        allocator
            .free(self.allocation)
            .expect("the allocation is this allocator's");
    }
}

/// The commands of one frame, which are recorded once the overlay's lock is let go.
pub(super) struct Draw {
    device: Arc<ash::Device>,
    pipeline: vk::Pipeline,
    layout: vk::PipelineLayout,
    set: vk::DescriptorSet,
    offset: u32,
    area: Rect,
    vertices: u32,
}

impl Draw {
    /// # Safety
    ///
    /// Its renderer lives, and `cmd` is as [`Overlay::draw`](super::Overlay::draw) asks.
    pub unsafe fn record(self, cmd: vk::CommandBuffer) {
        let area = self.area;
        let viewport = vk::Viewport::default()
            .x(area.x as f32)
            .y(area.y as f32)
            .width(area.width as f32)
            .height(area.height as f32)
            .max_depth(1.0);
        let scissor = vk::Rect2D {
            offset: vk::Offset2D {
                x: area.x,
                y: area.y,
            },
            extent: vk::Extent2D {
                width: area.width as u32,
                height: area.height as u32,
            },
        };
        let (device, graphics) = (&self.device, vk::PipelineBindPoint::GRAPHICS);
        // SAFETY: `cmd` is in the pass that the pipeline was made for. The memory is coherent, so
        // submitting `cmd` makes the quads visible without a barrier.
        unsafe {
            device.cmd_bind_pipeline(cmd, graphics, self.pipeline);
            device.cmd_bind_descriptor_sets(
                cmd,
                graphics,
                self.layout,
                0,
                &[self.set],
                &[self.offset],
            );
            device.cmd_set_viewport(cmd, 0, &[viewport]);
            device.cmd_set_scissor(cmd, 0, &[scissor]);
            device.cmd_draw(cmd, self.vertices, 1, 0, 0);
        }
    }
}
