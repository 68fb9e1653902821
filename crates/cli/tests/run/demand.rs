//! Recording on demand: a stretch of time, and pauses.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use ash_profiler_core::activity::Request;

use crate::fake::Fake;
use crate::real::{Gpu, Scene};
use crate::support::{BINARY, Ended, RECORDING, losses, outline, program};

#[test]
fn a_stretch_of_time_has_buffers_from_before_it_and_ends_the_program() {
    let program = program(|| {
        let gpu = Gpu::new();
        let scene = Scene::new(&gpu);
        let [menu, level] = ["menu", "level"].map(|name| {
            let cmd = scene.primary().label(name);
            cmd.dispatch(1).end_label().finish()
        });
        // The first submit has waited for the file, so the device's clock is ahead of this one.
        gpu.run(&[menu]);
        thread::sleep(Duration::from_secs(2));
        loop {
            gpu.run(&[level]);
            thread::sleep(Duration::from_millis(5));
        }
    });
    let report = program.report(&["--start-after", "2s", "--duration", "1s"]);
    assert_eq!(outline(&report.sections), ["level", "level/dispatch work"]);
    assert_eq!((losses(&report), report.single_shots.len()), (vec![], 0));
}

/// In the program: runs the command, and returns once the layer has obeyed.
fn ask(words: &[&str], is_paused: bool) {
    Ended::of(Command::new(BINARY).args(words).arg(RECORDING)).exits(0);
    let folder = env::var_os("ASH_PROFILER_FOLDER").unwrap();
    let files = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path());
    let file = { files }.find(|it| it.extension().is_some_and(|it| it == "ashprof"));
    let follower = ash_profiler_core::recording::Follower::open(&file.unwrap());
    let (mut follower, start) = (follower.unwrap().unwrap(), Instant::now());
    while follower.catch_up().unwrap().is_paused() != is_paused {
        assert!(start.elapsed().as_secs() < 60, "{words:?} did nothing");
        thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn the_commands_pause_and_resume_a_run_whose_name_an_earlier_file_has() {
    let program = program(|| {
        let gpu = Fake::new();
        let steps = |count, time| (0..count).for_each(|_| gpu.run(|cmd| gpu.dispatch(cmd, time)));
        steps(10, 1000);
        ask(&["pause"], true);
        steps(10, 5000);
        let folder = env::var_os("ASH_PROFILER_FOLDER").unwrap();
        Request::Baseline.send(Path::new(&folder)).unwrap();
        ask(&["pause", "--toggle"], false);
        steps(8, 2000);
        ask(&["pause", "--toggle"], true);
        steps(3, 5000);
        ask(&["resume"], false);
        steps(3, 2000);
    });
    fs::write(program.path(RECORDING), "earlier").unwrap();
    let report = program.report(&[]);
    let gpu = report.section(&["dispatch"]).unwrap().gpu.unwrap();
    // A step lasts until the next submit, so each pause takes the one before it.
    assert_eq!((gpu.samples, gpu.total.as_nanos()), (19, 29_000));
    assert_eq!((losses(&report), report.hitches.len()), (vec![], 0));

    let command =
        |words: &[&str]| Ended::of(program.command(BINARY).args(words).stdin(Stdio::null()));
    let show = |range| command(&["show", RECORDING, "--range", range]);
    show("0-baseline").exits(0).says("9 steps in");
    show("baseline-")
        .exits(0)
        .says("10 steps in")
        .says("A baseline was taken before step 9.");
    show("0-baseline2").exits(2).says("no such baseline");
    command(&["pause", RECORDING])
        .exits(2)
        .says("no program is recording");
}
