//! Finds the amount that each budget is about.

use ash_profiler::{SectionReport, Stats};

use super::budget::{Budget, Measure, Rule, Side, Statistic, nanos};
use super::counts;
use super::gaps::Run;
use super::index::Index;
use crate::terminal::printable;
use crate::tree::{Node, path_text, queue_name};

/// One budget, on one section and queue.
pub struct Outcome<'a> {
    pub budget: &'a Budget,
    /// The frame or the section, safe to print.
    pub subject: String,
    /// The amount, or why there is none.
    pub measured: Result<f64, String>,
    /// Why the amount proves nothing, even if it is within the limit.
    pub doubt: Option<String>,
    /// The run has no such section.
    pub is_missing: bool,
}

impl<'a> Outcome<'a> {
    fn new(budget: &'a Budget, subject: String, measured: Result<f64, String>) -> Self {
        Self {
            budget,
            subject,
            measured,
            doubt: None,
            is_missing: false,
        }
    }

    pub fn holds(&self) -> bool {
        self.doubt.is_none() && matches!(self.measured, Ok(it) if self.budget.rule.allows(it))
    }
}

/// At least one outcome for each budget.
pub fn judge<'a>(budgets: &'a [Budget], run: &Run) -> Vec<Vec<Outcome<'a>>> {
    let index = Index::new(&run.report);
    let outcomes = |budget: &'a Budget| match (&budget.path, &budget.rule.measure) {
        (Some(path), _) => judge_section(budget, path, &index, run),
        (None, &Measure::Time(side, statistic)) => judge_frame(budget, side, statistic, run),
        (None, Measure::Count { name, is_total }) => {
            let (subject, count) = counts::of_run(name, *is_total, run);
            vec![Outcome {
                doubt: run.doubt_of_count(),
                ..Outcome::new(budget, subject.into(), count)
            }]
        }
    };
    budgets.iter().map(outcomes).collect()
}

fn judge_frame<'a>(
    budget: &'a Budget,
    side: Option<Side>,
    statistic: Statistic,
    run: &Run,
) -> Vec<Outcome<'a>> {
    let (report, rule) = (&run.report, &budget.rule);
    let stats = match side {
        None => report.frame.interval,
        Some(Side::Cpu) => report.frame.cpu,
        Some(Side::Gpu) => report.frame.gpu_all_queues.or(report.frame.gpu),
    };
    let whole = if statistic == Statistic::Total {
        "all frames"
    } else {
        "whole frame"
    };
    let outcome = |queue: Option<usize>, stats: Option<Stats>| Outcome {
        doubt: stats
            .and_then(|it| run.doubt(rule, statistic, it, run.missing_of_frame(side, queue))),
        ..Outcome::new(
            budget,
            subject(whole, queue.map(|it| &*report.queues[it].name)),
            (stats.map(|it| nanos(statistic.of(it))))
                .ok_or_else(|| "no frame has this time".into()),
        )
    };
    let mut outcomes = vec![outcome(None, stats)];
    if side == Some(Side::Gpu) && report.frame.gpu_all_queues.is_none() {
        let used = (0..report.queues.len()).filter(|&queue| run.uses(queue));
        outcomes.extend(used.map(|queue| outcome(Some(queue), report.queues[queue].gpu)));
    }
    outcomes
}

fn judge_section<'a>(
    budget: &'a Budget,
    path: &[String],
    index: &Index<'_>,
    run: &Run,
) -> Vec<Outcome<'a>> {
    let found = match index.find(path) {
        Ok(found) => found,
        Err(reason) => {
            return vec![Outcome {
                is_missing: !index.has(path),
                ..Outcome::new(budget, subject(&path_text(path), None), Err(reason))
            }];
        }
    };
    let judged = |Node { path, section, .. }: &Node<'_>| {
        let (measured, doubt) = match &budget.rule.measure {
            &Measure::Time(side, statistic) => time_of(section, side, statistic, &budget.rule, run),
            Measure::Count { name, is_total } => (
                counts::of_section(section, name, *is_total, run),
                run.doubt_of_count(),
            ),
        };
        let is_lost = match &budget.rule.measure {
            Measure::Time(..) => section.lost.is_some(),
            Measure::Count { name, .. } => counts::is_unknown(section, name, run),
        };
        let subject = subject(&path_text(path), queue_name(&run.report, section));
        let is_meant = measured.is_ok() || is_lost;
        (
            Outcome {
                doubt,
                ..Outcome::new(budget, subject, measured)
            },
            is_meant,
        )
    };
    // A budget on GPU time is not about a CPU-only namesake, nor is one on draws about a kernel.
    let mut outcomes = Vec::from_iter(found.into_iter().map(judged));
    if outcomes.iter().any(|(outcome, _)| outcome.measured.is_ok()) {
        outcomes.retain(|&(_, is_meant)| is_meant);
    }
    outcomes.into_iter().map(|(outcome, _)| outcome).collect()
}

/// Also gives the doubt about it.
fn time_of(
    section: &SectionReport,
    side: Option<Side>,
    statistic: Statistic,
    rule: &Rule,
    run: &Run,
) -> (Result<f64, String>, Option<String>) {
    let on_cpu = side == Some(Side::Cpu);
    let stats = if on_cpu { section.cpu } else { section.gpu };
    let measured = stats.map(|stats| nanos(statistic.of(stats)));
    let measured = measured.ok_or_else(|| match section.lost {
        Some(cause) => format!("it has no time ({cause}). {}", run.report.explain(cause)),
        None if !on_cpu && section.cpu.is_some() => {
            format!("it has no GPU time; for its CPU time, write cpu.{statistic}")
        }
        None => "it has no time".to_owned(),
    });
    let doubt = |stats| {
        run.doubt(
            rule,
            statistic,
            stats,
            run.missing_of_section(section, stats),
        )
    };
    (measured, stats.and_then(doubt))
}

fn subject(name: &str, queue: Option<&str>) -> String {
    match queue {
        Some(queue) => format!("{} (on {})", printable(name), printable(queue)),
        None => printable(name),
    }
}
