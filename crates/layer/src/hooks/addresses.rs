//! Under `--count`: switching buffer device addresses on, which twins need.

use std::ffi::CStr;

use ash::{ext, khr, vk};

use super::features::{extension_names, names_with, with_feature};
use crate::abilities::Extended;
use crate::chain::find;
use crate::counting::Addresses;

const NOT_OFFERED: &str = "Nothing is counted, as this device lacks VK_KHR_buffer_device_address.";
const OLDER_KIND: &str = "Nothing is counted, as the program uses VK_EXT_buffer_device_address, \
    which rules out the newer kind of addresses that counting needs.";
pub const UNKNOWN_FEATURES: &str = "Nothing is counted, as the program asks for a feature that is \
    newer than the layer. Update ash-profiler.";

/// Each with the version that has it built in, and its functions.
const EXTENSIONS: [(&CStr, u32, [&CStr; 3]); 2] = [
    (
        khr::buffer_device_address::NAME,
        vk::API_VERSION_1_2,
        [
            c"vkGetBufferDeviceAddressKHR",
            c"vkGetBufferOpaqueCaptureAddressKHR",
            c"vkGetDeviceMemoryOpaqueCaptureAddressKHR",
        ],
    ),
    (
        khr::device_group::NAME,
        vk::API_VERSION_1_1,
        [
            c"vkGetDeviceGroupPeerMemoryFeaturesKHR",
            c"vkCmdSetDeviceMaskKHR",
            c"vkCmdDispatchBaseKHR",
        ],
    ),
];

/// What an instance of Vulkan 1.0 needs for those. The loader itself offers both.
pub const OF_OLD_INSTANCES: [&CStr; 2] = [
    khr::get_physical_device_properties2::NAME,
    khr::device_group_creation::NAME,
];

/// What to add to a device's create info.
pub struct Additions {
    extensions: Vec<&'static CStr>,
    pub addresses: Addresses,
}

impl Additions {
    /// The error is a note for the report.
    ///
    /// # Safety
    /// `info` is valid for the physical device, whose instance is live.
    pub unsafe fn new(
        device: Option<Extended>,
        info: &vk::DeviceCreateInfo<'_>,
    ) -> Result<Self, &'static str> {
        // Each device that offers the extension has its feature.
        let device = device
            .filter(|it| it.offers(EXTENSIONS[0].0))
            .ok_or(NOT_OFFERED)?;
        // SAFETY: the info is valid.
        let theirs = unsafe {
            extension_names(
                info.pp_enabled_extension_names,
                info.enabled_extension_count,
            )
        };
        if theirs.contains(&ext::buffer_device_address::NAME) {
            return Err(OLDER_KIND);
        }
        let missing =
            (EXTENSIONS.iter()).filter(|it| device.version < it.1 && !theirs.contains(&it.0));
        if !missing.clone().all(|it| device.offers(it.0)) {
            return Err(NOT_OFFERED);
        }
        let mut subgroups = vk::PhysicalDeviceSubgroupProperties::default();
        // SAFETY: the function has the type of its name, and Vulkan 1.1 has that struct.
        unsafe {
            let get: Option<vk::PFN_vkGetPhysicalDeviceProperties2> =
                device.function("vkGetPhysicalDeviceProperties2");
            if let Some(get) = get.filter(|_| device.version >= vk::API_VERSION_1_1) {
                let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut subgroups);
                get(device.physical_device, &mut all);
            }
        }
        Ok(Self {
            extensions: missing.clone().map(|it| it.0).collect(),
            addresses: Addresses {
                name: match device.version < EXTENSIONS[0].1 {
                    true => EXTENSIONS[0].2[0],
                    false => c"vkGetBufferDeviceAddress",
                },
                hidden: missing.flat_map(|it| it.2).collect(),
                subgroup_size: subgroups.subgroup_size,
            },
        })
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
            let _names = names_with((first, count), &self.extensions);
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
}
