//! Costs of the layer that are too small to tell from one process to another.

use std::ffi::CString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use ash::vk;
use ash_profiler::{Profiler, Recording, RecordingSink};
use libc::{CLOCK_PROCESS_CPUTIME_ID as PROCESS, CLOCK_THREAD_CPUTIME_ID as THREAD};
use testkit::fake::{self, Fake, Family};
use testkit::real::{OURS, Scene};
use testkit::simulated::{Config, get_proc_addr};

use crate::layer::{MESA_OVERLAY, is_installed};
use crate::turns::{Rounds, clock};
use crate::workloads::open_gpu;
use crate::{Bench, ratio_heading, ratio_row};

const SECTIONS: usize = 1000;
const ROUNDS: usize = 15;

pub fn measure(bench: &Bench) {
    let folder = offer_the_layer(bench);
    ratio_heading("on the null device / a section of the library");
    sections(&folder);
    if is_installed(MESA_OVERLAY) {
        draws(bench.args.seconds);
    }
    // A figure is worth nothing if sections were dropped to get it.
    for file in std::fs::read_dir(folder).unwrap().flatten() {
        let report = Recording::open(file.path()).unwrap().run_report();
        assert_eq!(report.unwrap().lost, []);
    }
}

/// Lets an instance ask for the layer by name, and the null device load it. Gives the folder of
/// their recordings.
pub fn offer_the_layer(bench: &Bench) -> PathBuf {
    let (folder, mut print) = (
        bench.folder.path().join("own"),
        Command::new(&bench.args.binary),
    );
    let line = print.args(["run", "--print-env"]).arg(&folder).output();
    for word in shlex::split(str::from_utf8(&line.unwrap().stdout).unwrap()).unwrap() {
        let (name, value) = word.split_once('=').unwrap();
        let mut libraries = std::env::split_paths(value).map(|it| it.join(env!("LAYER_NAME")));
        // SAFETY: no other thread reads the environment meanwhile.
        unsafe {
            if name != "VK_INSTANCE_LAYERS" {
                std::env::set_var(name, value);
            }
            if let Some(library) = libraries.find(|it| it.exists()) {
                std::env::set_var(fake::LAYER_PATH, library);
            }
        }
    }
    folder
}

/// The CPU time that `work` takes on this thread, and on all, including what it leaves them to do.
fn cpu_time(work: &mut dyn FnMut()) -> [f64; 2] {
    let (all, own) = (clock(PROCESS), clock(THREAD));
    work();
    let own = clock(THREAD) - own;
    std::thread::sleep(Duration::from_millis(60));
    [own, clock(PROCESS) - all]
}

/// Runs them in turn, and gives what the best round of each adds to the best of the first.
fn race<const N: usize>(units: usize, mut contestants: [&mut dyn FnMut(); N]) -> [[f64; 2]; N] {
    let mut best = [[f64::INFINITY; 2]; N];
    for round in 0..ROUNDS {
        for (contestant, best) in contestants.iter_mut().zip(&mut best) {
            let times = cpu_time(*contestant);
            // The first rounds have less history to keep.
            if round >= 3 {
                *best = [0, 1].map(|index| best[index].min(times[index]));
            }
        }
    }
    best.map(|times| [0, 1].map(|index| (times[index] - best[0][index]) / units as f64))
}

