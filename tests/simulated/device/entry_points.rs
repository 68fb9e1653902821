//! The C functions that ash calls, and the loader that finds them. They trust their pointers to be
//! what the Vulkan specification demands, and check all else.

use std::ffi::{CStr, c_char, c_void};
use std::slice;

use ash::prelude::VkResult;
use ash::vk::{self, Handle};

use super::Command;
use super::pipelines::Request;
use super::registry::call;
use super::state::{Call, Rule};

type Allocator<'a> = *const vk::AllocationCallbacks<'a>;

/// Erases the type of a function, once the compiler has checked it against Vulkan's.
macro_rules! erase {
    ($signature:ident, $function:expr) => {
        // SAFETY: ash casts it back to the signature of the name that it asked for.
        Some(unsafe {
            std::mem::transmute::<vk::$signature, unsafe extern "system" fn()>($function)
        })
    };
}

/// Declares Vulkan functions, whose callers keep to the specification's rules for pointers.
macro_rules! entry_points {
    ($($vis:vis fn $name:ident($($arg:tt: $type:ty),* $(,)?) $(-> $result:ty)? $body:block)*) => {$(
        /// # Safety
        /// Each pointer is valid as the Vulkan specification demands for this function.
        $vis unsafe extern "system" fn $name($($arg: $type),*) $(-> $result)? $body
    )*};
}

fn look_up(handle: impl Handle, name: &CStr) -> vk::PFN_vkVoidFunction {
    let name = name.to_str().ok()?;
    if call(handle, Call::GetProcAddr, |state| {
        state.config.missing.contains(&name)
    }) {
        return None;
    }
    match name {
        "vkGetDeviceProcAddr" => erase!(PFN_vkGetDeviceProcAddr, get_device_proc_addr),
        "vkGetPhysicalDeviceProperties" => erase!(PFN_vkGetPhysicalDeviceProperties, properties),
        "vkGetPhysicalDeviceProperties2" | "vkGetPhysicalDeviceProperties2KHR" => {
            erase!(PFN_vkGetPhysicalDeviceProperties2, properties2)
        }
        "vkGetPhysicalDeviceQueueFamilyProperties" => {
            erase!(PFN_vkGetPhysicalDeviceQueueFamilyProperties, families)
        }
        "vkCreateQueryPool" => erase!(PFN_vkCreateQueryPool, create_query_pool),
        "vkDestroyQueryPool" => erase!(PFN_vkDestroyQueryPool, destroy_query_pool),
        "vkCmdResetQueryPool" => erase!(PFN_vkCmdResetQueryPool, cmd_reset_query_pool),
        "vkResetQueryPool" | "vkResetQueryPoolEXT" => {
            erase!(PFN_vkResetQueryPool, reset_query_pool)
        }
        "vkCmdWriteTimestamp" => erase!(PFN_vkCmdWriteTimestamp, cmd_write_timestamp),
        "vkCmdBeginQuery" => erase!(PFN_vkCmdBeginQuery, cmd_begin_query),
        "vkCmdEndQuery" => erase!(PFN_vkCmdEndQuery, cmd_end_query),
        "vkGetQueryPoolResults" => erase!(PFN_vkGetQueryPoolResults, get_query_pool_results),
        "vkCreateEvent" => erase!(PFN_vkCreateEvent, create_event),
        "vkDestroyEvent" => erase!(PFN_vkDestroyEvent, destroy_event),
        "vkCmdSetEvent" => erase!(PFN_vkCmdSetEvent, cmd_set_event),
        "vkGetEventStatus" => erase!(PFN_vkGetEventStatus, get_event_status),
        "vkResetEvent" => erase!(PFN_vkResetEvent, reset_event),
        "vkCmdPipelineBarrier" => erase!(PFN_vkCmdPipelineBarrier, cmd_pipeline_barrier),
        "vkCmdBeginDebugUtilsLabelEXT" => erase!(PFN_vkCmdBeginDebugUtilsLabelEXT, begin_label),
        "vkCmdEndDebugUtilsLabelEXT" => erase!(PFN_vkCmdEndDebugUtilsLabelEXT, end_label),
        "vkSetDebugUtilsObjectNameEXT" => erase!(PFN_vkSetDebugUtilsObjectNameEXT, set_name),
        "vkGetCalibratedTimestampsKHR" | "vkGetCalibratedTimestampsEXT" => {
            erase!(PFN_vkGetCalibratedTimestampsKHR, calibrate)
        }
        "vkGetPhysicalDeviceCalibrateableTimeDomainsKHR"
        | "vkGetPhysicalDeviceCalibrateableTimeDomainsEXT" => {
            erase!(
                PFN_vkGetPhysicalDeviceCalibrateableTimeDomainsKHR,
                time_domains
            )
        }
        "vkCreateGraphicsPipelines" => erase!(PFN_vkCreateGraphicsPipelines, create_graphics),
        "vkCreateComputePipelines" => erase!(PFN_vkCreateComputePipelines, create_compute),
        "vkDeviceWaitIdle" => erase!(PFN_vkDeviceWaitIdle, device_wait_idle),
        "vkQueueWaitIdle" => erase!(PFN_vkQueueWaitIdle, queue_wait_idle),
        "vkWaitForFences" => erase!(PFN_vkWaitForFences, wait_for_fences),
        _ => None,
    }
}

