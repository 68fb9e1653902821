//! Worker threads record secondary command buffers, and their sections join one tree.

mod common;

use std::process::ExitCode;
use std::thread;

use ash_profiler::{Profiler, SectionId};

use common::{Commands, Context, FRAMES_IN_FLIGHT, ProfilerFlags, Result, Workload};

/// Records each frame on several threads, offscreen.
#[derive(clap::Parser)]
struct Flags {
    /// Record on N threads
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u32).range(1..=256))]
    threads: u32,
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
    let mut slots = Vec::new();
    for _ in 0..FRAMES_IN_FLIGHT {
        let secondaries: Result<Vec<_>> = (0..flags.threads)
            .map(|_| Commands::secondary(gpu))
            .collect();
        slots.push((Commands::new(gpu)?, secondaries?));
    }

    for frame in 0..flags.frames {
        let (primary, secondaries) = &mut slots[frame as usize % FRAMES_IN_FLIGHT];
        let fence = profiler.wait_section("fence");
        primary.wait()?;
        fence.end();
        let cmd = primary.begin()?;
        // SAFETY: `cmd` is recording until after the section ends, and is submitted once.
        let jobs = unsafe {
            profiler.begin_frame(cmd);
            // Between submits, the validation layer doesn't see the secondaries' own barriers.
            gpu.barrier(cmd);
            profiler.section(cmd, "jobs")
        };
        // A guard stays on its thread. Its id is what travels.
        let (parent, workload) = (jobs.id(), &workload);
        thread::scope(|scope| {
            let workers: Vec<_> = (0..)
                .zip(secondaries.iter_mut())
                .map(|(job, commands)| {
                    scope.spawn(move || record_job(profiler, parent, workload, job, commands))
                })
                .collect();
            workers
                .into_iter()
                .try_for_each(|worker| worker.join().expect("a worker panicked"))
        })?;
        let recorded: Vec<_> = secondaries.iter().map(|commands| commands.cmd).collect();
        // SAFETY: `cmd` is recording, and the workers have ended their buffers.
        unsafe { gpu.device.cmd_execute_commands(cmd, &recorded) };
        jobs.end();
        // SAFETY: `cmd` is recording, outside a render pass.
        unsafe { profiler.end_frame_in(cmd) };
        primary.end()?;
        primary.submit()?;
        context.print_each_second()?;
    }
    context.finish().map(drop)
}

fn record_job(
    profiler: &Profiler,
    parent: SectionId,
    workload: &Workload,
    job: u32,
    commands: &mut Commands,
) -> Result {
    let cmd = commands.begin()?;
    // SAFETY: `cmd` is recording until after the guards drop, and runs once, inside its parent.
    unsafe {
        // Only the outermost section on a thread needs to name its parent.
        let _job = profiler
            .options()
            .parent(parent)
            .section(cmd, &format!("job {job}"));
        profiler.scope(cmd, "cull", || workload.record(cmd, 1));
        profiler.scope(cmd, "skin", || workload.record(cmd, 2));
    }
    commands.end()
}
