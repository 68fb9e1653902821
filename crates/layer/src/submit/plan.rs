//! One submit of the program's, from planning it to telling the worker.

use std::sync::Arc;

use ash::prelude::VkResult;
use ash::vk;
use ash_profiler_core::model::LossCause;

use super::batches::{Batch, Draft, Rewritten};
use super::queue::{Additions, Queue};
use super::readback::{Readback, WORD};
use crate::device::Device;
use crate::process::lock;
use crate::worker::Submit;

/// Submits `batches` through `down`, with our buffers among the program's.
///
/// The program's buffers hold our queries, and may not run without their reset. So if even that
/// can't be recorded, the submit fails as the driver's own would, with nothing submitted.
///
/// # Safety
/// They are the valid arguments of the program's submit to `queue`.
pub unsafe fn submit<B: Batch>(
    device: &Device,
    queue: vk::Queue,
    batches: &[B],
    down: impl FnOnce(u32, *const B) -> vk::Result,
) -> vk::Result {
    let down = |batches: &[B]| down(batches.len() as u32, batches.as_ptr());
    // SAFETY: the batches are valid for the length of this call.
    let draft = |&batch| unsafe { Draft::new(batch, &device.buffers) };
    let mut drafts: Vec<_> = batches.iter().map(draft).collect();
    let scripts = Vec::from_iter(drafts.iter().flat_map(Draft::scripts).map(Arc::clone));
    if scripts.is_empty() {
        return down(batches);
    }
    device.keep(|| device.before_submit());
    let began = device.worker.now();
    let words = scripts.iter().map(|script| script.all_words).sum();
    let Some(queue) = device.queue(queue) else {
        device.worker.losses().count(LossCause::LayerFault);
        return match words {
            0 => down(batches),
            _ => vk::Result::ERROR_UNKNOWN,
        };
    };
    let mut signalled = lock(&queue.submitting);
    let results = match words {
        0 => Some(Ok(Ok(None))),
        // SAFETY: the program is submitting to this queue, and we hold its lock.
        _ => device.keep(|| unsafe { add_buffers(device, &queue, &mut drafts, words) }),
    };
    let results = match results.unwrap_or(Err(vk::Result::ERROR_UNKNOWN)) {
        Ok(results) => results,
        Err(error) => return error,
    };
    let result = down(Rewritten::new(&drafts).batches());
    if result == vk::Result::SUCCESS {
        let submit = Submit {
            queue: queue.info.clone(),
            scripts,
            batches: drafts.iter().map(|it| it.outline(&mut signalled)).collect(),
            results,
        };
        device.keep(|| device.after_submit(submit, began));
    }
    result
}

/// Gives where the results will arrive, or why they won't. It fails only for want of a reset.
///
/// # Safety
/// The program is submitting the drafts' batches to `queue`, and the caller holds its `submitting`.
unsafe fn add_buffers<B: Batch>(
    device: &Device,
    queue: &Queue,
    drafts: &mut [Draft<B>],
    words: usize,
) -> VkResult<Result<Option<Readback>, LossCause>> {
    let additions = &mut *lock(&queue.additions);
    // If it fails, it is tried again at the next submit.
    // SAFETY: the program is submitting to this queue, and none of our buffers is on its way there.
    _ = unsafe { additions.recycle(&device.raw) };
    if drafts.iter().any(Draft::has_no_place_for_a_reset) {
        return Err(vk::Result::ERROR_UNKNOWN);
    }
    for group in drafts.iter_mut().flat_map(|draft| &mut draft.groups) {
        group.reset = Some(additions.reset(device, &group.captured)?);
    }
    Ok(if drafts.iter().any(Draft::is_sealed) {
        Err(LossCause::UnknownCommand)
    } else if !device.worker.has_room() {
        Err(LossCause::LayerBacklog)
    } else {
        let readback = add_copies(device, additions, drafts, words);
        readback.map(Some).or(Err(LossCause::OutOfQueries))
    })
}

/// Adds all of them or none.
fn add_copies<B: Batch>(
    device: &Device,
    additions: &mut Additions,
    drafts: &mut [Draft<B>],
    words: usize,
) -> VkResult<Readback> {
    let readback = additions.reserve(device, words)?;
    let mut offset = readback.offset() + WORD;
    let groups = drafts.iter().flat_map(|draft| &draft.groups);
    let copies = groups.map(|it| additions.copy(device, &it.captured, &readback, &mut offset));
    let copies: Vec<_> = copies.collect::<VkResult<_>>()?;
    let groups = drafts.iter_mut().flat_map(|draft| &mut draft.groups);
    for (group, copy) in groups.zip(copies) {
        group.copy = Some(copy);
    }
    additions.keep(readback.clone());
    Ok(readback)
}
