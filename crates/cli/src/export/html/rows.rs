//! The page's tables of sections.

use std::collections::HashSet;
use std::sync::Arc;

use ash_profiler::{Report, SectionKind, SectionReport, Stats, StepKind};
use ash_profiler_core::analysis::{Distribution, FrameFigure};
use ash_profiler_core::model::{IdleCause, Shader, nanos};
use ash_profiler_core::report::text::{about_with_cost, describe_kind, section_notes};
use ash_profiler_core::report::{FEW_STEPS, outside_sections};
use indexmap::IndexSet;
use serde::Serialize;

use super::figures::{Figures, Times};
use super::fitting::{Item, bytes_of, longest_that_fit};
use super::row_details::{RowDetails, ShaderList};
use super::samples::key;
use super::sentence::capitalized;
use crate::tree::{nodes, path_text};

pub const OUTSIDE: &str = "outside sections";
const SECTION_BYTES: usize = 1_000_000;
const SINGLE_SHOT_BYTES: usize = 200_000;
const KIND_BYTES: usize = 50_000;
const MOST_KINDS: usize = 6;
/// A longer path would make a poor address.
const LONGEST_ID: usize = 300;
const NO_DISTRIBUTIONS: &[Distribution; 2] = &[Vec::new(), Vec::new()];

#[derive(Serialize)]
pub struct Table<'a> {
    pub id: String,
    pub title: String,
    /// Whether its rows are judged by their totals, as those of steps and single-shots are.
    has_totals: bool,
    /// Each before its children.
    pub rows: Vec<Row<'a>>,
    #[serde(skip)]
    pub left_out: usize,
}

#[derive(Default, Serialize)]
pub struct Row<'a> {
    /// What an address calls it. No other row of its table has it.
    pub id: String,
    pub name: &'a str,
    depth: usize,
    /// Only sections have one.
    color: Option<[u8; 3]>,
    /// It is 0 for the main queue, and `None` for the CPU.
    pub queue: Option<usize>,
    notes: Vec<String>,
    /// What it is, and what follows that: its time for a pixel or an invocation.
    pub about: &'a str,
    pub cost: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    remark: Option<&'static str>,
    /// The figure of whole frames that it shows, if it is no section.
    #[serde(skip_serializing_if = "Option::is_none")]
    figure: Option<String>,
    whole_run: Figures<'a>,
    #[serde(flatten)]
    pub details: RowDetails,
    #[serde(skip)]
    pub section: Option<&'a SectionReport>,
    /// An index into the same table.
    #[serde(skip)]
    pub parent: Option<usize>,
}

impl Row<'_> {
    /// Its id as a part of a link.
    pub fn address(&self) -> String {
        let escaped = |byte: u8| match byte {
            b'/' | b'_' | b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' => char::from(byte).to_string(),
            _ => format!("%{byte:02X}"),
        };
        self.id.bytes().map(escaped).collect()
    }
}

/// Those that take the most time, if the run has enough steps to tell kinds.
pub fn kinds(report: &Report) -> impl Iterator<Item = &StepKind> {
    let kinds = report.step_kinds.iter();
    kinds
        .filter(|_| report.frames >= FEW_STEPS)
        .take(MOST_KINDS)
}

impl<'a> Table<'a> {
    /// `distributions` has those on the CPU and on the GPU for each section in turn, or nothing.
    pub fn of_sections(report: &'a Report, distributions: &[[Distribution; 2]]) -> Self {
        let (frame, roots) = (&report.frame, &report.sections);
        let mut table = Self::new(report, roots, distributions, SECTION_BYTES);
        let title = if frame.has_steps() {
            "All steps"
        } else {
            "Sections"
        };
        (table.id, table.title) = ("sections".into(), title.into());

        let added =
            (report.queues.iter()).map(|queue| (Some(&queue.name), queue.gpu, queue.gpu_busy));
        let queues = [(None, frame.gpu, frame.gpu_busy)].into_iter().chain(added);
        for (queue, (name, gpu, busy)) in queues.enumerate() {
            let outside = outside_sections(gpu, busy)
                .filter(|&(_, share)| share >= 0.005 || !frame.is_from_layer());
            table
                .rows
                .extend(outside.zip(gpu).map(|((time, share), gpu)| Row {
                    id: OUTSIDE.into(),
                    name: OUTSIDE,
                    queue: Some(queue),
                    notes: Vec::from_iter(name.map(|name| format!("on {name}"))),
                    remark: Some("The part of the GPU's time that no section covers."),
                    figure: Some(key(FrameFigure::QueueBusy(queue))),
                    whole_run: Figures::of_gpu_time(Times::of_part(gpu, time, share), Some(share)),
                    ..Row::default()
                }));
        }
        table.rows.extend(report.idle.iter().map(|idle| {
            Row {
                id: idle_id(idle.cause),
                name: "idle",
                notes: vec![idle.cause.words().to_owned()],
                remark: Some(
                    "No queue had work to do. It is no part of the GPU's time, and has no share.",
                ),
                figure: (IdleCause::ALL.iter().position(|&it| it == idle.cause))
                    .map(|cause| key(FrameFigure::Idle(cause))),
                whole_run: Figures::of_gpu_time(Times::new(idle.time, &Vec::new()), None),
                ..Row::default()
            }
        }));
        table.with_unique_ids()
    }

