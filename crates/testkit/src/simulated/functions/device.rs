//! Instances and devices, what they say of themselves, and their queues.

use std::ffi::c_char;

use ash::vk::{self, Handle};

use super::super::objects::HOST_VISIBLE_TYPE;
use super::super::parts::Object;
use super::super::rules::{Call, Rule};
use super::super::state::State;
use super::super::table::functions;
use super::{Any, Array, NEWEST, On, Out, get_proc_addr, hand_over, items};

const SUCCESS: vk::Result = vk::Result::SUCCESS;

fn ask<R: Default>(on: On<'_>, question: impl FnOnce(&mut State) -> R) -> R {
    on.call(Call::GetProperties, question)
}

functions! {
    "vkGetInstanceProcAddr" | "vkGetDeviceProcAddr" => fn(handle: vk::Device, name: *const c_char) -> vk::PFN_vkVoidFunction {
        // SAFETY: Vulkan demands a live handle or null, and a C string.
        unsafe { get_proc_addr(handle, name) }
    }
    "vkEnumerateInstanceVersion" => fn(out: Out<'_, u32>) -> vk::Result { hand_over(out, Ok(vk::API_VERSION_1_1)) }
    "vkEnumerateInstanceExtensionProperties" => fn(_: Any, count: Out<'_, u32>) -> vk::Result { hand_over(count, Ok(0)) }
    "vkCreateInstance" => fn(info: &vk::InstanceCreateInfo<'_>, _: Any, out: Out<'_, vk::Instance>) -> vk::Result {
        // SAFETY: it is null or valid.
        let version = unsafe { info.p_application_info.as_ref() }.map_or(0, |it| it.api_version);
        let instance = NEWEST.get().and_then(|slot| slot.enter(|state| {
            (state.asked.api_version, state.asked.instance_extensions) = (version, info.enabled_extension_count);
            state.instance
        }));
        hand_over(out, instance.ok_or(vk::Result::ERROR_INCOMPATIBLE_DRIVER))
    }
    "vkDestroyInstance" => fn() {}
    "vkEnumeratePhysicalDevices" => fn(on: On<'_>, count: &mut u32, out: Array<vk::PhysicalDevice>) -> vk::Result {
        ask(on, |state| out.list(count, [state.physical_device].into_iter()))
    }
    "vkEnumerateDeviceExtensionProperties"
    => fn(on: On<'_>, _: Any, count: &mut u32, out: Array<vk::ExtensionProperties>) -> vk::Result {
        let calibration = vk::ExtensionProperties::default().extension_name(ash::khr::calibrated_timestamps::NAME);
        ask(on, |state| out.list(count, calibration.ok().filter(|_| state.config.calibrated_timestamps).into_iter()))
    }
    "vkCreateDevice" => fn(on: On<'_>, info: &vk::DeviceCreateInfo<'_>, _: Any, out: Out<'_, vk::Device>) -> vk::Result {
        on.call(Call::Other, |state| {
            state.asked.device_extensions = info.enabled_extension_count;
            state.asked.has_features = !info.p_enabled_features.is_null();
            hand_over(out, Ok(state.device))
        })
    }
    "vkDestroyDevice" => fn(on: On<'_>) { on.call(Call::Other, State::destroy) }

    "vkGetPhysicalDeviceProperties" => fn(on: On<'_>, out: Out<'_, vk::PhysicalDeviceProperties>) {
        out.write(ask(on, |state| state.properties()));
    }
    "vkGetPhysicalDeviceProperties2" | "vkGetPhysicalDeviceProperties2KHR"
    => fn(on: On<'_>, out: &mut vk::PhysicalDeviceProperties2<'_>) {
        // SAFETY: `out` starts a chain that can be written, whose links say what type they are.
        ask(on, |state| unsafe {
            out.properties = state.properties();
            let mut next = out.p_next.cast::<vk::BaseOutStructure<'_>>();
            while !next.is_null() {
                if (*next).s_type == vk::StructureType::PHYSICAL_DEVICE_DRIVER_PROPERTIES {
                    state.config.driver.describe(&mut *next.cast());
                }
                next = (*next).p_next;
            }
        });
    }
    "vkGetPhysicalDeviceQueueFamilyProperties" => fn(on: On<'_>, count: &mut u32, out: Array<vk::QueueFamilyProperties>) {
        _ = ask(on, |state| out.list(count, state.config.families.iter().map(|family| {
            let properties = vk::QueueFamilyProperties::default().queue_count(2);
            properties.queue_flags(family.flags).timestamp_valid_bits(family.valid_bits)
        })));
    }
    "vkGetPhysicalDeviceMemoryProperties" => fn(_: Any, out: Out<'_, vk::PhysicalDeviceMemoryProperties>) {
        use vk::MemoryPropertyFlags as Flags;
        let mut types = [vk::MemoryType::default().property_flags(Flags::DEVICE_LOCAL); 2];
        types[HOST_VISIBLE_TYPE as usize].property_flags = Flags::HOST_VISIBLE | Flags::HOST_COHERENT;
        let heaps = [vk::MemoryHeap::default().size(1 << 30)];
        out.write(vk::PhysicalDeviceMemoryProperties::default().memory_types(&types).memory_heaps(&heaps));
    }
    "vkGetPhysicalDeviceFormatProperties" => fn(_: Any, _: vk::Format, out: Out<'_, vk::FormatProperties>) {
        out.write(vk::FormatProperties::default().optimal_tiling_features(vk::FormatFeatureFlags::COLOR_ATTACHMENT_BLEND));
    }
    "vkGetPhysicalDeviceCalibrateableTimeDomainsKHR" | "vkGetPhysicalDeviceCalibrateableTimeDomainsEXT"
    => fn(on: On<'_>, count: &mut u32, out: Array<vk::TimeDomainKHR>) -> vk::Result {
        ask(on, |state| out.list(count, [state.config.time_domain].into_iter()))
    }
    "vkGetCalibratedTimestampsKHR" | "vkGetCalibratedTimestampsEXT"
    => fn(on: On<'_>, count: u32, info: &vk::CalibratedTimestampInfoKHR<'_>, tick: Out<'_, u64>, deviation: Out<'_, u64>) -> vk::Result {
        on.call(Call::GetCalibratedTimestamps, |state| {
            let device_alone = count == 1 && [info.time_domain, state.config.time_domain] == [vk::TimeDomainKHR::DEVICE; 2];
            state.require(device_alone, Rule::BadArgument, "time domains");
            deviation.write((state.script.calibration_time + state.script.calibration_doubt).as_nanos() as u64);
            hand_over(tick, state.calibrate())
        })
    }

    "vkGetDeviceQueue" => fn(on: On<'_>, family: u32, index: u32, out: Out<'_, vk::Queue>) {
        out.write(on.call(Call::Other, |state| state.queue_handle(family, index)));
    }
    "vkGetDeviceQueue2" => fn(on: On<'_>, info: &vk::DeviceQueueInfo2<'_>, out: Out<'_, vk::Queue>) {
        // Queues with flags are others than those without.
        let index = info.flags.as_raw() << 16 | info.queue_index;
        out.write(on.call(Call::Other, |state| state.queue_handle(info.queue_family_index, index)));
    }
    "vkQueueSubmit" => fn(on: On<'_>, count: u32, batches: Array<vk::SubmitInfo<'_>>, fence: vk::Fence) -> vk::Result {
        // SAFETY: each count is that of its array.
        let buffers = unsafe {
            let lists = batches.items(count).iter().map(|it| items(it.p_command_buffers, it.command_buffer_count));
            Vec::from_iter(lists.flatten().copied())
        };
        on.call(Call::Other, |state| state.submit(on.handle(), &buffers, fence));
        SUCCESS
    }
    "vkDeviceWaitIdle" | "vkQueueWaitIdle" | "vkWaitForFences" => fn(on: On<'_>) -> vk::Result {
        on.call(Call::Wait, |state| {
            state.require(false, Rule::Wait, "the host waited for the device");
            state.run_all();
            if state.script.device_lost { vk::Result::ERROR_DEVICE_LOST } else { SUCCESS }
        })
    }
    "vkCreateFence" => fn(on: On<'_>, info: &vk::FenceCreateInfo<'_>, _: Any, out: Out<'_, u64>) -> vk::Result {
        let signaled = info.flags.contains(vk::FenceCreateFlags::SIGNALED);
        on.call(Call::Other, |state| hand_over(out, Ok(state.create(Object::Fence { signaled }))))
    }
    "vkGetFenceStatus" => fn(on: On<'_>, fence: vk::Fence) -> vk::Result {
        on.call(Call::Other, |state| match state.objects.get(&fence.as_raw()) {
            Some(Object::Fence { signaled: true }) => SUCCESS,
            _ => vk::Result::NOT_READY,
        })
    }
    "vkResetFences" => fn(on: On<'_>, count: u32, fences: Array<vk::Fence>) -> vk::Result {
        // SAFETY: there are that many.
        let fences = unsafe { fences.items(count) };
        on.call(Call::Other, |state| fences.iter().for_each(|&fence| state.set_fence(fence, false)));
        SUCCESS
    }
    "vkQueuePresentKHR" | "vkAcquireNextImageKHR" | "vkGetFutureThingXYZ" => fn() -> vk::Result { SUCCESS }
}
