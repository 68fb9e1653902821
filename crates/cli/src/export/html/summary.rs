//! The answer on the first screen, and the frames that are worth a look.

use std::collections::BTreeMap;

use ash_profiler::{Bound, Hitch, HitchCause, Report, Side};
use ash_profiler_core::report::text::{
    by_own_share, describe_kind, hitch_causes, hitch_headline, lows, pacing_line, warm_up_lines,
    what_ends_a_frame,
};
use ash_profiler_core::report::units::ShortTime;
use ash_profiler_core::report::{FrameVerdict, Slack};

use serde::Serialize;

use super::fitting::short;
use super::rows::{Row, Table};
use super::sentence::{Sentence, marked};

const COSTLIEST_SHOWN: usize = 5;
const LEAST_SHARE_SHOWN: f64 = 0.01;
const MOST_NAMES_ABOVE: usize = 8;

pub struct Summary<'a> {
    /// The class that gives the verdict its colour.
    pub bound: &'static str,
    pub verdict: &'static str,
    pub reason: Sentence,
    pub costliest: Vec<Costly<'a>>,
    /// What the text report says beside its verdict.
    pub lines: Vec<Sentence>,
    /// Each with its time.
    pub worst_frames: Vec<(u64, ShortTime)>,
    pub hitches: Vec<HitchText>,
}

pub struct Costly<'a> {
    pub name: String,
    pub share: f64,
    pub row: &'a Row<'a>,
    /// The names above it, if nothing else says what it is.
    pub above: Vec<String>,
}

pub struct HitchText {
    pub frame: u64,
    pub time: ShortTime,
    pub what: Sentence,
    pub why: Sentence,
}

impl<'a> Summary<'a> {
    pub fn new(report: &Report, sections: &'a Table<'a>) -> Self {
        let noun = report.frame.noun();
        let mut threads = report.threads.clone();
        (threads.iter_mut()).for_each(|thread| thread.name = marked(&thread.name));
        let (verdict, reason) = match FrameVerdict::of(&report.frame) {
            Some(verdict) => (verdict.title, verdict.reason(&threads)),
            None => (
                "No verdict",
                format!("that needs the times of at least two {noun}s in a row."),
            ),
        };
        let mut costliest = by_own_share(report);
        let large = costliest
            .iter()
            .filter(|it| it.share >= LEAST_SHARE_SHOWN)
            .count();
        costliest.truncate(large.clamp(1, COSTLIEST_SHOWN));
        let costliest = costliest.into_iter().filter_map(|it| {
            let row = sections.row_of(it.section)?;
            let parent = |row: &Row<'_>| sections.rows.get(row.parent?);
            let parents = std::iter::successors(parent(row), |row| parent(row));
            let mut above =
                Vec::from_iter(parents.map(|row| row.name).filter(|_| row.about.is_empty()));
            above.reverse();
            let above = above.into_iter().take_while(|&name| name != it.name);
            Some(Costly {
                name: short(it.name),
                share: it.share,
                row,
                above: above.take(MOST_NAMES_ABOVE).map(short).collect(),
            })
        });
        let kinds = super::rows::kinds(report).map(|kind| describe_kind(kind) + ".");
        let pacing = pacing_line(report).map(|line| format!("Uneven pacing: {line}"));
        let warm_up = warm_up_lines(report).map(|[title, parts]| match parts.is_empty() {
            true => title,
            false => format!("{title} In it, {parts}."),
        });
        let worst_frames = (report.worst_frames.iter())
            .filter_map(|worst| Some((worst.frame, ShortTime(worst.interval.max(worst.gpu)?))));
        let lines = [
            pacing,
            lows(&report.frame),
            warm_up,
            what_ends_a_frame(&report.frame),
        ];
        let hitches = report.hitches.iter();
        Self {
            bound: match report.frame.bound {
                Bound::Gpu => "gpu",
                Bound::Cpu => "cpu",
                _ => "",
            },
            verdict,
            reason: Sentence::new(reason),
            costliest: costliest.collect(),
            lines: kinds
                .chain(lines.into_iter().flatten())
                .map(Sentence::new)
                .collect(),
            worst_frames: worst_frames.collect(),
            hitches: hitches.map(|hitch| hitch_text(hitch, noun)).collect(),
        }
    }
}

fn hitch_text(hitch: &Hitch, noun: &str) -> HitchText {
    let mut hitch = hitch.clone();
    let paths = hitch.sections.iter_mut().flat_map(|it| &mut it.path);
    let compiles = hitch.compiles.iter_mut().map(|it| &mut it.name);
    paths
        .chain(compiles)
        .for_each(|name| *name = marked(&short(name)));
    let mut what = hitch_headline(&hitch, noun);
    // That time is the whole frame's. On the page, a time of the CPU or the GPU is always its work.
    if hitch.side == Side::Cpu && matches!(hitch.cause, HitchCause::Cpu | HitchCause::Gpu) {
        what = what.replacen(" on the ", " because of work on the ", 1);
    }
    HitchText {
        frame: hitch.frame,
        time: ShortTime(hitch.time),
        what: Sentence::new(what),
        why: Sentence(hitch_causes(&hitch, noun).join(" ")),
    }
}

/// The words for one verdict that a range may have.
#[derive(Serialize)]
pub struct VerdictWords {
    title: &'static str,
    advice: &'static str,
}

/// By the names that the script has for them.
pub fn verdict_words(report: &Report) -> BTreeMap<&'static str, VerdictWords> {
    let all = [
        ("gpu", Bound::Gpu, None),
        ("cpu", Bound::Cpu, None),
        ("unknown", Bound::Unknown, None),
        ("untimed", Bound::Unknown, None),
        ("neither", Bound::Neither, None),
        ("display", Bound::Neither, Some(Slack::Display)),
        ("semaphore", Bound::Neither, Some(Slack::Semaphore)),
        ("sleeping", Bound::Neither, Some(Slack::Sleeping)),
        ("turns", Bound::Neither, Some(Slack::TakingTurns)),
    ];
    let words = all.into_iter().filter_map(|(name, bound, slack)| {
        let mut frame = report.frame;
        (frame.bound, frame.slack) = (bound, slack);
        frame.timed = Some(u64::from(name != "untimed"));
        let FrameVerdict { title, advice, .. } = FrameVerdict::of(&frame)?;
        Some((name, VerdictWords { title, advice }))
    });
    words.collect()
}
