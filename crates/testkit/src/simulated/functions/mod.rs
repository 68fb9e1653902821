//! The C functions that Vulkan's callers get, and the look-up that finds them. They trust their
//! pointers to be what the specification demands, so they take them as references, and check all
//! else. A function leaves out the last arguments if it ignores them.

mod commands;
mod device;
mod objects;
mod queries;

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_void};
use std::mem::MaybeUninit;
use std::sync::atomic::Ordering::Relaxed;

use ash::prelude::VkResult;
use ash::vk;

use super::cheap;
use super::rules::Call;
use super::state::{Dispatchable, Slot};

/// A command that no version of Vulkan has. It takes a buffer, and its units of work as a `u32`.
pub const UNKNOWN_COMMAND: &CStr = c"vkCmdLaunchFutureWorkXYZ";

type On<'a> = &'a Dispatchable;
type Out<'a, T> = &'a mut MaybeUninit<T>;
/// A pointer that is not looked at.
type Any = usize;

thread_local! {
    /// The GPU that `vkCreateInstance` gives: the last that this thread has made.
    pub(super) static NEWEST: Cell<Option<&'static Slot>> = const { Cell::new(None) };
}

/// The address of a function of the driver, or null.
pub fn find(name: &CStr) -> *const c_void {
    let name = name.to_str().unwrap_or_default();
    let found = [device::find, objects::find, queries::find, commands::find].map(|find| find(name));
    found
        .into_iter()
        .flatten()
        .next()
        .unwrap_or(std::ptr::null())
}

/// Both `vkGetInstanceProcAddr` and `vkGetDeviceProcAddr`.
///
/// # Safety
/// `handle` is null or one of this driver's, and `name` is a C string.
pub unsafe extern "system" fn get_proc_addr<H: vk::Handle>(
    handle: H,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    let on = std::ptr::with_exposed_provenance::<Dispatchable>(handle.as_raw() as usize);
    // SAFETY: such a handle is the address of what is never freed, and the name ends in a NUL.
    let (on, name) = unsafe { (on.as_ref(), CStr::from_ptr(name)) };
    let (text, mut found) = (name.to_str().ok()?, find(name));
    if let Some(on) = on {
        on.call(Call::GetProcAddr, |state| {
            let is_hidden =
                name == UNKNOWN_COMMAND && !state.switches.offers_unknown_command.load(Relaxed);
            if let Some(&(_, added)) = state.config.added.iter().find(|it| it.0 == name) {
                found = std::ptr::with_exposed_provenance(added);
            } else if is_hidden || state.config.missing.contains(&text) {
                found = std::ptr::null();
            } else if state.config.cheap {
                found = cheap::find(text).unwrap_or(found);
            }
        });
    }
    // SAFETY: it is null or a function, which the caller gives the type of its name.
    unsafe { std::mem::transmute::<*const c_void, vk::PFN_vkVoidFunction>(found) }
}

fn hand_over<T>(out: Out<'_, T>, result: VkResult<T>) -> vk::Result {
    let written = result.map(|value| out.write(value));
    written.err().unwrap_or(vk::Result::SUCCESS)
}

/// An array among a function's arguments. It can only come from Vulkan's caller.
#[repr(transparent)]
struct Array<T>(*mut T);

impl<T> Array<T> {
    /// # Safety
    /// It has `count` items.
    unsafe fn items<'a>(self, count: u32) -> &'a [T] {
        // SAFETY: an array that has items is not null.
        unsafe { items(self.0, count) }
    }

    /// Answers either of the two calls by which Vulkan gives a list.
    fn list(self, count: &mut u32, items: impl ExactSizeIterator<Item = T>) -> vk::Result {
        let room = std::mem::replace(count, items.len() as u32);
        if !self.0.is_null() {
            for (index, item) in items.take(room as usize).enumerate() {
                // SAFETY: the caller has given room for as many as `count` said.
                unsafe { self.0.add(index).write(item) };
            }
        }
        vk::Result::SUCCESS
    }
}

/// # Safety
/// There are `count` items at `first`, which may be null if there are none.
unsafe fn items<'a, T>(first: *const T, count: u32) -> &'a [T] {
    match count {
        0 => &[],
        // SAFETY: there are that many.
        _ => unsafe { std::slice::from_raw_parts(first, count as usize) },
    }
}
