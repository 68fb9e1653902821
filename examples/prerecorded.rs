//! Command buffers that are recorded once and submitted many times give one sample a submit.

mod common;

use std::process::ExitCode;

use common::{Commands, Context, FRAMES_IN_FLIGHT, ProfilerFlags, Result, Workload};

/// Submits the same command buffers again and again, offscreen.
#[derive(clap::Parser)]
struct Flags {
    /// Stop after N frames
    #[arg(long, value_name = "N", default_value_t = 120, value_parser = clap::value_parser!(u64).range(1..))]
    frames: u64,
    #[command(flatten)]
    profiler: ProfilerFlags,
}

fn main() -> ExitCode {
    common::main(run)
}

fn run(flags: Flags) -> Result {
    let context = Context::headless(&flags.profiler)?;
    let Context { gpu, profiler, .. } = &context;
    let workload = Workload::new(gpu, profiler)?;

    // One buffer for each frame in flight, as a renderer has one for each swapchain image.
    let mut slots = Vec::new();
    for _ in 0..FRAMES_IN_FLIGHT {
        let mut commands = Commands::new(gpu)?;
        let cmd = commands.begin()?;
        // SAFETY: `cmd` is recording until after the guards drop, and the loop below announces
        // each of its submits.
        let prerecorded = unsafe {
            let (_step, prerecorded) = profiler
                .options()
                .expect_sections(2)
                .prerecorded(cmd, "step");
            let mut stage = profiler.section(cmd, "forces");
            workload.record(cmd, 4);
            stage.next("integrate");
            workload.record(cmd, 1);
            prerecorded
        };
        commands.end()?;
        slots.push((commands, prerecorded));
    }

    for frame in 0..flags.frames {
        let (commands, prerecorded) = &mut slots[frame as usize % FRAMES_IN_FLIGHT];
        let fence = profiler.wait_section("fence");
        commands.wait()?;
        fence.end();
        // This takes the place of `begin_frame`, as there is no other buffer to give to it.
        // SAFETY: the buffer's previous submit has completed.
        unsafe { prerecorded.before_submit() };
        profiler.end_frame();
        commands.submit()?;
        context.print_each_second()?;
    }
    context.finish().map(drop)
}
