//! Every key of the report's JSON, in its order. `docs/json.md` explains them.
//!
//! A line is `"key": field`, and may go on with:
//!
//! - `as name`, for the functions of that name in `write` and `read`, where the type doesn't say how;
//! - `or` and a function that gives the value from the rest of the object, where a saved report may
//!   lack the key. A new key needs one, unless its field is an `Option`.

use serde::Serializer;
use serde::ser::SerializeStruct;
#[cfg(feature = "json")]
use serde_json::value::RawValue;

#[cfg(feature = "json")]
use super::read::{self, Context, Object, Outcome, Read};
use super::write::{self, Write, WriteKeys};
use crate::model::{
    Allocations, Attachment, Constant, FrameEnd, HeapReport, IdleCause, Pass, PassContent, Peaks,
    PushConstant, PushWord, ResourceReport, Shader, Subject,
};
use crate::report::{
    BlockReport, Bound, CompileTime, DeviceInfo, ExperimentReport, FrameStats, Growth, Hitch,
    HitchCause, IdleTime, KernelBound, KernelReport, LineReport, LoopReport, MemoryReport, Pacing,
    PipelineReport, PipelineStatistics, ProfilerState, QueueReport, Ratio, Report, SectionKind,
    SectionReport, Side, Slack, Stats, StepKind, ThreadWork, VariantReport, Verdict, WarmUp,
    WorstFrame,
};

macro_rules! function {
    ($module:ident) => {
        $module::plain
    };
    ($module:ident $name:ident) => {
        $module::$name
    };
}

#[cfg(feature = "json")]
macro_rules! is_required {
    () => {
        true
    };
    ($fallback:expr) => {
        false
    };
}

macro_rules! objects {
    ($($type:ident { $($key:literal: $field:ident $(as $how:ident)? $(or ($or:expr))?,)* })*) => {$(
        impl WriteKeys for $type {
            const NAME: &str = stringify!($type);
            const KEYS: usize = [$($key),*].len();

            fn write_keys<S: SerializeStruct>(&self, queues: &[QueueReport], out: &mut S) -> Result<(), S::Error> {
                $(out.serialize_field($key, &function!(write $($how)?)(&self.$field, queues))?;)*
                Ok(())
            }
        }

        #[cfg(feature = "json")]
        impl Read for $type {
            fn read(&mut self, json: &RawValue, context: &mut Context) -> Outcome {
                let object: Object<'_> = read::parse(json)?;
                $(if object.has($key) || is_required!($($or)?) {
                    object.read($key, |json| function!(read $($how)?)(&mut self.$field, json, context))?;
                })*
                $($(if !object.has($key) {
                    self.$field = fall_back(self, $or);
                })?)*
                Ok(())
            }
        }
    )*};
}

/// A word that only a later release knows reads as the type's default.
macro_rules! words {
    ($($type:ident { $($word:literal: $variant:ident,)* })*) => {$(
        impl Write for $type {
            fn write<S: Serializer>(&self, _: &[QueueReport], out: S) -> Result<S::Ok, S::Error> {
                out.serialize_str(match self {
                    $(Self::$variant => $word,)*
                })
            }
        }

        #[cfg(feature = "json")]
        impl Read for $type {
            fn read(&mut self, json: &RawValue, _: &mut Context) -> Outcome {
                *self = match &*read::parse::<String>(json)? {
                    $($word => Self::$variant,)*
                    _ => Self::default(),
                };
                Ok(())
            }
        }
    )*};
}

/// It gives the closure's argument its type.
#[cfg(feature = "json")]
fn fall_back<Object, Field>(object: &Object, fallback: fn(&Object) -> Field) -> Field {
    fallback(object)
}

#[cfg(feature = "json")]
fn default<Object, Field: Default>(_: &Object) -> Field {
    Field::default()
}

#[cfg(feature = "json")]
fn cause_in_0_2_0(hitch: &Hitch) -> HitchCause {
    let compiling = hitch.compiles.iter().map(|it| it.time).max();
    match (hitch.side, hitch.sections.first().map(|it| it.kind)) {
        (Side::Gpu, _) => HitchCause::Gpu,
        _ if compiling > Some(hitch.time.saturating_sub(hitch.median) / 2) => HitchCause::Compiles,
        (_, Some(SectionKind::Wait)) => HitchCause::Wait,
        (_, Some(_)) => HitchCause::Cpu,
        (_, None) => HitchCause::Unknown,
    }
}

