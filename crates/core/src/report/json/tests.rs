use std::time::Duration;

use serde_json::{Value, json};

use crate::model::LossCause;
use crate::report::fixture::{full_report, section};
use crate::report::{ProfilerState, Report, WorstFrame};

fn to_json(report: &Report) -> Value {
    serde_json::from_str(&serde_json::to_string(report).unwrap()).unwrap()
}

fn stats_json(mean_micros: u64) -> Value {
    let percent = mean_micros * 10;
    json!({
        "samples": 128, "last_ns": percent * 101, "mean_ns": percent * 100,
        "min_ns": percent * 90, "max_ns": percent * 150,
        "p50_ns": percent * 99, "p95_ns": percent * 110, "p99_ns": percent * 120,
        "total_ns": percent * 12_800,
    })
}

#[test]
fn an_empty_report_has_every_key_and_every_cause() {
    let lost: Value = LossCause::ALL.iter().map(|it| (it.name(), 0)).collect();
    let expected = json!({
        "format": 1, "state": "enabled", "frames": 0,
        "whole_run": false, "device": { "name": "", "driver": "" }, "tags": {}, "notes": [], "worst_frames": [],
        "frame": {
            "cpu": null, "interval": null, "gpu": null, "gpu_busy": null,
            "bound": "unknown", "gpu_work_ns": null, "cpu_work_ns": null, "ends_at": null,
            "cycle": null, "timed": null, "gpu_all_queues": null, "gpu_idle": null, "slack": null,
            "slowest_percent_ns": null, "slowest_permille_ns": null, "gpu_work_at_most_ns": null,
        },
        "idle": [], "threads": [], "warm_up": null, "step_kinds": [], "memory": null, "pacing": null, "paths_dropped": 0,
        "queues": [], "sections": [], "single_shots": [], "experiments": [], "hitches": [],
        "shaders": [], "peaks": null,
        "pipelines": {
            "total": 0, "total_ns": 0, "cache_hits": 0, "slowest": [],
            "per_second": 0.0, "ms_per_second": 0.0, "busy_percent": 0.0,
        },
        "lost": lost,
    });
    assert_eq!(to_json(&Report::default()), expected);
}

#[test]
fn frame_and_queue_times_are_in_nanoseconds() {
    let report = to_json(&full_report());
    assert_eq!(report["frames"], 3600);
    let frame = json!({
        "cpu": stats_json(3_200), "interval": stats_json(16_667),
        "gpu": stats_json(8_000), "gpu_busy": stats_json(7_500),
        "bound": "neither", "gpu_work_ns": 8_000_000, "cpu_work_ns": 3_500_000, "ends_at": "call",
        "cycle": null, "timed": null, "gpu_all_queues": null, "gpu_idle": null, "slack": null,
        "slowest_percent_ns": null, "slowest_permille_ns": null, "gpu_work_at_most_ns": null,
    });
    assert_eq!(report["frame"], frame);
    let queues =
        json!([{ "name": "compute", "gpu": stats_json(2_500), "gpu_busy": stats_json(2_000) }]);
    assert_eq!(report["queues"], queues);
}

#[test]
fn a_node_holds_all_that_its_section_does() {
    let report = to_json(&full_report());
    let sections = &report["sections"];
    let sort = json!({
        "name": "sort", "color": [1, 2, 3], "queue": "compute", "calls": 1.0, "untimed": 0, "frequency": 1.0,
        "age_ns": 0, "cpu": stats_json(5), "gpu": stats_json(500), "gpu_self_ns": 500_000,
        "lost": null, "children": [], "kind": "gpu", "share": 0.2,
        "bytes_per_second": null, "items_per_second": null, "statistics": null, "facts": {},
        "about": "", "subject": null, "ns_per_pixel": null, "ns_per_invocation": null,
    });
    assert_eq!(sections[4]["children"], json!([sort]));
    assert_eq!(sections[2]["frequency"], 0.1);
    assert_eq!(sections[5]["age_ns"], 12_000_000_000_u64);
    assert_eq!(report["single_shots"][0]["gpu"], stats_json(1_200_000));
}

#[test]
fn an_absent_time_is_null_with_its_cause_and_zero_is_zero() {
    let report = to_json(&full_report());
    let picking = &report["sections"][6];
    assert_eq!(picking.get("gpu"), Some(&Value::Null));
    assert_eq!(picking["lost"], "never_ran");
    assert_eq!(report["lost"]["never_ran"], 2);
    assert_eq!(report["sections"][1]["children"][2]["gpu"], stats_json(0));
}

