//! The pipeline statistics queries that are active. A command buffer can have only one.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};

use ash::vk::{self, Handle};

use crate::gpu::Query;

#[derive(Default)]
struct Active {
    /// Null if the slot is free. Only one thread at a time records into a buffer.
    cmd: AtomicU64,
    pool: AtomicU64,
    index: AtomicU32,
}

pub(super) struct ActiveStatistics([Active; 64]);

impl ActiveStatistics {
    pub(super) fn new() -> Self {
        Self(std::array::from_fn(|_| Active::default()))
    }

    /// Gives whether a query may begin in `cmd`, and keeps its place if so.
    pub(super) fn add(&self, cmd: vk::CommandBuffer) -> bool {
        let claim = |slot: &Active| slot.cmd.compare_exchange(0, cmd.as_raw(), Acquire, Relaxed);
        self.slot_of(cmd).is_none() && self.0.iter().any(|slot| claim(slot).is_ok())
    }

    pub(super) fn set_query(&self, cmd: vk::CommandBuffer, query: Query) {
        if let Some(slot) = self.slot_of(cmd) {
            slot.pool.store(query.pool.as_raw(), Relaxed);
            slot.index.store(query.index, Relaxed);
        }
    }

    pub(super) fn remove(&self, cmd: vk::CommandBuffer) -> Option<Query> {
        let slot = self.slot_of(cmd)?;
        let (pool, index) = (
            Handle::from_raw(slot.pool.load(Relaxed)),
            slot.index.load(Relaxed),
        );
        slot.cmd.store(0, Release);
        Some(Query { pool, index })
    }

    fn slot_of(&self, cmd: vk::CommandBuffer) -> Option<&Active> {
        (self.0.iter()).find(|slot| slot.cmd.load(Relaxed) == cmd.as_raw())
    }
}
