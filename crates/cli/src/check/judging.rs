//! Finds the time that each budget is about.

use std::collections::HashMap;
use std::time::Duration;

use ash_profiler::{Report, SectionReport, Stats};

use super::budget::{Budget, Rule, Side};
use super::gaps::Run;
use crate::terminal::printable;
use crate::tree::{Node, nodes, path_text, queue_name};

/// One budget on one queue.
pub struct Outcome<'a> {
    /// The frame or the section, safe to print.
    pub subject: String,
    /// Which of its times.
    pub time_name: &'static str,
    pub rule: &'a Rule,
    /// The time, or why there is none.
    pub measured: Result<Duration, String>,
    /// Why the time proves nothing, even if it is within the limit.
    pub doubt: Option<String>,
}

impl Outcome<'_> {
    pub fn holds(&self) -> bool {
        self.doubt.is_none() && matches!(self.measured, Ok(time) if self.rule.allows(time))
    }
}

/// At least one outcome for each budget.
pub fn judge<'a>(budgets: &'a [Budget], run: &Run) -> Vec<Outcome<'a>> {
    let index = Index::new(&run.report);
    let outcomes = |Budget { path, rule }: &'a Budget| match path {
        None => judge_frame(rule, run),
        Some(path) => judge_section(rule, path, &index, run),
    };
    budgets.iter().flat_map(outcomes).collect()
}

fn judge_frame<'a>(rule: &'a Rule, run: &Run) -> Vec<Outcome<'a>> {
    let report = &run.report;
    let (time_name, stats) = match rule.side {
        None => ("interval", report.frame.interval),
        Some(Side::Cpu) => ("CPU", report.frame.cpu),
        Some(Side::Gpu) => ("GPU", report.frame.gpu_all_queues.or(report.frame.gpu)),
    };
    let outcome = |queue: Option<usize>, stats: Option<Stats>| Outcome {
        subject: subject("whole frame", queue.map(|it| &*report.queues[it].name)),
        time_name,
        rule,
        measured: stats
            .map(|stats| rule.statistic.of(stats))
            .ok_or_else(|| "no frame has this time".to_owned()),
        doubt: stats.and_then(|it| run.doubt(rule, it, run.missing_of_frame(rule.side, queue))),
    };
    let mut outcomes = vec![outcome(None, stats)];
    if rule.side == Some(Side::Gpu) && report.frame.gpu_all_queues.is_none() {
        let used = (0..report.queues.len()).filter(|&queue| run.uses(queue));
        outcomes.extend(used.map(|queue| outcome(Some(queue), report.queues[queue].gpu)));
    }
    outcomes
}

fn judge_section<'a>(
    rule: &'a Rule,
    path: &[String],
    index: &Index<'_>,
    run: &Run,
) -> Vec<Outcome<'a>> {
    let on_cpu = rule.side == Some(Side::Cpu);
    let stats = |section: &SectionReport| if on_cpu { section.cpu } else { section.gpu };
    let outcome = |subject, measured, doubt| Outcome {
        subject,
        time_name: if on_cpu { "CPU" } else { "GPU" },
        rule,
        measured,
        doubt,
    };
    let mut found = match index.find(path) {
        Ok(found) => found,
        Err(reason) => return vec![outcome(subject(&path_text(path), None), Err(reason), None)],
    };
    // A GPU section may have a CPU-only namesake, which the budget is not about.
    if found.iter().any(|node| stats(node.section).is_some()) {
        found.retain(|node| stats(node.section).is_some() || node.section.lost.is_some());
    }
    let judged = |Node { path, section, .. }: &Node<'_>| {
        let measured = stats(section).map(|stats| rule.statistic.of(stats));
        let measured = measured.ok_or_else(|| match section.lost {
            Some(cause) => format!("it has no time ({cause}). {}", run.report.explain(cause)),
            None if !on_cpu && section.cpu.is_some() => format!(
                "it has no GPU time; for its CPU time, write cpu.{}",
                rule.statistic
            ),
            None => "it has no time".to_owned(),
        });
        let doubt = |stats| run.doubt(rule, stats, run.missing_of_section(section, stats));
        outcome(
            subject(&path_text(path), queue_name(&run.report, section)),
            measured,
            stats(section).and_then(doubt),
        )
    };
    found.into_iter().map(judged).collect()
}

fn subject(name: &str, queue: Option<&str>) -> String {
    match queue {
        Some(queue) => format!("{} (on {})", printable(name), printable(queue)),
        None => printable(name),
    }
}

/// The sections and single-shots, by their [`loose`] paths.
struct Index<'a>(HashMap<String, Vec<Node<'a>>>);

impl<'a> Index<'a> {
    fn new(report: &'a Report) -> Self {
        let mut index = HashMap::<_, Vec<_>>::new();
        let all = [&report.sections, &report.single_shots].map(|roots| nodes(roots));
        for node in all.into_iter().flatten() {
            index.entry(loose(&node.path)).or_default().push(node);
        }
        Self(index)
    }

    /// The nodes with exactly this path or, failing that, with the only path that looks like it.
    fn find(&self, path: &[String]) -> Result<Vec<&Node<'a>>, String> {
        let Some(alike) = self.0.get(&loose(path)) else {
            return Err(match self.nearest(path) {
                Some(node) => format!("no such section; the nearest is '{}'", shown(node)),
                None => "the run has no sections".to_owned(),
            });
        };
        let exact = Vec::from_iter(alike.iter().filter(|node| node.path == path));
        match alike.iter().find(|node| node.path != alike[0].path) {
            _ if !exact.is_empty() => Ok(exact),
            None => Ok(alike.iter().collect()),
            Some(other) => Err(format!(
                "this fits several sections; write '{}' or '{}'",
                shown(&alike[0]),
                shown(other)
            )),
        }
    }

    /// People mistype a path, or leave out its first names.
    fn nearest(&self, path: &[String]) -> Option<&Node<'a>> {
        let typed = loose(path).to_lowercase();
        let distance = |names: &[&str]| strsim::levenshtein(&typed, &loose(names).to_lowercase());
        self.0.values().flatten().min_by_key(|node| {
            let last_names = &node.path[node.path.len().saturating_sub(path.len())..];
            let whole = distance(&node.path);
            (distance(last_names).min(whole), whole, &node.path)
        })
    }
}

/// A path without what people leave out or add: escapes, and spaces around its names.
fn loose(path: &[impl AsRef<str>]) -> String {
    let pieces = path.iter().flat_map(|name| name.as_ref().split('/'));
    Vec::from_iter(pieces.map(str::trim)).join("/")
}

fn shown(node: &Node<'_>) -> String {
    printable(&path_text(&node.path))
}
