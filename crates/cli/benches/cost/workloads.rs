//! Programs on the real driver, each in a process of its own and under any layer or none.

use std::process::Command;

use ash::vk::{self, CommandBufferUsageFlags as Usage};
use ash_profiler::Profiler;
use libc::{CLOCK_MONOTONIC as WALL, CLOCK_THREAD_CPUTIME_ID as THREAD};
use testkit::real::{Cmd, Gpu, Scene, Setup};

use crate::turns::{answer, time_each};

/// A round gives the CPU time of one on the program's thread.
pub const CALLS: [&str; 12] = [
    "a buffer's begin and end",
    "a submit",
    "a wait for a fence",
    "a label",
    "a dispatch, with its barrier and binds",
    "a copy",
    "a barrier",
    "a render pass",
    "a draw",
    "a queue label",
    "a pipeline",
    "an allocation",
];
/// A round gives the time of one step.
pub const PROGRAMS: [&str; 3] = [
    "20 tiny dispatches",
    "4 passes and 4 dispatches, with labels",
    "50 submits of a tiny dispatch",
];
/// The first program, with the timestamps that the layer would write.
pub const BY_HAND: &str = "by hand";
/// Frames of 100 tiny dispatches, timed in these ways.
pub const SIBLINGS: [&str; 4] = ["bare", "pairs", "sections", "next"];
/// A round gives the megabytes at the process's peak.
pub const BUFFERS: &str = "20,000 small buffers";

/// As many as make `--every 20` time some in each round.
const STEPS: usize = 40;

/// The words that serve a workload.
pub fn words(name: &str) -> [String; 3] {
    let program = std::env::current_exe().unwrap();
    [program.to_str().unwrap(), "--serve", name].map(String::from)
}

pub fn command(name: &str) -> Command {
    let [program, arguments @ ..] = words(name);
    let mut command = Command::new(program);
    command.args(arguments);
    command
}

pub fn open_gpu(layers: &[&std::ffi::CStr]) -> Gpu {
    Gpu::with(Setup {
        layers,
        ..Setup::default()
    })
}

pub fn serve(name: &str) {
    if let Some(shape) = name.strip_prefix(crate::commands::INPUT) {
        return crate::commands::write_input(shape);
    }
    if name == crate::counting::WORKLOAD {
        return crate::counting::be_the_program();
    }
    let gpu = open_gpu(&[]);
    let scene = Scene::new(&gpu);
    // The layer starts its thread at the first submit.
    gpu.run(&[scene.primary().dispatch(1).finish()]);
    match name {
        BUFFERS => small_buffers(&scene),
        _ if CALLS.contains(&name) => calls(&scene, name),
        _ if SIBLINGS.contains(&name) => siblings(&scene, name),
        _ => program(&scene, name),
    }
}

fn buffers(scene: &Scene<'_>, count: usize) -> Vec<vk::CommandBuffer> {
    Vec::from_iter((0..count).map(|_| scene.gpu.allocate(vk::CommandBufferLevel::PRIMARY)))
}

fn begin<'a>(scene: &'a Scene<'_>, buffer: vk::CommandBuffer) -> Cmd<'a> {
    scene.record_into(buffer, Usage::ONE_TIME_SUBMIT, None)
}

fn fill(cmd: Cmd<'_>) -> Cmd<'_> {
    // SAFETY: it is recording, outside a pass.
    unsafe { (cmd.device).cmd_fill_buffer(cmd.raw, cmd.scene.buffer, 0, 4, 7) };
    cmd
}

/// Submits each buffer alone, and the last with the fence.
fn submit_one_of(gpu: &Gpu, buffers: &[vk::CommandBuffer], index: usize) {
    let batch = vk::SubmitInfo::default().command_buffers(&buffers[index..=index]);
    let fence = (index + 1 == buffers.len()).then_some(gpu.fence);
    gpu.submit(&[batch], fence.unwrap_or_default());
}

fn calls(scene: &Scene<'_>, name: &str) {
    const COUNT: usize = 200;
    let (gpu, device) = (scene.gpu, &scene.gpu.device);
    let (target, buffer) = (scene.target(1, false), buffers(scene, 1)[0]);
    let small = Vec::from_iter((0..COUNT).map(|_| fill(scene.primary()).finish()));
    let each = |call: &dyn Fn()| time_each(THREAD, COUNT, |_| call());
    let recorded = |command: &dyn Fn(Cmd<'_>) -> Cmd<'_>| {
        let cmd = begin(scene, buffer);
        let time = each(&|| _ = command(cmd));
        cmd.finish();
        time
    };
    let [
        ends,
        submit,
        wait,
        label,
        dispatch,
        copy,
        barrier,
        pass,
        draw,
        queue_label,
        pipeline,
        _,
    ] = CALLS;
    answer(|| match name {
        _ if name == ends => each(&|| _ = begin(scene, buffer).finish()),
        _ if name == submit => {
            let time = time_each(THREAD, COUNT, |index| submit_one_of(gpu, &small, index));
            gpu.wait();
            time
        }
        _ if name == wait => {
            gpu.submit(&[], gpu.fence);
            // SAFETY: the fence has been submitted.
            let wait = || unsafe { device.wait_for_fences(&[gpu.fence], true, u64::MAX) }.unwrap();
            wait();
            let time = each(&wait);
            gpu.wait();
            time
        }
        _ if name == label => recorded(&|cmd| cmd.label("render pass").end_label()),
        _ if name == dispatch => recorded(&|cmd| cmd.dispatch(1)),
        _ if name == copy => recorded(&fill),
        _ if name == barrier => recorded(&|cmd| cmd.barrier()),
        _ if name == pass => {
            recorded(&|cmd| cmd.pass(&target, Default::default()).end_pass(&target))
        }
        _ if name == draw => {
            let cmd = begin(scene, buffer).pass(&target, Default::default());
            let time = each(&|| _ = cmd.draw(&target));
            cmd.end_pass(&target).finish();
            time
        }
        _ if name == queue_label => each(&|| gpu.queue_label(c"step", || {})),
        _ if name == pipeline => time_each(THREAD, 2, |_| _ = scene.compute_pipeline()),
        // SAFETY: the memory is never used.
        _ => each(&|| unsafe {
            let info = vk::MemoryAllocateInfo::default().allocation_size(4096);
            device.free_memory(device.allocate_memory(&info, None).unwrap(), None);
        }),
    });
}

/// Timestamps as a program would write them itself.
struct Timestamps<'a> {
    cmd: Cmd<'a>,
    pool: vk::QueryPool,
    written: u32,
}

impl<'a> Timestamps<'a> {
    fn pool(gpu: &Gpu) -> vk::QueryPool {
        let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP);
        // SAFETY: the info is valid.
        let pool = unsafe { gpu.device.create_query_pool(&info.query_count(200), None) };
        gpu.own(pool, ash::Device::destroy_query_pool)
    }

    fn reset(cmd: Cmd<'a>, pool: vk::QueryPool, count: u32) -> Self {
        // SAFETY: it is recording, outside a pass.
        unsafe { cmd.device.cmd_reset_query_pool(cmd.raw, pool, 0, count) };
        Self {
            cmd,
            pool,
            written: 0,
        }
    }

    fn write(&mut self) {
        let (Self { cmd, pool, written }, stage) = (self, vk::PipelineStageFlags::BOTTOM_OF_PIPE);
        // SAFETY: it is recording, and has reset the query.
        unsafe { (cmd.device).cmd_write_timestamp(cmd.raw, stage, *pool, *written) };
        *written += 1;
    }
}

