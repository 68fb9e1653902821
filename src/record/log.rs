//! A list of calls while it is being recorded.

use super::Recording;
use super::stack::Stack;
use crate::frame::{Call, CallState, Calls, ThreadInfo, Time};
use crate::model::{LossCause, Losses};
use crate::vulkan::{Cursor, Query, Queue};

#[derive(Default)]
pub(crate) struct Log {
    pub calls: Calls,
    /// The calls that have not ended.
    pub(super) open: usize,
}

impl Log {
    /// Adds an open call, with the queries that it got for its `views`. Gives its index and its first
    /// query.
    #[inline(always)]
    pub(super) fn begin(
        &mut self,
        mut call: Call,
        name_start: usize,
        views: u8,
        queries: Option<Result<(Query, u32), LossCause>>,
        losses: &Losses,
    ) -> (u32, Query) {
        let mut first = Query::NONE;
        match queries {
            Some(Ok((query, position))) => {
                (first, call.query, call.views) = (query, position, views)
            }
            Some(Err(cause)) => {
                losses.count(cause);
                call.lost = Some(cause);
            }
            None => {}
        }
        let index = self.calls.list.len() as u32;
        self.calls.list.push(Call { name_start, ..call });
        self.open += 1;
        (index, first)
    }

    #[inline]
    pub(super) fn end(&mut self, index: u32, now: u64) {
        let call = &mut self.calls.list[index as usize];
        call.times.cpu = Time::of(now.saturating_sub(call.cpu_begin));
        call.state = CallState::Ended;
        self.open -= 1;
    }

    /// Gives up on the calls that are still open.
    pub(super) fn abandon_open_calls(&mut self, losses: &Losses) {
        if std::mem::take(&mut self.open) == 0 {
            return;
        }
        for call in self
            .calls
            .list
            .iter_mut()
            .filter(|call| call.state == CallState::Open)
        {
            // A call is counted once, under the first thing that went wrong.
            if call.lost.is_none() {
                call.lost = Some(LossCause::LeftOpen);
                losses.count(LossCause::LeftOpen);
            }
        }
    }
}

/// A call whose parent was recorded on another thread.
#[derive(Clone, Copy)]
pub(super) struct ForeignParent {
    pub child: u32,
    pub parent_thread: u32,
    pub parent: u32,
}

/// One thread's part of the open frame, and its open sections.
/// Only `end_frame` ever competes for its lock.
pub(super) struct ThreadLog {
    pub frame: u64,
    pub log: Log,
    pub stack: Stack,
    pub thread: ThreadInfo,
    pub foreign_parents: Vec<ForeignParent>,
    /// By queue index.
    pub cursors: Vec<Cursor>,
    /// Sections taken from the frame's budget and not used yet.
    pub budget: usize,
}

impl ThreadLog {
    pub(super) fn new(frame: u64, thread: ThreadInfo) -> Self {
        let mut log = Log::default();
        log.calls.threads.push(thread.clone());
        Self {
            frame,
            log,
            stack: Stack::default(),
            thread,
            foreign_parents: Vec::new(),
            cursors: Vec::new(),
            budget: 0,
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.log.calls.list.is_empty() && !self.log.calls.is_truncated()
    }

    /// Whether the frame has room for another section of this thread.
    pub(super) fn has_budget(&mut self, recording: &Recording) -> bool {
        if self.budget == 0 {
            // Small shares of a small limit, so that one thread cannot sit on all of it.
            let share = (recording.settings.max_sections_per_frame / 512).clamp(1, 256);
            self.budget = recording.take_budget(share);
        }
        self.budget > 0
    }

    #[inline(always)]
    pub(super) fn take_queries(
        &mut self,
        recording: &Recording,
        queue: &Queue,
        count: u32,
    ) -> Result<(Query, u32), LossCause> {
        let index = usize::from(queue.index);
        if index >= self.cursors.len() {
            self.cursors.resize(index + 1, Cursor::default());
        }
        let claim = |shortfall| queue.claim_in_frame(&recording.device, self.frame, shortfall);
        self.cursors[index].take(count, claim)
    }
}
