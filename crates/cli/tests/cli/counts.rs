//! Budgets with wildcards, totals and counts, and writing them.

use std::fs;

use ash_profiler_core::model::{CallKind, Count};

use crate::recordings::DEVICE;
use crate::support::{Folder, Output, ash_profiler, assert_has};

/// 100 frames, of which two are hitches. "scene" has `draws`, and an upload runs only at first.
fn record(folder: &Folder, hash: &str, draws: u64) -> String {
    folder.record(DEVICE, |run| {
        for number in 0..100 {
            run.frame(|frame| {
                if number == 0 {
                    frame.gpu("upload \"a/b\"", 100);
                }
                frame.around("scene", 0, |scene| {
                    scene.gpu(
                        "pass 512x512",
                        if number % 40 == 39 { 51_000 } else { 1000 },
                    );
                    scene.fact("draws", Count::Own(draws));
                    scene.fact("vertices", Count::Own(600));
                    scene.gpu("pass 64x64", 500);
                    scene.fact("draws", Count::Own(2));
                    scene.fact("vertices", Count::Unknown);
                    scene.gpu(&format!("dispatch #{hash}"), 300);
                    scene.fact("groups", Count::Own(64));
                });
                frame.cpu("fence", 10, CallKind::Wait);
                frame.gpu("copy buffer", 200);
                frame.fact("bytes_copied", Count::Own(1 << 20));
            });
        }
    })
}

fn check(flags: &[&str]) -> Output {
    let folder = Folder::new();
    ash_profiler(&[&["check", &record(&folder, "93868c", 10)], flags].concat())
}

#[test]
fn each_count_and_total_reads_its_own_number() {
    for (flag, budget, status, expected) in [
        (
            "--budget",
            "scene:draws<=12",
            0,
            "scene draws 12 12 at the limit",
        ),
        ("--budget", "scene:draws<12", 1, "at the limit"),
        (
            "--budget",
            "scene:Draws.total < 1.1k",
            1,
            "draws total 1200 1100 100 over",
        ),
        ("--budget", "scene:calls<=1", 0, "calls 1 1"),
        (
            "--budget",
            "copy buffer:bytes_copied<=1MiB",
            0,
            "at the limit",
        ),
        (
            "--budget",
            "copy buffer:bytes_copied<=1 MB",
            1,
            "48.6 kB over",
        ),
        ("--budget", "copy buffer:total<1s", 0, "GPU total 20.0 ms"),
        (
            "--budget",
            "scene:darws<5",
            1,
            "no such count; it has calls, draws, groups",
        ),
        (
            "--frame-budget",
            "gpu.total<2s",
            0,
            "all frames GPU total 310 ms",
        ),
        ("--frame-budget", "draws<=12", 0, "whole frame draws 12"),
        (
            "--frame-budget",
            "vertices<1M",
            1,
            "not known for some calls",
        ),
        ("--frame-budget", "compiles<=0", 0, "whole run compiles 0"),
        ("--frame-budget", "hitches<=1", 1, "whole run hitches 2 1"),
        ("--frame-budget", "memory<1GiB", 1, "only the layer"),
    ] {
        assert_has(&check(&[flag, budget]).exits(status), expected);
    }
    check(&["--budget", "scene:draws<1,000"]).refuses("has a comma");
    check(&["--budget", "scene:draws<many"]).refuses("not a count");
}

#[test]
fn a_wildcard_holds_each_section_that_it_fits() {
    for (budget, status, expected) in [
        (
            "dispatch *:groups<=64",
            0,
            "scene/dispatch #93868c groups 64",
        ),
        ("scene/pass *:median<900us", 1, "1 held, 1 failed"),
        ("*/*:draws<=10", 0, "2 held, 0 failed"),
        ("**/p*5*2:max<1s", 0, "1 held, 0 failed"),
        ("pass *:vertices<1k", 1, "not known for some calls"),
        ("copy buffer/*:max<1s", 1, "no such section"),
        (
            "scene/dispatch #111111:max<1s",
            1,
            "'scene/dispatch #*' fits 1",
        ),
    ] {
        assert_has(&check(&["--budget", budget]).exits(status), expected);
    }
}

#[test]
fn a_section_that_ran_only_before_the_chosen_frames_fails_and_says_so() {
    let text = check(&["--skip", "40", "--budget", "upload*:max<1s"]).exits(1);
    assert_has(&text, "it never ran in the frames after the first 40");
}

#[test]
fn written_budgets_hold_for_their_run_and_an_edited_shader_and_not_for_more_work() {
    let folders = [(); 3].map(|()| Folder::new());
    let (run, file) = (
        record(&folders[0], "93868c", 10),
        folders[0].path("budgets.toml"),
    );
    ash_profiler(&["check", &run, "--init", &file]).exits(0);
    let text = fs::read_to_string(&file).unwrap();
    assert_has(
        &text,
        r#""scene/dispatch #*" = ["median <= 375us", "calls <= 1", "groups <= 80"]"#,
    );
    assert_eq!(ash_profiler(&["check", "--init", &run]).exits(0), text);
    assert!(!text.contains("fence"), "{text}");
    let check = |run: &str| ash_profiler(&["check", run, "--budgets", &file]);
    check(&run).exits(0);
    check(&record(&folders[1], "abcdef", 12)).exits(0);
    assert_has(
        &check(&record(&folders[2], "93868c", 13)).exits(1),
        "FAIL scene/pass 512x512 draws 13",
    );

    ash_profiler(&["check", &run, "--init", &file, "--no-times"]).refuses("is there already");
    assert_eq!(fs::read_to_string(&file).unwrap(), text);
    let counts = ash_profiler(&["check", &run, "--init", "--no-times", "--margin", "0%"]).exits(0);
    assert_has(
        &counts,
        r#""scene/dispatch #*" = ["calls <= 1", "groups <= 64"]"#,
    );
}
