//! All that recording checks, in one word: "nothing to do" and "as before" then cost one load.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

#[derive(Clone, Copy)]
pub(crate) enum Switch {
    Measuring = 1,
    Labels = 2,
    Destroyed = 4,
    /// Every handle is gone, so threads can let go of their captures.
    Orphaned = 8,
}

/// Above the switches, the word counts the single-shots being recorded: they run to their end even
/// if measuring is switched off meanwhile. Above those is the number of the open frame.
const ONE_SINGLE_SHOT: u64 = 1 << 4;
const ONE_FRAME: u64 = 1 << 24;
pub(super) const MAX_SINGLE_SHOTS: usize = (ONE_FRAME / ONE_SINGLE_SHOT) as usize - 1;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Mode(u64);

impl Mode {
    #[inline]
    pub(crate) fn has(self, switch: Switch) -> bool {
        self.0 & switch as u64 != 0
    }

    #[inline]
    pub(crate) fn frame(self) -> u64 {
        self.0 / ONE_FRAME
    }

    pub(crate) fn open_single_shots(self) -> u64 {
        self.0 % ONE_FRAME / ONE_SINGLE_SHOT
    }

    /// Whether a plain section has nothing to do.
    #[inline]
    pub(crate) fn is_idle(self) -> bool {
        self.0.is_multiple_of(ONE_FRAME)
    }

    /// Whether a plain section has nothing to do but its label.
    #[inline]
    pub(super) fn is_labels_only(self) -> bool {
        self.0 % ONE_FRAME == Switch::Labels as u64
    }
}

#[derive(Default)]
pub(crate) struct SharedMode(AtomicU64);

impl SharedMode {
    #[inline]
    pub(crate) fn get(&self) -> Mode {
        Mode(if crate::ENABLED {
            self.0.load(SeqCst)
        } else {
            0
        })
    }

    pub(crate) fn set(&self, switch: Switch, on: bool) {
        match on {
            true => self.0.fetch_or(switch as u64, SeqCst),
            false => self.0.fetch_and(!(switch as u64), SeqCst),
        };
    }

    /// Opens the next frame, and gives the mode of the one that ends.
    pub(super) fn next_frame(&self, measuring: bool) -> Mode {
        let others = !(Switch::Measuring as u64);
        let next = |mode: u64| Some(mode.wrapping_add(ONE_FRAME) & others | u64::from(measuring));
        let (Ok(before) | Err(before)) = self.0.fetch_update(SeqCst, SeqCst, next);
        Mode(before)
    }

    pub(super) fn single_shot_opened(&self) {
        self.0.fetch_add(ONE_SINGLE_SHOT, SeqCst);
    }

    pub(crate) fn single_shot_closed(&self) {
        self.0.fetch_sub(ONE_SINGLE_SHOT, SeqCst);
    }
}
