//! What the null device needs on top of its queries to take the overlay.

use std::cell::Cell;
use std::ffi::{CStr, c_void};

use ash::vk;

/// The one allocation that there is room for.
const MEMORY_BYTES: u64 = 4 << 20;

type Ignored = *const c_void;

thread_local! {
    static VERTICES: Cell<u32> = const { Cell::new(0) };
}

pub fn last_vertex_count() -> u32 {
    VERTICES.get()
}

pub fn find(name: &CStr) -> *const c_void {
    match name.to_bytes() {
        b"vkGetPhysicalDeviceProperties" => get_properties as _,
        b"vkGetPhysicalDeviceFormatProperties" => get_format_properties as _,
        b"vkGetPhysicalDeviceMemoryProperties" => get_memory_properties as _,
        b"vkGetBufferMemoryRequirements" => get_requirements as _,
        b"vkAllocateMemory"
        | b"vkCreateBuffer"
        | b"vkCreateDescriptorPool"
        | b"vkCreateDescriptorSetLayout"
        | b"vkCreatePipelineLayout"
        | b"vkCreateShaderModule" => create as _,
        b"vkDestroyShaderModule" => destroy as _,
        b"vkMapMemory" => map_memory as _,
        b"vkBindBufferMemory" => bind_memory as _,
        b"vkAllocateDescriptorSets" => allocate_set as _,
        b"vkUpdateDescriptorSets" => update_sets as _,
        b"vkCreateGraphicsPipelines" => create_pipeline as _,
        b"vkCmdBindPipeline" => bind_pipeline as _,
        b"vkCmdBindDescriptorSets" => bind_sets as _,
        b"vkCmdSetViewport" | b"vkCmdSetScissor" => set_rectangle as _,
        b"vkCmdDraw" => draw as _,
        _ => std::ptr::null(),
    }
}

extern "system" fn get_properties(_: Ignored, properties: &mut vk::PhysicalDeviceProperties) {
    properties.limits.timestamp_period = 1.0;
    properties.limits.buffer_image_granularity = 1;
    properties.limits.framebuffer_color_sample_counts = vk::SampleCountFlags::TYPE_1;
}

extern "system" fn get_format_properties(
    _: Ignored,
    _: vk::Format,
    properties: &mut vk::FormatProperties,
) {
    *properties = vk::FormatProperties::default()
        .optimal_tiling_features(vk::FormatFeatureFlags::COLOR_ATTACHMENT_BLEND);
}

extern "system" fn get_memory_properties(
    _: Ignored,
    properties: &mut vk::PhysicalDeviceMemoryProperties,
) {
    let flags = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
    *properties = vk::PhysicalDeviceMemoryProperties::default()
        .memory_types(&[vk::MemoryType::default().property_flags(flags)])
        .memory_heaps(&[vk::MemoryHeap::default().size(MEMORY_BYTES)]);
}

extern "system" fn get_requirements(
    _: Ignored,
    _: vk::Buffer,
    requirements: &mut vk::MemoryRequirements,
) {
    *requirements = vk::MemoryRequirements::default()
        .size(MEMORY_BYTES)
        .alignment(1)
        .memory_type_bits(1);
}

extern "system" fn map_memory(
    _: Ignored,
    _: u64,
    _: u64,
    _: u64,
    _: u32,
    memory: &mut *mut u8,
) -> vk::Result {
    *memory = vec![0; MEMORY_BYTES as usize].leak().as_mut_ptr();
    vk::Result::SUCCESS
}

extern "system" fn create(_: Ignored, _: Ignored, _: Ignored, handle: &mut u64) -> vk::Result {
    *handle = 1;
    vk::Result::SUCCESS
}

extern "system" fn allocate_set(device: Ignored, info: Ignored, handle: &mut u64) -> vk::Result {
    create(device, info, std::ptr::null(), handle)
}

extern "system" fn create_pipeline(
    device: Ignored,
    _: u64,
    _: u32,
    info: Ignored,
    allocator: Ignored,
    handle: &mut u64,
) -> vk::Result {
    create(device, info, allocator, handle)
}

extern "system" fn bind_memory(_: Ignored, _: u64, _: u64, _: u64) -> vk::Result {
    vk::Result::SUCCESS
}

extern "system" fn draw(_: Ignored, vertices: u32, _: u32, _: u32, _: u32) {
    VERTICES.set(vertices);
}

extern "system" fn destroy(_: Ignored, _: u64, _: Ignored) {}
extern "system" fn update_sets(_: Ignored, _: u32, _: Ignored, _: u32, _: Ignored) {}
extern "system" fn bind_pipeline(_: Ignored, _: i32, _: u64) {}
extern "system" fn bind_sets(
    _: Ignored,
    _: i32,
    _: u64,
    _: u32,
    _: u32,
    _: Ignored,
    _: u32,
    _: Ignored,
) {
}
extern "system" fn set_rectangle(_: Ignored, _: u32, _: u32, _: Ignored) {}
