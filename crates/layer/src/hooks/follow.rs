//! The quick way from a command to its buffer's capture.

use std::cell::RefCell;
use std::sync::Arc;

use ash::vk;
use ash_profiler_core::model::LossCause;

use crate::capture::{Buffer, Capture};
use crate::device::{DEVICES, Device};
use crate::process::contained;

/// A buffer, and the device whose table has it until it is freed.
struct Latest(Arc<Buffer>, *const Device);

type Found = (*mut Option<Capture>, *const Device);

thread_local! {
    /// The buffer that this thread last recorded into, which saves two look-ups a command.
    static LATEST: RefCell<Option<Latest>> = const { RefCell::new(None) };
}

/// Passes a command on with `down`, whatever becomes of the bookkeeping `before` and `after` it.
///
/// # Safety
/// The program is recording a command into `cmd`.
#[inline]
pub unsafe fn follow(
    cmd: vk::CommandBuffer,
    before: impl FnOnce(&mut Capture, &Device),
    down: impl FnOnce(&Device),
    after: impl FnOnce(&mut Capture),
) {
    // SAFETY: the buffer is live, so its device is, and only this call touches its capture.
    let found = unsafe { find(cmd).and_then(|(it, device)| Some(((*it).as_mut()?, &*device))) };
    if let Some((capture, device)) = found {
        let began = contained(|| {
            // An unknown command may still be open.
            capture.end_command();
            before(capture, device);
        });
        down(device);
        if began.and(contained(|| after(capture))).is_none() {
            capture.writer.untimed = Some(LossCause::LayerFault);
        }
    // SAFETY: it is live.
    } else if let Some(device) = unsafe { DEVICES.get(cmd) } {
        down(&device);
    }
}

/// The capture of `cmd` and its device, if this thread last recorded into it.
///
/// # Safety
/// The program is recording a command into `cmd`, and the result is used only for that.
#[inline(always)]
pub unsafe fn at_hand<'a>(cmd: vk::CommandBuffer) -> Option<(&'a mut Capture, &'a Device)> {
    let (capture, device) = latest(cmd)?;
    // SAFETY: the buffer is live, so its device is, and only this call touches its capture.
    unsafe { Some(((*capture).as_mut()?, &*device)) }
}

#[inline(always)]
fn latest(cmd: vk::CommandBuffer) -> Option<Found> {
    let if_latest = |latest: &RefCell<Option<Latest>>| {
        let latest = latest.try_borrow().ok()?;
        let Latest(buffer, device) = latest.as_ref()?;
        buffer.is(cmd).then(|| (buffer.capture(), *device))
    };
    LATEST.try_with(if_latest).ok().flatten()
}

/// The pointers are good until the buffer is freed.
///
/// # Safety
/// `cmd` is a live command buffer.
#[inline]
unsafe fn find(cmd: vk::CommandBuffer) -> Option<Found> {
    // SAFETY: the buffer is live.
    latest(cmd).or_else(|| unsafe { make_latest(cmd) })
}

/// # Safety
/// `cmd` is a live command buffer.
#[cold]
unsafe fn make_latest(cmd: vk::CommandBuffer) -> Option<Found> {
    // SAFETY: a command buffer is dispatchable, and this one is live.
    let device = unsafe { DEVICES.get(cmd) }?;
    let buffer = device.buffers.get(cmd)?;
    let found = (buffer.capture(), Arc::as_ptr(&device));
    _ = LATEST.try_with(|latest| latest.replace(Some(Latest(buffer, found.1))));
    Some(found)
}
