//! The numbers other than times that a budget can hold.

use std::collections::BTreeSet;

use ash_profiler::SectionReport;

use super::gaps::Run;
use crate::terminal::printable;

pub const MEMORY: [&str; 3] = ["memory", "memory.peak", "memory.peak_bytes"];
const UNKNOWN: &str = "it is not known for some calls, such as indirect ones";

/// `name` is in lower case, here and below. Also gives what the count is of.
pub fn of_run(name: &str, is_total: bool, run: &Run) -> (&'static str, Result<f64, String>) {
    let report = &run.report;
    let memory = (report.memory.as_ref()).ok_or("only the layer measures memory");
    let count = match name {
        "compiles" => Ok(report.pipelines.total),
        "hitches" => run
            .hitches
            .ok_or("a saved report lists only some; check the recording"),
        "allocations" | "memory.allocations" => memory.map(|it| it.allocations),
        _ if MEMORY.contains(&name) => memory.map(|it| it.peak_bytes),
        _ if is_total => return ("all frames", sum_of_fact(name, run)),
        _ => {
            return (
                "whole frame",
                sum_of_fact(name, run).map(|it| it / run.frames as f64),
            );
        }
    };
    (
        "whole run",
        count.map(|it| it as f64).map_err(|why: &str| why.into()),
    )
}

fn sum_of_fact(name: &str, run: &Run) -> Result<f64, String> {
    let sections = &run.report.sections;
    let totals = sections
        .iter()
        .filter_map(|it| Some(fact(it, name)? * run.runs(it) as f64));
    match (&run.unknown_facts, totals.reduce(|sum, more| sum + more)) {
        (Some(unknown), _) if unknown.iter().any(|(_, fact)| fact == name) => Err(UNKNOWN.into()),
        // Spot checks cover some sections alone.
        _ if sections.iter().any(|it| is_only_below(it, name)) => Err(UNKNOWN.into()),
        (_, None) => Err(lacking(
            sections,
            &["compiles", "hitches", "memory", "allocations"],
        )),
        (None, _) => Err("a saved report may lack a part of it; check the recording".into()),
        (_, Some(sum)) => Ok(sum),
    }
}

pub fn of_section(
    section: &SectionReport,
    name: &str,
    is_total: bool,
    run: &Run,
) -> Result<f64, String> {
    let runs = if is_total {
        run.runs(section) as f64
    } else {
        1.0
    };
    match fact(section, name) {
        _ if is_unknown(section, name, run) => Err(UNKNOWN.into()),
        Some(mean) if is_total => Ok((mean * runs).round()),
        Some(mean) => Ok(mean),
        None if name == "calls" && is_total => Ok((section.calls * runs).round()),
        None if name == "calls" => Ok(section.calls),
        None => Err(lacking(std::slice::from_ref(section), &["calls"])),
    }
}

pub fn is_unknown(section: &SectionReport, name: &str, run: &Run) -> bool {
    let key = (section.name.clone(), name.to_owned());
    run.unknown_facts
        .as_ref()
        .is_some_and(|all| all.contains(&key))
}

fn is_only_below(section: &SectionReport, name: &str) -> bool {
    let has_it = |child| fact(child, name).is_some() || is_only_below(child, name);
    fact(section, name).is_none() && section.children.iter().any(has_it)
}

fn fact(section: &SectionReport, name: &str) -> Option<f64> {
    let mut facts = section.facts.iter();
    facts
        .find(|(own, _)| own.to_lowercase() == name)
        .map(|(_, &mean)| mean)
}

fn lacking(sections: &[SectionReport], others: &[&str]) -> String {
    let facts = sections
        .iter()
        .flat_map(|it| it.facts.keys().map(String::as_str));
    let names = Vec::from_iter(BTreeSet::from_iter(facts.chain(others.iter().copied())));
    format!("no such count; it has {}", printable(&names.join(", ")))
}
