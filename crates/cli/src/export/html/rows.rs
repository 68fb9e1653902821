//! The rows of the page's two trees.

use std::time::Duration;

use ash_profiler::{Report, SectionReport, Stats, StepKind};
use ash_profiler_core::analysis::Distribution;
use ash_profiler_core::model::nanos;
use ash_profiler_core::report::outside_sections;
use ash_profiler_core::report::text::{about_with_cost, other_facts, section_notes, with_prefix};
use ash_profiler_core::report::units::ShortTime;
use serde::Serialize;

use super::fitting::{Item, longest_that_fit};
use crate::tree::nodes;

const SECTION_BYTES: usize = 1_000_000;
const SINGLE_SHOT_BYTES: usize = 250_000;
const KIND_BYTES: usize = 50_000;
const MOST_BINS: usize = 40;
/// The least ratio of a bin's ends, as a logarithm. A bin that is no wider than the collector's
/// buckets would show their pattern and not the section's.
const LEAST_BIN_WIDTH: f64 = 0.03;

#[derive(Serialize)]
pub struct Rows<'a> {
    /// Each before its children.
    pub list: Vec<Row<'a>>,
    #[serde(skip)]
    pub left_out: usize,
}

#[derive(Default, Serialize)]
pub struct Row<'a> {
    name: &'a str,
    depth: usize,
    /// Only sections have one.
    color: Option<[u8; 3]>,
    notes: Vec<String>,
    /// What it is, for a line under its name.
    line: String,
    about: Option<&'static str>,
    share: Option<f64>,
    calls: Option<f64>,
    gpu_mean: Option<u64>,
    gpu_self: Option<u64>,
    /// The GPU time of all the runs of a single-shot or a step's kernel.
    total: Option<u64>,
    runs: Option<usize>,
    /// Only the rows of steps have these.
    all_calls: Option<f64>,
    one_call: Option<u64>,
    cpu_total: Option<u64>,
    /// What only the opened row shows.
    facts: Vec<(&'a str, String)>,
    gpu: Option<Times>,
    cpu: Option<Times>,
}

#[derive(Serialize)]
struct Times {
    samples: usize,
    mean: u64,
    min: u64,
    p50: u64,
    p95: u64,
    p99: u64,
    max: u64,
    /// Counts, from `min` to `max` on a log scale. A saved report has none.
    bins: Vec<u64>,
}

impl<'a> Rows<'a> {
    /// `distributions` has those on the CPU and on the GPU for each section in turn, or nothing.
    pub fn of_sections(report: &'a Report, distributions: &[[Distribution; 2]]) -> Self {
        let mut rows = Self::new(report, &report.sections, distributions, SECTION_BYTES);
        let frame = &report.frame;
        let total = |time: Duration| frame.has_steps().then(|| nanos(time));
        let added = report
            .queues
            .iter()
            .map(|queue| (Some(&queue.name), queue.gpu, queue.gpu_busy));
        for (queue, gpu, busy) in [(None, frame.gpu, frame.gpu_busy)].into_iter().chain(added) {
            let outside = outside_sections(gpu, busy)
                .filter(|&(_, share)| share >= 0.005 || !frame.is_from_layer());
            rows.list.extend(outside.map(|(time, share)| Row {
                name: "outside sections",
                notes: Vec::from_iter(queue.map(|name| format!("on {name}"))),
                about: Some("The part of the GPU's time that no section covers."),
                share: Some(share),
                gpu_mean: Some(nanos(time)),
                total: gpu.and_then(|gpu| total(gpu.total.mul_f64(share))),
                ..Row::default()
            }));
        }
        rows.list.extend(report.idle.iter().map(|idle| Row {
            name: "idle",
            notes: vec![idle.cause.words().to_owned()],
            about: Some(
                "No queue had work to do. It is no part of the GPU's time, and has no share.",
            ),
            gpu_mean: Some(nanos(idle.time.mean)),
            total: total(idle.time.total),
            gpu: Some(Times::new(idle.time, &Vec::new())),
            ..Row::default()
        }));
        rows
    }

    pub fn of_kind(report: &'a Report, kind: &'a StepKind) -> Self {
        Self::new(report, &kind.sections, &[], KIND_BYTES)
    }

    pub fn of_single_shots(report: &'a Report, distributions: &[[Distribution; 2]]) -> Self {
        let mut rows = Self::new(
            report,
            &report.single_shots,
            distributions,
            SINGLE_SHOT_BYTES,
        );
        for row in &mut rows.list {
            row.runs = row
                .gpu
                .as_ref()
                .or(row.cpu.as_ref())
                .map(|times| times.samples);
            row.calls = None;
        }
        rows
    }

