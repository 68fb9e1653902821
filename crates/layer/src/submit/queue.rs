//! The command buffers that we add to a queue, and knowing when they can be used again.

use std::collections::VecDeque;
use std::mem::take;
use std::sync::{Arc, Mutex};

use ash::prelude::VkResult;
use ash::vk::{self, Handle};

use super::batches::Semaphores;
use super::readback::{Chunks, Readback, WORD};
use crate::capture::Captured;
use crate::context::{Context, Family};
use crate::counting::SiteRun;
use crate::objects::Object;
use crate::process::lock;

/// A fence of ours takes a submit of its own, so it comes only after this many of our command
/// buffers, or this many results.
const BUFFERS_A_FENCE: usize = 64;
const WORDS_A_FENCE: usize = 4096;
const SPARE_BUFFERS: usize = 256;
/// Spare buffers that only a reset may take, since the program can't go on without one.
pub const BUFFERS_FOR_RESETS: usize = 4;

/// What the worker knows of a queue.
pub struct QueueInfo {
    pub family_index: u32,
    pub index: u32,
    pub family: Family,
    pub object: Arc<Object>,
}

pub struct Queue {
    pub info: Arc<QueueInfo>,
    /// Threads may share a queue without a lock of their own. This one is held from planning a submit
    /// until the driver has it, or another thread's fence would seem to cover our buffers too soon.
    /// It holds what the latest batch signals.
    pub submitting: Mutex<Semaphores>,
    pub additions: Mutex<Additions>,
}

impl Queue {
    pub fn new(handle: vk::Queue, info: QueueInfo) -> Self {
        let additions = Additions {
            queue: handle,
            family_index: info.family_index,
            ..Additions::default()
        };
        Self {
            info: Arc::new(info),
            submitting: Mutex::default(),
            additions: Mutex::new(additions),
        }
    }

    /// # Safety
    /// The queue is idle, and the worker has stopped.
    pub unsafe fn destroy(&self, device: &ash::Device) {
        let mut all = take(&mut *lock(&self.additions));
        let fences = all.fenced.iter().map(|&(fence, _)| fence);
        // SAFETY: they are ours, and nothing pending uses them. The pool may be null.
        unsafe {
            for fence in fences.chain(all.spare_fences) {
                device.destroy_fence(fence, None);
            }
            device.destroy_command_pool(all.pool, None);
            all.chunks.destroy(device);
        }
    }
}

/// All that is ours on one queue.
#[derive(Default)]
pub struct Additions {
    pub queue: vk::Queue,
    family_index: u32,
    pool: vk::CommandPool,
    chunks: Chunks,
    spare_buffers: Vec<vk::CommandBuffer>,
    spare_fences: Vec<vk::Fence>,
    unfenced: InUse,
    fenced: VecDeque<(vk::Fence, InUse)>,
}

/// What the GPU may use until a later fence is signalled.
#[derive(Default)]
struct InUse {
    buffers: Vec<vk::CommandBuffer>,
    captured: Vec<Arc<Captured>>,
    readbacks: Vec<Readback>,
    words: usize,
}

impl Additions {
    /// Takes back what the GPU is done with, without waiting.
    ///
    /// Our fence goes before the program's submit, so that once the program has seen its own work
    /// end, ours has ended too, and it can destroy the device.
    ///
    /// # Safety
    /// The program is submitting to the queue, so we may too, and no other thread is between
    /// planning a submit to it and making that.
    pub unsafe fn recycle(&mut self, device: &ash::Device) -> VkResult<()> {
        let InUse { buffers, words, .. } = &self.unfenced;
        let is_short = self.spare_buffers.len() < BUFFERS_FOR_RESETS && !self.pool.is_null();
        if buffers.len() < BUFFERS_A_FENCE && *words < WORDS_A_FENCE && !is_short {
            return Ok(());
        }
        // SAFETY: the fences and buffers are ours, and are touched only when nothing pending has them.
        unsafe {
            while let Some(&(fence, _)) = self.fenced.front()
                && device.get_fence_status(fence)?
            {
                device.reset_fences(&[fence])?;
                self.spare_fences.push(fence);
                let done = self.fenced.pop_front().unwrap_or_default().1;
                self.spare_buffers.extend(done.buffers);
            }
            if self.spare_buffers.len() > SPARE_BUFFERS {
                device
                    .free_command_buffers(self.pool, &self.spare_buffers.split_off(SPARE_BUFFERS));
            }
            let fence = match self.spare_fences.pop() {
                Some(fence) => fence,
                None => device.create_fence(&Default::default(), None)?,
            };
            (device.queue_submit(self.queue, &[], fence))
                .inspect_err(|_| self.spare_fences.push(fence))?;
            self.fenced.push_back((fence, take(&mut self.unfenced)));
        }
        Ok(())
    }

    /// How many timed submits have not run yet.
    pub fn pending(&self) -> usize {
        let fenced = self.fenced.iter().map(|(_, in_use)| in_use);
        let all = fenced.chain([&self.unfenced]).flat_map(|it| &it.readbacks);
        all.rev().take_while(|it| it.words().is_none()).count()
    }

    pub fn reserve(&mut self, device: &Context, words: usize) -> VkResult<Readback> {
        self.chunks.reserve(&device.raw, &device.memory, words)
    }

    /// Keeps memory from being reserved again while the GPU may write to it.
    pub fn keep(&mut self, readback: Readback) {
        self.unfenced.readbacks.push(readback);
    }

