//! Pre-recorded buffers. Each submit overwrites the buffer's queries, so the last one's results are
//! taken before the next at the latest.

use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::HashMap;

use super::frames::BoxedFrame;
use super::reader::{Reader, lose_all};
use super::{Lane, Readback};
use crate::frame::{CallState, Calls, Time};
use crate::model::LossCause;
use crate::record::Recording;
use crate::vulkan::Block;

pub(super) struct Replay {
    queue: usize,
    template: Calls,
    /// Absent while a run has it, and if the buffer never got queries.
    block: Option<Block>,
    /// The lists of delivered runs, to use again.
    spare_calls: Vec<Calls>,
}

/// One submit of a pre-recorded buffer.
pub(super) struct Run {
    replay: u64,
    pub queue: usize,
    epoch: u64,
    calls: Calls,
    /// Present until the run is settled.
    block: Option<Block>,
    measured: bool,
}

impl Run {
    /// Gives whether the run is settled.
    pub(super) fn read(
        &mut self,
        recording: &Recording,
        lane: &mut Lane,
        reader: &mut Reader,
        replays: &mut HashMap<u64, Replay>,
        overdue: bool,
    ) -> bool {
        let Some(block) = self.block.take() else {
            return true;
        };
        let reading = reader.read(recording, &lane.queue, &block, &mut self.calls, overdue);
        if reading.ran {
            lane.progress.note_ran(self.epoch);
        }
        if !reading.settled {
            self.block = Some(block);
        } else if let Some(replay) = replays.get_mut(&self.replay) {
            replay.block = Some(block);
        } else {
            // SAFETY: its last submit is settled and its handle is gone, so there is no other.
            unsafe { lane.queue.release(&recording.device, block) };
            recording.job_is_done();
        }
        reading.settled
    }
}

impl Readback {
    /// Adds a submit of the pre-recorded job `id` to the open frame.
    ///
    /// # Safety
    /// The buffer's previous submit has completed.
    pub(crate) unsafe fn replay(
        &mut self,
        recording: &Arc<Recording>,
        id: u64,
        now: u64,
        measuring: bool,
    ) {
        self.adopt(recording, id);
        self.settle_last_run(recording, id);
        let Some(replay) = self.replays.get_mut(&id) else {
            return;
        };
        let mut calls = replay.spare_calls.pop().unwrap_or_default();
        calls.threads.clear();
        calls.append(&replay.template);
        for call in &mut calls.list {
            call.cpu_begin = now;
        }
        let wanted = calls.list.len();
        let fits = !measuring || recording.take_budget(wanted) == wanted;
        if !fits {
            recording.drop_from_frame(&calls);
        }

        let measured = measuring && fits;
        if !measured {
            // What is not measured cannot be lost: with a cause already, no call is counted.
            calls
                .list
                .iter_mut()
                .for_each(|call| call.lost = Some(LossCause::SectionLimit));
        }

        let device = &recording.device;
        let mut block = replay.block.take();
        let failure = match &block {
            None => None,
            Some(_) if device.is_lost() => Some(LossCause::DeviceLost),
            // SAFETY: the caller promises that none of its commands is pending.
            Some(block) => unsafe { block.rearm(device) }
                .err()
                .map(|error| device.note_failure(error)),
        };
        if let Some(cause) = failure {
            // Its results could be the last submit's, so they are not read. The run still holds
            // the queries, unless nothing is ever freed again.
            lose_all(
                &mut calls,
                &self.lanes[replay.queue].queue,
                cause,
                &recording.losses,
            );
            if device.is_lost() {
                replay.block = block.take();
            }
        }
        if measured || block.is_some() {
            let (queue, epoch) = (replay.queue, self.epoch);
            self.open_runs.push(Run {
                replay: id,
                queue,
                epoch,
                calls,
                block,
                measured,
            });
        }
    }

    /// Notes that the job's handle is gone. It calls no Vulkan, as the device may be gone too.
    pub(crate) fn forget_replay(&mut self, id: u64) {
        self.forgotten_replays.push(id);
    }

    pub(super) fn free_forgotten_replays(&mut self, recording: &Recording) {
        while let Some(id) = self.forgotten_replays.pop() {
            self.free_replay(recording, id);
        }
    }

    /// Frees the job's queries, now or once its last submit is settled.
    fn free_replay(&mut self, recording: &Recording, id: u64) {
        self.adopt(recording, id);
        let Some(replay) = self.replays.remove(&id) else {
            return;
        };
        if let Some(block) = replay.block {
            // SAFETY: no run has the block, and without its handle the buffer is not submitted.
            unsafe {
                self.lanes[replay.queue]
                    .queue
                    .release(&recording.device, block)
            };
        } else if unsettled_run(&mut self.open_runs, &mut self.frames, id).is_some() {
            return;
        }
        recording.job_is_done();
    }

    /// Takes the job over from recording, the first time that it is needed here.
    fn adopt(&mut self, recording: &Recording, id: u64) {
        if self.replays.contains_key(&id) {
            return;
        }
        let Some(job) = recording.take_job(id, true) else {
            return;
        };
        let Some((queue, block)) = job.gpu else {
            return;
        };
        // The time that recording took belongs to no submit.
        let mut template = job.log.calls;
        for call in template
            .list
            .iter_mut()
            .filter(|call| call.state == CallState::Ended)
        {
            call.times.cpu = Time::UNUSED;
        }
        let queue = usize::from(queue.index);
        self.replays.insert(
            id,
            Replay {
                queue,
                template,
                block: block.ok(),
                spare_calls: Vec::new(),
            },
        );
    }

    fn settle_last_run(&mut self, recording: &Recording, id: u64) {
        if self
            .replays
            .get(&id)
            .is_none_or(|replay| replay.block.is_some())
        {
            return;
        }
        let Some(run) = unsettled_run(&mut self.open_runs, &mut self.frames, id) else {
            return;
        };
        run.read(
            recording,
            &mut self.lanes[run.queue],
            &mut self.reader,
            &mut self.replays,
            true,
        );
        // Otherwise a program that never ends a frame would pile these up.
        if !run.measured {
            self.open_runs
                .retain(|run| run.measured || run.block.is_some());
        }
    }

    /// Moves the calls of settled runs into their frame's.
    pub(super) fn merge_runs(&mut self, runs: &mut Vec<Run>, calls: &mut Calls) {
        for mut run in runs.drain(..) {
            if run.measured {
                let ticks = self.lanes[run.queue].queue.ticks;
                match (run.calls.queues.pop(), calls.queue_times(run.queue as u8)) {
                    (Some(own), Some(shared)) => {
                        let shift = ticks.to_nanos(ticks.between(shared.base_tick, own.base_tick));
                        for call in &mut run.calls.list {
                            call.gpu_begin = call.gpu_begin.saturating_add(shift);
                        }
                    }
                    (own, _) => calls.queues.extend(own),
                }
                calls.append(&run.calls);
            }
            if let Some(replay) = self.replays.get_mut(&run.replay) {
                run.calls.clear();
                replay.spare_calls.push(run.calls);
            }
        }
    }
}

fn unsettled_run<'a>(
    open_runs: &'a mut [Run],
    frames: &'a mut VecDeque<BoxedFrame>,
    id: u64,
) -> Option<&'a mut Run> {
    let in_frames = frames.iter_mut().flat_map(|frame| &mut frame.runs);
    in_frames
        .chain(open_runs)
        .rev()
        .find(|run| run.replay == id && run.block.is_some())
}
