//! Times as people type them.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

/// Reads a number and its unit, such as `2ms` or `500 µs`.
pub fn parse_time(text: &str) -> Result<Duration> {
    let text = text.trim().to_lowercase();
    let number = text.trim_end_matches(char::is_alphabetic);
    let (number, unit) = (number.trim(), &text[number.len()..]);
    // 1,500 is one and a half in some countries, and fifteen hundred in others.
    ensure!(
        !number.contains(','),
        "{text:?} has a comma; write one time, with a point for decimals and nothing between \
         thousands, as in 16.6ms or 1500us"
    );
    let value = number.parse().ok().filter(|value: &f64| *value >= 0.0);
    let value =
        value.with_context(|| format!("{text:?} is not a time; write one such as 2ms or 500us"))?;
    let nanos_in_unit = match unit {
        "ns" | "nsec" | "nanosecond" | "nanoseconds" => 1.0,
        // The micro sign and the Greek letter look the same.
        "us" | "\u{b5}s" | "\u{3bc}s" | "usec" | "microsecond" | "microseconds" => 1e3,
        "ms" | "msec" | "millisecond" | "milliseconds" => 1e6,
        "s" | "sec" | "second" | "seconds" => 1e9,
        "" => bail!("{number} has no unit; add ns, us, ms or s, as in {number}ms"),
        _ => bail!("{unit:?} is not a unit of time; write ns, us, ms or s"),
    };
    let nanos = (value * nanos_in_unit).round();
    ensure!(nanos < u64::MAX as f64, "{text:?} is too long a time");
    Ok(Duration::from_nanos(nanos as u64))
}
