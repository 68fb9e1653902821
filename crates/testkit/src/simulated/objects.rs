//! The objects that no queue is needed for: memory, buffers, fences, and those with no contents.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use ash::prelude::VkResult;
use ash::vk::{self, Handle};

use super::parts::Object;
use super::rules::Rule;
use super::state::State;

/// The other memory type is the device's own.
pub const HOST_VISIBLE_TYPE: u32 = 1;

impl State {
    /// As real drivers do, it hands out the handles of destroyed objects again.
    pub fn create(&mut self, object: Object) -> u64 {
        let handle = self.free_handles.pop().unwrap_or_else(|| self.new_handle());
        self.objects.insert(handle, object);
        self.switches.objects.fetch_add(1, Relaxed);
        handle
    }

    pub fn destroy_object(&mut self, handle: u64) {
        if self.objects.remove(&handle).is_some() {
            self.free_handles.push(handle);
            self.switches.objects.fetch_sub(1, Relaxed);
        } else {
            self.require(handle == 0, Rule::BadArgument, ("not alive", handle));
        }
    }

    pub fn allocate_memory(&mut self, kind: u32, size: u64) -> VkResult<u64> {
        if self.switches.out_of_memory.load(Relaxed) {
            return Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
        }
        let mapped = Vec::new();
        Ok(self.create(Object::Memory { kind, size, mapped }))
    }

    pub fn map(&mut self, memory: u64) -> VkResult<*const AtomicU64> {
        let Some(Object::Memory {
            kind: HOST_VISIBLE_TYPE,
            size,
            mapped,
        }) = self.objects.get_mut(&memory)
        else {
            self.require(false, Rule::BadArgument, "the host cannot see this memory");
            return Err(vk::Result::ERROR_MEMORY_MAP_FAILED);
        };
        // New memory is not zero.
        mapped.resize_with(size.div_ceil(8) as usize, || 7.into());
        Ok(mapped.as_ptr())
    }

    /// The word at a byte offset in a buffer, if its memory is mapped.
    pub fn word(&self, buffer: vk::Buffer, at: u64) -> Option<&AtomicU64> {
        let Object::Buffer {
            size,
            memory,
            offset,
        } = self.objects.get(&buffer.as_raw())?
        else {
            return None;
        };
        let Object::Memory { mapped, .. } = self.objects.get(memory)? else {
            return None;
        };
        mapped
            .get((offset + at) as usize / 8)
            .filter(|_| at < *size)
    }

    /// Signals or resets a fence, if there is one.
    pub fn set_fence(&mut self, fence: vk::Fence, to: bool) {
        match self.objects.get_mut(&fence.as_raw()) {
            Some(Object::Fence { signaled }) => *signaled = to,
            _ => _ = self.require(fence.is_null(), Rule::BadArgument, fence),
        }
    }
}
