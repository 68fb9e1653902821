//! Percentages as people type them.

use anyhow::{Context, Result};

/// Gives a fraction. The sign is required, as 0.03 could be meant as 3% or as 0.03%.
pub fn parse_percent(text: &str) -> Result<f64> {
    let number = text.trim().strip_suffix('%');
    let percent = number.and_then(|number| number.trim().parse::<f64>().ok());
    let percent = percent.filter(|percent| percent.is_finite() && *percent >= 0.0);
    Ok(percent.context("write a percentage with its sign, such as 3% or 0.5%")? / 100.0)
}
