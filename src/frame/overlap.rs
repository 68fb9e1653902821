//! The times that depend on how calls overlap: self time, and each queue's span and busy time.

use super::{Call, Calls};

/// How much time is covered by intervals that arrive in order of their begins. Its times count from
/// a start of the owner's choosing, and what lies before that is left out.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Union {
    until: i64,
    covered: u64,
}

impl Union {
    /// Nothing can be added to this, and it covers more than any call lasts.
    const UNKNOWN: Self = Self {
        until: i64::MAX,
        covered: u64::MAX,
    };

    #[inline]
    fn add(&mut self, begin: i64, end: i64) {
        let from = begin.max(self.until);
        if end > from {
            self.covered += (end - from) as u64;
            self.until = end;
        }
    }

    /// The part of `time` that it leaves uncovered, if that is known.
    #[inline]
    pub(crate) fn rest_of(&self, time: u64) -> Option<u64> {
        time.checked_sub(self.covered)
    }
}

/// Keeps its buffer from frame to frame.
#[derive(Default)]
pub(crate) struct Overlap {
    by_begin: Vec<(i64, u32)>,
}

/// A queue's span and busy time, or `None` if an outermost call has no time.
type Totals = Option<(u64, u64)>;

struct OutOfOrder;

impl Overlap {
    /// Fills in the span and busy time of each queue, and what each call's children cover of it.
    pub(crate) fn measure(&mut self, calls: &mut Calls) {
        let truncated = calls.is_truncated();
        let list = calls.list.as_mut_slice();
        for times in &mut calls.queues {
            let totals = sweep(list, times.queue, 0..list.len())
                .unwrap_or_else(|OutOfOrder| self.sort_and_sweep(list, times.queue))
                .filter(|_| !truncated);
            times.span = totals.map(|(span, _)| span);
            times.busy = totals.map(|(_, busy)| busy);
        }
        if truncated {
            list.iter_mut()
                .for_each(|call| call.children = Union::UNKNOWN);
        }
    }

    /// For buffers that ran in another order than they were recorded in.
    fn sort_and_sweep(&mut self, list: &mut [Call], queue: u8) -> Totals {
        self.by_begin.clear();
        for (index, call) in list
            .iter_mut()
            .enumerate()
            .filter(|(_, call)| call.queue == queue)
        {
            call.children = Union::default();
            self.by_begin.push((call.gpu_begin, index as u32));
        }
        self.by_begin.sort_unstable();
        sweep(
            list,
            queue,
            self.by_begin.iter().map(|&(_, index)| index as usize),
        )
        .ok()?
    }
}

fn sweep(
    list: &mut [Call],
    queue: u8,
    order: impl Iterator<Item = usize>,
) -> Result<Totals, OutOfOrder> {
    let mut all = Union::default();
    let (mut first, mut latest, mut span) = (None, i64::MIN, 0);
    for index in order {
        let call = &list[index];
        if call.queue != queue {
            continue;
        }
        let (begin, end, timed) = (call.gpu_begin, call.gpu_end, call.is_timed());
        let ancestor = nearest_on_queue(list, call.parent, queue);
        if !timed {
            *ancestor.map_or(&mut all, |ancestor| &mut ancestor.children) = Union::UNKNOWN;
            continue;
        }
        if begin < latest {
            return Err(OutOfOrder);
        }
        latest = begin;
        // Only ticks from a broken driver can wrap here.
        let first = *first.get_or_insert(begin);
        span = end.wrapping_sub(first).max(span);
        all.add(begin.wrapping_sub(first), end.wrapping_sub(first));
        if let Some(Call {
            gpu_begin,
            gpu_end,
            children,
            ..
        }) = ancestor
        {
            children.add(
                begin.wrapping_sub(*gpu_begin),
                end.min(*gpu_end).wrapping_sub(*gpu_begin),
            );
        }
    }
    let span = span as u64;
    Ok(all.rest_of(span).map(|_| (span, all.covered)))
}

/// The call at `index`, or else its nearest ancestor, that is on `queue`.
#[inline]
fn nearest_on_queue(list: &mut [Call], mut index: u32, queue: u8) -> Option<&mut Call> {
    while list.get(index as usize)?.queue != queue {
        index = list[index as usize].parent;
    }
    list.get_mut(index as usize)
}
