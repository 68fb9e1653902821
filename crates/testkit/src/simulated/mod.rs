//! The simulated Vulkan driver: functions for ash or a layer, a scripted clock, and queues that run
//! when told. It fails the test that owns it if any [`Rule`] was broken. [`Config`] gives it the
//! faults of real drivers, real time, or next to no cost.

mod buffers;
mod callbacks;
pub mod cheap;
mod clocks;
mod config;
mod driver;
mod faults;
mod functions;
mod objects;
mod parts;
mod pipelines;
mod queries;
mod queues;
mod rules;
mod state;
mod statistics;
mod switches;
mod table;

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use ash::vk;

pub use callbacks::{on_each_call, with_debug_callback};
pub use config::{Config, Deferral, QueueFamily, Script};
pub use driver::Driver;
pub use functions::{UNKNOWN_COMMAND, find, get_proc_addr};
pub use parts::Command;
pub use parts::Creation;
pub use rules::{Call, Rule};
pub use state::Asked;
pub use switches::Switches;

use state::Slot;
use state::State;

/// The default [`Config`]'s families. A family's number also stands for its first queue.
pub const GRAPHICS: u32 = 0;
pub const COMPUTE: u32 = 1;
pub const TRANSFER: u32 = 2;

/// One device, with the CPU clock that it shares with the program.
pub struct Gpu {
    pub entry: ash::Entry,
    pub instance: ash::Instance,
    pub physical_device: vk::PhysicalDevice,
    pub device: ash::Device,
    slot: &'static Slot,
}

impl Gpu {
    /// It is also the GPU that this thread's next `vkCreateInstance` finds.
    pub fn new(config: Config) -> Self {
        let slot: &Slot = Box::leak(Box::default());
        let state = Box::new(State::new(slot, config));
        let (instance, physical_device, device) =
            (state.instance, state.physical_device, state.device);
        state.switches.devices.lock().unwrap().push(slot);
        slot.lock(|empty| *empty = Some(state));
        functions::NEWEST.set(Some(slot));
        let static_fn = ash::StaticFn {
            get_instance_proc_addr: get_proc_addr,
        };
        // SAFETY: the look-up gives each name a function that takes that name's arguments, or null.
        let (entry, instance, device) = unsafe {
            let instance = ash::Instance::load(&static_fn, instance);
            let device = ash::Device::load(instance.fp_v1_0(), device);
            (ash::Entry::from_static_fn(static_fn), instance, device)
        };
        let gpu = Self {
            entry,
            instance,
            physical_device,
            device,
            slot,
        };
        gpu.with(|state| state.calls.fill(0));
        gpu
    }

