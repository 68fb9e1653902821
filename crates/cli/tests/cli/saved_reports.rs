//! Reports that were saved as JSON.

use serde_json::{Value, json};

use crate::support::{Folder, MATERIALS, RENDER_LOOP, ash_profiler, assert_has, read_json};

/// Checks that `new` has all that `old` has.
fn assert_keeps(new: &Value, old: &Value, at: &str) {
    match old {
        Value::Object(old) => {
            for (key, old) in old {
                assert_keeps(&new[key], old, &format!("{at}.{key}"));
            }
        }
        Value::Array(old) => {
            assert_eq!(new.as_array().unwrap().len(), old.len(), "{at}");
            for (index, old) in old.iter().enumerate() {
                assert_keeps(&new[index], old, &format!("{at}[{index}]"));
            }
        }
        _ => assert_eq!(new, old, "{at}"),
    }
}

#[test]
fn a_report_of_0_1_0_keeps_every_value() {
    for file in [RENDER_LOOP, MATERIALS] {
        let shown = ash_profiler(&["show", file, "--json"]).json();
        assert_keeps(&shown, &read_json(file), file);
    }
}

#[test]
fn a_report_of_0_1_0_prints_as_a_table() {
    let text = ash_profiler(&["show", MATERIALS]).exits(0);
    assert_has(&text, "11.8 fps over 45 of 46 frames");
    assert_has(&text, "chalk 4.78 ms");
    // 0.1.0 printed the same share, but didn't save it.
    assert_has(&text, "57% 5.63 µs");
    assert_has(&text, "GPU-bound: the GPU works for 100% of the frame.");
    assert_has(&text, "frame 16 took 135 ms on the GPU");
}

#[test]
fn queues_and_losses_are_read_and_an_unknown_loss_is_named() {
    let mut report = read_json(MATERIALS);
    report["queues"] = json!([{ "name": "compute", "gpu": report["frame"]["gpu"] }]);
    report["sections"][0]["queue"] = json!("compute");
    report["sections"][1]["lost"] = json!("never_ran");
    report["lost"]["never_ran"] = json!(3);
    let folder = Folder::new();
    let file = folder.write("known.json", report.to_string());
    assert_keeps(
        &ash_profiler(&["show", &file, "--json"]).json(),
        &report,
        "",
    );

    report["lost"]["from_the_future"] = json!(7);
    let output = ash_profiler(&["show", &folder.write("unknown.json", report.to_string())]);
    assert_has(&output.stderr, "7 losses");
    assert_has(&output.exits(0), "never_ran (3)");
}

#[test]
fn the_deepest_tree_that_a_profiler_records_opens_and_a_deeper_one_is_refused() {
    let nested = |levels: usize| {
        let node =
            r#"{"name":"level","color":[0,0,0],"calls":1,"frequency":1,"age_ns":0,"children":["#;
        let mut report = read_json(MATERIALS);
        report["sections"] = json!(["TREE"]);
        let tree = node.repeat(levels) + &"]}".repeat(levels);
        report.to_string().replace("\"TREE\"", &tree)
    };
    let folder = Folder::new();
    let text = ash_profiler(&["show", &folder.write("deep.json", nested(1024)), "--all"]).exits(0);
    assert_eq!(text.matches("level").count(), 1024);
    ash_profiler(&["show", &folder.write("deeper.json", nested(1025))]).refuses("1024 levels");
}

#[test]
fn other_json_is_refused_with_the_reason() {
    let folder = Folder::new();
    let whole = read_json(MATERIALS).to_string();
    for (contents, message) in [
        (r#"{"traceEvents": []}"#, "not a report"),
        (r#"{"format": 2}"#, "update ash-profiler"),
        (&whole[..whole.len() / 2], "EOF while parsing"),
        (&whole.replace("mean_ns", "mean"), "\"mean_ns\" is missing"),
    ] {
        ash_profiler(&["show", &folder.write("other.json", contents)]).refuses(message);
    }
}
