//! Which of a recording's frames to use.

use std::fmt;
use std::ops::RangeInclusive;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use ash_profiler_core::analysis::FoundWarmUp;
use ash_profiler_core::framing::baseline_name;
use ash_profiler_core::model::{FrameEnd, FrameRecord};
use ash_profiler_core::report::units::ShortTime;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::time::parse_time;

#[derive(clap::Args, Clone, Default)]
pub struct FrameChoice {
    /// Leave out the start: a number of frames, a time such as 2s, or auto for the warm-up
    /// [default: auto for the printed report and the page, and else 0]
    #[arg(long, value_name = "N|TIME|auto", value_parser = parse_skip, help_heading = HEADING)]
    skip: Option<Skip>,
    /// Only the frames with these numbers or times, such as 100-200, 100-, 812 or 10s-20s, or those
    /// around a baseline of `top`: 0-baseline, baseline- or baseline-baseline2
    #[arg(long, value_name = "FIRST-LAST", value_parser = parse_range, help_heading = HEADING)]
    #[arg(conflicts_with = "skip")]
    range: Option<Range>,
    #[command(flatten)]
    pub ends: FrameEndFlag,
    /// Split each kernel's row by its group counts, and by those push constants that take few values
    #[arg(long, value_name = "WHAT", help_heading = "Choosing sections")]
    pub by: Option<Split>,
}

#[derive(clap::ValueEnum, Clone, Copy, PartialEq)]
pub enum Split {
    Shape,
}

#[derive(clap::Args, Clone, Default)]
pub struct FrameEndFlag {
    /// What ends a frame under the layer [default: the first of these that keeps recurring]
    #[arg(long, value_name = "SIGN", value_parser = sign_parser(), help_heading = HEADING)]
    pub frame_end: Option<FrameEnd>,
}

fn sign_parser() -> impl TypedValueParser<Value = FrameEnd> {
    let names = PossibleValuesParser::new(FrameEnd::SIGNS.map(FrameEnd::name));
    names.try_map(|name| FrameEnd::sign_named(&name).ok_or("it is no sign"))
}

const HEADING: &str = "Choosing frames";

#[derive(Clone, Copy, PartialEq)]
enum Skip {
    Frames(u64),
    Time(Duration),
    WarmUp,
}

#[derive(Clone)]
enum Range {
    Numbers(RangeInclusive<u64>),
    /// Of the frames' ends, from when the first began.
    Times(RangeInclusive<Duration>),
    /// From the baseline of one number to that of another. The start of the run has 0.
    Baselines(std::ops::Range<u64>),
}

/// The frames that have gone by, chosen or not.
pub struct Seen {
    pub count: u64,
    pub numbers: RangeInclusive<u64>,
    pub baselines: u64,
    /// When the first began, and when the latest ended.
    start: u64,
    end: u64,
}

impl Seen {
    /// Adds a frame to those seen before, if there were any.
    pub fn add<'a>(before: &'a mut Option<Self>, frame: &FrameRecord) -> &'a Self {
        let seen = before.get_or_insert(Self {
            count: 0,
            baselines: 0,
            numbers: frame.number..=frame.number,
            start: frame.start.or(frame.begun).unwrap_or(frame.end),
            end: 0,
        });
        let (first, last) = seen.numbers.clone().into_inner();
        seen.numbers = first.min(frame.number)..=last.max(frame.number);
        (seen.count, seen.end) = (seen.count + 1, frame.end);
        seen.baselines = frame.usage.as_ref().map_or(0, |usage| usage.baselines);
        seen
    }

    /// At the latest one's end.
    pub fn time(&self) -> Duration {
        Duration::from_nanos(self.end.saturating_sub(self.start))
    }
}

impl FrameChoice {
    /// People are spared the warm-up, unless they have chosen frames themselves.
    pub fn for_people(mut self) -> Self {
        if self.range.is_none() {
            self.skip.get_or_insert(Skip::WarmUp);
        }
        self
    }

    /// Every frame, cut in the same way.
    pub fn all(&self) -> Self {
        Self {
            skip: None,
            range: None,
            ..self.clone()
        }
    }

    /// Likewise, those of a range as `--range` takes it.
    pub fn within(&self, range: &str) -> Result<Self> {
        Ok(Self {
            range: Some(parse_range(range)?),
            ..self.all()
        })
    }

    pub fn is_all(&self) -> bool {
        self.range.is_none() && self.skip.is_none_or(|skip| skip == Skip::Frames(0))
    }

    pub fn skips_warm_up(&self) -> bool {
        self.skip == Some(Skip::WarmUp)
    }