objects! {
    Report {
        "state": state or (default),
        "whole_run": whole_run or (default),
        "device": device or (default),
        "tags": tags or (default),
        "notes": notes or (default),
        "frames": frames,
        "frame": frame,
        "queues": queues or (default),
        "idle": idle or (default),
        "threads": threads or (default),
        "warm_up": warm_up,
        "step_kinds": step_kinds or (default),
        "sections": sections,
        "single_shots": single_shots,
        "shaders": shaders or (default),
        "peaks": peaks,
        "experiments": experiments or (default),
        "pipelines": pipelines,
        "memory": memory,
        "hitches": hitches or (default),
        "pacing": pacing,
        "worst_frames": worst_frames or (default),
        "paths_dropped": paths_dropped or (default),
        "lost": lost as counts_by_cause,
    }
    DeviceInfo {
        "name": name or (default),
        "driver": driver or (default),
    }
    Stats {
        "samples": samples,
        "last_ns": last,
        "mean_ns": mean,
        "min_ns": min,
        "max_ns": max,
        "p50_ns": p50,
        "p95_ns": p95,
        "p99_ns": p99,
        "total_ns": total or (|it| it.mean.saturating_mul(it.samples.try_into().unwrap_or(u32::MAX))),
    }
    FrameStats {
        "ends_at": ends_at,
        "cycle": cycle,
        "timed": timed,
        "cpu": cpu,
        "interval": interval,
        "gpu": gpu,
        "gpu_busy": gpu_busy,
        "gpu_all_queues": gpu_all_queues,
        "gpu_idle": gpu_idle,
        "slowest_percent_ns": slowest_percent,
        "slowest_permille_ns": slowest_permille,
        "bound": bound or (default),
        "slack": slack,
        "gpu_work_ns": gpu_work,
        "gpu_work_at_most_ns": gpu_work_at_most,
        "cpu_work_ns": cpu_work,
    }
    IdleTime {
        "cause": cause,
        "time": time,
    }
    ThreadWork {
        "name": name,
        "work_ns": work,
    }
    WarmUp {
        "frames": frames,
        "left_out": is_left_out,
        "time_ns": time,
        "gpu_work_ns": gpu_work,
        "cpu_work_ns": cpu_work,
        "compiles": compiles,
        "compile_ns": compile_time,
        "uploads": uploads,
        "upload_ns": upload_time,
        "upload_bytes": upload_bytes,
        "allocations": allocations or (default),
    }
    MemoryReport {
        "peak_bytes": peak_bytes,
        "allocations": allocations,
        "allocated_bytes": allocated_bytes or (default),
        "time_ns": time or (default),
        "heaps": heaps or (default),
        "largest": largest or (default),
    }
    HeapReport {
        "index": index,
        "device_local": is_device_local,
        "size_bytes": size_bytes,
        "peak_bytes": peak_bytes,
        "allocations": allocations,
        "budget_bytes": budget_bytes,
        "used_bytes": used_bytes,
    }
    ResourceReport {
        "name": name,
        "about": about,
        "bytes": bytes,
        "heap": heap,
    }
    Allocations {
        "count": count,
        "bytes": bytes,
        "time_ns": time,
    }
    StepKind {
        "first": first,
        "steps": steps,
        "interval": interval,
        "gpu": gpu,
        "sections": sections,
    }
    Pacing {
        "period": period,
        "side": side,
        "short_ns": short,
        "long_ns": long,
    }
    QueueReport {
        "name": name,
        "gpu": gpu,
        "gpu_busy": gpu_busy,
    }
    SectionReport {
        "name": name,
        "color": color,
        "queue": queue as queue_name,
        "kind": kind or (|it| match (it.gpu, it.lost) {
            (None, None) => SectionKind::Cpu,
            _ => SectionKind::Gpu,
        }),
        "calls": calls,
        "untimed": untimed or (default),
        "frequency": frequency,
        "share": share,
        "age_ns": age,
        "cpu": cpu,
        "gpu": gpu,
        "gpu_self_ns": gpu_self,
        "bytes_per_second": bytes_per_second,
        "items_per_second": items_per_second,
        "ns_per_pixel": ns_per_pixel,
        "ns_per_invocation": ns_per_invocation,
        "about": about or (default),
        "subject": subject,
        "statistics": statistics,
        "facts": facts or (default),
        "lost": lost as cause_name,
        "children": children as tree,
    }
    Subject {
        "name": name,
        "hash": hash,
        "pass": pass,
        "groups": groups,
        "push_constants": push_constants,
        "shaders": shaders,
    }
    Pass {
        "size": size,
        "layers": layers,
        "samples": samples,
        "attachments": attachments,
        "content": content,
    }
    Attachment {
        "role": role,
        "format": format,
        "load": load,
        "store": store,
        "swapchain": is_swapchain,
    }
    Shader {
        "hash": hash,
        "stage": stage,
        "name": name,
        "entry_point": entry_point,
        "local_size": local_size,
        "shared_bytes": shared_bytes,
        "constants": constants,
        "push_words": push_words,
    }
    Constant {
        "id": id,
        "name": name,
        "value": value,
    }
    PushWord {
        "word": word,
        "name": name,
        "float": is_float,
    }
    PushConstant {
        "word": word,
        "value": value,
    }
    KernelReport {
        "name": name,
        "hash": hash,
        "entry_point": entry_point,
        "constants": constants,
        "calls": calls,
        "counted_calls": counted_calls,
        "varies": varies,
        "time_ns": time,
        "invocations": invocations,
        "instructions": instructions,
        "flops": flops,
        "bytes_loaded": bytes_loaded,
        "bytes_stored": bytes_stored,
        "flops_per_second": flops_per_second,
        "bytes_per_second": bytes_per_second,
        "arithmetic_share": arithmetic_share,
        "memory_share": memory_share,
        "bound": bound,
        "lines": lines,
        "loops": loops,
        "blocks": blocks,
    }
    LineReport {
        "file": file,
        "line": line,
        "instructions": instructions,
        "flops": flops,
        "bytes_loaded": bytes_loaded,
        "bytes_stored": bytes_stored,
    }
    LoopReport {
        "id": id,
        "file": file,
        "line": line,
        "trips": trips,
        "instructions": instructions,
    }
    BlockReport {
        "id": id,
        "runs": runs,
        "instructions": instructions,
    }
    Peaks {
        "flops_per_second": flops_per_second,
        "bytes_per_second": bytes_per_second,
        "plain_flops_per_second": plain_flops_per_second,
        "plain_bytes_per_second": plain_bytes_per_second,
    }
    PipelineStatistics {
        "vertex_invocations": vertex_invocations,
        "fragment_invocations": fragment_invocations,
        "compute_invocations": compute_invocations,
    }
    ExperimentReport {
        "name": name,
        "margin": margin,
        "decided": decided,
        "variants": variants or (default),
    }
    VariantReport {
        "name": name,
        "gpu": gpu,
        "ratio": ratio,
        "verdict": verdict,
        "may_be_best": may_be_best,
    }
    Ratio {
        "value": value,
        "low": low,
        "high": high,
    }
    PipelineReport {
        "total": total,
        "total_ns": total_time,
        "cache_hits": cache_hits,
        "per_second": per_second,
        "ms_per_second": ms_per_second,
        "busy_percent": busy_percent,
        "slowest": slowest or (default),
    }
    CompileTime {
        "name": name,
        "time_ns": time,
    }
    Hitch {
        "frame": frame,
        "frames": frames or (|_| 1),
        "side": side,
        "cause": cause or (cause_in_0_2_0),
        "time_ns": time,
        "median_ns": median,
        "sections": sections or (default),
        "compiles": compiles or (default),
        "gpu_idle_ns": gpu_idle,
        "cpu_work_ns": cpu_work,
        "allocations": allocations,
    }
    Growth {
        "path": path,
        "kind": kind or (default),
        "time_ns": time,
        "median_ns": median,
    }
    WorstFrame {
        "frame": frame,
        "interval_ns": interval,
        "gpu_ns": gpu,
        "sections": sections,
    }
}

