//! A frame whose calls have ticks, and no times yet.

use foldhash::HashMap;

use super::kernels::Kernels;
use super::rows::Rows;
use crate::activity::Name;
use crate::model::{Batch, Call, Calls, LossCause, Losses, ThreadInfo, Time};
use crate::settings::Settings;

/// The most bytes of names in one frame.
const MAX_TEXT: usize = 32 << 20;

#[derive(Default)]
pub(super) struct Draft {
    pub calls: Calls,
    /// By call: its begin and its end.
    pub marks: Vec<[Mark; 2]>,
    /// By batch.
    pub stretches: Vec<Stretch>,
    pub losses: Losses,
    pub settings: Settings,
    pub rows: Rows,
    pub kernels: Option<Kernels>,
    /// Why any path may lack some of its calls.
    pub spoiled_by: Option<LossCause>,
    /// `--every` has left some of its work untimed.
    pub is_skipped: bool,
    /// Those that lie within its batches' times.
    pub timestamps: u64,
    /// Where each name starts, by its hash.
    names: HashMap<u64, u32>,
    /// Past the limit, one call without a time stands for all those with its parent, name and queue.
    stand_ins: HashMap<(u32, u64, u8), u32>,
    /// When and on which thread the next calls were made.
    time: u64,
    thread: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mark {
    Open,
    /// It gets the next timestamp, unless a gap comes first.
    Pending,
    Tick(u64),
    Lost(LossCause),
}

/// What is known of when a batch ran.
#[derive(Clone, Copy, Default)]
pub(super) struct Stretch {
    /// Its first timestamp and its last.
    pub ticks: Option<[u64; 2]>,
    /// Some of its work lies before or after those.
    pub has_more: bool,
    /// When its results were seen.
    pub seen: u64,
    /// When a wait for it returned.
    pub waited_until: Option<u64>,
}

impl Draft {
    pub(super) fn new(rows: Rows, kernels: Option<Kernels>) -> Self {
        Self {
            rows,
            kernels,
            ..Self::default()
        }
    }

    pub(super) fn set_source(&mut self, time: u64, thread: &ThreadInfo) {
        let threads = &mut self.calls.threads;
        let known = threads
            .iter()
            .rev()
            .take(256)
            .position(|known| known.id == thread.id);
        if known.is_none() && threads.len() < self.settings.max_sections_per_frame {
            threads.push(thread.clone());
        }
        (self.time, self.thread) = (time, (threads.len() - 1 - known.unwrap_or(0)) as u32);
    }

    /// Gives the index of the call that its children belong to, and whether that is its own.
    pub(super) fn add_call(&mut self, name: &Name, parent: u32, queue: u8) -> Option<(u32, bool)> {
        let (limit, index) = (
            self.settings.max_sections_per_frame,
            self.calls.list.len() as u32,
        );
        let is_full = index as usize >= limit;
        if is_full {
            self.leave_out(LossCause::SectionLimit);
            if let Some(&stand_in) = self.stand_ins.get(&(parent, name.hash, queue)) {
                return Some((stand_in, false));
            }
        }
        if self.stand_ins.len() == limit || self.calls.names.len() > MAX_TEXT {
            self.calls.incomplete = true;
            self.losses
                .count_many(LossCause::SectionLimit, (!is_full).into());
            self.spoiled_by = Some(LossCause::SectionLimit);
            return None;
        }
        let names = &mut self.calls.names;
        let name_start = *self.names.entry(name.hash).or_insert_with(|| {
            names.extend_from_slice(name.text.as_bytes());
            (names.len() - name.text.len()) as u32
        });
        let mut call = Call {
            name_start,
            name_len: name.text.len() as u16,
            parent,
            ..self.blank_call(queue)
        };
        if is_full {
            (call.partial, call.lost) = (true, Some(LossCause::SectionLimit));
            self.stand_ins.insert((parent, name.hash, queue), index);
        }
        self.calls.list.push(call);
        self.marks.push([Mark::Open; 2]);
        Some((index, !is_full))
    }

    pub(super) fn blank_call(&self, queue: u8) -> Call {
        Call {
            cpu_begin: self.time,
            thread: self.thread,
            queue,
            ..Call::BLANK
        }
    }

    pub(super) fn add_batch(
        &mut self,
        queue: u8,
        length: u64,
        waits_for_semaphore: bool,
        stretch: Stretch,
    ) {
        if self.stretches.len() == self.settings.max_sections_per_frame {
            self.leave_out(LossCause::SectionLimit);
            self.spoiled_by = Some(LossCause::SectionLimit);
            return;
        }
        self.stretches.push(stretch);
        self.calls.batches.push(Batch {
            queue,
            thread: self.thread,
            submit: self.time..self.time + length,
            gpu_begin: 0,
            gpu: Time::MISSING,
            waits_for_semaphore,
            idle_before: Default::default(),
        });
    }

    pub(super) fn leave_out(&mut self, cause: LossCause) {
        self.calls.incomplete = true;
        self.losses.count(cause);
    }

    /// Gives the calls, and starts afresh.
    pub(super) fn take(&mut self) -> Calls {
        if let Some(cause) = self.spoiled_by.take() {
            for call in &mut self.calls.list {
                (call.partial, call.lost) = (true, call.lost.or(Some(cause)));
            }
        }
        (self.is_skipped, self.timestamps) = (false, 0);
        self.marks.clear();
        self.stretches.clear();
        self.names.clear();
        self.stand_ins.clear();
        let mut next = Calls::default();
        // The batches are calls too, while they get their times.
        (next.list).reserve(self.calls.list.len() + self.calls.batches.len());
        next.names.reserve(self.calls.names.len());
        std::mem::replace(&mut self.calls, next)
    }
}
