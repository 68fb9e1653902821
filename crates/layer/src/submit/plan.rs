//! One submit of the program's, from planning it to telling the worker.

use ash::prelude::VkResult;
use ash::vk;
use ash_profiler_core::model::LossCause;
use smallvec::SmallVec;

use super::batches::{Batch, Draft, rewrite};
use super::queue::{Additions, Queue};
use super::readback::{Readback, WORD};
use crate::device::Device;
use crate::process::lock;
use crate::waits::Ends;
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
    fence: vk::Fence,
    down: impl FnOnce(u32, *const B) -> vk::Result,
) -> vk::Result {
    let down = |batches: &[B]| down(batches.len() as u32, batches.as_ptr());
    let mut drafts = SmallVec::<[_; 1]>::new();
    let mut scripts = SmallVec::<[_; 2]>::new();
    for &batch in batches {
        // SAFETY: the batches are valid for the length of this call.
        let draft = unsafe { Draft::new(batch, &device.buffers) };
        draft
            .scripts()
            .for_each(|script| scripts.push(script.clone()));
        drafts.push(draft);
    }
    let ends = || {
        // SAFETY: likewise.
        let semaphores = batches.iter().map(|it| unsafe { it.semaphores() });
        Ends::of(queue, fence, semaphores.flat_map(|[_, signals]| signals))
    };
    if scripts.is_empty() {
        device.keep(|| device.waits.submitted_nothing(ends));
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
    let result = rewrite(&drafts, down);
    if result == vk::Result::SUCCESS {
        let submit = Submit {
            queue: queue.info.clone(),
            scripts,
            batches: drafts.iter().map(|it| it.outline(&mut signalled)).collect(),
            results,
            sites: (drafts.iter_mut().flat_map(Draft::groups))
                .flat_map(|(group, _)| std::mem::take(&mut group.sites))
                .collect(),
        };
        device.keep(|| device.after_submit(submit, began, ends));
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
    let why_off = device.why_off();
    if why_off.is_none() {
        // SAFETY: likewise.
        unsafe { device.probe.before_submit(device, additions, words) };
    }
    for (group, captured) in drafts.iter_mut().flat_map(Draft::groups) {
        for site in captured.clone().flat_map(|it| &it.script.sites) {
            group.sites.push(site.run(why_off.is_none()));
        }
        group.reset = Some(additions.reset(device, captured, &group.sites)?);
    }
    Ok(if let Some(cause) = why_off {
        Err(cause)
    } else if drafts.iter().any(Draft::is_sealed) {
        Err(LossCause::UnknownCommand)
    } else if !device.worker.has_room() {
        Err(LossCause::LayerBacklog)
    } else {
        let readback = add_copies(device, additions, drafts, words);
        if readback.is_err() {
            let groups = drafts.iter_mut().flat_map(Draft::groups);
            groups.for_each(|(group, _)| group.copy = None);
        }
        readback.map(Some).or(Err(LossCause::OutOfQueries))
    })
}

fn add_copies<B: Batch>(
    device: &Device,
    additions: &mut Additions,
    drafts: &mut [Draft<B>],
    words: usize,
) -> VkResult<Readback> {
    let readback = additions.reserve(device, words)?;
    let mut offset = readback.offset() + WORD;
    for (group, captured) in drafts.iter_mut().flat_map(Draft::groups) {
        group.copy =
            Some(additions.copy(device, captured, &mut group.sites, &readback, &mut offset)?);
    }
    additions.keep(readback.clone());
    Ok(readback)
}
