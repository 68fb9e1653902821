//! The HTML page, in a real browser.

mod address;
mod kernels;
mod layer;
mod long_runs;
mod ranges;
mod table;
mod timeline;

use std::fs;

use ash_profiler_core::model::Record;
use serde_json::json;

use crate::browser::Browser;
use crate::recordings::DEVICE;
use crate::support::{Folder, MATERIALS, ash_profiler, assert_has};

const NAMES: &str = "#sections .name b";
const SEARCH: &str = "[type=search]";

/// Gives the page's path.
fn export(folder: &Folder, file: &str, flags: &[&str]) -> String {
    let page = folder.path(&format!("page{}.html", flags.concat()));
    ash_profiler(&[&["export", file, &page], flags].concat()).exits(0);
    let bytes = fs::metadata(&page).unwrap().len();
    assert!(bytes < 5_000_000, "{bytes}");
    page
}

fn open(folder: &Folder, file: &str) -> Browser {
    Browser::open(&export(folder, file, &["--skip", "0"]))
}

fn picked_frame(page: &mut Browser) -> u64 {
    page.value("#frame-number").parse().unwrap()
}

#[test]
fn the_first_screen_has_the_answer_in_any_window() {
    let folder = Folder::new();
    let page = &mut Browser::open(&export(&folder, &folder.game(), &[]));
    assert_has(&page.text("header"), &format!("machine {DEVICE}"));
    for words in [
        "GPU-bound The GPU works for 100%",
        "max 63.1 ms",
        "Costliest on the GPU 69% main view in scene 17% shadows in scene 13% post",
        "The worst hitch. Frame 150 took 63.1 ms on the GPU",
        "Warm-up: 10 frames",
    ] {
        assert_has(&page.text("#summary"), words);
    }
    assert!(page.shows("#summary"));
    assert_has(
        &page.text("#hitches"),
        "main view rose from 8.00 ms to 60.0 ms",
    );
    assert_has(&page.text("#cautions"), "left_open × 2");
    assert_has(&page.text("#single-shots tbody"), "upload 5.00 ms");
    assert_eq!(picked_frame(page), 150);

    page.click(".costliest a");
    assert_has(&page.text(".details"), "scene / main view");
    assert!(page.shows("[aria-selected=true]"));
    // The narrowest window of each layout.
    for width in [320, 641, 881, 1081] {
        page.assert_fits(width);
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
fn names_that_read_from_right_to_left_keep_their_places_in_sentences() {
    let names = ["סצנה", "ظلال"];
    let folder = Folder::new();
    let file = folder.record(DEVICE, |run| {
        for number in 0..50 {
            let micros = if number == 40 { 90_000 } else { 5000 };
            run.frame(|frame| frame.around(names[0], 0, |it| it.gpu(names[1], micros)));
        }
    });
    let page = &mut open(&folder, &file);
    page.click(".slice:nth-child(2)");
    page.click("#sections tbody tr:nth-child(2) td");
    for sentence in [
        "#hitches",
        "#summary .lines",
        "#frame-words",
        ".detail",
        ".details",
    ] {
        let selector = format!("{sentence} bdi");
        assert_eq!(page.texts(&selector)[..2], names, "{sentence}");
        let [outer, inner] = ["", " + bdi"].map(|next| page.place(&format!("{selector}{next}"))[0]);
        assert!(outer < inner, "{sentence}");
    }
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
    assert_has(&page.text("#single-shots tbody"), "bake 10.0 µs 10.0 µs 1");

    let file = folder.record(DEVICE, |run| {
        run.frame(|frame| frame.gpu("loading", 90_000));
        run.write(Record::Reset { first_frame: 1 });
        run.frame(|_| {});
    });
    let page = &mut open(&folder, &file);
    assert_eq!(picked_frame(page), 1);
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
