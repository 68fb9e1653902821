//! Allocating device memory, and binding buffers and images to it.

use std::sync::Arc;

use ash::vk::{self, Handle};

use super::call::{after_success, with_device};
use crate::chain::{find, slice};
use crate::device::Device;
use crate::memory::Resource;
use crate::process::lock;

/// # Safety
/// `device` is live and `info` is valid for it. If `down` succeeds, it has written `memory`.
pub unsafe fn allocate(
    device: vk::Device,
    down: impl FnOnce(&Device) -> vk::Result,
    info: *const vk::MemoryAllocateInfo<'_>,
    memory: *mut vk::DeviceMemory,
) -> vk::Result {
    let timed = |device: &Arc<Device>| {
        let began = device.worker.now();
        let result = down(device);
        if result == vk::Result::SUCCESS {
            device.keep(|| {
                // SAFETY: the call has succeeded, so its info is valid and its result is written.
                let (info, memory, now) = unsafe { (&*info, *memory, device.worker.now()) };
                let heap = device.memory.memory_types[info.memory_type_index as usize].heap_index;
                lock(&device.worker.heaps).allocated(
                    memory,
                    heap,
                    info.allocation_size,
                    began..now,
                );
                // SAFETY: this is the program's call.
                unsafe { device.ask_for_budgets(now) };
            });
        }
        result
    };
    // SAFETY: the device is live.
    unsafe { with_device(device, timed) }
}

/// # Safety
/// `device` is live.
pub unsafe fn free(device: vk::Device, down: impl FnOnce(&Device), memory: vk::DeviceMemory) {
    let timed = |device: &Arc<Device>| {
        let worker = &device.worker;
        let heap = device.keep(|| lock(&worker.heaps).forget(memory)).flatten();
        let began = worker.now();
        down(device);
        device.keep(|| heap.map(|heap| lock(&worker.heaps).freed(heap, began..worker.now())));
    };
    // SAFETY: the device is live.
    unsafe { with_device(device, timed) }
}

/// A resource, and the memory that it is bound to.
pub trait Binding {
    /// # Safety
    /// It is valid for this device, and has just been bound.
    unsafe fn resource(&self, device: &Device) -> Option<Resource>;
}

impl Binding for vk::BindBufferMemoryInfo<'_> {
    unsafe fn resource(&self, device: &Device) -> Option<Resource> {
        // SAFETY: the buffer is live.
        let needs = || unsafe { device.raw.get_buffer_memory_requirements(self.buffer) };
        resource(device, self.buffer, self.memory, needs)
    }
}

impl Binding for vk::BindImageMemoryInfo<'_> {
    unsafe fn resource(&self, device: &Device) -> Option<Resource> {
        // SAFETY: the chain is valid.
        if unsafe { find::<vk::BindImagePlaneMemoryInfo<'_>>(self.p_next) }.is_some() {
            return None;
        }
        // SAFETY: the image is live and bound, and is not disjoint, as it is bound whole.
        let needs = || unsafe { device.raw.get_image_memory_requirements(self.image) };
        resource(device, self.image, self.memory, needs)
    }
}

fn resource(
    device: &Device,
    handle: impl Handle,
    memory: vk::DeviceMemory,
    needs: impl FnOnce() -> vk::MemoryRequirements,
) -> Option<Resource> {
    let heap = lock(&device.worker.heaps).heap_of(memory)?;
    let object = device.objects.get(handle)?;
    Some(Resource {
        size: object.image_size(),
        object,
        bytes: needs().size,
        heap,
    })
}

/// # Safety
/// `device` is live, and `infos` are `count` valid ones.
pub unsafe fn bind<B: Binding>(
    device: vk::Device,
    down: impl FnOnce(&Device) -> vk::Result,
    count: u32,
    infos: *const B,
) -> vk::Result {
    // SAFETY: there are that many infos, and the call that binds them has succeeded.
    unsafe {
        after_success(device, down, |device| {
            for resource in slice(infos, count)
                .iter()
                .filter_map(|it| it.resource(device))
            {
                lock(&device.worker.largest).add(resource);
            }
        })
    }
}
