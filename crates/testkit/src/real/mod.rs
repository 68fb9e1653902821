//! Just enough Vulkan to write small programs on a real driver. Their calls are valid only if each
//! program makes them in a sensible order, which the validation layer checks.

mod commands;
mod kernels;
mod scene;

use std::cell::RefCell;
use std::ffi::{CStr, CString};

use ash::{ext, vk};

pub use self::commands::Cmd;
pub use self::kernels::{Kernels, compile};
pub use self::scene::{SIDE, Scene, Target};

pub const VALIDATION: &CStr = c"VK_LAYER_KHRONOS_validation";
pub const OURS: &CStr = c"VK_LAYER_ASH_profiler";

pub struct Setup<'a> {
    /// Vulkan 1.0 with no extension or feature, and not 1.3 with all that the tests use.
    pub bare: bool,
    /// The first is nearest to the program. Those from the environment come before them.
    pub layers: &'a [&'a CStr],
    /// The program switches pipeline statistics on itself.
    pub statistics: bool,
    /// Up to two queues of every family, and host query reset.
    pub all_queues: bool,
}

impl Default for Setup<'_> {
    fn default() -> Self {
        Self {
            bare: false,
            layers: &[VALIDATION],
            statistics: false,
            all_queues: false,
        }
    }
}

type Destroy = Box<dyn FnOnce(&ash::Device)>;

pub struct Gpu {
    pub entry: ash::Entry,
    pub instance: ash::Instance,
    pub physical_device: vk::PhysicalDevice,
    pub device: ash::Device,
    pub debug: ext::debug_utils::Device,
    pub queue: vk::Queue,
    pub pool: vk::CommandPool,
    pub fence: vk::Fence,
    bare: bool,
    owned: RefCell<Vec<Destroy>>,
}

impl Gpu {
    pub fn new() -> Self {
        Self::with(Setup::default())
    }

    pub fn with(setup: Setup<'_>) -> Self {
        let version = [vk::API_VERSION_1_3, vk::API_VERSION_1_0][usize::from(setup.bare)];
        let application = vk::ApplicationInfo::default().api_version(version);
        let layers = Vec::from_iter(setup.layers.iter().map(|name| name.as_ptr()));
        let extensions = Vec::from_iter((!setup.bare).then_some(ext::debug_utils::NAME.as_ptr()));
        let info = vk::InstanceCreateInfo::default()
            .application_info(&application)
            .enabled_layer_names(&layers)
            .enabled_extension_names(&extensions);
        let mut features = vk::PhysicalDeviceFeatures2::default();
        features.features.pipeline_statistics_query = setup.statistics.into();
        let mut one = vk::PhysicalDeviceVulkan11Features::default().multiview(true);
        let mut two = vk::PhysicalDeviceVulkan12Features::default()
            .timeline_semaphore(true)
            .imageless_framebuffer(true)
            .host_query_reset(setup.all_queues);
        let mut three = vk::PhysicalDeviceVulkan13Features::default()
            .dynamic_rendering(true)
            .synchronization2(true);
        let mut wanted = vk::DeviceCreateInfo::default();
        if !setup.bare {
            wanted = wanted.push_next(&mut one).push_next(&mut features);
            wanted = wanted.push_next(&mut two).push_next(&mut three);
        }
        let pool = vk::CommandPoolCreateInfo::default()
            .flags(vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER);
        // SAFETY: the system's loader is trusted, and the infos are valid on the test drivers.
        unsafe {
            let entry = ash::Entry::load().unwrap();
            let instance = entry.create_instance(&info, None);
            let instance = instance.expect("a driver and the validation layer: run scripts/test");
            let physical_device = instance.enumerate_physical_devices().unwrap()[0];
            let mut families =
                instance.get_physical_device_queue_family_properties(physical_device);
            families.truncate(if setup.all_queues { usize::MAX } else { 1 });
            let queues = Vec::from_iter((0..).zip(families).map(|(index, family)| {
                let count = family.queue_count.min(1 + u32::from(setup.all_queues));
                let info = vk::DeviceQueueCreateInfo::default().queue_family_index(index);
                info.queue_priorities(&[1.0; 2][..count as usize])
            }));
            let device = instance
                .create_device(physical_device, &wanted.queue_create_infos(&queues), None)
                .unwrap();
            Self {
                debug: ext::debug_utils::Device::new(&instance, &device),
                queue: device.get_device_queue(0, 0),
                pool: device.create_command_pool(&pool, None).unwrap(),
                fence: device.create_fence(&Default::default(), None).unwrap(),
                bare: setup.bare,
                owned: RefCell::default(),
                entry,
                instance,
                physical_device,
                device,
            }
        }
    }

