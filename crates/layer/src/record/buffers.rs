//! The program's command pools and buffers.

use std::cell::{RefCell, UnsafeCell};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use ash::vk;
use ash_profiler_core::model::LossCause;
use foldhash::{HashMap, HashSet};

use super::writer::Writer;
use super::{Inside, Recorded, Recorder};
use crate::device::{DEVICES, Device, Family};
use crate::process::{contained, lock};

/// Resets need no hook: a buffer lets go of its last recording when it is begun or freed.
#[derive(Default)]
pub struct Buffers(Mutex<Tables>);

#[derive(Default)]
struct Tables {
    pools: HashMap<vk::CommandPool, Pool>,
    buffers: HashMap<vk::CommandBuffer, Arc<Buffer>>,
}

struct Pool {
    family: Family,
    buffers: HashSet<vk::CommandBuffer>,
}

struct Buffer {
    handle: vk::CommandBuffer,
    family: Family,
    secondary: bool,
    /// Its handle may belong to another buffer by now.
    freed: AtomicBool,
    recorder: UnsafeCell<Option<Recorder>>,
    recorded: Mutex<Option<Arc<Recorded>>>,
}

// SAFETY: the recorder is touched only in calls that record into the buffer or free it, and Vulkan
// has the program keep those apart. So a command takes no lock.
unsafe impl Sync for Buffer {}

thread_local! {
    /// The buffer that this thread last recorded into, which saves two look-ups a command.
    static LATEST: RefCell<Option<Arc<Buffer>>> = const { RefCell::new(None) };
}

impl Buffers {
    pub fn add_pool(&self, handle: vk::CommandPool, family: Family) {
        let buffers = HashSet::default();
        lock(&self.0).pools.insert(handle, Pool { family, buffers });
    }

    /// # Safety
    /// The program is destroying the pool.
    pub unsafe fn remove_pool(&self, handle: vk::CommandPool) {
        let Tables { pools, buffers } = &mut *lock(&self.0);
        let handles = pools.remove(&handle).into_iter().flat_map(|it| it.buffers);
        for buffer in handles.filter_map(|cmd| buffers.remove(&cmd)) {
            // SAFETY: it goes with its pool.
            unsafe { buffer.free() };
        }
    }

    pub fn add(&self, pool: vk::CommandPool, handles: &[vk::CommandBuffer], secondary: bool) {
        let Tables { pools, buffers } = &mut *lock(&self.0);
        let Some(pool) = pools.get_mut(&pool) else {
            return;
        };
        for &handle in handles {
            pool.buffers.insert(handle);
            let buffer = Buffer {
                handle,
                family: pool.family,
                secondary,
                freed: false.into(),
                recorder: None.into(),
                recorded: None.into(),
            };
            buffers.insert(handle, Arc::new(buffer));
        }
    }

    /// # Safety
    /// The program is freeing the buffers.
    pub unsafe fn remove(&self, pool: vk::CommandPool, handles: &[vk::CommandBuffer]) {
        let Tables { pools, buffers } = &mut *lock(&self.0);
        for handle in handles {
            if let Some(pool) = pools.get_mut(&pool) {
                pool.buffers.remove(handle);
            }
            if let Some(buffer) = buffers.remove(handle) {
                // SAFETY: it is among the buffers that this call frees.
                unsafe { buffer.free() };
            }
        }
    }

    /// # Safety
    /// The program is destroying the device.
    pub unsafe fn clear(&self) {
        let Tables { buffers, .. } = std::mem::take(&mut *lock(&self.0));
        // SAFETY: they go with their device.
        buffers.values().for_each(|buffer| unsafe { buffer.free() });
    }

