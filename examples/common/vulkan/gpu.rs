//! The device, its one queue and its allocator.

use std::ffi::CStr;
use std::mem::ManuallyDrop;
use std::sync::{Arc, Mutex};

use ash::{ext, khr, vk};
use ash_profiler::{Profiler, ProfilerBuilder};
use gpu_allocator::vulkan::{Allocator, AllocatorCreateDesc};

use super::instance::{no_driver, offers};
use super::{Instance, Result};

#[derive(Default)]
pub struct DeviceOptions<'a> {
    /// The queue must be able to present to this.
    pub surface: Option<vk::SurfaceKHR>,
    /// Leaves host query reset off even where it is offered.
    pub no_host_reset: bool,
    /// Extensions that the device must have.
    pub extensions: &'a [&'a CStr],
    /// Holds the `pNext` chain of features that the device must have.
    pub features: vk::DeviceCreateInfo<'a>,
}

pub struct Gpu {
    pub instance: Arc<Instance>,
    pub physical_device: vk::PhysicalDevice,
    pub properties: vk::PhysicalDeviceProperties,
    pub device: ash::Device,
    pub queue_family: u32,
    pub queue: vk::Queue,
    pub pipeline_statistics: bool,
    pub(super) allocator: ManuallyDrop<Mutex<Allocator>>,
    host_query_reset: bool,
    calibrated_timestamps: bool,
    creation_feedback: bool,
}

impl Gpu {
    /// Opens the best device, and switches on whichever of the profiler's extras it offers.
    pub fn new(instance: &Arc<Instance>, options: DeviceOptions<'_>) -> Result<Arc<Self>> {
        let (physical_device, queue_family) = choose_device(instance, options.surface)?;
        // SAFETY: the handles come from `instance`, and only what the device offers is asked for.
        unsafe {
            let properties = instance.get_physical_device_properties(physical_device);
            let version = properties.api_version.min(instance.version);
            let offered = instance.enumerate_device_extension_properties(physical_device)?;
            let mut names: Vec<_> = options
                .extensions
                .iter()
                .map(|name| name.as_ptr())
                .collect();
            names.extend(options.surface.map(|_| khr::swapchain::NAME.as_ptr()));
            let mut enable = |name: &CStr| {
                // Most of these depend on Vulkan 1.1.
                let found = version >= vk::API_VERSION_1_1 && offers(&offered, name);
                names.extend(found.then_some(name.as_ptr()));
                found
            };
            enable(khr::portability_subset::NAME);
            let host_query_reset = !options.no_host_reset
                && (version >= vk::API_VERSION_1_2 || enable(ext::host_query_reset::NAME));
            let calibrated_timestamps = enable(khr::calibrated_timestamps::NAME)
                || enable(ext::calibrated_timestamps::NAME);
            let creation_feedback = enable(ext::pipeline_creation_feedback::NAME);

            let queues = [vk::DeviceQueueCreateInfo::default()
                .queue_family_index(queue_family)
                .queue_priorities(&[1.0])];
            let mut reset =
                vk::PhysicalDeviceHostQueryResetFeatures::default().host_query_reset(true);
            let offered = instance.get_physical_device_features(physical_device);
            let pipeline_statistics = offered.pipeline_statistics_query == vk::TRUE;
            let features = vk::PhysicalDeviceFeatures::default()
                .pipeline_statistics_query(pipeline_statistics);
            let mut info = options
                .features
                .enabled_features(&features)
                .queue_create_infos(&queues)
                .enabled_extension_names(&names);
            if host_query_reset {
                info = info.push_next(&mut reset);
            }
            let device = instance.create_device(physical_device, &info, None)?;
            let allocator = Allocator::new(&AllocatorCreateDesc {
                instance: ash::Instance::clone(instance),
                device: device.clone(),
                physical_device,
                debug_settings: Default::default(),
                buffer_device_address: false,
                allocation_sizes: Default::default(),
            })?;
            Ok(Arc::new(Self {
                instance: instance.clone(),
                physical_device,
                properties,
                queue_family,
                queue: device.get_device_queue(queue_family, 0),
                device,
                allocator: ManuallyDrop::new(Mutex::new(allocator)),
                pipeline_statistics,
                host_query_reset,
                calibrated_timestamps,
                creation_feedback,
            }))
        }
    }

    /// A builder that knows what this device has switched on.
    pub fn profiler_builder(&self) -> ProfilerBuilder<'_> {
        let Self {
            instance, device, ..
        } = self;
        Profiler::builder(
            &instance.entry,
            instance,
            self.physical_device,
            device,
            self.queue_family,
        )
        .debug_labels(instance.debug_utils)
        .host_query_reset(self.host_query_reset)
        .pipeline_statistics(self.pipeline_statistics)
        .calibrated_timestamps(self.calibrated_timestamps)
        .pipeline_creation_feedback(self.creation_feedback)
    }

    pub fn name(&self) -> String {
        let name = self.properties.device_name_as_c_str().unwrap_or_default();
        name.to_string_lossy().into_owned()
    }

    pub fn wait_idle(&self) -> Result {
        // SAFETY: only the thread that calls this uses the queue.
        Ok(unsafe { self.device.device_wait_idle() }?)
    }
}

/// The best device that has a queue family for graphics, compute and presenting, and that family.
fn choose_device(
    instance: &Instance,
    surface: Option<vk::SurfaceKHR>,
) -> Result<(vk::PhysicalDevice, u32)> {
    let surfaces = khr::surface::Instance::new(&instance.entry, instance);
    let needed = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE;
    // SAFETY: these calls only read, with handles that come from `instance`.
    unsafe {
        let mut devices = instance
            .enumerate_physical_devices()
            .map_err(|error| no_driver(format_args!("{error:?}")))?;
        devices.sort_by_key(|&device| {
            match instance.get_physical_device_properties(device).device_type {
                vk::PhysicalDeviceType::DISCRETE_GPU => 0,
                vk::PhysicalDeviceType::CPU => 2,
                _ => 1,
            }
        });
        for device in devices {
            let families = instance.get_physical_device_queue_family_properties(device);
            for (index, family) in (0..).zip(families) {
                let presents = surface.is_none_or(|surface| {
                    surfaces.get_physical_device_surface_support(device, index, surface) == Ok(true)
                });
                if presents && family.queue_flags.contains(needed) {
                    return Ok((device, index));
                }
            }
        }
    }
    Err(no_driver("no device can draw here").into())
}

impl Drop for Gpu {
    fn drop(&mut self) {
        // SAFETY: each of the device's objects holds an `Arc` of this, so they are gone, and the
        // allocator is not used again.
        unsafe {
            ManuallyDrop::drop(&mut self.allocator);
            self.device.destroy_device(None);
        }
    }
}
