//! The findings as text that can be pasted into a bug report.

use std::env::consts::{ARCH, OS};

use super::finding::{Check, Examined, Status};
use super::vulkan::{Loader, version_text};
use crate::terminal::{BAD, FAINT, GOOD, TITLE, WARNING, printable};

const WIDTH: usize = 100;
const NAME_WIDTH: usize = 20;
/// Where the figure and the sentence start.
const INDENT: usize = "skipped ".len() + NAME_WIDTH;

pub fn heading(loader: &Loader) -> String {
    let (ours, loaders) = (env!("CARGO_PKG_VERSION"), version_text(loader.version));
    format!("ash-profiler {ours} on {OS} {ARCH}, Vulkan loader {loaders}")
}

pub fn device(device: &Examined) -> String {
    let (name, driver) = (printable(&device.name), printable(&device.driver));
    let checks = String::from_iter(device.checks.iter().map(check));
    let (style, verdict) = match [Status::Fail, Status::Warn].map(|it| device.count(it)) {
        [0, 0] => (GOOD, "The times on this device can be trusted."),
        [0, _] => (
            WARNING,
            "The times on this device can be trusted, except as the warnings say.",
        ),
        _ => (
            BAD,
            "Do not trust this device's times where a check failed.",
        ),
    };
    format!("\n{TITLE}{name}{TITLE:#}\n{driver}\n\n{checks}\n{style}{verdict}{style:#}")
}

fn check(Check { name, finding }: &Check) -> String {
    let (style, word) = match finding.status {
        Status::Pass => (GOOD, "pass"),
        Status::Warn => (WARNING, "warn"),
        Status::Fail => (BAD, "FAIL"),
        Status::Skipped => (FAINT, "skipped"),
    };
    let new_line = format!("\n{:INDENT$}", "");
    let [measured, meaning] = [&finding.measured, &finding.meaning]
        .map(|text| textwrap::wrap(text, WIDTH - INDENT).join(&new_line));
    format!("{style}{word:7}{style:#} {name:NAME_WIDTH$}{measured}{new_line}{meaning}\n")
}
