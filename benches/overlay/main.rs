//! The CPU time of `Overlay::draw` on a null device, refreshes of the digits included.
//!
//! The overlay refreshes by the clock, so the frames here come at a real 60 a second. That also
//! lets the caches go cold in between, as a renderer's own work would.

mod drawing_device;
#[allow(dead_code, reason = "the overhead benchmark uses the rest")]
#[path = "../support/mod.rs"]
mod support;

use std::thread::sleep;
use std::time::{Duration, Instant};

use ash::vk::{self, Handle};
use ash_profiler::Overlay;

use support::null_device::NullDevice;
use support::ours::Ours;
use support::workload::steady_tree;

const FRAME_TIME: Duration = Duration::from_nanos(1_000_000_000 / 60);
const FRAMES: u32 = 300;
/// High enough for 50 rows.
const EXTENT: vk::Extent2D = vk::Extent2D {
    width: 1920,
    height: 1080,
};

/// The time of each frame's draw, from shortest to longest.
fn measure(null: &NullDevice, sections: usize) -> Vec<Duration> {
    let mut ours = Ours::new(null.profiler());
    let tree = steady_tree(sections);
    let format = vk::Format::B8G8R8A8_SRGB;
    let builder = Overlay::builder(
        &ours.profiler,
        &null.instance,
        null.physical_device,
        &null.device,
        format,
        2,
    );
    // SAFETY: the null device takes any call that it has.
    let overlay = unsafe { builder.render_pass(vk::RenderPass::from_raw(1), 0).build() }
        .expect("the settings are valid");
    // So that the null device's short times fill the graph.
    overlay.set_budget(Duration::ZERO);

    let mut frame = || {
        ours.frame(&tree);
        let start = Instant::now();
        // SAFETY: the null device takes any call that it has.
        unsafe { overlay.draw(ours.cmd, EXTENT) };
        start.elapsed()
    };
    // Enough to fill the window and the graph.
    for _ in 0..200 {
        frame();
    }
    let start = Instant::now();
    let mut times: Vec<_> = (0..FRAMES)
        .map(|number| {
            sleep((start + number * FRAME_TIME).saturating_duration_since(Instant::now()));
            frame()
        })
        .collect();
    ours.assert_nothing_was_lost();
    assert!(
        drawing_device::last_vertex_count() > 6 * 1_000,
        "the panel is missing"
    );
    times.sort();
    times
}

fn main() {
    let null = NullDevice::with(drawing_device::find);
    println!("Overlay::draw at 60 frames a second (target: a mean under 100 µs for 50 sections)");
    println!(
        "{:>8} {:>10} {:>10} {:>10}",
        "sections", "mean", "median", "p99"
    );
    for sections in [50, 5_000] {
        let times = measure(&null, sections);
        let mean = times.iter().sum::<Duration>() / FRAMES;
        let [median, p99] = [50, 99].map(|percent| times[times.len() * percent / 100]);
        println!("{sections:>8} {mean:>10.1?} {median:>10.1?} {p99:>10.1?}");
    }
}