    /// A command buffer that resets the queries of `group`, and keeps them from being lent again.
    pub fn reset<'a>(
        &mut self,
        device: &Context,
        group: impl Iterator<Item = &'a Arc<Captured>> + Clone,
        sites: &[SiteRun],
    ) -> VkResult<vk::CommandBuffer> {
        for captured in group.clone() {
            self.unfenced.captured.push(captured.clone());
            self.unfenced.words += captured.script.all_words;
        }
        self.record(device, 0, |cmd| {
            // SAFETY: `cmd` is recording, and goes before the group.
            unsafe { SiteRun::reset_all(sites, &device.raw, cmd) };
            for captured in group {
                captured.for_each_loan(&mut |_, loan| {
                    for run in &loan.used {
                        // SAFETY: `cmd` is recording, and the queries are the pool's.
                        unsafe {
                            (device.raw).cmd_reset_query_pool(cmd, run.pool, run.first, run.count)
                        };
                    }
                });
            }
        })
    }

    /// A command buffer that copies the results of `group` to `offset`, which it moves on. The one
    /// that fills `readback` sets its marker.
    pub fn copy<'a>(
        &mut self,
        device: &Context,
        group: impl Iterator<Item = &'a Arc<Captured>>,
        sites: &mut [SiteRun],
        readback: &Readback,
        offset: &mut u64,
    ) -> VkResult<vk::CommandBuffer> {
        for site in sites.iter_mut() {
            site.readback = site
                .counters()
                .and_then(|words| self.reserve(device, words).ok());
            self.unfenced.readbacks.extend(site.readback.clone());
        }
        let (raw, buffer) = (&device.raw, readback.buffer());
        // It is the GPU that waits, and only for queries that precede the copy in this batch.
        let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
        self.record(device, BUFFERS_FOR_RESETS, |cmd| {
            // SAFETY: `cmd` is recording, and goes after the group.
            unsafe {
                SiteRun::copy_all(sites, raw, cmd);
                (sites.iter().flat_map(|it| &it.readback)).for_each(|it| set_marker(raw, cmd, it));
            }
            for captured in group {
                captured.for_each_loan(&mut |kind, loan| {
                    let stride = kind.words() as u64 * WORD;
                    for run in &loan.written {
                        // SAFETY: `cmd` is recording, and the read-back has room for every result.
                        unsafe {
                            raw.cmd_copy_query_pool_results(
                                cmd, run.pool, run.first, run.count, buffer, *offset, stride, flags,
                            );
                        }
                        *offset += u64::from(run.count) * stride;
                    }
                });
            }
            if *offset == readback.offset() + readback.size() {
                // SAFETY: `cmd` is recording, outside a render pass.
                unsafe { set_marker(raw, cmd, readback) };
            }
        })
    }

    /// It fails rather than leave fewer than `leave` spare buffers.
    pub fn record(
        &mut self,
        device: &Context,
        leave: usize,
        commands: impl FnOnce(vk::CommandBuffer),
    ) -> VkResult<vk::CommandBuffer> {
        while self.spare_buffers.len() <= BUFFERS_FOR_RESETS {
            match self.allocate(device) {
                Ok(cmd) => self.spare_buffers.push(cmd),
                Err(_) if self.spare_buffers.len() > leave => break,
                Err(error) => return Err(error),
            }
        }
        let cmd = self.spare_buffers.pop().ok_or(vk::Result::ERROR_UNKNOWN)?;
        self.unfenced.buffers.push(cmd);
        let once = vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT;
        let info = vk::CommandBufferBeginInfo::default().flags(once);
        // SAFETY: it is not pending, and its pool lets it be reset and is ours alone.
        unsafe {
            device.raw.begin_command_buffer(cmd, &info)?;
            commands(cmd);
            device.raw.end_command_buffer(cmd)?;
        }
        Ok(cmd)
    }

    fn allocate(&mut self, device: &Context) -> VkResult<vk::CommandBuffer> {
        use vk::CommandPoolCreateFlags as Flags;
        // SAFETY: the infos are valid, and the loader's callback takes any new dispatchable object.
        unsafe {
            if self.pool.is_null() {
                let info = vk::CommandPoolCreateInfo::default()
                    .flags(Flags::TRANSIENT | Flags::RESET_COMMAND_BUFFER)
                    .queue_family_index(self.family_index);
                self.pool = device.raw.create_command_pool(&info, None)?;
            }
            let info = vk::CommandBufferAllocateInfo::default()
                .command_pool(self.pool)
                .command_buffer_count(1);
            let cmd = device.raw.allocate_command_buffers(&info)?[0];
            // The layers below find their state through the pointer that this puts in the buffer.
            if let Some(set_loader_data) = device.set_loader_data {
                set_loader_data(device.raw.handle(), cmd.as_raw() as *mut _).result()?;
            }
            Ok(cmd)
        }
    }
}

/// Sets the marker once the host can see the results.
///
/// # Safety
/// `cmd` is recording, outside a render pass.
unsafe fn set_marker(device: &ash::Device, cmd: vk::CommandBuffer, readback: &Readback) {
    use vk::{AccessFlags as Access, PipelineStageFlags as Stage};
    let barrier = [vk::BufferMemoryBarrier::default()
        .src_access_mask(Access::TRANSFER_WRITE)
        .dst_access_mask(Access::HOST_READ)
        .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
        .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
        .buffer(readback.buffer())
        .offset(readback.offset())
        .size(readback.size())];
    let (from, flags) = (Stage::TRANSFER, Default::default());
    // SAFETY: the range lies in our own buffer.
    unsafe {
        device.cmd_pipeline_barrier(cmd, from, from | Stage::HOST, flags, &[], &barrier, &[]);
        device.cmd_fill_buffer(cmd, readback.buffer(), readback.offset(), WORD, 1);
        device.cmd_pipeline_barrier(cmd, from, Stage::HOST, flags, &[], &barrier, &[]);
    }
}