fn wait(handle: impl Handle) -> vk::Result {
    call(handle, Call::Wait, |state| {
        state.require(false, Rule::Wait, "the host waited for the device");
        vk::Result::SUCCESS
    })
}

fn record(cmd: vk::CommandBuffer, kind: Call, command: Command) {
    call(cmd, kind, |state| state.record(cmd, command));
}

/// # Safety
/// `out` can be written.
unsafe fn hand_over<T>(result: VkResult<T>, out: *mut T) -> vk::Result {
    // SAFETY: `out` has room for one `T`, and nothing there needs dropping.
    let written = result.map(|value| unsafe { out.write(value) });
    written.err().unwrap_or(vk::Result::SUCCESS)
}

/// # Safety
/// Each info has a valid chain, and `pipelines` has room for one handle each.
unsafe fn create_pipelines(
    device: vk::Device,
    cache: vk::PipelineCache,
    infos: impl Iterator<Item = (vk::PipelineLayout, u32, *const c_void)>,
    allocator: Allocator<'_>,
    pipelines: *mut vk::Pipeline,
) -> vk::Result {
    call(device, Call::CreatePipelines, |state| {
        state.last_pipelines.clear();
        let mut status = vk::Result::SUCCESS;
        for (index, (layout, stages, next)) in infos.enumerate() {
            let request = Request {
                cache,
                has_allocator: !allocator.is_null(),
                layout,
                chain: Vec::new(),
            };
            // SAFETY: the chain is valid, and `index` is below the number of infos.
            unsafe {
                let (pipeline, result) = state.create_pipeline(request, stages, next);
                pipelines.add(index).write(pipeline);
                if result != vk::Result::SUCCESS {
                    status = result;
                }
            }
        }
        status
    })
}

