//! All that one device knows, and the rules that it enforces.

use std::collections::{BTreeMap, VecDeque};
use std::fmt::Debug;
use std::sync::Arc;
use std::time::Duration;

use ash::vk::{self, Handle};

use super::buffers::{Buffer, Queue};
use super::counter::Counter;
use super::pipelines::Request;
use super::queries::Pool;
use super::{Config, Script};

/// Not zero, so that a time that was never made relative shows.
const CLOCK_START: Duration = Duration::from_secs(1_000);

/// A way to break Vulkan's rules, or the library's promise never to wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    WriteWithoutReset,
    OverlappingMultiviewQueries,
    ReadBeforeReset,
    ResetInFlight,
    DestroyInFlight,
    InsideRenderPass,
    /// A statistics query is nested in another, crosses the edge of a render pass or of its buffer,
    /// or is active around a secondary.
    QueryScope,
    UnsupportedByFamily,
    Wait,
    NotEnabled,
    PoolTooLarge,
    NotRecording,
    UnpairedLabel,
    /// Valid Vulkan that this driver does not survive.
    DriverCrash,
    CallAfterDestroy,
    Leak,
    /// A dead handle, a range outside its pool, a short buffer and the like.
    BadArgument,
}

/// The kinds of Vulkan call that are counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Call {
    GetProcAddr,
    GetProperties,
    CreateQueryPool,
    DestroyQueryPool,
    CmdResetQueryPool,
    ResetQueryPool,
    CmdWriteTimestamp,
    CmdBeginQuery,
    CmdEndQuery,
    GetQueryPoolResults,
    CreateEvent,
    DestroyEvent,
    CmdSetEvent,
    GetEventStatus,
    ResetEvent,
    CmdPipelineBarrier,
    CmdBeginLabel,
    CmdEndLabel,
    SetObjectName,
    GetCalibratedTimestamps,
    CreatePipelines,
    Wait,
}

impl Call {
    #[allow(dead_code, reason = "only the scenarios use it")]
    pub fn records_a_command(self) -> bool {
        format!("{self:?}").starts_with("Cmd")
    }
}

pub struct State {
    pub id: u64,
    pub config: Config,
    pub script: Script,
    pub system_clock: quanta::Clock,
    mock: Arc<quanta::Mock>,
    pub cpu_counter: Option<(quanta::Clock, Arc<quanta::Mock>)>,
    pub counter: Counter,
    pub queries_reset: u64,
    pub buffers: Vec<Buffer>,
    pub free_buffers: VecDeque<vk::CommandBuffer>,
    pub queues: Vec<Queue>,
    pub pools: BTreeMap<vk::QueryPool, Pool>,
    /// Whether each event is set.
    pub events: BTreeMap<vk::Event, bool>,
    pub last_pipelines: Vec<Request>,
    last_handle: u64,
    pub calls: [u64; Call::Wait as usize + 1],
    pub broken: Vec<(Rule, String)>,
    pub destroyed: bool,
}

impl State {
    pub fn new(id: u64, config: Config) -> Self {
        let (system_clock, mock) = quanta::Clock::mock();
        let state = Self {
            id,
            queues: config.families.iter().map(|_| Queue::default()).collect(),
            script: config.script.clone(),
            cpu_counter: config.separate_cpu_counter.then(quanta::Clock::mock),
            counter: Counter {
                since: 0,
                value: config.first_tick,
                speed: None,
            },
            queries_reset: 0,
            config,
            system_clock,
            mock,
            buffers: Vec::new(),
            free_buffers: VecDeque::new(),
            pools: BTreeMap::new(),
            events: BTreeMap::new(),
            last_pipelines: Vec::new(),
            last_handle: id << 16,
            calls: Default::default(),
            broken: Vec::new(),
            destroyed: false,
        };
        state.sleep(CLOCK_START);
        state
    }

    /// Notes a broken rule unless `holds`, which it returns. A panic here would abort every test.
    pub fn require(&mut self, holds: bool, rule: Rule, culprit: impl Debug) -> bool {
        if !holds && self.broken.len() < 8 {
            let detail = format!("{culprit:?} at {:?}", self.now());
            self.broken.push((rule, detail));
        }
        holds
    }

    pub fn new_handle<H: Handle>(&mut self) -> H {
        self.last_handle += 1;
        H::from_raw(self.last_handle)
    }

    pub fn now(&self) -> Duration {
        Duration::from_nanos(self.mock.value()) - CLOCK_START
    }

    pub fn sleep(&self, time: Duration) {
        self.mock.increment(time);
        if let Some((_, counter)) = &self.cpu_counter {
            counter.increment(time);
        }
    }

    /// The steady ticks since the device was made.
    pub fn tick_now(&self) -> u64 {
        self.config.ticks_in(self.now())
    }

    pub fn properties(&self) -> vk::PhysicalDeviceProperties {
        let period = self.script.stated_period.unwrap_or(self.config.period);
        self.config.driver.properties(period)
    }

    pub fn sleep_until(&self, time: Duration) {
        self.sleep(time.saturating_sub(self.now()));
    }

    pub fn calibrate(&mut self) -> Result<u64, vk::Result> {
        let enabled = self.config.calibrated_timestamps;
        self.require(enabled, Rule::NotEnabled, "calibrated timestamps");
        let ticks = self.tick_now();
        self.sleep(self.script.calibration_time);
        if self.script.calibration_fails {
            return Err(vk::Result::ERROR_OUT_OF_HOST_MEMORY);
        }
        let ticks = ticks.wrapping_add_signed(self.script.calibration_offset);
        Ok(self.config.valid_part(0, self.counter.at(ticks)))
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