    pub fn of_kind(report: &'a Report, index: usize, kind: &'a StepKind) -> Self {
        Self {
            id: format!("kind-{index}"),
            title: capitalized(&describe_kind(kind)),
            ..Self::new(report, &kind.sections, &[], KIND_BYTES).with_unique_ids()
        }
    }

    pub fn of_single_shots(report: &'a Report, distributions: &[[Distribution; 2]]) -> Self {
        let roots = &report.single_shots;
        Self {
            id: "single-shots".into(),
            title: match report.frame.is_from_layer() {
                true => format!("Outside {}s", report.frame.noun()),
                false => "Single-shots".into(),
            },
            has_totals: true,
            ..Self::new(report, roots, distributions, SINGLE_SHOT_BYTES).with_unique_ids()
        }
    }

    fn new(
        report: &Report,
        roots: &'a [SectionReport],
        distributions: &[[Distribution; 2]],
        most_bytes: usize,
    ) -> Self {
        let nodes = nodes(roots);
        let row = |index: usize| {
            let (node, section) = (&nodes[index], nodes[index].section);
            let path = path_text(&node.path);
            let distributions = distributions.get(index).unwrap_or(NO_DISTRIBUTIONS);
            Row {
                id: if path.len() <= LONGEST_ID {
                    path
                } else {
                    format!("~{index}")
                },
                name: &section.name,
                depth: node.path.len() - 1,
                color: Some(section.color),
                queue: (section.kind == SectionKind::Gpu)
                    .then(|| section.queue.map_or(0, |it| it + 1)),
                notes: section_notes(report, section, node.parent.map(|it| nodes[it].section)),
                about: &section.about,
                cost: about_with_cost(section).split_off(section.about.len()),
                remark: section.lost.map(|cause| report.explain(cause)),
                whole_run: Figures::new(section, distributions),
                section: Some(section),
                ..Row::default()
            }
        };
        let items = nodes.iter().map(|node| {
            let total = |stats: Option<Stats>| stats.map(|stats| nanos(stats.total));
            Item {
                parent: node.parent,
                time: total(node.section.gpu).max(total(node.section.cpu)),
            }
        });
        let kept = longest_that_fit(items.collect(), most_bytes, |index| bytes_of(&row(index)));
        let placed = |&index: &usize| Row {
            parent: nodes[index]
                .parent
                .and_then(|it| kept.binary_search(&it).ok()),
            ..row(index)
        };
        Self {
            id: String::new(),
            title: String::new(),
            has_totals: report.frame.has_steps(),
            left_out: nodes.len() - kept.len(),
            rows: kept.iter().map(placed).collect(),
        }
    }

    /// One path has a row for each queue that it runs on.
    fn with_unique_ids(mut self) -> Self {
        let mut taken = HashSet::new();
        for row in &mut self.rows {
            while !taken.insert(row.id.clone()) {
                row.id.push('~');
            }
        }
        self
    }

    pub fn row_of(&self, section: &SectionReport) -> Option<&Row<'a>> {
        let is_it = |row: &&Row<'_>| row.section.is_some_and(|it| std::ptr::eq(it, section));
        self.rows.iter().find(is_it)
    }

    pub fn name_shaders(&mut self, all: &mut IndexSet<Arc<Shader>>) {
        for row in &mut self.rows {
            let subject = row.section.and_then(|it| it.subject.as_deref());
            row.details.shaders = ShaderList::new(subject.map_or(&[], |it| &it.shaders), all);
        }
    }
}

pub fn idle_id(cause: IdleCause) -> String {
    format!("idle/{}", cause.words())
}
