//! The user's device, with the optional functions that the builder's flags promised.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use ash::vk;

use super::events::Events;
use super::functions::Finder;
use super::labels::Labels;
use super::pools::{PoolSource, Pools};
use super::{Counters, Query, Quirks};
use crate::error::Error;
use crate::model::LossCause;
use crate::settings::Settings;

/// Methods that take no command buffer are safe: `build`'s contract keeps the device alive for as
/// long as the profiler calls them.
pub(crate) struct Device {
    pub raw: ash::Device,
    pub labels: Option<Labels>,
    pub families: Vec<vk::QueueFamilyProperties>,
    pub first_period: f32,
    pub quirks: Quirks,
    pub(super) timestamp_pools: Pools,
    /// By [`Counters`].
    pub(super) statistics_pools: [Pools; 2],
    pub(super) events: Events,
    host_reset: Option<vk::PFN_vkResetQueryPool>,
    calibrate: Option<vk::PFN_vkGetCalibratedTimestampsKHR>,
    lost: AtomicBool,
    instance: ash::Instance,
    physical_device: vk::PhysicalDevice,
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
            families: Vec::new(),
            first_period: 0.0,
            quirks: Quirks::default(),
            timestamp_pools: Pools::default(),
            statistics_pools: [Counters::All, Counters::Compute]
                .map(|it| Pools::for_statistics(it.flags())),
            events: Events::default(),
            host_reset: None,
            calibrate: None,
            lost: AtomicBool::new(false),
            instance: instance.clone(),
            physical_device,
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
        // SAFETY: these only ask about a physical device, which belongs to the live instance.
        unsafe {
            loaded.families = instance.get_physical_device_queue_family_properties(physical_device);
            let properties = instance.get_physical_device_properties(physical_device);
            loaded.first_period = properties.limits.timestamp_period;
            loaded.quirks = Quirks::of(
                properties.device_name_as_c_str().unwrap_or_default(),
                properties.vendor_id,
                properties.driver_version,
            );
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

    pub(crate) fn pools(&self) -> impl Iterator<Item = &Pools> {
        self.statistics_pools.iter().chain([&self.timestamp_pools])
    }

    /// What the driver now gives as `timestampPeriod`.
    pub(crate) fn period(&self) -> f32 {
        // SAFETY: the instance outlives its device.
        let properties =
            unsafe { (self.instance).get_physical_device_properties(self.physical_device) };
        properties.limits.timestamp_period
    }

    #[inline]
    pub(crate) fn has_host_reset(&self) -> bool {
        self.host_reset.is_some()
    }

    /// Does nothing without host reset.
    ///
    /// # Safety
    /// The queries exist, and no command that uses them is pending.
    pub(super) unsafe fn reset_on_host(&self, pool: vk::QueryPool, first: u32, count: u32) {
        if let Some(reset) = self.host_reset {
            // SAFETY: the function is loaded only if the feature is on, and the queries are idle.
            unsafe { reset(self.raw.handle(), pool, first, count) };
        }
    }

    /// # Safety
    /// The device is done with every query and event, and none is used again.
    pub(crate) unsafe fn destroy_objects(&self) {
        // SAFETY: all of them are idle for good.
        unsafe {
            self.pools().for_each(|pools| pools.destroy(&self.raw));
            self.events.destroy(&self.raw);
        }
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
        // SAFETY: a timestamp is legal here, its query will be unavailable, and any family has this
        // stage.
        unsafe { (self.raw).cmd_write_timestamp(cmd, stage, query.pool, query.index) };
        if isolated {
            // SAFETY: it is outside a render pass.
            unsafe { self.isolate(cmd) };
        }
    }

    /// # Safety
    /// `cmd` is recording outside a render pass.
    #[inline]
    pub(crate) unsafe fn isolate(&self, cmd: vk::CommandBuffer) {
        let (all, flags) = (vk::PipelineStageFlags::ALL_COMMANDS, Default::default());
        // Some drivers drop a barrier that names no memory.
        let memory = vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
            .dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE);
        // SAFETY: outside a render pass, any family allows these stages and accesses.
        unsafe { (self.raw).cmd_pipeline_barrier(cmd, all, all, flags, &[memory], &[], &[]) };
    }

    /// Records a command that sets `event` once all work submitted before it is done.
    ///
    /// # Safety
    /// `cmd` is recording outside a render pass, on a family with graphics or compute.
    pub(super) unsafe fn set_event(&self, cmd: vk::CommandBuffer, event: vk::Event) {
        // SAFETY: `cmd` may set an event, and any family has this stage.
        unsafe { (self.raw).cmd_set_event(cmd, event, vk::PipelineStageFlags::ALL_COMMANDS) };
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

impl PoolSource for Device {
    fn max_pools(&self) -> Option<usize> {
        self.quirks.max_pools
    }

    fn create_pool(
        &self,
        statistics: vk::QueryPipelineStatisticFlags,
        size: u32,
        number: usize,
    ) -> Result<vk::QueryPool, LossCause> {
        let (kind, name) = match statistics.is_empty() {
            true => (vk::QueryType::TIMESTAMP, "timestamps"),
            false => (vk::QueryType::PIPELINE_STATISTICS, "statistics"),
        };
        let info = vk::QueryPoolCreateInfo::default()
            .query_type(kind)
            .query_count(size)
            .pipeline_statistics(statistics);
        // SAFETY: the device is alive, and nothing else knows of the new pool yet.
        unsafe {
            let created = self.raw.create_query_pool(&info, None);
            let pool = created.map_err(|_| LossCause::OutOfQueries)?;
            if let Some(labels) = &self.labels {
                let name = format!("ash-profiler {name} {number}");
                labels.name(self.raw.handle(), pool, &name);
            }
            self.reset_on_host(pool, 0, size);
            Ok(pool)
        }
    }
}
