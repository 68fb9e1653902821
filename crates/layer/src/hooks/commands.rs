//! Command pools, command buffers, and their labels, bindings, secondaries and queries.

use ash::vk;
use ash_profiler_core::model::LossCause;

use super::call::{after_success, before, read_label, with_device};
use super::follow::{find, follow};
use super::passes::inherited_subpass;
use crate::capture::{Capture, Fact};
use crate::chain::slice;
use crate::device::Device;
use crate::objects::key;

/// # Safety
/// `device` is live and `info` is valid for it. If `down` succeeds, it has written `pool`.
pub unsafe fn create_pool(
    device: vk::Device,
    down: impl FnOnce(&Device) -> vk::Result,
    info: *const vk::CommandPoolCreateInfo<'_>,
    pool: *mut vk::CommandPool,
) -> vk::Result {
    // SAFETY: the call has succeeded, so its info is valid and its result is written.
    unsafe {
        after_success(device, down, |device| {
            let mut family = device.families[(*info).queue_family_index as usize];
            if (*info)
                .flags
                .contains(vk::CommandPoolCreateFlags::PROTECTED)
            {
                family.untimed = Some(LossCause::UntimedQueue);
            }
            device.buffers.add_pool(*pool, family);
        })
    }
}

/// # Safety
/// `device` is live, and `down` destroys `pool`, whose buffers no other thread is using.
pub unsafe fn destroy_pool(device: vk::Device, down: impl FnOnce(&Device), pool: vk::CommandPool) {
    // SAFETY: the device is live, and the pool is being destroyed.
    unsafe { before(device, down, |device| device.buffers.remove_pool(pool)) }
}

/// # Safety
/// `device` is live and `info` is valid for it. If `down` succeeds, it has filled `buffers`.
pub unsafe fn allocate(
    device: vk::Device,
    down: impl FnOnce(&Device) -> vk::Result,
    info: *const vk::CommandBufferAllocateInfo<'_>,
    buffers: *mut vk::CommandBuffer,
) -> vk::Result {
    // SAFETY: the call has succeeded, so its info is valid and its results are written.
    unsafe {
        after_success(device, down, |device| {
            let buffers = slice(buffers, (*info).command_buffer_count);
            let secondary = (*info).level == vk::CommandBufferLevel::SECONDARY;
            device.buffers.add((*info).command_pool, buffers, secondary);
        })
    }
}

/// # Safety
/// `device` is live, and `down` frees the `count` `buffers`, which no other thread is using.
pub unsafe fn free(
    device: vk::Device,
    down: impl FnOnce(&Device),
    pool: vk::CommandPool,
    count: u32,
    buffers: *const vk::CommandBuffer,
) {
    // SAFETY: the device is live, and there are that many buffers.
    unsafe {
        let forget = |device: &Device| device.buffers.remove(pool, slice(buffers, count));
        before(device, down, forget);
    }
}

/// # Safety
/// `cmd` is live, `info` is valid for its level, and `down` begins it with that.
pub unsafe fn begin_buffer(
    cmd: vk::CommandBuffer,
    down: impl FnOnce(&Device) -> vk::Result,
    info: *const vk::CommandBufferBeginInfo<'_>,
) -> vk::Result {
    crate::waits::note_gpu_thread();
    // SAFETY: the buffer is live.
    let Some((buffer, device)) = (unsafe { find(cmd) }) else {
        // SAFETY: likewise.
        return unsafe { with_device(cmd, |device| down(device)) };
    };
    let result = down(device);
    let mut is_conditional = false;
    // SAFETY: the buffer has been begun with this info, whose inheritance is valid for a secondary.
    let begin = || unsafe {
        let flags = (*info).flags;
        buffer.begin(&device.context, flags, device.why_off(), || {
            let inherited = &*(*info).p_inheritance_info;
            let in_pass = flags.contains(vk::CommandBufferUsageFlags::RENDER_PASS_CONTINUE);
            let subpass = in_pass.then(|| inherited_subpass(device, inherited));
            type Condition<'a> = vk::CommandBufferInheritanceConditionalRenderingInfoEXT<'a>;
            is_conditional = crate::chain::find::<Condition<'_>>(inherited.p_next)
                .is_some_and(|it| it.conditional_rendering_enable != vk::FALSE);
            (subpass, !inherited.pipeline_statistics.is_empty())
        });
    };
    if result == vk::Result::SUCCESS {
        device.keep(begin);
    }
    if is_conditional {
        // SAFETY: it has just begun recording.
        unsafe { set_conditional(cmd, |_| {}, true) };
    }
    result
}

/// # Safety
/// The program is recording into `cmd`.
pub unsafe fn set_conditional(cmd: vk::CommandBuffer, down: impl FnOnce(&Device), is_on: bool) {
    // SAFETY: the buffer is live.
    unsafe { follow(cmd, |it, _| it.is_conditional = is_on, down, |_| {}) }
}

/// # Safety
/// `cmd` is recording, and `down` ends it.
pub unsafe fn end_buffer(
    cmd: vk::CommandBuffer,
    down: impl FnOnce(&Device) -> vk::Result,
) -> vk::Result {
    // SAFETY: the buffer is live, and is being ended.
    unsafe {
        let Some((buffer, device)) = find(cmd) else {
            return with_device(cmd, |device| down(device));
        };
        device.keep(|| buffer.end());
        down(device)
    }
}

