//! A Vulkan device that does as little as it can, so that a benchmark shows only its caller's cost.
//! A timestamp is the next value of a counter, available at once. The counter must not outrun the
//! CPU's clock, or the profiler would rightly refuse its times.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_void};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use ash::vk::{self, Handle};
use ash_profiler::{Profiler, ProfilerBuilder};

thread_local! {
    static CLOCK: Cell<(u64, u64)> = const { Cell::new((1 << 40, 1)) };
}

/// This thread's next timestamp, and the step to the one after it.
pub fn clock() -> (u64, u64) {
    CLOCK.get()
}

/// Sets this thread's timestamps to go on from `now` in steps of `step`.
pub fn set_clock(now: u64, step: u64) {
    CLOCK.set((now, step));
}

pub struct NullDevice {
    pub entry: ash::Entry,
    pub instance: ash::Instance,
    pub physical_device: vk::PhysicalDevice,
    pub device: ash::Device,
}

impl NullDevice {
    /// `more` is asked first for each function, and gives null for those that it does not have.
    pub fn with(more: fn(&CStr) -> *const c_void) -> Self {
        let load = |name: &CStr| {
            Some(more(name))
                .filter(|found| !found.is_null())
                .unwrap_or_else(|| find(name))
        };
        // SAFETY: each function has the type that its name calls for.
        unsafe {
            Self {
                entry: ash::Entry::from_static_fn(ash::StaticFn::load(load)),
                instance: ash::Instance::load_with(load, vk::Instance::from_raw(1)),
                physical_device: vk::PhysicalDevice::from_raw(1),
                device: ash::Device::load_with(load, vk::Device::from_raw(1)),
            }
        }
    }

    /// With labels and host reset on.
    pub fn profiler(&self) -> ProfilerBuilder<'_> {
        Profiler::builder(
            &self.entry,
            &self.instance,
            self.physical_device,
            &self.device,
            0,
        )
        .debug_labels(true)
        .host_query_reset(true)
    }
}

/// Any handle will do, as no command is kept.
pub fn command_buffer(number: u64) -> vk::CommandBuffer {
    vk::CommandBuffer::from_raw(1 + number)
}

fn find(name: &CStr) -> *const c_void {
    match name.to_bytes() {
        b"vkGetInstanceProcAddr" | b"vkGetDeviceProcAddr" => get_proc_addr as _,
        b"vkGetPhysicalDeviceProperties" => get_properties as _,
        b"vkGetPhysicalDeviceQueueFamilyProperties" => get_families as _,
        b"vkCreateQueryPool" => create_pool as _,
        b"vkDestroyQueryPool" => destroy_pool as _,
        b"vkResetQueryPool" | b"vkCmdResetQueryPool" => reset_pool as _,
        b"vkCmdWriteTimestamp" => write_timestamp as _,
        b"vkGetQueryPoolResults" => get_results as _,
        b"vkCreateEvent" => create_event as _,
        b"vkDestroyEvent" => destroy_event as _,
        b"vkCmdSetEvent" => set_event as _,
        b"vkResetEvent" => reset_event as _,
        b"vkGetEventStatus" => get_event_status as _,
        b"vkCmdBeginDebugUtilsLabelEXT" => begin_label as _,
        b"vkCmdEndDebugUtilsLabelEXT" => end_label as _,
        b"vkSetDebugUtilsObjectNameEXT" => name_object as _,
        _ => std::ptr::null(),
    }
}

/// # Safety
/// `name` is a C string.
unsafe extern "system" fn get_proc_addr(_: *const c_void, name: *const c_char) -> *const c_void {
    // SAFETY: ash passes the names of functions, which are C strings.
    find(unsafe { CStr::from_ptr(name) })
}

extern "system" fn get_properties(
    _: vk::PhysicalDevice,
    properties: &mut vk::PhysicalDeviceProperties,
) {
    properties.limits.timestamp_period = 1.0;
}

