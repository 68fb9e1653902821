//! Queries of one kind that are read back together. They are numbered by *position*, from 0, whichever
//! pools they lie in, and any thread can claim some.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

use ash::vk;
use smallvec::SmallVec;

use super::pools::{Pools, Range};
use super::{Device, Query};
use crate::model::LossCause;

/// A view mask has 32 bits.
pub(crate) const MAX_VIEWS: u32 = 32;

/// Queries that one thread has claimed and not used yet.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cursor {
    next: Query,
    /// The index in the pool at which they end.
    end: u32,
    /// What turns an index in the pool into a position.
    to_position: u32,
}

impl Cursor {
    #[inline(always)]
    pub(crate) fn left(&self) -> u32 {
        self.end - self.next.index
    }

    /// The first of the next `count` queries, which must be left, and its position.
    #[inline(always)]
    pub(crate) fn take(&mut self, count: u32) -> (Query, u32) {
        let taken = (self.next, self.next.index.wrapping_add(self.to_position));
        self.next.index += count;
        taken
    }
}

#[derive(Default)]
pub(crate) struct QuerySet {
    /// What it began with, each behind its first position.
    ranges: SmallVec<[(u32, Range); 2]>,
    capacity: u32,
    /// How many of the last ranges have been given back early.
    given_back: AtomicU32,
    /// What threads have added since, which needs host reset.
    added: boxcar::Vec<(u32, Range)>,
    /// It also counts what was asked for in vain.
    claimed: AtomicU32,
    /// The driver has refused a pool.
    starved: AtomicBool,
}

impl QuerySet {
    /// Starts afresh with `count` queries, or as many as can be had.
    pub(super) fn fill(&mut self, device: &Device, pools: &Pools, count: u32) {
        if !self.added.is_empty() {
            self.added = boxcar::Vec::new();
        }
        self.ranges.clear();
        self.given_back = 0.into();
        (self.capacity, self.claimed, self.starved) = (0, 0.into(), false.into());
        while self.capacity < count {
            let Ok(range) = pools.take(device, count - self.capacity) else {
                self.starved = true.into();
                return;
            };
            self.ranges.push((self.capacity, range));
            self.capacity += range.count;
        }
    }

    pub(super) fn first_range(&self) -> Option<Range> {
        self.ranges.first().map(|&(_, range)| range)
    }

    /// Claims at least `needed` queries in a row, and if it can, `wanted`.
    pub(super) fn claim(
        &self,
        device: &Device,
        pools: &Pools,
        needed: u32,
        wanted: u32,
    ) -> Result<Cursor, LossCause> {
        let cursor = |(start, range): (u32, Range), position: u32, left: u32| Cursor {
            next: Query {
                pool: range.pool,
                index: range.first + (position - start),
            },
            end: range.first + (position - start) + left,
            to_position: start.wrapping_sub(range.first),
        };
        let mut position = self.claimed.load(Relaxed);
        while position < self.capacity {
            let following = self.ranges.partition_point(|&(start, _)| start <= position);
            let (start, range) = self.ranges[following - 1];
            let count = wanted.min(start + range.count - position);
            match (self.claimed).compare_exchange(position, position + count, Relaxed, Relaxed) {
                Ok(_) if count >= needed => return Ok(cursor((start, range), position, count)),
                Ok(_) => position += count,
                Err(changed) => position = changed,
            }
        }
        let more = match device.has_host_reset() {
            _ if self.starved.load(Relaxed) => Err(LossCause::OutOfQueries),
            true => (pools.take(device, wanted)).inspect_err(|_| self.starved.store(true, Relaxed)),
            false => Err(LossCause::NoHeadroom),
        };
        let count = more.map_or(needed, |range| range.count);
        let start = self.claimed.fetch_add(count, Relaxed);
        self.added.push((start, more?));
        more.map(|range| cursor((start, range), start, count))
    }

    /// The queries that it would have taken to time everything.
    pub(crate) fn demand(&self) -> u32 {
        self.claimed.load(Relaxed)
    }

    fn held_ranges(&self) -> &[(u32, Range)] {
        &self.ranges[..self.ranges.len() - self.given_back.load(Relaxed) as usize]
    }

    /// Gives back the last ranges, as far as they are unclaimed and were not reset by a command.
    pub(super) fn give_back_unused(&self, device: &Device, pools: &Pools) {
        for &(start, range) in self.held_ranges().iter().skip(1).rev() {
            let mut is_touched = start < self.demand();
            if !is_touched && !device.has_host_reset() {
                pools.for_dirty_runs(range, |_, _| is_touched = true);
            }
            if is_touched {
                return;
            }
            self.given_back.fetch_add(1, Relaxed);
            pools.give_back(range);
        }
    }

    /// Each range behind its first position, with the number of its queries that were claimed.
    fn claimed_ranges(&self) -> impl Iterator<Item = (u32, Range, u32)> {
        let claimed = self.demand();
        let added = (claimed > self.capacity).then(|| self.added.iter().map(|(_, added)| added));
        (self.held_ranges().iter().chain(added.into_iter().flatten())).map(
            move |&(start, range)| (start, range, claimed.saturating_sub(start).min(range.count)),
        )
    }

    /// Records a reset of all its queries, or only of those that need one.
    ///
    /// # Safety
    /// `cmd` is recording outside a render pass, on a family with graphics or compute.
    pub(super) unsafe fn record_reset(
        &self,
        device: &Device,
        pools: &Pools,
        cmd: vk::CommandBuffer,
        all: bool,
    ) {
        for &(_, range) in &self.ranges {
            // SAFETY: `cmd` may record a reset, and the range was free, so no other command uses it.
            let reset = |first: u32, count: u32| unsafe {
                (device.raw).cmd_reset_query_pool(cmd, range.pool, first, count);
            };
            match all {
                true => reset(range.first, range.count),
                false => pools.for_dirty_runs(range, reset),
            }
        }
    }

    /// Appends its values and then its availability for each claimed position, without waiting.
    ///
    /// # Safety
    /// A recorded reset has run, and each query has fewer than `N` values.
    pub(super) unsafe fn read<const N: usize>(
        &self,
        device: &Device,
        results: &mut Vec<[u64; N]>,
    ) -> Result<(), vk::Result> {
        let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WITH_AVAILABILITY;
        let offset = results.len();
        for (start, range, used) in self.claimed_ranges().filter(|&(.., used)| used > 0) {
            let place = offset + start as usize..offset + (start + used) as usize;
            results.resize(results.len().max(place.end), [0; N]);
            let out = &mut results[place];
            // SAFETY: these queries have been reset, and `out` has room for all that each gives.
            match unsafe {
                (device.raw).get_query_pool_results(range.pool, range.first, out, flags)
            } {
                Ok(()) | Err(vk::Result::NOT_READY) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// # Safety
    /// No command that uses its queries is pending.
    pub(super) unsafe fn reset_on_host(&self, device: &Device) {
        for (_, range, used) in self.claimed_ranges().filter(|&(.., used)| used > 0) {
            // SAFETY: the queries are ours, and idle.
            unsafe { device.reset_on_host(range.pool, range.first, used) };
        }
    }

    /// Gives its queries back. With host reset, they must be reset.
    pub(super) fn release(&self, device: &Device, pools: &Pools, recorded_reset_ran: bool) {
        for (_, range, used) in self.claimed_ranges() {
            if !device.has_host_reset() {
                pools.mark_dirty(range, used, recorded_reset_ran);
            }
            pools.give_back(range);
        }
    }
}
