//! The tables of sections, of kinds of steps, and of single-shots.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::time::Duration;

use super::columns::{QUEUE_NAME_WIDTH, TIME_WIDTH, listed, per_second, printable, time_or_dash};
use super::parts::{Role, Text};
use super::table::{Cell, Row, Table};
use super::tree;
use crate::report::units::ShortTime;
use crate::report::{
    FEW_STEPS, Report, SectionKind, SectionReport, Stats, StepKind, outside_sections,
};

const BAR_WIDTH: usize = 5;
const SHARE_WIDTH: usize = BAR_WIDTH + 7;
const CALLS_WIDTH: usize = 6;

/// One figure of each section.
pub struct Column {
    /// What stands above it.
    pub title: &'static str,
    /// With the space before it.
    pub width: usize,
    /// The column is left out unless this is true of some section.
    needed_by: fn(&SectionReport) -> bool,
    cell: fn(&SectionReport) -> Cell,
}

impl Column {
    /// Those of the table of a report's sections or, without frames, of its single-shots.
    pub fn all_for(report: &Report, roots: &[SectionReport]) -> Vec<&'static Self> {
        let all: &[Self] = match report.frames {
            0 => &OF_SINGLE_SHOTS,
            _ if report.frame.has_steps() => &OF_STEPS,
            _ => &OF_FRAMES,
        };
        Vec::from_iter(all.iter().filter(|it| any(roots, it.needed_by)))
    }

    /// What it has for this section.
    pub fn text(&self, section: &SectionReport) -> String {
        let cell = (self.cell)(section);
        cell.bar + &cell.text
    }
}

const fn gpu_column(title: &'static str, cell: fn(&SectionReport) -> Cell) -> Column {
    // A time that is lost still gets its dash.
    Column {
        title,
        width: TIME_WIDTH,
        needed_by: |it| it.kind == SectionKind::Gpu,
        cell,
    }
}

fn gpu(section: &SectionReport, pick: fn(Stats) -> Duration) -> Cell {
    time_or_dash(section.gpu.map(pick)).into()
}

const MEAN: Column = gpu_column("GPU mean", |it| gpu(it, |stats| stats.mean));
const MEDIAN: Column = gpu_column("median", |it| gpu(it, |stats| stats.p50));
const P95: Column = gpu_column("p95", |it| gpu(it, |stats| stats.p95));
const MAX: Column = gpu_column("max", |it| gpu(it, |stats| stats.max));
const TOTAL: Column = gpu_column("total", |it| gpu(it, |stats| stats.total));
const SHARE: Column = Column {
    width: SHARE_WIDTH,
    ..gpu_column("share", |it| share_cell(it.share))
};
const SAMPLES: Column = Column {
    title: "samples",
    width: SHARE_WIDTH,
    needed_by: |_| true,
    cell: |it| {
        it.gpu
            .or(it.cpu)
            .map_or(0, |stats| stats.samples)
            .to_string()
            .into()
    },
};
const SELF: Column = Column {
    needed_by: |it| it.kind == SectionKind::Gpu && !it.children.is_empty(),
    ..gpu_column("self", |it| time_or_dash(it.gpu_self).into())
};
const CPU: Column = Column {
    title: "CPU mean",
    width: TIME_WIDTH,
    needed_by: |it| it.cpu.is_some(),
    cell: |it| time_or_dash(it.cpu.map(|stats| stats.mean)).into(),
};
const CALLS: Column = Column {
    title: "calls",
    width: CALLS_WIDTH,
    needed_by: |it| it.calls > 1.0,
    cell: |it| calls_cell(it.calls).into(),
};

const ALL_CALLS: Column = Column {
    title: "calls",
    width: CALLS_WIDTH + 1,
    needed_by: |_| true,
    cell: |it| calls_cell(it.all_calls().unwrap_or(0.0)).into(),
};
const ONE_CALL: Column = gpu_column("a call", |it| {
    time_or_dash(it.gpu.map(|gpu| gpu.mean.div_f64(it.calls.max(1.0)))).into()
});

const OF_STEPS: [Column; 4] = [ALL_CALLS, TOTAL, ONE_CALL, SHARE];
const OF_FRAMES: [Column; 8] = [MEAN, MEDIAN, P95, MAX, SHARE, SELF, CPU, CALLS];
const OF_SINGLE_SHOTS: [Column; 8] = [MEAN, MEDIAN, MAX, TOTAL, SAMPLES, SELF, CPU, CALLS];

