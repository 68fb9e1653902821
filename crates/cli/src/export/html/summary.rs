//! The parts of the page that are plain text.

use std::path::Path;
use std::time::Duration;

use ash_profiler::{Bound, FrameStats, Hitch, Report, Stats};
use ash_profiler_core::report::text::{
    costliest, counted, hitch_causes, hitch_headline, lows, over_budget_lines, pacing_line,
    per_second, warm_up_lines, what_ends_a_frame,
};
use ash_profiler_core::report::units::ShortTime;
use ash_profiler_core::report::{FEW_STEPS, FrameVerdict};

use crate::input::{CUT, Playback};

/// Which run this is.
pub struct Heading {
    pub title: String,
    pub facts: Vec<String>,
    pub tags: Vec<(String, String)>,
    /// What the reader must know before any number.
    pub notices: Vec<String>,
}

impl Heading {
    pub fn new(report: &Report, playback: Option<&Playback>, file: &Path) -> Self {
        let file = file.file_name().unwrap_or_default().to_string_lossy();
        let mut heading = Self {
            title: file.into_owned(),
            facts: vec![report.device.name.clone(), report.device.driver.clone()],
            tags: report.tags.clone().into_iter().collect(),
            notices: Vec::from_iter(
                over_budget_lines(report).map(|line| format!("Over its memory budget: {line}")),
            ),
        };
        if let Some(playback) = playback {
            let info = playback.reader.info();
            if !info.program.is_empty() {
                heading.title.clone_from(&info.program);
            }
            heading.facts.extend(playback.date());
            let cut = playback
                .reader
                .is_cut()
                .then(|| format!("The recording {CUT}"));
            heading
                .notices
                .extend(cut.into_iter().chain(playback.choice.remark()));
        } else {
            let covers = if report.whole_run {
                "the whole run"
            } else {
                "the run's last frames"
            };
            heading.facts.push(format!(
                "A saved report of {covers}, without single {}s",
                report.frame.noun()
            ));
        }
        if !report.lost.is_empty() {
            let notice = "Not all was measured. The end of the page says what is missing, and why.";
            heading.notices.push(notice.to_owned());
        }
        heading.facts.retain(|fact| !fact.is_empty());
        heading
    }
}

/// Those of the parts that have another name under the layer, or in a run of steps.
pub struct Titles {
    pub worst: &'static str,
    pub sections: &'static str,
    pub single_shots: &'static str,
}

impl Titles {
    pub fn new(frame: &FrameStats) -> Self {
        let [worst, sections, single_shots] = match (frame.has_steps(), frame.is_from_layer()) {
            (true, _) => ["Longest steps", "All steps", "Outside steps"],
            (false, true) => ["Worst frames", "Sections", "Outside frames"],
            (false, false) => ["Worst frames", "Sections", "Single-shots"],
        };
        Self {
            worst,
            sections,
            single_shots,
        }
    }
}

pub struct Summary {
    /// The class that gives the verdict its colour.
    pub bound: &'static str,
    pub verdict: String,
    pub reason: String,
    pub tiles: Vec<Tile>,
    /// Each with its share in percent.
    pub costliest: Vec<(String, f64)>,
    pub lines: Vec<String>,
    /// Each with its time.
    pub worst_frames: Vec<(u64, String)>,
    pub hitches: Vec<HitchText>,
}

pub struct Tile {
    pub title: String,
    pub value: String,
    pub details: Vec<String>,
}

pub struct HitchText {
    pub frame: u64,
    pub time: ShortTime,
    pub what: String,
    pub why: String,
}

impl Summary {
    pub fn new(report: &Report) -> Self {
        let (verdict, reason) = match FrameVerdict::of(&report.frame) {
            Some(verdict) => (verdict.title, verdict.reason(&report.threads)),
            None => (
                "No verdict",
                format!(
                    "that needs the times of at least two {}s in a row.",
                    report.frame.noun()
                ),
            ),
        };
        let worst_frames = report.worst_frames.iter().filter_map(|worst| {
            let time = ShortTime(worst.interval.max(worst.gpu)?);
            Some((worst.frame, time.to_string()))
        });
        Self {
            bound: match report.frame.bound {
                Bound::Gpu => "gpu",
                Bound::Cpu => "cpu",
                _ => "",
            },
            verdict: verdict.to_owned(),
            reason: capitalized(&reason),
            tiles: tiles(report),
            costliest: costliest(report)
                .into_iter()
                .map(|(name, share)| (name, (share * 100.0).round()))
                .collect(),
            lines: lines(report),
            worst_frames: worst_frames.collect(),
            hitches: report
                .hitches
                .iter()
                .map(|hitch| hitch_text(hitch, report.frame.noun()))
                .collect(),
        }
    }
}

