//! One profiled queue: what its family can do, and the blocks of queries that it hands out.

use std::sync::Arc;

use ash::vk;

use super::headroom::Headroom;
use super::{Block, Cursor, Device, Pools, RangeSize, Ticks};
use crate::error::Error;
use crate::lock::QuickLock;
use crate::model::LossCause;

pub(crate) struct Queue {
    pub index: u8,
    pub name: Arc<str>,
    pub ticks: Ticks,
    /// Why no section on it can have a GPU time.
    pub untimed: Option<LossCause>,
    /// Whether its family has graphics or compute, which events and recorded resets need.
    pub has_events: bool,
    state: QuickLock<State>,
}

struct State {
    pools: Pools,
    /// The number and the queries of the frame that is begun.
    frame: Option<(u64, Result<Block, LossCause>)>,
    headroom: Headroom,
}

impl Queue {
    pub(crate) fn new(
        device: &Device,
        index: u8,
        name: &str,
        family_index: u32,
    ) -> Result<Self, Error> {
        let family = match device.families.get(family_index as usize) {
            Some(&family) => family,
            None if !crate::ENABLED => vk::QueueFamilyProperties::default(),
            None => {
                return Err(Error::NoSuchQueueFamily {
                    index: family_index,
                    count: device.families.len() as u32,
                });
            }
        };
        let ticks = Ticks::new(family.timestamp_valid_bits, device.timestamp_period);
        let has_events = family
            .queue_flags
            .intersects(vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE);
        let untimed = if family.timestamp_valid_bits == 0 {
            Some(LossCause::NoTimestamps)
        } else if !ticks.have_a_unit() {
            Some(LossCause::BadTimestampPeriod)
        } else if !has_events && device.host_reset.is_none() {
            Some(LossCause::NeedsHostQueryReset)
        } else {
            None
        };
        let name: Arc<str> = name.into();
        Ok(Self {
            index,
            ticks,
            untimed,
            has_events,
            state: QuickLock::new(State {
                pools: Pools::new(name.clone()),
                frame: None,
                headroom: Headroom::default(),
            }),
            name,
        })
    }

    /// A block for a single-shot or a pre-recorded buffer, whose outermost section is `name`.
    ///
    /// # Safety
    /// Without host reset, `cmd` is recording outside a render pass on this queue's family.
    pub(crate) unsafe fn open_block(
        &self,
        device: &Device,
        cmd: vk::CommandBuffer,
        name: &str,
        prerecorded: bool,
    ) -> Result<Block, LossCause> {
        let State {
            pools, headroom, ..
        } = &mut *self.state.lock();
        let queries = headroom.for_job(name, prerecorded);
        // SAFETY: the same contract.
        unsafe { self.open(pools, device, cmd, RangeSize::Small, queries) }
    }

    /// Opens the block of frame `number`, unless there is a `refusal` to give its sections.
    ///
    /// # Safety
    /// As for [`Self::open_block`].
    pub(crate) unsafe fn open_frame(
        &self,
        device: &Device,
        cmd: vk::CommandBuffer,
        number: u64,
        refusal: Option<LossCause>,
    ) {
        let mut state = self.state.lock();
        let queries = state.headroom.for_frame();
        let block = match refusal {
            Some(cause) => Err(cause),
            // SAFETY: the same contract.
            None => unsafe { self.open(&mut state.pools, device, cmd, RangeSize::Large, queries) },
        };
        state.frame = Some((number, block));
    }

    /// # Safety
    /// As for [`Self::open_block`].
    unsafe fn open(
        &self,
        pools: &mut Pools,
        device: &Device,
        cmd: vk::CommandBuffer,
        size: RangeSize,
        queries: u32,
    ) -> Result<Block, LossCause> {
        if let Some(cause) = self.untimed {
            return Err(cause);
        }
        if device.is_lost() {
            return Err(LossCause::DeviceLost);
        }
        if device.host_reset.is_some() {
            return Ok(Block::growing(size));
        }

        // SAFETY: the caller vouches for `cmd`, and a family without events would be `untimed`.
        unsafe { Block::reset_in(cmd, device, pools, size, queries) }
    }

    pub(crate) fn claim(
        &self,
        device: &Device,
        block: &mut Block,
        shortfall: u32,
    ) -> Result<Cursor, LossCause> {
        block.claim(device, &mut self.state.lock().pools, shortfall)
    }

    pub(crate) fn claim_in_frame(
        &self,
        device: &Device,
        number: u64,
        shortfall: u32,
    ) -> Result<Cursor, LossCause> {
        if let Some(cause) = self.untimed {
            return Err(cause);
        }
        let State { pools, frame, .. } = &mut *self.state.lock();
        match frame {
            Some((open, Ok(block))) if *open == number => block.claim(device, pools, shortfall),
            Some((open, Err(cause))) if *open == number => Err(*cause),
            _ => Err(LossCause::OutsideFrame),
        }
    }

    /// Notes that recording into a block from [`Self::open_block`] is over.
    pub(crate) fn close_block(&self, block: &Block, name: &str) {
        self.state.lock().headroom.note_job(name, block.demand());
    }

    pub(crate) fn close_frame(&self) -> Option<Block> {
        let mut state = self.state.lock();
        let block = state.frame.take()?.1.ok()?;
        state.headroom.note_frame(block.demand());
        Some(block)
    }

    /// # Safety
    /// None of the block's commands is pending or will be submitted.
    pub(crate) unsafe fn release(&self, device: &Device, block: Block) {
        // On a lost device, nothing proves that work has stopped.
        if !device.is_lost() {
            // SAFETY: the same contract.
            unsafe { block.release(device, &mut self.state.lock().pools) };
        }
    }

    pub(crate) fn with_pools<R>(&self, work: impl FnOnce(&mut Pools) -> R) -> R {
        work(&mut self.state.lock().pools)
    }

    /// # Safety
    /// The device is done with every block of this queue, and none is used again.
    pub(crate) unsafe fn destroy(&self, device: &Device) {
        let mut state = self.state.lock();
        state.frame = None;
        // SAFETY: the same contract.
        unsafe { state.pools.destroy(device) };
    }
}
