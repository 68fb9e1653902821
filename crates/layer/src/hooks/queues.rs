//! Queues, submits, presents and waits.

use std::cell::Cell;
use std::sync::Arc;

use ash::vk::{self, Handle};
use ash_profiler_core::model::{LossCause, ThreadInfo};

use super::call::{before, read_label, with_device};
use crate::chain::slice;
use crate::device::Device;
use crate::objects::{Detail, Object};
use crate::process::lock;
use crate::submit::{self, Batch, Queue, QueueInfo};
use crate::turns::Sign;
use crate::worker::{Message, Wait};

thread_local! {
    /// Whether this thread has recorded, submitted or presented. Other threads wait on fences all
    /// the time without holding up a frame.
    static FEEDS_GPU: Cell<bool> = const { Cell::new(false) };
}

pub fn note_gpu_thread() {
    FEEDS_GPU.set(true);
}

/// We never fetch a queue ourselves, so it is always fetched in the way that its flags call for.
///
/// # Safety
/// See the module.
pub unsafe fn get_queue(
    device: vk::Device,
    down: impl FnOnce(&Device),
    family_index: u32,
    index: u32,
    queue: *mut vk::Queue,
) {
    let note = |device: &Device, handle: vk::Queue| {
        lock(&device.queues).entry(handle).or_insert_with(|| {
            let info = QueueInfo {
                family_index,
                index,
                family: device.families[family_index as usize],
                object: Object::new(Detail::Plain),
            };
            device.objects.insert(handle, info.object.clone());
            Arc::new(Queue::new(handle, info))
        });
    };
    // SAFETY: the device is live, and the call writes a queue or null.
    unsafe {
        with_device(device, |device| {
            down(device);
            device.keep(|| (!(*queue).is_null()).then(|| note(device, *queue)));
        });
    }
}

/// # Safety
/// See the module. `slot` is that of the function, which takes batches of this type.
pub unsafe fn submit<B: Batch>(
    queue: vk::Queue,
    _: impl FnOnce(&Device) -> vk::Result,
    slot: usize,
    (count, batches): (u32, *const B),
    fence: vk::Fence,
) -> vk::Result {
    type Function<B> = unsafe extern "system" fn(vk::Queue, u32, *const B, vk::Fence) -> vk::Result;
    note_gpu_thread();
    // SAFETY: the batches are the program's, or those with buffers of ours added.
    unsafe {
        with_device(queue, |device| {
            let down = |count, batches| match device.next::<Function<B>>(slot) {
                Some(next) => next(queue, count, batches, fence),
                None => vk::Result::ERROR_UNKNOWN,
            };
            noting_loss(
                device,
                submit::submit(device, queue, slice(batches, count), down),
            )
        })
    }
}

/// # Safety
/// See the module.
pub unsafe fn begin_label(
    queue: vk::Queue,
    down: impl FnOnce(&Device),
    info: *const vk::DebugUtilsLabelEXT<'_>,
) {
    // SAFETY: the queue is live, and the label is valid.
    unsafe {
        let (text, color) = read_label(info);
        before(queue, down, |device| {
            if let Some(queue) = device.queue(queue) {
                let message = || Message::LabelBegin(queue.info.clone(), text.to_vec(), color);
                device.note(Sign::LabelBegin, message);
            }
        });
    }
}

/// # Safety
/// See the module.
pub unsafe fn end_label(queue: vk::Queue, down: impl FnOnce(&Device)) {
    let note = |device: &Device| {
        if let Some(queue) = device.queue(queue) {
            let message = || Message::LabelEnd(queue.info.clone(), device.worker.now());
            device.note(Sign::LabelEnd, message);
        }
    };
    // SAFETY: the queue is live.
    unsafe { before(queue, down, note) }
}

/// A call that may block, unless `blocks` is false.
///
/// # Safety
/// See the module.
pub unsafe fn wait(
    handle: impl Handle,
    down: impl FnOnce(&Device) -> vk::Result,
    name: &'static str,
    blocks: bool,
) -> vk::Result {
    // SAFETY: the handle is live.
    unsafe {
        with_device(handle, |device| match blocks && FEEDS_GPU.get() {
            true => timed(device, down, name),
            false => down(device),
        })
    }
}

/// # Safety
/// See the module.
pub unsafe fn acquire(device: vk::Device, down: impl FnOnce(&Device) -> vk::Result) -> vk::Result {
    // SAFETY: the device is live.
    unsafe {
        with_device(device, |device| {
            device.keep(|| device.note(Sign::Acquire, || Message::Acquire));
            timed(device, down, "wait for image")
        })
    }
}

/// # Safety
/// See the module.
pub unsafe fn present(queue: vk::Queue, down: impl FnOnce(&Device) -> vk::Result) -> vk::Result {
    note_gpu_thread();
    // SAFETY: the queue is live.
    unsafe {
        with_device(queue, |device| {
            let result = timed(device, down, "wait in present");
            device.keep(|| device.note(Sign::Present, || Message::Present(device.worker.now())));
            result
        })
    }
}

fn timed(
    device: &Device,
    down: impl FnOnce(&Device) -> vk::Result,
    name: &'static str,
) -> vk::Result {
    let began = device.worker.now();
    let result = down(device);
    device.keep(|| {
        let (time, thread) = (began..device.worker.now(), ThreadInfo::current());
        device
            .worker
            .send(Message::Wait(Wait { name, time, thread }))
    });
    noting_loss(device, result)
}

fn noting_loss(device: &Device, result: vk::Result) -> vk::Result {
    if result == vk::Result::ERROR_DEVICE_LOST {
        device.worker.losses().count(LossCause::DeviceLost);
    }
    result
}
