//! Beginning, ending and reading frames, switching the profiler, and destroying it.

use ash::vk;

use super::{Profiler, Shared, Stages};
use crate::model::LossCause;
use crate::readback::{Effort, FrameTimes};
use crate::record::Switch;

#[derive(Default)]
pub(super) struct OpenFrame {
    pub number: u64,
    /// When the previous frame ended.
    start: Option<u64>,
    pub begun: Option<u64>,
    /// A `set_enabled` that waits for this frame's end.
    next_switch: Option<bool>,
}

impl Profiler {
    /// Begins a frame on this handle's queue. Call it in the frame's first command buffer, before
    /// any section.
    ///
    /// If the frame is begun on this queue already, it is ended first.
    ///
    /// # Safety
    /// - `cmd` is recording, outside a render pass, and is not a protected buffer.
    /// - All of this handle's command buffers go to one queue, of the family that it was made for.
    /// - Each buffer with this call or a section of the frame in it is submitted at most once:
    ///   within the [`submit_deadline`](crate::ProfilerBuilder::submit_deadline), or never. For
    ///   buffers that are submitted again and again, see [`prerecorded`](Self::prerecorded).
    /// - Without [`host_query_reset`](crate::ProfilerBuilder::host_query_reset), `cmd` is submitted
    ///   before the frame's other buffers on this queue, and if it is thrown away, so are they.
    pub unsafe fn begin_frame(&self, cmd: vk::CommandBuffer) {
        let recording = &self.recording;
        self.with_stages(|stages| {
            if stages.readback.is_begun(&self.queue) {
                self.note_misuse(LossCause::FrameBegunTwice);
                self.end_open_frame(stages);
            }
            stages
                .frame
                .begun
                .get_or_insert_with(|| recording.clock.now());
            let number = stages.frame.number;
            // SAFETY: the same contract.
            unsafe {
                stages.readback.begin_frame(
                    recording,
                    &self.queue,
                    cmd,
                    number,
                    self.is_measuring(),
                )
            };
            recording.begin_frame_on_this_thread(cmd);
        });
    }

    /// Ends the frame on all queues, and takes in the results of earlier frames that are ready.
    ///
    /// Call it once all of the frame's sections have ended. Before the submit is best: some drivers
    /// make a read wait for whatever is in the queue.
    pub fn end_frame(&self) {
        self.with_stages(|stages| {
            if stages.frame.begun.is_none() {
                self.note_misuse(LossCause::FrameNotBegun);
            }
            self.end_open_frame(stages);
        });
    }

    /// Takes in all results that are ready now, without the frame delay and without waiting. Call
    /// it after waiting for the device, before a last report or one of single-shots alone.
    pub fn flush(&self) {
        self.with_stages(|stages| {
            // The first pass may prove that a frame before the ones that it reads is lost.
            self.poll(stages, Effort::Flush);
            self.poll_frames(stages, Effort::Flush);
            self.shared
                .results
                .sample_compile_rates(self.recording.clock.now());
        });
    }

    /// Switches measuring off or on: at once between frames, or else when the open frame ends, so
    /// that each frame is measured whole or not at all. Reports keep their numbers meanwhile.
    /// Labels have [their own switch](Self::set_debug_labels).
    pub fn set_enabled(&self, on: bool) {
        let frame = &mut self.shared.stages.lock().frame;
        let under_way =
            frame.begun.is_some() || (on && frame.number > 0 && self.recording.missed_a_section());
        frame.next_switch = under_way.then_some(on);
        if !under_way {
            self.recording.mode.set(Switch::Measuring, on);
        }
    }

    /// Takes in the last results, finishes the sinks and destroys the query pools of all queues.
    ///
    /// Afterwards every clone and guard does nothing, and reports can still be read. Calling it
    /// again does nothing either.
    ///
    /// # Safety
    /// No other thread is recording with this profiler, and no command buffer that it recorded into
    /// is pending or will be submitted.
    pub unsafe fn destroy(&self) {
        let recording = &self.recording;
        let mut stages = self.shared.stages.lock();
        if crate::ENABLED && !recording.mode.get().has(Switch::Destroyed) {
            recording.cut_all_jobs_short();
            self.poll(&mut stages, Effort::Last);
            self.shared
                .results
                .sample_compile_rates(self.recording.clock.now());
            // CPU sections that trail the last frame are no mistake.
            let should_have_ended = stages.frame.begun.is_some() || stages.frame.number == 0;
            if self.collect(&mut stages) && should_have_ended {
                self.note_misuse(LossCause::FrameNotEnded);
            }
            recording.mode.set(Switch::Destroyed, true);
            // SAFETY: the caller promises that the device is done, and the switch stops all use.
            unsafe { stages.readback.destroy(recording) };
        }
        drop(stages);
        self.shared.results.finish_sinks();
        recording.losses.log_new();
    }

    /// Runs `work` under the lock that `destroy` takes, unless that has happened.
    #[inline]
    pub(super) fn with_stages(&self, work: impl FnOnce(&mut Stages)) {
        if !crate::ENABLED {
            return;
        }
        let mut stages = self.shared.stages.lock();
        if self.recording.mode.get().has(Switch::Destroyed) {
            self.recording.losses.count(LossCause::UsedAfterDestroy);
        } else {
            work(&mut stages);
        }
        drop(stages);
        self.recording.losses.log_new();
    }

    #[inline]
    pub(super) fn is_measuring(&self) -> bool {
        self.recording.mode.get().has(Switch::Measuring)
    }

    fn note_misuse(&self, cause: LossCause) {
        if self.is_measuring() {
            self.recording.losses.count(cause);
        }
    }

    fn end_open_frame(&self, stages: &mut Stages) {
        self.collect(stages);
        self.poll(stages, Effort::Routine);
    }

    /// Closes the open frame and opens the next. Gives whether it had sections.
    fn collect(&self, stages: &mut Stages) -> bool {
        let recording = &self.recording;
        let end = recording.clock.now();
        let next = OpenFrame {
            number: stages.frame.number + 1,
            start: Some(end),
            ..OpenFrame::default()
        };
        let OpenFrame {
            number,
            start,
            begun,
            next_switch,
        } = std::mem::replace(&mut stages.frame, next);
        let times = FrameTimes {
            number,
            start,
            begun,
            end,
        };
        self.announce_frame_end(number, end);
        let had_sections = stages
            .readback
            .end_frame(recording, times, self.is_measuring());
        if let Some(on) = next_switch {
            recording.mode.set(Switch::Measuring, on);
        }
        had_sections
    }

    fn poll(&self, stages: &mut Stages, effort: Effort) {
        self.poll_frames(stages, effort);
        self.poll_single_shots(stages, effort);
    }

    fn poll_frames(
        &self,
        Stages {
            frame,
            readback,
            intake,
        }: &mut Stages,
        effort: Effort,
    ) {
        let Shared {
            recording, results, ..
        } = &*self.shared;
        readback.poll_frames(recording, frame.number, effort, |record| {
            intake.frame(recording, results, record)
        });
    }

    pub(super) fn poll_single_shots(
        &self,
        Stages {
            readback, intake, ..
        }: &mut Stages,
        effort: Effort,
    ) {
        let Shared {
            recording, results, ..
        } = &*self.shared;
        readback.poll_single_shots(recording, effort, &mut |calls| {
            intake.single_shot(recording, results, calls)
        });
    }
}
