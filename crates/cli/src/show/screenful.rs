//! Cutting a report down to what fits a screen.

use std::cmp::Reverse;
use std::time::Duration;

use ash_profiler::{Report, SectionKind, SectionReport};
use ash_profiler_core::report::FEW_STEPS;
use ash_profiler_core::report::text::Text;

const LINES: usize = 50;
/// The tree keeps this many rows, however long the rest is, but for two for each counted kernel.
const LEAST_ROWS: usize = 14;
const SINGLE_SHOT_ROWS: usize = 8;
const HITCHES: usize = 3;
const KERNELS: usize = 3;
/// The kinds of steps that get a line, and those of them that get a table.
const KINDS: usize = 6;
const KINDS_WITH_TABLES: usize = 3;
/// A kind with a table takes at least one part in this many of the time.
const LEAST_PART_OF_KIND: u32 = 50;

/// Gives a phrase for each thing that it leaves out.
pub fn fit(report: &mut Report, width: Option<usize>) -> Vec<String> {
    let lines = |report: &Report| Text::of_report(report, width).to_string().lines().count();
    let mut left_out = Vec::new();
    let mut say =
        |count: usize, what: &str| left_out.extend((count > 0).then(|| format!("{count} {what}")));
    let has_kinds = report.frames >= FEW_STEPS && !report.step_kinds.is_empty();
    let rows = count(&report.sections) + count(&report.single_shots);
    let fits = |report: &Report| rows < LINES && lines(report) <= LINES;

    // Under the layer the hitches say more.
    if !report.frame.is_from_layer() && !fits(report) {
        report
            .worst_frames
            .iter_mut()
            .for_each(|frame| frame.sections.clear());
    }
    if report.frame.is_from_layer() || !fits(report) {
        let worst = std::mem::take(&mut report.worst_frames).len();
        say(
            if report.frame.has_steps() { 0 } else { worst },
            "worst frames",
        );
    }
    if fits(report) {
        return left_out;
    }
    say(
        report
            .hitches
            .drain(HITCHES.min(report.hitches.len())..)
            .count(),
        "lesser hitches",
    );
    let kernels = &mut report.shaders;
    say(
        kernels.drain(KERNELS.min(kernels.len())..).count(),
        "counted kernels",
    );
    let kinds = &mut report.step_kinds;
    say(
        kinds.drain(KINDS.min(kinds.len())..).count(),
        "kinds of steps",
    );
    let mut cut = 0;
    report.single_shots = costliest(&mut report.single_shots, SINGLE_SHOT_ROWS, &mut cut);

    let least = report
        .frame
        .interval
        .map(|all| all.total / LEAST_PART_OF_KIND);
    let large = (report.step_kinds.iter()).filter(|kind| kind.interval.map(|it| it.total) >= least);
    let tables = if has_kinds {
        large.count().clamp(1, KINDS_WITH_TABLES)
    } else {
        1
    };
    let mut whole = Vec::from_iter(trees(report, has_kinds).map(std::mem::take));
    let lines_without = lines(report);
    let mut cut_to = |report: &mut Report, rows: usize| {
        let mut cut = 0;
        for (index, (tree, whole)) in trees(report, has_kinds).zip(&mut whole).enumerate() {
            *tree = costliest(
                whole,
                if index < tables { rows / tables } else { 0 },
                &mut cut,
            );
        }
        cut
    };
    // Rows can take several lines.
    let least_rows = LEAST_ROWS - 2 * report.shaders.len();
    let tries = Vec::from_iter(least_rows + 1..=LINES.saturating_sub(lines_without));
    let more = tries.partition_point(|&rows| {
        cut_to(report, rows);
        lines(report) <= LINES
    });
    cut += cut_to(report, least_rows + more);
    say(cut, "cheaper rows");
    left_out
}

/// Those that the text has tables of.
fn trees(report: &mut Report, has_kinds: bool) -> impl Iterator<Item = &mut Vec<SectionReport>> {
    let of_kinds = report.step_kinds.iter_mut().map(|kind| &mut kind.sections);
    of_kinds
        .filter(move |_| has_kinds)
        .chain((!has_kinds).then_some(&mut report.sections))
}

fn count(sections: &[SectionReport]) -> usize {
    sections.iter().map(|it| 1 + count(&it.children)).sum()
}

/// Copies up to `rows` sections, and adds the number of the others to `cut`.
fn costliest(roots: &mut [SectionReport], rows: usize, cut: &mut usize) -> Vec<SectionReport> {
    /// A section ranks as high as all below it, and before them.
    fn rank(
        sections: &[SectionReport],
        depth: usize,
        all: &mut Vec<(Reverse<Duration>, usize, usize)>,
    ) -> Duration {
        let mut most = Duration::ZERO;
        for section in sections {
            let place = all.len();
            all.push((Reverse(Duration::ZERO), depth, place));
            let own = section
                .gpu
                .or(section.cpu)
                .map_or(Duration::ZERO, |it| it.total);
            let cost = own.max(rank(&section.children, depth + 1, all));
            // Waits are few, and under the layer they take no row.
            all[place].0 = Reverse(if section.kind == SectionKind::Wait && depth == 0 {
                Duration::MAX
            } else {
                cost
            });
            most = most.max(cost);
        }
        most
    }
    fn keep(
        all: &mut [SectionReport],
        is_kept: &mut impl Iterator<Item = bool>,
    ) -> Vec<SectionReport> {
        let (mut sections, mut rest) = (Vec::new(), SectionReport::default());
        let before = all.len();
        for section in all {
            let stays = is_kept.next() == Some(true);
            // They are set aside, so that the copy takes only those that stay.
            let mut children = std::mem::take(&mut section.children);
            let kept = keep(&mut children, is_kept);
            if stays {
                let mut copy = section.clone();
                copy.children = kept;
                sections.push(copy);
            } else if section.queue.is_none() {
                rest.share = section
                    .share
                    .into_iter()
                    .chain(rest.share)
                    .reduce(|one, other| one + other);
            }
            section.children = children;
        }
        if (1..before).contains(&sections.len()) {
            (rest.name, rest.frequency) = (format!("… {} more", before - sections.len()), 1.0);
            rest.queue = sections[0].queue;
            sections.push(rest);
        }
        sections
    }
    let mut all = Vec::new();
    rank(roots, 0, &mut all);
    all.sort_unstable();
    let mut is_kept = vec![false; all.len()];
    all.iter()
        .take(rows)
        .for_each(|&(.., place)| is_kept[place] = true);
    *cut += all.len().saturating_sub(rows);
    keep(roots, &mut is_kept.into_iter())
}
