//! A Vulkan layer that profiles the program above it. `docs/layer.md` is its manual.
//!
//! ```text
//! hooks -> capture (a script and timestamps for each command buffer)
//!       -> submit (our reset, their buffers, our copy)
//!       -> worker (a thread that appends all that to a recording)
//! ```
//!
//! Results arrive in mapped memory, so no thread ever waits for the GPU on our account. Only
//! `compare` makes one wait, for its turn.

mod abilities;
mod attachments;
mod capture;
mod chain;
mod context;
mod counting;
mod device;
mod hooks;
mod memory;
mod objects;
mod options;
mod process;
mod queries;
mod sampling;
mod shaders;
mod stand_in;
mod submit;
mod threads;
mod turns;
mod waits;
mod worker;

use ash::vk;
use ash_layer::NegotiateLayerInterface;

/// The first version in which the loader needs no other exported function.
const INTERFACE_VERSION: u32 = 2;

/// The one function that the loader finds by name.
///
/// # Safety
/// `interface` points to the loader's struct.
#[unsafe(no_mangle)]
pub unsafe extern "system" fn vkNegotiateLoaderLayerInterfaceVersion(
    interface: *mut NegotiateLayerInterface,
) -> vk::Result {
    // SAFETY: the loader lends us the struct to fill in.
    let interface = unsafe { &mut *interface };
    if interface.loader_layer_interface_version < INTERFACE_VERSION {
        return vk::Result::ERROR_INITIALIZATION_FAILED;
    }
    interface.loader_layer_interface_version = INTERFACE_VERSION;
    interface.pfn_get_instance_proc_addr = Some(hooks::get_instance_proc_addr);
    interface.pfn_get_device_proc_addr = Some(hooks::get_device_proc_addr);
    interface.pfn_get_physical_device_proc_addr = None;
    vk::Result::SUCCESS
}