    /// Starts following a buffer. `inherited` is asked only for a secondary: it gives the subpass
    /// that it continues, and whether a statistics query may be active around it.
    ///
    /// # Safety
    /// `cmd` has just been begun with these flags.
    pub unsafe fn begin(
        device: &Arc<Device>,
        cmd: vk::CommandBuffer,
        flags: vk::CommandBufferUsageFlags,
        inherited: impl FnOnce() -> (Option<Inside>, bool),
    ) {
        let Some(buffer) = device.buffers.get(cmd) else {
            return;
        };
        let simultaneous = flags.contains(vk::CommandBufferUsageFlags::SIMULTANEOUS_USE);
        // It could run twice in one primary, or on two queues at once, with no reset in between.
        let may_collide = simultaneous && (buffer.secondary || buffer.family.queues > 1);
        let untimed = buffer.family.untimed;
        let untimed = untimed.or(may_collide.then_some(LossCause::SimultaneousUse));
        let (inside, counting) = buffer.secondary.then(inherited).unwrap_or_default();
        if let Some(stand_in) = device.stand_in.as_ref().filter(|_| inside.is_none()) {
            let point = vk::PipelineBindPoint::GRAPHICS;
            // SAFETY: the buffer is recording, and that driver's only family has graphics.
            unsafe { device.raw.cmd_bind_pipeline(cmd, point, stand_in.pipeline) };
        }
        let last = lock(&buffer.recorded).take();
        let like = last.as_ref().map(|last| &*last.script);
        // SAFETY: the recorder knows what is legal where, and is gone by the buffer's end.
        let writer = unsafe { Writer::new(device.clone(), cmd, untimed) };
        let mut recorder = Recorder::new(writer, simultaneous, inside, like);
        recorder.program_is_counting = counting;
        // SAFETY: this call records into it.
        unsafe { *buffer.recorder.get() = Some(recorder) };
    }

    /// # Safety
    /// The program's `vkEndCommandBuffer` is about to go down.
    pub unsafe fn end(&self, cmd: vk::CommandBuffer) {
        if let Some(buffer) = self.get(cmd) {
            // SAFETY: this call records into it.
            let recorder = unsafe { buffer.recorder.get().replace(None) };
            let recorded = recorder.map(|recorder| Arc::new(recorder.finish()));
            *lock(&buffer.recorded) = recorded;
        }
    }

    pub fn recorded(&self, cmd: vk::CommandBuffer) -> Option<Arc<Recorded>> {
        lock(&lock(&self.0).buffers.get(&cmd)?.recorded).clone()
    }

    /// Passes a command on with `down`, whatever becomes of the bookkeeping `before` and `after` it.
    ///
    /// # Safety
    /// The program is recording a command into `cmd`.
    #[inline]
    pub unsafe fn follow(
        cmd: vk::CommandBuffer,
        before: impl FnOnce(&mut Recorder),
        down: impl FnOnce(&Device),
        after: impl FnOnce(&mut Recorder),
    ) {
        // SAFETY: the buffer is live, and this call records into it.
        let recorder = unsafe { Self::recorder_of(cmd).and_then(|it| (*it).as_mut()) };
        if let Some(recorder) = recorder {
            let began = contained(|| {
                // An unknown command is still open.
                recorder.end_command();
                before(recorder);
            });
            down(recorder.device());
            if began.and(contained(|| after(recorder))).is_none() {
                recorder.writer.untimed = Some(LossCause::LayerFault);
            }
        // SAFETY: it is live.
        } else if let Some(device) = unsafe { DEVICES.get(cmd) } {
            down(&device);
        }
    }

    /// The pointer is good until the buffer is freed, because the table keeps it until then.
    ///
    /// # Safety
    /// `cmd` is a live command buffer.
    #[inline]
    unsafe fn recorder_of(cmd: vk::CommandBuffer) -> Option<*mut Option<Recorder>> {
        let if_latest = |latest: &RefCell<Option<Arc<Buffer>>>| {
            let latest = latest.try_borrow().ok()?;
            let buffer = latest.as_ref()?;
            (buffer.handle == cmd && !buffer.freed.load(Relaxed)).then(|| buffer.recorder.get())
        };
        let found = LATEST.try_with(if_latest).ok().flatten();
        // SAFETY: a buffer is live while a command is recorded into it.
        found.or_else(|| Some(unsafe { Self::make_latest(cmd) }?.recorder.get()))
    }

    /// # Safety
    /// `cmd` is a live command buffer.
    #[cold]
    unsafe fn make_latest(cmd: vk::CommandBuffer) -> Option<Arc<Buffer>> {
        // SAFETY: a command buffer is dispatchable, and this one is live.
        let buffer = unsafe { DEVICES.get(cmd) }?.buffers.get(cmd)?;
        _ = LATEST.try_with(|latest| latest.replace(Some(buffer.clone())));
        Some(buffer)
    }

    fn get(&self, cmd: vk::CommandBuffer) -> Option<Arc<Buffer>> {
        lock(&self.0).buffers.get(&cmd).cloned()
    }
}

impl Buffer {
    /// Lets go of all that it holds, as some thread may still have it as its latest.
    ///
    /// # Safety
    /// The program is freeing it.
    unsafe fn free(&self) {
        self.freed.store(true, Relaxed);
        // SAFETY: so nobody is recording into it.
        unsafe { *self.recorder.get() = None };
        *lock(&self.recorded) = None;
    }
}
