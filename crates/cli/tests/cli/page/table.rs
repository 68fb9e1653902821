//! The tables of sections.

use std::sync::Arc;

use ash_profiler_core::model::{CompileEnd, Record};

use super::{NAMES, SEARCH, open};
use crate::real_programs::NAMED_MODEL;
use crate::recordings::DEVICE;
use crate::support::{Folder, ash_profiler, assert_has};

const TREE: &str = "update\nscene\nshadows\nmain view\npost\noutside sections";
const FOLDED: &str = "update\nscene\npost\noutside sections";

#[test]
fn the_tree_sorts_folds_and_opens_by_pointer_and_by_keyboard() {
    let folder = Folder::new();
    let page = &mut open(&folder, &folder.game());
    for order in [
        "scene\nmain view\nshadows\npost\noutside sections\nupdate",
        "post\nscene\nshadows\nmain view\noutside sections\nupdate",
        TREE,
    ] {
        page.click("#sections [data-sort=mean]");
        assert_eq!(page.text(NAMES), order);
    }

    page.tab_to("#sections tbody tr");
    page.press(&["ArrowDown", "ArrowLeft", "ArrowDown", "Enter"]);
    assert_eq!(page.text(NAMES), FOLDED);
    assert_has(
        &page.text(".details"),
        "GPU 300 samples 1.00 ms log scale 3.00 ms mean 1.50 ms",
    );
    // "post" has three quarters of its times at one end, and the rest at the other.
    let bars = page.eval(
        "document.querySelector('.details .bars').getAttribute('d').match(/v-\\d+/g).join('')",
    );
    assert_eq!(bars, "v-100v-33");
    page.press(&["Enter", "ArrowUp", "ArrowRight"]);
    assert_eq!(
        (page.text(NAMES), page.texts(".details").len()),
        (TREE.into(), 0)
    );
}

#[test]
fn a_search_takes_paths_as_the_page_writes_them_and_keeps_the_folds() {
    let folder = Folder::new();
    let page = &mut open(&folder, &folder.game());
    page.click("#sections [aria-expanded] .twisty");
    for text in ["Vi", "scene / main", "scene > main view", "scene/main"] {
        page.type_in(SEARCH, text);
        assert_eq!(page.text(NAMES), "scene\nmain view", "{text}");
    }
    page.type_in(SEARCH, "post / main");
    assert_has(&page.text("#sections"), "No section matches.");
    page.type_in(SEARCH, "");
    assert_eq!(page.text(NAMES), FOLDED);
    page.reload();
    assert_eq!(page.text(NAMES), FOLDED);
}

#[test]
fn of_538_sections_the_costliest_comes_first_by_self_time_and_in_the_flat_view() {
    let folder = Folder::new();
    let file = folder.record(DEVICE, |run| {
        for _ in 0..3 {
            run.frame(|frame| {
                for group in 0..25 {
                    frame.around(&format!("group {group}"), 1, |frame| {
                        for pass in 0..[21, 20][usize::from(group > 12)] {
                            let micros = if (group, pass) == (17, 6) {
                                900
                            } else {
                                80 - 3 * group
                            };
                            frame.gpu(&format!("pass {group}.{pass}"), micros);
                        }
                    });
                }
            });
        }
    });
    let page = &mut open(&folder, &file);
    assert_eq!(page.texts(".costliest a")[0], "pass 17.6");
    assert_eq!(page.texts(NAMES).len(), 25 + 1);
    page.click("[data-fold=none]");
    assert_eq!(page.texts(NAMES).len(), 538 + 1);
    page.click("#sections [data-sort=self]");
    assert_has(
        &page.texts("#sections tbody tr")[0],
        "pass 17.6 in group 17",
    );
    page.go_to("");
    assert_eq!(page.texts(NAMES)[0], "group 0");
    page.click("[data-view=flat]");
    assert_eq!(page.texts(NAMES)[..2], ["pass 17.6", "pass 0.0"]);
}

#[test]
fn a_phone_keeps_the_share_and_any_one_column() {
    let folder = Folder::new();
    let file = folder.record(DEVICE, |run| {
        let name = Arc::<str>::from("material_with_a_very_long_name_".repeat(6));
        run.write(Record::CompileStart {
            id: 1,
            name: name.clone(),
            pipelines: 1,
            time: 0,
        });
        run.write(Record::CompileEnd(Box::new(CompileEnd {
            id: 1,
            name,
            thread: Default::default(),
            time: 0..2_000_000,
            pipelines: 1,
            declined: 0,
            cache_hits: 0,
            cache_hit: None,
        })));
        for number in 0..100 {
            run.frame(|frame| {
                frame.gpu("scene", 2000 + number);
                (0..u64::from(number == 99)).for_each(|_| frame.gpu("rare", 9000));
            });
        }
    });
    let page = &mut open(&folder, &file);
    page.assert_fits(390);
    assert_eq!(
        page.texts("#sections thead th"),
        ["Section", "Share", "GPU mean"]
    );
    assert_has(
        &page.text("#sections tbody"),
        "scene 92% 2.05 ms rare 1% of frames 4% 9.00 ms",
    );
    page.tab_to("#column");
    page.press(&["p"]);
    assert_eq!(
        page.texts("#sections thead th"),
        ["Section", "Share", "p95"]
    );
    assert_has(&page.text("#sections tbody"), "scene 92% 2.09 ms");
    // A time stays on one line beside a long name.
    let lines = "{ const it = new Range(); it.selectNodeContents(document.querySelector('#compiles dd')); return it.getClientRects().length; }";
    assert_eq!(page.eval(lines), 1);
    page.go_to("range=0-49&versus=50-99&row=scene");
    page.assert_fits(390);
    assert_eq!(
        page.texts("#sections > table > thead th"),
        ["Section", "Change", "Difference"]
    );
}

#[test]
fn a_kernel_opens_to_its_facts_shapes_and_shader() {
    let folder = Folder::new();
    let page = &mut open(&folder, NAMED_MODEL);
    let shown = ash_profiler(&["show", NAMED_MODEL, "--json", "--by", "shape"]).json();
    let name = "dispatch mul_mat_vec_q4_0_f32_f32";
    page.click(".costliest [href$=mul_mat_vec_q4_0_f32_f32]");
    let details = page.text(".details");
    for words in ["groups", "stage compute", "local size"] {
        assert_has(&details, words);
    }
    // They are the rows of `show --by shape`.
    fn shapes_below(rows: &serde_json::Value, name: &str, all: &mut Vec<String>) {
        for row in rows.as_array().into_iter().flatten() {
            let shape = row["name"].as_str().unwrap().strip_prefix(name);
            let calls =
                row["calls"].as_f64().unwrap() * row["gpu"]["samples"].as_f64().unwrap_or(0.0);
            all.extend(shape.map(|shape| format!("{} {}", shape.trim(), calls.round())));
            shapes_below(&row["children"], name, all);
        }
    }
    let mut expected = Vec::new();
    shapes_below(&shown["sections"], name, &mut expected);
    let [names, calls] =
        ["th", "td:last-child"].map(|it| page.texts(&format!(".details .plain tbody {it}")));
    let mut shapes = Vec::from_iter(
        names
            .iter()
            .zip(calls)
            .map(|(name, calls)| format!("{name} {}", calls.replace(',', ""))),
    );
    shapes.sort();
    expected.sort();
    assert!(
        shapes.len() > 1 && shapes == expected,
        "{shapes:?} {expected:?}"
    );
    page.assert_fits(390);
}
