//! Queues, and what goes to them: submits and labels.

use std::ffi::c_void;
use std::sync::Arc;

use ash::vk::{self, Handle};
use ash_profiler_core::activity::Name;
use ash_profiler_core::framing::Sign;

use super::call::{before, read_label, with_device};
use super::waits::noting_loss;
use crate::chain::{find, slice};
use crate::device::Device;
use crate::objects::{Detail, Object};
use crate::process::lock;
use crate::submit::{self, Batch, Queue, QueueInfo};
use crate::waits::note_gpu_thread;
use crate::worker::Message;

/// The label that ends a frame for RenderDoc and SteamVR.
pub const FRAME_MARKER: &[u8] = b"vr-marker,frame_end,type,application";

/// We never fetch a queue ourselves, so it is always fetched in the way that its flags call for.
///
/// # Safety
/// `device` is live, and `down` writes a queue of this family, or null, to `queue`.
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
        // It stays so if there is no function to call.
        queue.write(vk::Queue::null());
        with_device(device, |device| {
            down(device);
            device.keep(|| (!(*queue).is_null()).then(|| note(device, *queue)));
        });
    }
}

/// # Safety
/// The arguments are those of a valid submit. `slot` is that of its function, which takes batches of this type.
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
            let batches = slice(batches, count);
            let result = submit::submit(device, queue, batches, fence, down);
            if result == vk::Result::SUCCESS
                && batches.iter().any(|&(mut it)| ends_frame(*it.chain()))
            {
                device.keep(|| device.mark_frame());
            }
            noting_loss(device, result)
        })
    }
}

/// # Safety
/// The chain is valid.
unsafe fn ends_frame(chain: *const c_void) -> bool {
    // SAFETY: it is valid.
    let boundary = unsafe { find::<vk::FrameBoundaryEXT<'_>>(chain) };
    boundary.is_some_and(|it| it.flags.contains(vk::FrameBoundaryFlagsEXT::FRAME_END))
}

/// # Safety
/// `queue` is live, and `info` is a valid label.
pub unsafe fn begin_label(
    queue: vk::Queue,
    down: impl FnOnce(&Device),
    info: *const vk::DebugUtilsLabelEXT<'_>,
) {
    // SAFETY: the label is valid.
    let (text, color) = unsafe { read_label(info) };
    let note = |device: &Device| {
        let text = String::from_utf8_lossy(text).into_owned();
        if device.follows_frames() {
            let name = Name::new(&text).pattern;
            device.note_sign(Sign::LabelBegin {
                queue: queue.as_raw() as usize,
                name,
            });
        }
        if let Some(queue) = device.queue(queue) {
            (device.worker).send(Message::LabelBegin(
                device.worker.now(),
                queue.info.clone(),
                text,
                color,
            ));
        }
    };
    // SAFETY: the queue is live.
    unsafe { before(queue, down, note) }
}

/// # Safety
/// `queue` is live.
pub unsafe fn end_label(queue: vk::Queue, down: impl FnOnce(&Device)) {
    let note = |device: &Device| {
        device.note_sign(Sign::LabelEnd {
            queue: queue.as_raw() as usize,
        });
        if let Some(queue) = device.queue(queue) {
            (device.worker).send(Message::LabelEnd(device.worker.now(), queue.info.clone()));
        }
    };
    // SAFETY: the queue is live.
    unsafe { before(queue, down, note) }
}

/// # Safety
/// `queue` is live, and `info` is a valid label.
pub unsafe fn insert_label(
    queue: vk::Queue,
    down: impl FnOnce(&Device),
    info: *const vk::DebugUtilsLabelEXT<'_>,
) {
    // SAFETY: the queue is live, and the label is valid.
    unsafe {
        let ends_frame = read_label(info).0 == FRAME_MARKER;
        before(queue, down, |device| {
            if ends_frame {
                device.mark_frame();
            }
        });
    }
}
