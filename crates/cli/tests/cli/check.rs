//! Budgets.

use serde_json::{Value, json};

use crate::support::{Folder, MATERIALS, Output, ash_profiler, assert_has, read_json};

/// The mean is `micros`; the median, p95, p99 and maximum are 2, 3, 4 and 5 times that.
fn stats(micros: u64) -> Value {
    let ns = |factor: u64| factor * micros * 1000;
    json!({ "samples": 100, "last_ns": ns(1), "min_ns": 0, "mean_ns": ns(1), "p50_ns": ns(2),
        "p95_ns": ns(3), "p99_ns": ns(4), "max_ns": ns(5) })
}

fn node(name: &str, gpu_micros: Option<u64>, children: &[Value]) -> Value {
    json!({ "name": name, "color": [0, 0, 0], "calls": 1, "frequency": 1, "age_ns": 0,
        "cpu": stats(10), "gpu": gpu_micros.map(stats), "children": children })
}

fn with(mut node: Value, key: &str, value: &str) -> Value {
    node[key] = json!(value);
    node
}

fn check(flags: &[&str]) -> Output {
    let mut report = read_json(MATERIALS);
    report["frame"] = json!({ "interval": stats(4000), "gpu": stats(3000), "cpu": stats(200) });
    report["queues"] = json!([{ "name": "compute", "gpu": stats(3500) }]);
    report["sections"] = json!([
        node("scene", Some(1000), &[node("main view", Some(500), &[])]),
        node("update", None, &[]),
        with(node("picking", None, &[]), "lost", "never_ran"),
        node("cull", Some(10), &[]),
        with(node("cull", Some(30), &[]), "queue", "compute"),
        node(
            "a",
            Some(9),
            &[node("b", Some(1), &[]), node("b/c", Some(3), &[])]
        ),
        node("a/b", Some(2), &[node("c", Some(4), &[])]),
        node(
            "fx::Blur<f32>",
            Some(5),
            &[node(r"C:\x/y.spv", Some(6), &[])]
        ),
        node("\x1b[2Jwipe", Some(7), &[]),
    ]);
    report["single_shots"] = json!([node("upload", Some(8), &[])]);
    let folder = Folder::new();
    let file = folder.write("report.json", report.to_string());
    ash_profiler(&[&["check", &file], flags].concat())
}

fn budget(text: &str) -> Output {
    check(&["--budget", text])
}

fn budgets(toml: impl AsRef<[u8]>) -> Output {
    check(&["--budgets", &Folder::new().write("budgets.toml", toml)])
}

#[test]
fn each_budget_is_printed_with_its_value_and_margin() {
    let flags = [
        "--budget",
        "scene/main view:p95<2ms",
        "--frame-budget",
        "p99<15ms",
    ];
    let expected = "      \
budget           time             measured    limit  margin
FAIL  whole frame      interval p99      16.0 ms  15.0 ms  1.00 ms over (6.7%)
ok    scene/main view  GPU p95           1.50 ms  2.00 ms  500 µs under (25.0%)

1 held, 1 failed
";
    assert_eq!(check(&flags).exits(1), expected);
    check(&flags[..2]).exits(0);
}

#[test]
fn each_statistic_and_side_reads_its_own_time() {
    for (flag, measure, expected) in [
        ("--budget", "scene:mean", "GPU mean 1.00 ms"),
        ("--budget", "scene:median", "GPU median 2.00 ms"),
        ("--budget", "scene:p50", "GPU median 2.00 ms"),
        ("--budget", "scene:gpu.p95", "GPU p95 3.00 ms"),
        ("--budget", "scene:p99", "GPU p99 4.00 ms"),
        ("--budget", "scene:max", "GPU max 5.00 ms"),
        ("--budget", "scene:cpu.max", "CPU max 50.0 µs"),
        ("--budget", "upload:mean", "GPU mean 8.00 µs"),
        ("--frame-budget", "mean", "interval mean 4.00 ms"),
        ("--frame-budget", "cpu.mean", "CPU mean 200 µs"),
        ("--frame-budget", "gpu.mean", "GPU mean 3.00 ms"),
    ] {
        assert_has(&check(&[flag, &format!("{measure}<1s")]).exits(0), expected);
    }
}

#[test]
fn budgets_are_read_as_people_type_them() {
    for text in [
        "scene/main view:p95<2ms",
        " scene / main view : P95 < 2 MS ",
        "scene/main view:GPU.p95<2000us",
        "scene/main view:p95<2000\u{b5}s",
        "scene/main view:p95<2000\u{a0}\u{3bc}s",
        "scene/main view:p95<=.002s",
        "scene/main view:p95 ≤ 2e6 ns",
        "scene/main view:p95<2.0 milliseconds",
    ] {
        assert_has(
            &budget(text).exits(0),
            "scene/main view GPU p95 1.50 ms 2.00 ms",
        );
    }
}

