//! Pipeline compiles and hitches in words.

use std::fmt;
use std::time::Duration;

use super::columns::{in_words, listed, printable};
use super::memory::allocations_phrase;
use super::parts::{Role, Text};
use crate::report::units::ShortTime;
use crate::report::{CompileTime, Growth, Hitch, HitchCause, Report, Side};

const NAME_WIDTH: usize = 48;

pub(super) fn write(out: &mut Text, report: &Report) {
    if report.pipelines.total > 0 {
        write_compiles(out, report);
    }
    if !report.hitches.is_empty() {
        out.block(Role::Warning, "hitches, worst first:");
    }
    for hitch in &report.hitches {
        writeln!(out);
        write_hitch(out, hitch, report.frame.noun(), "  ");
    }
    if let Some(line) = pacing_line(report) {
        writeln!(out);
        out.wrap(Role::Warning, "uneven pacing:", "  ", line.split(' '));
    }
}

/// What is uneven, if the pacing is.
pub fn pacing_line(report: &Report) -> Option<String> {
    let (pacing, noun) = (report.pacing?, report.frame.noun());
    let side = if pacing.side == Side::Gpu {
        " on the GPU"
    } else {
        ""
    };
    let (long, short) = (ShortTime(pacing.long), ShortTime(pacing.short));
    Some(format!(
        "one {noun} in {} takes {long}{side}, and the others {short}.",
        pacing.period
    ))
}

fn write_compiles(out: &mut Text, report: &Report) {
    let pipelines = &report.pipelines;
    let (total, time) = (pipelines.total, ShortTime(pipelines.total_time));
    out.block(
        Role::Title,
        format_args!("pipeline compiles: {total} in {time}"),
    );
    if pipelines.cache_hits > 0 {
        out.push(
            Role::Title,
            format_args!(", {} from the cache", pipelines.cache_hits),
        );
    }
    if !report.frame.is_from_layer() {
        write!(
            out,
            "\n  last second: {:.0} started, {:.1} ms of compiling, {:.1}% busy",
            pipelines.per_second, pipelines.ms_per_second, pipelines.busy_percent
        );
    }
    if !pipelines.slowest.is_empty() {
        out.wrap(
            Role::Plain,
            "  slowest:",
            "    ",
            compiles(&pipelines.slowest),
        );
    }
}

fn write_hitch(out: &mut Text, hitch: &Hitch, noun: &str, indent: &str) {
    write!(out, "{indent}{}", hitch_headline(hitch, noun));
    let lead = format!("{indent} ");
    out.wrap(
        Role::Plain,
        &lead,
        &format!("{lead} "),
        hitch_causes(hitch, noun),
    );
}

/// Which frame was slow, by how much, and why. `noun` is what the report calls a frame.
pub fn hitch_headline(hitch: &Hitch, noun: &str) -> String {
    let cause = match hitch.cause {
        HitchCause::Gpu => " on the GPU",
        HitchCause::Compiles => " because of compiles",
        HitchCause::Cpu => " on the CPU",
        HitchCause::Wait => " because of a wait",
        HitchCause::Unknown => "",
    };
    format!(
        "{noun} {} took {}{cause}, {} more than the usual {}",
        hitch.frame,
        ShortTime(hitch.time),
        ShortTime(hitch.time.saturating_sub(hitch.median)),
        ShortTime(hitch.median)
    )
}

/// The evidence, in phrases that make a sentence with spaces between them.
pub fn hitch_causes(hitch: &Hitch, noun: &str) -> Vec<String> {
    let one = |phrase: String| vec![phrase];
    let in_a_row =
        (hitch.frames > 1).then(|| format!("the worst of {} slow {noun}s in a row", hitch.frames));
    let mut sections = listed(hitch.sections.iter().map(growth));
    let rise = hitch.time.saturating_sub(hitch.median);
    if sections.is_empty() && hitch.allocations.is_none_or(|it| it.time < rise / 2) {
        sections.extend(match (hitch.cause, hitch.cpu_work) {
            (HitchCause::Wait, Some(_)) => {
                Some("the program slept, was blocked or was kept from running".into())
            }
            (HitchCause::Compiles, _) | (HitchCause::Cpu, Some(_)) => None,
            _ => Some("no section explains it".into()),
        });
    }
    let mut compiling = compiles(&hitch.compiles);
    if !compiling.is_empty() {
        compiling.insert(0, "compiling".to_owned());
    }
    let mut parts = vec![Vec::from_iter(in_a_row), sections, compiling];
    if hitch.cause == HitchCause::Compiles {
        parts.swap(1, 2);
    }
    parts.extend(hitch.allocations.map(|it| one(allocations_phrase(it))));
    let is_large = |idle: &Duration| *idle > hitch.time / 5;
    let idle = hitch.gpu_idle.filter(is_large).map(ShortTime);
    parts.extend(idle.map(|idle| one(format!("the GPU was idle for {idle}"))));
    let work = hitch
        .cpu_work
        .filter(|_| idle.is_some() || hitch.side == Side::Cpu);
    parts.extend(work.map(|work| one(format!("the CPU worked for {}", ShortTime(work)))));

    parts.retain(|part| !part.is_empty());
    for last in parts
        .iter_mut()
        .rev()
        .skip(1)
        .filter_map(|part| part.last_mut())
    {
        last.push(';');
    }
    parts.concat()
}

fn growth(growth: &Growth) -> String {
    // A long path keeps its last names, as those say the most.
    let tails = (0..growth.path.len()).map(|first| growth.path[first..].join(" > "));
    let tail = { tails }.find(|tail| tail.chars().count() <= NAME_WIDTH);
    let path = in_words(&tail.or(growth.path.last().cloned()).unwrap_or_default());
    let time = ShortTime(growth.time);
    match growth.median {
        Duration::ZERO => format!("{path}, which doesn't usually run, took {time}"),
        usual => format!("{path} rose from {} to {time}", ShortTime(usual)),
    }
}

fn compiles(compiles: &[CompileTime]) -> Vec<String> {
    let cut = |compile: &CompileTime| printable(&compile.name, NAME_WIDTH);
    listed(compiles.iter().map(|compile| {
        let mut name = cut(compile);
        if (compiles.iter()).any(|other| other.name != compile.name && cut(other) == name) {
            name = printable(&compile.name, usize::MAX);
        }
        format!("{name} ({})", ShortTime(compile.time))
    }))
}

impl fmt::Display for Hitch {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = Text::default();
        write_hitch(&mut text, self, "frame", "");
        text.fmt(formatter)
    }
}
