//! What a device says of itself. The numbers follow each driver's own scheme.

use std::ffi::CStr;

use ash::vk::{self, DriverId};

#[derive(Clone, Copy, Debug)]
pub struct Driver {
    pub device_name: &'static CStr,
    pub vendor_id: u32,
    pub version: u32,
    pub id: DriverId,
    pub name: &'static CStr,
    pub info: &'static CStr,
}

const fn version(major: u32, minor: u32, patch: u32) -> u32 {
    major << 22 | minor << 12 | patch
}

impl Driver {
    /// One that no list of quirks can know.
    pub const UNKNOWN: Self = Self {
        device_name: c"Simulated GPU",
        vendor_id: 0,
        version: 0,
        id: DriverId::from_raw(0),
        name: c"",
        info: c"",
    };
    pub const LAVAPIPE_22: Self = Self {
        device_name: c"llvmpipe (LLVM 15.0.6, 256 bits)",
        vendor_id: 0x10005,
        version: 1,
        id: DriverId::MESA_LLVMPIPE,
        name: c"llvmpipe",
        info: c"Mesa 22.3.6 (LLVM 15.0.6)",
    };
    pub const RADV_22: Self = Self {
        device_name: c"AMD Radeon RX 6800 (RADV NAVI21)",
        vendor_id: 0x1002,
        version: version(22, 3, 6),
        id: DriverId::MESA_RADV,
        name: c"radv",
        info: c"Mesa 22.3.6",
    };
    pub const TURNIP: Self = Self {
        device_name: c"Turnip Adreno (TM) 740",
        vendor_id: 0x5143,
        version: version(24, 2, 0),
        id: DriverId::MESA_TURNIP,
        name: c"turnip Mesa driver",
        info: c"Mesa 24.2.0",
    };
    pub const MALI: Self = Self {
        device_name: c"Mali-G78",
        vendor_id: 0x13b5,
        version: version(44, 1, 0),
        id: DriverId::ARM_PROPRIETARY,
        name: c"Mali-G78",
        info: c"v1.r44p1",
    };
    pub const MOLTEN_VK_ON_APPLE: Self = Self {
        device_name: c"Apple M2",
        vendor_id: 0x106b,
        version: 10_211,
        id: DriverId::MOLTENVK,
        name: c"MoltenVK",
        info: c"1.2.11",
    };
    pub const MOLTEN_VK_ON_AMD: Self = Self {
        device_name: c"AMD Radeon Pro 5500M",
        vendor_id: 0x1002,
        ..Self::MOLTEN_VK_ON_APPLE
    };
    pub const NVIDIA: Self = Self {
        device_name: c"NVIDIA GeForce RTX 4070",
        vendor_id: 0x10de,
        version: 550 << 22 | 54 << 14,
        id: DriverId::NVIDIA_PROPRIETARY,
        name: c"NVIDIA",
        info: c"550.54",
    };

    pub(super) fn properties(&self, period: f32) -> vk::PhysicalDeviceProperties {
        let limits = vk::PhysicalDeviceLimits::default()
            .timestamp_period(period)
            .buffer_image_granularity(1)
            .framebuffer_color_sample_counts(vk::SampleCountFlags::TYPE_1);
        vk::PhysicalDeviceProperties::default()
            .api_version(vk::API_VERSION_1_2)
            .vendor_id(self.vendor_id)
            .driver_version(self.version)
            .limits(limits)
            .device_name(self.device_name)
            .unwrap()
    }

    pub(super) fn describe(&self, out: &mut vk::PhysicalDeviceDriverProperties<'_>) {
        let named = out.driver_id(self.id).driver_name(self.name).unwrap();
        *out = named.driver_info(self.info).unwrap();
    }
}
