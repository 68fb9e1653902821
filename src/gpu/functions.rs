//! Finding the optional functions that the builder's flags promised.

use std::ffi::CStr;
use std::mem::transmute;

use ash::vk;

use super::labels::Labels;
use crate::error::Error;

type AnyFunction = unsafe extern "system" fn();

/// Looks functions up by name, because ash's own tables panic when a missing one is called.
pub(super) struct Finder<'a> {
    pub entry: &'a ash::Entry,
    pub instance: &'a ash::Instance,
    pub device: &'a ash::Device,
}

impl Finder<'_> {
    fn on_instance(&self, name: &CStr) -> Option<AnyFunction> {
        // SAFETY: `Device::load`, the only maker of a `Finder`, requires a live instance.
        unsafe {
            self.entry
                .get_instance_proc_addr(self.instance.handle(), name.as_ptr())
        }
    }

    fn on_device(&self, name: &CStr) -> Option<AnyFunction> {
        // SAFETY: `Device::load`, the only maker of a `Finder`, requires a live device.
        unsafe {
            self.instance
                .get_device_proc_addr(self.device.handle(), name.as_ptr())
        }
    }

    pub(super) fn labels(&self) -> Result<Labels, Error> {
        let find = |name: &'static CStr| {
            // Only the instance knows whether its extension is on: the device has these either way.
            let function = self.on_instance(name);
            function.ok_or(Error::MissingFunction {
                setting: "debug_labels",
                function: name.to_str().unwrap_or_default(),
                cure: "Create the instance with VK_EXT_debug_utils",
            })
        };
        let begin = find(c"vkCmdBeginDebugUtilsLabelEXT")?;
        let end = find(c"vkCmdEndDebugUtilsLabelEXT")?;
        let name_object = find(c"vkSetDebugUtilsObjectNameEXT")?;
        // SAFETY: each pointer gets the type that the specification gives its name.
        unsafe {
            Ok(Labels {
                begin: transmute::<AnyFunction, vk::PFN_vkCmdBeginDebugUtilsLabelEXT>(begin),
                end: transmute::<AnyFunction, vk::PFN_vkCmdEndDebugUtilsLabelEXT>(end),
                name_object: transmute::<AnyFunction, vk::PFN_vkSetDebugUtilsObjectNameEXT>(
                    name_object,
                ),
            })
        }
    }

    pub(super) fn host_reset(&self) -> Result<vk::PFN_vkResetQueryPool, Error> {
        // The extension's name first: drivers may hand out the core one to a Vulkan 1.0 program.
        let function = self
            .on_device(c"vkResetQueryPoolEXT")
            .or_else(|| self.on_device(c"vkResetQueryPool"))
            .ok_or(Error::MissingFunction {
                setting: "host_query_reset",
                function: "vkResetQueryPool",
                cure: "Create the device with the hostQueryReset feature of Vulkan 1.2 or of \
                       VK_EXT_host_query_reset",
            })?;
        // SAFETY: both names have this type.
        Ok(unsafe { transmute::<AnyFunction, vk::PFN_vkResetQueryPool>(function) })
    }

    /// Gives `None` where the extension is on but does not cover the device's own clock.
    ///
    /// # Safety
    /// `physical_device` belongs to the instance.
    pub(super) unsafe fn calibration(
        &self,
        physical_device: vk::PhysicalDevice,
    ) -> Result<Option<vk::PFN_vkGetCalibratedTimestampsKHR>, Error> {
        let pair = |get: &CStr, list: &CStr| Some((self.on_device(get)?, self.on_instance(list)?));
        let (get, list) = pair(
            c"vkGetCalibratedTimestampsKHR",
            c"vkGetPhysicalDeviceCalibrateableTimeDomainsKHR",
        )
        .or_else(|| {
            pair(
                c"vkGetCalibratedTimestampsEXT",
                c"vkGetPhysicalDeviceCalibrateableTimeDomainsEXT",
            )
        })
        .ok_or(Error::MissingFunction {
            setting: "calibrated_timestamps",
            function: "vkGetCalibratedTimestampsKHR",
            cure: "Create the device with VK_KHR_calibrated_timestamps or \
                   VK_EXT_calibrated_timestamps",
        })?;
        let mut domains = [vk::TimeDomainKHR::CLOCK_MONOTONIC; 16];
        let mut count = domains.len() as u32;
        // SAFETY: the EXT and KHR functions have the same types, and `count` is the array's length.
        unsafe {
            let list = transmute::<
                AnyFunction,
                vk::PFN_vkGetPhysicalDeviceCalibrateableTimeDomainsKHR,
            >(list);
            // A failure leaves the array without the device's domain, which is the right outcome.
            let _ = list(physical_device, &mut count, domains.as_mut_ptr());
            let get = transmute::<AnyFunction, vk::PFN_vkGetCalibratedTimestampsKHR>(get);
            Ok(domains.contains(&vk::TimeDomainKHR::DEVICE).then_some(get))
        }
    }
}
