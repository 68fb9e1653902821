//! The user's device, with the optional functions that the builder's flags promised.

use std::ffi::CStr;
use std::mem::transmute;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use ash::vk;

use super::Query;
use super::labels::Labels;
use crate::error::Error;
use crate::model::LossCause;
use crate::settings::Settings;

type AnyFunction = unsafe extern "system" fn();

/// Methods that take no command buffer are safe: `build`'s contract keeps the device alive for as
/// long as the profiler calls them.
pub(crate) struct Device {
    pub raw: ash::Device,
    pub labels: Option<Labels>,
    pub host_reset: Option<vk::PFN_vkResetQueryPool>,
    pub families: Vec<vk::QueueFamilyProperties>,
    pub timestamp_period: f32,
    calibrate: Option<vk::PFN_vkGetCalibratedTimestampsKHR>,
    lost: AtomicBool,
    /// Keeps the loader's library mapped.
    _entry: ash::Entry,
}

impl Device {
    /// # Safety
    /// As for [`ProfilerBuilder::build`](crate::ProfilerBuilder::build).
    pub(crate) unsafe fn load(
        entry: &ash::Entry,
        instance: &ash::Instance,
        physical_device: vk::PhysicalDevice,
        device: &ash::Device,
        settings: &Settings,
    ) -> Result<Self, Error> {
        let mut loaded = Self {
            raw: device.clone(),
            labels: None,
            host_reset: None,
            families: Vec::new(),
            timestamp_period: 0.0,
            calibrate: None,
            lost: AtomicBool::new(false),
            _entry: entry.clone(),
        };
        if !crate::ENABLED {
            return Ok(loaded);
        }
        let finder = Finder {
            entry,
            instance,
            device,
        };
        // SAFETY: the caller vouches for the handles, and for the extensions that the flags name.
        unsafe {
            loaded.families = instance.get_physical_device_queue_family_properties(physical_device);
            let limits = instance
                .get_physical_device_properties(physical_device)
                .limits;
            loaded.timestamp_period = limits.timestamp_period;
            if settings.debug_labels {
                loaded.labels = Some(finder.labels()?);
            }
            if settings.host_query_reset {
                loaded.host_reset = Some(finder.host_reset()?);
            }
            if settings.calibrated_timestamps {
                loaded.calibrate = finder.calibration(physical_device)?;
            }
        }
        Ok(loaded)
    }

    /// # Safety
    /// `cmd` is recording where a timestamp is legal, outside a render pass if `isolated`, and the
    /// query is reset by the time that it runs.
    #[inline(always)]
    pub(crate) unsafe fn write_timestamp(
        &self,
        cmd: vk::CommandBuffer,
        query: Query,
        isolated: bool,
    ) {
        let stage = vk::PipelineStageFlags::BOTTOM_OF_PIPE;
        // SAFETY: the caller's promises are these two commands' valid usage.
        unsafe {
            self.raw
                .cmd_write_timestamp(cmd, stage, query.pool, query.index);
            if isolated {
                let (all, flags) = (
                    vk::PipelineStageFlags::ALL_COMMANDS,
                    vk::DependencyFlags::empty(),
                );
                self.raw
                    .cmd_pipeline_barrier(cmd, all, all, flags, &[], &[], &[]);
            }
        }
    }

    /// Records a command that sets `event` once all work submitted before it is done.
    ///
    /// # Safety
    /// `cmd` is recording outside a render pass, on a family with graphics or compute.
    pub(crate) unsafe fn set_event(&self, cmd: vk::CommandBuffer, event: vk::Event) {
        // SAFETY: the caller's promises are this command's valid usage.
        unsafe {
            self.raw
                .cmd_set_event(cmd, event, vk::PipelineStageFlags::ALL_COMMANDS)
        };
    }

    pub(crate) fn is_set(&self, event: vk::Event) -> Result<bool, vk::Result> {
        // SAFETY: the profiler's events live until `destroy`.
        unsafe { self.raw.get_event_status(event) }
    }

    pub(crate) fn is_lost(&self) -> bool {
        self.lost.load(Relaxed)
    }

    /// The loss that a failed read stands for. It remembers a lost device.
    pub(crate) fn note_failure(&self, error: vk::Result) -> LossCause {
        if error == vk::Result::ERROR_DEVICE_LOST {
            self.lost.store(true, Relaxed);
            LossCause::DeviceLost
        } else {
            LossCause::ReadFailed
        }
    }

    /// The timestamp counter's present value, if the device can tell.
    pub(crate) fn current_tick(&self) -> Option<u64> {
        let calibrate = self.calibrate?;
        let info = vk::CalibratedTimestampInfoKHR::default().time_domain(vk::TimeDomainKHR::DEVICE);
        let (mut tick, mut deviation) = (0, 0);
        // SAFETY: the device lists this domain, and there is one result for the one request.
        let result = unsafe { calibrate(self.raw.handle(), 1, &info, &mut tick, &mut deviation) };
        (result == vk::Result::SUCCESS).then_some(tick)
    }
}

/// Looks functions up by name, because ash's own tables panic when a missing one is called.
struct Finder<'a> {
    entry: &'a ash::Entry,
    instance: &'a ash::Instance,
    device: &'a ash::Device,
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

    fn labels(&self) -> Result<Labels, Error> {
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

    fn host_reset(&self) -> Result<vk::PFN_vkResetQueryPool, Error> {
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
    unsafe fn calibration(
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
