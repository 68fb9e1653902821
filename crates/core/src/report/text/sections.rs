//! The tables of sections and of single-shots.

use std::time::Duration;

use super::columns::{PAGE_WIDTH, QUEUE_NAME_WIDTH, TIME_WIDTH, printable, time_or_dash};
use super::parts::Text;
use super::table::{Cell, Row, Table};
use super::tree;
use crate::report::units::ShortTime;
use crate::report::{Report, SectionKind, SectionReport, Stats, outside_sections};

const BAR_WIDTH: usize = 5;
const SHARE_WIDTH: usize = BAR_WIDTH + 7;
const CALLS_WIDTH: usize = 6;

struct Column {
    title: &'static str,
    width: usize,
    /// The column is left out unless this is true of some section.
    needed_by: fn(&SectionReport) -> bool,
    cell: fn(&SectionReport) -> Cell,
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

const OF_FRAMES: [Column; 8] = [MEAN, MEDIAN, P95, MAX, SHARE, SELF, CPU, CALLS];
const OF_SINGLE_SHOTS: [Column; 8] = [MEAN, MEDIAN, MAX, TOTAL, SAMPLES, SELF, CPU, CALLS];

fn any(sections: &[SectionReport], holds: fn(&SectionReport) -> bool) -> bool {
    sections
        .iter()
        .any(|section| holds(section) || any(&section.children, holds))
}

/// Writes both tables, with their columns in line.
pub(super) fn write(out: &mut Text, report: &Report) {
    let rests = rests(report);
    let tables = [
        ("section", &report.sections, &OF_FRAMES, &rests[..]),
        ("single-shot", &report.single_shots, &OF_SINGLE_SHOTS, &[]),
    ]
    .map(|(title, roots, columns, rests)| {
        let has_rest = |column: &Column| {
            !rests.is_empty() && [MEAN.title, SHARE.title].contains(&column.title)
        };
        let needed = columns
            .iter()
            .filter(|column| any(roots, column.needed_by) || has_rest(column));
        (title, roots, needed.collect::<Vec<_>>(), rests)
    });
    let widths = tables
        .iter()
        .map(|(_, _, columns, _)| columns.iter().map(|column| column.width).sum());
    let room = PAGE_WIDTH - widths.max().unwrap_or(0);
    let tables = tables.map(|(title, roots, columns, rests)| {
        let mut table = Table::new(title, columns.iter().map(|it| (it.title, it.width)));
        let cells = |section: &SectionReport| columns.iter().map(|it| (it.cell)(section)).collect();
        table.rows = tree::rows(report, roots, room, cells);
        table.rows.extend(rests.iter().map(|rest| {
            let cells = columns.iter().map(|column| match column.title {
                title if title == MEAN.title => ShortTime(rest.time).to_string().into(),
                title if title == SHARE.title => share_cell(Some(rest.share)),
                _ => Cell::default(),
            });
            Row::new(printable(&rest.label, room), cells)
        }));
        table
    });
    let label_width = tables.iter().map(Table::widest_label).fold(0, usize::max);
    for mut table in tables.into_iter().filter(|table| !table.rows.is_empty()) {
        table.label_width = label_width;
        table.write(out);
    }
}

/// A queue's GPU time outside all its sections.
struct Rest {
    label: String,
    time: Duration,
    share: f64,
}

fn rests(report: &Report) -> Vec<Rest> {
    let main = (
        "(outside sections)".to_owned(),
        report.frame.gpu,
        report.frame.gpu_busy,
    );
    let added = report.queues.iter().map(|queue| {
        let label = format!("(outside, on {})", printable(&queue.name, QUEUE_NAME_WIDTH));
        (label, queue.gpu, queue.gpu_busy)
    });
    let rest = |(label, gpu, busy)| {
        outside_sections(gpu, busy).map(|(time, share)| Rest { label, time, share })
    };
    [main].into_iter().chain(added).filter_map(rest).collect()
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
        ..99.95 if calls.fract() != 0.0 => format!("{calls:.1}"),
        ..99_999.5 => format!("{calls:.0}"),
        ..9_999_500.0 => format!("{:.0}k", calls / 1e3),
        _ => ">9.9M".to_owned(),
    }
}
