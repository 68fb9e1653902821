//! The kernels of `run --count`.

use super::{export, open};
use crate::real_programs::{COUNTED, NAMED_MODEL};
use crate::support::{Folder, ash_profiler, assert_has};

#[test]
fn the_roofline_has_each_kernel_at_its_rates_and_leads_to_its_lines() {
    let folder = Folder::new();
    let page = &mut open(&folder, COUNTED);
    let shown = ash_profiler(&["show", COUNTED, "--json"]).json();
    // Reads a place as a person would, between the first two marks of each axis.
    let marks = page.texts(".roofline svg > text");
    let first_rate = marks.len() - 2 - page.texts(".roofline .rate").len();
    let mut axis = |first: usize, side: usize| {
        let [one, other] = [first, first + 1]
            .map(|mark| page.place(&format!(".rule:nth-of-type({})", mark + 1))[side]);
        let value: f64 = marks[first].parse().unwrap();
        move |place: f64| value * 10_f64.powf((place - one) / (other - one))
    };
    let (across, up) = (axis(0, 0), axis(first_rate, 1));
    let is_near = |read: f64, value: f64| (read / value - 1.0).abs() < 0.05;
    for (index, kernel) in shown["shaders"].as_array().unwrap().iter().enumerate() {
        let [x, y, size, _] = page.place(&format!(".dot[href$='={}'] circle", index + 1));
        let [flops, bytes] =
            ["flops_per_second", "bytes_per_second"].map(|key| kernel[key].as_f64().unwrap());
        let read = [across(x + size / 2.0), up(y + size / 2.0)];
        assert!(
            is_near(read[0], flops / bytes) && is_near(read[1], flops / 1e9),
            "{read:?} {kernel}"
        );
    }
    let peak = shown["peaks"]["flops_per_second"].as_f64().unwrap();
    assert!(is_near(up(page.place(".roof")[1]), peak / 1e9));

    page.click(".dot[href$='=1']");
    assert_eq!(page.address(), "#kernel=1");
    let printed = ash_profiler(&[
        "shader",
        COUNTED,
        shown["shaders"][0]["hash"].as_str().unwrap(),
    ])
    .exits(0);
    let hot = page.texts("[open] .hot");
    assert!(hot.iter().any(|line| line.contains(" * ")), "{hot:?}");
    for line in hot {
        assert_has(&printed, &Vec::from_iter(line.split_whitespace()).join(" "));
    }
    page.assert_fits(390);
    page.press(&["Enter"]);
    assert!(page.texts(".listing").is_empty());
    page.click(".costliest a");
    page.click(".details a");
    assert!(page.shows("[open] summary:focus"));
}

#[test]
fn a_page_says_that_it_holds_source_only_if_it_does() {
    let folder = Folder::new();
    let page = &mut open(&folder, COUNTED);
    assert_has(&page.text("#notices"), "This page holds the source");
    page.go_to("frame=0");
    assert_has(&page.text("#frame-words"), "Counting slowed its frame");

    let saved = folder.write(
        "saved.json",
        ash_profiler(&["show", COUNTED, "--json"]).exits(0),
    );
    for (file, has_kernels) in [(&*saved, true), (NAMED_MODEL, false)] {
        page.load(&export(&folder, file, &[]));
        assert!(!page.text("main").contains("holds the source"));
        assert_eq!(!page.texts("#kernels").is_empty(), has_kernels);
    }
}
