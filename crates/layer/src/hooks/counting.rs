//! Under `--count`: making and destroying twins with their kernels, and dispatching them.

use std::cell::OnceCell;
use std::sync::Arc;

use ash::vk::{self, Handle};

use super::call::with_device;
use super::follow::follow;
use super::work::Work;
use super::{executables, objects};
use crate::capture::Capture;
use crate::chain::slice;
use crate::counting::Recipe;
use crate::device::Device;

/// # Safety
/// The arguments are those of a valid call of the function in `slot`, which `down` passes on.
pub unsafe fn create_pipelines(
    device: vk::Device,
    down: impl FnOnce(&Device) -> vk::Result,
    slot: usize,
    others: (vk::PipelineCache, *const vk::AllocationCallbacks<'_>),
    (count, infos): (u32, *const vk::ComputePipelineCreateInfo<'_>),
    created: *mut vk::Pipeline,
) -> vk::Result {
    // SAFETY: the arguments are the program's.
    unsafe {
        let result = executables::create(device, down, slot, others, (count, infos), created);
        add_twins(device, result, (count, infos), created)
    }
}

/// # Safety
/// The arguments are those of a valid call of `vkCreateShadersEXT`, which `down` passes on.
pub unsafe fn create_shaders(
    device: vk::Device,
    down: impl FnOnce(&Device) -> vk::Result,
    (count, infos): (u32, *const vk::ShaderCreateInfoEXT<'_>),
    created: *mut vk::ShaderEXT,
) -> vk::Result {
    // SAFETY: the arguments are the program's.
    unsafe {
        let result = objects::compile(device, down, count, infos, created);
        add_twins(device, result, (count, infos), created)
    }
}

/// The program may destroy a kernel's layout and module at once, so its twin can't wait for a use.
///
/// # Safety
/// `device` is live, and has just given `result` for making `created` from `count` valid `infos`.
unsafe fn add_twins<R: Recipe>(
    device: vk::Device,
    result: vk::Result,
    (count, infos): (u32, *const R),
    created: *const R::Handle,
) -> vk::Result {
    let add = |device: &Arc<Device>| {
        let Some(counting) = device.counting.as_ref().filter(|_| result.as_raw() >= 0) else {
            return;
        };
        // SAFETY: the driver has written a handle or null for each info.
        unsafe {
            let all = slice(infos, count).iter().zip(slice(created, count));
            for (info, &handle) in all.filter(|(info, it)| info.is_kernel() && !it.is_null()) {
                device.keep(|| counting.add_twin(device, info, handle));
            }
        }
    };
    // SAFETY: the device is live.
    unsafe { with_device(device, add) };
    result
}

/// # Safety
/// `device` is live, and `down` destroys this pipeline or shader object.
pub unsafe fn destroy(device: vk::Device, down: impl FnOnce(&Device), program: impl Handle + Copy) {
    let both = |device: &Device| {
        if let Some(counting) = &device.counting {
            // SAFETY: the program is destroying it.
            device.keep(|| unsafe { counting.remove_twin(device, program) });
        }
        down(device);
    };
    // SAFETY: the device is live.
    unsafe { objects::destroy(device, both, program) }
}

/// # Safety
/// The program is recording a dispatch into `cmd`, which `down` passes on. If it `is_plain`, it is
/// `vkCmdDispatch` with these groups.
#[inline]
pub unsafe fn dispatch(
    cmd: vk::CommandBuffer,
    down: impl FnOnce(&Device),
    groups: Option<[u32; 3]>,
    is_plain: bool,
) {
    let chosen = OnceCell::new();
    let begin = |capture: &mut Capture, device: &Device| {
        // SAFETY: that is so.
        let site = (device.counting.as_ref())
            .and_then(|it| unsafe { it.choose(device, (cmd, capture), groups, is_plain) });
        Work::Dispatch(groups).begin(capture, device);
        if let Some(site) = site {
            capture.add_site(site.clone());
            _ = chosen.set(site);
        }
    };
    let either = |device: &Device| match chosen.get() {
        // SAFETY: the site was made for this dispatch, and the buffer's script has it.
        Some(site) => unsafe { site.dispatch(&device.raw, cmd, || down(device)) },
        None => down(device),
    };
    // SAFETY: the program is recording into the buffer.
    unsafe { follow(cmd, begin, either, Capture::end_command) }
}
