//! What the layer may ask of a physical device beyond Vulkan 1.0, which depends on the program's instance.

use std::ffi::{CStr, CString};

use ash::{khr, vk};

use crate::chain::{bytes, slice};

/// What the program asked of its instance.
#[derive(Clone, Copy)]
pub struct Abilities {
    pub version: u32,
    has_properties_2: bool,
}

/// A physical device on which the instance may use the functions that take chains of structs.
pub struct Extended {
    pub physical_device: vk::PhysicalDevice,
    /// The device's own version, whatever the instance's.
    pub newest: u32,
    instance: vk::Instance,
    look_up: vk::PFN_vkGetInstanceProcAddr,
    suffix: &'static str,
    extensions: Vec<vk::ExtensionProperties>,
}

impl Abilities {
    /// # Safety
    /// `info` is valid.
    pub unsafe fn of(info: &vk::InstanceCreateInfo<'_>) -> Self {
        let wanted = khr::get_physical_device_properties2::NAME.to_bytes();
        // SAFETY: the application's info is null or valid, and there are that many names.
        unsafe {
            let names = slice(
                info.pp_enabled_extension_names,
                info.enabled_extension_count,
            );
            Self {
                version: info
                    .p_application_info
                    .as_ref()
                    .map_or(0, |it| it.api_version),
                has_properties_2: names.iter().any(|&name| bytes(name) == wanted),
            }
        }
    }

    /// # Safety
    /// `instance` is the live one that these are of, `look_up` gives its functions, and the physical
    /// device is one of its.
    pub unsafe fn on(
        self,
        instance: &ash::Instance,
        look_up: vk::PFN_vkGetInstanceProcAddr,
        physical_device: vk::PhysicalDevice,
    ) -> Option<Extended> {
        // SAFETY: the handles are live.
        unsafe {
            let version = instance
                .get_physical_device_properties(physical_device)
                .api_version;
            let suffix = match version.min(self.version) >= vk::API_VERSION_1_1 {
                true => "",
                false => self.has_properties_2.then_some("KHR")?,
            };
            look_up(
                instance.handle(),
                c"vkEnumerateDeviceExtensionProperties".as_ptr(),
            )?;
            let extensions = instance
                .enumerate_device_extension_properties(physical_device)
                .ok()?;
            Some(Extended {
                physical_device,
                newest: version,
                instance: instance.handle(),
                look_up,
                suffix,
                extensions,
            })
        }
    }
}

impl Extended {
    pub fn offers(&self, extension: &CStr) -> bool {
        self.extensions
            .iter()
            .any(|it| it.extension_name_as_c_str() == Ok(extension))
    }

    /// One of those functions, by its name in Vulkan 1.1.
    ///
    /// # Safety
    /// `F` is its type, and the instance is live.
    pub unsafe fn function<F>(&self, name: &str) -> Option<F> {
        let name = CString::new([name, self.suffix].concat()).ok()?;
        // SAFETY: all function pointers are alike in size, and this is its true type.
        unsafe {
            Some(std::mem::transmute_copy(&(self.look_up)(
                self.instance,
                name.as_ptr(),
            )?))
        }
    }
}
