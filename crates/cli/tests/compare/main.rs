//! `ash-profiler compare`. Its error rates are tested beside its code, by simulation.
#![allow(dead_code, unused_imports, reason = "it shares other tests' helpers")]

#[path = "../cli/browser.rs"]
mod browser;
mod causes;
#[cfg(target_os = "linux")]
mod commands;
#[cfg(target_os = "linux")]
mod jobs;
mod page;
#[cfg(target_os = "linux")]
#[path = "../run/support.rs"]
mod programs;
#[path = "../cli/recordings.rs"]
mod recordings;
mod stored;
#[path = "../cli/support.rs"]
mod support;

use serde_json::Value;

/// Each section's path and verdict, in order.
fn verdicts(comparison: &Value) -> Vec<String> {
    let line = |row: &Value| {
        let names = row["path"].as_array().unwrap().iter();
        let path = Vec::from_iter(names.map(|name| name.as_str().unwrap())).join("/");
        format!("{path}: {}", row["verdict"].as_str().unwrap())
    };
    Vec::from_iter(comparison["sections"].as_array().unwrap().iter().map(line))
}

#[track_caller]
fn row<'a>(comparison: &'a Value, path: &[&str]) -> &'a Value {
    let mut rows = comparison["sections"].as_array().unwrap().iter();
    let found = rows.find(|row| row["path"] == serde_json::json!(path));
    found.unwrap_or_else(|| panic!("{path:?} is not in {comparison:#}"))
}
