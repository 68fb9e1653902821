//! All that one device knows, and the way to that from its handles.

use std::collections::{BTreeMap, VecDeque};
use std::fmt::Debug;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU64, AtomicUsize, compiler_fence};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use ash::vk::{self, Handle};

use super::callbacks::{CALLBACK, INSIDE};
use super::clocks::{Counter, CpuClock};
use super::parts::{Buffer, Object, Pool, Queue, Request};
use super::rules::{Call, Rule};
use super::{Config, Script, Switches};

/// What the driver saw of the create infos of its instance and its device.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Asked {
    pub api_version: u32,
    pub instance_extensions: u32,
    pub device_extensions: u32,
    pub has_features: bool,
}

pub struct State {
    pub slot: &'static Slot,
    pub instance: vk::Instance,
    pub physical_device: vk::PhysicalDevice,
    pub device: vk::Device,
    pub config: Config,
    pub script: Script,
    pub switches: Arc<Switches>,
    pub asked: Asked,
    pub cpu: CpuClock,
    pub counter: Counter,
    pub random: fastrand::Rng,
    pub queries_reset: u64,
    pub longest_run: Duration,
    pub buffers: BTreeMap<vk::CommandBuffer, Buffer>,
    pub free_buffers: VecDeque<vk::CommandBuffer>,
    pub queues: Vec<Queue>,
    pub pools: BTreeMap<vk::QueryPool, Pool>,
    /// Whether each event is set.
    pub events: BTreeMap<vk::Event, bool>,
    pub objects: BTreeMap<u64, Object>,
    pub free_handles: Vec<u64>,
    pub last_pipelines: Vec<Request>,
    pub calls: [u64; Call::Wait as usize + 1],
    pub broken: Vec<(Rule, String)>,
    pub destroyed: bool,
}

impl State {
    pub fn new(slot: &'static Slot, config: Config) -> Self {
        let mut state = Self {
            slot,
            instance: Dispatchable::leak(slot),
            physical_device: Dispatchable::leak(slot),
            device: Dispatchable::leak(slot),
            script: config.script.clone(),
            switches: config.switches.clone().unwrap_or_default(),
            asked: Asked::default(),
            cpu: CpuClock::new(config.real_time, config.separate_cpu_counter),
            counter: Counter {
                since: 0,
                value: config.first_tick,
                speed: None,
            },
            random: fastrand::Rng::with_seed(1),
            config,
            queries_reset: 0,
            longest_run: Duration::ZERO,
            buffers: BTreeMap::new(),
            free_buffers: VecDeque::new(),
            queues: Vec::new(),
            pools: BTreeMap::new(),
            events: BTreeMap::new(),
            objects: BTreeMap::new(),
            free_handles: Vec::new(),
            last_pipelines: Vec::new(),
            calls: Default::default(),
            broken: Vec::new(),
            destroyed: false,
        };
        (0..state.config.families.len()).for_each(|family| _ = state.queue(family as u32, 0));
        state
    }

    /// Notes a broken rule unless `holds`, which it returns.
    pub fn require(&mut self, holds: bool, rule: Rule, culprit: impl Debug) -> bool {
        if !holds && self.broken.len() < 8 && !self.config.waived.contains(&rule) {
            let detail = format!("{culprit:?} at {:?}", self.cpu.now());
            // A panic in a C function ends the process, and with it every other test.
            assert!(!self.config.aborts, "broken Vulkan rule {rule:?}: {detail}");
            self.broken.push((rule, detail));
        }
        holds
    }

    /// No other device has it, and the next few numbers are free for a swapchain's images.
    pub fn new_handle(&mut self) -> u64 {
        static NEXT: AtomicU64 = AtomicU64::new(1 << 32);
        NEXT.fetch_add(16, Relaxed)
    }

    /// The steady ticks since the device was made.
    pub fn tick_now(&self) -> u64 {
        self.config.ticks_in(self.cpu.now())
    }