/// # Safety
/// `family` is null or has room for one.
unsafe extern "system" fn get_families(
    _: vk::PhysicalDevice,
    count: &mut u32,
    family: *mut vk::QueueFamilyProperties,
) {
    *count = 1;
    if !family.is_null() {
        let only = vk::QueueFamilyProperties::default()
            .queue_flags(vk::QueueFlags::GRAPHICS)
            .timestamp_valid_bits(64);
        // SAFETY: Vulkan gives room for `count` families, which is one.
        unsafe { family.write(only) };
    }
}

/// A pool's handle is the address of one of these.
type Pool = [AtomicU64; 4096];

/// # Safety
/// `pool` came from `create_pool` and has not been destroyed.
unsafe fn ticks<'a>(pool: vk::QueryPool) -> &'a Pool {
    // SAFETY: the handle is the address of a box that is still alive.
    unsafe { &*(pool.as_raw() as *const Pool) }
}

extern "system" fn create_pool(
    _: vk::Device,
    _: *const c_void,
    _: *const c_void,
    pool: &mut vk::QueryPool,
) -> vk::Result {
    let ticks: Box<Pool> = Box::new([const { AtomicU64::new(0) }; 4096]);
    *pool = vk::QueryPool::from_raw(Box::into_raw(ticks) as u64);
    vk::Result::SUCCESS
}

/// # Safety
/// As for `ticks`.
unsafe extern "system" fn destroy_pool(_: vk::Device, pool: vk::QueryPool, _: *const c_void) {
    // SAFETY: the handle is a box that `create_pool` gave up.
    drop(unsafe { Box::from_raw(pool.as_raw() as *mut Pool) });
}

/// # Safety
/// As for `ticks`.
unsafe extern "system" fn write_timestamp(
    _: vk::CommandBuffer,
    _: vk::PipelineStageFlags,
    pool: vk::QueryPool,
    query: u32,
) {
    let (now, step) = CLOCK.get();
    CLOCK.set((now + step, step));
    // SAFETY: the pool is one of ours, and alive.
    (unsafe { ticks(pool) })[query as usize].store(now, Relaxed);
}

/// # Safety
/// As for `ticks`, and `results` has room for `count` pairs of a tick and its availability.
unsafe extern "system" fn get_results(
    _: vk::Device,
    pool: vk::QueryPool,
    first: u32,
    count: u32,
    _: usize,
    results: *mut [u64; 2],
    _: vk::DeviceSize,
    _: vk::QueryResultFlags,
) -> vk::Result {
    // SAFETY: the pool is alive, and Vulkan gives room for `count` results.
    let (ticks, results) = unsafe {
        (
            ticks(pool),
            std::slice::from_raw_parts_mut(results, count as usize),
        )
    };
    for (result, tick) in results.iter_mut().zip(&ticks[first as usize..]) {
        *result = [tick.load(Relaxed), 1];
    }
    vk::Result::SUCCESS
}

extern "system" fn create_event(
    _: vk::Device,
    _: *const c_void,
    _: *const c_void,
    event: &mut vk::Event,
) -> vk::Result {
    *event = vk::Event::from_raw(1);
    vk::Result::SUCCESS
}

extern "system" fn get_event_status(_: vk::Device, _: vk::Event) -> vk::Result {
    vk::Result::EVENT_SET
}

extern "system" fn reset_event(_: vk::Device, _: vk::Event) -> vk::Result {
    vk::Result::SUCCESS
}

extern "system" fn name_object(_: vk::Device, _: *const c_void) -> vk::Result {
    vk::Result::SUCCESS
}

extern "system" fn reset_pool(_: *const c_void, _: vk::QueryPool, _: u32, _: u32) {}
extern "system" fn destroy_event(_: vk::Device, _: vk::Event, _: *const c_void) {}
extern "system" fn set_event(_: vk::CommandBuffer, _: vk::Event, _: vk::PipelineStageFlags) {}
extern "system" fn begin_label(_: vk::CommandBuffer, _: *const c_void) {}
extern "system" fn end_label(_: vk::CommandBuffer) {}
