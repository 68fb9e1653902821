//! The times that depend on how calls overlap: self time, and each queue's span and busy time.
//!
//! With intervals taken in order of their begins, a union needs only the furthest end so far. Only
//! ticks from a broken driver can make the arithmetic wrap.

use crate::model::{Call, Calls, Time};

/// Keeps its buffer from frame to frame.
#[derive(Default)]
pub(crate) struct Overlap {
    by_begin: Vec<(i64, u32)>,
    /// By call: its self time, and how far after its begin its children reach.
    own: Vec<(Time, i64)>,
}

/// A queue's span and busy time, or `None` if an outermost call has no time.
type Totals = Option<(u64, u64)>;

struct OutOfOrder;

impl Overlap {
    /// Fills in the span and busy time of each queue, and takes each call's children out of its
    /// self time.
    pub(crate) fn measure(&mut self, calls: &mut Calls) -> &[(Time, i64)] {
        let truncated = calls.incomplete;
        let list = calls.list.as_slice();
        self.own.clear();
        self.own.extend(list.iter().map(|call| (call.gpu, 0)));
        for times in &mut calls.queues {
            let totals = sweep(list, &mut self.own, times.queue, 0..list.len())
                .unwrap_or_else(|OutOfOrder| self.sort_and_sweep(list, times.queue))
                .filter(|_| !truncated);
            times.span = totals.map(|(span, _)| span);
            times.busy = totals.map(|(_, busy)| busy);
        }
        if truncated {
            for own in self.own.iter_mut().filter(|own| own.0.get().is_some()) {
                own.0 = Time::MISSING;
            }
        }
        &self.own
    }

    /// For buffers that ran in another order than they were recorded in.
    fn sort_and_sweep(&mut self, list: &[Call], queue: u8) -> Totals {
        self.by_begin.clear();
        for (index, call) in (0..).zip(list).filter(|(_, call)| call.queue == queue) {
            self.own[index as usize] = (call.gpu, 0);
            self.by_begin.push((call.gpu_begin, index));
        }
        self.by_begin.sort_unstable();
        sweep(
            list,
            &mut self.own,
            queue,
            self.by_begin.iter().map(|&(_, index)| index as usize),
        )
        .ok()?
    }
}

fn sweep(
    list: &[Call],
    own: &mut [(Time, i64)],
    queue: u8,
    order: impl Iterator<Item = usize>,
) -> Result<Totals, OutOfOrder> {
    let (mut latest_begin, mut furthest_end) = (i64::MIN, i64::MIN);
    let (mut first, mut busy, mut complete) = (0, 0_u64, true);
    for index in order {
        let call = &list[index];
        if call.queue != queue {
            continue;
        }
        let (begin, time) = (call.gpu_begin, call.gpu);
        let ancestor = nearest_on_queue(list, call.parent, queue);
        let Some(time) = time.get() else {
            match ancestor {
                Some(ancestor) => own[ancestor].0 = Time::MISSING,
                None => complete = false,
            }
            continue;
        };
        if begin < latest_begin {
            return Err(OutOfOrder);
        }
        latest_begin = begin;
        let end = begin.wrapping_add_unsigned(time);
        if end > furthest_end {
            if furthest_end == i64::MIN {
                first = begin;
            }
            busy = busy.wrapping_add(end.wrapping_sub(begin.max(furthest_end)) as u64);
            furthest_end = end;
        }
        if let Some(ancestor) = ancestor {
            cover(&list[ancestor], &mut own[ancestor], begin, end);
        }
    }
    Ok(complete.then(|| (furthest_end.wrapping_sub(first) as u64, busy)))
}

/// Takes from the call's self time what a child newly covers of it.
#[inline]
fn cover(call: &Call, own: &mut (Time, i64), begin: i64, end: i64) {
    if let (Some(time), Some(left)) = (call.gpu.get(), own.0.get()) {
        let from = begin.wrapping_sub(call.gpu_begin).max(own.1);
        let until = end.wrapping_sub(call.gpu_begin).min(time as i64);
        if until > from {
            own.0 = Time::of(left - (until - from) as u64);
            own.1 = until;
        }
    }
}

/// The call at `index`, or else its nearest ancestor, that is on `queue`.
#[inline]
fn nearest_on_queue(list: &[Call], mut index: u32, queue: u8) -> Option<usize> {
    while list.get(index as usize)?.queue != queue {
        index = list[index as usize].parent;
    }
    Some(index as usize)
}
