//! The timeline of one of the library's frames.

use ash_profiler_core::model::{CallKind, Time};

use super::{open, picked_frame};
use crate::recordings::DEVICE;
use crate::support::{Folder, assert_has};

#[test]
fn both_sides_share_an_axis_and_a_bar_leads_to_its_row() {
    let folder = Folder::new();
    let page = &mut open(&folder, &folder.game());
    let [left, top, width, _] = page.place(".slices");
    // The GPU starts 0.5 ms into the frame. "main view" runs from 2.5 to 62.5 ms of 63.5, below "scene".
    let [x, y, length, _] = page.place(".slice:nth-child(3)");
    assert!(
        (x - left - width * 2.5 / 63.5).abs() < 1.0 && y > top,
        "{x} {y}"
    );
    assert!((length - width * 60.0 / 63.5).abs() < 1.0, "{length}");
    assert_eq!(page.texts(".track h3"), ["GPUmain", "CPUrender"]);

    page.click("#sections [aria-expanded] .twisty");
    page.click(".slice:nth-child(3)");
    page.click(".detail a");
    assert_has(&page.text("[aria-selected=true]"), "main view");
    assert!(page.shows("tr:focus"));

    page.tab_to(".plot");
    page.press(&["ArrowRight", "ArrowRight", "ArrowLeft"]);
    assert_eq!(picked_frame(page), 151);
    page.press(&["End", "+"]);
    assert_eq!(page.text("#graph .range"), "Frames 150 to 299");
    page.press(&["0"]);
    assert_eq!(page.text("#graph .range"), "Frames 0 to 299");
}

#[test]
fn one_of_four_calls_is_held_against_one_call() {
    let folder = Folder::new();
    let file = folder.record(DEVICE, |run| {
        for number in 0..20 {
            let first = if number == 9 { 30_000 } else { 1000 };
            run.frame(|frame| {
                [first, 1000, 1000, 1200]
                    .into_iter()
                    .for_each(|it| frame.gpu("cascade", it))
            });
        }
    });
    let page = &mut open(&folder, &file);
    page.click(".slice:nth-child(4)");
    assert_has(
        &page.text(".detail"),
        "cascade took 1.20 ms on the GPU, from 32.5 ms. The median for one call in the run is 1.00 ms.",
    );
}

#[test]
fn keys_go_by_sibling_and_depth_and_the_view_follows_down_to_nanoseconds() {
    let folder = Folder::new();
    let file = folder.record(DEVICE, |run| {
        run.frame(|frame| {
            frame.gpu("tiny", 1);
            frame.calls.list[0].gpu = Time::of(500);
            frame.around("shadows", 0, |it| {
                (0..470).for_each(|_| it.gpu("draw", 4000))
            });
            frame.around("post", 0, |post| {
                post.gpu("blur", 100);
                post.gpu("tone map", 300);
            });
            frame.calls.queues[0].placement.origin = 0;
            frame.calls.queues[0].placement.calibrated = true;
        });
    });
    let page = &mut open(&folder, &file);
    page.tab_to(".tracks");
    page.press(&["ArrowRight", "z", "-", "-"]);
    assert_has(&page.text(".detail"), "tiny took 500 ns");
    assert_eq!(page.texts(".ruler span")[..3], ["0", "200 ns", "400 ns"]);
    assert!(page.texts(".ruler span").contains(&"1.2 µs".to_owned()));

    for (keys, words) in [
        (
            &["ArrowRight", "ArrowRight", "ArrowDown"][..],
            "post / tone map took 300 µs on the GPU",
        ),
        (&["ArrowLeft"], "post / blur took"),
        (
            &["ArrowUp", "l", "ArrowDown", "End"],
            "shadows / draw took 4.00 ms on the GPU, from 1.88 s",
        ),
        (&["ArrowDown"], "on its thread"),
    ] {
        page.press(keys);
        assert_has(&page.text(".detail"), words);
        assert!(page.shows(".slice.chosen:focus"), "{words}");
    }
    page.press(&["Enter"]);
    assert!(page.shows("[aria-selected=true]:focus"));
}

#[test]
fn the_cpu_has_one_meaning_in_a_hitch_and_in_its_frame() {
    let folder = Folder::new();
    let file = folder.record(DEVICE, |run| {
        for number in 0..60 {
            // It works before `begin_frame`, where no section is.
            let work = if number == 50 { 48_000 } else { 3000 };
            run.frame_after(work, |frame| {
                frame.cpu("fence", 160, CallKind::Wait);
                frame.gpu("scene", 10);
            });
        }
    });
    let page = &mut open(&folder, &file);
    assert_eq!(picked_frame(page), 50);
    assert_has(
        &page.text("#frame-words"),
        "Frame 50 took 48.2 ms because of work on the CPU",
    );
    assert_has(
        &page.text("#frame-times"),
        "Frame 48.2 ms GPU 110 µs CPU work 48.0 ms Command recording 170 µs",
    );
    assert_eq!(page.texts(".legend label"), ["Frame", "GPU", "CPU work"]);
    assert!(!page.text(".tiles").contains("CPU"));
}

#[test]
fn a_frame_that_waits_for_an_earlier_ones_work_leads_to_it() {
    let folder = Folder::new();
    let file = folder.record(DEVICE, |run| {
        for number in 0..9 {
            run.frame(|frame| {
                frame.cpu(
                    "fence",
                    if number == 5 { 40_000 } else { 1000 },
                    CallKind::Wait,
                );
                frame.gpu("scene", 500);
                if number == 4 {
                    frame.calls.list[1].gpu = Time::of(40_000_000);
                }
                if number == 7 {
                    frame.calls.queues[0].placement = Default::default();
                }
            });
        }
    });
    let page = &mut open(&folder, &file);
    page.go_to("frame=5");
    page.click(".outside");
    assert_has(
        &page.text(".detail"),
        "The GPU spent 100 µs of the frame outside all sections",
    );
    page.click(".earlier");
    assert_has(
        &page.text(".detail"),
        "For 39.5 ms the GPU was still on frame 4.",
    );
    page.press(&["Enter"]);
    assert_has(&page.text(".slice"), "scene40.0 ms");
    assert_has(&page.text("#clocks"), "is an estimate");
    page.go_to("frame=7");
    assert_has(&page.text("#clocks"), "The clocks can't be lined up");
    assert!((page.place(".slice")[0] - page.place(".slices")[0]).abs() < 1.0);
}
