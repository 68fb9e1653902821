//! How many queries to set aside for sections that are not known yet. With host reset a wrong guess
//! costs little, and without it, the times of the sections that find no room.

use std::hash::BuildHasher;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use foldhash::fast::FixedState;

use super::{Queries, Room};

/// Two queries a section, and a quarter more for what threads claim and leave unused.
const ROOM_FOR_128_SECTIONS: u32 = 320;
const ROOM_FOR_512_SECTIONS: u32 = 4 * ROOM_FOR_128_SECTIONS;
/// A peak is remembered for at least this many frames, so that a rare heavy frame still fits.
const PEAK_FRAMES: u64 = 1024;
const NAMES: usize = 256;

/// Without host reset, a frame or single-shot has at least this many pipeline statistics queries.
const LEAST_STATISTICS: u32 = 64;

/// The most that something came to in the last one or two thousand frames. One thread notes it.
#[derive(Default)]
pub(crate) struct Peak {
    period: AtomicU64,
    latest: AtomicU32,
    earlier: AtomicU32,
}

impl Peak {
    pub(crate) fn get(&self) -> u32 {
        self.latest.load(Relaxed).max(self.earlier.load(Relaxed))
    }

    pub(crate) fn note(&self, frame: u64, amount: u32) {
        let mut latest = self.latest.load(Relaxed);
        if frame / PEAK_FRAMES > self.period.load(Relaxed) {
            self.period.store(frame / PEAK_FRAMES, Relaxed);
            self.earlier.store(std::mem::take(&mut latest), Relaxed);
        }
        self.latest.store(latest.max(amount), Relaxed);
    }
}

pub(crate) struct Headroom {
    frame_timestamps: Peak,
    frame_statistics: Peak,
    /// It sinks a little with each single-shot that needs less.
    single_shots: AtomicU32,
    /// Large single-shots go by name, so that one of them does not make a thousand small ones large.
    /// Each entry is the name's key above its demand.
    by_name: [AtomicU64; NAMES],
}

impl Headroom {
    pub(super) fn new() -> Self {
        Self {
            frame_timestamps: Peak::default(),
            frame_statistics: Peak::default(),
            single_shots: 0.into(),
            by_name: [const { AtomicU64::new(0) }; NAMES],
        }
    }

    pub(crate) fn key(name: &str) -> u32 {
        FixedState::default().hash_one(name) as u32
    }

    pub(super) fn for_frame(&self, can_grow: bool) -> Room {
        let room = |peak: &Peak, least: u32| match peak.get().min(1 << 30) {
            peak if can_grow => peak + peak / 8,
            peak => least + 2 * peak,
        };
        Room {
            timestamps: room(&self.frame_timestamps, ROOM_FOR_512_SECTIONS).max(1),
            statistics: room(&self.frame_statistics, LEAST_STATISTICS),
        }
    }

    pub(crate) fn note_frame(&self, frame: u64, queries: &Queries) {
        self.frame_timestamps
            .note(frame, queries.timestamps.demand());
        self.frame_statistics
            .note(frame, queries.statistics.demand());
    }

    /// A pre-recorded buffer may get no second chance, so it starts with as much as a frame.
    pub(crate) fn for_single_shot(&self, key: u32, prerecorded: bool, can_grow: bool) -> Room {
        let least = match prerecorded {
            true => ROOM_FOR_512_SECTIONS,
            false => ROOM_FOR_128_SECTIONS,
        };
        let usual = (2 * self.single_shots.load(Relaxed)).clamp(least, ROOM_FOR_512_SECTIONS);
        let named = self.demand_of(key).min(1 << 30);
        match can_grow {
            true => Room {
                timestamps: named.max(1),
                statistics: 0,
            },
            false => Room {
                timestamps: usual.max(2 * named),
                statistics: LEAST_STATISTICS,
            },
        }
    }

    pub(crate) fn note_single_shot(&self, key: u32, demand: u32) {
        let before = self.single_shots.load(Relaxed);
        let usual = demand.clamp(before.saturating_sub(1), ROOM_FOR_512_SECTIONS);
        self.single_shots.store(usual, Relaxed);
        // Halving lets a name that was large once come down again.
        let before = self.demand_of(key);
        if before > 0 || 2 * u64::from(demand) > ROOM_FOR_128_SECTIONS.into() {
            let entry = u64::from(key) << 32 | u64::from(demand.max(before / 2));
            self.by_name[key as usize % NAMES].store(entry, Relaxed);
        }
    }

    fn demand_of(&self, key: u32) -> u32 {
        let entry = self.by_name[key as usize % NAMES].load(Relaxed);
        if entry >> 32 == u64::from(key) {
            entry as u32
        } else {
            0
        }
    }
}
