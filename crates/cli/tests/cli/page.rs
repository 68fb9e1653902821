//! The HTML page, in a real browser.

use std::fs;

use ash_profiler_core::model::Record;
use serde_json::json;

use crate::browser::Browser;
use crate::recordings::DEVICE;
use crate::support::{Folder, MATERIALS, ash_profiler, assert_has};

const NAMES: &str = "#sections .name bdi";
const TREE: [&str; 6] = [
    "update",
    "scene",
    "shadows",
    "main view",
    "post",
    "outside sections",
];

fn open(folder: &Folder, file: &str) -> Browser {
    let page = folder.path("page.html");
    ash_profiler(&["export", file, &page, "--skip", "0"]).exits(0);
    let bytes = fs::metadata(&page).unwrap().len();
    assert!(bytes < 5_000_000, "{bytes}");
    Browser::open(&page)
}

fn picked_frame(page: &mut Browser) -> u64 {
    page.eval("document.querySelector('#frame-number').valueAsNumber")
        .as_u64()
        .unwrap()
}

#[test]
fn it_opens_on_the_verdict_and_the_worst_frame_and_fits_any_window() {
    let folder = Folder::new();
    let page = &mut open(&folder, &folder.game());
    assert_has(&page.text("header"), DEVICE);
    assert_has(&page.text("#summary"), "GPU-bound The GPU works for 100%");
    assert_has(&page.text("#summary"), "max 63.1 ms");
    assert_has(
        &page.text("#hitches"),
        "main view rose from 8.00 ms to 60.0 ms",
    );
    assert_has(&page.text("#cautions"), "left_open × 2");
    assert_has(&page.text("#single-shots tbody"), "upload 5.00 ms");
    assert_eq!(page.texts(NAMES), TREE);

    assert_eq!(picked_frame(page), 150);
    let [left, top, width, _] = page.place(".slices");
    // On the GPU's track, "main view" runs from 2 to 62 ms of 63.1, below "scene".
    let [x, y, length, _] = page.place(".slice:nth-child(3)");
    assert!(
        (x - left - width * 2.0 / 63.1).abs() < 1.0 && y > top,
        "{x} {y}"
    );
    assert!((length - width * 60.0 / 63.1).abs() < 1.0, "{length}");

    page.click("#sections tbody tr:nth-child(2) td");
    // The narrowest window of each layout.
    for width in [320, 421, 641, 881, 1081] {
        page.set_width(width);
        let script = "[...document.querySelectorAll('html, .card')].filter((it) => it.scrollWidth > it.clientWidth).length";
        assert_eq!(page.eval(script), 0, "something is too wide for {width}");
        assert!(
            page.place("#sections tbody th")[2] > 100.0,
            "no room for names in {width}"
        );
    }

    let brightness = ["light", "dark"].map(|scheme| {
        let features = json!([{ "name": "prefers-color-scheme", "value": scheme }]);
        page.call("Emulation.setEmulatedMedia", json!({ "features": features }));
        let script = "['color', 'backgroundColor'].map((key) => getComputedStyle(document.body)[key].match(/\\d+/)[0] > 128)";
        page.eval(script)
    });
    assert_eq!(brightness, [json!([false, true]), json!([true, false])]);
}

#[test]
fn the_tree_sorts_folds_searches_and_shows_distributions() {
    let folder = Folder::new();
    let page = &mut open(&folder, &folder.game());
    let gpu_mean = "#sections thead th:nth-child(3) button";
    page.click(gpu_mean);
    assert_eq!(
        page.texts(NAMES),
        [
            "scene",
            "main view",
            "shadows",
            "post",
            "outside sections",
            "update"
        ]
    );
    page.click(gpu_mean);
    assert_eq!(
        page.texts(NAMES),
        [
            "outside sections",
            "post",
            "scene",
            "shadows",
            "main view",
            "update"
        ]
    );
    page.click(gpu_mean);
    assert_eq!(page.texts(NAMES), TREE);

    page.click("#sections [aria-expanded] .twisty");
    assert_eq!(
        page.texts(NAMES),
        ["update", "scene", "post", "outside sections"]
    );
    page.click("#sections [type=search]");
    page.press(&["V", "i"]);
    assert_eq!(page.texts(NAMES), ["scene", "main view"]);
    page.press(&["x"]);
    assert_has(&page.text("#sections"), "No section matches.");

    // "post" has three quarters of its times at one end, and the rest at the other.
    let bins = page.eval("data.sections.list[4].gpu.bins.map((n, bin, all) => [bin / (all.length - 1), n]).filter(([, n]) => n)");
    assert_eq!(bins, json!([[0, 225], [1, 75]]));
}

