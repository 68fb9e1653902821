//! Which of a recording's frames to use.

use std::fmt;
use std::ops::RangeInclusive;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use ash_profiler_core::model::{FrameEnd, FrameRecord};
use ash_profiler_core::report::units::ShortTime;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::time::parse_time;

#[derive(clap::Args, Clone)]
pub struct FrameChoice {
    /// Leave out the warm-up: a number of frames, or a time such as 2s
    #[arg(long, value_name = "N|TIME", value_parser = parse_warm_up, help_heading = HEADING)]
    skip: Option<WarmUp>,
    /// Only the frames with these numbers, such as 100-200, 100- or 812
    #[arg(long, value_name = "FIRST-LAST", value_parser = parse_range, help_heading = HEADING)]
    #[arg(conflicts_with = "skip")]
    range: Option<RangeInclusive<u64>>,
    #[command(flatten)]
    pub ends: FrameEndFlag,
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

#[derive(Clone, Copy)]
enum WarmUp {
    Frames(u64),
    Time(Duration),
}

/// The frames that have gone by, chosen or not.
pub struct Seen {
    pub count: u64,
    pub numbers: RangeInclusive<u64>,
    /// When the first began.
    start: u64,
}

impl Seen {
    /// Adds a frame to those seen before, if there were any.
    pub fn add<'a>(before: &'a mut Option<Self>, frame: &FrameRecord) -> &'a Self {
        let seen = before.get_or_insert(Self {
            count: 0,
            numbers: frame.number..=frame.number,
            start: frame.start.or(frame.begun).unwrap_or(frame.end),
        });
        let (first, last) = seen.numbers.clone().into_inner();
        seen.numbers = first.min(frame.number)..=last.max(frame.number);
        seen.count += 1;
        seen
    }
}

impl FrameChoice {
    pub fn is_all(&self) -> bool {
        self.skip.is_none() && self.range.is_none()
    }

    /// A range that the user names counts even if the program reset its statistics after it.
    pub fn heeds_resets(&self) -> bool {
        self.range.is_none()
    }

    /// Tells the reader of a report what it covers.
    pub fn notice(&self) -> Option<String> {
        let rest = "Single-shots, compiles and losses are those of the whole run.";
        (!self.is_all()).then(|| format!("Only {self}. {rest}"))
    }

    /// `seen` includes the frame.
    pub fn has(&self, frame: &FrameRecord, seen: &Seen) -> bool {
        match (&self.range, self.skip) {
            (Some(range), _) => range.contains(&frame.number),
            (_, Some(WarmUp::Frames(count))) => seen.count > count,
            (_, Some(WarmUp::Time(time))) => {
                Duration::from_nanos(frame.end.saturating_sub(seen.start)) > time
            }
            (None, None) => true,
        }
    }
}

impl fmt::Display for FrameChoice {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (
            self.range.clone().map(RangeInclusive::into_inner),
            self.skip,
        ) {
            (Some((first, u64::MAX)), _) => write!(out, "frames from {first} on"),
            (Some((first, last)), _) if first == last => write!(out, "frame {first}"),
            (Some((first, last)), _) => write!(out, "frames {first} to {last}"),
            (_, Some(WarmUp::Frames(count))) => write!(out, "frames after the first {count}"),
            (_, Some(WarmUp::Time(time))) => {
                write!(out, "frames after the first {}", ShortTime(time))
            }
            (None, None) => out.write_str("all frames"),
        }
    }
}

fn parse_warm_up(text: &str) -> Result<WarmUp> {
    match text.trim().parse() {
        Ok(count) => Ok(WarmUp::Frames(count)),
        Err(_) => parse_time(text).map(WarmUp::Time),
    }
}

fn parse_range(text: &str) -> Result<RangeInclusive<u64>> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let last = match last.trim() {
        "" => Ok(u64::MAX),
        last => last.parse(),
    };
    let (first, last) = (first.trim().parse().ok().zip(last.ok()))
        .context("write the numbers of the first and the last frame, as in 100-200, 100- or 812")?;
    ensure!(first <= last, "write the lower number first");
    Ok(first..=last)
}
