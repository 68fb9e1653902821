//! A device with a queue of each family, on which one command buffer runs at a time.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use ash::prelude::VkResult;
use ash::{ext, khr, vk};

use super::{Loader, offers};

/// Our longest work takes a fraction of a second.
const PATIENCE: Duration = Duration::from_secs(10);

/// One of ash's `destroy_*` functions.
type Destroy<T> = unsafe fn(&ash::Device, T, Option<&vk::AllocationCallbacks<'_>>);
type CleanUp = Box<dyn FnOnce(&ash::Device)>;

pub struct Device<'a> {
    pub loader: &'a Loader,
    pub physical: vk::PhysicalDevice,
    pub raw: ash::Device,
    pub period: f32,
    pub families: Vec<vk::QueueFamilyProperties>,
    /// One for each family that can draw, compute or copy. The first is the one to measure on.
    pub queues: Vec<Queue>,
    /// The calibrated timestamps extension that is switched on.
    pub calibration: Option<&'static std::ffi::CStr>,
    fence: vk::Fence,
    is_busy: Cell<bool>,
    clean_ups: RefCell<Vec<CleanUp>>,
}

#[derive(Clone, Copy)]
pub struct Queue {
    pub family: u32,
    pub flags: vk::QueueFlags,
    pub valid_bits: u32,
    raw: vk::Queue,
    pool: vk::CommandPool,
    cmd: vk::CommandBuffer,
}

impl<'a> Device<'a> {
    /// `physical` is one of the loader's devices.
    pub fn open(loader: &'a Loader, physical: vk::PhysicalDevice) -> Result<Self> {
        let instance = &loader.instance;
        // SAFETY: the device is the instance's, and only what it offers is asked for.
        unsafe {
            let families = instance.get_physical_device_queue_family_properties(physical);
            let used = usable_families(&families)?;
            let queues = Vec::from_iter(used.iter().map(|&family| {
                let info = vk::DeviceQueueCreateInfo::default().queue_family_index(family);
                info.queue_priorities(&[1.0])
            }));
            let offered = instance.enumerate_device_extension_properties(physical)?;
            let calibration = [
                khr::calibrated_timestamps::NAME,
                ext::calibrated_timestamps::NAME,
            ];
            let calibration = calibration.into_iter().find(|name| offers(&offered, name));
            let mut names = Vec::from_iter(calibration.map(|name| name.as_ptr()));
            let mut info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
            let mut events = vk::PhysicalDevicePortabilitySubsetFeaturesKHR::default().events(true);
            if offers(&offered, khr::portability_subset::NAME) {
                names.push(khr::portability_subset::NAME.as_ptr());
                info = info.push_next(&mut events);
            }
            let limits = instance.get_physical_device_properties(physical).limits;
            let mut device = Self {
                loader,
                physical,
                raw: instance.create_device(
                    physical,
                    &info.enabled_extension_names(&names),
                    None,
                )?,
                period: limits.timestamp_period,
                families,
                queues: Vec::new(),
                calibration,
                fence: vk::Fence::null(),
                is_busy: Cell::new(false),
                clean_ups: RefCell::default(),
            };
            let fence = device.raw.create_fence(&Default::default(), None);
            device.fence = device.keep(fence, ash::Device::destroy_fence)?;
            for family in used {
                device.queues.push(device.queue_of(family)?);
            }
            Ok(device)
        }
    }

    /// # Safety
    /// The device was created with a queue of `family`.
    unsafe fn queue_of(&self, family: u32) -> Result<Queue> {
        let properties = self.families[family as usize];
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(family);
        // SAFETY: the family has a queue, and the pool is new.
        unsafe {
            let pool = self.raw.create_command_pool(&info, None);
            let pool = self.keep(pool, ash::Device::destroy_command_pool)?;
            let info = vk::CommandBufferAllocateInfo::default()
                .command_pool(pool)
                .command_buffer_count(1);
            Ok(Queue {
                family,
                flags: properties.queue_flags,
                valid_bits: properties.timestamp_valid_bits,
                raw: self.raw.get_device_queue(family, 0),
                pool,
                cmd: self.raw.allocate_command_buffers(&info)?[0],
            })
        }
    }