    /// The number of the last baseline that it names, or 0.
    pub fn last_baseline(&self) -> u64 {
        match &self.range {
            Some(Range::Baselines(between)) if between.end == u64::MAX => between.start,
            Some(Range::Baselines(between)) => between.end,
            _ => 0,
        }
    }

    /// A range that the user names counts even if the program reset its statistics after it.
    pub fn heeds_resets(&self) -> bool {
        self.range.is_none()
    }

    /// Tells the reader of a report what it covers. A report tells of its warm-up by itself.
    pub fn remark(&self) -> Option<String> {
        let rest = "Losses and the library's single-shots are those of the whole run.";
        (!self.is_all() && !self.skips_warm_up()).then(|| format!("Only {self}. {rest}"))
    }

    /// `frame` is the latest of those `seen`.
    pub fn has(&self, frame: &FrameRecord, seen: &Seen, warm_up: &FoundWarmUp) -> bool {
        match (&self.range, self.skip) {
            (Some(Range::Numbers(numbers)), _) => numbers.contains(&frame.number),
            (Some(Range::Times(times)), _) => times.contains(&seen.time()),
            (Some(Range::Baselines(between)), _) => between.contains(&seen.baselines),
            (_, Some(Skip::Frames(count))) => seen.count > count,
            (_, Some(Skip::Time(time))) => seen.time() > time,
            (_, Some(Skip::WarmUp)) => warm_up.frames.binary_search(&frame.number).is_err(),
            (None, None) => true,
        }
    }
}

impl fmt::Display for FrameChoice {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.range, self.skip) {
            (Some(Range::Numbers(numbers)), _) => match numbers.clone().into_inner() {
                (first, u64::MAX) => write!(out, "frames from {first} on"),
                (first, last) if first == last => write!(out, "frame {first}"),
                (first, last) => write!(out, "frames {first} to {last}"),
            },
            (Some(Range::Times(times)), _) => match times.clone().into_inner() {
                (first, Duration::MAX) => write!(out, "frames from {} on", ShortTime(first)),
                (first, last) => write!(
                    out,
                    "frames from {} to {}",
                    ShortTime(first),
                    ShortTime(last)
                ),
            },
            (Some(Range::Baselines(between)), _) => {
                let [first, last] = [between.start, between.end].map(baseline_name);
                match (between.start, between.end) {
                    (0, _) => write!(out, "frames before {last}"),
                    (_, u64::MAX) => write!(out, "frames from {first} on"),
                    _ => write!(out, "frames from {first} to {last}"),
                }
            }
            (_, Some(Skip::Frames(count))) => write!(out, "frames after the first {count}"),
            (_, Some(Skip::Time(time))) => {
                write!(out, "frames after the first {}", ShortTime(time))
            }
            (_, Some(Skip::WarmUp)) => out.write_str("frames after the warm-up"),
            (None, None) => out.write_str("all frames"),
        }
    }
}

fn parse_skip(text: &str) -> Result<Skip> {
    match text.trim().parse() {
        Ok(count) => Ok(Skip::Frames(count)),
        Err(_) if text.trim() == "auto" => Ok(Skip::WarmUp),
        Err(_) => parse_time(text).map(Skip::Time),
    }
}

fn parse_baselines(first: &str, last: &str) -> Result<Range> {
    let number = |text: &str| match text {
        "0" => Some(0),
        "" => Some(u64::MAX),
        "baseline" => Some(1),
        _ => text.strip_prefix("baseline")?.parse().ok(),
    };
    let between = number(first)
        .zip(number(last))
        .map(|(first, last)| first..last);
    let between = between.filter(|it| !it.is_empty());
    between
        .map(Range::Baselines)
        .context("write 0-baseline, baseline- or baseline-baseline2")
}

fn parse_range(text: &str) -> Result<Range> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let (first, last) = (first.trim(), last.trim());
    if text.contains("baseline") {
        return parse_baselines(first, last);
    }
    let number = |text: &str| {
        if text.is_empty() {
            Some(u64::MAX)
        } else {
            text.parse().ok()
        }
    };
    let time = |text: &str| match text {
        "" => Some(Duration::MAX),
        "0" => Some(Duration::ZERO),
        _ => parse_time(text).ok(),
    };
    let numbers = number(first)
        .zip(number(last))
        .map(|(first, last)| (first <= last, Range::Numbers(first..=last)));
    let times = time(first).zip(time(last)).filter(|_| text.contains('-'));
    let times = times.map(|(first, last)| (first <= last, Range::Times(first..=last)));
    let (is_in_order, range) = numbers.or(times).filter(|_| !first.is_empty()).context(
        "write the numbers of the first and the last frame, as in 100-200, 100- or 812, or two \
         times, as in 10s-20s",
    )?;
    ensure!(is_in_order, "write the lower number first");
    Ok(range)
}
