//! `render_loop` in a real window, on an X server of the test's own.
#![cfg(target_os = "linux")]

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Output, Stdio};

use crate::example::Example;

/// A process that is killed if the test ends first.
struct Running(Child);

impl Running {
    fn start(command: &mut Command) -> (Self, impl Iterator<Item = String> + use<>) {
        let child = command.stdout(Stdio::piped()).spawn();
        let mut child =
            child.unwrap_or_else(|error| panic!("{command:?}: {error}: run scripts/test"));
        let lines = BufReader::new(child.stdout.take().unwrap())
            .lines()
            .map(Result::unwrap);
        (Self(child), lines)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // These fail only if it has already ended.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
fn the_window_is_resized_shows_the_overlay_on_a_key_and_closes_on_escape() {
    let display = testkit::Display::start();
    let xdotool = |action: &str| {
        let mut command = Command::new("xdotool");
        command
            .env("DISPLAY", &display.name)
            .args(["search", "--name", "render_loop"])
            .args(action.split(' '));
        assert!(
            command.status().expect("xdotool is installed").success(),
            "{action}"
        );
    };
    let mut example =
        Example::new("render_loop --size 320x200 --seconds 120 --no-overlay --screenshot a.png");
    let (mut program, mut lines) = Running::start(example.command.env("DISPLAY", &display.name));
    let mut await_row = |name: &str| {
        let is_row = |line: String| line.split_whitespace().any(|word| word == name);
        assert!(lines.any(is_row), "no report had a row for {name}");
    };

    await_row("display");
    for size in ["40 30", "500 300"] {
        xdotool(&format!("windowsize --sync %1 {size}"));
        // The first of these reports may be from before the resize.
        await_row("display");
        await_row("display");
    }
    xdotool("windowfocus --sync %1");
    if cfg!(feature = "overlay") {
        xdotool("key --window 0 o");
        await_row("overlay");
    }
    xdotool("key --window 0 Escape");

    let rest: Vec<_> = lines.collect();
    let status = program.0.wait().unwrap();
    example.check_success(&Output {
        status,
        stdout: rest.join("\n").into(),
        stderr: Vec::new(),
    });
    let summary = rest
        .iter()
        .find(|line| line.starts_with("Wall clock"))
        .unwrap();
    let seconds: f64 = summary.split(' ').nth(5).unwrap().parse().unwrap();
    assert!(seconds < 120.0, "Escape did not close the window");
    let (width, height, _) = example.png("a.png");
    assert_eq!((width, height), (500, 300));
}
