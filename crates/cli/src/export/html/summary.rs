//! The parts of the page that are plain text.

use std::path::Path;

use ash_profiler::{Bound, Hitch, Report, Stats};
use ash_profiler_core::report::FrameVerdict;
use ash_profiler_core::report::text::{hitch_causes, hitch_headline, warm_up_lines};
use ash_profiler_core::report::units::ShortTime;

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
            tags: Vec::new(),
            notices: Vec::new(),
        };
        if let Some(playback) = playback {
            let info = playback.reader.info();
            if !info.program.is_empty() {
                heading.title.clone_from(&info.program);
            }
            heading.facts.extend(playback.date());
            heading.tags.clone_from(&info.tags);
            let cut = playback
                .reader
                .is_cut()
                .then(|| format!("The recording {CUT}"));
            heading
                .notices
                .extend(cut.into_iter().chain(playback.choice.remark()));
            heading.notices.extend(
                warm_up_lines(report).map(|lines| capitalized(&(lines.join(" In it, ") + "."))),
            );
        } else {
            let covers = if report.whole_run {
                "the whole run"
            } else {
                "the run's last frames"
            };
            heading
                .facts
                .push(format!("A saved report of {covers}, without single frames"));
        }
        if !report.lost.is_empty() {
            let notice = "Not all was measured. The end of the page says what is missing, and why.";
            heading.notices.push(notice.to_owned());
        }
        heading.facts.retain(|fact| !fact.is_empty());
        heading
    }
}

pub struct Summary {
    /// The class that gives the verdict its colour.
    pub bound: &'static str,
    pub verdict: String,
    pub reason: String,
    pub tiles: Vec<Tile>,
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
                "that needs the times of at least two frames in a row.".to_owned(),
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
            worst_frames: worst_frames.collect(),
            hitches: report
                .hitches
                .iter()
                .map(|hitch| hitch_text(hitch, report.frame.noun()))
                .collect(),
        }
    }
}

fn tiles(report: &Report) -> Vec<Tile> {
    let frame = &report.frame;
    let rate = frame
        .interval
        .filter(|interval| !interval.mean.is_zero())
        .map(|interval| {
            let rate = interval.mean.as_secs_f64().recip();
            let decimals = if rate < 1.0 { 3 } else { 1 };
            Tile {
                title: "Frame rate".to_owned(),
                value: format!("{rate:.decimals$} fps"),
                details: vec![format!(
                    "over {} frames, {}",
                    interval.samples,
                    ShortTime(interval.total)
                )],
            }
        });
    let tile = |name: &str, stats: Option<Stats>| {
        stats.map(|stats| Tile {
            title: format!("{name}, mean"),
            value: ShortTime(stats.mean).to_string(),
            details: [
                ("median", stats.p50),
                ("p99", stats.p99),
                ("max", stats.max),
            ]
            .map(|(name, time)| format!("{name} {}", ShortTime(time)))
            .into(),
        })
    };
    let times = [
        ("Frame time", frame.interval),
        ("GPU", frame.gpu),
        ("CPU recording", frame.cpu),
    ];
    let queues =
        (report.queues.iter()).map(|queue| tile(&format!("GPU {}", queue.name), queue.gpu));
    let times = times.map(|(name, stats)| tile(name, stats));
    [rate]
        .into_iter()
        .chain(times)
        .chain(queues)
        .flatten()
        .collect()
}

fn hitch_text(hitch: &Hitch, noun: &str) -> HitchText {
    HitchText {
        frame: hitch.frame,
        time: ShortTime(hitch.time),
        what: capitalized(&hitch_headline(hitch, noun)),
        why: hitch_causes(hitch, noun).join(" "),
    }
}

fn capitalized(sentence: &str) -> String {
    let (first, rest) = sentence.split_at_checked(1).unwrap_or(("", sentence));
    first.to_uppercase() + rest
}
