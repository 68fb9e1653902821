//! The layer on the simulated driver, for what the software drivers lack: several queues and kinds
//! of them, protected work, groups of GPUs, windows, and times that are known.
//!
//! Each submit runs at once, unless its queue is held. A broken rule aborts the process, and so does
//! any wait.

use std::ffi::{CStr, c_void};
use std::ptr::null_mut;
use std::sync::{Arc, LazyLock};

use ash::vk::{self, Handle};
use ash::{ext, khr};
use ash_layer::{
    LayerDeviceCreateInfo, LayerDeviceLink, LayerInstanceCreateInfo, LayerInstanceLink,
    NegotiateLayerInterface, NegotiateLayerStructType, PFN_vkNegotiateLoaderLayerInterfaceVersion,
};

use crate::simulated::{Asked, Config, Driver, Gpu, QueueFamily, Rule, Switches, get_proc_addr};
pub use crate::simulated::{UNKNOWN_COMMAND, find};

/// The environment variable that has the path of the layer's library.
pub const LAYER_PATH: &str = "LAYER_PATH";

/// Those of every [`Fake`] in the process.
pub static DRIVER: LazyLock<Arc<Switches>> = LazyLock::new(Arc::default);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Family {
    Graphics,
    Compute,
    Transfer,
    NoTimestamps,
}

impl Family {
    pub const ALL: [Self; 4] = [
        Self::Graphics,
        Self::Compute,
        Self::Transfer,
        Self::NoTimestamps,
    ];
}

/// The device that a [`Fake`] has, unless it is given another. A unit of work takes a nanosecond.
pub fn config() -> Config {
    use vk::QueueFlags as Flags;
    let untimed = |flags, bits| QueueFamily {
        refuses_queries: true,
        ..QueueFamily::new(flags, bits)
    };
    Config {
        driver: Driver {
            device_name: c"Fake GPU",
            ..Driver::UNKNOWN
        },
        families: vec![
            QueueFamily::new(Flags::GRAPHICS, 64),
            QueueFamily::new(Flags::COMPUTE, 36),
            untimed(Flags::TRANSFER, 64),
            untimed(Flags::COMPUTE, 0),
        ],
        real_time: true,
        runs_at_once: true,
        // Programs do leave labels open, and past its exit handler the layer frees nothing.
        waived: &[Rule::UnpairedLabel, Rule::Leak],
        aborts: true,
        switches: Some(DRIVER.clone()),
        ..Config::default()
    }
}

pub struct Fake {
    pub entry: ash::Entry,
    pub instance: ash::Instance,
    pub physical_device: vk::PhysicalDevice,
    pub device: ash::Device,
    pub debug: ext::debug_utils::Device,
    pub windows: khr::swapchain::Device,
    /// The driver under the layer.
    pub driver: Gpu,
}

impl Fake {
    /// The layer on the driver, with two queues of the first family and one of each other.
    pub fn new() -> Self {
        Self::with(layer(), vk::DeviceCreateInfo::default())
    }

