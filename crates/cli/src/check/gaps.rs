//! How many frames lack a time, and whether those could break a budget.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::Result;
use ash_profiler::LossCause::{self, *};
use ash_profiler::{Report, SectionKind, SectionReport, Stats};
use ash_profiler_core::model::{Calls, Count, Record};

use super::budget::{Rule, Side, Statistic, nanos};
use crate::input::Source;
use crate::tree::nodes;

/// A report lists at least this many, if there were so many.
const HITCHES_LISTED: u64 = 5;

/// These drop whole frames.
const DROPPING: [LossCause; 3] = [ReportBacklog, SinkOverflow, RecordingLimit];
/// These leave calls out of a frame.
const OMITTING: [LossCause; 6] = [
    SectionLimit,
    DepthLimit,
    ParentEnded,
    LayerBacklog,
    LayerFault,
    Unfinished,
];
/// With these, a queue never has times.
const UNTIMED: [LossCause; 3] = [NoTimestamps, NeedsHostQueryReset, UntimedQueue];
/// These cost no time.
const HARMLESS: [LossCause; 10] = [
    NameCut,
    LabelSkipped,
    NoStatistics,
    NotCounted,
    StatisticsForbidden,
    BadExperiment,
    UnbalancedLabel,
    SinkFailed,
    SinkStuck,
    TracyZonesDropped,
];

/// A report, and what is known of the frames behind it.
pub struct Run {
    pub report: Report,
    /// Those that its statistics cover.
    pub frames: u64,
    /// Those of them from which calls were left out.
    incomplete: u64,
    /// Those that should be among them, and are not.
    dropped: u64,
    /// A saved report that lists many may have had more.
    pub hitches: Option<u64>,
    /// Each section's name with each of its facts that was unknown in some call. A saved report
    /// doesn't tell.
    pub unknown_facts: Option<HashSet<(String, String)>>,
}

impl Run {
    pub fn read(source: Source) -> Result<Self> {
        let mut playback = match source {
            Source::Saved(report) => return Ok(Self::estimate(*report)),
            Source::Recording(playback) => playback,
        };
        let (mut first, mut frames, mut incomplete, mut span) = (0, 0, 0, (u64::MAX, 0));
        let mut unknown_facts = HashSet::new();
        let report = playback.play(|record| {
            match record {
                Record::Frame(frame) if frame.number >= first => {
                    frames += 1;
                    add_unknown_facts(&mut unknown_facts, &frame.calls);
                    incomplete += u64::from(frame.calls.incomplete);
                    span = (frame.number.min(span.0), frame.number.max(span.1));
                }
                &Record::Reset { first_frame } => {
                    (first, frames, incomplete, span) = (first_frame, 0, 0, (u64::MAX, 0));
                }
                _ => {}
            }
            Ok(())
        })?;
        // Losses are those of the whole run. In a part of it, the frames' numbers show the holes.
        let holes = match playback.choice.is_all() && first == 0 {
            true => u64::MAX,
            false => (span.1.saturating_sub(span.0).saturating_add(1)).saturating_sub(frames),
        };
        Ok(Self {
            dropped: count(&report, |cause| DROPPING.contains(cause)).min(holes),
            report,
            frames,
            incomplete,
            hitches: Some(playback.collector.hitch_count()),
            unknown_facts: Some(unknown_facts),
        })
    }

    /// Its count of frames includes those before a reset or before its window.
    fn estimate(report: Report) -> Self {
        let frame = &report.frame;
        let implied = nodes(&report.sections).into_iter().map(|node| {
            let section = node.section;
            let runs = samples(section.cpu).max(samples(section.gpu));
            let frames = Some(runs as f64 / section.frequency).filter(|it| it.is_finite());
            frames.map_or(0, |frames| frames.round() as u64)
        });
        let sampled = [frame.interval, frame.cpu, frame.gpu].map(samples);
        let mut frames = implied.chain(sampled).max().unwrap_or(0).min(report.frames);
        // The first frame has no interval, and nor has one in which the layer fell behind.
        let unseen = count(&report, |cause| *cause == LayerBacklog).saturating_add(1);
        let has_losses = count(&report, costs_time) > 0;
        if report.whole_run && has_losses && report.frames - frames <= unseen {
            frames = report.frames;
        }
        let untimed = frames.saturating_sub(samples(frame.gpu));
        Self {
            frames,
            incomplete: count(&report, |cause| OMITTING.contains(cause)).min(untimed),
            dropped: count(&report, |cause| *cause == ReportBacklog),
            hitches: Some(report.hitches.len() as u64).filter(|&count| count < HITCHES_LISTED),
            unknown_facts: None,
            report,
        }
    }

    /// The most frames that lack this time of the whole frame. `queue` is an added one.
    pub fn missing_of_frame(&self, side: Option<Side>, queue: Option<usize>) -> u64 {
        let report = &self.report;
        let (stats, explained) = match (side, queue) {
            (Some(Side::Gpu), None) => {
                let known = self.missing_on_queue(None);
                let losses = count(report, costs_time);
                let stats = report.frame.gpu_all_queues.or(report.frame.gpu);
                let skipped = report.frame.timed.map_or(0, |_| self.frames);
                (stats, known.saturating_add(losses).saturating_add(skipped))
            }
            (Some(Side::Gpu), Some(index)) => {
                (report.queues[index].gpu, self.missing_on_queue(queue))
            }
            _ => (
                side.map_or(report.frame.interval, |_| report.frame.cpu),
                count(report, |it| [CpuClockJumped, LayerBacklog].contains(it)),
            ),
        };
        // A frame can also lack a time because it had no such work.
        let lacking = self.frames.saturating_sub(samples(stats));
        lacking.min(explained).saturating_add(self.dropped)
    }

