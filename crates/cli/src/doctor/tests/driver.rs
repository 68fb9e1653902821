//! A driver whose work takes known times, and which can have one fault. A wait for its fence sleeps
//! until that time is over, so the CPU's clock agrees. Each thread has its own.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::{CStr, c_char};
use std::slice::from_raw_parts_mut;
use std::thread::sleep;
use std::time::{Duration, Instant};

use ash::vk::{self, Handle};

use crate::doctor::vulkan::Loader;

const SUCCESS: vk::Result = vk::Result::SUCCESS;
const PERIOD: f64 = 10.0;
/// What the counter shows at the start, in nanoseconds.
const UPTIME: f64 = 1e11;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Fault {
    #[default]
    None,
    /// Times come out this many times too long.
    WrongPeriod(f64),
    NoTimestamps,
    LostDevice,
    /// Each dispatch shows as a millisecond at most.
    CappedTimes,
    CoarseCounter,
    /// Timestamps are put off until the next barrier or the end of a render pass.
    LateAnywhere,
    LateAfterPass,
    LateInsidePass,
    /// Timestamps are put off until the end of the buffer.
    LateDespiteBarriers,
    ReadsWait,
    OwnClockForCopies,
    NoTimestampsForCopies,
    CalibrationIsOff,
    CalibrationIsVague,
    CostlyTimestamps,
    Unsteady,
}

#[derive(Clone, Copy)]
pub struct Model {
    pub fault: Fault,
    pub nanos_per_unit: f64,
    pub can_draw: bool,
}

enum Command {
    Work(f64),
    Timestamp(u64, u32),
    SetEvent(u64),
    Barrier,
    BeginPass,
    EndPass,
}

/// Times are nanoseconds from `start`.
struct Driver {
    model: Model,
    start: Instant,
    handles: u64,
    commands: Vec<Command>,
    /// By pool and index: the tick, and when it becomes available.
    queries: HashMap<(u64, u32), (u64, f64)>,
    events: HashMap<u64, f64>,
    idle_at: f64,
    longest_submit: f64,
    random: fastrand::Rng,
}

thread_local!(static DRIVER: RefCell<Option<Driver>> = const { RefCell::new(None) });

fn with<R>(work: impl FnOnce(&mut Driver) -> R) -> R {
    DRIVER.with_borrow_mut(|driver| work(driver.as_mut().unwrap()))
}

pub fn load(model: Model) -> Loader {
    DRIVER.set(Some(Driver {
        model,
        start: Instant::now(),
        handles: 0,
        commands: Vec::new(),
        queries: HashMap::new(),
        events: HashMap::new(),
        idle_at: 0.0,
        longest_submit: 0.0,
        random: fastrand::Rng::with_seed(1),
    }));
    let get_instance_proc_addr = look_up::<vk::Instance>;
    // SAFETY: the functions that it gives have the types of their names.
    Loader::new(unsafe {
        ash::Entry::from_static_fn(ash::StaticFn {
            get_instance_proc_addr,
        })
    })
    .unwrap()
}

pub fn longest_submit() -> Duration {
    with(|driver| Duration::from_nanos(driver.longest_submit as u64))
}

impl Driver {
    fn now(&self) -> f64 {
        self.start.elapsed().as_nanos() as f64
    }

    fn has(&self, fault: Fault) -> bool {
        self.model.fault == fault
    }

    fn tick(&self, time: f64) -> u64 {
        let shown = match self.model.fault {
            Fault::WrongPeriod(factor) => time * factor,
            Fault::CoarseCounter => time - time % 1e6,
            _ => time,
        };
        ((UPTIME + shown) / PERIOD) as u64
    }

    fn wait(&self) {
        sleep(Duration::from_nanos((self.idle_at - self.now()) as u64));
    }

    fn submit(&mut self, family: u64) {
        let start = self.now();
        let own_clock = family == 1 && self.has(Fault::OwnClockForCopies);
        let mut error = if own_clock { 5e9 } else { 0.0 };
        let (mut time, mut in_pass, mut after_pass) = (start, false, false);
        let mut unwritten = Vec::new();
        let mut commands = std::mem::take(&mut self.commands).into_iter().peekable();
        while let Some(command) = commands.next() {
            let mut writes = false;
            match command {
                Command::Work(units) => {
                    let mut length = 500.0 + units * self.model.nanos_per_unit;
                    if self.has(Fault::Unsteady) {
                        length *= 0.6 + 0.8 * self.random.f64();
                    }
                    if self.has(Fault::CappedTimes) {
                        error -= (length - 1e6).max(0.0);
                    }
                    time += length;
                }
                Command::Timestamp(pool, query) => {
                    let is_costly = self.has(Fault::CostlyTimestamps);
                    time += if is_costly { 50_000.0 } else { 100.0 };
                    unwritten.push((pool, query));
                    writes = match self.model.fault {
                        Fault::LateAnywhere | Fault::LateDespiteBarriers => false,
                        Fault::LateAfterPass => !after_pass || in_pass,
                        Fault::LateInsidePass => !in_pass,
                        _ => true,
                    };
                }
                Command::SetEvent(event) => _ = self.events.insert(event, time),
                Command::Barrier => {
                    // The first, around the whole frame's work, always works.
                    writes = !self.has(Fault::LateDespiteBarriers) || time - start < 450.0;
                }
                Command::BeginPass => in_pass = true,
                Command::EndPass => (in_pass, after_pass, writes) = (false, true, true),
            }
            if writes || commands.peek().is_none() {
                let result = (self.tick(time + error), time);
                (self.queries).extend(unwritten.drain(..).map(|query| (query, result)));
            }
        }
        self.idle_at = time;
        self.longest_submit = self.longest_submit.max(time - start);
    }

