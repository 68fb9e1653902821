//! A row's numbers for the whole run. The script makes the same for a range.

use std::time::Duration;

use ash_profiler::{SectionReport, Stats};
use ash_profiler_core::analysis::Distribution;
use ash_profiler_core::model::facts::unit_of;
use ash_profiler_core::model::nanos;
use ash_profiler_core::report::text::with_prefix;
use serde::Serialize;

const MOST_BINS: usize = 40;
/// The least ratio of a bin's ends, as a logarithm. A bin that is no wider than the collector's
/// buckets would show their pattern and not the section's.
const LEAST_BIN_WIDTH: f64 = 0.03;

#[derive(Default, Serialize)]
pub struct Figures<'a> {
    pub share: Option<f32>,
    /// In a frame in which it ran.
    calls: Option<f64>,
    /// The frames in which it ran.
    runs: Option<u64>,
    gpu_self: Option<u64>,
    pub gpu: Option<Times>,
    cpu: Option<Times>,
    facts: Vec<(&'a str, String)>,
}

#[derive(Serialize)]
pub struct Times {
    samples: usize,
    mean: u64,
    total: u64,
    #[serde(flatten)]
    spread: Option<Spread>,
}

#[derive(Serialize)]
struct Spread {
    min: u64,
    p50: u64,
    p95: u64,
    p99: u64,
    max: u64,
    /// Counts, from `min` to `max` on a log scale. A saved report has none.
    bins: Vec<u64>,
}

impl<'a> Figures<'a> {
    /// The distributions are those on the CPU and on the GPU.
    pub fn new(section: &'a SectionReport, [on_cpu, on_gpu]: &[Distribution; 2]) -> Self {
        let rates = [
            ("bytes a second", section.bytes_per_second, "B/s"),
            ("items a second", section.items_per_second, ""),
        ];
        let rates = (rates.into_iter())
            .filter_map(|(name, rate, unit)| Some((name, with_prefix(rate?, unit))));
        let facts = (section.facts.iter())
            .map(|(name, &mean)| (name.as_str(), with_prefix(mean, unit_of(name))));
        let samples = section
            .gpu
            .or(section.cpu)
            .map_or(0, |it| it.samples as u64);
        Self {
            share: section.share.map(|share| share as f32),
            calls: Some(section.calls),
            runs: Some(samples + section.untimed),
            gpu_self: section.gpu_self.map(nanos),
            gpu: section.gpu.map(|stats| Times::new(stats, on_gpu)),
            cpu: section.cpu.map(|stats| Times::new(stats, on_cpu)),
            facts: facts.chain(rates).collect(),
        }
    }

    /// For a row that is no section.
    pub fn of_gpu_time(times: Times, share: Option<f64>) -> Self {
        Self {
            share: share.map(|share| share as f32),
            gpu: Some(times),
            ..Self::default()
        }
    }
}

impl Times {
    pub fn new(stats: Stats, distribution: &Distribution) -> Self {
        let [min, max] = [stats.min, stats.max].map(nanos);
        // The script places times by the same formula.
        let log = |time: u64| ((time as f64 + 1.0) / (min as f64 + 1.0)).ln();
        let count = ((log(max) / LEAST_BIN_WIDTH) as usize).clamp(1, MOST_BINS);
        let mut bins = vec![0; if distribution.is_empty() { 0 } else { count }];
        for &(time, samples) in distribution {
            let bin = (log(time) / log(max) * count as f64) as usize;
            bins[bin.min(count - 1)] += samples;
        }
        let [p50, p95, p99] = [stats.p50, stats.p95, stats.p99].map(nanos);
        Self {
            samples: stats.samples,
            mean: nanos(stats.mean),
            total: nanos(stats.total),
            spread: Some(Spread {
                min,
                p50,
                p95,
                p99,
                max,
                bins,
            }),
        }
    }

    /// A part of `whole`, of which only the mean is known.
    pub fn of_part(whole: Stats, mean: Duration, share: f64) -> Self {
        Self {
            samples: whole.samples,
            mean: nanos(mean),
            total: nanos(whole.total.mul_f64(share)),
            spread: None,
        }
    }
}
