//! Programs that outlive their launchers.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::thread::sleep;
use std::time::Duration;

use crate::files::{frames, wait_for, wait_until, wait_until_written};
use crate::support::{Ended, Program, RECORDING, program, variant};

/// Starts the command, and returns once it has said what it is waiting for.
fn start_waiting(program: &Program) -> (Child, String) {
    let mut command = program.profiled(&[]);
    let mut run = (command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn()).unwrap();
    let mut lines = BufReader::new(run.stderr.as_mut().unwrap()).lines();
    let line = lines.find_map(|line| line.ok().filter(|it| it.contains("waiting for")));
    (run, line.expect("it says what it waits for"))
}

fn send(process: u32, signal: i32) {
    // SAFETY: it touches no memory, and the process is one that the test has started.
    unsafe { libc::kill(process as i32, signal) };
}

/// In the program: tells the test its id.
fn sign_in() {
    fs::write("id.new", std::process::id().to_string()).unwrap();
    fs::rename("id.new", "id").unwrap();
}

fn id_in(program: &Program, file: &str) -> u32 {
    wait_until("it has started", || program.path(file).exists());
    let text = fs::read_to_string(program.path(file)).unwrap();
    text.trim().parse().unwrap()
}

/// A process that has ended may wait for ever to be reaped.
fn has_ended(process: u32) -> bool {
    !fs::read_to_string(format!("/proc/{process}/status")).is_ok_and(|it| !it.contains("zombie"))
}

#[test]
fn a_program_that_starts_vulkan_after_its_launcher_has_left_is_recorded() {
    for launcher in ["\"$@\" &", "(setsid \"$@\" &) &"] {
        let program = program(|| {
            wait_for("go");
            drop(frames(60));
        })
        .inside(&["sh", "-c", launcher, "launcher"]);
        let (run, line) = start_waiting(&program);
        assert!(
            line.contains("(process ") && line.contains("Ctrl-C"),
            "{line}"
        );
        fs::write(program.path("go"), "").unwrap();
        Ended::from(run.wait_with_output().unwrap()).exits(0);
        assert_eq!(program.load(RECORDING).frames, 60);
    }
}

#[test]
fn an_interrupt_ends_the_wait_and_reaches_a_program_in_another_session() {
    for kind in ["obedient", "deaf"] {
        let program = program(|| {
            let action = match variant().as_str() {
                "deaf" => libc::SIG_IGN,
                _ => libc::SIG_DFL,
            };
            // SAFETY: neither action runs code.
            unsafe { libc::signal(libc::SIGINT, action) };
            let _gpu = frames(10);
            wait_until_written(10);
            sign_in();
            wait_for("go");
        })
        .with("VARIANT", kind)
        .inside(&["sh", "-c", "setsid \"$@\" 2>&- &", "launcher"]);
        fs::write(program.path(RECORDING), "earlier").unwrap();
        let (run, _) = start_waiting(&program);
        let game = id_in(&program, "id");
        send(run.id(), libc::SIGINT);
        let ended = Ended::from(run.wait_with_output().unwrap()).exits(0);
        assert_eq!(program.load(RECORDING).frames, 10);
        let expected = kind == "deaf";
        assert_eq!(ended.text.contains("left running"), expected, "{kind}");
        assert_eq!(!has_ended(game), expected, "{kind}");
        fs::write(program.path("go"), "").unwrap();
        wait_until("it has ended", || has_ended(game));
    }
}

#[test]
fn a_signal_reaches_a_program_whose_launcher_does_not_pass_it_on() {
    let program = program(|| {
        let _gpu = frames(10);
        wait_until_written(10);
        sign_in();
        sleep(Duration::from_secs(200));
    })
    .inside(&["sh", "-c", "trap : TERM; \"$@\"; exit 9", "launcher"]);
    let mut command = program.profiled(&[]);
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let mut run = command.spawn().unwrap();
    let game = id_in(&program, "id");
    send(run.id(), libc::SIGTERM);
    wait_until("it has ended", || has_ended(game));
    assert_eq!(run.wait().unwrap().code(), Some(9));
    assert_eq!(program.load(RECORDING).frames, 10);
}

#[test]
fn frames_ends_a_program_whose_launcher_has_left_and_its_helpers() {
    let launcher = "sleep 200 >&- 2>&- & echo $! >helper; setsid \"$@\" &";
    let program = program(|| {
        sign_in();
        let _gpu = frames(100);
        sleep(Duration::from_secs(200));
    })
    .inside(&["sh", "-c", launcher, "launcher"]);
    assert_eq!(program.report(&["--frames", "25"]).frames, 25);
    for process in ["id", "helper"].map(|file| id_in(&program, file)) {
        wait_until("it has ended", || has_ended(process));
    }
}

#[test]
fn a_helper_that_only_sleeps_is_left_running() {
    let launcher = "sleep 200 >&- 2>&- & echo $! >helper; \"$@\"";
    let program = program(|| drop(frames(5))).inside(&["sh", "-c", launcher, "launcher"]);
    let ended = program.run(&[]);
    let helper = id_in(&program, "helper");
    assert!(!has_ended(helper));
    send(helper, libc::SIGKILL);
    ended
        .exits(0)
        .says("left running, and no longer recorded: sleep");
    assert_eq!(program.load(RECORDING).frames, 5);
}
