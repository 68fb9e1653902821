//! The queries of one frame on one queue, of one single-shot, or of one pre-recorded buffer.

use ash::vk;
use smallvec::SmallVec;

use super::pools::QueryRange;
use super::{Device, Pools, RangeSize};
use crate::model::LossCause;

/// A view mask has 32 bits.
pub(crate) const MAX_VIEWS: u32 = 32;

/// Threads take this many queries at a time, so that they seldom meet. It is enough for both ends
/// of any section, and divides both range sizes.
const CLAIM: u32 = 2 * MAX_VIEWS;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Query {
    pub pool: vk::QueryPool,
    pub index: u32,
}

impl Query {
    /// It takes the place of an `Option`, which would make each open section a word longer.
    pub(crate) const NONE: Self = Self {
        pool: vk::QueryPool::null(),
        index: 0,
    };

    #[inline]
    pub(crate) fn is_some(self) -> bool {
        self.pool != vk::QueryPool::null()
    }
}

/// Queries that one recorder has claimed and not used yet.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cursor {
    next: Query,
    /// The position of `next` in its block: also the end of what this cursor has handed out.
    pub position: u32,
    left: u32,
    /// What would be left if the last claim had not been refused.
    left_if_granted: u32,
}

impl Cursor {
    /// The first of the next `count` queries, and its position in the block. When too few are
    /// left, `claim` gets more. It is told how many to count as demand if it has none.
    #[inline(always)]
    pub(crate) fn take(
        &mut self,
        count: u32,
        claim: impl FnOnce(u32) -> Result<Self, LossCause>,
    ) -> Result<(Query, u32), LossCause> {
        if self.left < count {
            let shortfall = if self.left_if_granted < count {
                CLAIM
            } else {
                0
            };
            self.left_if_granted = self.left_if_granted + shortfall - count;
            *self = claim(shortfall)?;
        }
        let taken = (self.next, self.position);
        self.left -= count;
        self.next.index += count;
        self.position += count;
        Ok(taken)
    }
}

pub(crate) struct Block {
    size: RangeSize,
    ranges: SmallVec<[QueryRange; 2]>,
    /// Set on the device after a recorded reset. Until then, a read would give the last use's
    /// values. There is none with host reset.
    reset_event: Option<vk::Event>,
    /// The queries that are reset, or will be before they are written.
    capacity: u32,
    claimed: u32,
    /// Why it cannot grow.
    full: Option<LossCause>,
    /// The queries asked for after it was full.
    refused: u32,
    /// The end of the queries that were written; set when recording is over.
    pub used: u32,
}

impl Block {
    /// A block that is reset on the host. It starts empty and grows at any point.
    pub(super) fn growing(size: RangeSize) -> Self {
        Self {
            size,
            ranges: SmallVec::new(),
            reset_event: None,
            capacity: 0,
            claimed: 0,
            full: None,
            refused: 0,
            used: 0,
        }
    }

    /// A block of about `queries` whose reset is recorded in `cmd`. It cannot grow.
    ///
    /// # Safety
    /// `cmd` is recording outside a render pass, on a family with graphics or compute.
    pub(super) unsafe fn reset_in(
        cmd: vk::CommandBuffer,
        device: &Device,
        pools: &mut Pools,
        size: RangeSize,
        queries: u32,
    ) -> Result<Self, LossCause> {
        let mut block = Self::growing(size);
        let event = pools.take_event(device)?;
        let wanted = queries.next_multiple_of(CLAIM);
        while block.capacity < wanted && block.full.is_none() {
            block.grow(device, pools);
        }
        if let (0, Some(cause)) = (block.capacity, block.full) {
            // SAFETY: no command mentions the event yet.
            unsafe { pools.put_event(device, event) };
            return Err(cause);
        }
        block.capacity = block.capacity.min(wanted);
        block.full.get_or_insert(LossCause::NoHeadroom);
        block.reset_event = Some(event);
        // SAFETY: the caller vouches for `cmd`, and the device is done with free ranges.
        unsafe {
            for (range, count) in block.ranges_up_to(block.capacity) {
                device
                    .raw
                    .cmd_reset_query_pool(cmd, range.pool, range.first, count);
            }
            device.set_event(cmd, event);
        }
        Ok(block)
    }

