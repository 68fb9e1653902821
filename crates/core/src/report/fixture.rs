//! A report with one of everything, for the tests of its text and JSON forms.

use std::time::Duration;

use super::*;
use crate::model::{FrameEnd, LossCause};

pub fn micros(micros: u64) -> Duration {
    Duration::from_micros(micros)
}

/// Statistics in which every field differs.
pub fn stats(mean_micros: u64) -> Option<Stats> {
    let percent = |percent| micros(mean_micros) * percent / 100;
    Some(Stats {
        last: percent(101),
        mean: percent(100),
        min: percent(90),
        max: percent(150),
        p50: percent(99),
        p95: percent(110),
        p99: percent(120),
        total: percent(12_800),
        samples: 128,
    })
}

/// A section that runs once in every frame of 8 ms.
pub fn section(name: &str, gpu_micros: u64, children: &[SectionReport]) -> SectionReport {
    let covered = children.iter().filter_map(|child| child.gpu);
    let covered = covered.map(|gpu| gpu.mean).sum();
    SectionReport {
        name: name.to_owned(),
        color: [1, 2, 3],
        calls: 1.0,
        frequency: 1.0,
        share: Some(gpu_micros as f64 / 8_000.0),
        cpu: stats(gpu_micros / 100),
        gpu: stats(gpu_micros),
        gpu_self: Some(micros(gpu_micros).saturating_sub(covered)),
        children: children.to_vec(),
        ..SectionReport::default()
    }
}

fn with(mut section: SectionReport, change: impl FnOnce(&mut SectionReport)) -> SectionReport {
    change(&mut section);
    section
}

fn sections() -> Vec<SectionReport> {
    let cascade = with(section("cascade", 1_900, &[]), |it| it.calls = 4.0);
    let scene = [
        section("shadows", 2_000, &[cascade]),
        with(section("opaque", 3_500, &[]), |it| {
            it.items_per_second = Some(4.1e6);
            it.statistics = Some(PipelineStatistics {
                vertex_invocations: Some(36.0),
                fragment_invocations: Some(2_073_600.0),
                compute_invocations: None,
            });
        }),
        section("decals", 0, &[]),
    ];
    let blur = with(section("blur", 900, &[]), |it| it.calls = 5.5);
    let post = [
        section("bloom", 1_000, &[blur]),
        section("tone map", 30, &[]),
    ];
    let sort = with(section("sort", 500, &[]), |it| {
        (it.queue, it.share) = (Some(0), Some(0.2))
    });
    vec![
        with(section("culling", 41_000, &[]), |it| {
            (it.kind, it.gpu, it.gpu_self, it.share) = (SectionKind::Cpu, None, None, None);
        }),
        section("scene", 6_000, &scene),
        with(section("sky probe", 4_000, &[]), |it| {
            (it.frequency, it.share) = (0.1, Some(0.05))
        }),
        section("post", 1_100, &post),
        with(section("particles", 2_000, &[sort]), |it| {
            (it.queue, it.share) = (Some(0), Some(0.8));
        }),
        with(section("bake light maps of the level", 95_000, &[]), |it| {
            (it.frequency, it.age, it.share) = (0.0, Duration::from_secs(12), None);
        }),
        with(section("picking", 900, &[]), |it| {
            (it.gpu, it.gpu_self, it.lost) = (None, None, Some(LossCause::NeverRan));
            it.share = None;
        }),
    ]
}

/// A sweep with every verdict.
pub fn experiment() -> ExperimentReport {
    let variant = |name: &str, [low, value, high]: [f64; 3], may_be_best| {
        let ratio = Ratio { value, low, high };
        VariantReport {
            name: name.to_owned(),
            gpu: stats((value * 1e3) as u64),
            ratio: (name != "old").then_some(ratio),
            verdict: ratio.verdict(0.01),
            may_be_best,
        }
    };
    ExperimentReport {
        name: "blur".to_owned(),
        margin: 0.01,
        decided: false,
        variants: vec![
            variant("old", [1.0; 3], false),
            variant("new", [0.96, 0.97, 0.98], true),
            variant("tidied", [0.995, 1.002, 1.008], false),
            variant("tiled", [0.95, 0.98, 1.02], true),
            variant("naive", [2.4, 2.5, 2.6], false),
        ],
    }
}

