//! The commands that we add to one of the program's buffers.

use std::sync::Arc;

use ash::vk;
use ash_profiler_core::model::LossCause;

use crate::context::Context;
use crate::queries::{Kind, Loans};

pub struct Writer {
    pub context: Arc<Context>,
    cmd: vk::CommandBuffer,
    /// Why the buffer gets no more queries.
    pub untimed: Option<LossCause>,
    pub loans: Loans,
    /// The words of the results so far, by kind.
    pub words: [usize; 3],
    counting: Option<(Kind, vk::QueryPool, u32)>,
}

impl Writer {
    /// # Safety
    /// `cmd` is recording for as long as the result is used, and each method is called only where
    /// its commands are legal. Unless `untimed`, its family can write, reset and copy timestamps.
    pub unsafe fn new(
        context: Arc<Context>,
        cmd: vk::CommandBuffer,
        untimed: Option<LossCause>,
        expected_timestamps: usize,
    ) -> Self {
        Self {
            loans: Loans::new(context.pools.clone(), expected_timestamps),
            context,
            cmd,
            untimed,
            words: [0; 3],
            counting: None,
        }
    }

    /// Whether its work has times, or would have in a frame that `--every` chooses.
    #[inline]
    pub fn is_timeable(&self) -> bool {
        matches!(self.untimed, None | Some(LossCause::BetweenSamples))
    }

    /// Gives whether it was written.
    #[inline]
    pub fn timestamp(&mut self, views: u32) -> bool {
        let Some((pool, query)) = self.query(Kind::Timestamp, views) else {
            return false;
        };
        let (raw, stage) = (&self.context.raw, vk::PipelineStageFlags::BOTTOM_OF_PIPE);
        // SAFETY: the buffer is recording where that is legal, and each submit resets the query.
        unsafe { raw.cmd_write_timestamp(self.cmd, stage, pool, query) };
        true
    }

    /// Writes a timestamp that nobody reads, for its effect on the driver.
    pub fn unread_timestamp(&mut self, views: u32) {
        let (raw, stage) = (&self.context.raw, vk::PipelineStageFlags::BOTTOM_OF_PIPE);
        if let Some((pool, query)) = self.loans.next_unread(raw, Kind::Timestamp, views) {
            // SAFETY: the buffer is recording where that is legal, and each submit resets the query.
            unsafe { raw.cmd_write_timestamp(self.cmd, stage, pool, query) };
        }
    }

    /// It has a memory barrier, because some drivers drop a barrier with none.
    pub fn isolate(&self) {
        let barrier = vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
            .dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE);
        let (all, flags) = (vk::PipelineStageFlags::ALL_COMMANDS, Default::default());
        let raw = &self.context.raw;
        // SAFETY: the buffer is recording, outside a render pass.
        unsafe { raw.cmd_pipeline_barrier(self.cmd, all, all, flags, &[barrier], &[], &[]) };
    }

    /// Begins a statistics query, and gives whether it could.
    pub fn begin_counting(&mut self, kind: Kind) -> bool {
        let Some((pool, query)) = self
            .counting
            .is_none()
            .then(|| self.query(kind, 1))
            .flatten()
        else {
            return false;
        };
        let (raw, flags) = (&self.context.raw, Default::default());
        // SAFETY: no other statistics query is active, and each submit resets this one.
        unsafe { raw.cmd_begin_query(self.cmd, pool, query, flags) };
        self.counting = Some((kind, pool, query));
        true
    }

    /// Ends the statistics query, if one is active.
    #[inline]
    pub fn end_counting(&mut self) -> Option<Kind> {
        let (kind, pool, query) = self.counting.take()?;
        // SAFETY: it began in this buffer, and in this subpass if any.
        unsafe { self.context.raw.cmd_end_query(self.cmd, pool, query) };
        Some(kind)
    }

    #[inline]
    fn query(&mut self, kind: Kind, views: u32) -> Option<(vk::QueryPool, u32)> {
        if self.untimed.is_some() {
            return None;
        }
        let query = self.loans.next(&self.context.raw, kind, views);
        match query {
            Some(_) => self.words[kind as usize] += kind.words(),
            None => self.untimed = Some(LossCause::OutOfQueries),
        }
        query
    }
}
