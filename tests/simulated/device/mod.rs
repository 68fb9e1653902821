//! A simulated Vulkan device: function pointers for ash, a scripted clock, and queues that run when
//! told. It fails the test that owns it if any [`Rule`] was broken.

mod buffers;
mod config;
mod counter;
mod driver;
mod entry_points;
mod faults;
mod pipelines;
mod queries;
mod registry;
mod state;
mod statistics;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use ash::vk::{self, Handle};

pub use buffers::Command;
pub use config::{Config, Script};
pub use driver::Driver;
pub use pipelines::Creation;
#[allow(unused_imports, reason = "only the scenarios use it")]
pub use registry::{on_each_call, with_debug_callback};
pub use state::{Call, Rule};

use state::State;

/// The default [`Config`]'s families. Each family has one queue, which has the same number.
pub const GRAPHICS: u32 = 0;
pub const COMPUTE: u32 = 1;
pub const TRANSFER: u32 = 2;

/// One device, with the CPU clock that it shares with the program.
pub struct Gpu {
    pub entry: ash::Entry,
    pub instance: ash::Instance,
    pub physical_device: vk::PhysicalDevice,
    pub device: ash::Device,
    id: u64,
    state: Arc<Mutex<State>>,
}

impl Gpu {
    pub fn new(config: Config) -> Self {
        let (id, state) = registry::add(config);
        let static_fn = ash::StaticFn {
            get_instance_proc_addr: entry_points::get_instance_proc_addr,
        };
        // SAFETY: the loader gives each name a function of that name's signature, or null.
        let (entry, instance, device) = unsafe {
            let instance = ash::Instance::load(&static_fn, vk::Instance::from_raw(id));
            let device = ash::Device::load(instance.fp_v1_0(), vk::Device::from_raw(id));
            (ash::Entry::from_static_fn(static_fn), instance, device)
        };
        let gpu = Self {
            entry,
            instance,
            physical_device: vk::PhysicalDevice::from_raw(id),
            device,
            id,
            state,
        };
        gpu.with(|state| state.calls.fill(0));
        gpu
    }

    fn with<R>(&self, action: impl FnOnce(&mut State) -> R) -> R {
        registry::enter(&self.state, action)
    }

    /// Whether this thread is inside a device, so that an allocation or a lock is not the library's.
    #[allow(dead_code, reason = "not every system has the tests that ask")]
    pub fn is_running_here() -> bool {
        registry::is_inside()
    }

    /// Changes how the driver behaves from now on.
    pub fn script(&self, change: impl FnOnce(&mut Script)) {
        self.with(|state| change(&mut state.script));
    }

    /// The CPU's fast counter and the operating system's clock, to hand to the profiler.
    pub fn clocks(&self) -> (quanta::Clock, quanta::Clock) {
        self.with(|state| {
            let counter = state.cpu_counter.as_ref().map(|(clock, _)| clock);
            let system = &state.system_clock;
            (counter.unwrap_or(system).clone(), system.clone())
        })
    }

    /// The CPU time since the device was made.
    pub fn now(&self) -> Duration {
        self.with(|state| state.now())
    }

    /// Lets CPU time pass.
    pub fn sleep(&self, time: Duration) {
        self.with(|state| state.sleep(time));
    }

    /// Lets CPU time pass until [`now`](Self::now) is at least `time`.
    pub fn sleep_until(&self, time: Duration) {
        self.with(|state| state.sleep_until(time));
    }

    /// Begins a primary buffer for [`GRAPHICS`].
    pub fn begin(&self) -> vk::CommandBuffer {
        self.begin_on(GRAPHICS)
    }

    /// Begins a primary buffer. Its handle is used again once it has run or been discarded.
    pub fn begin_on(&self, queue: u32) -> vk::CommandBuffer {
        self.with(|state| state.begin(queue, false))
    }

    /// Begins a primary buffer that can be submitted again and again until it is discarded.
    pub fn begin_reusable(&self, queue: u32) -> vk::CommandBuffer {
        self.with(|state| state.begin(queue, true))
    }

    /// Begins a secondary buffer that continues whatever render pass `primary` is in.
    pub fn begin_secondary(&self, primary: vk::CommandBuffer) -> vk::CommandBuffer {
        self.with(|state| state.begin_secondary(primary))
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
        self.with(|state| state.buffer(cmd).views = Some(views));
        let result = record();
        self.with(|state| {
            let buffer = state.buffer(cmd);
            buffer.views = None;
            if (buffer.active_query.as_ref()).is_some_and(|it| it.in_render_pass) {
                state.require_no_active_query(cmd);
            }
        });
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
        self.with(|state| state.submit(cmd));
    }

    /// Throws a buffer away.
    pub fn discard(&self, cmd: vk::CommandBuffer) {
        self.with(|state| state.discard(cmd));
    }

    /// Runs all but the newest `keep` submits of one queue. Like a wait on a fence, it moves the CPU
    /// clock on to their end.
    pub fn run_queue(&self, queue: u32, keep: usize) {
        self.with(|state| state.run(queue, keep));
    }

    /// Runs everything submitted, as a wait for an idle device does.
    pub fn run(&self) {
        self.with(|state| (0..state.queues.len()).for_each(|queue| state.run(queue as u32, 0)));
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
    pub fn last_pipelines(&self) -> Vec<pipelines::Request> {
        self.with(|state| state.last_pipelines.clone())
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
        registry::remove(self.id);
        let broken = self.with(|state| std::mem::take(&mut state.broken));
        if std::thread::panicking() {
            eprintln!("broken Vulkan rules: {broken:#?}");
        } else {
            assert!(broken.is_empty(), "broken Vulkan rules: {broken:#?}");
        }
    }
}
