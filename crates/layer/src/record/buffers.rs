//! The program's command pools and buffers.

use std::cell::Cell;
use std::sync::{Arc, Mutex};

use ash::vk;
use ash_profiler::LossCause;
use foldhash::{HashMap, HashSet};
use spin::mutex::SpinMutex;
use spin::relax::Yield;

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
    /// Vulkan lets only one thread record into a buffer, so this is the cheapest lock there is.
    state: SpinMutex<State, Yield>,
}

#[derive(Default)]
struct State {
    recorder: Option<Recorder>,
    recorded: Option<Arc<Recorded>>,
}

thread_local! {
    /// The buffer that this thread last recorded into, which saves two look-ups a command.
    static LATEST: Cell<Option<Arc<Buffer>>> = const { Cell::new(None) };
}

impl Buffers {
    pub fn add_pool(&self, handle: vk::CommandPool, family: Family) {
        let buffers = HashSet::default();
        lock(&self.0).pools.insert(handle, Pool { family, buffers });
    }

    pub fn remove_pool(&self, handle: vk::CommandPool) {
        let mut tables = lock(&self.0);
        if let Some(pool) = tables.pools.remove(&handle) {
            pool.buffers.into_iter().for_each(|cmd| tables.forget(cmd));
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
                state: SpinMutex::default(),
            };
            buffers.insert(handle, Arc::new(buffer));
        }
    }

    pub fn remove(&self, pool: vk::CommandPool, handles: &[vk::CommandBuffer]) {
        let mut tables = lock(&self.0);
        for handle in handles {
            if let Some(pool) = tables.pools.get_mut(&pool) {
                pool.buffers.remove(handle);
            }
            tables.forget(*handle);
        }
    }

    pub fn clear(&self) {
        let Tables { buffers, .. } = std::mem::take(&mut *lock(&self.0));
        buffers.values().for_each(|buffer| buffer.empty());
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
        let state = &mut *buffer.state.lock();
        let last = state.recorded.take();
        let like = last.as_ref().map(|last| &*last.script);
        // SAFETY: the recorder knows what is legal where, and is gone by the buffer's end.
        let writer = unsafe { Writer::new(device.clone(), cmd, untimed) };
        let mut recorder = Recorder::new(writer, simultaneous, inside, like);
        recorder.program_is_counting = counting;
        state.recorder = Some(recorder);
    }

    /// Call it just before `vkEndCommandBuffer` goes down.
    pub fn end(&self, cmd: vk::CommandBuffer) {
        if let Some(buffer) = self.get(cmd) {
            let state = &mut *buffer.state.lock();
            let recorded = state.recorder.take().map(Recorder::finish);
            state.recorded = recorded.map(Arc::new);
        }
    }

    pub fn recorded(&self, cmd: vk::CommandBuffer) -> Option<Arc<Recorded>> {
        lock(&self.0)
            .buffers
            .get(&cmd)?
            .state
            .lock()
            .recorded
            .clone()
    }

    /// Passes a command on with `down`, whatever becomes of the bookkeeping `before` and `after` it.
    ///
    /// # Safety
    /// `cmd` is a live command buffer.
    #[inline]
    pub unsafe fn follow(
        cmd: vk::CommandBuffer,
        before: impl FnOnce(&mut Recorder),
        down: impl FnOnce(&Device),
        after: impl FnOnce(&mut Recorder),
    ) {
        let mut latest = LATEST.try_with(Cell::take).ok().flatten();
        let mut state = (latest.as_ref())
            .filter(|buffer| buffer.handle == cmd)
            .map(|buffer| buffer.state.lock())
            // It may have been freed, and its handle given to another.
            .filter(|state| state.recorder.is_some());
        if state.is_none() {
            drop(state);
            // SAFETY: it is live.
            latest = unsafe { DEVICES.get(cmd) }.and_then(|device| device.buffers.get(cmd));
            state = latest.as_ref().map(|buffer| buffer.state.lock());
        }
        if let Some(recorder) = state.as_mut().and_then(|state| state.recorder.as_mut()) {
            let began = contained(|| before(recorder));
            down(recorder.device());
            if began.and(contained(|| after(recorder))).is_none() {
                recorder.writer.untimed = Some(LossCause::LayerFault);
            }
        // SAFETY: it is live.
        } else if let Some(device) = unsafe { DEVICES.get(cmd) } {
            down(&device);
        }
        drop(state);
        _ = LATEST.try_with(|cell| cell.set(latest));
    }

    fn get(&self, cmd: vk::CommandBuffer) -> Option<Arc<Buffer>> {
        lock(&self.0).buffers.get(&cmd).cloned()
    }
}

impl Tables {
    fn forget(&mut self, cmd: vk::CommandBuffer) {
        if let Some(buffer) = self.buffers.remove(&cmd) {
            buffer.empty();
        }
    }
}

impl Buffer {
    /// Some thread may still have it as its latest.
    fn empty(&self) {
        *self.state.lock() = State::default();
    }
}
