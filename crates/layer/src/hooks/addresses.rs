//! Under `--count`: switching buffer device addresses on, which twins need, and hiding that from the
//! program.

use std::ffi::{CStr, CString};
use std::ptr::null;

use ash::khr::buffer_device_address as extension;
use ash::{ext, vk};

use super::features::{extension_names, names_with, with_feature};
use crate::abilities::Extended;
use crate::chain::find;
use crate::counting::Addresses;

/// An instance is raised to this, as some drivers have addresses only as a part of it.
pub const VERSION: u32 = vk::API_VERSION_1_2;

const NOT_OFFERED: &str = "Nothing is counted, as this device has no buffer device addresses.";
const OLDER_KIND: &str = "Nothing is counted, as the program uses VK_EXT_buffer_device_address, \
    which rules out the newer kind of addresses that counting needs.";
pub const UNKNOWN_FEATURES: &str = "Nothing is counted, as the program asks for a feature that is \
    newer than the layer. Update ash-profiler.";

/// What to add to a device's create info.
pub struct Additions {
    device: Extended,
    needs_extension: bool,
}

impl Additions {
    /// The error is a note for the report.
    ///
    /// # Safety
    /// `info` is valid.
    pub unsafe fn new(
        device: Option<Extended>,
        info: &vk::DeviceCreateInfo<'_>,
    ) -> Result<Self, &'static str> {
        // With either, a device must have the feature.
        let has_them =
            |it: &Extended| it.newest >= vk::API_VERSION_1_3 || it.offers(extension::NAME);
        let device = device.filter(has_them).ok_or(NOT_OFFERED)?;
        // SAFETY: the info is valid.
        let theirs = unsafe {
            extension_names(
                info.pp_enabled_extension_names,
                info.enabled_extension_count,
            )
        };
        match device.newest {
            ..vk::API_VERSION_1_1 => Err(NOT_OFFERED),
            _ if theirs.contains(&ext::buffer_device_address::NAME) => Err(OLDER_KIND),
            newest => Ok(Self {
                needs_extension: newest < VERSION && !theirs.contains(&extension::NAME),
                device,
            }),
        }
    }

    /// Calls `create` with them. It gives `None`, and calls nothing, if the program's features lie
    /// behind a struct that can't be copied.
    ///
    /// # Safety
    /// `info` is valid.
    pub unsafe fn create(
        &self,
        mut info: vk::DeviceCreateInfo<'_>,
        create: impl FnOnce(&vk::DeviceCreateInfo<'_>) -> vk::Result,
    ) -> Option<vk::Result> {
        type Newer<'a> = vk::PhysicalDeviceVulkan12Features<'a>;
        type Own<'a> = vk::PhysicalDeviceBufferDeviceAddressFeatures<'a>;
        // SAFETY: the info is valid, and stays so with only one of the two structs.
        unsafe {
            let (first, count) = (
                &mut info.pp_enabled_extension_names,
                &mut info.enabled_extension_count,
            );
            let _names = self
                .needs_extension
                .then(|| names_with((first, count), &[extension::NAME]));
            match find::<Newer<'_>>(info.p_next) {
                Some(_) => with_feature(
                    info,
                    |it: &mut Newer<'_>| &mut it.buffer_device_address,
                    create,
                ),
                None => with_feature(
                    info,
                    |it: &mut Own<'_>| &mut it.buffer_device_address,
                    create,
                ),
            }
        }
    }

    /// `asked` is the program's own version, and `has` says whether the new device has a function.
    ///
    /// # Safety
    /// The instance is live.
    pub unsafe fn addresses(&self, asked: u32, has: impl Fn(&CStr) -> bool) -> Addresses {
        let mut hidden = Vec::<CString>::new();
        let mut hide = |name: &CStr| {
            hidden.push(name.into());
            null()
        };
        // Some drivers give the functions of all versions, whichever was asked for.
        let heeds_version = self.device.newest >= vk::API_VERSION_1_3 && !has(c"vkQueueSubmit2");
        if heeds_version && asked < vk::API_VERSION_1_1 {
            ash::DeviceFnV1_1::load(&mut hide);
        }
        if heeds_version && asked < VERSION {
            ash::DeviceFnV1_2::load(&mut hide);
        }
        if self.needs_extension {
            extension::DeviceFn::load(&mut hide);
        }
        let mut subgroups = vk::PhysicalDeviceSubgroupProperties::default();
        let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut subgroups);
        // SAFETY: the function has the type of its name, and Vulkan 1.1 has that struct.
        unsafe {
            let get: Option<vk::PFN_vkGetPhysicalDeviceProperties2> =
                self.device.function("vkGetPhysicalDeviceProperties2");
            get.inspect(|get| get(self.device.physical_device, &mut all));
        }
        Addresses {
            name: match self.device.newest < VERSION {
                true => c"vkGetBufferDeviceAddressKHR",
                false => c"vkGetBufferDeviceAddress",
            },
            hidden,
            subgroup_size: subgroups.subgroup_size,
        }
    }
}
