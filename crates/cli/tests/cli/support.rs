//! Running the command, and reading what it printed.

use std::fs;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_ash-profiler");
/// Reports that the examples of 0.1.0 wrote.
pub const RENDER_LOOP: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/tests/cli/files/render_loop-0.1.0.json"
);
pub const MATERIALS: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/tests/cli/files/materials-0.1.0.json"
);

#[derive(Debug)]
pub struct Output {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub fn ash_profiler(args: &[&str]) -> Output {
    output_of(Command::new(BINARY).args(args))
}

pub fn output_of(command: &mut Command) -> Output {
    for setting in ["NO_COLOR", "CLICOLOR", "CLICOLOR_FORCE"] {
        command.env_remove(setting);
    }
    let output = command
        .output()
        .unwrap_or_else(|error| panic!("{command:?}: {error}"));
    Output {
        status: output.status.code(),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

impl Output {
    /// Its standard output, once the exit status is known to be `status`.
    #[track_caller]
    pub fn exits(self, status: i32) -> String {
        assert_eq!(self.status, Some(status), "{}{}", self.stdout, self.stderr);
        self.stdout
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.exits(0)).unwrap()
    }

    /// Checks that it gave up with a message, and with no result.
    #[track_caller]
    pub fn refuses(self, message: &str) {
        assert!(self.stderr.contains(message), "{message:?} in {self:#?}");
        assert_eq!(self.exits(2), "");
    }
}

/// Checks for some words in a row, however far apart they are printed.
#[track_caller]
pub fn assert_has(text: &str, words: &str) {
    let squeezed = Vec::from_iter(text.split_whitespace()).join(" ");
    assert!(squeezed.contains(words), "{words:?} is not in\n{text}");
}

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().to_owned()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> String {
        let path = self.path(name);
        fs::write(&path, contents).unwrap();
        path
    }
}

pub fn read_json(path: &str) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}
