//! Creating and destroying instances and devices.

use std::cell::Cell;
use std::ffi::{CStr, c_void};
use std::mem::transmute;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Once, OnceLock};

use ash::khr::pipeline_executable_properties as executables;
use ash::vk;
use ash_layer::{LayerFunction, get_device_chain_info, get_instance_chain_info};
use ash_profiler_core::activity::entries::Heap;
use ash_profiler_core::clock::Ticks;
use ash_profiler_core::model::LossCause;
use ash_profiler_core::quirks::Quirks;

use super::addresses::{self, Additions};
use super::features::{with_executables, with_statistics};
use crate::abilities::Abilities;
use crate::chain::{bytes, find, slice};
use crate::context::{Context, Family};
use crate::counting::Counting;
use crate::device::{DEVICES, Device, Registry, UNKNOWN_COMMANDS};
use crate::memory::Budgets;
use crate::options::Options;
use crate::process::{self, contained};
use crate::queries::Pools;
use crate::sampling::Sampling;
use crate::stand_in::StandIn;
use crate::threads;
use crate::turns::Turns;
use crate::waits::Waits;
use crate::worker::{About, Worker};

pub static INSTANCES: Registry<Instance> = Registry::new();
/// The process that last created a device.
static OWNER: AtomicU32 = AtomicU32::new(0);

const NO_STATISTICS: &str = "This device has no pipeline statistics.";
const UNKNOWN_FEATURES: &str = "Pipeline statistics could not be switched on, as the program asks \
    for a feature that is newer than the layer. Update ash-profiler.";

/// Gives the functions below our hooks, by slot, from a way to look one up.
type LoadSlots = fn(&dyn Fn(&CStr) -> vk::PFN_vkVoidFunction) -> Box<[vk::PFN_vkVoidFunction]>;

/// What has been switched on or, if it was wanted, why not.
type Wanted<T> = Result<T, Option<&'static str>>;

pub struct Instance {
    raw: ash::Instance,
    pub next_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    options: Options,
    engine: String,
    abilities: Abilities,
}

/// # Safety
/// The call is a valid one of `vkCreateInstance`, by the loader or the layer above.
pub unsafe extern "system" fn create_instance(
    info: *const vk::InstanceCreateInfo<'_>,
    allocator: *const vk::AllocationCallbacks<'_>,
    instance: *mut vk::Instance,
) -> vk::Result {
    // SAFETY: the loader puts its links in the chain, for each layer to take the first.
    let below = unsafe {
        get_instance_chain_info(&*info, LayerFunction::LAYER_LINK_INFO).and_then(|mut links| {
            let links = &mut links.as_mut().u.p_layer_info;
            let link = links.as_ref()?;
            *links = link.p_next;
            let next = link.pfn_next_get_instance_proc_addr?;
            Some((
                next,
                next(vk::Instance::null(), c"vkCreateInstance".as_ptr())?,
            ))
        })
    };
    let Some((next_proc_addr, create)) = below else {
        return vk::Result::ERROR_INITIALIZATION_FAILED;
    };
    let options = contained(Options::from_environment).unwrap_or_default();
    // SAFETY: the function has the type of its name, and the call is passed on as it came, but for
    // a version that every loader of ours has.
    let result = unsafe {
        let mut info = *info;
        let mut raised = info
            .p_application_info
            .as_ref()
            .copied()
            .unwrap_or_default();
        raised.api_version = raised.api_version.max(addresses::VERSION);
        if options.count {
            info.p_application_info = &raised;
        }
        transmute::<unsafe extern "system" fn(), vk::PFN_vkCreateInstance>(create)(
            &info, allocator, instance,
        )
    };
    if result != vk::Result::SUCCESS {
        return result;
    }
    contained(|| options.announce());
    // SAFETY: the instance has just been created, and the functions are its own.
    unsafe {
        let load = |name: &CStr| address(next_proc_addr(*instance, name.as_ptr()));
        let kept = Instance {
            raw: ash::Instance::load_with(load, *instance),
            next_proc_addr,
            options,
            engine: engine_of(&*info),
            abilities: Abilities::of(&*info),
        };
        INSTANCES.insert(*instance, kept);
    }
    result
}

