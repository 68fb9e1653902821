//! A thread's open sections that are not in its batch, and which of them is a new section's parent.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Weak;

use ash::vk::{self, Handle};

use super::place::{CallKey, Owner, Place};
use super::single_shot::InSingleShot;
use crate::gpu::Query;

#[derive(Clone)]
pub(super) struct Entry {
    /// Null for a CPU-only section.
    pub cmd: vk::CommandBuffer,
    pub place: Place,
    /// [`Query::NONE`] if it writes no timestamps.
    pub end_query: Query,
    pub end_position: u32,
    pub parent: Option<CallKey>,
    pub isolated: bool,
    pub in_single_shot: Option<InSingleShot>,
    pub adopts: Adopts,
    /// If its guard can be on any thread, this dies when the section ends.
    pub sent: Option<Weak<()>>,
}

/// Which new sections an open one can be the parent of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Adopts {
    All,
    /// It is a CPU-only single-shot inside which a frame has begun.
    SingleShots,
    /// It is a single-shot whose command buffer has since begun a frame.
    None,
}

impl Entry {
    pub(super) fn new(cmd: vk::CommandBuffer, place: Place) -> Self {
        Self {
            cmd,
            place,
            end_query: Query::NONE,
            end_position: 0,
            parent: None,
            isolated: false,
            in_single_shot: None,
            adopts: Adopts::All,
            sent: None,
        }
    }

    fn has_ended(&self) -> bool {
        (self.sent.as_ref()).is_some_and(|guard| guard.strong_count() == 0)
    }

    fn adopts(&self, single_shot: bool) -> bool {
        let adopts = self.adopts;
        !self.has_ended() && (adopts == Adopts::All || single_shot && adopts == Adopts::SingleShots)
    }
}

/// A section with a greater serial began later.
#[derive(Default)]
pub(super) struct Stack {
    by_serial: BTreeMap<u64, Entry>,
    /// Each one's command buffer and serial.
    by_buffer: BTreeSet<(vk::CommandBuffer, u64)>,
    in_frame: usize,
    /// At this length, the sections that have ended elsewhere are cleared out.
    next_sweep: usize,
}

impl Stack {
    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.by_serial.is_empty()
    }

    pub(super) fn insert(&mut self, serial: u64, entry: Entry) {
        self.in_frame += usize::from(entry.place.owner.is_frame());
        self.by_buffer.insert((entry.cmd, serial));
        self.by_serial.insert(serial, entry);
    }

    pub(super) fn get(&self, serial: u64) -> Option<&Entry> {
        self.by_serial.get(&serial)
    }

    pub(super) fn remove(&mut self, serial: u64) -> Option<Entry> {
        let entry = self.by_serial.remove(&serial)?;
        self.in_frame -= usize::from(entry.place.owner.is_frame());
        self.by_buffer.remove(&(entry.cmd, serial));
        Some(entry)
    }

    fn remove_all(&mut self, chosen: impl Fn(&Entry) -> bool) {
        self.by_serial.retain(|&serial, entry| {
            let is_chosen = chosen(entry);
            if is_chosen {
                self.in_frame -= usize::from(entry.place.owner.is_frame());
                self.by_buffer.remove(&(entry.cmd, serial));
            }
            !is_chosen
        });
    }

    /// The sections of a frame that has ended are nobody's parent, and have no end to record.
    pub(super) fn end_frame(&mut self) {
        if self.in_frame > 0 {
            self.remove_all(|entry| entry.place.owner.is_frame());
        }
    }

    /// Keeps a long or forgotten single-shot from swallowing the frame that begins in `cmd`.
    pub(super) fn begin_frame(&mut self, cmd: vk::CommandBuffer) {
        let null = vk::CommandBuffer::null();
        for (cmd, adopts) in [(null, Adopts::SingleShots), (cmd, Adopts::None)] {
            for (_, serial) in self.by_buffer.range((cmd, 0)..=(cmd, u64::MAX)) {
                let entry = self.by_serial.get_mut(serial);
                if let Some(entry) = entry.filter(|entry| !entry.place.owner.is_frame()) {
                    entry.adopts = adopts;
                }
            }
        }
    }

    pub(super) fn forget_those_ended_elsewhere(&mut self) {
        while let Some((&serial, last)) = self.by_serial.last_key_value()
            && last.has_ended()
        {
            self.remove(serial);
        }
        if self.by_serial.len() >= self.next_sweep {
            self.remove_all(Entry::has_ended);
            self.next_sweep = 2 * self.by_serial.len() + 16;
        }
    }

    /// Those in `cmd` that can be the parent of a plain section or a single-shot, innermost first.
    fn in_buffer(
        &self,
        cmd: vk::CommandBuffer,
        single_shot: bool,
    ) -> impl Iterator<Item = (u64, &Entry)> {
        let serials = self.by_buffer.range((cmd, 0)..=(cmd, u64::MAX)).rev();
        let entries = serials.map(|(_, serial)| (*serial, &self.by_serial[serial]));
        entries.filter(move |(_, entry)| entry.adopts(single_shot))
    }

    /// The innermost open section in `cmd` and, if it names no other, the parent of a new section there.
    pub(super) fn around(
        &self,
        cmd: vk::CommandBuffer,
        single_shot: bool,
    ) -> (Option<&Entry>, Option<&Entry>) {
        if cmd.is_null() {
            let mut innermost_first = self.by_serial.values().rev();
            return (None, innermost_first.find(|it| it.adopts(single_shot)));
        }
        let (serial, in_buffer) = self.in_buffer(cmd, single_shot).next().unzip();
        // Queries are only good in the buffers that they were set up for, so a CPU section that
        // belongs elsewhere cannot be the parent.
        let fits = |entry: &&Entry| match in_buffer {
            Some(in_buffer) => entry.place.owner == in_buffer.place.owner,
            None => !matches!(entry.place.owner, Owner::GpuSingleShot(_)),
        };
        let cpu_only = self.in_buffer(vk::CommandBuffer::null(), single_shot);
        let mut later = cpu_only.map_while(|(own, entry)| (Some(own) > serial).then_some(entry));
        (in_buffer, later.find(fits).or(in_buffer))
    }
}