entry_points! {
    pub fn get_instance_proc_addr(
        instance: vk::Instance,
        name: *const c_char,
    ) -> vk::PFN_vkVoidFunction {
        // SAFETY: the name is a C string.
        look_up(instance, unsafe { CStr::from_ptr(name) })
    }

    fn get_device_proc_addr(device: vk::Device, name: *const c_char) -> vk::PFN_vkVoidFunction {
        // SAFETY: the name is a C string.
        look_up(device, unsafe { CStr::from_ptr(name) })
    }

    fn properties(device: vk::PhysicalDevice, out: *mut vk::PhysicalDeviceProperties) {
        let properties = call(device, Call::GetProperties, |state| state.properties());
        // SAFETY: `out` has room for the properties.
        unsafe { out.write(properties) };
    }

    fn properties2(device: vk::PhysicalDevice, out: *mut vk::PhysicalDeviceProperties2<'_>) {
        // SAFETY: `out` starts a chain that can be written, whose links say what type they are.
        call(device, Call::GetProperties, |state| unsafe {
            (*out).properties = state.properties();
            let mut next = (*out).p_next.cast::<vk::BaseOutStructure<'_>>();
            while !next.is_null() {
                if (*next).s_type == vk::StructureType::PHYSICAL_DEVICE_DRIVER_PROPERTIES {
                    state.config.driver.describe(&mut *next.cast());
                }
                next = (*next).p_next;
            }
        });
    }

    fn families(device: vk::PhysicalDevice, count: *mut u32, out: *mut vk::QueueFamilyProperties) {
        call(device, Call::GetProperties, |state| {
            let families = &state.config.families;
            // SAFETY: `count` can be written and, unless `out` is null, holds the room in `out`.
            unsafe {
                let room = if out.is_null() { 0 } else { *count as usize };
                for (index, family) in families.iter().take(room).enumerate() {
                    let properties = vk::QueueFamilyProperties::default()
                        .queue_count(1)
                        .queue_flags(family.flags)
                        .timestamp_valid_bits(family.valid_bits);
                    out.add(index).write(properties);
                }
                count.write(families.len() as u32);
            }
        });
    }

    fn create_query_pool(
        device: vk::Device,
        info: *const vk::QueryPoolCreateInfo<'_>,
        _: Allocator<'_>,
        out: *mut vk::QueryPool,
    ) -> vk::Result {
        // SAFETY: `info` can be read and `out` written.
        call(device, Call::CreateQueryPool, |state| unsafe {
            hand_over(state.create_pool(&*info), out)
        })
    }

    fn destroy_query_pool(device: vk::Device, pool: vk::QueryPool, _: Allocator<'_>) {
        call(device, Call::DestroyQueryPool, |state| state.destroy_pool(pool));
    }

    fn cmd_reset_query_pool(cmd: vk::CommandBuffer, pool: vk::QueryPool, first: u32, count: u32) {
        record(cmd, Call::CmdResetQueryPool, Command::Reset(pool, first..first + count));
    }

    fn reset_query_pool(device: vk::Device, pool: vk::QueryPool, first: u32, count: u32) {
        call(device, Call::ResetQueryPool, |state| state.host_reset(pool, first..first + count));
    }

    fn cmd_write_timestamp(
        cmd: vk::CommandBuffer,
        stage: vk::PipelineStageFlags,
        pool: vk::QueryPool,
        query: u32,
    ) {
        record(cmd, Call::CmdWriteTimestamp, Command::Timestamp(pool, query..query, stage));
    }

    fn cmd_begin_query(
        cmd: vk::CommandBuffer,
        pool: vk::QueryPool,
        query: u32,
        flags: vk::QueryControlFlags,
    ) {
        call(cmd, Call::CmdBeginQuery, |state| {
            state.require(flags.is_empty(), Rule::BadArgument, flags);
            state.begin_query(cmd, pool, query);
        });
    }

    fn cmd_end_query(cmd: vk::CommandBuffer, pool: vk::QueryPool, query: u32) {
        call(cmd, Call::CmdEndQuery, |state| state.end_query(cmd, pool, query));
    }

    fn get_query_pool_results(
        device: vk::Device,
        pool: vk::QueryPool,
        first: u32,
        count: u32,
        size: usize,
        data: *mut c_void,
        stride: vk::DeviceSize,
        flags: vk::QueryResultFlags,
    ) -> vk::Result {
        use vk::QueryResultFlags as Flags;
        call(device, Call::GetQueryPoolResults, |state| {
            state.require(!flags.contains(Flags::WAIT), Rule::Wait, flags);
            let data = data.cast::<u64>();
            let has_words = flags & !Flags::WAIT == Flags::TYPE_64 | Flags::WITH_AVAILABILITY
                && data.is_aligned()
                && stride.is_multiple_of(8);
            if !state.require(has_words, Rule::BadArgument, (flags, count, size, stride)) {
                return vk::Result::ERROR_UNKNOWN;
            }
            // SAFETY: `data` holds `size` bytes, and was just found to be aligned.
            let results = unsafe { slice::from_raw_parts_mut(data, size / 8) };
            state.read(pool, first..first + count, results, stride as usize / 8)
        })
    }

    fn create_event(
        device: vk::Device,
        _: *const vk::EventCreateInfo<'_>,
        _: Allocator<'_>,
        out: *mut vk::Event,
    ) -> vk::Result {
        // SAFETY: `out` can be written.
        call(device, Call::CreateEvent, |state| unsafe { hand_over(state.create_event(), out) })
    }

    fn destroy_event(device: vk::Device, event: vk::Event, _: Allocator<'_>) {
        call(device, Call::DestroyEvent, |state| state.destroy_event(event));
    }

    fn cmd_set_event(cmd: vk::CommandBuffer, event: vk::Event, _: vk::PipelineStageFlags) {
        record(cmd, Call::CmdSetEvent, Command::SetEvent(event));
    }

    fn get_event_status(device: vk::Device, event: vk::Event) -> vk::Result {
        call(device, Call::GetEventStatus, |state| state.event_status(event))
    }

    fn reset_event(device: vk::Device, event: vk::Event) -> vk::Result {
        call(device, Call::ResetEvent, |state| state.reset_event(event));
        vk::Result::SUCCESS
    }

    fn cmd_pipeline_barrier(
        cmd: vk::CommandBuffer,
        source: vk::PipelineStageFlags,
        destination: vk::PipelineStageFlags,
        _: vk::DependencyFlags,
        memory_barriers: u32,
        _: *const vk::MemoryBarrier<'_>,
        buffer_barriers: u32,
        _: *const vk::BufferMemoryBarrier<'_>,
        image_barriers: u32,
        _: *const vk::ImageMemoryBarrier<'_>,
    ) {
        // As on MoltenVK, one with nothing in it is dropped.
        if memory_barriers + buffer_barriers + image_barriers > 0 {
            record(cmd, Call::CmdPipelineBarrier, Command::Barrier(source, destination));
        }
    }

    fn begin_label(cmd: vk::CommandBuffer, label: *const vk::DebugUtilsLabelEXT<'_>) {
        // SAFETY: the label can be read, and its name is a C string.
        let (name, color) = unsafe { (CStr::from_ptr((*label).p_label_name), (*label).color) };
        call(cmd, Call::CmdBeginLabel, |state| {
            state.require(name.to_str().is_ok(), Rule::BadArgument, name);
            state.record(cmd, Command::BeginLabel(name.to_string_lossy().into(), color));
        });
    }

    fn end_label(cmd: vk::CommandBuffer) {
        record(cmd, Call::CmdEndLabel, Command::EndLabel);
    }

    fn set_name(device: vk::Device, info: *const vk::DebugUtilsObjectNameInfoEXT<'_>) -> vk::Result {
        // SAFETY: the info can be read, and its name is a C string.
        let (info, name) = unsafe { (*info, CStr::from_ptr((*info).p_object_name)) };
        call(device, Call::SetObjectName, |state| {
            state.require(state.config.debug_utils, Rule::NotEnabled, name);
            let live = match info.object_type {
                vk::ObjectType::QUERY_POOL => {
                    let pool = state.pools.get_mut(&Handle::from_raw(info.object_handle));
                    pool.map(|pool| pool.name = Some(name.to_string_lossy().into())).is_some()
                }
                _ => info.object_handle != 0,
            };
            state.require(live, Rule::BadArgument, name);
        });
        vk::Result::SUCCESS
    }

    fn time_domains(
        device: vk::PhysicalDevice,
        count: *mut u32,
        out: *mut vk::TimeDomainKHR,
    ) -> vk::Result {
        let domain = call(device, Call::GetProperties, |state| state.config.time_domain);
        // SAFETY: `count` can be written and, unless `out` is null, holds the room in `out`.
        unsafe {
            if !out.is_null() && *count > 0 {
                out.write(domain);
            }
            count.write(1);
        }
        vk::Result::SUCCESS
    }

    fn calibrate(
        device: vk::Device,
        count: u32,
        infos: *const vk::CalibratedTimestampInfoKHR<'_>,
        timestamps: *mut u64,
        max_deviation: *mut u64,
    ) -> vk::Result {
        // SAFETY: there are `count` infos and timestamps, at least one, and one deviation.
        call(device, Call::GetCalibratedTimestamps, |state| unsafe {
            let domains = [(*infos).time_domain, state.config.time_domain];
            let device_alone = count == 1 && domains == [vk::TimeDomainKHR::DEVICE; 2];
            state.require(device_alone, Rule::BadArgument, "time domains");
            max_deviation.write(state.script.calibration_time.as_nanos() as u64);
            hand_over(state.calibrate(), timestamps)
        })
    }

    fn create_graphics(
        device: vk::Device,
        cache: vk::PipelineCache,
        count: u32,
        infos: *const vk::GraphicsPipelineCreateInfo<'_>,
        allocator: Allocator<'_>,
        out: *mut vk::Pipeline,
    ) -> vk::Result {
        // SAFETY: there are `count` valid infos, and room for as many handles.
        unsafe {
            let infos = slice::from_raw_parts(infos, count as usize).iter();
            let infos = infos.map(|info| (info.layout, info.stage_count, info.p_next));
            create_pipelines(device, cache, infos, allocator, out)
        }
    }

    fn create_compute(
        device: vk::Device,
        cache: vk::PipelineCache,
        count: u32,
        infos: *const vk::ComputePipelineCreateInfo<'_>,
        allocator: Allocator<'_>,
        out: *mut vk::Pipeline,
    ) -> vk::Result {
        // SAFETY: there are `count` valid infos, and room for as many handles.
        unsafe {
            let infos = slice::from_raw_parts(infos, count as usize).iter();
            let infos = infos.map(|info| (info.layout, 1, info.p_next));
            create_pipelines(device, cache, infos, allocator, out)
        }
    }

    fn device_wait_idle(device: vk::Device) -> vk::Result {
        wait(device)
    }

    fn queue_wait_idle(queue: vk::Queue) -> vk::Result {
        wait(queue)
    }

    fn wait_for_fences(
        device: vk::Device,
        _: u32,
        _: *const vk::Fence,
        _: vk::Bool32,
        _: u64,
    ) -> vk::Result {
        wait(device)
    }
}
