//! Where our command buffers go among the program's.

use std::ffi::c_void;
use std::sync::Arc;

use ash::prelude::VkResult;
use ash::vk;
use ash_profiler_core::model::LossCause;
use foldhash::HashSet;

use super::queue::Additions;
use super::readback::{Readback, WORD};
use crate::chain::{Detour, slice};
use crate::device::Device;
use crate::process::lock;
use crate::record::Recorded;
use crate::worker::Submit;

/// `VkSubmitInfo` or `VkSubmitInfo2`.
pub trait Batch: Copy {
    type Entry: Copy;

    fn entry(cmd: vk::CommandBuffer) -> Self::Entry;
    fn buffer(entry: &Self::Entry) -> vk::CommandBuffer;
    fn entries(&mut self) -> (&mut *const Self::Entry, &mut u32);
    fn chain(&mut self) -> &mut *const c_void;
}

impl Batch for vk::SubmitInfo<'_> {
    type Entry = vk::CommandBuffer;

    fn entry(cmd: vk::CommandBuffer) -> Self::Entry {
        cmd
    }

    fn buffer(entry: &Self::Entry) -> vk::CommandBuffer {
        *entry
    }

    fn entries(&mut self) -> (&mut *const Self::Entry, &mut u32) {
        (&mut self.p_command_buffers, &mut self.command_buffer_count)
    }

    fn chain(&mut self) -> &mut *const c_void {
        &mut self.p_next
    }
}

impl<'a> Batch for vk::SubmitInfo2<'a> {
    type Entry = vk::CommandBufferSubmitInfo<'a>;

    fn entry(cmd: vk::CommandBuffer) -> Self::Entry {
        vk::CommandBufferSubmitInfo::default().command_buffer(cmd)
    }

    fn buffer(entry: &Self::Entry) -> vk::CommandBuffer {
        entry.command_buffer
    }

    fn entries(&mut self) -> (&mut *const Self::Entry, &mut u32) {
        let count = &mut self.command_buffer_info_count;
        (&mut self.p_command_buffer_infos, count)
    }

    fn chain(&mut self) -> &mut *const c_void {
        &mut self.p_next
    }
}

/// Submits `batches` through `down`: rewritten if that works, and else as they are.
///
/// # Safety
/// They are the valid arguments of the program's submit to `queue`.
pub unsafe fn submit<B: Batch>(
    device: &Device,
    queue: vk::Queue,
    batches: &[B],
    down: impl FnOnce(&[B]) -> vk::Result,
) -> vk::Result {
    let has_work = |batch: &B| *{ *batch }.entries().1 > 0;
    if let Some(turns) = (device.turns.as_ref()).filter(|_| batches.iter().any(has_work)) {
        device.keep(|| turns.before_submit(device));
    }
    let began = device.worker.now();
    // SAFETY: the batches are untouched, and the queue is ours for the length of the program's submit.
    let Some(Some(mut plan)) = device.keep(|| unsafe { Plan::new(device, queue, batches) }) else {
        return down(batches);
    };
    let result = match &mut plan.rewritten {
        // SAFETY: the chains are the program's, which it lends us for this call.
        Some(rewritten) => unsafe { rewritten.submit(down) },
        None => down(batches),
    };
    if result == vk::Result::SUCCESS {
        device.keep(|| device.worker.submitted(plan.submit, began));
    }
    result
}

struct Plan<B: Batch> {
    submit: Submit,
    rewritten: Option<Rewritten<B>>,
}