    fn families(&self) -> [vk::QueueFamilyProperties; 2] {
        let family = |queue_flags, has_timestamps: bool| vk::QueueFamilyProperties {
            queue_flags,
            queue_count: 1,
            timestamp_valid_bits: if has_timestamps { 48 } else { 0 },
            ..Default::default()
        };
        let mut main = vk::QueueFlags::COMPUTE;
        if self.model.can_draw {
            main |= vk::QueueFlags::GRAPHICS;
        }
        let has_any = !self.has(Fault::NoTimestamps);
        let times_copies = has_any && !self.has(Fault::NoTimestampsForCopies);
        [
            family(main, has_any),
            family(vk::QueueFlags::TRANSFER, times_copies),
        ]
    }
}

fn record(command: Command) {
    with(|driver| driver.commands.push(command));
}

fn new_handle() -> u64 {
    with(|driver| {
        driver.handles += 1;
        driver.handles
    })
}

/// # Safety
/// `out` is null, or has room for `items`.
unsafe fn list<T: Copy>(items: &[T], count: &mut u32, out: *mut T) -> vk::Result {
    *count = items.len() as u32;
    if !out.is_null() {
        // SAFETY: ash has asked for the count first, and has made that much room.
        unsafe { out.copy_from(items.as_ptr(), items.len()) };
    }
    SUCCESS
}

/// Gives the function for the name that a pattern matches. Handles and pointers that a function
/// ignores are all `u64` or `usize`, which the calling convention passes in the same way.
macro_rules! functions {
    ($name:expr; $($pattern:pat $(if $guard:expr)? => ($($argument:tt: $type:ty),*) $(-> $result:ty)? $body:block)*) => {
        match $name {
            $($pattern $(if $guard)? => {
                /// # Safety
                /// As for the Vulkan function of this name.
                #[allow(unused_unsafe)]
                unsafe extern "system" fn function($($argument: $type),*) $(-> $result)? {
                    // SAFETY: doctor makes valid calls, so each pointer leads to what Vulkan says it does.
                    unsafe { $body }
                }
                function as *const ()
            })*
        }
    };
}

