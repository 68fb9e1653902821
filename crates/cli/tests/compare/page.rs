//! The comparison as a page, in a real browser.

use std::fs;

use ash_profiler_core::model::Count;

use crate::browser::Browser;
use crate::stored::Sides;
use crate::support::{Folder, assert_has};

#[test]
fn the_page_has_each_rows_change_its_interval_and_the_facts_that_changed() {
    let name = "<img src=x> `blur";
    let sides = Sides::of(5, |frame, is_new, run| {
        let pick = |old: u64, new: u64| if is_new { new } else { old };
        frame.gpu("shadows", pick(2000, 1600) + 9 * run as u64);
        frame.gpu(name, pick(10_000, 11_000) + 40 * run as u64);
        frame.fact("taps", Count::Own(pick(9, 25)));
    });
    let folder = Folder::new();
    let file = folder.path("change.html");
    let flags = [
        "--html",
        &file,
        "--name",
        "main",
        "--name",
        "<b>branch",
        "--fail-above",
        "3%",
    ];
    let printed = sides.compare(&flags).exits(1);
    let page = &mut Browser::open(&file);
    assert_has(&page.text("h2"), "Old main → new <b>branch");
    assert_has(
        &page.text(".conclusions"),
        "Failed: 1 row is slower by more than 3%.",
    );
    assert_has(
        &page.text("tr.slower"),
        &format!("{name} 9 → 25 taps 10.1 ms 11.1 ms +9.9%"),
    );
    let numbers = page.texts("tr.faster td:not(.chart)").join(" ");
    assert_has(&numbers, "2.02 ms 1.62 ms -19.8% -2");
    assert_has(&printed, &numbers);

    let [left, _, width, _] = page.place("tr.faster .chart div");
    let [faster, _, length, _] = page.place("tr.faster .chart i");
    let middle = left + width / 2.0;
    assert!(
        length > 0.0 && faster + length < middle && middle < page.place("tr.slower .chart i")[0]
    );
    page.assert_fits(390);
    assert_eq!(page.eval("document.images.length"), 0);

    // A forgotten name must not make a page of a recording.
    let recording = folder.write("run.ashprof", "kept");
    sides
        .compare(&["--html", &recording])
        .refuses("ends in .html");
    assert_eq!(fs::read(recording).unwrap(), b"kept");
}
