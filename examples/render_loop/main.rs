//! An animated scene whose passes are timed, with the averaged tree printed each second.
//!
//! This file is the shape of the frame. The profiler's `begin_frame` and `end_frame` are in
//! `../common/frame_loop.rs`.

mod bloom;
#[path = "../common/mod.rs"]
mod common;
mod island;
mod scene;

use std::num::NonZeroU64;
use std::process::ExitCode;

use ash::vk;

use bloom::Bloom;
use common::{App, Context, Frame, LoopFlags, RenderPass, Result};
use island::Island;
use scene::{CASCADES, Camera, Scene};

/// The clouds drift so slowly that the sky needs repainting only once in this many frames.
const SKY_PERIOD: u64 = 8;
const GREEN: [u8; 3] = [0, 158, 115];

/// An animated scene, profiled. Escape quits, and O toggles the overlay.
#[derive(clap::Parser)]
struct Flags {
    #[command(flatten)]
    run: LoopFlags,
    /// Compile a new pipeline variant on the render thread every N frames
    #[arg(long, value_name = "N")]
    compile_every: Option<NonZeroU64>,
    /// Draw this many of the pillars into the shadows twice: a slowdown for `compare` to find
    #[arg(long, value_name = "PILLARS", default_value_t = 0)]
    extra_shadows: u32,
}

struct RenderLoop {
    island: Island,
    scene: Scene,
    bloom: Bloom,
    compile_every: Option<NonZeroU64>,
    extra_shadows: u32,
}

fn main() -> ExitCode {
    common::main(
        |Flags {
             run,
             compile_every,
             extra_shadows,
         }| {
            common::run(
                "render_loop",
                &run,
                |context, screen: &RenderPass, extent| {
                    let _loading = context.profiler.cpu_single_shot("load");
                    let island = Island::upload(context)?;
                    let scene = Scene::new(context, &island, extent)?;
                    let bloom = Bloom::new(context, screen, scene.picture())?;
                    Ok(RenderLoop {
                        island,
                        scene,
                        bloom,
                        compile_every,
                        extra_shadows,
                    })
                },
            )
        },
    )
}

impl App for RenderLoop {
    fn resize(&mut self, context: &Context, extent: vk::Extent2D) -> Result {
        self.scene.resize(&self.island, extent)?;
        self.bloom.resize(&context.gpu, self.scene.picture())
    }

    unsafe fn record(&mut self, frame: &Frame<'_>) -> Result {
        let Self {
            island,
            scene,
            bloom,
            compile_every,
            extra_shadows,
        } = self;
        let &Frame {
            profiler,
            cmd,
            number,
            seconds,
            ..
        } = frame;

        let update = profiler.cpu_section("update");
        let camera = Camera::at(seconds, frame.extent);
        if let Some(period) = *compile_every
            && (number + 1) % period == 0
        {
            let _variant = profiler.cpu_section("new variant");
            scene.compile_variant(profiler, ((number + 1) / period) as u32)?;
        }
        scene.hold_variant(frame.slot);
        update.end();

        // Each pass starts with a barrier, inside its section, so none overlaps the one before.
        // Where a renderer has no such barrier, `profiler.options().isolated(true)` adds one.
        // SAFETY: `cmd` is recording, outside a render pass wherever a section begins or ends, and
        // every guard drops before this function returns.
        unsafe {
            // Passes that follow each other share a timestamp, through `next`.
            let mut pass = profiler.section(cmd, "animate");
            island.animate(cmd, seconds);
            if number % SKY_PERIOD == 0 {
                pass.next("sky");
                scene.paint_sky(cmd, seconds);
            }
            pass.next("shadows");
            for cascade in 0..CASCADES {
                let _cascade = profiler.section(cmd, &format!("cascade {cascade}"));
                scene.draw_shadows(cmd, island, cascade, *extra_shadows);
            }
            pass.next("scene");
            let mut view = profiler.section(cmd, "reflection");
            scene.draw_reflection(cmd, island, camera);
            view.next("main view");
            scene.draw_main_view(cmd, island, camera);
            view.end();
            // A section's colour comes from its name, unless it is given one.
            profiler.options().color(GREEN).next(&mut pass, "bloom");
            let mut step = profiler.section(cmd, "extract");
            bloom.extract(cmd);
            step.next("blur");
            let mut direction = profiler.section(cmd, "horizontal");
            bloom.blur_horizontally(cmd);
            direction.next("vertical");
            bloom.blur_vertically(cmd);
        }
        Ok(())
    }

    unsafe fn display(&mut self, frame: &Frame<'_>) {
        // SAFETY: `display` is called inside the screen's render pass.
        unsafe { self.bloom.tone_map(frame.cmd) };
    }
}
