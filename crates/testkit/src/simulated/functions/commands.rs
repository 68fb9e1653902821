//! Command pools, command buffers, and what is recorded into them.

use std::sync::atomic::Ordering::Relaxed;

use ash::vk::{self, PipelineStageFlags as Stage};

use super::super::parts::Command;
use super::super::parts::Object;
use super::super::parts::QueryCopy;
use super::super::rules::{Call, Rule};
use super::super::table::functions;
use super::{Any, Array, On, Out, hand_over};

const SUCCESS: vk::Result = vk::Result::SUCCESS;

fn record(on: On<'_>, call: Call, command: Command) {
    on.call(call, |state| state.record(on.handle(), command));
}

fn work(on: On<'_>, call: Call, units: [u32; 3]) {
    on.call(call, |state| {
        let fits = call == Call::CmdDraw || units.iter().all(|&it| it <= state.config.most_groups);
        state.require(fits, Rule::BadArgument, units);
        let units: f64 = units.map(f64::from).iter().product();
        let ticks = state.config.first_unit_ticks + (units - 1.0) * state.config.ticks_per_unit;
        state.record(on.handle(), Command::Work(ticks.max(0.0).round() as i64));
    });
}

fn set_pass(on: On<'_>, views: Option<u32>) {
    on.call(Call::CmdOther, |state| {
        state.record(
            on.handle(),
            views.map_or(Command::EndPass, |_| Command::BeginPass),
        );
        state.set_views(on.handle(), views);
    });
}

