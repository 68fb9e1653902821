//! Frames on their way from `begin_frame` to their results.

use ash::vk;
use smallvec::SmallVec;

use super::replays::Run;
use super::{Effort, Readback};
use crate::frame::FrameRecord;
use crate::model::LossCause;
use crate::record::Recording;
use crate::vulkan::{Block, Queue};

/// Enough that a GPU whose lag varies causes no allocation.
const SPARE_FRAMES: usize = 8;

/// Boxed, because a frame changes lists twice and is too large to move for nothing.
pub(super) type BoxedFrame = Box<PendingFrame>;

#[derive(Default)]
pub(super) struct PendingFrame {
    record: FrameRecord,
    epoch: u64,
    /// False if measuring was off: then it only waits for its queries to be free.
    measured: bool,
    /// Those not settled yet, with their queues' indices.
    blocks: SmallVec<[(usize, Block); 1]>,
    pub runs: Vec<Run>,
}

/// What is known of a frame before its calls are collected.
pub(crate) struct FrameTimes {
    pub number: u64,
    pub start: Option<u64>,
    pub begun: Option<u64>,
    pub end: u64,
}

impl Readback {
    pub(crate) fn is_begun(&self, queue: &Queue) -> bool {
        self.lanes[usize::from(queue.index)].begun
    }

    /// # Safety
    /// As for [`Profiler::begin_frame`](crate::Profiler::begin_frame).
    pub(crate) unsafe fn begin_frame(
        &mut self,
        recording: &Recording,
        queue: &Queue,
        cmd: vk::CommandBuffer,
        number: u64,
        measuring: bool,
    ) {
        let device = &recording.device;
        let lane = &mut self.lanes[usize::from(queue.index)];
        lane.begun = true;
        if !measuring {
            return;
        }
        let at_limit = lane.pending_frames >= recording.settings.max_pending_frames;
        // SAFETY: `cmd` is recording outside a render pass, and a queue that has pending frames
        // has timestamps.
        unsafe {
            if at_limit {
                lane.progress.probe(device, queue, cmd, self.epoch);
            }
            queue.open_frame(
                device,
                cmd,
                number,
                at_limit.then_some(LossCause::PendingFrameLimit),
            );
        }
    }

    /// Collects the open frame and adds it to those pending. Gives whether it has any sections.
    pub(crate) fn end_frame(
        &mut self,
        recording: &Recording,
        times: FrameTimes,
        measuring: bool,
    ) -> bool {
        let mut frame = self.spare_frames.pop().unwrap_or_default();
        let record = &mut frame.record;
        FrameTimes {
            number: record.number,
            start: record.start,
            begun: record.begun,
            end: record.end,
        } = times;
        recording.collect_frame(&mut record.calls, |queue, used| {
            let lane = &mut self.lanes[queue];
            lane.used = lane.used.max(used);
        });
        for (index, lane) in self.lanes.iter_mut().enumerate() {
            let used = std::mem::take(&mut lane.used);
            if std::mem::take(&mut lane.begun)
                && measuring
                && let Some(mut block) = lane.queue.close_frame()
            {
                block.used = used;
                lane.pending_frames += 1;
                frame.blocks.push((index, block));
            }
        }
        frame.epoch = self.epoch;
        self.epoch += u64::from(frame.record.begun.is_some());
        std::mem::swap(&mut frame.runs, &mut self.open_runs);
        let has_sections = !frame.record.calls.list.is_empty() || !frame.runs.is_empty();
        frame.measured = measuring;
        if measuring || !frame.runs.is_empty() {
            self.frames.push_back(frame);
        } else {
            self.keep_spare(frame);
        }
        has_sections
    }

    fn keep_spare(&mut self, mut frame: BoxedFrame) {
        if self.spare_frames.len() < SPARE_FRAMES {
            frame.record.calls.clear();
            self.spare_frames.push(frame);
        }
    }

    /// Reads what is due and hands over each frame that is whole. `open` is the open frame's number.
    pub(crate) fn poll_frames(
        &mut self,
        recording: &Recording,
        open: u64,
        effort: Effort,
        mut deliver: impl FnMut(&mut FrameRecord),
    ) {
        for lane in &mut self.lanes {
            lane.progress.poll(recording, &lane.queue);
        }
        let delay = match effort {
            Effort::Routine => u64::from(recording.settings.frame_delay),
            Effort::Flush | Effort::Last => 0,
        };
        let mut index = 0;
        while self
            .frames
            .get(index)
            .is_some_and(|frame| frame.record.number + delay < open)
        {
            if !self.read_frame(recording, index, effort) {
                index += 1;
                continue;
            }
            let Some(mut frame) = self.frames.remove(index) else {
                break;
            };
            if !frame.runs.is_empty() {
                self.merge_runs(&mut frame.runs, &mut frame.record.calls);
            }
            if frame.measured {
                deliver(&mut frame.record);
            }
            self.keep_spare(frame);
        }
    }

    /// Gives whether the frame is whole.
    fn read_frame(&mut self, recording: &Recording, index: usize, effort: Effort) -> bool {
        let PendingFrame {
            record,
            epoch,
            blocks,
            runs,
            ..
        } = &mut *self.frames[index];
        for position in (0..blocks.len()).rev() {
            let (queue, block) = &blocks[position];
            let lane = &mut self.lanes[*queue];
            let overdue = effort == Effort::Last || lane.progress.is_past(*epoch, recording);
            let reading =
                self.reader
                    .read(recording, &lane.queue, block, &mut record.calls, overdue);
            if reading.ran {
                lane.progress.note_ran(*epoch);
            }
            if reading.settled {
                lane.pending_frames -= 1;
                // SAFETY: a settled block has no command pending or still to be submitted.
                unsafe {
                    lane.queue
                        .release(&recording.device, blocks.remove(position).1)
                };
            }
        }
        let mut whole = blocks.is_empty();
        for run in runs {
            let lane = &mut self.lanes[run.queue];
            let overdue = effort == Effort::Last || lane.progress.is_past(*epoch, recording);
            whole &= run.read(
                recording,
                lane,
                &mut self.reader,
                &mut self.replays,
                overdue,
            );
        }
        whole
    }
}
