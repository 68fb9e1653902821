//! Calls that block, and calls that ask whether the GPU is done.

use ash::vk::{self, Handle};
use ash_profiler_core::framing::Sign;
use ash_profiler_core::model::LossCause;

use super::call::with_device;
use crate::chain::slice;
use crate::device::Device;
use crate::waits::{Awaited, Waited};

/// A call that asks whether submitted work has ended, and waits for that if it `blocks`.
///
/// # Safety
/// `handle` is a live device or queue.
pub unsafe fn for_work(
    handle: impl Handle,
    down: impl FnOnce(&Device) -> vk::Result,
    name: &'static str,
    (awaited, blocks): (Awaited<'_>, bool),
) -> vk::Result {
    let is_ready = |result| matches!(result, vk::Result::SUCCESS | vk::Result::EVENT_SET);
    let down = |device: &Device| {
        let result = down(device);
        if is_ready(result) {
            device.keep(|| device.waits.see(awaited));
        }
        result
    };
    let object = awaited.objects.first().copied().unwrap_or(0);
    // SAFETY: the handle is live.
    unsafe {
        with_device(handle, |device| match blocks {
            true => blocking(device, down, name, true),
            false => polling(device, down, object, |result| Some(is_ready(result))),
        })
    }
}

/// A call that reads a timeline, and so says nothing of whether the program had the value it wanted.
///
/// # Safety
/// `device` is live. If `down` succeeds, it has written `value`.
pub unsafe fn read_timeline(
    device: vk::Device,
    down: impl FnOnce(&Device) -> vk::Result,
    timeline: vk::Semaphore,
    value: *const u64,
) -> vk::Result {
    let down = |device: &Device| {
        let result = down(device);
        if result == vk::Result::SUCCESS {
            // SAFETY: it has been written.
            device.keep(|| device.waits.see(unsafe { objects(&timeline, 1, value) }));
        }
        result
    };
    // SAFETY: the device is live.
    unsafe {
        with_device(device, |device| {
            polling(device, down, timeline.as_raw(), |_| None)
        })
    }
}

/// A call that may block until the display is ready.
///
/// # Safety
/// `handle` is a live device or queue.
pub unsafe fn for_display(
    handle: impl Handle,
    down: impl FnOnce(&Device) -> vk::Result,
    name: &'static str,
) -> vk::Result {
    // SAFETY: the handle is live.
    unsafe { with_device(handle, |device| blocking(device, down, name, false)) }
}

pub fn blocking(
    device: &Device,
    down: impl FnOnce(&Device) -> vk::Result,
    name: &'static str,
    is_for_work: bool,
) -> vk::Result {
    let (waits, worker) = (&device.waits, &device.worker);
    let blocked = device.keep(|| waits.block(worker));
    let result = down(device);
    let waited = match result {
        _ if !is_for_work => Waited::ForDisplay,
        vk::Result::SUCCESS => Waited::UntilWorkEnded,
        _ => Waited::InVain,
    };
    device.keep(|| {
        after(
            device,
            blocked.is_some_and(|it| waits.unblock(worker, it, name, waited)),
        )
    });
    noting_loss(device, result)
}

fn polling(
    device: &Device,
    down: impl FnOnce(&Device) -> vk::Result,
    object: u64,
    is_ready: impl FnOnce(vk::Result) -> Option<bool>,
) -> vk::Result {
    let result = down(device);
    device.keep(|| {
        after(
            device,
            device.waits.poll(&device.worker, object, is_ready(result)),
        )
    });
    noting_loss(device, result)
}

fn after(device: &Device, saw_work_end: bool) {
    if saw_work_end {
        device.note_sign(Sign::Wait {
            length: 0,
            gpu_had_work: true,
        });
    }
}

pub fn noting_loss(device: &Device, result: vk::Result) -> vk::Result {
    if result == vk::Result::ERROR_DEVICE_LOST {
        device.worker.losses().count(LossCause::DeviceLost);
    }
    result
}

/// # Safety
/// `first` points to `count` handles of 64 bits, and `values` is null or has as many.
pub unsafe fn objects<'a>(
    first: *const impl Handle,
    count: u32,
    values: *const u64,
) -> Awaited<'a> {
    // SAFETY: there are that many, and such a handle is nothing but its number.
    unsafe {
        Awaited {
            objects: slice(first.cast(), count),
            values: slice(values, count),
        }
    }
}

pub fn object(handle: &u64) -> Awaited<'_> {
    Awaited {
        objects: std::slice::from_ref(handle),
        values: &[],
    }
}
