//! Choosing what `show` prints.

use serde_json::Value;

use crate::support::{Folder, RENDER_LOOP, ash_profiler, assert_has};

/// The names of a tree, each before its children.
fn names(siblings: &Value) -> Vec<String> {
    let with_children = |node: &Value| {
        let name = node["name"].as_str().unwrap().to_owned();
        [vec![name], names(&node["children"])].concat()
    };
    siblings
        .as_array()
        .unwrap()
        .iter()
        .flat_map(with_children)
        .collect()
}

fn shown(flags: &[&str]) -> Vec<String> {
    let args = [&["show", RENDER_LOOP, "--json"], flags].concat();
    names(&ash_profiler(&args).json()["sections"])
}

#[test]
fn a_filter_keeps_its_matches_and_what_is_around_and_inside_them() {
    let blur = ["bloom", "blur", "horizontal", "vertical"];
    assert_eq!(shown(&["--filter", "BLUR"]), blur);
    assert_eq!(shown(&["--filter", "scene/main"]), ["scene", "main view"]);
    assert_eq!(shown(&["--filter", "blur", "--depth", "2"]), blur[..2]);

    let output = ash_profiler(&["show", RENDER_LOOP, "--filter", "fog"]);
    assert!(
        output.stderr.contains("no section has \"fog\""),
        "{output:?}"
    );
}

#[test]
fn the_worst_frames_show_the_same_sections_as_the_tree() {
    let folder = Folder::new();
    let report = ash_profiler(&["show", &folder.game(), "--json", "--filter", "view"]).json();
    assert_eq!(
        names(&report["worst_frames"][0]["sections"]),
        ["scene", "main view"]
    );
}

#[test]
fn the_costliest_sections_are_ranked_by_their_own_time_over_all_frames() {
    // "shadows" is mostly its children, and "sky" is slow but rare.
    let leaves = ["shadows/cascade 0", "scene/main view", "shadows/cascade 1"];
    assert_eq!(shown(&["--top", "3"]), leaves);
    assert_eq!(shown(&["--top", "2", "--depth", "1"]), ["shadows", "scene"]);
    assert_eq!(shown(&["--top", "5", "--filter", "view"]), leaves[1..2]);
}

#[test]
fn an_experiment_is_shown_from_its_recording_and_from_its_saved_report() {
    let folder = Folder::new();
    let recording = folder.experiment(["old", "new"]);
    let json = ash_profiler(&["show", &recording, "--json"]).json();
    assert_eq!(json["experiments"][0]["variants"][1]["verdict"], "faster");
    let saved = folder.write("saved.json", json.to_string());
    assert_eq!(ash_profiler(&["show", &saved, "--json"]).json(), json);
    for file in [recording, saved] {
        let text = ash_profiler(&["show", &file]).exits(0);
        assert_has(&text, "50 -3.0% -3.0% to -3.0% faster The best is new.");
    }
}