pub fn full_report() -> Report {
    let compile = |name: &str, time| CompileTime {
        name: name.to_owned(),
        time: micros(time),
    };
    Report {
        state: ProfilerState::Enabled,
        whole_run: false,
        device: DeviceInfo {
            name: "Example GPU".to_owned(),
            driver: "Example driver 1.2".to_owned(),
        },
        notes: vec![
            "Sections inside a render pass mean little here. Time whole passes.".to_owned(),
        ],
        worst_frames: Vec::new(),
        frames: 3_600,
        frame: FrameStats {
            cpu: stats(3_200),
            interval: stats(16_667),
            gpu: stats(8_000),
            gpu_busy: stats(7_500),
            bound: Bound::Neither,
            gpu_work: Some(micros(8_000)),
            cpu_work: Some(micros(3_500)),
            ends_at: Some(FrameEnd::Call),
            ..FrameStats::default()
        },
        queues: vec![QueueReport {
            name: "compute".to_owned(),
            gpu: stats(2_500),
            gpu_busy: stats(2_000),
        }],
        sections: sections(),
        single_shots: vec![with(section("upload", 1_200_000, &[]), |it| {
            (it.frequency, it.share) = (0.0, None);
            it.bytes_per_second = Some(12.34e9);
        })],
        experiments: vec![experiment()],
        pipelines: PipelineReport {
            total: 12,
            total_time: micros(480_000),
            cache_hits: 3,
            per_second: 2.0,
            ms_per_second: 200.0,
            busy_percent: 15.0,
            slowest: vec![compile("water", 120_000), compile("glass", 80_000)],
        },
        hitches: vec![
            Hitch {
                frame: 812,
                frames: 3,
                side: Side::Cpu,
                time: micros(96_700),
                median: micros(16_700),
                sections: Vec::new(),
                compiles: vec![compile("glass", 80_000)],
                cause: HitchCause::Compiles,
                ..Hitch::default()
            },
            Hitch {
                frame: 90,
                frames: 1,
                side: Side::Gpu,
                time: micros(40_000),
                median: micros(8_000),
                sections: vec![Growth {
                    path: vec!["scene".to_owned(), "shadows".to_owned()],
                    kind: SectionKind::Gpu,
                    time: micros(33_000),
                    median: micros(2_000),
                }],
                compiles: Vec::new(),
                cause: HitchCause::Gpu,
                ..Hitch::default()
            },
        ],
        lost: vec![Loss {
            cause: LossCause::NeverRan,
            count: 2,
        }],
        ..Report::default()
    }
}

/// The frame times of [`full_report`], but with no time outside sections.
pub fn covered_frame() -> FrameStats {
    let frame = full_report().frame;
    FrameStats {
        gpu_busy: frame.gpu,
        ..frame
    }
}

pub fn summary_of(report: &Report) -> Summary {
    fn summarize(section: &SectionReport) -> SectionSummary {
        let timing = |Stats { last, mean, .. }| Timing { last, mean };
        SectionSummary {
            name: section.name.clone(),
            color: section.color,
            queue: section.queue,
            kind: section.kind,
            calls: section.calls,
            frequency: section.frequency,
            share: section.share,
            age: section.age,
            cpu: section.cpu.map(timing),
            gpu: section.gpu.map(timing),
            gpu_self: section.gpu_self,
            lost: section.lost,
            children: section.children.iter().map(summarize).collect(),
            left_out: 0,
        }
    }
    Summary {
        state: report.state,
        frames: report.frames,
        frame: report.frame,
        queues: report.queues.clone(),
        sections: report.sections.iter().map(summarize).collect(),
        experiments: report.experiments.clone(),
        pipelines: report.pipelines.clone(),
        hitches: report.hitches.clone(),
        lost: report.lost.clone(),
        left_out: 0,
    }
}

/// A struct literal for a `#[non_exhaustive]` struct, which other crates can't write.
#[macro_export]
macro_rules! literal {
    ($type:ident { $($field:ident $(: $value:expr)?),* $(,)? }) => {
        $crate::literal!($type { $($field $(: $value)?,)* ..$type::default() })
    };
    ($type:ident { $($field:ident $(: $value:expr)?,)* ..$rest:expr }) => {{
        #[allow(unused_mut)]
        let mut built: $type = $rest;
        $(built.$field = $crate::literal!(@value $field $($value)?);)*
        built
    }};
    (@value $field:ident) => { $field };
    (@value $field:ident $value:expr) => { $value };
}
