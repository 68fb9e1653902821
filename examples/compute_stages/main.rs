//! An ultrasound beamformer, whose compute stages run only when new echoes arrive.
//!
//! The picture is displayed in every frame. In between its runs, the report and the overlay keep
//! each stage's last time, with its age.
//!
//! ```text
//! cargo run --release --example compute_stages --features overlay
//! ```

mod beamformer;
#[path = "../common/mod.rs"]
mod common;
mod phantom;
mod probe;

use std::process::ExitCode;

use ash::vk;

use beamformer::Beamformer;
use common::{
    App, Binding, Bindings, Buffer, Context, FRAMES_IN_FLIGHT, Frame, Gpu, Graphics, Image,
    LoopFlags, Owned, Pipeline, RenderPass, Result, linear_sampler,
};
use phantom::Phantom;

const FRAMES_PER_ACQUISITION: u64 = 8;
// So the GPU has finished with one acquisition before the next overwrites it.
const _: () = assert!(FRAMES_PER_ACQUISITION >= FRAMES_IN_FLIGHT as u64);

/// An ultrasound beamformer, whose compute stages run only when new echoes arrive
#[derive(clap::Parser)]
struct Flags {
    #[command(flatten)]
    frame_loop: LoopFlags,
}

struct Scanner {
    phantom: Phantom,
    beamformer: Beamformer,
    display: Pipeline,
    bindings: Bindings,
    _sampler: Owned<vk::Sampler>,
}

impl Scanner {
    fn new(context: &Context, pass: &RenderPass) -> Result<Self> {
        let Context { gpu, profiler, .. } = context;
        let phantom = {
            let _loading = profiler.cpu_single_shot("simulate tissue");
            Phantom::new()
        };
        let beamformer = Beamformer::new(gpu, profiler)?;
        let sampler = linear_sampler(gpu, None)?;
        let inputs = [
            Binding::Sampled(&beamformer.image, *sampler),
            Binding::UniformBuffer(&beamformer.extremes),
        ];
        let bindings = Bindings::new(gpu, &inputs)?;
        let graphics = Graphics {
            vertex: shader!("fullscreen.vert"),
            fragment: Some(shader!("ultrasound_display.frag")),
            pass,
            bindings: &bindings,
            constants: probe::SHADER_CONSTANTS,
        };
        let display = Pipeline::graphics(profiler, "display", graphics)?;
        Ok(Self {
            phantom,
            beamformer,
            display,
            bindings,
            _sampler: sampler,
        })
    }
}

impl App for Scanner {
    unsafe fn record(&mut self, frame: &Frame<'_>) -> Result {
        if frame.number.is_multiple_of(FRAMES_PER_ACQUISITION) {
            let acquiring = frame.profiler.cpu_section("acquire");
            let shots = self.phantom.acquire(&phantom::targets(frame.seconds));
            self.beamformer.shots.mapped().copy_from_slice(shots);
            acquiring.end();
            // SAFETY: the frame has begun, and no render pass has.
            unsafe { self.beamformer.record(frame.profiler, frame.cmd) };
        }
        Ok(())
    }

    unsafe fn display(&mut self, frame: &Frame<'_>) {
        let size = [frame.extent.width as f32, frame.extent.height as f32];
        // SAFETY: the pipeline was made for the screen's pass, and the bindings for its shader.
        unsafe {
            self.display
                .draw_fullscreen(frame.cmd, &self.bindings, &size)
        };
    }
}

fn main() -> ExitCode {
    common::main(|flags: Flags| {
        common::run("compute_stages", &flags.frame_loop, |context, pass, _| {
            Scanner::new(context, pass)
        })
    })
}
