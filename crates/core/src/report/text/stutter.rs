//! Pipeline compiles and hitches in words.

use std::fmt;

use super::columns::{listed, printable};
use super::parts::{Role, Text};
use crate::report::units::ShortTime;
use crate::report::{CompileTime, Growth, Hitch, PipelineReport, Side, is_a_wait};

const NAME_WIDTH: usize = 48;

pub(super) fn write_compiles(out: &mut Text, pipelines: &PipelineReport) {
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
    write!(
        out,
        "\n  last second: {:.0} started, {:.1} ms of compiling, {:.1}% busy",
        pipelines.per_second, pipelines.ms_per_second, pipelines.busy_percent
    );
    if !pipelines.slowest.is_empty() {
        out.wrap(
            Role::Plain,
            "  slowest:",
            "    ",
            compiles(&pipelines.slowest),
        );
    }
}

pub(super) fn write_hitches(out: &mut Text, hitches: &[Hitch]) {
    out.block(Role::Warning, "hitches, worst first:");
    for hitch in hitches {
        writeln!(out);
        write_hitch(out, hitch, "  ");
    }
}

fn write_hitch(out: &mut Text, hitch: &Hitch, indent: &str) {
    write!(out, "{indent}{}", hitch_headline(hitch));
    let lead = format!("{indent} ");
    out.wrap(Role::Plain, &lead, &format!("{lead} "), hitch_causes(hitch));
}

/// Which frame was slow, by how much, and on which side.
pub fn hitch_headline(hitch: &Hitch) -> String {
    let side = match hitch.side {
        Side::Cpu if is_a_wait(hitch) => "because of a wait",
        Side::Cpu => "on the CPU",
        Side::Gpu => "on the GPU",
    };
    format!(
        "frame {} took {} {side}, {} more than the usual {}",
        hitch.frame,
        ShortTime(hitch.time),
        ShortTime(hitch.time.saturating_sub(hitch.median)),
        ShortTime(hitch.median)
    )
}

/// Why, in phrases that make a sentence with spaces between them.
pub fn hitch_causes(hitch: &Hitch) -> Vec<String> {
    let mut causes = listed(hitch.sections.iter().map(growth));
    if causes.is_empty() {
        causes.push("no section explains it".to_owned());
    }
    if let (Some(last), [_, ..]) = (causes.last_mut(), &*hitch.compiles) {
        last.push(';');
        causes.push("compiling".to_owned());
        causes.extend(compiles(&hitch.compiles));
    }
    if hitch.frames > 1 {
        causes.insert(
            0,
            format!("the worst of {} slow frames in a row;", hitch.frames),
        );
    }
    causes
}

fn growth(growth: &Growth) -> String {
    format!(
        "{} rose from {} to {}",
        printable(&growth.path.join(" > "), NAME_WIDTH),
        ShortTime(growth.median),
        ShortTime(growth.time)
    )
}

fn compiles(compiles: &[CompileTime]) -> Vec<String> {
    listed(compiles.iter().map(|compile| {
        let name = printable(&compile.name, NAME_WIDTH);
        format!("{name} ({})", ShortTime(compile.time))
    }))
}

impl fmt::Display for Hitch {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = Text::default();
        write_hitch(&mut text, self, "");
        text.fmt(formatter)
    }
}
