//! Comparing two commands. Most tests are their own programs, with `VARIANT` for the side.

use std::fs::{self, File};
use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::atomic::Ordering::Relaxed;
use std::thread::sleep;
use std::time::{Duration, Instant};

use ash::vk::Handle;
use testkit::fake::{DRIVER, Fake, Family};
use testkit::real::{Gpu, Scene};

use crate::programs::{BINARY, Program, external, program, variant};
use crate::support::{Output, assert_has, output_of};
use crate::{row, verdicts};

pub fn line(program: &Program, variant: &str) -> String {
    let command = program.alone();
    let words = [command.get_program()]
        .into_iter()
        .chain(command.get_args());
    let words = shlex::try_join(words.map(|word| word.to_str().unwrap())).unwrap();
    format!("VARIANT={variant} {words}")
}

pub fn command(program: &Program, flags: &str, lines: [String; 2]) -> Command {
    let mut command = program.command(BINARY);
    command
        .arg("compare")
        .args(flags.split_whitespace())
        .args(lines);
    command
}

pub fn compare(program: &Program, flags: &str) -> Output {
    let lines = ["old", "new"].map(|side| line(program, side));
    output_of(&mut command(program, flags, lines))
}

pub fn is_new() -> bool {
    variant() == "new"
}

/// In the program: adds to a file that both sides share.
pub fn note(file: &str, text: &str) {
    let file = File::options().append(true).create(true).open(file);
    file.unwrap().write_all(text.as_bytes()).unwrap();
}

/// In the program: loads, and then presents frames for ever. Each leaves the side's letter in "log".
fn play(load_submits: usize, mut after_frame: impl FnMut(u32)) {
    note("pids", &format!("{} ", std::process::id()));
    let gpu = Fake::new();
    let queue = gpu.queue(Family::Graphics, 0);
    let pool = gpu.pool(Family::Graphics, Default::default());
    let cmd = gpu.record(pool, Default::default(), |cmd| {
        let last = if is_new() { c"fog" } else { c"mist" };
        let blur = if is_new() { 1100 } else { 1000 };
        for (name, nanos) in [(c"sky", 500), (c"blur", blur), (last, blur / 20)] {
            gpu.label(cmd, name);
            gpu.dispatch(cmd, nanos);
            gpu.end_label(cmd);
        }
    });
    // SAFETY: the driver takes any info.
    let swapchain = unsafe { gpu.windows.create_swapchain(&Default::default(), None) }.unwrap();
    (0..load_submits).for_each(|_| gpu.submit(queue, &[cmd]));
    for frame in 0.. {
        gpu.acquire(swapchain);
        gpu.submit(queue, &[cmd]);
        note("log", &variant()[..1]);
        gpu.present(queue);
        after_frame(frame);
    }
}

fn millis(time: u64) -> Duration {
    Duration::from_millis(time)
}

#[track_caller]
fn wait_until(what: &str, holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(30), "never: {what}");
        sleep(millis(10));
    }
}

/// A process that has ended may wait for ever to be reaped.
#[track_caller]
fn assert_all_end(program: &Program) {
    for pid in fs::read_to_string(program.path("pids"))
        .unwrap()
        .split_whitespace()
    {
        let status = || fs::read_to_string(format!("/proc/{pid}/status"));
        wait_until("all have ended", || {
            !status().is_ok_and(|it| !it.contains("zombie"))
        });
    }
}

#[test]
fn two_endless_programs_are_compared_and_a_regression_fails() {
    let program = program(|| play(0, |_| sleep(millis(1))));
    let output = compare(&program, "--json --rounds 3 --frames 12 --fail-above 9%");
    assert_eq!(output.stderr, "");
    let comparison = serde_json::from_str(&output.exits(1)).unwrap();
    let labels = Vec::from_iter(verdicts(&comparison).into_iter().step_by(2));
    assert_eq!(
        labels,
        ["blur: slower", "fog: added", "mist: removed", "sky: same"]
    );
    let blur = row(&comparison, &["blur", "dispatch"]);
    assert_eq!([&blur["old_ns"], &blur["new_ns"]], [1000, 1100]);
    assert_eq!(
        fs::read_to_string(program.path("pids"))
            .unwrap()
            .split_whitespace()
            .count(),
        6
    );
    assert_all_end(&program);
}

#[test]
fn they_take_turns_in_random_order_however_long_each_loads() {
    let program = program(|| play(if is_new() { 101 } else { 2 }, |_| {}));
    assert_has(
        &compare(&program, "--rounds 1").exits(0),
        "1 round of 200 frames, taking turns",
    );
    let log = fs::read_to_string(program.path("log")).unwrap();
    // One of them may be ended during its last turn.
    let mut pairs = Vec::from_iter(log.as_bytes().chunks(2).take(199));
    pairs.sort();
    pairs.dedup();
    assert_eq!(pairs, [b"no", b"on"], "{log}");
}

