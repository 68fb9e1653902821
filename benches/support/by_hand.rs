//! The baseline: the same Vulkan calls written by hand, with two `Instant::now()` a section and one
//! read and one reset for each pool of a frame. It keeps no names and no statistics.

use std::hint::black_box;
use std::time::{Duration, Instant};

use ash::vk;
use ash_profiler::FRAME_DELAY;
use testkit::simulated::Gpu;
use testkit::simulated::cheap::command_buffer;

use super::workload::{Name, Timer, Workload};

const POOL_SIZE: u32 = 4096;

pub struct ByHand {
    device: ash::Device,
    labels: ash::ext::debug_utils::Device,
    /// The pools of each frame in flight, and the queries that it used.
    frames: Vec<(Vec<vk::QueryPool>, u32)>,
    current: usize,
    cpu_times: Vec<Duration>,
    results: Vec<[u64; 2]>,
}

impl ByHand {
    pub fn new(gpu: &Gpu, sections: usize) -> Self {
        let info = vk::QueryPoolCreateInfo::default()
            .query_type(vk::QueryType::TIMESTAMP)
            .query_count(POOL_SIZE);
        // SAFETY: the cheap device takes any call that it has.
        let pool =
            |_| unsafe { gpu.device.create_query_pool(&info, None) }.expect("it never fails");
        let pools = (2 * sections as u32).div_ceil(POOL_SIZE);
        Self {
            device: gpu.device.clone(),
            labels: ash::ext::debug_utils::Device::new(&gpu.instance, &gpu.device),
            frames: (0..=FRAME_DELAY)
                .map(|_| ((0..pools).map(pool).collect(), 0))
                .collect(),
            current: 0,
            cpu_times: Vec::new(),
            results: vec![[0; 2]; POOL_SIZE as usize],
        }
    }

    pub fn frame(&mut self, tree: &(impl Workload + ?Sized)) {
        tree.record(self);
        black_box(&mut self.cpu_times).clear();
        self.current = (self.current + 1) % self.frames.len();
        let (pools, used) = &mut self.frames[self.current];
        for &pool in &*pools {
            let count = POOL_SIZE.min(*used);
            *used -= count;
            let results = &mut self.results[..count as usize];
            let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WITH_AVAILABILITY;
            // SAFETY: the pool is alive, and `results` has room for what is asked.
            unsafe {
                black_box(self.device.get_query_pool_results(pool, 0, results, flags)).ok();
                self.device.reset_query_pool(pool, 0, count);
            }
        }
    }

    #[inline]
    fn write_timestamp(&mut self) {
        let (pools, used) = &mut self.frames[self.current];
        let (pool, query) = (pools[(*used / POOL_SIZE) as usize], *used % POOL_SIZE);
        *used += 1;
        let stage = vk::PipelineStageFlags::BOTTOM_OF_PIPE;
        // SAFETY: the pool is alive.
        unsafe {
            self.device
                .cmd_write_timestamp(command_buffer(0), stage, pool, query)
        };
    }
}

impl Timer for ByHand {
    #[inline]
    fn time(&mut self, name: &Name, inside: impl FnOnce(&mut Self)) {
        let label = vk::DebugUtilsLabelEXT::default().label_name(&name.c_text);
        // SAFETY: the cheap device takes any call that it has.
        unsafe {
            self.labels
                .cmd_begin_debug_utils_label(command_buffer(0), &label)
        };
        self.write_timestamp();
        let start = Instant::now();
        inside(self);
        self.cpu_times.push(Instant::now() - start);
        self.write_timestamp();
        // SAFETY: the cheap device takes any call that it has.
        unsafe { self.labels.cmd_end_debug_utils_label(command_buffer(0)) };
    }
}