    /// A [cheap] device for benchmarks, which lasts as long as the process.
    pub fn cheap() -> &'static Self {
        Box::leak(Box::new(Self::new(Config {
            cheap: true,
            ..Config::default()
        })))
    }

    fn with<R>(&self, action: impl FnOnce(&mut State) -> R) -> R {
        self.slot
            .enter(action)
            .expect("only a drop empties the slot")
    }

    /// Whether this thread is inside a device, so that an allocation or a lock is not the library's.
    pub fn is_running_here() -> bool {
        callbacks::is_inside()
    }

    /// Changes how the driver behaves from now on.
    pub fn script(&self, change: impl FnOnce(&mut Script)) {
        self.with(|state| change(&mut state.script));
    }

    /// The CPU's fast counter and the operating system's clock, to hand to the profiler.
    pub fn clocks(&self) -> [Arc<AtomicU64>; 2] {
        self.with(|state| state.cpu.scripted.clone())
    }

    /// The CPU time since the device was made.
    pub fn now(&self) -> Duration {
        self.with(|state| state.cpu.now())
    }

    /// Lets CPU time pass.
    pub fn sleep(&self, time: Duration) {
        self.with(|state| state.cpu.sleep(time));
    }

    /// Lets CPU time pass until [`now`](Self::now) is at least `time`.
    pub fn sleep_until(&self, time: Duration) {
        self.with(|state| state.cpu.sleep_until(time));
    }

    /// Begins a primary buffer for [`GRAPHICS`].
    pub fn begin(&self) -> vk::CommandBuffer {
        self.begin_on(GRAPHICS)
    }

    /// Begins a primary buffer. Its handle is used again once it has run or been discarded.
    pub fn begin_on(&self, queue: u32) -> vk::CommandBuffer {
        self.begin_new(queue, false)
    }

    /// Begins a primary buffer that can be submitted again and again until it is discarded.
    pub fn begin_reusable(&self, queue: u32) -> vk::CommandBuffer {
        self.begin_new(queue, true)
    }

    fn begin_new(&self, family: u32, reusable: bool) -> vk::CommandBuffer {
        self.with(|state| {
            let cmd = state.allocate(family, reusable);
            state.begin(cmd);
            cmd
        })
    }

    /// Begins a secondary buffer that continues whatever render pass `primary` is in.
    pub fn begin_secondary(&self, primary: vk::CommandBuffer) -> vk::CommandBuffer {
        let (family, views) =
            self.with(|state| (state.buffer(primary).family, state.buffer(primary).views));
        let secondary = self.begin_on(family);
        self.with(|state| state.set_views(secondary, views));
        secondary
    }

    /// Ends `secondary` and records its execution.
    pub fn execute(&self, primary: vk::CommandBuffer, secondary: vk::CommandBuffer) {
        self.with(|state| state.execute(primary, secondary));
    }

    /// Records a render pass with this many views around whatever `record` records.
    pub fn render_pass<R>(
        &self,
        cmd: vk::CommandBuffer,
        views: u32,
        record: impl FnOnce() -> R,
    ) -> R {
        self.with(|state| state.set_views(cmd, Some(views)));
        let result = record();
        self.with(|state| state.set_views(cmd, None));
        result
    }

    /// Records work that takes the GPU this long.
    pub fn work(&self, cmd: vk::CommandBuffer, time: Duration) {
        self.with(|state| state.record(cmd, Command::Work(state.config.ticks_in(time) as i64)));
    }

    /// Records work in ticks. A negative amount makes what follows overlap what came before.
    pub fn work_ticks(&self, cmd: vk::CommandBuffer, ticks: i64) {
        self.with(|state| state.record(cmd, Command::Work(ticks)));
    }

    /// What has been recorded into a buffer that is not yet submitted.
    pub fn commands(&self, cmd: vk::CommandBuffer) -> Vec<Command> {
        self.with(|state| state.buffer(cmd).commands.clone())
    }

    /// Ends the buffer and queues it. It starts no earlier than now, and runs only when told.
    pub fn submit(&self, cmd: vk::CommandBuffer) {
        self.with(|state| {
            let buffer = state.buffer(cmd);
            assert_eq!(buffer.pending, 0);
            let family = buffer.family;
            let queue = state.queue_handle(family, 0);
            state.end(cmd);
            state.submit(queue, &[cmd], vk::Fence::null());
        });
    }

    /// Throws a buffer away.
    pub fn discard(&self, cmd: vk::CommandBuffer) {
        self.with(|state| state.free(cmd));
    }

    /// Runs all but the newest `keep` submits of one queue. Like a wait on a fence, it moves the CPU
    /// clock on to their end.
    pub fn run_queue(&self, queue: u32, keep: usize) {
        self.with(|state| state.run(queue as usize, keep));
    }

    /// Runs everything submitted, as a wait for an idle device does.
    pub fn run(&self) {
        self.with(State::run_all);
    }

    /// How often the library has made one call.
    pub fn calls(&self, call: Call) -> u64 {
        self.with(|state| state.calls[call as usize])
    }

    /// How many calls of any kind the library has made.
    pub fn all_calls(&self) -> u64 {
        self.with(|state| state.calls.iter().sum())
    }

    /// How many queries have been reset, on the host or by commands that have run.
    pub fn queries_reset(&self) -> u64 {
        self.with(|state| state.queries_reset)
    }

    /// The debug name of each live query pool.
    pub fn pool_names(&self) -> Vec<Option<String>> {
        self.with(|state| state.pools.values().map(|pool| pool.name.clone()).collect())
    }

    /// The number of live queries and events.
    pub fn live_objects(&self) -> usize {
        self.with(|state| {
            let queries: usize = state.pools.values().map(|pool| pool.queries.len()).sum();
            queries + state.events.len()
        })
    }

    /// What the driver saw of each create info in the last call that created pipelines.
    pub fn last_pipelines(&self) -> Vec<parts::Request> {
        self.with(|state| state.last_pipelines.clone())
    }

    pub fn asked(&self) -> Asked {
        self.with(|state| state.asked)
    }

    /// The longest time that one command buffer has taken.
    pub fn longest_run(&self) -> Duration {
        self.with(|state| state.longest_run)
    }

    /// Checks for leaks and open labels, and forbids any further call.
    pub fn destroy_device(&self) {
        self.with(State::destroy);
    }

    /// Takes the rules broken so far, so that they no longer fail the test.
    pub fn take_broken_rules(&self) -> Vec<Rule> {
        self.with(|state| state.broken.drain(..).map(|(rule, _)| rule).collect())
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        let broken = self
            .slot
            .lock(|state| state.take().map(|state| state.broken));
        let broken = broken.unwrap_or_default();
        if std::thread::panicking() {
            eprintln!("broken Vulkan rules: {broken:#?}");
        } else {
            assert!(broken.is_empty(), "broken Vulkan rules: {broken:#?}");
        }
    }
}