#[test]
fn compiles_and_hitches_are_all_there() {
    let report = to_json(&full_report());
    let glass = json!({ "name": "glass", "time_ns": 80_000_000 });
    let pipelines = json!({
        "total": 12, "total_ns": 480_000_000, "cache_hits": 3,
        "per_second": 2.0, "ms_per_second": 200.0, "busy_percent": 15.0,
        "slowest": [{ "name": "water", "time_ns": 120_000_000 }, glass],
    });
    assert_eq!(report["pipelines"], pipelines);
    let shadows = json!({ "path": ["scene", "shadows"], "kind": "gpu", "time_ns": 33_000_000, "median_ns": 2_000_000 });
    let hitches = json!([
        { "frame": 812, "frames": 3, "side": "cpu", "time_ns": 96_700_000, "median_ns": 16_700_000,
          "sections": [], "compiles": [glass], "cause": "compiles", "allocations": null, "gpu_idle_ns": null, "cpu_work_ns": null },
        { "frame": 90, "frames": 1, "side": "gpu", "time_ns": 40_000_000, "median_ns": 8_000_000,
          "sections": [shadows], "compiles": [], "cause": "gpu", "allocations": null, "gpu_idle_ns": null, "cpu_work_ns": null },
    ]);
    assert_eq!(report["hitches"], hitches);
}

#[test]
fn an_experiment_has_its_ratios_and_verdicts() {
    let mut report = full_report();
    report.experiments[0].variants.truncate(2);
    let variants = json!([
        { "name": "old", "gpu": stats_json(1_000), "ratio": null, "verdict": "same", "may_be_best": false },
        { "name": "new", "gpu": stats_json(970), "ratio": { "value": 0.97, "low": 0.96, "high": 0.98 },
          "verdict": "faster", "may_be_best": true },
    ]);
    let blur = json!({ "name": "blur", "margin": 0.01, "decided": false, "variants": variants });
    assert_eq!(to_json(&report)["experiments"], json!([blur]));
}

#[test]
fn names_survive_unchanged_and_a_huge_time_saturates() {
    let name = "\"\\\0\n\x1b\u{202e}影👩‍🚀";
    let mut report = Report {
        state: ProfilerState::Disabled,
        sections: vec![section(name, 1, &[])],
        ..Report::default()
    };
    report.sections[0].age = Duration::MAX;
    let report = to_json(&report);
    assert_eq!(report["state"], "disabled");
    assert_eq!(report["sections"][0]["name"], name);
    assert_eq!(report["sections"][0]["age_ns"], u64::MAX);
}

#[test]
fn the_device_rates_statistics_and_worst_frames_are_all_there() {
    let mut report = full_report();
    report.whole_run = true;
    report.worst_frames.push(WorstFrame {
        frame: 812,
        interval: Some(Duration::from_nanos(7)),
        gpu: None,
        sections: report.sections.clone(),
    });
    let report = to_json(&report);
    assert_eq!(report["whole_run"], true);
    assert_eq!(
        report["device"],
        json!({ "name": "Example GPU", "driver": "Example driver 1.2" })
    );
    assert_eq!(report["notes"], json!(full_report().notes));
    let worst =
        json!([{ "frame": 812, "interval_ns": 7, "gpu_ns": null, "sections": report["sections"] }]);
    assert_eq!(report["worst_frames"], worst);
    assert_eq!(report["single_shots"][0]["bytes_per_second"], 12.34e9);
    let opaque = &report["sections"][1]["children"][1];
    assert_eq!(opaque["items_per_second"], 4.1e6);
    let statistics = json!({
        "vertex_invocations": 36.0, "fragment_invocations": 2_073_600.0, "compute_invocations": null,
    });
    assert_eq!(opaque["statistics"], statistics);
    assert_eq!(report["sections"][0]["kind"], "cpu");
}

#[cfg(feature = "json")]
#[test]
fn a_report_is_read_as_it_was_written() {
    let mut report = full_report();
    report.sections[0]
        .facts
        .insert("draws \"a\"".to_owned(), 0.1);
    report.worst_frames.push(WorstFrame {
        sections: report.sections.clone(),
        ..WorstFrame::default()
    });
    report.lost.sort_by_key(|loss| loss.cause as usize);
    let saved = super::read_json(&serde_json::to_vec(&report).unwrap()).unwrap();
    assert_eq!((saved.report, saved.warnings), (report, Vec::new()));
}
