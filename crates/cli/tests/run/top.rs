//! `top`, in a real terminal under tmux, and without one.

use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};
use std::{fs, thread};

use crate::fake::Fake;
use crate::support::{BINARY, Ended, Program, RECORDING, program};

const ODD_NAME: &str = "影\x1b[2J\nodd";

/// Its shadows take twice as long once there is a file `slower`.
fn game() {
    let gpu = Fake::new();
    println!("the game's own words");
    // It ends by itself if the test has failed.
    for _ in 0..20_000 {
        let shadows = if Path::new("slower").exists() {
            2000
        } else {
            1000
        };
        gpu.run(|cmd| {
            for (name, time) in [("shadows", shadows), ("bloom", 5000), (ODD_NAME, 500)] {
                let name = std::ffi::CString::new(name).unwrap();
                let label = ash::vk::DebugUtilsLabelEXT::default().label_name(&name);
                // SAFETY: the buffer is recording.
                unsafe { gpu.debug.cmd_begin_debug_utils_label(cmd, &label) };
                gpu.dispatch(cmd, time);
                // SAFETY: as above.
                unsafe { gpu.debug.cmd_end_debug_utils_label(cmd) };
            }
        });
        thread::sleep(Duration::from_millis(10));
    }
}

/// A server of the test's own, with one window of 80x24.
struct Tmux<'a>(&'a Program);

impl<'a> Tmux<'a> {
    /// Afterwards the shell says how `top` ended, and whether the terminal is as it was.
    fn start(program: &'a Program, words: &[&str]) -> Self {
        let line = shlex::try_join([BINARY, "top"].iter().chain(words).copied()).unwrap();
        let script = format!(
            r#"was=$(stty -g); {line}; status=$?; [ "$was" = "$(stty -g)" ] && echo "restored, status $status"; sleep 200"#
        );
        let tmux = Self(program);
        tmux.ask(&[
            "new-session",
            "-d",
            "-x",
            "80",
            "-y",
            "24",
            "sh",
            "-c",
            &script,
        ]);
        tmux
    }

    fn ask(&self, words: &[&str]) -> String {
        let mut command = self.0.command("tmux");
        command
            .args(["-u", "-f", "/dev/null", "-S"])
            .arg(self.0.path("tmux"));
        Ended::of(command.args(words)).exits(0).text
    }

    fn press(&self, keys: &[&str]) -> &Self {
        self.ask(&[&["send-keys"], keys].concat());
        self
    }

    #[track_caller]
    fn until(&self, holds: impl Fn(&str) -> bool) -> String {
        let start = Instant::now();
        loop {
            let screen = self.ask(&["capture-pane", "-p", "-S", "-"]);
            if holds(&screen) {
                return screen;
            }
            assert!(start.elapsed().as_secs() < 60, "it stays at\n{screen}");
            thread::sleep(Duration::from_millis(50));
        }
    }

    #[track_caller]
    fn shows(&self, words: &str) -> String {
        self.until(|screen| screen.contains(words))
    }
}

impl Drop for Tmux<'_> {
    fn drop(&mut self) {
        let mut command = self.0.command("tmux");
        _ = command
            .arg("-S")
            .arg(self.0.path("tmux"))
            .arg("kill-server")
            .output();
    }
}

fn row<'a>(screen: &'a str, name: &str) -> &'a str {
    let mut lines = screen.lines().filter(|line| line.starts_with([' ', '>']));
    lines
        .find(|line| line[1..].starts_with(name))
        .unwrap_or_default()
}

fn words_of(program: &Program) -> Vec<String> {
    let command = program.alone();
    let words = [command.get_program()]
        .into_iter()
        .chain(command.get_args());
    let words = words.map(|word| word.to_str().unwrap().to_owned());
    ["-o", RECORDING, "--"]
        .map(String::from)
        .into_iter()
        .chain(words)
        .collect()
}