/// The engine's name or, without one, the application's.
///
/// # Safety
/// `info` is valid.
unsafe fn engine_of(info: &vk::InstanceCreateInfo<'_>) -> String {
    // SAFETY: the application's info is null or valid, and so are its names.
    let names = unsafe {
        let about = info.p_application_info.as_ref();
        about.map(|it| [it.p_engine_name, it.p_application_name].map(|name| bytes(name)))
    };
    let name = names.into_iter().flatten().find(|name| !name.is_empty());
    let name = String::from_utf8_lossy(name.unwrap_or_default());
    name.chars().take(64).collect()
}

/// # Safety
/// `handle` is null or a live instance that nothing else is using, and `allocator` suits it.
pub unsafe extern "system" fn destroy_instance(
    handle: vk::Instance,
    allocator: *const vk::AllocationCallbacks<'_>,
) {
    // SAFETY: the instance is null or live, and the call is passed on as it came.
    unsafe {
        if let Some(instance) = INSTANCES.remove(handle) {
            // The workers of devices that were never destroyed must not outlive the driver.
            for device in DEVICES.all().iter().filter(|it| it.instance == handle) {
                device.keep(|| device.worker.finish());
            }
            (instance.raw.fp_v1_0().destroy_instance)(handle, allocator);
        }
    }
}

/// # Safety
/// But for `load_slots`, the arguments are those of a valid `vkCreateDevice` by the loader or the
/// layer above.
pub unsafe fn create_device(
    physical_device: vk::PhysicalDevice,
    info: *const vk::DeviceCreateInfo<'_>,
    allocator: *const vk::AllocationCallbacks<'_>,
    device: *mut vk::Device,
    load_slots: LoadSlots,
) -> vk::Result {
    // SAFETY: the loader puts its links in the chain, for each layer to take the first.
    let below = unsafe {
        get_device_chain_info(&*info, LayerFunction::LAYER_LINK_INFO).and_then(|mut links| {
            let links = &mut links.as_mut().u.p_layer_info;
            let link = links.as_ref()?;
            *links = link.p_next;
            INSTANCES
                .get(physical_device)
                .zip(link.pfn_next_get_device_proc_addr)
        })
    };
    let Some((instance, next_proc_addr)) = below else {
        return vk::Result::ERROR_INITIALIZATION_FAILED;
    };
    // SAFETY: the call is passed on as it came, but for a feature that the device has. The new
    // device's functions are its own.
    unsafe {
        let offered = || instance.raw.get_physical_device_features(physical_device);
        let extended = || {
            instance
                .abilities
                .on(&instance.raw, instance.next_proc_addr, physical_device)
        };
        let create_as_it_is = |info: &vk::DeviceCreateInfo<'_>| {
            (instance.raw.fp_v1_0().create_device)(physical_device, info, allocator, device)
        };
        let additions = instance.options.count.then(|| {
            let mut raised = instance.abilities;
            raised.version = raised.version.max(addresses::VERSION);
            Additions::new(
                raised.on(&instance.raw, instance.next_proc_addr, physical_device),
                &*info,
            )
        });
        let has_addresses = Cell::new(false);
        let with_addresses = |info: &vk::DeviceCreateInfo<'_>| {
            let result = additions
                .iter()
                .flatten()
                .find_map(|it| it.create(*info, create_as_it_is));
            has_addresses.set(result.is_some());
            result.unwrap_or_else(|| create_as_it_is(info))
        };
        let wants_executables =
            instance.options.shaders && extended().is_some_and(|it| it.offers(executables::NAME));
        let has_executables = Cell::new(false);
        let create = |info: &vk::DeviceCreateInfo<'_>| {
            let result = wants_executables
                .then(|| with_executables(*info, with_addresses))
                .flatten();
            has_executables.set(result.is_some());
            result.unwrap_or_else(|| with_addresses(info))
        };
        let kind = instance
            .raw
            .get_physical_device_properties(physical_device)
            .device_type;
        let threads_before = (kind == vk::PhysicalDeviceType::CPU).then(threads::system::all);
        let counting = match instance.options.statistics {
            false => Err(None),
            true if offered().pipeline_statistics_query == 0 => Err(Some(NO_STATISTICS)),
            true => with_statistics(*info, create).ok_or(Some(UNKNOWN_FEATURES)),
        };
        let (result, statistics) = (
            counting.unwrap_or_else(|_| create(&*info)),
            counting.map(drop),
        );
        if result != vk::Result::SUCCESS {
            return result;
        }
        if let Some(before) = threads_before {
            // They are a software driver's GPU.
            threads::leave_out(
                threads::system::all()
                    .into_iter()
                    .filter(|it| !before.contains(it)),
            );
        }
        let load = |name: &CStr| address(next_proc_addr(*device, name.as_ptr()));
        let raw = ash::Device::load_with(load, *device);
        let counting = match additions.transpose() {
            Ok(Some(it)) if has_addresses.get() => {
                let has = |name: &CStr| !load(name).is_null();
                Ok(Counting::new(it.addresses(instance.abilities.version, has)))
            }
            Ok(Some(_)) => Err(Some(addresses::UNKNOWN_FEATURES)),
            other => Err(other.err()),
        };
        let new = || {
            instance.describe(
                physical_device,
                &*info,
                &raw,
                next_proc_addr,
                load_slots,
                (statistics, counting),
            )
        };
        let Some(mut kept) = contained(new) else {
            (raw.fp_v1_0().destroy_device)(*device, allocator);
            return vk::Result::ERROR_INITIALIZATION_FAILED;
        };
        kept.executables = has_executables
            .get()
            .then(|| executables::DeviceFn::load(load));
        DEVICES.insert(*device, kept);
    }
    OWNER.store(std::process::id(), Relaxed);
    static FIRST_DEVICE: Once = Once::new();
    // This late, so that the handler runs before those of the driver.
    FIRST_DEVICE.call_once(|| {
        process::pin_library();
        process::at_exit(finish_recordings);
    });
    vk::Result::SUCCESS
}

