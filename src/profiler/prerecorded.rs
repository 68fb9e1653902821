//! The handle of a command buffer that is recorded once and submitted many times.

use std::fmt;
use std::sync::Arc;

use super::Profiler;
use crate::capture::{Section, SingleShot};

/// The queries of a pre-recorded command buffer, from [`Profiler::prerecorded`].
///
/// Drop it when the buffer is recorded again or freed. A submit that is still in flight then is
/// measured all the same. Dropping it calls no Vulkan.
#[must_use = "call `before_submit` on it before each submit of the buffer"]
pub struct Prerecorded {
    profiler: Profiler,
    buffer: Option<Arc<SingleShot>>,
}

impl Prerecorded {
    pub(super) fn new(profiler: &Profiler, section: &Section) -> Self {
        Self {
            profiler: profiler.clone(),
            buffer: section.single_shot(),
        }
    }

    /// Takes in the results of the buffer's last submit, and adds the coming one to the open frame.
    ///
    /// It also begins the frame, so a loop with only pre-recorded buffers needs no
    /// [`begin_frame`](Profiler::begin_frame): just this, [`end_frame`](Profiler::end_frame) and the
    /// submit. Unlike those two, it waits for any other thread that is taking in results.
    ///
    /// # Safety
    /// - It is called before every submit of the buffer, even while the profiler is switched off.
    /// - The buffer's last submit has completed, or was never made.
    /// - The buffer is then submitted once within the
    ///   [`submit_deadline`](crate::ProfilerBuilder::submit_deadline), or not at all.
    pub unsafe fn before_submit(&self) {
        // SAFETY: the buffer is not pending, so its queries can be read and reset.
        (self.profiler).unless_over(|core| unsafe { core.before_submit(self.buffer.as_deref()) });
    }
}

impl Drop for Prerecorded {
    fn drop(&mut self) {
        if let Some(buffer) = self.buffer.take() {
            self.profiler.core.forgotten_buffers.post(buffer);
        }
    }
}

impl fmt::Debug for Prerecorded {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Prerecorded")
            .finish_non_exhaustive()
    }
}
