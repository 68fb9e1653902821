//! The times that depend on how calls overlap: self time, and each queue's span and busy time.
//!
//! Nearly always a call's children lie inside it one after another, and their times only need
//! adding up. Where they don't, their union is found by sorting.

use crate::model::{CPU_ONLY, Call, CallKind, Calls, Time};

/// A call, or a whole queue, as its children on the same queue see it.
#[derive(Clone, Copy)]
pub(super) struct Parent {
    /// Its time less that of its children so far.
    pub self_time: Time,
    /// Where the next child may begin and end, if the children are to be in order.
    free: i64,
    end: i64,
    queue: u8,
}

/// As [`Parent::free`], it lets no child be in order.
const DISORDER: i64 = i64::MAX;

/// One queue that has calls.
#[derive(Clone, Copy)]
struct Queue {
    queue: u8,
    first: i64,
    last: i64,
    busy: u64,
    /// Every outermost call has its time.
    complete: bool,
}

/// Keeps its buffers from frame to frame.
#[derive(Clone, Default)]
pub(super) struct Overlap {
    /// By call. It may be longer than the latest list.
    pub calls: Vec<Parent>,
    /// The latest list had a wait section. This pass notes it, as it sets CPU-only calls apart anyway.
    pub waited: bool,
    queues: Vec<Queue>,
    /// To sort: whose union it is part of, its begin and its end.
    pieces: Vec<(usize, i64, i64)>,
}

impl Overlap {
    /// Works out the self times, and fills in the span and busy time of each queue.
    #[inline]
    pub(super) fn measure(&mut self, calls: &mut Calls) {
        self.queues.clear();
        self.waited = false;
        let in_order = self.add_up(&calls.list);
        if !in_order || calls.incomplete || calls.queues.iter().any(|times| times.broken) {
            self.unite(calls);
        }
        for times in &mut calls.queues {
            let known = match self.queues.iter().find(|queue| queue.queue == times.queue) {
                _ if calls.incomplete || times.broken => None,
                Some(queue) => queue.complete.then(|| {
                    let first = queue.first.min(times.frame_begin.unwrap_or(i64::MAX));
                    let last = queue.last.max(times.frame_end.unwrap_or(i64::MIN));
                    (last.abs_diff(first), queue.busy)
                }),
                None if times.work != Time::UNUSED => times.work.get().map(|work| (work, 0)),
                None => (times.frame_begin.zip(times.frame_end))
                    .filter(|(begin, end)| begin <= end)
                    .map(|(begin, end)| (end.abs_diff(begin), 0)),
            };
            (times.span, times.busy) = known.unzip();
            if times.work != Time::UNUSED {
                times.span = times.work.get();
            }
        }
    }

    /// The queues that had calls, timed or not.
    pub(super) fn queues(&self) -> impl Iterator<Item = u8> {
        self.queues.iter().map(|queue| queue.queue)
    }

    pub(super) fn shrink_to(&mut self, calls: usize) {
        self.calls.truncate(calls);
        self.calls.shrink_to(calls);
        self.pieces.shrink_to(2 * calls);
    }

    /// Gives whether all calls were in order. Parents whose children were not are marked.
    #[inline(never)]
    fn add_up(&mut self, list: &[Call]) -> bool {
        let untimed = Parent {
            self_time: Time::UNUSED,
            free: DISORDER,
            end: 0,
            queue: CPU_ONLY,
        };
        if self.calls.len() < list.len() {
            self.calls.resize(list.len(), untimed);
        }
        let parents = &mut self.calls[..list.len()];
        // The queue of the latest outermost call is kept out of the list.
        let (mut latest, mut in_order) = (Queue::new(CPU_ONLY), true);
        for index in 0..list.len() {
            let call = &list[index];
            let Some(time) = call.gpu.get() else {
                let queue = if call.gpu == Time::UNUSED {
                    CPU_ONLY
                } else {
                    call.queue
                };
                parents[index] = Parent {
                    self_time: call.gpu,
                    queue,
                    ..untimed
                };
                in_order &= queue == CPU_ONLY;
                self.waited |= call.kind == CallKind::Wait;
                continue;
            };
            let (begin, end) = (call.gpu_begin, call.gpu_begin.wrapping_add_unsigned(time));
            parents[index] = Parent {
                self_time: call.gpu,
                free: begin,
                end,
                queue: call.queue,
            };
            let mut parent = call.parent as usize;
            if parent < index && parents[parent].queue != call.queue {
                parent = parent_on_queue(list, parents, index).unwrap_or(index);
            }
            if parent < index {
                let parent = &mut parents[parent];
                if parent.free <= begin && end <= parent.end {
                    (parent.free, parent.self_time) = (end, parent.self_time.less(time));
                } else {
                    (parent.free, in_order) = (DISORDER, false);
                }
                continue;
            }
            if latest.queue != call.queue {
                latest = exchange(&mut self.queues, latest, call.queue);
                latest.first = latest.first.min(begin);
            }
            in_order &= latest.last <= begin;
            (latest.last, latest.busy) = (end, latest.busy.wrapping_add(time));
        }
        exchange(&mut self.queues, latest, CPU_ONLY);
        in_order
    }

