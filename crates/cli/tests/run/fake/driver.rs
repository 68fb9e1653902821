//! A driver that runs each submit at once, unless it is held, and aborts on a broken rule of queries.
//!
//! A handle is the address of its object, which the functions take as a reference. It has no
//! function that waits, so a layer that called one would abort too.

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, c_char, c_void};
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU64, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

use ash::vk::{self, Handle};

pub const UNKNOWN_COMMAND: &CStr = c"vkCmdLaunchFutureWorkXYZ";
const NEVER_RESET: u64 = u64::MAX;
const RESET: u64 = u64::MAX - 1;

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

#[derive(Default)]
pub struct Driver {
    /// Objects that have been created and not destroyed.
    pub objects: AtomicI64,
    pub timestamps: AtomicU64,
    pub compile_millis: AtomicU64,
    pub out_of_memory: AtomicBool,
    pub offers_unknown_command: AtomicBool,
    /// This queue's submits wait for [`Driver::release`].
    pub held_queue: AtomicU64,
    held: Mutex<Vec<(Vec<usize>, usize)>>,
    tick: AtomicU64,
}

pub static DRIVER: LazyLock<Driver> = LazyLock::new(Driver::default);
static START: LazyLock<Instant> = LazyLock::new(Instant::now);

/// Stands for the loader's table: one for the instance, and one for the device and its children.
static TABLES: [u8; 2] = [0; 2];

#[repr(C)]
struct Buffer {
    table: &'static u8,
    may_have_queries: bool,
    pending: Cell<u32>,
    commands: RefCell<Vec<Command>>,
}

