//! Measuring what a timestamp costs the GPU, once for each device, so that a report can own up to it.
//!
//! Some drivers pay for a timestamp only at the next barrier, and work mostly has barriers around it.
//! So each timestamp follows one. The last follows many, which tells what the barriers alone take.

use std::iter::once;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use ash::prelude::VkResult;
use ash::vk;

use super::queue::{Additions, BUFFERS_FOR_RESETS};
use super::readback::{Readback, WORD};
use crate::capture::{Capture, Writer};
use crate::device::Device;
use crate::worker::Message;

const TIMESTAMPS: usize = 16;
const MORE_BARRIERS: u64 = 16;
/// It waits for this many results. By then the driver is warm, and its own timestamps are few among them.
const RESULTS_BEFORE: usize = 64;

/// It counts the results so far, until the probe has been made.
#[derive(Default)]
pub struct Probe(AtomicUsize);

impl Probe {
    /// The ticks that a timestamp takes, if the results have arrived.
    pub fn cost(results: &Readback) -> Option<u64> {
        let step = |pair: &[AtomicU64]| pair[1].load(Relaxed).saturating_sub(pair[0].load(Relaxed));
        let mut steps = Vec::from_iter(results.words()?.windows(2).map(step));
        let last = steps.pop()?;
        steps.sort_unstable();
        let usual = steps[steps.len() / 2];
        Some(usual.saturating_sub(last.saturating_sub(usual) / MORE_BARRIERS))
    }

    /// Submits timestamps with no work between them, if it is time. If that fails, their cost stays unknown.
    ///
    /// # Safety
    /// The program is about to submit work with these results to the queue, and no other thread is.
    pub unsafe fn before_submit(&self, device: &Device, additions: &mut Additions, words: usize) {
        let add = |sum| (sum < RESULTS_BEFORE).then_some(sum + words);
        let before = self.0.fetch_update(Relaxed, Relaxed, add);
        if before.is_ok_and(|sum| sum + words >= RESULTS_BEFORE)
            // SAFETY: that is so.
            && let Ok(results) = unsafe { submit_timestamps(device, additions) }
        {
            device.worker.send(Message::Probe(results));
        }
    }
}

/// # Safety
/// As for [`Probe::before_submit`].
unsafe fn submit_timestamps(device: &Device, additions: &mut Additions) -> VkResult<Readback> {
    let mut captured = None;
    let stamps = additions.record(device, BUFFERS_FOR_RESETS, |cmd| {
        // SAFETY: it is recording, for a family that has timestamps.
        let mut writer = unsafe { Writer::new(device.context.clone(), cmd, None, TIMESTAMPS) };
        let stamp = |left| {
            let barriers = if left == 1 { 1 + MORE_BARRIERS } else { 1 };
            (0..barriers).for_each(|_| writer.isolate());
            writer.timestamp(1)
        };
        if (1..=TIMESTAMPS).rev().all(stamp) {
            captured = Some(Arc::new(
                Capture::new(writer, false, false, None, None).finish(),
            ));
        }
    })?;
    let captured = captured.ok_or(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)?;
    let readback = additions.reserve(device, TIMESTAMPS)?;
    // The copy is made first, as it leaves the spare buffers that resets need.
    let copy = additions.copy(
        device,
        once(&captured),
        &mut [],
        &readback,
        &mut (readback.offset() + WORD),
    )?;
    let buffers = [additions.reset(device, once(&captured), &[])?, stamps, copy];
    let batch = vk::SubmitInfo::default().command_buffers(&buffers);
    // SAFETY: the queue is ours for now, and the program's own submit follows and so covers this one.
    unsafe { (device.raw).queue_submit(additions.queue, &[batch], vk::Fence::null()) }?;
    additions.keep(readback.clone());
    Ok(readback)
}
