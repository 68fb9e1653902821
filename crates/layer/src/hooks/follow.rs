//! The quick way from a command to its buffer's capture.

use std::cell::RefCell;
use std::sync::Arc;

use ash::vk;
use ash_profiler_core::model::LossCause;

use super::call::with_device;
use crate::capture::{Buffer, Capture};
use crate::device::{DEVICES, Device};
use crate::process::contained;

/// A buffer, and the device whose table has it until it is freed.
struct Latest(Arc<Buffer>, *const Device);

impl Latest {
    /// # Safety
    /// The buffer is not freed while the result is in use.
    #[inline(always)]
    unsafe fn found<'a>(&self) -> Found<'a> {
        // SAFETY: until then the device is live, and its table keeps the buffer.
        unsafe { (&*Arc::as_ptr(&self.0), &*self.1) }
    }
}

type Found<'a> = (&'a Buffer, &'a Device);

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
    // SAFETY: the buffer is live, and only this call touches its capture.
    let Some((capture, device)) = (unsafe { find(cmd).and_then(|it| capture_of(it)) }) else {
        // SAFETY: it is live.
        return unsafe { with_device(cmd, |device| down(device)) };
    };
    let began = contained(|| {
        // An unknown command may still be open.
        capture.end_command();
        before(capture, device);
    });
    down(device);
    if began.and(contained(|| after(capture))).is_none() {
        capture.writer.untimed = Some(LossCause::LayerFault);
    }
    capture.prepare_for_draws();
}

/// The capture of `cmd` and its device, if this thread last recorded into it.
///
/// # Safety
/// The program is recording a command into `cmd`, and the result is used only for that.
#[inline(always)]
pub unsafe fn at_hand<'a>(cmd: vk::CommandBuffer) -> Option<(&'a mut Capture, &'a Device)> {
    // SAFETY: the buffer is live, and only this call touches its capture.
    unsafe { capture_of(latest(cmd)?) }
}

/// # Safety
/// `cmd` is a live command buffer, and the result is used only in the present call on it.
#[inline]
pub unsafe fn find<'a>(cmd: vk::CommandBuffer) -> Option<Found<'a>> {
    // SAFETY: the buffer is live.
    unsafe { latest(cmd).or_else(|| make_latest(cmd)) }
}

/// # Safety
/// The program is recording a command into the buffer.
#[inline(always)]
unsafe fn capture_of((buffer, device): Found<'_>) -> Option<(&mut Capture, &Device)> {
    // SAFETY: so nothing else touches its capture.
    Some((unsafe { (*buffer.capture()).as_deref_mut() }?, device))
}

/// # Safety
/// As for [`find`].
#[inline(always)]
unsafe fn latest<'a>(cmd: vk::CommandBuffer) -> Option<Found<'a>> {
    let if_latest = |latest: &RefCell<Option<Latest>>| {
        // SAFETY: nothing replaces it before this closure returns.
        let latest = unsafe { (*latest.as_ptr()).as_ref() };
        // SAFETY: a live buffer is in its device's table, and its device is live.
        latest
            .filter(|it| it.0.is(cmd))
            .map(|it| unsafe { it.found() })
    };
    LATEST.try_with(if_latest).ok().flatten()
}

/// # Safety
/// As for [`find`].
#[cold]
unsafe fn make_latest<'a>(cmd: vk::CommandBuffer) -> Option<Found<'a>> {
    // SAFETY: a command buffer is dispatchable, and this one is live.
    let device = unsafe { DEVICES.get(cmd) }?;
    let latest = Latest(device.buffers.get(cmd)?, Arc::as_ptr(&device));
    // SAFETY: it is live.
    let found = unsafe { latest.found() };
    _ = LATEST.try_with(|it| it.replace(Some(latest)));
    Some(found)
}
