//! Comparing recordings whose times are known.

use ash_profiler_core::model::{CallKind, Record};
use serde_json::{Value, json};

use crate::recordings::{DEVICE, Passes, Run};
use crate::support::{Folder, Output, RENDER_LOOP, ash_profiler, assert_has};
use crate::{row, verdicts};

/// Each run's own bias, in thousandths.
const BIASES: [u64; 5] = [1000, 1002, 998, 1001, 999];

#[derive(Default)]
pub struct Sides {
    folders: Vec<Folder>,
    files: [Vec<String>; 2],
}

impl Sides {
    /// `runs` recordings a side, of 20 frames. `fill` is told whether the side is the new, and the run.
    pub fn of(runs: usize, fill: impl Fn(&mut Passes, bool, usize)) -> Self {
        let mut sides = Self::default();
        for (side, run) in (0..2 * runs).map(|index| (index / runs, index % runs)) {
            sides.add(side, DEVICE, |recording| {
                (0..20).for_each(|_| recording.frame(|frame| fill(frame, side == 1, run)));
            });
        }
        sides
    }

    pub fn add(&mut self, side: usize, device: &str, play: impl FnOnce(&mut Run<'_>)) {
        let folder = Folder::new();
        self.files[side].push(folder.record(device, play));
        self.folders.push(folder);
    }

    pub fn compare(&self, flags: &[&str]) -> Output {
        let mut args = [&["compare"], flags].concat();
        for (flag, files) in ["--old", "--new"].into_iter().zip(&self.files) {
            args.push(flag);
            args.extend(files.iter().map(String::as_str));
        }
        ash_profiler(&args)
    }

    pub fn json(&self) -> Value {
        self.compare(&["--json"]).json()
    }
}

/// "blur" gets 10% slower, and "shadows" 5% faster.
fn game(runs: usize) -> Sides {
    Sides::of(runs, |frame, is_new, run| {
        let time = |old: u64, new: u64| [old, new][usize::from(is_new)] * BIASES[run] / 1000;
        frame.cpu("fence", time(100, 900), CallKind::Wait);
        frame.gpu("sky", time(9000, 9000));
        frame.around("scene", 0, |scene| {
            scene.gpu("shadows", time(2000, 1900));
            scene.gpu("blur", time(10_000, 11_000));
        });
        frame.gpu(if is_new { "fog" } else { "mist" }, time(300, 400));
    })
}

#[test]
fn changes_form_a_tree_with_the_largest_first() {
    let sides = game(5);
    let comparison = sides.json();
    let expected = [
        "scene: slower",
        "scene/blur: slower",
        "scene/shadows: faster",
        "fog: added",
        "mist: removed",
        "sky: same",
    ];
    assert_eq!(verdicts(&comparison), expected);
    let blur = row(&comparison, &["scene", "blur"]);
    let [value, low, high] =
        ["value", "low", "high"].map(|key| blur["ratio"][key].as_f64().unwrap());
    assert!(
        1.09 < low && low < value && value < high && high < 1.11,
        "{blur}"
    );
    assert!((value - 1.1).abs() < 1e-6, "{blur}");
    assert!(
        blur["old_ns"].as_u64().unwrap().abs_diff(10_000_000) < 100,
        "{blur}"
    );
    assert_eq!(comparison["frame"]["verdict"], "slower");
    assert_eq!(comparison["frame_gpu"]["verdict"], "slower");

    let text = sides.compare(&[]).exits(0);
    assert_has(&text, "├─ blur 10.0 ms 11.0 ms +10.0% +9.");
    assert_has(&text, "└─ shadows 2.00 ms 1.90 ms -5.0%");
    assert_has(&text, "fog - 400 µs - - added");
    assert_has(&text, "4 slower, 1 faster, 1 added, 1 removed, 1 same.");
    let markdown = sides.compare(&["--markdown"]).exits(0);
    assert_has(&markdown, "| `mist` | 300 µs | - | - | - | **removed** |");
    let lenient = sides.compare(&["--json", "--same-within", "7%"]).json();
    assert_eq!(row(&lenient, &["scene", "shadows"])["verdict"], "same");
}

#[test]
fn a_regression_fails_ci_only_if_the_interval_shows_it() {
    let sides = game(5);
    let text = sides.compare(&["--fail-above", "9%"]).exits(1);
    assert_has(&text, "slower: FAIL └─ shadows");
    assert_has(&text, "Failed: 1 row is slower by more than 9%.");
    sides.compare(&["--json", "--fail-above", "3%"]).exits(1);
    // The ratio is above this, but not all of its interval.
    let text = sides.compare(&["--fail-above", "9.9%"]).exits(0);
    assert_has(&text, "in 'blur' could have been missed");
    assert!(!text.contains("Passed"), "{text}");
    assert_has(&sides.compare(&["--fail-above", "12%"]).exits(0), "Passed");
}

#[test]
fn fewer_than_three_runs_give_the_ratio_and_no_verdict() {
    let sides = game(2);
    let output = sides.compare(&["--json", "--fail-above", "1%"]);
    assert_has(&output.stderr, "--fail-above can find nothing");
    let comparison = output.json();
    let blur = row(&comparison, &["scene", "blur"]);
    assert_eq!(
        (&blur["verdict"], &blur["ratio"]["low"]),
        (&json!("undecided"), &json!(null))
    );
    assert!((blur["ratio"]["value"].as_f64().unwrap() - 1.1).abs() < 1e-6);
    assert_has(
        &sides.compare(&[]).exits(0),
        "takes 1 more recording a side",
    );
}

#[test]
fn a_file_that_is_named_again_is_no_further_run() {
    let mut sides = game(1);
    sides.files = sides.files.map(|files| vec![files[0].clone(); 3]);
    let output = sides.compare(&["--json"]);
    assert_has(&output.stderr, "is named twice");
    assert_eq!(output.json()["frame"]["verdict"], "undecided");
}

#[test]
fn identical_builds_under_background_load_are_undecided_and_say_what_would_help() {
    let sides = Sides::of(5, |frame, is_new, run| {
        let load = [
            [1000, 1300, 1010, 1150, 1020],
            [1250, 1040, 1400, 1030, 1200],
        ];
        frame.gpu("scene", load[usize::from(is_new)][run]);
    });
    assert_eq!(verdicts(&sides.json()), ["scene: undecided"]);
    let text = sides.compare(&["--fail-above", "0%"]).exits(0);
    assert_has(&text, "is known to ±");
    assert_has(&text, "more recordings a side may settle it");
}

#[test]
fn a_machine_that_warms_up_is_not_taken_for_a_change() {
    let warming = |step: u64| {
        Sides::of(10, move |frame, is_new, run| {
            let (place, step) = (
                10 * u64::from(is_new) + run as u64,
                step * u64::from(is_new),
            );
            frame.gpu(
                "scene",
                10_000 + 50 * place + 10 * (BIASES[run % 5] - 998) + step,
            );
        })
    };
    let comparison = warming(0).json();
    assert_eq!(verdicts(&comparison), ["scene: undecided"]);
    assert_has(&row(&comparison, &["scene"])["reason"].to_string(), "drift");
    assert_eq!(verdicts(&warming(2000).json()), ["scene: slower"]);
}

#[test]
fn a_section_without_samples_on_one_side_is_named_as_such() {
    let sides = Sides::of(3, |frame, is_new, _| {
        frame.gpu("scene", 1000);
        frame.gpu("nothing", 0);
        // A sum without its lost call would be half the truth.
        frame.gpu("post", 500);
        match is_new {
            true => frame.lost("post"),
            false => frame.gpu("post", 500),
        }
    });
    let comparison = sides.json();
    let expected = json!({
        "path": ["post"], "old_ns": 1_000_000, "new_ns": null, "ratio": null,
        "verdict": "undecided", "reason": "no samples on the new side",
    });
    assert_eq!(row(&comparison, &["post"]), &expected);
    assert_eq!(row(&comparison, &["nothing"])["ratio"], json!(null));
    assert_eq!(row(&comparison, &["scene"])["verdict"], "same");
    let text = sides.compare(&[]).exits(0);
    assert_has(&text, "post 1.00 ms - - - no samples on the new side");
    assert!(!text.contains("NaN") && !text.contains("inf"), "{text}");
}

#[test]
fn an_edited_shader_is_matched_by_its_place_unless_that_is_a_guess() {
    let sides = Sides::of(3, |frame, is_new, _| {
        let hashes = [
            "aaaaaa bbbbbb cccccc dddddd",
            "111111 222222 cccccc 333333 444444",
        ];
        let hashes = hashes[usize::from(is_new)].split(' ');
        for (hash, time) in hashes.zip([9000, 1000 + 800 * u64::from(is_new), 500, 30, 20]) {
            frame.gpu(&format!("dispatch #{hash}"), time);
        }
    });
    let comparison = sides.json();
    let expected = [
        "dispatch #222222: slower",
        "dispatch #dddddd: removed",
        "dispatch #333333: added",
        "dispatch #444444: added",
        "dispatch #111111: same",
        "dispatch #cccccc: same",
    ];
    assert_eq!(verdicts(&comparison), expected);
    assert_eq!(comparison["sections"][0]["old_name"], "dispatch #bbbbbb");
}

#[test]
fn warm_up_and_resets_are_left_out_and_cpu_sections_and_single_shots_compared() {
    let mut sides = Sides::default();
    for side in [0, 0, 0, 1, 1, 1] {
        sides.add(side as usize, DEVICE, |run| {
            run.single_shot("upload", 1000 + 500 * side);
            for number in 0..100 {
                if number == 50 {
                    run.write(Record::Reset { first_frame: 50 });
                }
                run.frame(|frame| {
                    frame.cpu("update", 900 - 100 * side, CallKind::Work);
                    frame.gpu(
                        "before the reset",
                        500 + 1000 * side * u64::from(number < 50),
                    );
                    frame.gpu("warm-up", 500 + 1000 * side * u64::from(number < 90));
                });
            }
        });
    }
    let comparison = sides.json();
    let expected = [
        "warm-up: slower",
        "update: faster",
        "before the reset: same",
    ];
    assert_eq!(verdicts(&comparison), expected);
    assert_eq!(row(&comparison, &["update"])["cpu_only"], true);
    assert_eq!(comparison["single_shots"][0]["verdict"], "slower");
    let later = sides.compare(&["--json", "--skip", "90"]).json();
    assert_eq!(row(&later, &["warm-up"])["verdict"], "same");
}

#[test]
fn another_device_is_warned_of() {
    let mut sides = game(3);
    assert_eq!(sides.compare(&[]).stderr, "");
    sides.add(1, "Other GPU", |run| run.frame(|frame| frame.gpu("sky", 1)));
    let output = sides.compare(&["--markdown"]);
    assert_has(&output.stderr, "the devices or drivers differ");
    assert_has(&output.exits(0), "Other GPU");
}

#[test]
fn names_stay_text() {
    let name = "a|b `@c` <d>\n\x1b[31m";
    let sides = Sides::of(1, |frame, _, _| frame.gpu(name, 10));
    assert_eq!(sides.json()["sections"][0]["path"][0], name);
    assert_has(&sides.compare(&[]).exits(0), r"<d>\n\u{1b}[31m");
    let markdown = sides.compare(&["--markdown"]).exits(0);
    assert_has(&markdown, r"| `` a\|b `@c` <d>\n\u{1b}[31m `` |");
}

#[test]
fn a_long_tree_shows_its_changes() {
    let sides = Sides::of(3, |frame, is_new, _| {
        (0..300).for_each(|index| frame.gpu(&format!("pass {index}"), 1000));
        frame.around("large", 900_000, |large| {
            large.gpu("small", 10 << u8::from(is_new))
        });
    });
    let text = sides.compare(&[]).exits(0);
    assert_has(&text, "same └─ small 10.0 µs 20.0 µs +100%");
    assert_has(&text, "300 rows are left out");
}

#[test]
fn bad_usage_is_refused_with_its_cure() {
    let sides = game(1);
    let file = &sides.files[0][0];
    let empty = Folder::new();
    let empty = empty.record(DEVICE, |_| {});
    for (args, message) in [
        (&["a"][..], "two or more commands"),
        (&[], "required arguments"),
        (&["--old", file], "--new"),
        (
            &["a", "b", "--old", file, "--new", file],
            "cannot be used with",
        ),
        (
            &["--rounds", "3", "--old", file, "--new", file],
            "cannot be used with",
        ),
        (&["--fail-above", "0.03", "a", "b"], "such as 3%"),
        (&["--rounds", "0", "a", "b"], "--rounds"),
        (&[file, file], "--old FILE"),
        (&["a && b", "c"], "needs a shell"),
        (&["a", "'b"], "the new command: it has a quote"),
        (&["A=1", "b"], "names no program"),
        (&["--old", RENDER_LOOP, "--new", file], "needs recordings"),
        (
            &["--old", file, "--new", "missing.ashprof"],
            "missing.ashprof",
        ),
        (&["--old", file, "--new", &empty], "has no times"),
    ] {
        ash_profiler(&[&["compare"], args].concat()).refuses(message);
    }
}

#[test]
fn long_names_are_printed_whole() {
    let names = ["32", "64"].map(|tile| format!("{0}tile{tile}{0}", "matmul_".repeat(20)));
    let sides = Sides::of(1, |frame, _, _| {
        names.iter().for_each(|name| frame.gpu(name, 100))
    });
    let text = sides.compare(&[]).exits(0);
    assert!(names.iter().all(|name| text.contains(name)), "{text}");
}
