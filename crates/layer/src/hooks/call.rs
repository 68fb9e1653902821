//! What handlers share: finding the device of a call, and bookkeeping before or after it.

use std::sync::Arc;

use ash::vk::{self, Handle};

use super::hook::Outcome;
use crate::chain::bytes;
use crate::device::{DEVICES, Device};

/// Calls `work` with the device that `handle` belongs to. For an unknown device, the call fails.
///
/// # Safety
/// `handle` is a live device, queue or command buffer.
pub unsafe fn with_device<R: Outcome>(
    handle: impl Handle,
    work: impl FnOnce(&Arc<Device>) -> R,
) -> R {
    // SAFETY: devices, queues and command buffers are dispatchable, and this one is live.
    unsafe { DEVICES.get(handle) }.map_or(R::FAILED, |device| work(&device))
}

/// # Safety
/// `handle` is a live device, queue or command buffer.
pub unsafe fn before<R: Outcome>(
    handle: impl Handle,
    down: impl FnOnce(&Device) -> R,
    note: impl FnOnce(&Device),
) -> R {
    let both = |device: &Arc<Device>| {
        device.keep(|| note(device));
        down(device)
    };
    // SAFETY: the handle stays live until `down`, which comes after the look-up.
    unsafe { with_device(handle, both) }
}

/// # Safety
/// `handle` is a live device, queue or command buffer.
pub unsafe fn after_success<R: Outcome>(
    handle: impl Handle,
    down: impl FnOnce(&Device) -> R,
    note: impl FnOnce(&Arc<Device>),
) -> R {
    let both = |device: &Arc<Device>| {
        let outcome = down(device);
        if outcome.into_result().as_raw() >= 0 {
            device.keep(|| note(device));
        }
        outcome
    };
    // SAFETY: the handle stays live until `down`, which comes after the look-up.
    unsafe { with_device(handle, both) }
}

/// A label's text and colour. A colour of all zeros means none.
///
/// # Safety
/// `info` is null or points to a valid label.
#[inline]
pub unsafe fn read_label<'a>(
    info: *const vk::DebugUtilsLabelEXT<'a>,
) -> (&'a [u8], Option<[u8; 3]>) {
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