/// What the text report says beside its verdict.
fn lines(report: &Report) -> Vec<String> {
    [
        lows(&report.frame),
        pacing_line(report).map(|line| format!("Uneven pacing: {line}")),
        what_ends_a_frame(&report.frame),
        warm_up_lines(report).map(|lines| capitalized(&(lines.join(" In it, ") + "."))),
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// A run of steps leads with its totals, and has means only of steps that are alike.
fn tiles(report: &Report) -> Vec<Tile> {
    let (frame, mut tiles) = (&report.frame, Vec::new());
    if let Some(interval) = frame.interval.filter(|it| !it.mean.is_zero()) {
        match frame.has_steps() {
            true => tiles.extend(totals(report, interval)),
            false => tiles.push(Tile {
                title: "Frame rate".to_owned(),
                value: format!("{} fps", per_second(interval.mean)),
                details: vec![format!(
                    "over {} frames, {}",
                    interval.samples,
                    ShortTime(interval.total)
                )],
            }),
        }
    }
    if frame.has_steps() && !has_alike_steps(report) {
        return tiles;
    }
    let has_queues =
        frame.gpu_all_queues.is_some() && report.queues.iter().any(|it| it.gpu.is_some());
    let mut times = vec![(
        format!("{} time", capitalized(frame.noun())),
        frame.interval,
    )];
    let named = [
        ("GPU", frame.gpu_all_queues.filter(|_| has_queues)),
        (if has_queues { "GPU main" } else { "GPU" }, frame.gpu),
        ("GPU idle", frame.gpu_idle.filter(|_| !frame.has_steps())),
        (
            if frame.is_from_layer() {
                "CPU work"
            } else {
                "CPU recording"
            },
            frame.cpu,
        ),
    ];
    times.extend(named.map(|(name, stats)| (name.to_owned(), stats)));
    times.extend(
        report
            .queues
            .iter()
            .map(|queue| (format!("GPU {}", queue.name), queue.gpu)),
    );
    tiles.extend(
        times
            .into_iter()
            .filter_map(|(name, stats)| Some(mean_tile(&name, stats?))),
    );
    tiles
}

fn has_alike_steps(report: &Report) -> bool {
    report.frames >= FEW_STEPS && report.step_kinds.is_empty()
}

fn totals(report: &Report, interval: Stats) -> impl Iterator<Item = Tile> {
    let frame = &report.frame;
    let tile = |title: &str, time: Duration, details| Tile {
        title: title.to_owned(),
        value: ShortTime(time).to_string(),
        details,
    };
    let share = |time: Duration| {
        vec![format!(
            "{:.0}% of the time",
            time.div_duration_f64(interval.total).min(1.0) * 100.0
        )]
    };
    let rate = has_alike_steps(report).then(|| format!("{} a second", per_second(interval.mean)));
    let steps = [counted(report.frames, "step")]
        .into_iter()
        .chain(rate)
        .collect();
    let work = frame.gpu_work.map(|work| {
        let total = work.mul_f64(interval.samples as f64);
        tile(
            frame
                .gpu_work_at_most
                .map_or("GPU work", |_| "GPU work, at least"),
            total,
            share(total),
        )
    });
    let idle = frame.gpu_idle.filter(|it| it.samples == interval.samples);
    let idle = idle.map(|idle| tile("GPU idle", idle.total, share(idle.total)));
    [Some(tile("Wall time", interval.total, steps)), work, idle]
        .into_iter()
        .flatten()
}

fn mean_tile(name: &str, stats: Stats) -> Tile {
    let details = [
        ("median", stats.p50),
        ("p99", stats.p99),
        ("max", stats.max),
    ];
    Tile {
        title: format!("{name}, mean"),
        value: ShortTime(stats.mean).to_string(),
        details: details
            .map(|(name, time)| format!("{name} {}", ShortTime(time)))
            .into(),
    }
}

fn hitch_text(hitch: &Hitch, noun: &str) -> HitchText {
    HitchText {
        frame: hitch.frame,
        time: ShortTime(hitch.time),
        what: capitalized(&hitch_headline(hitch, noun)),
        why: hitch_causes(hitch, noun).join(" "),
    }
}

pub fn capitalized(sentence: &str) -> String {
    let (first, rest) = sentence.split_at_checked(1).unwrap_or(("", sentence));
    first.to_uppercase() + rest
}
