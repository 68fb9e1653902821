//! Reads a report's JSON back, as any release wrote it.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use ash_profiler::{
    Bound, CompileTime, DeviceInfo, ExperimentReport, FrameStats, Growth, Hitch, LossCause,
    PipelineReport, PipelineStatistics, ProfilerState, QueueReport, Ratio, Report, SectionKind,
    SectionReport, Side, Stats, VariantReport, Verdict, WorstFrame,
};
use ash_profiler_core::analysis::bound;
use ash_profiler_core::report::loss;

use super::json_object::Object;
use crate::terminal;

/// Windows tools put it before UTF-8.
pub const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
const FORMAT: u64 = 1;
/// The deepest tree that a profiler can be set to record.
const MAX_DEPTH: usize = 1024;

/// A struct literal for a `#[non_exhaustive]` struct.
macro_rules! build {
    ($type:ty { $($field:ident: $value:expr,)* }) => {{
        let mut built = <$type>::default();
        $(built.$field = $value;)*
        built
    }};
}

pub fn parse(bytes: &[u8]) -> Result<Report> {
    let bytes = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes);
    let json: Object<'_> = serde_json::from_slice(bytes).context("it is not a report's JSON")?;
    let format: u64 = json.get("format").context("it is JSON, but not a report")?;
    ensure!(
        format == FORMAT,
        "the report is in format {format}, and this version reads format {FORMAT}; update \
         ash-profiler"
    );
    let queues = json.list("queues", queue)?;
    let roots = |key| tree(&json.get::<Vec<_>>(key)?, &queues, 1);
    let mut lost = Vec::new();
    let counts: Object<'_> = json.get("lost")?;
    for name in counts.0.keys() {
        match (loss_cause_named(name), counts.get(name)?) {
            (_, 0) => {}
            (Some(cause), count) => lost.push(loss(cause, count)),
            (None, count) => terminal::warn(format_args!(
                "the report has {count} losses of a kind that this version doesn't know: {name:?}"
            )),
        }
    }
    lost.sort_by_key(|loss| loss.cause as usize);

    let device = json.get_or_default::<Object<'_>>("device")?;
    let worst_frame = |json: &Object<'_>| {
        Ok(build!(WorstFrame {
            frame: json.get("frame")?,
            interval: json.optional_time("interval_ns")?,
            gpu: json.optional_time("gpu_ns")?,
            sections: tree(&json.get::<Vec<_>>("sections")?, &queues, 1)?,
        }))
    };

    let mut report = build!(Report {
        whole_run: json.get_or_default("whole_run")?,
        device: build!(DeviceInfo {
            name: device.get_or_default("name")?,
            driver: device.get_or_default("driver")?,
        }),
        notes: json.get_or_default("notes")?,
        worst_frames: json.list("worst_frames", worst_frame)?,
        state: match json.get::<Option<&str>>("state")? {
            Some("disabled") => ProfilerState::Disabled,
            Some("compiled_out") => ProfilerState::CompiledOut,
            _ => ProfilerState::Enabled,
        },
        frames: json.get("frames")?,
        frame: frame(&json.get("frame")?)?,
        sections: roots("sections")?,
        single_shots: roots("single_shots")?,
        experiments: json.list("experiments", experiment)?,
        pipelines: pipelines(&json.get("pipelines")?)?,
        hitches: json.list("hitches", hitch)?,
        lost: lost,
        queues: queues,
    });
    if !json.0.contains_key("whole_run") {
        complete_0_1_0(&mut report);
    }
    Ok(report)
}

/// Works out the verdict and the shares, which 0.1.0 didn't save.
fn complete_0_1_0(report: &mut Report) {
    fn add_shares(siblings: &mut [SectionReport], queues: &[Option<Stats>]) {
        for section in siblings {
            let queue = queues[section.queue.map_or(0, |added| added + 1)];
            let share = section.gpu.zip(queue).filter(|_| section.frequency > 0.0);
            let share =
                share.map(|(own, all)| own.mean.div_duration_f64(all.mean) * section.frequency);
            section.share = share.filter(|share| share.is_finite());
            add_shares(&mut section.children, queues);
        }
    }
    let added = report.queues.iter().map(|queue| queue.gpu);
    let queues = Vec::from_iter([report.frame.gpu].into_iter().chain(added));
    add_shares(&mut report.sections, &queues);

    let frame = &mut report.frame;
    let all = queues.iter().chain([&frame.cpu, &frame.interval]).flatten();
    let frames = all.map(|stats| stats.samples).fold(1, usize::max);
    let work = |gpu: &Stats| gpu.mean.mul_f64(gpu.samples as f64 / frames as f64);
    frame.gpu_work = queues.iter().flatten().map(work).max();
    frame.bound = bound(frame);
}

fn loss_cause_named(name: &str) -> Option<LossCause> {
    LossCause::ALL
        .iter()
        .copied()
        .find(|cause| cause.name() == name)
}

fn frame(json: &Object<'_>) -> Result<FrameStats> {
    Ok(build!(FrameStats {
        cpu: stats(json, "cpu")?,
        interval: stats(json, "interval")?,
        gpu: stats(json, "gpu")?,
        gpu_busy: stats(json, "gpu_busy")?,
        bound: match json.get_or_default("bound")? {
            "gpu" => Bound::Gpu,
            "cpu" => Bound::Cpu,
            "neither" => Bound::Neither,
            _ => Bound::Unknown,
        },
        gpu_work: json.optional_time("gpu_work_ns")?,
        cpu_work: json.optional_time("cpu_work_ns")?,
    }))
}

fn queue(json: &Object<'_>) -> Result<QueueReport> {
    Ok(build!(QueueReport {
        name: json.get("name")?,
        gpu: stats(json, "gpu")?,
        gpu_busy: stats(json, "gpu_busy")?,
    }))
}

