//! Builds the Vulkan layer for the binary to embed, since `cargo install` installs no library.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

/// A layer that is already built: for packagers, and for checking a target that can't be linked here.
const PREBUILT: &str = "ASH_PROFILER_PREBUILT_LAYER";

fn main() {
    println!("cargo::rerun-if-env-changed={PREBUILT}");
    let name = match variable("CARGO_CFG_TARGET_OS").as_str() {
        "windows" => "ash_profiler_layer.dll",
        "macos" => "libash_profiler_layer.dylib",
        _ => "libash_profiler_layer.so",
    };
    let library = env::var_os(PREBUILT).map_or_else(|| build().join(name), PathBuf::from);
    println!("cargo::rustc-env=LAYER_NAME={name}");
    println!("cargo::rustc-env=LAYER_PATH={}", library.display());
}

/// Gives the folder of the result. The layer doesn't depend on this package, so this can't recur.
fn build() -> PathBuf {
    let root = Path::new(&variable("CARGO_MANIFEST_DIR")).join("../..");
    let layer = root.join("crates/layer");
    let sources = ["src", "Cargo.toml", "Cargo.lock"].map(|path| root.join(path));
    for source in sources
        .iter()
        .chain(&[layer.join("src"), layer.join("Cargo.toml")])
    {
        println!("cargo::rerun-if-changed={}", source.display());
    }
    let (target, profile) = (variable("TARGET"), variable("PROFILE"));
    let folder = Path::new(&variable("OUT_DIR")).join("layer");
    let status = Command::new(variable("CARGO"))
        .args(["rustc", "--lib", "--crate-type", "cdylib", "--locked"])
        .args(["--target", &target])
        .args((profile == "release").then_some("--release"))
        .arg("--manifest-path")
        .arg(layer.join("Cargo.toml"))
        // The outer build holds the lock on its own folders.
        .env("CARGO_TARGET_DIR", &folder)
        .env("CARGO_BUILD_BUILD_DIR", &folder)
        // That is how clippy comes in, and it checks the layer by itself.
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .status();
    assert!(
        status.is_ok_and(|status| status.success()),
        "cannot build the Vulkan layer in {layer:?}: build from a whole checkout, or set {PREBUILT}"
    );
    folder.join(target).join(profile)
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|error| panic!("{name}: {error}"))
}