    /// Destroys the object with the device, so that validation reports only what the layer leaks.
    pub fn own<T: Copy + 'static>(
        &self,
        created: ash::prelude::VkResult<T>,
        destroy: unsafe fn(&ash::Device, T, Option<&vk::AllocationCallbacks<'_>>),
    ) -> T {
        let handle = created.unwrap();
        // SAFETY: it runs once, when the device is idle.
        let destroy = move |device: &ash::Device| unsafe { destroy(device, handle, None) };
        self.owned.borrow_mut().push(Box::new(destroy));
        handle
    }

    pub fn name(&self, object: impl vk::Handle, name: &str) {
        let name = CString::new(name).unwrap();
        let info = vk::DebugUtilsObjectNameInfoEXT::default()
            .object_handle(object)
            .object_name(&name);
        if !self.bare {
            // SAFETY: the object is this device's.
            unsafe { self.debug.set_debug_utils_object_name(&info) }.unwrap();
        }
    }

    pub fn allocate(&self, level: vk::CommandBufferLevel) -> vk::CommandBuffer {
        let info = vk::CommandBufferAllocateInfo::default()
            .command_pool(self.pool)
            .level(level)
            .command_buffer_count(1);
        // SAFETY: the info is valid.
        unsafe { self.device.allocate_command_buffers(&info) }.unwrap()[0]
    }

    /// Submits one batch, and waits for it.
    pub fn run(&self, buffers: &[vk::CommandBuffer]) {
        self.submit(
            &[vk::SubmitInfo::default().command_buffers(buffers)],
            self.fence,
        );
        self.wait();
    }

    pub fn submit(&self, batches: &[vk::SubmitInfo<'_>], fence: vk::Fence) {
        // SAFETY: only this thread uses the queue, and the batches name ended buffers of its device.
        unsafe { self.device.queue_submit(self.queue, batches, fence) }.unwrap();
    }

    /// Waits for [`Self::fence`], and resets it.
    pub fn wait(&self) {
        // SAFETY: the fence has been submitted, and is reset once it is signalled.
        unsafe {
            self.device
                .wait_for_fences(&[self.fence], true, 20_000_000_000)
                .unwrap();
            self.device.reset_fences(&[self.fence]).unwrap();
        }
    }

    pub fn queue_label(&self, name: &CStr, inside: impl FnOnce()) {
        let label = vk::DebugUtilsLabelEXT::default().label_name(name);
        // SAFETY: only this thread uses the queue.
        unsafe {
            self.debug.queue_begin_debug_utils_label(self.queue, &label);
            inside();
            self.debug.queue_end_debug_utils_label(self.queue);
        }
    }
}

/// It doesn't wait: the layer must leave nothing pending once the program's own waits are over.
impl Drop for Gpu {
    fn drop(&mut self) {
        // SAFETY: each program has waited for its work.
        unsafe {
            self.device.destroy_command_pool(self.pool, None);
            self.device.destroy_fence(self.fence, None);
            for destroy in self.owned.take().into_iter().rev() {
                destroy(&self.device);
            }
            self.device.destroy_device(None);
            self.instance.destroy_instance(None);
        }
    }
}
