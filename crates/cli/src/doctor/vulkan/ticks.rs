//! The GPU's raw counter, for comparing one source of it with another. The library shows only
//! lengths of time.

use std::time::Duration;

use anyhow::Result;
use ash::{ext, khr, vk};

use super::{Device, Queue};

pub struct TickReader<'a> {
    device: &'a Device<'a>,
    pool: vk::QueryPool,
}

/// The counter as the CPU reads it, and how far off the driver says that may be.
pub struct Calibrated {
    pub tick: u64,
    pub deviation: Duration,
}

impl<'a> TickReader<'a> {
    pub fn new(device: &'a Device<'a>) -> Result<Self> {
        let info = vk::QueryPoolCreateInfo::default()
            .query_type(vk::QueryType::TIMESTAMP)
            .query_count(1);
        // SAFETY: the info is valid, and the pool is new.
        let pool = unsafe {
            let pool = device.raw.create_query_pool(&info, None);
            device.keep(pool, ash::Device::destroy_query_pool)?
        };
        Ok(Self { device, pool })
    }

    /// Writes a timestamp on one of the device's queues, and waits for it.
    pub fn query(&self, queue: Queue) -> Result<u64> {
        assert!(queue.valid_bits > 0);
        let (device, raw, mut tick) = (self.device, &self.device.raw, [0_u64]);
        let (main, stage) = (device.main_queue(), vk::PipelineStageFlags::BOTTOM_OF_PIPE);
        // SAFETY: the main queue may reset queries, which a transfer queue may not. That is over
        // before the timestamp is written, and that before it is read.
        unsafe {
            device.record(main, |cmd| raw.cmd_reset_query_pool(cmd, self.pool, 0, 1))?;
            device.submit(main)?;
            device.wait()?;
            device.record(queue, |cmd| {
                raw.cmd_write_timestamp(cmd, stage, self.pool, 0)
            })?;
            device.submit(queue)?;
            device.wait()?;
            let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
            raw.get_query_pool_results(self.pool, 0, &mut tick, flags)?;
        }
        Ok(tick[0])
    }

    /// A way to read the counter from the CPU, if the device has one.
    pub fn calibration(&self) -> Result<Option<impl Fn() -> Result<Calibrated>>> {
        let (device, loader) = (self.device, self.device.loader);
        let (entry, instance) = (&loader.entry, &loader.instance);
        // SAFETY: each function is of the extension that is switched on.
        let (domains, read) = unsafe {
            match device.calibration {
                None => return Ok(None),
                Some(name) if name == khr::calibrated_timestamps::NAME => (
                    khr::calibrated_timestamps::Instance::new(entry, instance)
                        .get_physical_device_calibrateable_time_domains(device.physical)?,
                    (khr::calibrated_timestamps::Device::new(instance, &device.raw).fp())
                        .get_calibrated_timestamps_khr,
                ),
                Some(_) => (
                    ext::calibrated_timestamps::Instance::new(entry, instance)
                        .get_physical_device_calibrateable_time_domains(device.physical)?,
                    (ext::calibrated_timestamps::Device::new(instance, &device.raw).fp())
                        .get_calibrated_timestamps_ext,
                ),
            }
        };
        let (handle, domain) = (device.raw.handle(), vk::TimeDomainKHR::DEVICE);
        Ok(domains.contains(&domain).then_some(move || {
            let info = vk::CalibratedTimestampInfoKHR::default().time_domain(domain);
            let (mut tick, mut deviation) = (0, 0);
            // SAFETY: the device offers this domain, and there is room for one timestamp.
            unsafe { read(handle, 1, &info, &mut tick, &mut deviation) }.result()?;
            let deviation = Duration::from_nanos(deviation);
            Ok(Calibrated { tick, deviation })
        }))
    }
}
