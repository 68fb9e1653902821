//! The queries of one frame on one queue, of one single-shot, or of one pre-recorded buffer.

use ash::vk::{self, Handle};

use super::pools::Pools;
use super::query_set::QuerySet;
use super::{Counters, Cursor, Device, Room};
use crate::model::LossCause;

/// A frame's first two positions are for the timestamps of its begin and its end.
pub(crate) const FRAME_MARKS: u32 = 2;

/// What a command buffer resets before it uses its queries. With host reset, it resets nothing.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reset {
    /// The buffer runs once, so a query that is still reset from an earlier use can stay as it is.
    Dirty,
    All,
}

#[derive(Default)]
pub(crate) struct Queries {
    pub timestamps: QuerySet,
    pub(super) statistics: QuerySet,
    /// The device sets it after the recorded reset. Until then, a read would give the values of the
    /// last use. It is null if there is no such reset.
    pub(super) event: vk::Event,
    event_number: usize,
    /// `None` if it has no statistics.
    counters: Option<Counters>,
}

impl Queries {
    /// Starts afresh with about this much room, and with an event if asked.
    pub(crate) fn fill(
        &mut self,
        device: &Device,
        room: Room,
        counters: Option<Counters>,
        with_event: bool,
    ) -> Result<(), LossCause> {
        let pools = &device.timestamp_pools;
        (self.event, self.counters) = (vk::Event::null(), counters);
        self.timestamps.fill(device, pools, room.timestamps);
        self.timestamps
            .first_range()
            .ok_or(LossCause::OutOfQueries)?;
        if with_event {
            let give_back = |_: &LossCause| self.timestamps.release(device, pools, false);
            (self.event, self.event_number) =
                device.events.take(&device.raw).inspect_err(give_back)?;
        }
        if let Some(pools) = self.statistics_pools(device) {
            self.statistics.fill(device, pools, room.statistics);
        }
        Ok(())
    }

    fn statistics_pools<'a>(&self, device: &'a Device) -> Option<&'a Pools> {
        Some(&device.statistics_pools[self.counters? as usize])
    }

    fn sets<'a>(&'a self, device: &'a Device) -> impl Iterator<Item = (&'a QuerySet, &'a Pools)> {
        let statistics = self
            .statistics_pools(device)
            .map(|pools| (&self.statistics, pools));
        [(&self.timestamps, &device.timestamp_pools)]
            .into_iter()
            .chain(statistics)
    }

    pub(crate) fn has_graphics_statistics(&self) -> bool {
        self.counters == Some(Counters::All)
    }

    /// # Safety
    /// If there is an event, `cmd` is recording outside a render pass, on a family with graphics or
    /// compute.
    pub(super) unsafe fn record_reset(
        &self,
        device: &Device,
        cmd: vk::CommandBuffer,
        reset: Reset,
    ) {
        if !self.event.is_null() {
            // SAFETY: there is an event, so `cmd` may record both resets and events.
            unsafe {
                for (set, pools) in self.sets(device) {
                    set.record_reset(device, pools, cmd, reset == Reset::All);
                }
                device.set_event(cmd, self.event);
            }
        }
    }

    pub(crate) fn claim_timestamps(
        &self,
        device: &Device,
        needed: u32,
        wanted: u32,
    ) -> Result<Cursor, LossCause> {
        (self.timestamps).claim(device, &device.timestamp_pools, needed, wanted)
    }

    pub(crate) fn claim_statistics(
        &self,
        device: &Device,
        count: u32,
    ) -> Result<Cursor, LossCause> {
        let pools = self
            .statistics_pools(device)
            .ok_or(LossCause::NoStatistics)?;
        self.statistics.claim(device, pools, count, count)
    }

    /// Whether the device has set the event, or `None` if there is none.
    pub(crate) fn event_is_set(&self, device: &Device) -> Result<Option<bool>, vk::Result> {
        // SAFETY: our events live until `destroy`.
        let status = || unsafe { device.raw.get_event_status(self.event) };
        (!self.event.is_null()).then(status).transpose()
    }

    /// Appends the values and the availability of each position.
    ///
    /// # Safety
    /// If there is an event, it has been seen set.
    pub(crate) unsafe fn read(
        &self,
        device: &Device,
        ticks: &mut Vec<[u64; 2]>,
        statistics: &mut Vec<[u64; 4]>,
    ) -> Result<(), vk::Result> {
        // SAFETY: the event follows the recorded resets. A timestamp has one value, and our
        // statistics at most three.
        unsafe {
            self.timestamps.read(device, ticks)?;
            (self.counters).map_or(Ok(()), |_| self.statistics.read(device, statistics))
        }
    }

    /// Makes them as they were before their commands ran, so that those can run again.
    ///
    /// # Safety
    /// None of their commands is pending.
    pub(crate) unsafe fn rewind(&self, device: &Device) -> Result<(), vk::Result> {
        // SAFETY: the queries and the event are ours, and idle.
        unsafe {
            if device.has_host_reset() {
                self.sets(device)
                    .for_each(|(set, _)| set.reset_on_host(device));
            }
            match self.event.is_null() {
                true => Ok(()),
                false => device.raw.reset_event(self.event),
            }
        }
    }

    /// Gives back the room that turned out not to be needed, as far as no command touches it.
    ///
    /// # Safety
    /// They were filled with [`Reset::Dirty`] to follow, and nothing more is claimed from them.
    pub(crate) unsafe fn give_back_unused(&self, device: &Device) {
        self.sets(device)
            .for_each(|(set, pools)| set.give_back_unused(device, pools));
    }

    /// Gives them back to the pools.
    ///
    /// # Safety
    /// None of their commands is pending or will be submitted, and this is the only release.
    pub(crate) unsafe fn release(&self, device: &Device, recorded_reset_ran: bool) {
        // On a lost device nothing proves that work has stopped, and an event that stayed set would
        // mislead its next holder. Either way they are kept until `destroy`.
        // SAFETY: no command that uses them is pending.
        if !device.is_lost() && unsafe { self.rewind(device) }.is_ok() {
            for (set, pools) in self.sets(device) {
                set.release(device, pools, recorded_reset_ran);
            }
            if !self.event.is_null() {
                device.events.give_back(self.event_number);
            }
        }
    }
}
