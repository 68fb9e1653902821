//! The one buffer on the device that all twins add to, lent out in pieces.

use std::ffi::CStr;
use std::mem::transmute;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use ash::prelude::VkResult;
use ash::vk::{self, AccessFlags as Access, PipelineStageFlags as Stage};
use range_alloc::RangeAllocator;

use crate::device::Device;
use crate::process::lock;

/// It has room for the counters of a thousand calls at once.
const BYTES: u64 = 16 << 20;
const CACHE_LINE: u64 = 128;

pub struct Arena {
    pub buffer: vk::Buffer,
    memory: vk::DeviceMemory,
    pub address: u64,
    free: Mutex<RangeAllocator<u64>>,
}

/// Keep it for as long as the GPU may use it.
pub struct Piece {
    pub arena: Arc<Arena>,
    pub bytes: Range<u64>,
}

impl Arena {
    /// `name` is that of the device's function for a buffer's address.
    pub fn new(device: &Device, name: &CStr) -> VkResult<Arc<Self>> {
        use vk::BufferUsageFlags as Usage;
        let (raw, copies) = (&device.raw, Usage::TRANSFER_SRC | Usage::TRANSFER_DST);
        let usage = Usage::STORAGE_BUFFER | Usage::SHADER_DEVICE_ADDRESS | Usage::INDIRECT_BUFFER;
        let info = vk::BufferCreateInfo::default()
            .size(BYTES)
            .usage(usage | copies);
        let mut arena = Self {
            // SAFETY: the info is valid, as the device has addresses switched on.
            buffer: unsafe { raw.create_buffer(&info, None) }?,
            memory: vk::DeviceMemory::null(),
            address: 0,
            free: Mutex::new(RangeAllocator::new(0..BYTES)),
        };
        // SAFETY: the memory is what the buffer asks for, and the function has the type of its name.
        let mut locate = || unsafe {
            let needs = raw.get_buffer_memory_requirements(arena.buffer);
            let is_allowed = |(index, _): &(u32, _)| needs.memory_type_bits >> index & 1 == 1;
            let mut allowed = (0..)
                .zip(device.memory.memory_types_as_slice())
                .filter(is_allowed);
            let local = vk::MemoryPropertyFlags::DEVICE_LOCAL;
            let local = allowed.find(|(_, it)| it.property_flags.contains(local));
            let mut flags = vk::MemoryAllocateFlagsInfo::default()
                .flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
            let info = vk::MemoryAllocateInfo::default()
                .allocation_size(needs.size)
                .memory_type_index(local.ok_or(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)?.0)
                .push_next(&mut flags);
            arena.memory = raw.allocate_memory(&info, None)?;
            raw.bind_buffer_memory(arena.buffer, arena.memory, 0)?;
            let get: Option<vk::PFN_vkGetBufferDeviceAddress> =
                transmute((device.next_proc_addr)(raw.handle(), name.as_ptr()));
            let info = vk::BufferDeviceAddressInfo::default().buffer(arena.buffer);
            Ok(get.ok_or(vk::Result::ERROR_FEATURE_NOT_PRESENT)?(
                raw.handle(),
                &info,
            ))
        };
        // SAFETY: nothing has used it.
        arena.address = locate().inspect_err(|_: &vk::Result| unsafe { arena.destroy(raw) })?;
        Ok(Arc::new(arena))
    }

    pub fn lend(self: &Arc<Self>, bytes: usize) -> Option<Piece> {
        let bytes = (bytes as u64).next_multiple_of(CACHE_LINE);
        Some(Piece {
            bytes: lock(&self.free).allocate_range(bytes).ok()?,
            arena: self.clone(),
        })
    }

    /// Records transfers that come after all earlier uses of the buffer, and before all later ones.
    ///
    /// # Safety
    /// `cmd` is recording for a queue that can compute, outside a render pass.
    pub unsafe fn transfer(
        &self,
        device: &ash::Device,
        cmd: vk::CommandBuffer,
        work: impl FnOnce(),
    ) {
        let stages = Stage::TRANSFER | Stage::DRAW_INDIRECT | Stage::COMPUTE_SHADER;
        let writes = Access::TRANSFER_WRITE | Access::SHADER_WRITE;
        let reads = Access::TRANSFER_READ | Access::SHADER_READ | Access::INDIRECT_COMMAND_READ;
        let barrier = [vk::BufferMemoryBarrier::default()
            .src_access_mask(writes)
            .dst_access_mask(writes | reads)
            .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .buffer(self.buffer)
            .size(vk::WHOLE_SIZE)];
        // SAFETY: the buffer is ours, and such a queue has those stages.
        let wait = || unsafe {
            device.cmd_pipeline_barrier(
                cmd,
                stages,
                stages,
                Default::default(),
                &[],
                &barrier,
                &[],
            );
        };
        wait();
        work();
        wait();
    }

    /// # Safety
    /// The GPU no longer uses it.
    pub unsafe fn destroy(&self, device: &ash::Device) {
        // SAFETY: both are ours and unused; the memory may be null.
        unsafe {
            device.destroy_buffer(self.buffer, None);
            device.free_memory(self.memory, None);
        }
    }
}

impl Piece {
    /// Its index among the buffer's 32-bit words, which is how a twin finds it.
    pub fn first_word(&self) -> u32 {
        (self.bytes.start / 4) as u32
    }
}

impl Drop for Piece {
    fn drop(&mut self) {
        lock(&self.arena.free).free_range(self.bytes.clone());
    }
}
