//! One queue's query pools and events: made on demand, reused, and destroyed together.

use std::sync::Arc;

use ash::vk;

use super::Device;
use crate::model::LossCause;

/// MoltenVK returns zeros from larger pools.
const POOL_SIZE: u32 = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RangeSize {
    /// A whole pool, for a frame.
    Large,
    /// A slice of a pool, so that a thousand single-shots don't make a thousand pools.
    Small,
}

impl RangeSize {
    pub(super) const fn queries(self) -> u32 {
        match self {
            Self::Large => POOL_SIZE,
            Self::Small => 256,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct QueryRange {
    pub pool: vk::QueryPool,
    pub first: u32,
}

/// Free events are unset. With host reset, free ranges are reset.
pub(crate) struct Pools {
    queue_name: Arc<str>,
    pools: Vec<vk::QueryPool>,
    events: Vec<vk::Event>,
    free_ranges: [Vec<QueryRange>; 2],
    free_events: Vec<vk::Event>,
}

impl Pools {
    pub(super) fn new(queue_name: Arc<str>) -> Self {
        Self {
            queue_name,
            pools: Vec::new(),
            events: Vec::new(),
            free_ranges: Default::default(),
            free_events: Vec::new(),
        }
    }

    pub(super) fn take_range(
        &mut self,
        device: &Device,
        size: RangeSize,
    ) -> Result<QueryRange, LossCause> {
        if let Some(range) = self.free_ranges[size as usize].pop() {
            return Ok(range);
        }
        let pool = self.create_pool(device)?;
        let others = (1..POOL_SIZE / size.queries()).rev();
        self.free_ranges[size as usize].extend(others.map(|index| QueryRange {
            pool,
            first: index * size.queries(),
        }));
        Ok(QueryRange { pool, first: 0 })
    }

    pub(super) fn put_range(&mut self, size: RangeSize, range: QueryRange) {
        self.free_ranges[size as usize].push(range);
    }

    #[cold]
    fn create_pool(&mut self, device: &Device) -> Result<vk::QueryPool, LossCause> {
        let info = vk::QueryPoolCreateInfo::default()
            .query_type(vk::QueryType::TIMESTAMP)
            .query_count(POOL_SIZE);
        // SAFETY: the device is alive, and nothing else knows of the new pool yet.
        unsafe {
            let pool = device
                .raw
                .create_query_pool(&info, None)
                .map_err(|_| LossCause::OutOfQueries)?;
            if let Some(labels) = &device.labels {
                let name = format!("ash-profiler {} pool {}", self.queue_name, self.pools.len());
                labels.name(device.raw.handle(), pool, &name);
            }
            if let Some(reset) = device.host_reset {
                reset(device.raw.handle(), pool, 0, POOL_SIZE);
            }
            self.pools.push(pool);
            Ok(pool)
        }
    }

    pub(crate) fn take_event(&mut self, device: &Device) -> Result<vk::Event, LossCause> {
        if let Some(event) = self.free_events.pop() {
            return Ok(event);
        }
        // SAFETY: the device is alive.
        let created = unsafe {
            device
                .raw
                .create_event(&vk::EventCreateInfo::default(), None)
        };
        let event = created.map_err(|_| LossCause::OutOfQueries)?;
        self.events.push(event);
        Ok(event)
    }

    /// # Safety
    /// No command that sets `event` is pending or will be submitted.
    pub(crate) unsafe fn put_event(&mut self, device: &Device, event: vk::Event) {
        // SAFETY: the caller promises that the device is done with it.
        if unsafe { device.raw.reset_event(event) }.is_ok() {
            self.free_events.push(event);
        }
    }

    /// # Safety
    /// The device is done with every pool and event, and none is used again.
    pub(super) unsafe fn destroy(&mut self, device: &Device) {
        // SAFETY: as the caller promises.
        unsafe {
            self.pools
                .drain(..)
                .for_each(|pool| device.raw.destroy_query_pool(pool, None));
            self.events
                .drain(..)
                .for_each(|event| device.raw.destroy_event(event, None));
        }
        *self = Self::new(self.queue_name.clone());
    }
}