/// # Safety
/// The program is recording this command into `cmd`. `info` is a valid label or debug marker.
#[inline]
pub unsafe fn begin_label(
    cmd: vk::CommandBuffer,
    down: impl FnOnce(&Device),
    info: *const vk::DebugUtilsLabelEXT<'_>,
) {
    // SAFETY: the buffer is live. A debug marker has the same layout as a label.
    unsafe {
        let (text, color) = read_label(info);
        let begin = |it: &mut Capture, device: &Device| {
            it.begin_label(|names| device.worker.push_name(names, text), color);
        };
        follow(cmd, begin, down, |_| {});
    }
}

/// # Safety
/// The program is recording this command into `cmd`.
#[inline]
pub unsafe fn end_label(cmd: vk::CommandBuffer, down: impl FnOnce(&Device)) {
    // SAFETY: the buffer is live.
    unsafe { follow(cmd, |it, _| it.end_label(), down, |_| {}) }
}

/// # Safety
/// The program is recording this command into `cmd`.
#[inline]
pub unsafe fn bind_pipeline(
    cmd: vk::CommandBuffer,
    down: impl FnOnce(&Device),
    point: vk::PipelineBindPoint,
    pipeline: vk::Pipeline,
) {
    let bind = |capture: &mut Capture, _: &Device| {
        capture.names.bind(point, key(pipeline));
        capture.tally.add(Fact::PipelineBinds, Some(1));
    };
    // SAFETY: the buffer is live.
    unsafe { follow(cmd, bind, down, |_| {}) }
}

/// # Safety
/// The program is recording this command into `cmd`, and `values` has `size` bytes.
#[inline]
pub unsafe fn push_constants(
    cmd: vk::CommandBuffer,
    down: impl FnOnce(&Device),
    stages: vk::ShaderStageFlags,
    offset: u32,
    (size, values): (u32, *const std::ffi::c_void),
) {
    // SAFETY: there are that many bytes.
    let bytes = unsafe { slice(values.cast(), size) };
    let push = |capture: &mut Capture, _: &Device| {
        if stages.contains(vk::ShaderStageFlags::COMPUTE) {
            capture.push_constants.push(offset, bytes);
        }
    };
    // SAFETY: the buffer is live.
    unsafe { follow(cmd, push, down, |_| {}) }
}

/// # Safety
/// The program is recording this command into `cmd`. There are `count` `stages`, and `shaders` is
/// null or has as many.
pub unsafe fn bind_shaders(
    cmd: vk::CommandBuffer,
    down: impl FnOnce(&Device),
    count: u32,
    stages: *const vk::ShaderStageFlags,
    shaders: *const vk::ShaderEXT,
) {
    // SAFETY: there are that many stages, and that many shaders or a null pointer.
    let (stages, shaders) = unsafe { (slice(stages, count), slice(shaders, count)) };
    let bind = |capture: &mut Capture, _: &Device| {
        capture.tally.add(Fact::PipelineBinds, Some(1));
        for (index, &stage) in stages.iter().enumerate() {
            let point = match stage {
                vk::ShaderStageFlags::COMPUTE => vk::PipelineBindPoint::COMPUTE,
                vk::ShaderStageFlags::FRAGMENT => vk::PipelineBindPoint::GRAPHICS,
                _ => continue,
            };
            capture
                .names
                .bind(point, key(shaders.get(index).copied().unwrap_or_default()));
        }
    };
    // SAFETY: the buffer is live.
    unsafe { follow(cmd, bind, down, |_| {}) }
}

/// # Safety
/// The program is recording this command into `cmd`, and there are `count` `buffers`.
pub unsafe fn execute(
    cmd: vk::CommandBuffer,
    down: impl FnOnce(&Device),
    count: u32,
    buffers: *const vk::CommandBuffer,
) {
    // SAFETY: there are that many secondaries.
    let secondaries = unsafe { slice(buffers, count) };
    let execute = |it: &mut Capture, device: &Device| {
        for &secondary in secondaries {
            it.execute(device.buffers.captured(secondary));
        }
    };
    // SAFETY: the program is recording into the buffer.
    unsafe { follow(cmd, execute, down, |_| {}) }
}

/// Before the program begins or ends a query of its own.
///
/// # Safety
/// The program is recording this command into `cmd`.
pub unsafe fn query(
    cmd: vk::CommandBuffer,
    down: impl FnOnce(&Device),
    pool: vk::QueryPool,
    begins: bool,
) {
    let give_way = |capture: &mut Capture, _: &Device| {
        // Only pools of statistics are kept.
        if capture.context().statistics && capture.context().objects.get(pool).is_some() {
            capture.abandon_counting();
            capture.program_is_counting = begins;
        }
    };
    // SAFETY: the buffer is live.
    unsafe { follow(cmd, give_way, down, |_| {}) }
}

/// # Safety
/// The program is recording this command into `cmd`, and `info` is its label or debug marker.
pub unsafe fn insert_label(
    cmd: vk::CommandBuffer,
    down: impl FnOnce(&Device),
    info: *const vk::DebugUtilsLabelEXT<'_>,
) {
    // SAFETY: the buffer is live. A debug marker has the same layout as a label.
    unsafe {
        let ends_frame = read_label(info).0 == super::queues::FRAME_MARKER;
        let mark = |it: &mut Capture, _: &Device| {
            if ends_frame {
                it.mark_frame();
            }
        };
        follow(cmd, mark, down, |_| {});
    }
}
