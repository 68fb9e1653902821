//! The device functions whose arguments the layer reads, and their handlers.
//!
//! `scripts/vulkan-tables` reads this list, and makes the hooks of all other commands. Run it after
//! adding a command or a wait here.

use std::ffi::c_void;

use ash::vk::{AllocationCallbacks as Callbacks, CommandBuffer as Cmd, *};

use super::hook::hooks;
use super::work::{self, Work};
use super::{
    commands, copies, counting, creation, executables, memory, objects, passes, queues, waits,
    windows,
};

const FIRST_SLOT: usize = 0;

/// Newer than ash. Without it, we would take a pass that has ended to go on.
#[expect(non_camel_case_types)]
type PFN_vkCmdEndRendering2 = unsafe extern "system" fn(Cmd, *const c_void);

/// Newer than ash.
#[expect(non_camel_case_types)]
type PFN_vkCmdBeginConditionalRendering2EXT = unsafe extern "system" fn(Cmd, *const c_void);

/// Ash has it only with its suffix.
#[expect(non_camel_case_types)]
type PFN_vkCmdPushConstants2 = PFN_vkCmdPushConstants2KHR;

/// The kinds of object that we keep have the same numbers in both extensions.
fn marked(info: &DebugMarkerObjectNameInfoEXT<'_>) -> crate::objects::Key {
    (ObjectType::from_raw(info.object_type.as_raw()), info.object)
}

