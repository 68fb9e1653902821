//! The switches that recording checks, in one word so that "nothing to do" costs one load.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

#[derive(Clone, Copy)]
pub(crate) enum Switch {
    Measuring = 1,
    Labels = 2,
    Destroyed = 4,
    /// Every handle is gone, so threads can let go of their recorders.
    Orphaned = 8,
}

/// Above the switches, the word counts the jobs being recorded: they run to their end even if
/// measuring is switched off meanwhile.
const ONE_JOB: usize = 16;

#[derive(Default)]
pub(crate) struct Mode(AtomicUsize);

#[derive(Clone, Copy)]
pub(crate) struct Switches(usize);

impl Mode {
    #[inline]
    pub(crate) fn get(&self) -> Switches {
        Switches(if crate::ENABLED {
            self.0.load(Relaxed)
        } else {
            0
        })
    }

    pub(crate) fn set(&self, switch: Switch, on: bool) {
        if on {
            self.0.fetch_or(switch as usize, Relaxed);
        } else {
            self.0.fetch_and(!(switch as usize), Relaxed);
        }
    }

    pub(super) fn job_opened(&self) {
        self.0.fetch_add(ONE_JOB, Relaxed);
    }

    pub(super) fn job_closed(&self) {
        self.0.fetch_sub(ONE_JOB, Relaxed);
    }
}

impl Switches {
    #[inline]
    pub(crate) fn has(self, switch: Switch) -> bool {
        self.0 & switch as usize != 0
    }

    /// Whether a plain section has nothing to do.
    #[inline]
    pub(crate) fn is_idle(self) -> bool {
        self.0 == 0
    }

    /// Whether a plain section has nothing to do but its label.
    #[inline]
    pub(super) fn is_labels_only(self) -> bool {
        self.0 == Switch::Labels as usize
    }
}
