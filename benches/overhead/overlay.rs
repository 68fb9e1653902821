//! The CPU time of one `Overlay::draw`.
//!
//! The overlay refreshes its digits by the clock, so these contestants wait for real. That also lets
//! the caches go cold in between, as a renderer's own work would.

use std::thread::sleep;
use std::time::{Duration, Instant};

use ash::vk::{self, Handle};
use ash_profiler::Overlay;
use testkit::simulated::Gpu;
use testkit::simulated::cheap;

use crate::pipe::play;
use crate::support::ours::Ours;
use crate::support::race::{WARM_UP_FRAMES, nanos};
use crate::support::workload::{Group, steady_tree};

const FRAME_TIME: Duration = Duration::from_nanos(1_000_000_000 / 60);
/// After this long, a refresh is due however large the tree is.
const LONGEST_REFRESH_PERIOD: Duration = Duration::from_millis(2050);
/// High enough for 50 rows.
const EXTENT: vk::Extent2D = vk::Extent2D {
    width: 1920,
    height: 1080,
};

struct Scene {
    ours: Ours,
    tree: Vec<Group>,
    overlay: Overlay,
}

impl Scene {
    fn new(sections: usize, single_shots: usize) -> Self {
        let gpu = Gpu::cheap();
        let ours = Ours::new(Ours::builder(gpu));
        for asset in 0..single_shots {
            let name = format!("load asset {asset}");
            ours.profiler.cpu_single_shot(&name).end();
            ours.profiler.flush();
        }
        let builder = Overlay::builder(
            &ours.profiler,
            &gpu.instance,
            gpu.physical_device,
            &gpu.device,
            vk::Format::B8G8R8A8_SRGB,
            2,
        );
        // SAFETY: the cheap device takes any call that it has.
        let overlay = unsafe { builder.render_pass(vk::RenderPass::from_raw(1), 0).build() }
            .expect("the settings are valid");
        // So that the cheap device's short times fill the graph.
        overlay.set_budget(Duration::ZERO);
        let mut scene = Self {
            ours,
            tree: steady_tree(sections),
            overlay,
        };
        (0..WARM_UP_FRAMES).for_each(|_| _ = scene.frame());
        scene
    }

    /// Gives the time of the draw alone.
    fn frame(&mut self) -> f64 {
        self.ours.long_frame(&self.tree);
        // SAFETY: the cheap device takes any call that it has.
        nanos(&mut || unsafe { self.overlay.draw(self.ours.cmd, EXTENT) })
    }

    fn check(&self) {
        self.ours.assert_nothing_was_lost();
        let vertices = cheap::last_vertex_count();
        assert!(vertices > 6 * 1_000, "the panel is missing");
    }
}

/// The mean over a second at 60 frames a second, refreshes included.
pub fn mean_draw(sections: usize) {
    let mut scene = Scene::new(sections, 0);
    play(|_| {
        let start = Instant::now();
        let draw = |number: u32| {
            sleep((number * FRAME_TIME).saturating_sub(start.elapsed()));
            scene.frame()
        };
        (0..60).map(draw).sum::<f64>() / 60.0
    });
    scene.check();
}

/// A draw in which the digits are refreshed.
pub fn refresh(sections: usize, single_shots: usize) {
    let mut scene = Scene::new(sections, single_shots);
    let mut last_draw = Instant::now();
    play(|_| {
        sleep(LONGEST_REFRESH_PERIOD.saturating_sub(last_draw.elapsed()));
        (0..8).for_each(|_| scene.ours.long_frame(&scene.tree));
        let time = scene.frame();
        last_draw = Instant::now();
        time
    });
    scene.check();
}