#[expect(clippy::vec_box, reason = "a buffer's address is its handle")]
struct CommandPool(bool, RefCell<Vec<Box<Buffer>>>);
struct QueryPool(Vec<Cell<u64>>);
struct Memory(Vec<AtomicU64>);
struct DataBuffer(u64, Cell<Option<&'static Memory>>);

enum Command {
    Work(u32),
    Reset(&'static [Cell<u64>]),
    Stamp(&'static Cell<u64>),
    Copy(&'static [Cell<u64>], &'static [AtomicU64]),
    Fill(&'static AtomicU64),
}

impl Driver {
    pub fn release(&self) {
        self.held_queue.store(0, Relaxed);
        for (buffers, fence) in self.held.lock().unwrap().drain(..) {
            self.run(&buffers, fence);
        }
    }

    fn run(&self, buffers: &[usize], fence: usize) {
        let mut tick = self
            .tick
            .load(Relaxed)
            .max(1000 + START.elapsed().as_nanos() as u64);
        for &buffer in buffers {
            // SAFETY: it is the address of a buffer, which may not be freed while it is pending.
            let buffer = unsafe { &*(buffer as *const Buffer) };
            for command in buffer.commands.borrow().iter() {
                match *command {
                    Command::Work(nanos) => tick += u64::from(nanos),
                    Command::Reset(queries) => queries.iter().for_each(|query| query.set(RESET)),
                    Command::Stamp(query) => assert_eq!(query.replace(tick), RESET, "not reset"),
                    Command::Copy(queries, words) => {
                        for (query, word) in queries.iter().zip(words) {
                            assert!(query.get() < RESET, "the copy would wait for ever");
                            word.store(query.get(), Relaxed);
                        }
                    }
                    Command::Fill(word) => word.store(1, std::sync::atomic::Ordering::Release),
                }
            }
            buffer.pending.set(buffer.pending.get() - 1);
        }
        self.tick.store(tick, Relaxed);
        // SAFETY: it is null or the address of a fence.
        unsafe { (fence as *const Cell<bool>).as_ref() }.inspect(|fence| fence.set(true));
    }
}

/// Defines [`find`], with a function for each entry.
macro_rules! functions {
    ($($($name:literal)|+ => fn($($arg:tt: $type:ty),*) $(-> $result:ty)? $body:block)*) => {
        pub fn find(name: &CStr) -> *const c_void {
            match name.to_str().unwrap() {
                $($($name)|+ => {
                    extern "system" fn function($($arg: $type),*) $(-> $result)? $body
                    function as _
                })*
                _ => std::ptr::null(),
            }
        }
    };
}

type Any = usize;
type Out<'a, T> = &'a mut *mut T;

fn create<T>(out: Out<'_, T>, object: T) -> vk::Result {
    DRIVER.objects.fetch_add(1, Relaxed);
    *out = Box::into_raw(Box::new(object));
    vk::Result::SUCCESS
}

fn destroy<T>(object: Option<Box<T>>) {
    DRIVER.objects.fetch_sub(object.is_some().into(), Relaxed);
}

fn record_query(buffer: &Buffer, command: Command) {
    assert!(
        buffer.may_have_queries,
        "a query in a buffer that may have none"
    );
    buffer.commands.borrow_mut().push(command);
}

functions! {
    "vkGetInstanceProcAddr" | "vkGetDeviceProcAddr" => fn(_: Any, name: *const c_char) -> vk::PFN_vkVoidFunction {
        // SAFETY: the name is a C string.
        unsafe { get_instance_proc_addr(vk::Instance::null(), name) }
    }
    "vkCreateInstance" => fn(info: &vk::InstanceCreateInfo<'_>, _: Any, out: Out<'_, &u8>) -> vk::Result {
        // SAFETY: the tests always give one.
        let version = unsafe { (*info.p_application_info).api_version };
        assert_eq!((version, info.enabled_extension_count), (vk::API_VERSION_1_0, 0));
        create(out, &TABLES[0])
    }
    "vkCreateDevice" => fn(_: Any, info: &vk::DeviceCreateInfo<'_>, _: Any, out: Out<'_, &u8>) -> vk::Result {
        assert!(info.enabled_extension_count <= 1 && info.p_enabled_features.is_null());
        create(out, &TABLES[1])
    }
    "vkDestroyInstance" | "vkDestroyDevice" => fn(it: Option<Box<usize>>) { destroy(it) }
    "vkGetPhysicalDeviceProperties" => fn(_: Any, properties: &mut vk::PhysicalDeviceProperties) {
        *properties = vk::PhysicalDeviceProperties::default().device_name(c"Fake GPU").unwrap();
        properties.limits.timestamp_period = 1.0;
    }
    "vkGetPhysicalDeviceMemoryProperties" => fn(_: Any, memory: &mut vk::PhysicalDeviceMemoryProperties) {
        use vk::MemoryPropertyFlags as Flags;
        *memory = vk::PhysicalDeviceMemoryProperties { memory_type_count: 2, ..Default::default() };
        memory.memory_types[1].property_flags = Flags::HOST_VISIBLE | Flags::HOST_COHERENT;
    }
    "vkGetPhysicalDeviceQueueFamilyProperties" => fn(_: Any, count: &mut u32, out: Option<&mut [vk::QueueFamilyProperties; 4]>) {
        use vk::QueueFlags as Flags;
        let all = [(Flags::GRAPHICS, 64), (Flags::COMPUTE, 36), (Flags::TRANSFER, 64), (Flags::COMPUTE, 0)];
        *count = 4;
        for (out, (flags, bits)) in out.into_iter().flatten().zip(all) {
            *out = vk::QueueFamilyProperties::default().queue_flags(flags).timestamp_valid_bits(bits);
        }
    }
    "vkGetDeviceQueue" => fn(_: Any, family: u32, index: u32, out: &mut &&u8) {
        static QUEUES: [&u8; 256] = [&TABLES[1]; 256];
        *out = &QUEUES[(2 * family + index) as usize];
    }
    "vkGetDeviceQueue2" => fn(_: Any, info: &vk::DeviceQueueInfo2<'_>, out: &mut &&u8) {
        static QUEUE_WITH_FLAGS: &u8 = &TABLES[1];
        assert!(!info.flags.is_empty());
        *out = &QUEUE_WITH_FLAGS;
    }
    "vkCreateCommandPool" => fn(_: Any, info: &vk::CommandPoolCreateInfo<'_>, _: Any, out: Out<'_, CommandPool>) -> vk::Result {
        let protected = info.flags.contains(vk::CommandPoolCreateFlags::PROTECTED);
        create(out, CommandPool(info.queue_family_index < 2 && !protected, RefCell::default()))
    }
    "vkDestroyCommandPool" => fn(_: Any, it: Option<Box<CommandPool>>) {
        let buffers = it.iter().flat_map(|pool| pool.1.take());
        buffers.for_each(|buffer| assert_eq!(buffer.pending.get(), 0, "destroyed while pending"));
        destroy(it)
    }
    "vkAllocateCommandBuffers" => fn(_: Any, info: &vk::CommandBufferAllocateInfo<'_>, out: &mut *const Buffer) -> vk::Result {
        // SAFETY: it is the address of a pool.
        let pool = unsafe { &*(info.command_pool.as_raw() as *const CommandPool) };
        let (pending, commands) = Default::default();
        let buffer = Box::new(Buffer { table: &TABLES[1], may_have_queries: pool.0, pending, commands });
        *out = &*buffer;
        pool.1.borrow_mut().push(buffer);
        vk::Result::SUCCESS
    }
    "vkFreeCommandBuffers" => fn(_: Any, pool: &CommandPool, count: u32, first: *const *const Buffer) {
        // SAFETY: there are that many.
        let freed = unsafe { std::slice::from_raw_parts(first, count as usize) };
        pool.1.borrow_mut().retain(|it| it.pending.get() > 0 || !freed.contains(&&raw const **it));
    }
    "vkBeginCommandBuffer" => fn(buffer: &Buffer) -> vk::Result {
        assert_eq!(buffer.pending.get(), 0, "begun while pending");
        buffer.commands.borrow_mut().clear();
        vk::Result::SUCCESS
    }
    "vkEndCommandBuffer" | "vkQueuePresentKHR" | "vkAcquireNextImageKHR" | "vkSetDebugUtilsObjectNameEXT" => fn() -> vk::Result {
        vk::Result::SUCCESS
    }
    "vkCmdPipelineBarrier" | "vkCmdBindPipeline" | "vkCmdBeginRendering" | "vkCmdEndRendering"
    | "vkCmdBeginDebugUtilsLabelEXT" | "vkCmdEndDebugUtilsLabelEXT" | "vkGetFutureThingXYZ" => fn() {}
    "vkCmdDispatch" | "vkCmdDraw" | "vkCmdLaunchFutureWorkXYZ" => fn(buffer: &Buffer, nanos: u32) {
        buffer.commands.borrow_mut().push(Command::Work(nanos));
    }
    "vkCreateQueryPool" => fn(_: Any, info: &vk::QueryPoolCreateInfo<'_>, _: Any, out: Out<'_, QueryPool>) -> vk::Result {
        assert!(info.query_count <= 4096);
        match DRIVER.out_of_memory.load(Relaxed) {
            true => vk::Result::ERROR_OUT_OF_DEVICE_MEMORY,
            false => create(out, QueryPool(vec![NEVER_RESET.into(); info.query_count as usize])),
        }
    }
    "vkDestroyQueryPool" => fn(_: Any, it: Option<Box<QueryPool>>) { destroy(it) }
    "vkResetQueryPool" => fn(_: Any, pool: &QueryPool, first: u32, count: u32) {
        pool.0[first as usize..][..count as usize].iter().for_each(|query| query.set(RESET));
    }
    "vkGetQueryPoolResults" => fn(_: Any, pool: &QueryPool, first: u32, count: u32, _: Any, out: *mut [u64; 2]) -> vk::Result {
        // SAFETY: the library, which alone calls this, has room for each result and its availability.
        let out = unsafe { std::slice::from_raw_parts_mut(out, count as usize) };
        for (out, query) in out.iter_mut().zip(&pool.0[first as usize..]) {
            *out = [query.get(), (query.get() < RESET).into()];
        }
        vk::Result::SUCCESS
    }
    "vkCmdResetQueryPool" => fn(buffer: &Buffer, pool: &'static QueryPool, first: u32, count: u32) {
        record_query(buffer, Command::Reset(&pool.0[first as usize..][..count as usize]));
    }
    "vkCmdWriteTimestamp" => fn(buffer: &Buffer, _: u32, pool: &'static QueryPool, query: u32) {
        DRIVER.timestamps.store(DRIVER.timestamps.load(Relaxed) + 1, Relaxed);
        record_query(buffer, Command::Stamp(&pool.0[query as usize]));
    }
    "vkCmdCopyQueryPoolResults" => fn(buffer: &Buffer, pool: &'static QueryPool, first: u32, count: u32, to: &DataBuffer, offset: u64) {
        let words = &to.1.get().unwrap().0[offset as usize / 8..][..count as usize];
        record_query(buffer, Command::Copy(&pool.0[first as usize..][..count as usize], words));
    }
    "vkCmdFillBuffer" => fn(buffer: &Buffer, to: &DataBuffer, offset: u64) {
        record_query(buffer, Command::Fill(&to.1.get().unwrap().0[offset as usize / 8]));
    }
    "vkCreateBuffer" => fn(_: Any, info: &vk::BufferCreateInfo<'_>, _: Any, out: Out<'_, DataBuffer>) -> vk::Result {
        create(out, DataBuffer(info.size, None.into()))
    }
    "vkDestroyBuffer" => fn(_: Any, it: Option<Box<DataBuffer>>) { destroy(it) }
    "vkGetBufferMemoryRequirements" => fn(_: Any, buffer: &DataBuffer, out: &mut vk::MemoryRequirements) {
        *out = vk::MemoryRequirements::default().size(buffer.0).memory_type_bits(0b11);
    }
    "vkAllocateMemory" => fn(_: Any, info: &vk::MemoryAllocateInfo<'_>, _: Any, out: Out<'_, Memory>) -> vk::Result {
        assert_eq!(info.memory_type_index, 1);
        match DRIVER.out_of_memory.load(Relaxed) {
            true => vk::Result::ERROR_OUT_OF_DEVICE_MEMORY,
            false => create(out, Memory((0..info.allocation_size / 8).map(|_| 7.into()).collect())),
        }
    }
    "vkFreeMemory" => fn(_: Any, it: Option<Box<Memory>>) { destroy(it) }
    "vkBindBufferMemory" => fn(_: Any, buffer: &DataBuffer, memory: &'static Memory) -> vk::Result {
        buffer.1.set(Some(memory));
        vk::Result::SUCCESS
    }
    "vkMapMemory" => fn(_: Any, memory: &Memory, _: u64, _: u64, _: u32, out: &mut *const AtomicU64) -> vk::Result {
        *out = memory.0.as_ptr();
        vk::Result::SUCCESS
    }
    "vkCreateFence" | "vkCreateImage" | "vkCreateImageView" | "vkCreateShaderModule" | "vkCreateSwapchainKHR"
    => fn(_: Any, _: Any, _: Any, out: Out<'_, Cell<bool>>) -> vk::Result { create(out, false.into()) }
    "vkCreateComputePipelines" => fn(_: Any, _: Any, _: u32, _: Any, _: Any, out: Out<'_, Cell<bool>>) -> vk::Result {
        std::thread::sleep(Duration::from_millis(DRIVER.compile_millis.load(Relaxed)));
        create(out, false.into())
    }
    "vkDestroyFence" | "vkDestroyImage" | "vkDestroyImageView" | "vkDestroyShaderModule" | "vkDestroySwapchainKHR"
    | "vkDestroyPipeline" => fn(_: Any, it: Option<Box<Cell<bool>>>) { destroy(it) }
    "vkGetSwapchainImagesKHR" => fn(_: Any, swapchain: Any, count: &mut u32, out: Option<&mut Any>) -> vk::Result {
        *count = 1;
        out.into_iter().for_each(|image| *image = swapchain + 1);
        vk::Result::SUCCESS
    }
    "vkGetFenceStatus" => fn(_: Any, fence: &Cell<bool>) -> vk::Result {
        if fence.get() { vk::Result::SUCCESS } else { vk::Result::NOT_READY }
    }
    "vkResetFences" => fn(_: Any, _: u32, fence: &&Cell<bool>) -> vk::Result {
        fence.set(false);
        vk::Result::SUCCESS
    }
    "vkQueueSubmit" => fn(queue: u64, count: u32, batch: *const vk::SubmitInfo<'_>, fence: Any) -> vk::Result {
        // SAFETY: the tests submit one batch or none, and its buffers are live.
        let buffers = unsafe {
            let list = |it: &vk::SubmitInfo<'_>| {
                std::slice::from_raw_parts(it.p_command_buffers.cast(), it.command_buffer_count as usize)
            };
            let buffers: &[usize] = if count == 0 { &[] } else { list(&*batch) };
            buffers.iter().for_each(|&it| (*(it as *const Buffer)).pending.update(|count| count + 1));
            buffers
        };
        let mut held = DRIVER.held.lock().unwrap();
        match DRIVER.held_queue.load(Relaxed) == queue {
            true => held.push((buffers.to_vec(), fence)),
            false => DRIVER.run(buffers, fence),
        }
        vk::Result::SUCCESS
    }
}

/// # Safety
/// `name` is a C string.
pub unsafe extern "system" fn get_instance_proc_addr(
    _: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: what is found is null or a function.
    unsafe {
        let name = CStr::from_ptr(name);
        let hidden = name == UNKNOWN_COMMAND && !DRIVER.offers_unknown_command.load(Relaxed);
        std::mem::transmute::<*const c_void, vk::PFN_vkVoidFunction>(find(name)).filter(|_| !hidden)
    }
}

/// # Safety
/// `name` is a C string.
pub unsafe extern "system" fn get_device_proc_addr(
    _: vk::Device,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: the name is a C string, and the look-up ignores the instance.
    unsafe { get_instance_proc_addr(vk::Instance::null(), name) }
}
