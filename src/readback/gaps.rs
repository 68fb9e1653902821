//! The time between a frame's command buffers. Submits can't be seen from here, so the GPU may have
//! worked in it or waited.

use ash::vk;
use foldhash::HashMap;

use super::batches::{Batches, Received};
use crate::capture::Detail;
use crate::model::{CPU_ONLY, Call};

/// A stretch of one run of one buffer, in the times of its queue.
#[derive(Clone, Copy)]
struct Piece {
    queue: u8,
    run: u32,
    cmd: vk::CommandBuffer,
    begin: i64,
    end: i64,
}

/// It is kept from frame to frame for its memory.
#[derive(Default)]
pub(super) struct Gaps {
    pieces: Vec<Piece>,
    /// It is 0 for the frame's own buffers, and counts the submits of pre-recorded ones.
    run: u32,
    /// [`Batches::moved`] of that run.
    moved: HashMap<usize, vk::CommandBuffer>,
    keeps_to_buffers: bool,
    /// By call of the latest batch.
    buffers: Vec<vk::CommandBuffer>,
}

impl Gaps {
    pub(super) fn clear(&mut self) {
        self.pieces.clear();
    }

    pub(super) fn start_run(&mut self, run: u32, batches: &Batches) {
        (self.run, self.keeps_to_buffers) = (run, batches.keep_to_their_buffers());
        self.moved.clear();
        self.moved.extend(batches.moved.iter().copied());
    }

    /// `calls` are those of `batch`, with their times.
    pub(super) fn add_batch(&mut self, batches: &Batches, batch: &Received, calls: &[Call]) {
        let (queue, run) = (batch.queue, self.run);
        let piece = |cmd, (begin, end)| Piece {
            queue,
            run,
            cmd,
            begin,
            end,
        };
        let times = |call: &Call| Some((call.gpu_begin, call.gpu_end()?));
        if self.keeps_to_buffers {
            let all = calls.iter().filter_map(times);
            let whole = all.reduce(|one, other| (one.0.min(other.0), one.1.max(other.1)));
            return self.pieces.extend(whole.map(|it| piece(batch.cmd, it)));
        }
        self.find_buffers(batches, batch, calls);
        for ((index, call), &cmd) in batch.calls.clone().zip(calls).zip(&self.buffers) {
            match (times(call), self.moved.get(&index)) {
                (Some((begin, end)), Some(&last)) => {
                    self.pieces
                        .extend([piece(cmd, (begin, begin)), piece(last, (end, end))]);
                }
                (times, _) => self.pieces.extend(times.map(|it| piece(cmd, it))),
            }
        }
    }

    fn find_buffers(&mut self, batches: &Batches, batch: &Received, calls: &[Call]) {
        self.buffers.clear();
        self.buffers.resize(calls.len(), batch.cmd);
        for extra in &batches.extras[batch.extras.clone()] {
            if let Detail::Buffer(cmd) = extra.detail {
                self.buffers[extra.index as usize] = cmd;
            }
        }
        for (index, raw) in batches.calls[batch.calls.clone()].iter().enumerate() {
            let parent = index - raw.parent_distance as usize;
            if calls[parent].queue != CPU_ONLY {
                self.buffers[index] = self.buffers[parent];
            }
        }
    }

    /// How much of the queue's span lies in no buffer, as far as timestamps show where those begin
    /// and end. `marks` are the times and buffers of `begin_frame` and `end_frame_in`.
    pub(super) fn unknown_time(
        &mut self,
        queue: u8,
        marks: [Option<(i64, vk::CommandBuffer)>; 2],
    ) -> u64 {
        let on_queue = self.pieces.iter().filter(|piece| piece.queue == queue);
        let [opening, closing] = marks.map(|mark| mark.map(|(time, _)| time));
        let first = on_queue.clone().map(|it| it.begin).chain(opening).min();
        let last = on_queue.map(|it| it.end).chain(closing).max();
        let Some((first, last)) = first.zip(last) else {
            return 0;
        };
        let marks = marks.into_iter().flatten();
        let in_span = marks.filter(|(time, _)| (first..=last).contains(time));
        self.pieces.extend(in_span.map(|(time, cmd)| Piece {
            queue,
            run: 0,
            cmd,
            begin: time,
            end: time,
        }));

        let buffer = |piece: &Piece| (piece.queue, piece.run, piece.cmd);
        self.pieces.sort_unstable_by_key(buffer);
        self.pieces.dedup_by(|next, kept| {
            let is_same = buffer(next) == buffer(kept);
            if is_same {
                (kept.begin, kept.end) = (kept.begin.min(next.begin), kept.end.max(next.end));
            }
            is_same
        });
        self.pieces.sort_unstable_by_key(|piece| piece.begin);
        let (mut unknown, mut known_until) = (0, first);
        for piece in self.pieces.iter().filter(|piece| piece.queue == queue) {
            unknown += piece.begin.max(known_until).abs_diff(known_until);
            known_until = known_until.max(piece.end);
        }
        unknown
    }
}
