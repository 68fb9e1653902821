//! The events that show a recorded reset to have run. Like queries, they are shared out with no lock.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use ash::vk::{self, Handle};

use crate::model::LossCause;

const GROUP: usize = u64::BITS as usize;

/// Each group has a bit for the events that are taken. An event is made when it is first taken, and
/// is unset while it is free.
#[derive(Default)]
pub(super) struct Events(boxcar::Vec<(AtomicU64, [AtomicU64; GROUP])>);

impl Events {
    /// An event, and the number to give it back by.
    pub(super) fn take(&self, device: &ash::Device) -> Result<(vk::Event, usize), LossCause> {
        let set_lowest = |taken: u64| Some(taken | taken.checked_add(1)?);
        let free = self.0.iter().find_map(|(group, (taken, _))| {
            let before = taken.fetch_update(Acquire, Relaxed, set_lowest).ok()?;
            Some(group * GROUP + before.trailing_ones() as usize)
        });
        let new_group = || (1.into(), [const { AtomicU64::new(0) }; GROUP]);
        let number = free.unwrap_or_else(|| self.0.push(new_group()) * GROUP);
        let event = &self.0[number / GROUP].1[number % GROUP];
        if event.load(Relaxed) == 0 {
            // SAFETY: the device is alive.
            let created = unsafe { device.create_event(&Default::default(), None) };
            let created = created.inspect_err(|_| self.give_back(number));
            event.store(
                created.map_err(|_| LossCause::OutOfQueries)?.as_raw(),
                Relaxed,
            );
        }
        Ok((vk::Event::from_raw(event.load(Relaxed)), number))
    }

    pub(super) fn give_back(&self, number: usize) {
        (self.0[number / GROUP].0).fetch_and(!(1 << (number % GROUP)), Release);
    }

    /// # Safety
    /// No command that sets one is pending or will be submitted, and none is used again.
    pub(super) unsafe fn destroy(&self, device: &ash::Device) {
        let events = self.0.iter().flat_map(|(_, (_, events))| events);
        for event in events
            .map(|event| event.swap(0, Relaxed))
            .filter(|&event| event != 0)
        {
            // SAFETY: it is our own and idle, and the swap took the only copy of its handle.
            unsafe { device.destroy_event(Handle::from_raw(event), None) };
        }
    }
}
