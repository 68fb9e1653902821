//! The objects that sections are named after, and pipeline compiles.
//!
//! An object is kept after the driver has made it, and forgotten before the driver destroys it,
//! because another thread may be given the same handle at once.

use std::sync::Arc;

use ash::vk::{self, Handle};

use super::call::{after_success, before, with_device};
use super::infos::Info;
use crate::chain::{bytes, slice};
use crate::device::Device;
use crate::objects::{Detail, Key, Object};
use crate::process::lock;
use crate::worker::{Compile, Message};

/// # Safety
/// `device` is live and `info` is valid for it. If `down` succeeds, it has written `created`.
pub unsafe fn create<I: Info, H: Handle + Copy>(
    device: vk::Device,
    down: impl FnOnce(&Device) -> vk::Result,
    info: *const I,
    created: *mut H,
) -> vk::Result {
    // SAFETY: the call has succeeded, so its info is valid and its result is written.
    unsafe {
        after_success(device, down, |device| {
            if let Some(detail) = (*info).detail(device) {
                device.objects.insert(*created, Object::new(detail));
            }
        })
    }
}

/// # Safety
/// `device` is live.
pub unsafe fn destroy(device: vk::Device, down: impl FnOnce(&Device), object: impl Handle) {
    // SAFETY: the device is live.
    unsafe { before(device, down, |device| device.objects.remove(object)) }
}

/// # Safety
/// `device` is live, and `infos` are `count` valid ones. `down` writes as many handles or nulls to
/// `created`, unless it defers that or can't be passed on.
pub unsafe fn compile<I: Info, H: Handle + Copy>(
    device: vk::Device,
    down: impl FnOnce(&Device) -> vk::Result,
    count: u32,
    infos: *const I,
    created: *mut H,
) -> vk::Result {
    let start = |device: &Device| {
        // SAFETY: there are that many infos, all valid.
        let details = unsafe { slice(infos, count).iter().map(|info| info.detail(device)) };
        let compile = Arc::new(Compile {
            id: device.worker.next_compile_id(),
            programs: details
                .map(|it| Object::new(it.unwrap_or(Detail::Plain)))
                .collect(),
            start: device.worker.now(),
        });
        let announced = device.worker.send(Message::CompileStart(compile.clone()));
        (compile, announced)
    };
    let end = |device: &Device, (compile, announced): (Arc<Compile>, bool), result| {
        let time = device.worker.now();
        // A deferred operation writes its handles later, and a missing function writes none.
        let count = match result {
            vk::Result::OPERATION_DEFERRED_KHR | vk::Result::ERROR_UNKNOWN => 0,
            _ => count,
        };
        let mut declined = 0;
        // SAFETY: the driver has written a handle or null for each info.
        for (&handle, program) in unsafe { slice(created, count) }
            .iter()
            .zip(&compile.programs)
        {
            match handle.is_null() {
                true => declined += u64::from(result == vk::Result::PIPELINE_COMPILE_REQUIRED),
                false => device.objects.insert(handle, program.clone()),
            }
        }
        if announced {
            device.worker.send_regardless(Message::CompileEnd {
                compile,
                time,
                thread: crate::threads::system::current(),
                declined,
            });
        }
    };
    let all = |device: &Arc<Device>| {
        let started = device.keep(|| start(device));
        let result = down(device);
        device.keep(|| started.map(|started| end(device, started, result)));
        result
    };
    // SAFETY: the device is live.
    unsafe { with_device(device, all) }
}

/// # Safety
/// `device` is live, and `name` is null or a C string.
pub unsafe fn set_name(
    device: vk::Device,
    down: impl FnOnce(&Device) -> vk::Result,
    key: Key,
    name: *const std::ffi::c_char,
) -> vk::Result {
    // SAFETY: the device is live, and the name is null or a C string.
    unsafe {
        before(device, down, |device| {
            if let Some(object) = device.objects.get_by_key(key) {
                object.set_name(bytes(name));
            }
        })
    }
}

/// # Safety
/// `device` is live. If `down` succeeds, it has written `count`, and `images` is null or has as many.
pub unsafe fn get_swapchain_images(
    device: vk::Device,
    down: impl FnOnce(&Device) -> vk::Result,
    swapchain: vk::SwapchainKHR,
    count: *mut u32,
    images: *mut vk::Image,
) -> vk::Result {
    let note = |device: &Arc<Device>| {
        let swapchain = device.objects.get(swapchain);
        let Some(Detail::Swapchain(like, known)) = swapchain.as_ref().map(|it| &it.detail) else {
            return;
        };
        // SAFETY: the call has succeeded, so `images` is null or has that many.
        for &image in unsafe { slice(images, *count) } {
            if !lock(known).contains(&image) {
                lock(known).push(image);
                device
                    .objects
                    .insert(image, Object::new(Detail::Image(*like)));
            }
        }
    };
    // SAFETY: the device is live.
    unsafe { after_success(device, down, note) }
}

/// # Safety
/// `device` is live, and `identifier` is a valid struct for `down` to fill in.
pub unsafe fn identify_module(
    device: vk::Device,
    down: impl FnOnce(&Device),
    module: vk::ShaderModule,
    identifier: *mut vk::ShaderModuleIdentifierEXT<'_>,
) {
    // SAFETY: the device is live, and the identifier has been filled in.
    unsafe {
        after_success(device, down, |device| {
            if let Some(shader) = device.objects.get(module) {
                device.objects.identify(&*identifier, shader);
            }
        });
    }
}

/// # Safety
/// `device` is live, `info` is valid for it, and `identifier` is a valid struct for `down` to fill in.
pub unsafe fn identify_code(
    device: vk::Device,
    down: impl FnOnce(&Device),
    info: *const vk::ShaderModuleCreateInfo<'_>,
    identifier: *mut vk::ShaderModuleIdentifierEXT<'_>,
) {
    // SAFETY: the device is live, the info is valid, and the identifier has been filled in.
    unsafe {
        after_success(device, down, |device| {
            if let Some(detail) = (*info).detail(device) {
                device.objects.identify(&*identifier, Object::new(detail));
            }
        });
    }
}
