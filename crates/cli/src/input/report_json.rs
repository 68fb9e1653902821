//! Reads a report's JSON back, as any release wrote it.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use ash_profiler::internal::loss;
use ash_profiler::{
    CompileTime, FrameStats, Growth, Hitch, LossCause, PipelineReport, ProfilerState, QueueReport,
    Report, SectionReport, Side, Stats,
};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::terminal;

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

    Ok(build!(Report {
        state: match json.get::<Option<&str>>("state")? {
            Some("disabled") => ProfilerState::Disabled,
            Some("compiled_out") => ProfilerState::CompiledOut,
            _ => ProfilerState::Enabled,
        },
        frames: json.get("frames")?,
        frame: frame(&json.get("frame")?)?,
        sections: roots("sections")?,
        single_shots: roots("single_shots")?,
        pipelines: pipelines(&json.get("pipelines")?)?,
        hitches: json.list("hitches", hitch)?,
        lost: lost,
        queues: queues,
    }))
}

fn loss_cause_named(name: &str) -> Option<LossCause> {
    LossCause::ALL
        .iter()
        .copied()
        .find(|cause| cause.name() == name)
}

fn frame(json: &Object<'_>) -> Result<FrameStats> {
    Ok(build!(FrameStats {
        cpu: json.stats("cpu")?,
        interval: json.stats("interval")?,
        gpu: json.stats("gpu")?,
        gpu_busy: json.stats("gpu_busy")?,
    }))
}

fn queue(json: &Object<'_>) -> Result<QueueReport> {
    Ok(build!(QueueReport {
        name: json.get("name")?,
        gpu: json.stats("gpu")?,
        gpu_busy: json.stats("gpu_busy")?,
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
    Ok(build!(SectionReport {
        name: json.get("name")?,
        color: json.get("color")?,
        queue: queue.and_then(|name| queues.iter().position(|queue| queue.name == name)),
        calls: json.get("calls")?,
        frequency: json.get("frequency")?,
        age: json.time("age_ns")?,
        cpu: json.stats("cpu")?,
        gpu: json.stats("gpu")?,
        gpu_self: json.optional_time("gpu_self_ns")?,
        lost: json.get::<Option<&str>>("lost")?.and_then(loss_cause_named),
        children: children,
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
            time: json.time("time_ns")?,
            median: json.time("median_ns")?,
        }))
    };
    Ok(build!(Hitch {
        frame: json.get("frame")?,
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

/// An object whose values are parsed when they are asked for. That way a deep tree is not cut off
/// by the parser's limit of 128 levels.
#[derive(Deserialize)]
struct Object<'a>(#[serde(borrow)] HashMap<String, &'a RawValue>);

impl<'a> Object<'a> {
    /// A key that is missing reads as `null`, as an older release may not have had it.
    fn get<T: Deserialize<'a>>(&self, key: &str) -> Result<T> {
        let value = self.0.get(key).copied().unwrap_or(RawValue::NULL);
        let parsed = T::deserialize(value).ok();
        parsed.with_context(|| format!("its {key:?} is missing or of the wrong kind"))
    }

    fn list<T>(&self, key: &str, item: impl Fn(&Self) -> Result<T>) -> Result<Vec<T>> {
        let items: Option<Vec<Self>> = self.get(key)?;
        items.iter().flatten().map(item).collect()
    }

    fn time(&self, key: &str) -> Result<Duration> {
        self.get(key).map(Duration::from_nanos)
    }

    fn optional_time(&self, key: &str) -> Result<Option<Duration>> {
        Ok(self.get::<Option<u64>>(key)?.map(Duration::from_nanos))
    }

    fn stats(&self, key: &str) -> Result<Option<Stats>> {
        let Some(json) = self.get::<Option<Self>>(key)? else {
            return Ok(None);
        };
        Ok(Some(build!(Stats {
            samples: json.get("samples")?,
            last: json.time("last_ns")?,
            mean: json.time("mean_ns")?,
            min: json.time("min_ns")?,
            max: json.time("max_ns")?,
            p50: json.time("p50_ns")?,
            p95: json.time("p95_ns")?,
            p99: json.time("p99_ns")?,
        })))
    }
}
