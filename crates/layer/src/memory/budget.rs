//! Asking the driver for the heaps' budgets, which only the program's own threads may do.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use ash::{ext, vk};

use crate::abilities::Extended;

/// A driver may ask the operating system in turn, so it is asked only this often.
const INTERVAL: u64 = 100_000_000;

pub struct Budgets {
    physical_device: vk::PhysicalDevice,
    get: vk::PFN_vkGetPhysicalDeviceMemoryProperties2,
    due: AtomicU64,
}

impl Budgets {
    /// Vulkan allows this question without the extension being switched on.
    ///
    /// # Safety
    /// The device's instance is live.
    pub unsafe fn new(device: &Extended) -> Option<Self> {
        device.offers(ext::memory_budget::NAME).then_some(())?;
        Some(Self {
            physical_device: device.physical_device,
            // SAFETY: the field has the type of this name.
            get: unsafe { device.function("vkGetPhysicalDeviceMemoryProperties2") }?,
            due: 0.into(),
        })
    }

    /// # Safety
    /// The program is making a call on the device, so its instance is live.
    pub unsafe fn ask_if_due(
        &self,
        now: u64,
    ) -> Option<vk::PhysicalDeviceMemoryBudgetPropertiesEXT<'static>> {
        (self.due.load(Relaxed) <= now).then(|| {
            self.due.store(now + INTERVAL, Relaxed);
            let mut told = vk::PhysicalDeviceMemoryBudgetPropertiesEXT::default();
            let mut properties =
                vk::PhysicalDeviceMemoryProperties2::default().push_next(&mut told);
            // SAFETY: the instance is live, and the device has the extension.
            unsafe { (self.get)(self.physical_device, &mut properties) };
            told
        })
    }
}
