//! What the layer costs, as ratios within one run. See `docs/performance.md`.
//!
//! An argument picks the rows whose group name contains it.
#![cfg_attr(not(target_os = "linux"), no_main)]
#![cfg(target_os = "linux")]

use std::ffi::CString;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use ash::vk;
use ash_profiler::{Profiler, Recording, RecordingSink};
use testkit::fake::{self, Fake, Family};
use testkit::real::{Gpu, OURS, Scene, Setup};
use testkit::simulated::{Config, get_proc_addr};

const SECTIONS: usize = 1000;
const ROUNDS: usize = 30;

/// Prints some rows. It is given a folder for recordings.
type Group = fn(&Path);

fn main() {
    let filter = std::env::args().skip(1).find(|it| !it.starts_with('-'));
    let folder = tempfile::tempdir().expect("there is room for a temporary folder");
    offer_the_layer(folder.path());
    println!(
        "{:<62} {:>6} {:>6} {:>11} {:>11}",
        "measure", "ratio", "target", "ours, ns", "against, ns"
    );
    let groups: [(_, Group); 3] = [("sections", sections), ("draws", draws), ("frames", frames)];
    for (name, group) in groups {
        if filter.as_ref().is_none_or(|filter| name.contains(filter)) {
            group(folder.path());
        }
    }
    // A figure is worth nothing if sections were dropped to get it.
    for file in std::fs::read_dir(folder.path()).unwrap().flatten() {
        assert_eq!(
            Recording::open(file.path())
                .unwrap()
                .run_report()
                .unwrap()
                .lost,
            []
        );
    }
}

/// Lets an instance ask for the layer by name.
fn offer_the_layer(folder: &Path) {
    // SAFETY: there is no other thread yet.
    unsafe { std::env::set_var(fake::LAYER_PATH, env!("LAYER_PATH")) };
    let mut print = Command::new(env!("CARGO_BIN_EXE_ash-profiler"));
    print.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
    let line = print
        .args(["run", "--print-env"])
        .arg(folder)
        .output()
        .unwrap()
        .stdout;
    for word in shlex::split(str::from_utf8(&line).unwrap()).unwrap() {
        let (name, value) = word.split_once('=').unwrap();
        if name != "VK_INSTANCE_LAYERS" {
            // SAFETY: there is no other thread yet.
            unsafe { std::env::set_var(name, value) };
        }
    }
}

fn row(measure: &str, ours: f64, against: f64, target: f64) {
    let ratio = ours / against;
    let verdict = if ratio > target { "  missed" } else { "" };
    println!("{measure:<62} {ratio:>6.2} {target:>6} {ours:>11.1} {against:>11.1}{verdict}");
}

/// The CPU time that `work` takes on this thread, and on all, including what it leaves them to do.
fn cpu_time(work: &mut dyn FnMut()) -> [f64; 2] {
    let read = |clock| {
        let mut time = libc::timespec {
            tv_sec: 0,
            tv_nsec: 0,
        };
        // SAFETY: it only writes the time.
        unsafe { libc::clock_gettime(clock, &mut time) };
        time.tv_sec as f64 * 1e9 + time.tv_nsec as f64
    };
    let (all, own) = (
        read(libc::CLOCK_PROCESS_CPUTIME_ID),
        read(libc::CLOCK_THREAD_CPUTIME_ID),
    );
    work();
    let own = read(libc::CLOCK_THREAD_CPUTIME_ID) - own;
    std::thread::sleep(Duration::from_millis(60));
    [own, read(libc::CLOCK_PROCESS_CPUTIME_ID) - all]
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
    row(
        "a label, on the program's thread / the library",
        labelled[0],
        library[0],
        1.0,
    );
    row(
        "a dispatch, on the program's thread / the library",
        dispatched[0],
        library[0],
        1.0,
    );
    row(
        "a label, on all threads / the library with a recording",
        labelled[1],
        recorded[1],
        1.0,
    );
    row(
        "a dispatch, on all threads / the library with a recording",
        dispatched[1],
        recorded[1],
        1.0,
    );
}

/// The same device without a layer, with ours and with Mesa's.
fn three_devices() -> [Gpu; 3] {
    [&[][..], &[OURS], &[c"VK_LAYER_MESA_overlay"]].map(|layers| {
        Gpu::with(Setup {
            layers,
            ..Setup::default()
        })
    })
}

/// Runs the three devices' work in turn, so that noise hits all alike. Gives each one's times after
/// a warm-up.
fn take_turns(rounds: usize, work: [impl Fn() -> Duration; 3]) -> [Vec<f64>; 3] {
    let mut times = [const { Vec::new() }; 3];
    for round in 0..50 + rounds {
        for index in (0..3).map(|turn| (round + turn) % 3) {
            times[index].push(work[index]().as_nanos() as f64);
        }
    }
    times.map(|mut times| times.split_off(50))
}

/// Through the real loader, on the real driver. A layer adds far less than the driver's own cost varies
/// by, so the rounds are short and many.
fn draws(_: &Path) {
    const DRAWS: usize = 200;
    let gpus = three_devices();
    let scenes = gpus.each_ref().map(Scene::new);
    let passes = scenes.each_ref().map(|scene| {
        let (target, buffer) = (scene.target(1, false), scene.primary().finish());
        move || {
            let cmd = scene.record_into(buffer, Default::default(), None);
            cmd.pass(&target, Default::default()).draw(&target);
            let start = Instant::now();
            // SAFETY: it is recording, with all that a draw needs bound.
            (0..DRAWS).for_each(|_| unsafe { cmd.device.cmd_draw(buffer, 3, 1, 0, 0) });
            let time = start.elapsed();
            cmd.end_pass(&target).finish();
            time
        }
    });
    let [plain, ours, mesa] = take_turns(30_000, passes);
    let [ours, mesa] = [ours, mesa].map(|times| {
        let mut added = Vec::from_iter(times.iter().zip(&plain).map(|(time, plain)| time - plain));
        added.sort_by(f64::total_cmp);
        added[added.len() / 2] / DRAWS as f64
    });
    row("counting a draw / Mesa's overlay layer", ours, mesa, 0.5);
}

/// Frames of 8 labels, 4 passes and 4 dispatches.
fn frames(_: &Path) {
    let gpus = three_devices();
    let scenes = gpus.each_ref().map(Scene::new);
    let frames = scenes.each_ref().map(|scene| {
        let (target, buffer) = (scene.target(1, false), scene.primary().finish());
        move || {
            let (start, cmd) = (
                Instant::now(),
                scene.record_into(buffer, Default::default(), None),
            );
            for step in 0..4 {
                cmd.label(format!("compute {step}"))
                    .dispatch(2000)
                    .end_label();
                cmd.label(format!("draw {step}")).paint(&target).end_label();
            }
            scene.gpu.run(&[cmd.finish()]);
            start.elapsed()
        }
    });
    // The mean, since a median would hide what the layer's threads do now and then.
    let [plain, ours, mesa] =
        take_turns(600, frames).map(|times| times.iter().sum::<f64>() / times.len() as f64);
    // SAFETY: the handle is live.
    let properties = unsafe {
        gpus[0]
            .instance
            .get_physical_device_properties(gpus[0].physical_device)
    };
    let name = properties.device_name_as_c_str().unwrap().to_string_lossy();
    let driver = name.split(' ').next().unwrap_or_default();
    row(
        &format!("a frame on {driver} / with no layer"),
        ours,
        plain,
        1.03,
    );
    row(
        &format!("a frame on {driver} / with Mesa's overlay layer"),
        ours,
        mesa,
        1.03,
    );
}
