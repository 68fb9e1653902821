//! Single-shots on their way from their last section's end to their results. They have no deadline.

use super::{Effort, Readback};
use crate::frame::Calls;
use crate::record::{Job, Recording};

/// So that single-shots that are never submitted cost a frame little, they take turns.
const READS_PER_FRAME: usize = 16;

impl Readback {
    /// Takes over the single-shots whose recording is finished, and hands over those that have
    /// nothing to read. It calls no Vulkan.
    pub(crate) fn receive_single_shots(
        &mut self,
        recording: &Recording,
        deliver: &mut impl FnMut(&mut Calls),
    ) {
        for mut job in recording.take_finished_jobs() {
            if matches!(job.gpu, Some((_, Ok(_)))) {
                self.single_shots.push_back(job);
            } else {
                recording.job_is_done();
                deliver(&mut job.log.calls);
            }
        }
    }

    pub(crate) fn poll_single_shots(
        &mut self,
        recording: &Recording,
        effort: Effort,
        deliver: &mut impl FnMut(&mut Calls),
    ) {
        self.free_forgotten_replays(recording);
        self.receive_single_shots(recording, deliver);
        let turns = match effort {
            Effort::Routine => self.single_shots.len().min(READS_PER_FRAME),
            Effort::Flush | Effort::Last => self.single_shots.len(),
        };
        for _ in 0..turns {
            if let Some(job) = self.single_shots.pop_front() {
                self.read_single_shot(recording, job, effort == Effort::Last, deliver);
            }
        }
    }

    /// # Safety
    /// No command buffer of the job is pending or will be submitted.
    pub(crate) unsafe fn discard_single_shot(
        &mut self,
        recording: &Recording,
        id: u64,
        deliver: &mut impl FnMut(&mut Calls),
    ) {
        let unfinished = recording.take_job(id, false);
        self.receive_single_shots(recording, deliver);
        let position = self.single_shots.iter().position(|job| job.id == id);
        if let Some(job) = unfinished.or_else(|| self.single_shots.remove(position?)) {
            self.read_single_shot(recording, job, true, deliver);
        }
    }

    fn read_single_shot(
        &mut self,
        recording: &Recording,
        mut job: Job,
        overdue: bool,
        deliver: &mut impl FnMut(&mut Calls),
    ) {
        if let Some((queue, Ok(block))) = &job.gpu
            && !self
                .reader
                .read(recording, queue, block, &mut job.log.calls, overdue)
                .settled
        {
            self.single_shots.push_back(job);
            return;
        }
        if let Some((queue, Ok(block))) = job.gpu {
            // SAFETY: a settled block has no command pending or still to be submitted.
            unsafe { queue.release(&recording.device, block) };
        }
        recording.job_is_done();
        deliver(&mut job.log.calls);
    }
}