functions! {
    "vkCreateCommandPool" => fn(on: On<'_>, info: &vk::CommandPoolCreateInfo<'_>, _: Any, out: Out<'_, u64>) -> vk::Result {
        let protected = info.flags.contains(vk::CommandPoolCreateFlags::PROTECTED);
        let pool = Object::CommandPool { family: info.queue_family_index, protected };
        on.call(Call::Other, |state| hand_over(out, Ok(state.create(pool))))
    }
    "vkDestroyCommandPool" => fn(on: On<'_>, pool: u64) {
        on.call(Call::DestroyObject, |state| {
            state.buffers_of(pool).into_iter().for_each(|cmd| state.free(cmd));
            state.destroy_object(pool);
        });
    }
    "vkResetCommandPool" => fn(on: On<'_>, pool: u64) -> vk::Result {
        on.call(Call::Other, |state| state.buffers_of(pool).into_iter().for_each(|cmd| state.clear(cmd)));
        SUCCESS
    }
    "vkAllocateCommandBuffers" => fn(on: On<'_>, info: &vk::CommandBufferAllocateInfo<'_>, out: Array<vk::CommandBuffer>) -> vk::Result {
        let (mut count, pool) = (info.command_buffer_count, vk::Handle::as_raw(info.command_pool));
        let all = 0..count;
        on.call(Call::Other, |state| out.list(&mut count, all.map(|_| state.allocate_in(pool))))
    }
    "vkFreeCommandBuffers" => fn(on: On<'_>, _: u64, count: u32, buffers: Array<vk::CommandBuffer>) {
        // SAFETY: there are that many.
        let buffers = unsafe { buffers.items(count) }.iter().filter(|&&it| it != vk::CommandBuffer::null());
        on.call(Call::Other, |state| buffers.for_each(|&cmd| state.free(cmd)));
    }
    "vkResetCommandBuffer" => fn(on: On<'_>) -> vk::Result {
        on.call(Call::Other, |state| state.clear(on.handle()));
        SUCCESS
    }
    "vkBeginCommandBuffer" => fn(on: On<'_>) -> vk::Result {
        on.call(Call::Other, |state| state.begin(on.handle()));
        SUCCESS
    }
    "vkEndCommandBuffer" => fn(on: On<'_>) -> vk::Result {
        on.call(Call::Other, |state| state.end(on.handle()));
        SUCCESS
    }

    "vkCmdDispatch" => fn(on: On<'_>, x: u32, y: u32, z: u32) { work(on, Call::CmdOther, [x, y, z]) }
    "vkCmdDraw" => fn(on: On<'_>, vertices: u32, instances: u32) { work(on, Call::CmdDraw, [vertices, instances, 1]) }
    "vkCmdLaunchFutureWorkXYZ" => fn(on: On<'_>, units: u32) { work(on, Call::CmdOther, [units, 1, 1]) }
    "vkCmdBeginRenderPass" => fn(on: On<'_>) { set_pass(on, Some(1)) }
    "vkCmdBeginRendering" => fn(on: On<'_>, info: &vk::RenderingInfo<'_>) { set_pass(on, Some(info.view_mask.count_ones().max(1))) }
    "vkCmdEndRenderPass" | "vkCmdEndRendering" => fn(on: On<'_>) { set_pass(on, None) }
    "vkCmdBindPipeline" | "vkCmdBindDescriptorSets" | "vkCmdPushConstants" | "vkCmdSetViewport" | "vkCmdSetScissor"
    => fn(on: On<'_>) { on.call(Call::CmdOther, |_| {}) }
    "vkCmdPipelineBarrier" => fn(on: On<'_>, from: Stage, to: Stage, _: u32, memory: u32, _: Any, buffers: u32, _: Any, images: u32) {
        // As on MoltenVK, one with nothing in it is dropped.
        if memory + buffers + images > 0 {
            record(on, Call::CmdPipelineBarrier, Command::Barrier(from, to));
        }
    }
    "vkCmdSetEvent" => fn(on: On<'_>, event: vk::Event) { record(on, Call::CmdSetEvent, Command::SetEvent(event)) }
    "vkCmdFillBuffer" => fn(on: On<'_>, buffer: vk::Buffer, offset: u64, size: u64, value: u32) {
        on.call(Call::CmdOther, |state| {
            // Memory is kept in words, so the last may be filled beyond its half.
            for at in (offset..offset.saturating_add(size)).step_by(8) {
                if size == vk::WHOLE_SIZE && state.word(buffer, at).is_none() {
                    break;
                }
                state.record(on.handle(), Command::Fill(buffer, at, u64::from(value) * 0x1_0000_0001));
            }
        });
    }

    "vkCmdResetQueryPool" => fn(on: On<'_>, pool: vk::QueryPool, first: u32, count: u32) {
        record(on, Call::CmdResetQueryPool, Command::Reset(pool, first..first + count));
    }
    "vkCmdWriteTimestamp" => fn(on: On<'_>, stage: Stage, pool: vk::QueryPool, query: u32) {
        on.call(Call::CmdWriteTimestamp, |state| {
            state.switches.timestamps.fetch_add(1, Relaxed);
            state.record(on.handle(), Command::Timestamp(pool, query..query, stage));
        });
    }
    "vkCmdBeginQuery" => fn(on: On<'_>, pool: vk::QueryPool, query: u32, flags: vk::QueryControlFlags) {
        on.call(Call::CmdBeginQuery, |state| {
            state.require(flags.is_empty(), Rule::BadArgument, flags);
            state.begin_query(on.handle(), pool, query);
        });
    }
    "vkCmdEndQuery" => fn(on: On<'_>, pool: vk::QueryPool, query: u32) {
        on.call(Call::CmdEndQuery, |state| state.end_query(on.handle(), pool, query));
    }
    "vkCmdCopyQueryPoolResults"
    => fn(on: On<'_>, pool: vk::QueryPool, first: u32, count: u32, buffer: vk::Buffer, offset: u64, stride: u64) {
        record(on, Call::CmdOther, Command::Copy(QueryCopy { pool, range: first..first + count, buffer, offset, stride }));
    }

    "vkCmdBeginDebugUtilsLabelEXT" => fn(on: On<'_>, label: &vk::DebugUtilsLabelEXT<'_>) {
        // SAFETY: the name is a C string.
        let name = unsafe { std::ffi::CStr::from_ptr(label.p_label_name) };
        on.call(Call::CmdBeginLabel, |state| {
            state.require(name.to_str().is_ok(), Rule::BadArgument, name);
            state.record(on.handle(), Command::BeginLabel(name.to_string_lossy().into(), label.color));
        });
    }
    "vkCmdEndDebugUtilsLabelEXT" => fn(on: On<'_>) { record(on, Call::CmdEndLabel, Command::EndLabel) }
}