#[test]
fn a_time_at_the_limit_holds_only_with_an_equals_sign() {
    assert_has(&budget("scene:mean<1ms").exits(1), "at the limit");
    budget("scene:mean<=1ms").exits(0);
    assert_has(
        &budget("scene:mean<=999999ns").exits(1),
        "1 ns over (<0.1%)",
    );
}

#[test]
fn a_budget_that_is_unclear_is_refused_with_the_cure() {
    for (text, message) in [
        (
            "scene:p95<2",
            "2 has no unit; add ns, us, ms or s, as in 2ms",
        ),
        ("scene:p95<1,500us", "has a comma"),
        ("scene:p95<2m", "not a unit"),
        ("scene:p95<-2ms", "not a time"),
        ("scene:p95<nan ms", "not a time"),
        ("scene:p95<1e30s", "too long"),
        ("scene:p95<", "not a time"),
        ("scene:p99.9<2ms", "write mean, median, p95, p99 or max"),
        ("scene:p95>2ms", "upper limit"),
        ("p95<2ms", "--frame-budget"),
    ] {
        budget(text).refuses(message);
    }
    check(&["--frame-budget", "scene:p95<2ms"]).refuses("use --budget");
}

#[test]
fn a_section_that_is_missing_or_has_no_time_fails() {
    for (path, reason) in [
        ("scene/mian view", "the nearest is 'scene/main view'"),
        ("main view", "the nearest is 'scene/main view'"),
        ("SCENE", "the nearest is 'scene'"),
        ("update", "for its CPU time, write cpu.max"),
        ("picking", "it has no time (never_ran)"),
    ] {
        assert_has(&budget(&format!("{path}:max<1s")).exits(1), reason);
    }
}

#[test]
fn any_name_can_be_addressed() {
    for (path, mean) in [
        ("a/b", "1.00 µs"),
        (r"a\/b", "2.00 µs"),
        (r"a/b\/c", "3.00 µs"),
        (r"a\/b/c", "4.00 µs"),
        ("fx::Blur<f32>", "5.00 µs"),
        (r"fx::Blur<f32>/C:\x/y.spv", "6.00 µs"),
        (r"fx::Blur<f32>/C:\\x\/y.spv", "6.00 µs"),
        ("\x1b[2Jwipe", r"\u{1b}[2Jwipe GPU mean 7.00 µs"),
    ] {
        assert_has(&budget(&format!("{path}:mean<1s")).exits(0), mean);
    }
    assert_has(
        &budget("a/b/c:mean<1s").exits(1),
        r"write 'a/b\/c' or 'a\/b/c'",
    );
}

#[test]
fn a_budget_must_hold_on_every_queue() {
    let text = check(&[
        "--budget",
        "cull:mean<20us",
        "--frame-budget",
        "gpu.mean<3.2ms",
    ])
    .exits(1);
    assert_has(&text, "ok cull GPU mean 10.0 µs");
    assert_has(&text, "FAIL cull (on compute) GPU mean 30.0 µs");
    assert_has(&text, "FAIL whole frame (on compute) GPU mean 3.50 ms");
}

#[test]
fn a_file_gives_the_same_as_flags_in_its_own_order() {
    let toml = r#"frame = "p99 < 15 ms" # one needs no list
        [sections]
        "scene/main view" = ["p95 < 2ms", "cpu.max < 500us"]
        'a\/b' = "mean < 1ms"
    "#;
    let expected = check(&[
        "--frame-budget=p99<15ms",
        "--budget=scene/main view:p95<2ms",
        "--budget=scene/main view:cpu.max<500us",
        r"--budget=a\/b:mean<1ms",
    ])
    .exits(1);
    assert_eq!(budgets(toml).exits(1), expected);
    let from_windows = format!("\u{feff}{}", toml.replace('\n', "\r\n"));
    assert_eq!(budgets(from_windows).exits(1), expected);
}

#[test]
fn a_mistake_in_a_file_is_refused_with_its_line() {
    let no_unit = "[sections]\nscene = [\n'max<1s',\n'p95 < 2',\n]";
    budgets(no_unit).refuses("line 4");
    budgets(no_unit).refuses("has no unit");
    budgets("frame = 16.6").refuses("such as \"p95 < 2ms\"");
    budgets("[section]\nscene = 'max<1s'").refuses("expected `frame` or `sections`");
    budgets("frame = 'max<1s'\nsections.scene = []").refuses("line 2");
    budgets("# nothing yet").refuses("it has none");
    budgets(b"\xff\xfef\0r\0").refuses("save the file as UTF-8");
}