/// # Safety
/// `name` points to a string that ends in a NUL.
unsafe extern "system" fn look_up<T>(_: T, name: *const c_char) -> vk::PFN_vkVoidFunction {
    type Any = usize;
    // SAFETY: Vulkan requires a string.
    let name = unsafe { CStr::from_ptr(name) }.to_str().unwrap();
    let function = functions! { name;
        "vkGetDeviceProcAddr" => (device: Any, name: *const c_char) -> vk::PFN_vkVoidFunction {
            look_up(device, name)
        }
        "vkEnumerateInstanceVersion" => (version: &mut u32) -> vk::Result {
            *version = vk::API_VERSION_1_1;
            SUCCESS
        }
        "vkEnumerateInstanceExtensionProperties" => (_: Any, count: &mut u32) -> vk::Result {
            *count = 0;
            SUCCESS
        }
        "vkEnumeratePhysicalDevices" => (_: Any, count: &mut u32, out: *mut Any) -> vk::Result {
            list(&[1], count, out)
        }
        "vkEnumerateDeviceExtensionProperties" =>
        (_: Any, _: Any, count: &mut u32, out: *mut vk::ExtensionProperties) -> vk::Result {
            let name = ash::khr::calibrated_timestamps::NAME;
            list(&[vk::ExtensionProperties::default().extension_name(name).unwrap()], count, out)
        }
        "vkGetPhysicalDeviceQueueFamilyProperties" =>
        (_: Any, count: &mut u32, out: *mut vk::QueueFamilyProperties) {
            _ = list(&with(|driver| driver.families()), count, out);
        }
        "vkGetPhysicalDeviceCalibrateableTimeDomainsKHR" =>
        (_: Any, count: &mut u32, out: *mut vk::TimeDomainKHR) -> vk::Result {
            list(&[vk::TimeDomainKHR::DEVICE], count, out)
        }
        "vkGetPhysicalDeviceProperties" => (_: Any, out: *mut vk::PhysicalDeviceProperties) {
            let mut properties = vk::PhysicalDeviceProperties::default();
            properties.limits.timestamp_period = PERIOD as f32;
            out.write(properties);
        }
        "vkGetBufferMemoryRequirements" | "vkGetImageMemoryRequirements" =>
        (_: Any, _: u64, out: *mut vk::MemoryRequirements) {
            out.write(vk::MemoryRequirements::default().memory_type_bits(1));
        }
        "vkGetDeviceQueue" => (_: Any, family: u32, _: u32, out: *mut vk::Queue) {
            out.write(vk::Queue::from_raw(u64::from(family) + 1));
        }
        "vkCreateInstance" | "vkAllocateCommandBuffers" | "vkAllocateDescriptorSets" =>
        (_: Any, _: Any, out: *mut u64) -> vk::Result {
            out.write(new_handle());
            SUCCESS
        }
        "vkCreateComputePipelines" | "vkCreateGraphicsPipelines" =>
        (_: Any, _: u64, _: u32, _: Any, _: Any, out: *mut u64) -> vk::Result {
            out.write(new_handle());
            SUCCESS
        }
        _ if name.starts_with("vkCreate") || name == "vkAllocateMemory" =>
        (_: Any, _: Any, _: Any, out: *mut u64) -> vk::Result {
            out.write(new_handle());
            SUCCESS
        }
        "vkCmdDispatch" => (_: Any, columns: u32, rows: u32) {
            assert!(columns.max(rows) <= 65_535);
            record(Command::Work(f64::from(columns) * f64::from(rows) - 1.0));
        }
        "vkCmdDraw" => (_: Any, _: u32, instances: u32) {
            record(Command::Work(f64::from(instances) - 1.0));
        }
        "vkCmdWriteTimestamp" => (_: Any, _: u32, pool: u64, query: u32) {
            record(Command::Timestamp(pool, query));
        }
        "vkCmdResetQueryPool" => (_: Any, pool: u64, first: u32, count: u32) {
            with(|driver| (first..first + count).for_each(|at| _ = driver.queries.remove(&(pool, at))));
        }
        "vkCmdSetEvent" => (_: Any, event: u64) { record(Command::SetEvent(event)) }
        "vkCmdPipelineBarrier" => () { record(Command::Barrier) }
        "vkCmdBeginRenderPass" => () { record(Command::BeginPass) }
        "vkCmdEndRenderPass" => () { record(Command::EndPass) }
        "vkQueueSubmit" => (queue: vk::Queue) -> vk::Result {
            with(|driver| driver.submit(queue.as_raw() - 1));
            SUCCESS
        }
        "vkWaitForFences" => () -> vk::Result {
            with(|driver| {
                driver.wait();
                if driver.has(Fault::LostDevice) { vk::Result::ERROR_DEVICE_LOST } else { SUCCESS }
            })
        }
        "vkGetFenceStatus" => () -> vk::Result {
            if with(|it| it.idle_at <= it.now()) { SUCCESS } else { vk::Result::NOT_READY }
        }
        "vkResetEvent" => (_: Any, event: u64) -> vk::Result {
            with(|driver| driver.events.remove(&event));
            SUCCESS
        }
        "vkGetEventStatus" => (_: Any, event: u64) -> vk::Result {
            let is_set = with(|it| it.events.get(&event).is_some_and(|&time| time <= it.now()));
            if is_set { vk::Result::EVENT_SET } else { vk::Result::EVENT_RESET }
        }
        "vkGetQueryPoolResults" =>
        (_: Any, pool: u64, first: u32, count: u32, size: usize, out: *mut u64) -> vk::Result {
            let words = from_raw_parts_mut(out, size / 8);
            with(|driver| {
                if driver.has(Fault::ReadsWait) {
                    driver.wait();
                }
                for (words, query) in words.chunks_mut(size / 8 / count as usize).zip(first..) {
                    let found = driver.queries.get(&(pool, query));
                    let found = found.filter(|&&(_, time)| time <= driver.now());
                    let result = found.map_or([0, 0], |&(tick, _)| [tick, 1]);
                    words.copy_from_slice(&result[..words.len()]);
                }
            });
            SUCCESS
        }
        "vkGetCalibratedTimestampsKHR" =>
        (_: Any, _: u32, _: Any, tick: &mut u64, deviation: &mut u64) -> vk::Result {
            with(|driver| {
                let error = if driver.has(Fault::CalibrationIsOff) { 11.85e9 } else { 0.0 };
                *tick = driver.tick(driver.now() + error);
                *deviation = if driver.has(Fault::CalibrationIsVague) { 2_000_000 } else { 10 };
            });
            SUCCESS
        }
        _ => () -> vk::Result { SUCCESS }
    };
    // SAFETY: it is a function, and the caller gives it the type of its name.
    unsafe { std::mem::transmute::<*const (), vk::PFN_vkVoidFunction>(function) }
}
