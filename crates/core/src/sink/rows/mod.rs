//! Spreads slices over the rows of a track, so that those on one row nest or are apart.
//!
//! Every trace viewer needs that, and sections don't promise it: guards end in any order, GPU
//! siblings overlap, and events arrive out of order.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::Duration;

use super::Span;

/// A slice that fits on none of this many rows gets a row that is used once and forgotten.
const MAX_ROWS: usize = 1024;

/// Nanoseconds, cut off where a viewer's signed arithmetic is still safe.
pub(super) fn nanos(time: Duration) -> u64 {
    time.as_nanos().min(1 << 62) as u64
}

pub(super) fn queue_track_name(queue: &str) -> String {
    format!("GPU {queue}")
}

pub(super) fn row_name(track: &str, number: u64) -> String {
    match number {
        1 => track.to_owned(),
        _ => format!("{track} ({number})"),
    }
}

/// A slice to be placed.
#[derive(Clone, Debug)]
pub(super) struct Item {
    /// Tells it from the others placed with it. A parent's is lower than its children's.
    pub(super) index: usize,
    /// The slice that it belongs in.
    pub(super) parent: Option<usize>,
    /// Whether it may also be drawn inside any other slice that covers its time.
    pub(super) nests_anywhere: bool,
    pub(super) time: Range<u64>,
}

impl Item {
    pub(super) fn new(index: usize, parent: Option<usize>, time: &Range<Duration>) -> Self {
        Self {
            index,
            parent,
            nests_anywhere: false,
            time: nanos(time.start)..nanos(time.end.max(time.start)),
        }
    }
}

/// The sections with GPU times, by queue. Each one's parent is its nearest ancestor among them.
pub(super) fn gpu_items<'a>(spans: &[Span<'a>]) -> Vec<(&'a str, Vec<Item>)> {
    let mut queues: Vec<(&str, Vec<Item>)> = Vec::new();
    let mut nearest_timed: Vec<Option<usize>> = Vec::with_capacity(spans.len());
    for (index, span) in spans.iter().enumerate() {
        let parent = span.parent.and_then(|parent| *nearest_timed.get(parent)?);
        let (Some(queue), Some(time)) = (span.queue, &span.gpu) else {
            nearest_timed.push(parent);
            continue;
        };
        nearest_timed.push(Some(index));
        let item = Item::new(index, parent, time);
        match queues.iter_mut().find(|(name, _)| *name == queue) {
            Some((_, items)) => items.push(item),
            None => queues.push((queue, vec![item])),
        }
    }
    queues
}

/// One step of the result. On each row, a call's steps are in order of time and properly nested.
#[derive(Debug)]
pub(super) enum Step<'a> {
    /// The track's `number`th row, counted from 1, comes into use under the id `row`.
    Open {
        row: u64,
        number: u64,
    },
    Begin {
        row: u64,
        item: &'a Item,
    },
    End {
        row: u64,
        time: u64,
    },
}

/// The rows of one track.
pub(super) struct Rows {
    rows: Vec<Row>,
    opened: u64,
    remembered: usize,
}

impl Rows {
    /// A late slice can fill a gap between the last `remembered` outermost slices of a row. With
    /// 1, a row only ever moves forward.
    pub(super) fn new(remembered: usize) -> Self {
        Self {
            rows: Vec::new(),
            opened: 0,
            remembered,
        }
    }

    /// Places the slices of one event. New rows take their ids from after `last_id`.
    pub(super) fn place(
        &mut self,
        items: &mut [Item],
        last_id: &mut u64,
        mut emit: impl FnMut(Step<'_>),
    ) {
        items.sort_unstable_by_key(|item| (item.time.start, item.index));
        for item in &*items {
            for row in &mut self.rows {
                row.end_before(item, &mut emit);
            }
            if let Some(row) = self.choose(item) {
                self.rows[row].begin(item, self.remembered, &mut emit);
                continue;
            }
            *last_id += 1;
            self.opened += 1;
            emit(Step::Open {
                row: *last_id,
                number: self.opened,
            });
            let mut row = Row::new(*last_id);
            row.begin(item, self.remembered, &mut emit);
            if self.rows.len() < MAX_ROWS {
                self.rows.push(row);
            } else {
                row.end_while(|_| true, &mut emit);
            }
        }
        for row in &mut self.rows {
            row.end_while(|_| true, &mut emit);
        }
    }

    fn choose(&self, item: &Item) -> Option<usize> {
        let first = |fits: &dyn Fn(&Row) -> bool| self.rows.iter().position(fits);
        first(&|row| item.parent.is_some() && row.covering(item) == item.parent)
            .or_else(|| first(&|row| item.nests_anywhere && row.covering(item).is_some()))
            .or_else(|| first(&|row| row.open.is_empty() && row.gap_for(item).is_some()))
    }
}

struct Row {
    id: u64,
    /// The slices that have begun and not ended, outermost first.
    open: Vec<Item>,
    /// The times of the outermost slices, in order. The first stands for all that are older.
    taken: VecDeque<Range<u64>>,
}

impl Row {
    fn new(id: u64) -> Self {
        Self {
            id,
            open: Vec::new(),
            taken: std::iter::once(0..0).collect(),
        }
    }

    /// The index of the innermost open slice, if that lasts as long as `item`.
    fn covering(&self, item: &Item) -> Option<usize> {
        let innermost = self.open.last()?;
        (innermost.time.end >= item.time.end).then_some(innermost.index)
    }

    /// Where `item` goes in `taken`, if its time is free.
    fn gap_for(&self, item: &Item) -> Option<usize> {
        let next = self.taken.partition_point(|it| it.end <= item.time.start);
        // It must not even touch the next one. Viewers take equal times in the file's order, and
        // would see that slice begin before this one ends.
        let is_free = self
            .taken
            .get(next)
            .is_none_or(|it| item.time.end < it.start);
        is_free.then_some(next)
    }

    fn begin(&mut self, item: &Item, remembered: usize, emit: &mut impl FnMut(Step<'_>)) {
        if self.open.is_empty()
            && let Some(gap) = self.gap_for(item)
        {
            self.taken.insert(gap, item.time.clone());
            if self.taken.len() > remembered {
                self.taken.pop_front();
                self.taken[0].start = 0;
            }
        }
        self.open.push(item.clone());
        let row = self.id;
        emit(Step::Begin { row, item });
    }

    /// Ends what is over when `item` starts, but not its parent: an empty child can be at its end.
    fn end_before(&mut self, item: &Item, emit: &mut impl FnMut(Step<'_>)) {
        let is_over =
            |open: &Item| open.time.end <= item.time.start && Some(open.index) != item.parent;
        self.end_while(is_over, emit);
    }

    fn end_while(&mut self, is_over: impl Fn(&Item) -> bool, emit: &mut impl FnMut(Step<'_>)) {
        while let Some(item) = self.open.pop_if(|item| is_over(item)) {
            emit(Step::End {
                row: self.id,
                time: item.time.end,
            });
        }
    }
}

#[cfg(test)]
mod tests;
