//! Frames that have the same calls as the one before, as most do.
//!
//! Their calls need no looking up, and their samples go side by side in one row. Each node gets its
//! samples several frames at a time, which spares nearly all of the visits to it.

use std::ops::Range;

use super::node::Node;
use super::overlap::Parent;
use super::ring::{Packed, Sample};
use super::window::Window;
use crate::model::{Call, Calls};

/// A node is less than this many frames behind.
const ROWS: usize = 16;

/// All of a call but its times, in two words that are quick to compare.
#[derive(Clone, Copy, PartialEq)]
struct Shape(u64, u64);

impl Shape {
    #[inline(always)]
    fn of(call: &Call) -> Self {
        let name = u64::from(call.name_start) | u64::from(call.name_len) << 32;
        let color = call.color.map_or(0, |[red, green, blue]| {
            u32::from_le_bytes([1, red, green, blue])
        });
        Self(
            name | u64::from(call.queue) << 48 | (call.kind as u64) << 56,
            u64::from(call.parent) | u64::from(color) << 32,
        )
    }
}

#[inline(always)]
fn is_whole(call: &Call) -> bool {
    call.lost.is_none() && !call.partial
}

#[derive(Default)]
pub(super) struct Repeats {
    /// Of the calls that the next frame may repeat. It is empty if there are none.
    shapes: Vec<Shape>,
    names: Vec<u8>,
    /// A row for each intake, modulo their number, with a sample for each call.
    rows: Vec<Packed>,
    /// Of the newest frame in the rows. The intake is `None` if the nodes have all their samples.
    intake: Option<u64>,
    frame_end: u64,
    began: Vec<u64>,
}

impl Repeats {
    /// Lets the next frames repeat `calls`, each of which must have a node of its own.
    pub(super) fn expect(&mut self, calls: &Calls) {
        if !calls.list.iter().all(is_whole) {
            return;
        }
        self.shapes.extend(calls.list.iter().map(Shape::of));
        self.names.clone_from(&calls.names);
        self.rows.resize(ROWS * calls.list.len(), Packed::default());
        self.began.resize(calls.list.len(), 0);
    }

    pub(super) fn expect_none(&mut self) {
        self.shapes.clear();
    }

    /// Keeps the samples of the newest intake, if it repeats the calls. Gives the calls whose turn it
    /// is to be [settled](Self::settle).
    #[inline(never)]
    pub(super) fn keep(
        &mut self,
        calls: &Calls,
        overlaps: &[Parent],
        intake: u64,
        frame_end: u64,
    ) -> Option<Range<usize>> {
        let (count, turn) = (self.shapes.len(), intake as usize % ROWS);
        if count == 0 || calls.list.len() != count || calls.names != self.names {
            return None;
        }
        let row = &mut self.rows[turn * count..][..count];
        let (list, overlaps) = (&calls.list[..count], &overlaps[..count]);
        for index in 0..count {
            let call = &list[index];
            if !is_whole(call) || Shape::of(call) != self.shapes[index] {
                return None;
            }
            let times = [call.cpu, call.gpu, overlaps[index].self_time];
            row[index] = Sample {
                times,
                calls: 1,
                gap: 1,
            }
            .pack()?;
        }
        for (began, call) in self.began.iter_mut().zip(list) {
            *began = call.cpu_begin;
        }
        (self.intake, self.frame_end) = (Some(intake), frame_end);
        Some(turn * count / ROWS..(turn + 1) * count / ROWS)
    }

    /// Gives the nodes of these `calls` the samples that they lack. `ids` has each call's node.
    pub(super) fn settle(
        &mut self,
        calls: Range<usize>,
        ids: &[u32],
        nodes: &mut [Node],
        window: &mut Window,
    ) {
        let Some(newest) = self.intake else {
            return;
        };
        let count = self.shapes.len();
        self.intake.take_if(|_| calls.len() == count);
        for index in calls {
            let node = &mut nodes[ids[index] as usize];
            (node.frame_end, node.began) = (self.frame_end, self.began[index]);
            let sample_of = |intake: u64| self.rows[intake as usize % ROWS * count + index];
            node.series.extend_to(newest, sample_of, window);
        }
    }

    /// The calls that it has memory for.
    pub(super) fn capacity(&self) -> usize {
        self.shapes.capacity()
    }
}
