//! The functions that the loader and the program call.
//!
//! Every handler here has one safety contract: its arguments are those of a valid call of the Vulkan
//! function that [`table`] names beside it, and `down` passes that call on.

mod commands;
mod creation;
mod infos;
mod objects;
mod passes;
mod queues;
mod table;

use std::ffi::{CStr, c_char, c_void};
use std::mem::transmute;
use std::sync::atomic::Ordering::Relaxed;

use ash::vk;

use self::creation::INSTANCES;
use crate::chain::bytes;
use crate::device::{DEVICES, Device};

/// A name that we answer to. Its slot holds the function of that name below us.
struct Hook {
    /// With a NUL.
    name: &'static str,
    slot: usize,
    function: *const c_void,
}

/// The starts of the names of commands that do no work worth a timestamp.
const PASSIVE_COMMANDS: &[&str] = &[
    "vkCmdBeginConditionalRendering",
    "vkCmdBeginTransformFeedback",
    "vkCmdBind",
    "vkCmdDebugMarkerInsert",
    "vkCmdEndConditionalRendering",
    "vkCmdEndTransformFeedback",
    "vkCmdInsertDebugUtilsLabel",
    "vkCmdPush",
    "vkCmdReset",
    "vkCmdSet",
    "vkCmdWrite",
];

/// # Safety
/// As for `vkGetInstanceProcAddr`.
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
        b"vkCreateDevice" => creation::create_device as _,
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
/// As for `vkGetDeviceProcAddr`.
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
    let own: *const c_void = match find_hook(text) {
        _ if text == b"vkGetDeviceProcAddr" => get_device_proc_addr as _,
        _ if is_needless(&device, text) => below as _,
        Some(hook) => hook.function,
        None => {
            if is_unknown_work(text) {
                device.has_unknown_commands.store(true, Relaxed);
            }
            below as _
        }
    };
    // SAFETY: it is a function, and the caller knows its type by its name.
    unsafe { transmute(own) }
}

fn find_hook(name: &[u8]) -> Option<&'static Hook> {
    let has_name = |hook: &&Hook| hook.name.as_bytes().strip_suffix(b"\0") == Some(name);
    table::HOOKS.iter().find(has_name)
}

/// Unless they are wanted, draws go straight from the loader to the driver.
fn is_needless(device: &Device, name: &[u8]) -> bool {
    let is_draw = name.starts_with(b"vkCmdDraw") || name == b"vkCmdClearAttachments";
    is_draw && !device.options.draws && !device.statistics
}

fn is_unknown_work(name: &[u8]) -> bool {
    let is_passive = |start: &&str| name.starts_with(start.as_bytes());
    // Video commands run on queues that are not timed.
    let is_video = name.windows(5).any(|part| part == b"Video");
    name.starts_with(b"vkCmd") && !is_video && !PASSIVE_COMMANDS.iter().any(is_passive)
}

/// The functions below our hooks, by slot.
fn load_slots(load: impl Fn(&CStr) -> vk::PFN_vkVoidFunction) -> Box<[vk::PFN_vkVoidFunction]> {
    let slots = table::HOOKS.iter().map(|hook| hook.slot + 1).max();
    let mut functions = vec![None; slots.unwrap_or(0)];
    for hook in table::HOOKS {
        let name = CStr::from_bytes_with_nul(hook.name.as_bytes());
        functions[hook.slot] = name.ok().and_then(&load);
    }
    functions.into()
}

/// Calls `work` with the device that `handle` belongs to.
///
/// # Safety
/// `handle` is a live device, queue or command buffer.
unsafe fn with_device<R: Default>(
    handle: impl vk::Handle,
    work: impl FnOnce(&std::sync::Arc<Device>) -> R,
) -> R {
    // SAFETY: devices, queues and command buffers are dispatchable, and this one is live.
    unsafe { DEVICES.get(handle) }.map_or_else(R::default, |device| work(&device))
}

/// A label's text and colour. A colour of all zeros means none.
///
/// # Safety
/// `info` is null or points to a valid label.
#[inline]
unsafe fn read_label<'a>(info: *const vk::DebugUtilsLabelEXT<'a>) -> (&'a [u8], Option<[u8; 3]>) {
    // SAFETY: it is null or valid.
    let Some(info) = (unsafe { info.as_ref() }) else {
        return (&[], None);
    };
    let [red, green, blue, _] = info.color;
    let color = || [red, green, blue].map(|part| (part * 255.0 + 0.5) as u8);
    // SAFETY: a label's name is a C string.
    let text = unsafe { bytes(info.p_label_name) };
    (text, (info.color != [0.0; 4]).then(color))
}
