//! Running programs under the command, and reading what they recorded.

use std::ffi::OsStr;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};
use std::{env, fs};

use ash_profiler::{LossCause, Recording, Report, SectionReport};
use tempfile::TempDir;
pub use testkit::Display;

/// `scripts/hardware-kit` builds the tests for another machine, where the environment has the paths.
const IS_FOR_KIT: bool = option_env!("ASH_PROFILER_FOR_KIT").is_some();
pub const BINARY: &str = match IS_FOR_KIT {
    true => "ash-profiler",
    false => env!("CARGO_BIN_EXE_ash-profiler"),
};
pub const RECORDING: &str = "out.ashprof";
const AS_PROGRAM: &str = "BE_THE_PROGRAM";

/// A program, and a folder of its own to run in.
pub struct Program {
    words: Vec<String>,
    variables: Vec<(String, String)>,
    folder: TempDir,
}

/// Makes `body` the program. The test runs itself again to be that, and then gets no further.
pub fn program(body: impl FnOnce()) -> Program {
    if env::var_os(AS_PROGRAM).is_some() {
        body();
        std::process::exit(0);
    }
    let (executable, thread) = (env::current_exe().unwrap(), std::thread::current());
    let (executable, test) = (executable.to_str().unwrap(), thread.name().unwrap());
    external(&[
        executable,
        "--exact",
        test,
        "--nocapture",
        "--include-ignored",
    ])
    .with(AS_PROGRAM, "1")
}

/// In the program: what [`Program::variant`] has set.
pub fn variant() -> String {
    env::var("VARIANT").unwrap_or_default()
}

pub fn external(words: &[&str]) -> Program {
    let folder = TempDir::new().unwrap();
    testkit::write_validation_settings(folder.path(), "error,warn", "stdout");
    Program {
        words: words.iter().map(|&word| word.into()).collect(),
        variables: Vec::new(),
        folder,
    }
}

impl Program {
    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.into(), value.into()));
        self
    }

    pub fn variant(&mut self, name: &str) -> &mut Self {
        self.variables.push(("VARIANT".into(), name.into()));
        self
    }

    /// Puts a launcher before the program.
    pub fn inside(mut self, launcher: &[&str]) -> Self {
        self.words
            .splice(..0, launcher.iter().map(|&word| word.into()));
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The names of the recordings in its folder.
    pub fn recordings(&self) -> Vec<String> {
        let entries = fs::read_dir(self.folder.path()).unwrap();
        let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        names.filter(|name| name.ends_with(".ashprof")).collect()
    }

    /// Any command, in the program's folder and environment.
    pub fn command(&self, executable: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(executable);
        command.current_dir(self.folder.path()).stdin(Stdio::null());
        command.env("XDG_RUNTIME_DIR", self.folder.path());
        if !IS_FOR_KIT {
            command.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
            command.env(testkit::fake::LAYER_PATH, env!("LAYER_PATH"));
        }
        command.envs(self.variables.iter().cloned());
        command
    }

    pub fn alone(&self) -> Command {
        let mut command = self.command(&self.words[0]);
        command.args(&self.words[1..]);
        command
    }

    pub fn profiled(&self, flags: &[&str]) -> Command {
        let mut command = self.command(BINARY);
        command.arg("run").args(flags);
        if !flags.contains(&"-o") {
            command.args(["-o", RECORDING]);
        }
        command.arg("--").args(&self.words);
        command
    }

    pub fn run(&self, flags: &[&str]) -> Ended {
        Ended::of(&mut self.profiled(flags))
    }

    /// The report of a run that succeeded, and of which validation had nothing to say.
    #[track_caller]
    pub fn report(&self, flags: &[&str]) -> Report {
        self.run(flags).exits(0).passes_validation();
        self.load(RECORDING)
    }

    #[track_caller]
    pub fn load(&self, name: &str) -> Report {
        Recording::open(self.path(name))
            .unwrap()
            .run_report()
            .unwrap()
    }
}

pub struct Ended {
    pub status: Option<i32>,
    /// Standard output, and then standard error.
    pub text: String,
}

impl Ended {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output();
        output
            .unwrap_or_else(|error| panic!("{command:?}: {error}: run scripts/test"))
            .into()
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{}", self.text);
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(
            self.text.contains(words),
            "{words:?} is not in\n{}",
            self.text
        );
        self
    }

    #[track_caller]
    pub fn passes_validation(self) -> Self {
        assert!(!self.text.contains("Validation "), "{}", self.text);
        self
    }
}

impl From<Output> for Ended {
    fn from(output: Output) -> Self {
        Self {
            status: output.status.code(),
            text: String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into(),
        }
    }
}

/// In the program: a line for the test, which arrives even if the program then dies.
pub fn say(line: &str) {
    println!("\n{line}");
    std::io::stdout().flush().unwrap();
}

/// Every section but the waits, with its path, in order.
pub fn sections(roots: &[SectionReport]) -> Vec<(String, &SectionReport)> {
    let mut all = Vec::new();
    for root in roots.iter().filter(|it| !it.name.starts_with("wait ")) {
        all.push((root.name.clone(), root));
        let below = sections(&root.children).into_iter();
        all.extend(below.map(|(path, section)| (format!("{}/{path}", root.name), section)));
    }
    all
}

/// Each path, with " xN" if it has N calls a frame, and " -" if it has no GPU time.
pub fn outline(roots: &[SectionReport]) -> Vec<String> {
    let line = |(path, section): (String, &SectionReport)| {
        let calls = (section.calls != 1.0).then(|| format!(" x{}", section.calls));
        let untimed = if section.gpu.is_none() { " -" } else { "" };
        format!("{path}{}{untimed}", calls.unwrap_or_default())
    };
    sections(roots).into_iter().map(line).collect()
}

pub fn losses(report: &Report) -> Vec<(LossCause, u64)> {
    report.lost.iter().map(|it| (it.cause, it.count)).collect()
}

/// Checks the outline, that whatever is timed is so in each of `frames` frames, and the losses.
#[track_caller]
pub fn assert_tree(report: &Report, frames: u64, lines: &[&str], lost: &[(LossCause, u64)]) {
    assert_eq!(outline(&report.sections), lines, "\n{report}");
    assert_eq!(
        (report.frames, &*losses(report)),
        (frames, lost),
        "\n{report}"
    );
    for (path, section) in sections(&report.sections) {
        let samples = section.gpu.map_or(frames, |gpu| gpu.samples as u64);
        assert_eq!(samples, frames, "{path} in\n{report}");
    }
}

/// The exact mean GPU time of every section, in order.
pub fn times(report: &Report) -> Vec<u128> {
    let times = sections(&report.sections)
        .into_iter()
        .filter_map(|(_, it)| it.gpu);
    times.map(|gpu| gpu.mean.as_nanos()).collect()
}

/// The least GPU time in nanoseconds, which a busy machine changes least.
#[track_caller]
pub fn gpu_time(report: &Report, path: &[&str]) -> f64 {
    let stats = report.section(path).and_then(|section| section.gpu);
    let stats = stats.unwrap_or_else(|| panic!("{path:?} has no GPU time in\n{report}"));
    stats.min.as_nanos() as f64
}
