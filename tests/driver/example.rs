//! Runs the examples as a user would, under the validation layer.

use std::fs::{self, File};
use std::io::BufReader;
use std::path::PathBuf;
use std::process::{Command, Output};
use std::sync::LazyLock;

use tempfile::TempDir;

const FEATURES: [(&str, bool); 7] = [
    ("enabled", cfg!(feature = "enabled")),
    ("serde", cfg!(feature = "serde")),
    ("perfetto", cfg!(feature = "perfetto")),
    ("chrome", cfg!(feature = "chrome")),
    ("recording", cfg!(feature = "recording")),
    ("tracy", cfg!(feature = "tracy")),
    ("overlay", cfg!(feature = "overlay")),
];

/// The folder of the examples, built with this test's features.
static EXECUTABLES: LazyLock<PathBuf> = LazyLock::new(|| {
    let features: Vec<_> = FEATURES
        .iter()
        .filter(|(_, on)| *on)
        .map(|(name, _)| *name)
        .collect();
    testkit::build_examples(&[
        "--examples",
        "--no-default-features",
        "--features",
        &features.join(","),
    ])
});

/// One run of an example, without a display, in a folder of its own.
pub struct Example {
    pub command: Command,
    folder: TempDir,
}

impl Example {
    /// `line` is the example's name and its arguments, between spaces.
    pub fn new(line: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        testkit::write_validation_settings(folder.path(), "error,warn,perf", "validation.log");
        let mut words = line.split(' ');
        let mut command = Command::new(EXECUTABLES.join(words.next().unwrap()));
        command
            .args(words)
            .current_dir(&folder)
            .env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation");
        for variable in ["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET", "RUST_LOG"] {
            command.env_remove(variable);
        }
        Self { command, folder }
    }

    /// Runs it, checks that it succeeds and that the layer is silent, and returns what it printed.
    pub fn succeeds(&mut self) -> String {
        let output = self.command.output().unwrap();
        self.check_success(&output);
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn check_success(&self, output: &Output) {
        assert!(output.status.success(), "{:?}: {output:?}", self.command);
        // The layer creates its log as it loads.
        assert_eq!(String::from_utf8_lossy(&self.file("validation.log")), "");
    }

    /// Runs it, checks that it fails with one line, and returns the line.
    pub fn fails(&mut self) -> String {
        let output = self.command.output().unwrap();
        let error = String::from_utf8(output.stderr).unwrap();
        assert!(
            matches!(output.status.code(), Some(1 | 2)),
            "{:?}: {error}",
            self.command
        );
        assert!(
            error.starts_with("error: ") && error.lines().count() == 1,
            "{error}"
        );
        error
    }

    pub fn file(&self, name: &str) -> Vec<u8> {
        fs::read(self.folder.path().join(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// The width, height and RGB bytes of a screenshot.
    pub fn png(&self, name: &str) -> (u32, u32, Vec<u8>) {
        let file = BufReader::new(File::open(self.folder.path().join(name)).unwrap());
        let mut reader = png::Decoder::new(file).read_info().unwrap();
        let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
        let info = reader.next_frame(&mut pixels).unwrap();
        (info.width, info.height, pixels)
    }
}