    /// Whether frames used an added queue that could have had times.
    pub fn uses(&self, queue: usize) -> bool {
        let can_be_timed = |it: &SectionReport| it.lost.is_none_or(|it| !UNTIMED.contains(&it));
        self.report.queues[queue].gpu.is_some() || self.sections_on(Some(queue)).any(can_be_timed)
    }

    fn sections_on(&self, queue: Option<usize>) -> impl Iterator<Item = &SectionReport> {
        let sections = nodes(&self.report.sections).into_iter();
        (sections.map(|node| node.section))
            .filter(move |it| it.kind == SectionKind::Gpu && it.queue == queue)
    }

    fn missing_on_queue(&self, queue: Option<usize>) -> u64 {
        let untimed = |it: &SectionReport| self.runs(it).saturating_sub(samples(it.gpu));
        (self.sections_on(queue).map(untimed)).fold(self.incomplete, u64::saturating_add)
    }

    /// The most runs of a section that `stats` lack.
    pub fn missing_of_section(&self, section: &SectionReport, stats: Stats) -> u64 {
        let runs = self.runs(section);
        let untimed = runs.saturating_sub(stats.samples as u64);
        if section.frequency == 0.0 {
            // A single-shot, of which only the last loss is known.
            return untimed.max(section.lost.is_some().into());
        }
        let without_room = count(&self.report, |cause| *cause == NodeLimit);
        let unseen = self.frames.saturating_sub(runs);
        let left_out = unseen.min(self.incomplete.saturating_add(without_room));
        let mut missing = untimed.saturating_add(left_out);
        // The layer of 0.2.0 kept the sum of the calls that fitted. Its sections have no CPU times.
        if section.cpu.is_none() && count(&self.report, |cause| *cause == SectionLimit) > 0 {
            missing = missing.max(self.incomplete);
        }
        missing.saturating_add(self.dropped)
    }

    /// Why a count may be too low, if it may.
    pub fn doubt_of_count(&self) -> Option<String> {
        let frames = self.incomplete.saturating_add(self.dropped);
        (frames > 0)
            .then(|| format!("calls were left out of {frames} of the frames, and could break it"))
    }

    /// The frames in which it ran.
    pub fn runs(&self, section: &SectionReport) -> u64 {
        let runs = (section.frequency * self.frames as f64).round() as u64;
        let on_gpu = samples(section.gpu).saturating_add(section.untimed);
        runs.max(samples(section.cpu)).max(on_gpu)
    }

    /// Why a budget that holds on `stats` may not hold with the `missing` samples, if it may not.
    pub fn doubt(
        &self,
        rule: &Rule,
        statistic: Statistic,
        stats: Stats,
        missing: u64,
    ) -> Option<String> {
        let highest = highest(statistic, stats, missing);
        if missing == 0 || highest.is_some_and(|it| rule.allows(nanos(it))) {
            return None;
        }
        let causes = self.report.lost.iter().map(|loss| loss.cause);
        let causes = match &Vec::from_iter(causes.filter(costs_time).map(LossCause::name))[..] {
            _ if self.report.frame.timed.is_some() => " (record without --every)".to_owned(),
            [] if !self.report.shaders.is_empty() => " (record without --count)".to_owned(),
            [] => String::new(),
            causes => format!(" ({})", causes.join(", ")),
        };
        let what = match missing {
            1 => "1 time was".into(),
            _ => format!("{missing} times were"),
        };
        Some(format!("{what} not measured{causes}, and could break it"))
    }
}

fn add_unknown_facts(all: &mut HashSet<(String, String)>, calls: &Calls) {
    let facts = calls.facts.sorted().into_iter();
    for (index, fact, _) in facts.filter(|it| it.2 == Count::Unknown) {
        let first = calls.list.get(index as usize);
        for call in std::iter::successors(first, |it| calls.list.get(it.parent as usize)) {
            all.insert((calls.name(call).into(), fact.to_lowercase()));
        }
    }
}

/// The most that a statistic can be, however long the `missing` samples were.
fn highest(statistic: Statistic, stats: Stats, missing: u64) -> Option<Duration> {
    let percent = match statistic {
        Statistic::Mean | Statistic::Max | Statistic::Total => return None,
        Statistic::Median => 50,
        Statistic::P95 => 95,
        Statistic::P99 => 99,
    };
    let rank = |percent: u128, samples: u128| (percent * samples).div_ceil(100);
    let samples = stats.samples as u128;
    let wanted = rank(percent, samples + u128::from(missing));
    let known = [
        (50, stats.p50),
        (95, stats.p95),
        (99, stats.p99),
        (100, stats.max),
    ];
    let above = known.iter().find(|it| rank(it.0, samples) >= wanted);
    above.map(|it| it.1)
}

fn costs_time(cause: &LossCause) -> bool {
    !HARMLESS.contains(cause)
}

fn count(report: &Report, is_wanted: impl Fn(&LossCause) -> bool) -> u64 {
    let losses = report.lost.iter().filter(|loss| is_wanted(&loss.cause));
    losses.fold(0, |sum, loss| sum.saturating_add(loss.count))
}

fn samples(stats: Option<Stats>) -> u64 {
    stats.map_or(0, |stats| stats.samples as u64)
}