#[test]
fn the_keys_fold_sort_search_freeze_pause_and_take_a_baseline() {
    let program = program(game);
    let words = words_of(&program);
    let tmux = Tmux::start(&program, &Vec::from_iter(words.iter().map(String::as_str)));
    let screen =
        tmux.until(|it| row(it, "shadows").contains("1.00 µs") && it.contains("the GPU works for"));
    assert!(
        row(&screen, r"影\u{1b}[2J\nodd").contains("500 ns"),
        "{screen}"
    );
    assert!(
        screen.contains("out.ashprof.log") && !screen.contains("own words"),
        "{screen}"
    );
    assert!(
        screen.contains('█') && screen.find("bloom") < screen.find("shadows"),
        "{screen}"
    );

    tmux.press(&["Left"]).shows(">bloom [+]");
    tmux.press(&["Down", "Enter"])
        .shows("GPU mean 1.00 µs, median 1.00 µs");
    tmux.press(&["s", "s"]).shows("kernel, by name");
    tmux.press(&["/", "SHAD", "Enter"])
        .until(|it| it.contains("shadows") && !it.contains("bloom"));
    tmux.press(&["Escape"]).shows("bloom");

    tmux.press(&["b"]).shows("marked in the recording");
    tmux.press(&["f"]).shows("frozen");
    fs::write(program.path("slower"), "").unwrap();
    thread::sleep(Duration::from_millis(700));
    assert!(row(&tmux.shows("frozen"), "shadows").ends_with(" 0.00%"));
    let screen = tmux
        .press(&["f"])
        .until(|it| row(it, "shadows").ends_with("+100%"));
    assert!(row(&screen, "bloom").ends_with(" 0.00%"), "{screen}");

    tmux.ask(&["resize-window", "-x", "12", "-y", "4"]);
    tmux.until(|it| !it.contains("enter open"));
    tmux.ask(&["resize-window", "-x", "120", "-y", "40"]);
    tmux.until(|it| row(it, "shadows").chars().count() == 120);
    tmux.press(&["p"]).shows(" paused ");

    let screen = tmux.press(&["q"]).shows("restored, status 0");
    assert!(
        screen.contains("A baseline was taken before step"),
        "{screen}"
    );
    assert!(
        screen.contains("Recording: out.ashprof\n") && !screen.contains("enter open"),
        "{screen}"
    );
    let log = fs::read_to_string(program.path("out.ashprof.log")).unwrap();
    assert!(log.contains("the game's own words"), "{log}");
}

#[test]
fn it_follows_a_run_in_another_terminal_though_an_earlier_file_has_the_name() {
    let program = program(game).with("NO_COLOR", "1");
    let earlier = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../core/src/recording/tests/format-1.ashprof"
    );
    fs::copy(earlier, program.path(RECORDING)).unwrap();
    let tmux = Tmux::start(&program, &[RECORDING]);
    tmux.shows(" ended ");
    tmux.press(&["p"]).shows("the library writes this file");

    let mut run = program
        .profiled(&["-q"])
        .stderr(Stdio::null())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    tmux.until(|it| row(it, "bloom").contains("5.00 µs"));
    assert!(!tmux.ask(&["capture-pane", "-p", "-e"]).contains("\x1b[38"));
    tmux.press(&["p"]).shows(" paused ");
    Ended::of(program.command("kill").arg(run.id().to_string())).exits(0);
    run.wait().unwrap();
    let screen = tmux.press(&["C-c"]).shows("restored, status 0");
    assert!(
        screen.contains("bloom") && screen.contains("device: Fake GPU"),
        "{screen}"
    );
}

#[test]
fn without_a_terminal_it_prints_the_tree_each_second() {
    let program = program(game);
    let top = |words: &[String]| Ended::of(program.command(BINARY).arg("top").args(words));
    let words = [vec!["--duration".into(), "2.5s".into()], words_of(&program)].concat();
    let text = top(&words).exits(0).says("Recording: out.ashprof").text;
    assert!(
        text.matches("\nbloom ").count() >= 2 && !text.contains('\x1b'),
        "{text}"
    );

    top(&[RECORDING.into()]).exits(0).says("\nbloom ");
    top(&["out.ashprof.log".into()])
        .exits(2)
        .says("is not a recording");
    top(&["--draws".into(), RECORDING.into()])
        .exits(2)
        .says("need a program");
}
