//! Command buffers and barriers.

use std::sync::Arc;

use ash::{Device, vk};

use super::{Gpu, Owned, Result};

/// A command buffer with a pool and a fence of its own. Dropping it waits for its last submit.
pub struct Commands {
    pub cmd: vk::CommandBuffer,
    pool: Owned<vk::CommandPool>,
    fence: Owned<vk::Fence>,
    pending: bool,
}

impl Commands {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        Self::with_level(gpu, vk::CommandBufferLevel::PRIMARY)
    }

    pub fn secondary(gpu: &Arc<Gpu>) -> Result<Self> {
        Self::with_level(gpu, vk::CommandBufferLevel::SECONDARY)
    }

    fn with_level(gpu: &Arc<Gpu>, level: vk::CommandBufferLevel) -> Result<Self> {
        let device = &gpu.device;
        // SAFETY: the infos are valid, and `drop` waits before the pool and the fence go.
        unsafe {
            let info = vk::CommandPoolCreateInfo::default().queue_family_index(gpu.queue_family);
            let pool = gpu.own(
                device.create_command_pool(&info, None)?,
                Device::destroy_command_pool,
            );
            let fence = gpu.own(
                device.create_fence(&Default::default(), None)?,
                Device::destroy_fence,
            );
            let info = vk::CommandBufferAllocateInfo::default()
                .command_pool(*pool)
                .level(level)
                .command_buffer_count(1);
            let cmd = device.allocate_command_buffers(&info)?[0];
            Ok(Self {
                cmd,
                pool,
                fence,
                pending: false,
            })
        }
    }

    /// Waits for the last submit, throws away what was recorded, and starts recording.
    pub fn begin(&mut self) -> Result<vk::CommandBuffer> {
        self.begin_in(Default::default())
    }

    /// Like `begin`, for a secondary that may continue a render pass.
    pub fn begin_in(
        &mut self,
        inheritance: vk::CommandBufferInheritanceInfo<'_>,
    ) -> Result<vk::CommandBuffer> {
        self.wait()?;
        let mut info = vk::CommandBufferBeginInfo::default().inheritance_info(&inheritance);
        if inheritance.render_pass != vk::RenderPass::null() {
            info.flags = vk::CommandBufferUsageFlags::RENDER_PASS_CONTINUE;
        }
        let device = &self.pool.gpu.device;
        // SAFETY: the buffer is not pending, and `&mut self` keeps other threads off its pool.
        unsafe {
            device.reset_command_pool(*self.pool, Default::default())?;
            device.begin_command_buffer(self.cmd, &info)?;
        }
        Ok(self.cmd)
    }

    pub fn end(&mut self) -> Result {
        // SAFETY: `&mut self` keeps other threads off the pool.
        Ok(unsafe { self.pool.gpu.device.end_command_buffer(self.cmd) }?)
    }

    pub fn submit(&mut self) -> Result {
        self.submit_with(Default::default())
    }

    /// Submits the ended buffer with the semaphores of `info`.
    pub fn submit_with(&mut self, info: vk::SubmitInfo<'_>) -> Result {
        self.wait()?;
        let gpu = &self.pool.gpu;
        let buffers = [self.cmd];
        // SAFETY: the buffer and the fence are idle, and only one thread submits.
        unsafe {
            gpu.device
                .queue_submit(gpu.queue, &[info.command_buffers(&buffers)], *self.fence)?
        };
        self.pending = true;
        Ok(())
    }

    /// Waits for the last submit, if there was one.
    pub fn wait(&mut self) -> Result {
        if std::mem::take(&mut self.pending) {
            let device = &self.pool.gpu.device;
            // SAFETY: the fence was submitted, and is reset only once it has been signalled.
            unsafe {
                device.wait_for_fences(&[*self.fence], true, u64::MAX)?;
                device.reset_fences(&[*self.fence])?;
            }
        }
        Ok(())
    }
}

impl Drop for Commands {
    fn drop(&mut self) {
        // It fails only if the device is lost, and then nothing is running.
        let _ = self.wait();
    }
}

const WRITES: vk::AccessFlags = vk::AccessFlags::MEMORY_WRITE;
const READS_AND_WRITES: vk::AccessFlags =
    vk::AccessFlags::from_raw(vk::AccessFlags::MEMORY_READ.as_raw() | WRITES.as_raw());
const ALL_STAGES: vk::PipelineStageFlags = vk::PipelineStageFlags::ALL_COMMANDS;

impl Gpu {
    /// Records a command buffer, submits it and waits for it.
    pub fn run_once<T>(self: &Arc<Self>, record: impl FnOnce(vk::CommandBuffer) -> T) -> Result<T> {
        let mut commands = Commands::new(self)?;
        let value = record(commands.begin()?);
        commands.end()?;
        commands.submit()?;
        commands.wait()?;
        Ok(value)
    }

    /// Makes all later commands, and the host, see the results of all earlier ones.
    ///
    /// # Safety
    /// `cmd` is recording, outside a render pass.
    pub unsafe fn barrier(&self, cmd: vk::CommandBuffer) {
        let barrier = vk::MemoryBarrier::default()
            .src_access_mask(WRITES)
            .dst_access_mask(READS_AND_WRITES | vk::AccessFlags::HOST_READ);
        let later = ALL_STAGES | vk::PipelineStageFlags::HOST;
        // SAFETY: outside a render pass, a memory barrier may name any stage.
        unsafe {
            self.device.cmd_pipeline_barrier(
                cmd,
                ALL_STAGES,
                later,
                Default::default(),
                &[barrier],
                &[],
                &[],
            );
        }
    }

    /// Changes the layout of a single-level image.
    ///
    /// # Safety
    /// `cmd` is recording, outside a render pass, and `image` will be in the layout `from`.
    pub unsafe fn transition(
        &self,
        cmd: vk::CommandBuffer,
        image: vk::Image,
        aspect: vk::ImageAspectFlags,
        [from, to]: [vk::ImageLayout; 2],
    ) {
        let barrier = vk::ImageMemoryBarrier::default()
            .image(image)
            .subresource_range(super::memory::whole_image(aspect))
            .old_layout(from)
            .new_layout(to)
            .src_access_mask(WRITES)
            .dst_access_mask(READS_AND_WRITES);
        // SAFETY: the image is in the layout `from`, and the barrier is outside a render pass.
        unsafe {
            self.device.cmd_pipeline_barrier(
                cmd,
                ALL_STAGES,
                ALL_STAGES,
                Default::default(),
                &[],
                &[],
                &[barrier],
            );
        }
    }
}