#[test]
fn the_time_spent_waiting_for_a_turn_is_in_no_frame() {
    let program = program(|| play(0, |_| sleep(millis(if is_new() { 100 } else { 2 }))));
    let comparison = compare(&program, "--json --rounds 1 --frames 17").json();
    let time = |key| Duration::from_nanos(comparison["frame"][key].as_u64().unwrap());
    assert!(
        (millis(2)..millis(40)).contains(&time("old_ns")),
        "{comparison:#}"
    );
    assert!(time("new_ns") >= millis(100), "{comparison:#}");
}

#[test]
fn one_after_another_never_runs_both_and_swaps_the_order() {
    let program = program(|| play(0, |_| sleep(millis(1))));
    let output = compare(&program, "--rounds 3 --frames 20 --one-after-another");
    assert_has(&output.exits(0), "blur 1.00 µs 1.10 µs +10.0%");
    let mut log = fs::read(program.path("log")).unwrap();
    log.dedup();
    assert!(log == b"onon" || log == b"nono", "{log:?}");
}

#[test]
fn a_program_whose_queue_waits_for_it_still_yields() {
    let program = program(|| {
        let gpu = Fake::new();
        let queue = gpu.queue(Family::Compute, 0);
        let pool = gpu.pool(Family::Compute, Default::default());
        DRIVER
            .held_queue
            .store(queue.as_raw() * u64::from(is_new()), Relaxed);
        for _ in 0..12 {
            gpu.submit(
                queue,
                &[gpu.record(pool, Default::default(), |cmd| gpu.dispatch(cmd, 10))],
            );
        }
        DRIVER.release();
    });
    let output = compare(&program, "--json --rounds 1");
    assert_has(
        &output.stderr,
        "the new program: its GPU work was still pending",
    );
    assert!(!output.stderr.contains("the old program"), "{output:?}");
    assert_eq!(row(&output.json(), &["dispatch"])["new_ns"], 10);
}

#[test]
fn a_long_step_of_a_software_driver_is_waited_for_without_a_warning() {
    let program = program(|| {
        let gpu = Fake::new();
        let queue = gpu.queue(Family::Graphics, 0);
        DRIVER
            .held_queue
            .store(queue.as_raw() * u64::from(is_new()), Relaxed);
        let driver = std::thread::spawn(|| {
            let start = std::time::Instant::now();
            while is_new() && start.elapsed().as_millis() < 2500 {}
            DRIVER.release();
        });
        (0..12).for_each(|_| gpu.run(|cmd| gpu.dispatch(cmd, 10)));
        driver.join().unwrap();
    });
    let output = compare(&program, "--json --rounds 1");
    assert!(!output.stderr.contains("still pending"), "{output:?}");
    assert_eq!(row(&output.json(), &["dispatch"])["new_ns"], 10);
}

#[test]
fn real_work_is_compared_without_a_complaint_from_validation() {
    let program = program(|| {
        let gpu = Gpu::new();
        let scene = Scene::new(&gpu);
        let cmd = scene
            .primary()
            .dispatch(if is_new() { 60_000 } else { 1 })
            .finish();
        (0..10).for_each(|_| gpu.run(&[cmd]));
    })
    .inside(&["sh", "-c", "\"$@\" >>output", "launcher"]);
    let comparison = compare(&program, "--json --rounds 1").json();
    let ratio = &row(&comparison, &["dispatch work"])["ratio"]["value"];
    assert!(ratio.as_f64().unwrap() > 1.0, "{comparison:#}");
    let output = fs::read_to_string(program.path("output")).unwrap();
    assert!(
        output.contains("running") && !output.contains("Validation "),
        "{output}"
    );
}

#[test]
fn a_program_that_fails_hangs_or_ends_early_is_named_and_nothing_is_left() {
    let program = program(|| {
        play(0, |frame| match (&*variant(), frame) {
            ("fails", 6) => {
                eprintln!("out of marbles");
                std::process::exit(3);
            }
            ("crashes", 6) => std::process::abort(),
            ("ends", 6) => std::process::exit(0),
            ("hangs", 6) => {
                // SAFETY: ignoring a signal runs no code.
                unsafe { libc::signal(libc::SIGTERM, libc::SIG_IGN) };
                sleep(Duration::from_secs(600));
            }
            _ => {}
        });
    })
    .inside(&[
        "sh",
        "-c",
        "sleep 600 & echo $! >>pids; exec \"$@\"",
        "launcher",
    ]);
    for (variant, flags, messages) in [
        ("fails", "", ["round 1: the new program", "out of marbles"]),
        ("crashes", "", ["the new program", "SIGABRT"]),
        (
            "ends",
            "",
            ["the new program ended early, after 7 frames", "had 200"],
        ),
        ("ends", "--frames 8", ["after 7 of 8 frames", "--frames"]),
        (
            "hangs",
            "--timeout 4s",
            ["the new program, \"sh\", seems to hang", "--timeout"],
        ),
    ] {
        let lines = [line(&program, "old"), line(&program, variant)];
        let output = output_of(&mut command(&program, flags, lines));
        assert_has(&output.stderr, messages[0]);
        output.refuses(messages[1]);
        assert_all_end(&program);
    }
}

