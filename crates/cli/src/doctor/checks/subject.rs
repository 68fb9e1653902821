//! The device under test, and what the checks share.

use std::cell::Cell;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use crate::doctor::rig::{Rig, Speed, Work};
use crate::doctor::vulkan::Loader;

/// Work that dwarfs the time of a submit, and is far below a driver's time-out of a second or more.
pub(super) const LONG: Duration = Duration::from_millis(100);
/// Work that dwarfs the time of a timestamp.
pub(super) const HEAVY: Duration = Duration::from_millis(10);

/// A device that is ready for the checks.
pub struct Subject<'a> {
    pub(super) rig: Rig<'a>,
    /// Its place in the loader's list.
    pub(super) index: usize,
    pub(super) dispatches: Speed,
    draws: Cell<Option<Speed>>,
    pub(super) opened: Instant,
}

impl<'a> Subject<'a> {
    pub fn new(loader: &'a Loader, index: usize) -> Result<Self> {
        let opened = Instant::now();
        let rig = open(loader, index, false)?;
        Ok(Self {
            index,
            opened,
            draws: Cell::new(None),
            dispatches: rig.speed_of(Work::Dispatch)?,
            rig,
        })
    }

    /// Nothing is drawn before a check needs it: on lavapipe 22.3, one render pass spoils the plain
    /// sections of all later dispatches.
    pub(super) fn draws(&self) -> Result<Option<Speed>> {
        if self.draws.get().is_none() && self.rig.pipelines.can_draw() {
            self.draws.set(Some(self.rig.speed_of(Work::Pass)?));
        }
        Ok(self.draws.get())
    }

    /// A dispatch that takes about `time`.
    pub(super) fn dispatch(&self, time: Duration) -> Work {
        Work::Dispatch(self.dispatches.units(time))
    }
}

pub(super) fn open(loader: &Loader, index: usize, labels: bool) -> Result<Rig<'_>> {
    let physical = loader.devices()?.into_iter().nth(index);
    Rig::new(loader, physical.context("the device is gone")?, labels)
}

/// The results of `count` measurements.
pub(super) fn repeat<T>(count: usize, mut measure: impl FnMut() -> Result<T>) -> Result<Vec<T>> {
    (0..count).map(|_| measure()).collect()
}

pub(super) fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
