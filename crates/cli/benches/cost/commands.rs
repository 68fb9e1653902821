//! Each subcommand and export, on recordings of the layer that are small, long and wide.

use std::ffi::CString;
use std::process::{Command, Stdio};

use ash::vk;
use testkit::fake::{self, Fake, Family};
use testkit::simulated::Config;

use crate::{Bench, heading, in_process, line, workloads};

/// A workload of this name, and then a shape, is the program of an input.
pub const INPUT: &str = "input ";

const SHADER: &[u8] = include_bytes!("../../shaders/spv/work.comp.spv");

/// Each with its frames, and the labels in one. A label holds a dispatch, so it makes two sections.
const SHAPES: [(&str, usize, usize); 3] = [
    ("small", 300, 10),
    ("long", 20_000, 50),
    ("wide", 20, 30_000),
];

/// Lines for the shell. `top` follows its file until it gets a key, which needs a terminal.
const LINES: [(&str, &str); 11] = [
    ("show", "$BINARY show $FILE"),
    ("show --all", "$BINARY show --all $FILE"),
    ("show --json", "$BINARY show --json $FILE"),
    ("check", "$BINARY check $FILE --budget '*:max<1s'"),
    ("shader", "$BINARY shader $FILE"),
    ("export .csv", "$BINARY export $FILE out.csv"),
    ("export .html", "$BINARY export $FILE out.html"),
    ("export .pftrace", "$BINARY export $FILE out.pftrace"),
    ("export .json", "$BINARY export $FILE out.json"),
    ("compare", "$BINARY compare --old $FILE --new $FILE"),
    (
        "top",
        "(sleep 1; echo q) | script -qec '$BINARY top $FILE' /dev/null",
    ),
];
/// These have no input.
const ALONE: [(&str, &str); 4] = [
    (
        "run, around a program of one frame",
        "$BINARY run -q -o one.ashprof -- $PROGRAM --serve 'input one'",
    ),
    ("run --print-env", "$BINARY run --print-env ."),
    ("doctor", "$BINARY doctor || true"),
    ("completions", "$BINARY completions bash"),
];

/// The program, with the layer on a driver that does next to nothing.
pub fn write_input(shape: &str) {
    let found = SHAPES.into_iter().find(|it| it.0 == shape);
    let (_, frames, labels) = found.unwrap_or(("", 1, 1));
    let names = (0..labels).map(|index| CString::new(format!("render pass {index}")).unwrap());
    let (names, mut random) = (Vec::from_iter(names), fastrand::Rng::with_seed(1));
    let gpu = Fake::on(
        Config {
            cheap: true,
            ..fake::config()
        },
        fake::layer(),
        Default::default(),
    );
    let (queue, pool) = (
        gpu.queue(Family::Graphics, 0),
        gpu.pool(Family::Graphics, Default::default()),
    );
    let code = ash::util::read_spv(&mut std::io::Cursor::new(SHADER)).unwrap();
    // SAFETY: the infos are valid enough for this driver.
    let pipeline = unsafe {
        let info = vk::ShaderModuleCreateInfo::default().code(&code);
        let module = gpu.device.create_shader_module(&info, None).unwrap();
        let stage =
            vk::PipelineShaderStageCreateInfo::default().stage(vk::ShaderStageFlags::COMPUTE);
        let info =
            vk::ComputePipelineCreateInfo::default().stage(stage.module(module).name(c"main"));
        (gpu.device
            .create_compute_pipelines(Default::default(), &[info], None))
        .unwrap()[0]
    };
    for _ in 0..frames {
        let cmd = gpu.record(pool, vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT, |cmd| {
            // SAFETY: it is recording.
            unsafe {
                (gpu.device).cmd_bind_pipeline(cmd, vk::PipelineBindPoint::COMPUTE, pipeline)
            };
            for name in &names {
                let (now, _) = testkit::simulated::cheap::clock();
                testkit::simulated::cheap::set_clock(now, random.u64(1..40));
                gpu.label(cmd, name);
                gpu.dispatch(cmd, 1);
                gpu.end_label(cmd);
            }
        });
        gpu.submit(queue, &[cmd]);
        gpu.present(queue);
        // SAFETY: the driver has run it.
        unsafe { gpu.device.free_command_buffers(pool, &[cmd]) };
    }
}

/// Gives the line's CPU time in milliseconds and its peak memory in megabytes, unless it fails.
fn cost_of(bench: &Bench, line: &str, file: &str) -> Option<[f64; 2]> {
    let mut shell = Command::new("sh");
    shell.args(["-c", line]).current_dir(&bench.folder);
    shell.env("BINARY", std::path::absolute(&bench.args.binary).unwrap());
    shell
        .env("PROGRAM", &workloads::words("")[0])
        .env("FILE", file);
    let child = shell.stdout(Stdio::null()).stderr(Stdio::null()).spawn();
    // SAFETY: all zeros is a valid `rusage`, and the call writes only that and the status.
    let (status, usage) = unsafe {
        let (mut status, mut usage) = (0, std::mem::zeroed::<libc::rusage>());
        libc::wait4(child.unwrap().id() as i32, &mut status, 0, &mut usage);
        (status, usage)
    };
    let millis = |time: libc::timeval| time.tv_sec as f64 * 1e3 + time.tv_usec as f64 / 1e3;
    let time = millis(usage.ru_utime) + millis(usage.ru_stime);
    (status == 0).then_some([time, usage.ru_maxrss as f64 / 1e3])
}

pub fn measure(bench: &Bench) {
    in_process::offer_the_layer(bench);
    for (shape, frames, labels) in SHAPES {
        let file = format!("{shape}.ashprof");
        let record = format!("$BINARY run -q -o $FILE -- $PROGRAM --serve '{INPUT}{shape}'");
        cost_of(bench, &record, &file).expect("the input can't be recorded");
        let title = format!("{frames} frames of {} sections", 2 * labels);
        heading(&title, ["CPU, ms", "/ show", "peak, MB"]);
        let mut show = None;
        for (name, command) in LINES {
            let Some([time, memory]) = cost_of(bench, command, &file) else {
                line(name, ["failed"]);
                continue;
            };
            let ratio = time / *show.get_or_insert(time);
            line(
                name,
                [
                    format!("{time:.0}"),
                    format!("{ratio:.1}"),
                    format!("{memory:.0}"),
                ],
            );
        }
    }
    heading("without a recording", ["CPU, ms", "peak, MB"]);
    for (name, command) in ALONE {
        match cost_of(bench, command, "") {
            Some(cost) => line(name, cost.map(|it| format!("{it:.0}"))),
            None => line(name, ["failed"]),
        }
    }
}
