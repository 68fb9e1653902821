//! What our own Vulkan calls on a device need. Command buffers and queues share it.

use std::sync::Arc;

use ash::vk;
use ash_layer::PFN_vkSetDeviceLoaderData;
use ash_profiler_core::model::LossCause;
use ash_profiler_core::quirks::Quirks;

use crate::objects::Objects;
use crate::options::Options;
use crate::queries::Pools;
use crate::stand_in::StandIn;

pub struct Context {
    /// The functions below us.
    pub raw: ash::Device,
    pub set_loader_data: Option<PFN_vkSetDeviceLoaderData>,
    pub options: Options,
    pub quirks: Quirks,
    pub families: Vec<Family>,
    pub memory: vk::PhysicalDeviceMemoryProperties,
    /// Whether pipeline statistics are both wanted and switched on.
    pub statistics: bool,
    pub stand_in: Option<StandIn>,
    pub objects: Objects,
    pub pools: Arc<Pools>,
}

#[derive(Clone, Copy)]
pub struct Family {
    pub flags: vk::QueueFlags,
    pub valid_bits: u32,
    /// How many queues the device was created with.
    pub queues: u32,
    /// Why its command buffers get no timestamps.
    pub untimed: Option<LossCause>,
}
