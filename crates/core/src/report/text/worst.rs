//! The worst frames of a run, beside the usual times.

use std::time::Duration;

use foldhash::HashMap;

use super::columns::{TIME_WIDTH, time_or_dash};
use super::parts::Text;
use super::table::{Row, Table};
use super::tree;
use crate::report::{Report, SectionReport, Stats, WorstFrame};

/// A frame's tree shows the sections that took at least one part in this many of it.
const LEAST_PART: u32 = 20;

/// Lists them all, and gives the trees of the worst by interval and the worst by GPU time.
pub(super) fn write(out: &mut Text, report: &Report) {
    let frames = &report.worst_frames;
    if frames.is_empty() {
        return;
    }
    let median = |stats: Option<Stats>| stats.map(|stats| stats.p50);
    let usual = (
        "  usual".to_owned(),
        [median(report.frame.interval), median(report.frame.gpu)],
    );
    let lines = frames
        .iter()
        .map(|worst| (format!("  {}", worst.frame), [worst.interval, worst.gpu]));
    let noun = report.frame.noun();
    let mut table = Table::new(
        &format!("worst {noun}s"),
        [(noun, TIME_WIDTH), ("GPU", TIME_WIDTH)],
    );
    let row = |(label, times): (String, [_; 2])| Row::new(label, times.map(time_or_dash));
    table.rows.extend(lines.chain([usual]).map(row));
    table.write(out);

    let worst_by = |time: fn(&WorstFrame) -> Option<Duration>| {
        let worst = frames
            .iter()
            .rev()
            .filter(|it| time(it).is_some())
            .max_by_key(|it| time(it));
        worst.map(|worst| worst.frame)
    };
    let shown = [worst_by(|it| it.interval), worst_by(|it| it.gpu)];
    let frames = frames
        .iter()
        .filter(|worst| shown.contains(&Some(worst.frame)));
    frames.for_each(|worst| write_tree(out, report, worst));
}

fn write_tree(out: &mut Text, report: &Report, worst: &WorstFrame) {
    let least = [worst.gpu.or(worst.interval), worst.interval.or(worst.gpu)];
    let least = least.map(|time| time.unwrap_or_default() / LEAST_PART);
    let mut usual = Vec::new();
    let large = keep_large(&worst.sections, &report.sections, least, &mut usual);
    let columns = ["GPU", "usual", "CPU", "usual"].map(|title| (title, TIME_WIDTH));
    let mut table = Table::new(&format!("{} {}", report.frame.noun(), worst.frame), columns);
    let mut usual = usual.into_iter();
    table.label_room = out.width() - 4 * TIME_WIDTH;
    table.rows = tree::rows(report, &large, table.label_room, |own| {
        let usual = usual.next().flatten();
        let [gpu, cpu] = usual.map_or([None; 2], |usual| [usual.gpu, usual.cpu]);
        let cell = |stats: Option<Stats>| time_or_dash(stats.map(|stats| stats.p50)).into();
        [own.gpu, gpu, own.cpu, cpu].map(cell).into()
    });
    if !table.rows.is_empty() {
        table.write(out);
    }
}

/// The sections that took `least` on the GPU or on the CPU, and those above them. For each, parents
/// first, `usual` gets its match in the tree of the whole run.
fn keep_large<'a>(
    sections: &[SectionReport],
    whole_run: &'a [SectionReport],
    least: [Duration; 2],
    usual: &mut Vec<Option<&'a SectionReport>>,
) -> Vec<SectionReport> {
    let by_name: HashMap<_, _> = whole_run
        .iter()
        .map(|it| ((&*it.name, it.queue, it.kind), it))
        .collect();
    let mut kept = Vec::new();
    for section in sections {
        let found = by_name
            .get(&(&*section.name, section.queue, section.kind))
            .copied();
        usual.push(found);
        let children = keep_large(
            &section.children,
            found.map_or(&[], |it| &it.children),
            least,
            usual,
        );
        let reaches = |stats: Option<Stats>, least| stats.is_some_and(|stats| stats.last > least);
        if reaches(section.gpu, least[0]) || reaches(section.cpu, least[1]) || !children.is_empty()
        {
            let SectionReport {
                queue,
                kind,
                cpu,
                gpu,
                lost,
                ..
            } = *section;
            let name = section.name.clone();
            kept.push(SectionReport {
                name,
                queue,
                kind,
                cpu,
                gpu,
                lost,
                children,
                ..SectionReport::default()
            });
        } else {
            usual.pop();
        }
    }
    kept
}
