//! How far above the usual a time must be to make a hitch.

use super::series::Series;
use super::window::LEAST_KEPT;
use crate::model::nanos;
use crate::settings::Settings;

/// Medians are over this many measured frames, and need half as many values.
pub(super) const BASELINE_FRAMES: usize = LEAST_KEPT;

#[derive(Clone, Copy)]
pub(super) struct Threshold {
    factor: f64,
    min_excess: u64,
}

impl Threshold {
    pub(super) fn new(settings: &Settings) -> Self {
        Self {
            factor: settings.hitch_factor,
            min_excess: nanos(settings.hitch_min_excess),
        }
    }

    pub(super) fn is_passed(self, time: u64, usual: u64) -> bool {
        time as f64 > usual as f64 * self.factor && time - usual >= self.min_excess
    }

    /// It is `false` if the newest time is usual beside most of the baseline, and so beside its median.
    pub(super) fn may_be_passed(self, series: &Series, which: usize) -> bool {
        let mut times = series
            .newest_first()
            .map(|(_, sample)| sample.times[which].get());
        let Some(time) = times
            .next()
            .flatten()
            .filter(|&time| time >= self.min_excess)
        else {
            return false;
        };
        let baseline = times.flatten().take(BASELINE_FRAMES);
        let mut alike = baseline.filter(|&earlier| !self.is_passed(time, earlier));
        alike.nth(BASELINE_FRAMES / 2).is_none()
    }
}
