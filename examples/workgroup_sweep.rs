//! An experiment tries a compute shader's workgroup sizes, and stops when it knows the best.

mod common;

use std::io::{Write, stdout};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use ash::vk;
use ash_profiler::ProfilerState;

use common::{
    Binding, Bindings, Buffer, Commands, Context, Pipeline, ProfilerFlags, Result, parse_seconds,
};

/// The first is the baseline, which the others are compared with.
const SIZES: [u32; 6] = [64, 8, 16, 32, 128, 256];
const USES_PER_SUBMIT: usize = 2 * SIZES.len();

/// Finds the fastest workgroup size for a compute shader, offscreen.
#[derive(clap::Parser)]
struct Flags {
    /// Sizes that differ by at most this percentage count as the same
    #[arg(long, value_name = "PERCENT", default_value_t = 5, value_parser = clap::value_parser!(u8).range(1..100))]
    margin: u8,
    /// Give up after S seconds
    #[arg(long, value_name = "S", default_value = "60", value_parser = parse_seconds, allow_negative_numbers = true)]
    seconds: Duration,
    #[command(flatten)]
    profiler: ProfilerFlags,
}

fn main() -> ExitCode {
    common::main(run)
}

fn run(flags: Flags) -> Result {
    let context = Context::headless(&flags.profiler)?;
    let Context { gpu, profiler, .. } = &context;
    // A driver that runs on the CPU is hundreds of times slower than a GPU.
    let is_software = gpu.properties.device_type == vk::PhysicalDeviceType::CPU;
    let values: u32 = if is_software { 1 << 11 } else { 1 << 18 };
    let source = Buffer::with_data(gpu, &vec![1_f32; values as usize])?;
    let target = Buffer::with_data(gpu, &vec![0_f32; values as usize])?;
    let buffers = [&source, &target].map(Binding::StorageBuffer);
    let bindings = Bindings::new(gpu, &buffers)?;

    let limits = &gpu.properties.limits;
    let largest = limits.max_compute_work_group_size[0];
    let largest = largest.min(limits.max_compute_work_group_invocations);
    let sizes = Vec::from_iter(SIZES.into_iter().filter(|&size| size <= largest));
    let names = Vec::from_iter(sizes.iter().map(u32::to_string));
    let mut pipelines = Vec::new();
    for (&size, name) in sizes.iter().zip(&names) {
        let shader = shader!("smooth.comp");
        let pipeline = Pipeline::compute(profiler, name, shader, &bindings, &[size])?;
        pipelines.push(pipeline);
    }
    let smooth = |cmd, variant: usize| {
        let groups = [values / sizes[variant], 1, 1];
        // SAFETY: it is only given buffers that are recording, outside a render pass.
        unsafe { pipelines[variant].dispatch(cmd, &bindings, &(), groups) };
    };
    // Some drivers finish compiling at the first dispatch.
    gpu.run_once(|cmd| (0..sizes.len()).for_each(|variant| smooth(cmd, variant)))?;

    let variants = Vec::from_iter(names.iter().map(String::as_str));
    let sweep = profiler
        .experiment("workgroup size", &variants)
        .same_within(f64::from(flags.margin) / 100.0);

    let (mut commands, start) = (Commands::new(gpu)?, Instant::now());
    let outcome = loop {
        let cmd = commands.begin()?;
        for _ in 0..USES_PER_SUBMIT {
            // SAFETY: `cmd` is recording until after the guard drops, and is submitted once.
            let (_section, variant) = unsafe { sweep.single_shot(cmd) };
            smooth(cmd, variant);
        }
        commands.end()?;
        commands.submit()?;
        commands.wait()?;
        profiler.flush();

        // Looking after every submit is fine: the error rate holds over all looks together.
        let report = profiler.report();
        let result = report.experiment("workgroup size");
        if report.state != ProfilerState::Enabled {
            break "Nothing was measured";
        } else if result.is_some_and(|result| result.decided) {
            break "Decided";
        } else if start.elapsed() > flags.seconds {
            break "Still undecided";
        }
    };
    let seconds = start.elapsed().as_secs_f64();
    context.finish()?;
    Ok(writeln!(stdout(), "\n{outcome} after {seconds:.1} s.")?)
}
