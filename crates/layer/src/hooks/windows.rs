//! Swapchains, and getting and presenting their images.

use std::sync::atomic::Ordering::Relaxed;

use ash::vk::{self, Handle};
use ash_profiler_core::activity::entries::{Present, Swapchain, What};
use ash_profiler_core::framing::Sign;

use super::call::with_device;
use super::objects;
use super::waits::blocking;
use crate::chain::slice;
use crate::device::Device;
use crate::waits::note_gpu_thread;

/// # Safety
/// `device` is live and `info` is valid for it. If `down` succeeds, it has written `created`.
pub unsafe fn create(
    device: vk::Device,
    down: impl FnOnce(&Device) -> vk::Result,
    info: *const vk::SwapchainCreateInfoKHR<'_>,
    created: *mut vk::SwapchainKHR,
) -> vk::Result {
    let down = |device: &Device| {
        let result = down(device);
        if result == vk::Result::SUCCESS {
            // SAFETY: the call has succeeded, so its info is valid and its result is written.
            let (info, id) = unsafe { (&*info, (*created).as_raw()) };
            let (surface, vk::Extent2D { width, height }) =
                (info.surface.as_raw(), info.image_extent);
            device.waits.never_flushes.store(true, Relaxed);
            device.keep(|| {
                (device.worker).note(What::Swapchain(Swapchain {
                    id,
                    surface,
                    width,
                    height,
                }))
            });
        }
        result
    };
    // SAFETY: the arguments are as they came.
    unsafe { objects::create(device, down, info, created) }
}

/// # Safety
/// `device` is live.
pub unsafe fn destroy(device: vk::Device, down: impl FnOnce(&Device), swapchain: vk::SwapchainKHR) {
    let down = |device: &Device| {
        device.keep(|| {
            device
                .worker
                .note(What::SwapchainDestroyed(swapchain.as_raw()))
        });
        down(device);
    };
    // SAFETY: the device is live.
    unsafe { objects::destroy(device, down, swapchain) }
}

/// # Safety
/// `device` is live.
pub unsafe fn acquire(device: vk::Device, down: impl FnOnce(&Device) -> vk::Result) -> vk::Result {
    note_gpu_thread();
    // SAFETY: the device is live.
    unsafe {
        with_device(device, |device| {
            device.keep(|| device.worker.note(What::Acquire(())));
            blocking(device, down, "wait for image", false)
        })
    }
}

/// # Safety
/// `queue` is live, and `info` is valid.
pub unsafe fn present(
    queue: vk::Queue,
    down: impl FnOnce(&Device) -> vk::Result,
    info: *const vk::PresentInfoKHR<'_>,
) -> vk::Result {
    note_gpu_thread();
    // SAFETY: the queue is live, and the info has that many swapchains.
    unsafe {
        let swapchains = slice((*info).p_swapchains, (*info).swapchain_count);
        with_device(queue, |device| {
            let result = blocking(device, down, "wait in present", false);
            device.keep(|| {
                device.note_sign(Sign::Present { window: 0 });
                let swapchains = swapchains.iter().map(|it| it.as_raw()).collect();
                device.worker.note(What::Present(Present { swapchains }));
            });
            result
        })
    }
}
