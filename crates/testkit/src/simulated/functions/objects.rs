//! Memory, pipelines, and objects whose contents don't matter.

use std::ffi::{CStr, c_void};
use std::sync::atomic::AtomicU64;

use ash::vk::{self, Handle};

use super::super::parts::Object;
use super::super::parts::Request;
use super::super::rules::{Call, Rule};
use super::super::table::functions;
use super::{Any, Array, On, Out, hand_over};

/// # Safety
/// Each info has a valid chain, and `out` has room for one handle each.
unsafe fn create_pipelines(
    on: On<'_>,
    cache: vk::PipelineCache,
    infos: impl Iterator<Item = (vk::PipelineLayout, u32, *const c_void)>,
    allocator: Any,
    out: *mut vk::Pipeline,
) -> vk::Result {
    on.call(Call::CreatePipelines, |state| {
        state.last_pipelines.clear();
        let mut status = vk::Result::SUCCESS;
        for (index, (layout, stages, next)) in infos.enumerate() {
            let request = Request {
                cache,
                has_allocator: allocator != 0,
                layout,
                chain: Vec::new(),
            };
            // SAFETY: the chain is valid, and `index` is below the number of infos.
            unsafe {
                let (pipeline, result) = state.create_pipeline(request, stages, next);
                out.add(index).write(pipeline);
                if result != vk::Result::SUCCESS {
                    status = result;
                }
            }
        }
        status
    })
}

fn create(on: On<'_>, out: Out<'_, u64>, object: Object) -> vk::Result {
    on.call(Call::Other, |state| {
        hand_over(out, Ok(state.create(object)))
    })
}

functions! {
    "vkCreateImage" | "vkCreateImageView" | "vkCreateShaderModule" | "vkCreateSwapchainKHR" | "vkCreateRenderPass"
    | "vkCreateFramebuffer" | "vkCreatePipelineLayout" | "vkCreateDescriptorPool" | "vkCreateDescriptorSetLayout"
    => fn(on: On<'_>, _: Any, _: Any, out: Out<'_, u64>) -> vk::Result { create(on, out, Object::Plain) }
    "vkDestroyImage" | "vkDestroyImageView" | "vkDestroyShaderModule" | "vkDestroySwapchainKHR" | "vkDestroyRenderPass"
    | "vkDestroyFramebuffer" | "vkDestroyPipelineLayout" | "vkDestroyDescriptorPool" | "vkDestroyDescriptorSetLayout"
    | "vkDestroyPipeline" | "vkDestroyFence" | "vkDestroyBuffer" | "vkFreeMemory" => fn(on: On<'_>, object: u64) {
        on.call(Call::DestroyObject, |state| state.destroy_object(object));
    }
    "vkAllocateDescriptorSets" => fn(on: On<'_>, _: Any, out: Out<'_, u64>) -> vk::Result {
        on.call(Call::Other, |state| hand_over(out, Ok(state.new_handle())))
    }
    "vkGetSwapchainImagesKHR" => fn(_: Any, swapchain: u64, count: &mut u32, out: Array<u64>) -> vk::Result {
        out.list(count, [swapchain + 1].into_iter())
    }
    "vkUpdateDescriptorSets" | "vkBindImageMemory" | "vkUnmapMemory" => fn() -> vk::Result { vk::Result::SUCCESS }
    "vkSetDebugUtilsObjectNameEXT" => fn(on: On<'_>, info: &vk::DebugUtilsObjectNameInfoEXT<'_>) -> vk::Result {
        // SAFETY: the name is null or a C string.
        let name = unsafe { info.object_name_as_c_str() }.map(CStr::to_string_lossy);
        on.call(Call::SetObjectName, |state| {
            state.require(state.config.debug_utils, Rule::NotEnabled, &name);
            let live = match info.object_type {
                vk::ObjectType::QUERY_POOL => {
                    let pool = state.pools.get_mut(&Handle::from_raw(info.object_handle));
                    pool.map(|pool| pool.name = name.as_deref().map(String::from)).is_some()
                }
                _ => info.object_handle != 0,
            };
            state.require(live, Rule::BadArgument, &name);
        });
        vk::Result::SUCCESS
    }

    "vkCreateBuffer" => fn(on: On<'_>, info: &vk::BufferCreateInfo<'_>, _: Any, out: Out<'_, u64>) -> vk::Result {
        create(on, out, Object::Buffer { size: info.size, memory: 0, offset: 0 })
    }
    "vkGetBufferMemoryRequirements" | "vkGetImageMemoryRequirements"
    => fn(on: On<'_>, object: u64, out: Out<'_, vk::MemoryRequirements>) {
        let size = on.call(Call::Other, |state| match state.objects.get(&object) {
            Some(Object::Buffer { size, .. }) => *size,
            _ => 8,
        });
        out.write(vk::MemoryRequirements { size, alignment: 8, memory_type_bits: 0b11 });
    }
    "vkAllocateMemory" => fn(on: On<'_>, info: &vk::MemoryAllocateInfo<'_>, _: Any, out: Out<'_, u64>) -> vk::Result {
        on.call(Call::Other, |state| hand_over(out, state.allocate_memory(info.memory_type_index, info.allocation_size)))
    }
    "vkBindBufferMemory" => fn(on: On<'_>, buffer: u64, to: u64, at: u64) -> vk::Result {
        on.call(Call::Other, |state| match state.objects.get_mut(&buffer) {
            Some(Object::Buffer { memory, offset, .. }) => (*memory, *offset) = (to, at),
            _ => _ = state.require(false, Rule::BadArgument, ("no buffer", buffer)),
        });
        vk::Result::SUCCESS
    }
    "vkMapMemory" => fn(on: On<'_>, memory: u64, offset: u64, _: u64, _: u32, out: Out<'_, *const AtomicU64>) -> vk::Result {
        on.call(Call::Other, |state| hand_over(out, state.map(memory).map(|it| it.wrapping_byte_add(offset as usize))))
    }

    "vkCreateGraphicsPipelines" => fn(
        on: On<'_>, cache: vk::PipelineCache, count: u32, infos: Array<vk::GraphicsPipelineCreateInfo<'_>>,
        allocator: Any, out: *mut vk::Pipeline
    ) -> vk::Result {
        // SAFETY: there are `count` valid infos, and room for as many handles.
        unsafe {
            let infos = infos.items(count).iter().map(|it| (it.layout, it.stage_count, it.p_next));
            create_pipelines(on, cache, infos, allocator, out)
        }
    }
    "vkCreateComputePipelines" => fn(
        on: On<'_>, cache: vk::PipelineCache, count: u32, infos: Array<vk::ComputePipelineCreateInfo<'_>>,
        allocator: Any, out: *mut vk::Pipeline
    ) -> vk::Result {
        // SAFETY: there are `count` valid infos, and room for as many handles.
        unsafe {
            let infos = infos.items(count).iter().map(|it| (it.layout, 1, it.p_next));
            create_pipelines(on, cache, infos, allocator, out)
        }
    }
}