hooks! {
    // Queues and waits
    PFN_vkDestroyDevice(device: Device, a: *const Callbacks) => creation::destroy_device[];
    PFN_vkGetDeviceQueue(device: Device, family: u32, index: u32, out: *mut Queue)
        => queues::get_queue[family, index, out];
    PFN_vkGetDeviceQueue2(device: Device, info: *const DeviceQueueInfo2, out: *mut Queue)
        => queues::get_queue[(*info).queue_family_index, (*info).queue_index, out];
    PFN_vkQueueSubmit(queue: Queue, count: u32, batches: *const SubmitInfo, fence: Fence) -> Result
        => queues::submit[SLOT, (count, batches), fence];
    PFN_vkQueueSubmit2 + KHR(queue: Queue, count: u32, batches: *const SubmitInfo2,
        fence: Fence) -> Result => queues::submit[SLOT, (count, batches), fence];
    PFN_vkQueuePresentKHR(queue: Queue, info: *const PresentInfoKHR) -> Result
        => windows::present[info];
    PFN_vkQueueBeginDebugUtilsLabelEXT(queue: Queue, info: *const DebugUtilsLabelEXT)
        => queues::begin_label[info];
    PFN_vkQueueInsertDebugUtilsLabelEXT(queue: Queue, info: *const DebugUtilsLabelEXT)
        => queues::insert_label[info];
    PFN_vkQueueEndDebugUtilsLabelEXT(queue: Queue) => queues::end_label[];
    PFN_vkAcquireNextImageKHR(device: Device, a: SwapchainKHR, b: u64, c: Semaphore, d: Fence,
        e: *mut u32) -> Result => windows::acquire[];
    PFN_vkAcquireNextImage2KHR(device: Device, a: *const AcquireNextImageInfoKHR,
        b: *mut u32) -> Result => windows::acquire[];
    PFN_vkQueueWaitIdle(queue: Queue) -> Result
        => waits::for_work["wait for idle", (waits::object(&queue.as_raw()), true)];
    PFN_vkDeviceWaitIdle(device: Device) -> Result
        => waits::for_work["wait for idle", (Default::default(), true)];
    PFN_vkWaitForFences(device: Device, count: u32, all: *const Fence, c: Bool32,
        timeout: u64) -> Result
        => waits::for_work["wait for fence", (waits::objects(all, count, std::ptr::null()), timeout > 0)];
    PFN_vkWaitSemaphores + KHR(device: Device, it: *const SemaphoreWaitInfo, timeout: u64) -> Result
        => waits::for_work["wait for semaphore",
            (waits::objects((*it).p_semaphores, (*it).semaphore_count, (*it).p_values), timeout > 0)];
    PFN_vkGetQueryPoolResults(device: Device, it: QueryPool, b: u32, c: u32, d: usize,
        e: *mut c_void, f: u64, flags: QueryResultFlags) -> Result
        => waits::for_work["wait for query",
            (waits::object(&it.as_raw()), flags.contains(QueryResultFlags::WAIT))];
    PFN_vkGetFenceStatus(device: Device, it: Fence) -> Result
        => waits::for_work["wait for fence", (waits::object(&it.as_raw()), false)];
    PFN_vkGetEventStatus(device: Device, it: Event) -> Result
        => waits::for_work["wait for event", (waits::object(&it.as_raw()), false)];
    PFN_vkGetSemaphoreCounterValue + KHR(device: Device, it: Semaphore, b: *mut u64) -> Result
        => waits::read_timeline[it, b];
    PFN_vkWaitForPresentKHR(device: Device, a: SwapchainKHR, b: u64, c: u64) -> Result
        => waits::for_display["wait for present"];

    // Objects
    PFN_vkCreateImage(device: Device, info: *const ImageCreateInfo, b: *const Callbacks,
        out: *mut Image) -> Result => objects::create[info, out];
    PFN_vkCreateImageView(device: Device, info: *const ImageViewCreateInfo, b: *const Callbacks,
        out: *mut ImageView) -> Result => objects::create[info, out];
    PFN_vkCreateRenderPass(device: Device, info: *const RenderPassCreateInfo, b: *const Callbacks,
        out: *mut RenderPass) -> Result => objects::create[info, out];
    PFN_vkCreateRenderPass2 + KHR(device: Device, info: *const RenderPassCreateInfo2,
        b: *const Callbacks, out: *mut RenderPass) -> Result => objects::create[info, out];
    PFN_vkCreateFramebuffer(device: Device, info: *const FramebufferCreateInfo, b: *const Callbacks,
        out: *mut Framebuffer) -> Result => objects::create[info, out];
    PFN_vkCreateShaderModule(device: Device, info: *const ShaderModuleCreateInfo,
        b: *const Callbacks, out: *mut ShaderModule) -> Result => objects::create[info, out];
    PFN_vkCreateQueryPool(device: Device, info: *const QueryPoolCreateInfo, b: *const Callbacks,
        out: *mut QueryPool) -> Result => objects::create[info, out];
    PFN_vkCreateSwapchainKHR(device: Device, info: *const SwapchainCreateInfoKHR,
        b: *const Callbacks, out: *mut SwapchainKHR) -> Result => windows::create[info, out];
    PFN_vkCreateGraphicsPipelines(device: Device, a: PipelineCache, count: u32,
        infos: *const GraphicsPipelineCreateInfo, d: *const Callbacks, out: *mut Pipeline) -> Result
        => executables::create[SLOT, (a, d), (count, infos), out];
    PFN_vkCreateComputePipelines(device: Device, a: PipelineCache, count: u32,
        infos: *const ComputePipelineCreateInfo, d: *const Callbacks, out: *mut Pipeline) -> Result
        => counting::create_pipelines[SLOT, (a, d), (count, infos), out];
    PFN_vkCreateRayTracingPipelinesKHR(device: Device, a: DeferredOperationKHR, b: PipelineCache,
        count: u32, infos: *const RayTracingPipelineCreateInfoKHR, e: *const Callbacks,
        out: *mut Pipeline) -> Result => objects::compile[count, infos, out];
    PFN_vkCreateRayTracingPipelinesNV(device: Device, a: PipelineCache, count: u32,
        infos: *const RayTracingPipelineCreateInfoNV, d: *const Callbacks, out: *mut Pipeline)
        -> Result => objects::compile[count, infos, out];
    PFN_vkGetShaderModuleIdentifierEXT(device: Device, it: ShaderModule,
        out: *mut ShaderModuleIdentifierEXT) => objects::identify_module[it, out];
    PFN_vkGetShaderModuleCreateInfoIdentifierEXT(device: Device, info: *const ShaderModuleCreateInfo,
        out: *mut ShaderModuleIdentifierEXT) => objects::identify_code[info, out];
    PFN_vkCreateShadersEXT(device: Device, count: u32, infos: *const ShaderCreateInfoEXT,
        c: *const Callbacks, out: *mut ShaderEXT) -> Result
        => counting::create_shaders[(count, infos), out];
    PFN_vkDestroyImage(device: Device, it: Image, b: *const Callbacks) => objects::destroy[it];
    PFN_vkDestroyImageView(device: Device, it: ImageView, b: *const Callbacks)
        => objects::destroy[it];
    PFN_vkDestroyRenderPass(device: Device, it: RenderPass, b: *const Callbacks)
        => objects::destroy[it];
    PFN_vkDestroyFramebuffer(device: Device, it: Framebuffer, b: *const Callbacks)
        => objects::destroy[it];
    PFN_vkDestroyShaderModule(device: Device, it: ShaderModule, b: *const Callbacks)
        => objects::destroy[it];
    PFN_vkDestroyQueryPool(device: Device, it: QueryPool, b: *const Callbacks)
        => objects::destroy[it];
    PFN_vkDestroySwapchainKHR(device: Device, it: SwapchainKHR, b: *const Callbacks)
        => windows::destroy[it];
    PFN_vkDestroyPipeline(device: Device, it: Pipeline, b: *const Callbacks)
        => counting::destroy[it];
    PFN_vkDestroyShaderEXT(device: Device, it: ShaderEXT, b: *const Callbacks)
        => counting::destroy[it];
    PFN_vkGetSwapchainImagesKHR(device: Device, it: SwapchainKHR, count: *mut u32,
        out: *mut Image) -> Result => objects::get_swapchain_images[it, count, out];
    PFN_vkSetDebugUtilsObjectNameEXT(device: Device,
        it: *const DebugUtilsObjectNameInfoEXT) -> Result
        => objects::set_name[((*it).object_type, (*it).object_handle), (*it).p_object_name];
    PFN_vkDebugMarkerSetObjectNameEXT(device: Device,
        it: *const DebugMarkerObjectNameInfoEXT) -> Result
        => objects::set_name[marked(&*it), (*it).p_object_name];

    // Memory
    PFN_vkAllocateMemory(device: Device, info: *const MemoryAllocateInfo, b: *const Callbacks,
        out: *mut DeviceMemory) -> Result => memory::allocate[info, out];
    PFN_vkFreeMemory(device: Device, it: DeviceMemory, b: *const Callbacks) => memory::free[it];
    PFN_vkCreateBuffer(device: Device, info: *const BufferCreateInfo, b: *const Callbacks,
        out: *mut Buffer) -> Result => objects::create[info, out];
    PFN_vkDestroyBuffer(device: Device, it: Buffer, b: *const Callbacks) => objects::destroy[it];
    PFN_vkBindBufferMemory(device: Device, it: Buffer, to: DeviceMemory, c: DeviceSize) -> Result
        => memory::bind[1, &BindBufferMemoryInfo::default().buffer(it).memory(to)];
    PFN_vkBindImageMemory(device: Device, it: Image, to: DeviceMemory, c: DeviceSize) -> Result
        => memory::bind[1, &BindImageMemoryInfo::default().image(it).memory(to)];
    PFN_vkBindBufferMemory2 + KHR(device: Device, count: u32,
        infos: *const BindBufferMemoryInfo) -> Result => memory::bind[count, infos];
    PFN_vkBindImageMemory2 + KHR(device: Device, count: u32,
        infos: *const BindImageMemoryInfo) -> Result => memory::bind[count, infos];

    // Command buffers
    PFN_vkCreateCommandPool(device: Device, info: *const CommandPoolCreateInfo, b: *const Callbacks,
        out: *mut CommandPool) -> Result => commands::create_pool[info, out];
    PFN_vkDestroyCommandPool(device: Device, it: CommandPool, b: *const Callbacks)
        => commands::destroy_pool[it];
    PFN_vkAllocateCommandBuffers(device: Device, info: *const CommandBufferAllocateInfo,
        out: *mut CommandBuffer) -> Result => commands::allocate[info, out];
    PFN_vkFreeCommandBuffers(device: Device, pool: CommandPool, count: u32,
        all: *const CommandBuffer) => commands::free[pool, count, all];
    PFN_vkBeginCommandBuffer(cmd: Cmd, info: *const CommandBufferBeginInfo) -> Result
        => commands::begin_buffer[info];
    PFN_vkEndCommandBuffer(cmd: Cmd) -> Result => commands::end_buffer[];
    PFN_vkCmdExecuteCommands(cmd: Cmd, count: u32, all: *const CommandBuffer)
        => commands::execute[count, all];
    PFN_vkCmdBeginConditionalRenderingEXT(cmd: Cmd, a: *const ConditionalRenderingBeginInfoEXT)
        => commands::set_conditional[true];
    PFN_vkCmdBeginConditionalRendering2EXT(cmd: Cmd, a: *const c_void)
        => commands::set_conditional[true];
    PFN_vkCmdEndConditionalRenderingEXT(cmd: Cmd) => commands::set_conditional[false];
    PFN_vkCmdBeginDebugUtilsLabelEXT(cmd: Cmd, info: *const DebugUtilsLabelEXT)
        => commands::begin_label[info];
    PFN_vkCmdInsertDebugUtilsLabelEXT(cmd: Cmd, info: *const DebugUtilsLabelEXT)
        => commands::insert_label[info];
    PFN_vkCmdDebugMarkerInsertEXT(cmd: Cmd, info: *const DebugMarkerMarkerInfoEXT)
        => commands::insert_label[info.cast()];
    PFN_vkCmdEndDebugUtilsLabelEXT(cmd: Cmd) => commands::end_label[];
    PFN_vkCmdDebugMarkerBeginEXT(cmd: Cmd, info: *const DebugMarkerMarkerInfoEXT)
        => commands::begin_label[info.cast()];
    PFN_vkCmdDebugMarkerEndEXT(cmd: Cmd) => commands::end_label[];
    PFN_vkCmdBindPipeline(cmd: Cmd, point: PipelineBindPoint, it: Pipeline)
        => commands::bind_pipeline[point, it];
    PFN_vkCmdBindShadersEXT(cmd: Cmd, count: u32, stages: *const ShaderStageFlags,
        all: *const ShaderEXT) => commands::bind_shaders[count, stages, all];
    PFN_vkCmdBeginQuery(cmd: Cmd, pool: QueryPool, b: u32, c: QueryControlFlags)
        => commands::query[pool, true];
    PFN_vkCmdEndQuery(cmd: Cmd, pool: QueryPool, b: u32) => commands::query[pool, false];
    PFN_vkCmdBeginQueryIndexedEXT(cmd: Cmd, pool: QueryPool, b: u32, c: QueryControlFlags, d: u32)
        => commands::query[pool, true];
    PFN_vkCmdEndQueryIndexedEXT(cmd: Cmd, pool: QueryPool, b: u32, c: u32)
        => commands::query[pool, false];

    // Render passes
    PFN_vkCmdBeginRenderPass(cmd: Cmd, info: *const RenderPassBeginInfo, contents: SubpassContents)
        => passes::begin[info, contents];
    PFN_vkCmdBeginRenderPass2 + KHR(cmd: Cmd, info: *const RenderPassBeginInfo,
        first: *const SubpassBeginInfo) => passes::begin[info, (*first).contents];
    PFN_vkCmdNextSubpass(cmd: Cmd, contents: SubpassContents) => passes::next_subpass[contents];
    PFN_vkCmdNextSubpass2 + KHR(cmd: Cmd, next: *const SubpassBeginInfo, b: *const SubpassEndInfo)
        => passes::next_subpass[(*next).contents];
    PFN_vkCmdBeginRendering + KHR(cmd: Cmd, info: *const RenderingInfo)
        => passes::begin_rendering[info];
    PFN_vkCmdEndRenderPass(cmd: Cmd) => passes::end[];
    PFN_vkCmdEndRenderPass2 + KHR(cmd: Cmd, a: *const SubpassEndInfo) => passes::end[];
    PFN_vkCmdEndRendering + KHR(cmd: Cmd) => passes::end[];
    PFN_vkCmdEndRendering2 + KHR + EXT(cmd: Cmd, a: *const c_void) => passes::end[];

    // Draws and dispatches
    PFN_vkCmdDraw(cmd: Cmd, count: u32, instances: u32, c: u32, d: u32)
        => work::draw[count, instances];
    PFN_vkCmdDrawIndexed(cmd: Cmd, count: u32, instances: u32, c: u32, d: i32, e: u32)
        => work::draw[count, instances];
    PFN_vkCmdDrawMultiEXT(cmd: Cmd, count: u32, all: *const MultiDrawInfoEXT, instances: u32, d: u32,
        stride: u32)
        => work::work[Work::multi_draw((all, count, stride), instances, |it| it.vertex_count)];
    PFN_vkCmdDrawMultiIndexedEXT(cmd: Cmd, count: u32, all: *const MultiDrawIndexedInfoEXT,
        instances: u32, d: u32, stride: u32, f: *const i32)
        => work::work[Work::multi_draw((all, count, stride), instances, |it| it.index_count)];
    PFN_vkCmdDrawIndirect(cmd: Cmd, a: Buffer, b: u64, count: u32, d: u32)
        => work::work[Work::IndirectDraw(Some(count))];
    PFN_vkCmdDrawIndexedIndirect(cmd: Cmd, a: Buffer, b: u64, count: u32, d: u32)
        => work::work[Work::IndirectDraw(Some(count))];
    PFN_vkCmdDispatch(cmd: Cmd, x: u32, y: u32, z: u32) => counting::dispatch[Some([x, y, z]), true];
    PFN_vkCmdDispatchBase + KHR(cmd: Cmd, a: u32, b: u32, c: u32, x: u32, y: u32, z: u32)
        => work::work[Work::Dispatch(Some([x, y, z]))];
    PFN_vkCmdPushConstants(cmd: Cmd, a: PipelineLayout, stages: ShaderStageFlags, offset: u32,
        size: u32, values: *const c_void) => commands::push_constants[stages, offset, (size, values)];
    PFN_vkCmdPushConstants2 + KHR(cmd: Cmd, it: *const PushConstantsInfoKHR)
        => commands::push_constants[(*it).stage_flags, (*it).offset, ((*it).size, (*it).p_values)];

    // Copies
    PFN_vkCmdUpdateBuffer(cmd: Cmd, a: Buffer, b: u64, size: u64, d: *const c_void)
        => work::work[Work::Transfer("update buffer", Some(size))];
    PFN_vkCmdCopyBuffer(cmd: Cmd, a: Buffer, b: Buffer, count: u32, all: *const BufferCopy)
        => copies::copy["copy buffer", None, (count, all)];
    PFN_vkCmdCopyBuffer2 + KHR(cmd: Cmd, it: *const CopyBufferInfo2)
        => copies::copy["copy buffer", None, ((*it).region_count, (*it).p_regions)];
    PFN_vkCmdCopyImage(cmd: Cmd, image: Image, b: ImageLayout, c: Image, d: ImageLayout, count: u32,
        all: *const ImageCopy) => copies::copy["copy image", Some(image), (count, all)];
    PFN_vkCmdCopyImage2 + KHR(cmd: Cmd, it: *const CopyImageInfo2)
        => copies::copy["copy image", Some((*it).src_image), ((*it).region_count, (*it).p_regions)];
    PFN_vkCmdCopyBufferToImage(cmd: Cmd, a: Buffer, image: Image, c: ImageLayout, count: u32,
        all: *const BufferImageCopy) => copies::copy["copy buffer to image", Some(image), (count, all)];
    PFN_vkCmdCopyBufferToImage2 + KHR(cmd: Cmd, it: *const CopyBufferToImageInfo2)
        => copies::copy["copy buffer to image", Some((*it).dst_image),
            ((*it).region_count, (*it).p_regions)];
    PFN_vkCmdCopyImageToBuffer(cmd: Cmd, image: Image, b: ImageLayout, c: Buffer, count: u32,
        all: *const BufferImageCopy) => copies::copy["copy image to buffer", Some(image), (count, all)];
    PFN_vkCmdCopyImageToBuffer2 + KHR(cmd: Cmd, it: *const CopyImageToBufferInfo2)
        => copies::copy["copy image to buffer", Some((*it).src_image),
            ((*it).region_count, (*it).p_regions)];
    PFN_vkCmdBlitImage(cmd: Cmd, a: Image, b: ImageLayout, c: Image, d: ImageLayout, count: u32,
        all: *const ImageBlit, g: Filter)
        => work::work[copies::blit((count, all), |it| (it.dst_subresource, it.dst_offsets))];
    PFN_vkCmdBlitImage2 + KHR(cmd: Cmd, it: *const BlitImageInfo2)
        => work::work[copies::blit(((*it).region_count, (*it).p_regions),
            |it| (it.dst_subresource, it.dst_offsets))];

    // Barriers
    PFN_vkCmdPipelineBarrier(cmd: Cmd, a: PipelineStageFlags, b: PipelineStageFlags,
        c: DependencyFlags, d: u32, e: *const MemoryBarrier, f: u32, g: *const BufferMemoryBarrier,
        h: u32, i: *const ImageMemoryBarrier) => work::work[Work::barrier(h)];
    PFN_vkCmdPipelineBarrier2 + KHR(cmd: Cmd, info: *const DependencyInfo)
        => work::work[Work::barrier((*info).image_memory_barrier_count)];
}
