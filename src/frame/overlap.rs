//! The times that depend on how calls overlap: self time, and each queue's span and busy time.

use super::{Call, Calls, NO_PARENT};

/// How much of a stretch of time is covered by intervals that arrive in order of their begins.
#[derive(Clone, Copy)]
struct Union {
    until: i64,
    covered: u64,
}

impl Union {
    #[inline]
    fn starting_at(begin: i64) -> Self {
        Self {
            until: begin,
            covered: 0,
        }
    }

    #[inline]
    fn add(&mut self, begin: i64, end: i64) {
        let from = begin.max(self.until);
        if end > from {
            self.covered += end.abs_diff(from);
            self.until = end;
        }
    }
}

#[derive(Clone, Copy)]
struct Cover {
    /// The union of the call's children, clipped to the call.
    children: Union,
    /// The nearest ancestor on the same queue.
    ancestor: u32,
    /// False if a child has no time.
    complete: bool,
}

/// Keeps its buffers from frame to frame.
#[derive(Default)]
pub(crate) struct Overlap {
    covers: Vec<Cover>,
    by_begin: Vec<u32>,
}

impl Overlap {
    /// Fills in the span and busy time of each queue, and prepares [`Self::self_time`].
    pub(crate) fn measure(&mut self, calls: &mut Calls) {
        let whole = !calls.is_truncated();
        let list = calls.list.as_slice();
        self.covers.clear();
        if calls.queues.is_empty() {
            return;
        }
        self.covers.extend(list.iter().map(|call| Cover {
            children: Union::starting_at(call.gpu_begin),
            ancestor: ancestor_on_same_queue(list, call),
            complete: whole,
        }));
        for times in &mut calls.queues {
            let totals = self
                .sweep(list, times.queue, 0..list.len())
                .unwrap_or_else(|OutOfOrder| self.sort_and_sweep(list, times.queue))
                .filter(|_| whole);
            times.span = totals.map(|(span, _)| span);
            times.busy = totals.map(|(_, busy)| busy);
        }
    }

    /// The part of a timed call's GPU time that its children leave uncovered.
    #[inline]
    pub(crate) fn self_time(&self, index: usize, gpu_time: u64) -> Option<u64> {
        let cover = &self.covers[index];
        cover.complete.then(|| gpu_time - cover.children.covered)
    }

    /// Gives the span and busy time, or `None` if an outermost call has no time.
    fn sweep(
        &mut self,
        list: &[Call],
        queue: u8,
        order: impl Iterator<Item = usize>,
    ) -> Result<Option<(u64, u64)>, OutOfOrder> {
        let mut all = Union::starting_at(i64::MIN);
        let (mut first, mut latest) = (i64::MAX, i64::MIN);
        let mut complete = true;
        for index in order {
            let call = &list[index];
            if call.queue != queue {
                continue;
            }
            let ancestor = self.covers[index].ancestor as usize;
            let cover = self.covers.get_mut(ancestor);
            if !call.is_timed() {
                *cover.map_or(&mut complete, |cover| &mut cover.complete) = false;
                continue;
            }
            if call.gpu_begin < latest {
                return Err(OutOfOrder);
            }
            latest = call.gpu_begin;
            first = first.min(latest);
            all.add(call.gpu_begin, call.gpu_end);
            if let Some(cover) = cover {
                let end = call.gpu_end.min(list[ancestor].gpu_end);
                cover.children.add(call.gpu_begin, end);
            }
        }
        Ok(complete.then(|| (all.until.abs_diff(first), all.covered)))
    }

    /// For buffers that ran in another order than they were recorded in.
    fn sort_and_sweep(&mut self, list: &[Call], queue: u8) -> Option<(u64, u64)> {
        let mut order = std::mem::take(&mut self.by_begin);
        order.clear();
        for (index, (call, cover)) in list.iter().zip(&mut self.covers).enumerate() {
            if call.queue == queue {
                cover.children = Union::starting_at(call.gpu_begin);
                order.push(index as u32);
            }
        }
        order.sort_unstable_by_key(|&index| list[index as usize].gpu_begin);
        let totals = self.sweep(list, queue, order.iter().map(|&index| index as usize));
        self.by_begin = order;
        totals.ok().flatten()
    }
}

struct OutOfOrder;

#[inline]
fn ancestor_on_same_queue(list: &[Call], call: &Call) -> u32 {
    let mut index = call.parent;
    while let Some(ancestor) = list.get(index as usize) {
        if ancestor.queue == call.queue {
            return index;
        }
        index = ancestor.parent;
    }
    NO_PARENT
}
