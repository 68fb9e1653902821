//! The report's JSON format. These private mirrors are the format, so that the public types can
//! change without changing it.

mod experiment;
mod node;
#[cfg(test)]
mod tests;

use serde::{Serialize, Serializer};

use self::experiment::ExperimentJson;
use self::node::{NodeJson, kind_name};
use super::{
    Bound, CompileTime, FrameStats, Growth, Hitch, Loss, PipelineReport, ProfilerState,
    QueueReport, Report, Side, Stats,
};
use crate::model::{LossCause, nanos};

/// Rises only if a key changes its meaning. New keys leave it as it is.
const FORMAT: u32 = 1;

impl Serialize for Report {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let node = |section| NodeJson::new(section, &self.queues);
        ReportJson {
            format: FORMAT,
            state: match self.state {
                ProfilerState::Enabled => "enabled",
                ProfilerState::Disabled => "disabled",
                ProfilerState::CompiledOut => "compiled_out",
            },
            whole_run: self.whole_run,
            device: DeviceJson {
                name: &self.device.name,
                driver: &self.device.driver,
            },
            notes: &self.notes,
            frames: self.frames,
            frame: (&self.frame).into(),
            queues: mirrored(&self.queues),
            sections: self.sections.iter().map(node).collect(),
            single_shots: self.single_shots.iter().map(node).collect(),
            experiments: mirrored(&self.experiments),
            pipelines: (&self.pipelines).into(),
            hitches: mirrored(&self.hitches),
            worst_frames: (self.worst_frames.iter())
                .map(|worst| WorstFrameJson {
                    frame: worst.frame,
                    interval_ns: worst.interval.map(nanos),
                    gpu_ns: worst.gpu.map(nanos),
                    sections: worst.sections.iter().map(node).collect(),
                })
                .collect(),
            lost: LostJson(&self.lost),
        }
        .serialize(serializer)
    }
}

fn mirrored<'a, T, Json: From<&'a T>>(items: &'a [T]) -> Vec<Json> {
    items.iter().map(Json::from).collect()
}

#[derive(Serialize)]
struct ReportJson<'a> {
    format: u32,
    state: &'static str,
    whole_run: bool,
    device: DeviceJson<'a>,
    notes: &'a [String],
    frames: u64,
    frame: FrameJson,
    queues: Vec<QueueJson<'a>>,
    sections: Vec<NodeJson<'a>>,
    single_shots: Vec<NodeJson<'a>>,
    experiments: Vec<ExperimentJson<'a>>,
    pipelines: PipelinesJson<'a>,
    hitches: Vec<HitchJson<'a>>,
    worst_frames: Vec<WorstFrameJson<'a>>,
    lost: LostJson<'a>,
}

#[derive(Serialize)]
struct DeviceJson<'a> {
    name: &'a str,
    driver: &'a str,
}

#[derive(Serialize)]
struct WorstFrameJson<'a> {
    frame: u64,
    interval_ns: Option<u64>,
    gpu_ns: Option<u64>,
    sections: Vec<NodeJson<'a>>,
}

#[derive(Serialize)]
struct StatsJson {
    samples: usize,
    last_ns: u64,
    mean_ns: u64,
    min_ns: u64,
    max_ns: u64,
    p50_ns: u64,
    p95_ns: u64,
    p99_ns: u64,
    total_ns: u64,
}

impl From<Stats> for StatsJson {
    fn from(stats: Stats) -> Self {
        Self {
            samples: stats.samples,
            last_ns: nanos(stats.last),
            mean_ns: nanos(stats.mean),
            min_ns: nanos(stats.min),
            max_ns: nanos(stats.max),
            p50_ns: nanos(stats.p50),
            p95_ns: nanos(stats.p95),
            p99_ns: nanos(stats.p99),
            total_ns: nanos(stats.total),
        }
    }
}

#[derive(Serialize)]
struct FrameJson {
    cpu: Option<StatsJson>,
    interval: Option<StatsJson>,
    gpu: Option<StatsJson>,
    gpu_busy: Option<StatsJson>,
    bound: &'static str,
    gpu_work_ns: Option<u64>,
    cpu_work_ns: Option<u64>,
}

