//! The query pools of one kind, shared out in chunks, the oldest pool first. Taking and giving back
//! need no lock, so a paused thread holds up nobody.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU8, AtomicU64, AtomicUsize};

use ash::vk::{self, Handle};

use crate::model::LossCause;

/// MoltenVK returns zeros from larger pools.
const POOL_SIZE: u32 = 4096;
/// Enough for both ends of any section, and one word has a bit for each chunk of a pool.
pub(super) const CHUNK: u32 = 64;
const CHUNKS: usize = (POOL_SIZE / CHUNK) as usize;
/// In place of the handle, while a thread creates the pool.
const CLAIMED: u64 = u64::MAX;

/// Whole chunks that follow each other in one pool.
#[derive(Clone, Copy, Debug)]
pub(super) struct Range {
    pub pool: vk::QueryPool,
    pub first: u32,
    pub count: u32,
    slot: usize,
}

impl Range {
    fn chunks(self) -> std::ops::Range<usize> {
        (self.first / CHUNK) as usize..((self.first + self.count) / CHUNK) as usize
    }
}

/// What makes new pools.
pub(super) trait PoolSource {
    /// The most pools of one kind that work on this driver.
    fn max_pools(&self) -> Option<usize>;

    /// A pool for these statistics or, with none, for timestamps. With host reset it is reset.
    fn create_pool(
        &self,
        statistics: vk::QueryPipelineStatisticFlags,
        size: u32,
        number: usize,
    ) -> Result<vk::QueryPool, LossCause>;
}

struct Pool {
    /// Null once it is destroyed. The slot is then used again.
    handle: AtomicU64,
    /// A bit for each free chunk.
    free: AtomicU64,
    /// Without host reset: how many of each chunk's first queries need a reset before they are used.
    dirty: [AtomicU8; CHUNKS],
}

#[derive(Default)]
pub(crate) struct Pools {
    /// Empty for timestamps.
    statistics: vk::QueryPipelineStatisticFlags,
    slots: boxcar::Vec<Pool>,
    /// No earlier slot has a free chunk.
    first_free: AtomicUsize,
    /// No slot from here on has been taken from since the last trim.
    first_unused: AtomicUsize,
}

impl Pools {
    pub(super) fn for_statistics(statistics: vk::QueryPipelineStatisticFlags) -> Self {
        Self {
            statistics,
            ..Self::default()
        }
    }

    /// Takes at least a chunk, and no more than covers `queries`. With host reset it is reset.
    pub(super) fn take(&self, device: &impl PoolSource, queries: u32) -> Result<Range, LossCause> {
        let wanted = queries.div_ceil(CHUNK).max(1);
        let lowest_run = |free: u64| {
            let first = free.trailing_zeros();
            (first, (free >> first).trailing_ones().min(wanted))
        };
        let without_run = |free: u64| {
            let (first, count) = (free != 0).then(|| lowest_run(free))?;
            Some(free & !bits(first, count))
        };
        loop {
            for slot in self.first_free.load(Relaxed)..self.slots.count() {
                let Some(pool) = self.slots.get(slot) else {
                    continue;
                };
                let Ok(free) = pool.free.fetch_update(AcqRel, Acquire, without_run) else {
                    _ = (self.first_free).compare_exchange(slot, slot + 1, Relaxed, Relaxed);
                    continue;
                };
                if self.first_unused.load(Relaxed) <= slot {
                    self.first_unused.fetch_max(slot + 1, Relaxed);
                }
                let (first, count) = lowest_run(free);
                return Ok(Range {
                    pool: vk::QueryPool::from_raw(pool.handle.load(Relaxed)),
                    first: first * CHUNK,
                    count: count * CHUNK,
                    slot,
                });
            }
            self.add_pool(device)?;
        }
    }

