//! A budget, from the text that people type.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Context, Error, Result, bail, ensure};
use ash_profiler::Stats;

use crate::time::parse_time;
use crate::tree::parse_path;

#[derive(Clone, Debug, PartialEq)]
pub struct Budget {
    /// The section's names. `None` is the whole frame.
    pub path: Option<Vec<String>>,
    pub rule: Rule,
}

impl Budget {
    /// Reads `PATH:STAT<TIME`. A rule has no colon, so the path may have any number.
    pub fn of_section(text: &str) -> Result<Self> {
        let (path, rule) = text.rsplit_once(':').context(
            "write the section's path, a colon and the rule, as in 'scene/shadows:p95<2ms'; for \
             the whole frame, use --frame-budget",
        )?;
        Ok(Self {
            path: Some(parse_path(path)),
            rule: rule.parse()?,
        })
    }

    /// Reads `STAT<TIME`.
    pub fn of_frame(text: &str) -> Result<Self> {
        ensure!(
            !text.contains(':'),
            "a frame's budget has no path, as in 'p99<16.6ms'; for a section, use --budget"
        );
        let rule = text.parse()?;
        Ok(Self { path: None, rule })
    }
}

/// `STAT<TIME`
#[derive(Clone, Debug, PartialEq)]
pub struct Rule {
    /// `None` is a section's GPU time, or a frame's interval.
    pub side: Option<Side>,
    pub statistic: Statistic,
    pub limit: Duration,
    /// Whether the limit itself is allowed: `<=`.
    pub inclusive: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    Cpu,
    Gpu,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Statistic {
    Mean,
    Median,
    P95,
    P99,
    Max,
}

impl Rule {
    pub fn allows(&self, time: Duration) -> bool {
        time < self.limit || (self.inclusive && time == self.limit)
    }
}

impl FromStr for Rule {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let plain = text.to_lowercase().replace('≤', "<=");
        let (measure, limit) = plain.split_once('<').with_context(|| {
            format!("{text:?} has no <; write a statistic and its upper limit, as in 'p95<2ms'")
        })?;
        let (side, statistic) = match measure.split_once('.').map(|(a, b)| (a.trim(), b)) {
            Some(("cpu", statistic)) => (Some(Side::Cpu), statistic),
            Some(("gpu", statistic)) => (Some(Side::Gpu), statistic),
            _ => (None, measure),
        };
        Ok(Self {
            side,
            statistic: statistic.trim().parse()?,
            limit: parse_time(limit.strip_prefix('=').unwrap_or(limit))?,
            inclusive: limit.starts_with('='),
        })
    }
}

impl Statistic {
    pub fn of(self, stats: Stats) -> Duration {
        match self {
            Self::Mean => stats.mean,
            Self::Median => stats.p50,
            Self::P95 => stats.p95,
            Self::P99 => stats.p99,
            Self::Max => stats.max,
        }
    }
}

impl FromStr for Statistic {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Ok(match text {
            "mean" | "avg" | "average" => Self::Mean,
            "median" | "p50" => Self::Median,
            "p95" => Self::P95,
            "p99" => Self::P99,
            "max" | "maximum" => Self::Max,
            _ => bail!(
                "{text:?} is not a statistic; write mean, median, p95, p99 or max, with cpu. or \
                 gpu. before it to choose that time"
            ),
        })
    }
}

impl fmt::Display for Statistic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Mean => "mean",
            Self::Median => "median",
            Self::P95 => "p95",
            Self::P99 => "p99",
            Self::Max => "max",
        })
    }
}
