//! Times and ratios in the unit that fits them.

use std::fmt;
use std::time::Duration;

/// Displays a time to three digits, such as `850 ns`, `12.3 µs` or `1.20 ms`, in at most
/// `WIDTH` characters. It doesn't allocate, and it ignores the format's width.
#[derive(Clone, Copy, Debug)]
pub struct ShortTime(pub Duration);

impl ShortTime {
    /// The most characters that it takes.
    pub const WIDTH: usize = 7;
}

const SECOND: u128 = 1_000_000_000;

/// The nanoseconds in the last digit, the decimals shown, and the unit, from fine to coarse.
const STEPS: [(u128, u32, &str); 12] = [
    (1, 0, "ns"),
    (10, 2, "µs"),
    (100, 1, "µs"),
    (1_000, 0, "µs"),
    (10_000, 2, "ms"),
    (100_000, 1, "ms"),
    (1_000_000, 0, "ms"),
    (SECOND / 100, 2, "s"),
    (SECOND / 10, 1, "s"),
    (SECOND, 0, "s"),
    (60 * SECOND, 0, "min"),
    (3600 * SECOND, 0, "h"),
];

impl fmt::Display for ShortTime {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (step, decimals, unit) in STEPS {
            // Rounding comes before the choice of unit, so that 999.6 µs is 1.00 ms.
            let digits = (self.0.as_nanos() + step / 2) / step;
            if digits < 1000 {
                let value = digits as f64 / f64::from(10_u32.pow(decimals));
                return write!(formatter, "{value:.*} {unit}", decimals as usize);
            }
        }
        formatter.write_str(">999 h")
    }
}

/// Displays a size to three digits or so, such as `512 B`, `4 KiB` or `1.25 GiB`.
#[derive(Clone, Copy, Debug)]
pub struct ShortBytes(pub u64);

impl fmt::Display for ShortBytes {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let power = self.0.max(1).ilog(1024);
        let value = self.0 as f64 / 1024_f64.powi(power as i32);
        let decimals = match value {
            ..9.995 if value.fract() != 0.0 => 2,
            ..99.95 if value.fract() != 0.0 => 1,
            _ => 0,
        };
        let unit = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"][power as usize];
        write!(formatter, "{value:.decimals$} {unit}")
    }
}

/// Displays a ratio as a change, such as `-3.0%`, `+250%` or `×12.5`, in at most 7 characters.
#[derive(Clone, Copy, Debug)]
pub struct Change(pub f64);

impl fmt::Display for Change {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let percent = (self.0 - 1.0) * 100.0;
        match self.0 {
            _ if percent.abs() < 0.005 => formatter.write_str("0.00%"),
            _ if percent.abs() < 0.995 => write!(formatter, "{percent:+.2}%"),
            ..1.9995 => write!(formatter, "{percent:+.1}%"),
            ..10.0 => write!(formatter, "{percent:+.0}%"),
            ..9_999.95 => write!(formatter, "×{:.1}", self.0),
            _ => write!(formatter, "×{:.1e}", self.0),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ratio_is_a_change_in_percent_until_that_gets_long() {
        let texts = [0.001, 0.97, 0.999_99, 1.004, 1.25, 3.5, 12.5, 2e12].map(Change);
        assert_eq!(
            texts.map(|change| change.to_string()).join(" "),
            "-99.9% -3.0% 0.00% +0.40% +25.0% +250% ×12.5 ×2.0e12"
        );
    }

    #[test]
    fn a_time_gets_three_digits_in_the_unit_that_fits() {
        for (nanos, expected) in [
            (0, "0 ns"),
            (999, "999 ns"),
            (1_000, "1.00 µs"),
            (9_995, "10.0 µs"),
            (12_340, "12.3 µs"),
            (999_499, "999 µs"),
            (999_500, "1.00 ms"),
            (16_666_667, "16.7 ms"),
            (999_600_000, "1.00 s"),
            (999_400_000_000, "999 s"),
            (1_200_000_000_000, "20 min"),
            (58_000_000_000_000, "967 min"),
            (86_400_000_000_000, "24 h"),
            (u64::MAX, ">999 h"),
        ] {
            let text = ShortTime(Duration::from_nanos(nanos)).to_string();
            assert_eq!(text, expected);
            assert!(text.chars().count() <= ShortTime::WIDTH);
        }
    }
}
