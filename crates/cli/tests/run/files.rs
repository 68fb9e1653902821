//! No run costs a file, however it ends.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use ash_profiler::Recording;

use crate::fake::{Fake, Family};
use crate::support::{BINARY, Ended, Program, RECORDING, external, program, variant};

const EARLIER: &[u8] = b"an earlier recording";

/// In the program: that many frames, on a device that stays until the result drops.
pub fn frames(count: u64) -> Fake {
    let gpu = Fake::new();
    let queue = gpu.queue(Family::Compute, 0);
    let pool = gpu.pool(Family::Compute, Default::default());
    let cmd = gpu.record(pool, Default::default(), |cmd| gpu.dispatch(cmd, 1000));
    (0..count).for_each(|_| gpu.submit(queue, &[cmd]));
    gpu
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(100), "never: {what}");
        sleep(Duration::from_millis(10));
    }
}

/// In the program: waits until the test makes this file.
pub fn wait_for(file: &str) {
    wait_until(file, || Path::new(file).exists());
}

pub fn frames_in(path: &Path) -> Option<u64> {
    Some(Recording::open(path).ok()?.run_report().ok()?.frames)
}

/// The recordings at any depth.
pub fn recordings_below(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let below = |path: PathBuf| match path.extension() {
        _ if path.is_dir() => recordings_below(&path),
        Some(suffix) if suffix == "ashprof" => vec![path],
        _ => Vec::new(),
    };
    entries.flat_map(|entry| below(entry.path())).collect()
}

/// The frames of each recording in the folder for extra ones.
fn extra_frames(program: &Program) -> Vec<u64> {
    let paths = recordings_below(&program.path("ashprof-extra"));
    paths.iter().filter_map(|path| frames_in(path)).collect()
}

/// In the program: waits until its frames are in its recording.
pub fn wait_until_written(count: u64) {
    let folder = PathBuf::from(std::env::var_os("ASH_PROFILER_FOLDER").unwrap());
    wait_until("the frames are written", || {
        (recordings_below(&folder).iter()).any(|path| frames_in(path) == Some(count))
    });
}

/// The path that follows `words` in a message.
#[track_caller]
fn path_after(program: &Program, ended: &Ended, words: &str) -> PathBuf {
    let rest = (ended.text.split_once(words)).unwrap_or_else(|| panic!("{}", ended.text));
    program.path(rest.1.split('"').nth(1).unwrap())
}

fn start(program: &Program) -> Child {
    let mut command = program.profiled(&[]);
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    command.spawn().unwrap()
}

fn names_in(program: &Program) -> Vec<String> {
    let entries = fs::read_dir(program.path("")).unwrap().flatten();
    let mut names = Vec::from_iter(entries.map(|it| it.file_name().into_string().unwrap()));
    names.retain(|name| name != "vk_layer_settings.txt");
    names.sort();
    names
}

#[test]
fn a_run_that_fails_leaves_the_earlier_file_and_keeps_its_own_too() {
    let mut program = program(|| {
        let gpu = frames(3);
        wait_until_written(3);
        match variant().as_str() {
            "abort" => std::process::abort(),
            // SAFETY: it touches no memory.
            "_exit" => unsafe { libc::_exit(0) },
            "fail" => drop(gpu),
            _ => return,
        }
        std::process::exit(7);
    });
    for (ending, status) in [("abort", 134), ("_exit", 2), ("fail", 7)] {
        fs::write(program.path(RECORDING), EARLIER).unwrap();
        let ended = program.variant(ending).run(&["-q"]).exits(status);
        assert_eq!(fs::read(program.path(RECORDING)).unwrap(), EARLIER);
        let kept = path_after(&program, &ended, "This run's recording is");
        assert_eq!(frames_in(&kept), Some(3), "{ending}");
    }
    program.variant("succeed").run(&[]).exits(0);
    assert_eq!(program.load(RECORDING).frames, 3);
    assert_eq!(extra_frames(&program), [3; 3]);

    let first = program.variant("_exit").run(&["-q", "-o", "first.ashprof"]);
    first.exits(0).says("its last moments are missing");
    assert_eq!(program.load("first.ashprof").frames, 3);
}

#[test]
fn two_runs_with_one_name_both_keep_their_recordings() {
    let mut program = program(|| {
        if let Ok(count) = variant().parse() {
            let _gpu = frames(count);
            wait_until_written(count);
            fs::write(format!("ready {count}"), "").unwrap();
            wait_for(&format!("go {count}"));
        }
    });
    for (counts, has_earlier) in [([3, 4], false), ([5, 6], true), ([8, 7], false)] {
        _ = fs::remove_dir_all(program.path("ashprof-extra"));
        if !has_earlier {
            _ = fs::remove_file(program.path(RECORDING));
        }
        let mut runs = counts.map(|count| {
            let run = start(program.variant(&count.to_string()));
            wait_until("ready", || program.path(&format!("ready {count}")).exists());
            (count, run)
        });
        program.variant("nothing").run(&[]).exits(2);
        runs.sort_by_key(|run| run.0);
        for (count, run) in runs {
            fs::write(program.path(&format!("go {count}")), "").unwrap();
            Ended::from(run.wait_with_output().unwrap()).exits(0);
        }
        let mut kept = extra_frames(&program);
        kept.push(program.load(RECORDING).frames);
        assert!(counts.iter().all(|it| kept.contains(it)), "{kept:?}");
    }
}