fn program(scene: &Scene<'_>, name: &str) {
    let (gpu, target) = (scene.gpu, scene.target(1, false));
    let (buffers, pool) = (buffers(scene, 50), Timestamps::pool(gpu));
    let step = |_| {
        if name == PROGRAMS[2] {
            for (index, &buffer) in buffers.iter().enumerate() {
                begin(scene, buffer).dispatch(1).finish();
                submit_one_of(gpu, &buffers, index);
            }
            return gpu.wait();
        }
        let cmd = begin(scene, buffers[0]);
        if name == PROGRAMS[1] {
            for step in 0..4 {
                cmd.label(format!("compute {step}"))
                    .dispatch(2000)
                    .end_label();
                cmd.label(format!("draw {step}")).paint(&target).end_label();
            }
        } else {
            let mut by_hand = (name == BY_HAND).then(|| Timestamps::reset(cmd, pool, 21));
            for _ in 0..20 {
                by_hand.iter_mut().for_each(Timestamps::write);
                cmd.dispatch(1);
            }
            by_hand.iter_mut().for_each(Timestamps::write);
        }
        gpu.run(&[cmd.finish()]);
    };
    answer(|| time_each(WALL, STEPS, step));
}

fn siblings(scene: &Scene<'_>, name: &str) {
    let (gpu, buffer, pool) = (scene.gpu, buffers(scene, 1)[0], Timestamps::pool(scene.gpu));
    let names = Vec::from_iter((0..100).map(|index| format!("render pass {index:04}")));
    let builder = Profiler::builder(
        &gpu.entry,
        &gpu.instance,
        gpu.physical_device,
        &gpu.device,
        0,
    );
    // SAFETY: no flag promises anything, and it is destroyed below.
    let profiler = unsafe { builder.build() }.unwrap();
    // SAFETY: the buffer is recording outside a pass, and each guard drops before it ends.
    let frame = |_| unsafe {
        let cmd = begin(scene, buffer);
        match name {
            "bare" => names.iter().for_each(|_| _ = cmd.dispatch(1)),
            "pairs" => {
                let mut by_hand = Timestamps::reset(cmd, pool, 200);
                for _ in &names {
                    by_hand.write();
                    cmd.dispatch(1);
                    by_hand.write();
                }
            }
            _ => {
                profiler.begin_frame(buffer);
                let mut section = None::<ash_profiler::Section>;
                for text in &names {
                    match &mut section {
                        Some(section) if name == "next" => section.next(text),
                        _ => {
                            drop(section.take());
                            section = Some(profiler.section(buffer, text));
                        }
                    }
                    cmd.dispatch(1);
                }
                drop(section);
                profiler.end_frame();
            }
        }
        gpu.run(&[cmd.finish()]);
        if name == "pairs" {
            let flags = vk::QueryResultFlags::TYPE_64;
            _ = (gpu.device).get_query_pool_results(pool, 0, &mut [0_u64; 200], flags);
        }
    };
    answer(|| time_each(WALL, 4, frame));
    assert_eq!(profiler.report().lost, []);
    // SAFETY: each frame has been waited for.
    unsafe { profiler.destroy() };
}

fn small_buffers(scene: &Scene<'_>) {
    let buffers = buffers(scene, 20_000);
    answer(|| {
        for _ in 0..6 {
            for &buffer in &buffers {
                fill(scene.record_into(buffer, Usage::empty(), None)).finish();
            }
            scene.gpu.run(&buffers);
        }
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
        let kilobytes = peak.and_then(|line| line.split_whitespace().next()?.parse::<f64>().ok());
        kilobytes.unwrap() / 1e3
    });
}
