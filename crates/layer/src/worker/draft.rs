//! A frame whose calls have ticks, and no times yet.

use std::sync::Arc;

use ash_profiler_core::model::{Call, CallKind, Calls, LossCause, NO_PARENT, ThreadInfo, Time};

use super::Shared;

/// The most bytes of names in one frame.
const MAX_TEXT: usize = 32 << 20;

/// The calls so far, and beside each what is needed to finish it.
pub struct Draft {
    pub shared: Arc<Shared>,
    pub calls: Calls,
    pub extras: Vec<Extra>,
    /// The submit being played.
    time: u64,
    thread: u32,
}

pub struct Extra {
    pub begin: Mark,
    pub end: Mark,
    /// Vertex, fragment and compute invocations.
    pub counts: Option<[u64; 3]>,
    /// Some of its work is in no count.
    pub uncounted: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    Open,
    /// It gets the next timestamp, unless a gap comes first.
    Pending,
    Tick(u64),
    Lost(LossCause),
}

impl Draft {
    pub fn new(shared: &Arc<Shared>) -> Self {
        Self {
            shared: shared.clone(),
            calls: Calls::default(),
            extras: Vec::new(),
            time: 0,
            thread: 0,
        }
    }

    /// Sets when and on which thread the next calls were made.
    pub fn set_source(&mut self, time: u64, thread: ThreadInfo) {
        let threads = &mut self.calls.threads;
        let known = threads.iter().rposition(|known| known.id == thread.id);
        self.time = time;
        self.thread = known.unwrap_or_else(|| {
            threads.push(thread);
            threads.len() - 1
        }) as u32;
    }

    pub fn is_full(&self) -> bool {
        self.calls.list.len() >= self.shared.settings.max_sections_per_frame
            || self.calls.names.len() >= MAX_TEXT
    }

    pub fn leave_out(&mut self, cause: LossCause) {
        self.calls.incomplete = true;
        self.shared.losses.count(cause);
    }

    /// A call without times.
    pub fn call(&self, (name_start, name_len): (u32, u16), queue: u8) -> Call {
        Call {
            cpu_begin: self.time,
            cpu: Time::UNUSED,
            gpu_begin: 0,
            gpu: Time::UNUSED,
            name_start,
            name_len,
            parent: NO_PARENT,
            thread: self.thread,
            queue,
            kind: CallKind::Work,
            lost: None,
            partial: false,
            color: None,
        }
    }

    /// A full frame takes no more names, and gives an empty one.
    pub fn add_name(&mut self, name: &[u8]) -> (u32, u16) {
        let name = if self.is_full() { &[] } else { name };
        self.shared.push_name(&mut self.calls.names, name)
    }
}

impl Extra {
    pub fn add_counts(&mut self, counts: Option<[u64; 3]>, uncounted: bool) {
        self.uncounted |= uncounted;
        if let Some(counts) = counts {
            let sums = self.counts.get_or_insert_default();
            for (sum, count) in sums.iter_mut().zip(counts) {
                *sum = sum.saturating_add(count);
            }
        }
    }
}
