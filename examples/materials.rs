//! Materials compile on worker threads while the frame loop draws those that are ready.

mod common;

use std::io::{Write, stdout};
use std::process::ExitCode;
use std::thread;
use std::time::Duration;

use ash::vk;
use ash_profiler::Report;

use common::{
    Attachments, Binding, Bindings, Buffer, Commands, Context, Graphics, Image, Pipeline,
    ProfilerFlags, RenderPass, Result,
};

/// Each material's name, and the layers of its shader.
const MATERIALS: [(&str, u32); 4] = [
    ("chalk", 1),
    ("sandstone", 8),
    ("marble", 24),
    ("agate", 64),
];
const SIZE: vk::Extent2D = vk::Extent2D {
    width: 256,
    height: 256,
};
/// The frames from the start of one compile to the start of the next.
const FRAMES_APART: u32 = 5;
/// The frames to draw once every material is ready.
const FINAL_FRAMES: u32 = 30;

/// Compiles materials on worker threads, draws each offscreen, and prints what each costs.
#[derive(clap::Parser)]
struct Flags {
    #[command(flatten)]
    profiler: ProfilerFlags,
}

fn main() -> ExitCode {
    common::main(run)
}

fn run(flags: Flags) -> Result {
    let context = Context::headless(&flags.profiler)?;
    let Context { gpu, profiler, .. } = &context;
    let format = vk::Format::R8G8B8A8_UNORM;
    let image = Image::new(gpu, format, SIZE, vk::ImageUsageFlags::COLOR_ATTACHMENT)?;
    let pass = RenderPass::new(gpu, Attachments::color(format, vk::AttachmentLoadOp::CLEAR))?;
    let target = pass.framebuffer(&[*image.view], SIZE)?;
    let tint = Buffer::with_data(gpu, &[0.2_f32, 0.35, 0.5, 1.0])?;
    let bindings = Bindings::new(gpu, &[Binding::UniformBuffer(&tint)])?;

    // This goes through `Profiler::create_graphics_pipelines`, which times it under `name`.
    let compile = |(name, layers): (&'static str, u32)| -> Result<_> {
        let graphics = Graphics {
            vertex: shader!("fullscreen.vert"),
            fragment: Some(shader!("material.frag")),
            pass: &pass,
            bindings: &bindings,
            constants: &[layers],
        };
        Ok((name, Pipeline::graphics(profiler, name, graphics)?))
    };

    // Pixels a second, and shader invocations where the device can count them.
    let pixels = u64::from(SIZE.width * SIZE.height);
    let options = profiler
        .options()
        .items(pixels)
        .statistics(gpu.pipeline_statistics);

    let mut ready = Vec::new();
    let mut commands = Commands::new(gpu)?;
    thread::scope(|scope| -> Result {
        // One by one, as a level streams in: each compiles while those before it are drawn.
        let mut waiting = MATERIALS.into_iter();
        let mut compiling = Vec::new();
        let (mut frame, mut final_frames) = (0, 0);
        while final_frames < FINAL_FRAMES {
            if frame % FRAMES_APART == 0
                && let Some(material) = waiting.next()
            {
                compiling.push(scope.spawn(move || compile(material)));
            }
            // With nothing to draw yet, wait.
            let idle = ready.is_empty();
            for worker in compiling.extract_if(.., |worker| idle || worker.is_finished()) {
                ready.push(worker.join().expect("a worker panicked")?);
            }
            frame += 1;
            final_frames += u32::from(ready.len() == MATERIALS.len());

            let fence = profiler.wait_section("fence");
            commands.wait()?;
            fence.end();
            let cmd = commands.begin()?;
            // SAFETY: `cmd` is recording until after the guards drop, and is submitted once.
            unsafe {
                profiler.begin_frame(cmd);
                for (name, pipeline) in &ready {
                    let _material = options.section(cmd, name);
                    pass.record(cmd, &target, || {
                        pipeline.draw_fullscreen(cmd, &bindings, &())
                    });
                }
                profiler.end_frame_in(cmd);
            }
            commands.end()?;
            commands.submit()?;
        }
        Ok(())
    })?;
    print_costs(&context.finish()?)
}

/// The GPU time is the median, because some drivers finish compiling in the first draw.
fn print_costs(report: &Report) -> Result {
    let milliseconds = |time: Option<Duration>| {
        time.map_or("-".to_owned(), |time| {
            format!("{:.3} ms", time.as_secs_f64() * 1e3)
        })
    };
    writeln!(
        stdout(),
        "\n{:<12}{:>12}{:>12}",
        "material",
        "compile",
        "GPU median"
    )?;
    for (name, _) in MATERIALS {
        let compile = report
            .pipelines
            .slowest
            .iter()
            .find(|compile| compile.name == name);
        let compile = milliseconds(compile.map(|compile| compile.time));
        let gpu = report.section(&[name]).and_then(|section| section.gpu);
        let gpu = milliseconds(gpu.map(|gpu| gpu.p50));
        writeln!(stdout(), "{name:<12}{compile:>12}{gpu:>12}")?;
    }
    Ok(())
}
