//! What is known of one time over many samples.

use std::time::Duration;

/// Statistics of one time over the window or the whole run. Percentiles are by nearest rank: exact
/// over the window, and within 1% over the whole run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// The newest sample.
    pub last: Duration,
    /// The arithmetic mean.
    pub mean: Duration,
    /// The shortest sample.
    pub min: Duration,
    /// The longest sample.
    pub max: Duration,
    /// The median.
    pub p50: Duration,
    /// The 95th percentile.
    pub p95: Duration,
    /// The 99th percentile.
    pub p99: Duration,
    /// The sum of the samples. Under `--every` it is scaled up to the frames that were not timed.
    pub total: Duration,
    /// The number of samples: at least 1.
    pub samples: usize,
}
