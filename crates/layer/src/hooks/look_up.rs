//! Which function the program gets for a name.

use std::ffi::{CStr, c_char, c_void};
use std::mem::transmute;

use ash::vk;

use super::creation::{self, INSTANCES};
use super::hook::Hook;
use super::{registry, table, unknown};
use crate::chain::bytes;
use crate::device::DEVICES;

/// # Safety
/// `instance` is null or live, and `name` is a C string.
pub unsafe extern "system" fn get_instance_proc_addr(
    instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: the name is a C string.
    let text = unsafe { bytes(name) };
    let own: *const c_void = match text {
        b"vkGetInstanceProcAddr" => get_instance_proc_addr as _,
        b"vkCreateInstance" => creation::create_instance as _,
        b"vkDestroyInstance" => creation::destroy_instance as _,
        b"vkCreateDevice" => create_device as _,
        b"vkGetDeviceProcAddr" => get_device_proc_addr as _,
        _ => {
            // SAFETY: the instance is null or live, and the call is passed on as it came.
            let below = unsafe { (INSTANCES.get(instance)?.next_proc_addr)(instance, name) }?;
            // The loader asks here for the functions of labels, as their extension is the instance's.
            find_hook(text).map_or(below as _, |hook| hook.function)
        }
    };
    // SAFETY: it is a function, and the caller knows its type by its name.
    unsafe { transmute(own) }
}

/// # Safety
/// `handle` is a live device, and `name` is a C string.
pub unsafe extern "system" fn get_device_proc_addr(
    handle: vk::Device,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: the name is a C string, the device is live, and the call is passed on as it came.
    let (text, device, below) = unsafe {
        let device = DEVICES.get(handle)?;
        let below = (device.next_proc_addr)(handle, name)?;
        (bytes(name), device, below)
    };
    let own: *const c_void = match (find_hook(text), str::from_utf8(text)) {
        _ if (device.counting.as_ref()).is_some_and(|it| it.hides(text)) => return None,
        _ if text == b"vkGetDeviceProcAddr" => get_device_proc_addr as _,
        (Some(hook), _) => hook.function,
        (None, Ok(name)) if !registry::PASSIVE.contains(&name) => {
            unknown::look_up(&device, name, below)
        }
        _ => below as _,
    };
    // SAFETY: it is a function, and the caller knows its type by its name.
    unsafe { transmute(own) }
}

/// # Safety
/// The call is a valid one of `vkCreateDevice`, by the loader or the layer above.
unsafe extern "system" fn create_device(
    physical_device: vk::PhysicalDevice,
    info: *const vk::DeviceCreateInfo<'_>,
    allocator: *const vk::AllocationCallbacks<'_>,
    device: *mut vk::Device,
) -> vk::Result {
    // SAFETY: the arguments are those of that call.
    unsafe { creation::create_device(physical_device, info, allocator, device, load_slots) }
}

fn hooks() -> impl Iterator<Item = &'static Hook> {
    table::HOOKS.iter().chain(registry::HOOKS)
}

fn find_hook(name: &[u8]) -> Option<&'static Hook> {
    hooks().find(|hook| hook.name.as_bytes().strip_suffix(b"\0") == Some(name))
}

fn load_slots(load: &dyn Fn(&CStr) -> vk::PFN_vkVoidFunction) -> Box<[vk::PFN_vkVoidFunction]> {
    let mut functions = vec![None; registry::END_SLOT];
    for hook in hooks() {
        let name = CStr::from_bytes_with_nul(hook.name.as_bytes());
        functions[hook.slot] = name.ok().and_then(load);
    }
    functions.into()
}