impl<B: Batch> Plan<B> {
    /// There is none for a submit without command buffers.
    ///
    /// # Safety
    /// As for [`submit`].
    unsafe fn new(device: &Device, queue: vk::Queue, batches: &[B]) -> Option<Self> {
        let queue = device.queue(queue)?;
        let look_up = |entry: &B::Entry| (*entry, device.buffers.recorded(B::buffer(entry)));
        let contents: Vec<Vec<_>> = (batches.iter().copied())
            .map(|mut batch| {
                let (first, count) = batch.entries();
                // SAFETY: a valid batch has that many.
                unsafe { slice(*first, *count) }
                    .iter()
                    .map(look_up)
                    .collect()
            })
            .collect();
        let recorded = contents.iter().flatten().flat_map(|(_, recorded)| recorded);
        let scripts: Vec<_> = recorded.map(|recorded| recorded.script.clone()).collect();
        if scripts.is_empty() {
            return None;
        }
        let words = scripts.iter().map(|script| script.all_words).sum();
        let mut plan = Self {
            submit: Submit {
                queue: queue.info.clone(),
                scripts,
                results: Ok(None),
            },
            rewritten: None,
        };
        if words == 0 {
            return Some(plan);
        }
        let additions = &mut *lock(&queue.additions);
        // If it fails, it is tried again at the next submit.
        // SAFETY: the program is submitting to this queue.
        _ = unsafe { additions.recycle(&device.raw) };
        // The queries need their reset even when nobody will read them.
        let wanted = device.worker.has_room();
        let readback = wanted
            .then(|| additions.reserve(device, words).ok())
            .flatten();
        let mut wrapper = Wrapper {
            device,
            additions,
            offset: readback.as_ref().map_or(0, |it| it.offset() + WORD),
            readback: readback.as_ref(),
        };
        let entries = contents.iter().map(|batch| wrapper.wrap_batch::<B>(batch));
        plan.rewritten = entries
            .collect::<VkResult<_>>()
            .ok()
            .map(|entries| Rewritten {
                batches: batches.to_vec(),
                entries,
            });
        plan.submit.results = match readback {
            Some(readback) if plan.rewritten.is_some() => Ok(Some(readback)),
            _ if wanted => Err(LossCause::OutOfQueries),
            _ => Err(LossCause::LayerBacklog),
        };
        Some(plan)
    }
}

struct Rewritten<B: Batch> {
    batches: Vec<B>,
    entries: Vec<Vec<B::Entry>>,
}

impl<B: Batch> Rewritten<B> {
    /// # Safety
    /// The batches' chains are valid.
    unsafe fn submit(&mut self, down: impl FnOnce(&[B]) -> vk::Result) -> vk::Result {
        let mut detours = Vec::new();
        for (batch, entries) in self.batches.iter_mut().zip(&self.entries) {
            let (first, count) = batch.entries();
            if *count as usize != entries.len() {
                (*first, *count) = (entries.as_ptr(), entries.len() as u32);
                // It has a mask for each buffer. With the one GPU that a timed device has, leaving
                // it out means the same.
                let skip = |group: &vk::DeviceGroupSubmitInfo<'_>| group.p_next;
                // SAFETY: the batch stays where it is until the detour has ended.
                detours.extend(unsafe { Detour::around(batch.chain(), skip) });
            }
        }
        down(&self.batches)
    }
}

struct Wrapper<'a> {
    device: &'a Device,
    additions: &'a mut Additions,
    readback: Option<&'a Readback>,
    /// Where the next result goes.
    offset: u64,
}

impl Wrapper<'_> {
    /// A buffer that repeats needs its results copied and its queries reset before it runs again.
    fn wrap_batch<B: Batch>(
        &mut self,
        batch: &[(B::Entry, Option<Arc<Recorded>>)],
    ) -> VkResult<Vec<B::Entry>> {
        let mut entries = Vec::with_capacity(batch.len() + 2);
        let (mut start, mut group, mut seen) = (0, Vec::new(), HashSet::default());
        for (entry, recorded) in batch {
            if let Some(recorded) = recorded.as_ref().filter(|it| it.script.all_words > 0) {
                if batch.len() > 1 && !seen.insert(Arc::as_ptr(recorded)) {
                    self.wrap_group::<B>(&mut entries, start, &group)?;
                    (start, group) = (entries.len(), Vec::new());
                    seen.retain(|&other| other == Arc::as_ptr(recorded));
                }
                group.push(recorded.clone());
            }
            entries.push(*entry);
        }
        self.wrap_group::<B>(&mut entries, start, &group)?;
        Ok(entries)
    }

    fn wrap_group<B: Batch>(
        &mut self,
        entries: &mut Vec<B::Entry>,
        start: usize,
        group: &[Arc<Recorded>],
    ) -> VkResult<()> {
        if group.is_empty() {
            return Ok(());
        }
        entries.insert(start, B::entry(self.additions.reset(self.device, group)?));
        if let Some(readback) = self.readback {
            let copy = (self.additions).copy(self.device, group, readback, &mut self.offset)?;
            entries.push(B::entry(copy));
        }
        Ok(())
    }
}
