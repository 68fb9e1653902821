//! The handle, with its queues, frames and switches. Its other methods are in the files beside this.

use std::fmt;
use std::sync::Arc;

use ash::vk;

use super::core::Core;
use crate::capture::{Shared, Switch};
use crate::error::Error;
use crate::gpu::Queue;
use crate::model::LossCause;

/// Times sections of command buffers on one queue.
///
/// Clones share everything, and every method can be called from any thread. No method panics or asks
/// Vulkan to wait, though lavapipe makes a read wait all the same. What cannot be measured is counted
/// in [`Report::lost`](crate::Report::lost) and logged once through the `log` crate, at the next frame, flush or report.
///
/// Dropping a profiler calls no Vulkan. To free its query pools, call [`destroy`](Self::destroy).
#[derive(Clone)]
pub struct Profiler {
    /// The core has it too, but a section should not have to go through that.
    pub(super) shared: Arc<Shared>,
    pub(super) queue: Arc<Queue>,
    pub(super) core: Arc<Core>,
}

impl Profiler {
    pub(super) fn new(shared: Shared, queue_family_index: u32) -> Result<Self, Error> {
        let shared = Arc::new(shared);
        let core = Arc::new(Core::new(shared.clone()));
        let queue = core.add_queue("main", queue_family_index)?;
        Ok(Self {
            shared,
            queue,
            core,
        })
    }

    /// Gives a handle for another queue of the device. Its sections join the same tree, and the
    /// report and traces show its frame times under `name`. A family with neither graphics nor
    /// compute has GPU times only with [`host_query_reset`](crate::ProfilerBuilder::host_query_reset).
    ///
    /// Each handle needs its own [`begin_frame`](Self::begin_frame) in the frames that use it. One
    /// [`end_frame`](Self::end_frame), on any handle, ends the frame for all.
    ///
    /// # Errors
    /// If there is no such family, there are 255 queues already, or another queue has this name. The
    /// builder's is `"main"`.
    pub fn add_queue(&self, name: &str, queue_family_index: u32) -> Result<Self, Error> {
        let queue = self
            .core
            .add_queue(self.shared.limit_name(name), queue_family_index)?;
        Ok(Self {
            queue,
            ..self.clone()
        })
    }

    /// Begins a frame on this handle's queue. Call it in the frame's first command buffer, before
    /// any section. The frame's GPU time starts here.
    ///
    /// If the frame is begun on this queue already, it is ended first.
    ///
    /// # Safety
    /// - `cmd` is recording and is not a protected buffer, and no other thread is using it or its pool.
    /// - It is outside render passes, suspended ones included, and outside a video coding scope.
    /// - All of this handle's command buffers go to one queue, of the family that it was made for.
    /// - Each buffer with this call or a section of the frame in it is executed at most once:
    ///   within the [`submit_deadline`](crate::ProfilerBuilder::submit_deadline), or never. For
    ///   buffers that are submitted again and again, see [`prerecorded`](Self::prerecorded).
    /// - Without [`host_query_reset`](crate::ProfilerBuilder::host_query_reset), `cmd` is submitted
    ///   before the frame's other buffers on this queue, and if it is thrown away, so are they.
    pub unsafe fn begin_frame(&self, cmd: vk::CommandBuffer) {
        // SAFETY: `unless_over` skips a destroyed profiler, and `cmd` is paired with this handle's
        // own queue.
        self.unless_over(|core| unsafe { core.begin_frame(&self.queue, cmd) });
    }

    /// Ends the frame on all queues, and takes in the results of earlier frames that are ready.
    ///
    /// Call it once all of the frame's sections have ended. Before the submit is best: some drivers
    /// make a read wait for whatever is in the queue. It waits for no other thread, and a section
    /// that is still open has no times.
    pub fn end_frame(&self) {
        self.end_frame_after(|| None);
    }

    /// [`end_frame`](Self::end_frame), after a closing timestamp in the frame's last command buffer
    /// on this handle's queue. The frame's GPU time then takes in the work after its last section.
    ///
    /// # Safety
    /// `cmd` is in the state that [`begin_frame`](Self::begin_frame) asks for, and is submitted as one
    /// of the frame's buffers. No other thread is ending the frame.
    pub unsafe fn end_frame_in(&self, cmd: vk::CommandBuffer) {
        let Self { shared, queue, .. } = self;
        self.end_frame_after(|| {
            // SAFETY: `cmd` is outside a render pass and runs after the frame's reset, and the
            // frame ends straight after this.
            let closed =
                unsafe { queue.close_frame(&shared.device, cmd, shared.mode.get().frame()) };
            closed.then_some((queue.index, cmd))
        });
    }

    fn end_frame_after(&self, close: impl FnOnce() -> Option<(u8, vk::CommandBuffer)>) {
        self.unless_over(|core| {
            if !self.shared.frame.0.is_begun() {
                core.note_misuse(LossCause::FrameNotBegun);
            }
            core.end_frame(close());
        });
    }

    /// Takes in all results that are ready now, without the frame delay. Call it
    /// after waiting for the device, before a last report or one of single-shots alone. It waits
    /// for any other thread that is taking in results.
    pub fn flush(&self) {
        self.unless_over(Core::flush);
    }

    #[inline]
    pub(super) fn unless_over(&self, work: impl FnOnce(&Core)) {
        if !self.shared.is_over() {
            work(&self.core);
        }
        self.shared.losses.log_new();
    }

    /// Switches measuring off or on: at once between frames, or else when the open frame ends, so
    /// that each frame is measured whole or not at all. Reports keep their numbers meanwhile.
    /// Labels have [their own switch](Self::set_debug_labels).
    ///
    /// Switch it off around a pause, such as a wait for input, and that is not taken for a slow frame.
    pub fn set_enabled(&self, on: bool) {
        let Shared {
            frame, mode, clock, ..
        } = &*self.shared;
        frame.0.set_enabled(mode, clock, on);
    }

    /// Switches debug labels off, or on again, for the sections that begin from now on. There are
    /// none without the builder's [`debug_labels`](crate::ProfilerBuilder::debug_labels).
    pub fn set_debug_labels(&self, on: bool) {
        let on = on && self.shared.device.labels.is_some();
        self.shared.mode.set(Switch::Labels, on);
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
        // SAFETY: the core destroys its objects once, under the lock that keeps read-back out.
        unsafe { self.core.destroy() };
        self.shared.losses.log_new();
    }
}

impl fmt::Debug for Profiler {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Profiler")
            .field("queue", &self.queue.name)
            .finish_non_exhaustive()
    }
}