/// # Safety
/// `handle` is null or a live device whose submits have all completed, and `down` destroys it.
pub unsafe fn destroy_device(handle: vk::Device, down: impl FnOnce(&Device)) {
    // SAFETY: the device is null or live.
    if let Some(device) = unsafe { DEVICES.get(handle) } {
        // Until its recording is whole, the exit handler must find it.
        device.keep(|| device.worker.finish());
        // SAFETY: it is still live.
        unsafe { DEVICES.remove(handle) };
        // SAFETY: the program is destroying it.
        device.keep(|| unsafe { device.destroy() });
        down(&device);
    }
}

/// Many programs exit without destroying their device, and some destroy it after this has run.
extern "C" fn finish_recordings() {
    // In a forked child, a lock may belong to a thread that isn't there.
    if OWNER.load(Relaxed) == std::process::id() {
        contained(|| {
            DEVICES
                .all()
                .iter()
                .for_each(|device| device.worker.finish())
        });
    }
}

impl Instance {
    /// # Safety
    /// `raw` has just been created from `info`, on a physical device of this instance.
    unsafe fn describe(
        &self,
        physical_device: vk::PhysicalDevice,
        info: &vk::DeviceCreateInfo<'_>,
        raw: &ash::Device,
        next_proc_addr: vk::PFN_vkGetDeviceProcAddr,
        load_slots: LoadSlots,
        (statistics, counting): (Wanted<()>, Wanted<Counting>),
    ) -> Device {
        let instance = self.raw.clone();
        // SAFETY: only calls on the device use this, and the instance outlives those.
        let properties =
            move || unsafe { instance.get_physical_device_properties(physical_device) };
        let at_first = properties();
        let mut quirks = Quirks::of(
            at_first.device_name_as_c_str().unwrap_or_default(),
            at_first.vendor_id,
            at_first.driver_version,
        )
        .under_the_layer();
        let needs_stand_in = statistics.is_ok() && StandIn::is_needed(&quirks, &at_first);
        let stand_in = needs_stand_in.then(|| StandIn::new(raw)).flatten();
        let statistics = match needs_stand_in && stand_in.is_none() {
            true => Err(Some(NO_STATISTICS)),
            false => statistics,
        };
        (quirks.notes).extend(statistics.err().flatten().map(String::from));
        let counting = counting
            .map_err(|why| quirks.notes.extend(why.map(String::from)))
            .ok();
        let counts = counting.is_some();
        let period = move || properties().limits.timestamp_period;
        // SAFETY: the handles are live, and the info is valid.
        unsafe {
            let families = self.families(physical_device, info, period(), &quirks);
            let extensions = slice(
                info.pp_enabled_extension_names,
                info.enabled_extension_count,
            );
            let can_present = extensions
                .iter()
                .any(|&name| bytes(name) == b"VK_KHR_swapchain")
                && (families.iter())
                    .any(|it| it.queues > 0 && it.flags.contains(vk::QueueFlags::GRAPHICS));
            let callback = get_device_chain_info(info, LayerFunction::LOADER_DATA_CALLBACK);
            let context = Context {
                raw: raw.clone(),
                set_loader_data: callback.and_then(|it| it.as_ref().u.pfn_set_device_loader_data),
                options: self.options.clone(),
                quirks: quirks.clone(),
                families,
                memory: (self.raw).get_physical_device_memory_properties(physical_device),
                statistics: statistics.is_ok(),
                stand_in,
                objects: Default::default(),
                pools: Pools::new(quirks.max_pools).into(),
            };
            let heaps = context
                .memory
                .memory_heaps_as_slice()
                .iter()
                .map(|heap| Heap {
                    size: heap.size,
                    is_device_local: heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL),
                });
            let heaps = heaps.collect();
            Device {
                budgets: self
                    .abilities
                    .on(&self.raw, self.next_proc_addr, physical_device)
                    .and_then(|it| Budgets::new(&it)),
                executables: None,
                counting,
                context: Arc::new(context),
                instance: self.raw.handle(),
                next: load_slots(&|name| {
                    // Some layers and drivers offer the functions of labels only to the instance.
                    let is_for_labels = name.to_bytes().windows(10).any(|it| it == b"DebugUtils");
                    let of_instance = || (self.next_proc_addr)(self.raw.handle(), name.as_ptr());
                    next_proc_addr(raw.handle(), name.as_ptr())
                        .or_else(|| is_for_labels.then(of_instance)?)
                }),
                next_proc_addr,
                unknown_commands: [const { OnceLock::new() }; UNKNOWN_COMMANDS],
                buffers: Default::default(),
                queues: Default::default(),
                turns: Turns::new(&self.options),
                sampler: Sampling::new(&self.options),
                probe: Default::default(),
                waits: Waits::new(&self.options),
                period: quirks
                    .period_varies
                    .then(|| (Box::new(period) as _, 0.into())),
                worker: Worker::new(About {
                    engine: self.engine.clone(),
                    options: self.options.clone(),
                    quirks,
                    period: at_first.limits.timestamp_period,
                    can_present,
                    heaps,
                    counts,
                }),
            }
        }
    }

    /// # Safety
    /// `info` is valid for this physical device of this instance.
    unsafe fn families(
        &self,
        physical_device: vk::PhysicalDevice,
        info: &vk::DeviceCreateInfo<'_>,
        period: f32,
        quirks: &Quirks,
    ) -> Vec<Family> {
        // SAFETY: the handle is live, and the info is valid.
        let (offered, asked, group) = unsafe {
            (
                (self.raw).get_physical_device_queue_family_properties(physical_device),
                slice(info.p_queue_create_infos, info.queue_create_info_count),
                find::<vk::DeviceGroupDeviceCreateInfo<'_>>(info.p_next),
            )
        };
        let family = |(index, offered): (u32, vk::QueueFamilyProperties)| {
            let (flags, valid_bits) = (offered.queue_flags, offered.timestamp_valid_bits);
            let can_copy = flags.intersects(vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE);
            let obstacles = [
                (valid_bits == 0, LossCause::NoTimestamps),
                (
                    !Ticks::new(valid_bits, period).have_a_unit(),
                    LossCause::BadTimestampPeriod,
                ),
                (quirks.copies_stale_queries, LossCause::StaleCopies),
                (!can_copy, LossCause::UntimedQueue),
                (
                    group.is_some_and(|it| it.physical_device_count > 1),
                    LossCause::UntimedQueue,
                ),
            ];
            let asked = asked.iter().filter(|it| it.queue_family_index == index);
            Family {
                flags,
                valid_bits,
                queues: asked.map(|it| it.queue_count).sum(),
                untimed: obstacles
                    .into_iter()
                    .find_map(|(is, cause)| is.then_some(cause)),
            }
        };
        (0..).zip(offered).map(family).collect()
    }
}

fn address(function: vk::PFN_vkVoidFunction) -> *const c_void {
    function.map_or(std::ptr::null(), |function| function as _)
}
