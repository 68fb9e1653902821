//! What the host does with query pools and events.

use ash::vk;

use super::super::rules::{Call, Rule};
use super::super::table::functions;
use super::{Any, On, Out, hand_over};

functions! {
    "vkCreateQueryPool" => fn(on: On<'_>, info: &vk::QueryPoolCreateInfo<'_>, _: Any, out: Out<'_, vk::QueryPool>) -> vk::Result {
        on.call(Call::CreateQueryPool, |state| hand_over(out, state.create_pool(info)))
    }
    "vkDestroyQueryPool" => fn(on: On<'_>, pool: vk::QueryPool) {
        on.call(Call::DestroyQueryPool, |state| state.destroy_pool(pool));
    }
    "vkResetQueryPool" | "vkResetQueryPoolEXT" => fn(on: On<'_>, pool: vk::QueryPool, first: u32, count: u32) {
        on.call(Call::ResetQueryPool, |state| state.host_reset(pool, first..first + count));
    }
    "vkGetQueryPoolResults" => fn(
        on: On<'_>, pool: vk::QueryPool, first: u32, count: u32, size: usize, data: *mut u64, stride: u64,
        flags: vk::QueryResultFlags
    ) -> vk::Result {
        use vk::QueryResultFlags as Flags;
        on.call(Call::GetQueryPoolResults, |state| {
            state.require(!flags.contains(Flags::WAIT), Rule::Wait, flags);
            // Without either, the caller could not tell which results are there.
            let has_words = flags & !(Flags::WAIT | Flags::WITH_AVAILABILITY) == Flags::TYPE_64
                && flags != Flags::TYPE_64
                && data.is_aligned()
                && stride.is_multiple_of(8);
            if !state.require(has_words, Rule::BadArgument, (flags, count, size, stride)) {
                return vk::Result::ERROR_UNKNOWN;
            }
            if flags.contains(Flags::WAIT) || state.config.reads_wait {
                state.run_all();
            }
            // SAFETY: `data` holds `size` bytes, and was just found to be aligned.
            let results = unsafe { std::slice::from_raw_parts_mut(data, size / 8) };
            state.read(pool, first..first + count, results, stride as usize / 8, flags.contains(Flags::WITH_AVAILABILITY))
        })
    }
    "vkCreateEvent" => fn(on: On<'_>, _: Any, _: Any, out: Out<'_, vk::Event>) -> vk::Result {
        on.call(Call::CreateEvent, |state| hand_over(out, state.create_event()))
    }
    "vkDestroyEvent" => fn(on: On<'_>, event: vk::Event) {
        on.call(Call::DestroyEvent, |state| state.destroy_event(event));
    }
    "vkGetEventStatus" => fn(on: On<'_>, event: vk::Event) -> vk::Result {
        on.call(Call::GetEventStatus, |state| state.event_status(event))
    }
    "vkResetEvent" => fn(on: On<'_>, event: vk::Event) -> vk::Result {
        on.call(Call::ResetEvent, |state| state.reset_event(event));
        vk::Result::SUCCESS
    }
}
