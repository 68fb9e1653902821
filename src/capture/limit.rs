//! The limit on the sections of a frame or a single-shot.

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};

use crate::model::NameScan;

const WORDS: usize = 64;

/// A bit for the name of each call that the limit kept out. Two names may share one, which at worst
/// leaves out a sum that was whole.
pub(crate) struct DroppedNames([u64; WORDS]);

impl DroppedNames {
    pub(crate) fn may_contain(&self, name: &[u8]) -> bool {
        let (word, bit) = bit_of(name);
        self.0[word] & bit != 0
    }
}

fn bit_of(name: &[u8]) -> (usize, u64) {
    let hash = NameScan::of(name).hash;
    ((hash / 64) as usize % WORDS, 1 << (hash % 64))
}

pub(crate) struct SectionLimit {
    left: AtomicUsize,
    passed: AtomicBool,
    dropped: [AtomicU64; WORDS],
}

impl SectionLimit {
    pub(super) fn new(sections: usize) -> Self {
        Self {
            left: sections.into(),
            passed: false.into(),
            dropped: [const { AtomicU64::new(0) }; WORDS],
        }
    }

    /// Takes up to `wanted` sections, and says how many it got.
    pub(crate) fn take(&self, wanted: usize) -> usize {
        let take = |left: usize| (left > 0).then(|| left.saturating_sub(wanted));
        let left = self.left.fetch_update(Relaxed, Relaxed, take);
        left.map_or(0, |left| left.min(wanted))
    }

    pub(crate) fn note_dropped(&self, name: &[u8]) {
        let (word, bit) = bit_of(name);
        self.dropped[word].fetch_or(bit, Relaxed);
        self.passed.store(true, Relaxed);
    }

    /// Allows `sections` anew, and gives the names that were dropped until now, if any.
    pub(crate) fn restart(&self, sections: usize) -> Option<Box<DroppedNames>> {
        self.left.store(sections, Relaxed);
        self.passed.load(Relaxed).then(|| {
            self.passed.store(false, Relaxed);
            let words = self.dropped.each_ref().map(|word| word.swap(0, Relaxed));
            Box::new(DroppedNames(words))
        })
    }
}