    /// Works out anew each queue, and the parents whose children were not in order or not timed.
    #[cold]
    fn unite(&mut self, calls: &Calls) {
        let (list, parents) = (&calls.list, &mut self.calls);
        // A queue's union goes by a number that no call has.
        let of_queue = |queue: u8| list.len() + usize::from(queue);
        for (parent, call) in parents.iter_mut().zip(list) {
            if calls.incomplete && call.gpu.get().is_some() {
                parent.self_time = Time::MISSING;
            } else if parent.free == DISORDER {
                parent.self_time = call.gpu;
            }
        }
        for (index, call) in list.iter().enumerate() {
            if parents[index].queue == CPU_ONLY {
                continue;
            }
            let (begin, parent) = (call.gpu_begin, parent_on_queue(list, parents, index));
            let is_broken = || {
                calls
                    .queue_times(call.queue)
                    .is_some_and(|times| times.broken)
            };
            match (call.gpu_end(), parent) {
                (None, None) => queue_of(&mut self.queues, call.queue).complete = false,
                (Some(end), None) => self.pieces.push((of_queue(call.queue), begin, end)),
                (Some(end), Some(parent)) if !is_broken() => {
                    if parents[parent].free == DISORDER {
                        let outer = list[parent]
                            .gpu_end()
                            .map(|end| (list[parent].gpu_begin, end));
                        self.pieces.extend(
                            outer.map(|outer| (parent, begin.max(outer.0), end.min(outer.1))),
                        );
                        if outer.is_none_or(|outer| begin < outer.0 || outer.1 < end) {
                            self.pieces.push((of_queue(call.queue), begin, end));
                        }
                    }
                }
                (_, Some(parent)) => parents[parent].self_time = Time::MISSING,
            }
        }

        self.pieces
            .sort_unstable_by_key(|&(owner, begin, _)| (owner, begin));
        for pieces in self.pieces.chunk_by(|one, other| one.0 == other.0) {
            let (owner, first, _) = pieces[0];
            let (mut last, mut union) = (first, 0);
            for &(_, begin, end) in pieces {
                if end > last.max(begin) {
                    union += end.abs_diff(last.max(begin));
                }
                last = last.max(end);
            }
            if let Some(queue) = owner.checked_sub(list.len()) {
                let queue = queue_of(&mut self.queues, queue as u8);
                (queue.first, queue.last, queue.busy) = (first, last, union);
            } else if parents[owner].self_time.get().is_some() {
                parents[owner].self_time = parents[owner].self_time.less(union);
            }
        }
        self.pieces.clear();
    }
}

/// The nearest call above the one at `index` that is on its queue.
fn parent_on_queue(list: &[Call], parents: &[Parent], mut index: usize) -> Option<usize> {
    let queue = list[index].queue;
    loop {
        index = Some(list[index].parent as usize).filter(|&parent| parent < index)?;
        if parents[index].queue == queue {
            return Some(index);
        }
    }
}

impl Queue {
    fn new(queue: u8) -> Self {
        Self {
            queue,
            first: i64::MAX,
            last: i64::MIN,
            busy: 0,
            complete: true,
        }
    }
}

/// Puts `old` in the list, and gives what the list has for the `new` queue.
#[inline(never)]
fn exchange(queues: &mut Vec<Queue>, old: Queue, new: u8) -> Queue {
    if old.queue != CPU_ONLY {
        *queue_of(queues, old.queue) = old;
    }
    let known = queues.iter().find(|known| known.queue == new);
    known.copied().unwrap_or(Queue::new(new))
}

fn queue_of(queues: &mut Vec<Queue>, queue: u8) -> &mut Queue {
    let position = queues.iter().position(|known| known.queue == queue);
    let position = position.unwrap_or_else(|| {
        queues.push(Queue::new(queue));
        queues.len() - 1
    });
    &mut queues[position]
}
