//! Spikes, noise, warm-up, matching and facts, in recordings whose times are known.

use ash_profiler_core::model::Count;
use serde_json::json;

use crate::recordings::{DEVICE, Passes};
use crate::stored::Sides;
use crate::support::{Folder, ash_profiler, assert_has};
use crate::{row, verdicts};

/// Three recordings a side. `fill` is told whether the side is the new, and the frame's number.
fn by_frame(frames: u64, fill: impl Fn(&mut Passes, bool, u64)) -> Sides {
    let mut sides = Sides::default();
    for side in [0, 0, 0, 1, 1, 1] {
        sides.add(side, DEVICE, |run| {
            (0..frames).for_each(|number| run.frame(|frame| fill(frame, side == 1, number)));
        });
    }
    sides
}

#[test]
fn a_slowdown_in_a_few_frames_is_named_as_that_and_fails() {
    let spiky = |side| {
        by_frame(120, move |frame, is_new, number| {
            frame.gpu("scene", 4000);
            let is_spike = is_new == side && number % 60 == 59;
            frame.gpu("shadows", if is_spike { 10_000 } else { 1000 });
        })
    };
    let text = spiky(true).compare(&["--fail-above", "5%"]).exits(1);
    assert_has(
        &text,
        "slower in a few frames: FAIL 1.00 ms → 10.0 ms in 2 of 120 frames",
    );
    let comparison = spiky(true).json();
    assert_eq!(verdicts(&comparison), ["shadows: slower", "scene: same"]);
    assert_eq!(row(&comparison, &["shadows"])["new_ns"], 1_150_000);
    assert_eq!(verdicts(&spiky(false).json())[0], "shadows: faster");
}

#[test]
fn slow_frames_that_only_move_are_no_change() {
    let sides = by_frame(160, |frame, is_new, number| {
        frame.gpu(
            "scene",
            if number % 8 == 3 + u64::from(is_new) {
                1900
            } else {
                1000
            },
        );
    });
    assert_eq!(verdicts(&sides.json()), ["scene: same"]);
}

#[test]
fn a_row_whose_slow_frames_are_not_known_is_not_the_same_and_does_not_pass() {
    let mut sides = Sides::default();
    for (run, spike) in (0..).zip([2000, 9000, 3000, 20_000, 1000, 6000]) {
        sides.add(run % 2, DEVICE, |recording| {
            for number in 0..60 {
                let time = if number == 30 + run { spike } else { 1000 };
                recording.frame(|frame| frame.gpu("scene", time));
            }
        });
    }
    assert_eq!(verdicts(&sides.json()), ["scene: undecided"]);
    let gate = &sides.compare(&["--json", "--fail-above", "3%"]).json()["gate"];
    assert_eq!(gate["result"], "inconclusive");
}

#[test]
fn a_row_that_lost_some_times_does_not_pass() {
    let sides = by_frame(40, |frame, is_new, number| match is_new && number == 30 {
        true => frame.lost("scene"),
        false => frame.gpu("scene", 1000),
    });
    assert_has(
        &sides.compare(&["--fail-above", "3%"]).exits(0),
        "Inconclusive",
    );
}

#[test]
fn warm_up_is_left_out_unless_it_is_asked_for() {
    let sides = by_frame(100, |frame, is_new, number| {
        if is_new && number < 5 {
            frame.gpu("loading", 90_000);
        }
        frame.gpu("scene", 1000);
    });
    let comparison = sides.compare(&["--json", "--fail-above", "1%"]).json();
    assert_eq!(verdicts(&comparison), ["scene: same"]);
    assert_eq!(comparison["total_gpu"]["new_ns"], 560_000_000);
    sides
        .compare(&["--skip", "0", "--fail-above", "1%"])
        .exits(1);
}