    #[cold]
    fn add_pool(&self, device: &impl PoolSource) -> Result<(), LossCause> {
        // A race can have moved the hint past a chunk that was just given back.
        if let Some((slot, _)) = self.slots.iter().find(|(_, it)| it.free.load(Relaxed) != 0) {
            self.first_free.fetch_min(slot, Relaxed);
            return Ok(());
        }
        let claim = |pool: &Pool| {
            let is_vacant = pool.handle.load(Relaxed) == 0;
            is_vacant && (pool.handle.compare_exchange(0, CLAIMED, Acquire, Relaxed)).is_ok()
        };
        let slot = match self.slots.iter().find(|(_, pool)| claim(pool)) {
            Some((slot, _)) => slot,
            None if Some(self.slots.count()) == device.max_pools() => {
                return Err(LossCause::OutOfQueries);
            }
            None => self.slots.push(Pool {
                handle: CLAIMED.into(),
                free: 0.into(),
                dirty: [const { AtomicU8::new(0) }; CHUNKS],
            }),
        };
        let pool = &self.slots[slot];
        let created = device.create_pool(self.statistics, POOL_SIZE, slot);
        pool.handle
            .store(created.map_or(0, Handle::as_raw), Release);
        created?;
        for dirty in &pool.dirty {
            dirty.store(CHUNK as u8, Relaxed);
        }
        pool.free.store(u64::MAX, Release);
        self.first_free.fetch_min(slot, Relaxed);
        Ok(())
    }

    /// Gives `reset` the first query and the length of each run in the range that needs a reset.
    pub(super) fn for_dirty_runs(&self, range: Range, mut reset: impl FnMut(u32, u32)) {
        let (mut first, mut count) = (range.first, 0);
        for chunk in range.chunks() {
            let dirty = u32::from(self.slots[range.slot].dirty[chunk].load(Relaxed));
            count += dirty;
            if dirty < CHUNK || chunk + 1 == range.chunks().end {
                if count > 0 {
                    reset(first, count);
                }
                (first, count) = ((chunk as u32 + 1) * CHUNK, 0);
            }
        }
    }

    /// Notes that the range's first `used` queries need a reset, and with `only`, that no others do.
    pub(super) fn mark_dirty(&self, range: Range, mut used: u32, only: bool) {
        for dirty in &self.slots[range.slot].dirty[range.chunks()] {
            let before = if only { 0 } else { dirty.load(Relaxed) };
            dirty.store(before.max(used.min(CHUNK) as u8), Relaxed);
            used = used.saturating_sub(CHUNK);
        }
    }

    pub(super) fn give_back(&self, range: Range) {
        let bits = bits(range.first / CHUNK, range.count / CHUNK);
        self.slots[range.slot].free.fetch_or(bits, Release);
        if self.first_free.load(Relaxed) > range.slot {
            self.first_free.fetch_min(range.slot, Relaxed);
        }
    }

    /// Destroys the pools that are free, and that nobody has needed since the last call.
    pub(crate) fn trim(&self, device: &ash::Device) {
        let first_unused = self.first_unused.swap(0, Relaxed).max(1);
        for (_, pool) in self.slots.iter().skip(first_unused) {
            if (pool.free.compare_exchange(u64::MAX, 0, Acquire, Relaxed)).is_ok() {
                // SAFETY: no command uses a free chunk, and now nobody can take one.
                unsafe { pool.destroy(device) };
            }
        }
    }

    /// # Safety
    /// The device is done with every pool, and none is used again.
    pub(crate) unsafe fn destroy(&self, device: &ash::Device) {
        for (_, pool) in &self.slots {
            // SAFETY: nothing uses any pool, so nothing uses this one.
            unsafe { pool.destroy(device) };
        }
    }
}

impl Pool {
    /// # Safety
    /// No command that uses the pool is pending or will be submitted.
    unsafe fn destroy(&self, device: &ash::Device) {
        let pool = self.handle.swap(0, Release);
        if pool != 0 {
            // SAFETY: it is our own and idle, and the swap took the only copy of its handle.
            unsafe { device.destroy_query_pool(Handle::from_raw(pool), None) };
        }
    }
}

fn bits(first: u32, count: u32) -> u64 {
    u64::MAX >> (u64::BITS - count) << first
}
