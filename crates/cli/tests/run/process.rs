//! Starting and ending programs, and what the command says when there is nothing to show.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::Duration;
use std::{fs, thread};

use ash_profiler::Recording;

use crate::real::{Gpu, Scene, Setup};
use crate::support::{
    BINARY, Ended, RECORDING, assert_tree, external, outline, program, say, variant,
};

/// Ten frames of one label.
pub fn work(gpu: &Gpu, name: &str, rounds: u32) {
    let scene = Scene::new(gpu);
    let cmd = scene
        .primary()
        .label(name)
        .dispatch(rounds)
        .end_label()
        .finish();
    (0..10).for_each(|_| gpu.run(&[cmd]));
}

pub const LINES: [&str; 2] = ["step", "step/dispatch work"];

#[test]
fn the_report_and_the_recordings_name_follow_the_programs_own_output() {
    let program = program(|| {
        work(&Gpu::new(), "step", 1);
        say("my own words");
        eprintln!("my own complaint");
    });
    let output = program.profiled(&[]).output().unwrap();
    assert_eq!(
        String::from_utf8_lossy(&output.stderr),
        "my own complaint\n"
    );
    let text = Ended::from(output).exits(0).text;
    let places =
        ["my own words", "dispatch work", RECORDING].map(|words| text.find(words).unwrap());
    assert!(places.is_sorted(), "{text}");
    let quiet = program.profiled(&["--quiet"]).output().unwrap().stdout;
    assert!(quiet.ends_with(b"my own words\n"));
}

#[test]
fn a_terminal_gets_a_status_line() {
    let program = program(|| {
        work(&Gpu::new(), "step", 1);
        thread::sleep(Duration::from_millis(1200));
    });
    let command = program.profiled(&[]);
    let words = [command.get_program()]
        .into_iter()
        .chain(command.get_args());
    let line = shlex::try_join(words.map(|word| word.to_str().unwrap())).unwrap();
    let mut in_terminal = program.command("script");
    in_terminal
        .args(["-qec", &line, "/dev/null"])
        .env("TERM", "xterm");
    let text = Ended::of(&mut in_terminal).exits(0).text;
    let before_report = &text[..text.find("dispatch work").unwrap()];
    assert!(
        before_report.contains("10 frames") && before_report.contains("\x1b[2K"),
        "{text:?}"
    );
}

#[test]
fn however_the_program_ends_its_status_is_passed_on_and_its_recording_opens() {
    let mut program = program(|| {
        let gpu = Gpu::new();
        work(&gpu, "step", 1);
        match variant().as_str() {
            "exit" => std::process::exit(7),
            "at once" => {}
            // Long enough for the frames to have been streamed.
            _ => thread::sleep(Duration::from_millis(1500)),
        }
        // SAFETY: neither call touches memory.
        unsafe {
            if variant() == "crash" {
                libc::raise(libc::SIGKILL);
            }
            libc::_exit(3);
        }
    });
    for (ending, status, cut) in [("exit", 7, false), ("_exit", 3, true), ("crash", 137, true)] {
        _ = fs::remove_file(program.path(RECORDING));
        program
            .variant(ending)
            .run(&[])
            .exits(status)
            .says("dispatch work");
        let mut recording = Recording::open(program.path(RECORDING)).unwrap();
        assert_tree(&recording.run_report().unwrap(), 10, &LINES, &[]);
        assert_eq!(recording.is_cut(), cut, "{ending}");
    }
    // It has waited for its work, so that is recorded.
    program
        .variant("at once")
        .run(&["-o", "early.ashprof"])
        .exits(3);
    assert_tree(&program.load("early.ashprof"), 10, &LINES, &[]);
}

#[test]
fn an_interrupt_reaches_the_program_and_leaves_a_recording() {
    let program = program(|| {
        // SAFETY: it restores the default, which a shell takes from its background jobs.
        unsafe { libc::signal(libc::SIGINT, libc::SIG_DFL) };
        let gpu = Gpu::new();
        work(&gpu, "step", 1);
        thread::sleep(Duration::from_millis(1500));
        say("ready");
        thread::sleep(Duration::from_secs(60));
    });
    let mut run = program
        .profiled(&[])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(run.stdout.take().unwrap())
        .lines()
        .map(Result::unwrap);
    assert!(lines.any(|line| line == "ready"));
    // SAFETY: it touches no memory, and the process is our own child.
    unsafe { libc::kill(run.id() as i32, libc::SIGINT) };
    assert!(lines.any(|line| line.contains(RECORDING)));
    assert_eq!(run.wait().unwrap().code(), Some(130));
    assert_tree(&program.load(RECORDING), 10, &LINES, &[]);
}

#[test]
fn a_forked_child_that_exits_leaves_the_recording_alone() {
    let report = program(|| {
        let gpu = Gpu::with(Setup {
            layers: &[],
            ..Setup::default()
        });
        work(&gpu, "step", 1);
        // SAFETY: the child only exits, and is waited for.
        unsafe {
            match libc::fork() {
                0 => {
                    // Some drivers' own handlers hang here. Ours has run by then.
                    libc::alarm(1);
                    libc::exit(0)
                }
                child => libc::waitpid(child, std::ptr::null_mut(), 0),
            };
        }
        work(&gpu, "step", 1);
    })
    .report(&[]);
    assert_tree(&report, 20, &LINES, &[]);
}

