//! What [`Config::cheap`](super::Config::cheap) has in place of the functions that a section calls.
//!
//! A timestamp is the next value of the thread's own counter, and is available as soon as it is
//! recorded. The counter must not outrun the CPU's clock, or a profiler would refuse its times.

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;

use ash::vk::{self, Handle};

use super::parts::Ticks;
use super::table::functions;

thread_local! {
    static CLOCK: Cell<(u64, u64)> = const { Cell::new((1 << 40, 1)) };
    static VERTICES: Cell<u32> = const { Cell::new(0) };
}

/// This thread's next timestamp, and the step to the one after it.
#[inline]
pub fn clock() -> (u64, u64) {
    CLOCK.get()
}

/// Sets this thread's timestamps to go on from `now` in steps of `step`.
#[inline]
pub fn set_clock(now: u64, step: u64) {
    CLOCK.set((now, step));
}

/// Those of this thread's last draw.
pub fn last_vertex_count() -> u32 {
    VERTICES.get()
}

/// Any handle will do for the commands here, as none is kept.
#[inline]
pub fn command_buffer(number: u64) -> vk::CommandBuffer {
    vk::CommandBuffer::from_raw(1 + number)
}

functions! {
    "vkCmdWriteTimestamp" => fn(_: usize, _: u32, pool: &Ticks, query: u32) {
        let (now, step) = CLOCK.get();
        CLOCK.set((now + step, step));
        pool[query as usize].store(now, Relaxed);
    }
    "vkGetQueryPoolResults"
    => fn(_: usize, pool: &Ticks, first: u32, count: u32, _: usize, out: *mut [u64; 2]) -> vk::Result {
        // SAFETY: the profilers that are measured ask for each tick with its availability.
        let out = unsafe { std::slice::from_raw_parts_mut(out, count as usize) };
        for (result, tick) in out.iter_mut().zip(&pool[first as usize..]) {
            *result = [tick.load(Relaxed), 1];
        }
        vk::Result::SUCCESS
    }
    "vkCmdDraw" => fn(_: usize, vertices: u32) { VERTICES.set(vertices) }
    "vkGetEventStatus" => fn() -> vk::Result { vk::Result::EVENT_SET }
    "vkResetEvent" => fn() -> vk::Result { vk::Result::SUCCESS }
    "vkResetQueryPool" | "vkCmdResetQueryPool" | "vkCmdSetEvent" | "vkCmdPipelineBarrier"
    | "vkCmdBeginDebugUtilsLabelEXT" | "vkCmdEndDebugUtilsLabelEXT" | "vkCmdDispatch"
    | "vkCmdBindPipeline" | "vkCmdBindDescriptorSets" | "vkCmdSetViewport" | "vkCmdSetScissor" => fn() {}
}
