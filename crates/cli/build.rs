//! Builds the Vulkan layer for the binary to embed, since `cargo install` installs no library.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// A layer that is already built: for packagers, and for checking a target that can't be linked here.
const PREBUILT: &str = "ASH_PROFILER_PREBUILT_LAYER";
const LAYER: &str = "ash-profiler-layer";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-env-changed={PREBUILT}");
    let name = match variable("CARGO_CFG_TARGET_OS").as_str() {
        "windows" => "ash_profiler_layer.dll",
        "macos" => "libash_profiler_layer.dylib",
        _ => "libash_profiler_layer.so",
    };
    let library = match env::var_os(PREBUILT) {
        Some(path) => path.into(),
        None => build()?.join(name),
    };
    println!("cargo::rustc-env=LAYER_NAME={name}");
    println!("cargo::rustc-env=LAYER_PATH={}", library.display());
    Ok(())
}

/// Gives the folder of the result. The layer doesn't depend on this package, so this can't recur.
fn build() -> io::Result<PathBuf> {
    let package = PathBuf::from(variable("CARGO_MANIFEST_DIR"));
    let (target, profile) = (variable("TARGET"), variable("PROFILE"));
    let folder = Path::new(&variable("OUT_DIR")).join("layer");
    let mut cargo = Command::new(variable("CARGO"));
    cargo
        .args(["build", "--package", LAYER, "--target", &target])
        .args((profile == "release").then_some("--release"))
        // The outer build holds the lock on its own folders.
        .env("CARGO_TARGET_DIR", &folder)
        .env("CARGO_BUILD_BUILD_DIR", &folder)
        // Its hooks are chains of small functions from several crates.
        .env("CARGO_PROFILE_RELEASE_LTO", "true")
        // That is how clippy comes in, and it checks the layer by itself.
        .env_remove("RUSTC_WORKSPACE_WRAPPER");
    let manifest = if package.join("../layer/Cargo.toml").exists() {
        cargo.arg("--locked");
        manifest_in_checkout(&package)
    } else {
        manifest_for_package(&package, &folder)?
    };
    assert!(
        cargo
            .arg("--manifest-path")
            .arg(manifest)
            .status()?
            .success(),
        "cannot build {LAYER}: see the errors above, or set {PREBUILT} to the path of a built one"
    );
    Ok(folder.join(target).join(profile))
}

fn manifest_in_checkout(package: &Path) -> PathBuf {
    let (root, layer) = (package.join("../.."), package.join("../layer"));
    let of_root = ["Cargo.toml", "Cargo.lock"].map(|path| root.join(path));
    let of_crates = [&layer, &package.join("../core")]
        .map(|folder| ["src", "Cargo.toml"].map(|path| folder.join(path)));
    for source in of_root.iter().chain(of_crates.as_flattened()) {
        println!("cargo::rerun-if-changed={}", source.display());
    }
    layer.join("Cargo.toml")
}

/// A packaged crate has no checkout around it, so an empty package in `folder` gets the layer from
/// the registry. Our packages that are unpacked beside this one come first, as `cargo package`
/// builds them before any is in a registry.
fn manifest_for_package(package: &Path, folder: &Path) -> io::Result<PathBuf> {
    let version = variable("CARGO_PKG_VERSION");
    let mut text = format!(
        r#"package = {{ name = "layer-build", edition = "2024" }}
        lib.path = "empty.rs"
        dependencies.{LAYER} = "={version}"
        [workspace]
        [patch.crates-io]
        "#
    );
    for name in ["ash-profiler-core", LAYER] {
        let beside = package.with_file_name(format!("{name}-{version}"));
        if beside.join("Cargo.toml").exists() {
            text += &format!("{name}.path = {beside:?}\n");
        }
    }
    fs::create_dir_all(folder)?;
    fs::write(folder.join("empty.rs"), "")?;
    fs::write(folder.join("Cargo.toml"), text)?;
    // It has the versions that the layer was released with.
    let lock = fs::read(package.join("Cargo.lock"))?;
    fs::write(folder.join("Cargo.lock"), lock)?;
    Ok(folder.join("Cargo.toml"))
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|error| panic!("{name}: {error}"))
}