#[test]
fn each_device_and_process_that_did_work_has_a_recording_and_the_busiest_is_first() {
    let program = program(|| {
        // The loader unloads the layer with each last instance.
        drop(Gpu::new());
        if variant() == "child" {
            return work(&Gpu::new(), "child", 1);
        }
        work(&Gpu::new(), "early", 1);
        let (light, heavy) = (Gpu::new(), Gpu::new());
        work(&light, "light", 1);
        work(&heavy, "heavy", 60_000);
    })
    .inside(&["sh", "-c", "VARIANT=child \"$@\" && \"$@\"", "launcher"]);
    let text = program.run(&[]).exits(0).passes_validation().text;
    let first_line = |name: &str| outline(&program.load(name).sections).remove(0);
    assert_eq!(first_line(RECORDING), "heavy");
    assert!(text.contains("3 other processes or devices, with less GPU time: ashprof-extra/out\n"));
    let others = fs::read_dir(program.path("ashprof-extra/out")).unwrap();
    let paths = others.map(|entry| entry.unwrap().path());
    let mut labels = Vec::from_iter(paths.map(|path| first_line(path.to_str().unwrap())));
    labels.sort();
    assert_eq!(labels, ["child", "early", "light"]);
}

#[test]
fn the_users_own_layers_and_paths_stay() {
    let show = "echo $VK_INSTANCE_LAYERS, $VK_LAYER_PATH, $VK_ADD_LAYER_PATH; exit 1";
    let program = external(&["sh", "-c", show]).with("VK_INSTANCE_LAYERS", "mine");
    let mut command = program.profiled(&[]);
    command
        .env_remove("VK_LAYER_PATH")
        .env("VK_ADD_LAYER_PATH", "/added");
    Ended::of(&mut command)
        .says("VK_LAYER_ASH_profiler:mine, , /")
        .says(":/added\n");
    Ended::of(command.env("VK_LAYER_PATH", "/only")).says(":/only, /added\n");
}

#[test]
fn the_printed_variables_switch_the_layer_on_without_the_command() {
    let program = program(|| work(&Gpu::new(), "step", 1));
    let mut print = program.command(BINARY);
    let line = Ended::of(print.args(["run", "--print-env", "my files"]))
        .exits(0)
        .text;
    let program = program.inside(&["sh", "-c", &format!("{} \"$@\"", line.trim()), "launcher"]);
    Ended::of(&mut program.alone()).exits(0).passes_validation();
    let files = Vec::from_iter(fs::read_dir(program.path("my files")).unwrap().flatten());
    assert_eq!(files.len(), 1);
    assert_tree(
        &program.load(files[0].path().to_str().unwrap()),
        10,
        &LINES,
        &[],
    );

    fs::remove_dir_all(program.path("my files")).unwrap();
    Ended::of(&mut program.alone())
        .exits(0)
        .passes_validation()
        .says("cannot write a recording");
}

#[test]
fn a_missing_program_or_an_unwritable_file_is_refused_at_once() {
    let program = external(&["no-such-program"]);
    program
        .run(&[])
        .exits(2)
        .says("\"no-such-program\": no such program");
    assert!(program.recordings().is_empty());

    let program = external(&["touch", "ran"]);
    program
        .run(&["-o", "nowhere/x"])
        .exits(2)
        .says("cannot write \"nowhere/x\"");
    assert!(!program.path("ran").exists());
}

#[test]
fn a_run_that_records_nothing_says_why_and_keeps_the_older_file() {
    let idle = program(|| drop(Gpu::new()));
    idle.run(&[]).exits(2).says("submitted no GPU work");

    let plain = external(&["true"]);
    fs::write(plain.path(RECORDING), "older").unwrap();
    plain.run(&[]).exits(2).says("did not use Vulkan");
    assert_eq!(fs::read(plain.path(RECORDING)).unwrap(), b"older");
    external(&["sh", "-c", "exit 5"])
        .run(&[])
        .exits(5)
        .says("failed (exit status: 5) before it used Vulkan");

    let driverless = external(&["true"])
        .with("VK_ICD_FILENAMES", "/none")
        .with("VK_DRIVER_FILES", "/none");
    driverless
        .run(&[])
        .exits(2)
        .says("no program can use Vulkan here");
}

#[test]
fn a_layer_that_the_loader_skips_is_reported() {
    let program = program(|| work(&Gpu::new(), "step", 1));
    // The library is gone by the time that the program starts.
    let spoil = "rm \"$XDG_CACHE_HOME\"/ash-profiler/*/*.so && \"$@\"";
    let cache = program.path("cache");
    let program = program.inside(&["sh", "-c", spoil, "launcher"]);
    let program = program.with("XDG_CACHE_HOME", cache.to_str().unwrap());
    program.run(&[]).says("the layer never loaded");
}

#[test]
fn a_program_with_elevated_rights_is_named_as_such() {
    let program = external(&["./elevated"]);
    let path = program.path("elevated");
    // By another process, as a file that one of our threads has open for writing can't be run.
    Ended::of(program.command("cp").arg("/bin/true").arg(&path)).exits(0);
    // Only root can give a file away. For anyone else, `mount` is another user's.
    let program = match std::os::unix::fs::chown(&path, Some(65534), None) {
        Ok(()) => {
            Ended::of(program.command("chmod").arg("u+s").arg(&path)).exits(0);
            program
        }
        Err(_) => external(&["mount", "--version"]),
    };
    (program.run(&[]).exits(2)).says("runs with elevated rights, as it is setuid");
}
