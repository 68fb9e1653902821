//! The worst frames of a run, beside the usual times.

use std::fmt::{self, Write};
use std::time::Duration;

use foldhash::HashMap;
use unicode_width::UnicodeWidthStr;

use super::columns::PAGE_WIDTH;
use super::table::{TIME_WIDTH, write_line, write_row};
use super::{time_or_dash, tree};
use crate::report::{Report, SectionReport, Stats, WorstFrame};

/// A frame's tree shows the sections that took at least one part in this many of it.
const LEAST_PART: u32 = 20;

/// Lists them all, and gives the trees of the worst by interval and the worst by GPU time.
pub(super) fn write(out: &mut impl Write, report: &Report) -> fmt::Result {
    const TITLE: &str = "worst frames";
    let frames = &report.worst_frames;
    if frames.is_empty() {
        return Ok(());
    }
    let median = |stats: Option<Stats>| stats.map(|stats| stats.p50);
    let usual = (
        "  usual".to_owned(),
        [median(report.frame.interval), median(report.frame.gpu)],
    );
    let lines = frames
        .iter()
        .map(|worst| (format!("  {}", worst.frame), [worst.interval, worst.gpu]));
    out.write_char('\n')?;
    write_line(
        out,
        TITLE,
        TITLE.len(),
        [("frame", TIME_WIDTH), ("GPU", TIME_WIDTH)],
    )?;
    for (label, times) in lines.chain([usual]) {
        write_line(
            out,
            &label,
            TITLE.len(),
            times.map(|time| (time_or_dash(time), TIME_WIDTH)),
        )?;
    }

    let worst_by = |time: fn(&WorstFrame) -> Option<Duration>| {
        let worst = frames
            .iter()
            .rev()
            .filter(|it| time(it).is_some())
            .max_by_key(|it| time(it));
        worst.map(|worst| worst.frame)
    };
    let shown = [worst_by(|it| it.interval), worst_by(|it| it.gpu)];
    let mut frames = frames
        .iter()
        .filter(|worst| shown.contains(&Some(worst.frame)));
    frames.try_for_each(|worst| write_tree(out, report, worst))
}

fn write_tree(out: &mut impl Write, report: &Report, worst: &WorstFrame) -> fmt::Result {
    let least = [worst.gpu.or(worst.interval), worst.interval.or(worst.gpu)];
    let least = least.map(|time| time.unwrap_or_default() / LEAST_PART);
    let mut usual = Vec::new();
    let large = keep_large(&worst.sections, &report.sections, least, &mut usual);
    let rows = tree::rows(report, &large, PAGE_WIDTH - 4 * TIME_WIDTH);
    if rows.is_empty() {
        return Ok(());
    }
    let title = format!("frame {}", worst.frame);
    let label_width = rows
        .iter()
        .map(|row| row.label.width())
        .fold(title.len(), usize::max);
    out.write_char('\n')?;
    write_line(
        out,
        &title,
        label_width,
        ["GPU", "usual", "CPU", "usual"].map(|it| (it, TIME_WIDTH)),
    )?;
    for (row, usual) in rows.iter().zip(usual) {
        let (own, usual) = (
            row.section,
            usual.map_or([None; 2], |usual| [usual.gpu, usual.cpu]),
        );
        let times =
            [own.gpu, usual[0], own.cpu, usual[1]].map(|stats| stats.map(|stats| stats.p50));
        write_row(
            out,
            row,
            label_width,
            times.map(|time| (time_or_dash(time), TIME_WIDTH)),
        )?;
    }
    Ok(())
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
