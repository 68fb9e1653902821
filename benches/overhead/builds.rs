//! Builds this program against the working tree and against 0.1.0, in the same way.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Fallible;

const RELEASE_COMMIT: &str = "f0b0640";
const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn folder() -> PathBuf {
    Path::new(option_env!("CARGO_TARGET_TMPDIR").unwrap_or_default()).join("overhead")
}

pub fn today() -> Fallible<PathBuf> {
    build("today", Path::new(ROOT))
}

pub fn released() -> Fallible<PathBuf> {
    let source = folder().join(RELEASE_COMMIT);
    if !source.join("Cargo.toml").exists() {
        fs::create_dir_all(&source)?;
        let archive = source.with_extension("tar");
        let mut git = Command::new("git");
        git.args(["-C", ROOT, "archive", RELEASE_COMMIT, "--output"]);
        run(git.arg(&archive)).map_err(|error| {
            format!(
                "0.1.0 is built from commit {RELEASE_COMMIT}, which is not at hand ({error}). Run \
                 the benchmark in a git clone with the whole history: `git fetch --unshallow`."
            )
        })?;
        run(Command::new("tar")
            .arg("-xf")
            .arg(archive)
            .current_dir(&source))?;
    }
    build("released", &source)
}

/// A package of its own gets the overlay and the sink whatever features `cargo bench` was given.
fn build(name: &str, library: &Path) -> Fallible<PathBuf> {
    let package = folder().join(name);
    let main = Path::new(ROOT).join("benches/overhead/main.rs");
    let testkit = Path::new(ROOT).join("crates/testkit");
    let manifest = format!(
        r#"
        package = {{ name = "{name}", edition = "2024" }}
        bin = [{{ name = "{name}", path = {main:?} }}]
        workspace = {{}}

        [features]
        default = ["overlay", "perfetto", "{name}"]
        overlay = []
        perfetto = []
        today = []
        released = []

        [dependencies]
        allocation-counter = "0.8"
        ash = {{ version = "0.38", default-features = false }}
        ash-profiler = {{ path = {library:?}, features = ["overlay", "perfetto"] }}
        ash-profiler-testkit = {{ path = {testkit:?} }}
        core_affinity = "0.8"
        fastrand = "2"
        tempfile = "3"
        "#
    );
    fs::create_dir_all(&package)?;
    fs::write(package.join("Cargo.toml"), manifest)?;
    fs::copy(library.join("Cargo.lock"), package.join("Cargo.lock"))?;
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--release", "--quiet", "--target-dir"]);
    eprintln!("Building `{name}` in {}", folder().display());
    run(cargo.arg(folder()).current_dir(package))?;
    Ok(folder().join("release").join(name))
}

fn run(command: &mut Command) -> Fallible {
    match command.status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(format!("{:?} failed with {status}", command.get_program()).into()),
        Err(error) => Err(format!("{:?} did not start: {error}", command.get_program()).into()),
    }
}
