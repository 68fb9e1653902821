//! The batches of one frame, single-shot or pre-recorded buffer, gathered from all threads.

use std::ops::Range;

use ash::vk;
use foldhash::HashMap;

use crate::capture::{BatchHeader, CallKey, Detail, Ended, Extra, Inbox, OPEN, RawCall};
use crate::model::ThreadInfo;

pub(super) struct Received {
    pub id: u64,
    pub parent: Option<CallKey>,
    pub depth: u16,
    pub queue: u8,
    pub cmd: vk::CommandBuffer,
    pub is_referred_to: bool,
    /// These index the lists of [`Batches`].
    pub thread: u32,
    pub calls: Range<usize>,
    pub extras: Range<usize>,
    pub name_start: usize,
}

#[derive(Default)]
pub(super) struct Batches {
    pub list: Vec<Received>,
    pub calls: Vec<RawCall>,
    pub names: Vec<u8>,
    pub extras: Vec<Extra>,
    pub threads: Vec<ThreadInfo>,
    pub open_calls: usize,
    /// The calls that ended in another buffer than their first, and that buffer.
    pub moved: Vec<(usize, vk::CommandBuffer)>,
    /// The place in `list` of each batch that was handed over with open calls.
    with_open_calls: HashMap<u64, usize>,
    /// A guard that moved to another thread can get its end here before its batch.
    early_ends: Vec<Ended>,
}

impl Batches {
    pub(super) fn receive(&mut self, header: &BatchHeader, inbox: &mut Inbox) {
        if (self.threads.last()).is_none_or(|last| last.id != inbox.thread.id) {
            self.threads.push(inbox.thread.clone());
        }
        if header.open_calls > 0 {
            self.open_calls += header.open_calls as usize;
            self.with_open_calls.insert(header.id, self.list.len());
        }
        let (first_call, first_extra) = (self.calls.len(), self.extras.len());
        let name_start = self.names.len();
        inbox.take_contents(header, &mut self.calls, &mut self.names);
        self.extras.append(&mut inbox.extras);
        self.list.push(Received {
            id: header.id,
            parent: header.parent,
            depth: header.depth,
            queue: header.queue,
            cmd: header.cmd,
            is_referred_to: header.is_referred_to,
            thread: self.threads.len() as u32 - 1,
            calls: first_call..self.calls.len(),
            extras: first_extra..self.extras.len(),
            name_start,
        });
    }

    pub(super) fn end(&mut self, ended: Ended) {
        let Some(&place) = self.with_open_calls.get(&ended.call.batch) else {
            return self.early_ends.push(ended);
        };
        let (batch, index) = (&self.list[place], ended.call.index);
        let call = batch.calls.start + index as usize;
        self.calls[call].cpu_end = ended.time.min(OPEN - 1);
        self.moved.extend(ended.moved_to.map(|cmd| (call, cmd)));
        self.open_calls -= 1;
        let extras = &mut self.extras[batch.extras.clone()];
        let first = extras.partition_point(|extra| extra.index < index);
        for extra in extras[first..]
            .iter_mut()
            .take_while(|it| it.index == index)
        {
            if let Detail::Statistics(queries) = &mut extra.detail {
                queries.take_if(|_| ended.moved_to.is_some());
            }
        }
    }

    #[inline]
    pub(super) fn match_early_ends(&mut self) {
        if !self.early_ends.is_empty() {
            for ended in std::mem::take(&mut self.early_ends) {
                self.end(ended);
            }
        }
    }

    /// Puts parents before their children. No batch or end can be added after this.
    pub(super) fn sort(&mut self) {
        self.list
            .sort_unstable_by_key(|batch| (batch.depth, batch.id));
    }

    /// Whether each call both began and ended in its batch's buffer or its parent's.
    pub(super) fn keep_to_their_buffers(&self) -> bool {
        let is_elsewhere = |extra: &Extra| matches!(extra.detail, Detail::Buffer(_));
        self.moved.is_empty() && !self.extras.iter().any(is_elsewhere)
    }

    /// Each call with its name, in the order of arrival.
    pub(super) fn names(&self) -> impl Iterator<Item = &[u8]> {
        self.calls.iter().scan(0, |next, call| {
            let start = std::mem::replace(next, *next + usize::from(call.name_len) + 1);
            Some(&self.names[start..*next - 1])
        })
    }

    pub(super) fn clear(&mut self) {
        self.list.clear();
        self.calls.clear();
        self.names.clear();
        self.extras.clear();
        self.threads.clear();
        self.open_calls = 0;
        self.moved.clear();
        self.with_open_calls.clear();
        self.early_ends.clear();
    }
}
