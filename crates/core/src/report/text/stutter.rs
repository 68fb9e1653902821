//! Pipeline compiles and hitches in words.

use std::fmt::{self, Write};

use super::columns::{listed, printable, wrap};
use crate::report::units::ShortTime;
use crate::report::{CompileTime, Growth, Hitch, PipelineReport, Side, is_a_wait};

const NAME_WIDTH: usize = 48;

pub(super) fn write_compiles(out: &mut impl Write, pipelines: &PipelineReport) -> fmt::Result {
    let (total, time) = (pipelines.total, ShortTime(pipelines.total_time));
    write!(out, "\n\npipeline compiles: {total} in {time}")?;
    if pipelines.cache_hits > 0 {
        write!(out, ", {} from the cache", pipelines.cache_hits)?;
    }
    write!(
        out,
        "\n  last second: {:.0} started, {:.1} ms of compiling, {:.1}% busy",
        pipelines.per_second, pipelines.ms_per_second, pipelines.busy_percent
    )?;
    if !pipelines.slowest.is_empty() {
        out.write_char('\n')?;
        wrap(out, "  slowest:", "    ", compiles(&pipelines.slowest))?;
    }
    Ok(())
}

/// Writes by how much and on which side, and on the next line why.
pub(super) fn write_hitch(out: &mut impl Write, hitch: &Hitch, indent: &str) -> fmt::Result {
    let side = match hitch.side {
        Side::Cpu if is_a_wait(hitch) => "because of a wait",
        Side::Cpu => "on the CPU",
        Side::Gpu => "on the GPU",
    };
    write!(
        out,
        "{indent}frame {} took {} {side}, {} more than the usual {}",
        hitch.frame,
        ShortTime(hitch.time),
        ShortTime(hitch.time.saturating_sub(hitch.median)),
        ShortTime(hitch.median)
    )?;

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
    out.write_char('\n')?;
    let lead = format!("{indent} ");
    wrap(out, &lead, &format!("{lead} "), causes)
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
        write_hitch(formatter, self, "")
    }
}