    fn grow(&mut self, device: &Device, pools: &mut Pools) {
        match pools.take_range(device, self.size) {
            Ok(range) => {
                self.ranges.push(range);
                self.capacity += self.size.queries();
            }
            Err(cause) => self.full = Some(cause),
        }
    }

    pub(super) fn claim(
        &mut self,
        device: &Device,
        pools: &mut Pools,
        shortfall: u32,
    ) -> Result<Cursor, LossCause> {
        if self.claimed == self.capacity {
            if self.full.is_none() {
                self.grow(device, pools);
            }
            if let Some(cause) = self.full {
                self.refused = self.refused.saturating_add(shortfall);
                return Err(cause);
            }
        }
        let position = self.claimed;
        self.claimed += CLAIM;
        let range = self.ranges[(position / self.size.queries()) as usize];
        let next = Query {
            pool: range.pool,
            index: range.first + position % self.size.queries(),
        };
        Ok(Cursor {
            next,
            position,
            left: CLAIM,
            left_if_granted: 0,
        })
    }

    /// The queries that it would have taken to time everything.
    pub(super) fn demand(&self) -> u32 {
        self.claimed.saturating_add(self.refused)
    }

    fn ranges_up_to(&self, queries: u32) -> impl Iterator<Item = (QueryRange, u32)> {
        let size = self.size.queries();
        let counts = (0..queries.div_ceil(size)).map(move |index| size.min(queries - index * size));
        self.ranges.iter().copied().zip(counts)
    }

    /// Whether the device has run the recorded reset, or `None` if there is none.
    pub(crate) fn reset_has_run(&self, device: &Device) -> Result<Option<bool>, vk::Result> {
        self.reset_event
            .map(|event| device.is_set(event))
            .transpose()
    }

    /// Reads the used queries as `[tick, availability]`, without waiting. Gives `true` if every one
    /// of them is available.
    ///
    /// # Safety
    /// A recorded reset has run.
    pub(crate) unsafe fn read(
        &self,
        device: &Device,
        results: &mut [[u64; 2]],
    ) -> Result<bool, vk::Result> {
        let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WITH_AVAILABILITY;
        let chunks = results[..self.used as usize].chunks_mut(self.size.queries() as usize);
        let mut all_available = true;
        for (range, chunk) in self.ranges.iter().zip(chunks) {
            // SAFETY: these queries are reset, and each has two 64-bit words to go into.
            match unsafe {
                device
                    .raw
                    .get_query_pool_results(range.pool, range.first, chunk, flags)
            } {
                Ok(()) => {}
                Err(vk::Result::NOT_READY) => all_available = false,
                Err(error) => return Err(error),
            }
        }
        Ok(all_available)
    }

    /// Makes the block as it was before its commands ran, so that they can run again.
    ///
    /// # Safety
    /// None of its commands is pending.
    pub(crate) unsafe fn rearm(&self, device: &Device) -> Result<(), vk::Result> {
        // SAFETY: as the caller promises.
        unsafe {
            self.reset_on_host(device);
            self.reset_event
                .map_or(Ok(()), |event| device.raw.reset_event(event))
        }
    }

    /// # Safety
    /// None of its commands is pending.
    unsafe fn reset_on_host(&self, device: &Device) {
        if let Some(reset) = device.host_reset {
            for (range, count) in self.ranges_up_to(self.used) {
                // SAFETY: the builder's flag promised the feature, and the caller the rest.
                unsafe { reset(device.raw.handle(), range.pool, range.first, count) };
            }
        }
    }

    /// # Safety
    /// None of its commands is pending or will be submitted.
    pub(super) unsafe fn release(self, device: &Device, pools: &mut Pools) {
        // SAFETY: as the caller promises.
        unsafe {
            self.reset_on_host(device);
            if let Some(event) = self.reset_event {
                pools.put_event(device, event);
            }
        }
        for &range in self.ranges.iter().rev() {
            pools.put_range(self.size, range);
        }
    }
}
