//! Runs the current test again as a process of its own, which writes a file until it is killed.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, thread};

const READY: &str = "the file is created";

/// In the process to be killed: the file to write, and the variant that [`at_random`] was given.
pub fn task() -> Option<(PathBuf, usize)> {
    let variant = env::var("KILLED_VARIANT").ok()?.parse().unwrap();
    Some((env::var_os("KILLED_PATH")?.into(), variant))
}

/// Asks to be killed, and writes frames until then.
pub fn any_time_now(write_frame: impl FnMut(u32)) -> ! {
    println!("{READY}");
    (0..100_000).for_each(write_frame);
    panic!("nobody killed this process");
}

/// Kills `times` processes, and more until one has got far enough. `check` looks at what each left,
/// and says whether that has any frames.
pub fn at_random(times: u64, variant: usize, check: impl Fn(&Path) -> bool) {
    let (mut random, mut any_frames) = (fastrand::Rng::with_seed(1), false);
    let mut round = 0;
    while round < times || !any_frames {
        assert!(round < times + 30, "no frame was ever written");
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("killed");
        let mut child = Command::new(env::current_exe().unwrap())
            .args([thread::current().name().unwrap(), "--exact", "--nocapture"])
            .env("KILLED_PATH", &path)
            .env("KILLED_VARIANT", variant.to_string())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap().contains(READY)));
        thread::sleep(Duration::from_micros(random.u64(0..=2000 * round * round)));
        child.kill().unwrap();
        child.wait().unwrap();
        any_frames |= check(&path);
        round += 1;
    }
}
