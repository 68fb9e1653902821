//! Runs that don't fit in the page whole.

use ash_profiler_core::report::units::ShortTime;
use serde_json::{Value, json};

use super::{NAMES, open, picked_frame};
use crate::browser::Browser;
use crate::recordings::DEVICE;
use crate::support::{Folder, ash_profiler, assert_has};

/// Where a frame of a run of `frames` is on the graph, a little above the calm ones.
fn place_of(page: &mut Browser, frame: u64, frames: u64) -> (f64, f64) {
    let [left, _, width, _] = page.place(".grid");
    let [_, top, _, height] = page.place(".frame .line");
    (
        left + width * (frame as f64 + 0.5) / frames as f64,
        top + 0.8 * height,
    )
}

#[test]
fn each_hitch_of_3000_frames_opens_its_own_timeline() {
    // The late ones are the mildest, and far from the worst frames of a run that starts slow.
    let hitches = Vec::from_iter((0..40).map(|index| (310 + 67 * index, 40_000 - 500 * index)));
    let folder = Folder::new();
    let file = folder.record(DEVICE, |run| {
        for number in 0..3000 {
            let hitch = hitches
                .iter()
                .find(|it| it.0 == number)
                .map_or(0, |it| it.1);
            let usual = if number < 200 {
                45_000
            } else {
                1000 + number % 7
            };
            run.frame(|frame| {
                frame.gpu("scene", usual + hitch);
                (0..30).for_each(|pass| frame.gpu(&format!("pass {pass}"), 100));
            });
        }
    });
    let page = &mut open(&folder, &file);
    assert_has(&page.text("#graph-hint"), "have timelines");
    let opened = |page: &mut Browser| (picked_frame(page), page.texts(".slice")[0].clone());
    let expected = |&(frame, hitch): &(u64, u64)| {
        let time = std::time::Duration::from_micros(1000 + frame % 7 + hitch);
        (frame, format!("scene{}", ShortTime(time)))
    };
    let listed = page.texts("#hitches .chip b");
    assert!(listed.len() >= 5, "{listed:?}");
    for number in listed {
        page.click(&format!("#hitches [data-frame='{}']", &number[1..]));
        let hitch = hitches.iter().find(|it| number == format!("#{}", it.0));
        assert_eq!(opened(page), expected(hitch.unwrap()));
    }
    for hitch in hitches.iter().step_by(4) {
        let (x, y) = place_of(page, hitch.0, 3000);
        page.drag([x + 2.0; 2], y);
        assert_eq!(opened(page), expected(hitch));
    }

    // A frame without a timeline is still that frame.
    let kept = page.eval("Object.keys(JSON.parse(document.querySelector('#data').textContent).timelines.frames).map(Number)");
    let absent = (1000..)
        .find(|&frame| !kept.as_array().unwrap().contains(&json!(frame)))
        .unwrap();
    page.go_to(&format!("frame={absent}"));
    assert_eq!(
        (picked_frame(page), page.texts(".slice").len()),
        (absent, 0)
    );
    assert_has(&page.text("#frame-times"), "Frame 4.1");
    assert_has(
        &page.text("#frame-words"),
        &format!("--range {absent} makes a page for it"),
    );
}

#[test]
fn in_an_hour_one_slow_frame_stands_out_and_a_range_says_how_exact_it_is() {
    const SLOW: u64 = 123_457;
    const FRAMES: u64 = 60 * 3600;
    let folder = Folder::new();
    let file = folder.record(DEVICE, |run| {
        let mut random = fastrand::Rng::with_seed(1);
        for number in 0..FRAMES {
            let usual = random.u64(16_000..17_200);
            run.frame(|frame| frame.gpu("scene", if number == SLOW { 49_900 } else { usual }));
        }
    });
    let page = &mut open(&folder, &file);
    let [_, forty, ..] = page.place(".time-tick:nth-of-type(5)");
    assert_eq!(page.texts(".time-tick")[4], "40 ms");
    assert!(page.place(".frame .line")[1] < forty);

    // Timelines reach every part of the run.
    let (x, y) = place_of(page, 194_400, FRAMES);
    page.drag([x; 2], y);
    assert!(picked_frame(page).abs_diff(194_400) < 1500);
    assert_has(&page.text(".slice"), "scene17.");
    let (x, y) = place_of(page, SLOW, FRAMES);
    page.drag([x + 2.0; 2], y);
    assert_eq!(picked_frame(page), SLOW);
    assert_has(&page.text(".slice"), "scene49.9 ms");

    page.go_to("range=123401-123502");
    let summary = page.text("#summary");
    assert_has(
        &summary,
        "widened to whole blocks. Means, totals, shares and maxima are exact",
    );
    let range = summary
        .split("--range ")
        .nth(1)
        .unwrap()
        .trim_end_matches(['.', '\n']);
    let (first, last) = range.split_once('-').unwrap();
    assert!(first < "123401" && last > "123502", "{range}");
    assert_has(
        &summary.replace(',', ""),
        &format!("Frames {first} to {last}"),
    );
    let shown = ash_profiler(&["show", &file, "--json", "--range", range]).json();
    let time = |stats: &Value, key: &str| {
        ShortTime(std::time::Duration::from_nanos(
            stats[key].as_u64().unwrap(),
        ))
    };
    let scene = &shown["sections"][0]["gpu"];
    let row = format!(
        "scene 99% {} {}",
        time(scene, "mean_ns"),
        time(scene, "max_ns")
    );
    assert_has(&page.text("#sections tbody"), &row);
    assert!(!page.text("#sections thead").contains("Median"));
}

#[test]
fn a_page_of_huge_frames_keeps_the_longest_sections_and_says_so() {
    let folder = Folder::new();
    let file = folder.record(DEVICE, |run| {
        for _ in 0..12 {
            run.frame(|frame| {
                for number in 1..=6000 {
                    // Each of these characters takes six in the page.
                    frame.gpu(&format!("{:<<40} {number}", "draw"), number);
                }
            });
        }
    });
    let page = &mut open(&folder, &file);
    for (selector, notice) in [(NAMES, "#sections .hint"), (".slice bdi", ".detail")] {
        let names = page.eval(&format!(
            "[...document.querySelectorAll({selector:?})].map((it) => it.textContent.split(' ')[1])"
        ));
        let has = |number: &str| names.as_array().unwrap().contains(&json!(number));
        assert!(has("6000") && !has("1"), "{names}");
        assert_has(&page.text(notice), "are left out");
    }
}
