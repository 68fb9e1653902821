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

/// `STAT<TIME` or `COUNT<NUMBER`
#[derive(Clone, Debug, PartialEq)]
pub struct Rule {
    pub measure: Measure,
    /// A time is in nanoseconds.
    pub limit: f64,
    /// Whether the limit itself is allowed: `<=`.
    pub inclusive: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Measure {
    /// Without a side, it is a section's GPU time, or a frame's interval.
    Time(Option<Side>, Statistic),
    /// A fact, or another number of the report's: for a frame, or else for the whole run.
    Count { name: String, is_total: bool },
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
    Total,
}

impl Rule {
    pub fn allows(&self, amount: f64) -> bool {
        amount < self.limit || (self.inclusive && amount == self.limit)
    }
}

impl FromStr for Rule {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let plain = text.to_lowercase().replace('≤', "<=");
        let (measure, limit) = plain.split_once('<').with_context(|| {
            format!("{text:?} has no <; write a statistic and its upper limit, as in 'p95<2ms'")
        })?;
        let (inclusive, limit) = (
            limit.starts_with('='),
            limit.strip_prefix('=').unwrap_or(limit),
        );
        let (side, statistic) = match measure.split_once('.').map(|(a, b)| (a.trim(), b)) {
            Some(("cpu", statistic)) => (Some(Side::Cpu), statistic),
            Some(("gpu", statistic)) => (Some(Side::Gpu), statistic),
            _ => (None, measure),
        };
        let (measure, limit) = match statistic.trim().parse() {
            Ok(statistic) => (Measure::Time(side, statistic), nanos(parse_time(limit)?)),
            Err(error) if side.is_some() || parse_time(limit).is_ok() => return Err(error),
            Err(_) => {
                let (name, is_total) = match measure.trim().strip_suffix(".total") {
                    Some(name) => (name.into(), true),
                    None => (measure.trim().into(), false),
                };
                (Measure::Count { name, is_total }, parse_count(limit)?)
            }
        };
        Ok(Self {
            measure,
            limit,
            inclusive,
        })
    }
}

pub fn nanos(time: Duration) -> f64 {
    time.as_nanos() as f64
}

/// Reads a number in lower case, such as `300`, `1.5m` or `512 mib`.
fn parse_count(text: &str) -> Result<f64> {
    let text = text.trim();
    let number = text.trim_end_matches(char::is_alphabetic);
    ensure!(
        !number.contains(','),
        "{text:?} has a comma; write a point for decimals and nothing between thousands"
    );
    let unit = &text[number.len()..];
    let prefix = unit.strip_suffix('b').unwrap_or(unit);
    let (prefix, base) = prefix
        .strip_suffix('i')
        .map_or((prefix, 1000_f64), |it| (it, 1024.0));
    let power = ["", "k", "m", "g", "t"].iter().position(|it| *it == prefix);
    let value = number.trim().replace('_', "").parse::<f64>().ok();
    let count = value
        .zip(power)
        .map(|(value, power)| value * base.powi(power as i32));
    count
        .filter(|it| it.is_finite() && *it >= 0.0)
        .with_context(|| format!("{text:?} is not a count; write one such as 300, 1.5M or 512MiB"))
}

impl Statistic {
    pub fn of(self, stats: Stats) -> Duration {
        match self {
            Self::Mean => stats.mean,
            Self::Median => stats.p50,
            Self::P95 => stats.p95,
            Self::P99 => stats.p99,
            Self::Max => stats.max,
            Self::Total => stats.total,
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
            "total" | "sum" => Self::Total,
            _ => bail!(
                "{text:?} is not a statistic; write mean, median, p95, p99 or max, or else total, \
                 with cpu. or gpu. before it to choose that time"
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
            Self::Total => "total",
        })
    }
}