/// On a driver that does next to nothing. Inside a pass the layer can share no timestamp.
fn sections(folder: &Path) {
    const FRAMES: usize = 50;
    let names = Vec::from_iter((0..SECTIONS).map(|index| format!("render pass {index:04}")));
    let labels = Vec::from_iter(names.iter().map(|name| CString::new(&**name).unwrap()));
    let [bare, layered] = [get_proc_addr, fake::layer()].map(|top| {
        let config = Config {
            cheap: true,
            host_query_reset: true,
            ..fake::config()
        };
        Fake::on(config, top, Default::default())
    });
    let profiler = || {
        let builder = Profiler::builder(
            &bare.entry,
            &bare.instance,
            bare.physical_device,
            &bare.device,
            0,
        );
        // SAFETY: the driver has both, and outlives the profilers' use.
        unsafe { builder.debug_labels(true).host_query_reset(true).build() }.unwrap()
    };
    let (library, recording) = (profiler(), profiler());
    recording.attach(RecordingSink::create(folder.join("library.ashprof")).unwrap());

    /// Records and submits frames in one buffer.
    fn frames<'a>(gpu: &'a Fake, record: impl Fn(vk::CommandBuffer) + 'a) -> impl FnMut() + 'a {
        let pool = gpu.pool(Family::Graphics, Default::default());
        let (cmd, queue) = (
            gpu.record(pool, Default::default(), |_| {}),
            gpu.queue(Family::Graphics, 0),
        );
        move || {
            for _ in 0..FRAMES {
                // SAFETY: the driver has run the last frame already.
                unsafe {
                    gpu.device
                        .begin_command_buffer(cmd, &Default::default())
                        .unwrap();
                    record(cmd);
                    gpu.device.end_command_buffer(cmd).unwrap();
                }
                gpu.submit(queue, &[cmd]);
            }
        }
    }
    // SAFETY: the driver takes these calls in any order.
    let [_, labelled, dispatched, library, recorded] = unsafe {
        let with_labels = |gpu: &Fake, cmd| {
            gpu.device.cmd_begin_rendering(cmd, &Default::default());
            for label in &labels {
                gpu.label(cmd, label);
                gpu.device.cmd_draw(cmd, 2, 1, 0, 0);
                gpu.end_label(cmd);
            }
            gpu.device.cmd_end_rendering(cmd);
        };
        let with_library = |profiler: &Profiler, cmd| {
            profiler.begin_frame(cmd);
            for name in &names {
                let _section = profiler.section(cmd, name);
                bare.device.cmd_draw(cmd, 2, 1, 0, 0);
            }
            profiler.end_frame();
        };
        race(
            FRAMES * SECTIONS,
            [
                &mut frames(&bare, |cmd| with_labels(&bare, cmd)),
                &mut frames(&layered, |cmd| with_labels(&layered, cmd)),
                &mut frames(&layered, |cmd| {
                    (0..SECTIONS).for_each(|_| layered.dispatch(cmd, 2))
                }),
                &mut frames(&bare, |cmd| with_library(&library, cmd)),
                &mut frames(&bare, |cmd| with_library(&recording, cmd)),
            ],
        )
    };
    // SAFETY: nothing is pending.
    unsafe { recording.destroy() };
    for (name, times) in [("a label", labelled), ("a dispatch", dispatched)] {
        ratio_row(
            &format!("{name}, on the program's thread"),
            times[0],
            library[0],
            Some(1.0),
        );
        ratio_row(
            &format!("{name}, on all threads, with recordings"),
            times[1],
            recorded[1],
            None,
        );
    }
}

/// Through the real loader, on the real driver. A layer adds far less than the driver's own cost varies
/// by, so the rounds are short and many.
fn draws(seconds: f64) {
    const DRAWS: usize = 200;
    let mesa = CString::new(MESA_OVERLAY).unwrap();
    let gpus = [&[][..], &[OURS], &[&*mesa]].map(open_gpu);
    let scenes = gpus.each_ref().map(Scene::new);
    let targets = scenes
        .each_ref()
        .map(|scene| (scene.target(1, false), scene.primary().finish()));
    let rounds = Rounds::play(3, seconds, |index| {
        let (target, buffer) = &targets[index];
        let cmd = scenes[index].record_into(*buffer, Default::default(), None);
        cmd.pass(target, Default::default()).draw(target);
        let start = Instant::now();
        // SAFETY: it is recording, with all that a draw needs bound.
        (0..DRAWS).for_each(|_| unsafe { cmd.device.cmd_draw(*buffer, 3, 1, 0, 0) });
        let time = start.elapsed();
        cmd.end_pass(target).finish();
        time.as_nanos() as f64 / DRAWS as f64
    });
    ratio_heading("on the real driver / Mesa's overlay");
    ratio_row(
        "counting a draw like the last",
        rounds.added(1),
        rounds.added(2),
        Some(0.5),
    );
}