impl From<&FrameStats> for FrameJson {
    fn from(frame: &FrameStats) -> Self {
        Self {
            cpu: frame.cpu.map(Into::into),
            interval: frame.interval.map(Into::into),
            gpu: frame.gpu.map(Into::into),
            gpu_busy: frame.gpu_busy.map(Into::into),
            bound: match frame.bound {
                Bound::Gpu => "gpu",
                Bound::Cpu => "cpu",
                Bound::Neither => "neither",
                Bound::Unknown => "unknown",
            },
            gpu_work_ns: frame.gpu_work.map(nanos),
            cpu_work_ns: frame.cpu_work.map(nanos),
        }
    }
}

#[derive(Serialize)]
struct QueueJson<'a> {
    name: &'a str,
    gpu: Option<StatsJson>,
    gpu_busy: Option<StatsJson>,
}

impl<'a> From<&'a QueueReport> for QueueJson<'a> {
    fn from(queue: &'a QueueReport) -> Self {
        Self {
            name: &queue.name,
            gpu: queue.gpu.map(Into::into),
            gpu_busy: queue.gpu_busy.map(Into::into),
        }
    }
}

#[derive(Serialize)]
struct PipelinesJson<'a> {
    total: u64,
    total_ns: u64,
    cache_hits: u64,
    per_second: f64,
    ms_per_second: f64,
    busy_percent: f64,
    slowest: Vec<CompileJson<'a>>,
}

impl<'a> From<&'a PipelineReport> for PipelinesJson<'a> {
    fn from(pipelines: &'a PipelineReport) -> Self {
        Self {
            total: pipelines.total,
            total_ns: nanos(pipelines.total_time),
            cache_hits: pipelines.cache_hits,
            per_second: pipelines.per_second,
            ms_per_second: pipelines.ms_per_second,
            busy_percent: pipelines.busy_percent,
            slowest: mirrored(&pipelines.slowest),
        }
    }
}

#[derive(Serialize)]
struct CompileJson<'a> {
    name: &'a str,
    time_ns: u64,
}

impl<'a> From<&'a CompileTime> for CompileJson<'a> {
    fn from(compile: &'a CompileTime) -> Self {
        Self {
            name: &compile.name,
            time_ns: nanos(compile.time),
        }
    }
}

#[derive(Serialize)]
struct HitchJson<'a> {
    frame: u64,
    frames: u64,
    side: &'static str,
    time_ns: u64,
    median_ns: u64,
    sections: Vec<GrowthJson<'a>>,
    compiles: Vec<CompileJson<'a>>,
}

impl<'a> From<&'a Hitch> for HitchJson<'a> {
    fn from(hitch: &'a Hitch) -> Self {
        Self {
            frame: hitch.frame,
            frames: hitch.frames,
            side: match hitch.side {
                Side::Cpu => "cpu",
                Side::Gpu => "gpu",
            },
            time_ns: nanos(hitch.time),
            median_ns: nanos(hitch.median),
            sections: mirrored(&hitch.sections),
            compiles: mirrored(&hitch.compiles),
        }
    }
}

#[derive(Serialize)]
struct GrowthJson<'a> {
    path: &'a [String],
    kind: &'static str,
    time_ns: u64,
    median_ns: u64,
}

impl<'a> From<&'a Growth> for GrowthJson<'a> {
    fn from(growth: &'a Growth) -> Self {
        Self {
            path: &growth.path,
            kind: kind_name(growth.kind),
            time_ns: nanos(growth.time),
            median_ns: nanos(growth.median),
        }
    }
}

/// Every cause with its count, zeros included, so that a script can read any key.
struct LostJson<'a>(&'a [Loss]);

impl Serialize for LostJson<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(LossCause::ALL.iter().map(|&cause| {
            let loss = self.0.iter().find(|loss| loss.cause == cause);
            (cause.name(), loss.map_or(0, |loss| loss.count))
        }))
    }
}