words! {
    PassContent { "draws": Draws, "clear": Clear, "empty": Empty, "triangle": Triangle, "quad": Quad, }
    ProfilerState { "enabled": Enabled, "disabled": Disabled, "compiled_out": CompiledOut, }
    Bound { "gpu": Gpu, "cpu": Cpu, "neither": Neither, "unknown": Unknown, }
    KernelBound { "arithmetic": Arithmetic, "memory": Memory, "neither": Neither, "unknown": Unknown, }
    SectionKind { "gpu": Gpu, "cpu": Cpu, "wait": Wait, }
    FrameEnd { "call": Call, "present": Present, "marker": Marker, "label": Label, "wait": Wait, "submit": Submit, }
    Slack { "display": Display, "semaphore": Semaphore, "sleeping": Sleeping, "taking_turns": TakingTurns, "unknown": Unknown, }
    IdleCause { "display": Display, "nothing_submitted": NothingSubmitted, "semaphore": Semaphore, "starting": Starting, }
    HitchCause { "gpu": Gpu, "compiles": Compiles, "cpu": Cpu, "wait": Wait, "unknown": Unknown, }
    Side { "cpu": Cpu, "gpu": Gpu, }
    Verdict { "faster": Faster, "slower": Slower, "same": Same, "undecided": Undecided, }
}