    /// The same, with functions that are added to the driver's or take their place.
    pub fn adding(functions: impl IntoIterator<Item = (&'static CStr, *const c_void)>) -> Self {
        Self::on(config().adding(functions), layer(), Default::default())
    }

    pub fn with(top: vk::PFN_vkGetInstanceProcAddr, wanted: vk::DeviceCreateInfo<'_>) -> Self {
        Self::on(config(), top, wanted)
    }

    /// Does what the loader would do to chain `top` to the driver, and checks that the driver is
    /// asked for just what the program wanted.
    pub fn on(
        config: Config,
        top: vk::PFN_vkGetInstanceProcAddr,
        wanted: vk::DeviceCreateInfo<'_>,
    ) -> Self {
        Self::extended(config, top, wanted, &[], 0)
    }

    /// The same, with extensions of the instance, and a number that the layer is to add to the device's.
    pub fn extended(
        config: Config,
        top: vk::PFN_vkGetInstanceProcAddr,
        wanted: vk::DeviceCreateInfo<'_>,
        of_instance: &[&CStr],
        added: u32,
    ) -> Self {
        let names = Vec::from_iter(of_instance.iter().map(|name| name.as_ptr()));
        let driver = Gpu::new(config);
        let counts = std::env::var("ASH_PROFILER_COUNT").is_ok_and(|it| it == "1");
        let asked = Asked {
            api_version: [vk::API_VERSION_1_0, vk::API_VERSION_1_2][usize::from(counts)],
            instance_extensions: names.len() as u32,
            device_extensions: wanted.enabled_extension_count + added,
            has_features: !wanted.p_enabled_features.is_null(),
        };
        let mut link = LayerInstanceLink {
            p_next: null_mut(),
            pfn_next_get_instance_proc_addr: Some(get_proc_addr),
            pfn_next_get_physical_device_proc_addr: None,
        };
        let mut links = LayerInstanceCreateInfo::default();
        links.u.p_layer_info = &raw mut link;
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_0);
        let mut info = vk::InstanceCreateInfo::default()
            .application_info(&application)
            .enabled_extension_names(&names);
        info.p_next = (&raw mut links).cast();

        let mut device_link = LayerDeviceLink {
            p_next: null_mut(),
            pfn_next_get_instance_proc_addr: Some(get_proc_addr),
            pfn_next_get_device_proc_addr: Some(get_proc_addr),
        };
        let mut device_links = LayerDeviceCreateInfo {
            p_next: wanted.p_next,
            ..Default::default()
        };
        device_links.u.p_layer_info = &raw mut device_link;
        let queues = Family::ALL.map(|family| {
            let priorities: &[f32] = if family == Family::Graphics {
                &[1.0; 2]
            } else {
                &[1.0]
            };
            let info = vk::DeviceQueueCreateInfo::default().queue_family_index(family as u32);
            info.queue_priorities(priorities)
        });
        let mut wanted = wanted.queue_create_infos(&queues);
        wanted.p_next = (&raw mut device_links).cast();
        // SAFETY: the chains are as the loader makes them, and outlive the calls.
        unsafe {
            let entry = ash::Entry::from_static_fn(ash::StaticFn {
                get_instance_proc_addr: top,
            });
            let instance = entry.create_instance(&info, None).unwrap();
            let physical_device = driver.physical_device;
            let device = instance
                .create_device(physical_device, &wanted, None)
                .unwrap();
            assert_eq!(driver.asked(), asked);
            Self {
                debug: ext::debug_utils::Device::new(&instance, &device),
                windows: khr::swapchain::Device::new(&instance, &device),
                entry,
                instance,
                physical_device,
                device,
                driver,
            }
        }
    }

    pub fn queue(&self, family: Family, index: u32) -> vk::Queue {
        // SAFETY: the driver has any queue.
        unsafe { self.device.get_device_queue(family as u32, index) }
    }

    pub fn pool(&self, family: Family, flags: vk::CommandPoolCreateFlags) -> vk::CommandPool {
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(family as u32);
        // SAFETY: the info is valid.
        unsafe { self.device.create_command_pool(&info.flags(flags), None) }.unwrap()
    }

    /// A new primary, with the commands of `record`.
    pub fn record(
        &self,
        pool: vk::CommandPool,
        usage: vk::CommandBufferUsageFlags,
        record: impl FnOnce(vk::CommandBuffer),
    ) -> vk::CommandBuffer {
        let info = vk::CommandBufferAllocateInfo::default().command_pool(pool);
        // SAFETY: the buffer is new, and the pool is this thread's.
        unsafe {
            let cmd = self
                .device
                .allocate_command_buffers(&info.command_buffer_count(1))
                .unwrap()[0];
            let info = vk::CommandBufferBeginInfo::default().flags(usage);
            self.device.begin_command_buffer(cmd, &info).unwrap();
            record(cmd);
            self.device.end_command_buffer(cmd).unwrap();
            cmd
        }
    }

    pub fn name(&self, object: impl Handle, name: &str) {
        let name = std::ffi::CString::new(name).unwrap();
        let info = vk::DebugUtilsObjectNameInfoEXT::default().object_handle(object);
        // SAFETY: the object is live.
        unsafe {
            self.debug
                .set_debug_utils_object_name(&info.object_name(&name))
        }
        .unwrap();
    }

    pub fn label(&self, cmd: vk::CommandBuffer, name: &CStr) {
        let label = vk::DebugUtilsLabelEXT::default().label_name(name);
        // SAFETY: it is recording.
        unsafe { self.debug.cmd_begin_debug_utils_label(cmd, &label) };
    }

    pub fn end_label(&self, cmd: vk::CommandBuffer) {
        // SAFETY: it is recording.
        unsafe { self.debug.cmd_end_debug_utils_label(cmd) };
    }

    /// It takes this many nanoseconds.
    pub fn dispatch(&self, cmd: vk::CommandBuffer, nanos: u32) {
        // SAFETY: it is recording.
        unsafe { self.device.cmd_dispatch(cmd, nanos, 1, 1) };
    }

