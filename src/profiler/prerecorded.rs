//! The handle of a command buffer that is recorded once and submitted many times.

use super::Profiler;
use crate::record::SectionId;

/// The queries of a pre-recorded command buffer, from [`Profiler::prerecorded`].
///
/// Drop it when the buffer is recorded again or freed. A submit that is still in flight then is
/// measured all the same. Dropping it calls no Vulkan.
#[derive(Debug)]
#[must_use = "call `before_submit` on it before each submit of the buffer"]
pub struct Prerecorded {
    profiler: Profiler,
    job: Option<u64>,
}

impl Prerecorded {
    pub(super) fn new(profiler: &Profiler, section: SectionId) -> Self {
        Self {
            profiler: profiler.clone(),
            job: profiler.recording.job_of(section),
        }
    }

    /// Takes in the results of the buffer's last submit, and adds the coming one to the open frame.
    ///
    /// It also begins the frame, so a loop with only pre-recorded buffers needs no
    /// [`begin_frame`](Profiler::begin_frame): just this, [`end_frame`](Profiler::end_frame) and the
    /// submit.
    ///
    /// # Safety
    /// - It is called before every submit of the buffer, even while the profiler is switched off.
    /// - The buffer's last submit has completed, or was never made.
    /// - The buffer is then submitted once within the
    ///   [`submit_deadline`](crate::ProfilerBuilder::submit_deadline), or not at all.
    pub unsafe fn before_submit(&self) {
        let recording = &self.profiler.recording;
        self.profiler.with_stages(|stages| {
            let now = recording.clock.now();
            stages.frame.begun.get_or_insert(now);
            if let Some(job) = self.job {
                // SAFETY: the caller promises that the last submit has completed.
                unsafe {
                    stages
                        .readback
                        .replay(recording, job, now, self.profiler.is_measuring())
                };
            }
        });
    }
}

impl Drop for Prerecorded {
    fn drop(&mut self) {
        if let Some(job) = self.job {
            self.profiler
                .shared
                .stages
                .lock()
                .readback
                .forget_replay(job);
        }
    }
}
