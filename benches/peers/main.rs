//! Other profilers against the same baseline. See `docs/performance.md`.

#[expect(dead_code, reason = "some of it serves only the main benchmark")]
#[path = "../support/mod.rs"]
mod support;

use std::hint::black_box;

use support::by_hand::ByHand;
use support::ours::Ours;
use support::race::{frames_in_a_round, timed_frames};
use support::workload::{Group, Name, Timer, Workload, steady_tree};
use testkit::simulated::Gpu;
use tracy_client::{Client, GpuContext, GpuContextType, GpuSpan};
use wgpu_profiler::{GpuProfiler, GpuProfilerQuery, GpuProfilerSettings};

/// A fixed count, because Tracy keeps every zone until a viewer comes.
const ROUNDS: usize = 20;

fn main() {
    let gpu = Gpu::cheap();
    println!(
        "{:>8} {:>13} {:>8} {:>14} {:>12}",
        "sections", "ash-profiler", "Tracy", "wgpu-profiler", "by hand, ns"
    );
    for sections in [100, 1000] {
        let tree = steady_tree(sections);
        let mut by_hand = ByHand::new(gpu, sections);
        let mut ours = Ours::new(Ours::builder(gpu));
        let mut tracy = Tracy::new();
        let (mut profiled, mut plain) = (Wgpu::new(true), Wgpu::new(false));
        let tree = &tree[..];
        let mut contestants: [&mut dyn FnMut(usize) -> f64; 5] = [
            &mut timed_frames(sections, || by_hand.frame(tree)),
            &mut timed_frames(sections, || ours.frame(tree)),
            &mut timed_frames(sections, || tracy.frame(tree)),
            &mut timed_frames(sections, || profiled.frame(tree)),
            &mut timed_frames(sections, || plain.frame(tree)),
        ];
        let mut best = [f64::INFINITY; 5];
        for _ in 0..ROUNDS {
            for (contestant, best) in contestants.iter_mut().zip(&mut best) {
                *best = best.min(contestant(frames_in_a_round(sections)));
            }
        }
        let [by_hand, ours, tracy, profiled, plain] = best;
        let [ours, tracy, wgpu] = [ours, tracy, profiled - plain].map(|time| time / by_hand);
        println!("{sections:>8} {ours:>13.2} {tracy:>8.2} {wgpu:>14.2} {by_hand:>12.1}");
    }
}

/// GPU zones with run-time names. In Tracy's favour, it makes no Vulkan call and has no CPU zone.
struct Tracy {
    context: GpuContext,
    ended: Vec<GpuSpan>,
}

impl Tracy {
    fn new() -> Self {
        let context = Client::start().new_gpu_context(None, GpuContextType::Vulkan, 0, 1.0);
        Self {
            context: context.expect("only two contexts are made"),
            ended: Vec::new(),
        }
    }

    fn frame(&mut self, tree: &[Group]) {
        tree.record(self);
        for (time, zone) in (0..).zip(self.ended.drain(..)) {
            zone.upload_timestamp_start(2 * time);
            zone.upload_timestamp_end(2 * time + 1);
        }
    }
}

impl Timer for Tracy {
    fn time(&mut self, name: &Name, inside: impl FnOnce(&mut Self)) {
        let mut zone = self
            .context
            .span_alloc(&name.text, "", "", 0)
            .expect("a frame's zones fit");
        inside(self);
        zone.end_zone();
        self.ended.push(zone);
    }
}

/// wgpu on its no-op backend, with or without `wgpu-profiler`.
struct Wgpu {
    device: wgpu::Device,
    queue: wgpu::Queue,
    encoder: wgpu::CommandEncoder,
    profiler: Option<GpuProfiler>,
    open: Vec<GpuProfilerQuery>,
}

impl Wgpu {
    fn new(profiled: bool) -> Self {
        let (device, queue) = wgpu::Device::noop(&wgpu::DeviceDescriptor {
            required_features: GpuProfiler::ALL_WGPU_TIMER_FEATURES,
            ..Default::default()
        });
        let profiler = profiled.then(|| {
            GpuProfiler::new(&device, GpuProfilerSettings::default())
                .expect("the defaults are valid")
        });
        let encoder = device.create_command_encoder(&Default::default());
        Self {
            device,
            queue,
            encoder,
            profiler,
            open: Vec::new(),
        }
    }

    fn frame(&mut self, tree: &[Group]) {
        if self.profiler.is_some() {
            tree.record(self);
        }
        let mut encoder = std::mem::replace(
            &mut self.encoder,
            self.device.create_command_encoder(&Default::default()),
        );
        if let Some(profiler) = &mut self.profiler {
            profiler.resolve_queries(&mut encoder);
        }
        self.queue.submit([encoder.finish()]);
        if let Some(profiler) = &mut self.profiler {
            profiler.end_frame().expect("every query has ended");
        }
        self.device
            .poll(wgpu::PollType::Poll)
            .expect("the device is never lost");
        if let Some(profiler) = &mut self.profiler {
            let results = profiler
                .process_finished_frame(1.0)
                .expect("the no-op backend is done at once");
            assert_eq!(black_box(results).len(), tree.len());
        }
    }
}

impl Timer for Wgpu {
    fn time(&mut self, name: &Name, inside: impl FnOnce(&mut Self)) {
        if let Some(profiler) = &self.profiler {
            let query = profiler
                .begin_query(&name.text, &mut self.encoder)
                .with_parent(self.open.last());
            self.open.push(query);
        }
        inside(self);
        if let (Some(profiler), Some(query)) = (&self.profiler, self.open.pop()) {
            profiler.end_query(&mut self.encoder, query);
        }
    }
}
