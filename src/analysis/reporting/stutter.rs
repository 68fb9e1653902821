//! The compiles and the hitches of a report.

use std::sync::Arc;
use std::time::Duration;

use super::overwrite;
use crate::analysis::compiles::Compiles;
use crate::analysis::history::HitchRecord;
use crate::report::{CompileTime, Hitch, PipelineReport, Side};

pub(crate) fn update_pipelines(out: &mut PipelineReport, compiles: &Compiles, now: u64) {
    let (total, total_time) = compiles.totals(now);
    let rates = compiles.rates(now);
    out.total = total;
    out.total_time = Duration::from_nanos(total_time);
    out.cache_hits = compiles.cache_hits;
    out.per_second = rates.per_second;
    out.ms_per_second = rates.ms_per_second;
    out.busy_percent = rates.busy_percent;
    write_compiles(&mut out.slowest, &compiles.slowest);
}

pub(super) fn write_hitch(out: &mut Hitch, hitch: &HitchRecord) {
    out.frame = hitch.frame;
    out.side = if hitch.rise.on_gpu {
        Side::Gpu
    } else {
        Side::Cpu
    };
    out.time = Duration::from_nanos(hitch.rise.time);
    out.median = Duration::from_nanos(hitch.rise.median);
    overwrite(&mut out.sections, &hitch.sections, |out, section| {
        overwrite(&mut out.path, &section.path, |out, name| {
            (**name).clone_into(out)
        });
        out.time = Duration::from_nanos(section.time);
        out.median = Duration::from_nanos(section.median);
    });
    write_compiles(&mut out.compiles, &hitch.compiles);
}

fn write_compiles(out: &mut Vec<CompileTime>, compiles: &[(Arc<str>, u64)]) {
    overwrite(out, compiles, |out, (name, time)| {
        (**name).clone_into(&mut out.name);
        out.time = Duration::from_nanos(*time);
    });
}
