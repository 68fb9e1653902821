//! The command buffers in which a pipeline statistics query is active. Each can have only one.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use ash::vk::{self, Handle};

pub(super) struct ActiveStatistics([AtomicU64; 64]);

impl ActiveStatistics {
    pub(super) fn new() -> Self {
        Self([const { AtomicU64::new(0) }; 64])
    }

    /// Gives whether a query may begin in `cmd`. Only one thread at a time records into a buffer.
    pub(super) fn add(&self, cmd: vk::CommandBuffer) -> bool {
        let claim = |slot: &AtomicU64| slot.compare_exchange(0, cmd.as_raw(), Relaxed, Relaxed);
        self.slot_of(cmd).is_none() && self.0.iter().any(|slot| claim(slot).is_ok())
    }

    pub(super) fn remove(&self, cmd: vk::CommandBuffer) {
        if let Some(slot) = self.slot_of(cmd) {
            slot.store(0, Relaxed);
        }
    }

    fn slot_of(&self, cmd: vk::CommandBuffer) -> Option<&AtomicU64> {
        (self.0.iter()).find(|slot| slot.load(Relaxed) == cmd.as_raw())
    }
}