fn tree(
    siblings: &[Object<'_>],
    queues: &[QueueReport],
    depth: usize,
) -> Result<Vec<SectionReport>> {
    let mut sections = Vec::new();
    for json in siblings {
        ensure!(
            depth <= MAX_DEPTH,
            "its tree is over {MAX_DEPTH} levels deep"
        );
        let children = tree(&json.get::<Vec<_>>("children")?, queues, depth + 1)?;
        sections.push(section(json, queues, children)?);
    }
    Ok(sections)
}

fn section(
    json: &Object<'_>,
    queues: &[QueueReport],
    children: Vec<SectionReport>,
) -> Result<SectionReport> {
    let queue: Option<String> = json.get("queue")?;
    let (gpu, lost) = (stats(json, "gpu")?, json.get::<Option<&str>>("lost")?);
    let statistics = |json: Object<'_>| {
        anyhow::Ok(build!(PipelineStatistics {
            vertex_invocations: json.get("vertex_invocations")?,
            fragment_invocations: json.get("fragment_invocations")?,
            compute_invocations: json.get("compute_invocations")?,
        }))
    };
    Ok(build!(SectionReport {
        kind: match json.get("kind")? {
            Some("wait") => SectionKind::Wait,
            Some("cpu") => SectionKind::Cpu,
            None if gpu.is_none() && lost.is_none() => SectionKind::Cpu,
            _ => SectionKind::Gpu,
        },
        share: json.get("share")?,
        facts: json.get_or_default("facts")?,
        bytes_per_second: json.get("bytes_per_second")?,
        items_per_second: json.get("items_per_second")?,
        statistics: json
            .get::<Option<_>>("statistics")?
            .map(statistics)
            .transpose()?,
        name: json.get("name")?,
        color: json.get("color")?,
        queue: queue.and_then(|name| queues.iter().position(|queue| queue.name == name)),
        calls: json.get("calls")?,
        frequency: json.get("frequency")?,
        age: json.time("age_ns")?,
        cpu: stats(json, "cpu")?,
        gpu: gpu,
        gpu_self: json.optional_time("gpu_self_ns")?,
        lost: lost.and_then(loss_cause_named),
        children: children,
    }))
}

fn experiment(json: &Object<'_>) -> Result<ExperimentReport> {
    Ok(build!(ExperimentReport {
        name: json.get("name")?,
        margin: json.get("margin")?,
        decided: json.get("decided")?,
        variants: json.list("variants", variant)?,
    }))
}

fn variant(json: &Object<'_>) -> Result<VariantReport> {
    let ratio = |json: Object<'_>| {
        anyhow::Ok(build!(Ratio {
            value: json.get("value")?,
            low: json.get("low")?,
            high: json.get("high")?,
        }))
    };
    Ok(build!(VariantReport {
        name: json.get("name")?,
        gpu: stats(json, "gpu")?,
        ratio: json.get::<Option<_>>("ratio")?.map(ratio).transpose()?,
        verdict: match json.get("verdict")? {
            "faster" => Verdict::Faster,
            "slower" => Verdict::Slower,
            "same" => Verdict::Same,
            _ => Verdict::Undecided,
        },
        may_be_best: json.get("may_be_best")?,
    }))
}

fn pipelines(json: &Object<'_>) -> Result<PipelineReport> {
    Ok(build!(PipelineReport {
        total: json.get("total")?,
        total_time: json.time("total_ns")?,
        cache_hits: json.get("cache_hits")?,
        per_second: json.get("per_second")?,
        ms_per_second: json.get("ms_per_second")?,
        busy_percent: json.get("busy_percent")?,
        slowest: json.list("slowest", compile)?,
    }))
}

fn compile(json: &Object<'_>) -> Result<CompileTime> {
    Ok(build!(CompileTime {
        name: json.get("name")?,
        time: json.time("time_ns")?,
    }))
}

fn hitch(json: &Object<'_>) -> Result<Hitch> {
    let growth = |json: &Object<'_>| {
        Ok(build!(Growth {
            path: json.get("path")?,
            kind: match json.get("kind")? {
                Some("wait") => SectionKind::Wait,
                Some("cpu") => SectionKind::Cpu,
                _ => SectionKind::Gpu,
            },
            time: json.time("time_ns")?,
            median: json.time("median_ns")?,
        }))
    };
    Ok(build!(Hitch {
        frame: json.get("frame")?,
        frames: json.get::<Option<_>>("frames")?.unwrap_or(1),
        side: match json.get("side")? {
            "gpu" => Side::Gpu,
            _ => Side::Cpu,
        },
        time: json.time("time_ns")?,
        median: json.time("median_ns")?,
        sections: json.list("sections", growth)?,
        compiles: json.list("compiles", compile)?,
    }))
}

fn stats(parent: &Object<'_>, key: &str) -> Result<Option<Stats>> {
    let Some(json) = parent.get::<Option<Object<'_>>>(key)? else {
        return Ok(None);
    };
    let (samples, mean) = (json.get::<u64>("samples")?, json.get::<u64>("mean_ns")?);
    let total = json.get::<Option<u64>>("total_ns")?;
    Ok(Some(build!(Stats {
        samples: samples as usize,
        total: Duration::from_nanos(total.unwrap_or(mean.saturating_mul(samples))),
        last: json.time("last_ns")?,
        mean: Duration::from_nanos(mean),
        min: json.time("min_ns")?,
        max: json.time("max_ns")?,
        p50: json.time("p50_ns")?,
        p95: json.time("p95_ns")?,
        p99: json.time("p99_ns")?,
    })))
}
