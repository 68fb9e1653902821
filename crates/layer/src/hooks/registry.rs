//! The commands of Vulkan's registry whose arguments don't matter to us: actions, waits and state.
//!
//! `scripts/vulkan-tables` writes the lists from `vk.xml`, so they don't depend on what ash knows.

use ash::vk::{self, CommandBuffer, Device, Result};

use super::hook::{Outcome, hooks};
use super::work::Work::*;
use super::work::work;
use super::{table, waits};

type Pointer = *const std::ffi::c_void;

const FIRST_SLOT: usize = table::END_SLOT;

include!("../generated/hooks.rs");

/// The commands that do no work worth a timestamp.
pub const PASSIVE: &[&str] = include!("../generated/passive.rs");

/// A call that may block, whether or not it returns a result.
///
/// # Safety
/// `handle` is a live device or queue.
unsafe fn wait<R: Outcome>(
    handle: impl vk::Handle,
    down: impl FnOnce(&crate::device::Device) -> R,
    name: &'static str,
) -> R {
    let mut outcome = R::FAILED;
    let down = |device: &_| {
        outcome = down(device);
        outcome.into_result()
    };
    // SAFETY: the handle is live.
    _ = unsafe { waits::for_display(handle, down, name) };
    outcome
}