#[test]
fn the_interval_allows_for_the_steps_of_a_coarse_clock() {
    // A true 3.00 and 3.15 µs read as 3 µs in every frame, or as 4 µs in 15% more of them.
    for (rounded_up, verdict) in [([0, 0], "undecided"), ([1, 4], "slower")] {
        let sides = by_frame(60, |frame, is_new, number| {
            frame.gpu(
                "blit",
                3 + u64::from(number % 20 < rounded_up[usize::from(is_new)]),
            );
        });
        let comparison = sides.json();
        let blit = row(&comparison, &["blit"]);
        let [low, high] = ["low", "high"].map(|end| blit["ratio"][end].as_f64().unwrap());
        assert!(low < 1.05 && high > 1.049, "{blit}");
        assert_eq!(blit["verdict"], verdict);
    }
}

#[test]
fn an_interval_that_says_nothing_is_unknown() {
    let sides = Sides::of(3, |frame, is_new, run| {
        frame.gpu(
            "scene",
            [[1000, 3000, 1500], [2800, 1100, 2000]][usize::from(is_new)][run],
        );
    });
    let text = sides.compare(&["--fail-above", "3%"]).exits(0);
    assert_has(&text, "unknown undecided");
    assert_has(&text, "a slowdown of any size could have been missed");
}

#[test]
fn passes_are_matched_through_a_change_of_size_and_their_facts_say_why() {
    let game = |runs| {
        Sides::of(runs, |frame, is_new, _| {
            let (size, time, draws) = [(512, 1000, 212), (2048, 10_000, 340)][usize::from(is_new)];
            frame.gpu(&format!("pass {size}x{size} D16_UNORM"), time);
            frame.fact("draws", Count::Own(draws));
            frame.gpu("sky", 500);
            frame.fact("draws", Count::Own(1));
            frame.gpu(
                if is_new {
                    "dispatch tiled"
                } else {
                    "dispatch naive"
                },
                800,
            );
        })
    };
    let text = game(3).compare(&["--fail-above", "5%"]).exits(1);
    assert_has(&text, "slower: FAIL 512x512 → 2048x2048; 212 → 340 draws");
    assert_has(&text, "same matched by a guess; naive → tiled");

    let comparison = game(1).json();
    let changes = &row(&comparison, &["pass 2048x2048 D16_UNORM"])["changes"];
    assert_eq!(changes, &json!(["512x512 → 2048x2048", "212 → 340 draws"]));
    assert_eq!(row(&comparison, &["sky"])["changes"], json!(null));
}

#[test]
fn two_ranges_of_one_recording_are_compared() {
    let folder = Folder::new();
    let file = folder.record(DEVICE, |run| {
        for number in 0..200 {
            run.frame(|frame| {
                frame.gpu("scene", 5000 + number % 7);
                frame.gpu("blur", if number < 100 { 2000 } else { 1000 } + number % 3);
            });
        }
    });
    let compare = |old, new| ash_profiler(&["compare", "--json", &file, "--ranges", old, new]);
    let comparison = compare("0-99", "100-").json();
    assert_eq!(verdicts(&comparison), ["blur: faster", "scene: same"]);
    assert_eq!(comparison["names"][0], "frames 0 to 99");
    let before = compare("0s-0.3s", "0.35s-0.7s").json();
    assert_eq!(row(&before, &["blur"])["verdict"], "same");
    compare("0-120", "100-").refuses("frames in common");
    compare("0-99", "300-").refuses("has no frames from 300 on");
}

#[test]
fn ever_new_names_are_bounded_and_still_count_in_the_frame() {
    let mut sides = Sides::default();
    for side in [0, 1] {
        sides.add(side, DEVICE, |run| {
            for number in 0..21 {
                run.frame(|frame| {
                    (0..1000).for_each(|it| frame.gpu(&format!("item {number} {it}"), 2 << side));
                });
            }
        });
    }
    let output = sides.compare(&["--json"]);
    assert_has(&output.stderr, "over 20000 different sections");
    let comparison = output.json();
    assert!(comparison["sections"].as_array().unwrap().len() < 20_000);
    assert_eq!(comparison["frame_gpu"]["new_ns"], 4_100_000);
}
