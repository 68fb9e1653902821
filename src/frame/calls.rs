//! The flat list of section calls that recording appends to and every later stage reads.

use std::collections::HashSet;
use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use smallvec::SmallVec;

use super::{QueueTimes, ThreadInfo, Times};
use crate::model::{self, LossCause};

/// Past this many distinct dropped calls, every path counts as incomplete.
const MAX_DROPPED_KEYS: usize = 200_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CallState {
    Open,
    Ended,
    /// An enclosing single-shot, repeated only to complete the path.
    Context,
}

/// One call of a section.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Call {
    /// For a submit of a pre-recorded buffer, which has no CPU time, this is the submit's.
    pub cpu_begin: u64,
    /// Nanoseconds from the queue's [`QueueTimes::base_tick`], once read back.
    pub gpu_begin: i64,
    pub times: Times,
    pub name_start: usize,
    pub name_len: u16,
    pub depth: u16,
    pub parent: u32,
    /// An index into [`Calls::threads`].
    pub thread: u32,
    /// The first query's position in its block. The end's query is `views` further on.
    pub query: u32,
    /// How many queries each end takes: 0 if the call has none.
    pub views: u8,
    pub queue: u8,
    pub state: CallState,
    pub lost: Option<LossCause>,
    /// The user's own choice.
    pub color: Option<[u8; 3]>,
}

impl Call {
    #[inline]
    pub(crate) fn cpu_end(&self) -> Option<u64> {
        Some(self.cpu_begin + self.times.cpu.get()?)
    }

    #[inline]
    pub(crate) fn gpu_end(&self) -> Option<i64> {
        Some(
            self.gpu_begin
                .saturating_add_unsigned(self.times.gpu.get()?),
        )
    }

    /// Whether it has a GPU time, or may yet get one.
    #[inline]
    pub(crate) fn is_timed(&self) -> bool {
        self.views != 0 && self.lost.is_none()
    }
}

/// Calls in recording order, parents before their children.
#[derive(Default)]
pub(crate) struct Calls {
    pub list: Vec<Call>,
    pub names: String,
    pub threads: SmallVec<[ThreadInfo; 1]>,
    /// The queues with at least one timed call.
    pub queues: SmallVec<[QueueTimes; 1]>,
    /// Hashes of the name and depth of calls that the section limit kept out. A path that matches
    /// one may be missing a call, so its sum is not to be trusted.
    dropped: HashSet<u64, FixedState>,
}

impl Calls {
    #[inline]
    pub(crate) fn name(&self, call: &Call) -> &str {
        &self.names[call.name_start..][..usize::from(call.name_len)]
    }

    /// Adds a name, and a NUL so that Vulkan can read it in place. Gives where it starts.
    #[inline(always)]
    pub(crate) fn push_name(&mut self, name: &str) -> usize {
        let start = self.names.len();
        self.names.push_str(name);
        self.names.push('\0');
        start
    }

    /// The index of `thread` in `threads`, where it is added if it is new.
    pub(crate) fn thread_index(&mut self, thread: &ThreadInfo) -> u32 {
        let known = self.threads.iter().rposition(|known| known.id == thread.id);
        known.unwrap_or_else(|| {
            self.threads.push(thread.clone());
            self.threads.len() - 1
        }) as u32
    }

    /// Adds copies of the calls of `other`, whose GPU times must already count from our bases.
    pub(crate) fn append(&mut self, other: &Self) {
        let calls = self.list.len() as u32;
        let (names, threads) = (self.names.len(), self.threads.len() as u32);
        self.list.extend(other.list.iter().map(|call| Call {
            name_start: call.name_start + names,
            thread: call.thread + threads,
            parent: call.parent.saturating_add(calls),
            ..*call
        }));
        self.names.push_str(&other.names);
        self.threads.extend(other.threads.iter().cloned());
        if other.is_truncated() {
            let room = MAX_DROPPED_KEYS.saturating_sub(self.dropped.len());
            let new: Vec<u64> = other
                .dropped
                .difference(&self.dropped)
                .take(room)
                .copied()
                .collect();
            self.dropped.extend(new);
        }
    }

    /// Empties the list and keeps its allocations. The first thread is left for the next owner to
    /// check, as it is usually right already.
    pub(crate) fn clear(&mut self) {
        self.threads.truncate(1);
        self.list.clear();
        self.names.clear();
        self.queues.clear();
        if self.is_truncated() {
            self.dropped = HashSet::default();
        }
    }

    pub(crate) fn note_dropped(&mut self, name: &str, depth: u16) {
        if self.dropped.len() < MAX_DROPPED_KEYS {
            self.dropped.insert(dropped_key(name, depth));
        }
    }

    #[inline]
    pub(crate) fn is_truncated(&self) -> bool {
        !self.dropped.is_empty()
    }

    /// Whether the section limit may have kept out another call with the same path.
    pub(crate) fn may_miss_a_twin_of(&self, call: &Call) -> bool {
        self.dropped.len() >= MAX_DROPPED_KEYS
            || self
                .dropped
                .contains(&dropped_key(self.name(call), call.depth))
    }

    pub(crate) fn queue_times(&self, queue: u8) -> Option<&QueueTimes> {
        self.queues.iter().find(|times| times.queue == queue)
    }

    pub(crate) fn convert(&self, out: &mut model::Calls) {
        out.clear();
        out.incomplete = self.is_truncated();
        out.names.extend_from_slice(self.names.as_bytes());
        out.threads.extend(self.threads.iter().cloned());
        out.queues.extend_from_slice(&self.queues);
        out.list.extend(self.list.iter().map(|call| model::Call {
            cpu_begin: call.cpu_begin,
            cpu: call.times.cpu,
            gpu_begin: call.gpu_begin,
            gpu: call.times.gpu,
            name_start: call.name_start as u32,
            name_len: call.name_len,
            parent: call.parent,
            thread: call.thread,
            queue: call.queue,
            kind: match call.state {
                CallState::Context => model::CallKind::Context,
                _ => model::CallKind::Work,
            },
            lost: call.lost,
            partial: out.incomplete && self.may_miss_a_twin_of(call),
            color: call.color,
        }));
    }
}

fn dropped_key(name: &str, depth: u16) -> u64 {
    FixedState::default().hash_one((name, depth))
}