    pub fn main_queue(&self) -> Queue {
        self.queues[0]
    }

    /// Takes a new object, which then lives as long as the device.
    ///
    /// # Safety
    /// It is this device's, `destroy` fits it, and nothing else destroys it.
    pub unsafe fn keep<T: Copy + 'static>(
        &self,
        created: VkResult<T>,
        destroy: Destroy<T>,
    ) -> Result<T> {
        let object = created?;
        // SAFETY: this runs once, when the device is idle.
        self.on_drop(move |device| unsafe { destroy(device, object, None) });
        Ok(object)
    }

    /// Runs `clean_up` when the device is idle and about to go, before those given earlier.
    pub fn on_drop(&self, clean_up: impl FnOnce(&ash::Device) + 'static) {
        self.clean_ups.borrow_mut().push(Box::new(clean_up));
    }

    /// Fills the command buffer of one of [`Self::queues`] anew.
    pub fn record(&self, queue: Queue, record: impl FnOnce(vk::CommandBuffer)) -> Result<()> {
        ensure!(!self.is_busy.get(), "earlier work never finished");
        let once = vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT;
        let info = vk::CommandBufferBeginInfo::default().flags(once);
        // SAFETY: no buffer is pending, and only this thread has the device.
        unsafe {
            (self.raw).reset_command_pool(queue.pool, Default::default())?;
            self.raw.begin_command_buffer(queue.cmd, &info)?;
            record(queue.cmd);
            Ok(self.raw.end_command_buffer(queue.cmd)?)
        }
    }

    /// # Safety
    /// [`Self::record`] has succeeded for `queue` since the last submit to any queue.
    pub unsafe fn submit(&self, queue: Queue) -> Result<()> {
        let buffers = [queue.cmd];
        let batch = vk::SubmitInfo::default().command_buffers(&buffers);
        // SAFETY: the buffer is complete and has not run, and `record` found the fence unused.
        unsafe {
            self.raw.reset_fences(&[self.fence])?;
            self.raw.queue_submit(queue.raw, &[batch], self.fence)?;
        }
        self.is_busy.set(true);
        Ok(())
    }

    pub fn has_finished(&self) -> Result<bool> {
        // SAFETY: the fence is this device's.
        Ok(unsafe { self.raw.get_fence_status(self.fence) }?)
    }

    pub fn wait(&self) -> Result<()> {
        let timeout = PATIENCE.as_nanos() as u64;
        // SAFETY: the fence is this device's.
        match unsafe { self.raw.wait_for_fences(&[self.fence], true, timeout) } {
            Err(vk::Result::TIMEOUT) => bail!("short work did not finish in {PATIENCE:?}"),
            result => result?,
        }
        self.is_busy.set(false);
        Ok(())
    }
}

impl Drop for Device<'_> {
    fn drop(&mut self) {
        // What a stuck GPU may still use is left to the end of the process.
        if self.is_busy.get() {
            return;
        }
        for clean_up in self.clean_ups.take().into_iter().rev() {
            clean_up(&self.raw);
        }
        // SAFETY: it is idle, and all its objects are gone.
        unsafe { self.raw.destroy_device(None) };
    }
}

/// The best for measuring comes first: it computes, and if possible has timestamps and draws.
fn usable_families(families: &[vk::QueueFamilyProperties]) -> Result<Vec<u32>> {
    let can = |index: u32, flags| families[index as usize].queue_flags.intersects(flags);
    let work = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE | vk::QueueFlags::TRANSFER;
    let mut usable = Vec::from_iter((0..families.len() as u32).filter(|&index| can(index, work)));
    usable.sort_by_key(|&index| {
        (
            !can(index, vk::QueueFlags::COMPUTE),
            families[index as usize].timestamp_valid_bits == 0,
            !can(index, vk::QueueFlags::GRAPHICS),
        )
    });
    let best = usable.first();
    (best.filter(|&&index| can(index, vk::QueueFlags::COMPUTE)))
        .context("it has no queue that can compute")?;
    Ok(usable)
}