fn any(sections: &[SectionReport], holds: fn(&SectionReport) -> bool) -> bool {
    sections
        .iter()
        .any(|section| holds(section) || any(&section.children, holds))
}

/// One table before it is laid out.
struct Plan<'a> {
    /// A line above it.
    heading: Option<String>,
    title: &'static str,
    roots: Cow<'a, [SectionReport]>,
    columns: Vec<&'static Column>,
    rests: Vec<Rest>,
}

impl<'a> Plan<'a> {
    fn new(
        report: &Report,
        title: &'static str,
        roots: &'a [SectionReport],
        columns: &'static [Column],
        rests: Vec<Rest>,
    ) -> Self {
        let mut roots = Cow::Borrowed(roots);
        // The layer's waits have a line of their own, as they would be rows of dashes.
        if report.frame.is_from_layer() {
            roots.to_mut().retain(|it| it.kind != SectionKind::Wait);
        }
        if report.frame.has_steps() {
            sort_by_total(roots.to_mut());
        }
        let has_rest = |column: &Column| rests.iter().any(|rest| rest.cell(column).is_some());
        let columns = columns
            .iter()
            .filter(|it| any(&roots, it.needed_by) || has_rest(it))
            .collect();
        Self {
            heading: None,
            title,
            roots,
            columns,
            rests,
        }
    }

    fn table(&self, report: &Report, room: usize) -> Table {
        let columns = &self.columns;
        let mut table = Table::new(self.title, columns.iter().map(|it| (it.title, it.width)));
        let cells = |section: &SectionReport| columns.iter().map(|it| (it.cell)(section)).collect();
        table.label_room = room;
        table.rows = tree::rows(report, &self.roots, room, cells);
        table.rows.extend(self.rests.iter().map(|rest| {
            let cells = columns.iter().map(|it| rest.cell(it).unwrap_or_default());
            Row::new(printable(&rest.label, room), cells)
        }));
        table
    }
}

/// Writes all the tables, with their columns in line.
pub(super) fn write(out: &mut Text, report: &Report) {
    let (frame, rests) = (&report.frame, rests(report));
    let mut plans = Vec::new();
    if !frame.has_steps() {
        plans.push(Plan::new(
            report,
            "section",
            &report.sections,
            &OF_FRAMES,
            rests,
        ));
    } else if report.frames < FEW_STEPS || report.step_kinds.is_empty() {
        plans.push(Plan::new(
            report,
            "kernel",
            &report.sections,
            &OF_STEPS,
            rests,
        ));
    } else {
        plans.extend(report.step_kinds.iter().map(|kind| Plan {
            heading: Some(describe_kind(kind)),
            ..Plan::new(report, "kernel", &kind.sections, &OF_STEPS, Vec::new())
        }));
        plans.push(Plan::new(report, "all steps", &[], &OF_STEPS, rests));
    }
    let title = match frame.is_from_layer() {
        true if frame.has_steps() => "outside steps",
        true => "outside frames",
        false => "single-shot",
    };
    plans.push(Plan::new(
        report,
        title,
        &report.single_shots,
        &OF_SINGLE_SHOTS,
        Vec::new(),
    ));

    let widths = plans
        .iter()
        .map(|plan| plan.columns.iter().map(|it| it.width).sum());
    let room = out.width() - widths.max().unwrap_or(0);
    let tables = Vec::from_iter(plans.iter().map(|plan| plan.table(report, room)));
    let label_width = tables.iter().map(Table::widest_label).fold(0, usize::max);
    for (index, (plan, mut table)) in plans.iter().zip(tables).enumerate() {
        table.label_width = label_width;
        match &plan.heading {
            Some(heading) => out.block(Role::Title, heading),
            None if !table.rows.is_empty() => writeln!(out),
            None => {}
        }
        if !table.rows.is_empty() {
            table.write_lines(out);
        }
        if index + 2 == plans.len() && frame.is_from_layer() {
            write_waits(out, report);
        }
    }
}

fn sort_by_total(siblings: &mut [SectionReport]) {
    siblings.sort_by_key(|it| Reverse(it.gpu.map(|gpu| gpu.total)));
    siblings
        .iter_mut()
        .for_each(|it| sort_by_total(&mut it.children));
}

