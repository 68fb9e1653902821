//! The examples' flags, output and failures.

use crate::example::Example;

/// A `render_loop` that is quick on any driver.
fn render_loop(flags: &str) -> Example {
    Example::new(&format!("render_loop --size 160x90 {flags}"))
}

#[test]
fn minimal_prints_its_tree() {
    let printed = Example::new("minimal").succeeds();
    assert!(
        ["fill", "4 MiB", "16 MiB", "B/s", "queue idle"]
            .iter()
            .all(|name| printed.contains(name)),
        "{printed}"
    );
}

#[test]
fn the_sweep_stops_when_it_knows_or_when_it_cannot_know() {
    let printed = Example::new("workgroup_sweep --margin 90 --seconds 300").succeeds();
    let verdicts = ["faster", "slower", "same", "undecided"];
    let has_verdict = |line: &&str| verdicts.iter().any(|word| line.ends_with(word));
    let rows = Vec::from_iter(printed.lines().filter(has_verdict));
    assert!(
        rows.len() >= 4 && rows.iter().all(|row| row.contains(" to ")),
        "{printed}"
    );
    assert!(printed.contains("The best "), "{printed}");
    assert!(printed.contains("Decided after"), "{printed}");

    let printed = Example::new("workgroup_sweep --seconds 0.001").succeeds();
    assert!(printed.contains("Still undecided"), "{printed}");
    let printed = Example::new("workgroup_sweep --no-profiler").succeeds();
    assert!(printed.contains("Nothing was measured"), "{printed}");
}

#[test]
fn without_a_display_render_loop_stops_by_itself() {
    let printed = render_loop("--no-overlay").succeeds();
    assert!(
        printed.contains("cascade 2") && printed.contains("Wall clock"),
        "{printed}"
    );
}

#[test]
fn the_screenshot_is_of_a_scene_that_moves() {
    let [first, later] = [1, 20].map(|frames| {
        let mut example = render_loop(&format!(
            "--frames {frames} --no-overlay --screenshot a.png"
        ));
        example.succeeds();
        example.png("a.png")
    });
    assert_eq!((first.0, first.1), (160, 90));
    let colors: std::collections::HashSet<_> = first.2.chunks(3).collect();
    assert!(colors.len() > 1000, "only {} colours", colors.len());
    assert!(first != later);
}

#[test]
fn without_a_driver_each_example_says_so_in_one_line() {
    for name in [
        "minimal",
        "render_loop",
        "compute_stages",
        "materials",
        "threads",
        "prerecorded",
        "workgroup_sweep",
    ] {
        let mut example = Example::new(name);
        example
            .command
            .env("VK_ICD_FILENAMES", "none.json")
            .env("VK_DRIVER_FILES", "none.json");
        example.command.env_remove("VK_INSTANCE_LAYERS");
        assert!(example.fails().contains("no usable Vulkan driver"));
    }
}

#[test]
fn a_bad_flag_or_path_is_one_line_that_names_it() {
    for (flags, named) in [
        ("--frames 0", "--frames"),
        ("--frames many", "many"),
        ("--seconds -1", "--seconds"),
        ("--seconds nan", "--seconds"),
        ("--seconds inf", "--seconds"),
        ("--size 0x10", "--size"),
        ("--compile-every 0", "--compile-every"),
        ("--fast", "--fast"),
        ("--trace a.txt", ".pftrace or .json"),
        ("--screenshot missing/a.png", "missing/a.png"),
        (
            "--json missing/a.json",
            if cfg!(feature = "serde") {
                "missing/a.json"
            } else {
                "--features serde"
            },
        ),
        (
            "--trace missing/a.json",
            if cfg!(feature = "chrome") {
                "missing/a.json"
            } else {
                "--features chrome"
            },
        ),
        (
            "--record missing/a.ashprof",
            if cfg!(feature = "recording") {
                "missing/a.ashprof"
            } else {
                "--features recording"
            },
        ),
        (
            "--trace missing/a.pftrace",
            if cfg!(feature = "perfetto") {
                "missing/a.pftrace"
            } else {
                "--features perfetto"
            },
        ),
    ] {
        let error = Example::new(&format!("render_loop {flags}")).fails();
        assert!(error.contains(named), "{flags}: {error}");
    }
}

#[cfg(feature = "recording")]
#[test]
fn a_recording_holds_the_whole_run() {
    let mut example = render_loop("--frames 3 --record a.ashprof");
    example.succeeds();
    let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    std::fs::write(&path, example.file("a.ashprof")).unwrap();
    let mut recording = ash_profiler::Recording::open(&path).unwrap();
    let report = recording.run_report().unwrap();
    assert!(recording.info().program == "render_loop" && !recording.is_cut());
    assert!(report.frames == 3 && report.pipelines.total > 0);
    assert!(
        report
            .single_shot(&["load", "upload island"])
            .unwrap()
            .gpu
            .is_some()
    );
}

#[cfg(feature = "perfetto")]
#[test]
fn a_pftrace_holds_the_sections_and_the_compiles() {
    let mut example = render_loop("--frames 3 --trace a.pftrace");
    example.succeeds();
    let trace = String::from_utf8_lossy(&example.file("a.pftrace")).into_owned();
    for text in [
        "cascade 2",
        "upload island",
        "GPU frame time",
        "Pipeline compiles",
    ] {
        assert!(trace.contains(text), "{text} is missing");
    }
}

