//! The loader, the instance and the devices that it lists.

use anyhow::{Context, Result, ensure};
use ash::{ext, khr, vk};
use ash_profiler_core::quirks::Quirks;

use super::offers;

const NO_LOADER: &str = "there is no Vulkan loader. On Debian or Ubuntu install libvulkan1, on \
    Fedora vulkan-loader, on Windows your GPU's driver, and on macOS the Vulkan SDK";
const NO_DEVICE: &str = "Vulkan finds no device. Install your GPU's driver: on Linux that is \
    mesa-vulkan-drivers, which also has one that needs no GPU, or NVIDIA's own. If there is one, \
    check VK_DRIVER_FILES and VK_ICD_FILENAMES, and run with VK_LOADER_DEBUG=error,driver";

pub struct Loader {
    pub entry: ash::Entry,
    pub instance: ash::Instance,
    pub version: u32,
    pub has_labels: bool,
}

impl Loader {
    pub fn load() -> Result<Self> {
        // SAFETY: the system's loader is trusted.
        Self::new(unsafe { ash::Entry::load() }.context(NO_LOADER)?)
    }

    pub fn new(entry: ash::Entry) -> Result<Self> {
        // SAFETY: only what is offered is asked for, and all that `info` points to outlives the call.
        unsafe {
            let version = entry.try_enumerate_instance_version()?;
            let version = version.unwrap_or(vk::API_VERSION_1_0);
            let offered = entry.enumerate_instance_extension_properties(None)?;
            let wanted = [
                ext::debug_utils::NAME,
                khr::portability_enumeration::NAME,
                // The device's extensions need it on Vulkan 1.0.
                khr::get_physical_device_properties2::NAME,
            ];
            let names = wanted.into_iter().filter(|name| offers(&offered, name));
            let names = Vec::from_iter(names.map(|name| name.as_ptr()));
            let application =
                vk::ApplicationInfo::default().api_version(version.min(vk::API_VERSION_1_2));
            let mut info = vk::InstanceCreateInfo::default()
                .application_info(&application)
                .enabled_extension_names(&names);
            if offers(&offered, khr::portability_enumeration::NAME) {
                info.flags = vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR;
            }
            Ok(Self {
                instance: entry.create_instance(&info, None).context(NO_DEVICE)?,
                entry,
                version,
                has_labels: offers(&offered, ext::debug_utils::NAME),
            })
        }
    }

    pub fn devices(&self) -> Result<Vec<vk::PhysicalDevice>> {
        // SAFETY: the instance is alive.
        let devices = unsafe { self.instance.enumerate_physical_devices() }.context(NO_DEVICE)?;
        ensure!(!devices.is_empty(), NO_DEVICE);
        Ok(devices)
    }

    /// Those of one of [`Self::devices`].
    pub fn quirks(&self, device: vk::PhysicalDevice) -> Quirks {
        // SAFETY: the device is this instance's.
        let properties = unsafe { self.instance.get_physical_device_properties(device) };
        Quirks::of(
            properties.device_name_as_c_str().unwrap_or_default(),
            properties.vendor_id,
            properties.driver_version,
        )
    }

    /// The name of one of [`Self::devices`], and what a bug report should say of its driver.
    pub fn describe(&self, device: vk::PhysicalDevice) -> (String, String) {
        // SAFETY: the device is this instance's.
        let properties = unsafe { self.instance.get_physical_device_properties(device) };
        let quirks = self.quirks(device);
        let mut own_words = vk::PhysicalDeviceDriverProperties::default();
        if self.version.min(properties.api_version) >= vk::API_VERSION_1_2 {
            let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut own_words);
            // SAFETY: both the instance and the device have Vulkan 1.2.
            unsafe { (self.instance).get_physical_device_properties2(device, &mut all) };
        }
        let details = own_words.driver_info_as_c_str().unwrap_or_default();
        let mut facts = vec![
            quirks.driver,
            details.to_string_lossy().into_owned(),
            format!("Vulkan {}", version_text(properties.api_version)),
        ];
        facts.retain(|fact| !fact.is_empty());
        (quirks.device, facts.join(", "))
    }
}

impl Drop for Loader {
    fn drop(&mut self) {
        // SAFETY: each device borrows the loader, so none is in use any more.
        unsafe { self.instance.destroy_instance(None) };
    }
}

pub fn version_text(version: u32) -> String {
    let parts = [
        vk::api_version_major,
        vk::api_version_minor,
        vk::api_version_patch,
    ];
    parts.map(|part| part(version).to_string()).join(".")
}
