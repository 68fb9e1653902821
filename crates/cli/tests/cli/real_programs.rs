//! Recordings in format 2 that the layer made of real programs, on lavapipe. They must always open.

use serde_json::Value;

use crate::support::{Folder, ash_profiler, assert_has};

pub const GAME: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/tests/cli/files/supertuxkart-format-2.ashprof"
);
const MODEL: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/tests/cli/files/llama-format-2.ashprof"
);
/// With debug names, shapes and shaders.
pub const NAMED_MODEL: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/tests/cli/files/llama-named-format-2.ashprof"
);
/// Two matrix products on wgpu, under `--count`, with their source.
pub const COUNTED: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/tests/cli/files/wgpu-counted-format-2.ashprof"
);

fn json(file: &str, flags: &[&str]) -> Value {
    ash_profiler(&[&["show", file, "--json"], flags].concat()).json()
}

fn text(file: &str, flags: &[&str]) -> String {
    let text = ash_profiler(&[&["show", file], flags].concat()).exits(0);
    Vec::from_iter(text.split_whitespace()).join(" ")
}

#[test]
fn people_get_a_game_without_its_loading_and_scripts_get_it_all() {
    let (all, warm) = (json(GAME, &[]), json(GAME, &["--skip", "auto"]));
    assert_eq!(
        [&all["frames"], &all["warm_up"]["frames"], &warm["frames"]],
        [88, 26, 62]
    );
    assert_eq!(
        [&all["pipelines"]["total"], &warm["pipelines"]["total"]],
        [28, 0]
    );
    assert_eq!(
        [&all["frame"]["ends_at"], &warm["frame"]["bound"]],
        ["present", "gpu"]
    );
    assert_eq!(warm["frame"], json(GAME, &["--skip", "26"])["frame"]);

    let shown = text(GAME, &[]);
    for words in [
        "fps over 62 frames GPU-bound",
        "loading and 26 frames",
        "28 pipeline compiles took 370 ms",
        "2727 uploads",
    ] {
        assert_has(&shown, words);
    }
    assert!(!shown.contains("copy buffer to image"), "{shown}");
    assert_has(&text(GAME, &["--skip", "0"]), "copy buffer to image");
}

#[test]
fn a_range_of_times_narrows_frames_and_compiles() {
    let early = json(GAME, &["--range", "0-8s"]);
    let late = json(GAME, &["--range", "8s-"]);
    let sum = |pick: fn(&Value) -> &Value| [&early, &late].map(|it| pick(it).as_u64().unwrap());
    let (frames, compiles) = (sum(|it| &it["frames"]), sum(|it| &it["pipelines"]["total"]));
    assert_eq!([frames[0] + frames[1], compiles[0] + compiles[1]], [88, 28]);
    assert!(
        !frames.contains(&0) && !compiles.contains(&0),
        "{frames:?}, {compiles:?}"
    );
    ash_profiler(&["show", GAME, "--range", "100s-200s"]).refuses("no frames from 100 s to 200 s");
    ash_profiler(&["show", GAME, "--range", "2s-1s"]).refuses("lower number first");
}

#[test]
fn frame_budgets_work_on_the_cpus_and_the_gpus_own_work() {
    let check = |budget| ash_profiler(&["check", GAME, "--skip", "auto", "--frame-budget", budget]);
    check("cpu.max<5ms").exits(0);
    check("cpu.mean<1ms").exits(1);
    check("gpu.mean<100ms").exits(0);
}

#[test]
fn a_models_prompt_and_tokens_are_apart_and_fit_a_screen() {
    let report = json(MODEL, &["--skip", "auto"]);
    let kinds = report["step_kinds"].as_array().unwrap().iter();
    assert_eq!(Vec::from_iter(kinds.map(|it| &it["steps"])), [32, 2]);
    let shown = ash_profiler(&["show", MODEL]).exits(0);
    assert!(
        shown.lines().count() < 60 && !shown.contains("fps"),
        "{shown}"
    );
    for words in [
        "10.7 a second",
        "GGML_VK_DEBUG_MARKERS=1",
        "cheaper rows",
        "--all",
    ] {
        assert_has(&shown, words);
    }
    assert!(text(MODEL, &["--all"]).matches("dispatch #").count() > 30);
}

#[test]
fn every_subcommand_that_reads_takes_another_end_of_frames() {
    assert_eq!(json(MODEL, &["--frame-end", "present"])["frames"], 0);
    let folder = Folder::new();
    let csv = folder.path("calls.csv");
    ash_profiler(&["export", MODEL, &csv, "--frame-end", "submit"]).exits(0);
    assert_has(&std::fs::read_to_string(csv).unwrap(), " 350,\"");
    let check = |sign| {
        ash_profiler(&[
            "check",
            MODEL,
            "--frame-end",
            sign,
            "--frame-budget",
            "median<30ms",
        ])
    };
    check("submit").exits(0);
    check("label").exits(1);
    ash_profiler(&["show", &folder.game(), "--frame-end", "wait"]).refuses("has its frames stored");
}

#[test]
fn ever_new_names_give_a_screenful_and_say_what_is_left_out() {
    let folder = Folder::new();
    let file = folder.record("many", |run| {
        for frame in 0..70 {
            run.frame(|passes| {
                passes.gpu("large", 9000);
                (0..1000).for_each(|number| passes.gpu(&format!("item {frame} {number}"), 1));
            });
        }
    });
    let shown = ash_profiler(&["show", &file]).exits(0);
    assert!(shown.lines().count() < 60, "{shown}");
    for words in ["large 9.00 ms", "4465 rows were dropped", "cheaper rows"] {
        assert_has(&shown, words);
    }
}
