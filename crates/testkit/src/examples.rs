//! The library's examples, which `cargo test` doesn't build for one test alone or for another package.

use std::env;
use std::path::PathBuf;
use std::process::Command;

/// `scripts/test` sets it. A build from here would differ from its own, and so start afresh.
const ALREADY_BUILT: &str = "ASH_PROFILER_EXAMPLES_ARE_BUILT";

/// Builds them with these flags for cargo, and gives the folder of their executables.
pub fn build_examples(flags: &[&str]) -> PathBuf {
    // A test is TARGET/PROFILE/deps/NAME.
    let test = env::current_exe().unwrap();
    let [profile, target] = [2, 3].map(|up| test.ancestors().nth(up).unwrap());
    if env::var_os(ALREADY_BUILT).is_some() {
        return profile.join("examples");
    }
    let output = Command::new(env!("CARGO"))
        .arg("build")
        .args(flags)
        .arg("--target-dir")
        .arg(target)
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))
        .output()
        .unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{errors}");
    target.join("debug/examples")
}