    fn new(
        report: &Report,
        roots: &'a [SectionReport],
        distributions: &[[Distribution; 2]],
        most_bytes: usize,
    ) -> Self {
        let nodes = nodes(roots);
        let row = |index: usize| {
            let (node, [on_cpu, on_gpu]) =
                (&nodes[index], distributions.get(index).unwrap_or(NONE));
            let section = node.section;
            let in_steps = |stats: Option<Stats>| {
                stats.filter(|_| report.frame.has_steps() && section.frequency > 0.0)
            };
            Row {
                name: &section.name,
                depth: node.path.len() - 1,
                color: Some(section.color),
                notes: section_notes(
                    report,
                    section,
                    node.parent.map(|parent| nodes[parent].section),
                ),
                line: about_with_cost(section),
                about: section.lost.map(|cause| report.explain(cause)),
                share: section.share,
                calls: Some(section.calls),
                gpu_mean: section.gpu.map(|gpu| nanos(gpu.mean)),
                gpu_self: section.gpu_self.map(nanos),
                total: section
                    .gpu
                    .filter(|_| section.frequency == 0.0 || report.frame.has_steps())
                    .map(|gpu| nanos(gpu.total)),
                runs: None,
                all_calls: in_steps(section.gpu).and(section.all_calls()),
                one_call: in_steps(section.gpu)
                    .map(|gpu| nanos(gpu.mean.div_f64(section.calls.max(1.0)))),
                cpu_total: in_steps(section.cpu).map(|cpu| nanos(cpu.total)),
                facts: facts(section),
                gpu: section.gpu.map(|stats| Times::new(stats, on_gpu)),
                cpu: section.cpu.map(|stats| Times::new(stats, on_cpu)),
            }
        };
        let items = nodes.iter().enumerate().map(|(index, node)| {
            let total = |stats: Option<Stats>| stats.map(|stats| nanos(stats.total));
            Item {
                parent: node.parent,
                time: total(node.section.gpu).max(total(node.section.cpu)),
                bytes: serde_json::to_vec(&row(index)).map_or(0, |json| json.len()),
            }
        });
        let (kept, _) = longest_that_fit(items.collect(), most_bytes);
        Self {
            left_out: nodes.len() - kept.len(),
            list: kept.into_iter().map(row).collect(),
        }
    }
}

const NONE: &[Distribution; 2] = &[Vec::new(), Vec::new()];

fn facts(section: &SectionReport) -> Vec<(&str, String)> {
    let counts = section.statistics.unwrap_or_default();
    let count = |count: Option<f64>| count.map(|count| with_prefix(count, ""));
    let time = |time: Option<Duration>| time.map(|time| ShortTime(time).to_string());
    let facts = [
        (
            "Share",
            section.share.map(|share| format!("{:.1}%", 100.0 * share)),
        ),
        ("Self", time(section.gpu_self)),
        ("GPU total", time(section.gpu.map(|gpu| gpu.total))),
        ("Calls", count(Some(section.calls))),
        (
            "Bytes",
            section
                .bytes_per_second
                .map(|rate| with_prefix(rate, "B/s")),
        ),
        ("Items a second", count(section.items_per_second)),
        ("Vertex invocations", count(counts.vertex_invocations)),
        ("Fragment invocations", count(counts.fragment_invocations)),
        ("Compute invocations", count(counts.compute_invocations)),
    ];
    facts
        .into_iter()
        .filter_map(|(name, value)| Some((name, value?)))
        .chain(other_facts(section))
        .collect()
}

impl Times {
    fn new(stats: Stats, distribution: &Distribution) -> Self {
        let [min, max] = [stats.min, stats.max].map(nanos);
        // The script places times by the same formula.
        let log = |time: u64| ((time as f64 + 1.0) / (min as f64 + 1.0)).ln();
        let count = ((log(max) / LEAST_BIN_WIDTH) as usize).clamp(1, MOST_BINS);
        let mut bins = vec![0; if distribution.is_empty() { 0 } else { count }];
        for &(time, samples) in distribution {
            let bin = (log(time) / log(max) * count as f64) as usize;
            bins[bin.min(count - 1)] += samples;
        }
        Self {
            samples: stats.samples,
            mean: nanos(stats.mean),
            min,
            p50: nanos(stats.p50),
            p95: nanos(stats.p95),
            p99: nanos(stats.p99),
            max,
            bins,
        }
    }
}
