//! `doctor` on the real driver. Faulty drivers are simulated beside its code.

use std::process::Command;

use serde_json::Value;

use crate::support::{BINARY, Folder, Output, assert_has, output_of};

fn doctor(flags: &[&str], variables: &[(&str, &str)]) -> Output {
    let mut command = Command::new(BINARY);
    command.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
    output_of(command.arg("doctor").args(flags).envs(variables.to_vec()))
}

fn status<'a>(device: &'a Value, name: &str) -> &'a str {
    let checks = device["checks"].as_array().unwrap();
    let check = checks.iter().find(|check| check["name"] == name).unwrap();
    check["status"].as_str().unwrap()
}

#[test]
fn it_finds_the_known_quirks_of_the_software_drivers_and_breaks_no_rule() {
    let folder = Folder::new();
    let log = folder.path("validation.log");
    let settings = format!(
        "khronos_validation.enables = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT
         khronos_validation.debug_action = VK_DBG_LAYER_ACTION_LOG_MSG
         khronos_validation.report_flags = error
         khronos_validation.log_filename = {log}"
    );
    let settings = folder.write("vk_layer_settings.txt", settings);
    let variables = [
        ("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation"),
        ("VK_LAYER_SETTINGS_PATH", &settings),
    ];
    let found = doctor(&["--json"], &variables).json();
    assert_eq!(std::fs::read_to_string(log).unwrap(), "");

    let devices = found["devices"].as_array().unwrap();
    assert!(!devices.is_empty());
    for device in devices {
        let name = device["name"].as_str().unwrap();
        let quirks = ["after_render_pass", "inside_render_pass", "reads_dont_wait"];
        let quirks = quirks.map(|check| status(device, check));
        if name.contains("llvmpipe") {
            assert_eq!(quirks, ["warn"; 3], "{device:#}");
            assert!(!device.to_string().contains("--isolate"), "{device:#}");
        } else if name.contains("SwiftShader") {
            assert_eq!(quirks, ["pass"; 3], "{device:#}");
        }
        let trusted = ["wall_clock", "peaks", "layer"].map(|check| status(device, check));
        assert_eq!(trusted, ["pass"; 3], "{device:#}");
    }
}

#[test]
fn a_layer_that_cannot_load_is_a_warning_with_the_reason() {
    let text = doctor(&[], &[("VK_LOADER_LAYERS_DISABLE", "*ASH_profiler")]).exits(0);
    assert_has(&text, "pass wall_clock");
    assert_has(
        &text,
        "warn layer nothing was recorded, and the layer never",
    );
    assert_has(&text, "can be trusted, except as the warnings say");
    assert!(text.lines().all(|line| line.chars().count() <= 100));
}

#[test]
fn without_a_driver_or_a_loader_it_says_what_to_install() {
    let folder = Folder::new();
    let nothing = folder.path("nothing.json");
    let no_driver = ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"].map(|name| (name, &*nothing));
    doctor(&[], &no_driver).refuses("mesa-vulkan-drivers");

    folder.write("libvulkan.so.1", "not a library");
    doctor(&["--json"], &[("LD_LIBRARY_PATH", &folder.path(""))]).refuses("libvulkan1");
}
