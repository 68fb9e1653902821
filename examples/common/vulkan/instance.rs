//! The loader and the instance.

use std::ffi::CStr;
use std::ops::Deref;
use std::sync::Arc;

use ash::{ext, khr, vk};

use super::Result;

pub struct Instance {
    pub entry: ash::Entry,
    pub version: u32,
    pub debug_utils: bool,
    raw: ash::Instance,
}

impl Instance {
    /// Creates the instance that `info` describes, at no higher a version than the loader's, and
    /// with `VK_EXT_debug_utils` beside `extensions` if it is offered.
    pub fn new(
        version: u32,
        extensions: &[&CStr],
        info: vk::InstanceCreateInfo<'_>,
    ) -> Result<Arc<Self>> {
        // SAFETY: the system's loader is trusted, and all that `info` points to outlives the call.
        unsafe {
            let entry = ash::Entry::load().map_err(no_driver)?;
            let newest = entry.try_enumerate_instance_version()?;
            let version = version.min(newest.unwrap_or(vk::API_VERSION_1_0));
            let offered = entry.enumerate_instance_extension_properties(None)?;
            let mut names: Vec<_> = extensions.iter().map(|name| name.as_ptr()).collect();
            let mut enable = |name: &CStr| {
                let found = offers(&offered, name);
                names.extend(found.then_some(name.as_ptr()));
                found
            };
            let debug_utils = enable(ext::debug_utils::NAME);
            let mut flags = info.flags;
            if enable(khr::portability_enumeration::NAME) {
                flags |= vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR;
            }
            let application = vk::ApplicationInfo::default().api_version(version);
            let info = info.flags(flags).application_info(&application);
            let raw = match entry.create_instance(&info.enabled_extension_names(&names), None) {
                Err(error @ vk::Result::ERROR_LAYER_NOT_PRESENT) => return Err(error.into()),
                result => result.map_err(|error| no_driver(format_args!("{error:?}")))?,
            };
            Ok(Arc::new(Self {
                entry,
                version,
                debug_utils,
                raw,
            }))
        }
    }
}

pub(super) fn offers(extensions: &[vk::ExtensionProperties], name: &CStr) -> bool {
    extensions
        .iter()
        .any(|offer| offer.extension_name_as_c_str() == Ok(name))
}

pub(super) fn no_driver(cause: impl std::fmt::Display) -> String {
    format!("no usable Vulkan driver ({cause}): install your GPU's driver, or run scripts/demo")
}

impl Deref for Instance {
    type Target = ash::Instance;

    fn deref(&self) -> &ash::Instance {
        &self.raw
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: each of its children holds an `Arc` of it, so they are gone.
        unsafe { self.raw.destroy_instance(None) };
    }
}