    pub fn submit(&self, queue: vk::Queue, buffers: &[vk::CommandBuffer]) {
        let batch = vk::SubmitInfo::default().command_buffers(buffers);
        // SAFETY: the buffers are of the queue's family, and the queue is this thread's.
        unsafe { self.device.queue_submit(queue, &[batch], vk::Fence::null()) }.unwrap();
    }

    /// Submits a new buffer with the commands of `record` to the first queue.
    pub fn run(&self, record: impl FnOnce(vk::CommandBuffer)) {
        let pool = self.pool(Family::Graphics, Default::default());
        let cmd = self.record(pool, Default::default(), record);
        self.submit(self.queue(Family::Graphics, 0), &[cmd]);
    }

    pub fn acquire(&self, swapchain: vk::SwapchainKHR) {
        let (semaphore, fence) = Default::default();
        // SAFETY: the driver takes any arguments.
        unsafe { (self.windows).acquire_next_image(swapchain, 0, semaphore, fence) }.unwrap();
    }

    pub fn present(&self, queue: vk::Queue) {
        // SAFETY: the driver doesn't look at the info, nor does the layer.
        unsafe { self.windows.queue_present(queue, &Default::default()) }.unwrap();
    }

    /// Gives a device function by name, as a number.
    pub fn look_up(&self, name: &CStr) -> Option<usize> {
        // SAFETY: the device is live.
        let found = unsafe {
            self.instance
                .get_device_proc_addr(self.device.handle(), name.as_ptr())
        };
        found.map(|function| function as usize)
    }

    /// A device function, as the program gets it.
    ///
    /// # Safety
    /// `F` is its type.
    pub unsafe fn function<F>(&self, name: &CStr) -> F {
        // SAFETY: it is the address of a function of that type.
        unsafe { std::mem::transmute_copy(&self.look_up(name).unwrap()) }
    }
}

impl Drop for Fake {
    fn drop(&mut self) {
        // SAFETY: the driver runs everything at once, unless it is held.
        unsafe {
            self.device.destroy_device(None);
            self.instance.destroy_instance(None);
        }
    }
}

/// A `vkEnumerateDeviceExtensionProperties` that lists those which the layer looks for.
///
/// # Safety
/// `out` is null or has room for `count`, which an earlier call has given.
pub unsafe extern "system" fn list_extensions(
    _: usize,
    _: usize,
    count: &mut u32,
    out: *mut vk::ExtensionProperties,
) -> vk::Result {
    let names = [
        ext::memory_budget::NAME,
        khr::pipeline_executable_properties::NAME,
    ];
    *count = names.len() as u32;
    for (index, name) in names.into_iter().enumerate().filter(|_| !out.is_null()) {
        let extension = vk::ExtensionProperties::default()
            .extension_name(name)
            .unwrap();
        // SAFETY: it has room for them all.
        unsafe { out.add(index).write(extension) };
    }
    vk::Result::SUCCESS
}

/// The driver's own function, for one that takes its place to call.
///
/// # Safety
/// `F` is its type.
pub unsafe fn below<F>(name: &CStr) -> F {
    let function = find(name);
    assert!(!function.is_null(), "the driver has no {name:?}");
    // SAFETY: it is the address of a function of that type.
    unsafe { std::mem::transmute_copy(&function) }
}

/// Loads the library that the command embeds.
pub fn layer() -> vk::PFN_vkGetInstanceProcAddr {
    let mut interface = NegotiateLayerInterface {
        s_type: NegotiateLayerStructType::INTERFACE_STRUCT,
        p_next: null_mut(),
        loader_layer_interface_version: 2,
        pfn_get_instance_proc_addr: None,
        pfn_get_device_proc_addr: None,
        pfn_get_physical_device_proc_addr: None,
    };
    let path = std::env::var_os(LAYER_PATH).expect("the command's tests say where the layer is");
    // SAFETY: the library is ours and is never unloaded, and its function has the type of its name.
    unsafe {
        let library = Box::leak(Box::new(libloading::Library::new(path).unwrap()));
        let name = b"vkNegotiateLoaderLayerInterfaceVersion";
        let negotiate = library.get::<PFN_vkNegotiateLoaderLayerInterfaceVersion>(name);
        negotiate.unwrap()(&mut interface).result().unwrap();
    }
    interface.pfn_get_instance_proc_addr.unwrap()
}
