//! The program's command pools and buffers.

use std::cell::UnsafeCell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use ash::vk;
use ash_profiler_core::model::LossCause;
use foldhash::{HashMap, HashSet};

use super::capturing::Capture;
use super::place::Inside;
use super::script::Captured;
use super::writer::Writer;
use crate::context::{Context, Family};
use crate::process::lock;
use crate::queries::Kind;

/// Resets need no hook: a buffer lets go of its last capture when it is begun or freed.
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

pub struct Buffer {
    handle: vk::CommandBuffer,
    family: Family,
    secondary: bool,
    /// Its handle may belong to another buffer by now.
    freed: AtomicBool,
    capture: UnsafeCell<Option<Box<Capture>>>,
    latest: Mutex<Latest>,
}

/// What a buffer was last recorded with, and how often that has been submitted or executed.
#[derive(Default)]
struct Latest {
    captured: Option<Arc<Captured>>,
    uses: u64,
}

// SAFETY: the capture is touched only in calls that record into the buffer or free it, and Vulkan
// has the program keep those apart. So a command takes no lock.
unsafe impl Sync for Buffer {}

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
                capture: None.into(),
                latest: Mutex::default(),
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

    pub fn captured(&self, cmd: vk::CommandBuffer) -> Option<Arc<Captured>> {
        let all = lock(&self.0);
        let mut latest = lock(&all.buffers.get(&cmd)?.latest);
        latest.uses += 1;
        latest.captured.clone()
    }

    pub fn get(&self, cmd: vk::CommandBuffer) -> Option<Arc<Buffer>> {
        lock(&self.0).buffers.get(&cmd).cloned()
    }
}

impl Drop for Buffers {
    fn drop(&mut self) {
        // SAFETY: the table goes only with its device.
        unsafe { self.clear() };
    }
}

impl Buffer {
    /// Whether `handle` still stands for this buffer.
    #[inline]
    pub fn is(&self, handle: vk::CommandBuffer) -> bool {
        self.handle == handle && !self.freed.load(Relaxed)
    }

    /// Starts following it. `is_off` is why no timestamps are wanted now. `inherited` is asked only
    /// for a secondary: it gives the subpass that it continues, and whether a statistics query may
    /// be active around it.
    ///
    /// # Safety
    /// It has just been begun with these flags.
    pub unsafe fn begin(
        &self,
        context: &Arc<Context>,
        flags: vk::CommandBufferUsageFlags,
        is_off: Option<LossCause>,
        inherited: impl FnOnce() -> (Option<Inside>, bool),
    ) {
        let simultaneous = flags.contains(vk::CommandBufferUsageFlags::SIMULTANEOUS_USE);
        // It could run twice in one primary, or on two queues at once, with no reset in between.
        let may_collide = simultaneous && (self.secondary || self.family.queues > 1);
        let untimed = self.family.untimed;
        let untimed = untimed.or(may_collide.then_some(LossCause::SimultaneousUse));
        let Latest { captured, uses } = std::mem::take(&mut *lock(&self.latest));
        // One that may run again when times are wanted needs its timestamps.
        let is_fleeting = uses == 1 || flags.contains(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        let untimed = untimed.or(is_off.filter(|_| is_fleeting));
        let (inside, counting) = self.secondary.then(inherited).unwrap_or_default();
        if let Some(stand_in) = context.stand_in.as_ref().filter(|_| inside.is_none()) {
            let point = vk::PipelineBindPoint::GRAPHICS;
            // SAFETY: the buffer is recording, and that driver's only family has graphics.
            unsafe { (context.raw).cmd_bind_pipeline(self.handle, point, stand_in.pipeline) };
        }
        let like = captured.as_ref().map(|last| &*last.script);
        let words = like.map_or(0, |like| like.words[Kind::Timestamp as usize]);
        // SAFETY: the capture knows what is legal where, and is gone by the buffer's end.
        let writer = unsafe { Writer::new(context.clone(), self.handle, untimed, words) };
        let capture = Capture::new(writer, simultaneous, self.secondary, inside, like);
        // SAFETY: this call records into it.
        let capture = unsafe { (*self.capture.get()).insert(capture) };
        capture.program_is_counting = counting;
        capture.may_run_again = !flags.contains(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
    }

    /// # Safety
    /// The program's `vkEndCommandBuffer` is about to go down.
    pub unsafe fn end(&self) {
        // SAFETY: this call records into it.
        let capture = unsafe { self.capture.get().replace(None) };
        let captured = capture.map(|capture| Arc::new(capture.finish()));
        lock(&self.latest).captured = captured;
    }

    /// Only a call that records into the buffer may follow the pointer.
    #[inline]
    pub fn capture(&self) -> *mut Option<Box<Capture>> {
        self.capture.get()
    }

    /// Lets go of all that it holds, as some thread may still have it as its latest.
    ///
    /// # Safety
    /// The program is freeing it.
    unsafe fn free(&self) {
        self.freed.store(true, Relaxed);
        // SAFETY: so nobody is recording into it.
        unsafe { *self.capture.get() = None };
        lock(&self.latest).captured = None;
    }
}