#[test]
fn programs_that_outlive_their_launchers_are_compared_and_ended() {
    let launcher = "setsid sleep 600 & echo $! >>pids; (sleep 0.3; setsid \"$@\" &) &";
    let program = program(|| play(0, |_| {})).inside(&["sh", "-c", launcher, "launcher"]);
    let comparison = compare(&program, "--json --rounds 1 --frames 12").json();
    assert_eq!(row(&comparison, &["blur", "dispatch"])["new_ns"], 1100);
    assert_all_end(&program);
}

#[test]
fn nothing_private_is_in_a_comparison_or_a_recording() {
    let warn = "echo 'odd: \"/home/secret\"' >>\"$ASH_PROFILER_FOLDER\"/warnings; \"$@\"";
    let program = program(|| play(0, |_| {}))
        .inside(&["/bin/sh", "-c", warn, "--password=secret"])
        .with("TOKEN", "secret");
    for format in ["--markdown", "--json", ""] {
        let flags = format!("{format} --rounds 1 --frames 4");
        let text = compare(&program, &flags).exits(0);
        assert_has(&text, "sh (new)");
        assert_eq!(text.contains("program: odd"), !format.is_empty(), "{text}");
        for private in ["secret", "VARIANT", "/bin"] {
            assert!(!text.contains(private), "{text}");
        }
    }
    let named = compare(
        &program,
        "--markdown --name box --name gauss --rounds 1 --frames 4",
    );
    assert_has(&named.exits(0), "- Old: `box` - New: `gauss`");

    // A program may put its arguments into its title.
    let launcher = ["bash", "-c", "exec -a 'game --key=a/secret' \"$@\"", "-"];
    let mut program = crate::programs::program(|| {}).inside(&launcher);
    program.variant("secret").run(&["--frames", "4"]).exits(0);
    fs::create_dir(program.path("secret")).unwrap();
    let file = "secret/secret.ashprof";
    fs::rename(program.path("out.ashprof"), program.path(file)).unwrap();
    let ours = |words: &[&str]| output_of(program.command(BINARY).args(words)).exits(0);
    let mut shared = Vec::from_iter(
        ["--markdown", "--json"]
            .map(|format| ours(&["compare", format, "--old", file, file, "--new", file])),
    );
    for out in ["page.html", "trace.json", "trace.pftrace", "table.csv"] {
        ours(&["export", file, out]);
        shared.push(String::from_utf8_lossy(&fs::read(program.path(out)).unwrap()).into());
    }
    assert!(shared[0].contains("named twice"), "{}", shared[0]);
    assert_eq!(shared.iter().position(|it| it.contains("secret")), None);
}

#[test]
fn a_program_that_is_missing_or_uses_no_vulkan_is_named() {
    let folder = external(&["true"]);
    let compare = |lines: [&str; 2]| output_of(&mut command(&folder, "", lines.map(String::from)));
    compare(["no-such-program", "sleep 600"]).refuses("the old program: cannot run");
    compare(["sleep 600", "true"]).refuses("\"true\" did not use Vulkan");
}

#[test]
fn a_program_that_runs_on_without_the_layer_is_not_said_to_hang() {
    let folder = external(&["true"]);
    let lines = ["sleep 600"; 2].map(String::from);
    let output = output_of(&mut command(&folder, "--timeout 100ms", lines));
    assert_has(&output.stderr, "raise --timeout");
    output.refuses("\"sleep\" did not use Vulkan");
}

#[test]
fn no_signal_leaves_a_program_running() {
    let program = program(|| play(0, |_| sleep(millis(1))));
    for (signal, status) in [
        (libc::SIGINT, Some(130)),
        (libc::SIGTERM, Some(143)),
        (libc::SIGKILL, None),
    ] {
        _ = fs::remove_file(program.path("log"));
        let lines = ["old", "new"].map(|side| line(&program, side));
        let mut command = command(&program, "--frames 1000000", lines);
        command
            .env("TMPDIR", program.path(""))
            .stderr(Stdio::null());
        let mut child = command.spawn().unwrap();
        let log = || fs::read(program.path("log")).unwrap_or_default();
        wait_until("both play", || log().len() > 16);
        // SAFETY: it touches no memory, and the process is our own child.
        unsafe { libc::kill(child.id() as i32, signal) };
        assert_eq!(child.wait().unwrap().code(), status);
        assert_all_end(&program);
    }
}

#[test]
fn a_terminal_gets_a_progress_bar() {
    let program = program(|| play(0, |_| sleep(millis(5))));
    let [old, new] = ["old", "new"].map(|side| line(&program, side));
    let words = [
        BINARY, "compare", "--rounds", "2", "--frames", "20", &old, &new,
    ];
    let mut in_terminal = program.command("script");
    in_terminal.args(["-qec", &shlex::try_join(words).unwrap(), "/dev/null"]);
    assert_has(
        &output_of(in_terminal.env("TERM", "xterm")).exits(0),
        "round 2 of 2",
    );
}