#[test]
fn the_recording_survives_the_command_being_killed() {
    let program = program(|| {
        let _gpu = frames(5);
        wait_for("go");
    });
    for has_earlier in [false, true] {
        _ = fs::remove_dir_all(program.path("ashprof-extra"));
        _ = fs::remove_file(program.path("go"));
        let file = program.path(RECORDING);
        if has_earlier {
            fs::write(&file, EARLIER).unwrap();
        }
        let mut run = start(&program);
        wait_until("it grows", || extra_frames(&program) == [5]);
        wait_until("it has the name", || file.exists());
        run.kill().unwrap();
        fs::write(program.path("go"), "").unwrap();
        run.wait_with_output().unwrap();
        match has_earlier {
            true => assert_eq!(fs::read(file).unwrap(), EARLIER),
            false => assert_eq!(frames_in(&file), Some(5)),
        }
        assert_eq!(extra_frames(&program), [5]);
    }
}

#[test]
fn a_run_needs_no_temporary_folder_and_leaves_only_its_recording() {
    let program = program(|| drop(frames(3))).with("TMPDIR", "/nowhere");
    assert_eq!(program.report(&[]).frames, 3);
    assert_eq!(names_in(&program), [RECORDING]);

    let plain = external(&["sh", "-c", "test ! -e out.ashprof"]);
    plain.run(&[]).exits(2).says("did not use Vulkan");
    assert_eq!(names_in(&plain), [""; 0]);
}

#[test]
fn a_recording_that_cannot_be_written_whole_fails_the_run() {
    let mut program = program(|| {
        let _gpu = (variant() == "cut").then(|| (frames(3), wait_until_written(3)));
        let limit = libc::rlimit {
            rlim_cur: 600,
            rlim_max: 600,
        };
        // SAFETY: ignoring a signal runs no code, and the limit is only read.
        unsafe {
            libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
            libc::setrlimit(libc::RLIMIT_FSIZE, &limit);
        }
        drop(frames(5000));
    });
    for kind in ["cut", "almost empty"] {
        fs::write(program.path(RECORDING), EARLIER).unwrap();
        let ended = program.variant(kind).run(&[]).exits(2).says("ulimit -f");
        assert!(!ended.text.contains("abruptly"), "{}", ended.text);
        assert_eq!(fs::read(program.path(RECORDING)).unwrap(), EARLIER);
    }
}

#[test]
fn a_destination_that_is_full_loses_no_recording() {
    let program = program(|| drop(frames(3)));
    let ended = program.run(&["-o", "/dev/full"]).exits(2);
    let kept = path_after(&program, &ended, "stays in");
    assert_eq!(frames_in(&kept), Some(3));
    ended.says("No space left");
}

#[test]
fn links_and_permissions_stay() {
    let program = program(|| drop(frames(3)));
    fs::create_dir(program.path("store")).unwrap();
    let file = program.path("store/real");
    symlink("store/real", program.path(RECORDING)).unwrap();
    program.run(&[]).exits(0);
    assert_eq!(frames_in(&file), Some(3));

    fs::write(&file, EARLIER).unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o604)).unwrap();
    fs::hard_link(&file, program.path("backup")).unwrap();
    program.run(&[]).exits(0);
    assert!(program.path(RECORDING).is_symlink());
    assert_eq!(frames_in(&file), Some(3));
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o604);
    assert_eq!(fs::read(program.path("backup")).unwrap(), EARLIER);
}

#[test]
fn a_pipe_or_a_descriptor_gets_the_recording() {
    let program = program(|| drop(frames(3))).inside(&["sh", "-c", "\"$@\" >&2", "launcher"]);
    let command = program.profiled(&["-q", "-o", "/dev/stdout"]);
    for script in ["\"$@\" | cat >got", "\"$@\" >got"] {
        // Another name for the file shows whether it is written, and not replaced.
        let script = format!("rm -f got same; touch got; ln got same; {script}");
        let mut shell = program.command("sh");
        shell.args(["-c", &script, "sh", BINARY]);
        Ended::of(shell.args(command.get_args())).exits(0);
        assert_eq!(program.load("same").frames, 3);
        assert_eq!(names_in(&program), ["got", "same"]);
    }
}

#[test]
fn many_devices_take_one_line_and_one_folder_that_the_next_run_clears() {
    let mut program =
        program(|| (0..variant().parse().unwrap()).for_each(|_: u32| drop(frames(2))));
    let text = program.variant("40").run(&[]).exits(0).text;
    assert_eq!(text.matches("ashprof-extra").count(), 1, "{text}");
    assert_eq!(names_in(&program), ["ashprof-extra", RECORDING]);
    assert_eq!(extra_frames(&program).len(), 39);
    program.variant("3").run(&[]).exits(0);
    assert_eq!(extra_frames(&program).len(), 2);
    program.variant("1").run(&[]).exits(0);
    assert_eq!(names_in(&program), [RECORDING]);

    // Those of a recording that was moved away are kept, under another name.
    program.variant("3").run(&[]).exits(0);
    fs::rename(program.path(RECORDING), program.path("moved")).unwrap();
    program.variant("2").run(&[]).exits(0);
    let own = recordings_below(&program.path("ashprof-extra/out"));
    assert_eq!((own.len(), extra_frames(&program).len()), (1, 3));
}