#[cfg(feature = "chrome")]
#[test]
fn the_materials_trace_has_each_compile_and_each_draw() {
    let mut example = Example::new("materials --trace a.json");
    example.succeeds();
    let trace: serde_json::Value = serde_json::from_slice(&example.file("a.json")).unwrap();
    let events = trace
        .as_array()
        .or(trace["traceEvents"].as_array())
        .unwrap();
    for name in ["chalk", "agate"] {
        let slices = events
            .iter()
            .filter(|event| event["name"] == name && event["ph"] == "X");
        let tracks: std::collections::HashSet<_> =
            slices.map(|slice| (&slice["pid"], &slice["tid"])).collect();
        assert!(
            tracks.len() >= 3,
            "{name} is not on a compile track, a thread and the GPU"
        );
    }
}

#[cfg(feature = "serde")]
mod json {
    use serde_json::{Value, json};

    use super::{Example, render_loop};

    fn report(mut example: Example) -> Value {
        example.command.args(["--json", "a.json"]);
        example.succeeds();
        serde_json::from_slice(&example.file("a.json")).unwrap()
    }

    fn node<'a>(siblings: &'a Value, path: &[&str]) -> &'a Value {
        let found = siblings
            .as_array()
            .unwrap()
            .iter()
            .find(|node| node["name"] == path[0]);
        let found = found.unwrap_or_else(|| panic!("{path:?} is not in {siblings}"));
        if path.len() == 1 {
            found
        } else {
            node(&found["children"], &path[1..])
        }
    }

    fn assert_nothing_lost(report: &Value) {
        let lost = report["lost"].as_object().unwrap();
        assert!(lost.values().all(|count| count == 0), "{lost:?}");
    }

    #[test]
    fn render_loop_reports_every_frame_in_both_reset_modes() {
        for flags in ["--frames 17 --headless", "--frames 17 --no-host-reset"] {
            let report = report(render_loop(flags));
            assert_eq!(
                (&report["format"], &report["frames"]),
                (&json!(1), &json!(17))
            );
            assert_eq!(report["whole_run"], true);
            assert_ne!(report["frame"]["bound"], "unknown");
            assert_eq!(report["frame"]["gpu"]["samples"], 17);
            let gpu = |path| &node(&report["sections"], path)["gpu"];
            assert_eq!(gpu(&["bloom", "blur", "vertical"])["samples"], 17);
            assert_eq!(gpu(&["shadows", "cascade 2"])["samples"], 17);
            assert_eq!(gpu(&["sky"])["samples"], 3);
            assert_eq!(gpu(&["update"]), &Value::Null);
            let shortest = |path| gpu(path)["min_ns"].as_u64().unwrap();
            assert!(shortest(&["scene", "main view"]) > shortest(&["animate"]));
            let upload = node(&report["single_shots"], &["load", "upload island"]);
            assert_eq!(upload["gpu"]["samples"], 1);
            assert_nothing_lost(&report);
        }
    }

    #[test]
    fn compile_every_adds_its_compiles() {
        let total = |flags| {
            report(render_loop(flags))["pipelines"]["total"]
                .as_u64()
                .unwrap()
        };
        assert_eq!(
            total("--frames 7 --compile-every 2"),
            total("--frames 1") + 3
        );
    }

    #[test]
    fn no_profiler_measures_nothing() {
        let report = report(render_loop("--seconds 0.2 --no-profiler"));
        assert_eq!(
            (&report["frames"], &report["sections"]),
            (&json!(0), &json!([]))
        );
    }

    #[test]
    fn materials_differ_in_gpu_time() {
        let report = report(Example::new("materials"));
        let shortest = |name| {
            node(&report["sections"], &[name])["gpu"]["min_ns"]
                .as_u64()
                .unwrap()
        };
        assert!(shortest("chalk") < shortest("marble") && shortest("marble") < shortest("agate"));
        assert_eq!(report["pipelines"]["total"], 4);
        let chalk = node(&report["sections"], &["chalk"]);
        assert!(chalk["items_per_second"].as_f64().unwrap() > 0.0);
        assert_nothing_lost(&report);
    }

    #[test]
    fn threads_and_prerecorded_time_every_frame() {
        for (line, path) in [
            ("threads --threads 3", &["jobs", "job 2", "skin"][..]),
            ("prerecorded", &["step", "integrate"]),
        ] {
            for reset in ["", " --no-host-reset"] {
                let report = report(Example::new(&format!("{line} --frames 12{reset}")));
                assert_eq!(node(&report["sections"], path)["gpu"]["samples"], 12);
                assert_nothing_lost(&report);
            }
        }
    }
}

#[cfg(all(
    feature = "overlay",
    feature = "perfetto",
    feature = "recording",
    feature = "serde"
))]
#[test]
fn every_example_that_the_manual_starts_runs_with_its_flags() {
    let docs = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/docs")).unwrap();
    let pages = docs.filter_map(|entry| std::fs::read_to_string(entry.unwrap().path()).ok());
    let manual: String = pages.collect();
    let mut runs = 0;
    for line in manual.lines().filter(|line| line.contains("cargo run ")) {
        let line = line.split(" #").next().unwrap().trim_end();
        let (for_cargo, flags) = line.split_once(" -- ").unwrap_or((line, ""));
        let after = |flag| for_cargo.split(' ').skip_while(|word| *word != flag).nth(1);
        let Some(name) = after("--example") else {
            continue;
        };
        for feature in after("--features").iter().flat_map(|list| list.split(',')) {
            let manifest = include_str!("../../Cargo.toml");
            assert!(manifest.contains(&format!("\n{feature} = [")), "{line}");
        }
        let mut example = Example::new(format!("{name} {flags}").trim_end());
        match name {
            _ if flags.contains("--frames") => {}
            "render_loop" | "compute_stages" => _ = example.command.args(["--frames", "2"]),
            "workgroup_sweep" => _ = example.command.args(["--seconds", "0.1"]),
            _ => {}
        }
        example.succeeds();
        runs += 1;
    }
    assert!(runs >= 5, "only {runs} lines were found");
}