    pub fn properties(&self) -> vk::PhysicalDeviceProperties {
        let period = self.script.stated_period.unwrap_or(self.config.period);
        self.config.driver.properties(period)
    }

    pub fn calibrate(&mut self) -> Result<u64, vk::Result> {
        let enabled = self.config.calibrated_timestamps;
        self.require(enabled, Rule::NotEnabled, "calibrated timestamps");
        let ticks = self.tick_now();
        self.cpu.sleep(self.script.calibration_time);
        if self.script.calibration_fails {
            return Err(vk::Result::ERROR_OUT_OF_HOST_MEMORY);
        }
        let ticks = ticks.wrapping_add_signed(self.script.calibration_offset);
        Ok(self.config.as_shown(0, self.counter.at(ticks)))
    }

    pub fn destroy(&mut self) {
        if std::mem::replace(&mut self.destroyed, true) {
            return;
        }
        let live = (self.pools.len(), self.events.len());
        self.require(live == (0, 0), Rule::Leak, ("pools and events", live));
        let open: usize = self.queues.iter().map(|queue| queue.open_labels).sum();
        // Vulkan allows it, and where closing a label could crash there is no other way.
        let is_fine = open == 0 || self.config.fragile_labels;
        self.require(is_fine, Rule::UnpairedLabel, ("left open", open));
    }
}

/// A device's state, until its test is over.
#[derive(Default)]
pub struct Slot(Mutex<Option<Box<State>>>);

impl Slot {
    pub fn lock<R>(&self, action: impl FnOnce(&mut Option<Box<State>>) -> R) -> R {
        INSIDE.set(true);
        // A signal handler reads the flag, so it must be set for just as long as it seems to be.
        compiler_fence(SeqCst);
        let result = action(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner));
        compiler_fence(SeqCst);
        INSIDE.set(false);
        result
    }

    /// Real time that `action` lets pass is slept through afterwards, so it holds up no other thread.
    pub fn enter<R>(&self, action: impl FnOnce(&mut State) -> R) -> Option<R> {
        let (result, owed) = self.lock(|state| {
            let state = state.as_mut()?;
            Some((action(state), std::mem::take(&mut state.cpu.owed)))
        })?;
        if !owed.is_zero() {
            std::thread::sleep(owed);
        }
        Some(result)
    }
}

/// An instance, a physical device, a device, a queue or a command buffer.
///
/// Layers read the first word behind such a handle, so it must be an address. What it points to is
/// small and never freed, so that no handle dangles.
#[repr(C)]
pub struct Dispatchable {
    /// Stands for the loader's table, which a layer may copy into buffers of its own.
    table: AtomicUsize,
    pub slot: &'static Slot,
}

impl Dispatchable {
    /// An instance and its physical device have one table, and a device and its children another.
    pub fn leak<H: Handle>(slot: &'static Slot) -> H {
        let of_instance = [
            ash::vk::ObjectType::INSTANCE,
            ash::vk::ObjectType::PHYSICAL_DEVICE,
        ];
        let table =
            std::ptr::from_ref(slot).addr() + 8 * usize::from(of_instance.contains(&H::TYPE));
        let table = table.into();
        Box::leak(Box::new(Self { table, slot })).handle()
    }

    pub fn handle<H: Handle>(&self) -> H {
        H::from_raw(std::ptr::from_ref(self).expose_provenance() as u64)
    }

    /// Runs one Vulkan call. Once the device's test is over, the call does nothing.
    pub fn call<R: Default>(&self, call: Call, action: impl FnOnce(&mut State) -> R) -> R {
        if let Ok(Some(callback)) = CALLBACK.try_with(|callback| callback.borrow().clone()) {
            callback(call);
        }
        let result = self.slot.enter(|state| {
            state.calls[call as usize] += 1;
            state.require(!state.destroyed, Rule::CallAfterDestroy, call);
            action(state)
        });
        result.unwrap_or_default()
    }
}
