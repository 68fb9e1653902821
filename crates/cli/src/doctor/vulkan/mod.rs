//! A small Vulkan program, which needs only version 1.0 and no window.

mod device;
mod loader;
mod pipelines;
mod storage;
mod ticks;

pub use self::device::{Device, Queue};
pub use self::loader::{Loader, version_text};
pub use self::pipelines::Pipelines;
pub use self::storage::{STAGES, Storage};
pub use self::ticks::TickReader;

use std::ffi::CStr;

use ash::vk;

fn offers(extensions: &[vk::ExtensionProperties], name: &CStr) -> bool {
    let mut names = extensions.iter().map(|it| it.extension_name_as_c_str());
    names.any(|offered| offered == Ok(name))
}