#[test]
fn all_of_it_works_by_keyboard() {
    let folder = Folder::new();
    let page = &mut open(&folder, &folder.game());
    page.tab_to(".plot");
    page.press(&["ArrowRight", "ArrowRight", "ArrowLeft"]);
    assert_eq!(picked_frame(page), 151);
    page.press(&["End", "+"]);
    assert_eq!(page.text(".range"), "Frames 150 to 299");
    page.press(&["0"]);
    assert_eq!(page.text(".range"), "Frames 0 to 299");

    page.tab_to("#frame-number");
    page.press(&["7", "Enter"]);
    assert_has(&page.text("#frame-times"), "Frame 35.1 ms");
    page.tab_to(".scroller");
    page.press(&["ArrowRight", "ArrowRight", "Enter"]);
    assert_has(
        &page.text(".detail"),
        "scene / shadows took 2.00 ms on the GPU",
    );
    assert!(page.place(".slice.chosen")[2] > 0.8 * page.place(".scroller")[2]);
    page.press(&["ArrowDown"]);
    assert_has(&page.text(".detail"), "update took 900 µs on the CPU");

    page.tab_to("#sections tbody tr");
    page.press(&["ArrowDown", "ArrowLeft", "ArrowDown", "Enter"]);
    assert_eq!(
        page.texts(NAMES),
        ["update", "scene", "post", "outside sections"]
    );
    assert_has(
        &page.text(".details"),
        "GPU 300 samples 1.00 ms log scale 3.00 ms mean 1.50 ms",
    );
    let bars = page
        .eval("document.querySelector('.details .bars').getAttribute('d').split('M').length - 1");
    assert_eq!(bars, 2);
}

#[test]
fn in_an_hour_a_single_slow_frame_stands_out_and_has_its_timeline() {
    const SLOW: u64 = 123_457;
    let folder = Folder::new();
    let file = folder.record(DEVICE, |run| {
        let mut random = fastrand::Rng::with_seed(1);
        for number in 0..60 * 3600 {
            let micros = if number == SLOW {
                49_900
            } else {
                random.u64(16_000..17_200)
            };
            run.frame(|frame| frame.gpu("scene", micros));
        }
    });
    let page = &mut open(&folder, &file);
    let [left, top, width, height] = page.place(".frame .line");
    let [_, forty, ..] = page.place(".grid:nth-last-of-type(3)");
    assert_eq!(page.texts(".time-tick").last().unwrap(), "40 ms");
    assert!(
        top < forty,
        "the line's top is at {top}, and 40 ms at {forty}"
    );

    // The sample reaches every part of the run.
    page.drag([left + 0.9 * width; 2], top + height / 2.0);
    assert!(picked_frame(page).abs_diff(194_400) < 1500);
    let slow = left + width * SLOW as f64 / 216_000.0;
    page.drag([slow + 2.0; 2], top + height / 2.0);
    assert_eq!(picked_frame(page), SLOW);
    assert_has(&page.text(".slice"), "scene49.9 ms");

    page.drag([slow - 20.0, slow + 20.0], top + height / 2.0);
    let [from, to] = [1, 3].map(|word| {
        let text = page.text(".range").replace(',', "");
        text.split(' ').nth(word).unwrap().parse::<u64>().unwrap()
    });
    assert!(
        (from..to).contains(&SLOW) && to - from < 10_000,
        "{from} to {to}"
    );
}

#[test]
fn a_page_of_huge_frames_keeps_the_longest_sections_and_says_so() {
    let folder = Folder::new();
    let file = folder.record(DEVICE, |run| {
        for _ in 0..40 {
            run.frame(|frame| {
                for number in 1..=6000 {
                    frame.gpu(&format!("{:-<200} {number}", "draw"), number);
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

#[test]
fn names_stay_text() {
    let name = r#"</script><img src=x onerror="window.ran=1"><!--<script>&amp;'{{1}}"#;
    let folder = Folder::new();
    let file = folder.record(name, |run| {
        for number in 0..50 {
            run.frame(|frame| frame.gpu(name, if number == 40 { 90_000 } else { 5000 }));
        }
    });
    let page = &mut open(&folder, &file);
    page.click(".slice");
    page.click("#sections tbody td");
    for selector in ["header p", ".tags", NAMES, ".slice", ".detail", ".details"] {
        assert_has(&page.text(selector), name);
    }
    assert_has(&page.text("#hitches"), "</script><img");
    assert_eq!(
        page.eval("[window.ran, document.images.length]"),
        json!([null, 0])
    );
}

#[test]
fn runs_with_little_in_them_make_pages_too() {
    let folder = Folder::new();
    let page = &mut open(&folder, MATERIALS);
    assert_has(&page.text("#sections tbody"), "chalk 6% 4.78 ms");
    assert_has(&page.text("#compiles"), "agate 48.0 ms");
    assert!(page.texts("#graph").is_empty());

    let page = &mut open(
        &folder,
        &folder.record(DEVICE, |run| run.single_shot("bake", 10)),
    );
    assert!(page.texts("#summary").is_empty());
    assert_has(&page.text("#single-shots tbody"), "bake 10.0 µs");

    let file = folder.record(DEVICE, |run| {
        run.frame(|frame| frame.gpu("loading", 90_000));
        run.write(Record::Reset { first_frame: 1 });
        run.frame(|_| {});
    });
    let page = &mut open(&folder, &file);
    assert_eq!(page.text(".range"), "Frames 1 to 1");
    assert_has(&page.text("#timeline"), "no timed sections");
}

#[test]
fn an_experiment_has_a_table_that_marks_the_best_and_keeps_names_as_text() {
    let folder = Folder::new();
    let page = &mut open(&folder, &folder.experiment(["old", "<i>new</i>"]));
    assert_has(&page.text(".experiment"), "The best is <i>new</i>.");
    assert_has(
        &page.text(".experiment .best"),
        "<i>new</i> 970 µs 970 µs 50 -3.0%",
    );
    page.set_width(320);
    let script = "document.documentElement.scrollWidth > innerWidth";
    assert_eq!(page.eval(script), false);
}
