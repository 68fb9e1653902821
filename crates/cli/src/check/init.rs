//! `--init`: a file of budgets that a run holds with a margin.

use std::collections::{BTreeSet, HashMap};

use ash_profiler::SectionKind;
use indexmap::IndexMap;

use super::budget::{Budget, Measure};
use super::gaps::Run;
use super::index::with_wildcards;
use super::judging::{Outcome, judge};
use crate::row_names::is_hash;
use crate::tree::{nodes, path_text};

/// A section with a smaller share of the GPU's time is too noisy for a budget on that.
const LEAST_SHARE: f64 = 0.01;

/// `frames` says which ones the run has.
pub fn budgets_file(run: &Run, margin: f64, with_times: bool, frames: &str) -> String {
    let budgets = Vec::from_iter(candidates(run, with_times).into_iter().filter_map(
        |(path, measure)| {
            let limit = if ["median", "total"].iter().any(|it| measure.ends_with(it)) {
                "1e9s"
            } else {
                "1e30"
            };
            let rule = format!("{measure}<{limit}").parse().ok()?;
            Some((Budget { path, rule }, measure))
        },
    ));
    let (budgets, measures): (Vec<_>, Vec<_>) = budgets.into_iter().unzip();

    let all = [&run.report.sections, &run.report.single_shots].map(|roots| nodes(roots));
    let paths = Vec::from_iter(all.into_iter().flatten().map(|it| it.path));
    let keys = keys(&paths);
    let mut lines = IndexMap::<_, Vec<_>>::new();
    // What was not measured in full would fail at once.
    let judged = judge(&budgets, run).into_iter().zip(measures);
    for (outcomes, measure) in judged.filter(|(it, _)| it.iter().all(Outcome::holds)) {
        let amounts = outcomes
            .iter()
            .filter_map(|it| it.measured.as_ref().ok().copied());
        let (budget, most) = (outcomes[0].budget, amounts.fold(0.0, f64::max));
        let limit = most * (1.0 + margin);
        let limit = match budget.rule.measure {
            Measure::Time(..) => time(limit),
            // Rounding up would let one draw become two, whatever the margin.
            Measure::Count { .. } => limit.floor().max(most.ceil()).to_string(),
        };
        let key = budget.path.as_ref().map(|path| &keys[&path_text(path)]);
        lines
            .entry(key)
            .or_default()
            .push(quoted(&format!("{measure} <= {limit}")));
    }

    let percent = (margin * 1e8).round() / 1e6;
    let mut text = format!("# From {frames} of one run, with a margin of {percent}%.\n");
    if let Some(rules) = lines.shift_remove(&None) {
        text += &format!("frame = [{}]\n", rules.join(", "));
    }
    text += "\n[sections]";
    for (key, rules) in lines {
        text += &format!(
            "\n{} = [{}]",
            quoted(key.map_or("", |it| it)),
            rules.join(", ")
        );
    }
    text
}

/// Each path and what to hold it to. Medians are the times that vary least from run to run.
fn candidates(run: &Run, with_times: bool) -> indexmap::IndexSet<(Option<Vec<String>>, String)> {
    let report = &run.report;
    let times: &[_] = match (with_times, report.frame.has_steps()) {
        (false, _) => &[],
        (true, false) => &["median", "gpu.median"],
        (true, true) => &["gpu.total"],
    };
    let facts = BTreeSet::from_iter(report.sections.iter().flat_map(|it| it.facts.keys()));
    let of_run = times.iter().copied().chain(["compiles", "memory"]);
    let of_run = of_run.chain(facts.into_iter().map(String::as_str));
    let mut all = indexmap::IndexSet::from_iter(of_run.map(|it| (None, it.to_owned())));
    // Whether a program has to wait depends on the machine.
    let sections = nodes(&report.sections).into_iter();
    for node in sections.filter(|it| it.section.kind != SectionKind::Wait) {
        let path = Vec::from_iter(node.path.iter().map(|&name| name.to_owned()));
        let is_timed = with_times && node.section.share.is_some_and(|it| it >= LEAST_SHARE);
        let time = is_timed.then_some(if report.frame.has_steps() {
            "total"
        } else {
            "median"
        });
        let facts = node.section.facts.keys().map(String::as_str);
        let measures = time.into_iter().chain(["calls"]).chain(facts);
        all.extend(measures.map(|it| (Some(path.clone()), it.to_owned())));
    }
    all
}

/// By each path's text, the key to write for it. An edit changes a hash, so that is left open where
/// the path then still means one section.
fn keys(paths: &[Vec<&str>]) -> HashMap<String, String> {
    let open = |path: &[&str]| {
        path_text(&Vec::from_iter(
            path.iter().map(|it| with_wildcards(it, is_hash)),
        ))
    };
    let (mut whole, mut last) = (HashMap::<_, u32>::new(), HashMap::<_, u32>::new());
    for path in paths {
        *whole.entry(open(path)).or_default() += 1;
        *last.entry(open(&path[path.len() - 1..])).or_default() += 1;
    }
    let key = |path: &Vec<&str>| {
        let (exact, open) = (path_text(path), open(path));
        // A single name with a wildcard fits at any depth.
        let counts = if path.len() == 1 { &last } else { &whole };
        let is_alone = counts[&open] == 1 && !exact.contains('*');
        (exact.clone(), if is_alone { open } else { exact })
    };
    paths.iter().map(key).collect()
}

/// Rounded up to three digits.
fn time(nanos: f64) -> String {
    let step = 10_f64.powf((nanos.max(1.0).log10().floor() - 2.0).max(0.0));
    let nanos = (nanos / step).ceil() * step;
    let units = [(1e9, "s"), (1e6, "ms"), (1e3, "us")];
    let (size, unit) = units
        .into_iter()
        .find(|&(size, _)| nanos >= size)
        .unwrap_or((1.0, "ns"));
    format!("{}{unit}", nanos / size)
}

/// A JSON string is a TOML one too, but for the delete character.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text)
        .to_string()
        .replace('\x7f', r"\u007f")
}