/// Which steps are of this kind, and their totals.
pub fn describe_kind(kind: &StepKind) -> String {
    let mut line = match kind.steps {
        1 => format!("step {}", kind.first),
        steps => format!("{steps} steps like step {}", kind.first),
    };
    if let Some(interval) = kind.interval {
        line += &format!(": {}", ShortTime(interval.total));
        if (interval.samples as u64) < kind.steps {
            line += &format!(" in {} of them", interval.samples);
        }
        if kind.steps > 1 {
            let (each, rate) = (ShortTime(interval.mean), per_second(interval.mean));
            line += &format!(", {each} each, {rate} a second");
        }
    }
    let is_sampled = kind.sections.iter().any(|it| it.untimed > 0);
    line + &match (kind.gpu, kind.interval) {
        (Some(gpu), Some(interval)) if is_sampled => {
            let total = ShortTime(gpu.total.min(interval.total));
            format!("; about {total} of GPU work, with {} timed", gpu.samples)
        }
        (Some(gpu), _) => format!("; {} of GPU work", ShortTime(gpu.total)),
        (None, _) if is_sampled => "; not timed".to_owned(),
        (None, _) => String::new(),
    }
}

fn write_waits(out: &mut Text, report: &Report) {
    let (frame, waits) = (&report.frame, report.sections.iter());
    let phrases = listed(
        waits
            .filter(|it| it.kind == SectionKind::Wait)
            .filter_map(|wait| {
                let (total, name) = (wait.cpu?.total, printable(&wait.name, 40));
                let time = if frame.has_steps() {
                    total
                } else {
                    total.div_f64(report.frames.max(1) as f64)
                };
                Some(format!("{name} {}", ShortTime(time)))
            }),
    );
    if !phrases.is_empty() {
        let lead = if frame.has_steps() {
            "CPU waits, in all:"
        } else {
            "CPU waits, in a frame:"
        };
        out.wrap(Role::Faint, lead, "  ", phrases);
    }
}

/// Time of the GPU's that is in no section.
struct Rest {
    label: String,
    mean: Duration,
    total: Duration,
    /// Idle time is no part of the GPU's time.
    share: Option<f64>,
}

impl Rest {
    fn cell(&self, column: &Column) -> Option<Cell> {
        match column.title {
            title if title == MEAN.title => Some(ShortTime(self.mean).to_string().into()),
            title if title == TOTAL.title => Some(ShortTime(self.total).to_string().into()),
            title if title == SHARE.title => self.share.map(|share| share_cell(Some(share))),
            _ => None,
        }
    }
}

fn rests(report: &Report) -> Vec<Rest> {
    let frame = &report.frame;
    let main = ("(outside sections)".to_owned(), frame.gpu, frame.gpu_busy);
    let added = report.queues.iter().map(|queue| {
        let label = format!("(outside, on {})", printable(&queue.name, QUEUE_NAME_WIDTH));
        (label, queue.gpu, queue.gpu_busy)
    });
    let outside = |(label, gpu, busy): (String, Option<Stats>, _)| {
        let (mean, share) = outside_sections(gpu, busy)?;
        let total = gpu?.total.mul_f64(share);
        (share >= 0.005 || !frame.is_from_layer()).then_some(Rest {
            label,
            mean,
            total,
            share: Some(share),
        })
    };
    let least = frame.interval.map_or(Duration::ZERO, |it| it.mean / 200);
    let idle = report
        .idle
        .iter()
        .filter(|it| it.time.mean >= least)
        .map(|idle| Rest {
            label: format!("(idle: {})", idle.cause.words()),
            mean: idle.time.mean,
            total: idle.time.total,
            share: None,
        });
    [main]
        .into_iter()
        .chain(added)
        .filter_map(outside)
        .chain(idle)
        .collect()
}

fn share_cell(share: Option<f64>) -> Cell {
    const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
    let Some(share) = share else {
        return "-".into();
    };
    let eighths = (share.min(1.0) * (BAR_WIDTH * 8) as f64).round() as usize;
    let bar = "█".repeat(eighths / 8) + EIGHTHS[eighths % 8];
    let percent = match share * 100.0 {
        percent if percent >= 999.5 => ">999%".to_owned(),
        percent if percent > 0.0 && percent < 1.0 => "<1%".to_owned(),
        percent => format!("{percent:.0}%"),
    };
    Cell {
        bar: format!("{bar:BAR_WIDTH$}"),
        text: format!("{percent:>5}"),
    }
}

fn calls_cell(calls: f64) -> String {
    match calls {
        0.0 => "-".to_owned(),
        ..99.95 if calls.fract() != 0.0 => format!("{calls:.1}"),
        ..99_999.5 => format!("{calls:.0}"),
        ..9_999_500.0 => format!("{:.0}k", calls / 1e3),
        _ => ">9.9M".to_owned(),
    }
}
