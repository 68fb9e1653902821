//! The ways to begin a section.

use ash::vk;

use super::{Experiment, Prerecorded, Profiler, SectionOptions};
use crate::capture::{Section, SectionId};

impl Profiler {
    /// Begins a section of the frame, with a GPU time, a CPU time and a debug label. It ends when
    /// the guard is dropped.
    ///
    /// Its parent is the innermost section that is open on this thread and is either in `cmd` or
    /// CPU-only. In a single-shot or a pre-recorded buffer, it belongs to that and not to the frame.
    ///
    /// # Safety
    /// - `cmd` is for this handle's queue, and is submitted as [`begin_frame`](Self::begin_frame)
    ///   says, or as the enclosing single-shot or pre-recorded buffer does.
    /// - Both now and **when the guard is dropped**, `cmd` is recording, no other thread is using it
    ///   or its pool, and a timestamp is legal: not in a subpass that is reserved for secondary
    ///   buffers, between suspended render passes, or in a protected buffer.
    /// - In a multiview render pass, this section or one that is open states the
    ///   [`view_count`](SectionOptions::view_count).
    #[inline]
    pub unsafe fn section(&self, cmd: vk::CommandBuffer, name: &str) -> Section {
        // SAFETY: the queue and the state are one handle's, so the queries come from the device and
        // family of `cmd`.
        unsafe { Section::begin_plain(&self.shared, &self.queue, cmd, name) }
    }

    /// Runs `record` inside a [`section`](Self::section), which cannot then end too late.
    ///
    /// # Safety
    /// As for [`section`](Self::section), where the guard is dropped when `record` returns or panics.
    #[inline]
    pub unsafe fn scope<R>(
        &self,
        cmd: vk::CommandBuffer,
        name: &str,
        record: impl FnOnce() -> R,
    ) -> R {
        // SAFETY: the guard is a local that `record` can't reach, so it drops here even on a panic.
        let _section = unsafe { self.section(cmd, name) };
        record()
    }

    /// Begins a section with a CPU time only. Its parent is the innermost section that is open on
    /// this thread.
    #[inline]
    pub fn cpu_section(&self, name: &str) -> Section {
        self.options().cpu_section(name)
    }

    /// Begins a [`cpu_section`](Self::cpu_section) that is waiting and not working: for a fence, an
    /// image to draw to, a present or a frame limiter. With these the report can tell whether the
    /// CPU or the GPU holds the frame back. Only waits on the threads that begin and end the frame
    /// count for that.
    #[inline]
    pub fn wait_section(&self, name: &str) -> Section {
        self.options().waiting().cpu_section(name)
    }

    /// Begins a section that belongs to no frame, for work such as loading. The sections nested in
    /// it belong to it, and a repeated name adds a sample.
    ///
    /// Its result is taken in by the first [`end_frame`](Self::end_frame) or [`flush`](Self::flush)
    /// after it has run, and shows in [`Report::single_shots`](crate::Report::single_shots).
    ///
    /// # Safety
    /// - As for [`section`](Self::section), except that `cmd`, and each buffer with a section nested
    ///   in this one, is executed at most once, however late.
    /// - Without [`host_query_reset`](crate::ProfilerBuilder::host_query_reset), `cmd` is outside a
    ///   render pass and a video coding scope now, and is submitted before those other buffers or
    ///   thrown away with them.
    pub unsafe fn single_shot(&self, cmd: vk::CommandBuffer, name: &str) -> Section {
        // SAFETY: fresh options have no barrier or statistics query, whose rules are the only
        // further ones.
        unsafe { self.options().single_shot(cmd, name) }
    }

    /// Begins a single-shot with a CPU time only, for work that may outlive a frame. CPU sections
    /// and single-shots nest in it. Frames that this thread begins meanwhile do not.
    pub fn cpu_single_shot(&self, name: &str) -> Section {
        self.options().cpu_single_shot(name)
    }

    /// Declares that the single-shot with this section in it was thrown away, which frees its
    /// queries. For any other section, it does nothing.
    ///
    /// # Safety
    /// No command buffer with a section of that single-shot in it is pending or will be submitted.
    pub unsafe fn discard_single_shot(&self, section: SectionId) {
        // SAFETY: none of its buffers will run, so its queries can be freed.
        self.unless_over(|core| unsafe { core.discard_single_shot(section) });
    }

    /// Begins the outermost section of a command buffer that is recorded once and submitted many
    /// times. It and the sections nested in it give one GPU sample for each submit, in the frame of
    /// that submit, and no CPU time.
    ///
    /// Keep the [`Prerecorded`] for as long as the buffer's contents.
    ///
    /// # Safety
    /// - As for [`section`](Self::section), except that `cmd`, and each buffer with a section nested
    ///   in this one, is submitted only as [`Prerecorded::before_submit`] says.
    /// - Without [`host_query_reset`](crate::ProfilerBuilder::host_query_reset), `cmd` is outside a
    ///   render pass and a video coding scope now, and runs before those other buffers.
    pub unsafe fn prerecorded(&self, cmd: vk::CommandBuffer, name: &str) -> (Section, Prerecorded) {
        // SAFETY: fresh options have no barrier or statistics query, whose rules are the only
        // further ones.
        unsafe { self.options().prerecorded(cmd, name) }
    }

    /// Starts a section with options: a parent, a colour, isolation, the work that it does, and so on.
    #[inline]
    pub fn options(&self) -> SectionOptions<'_> {
        SectionOptions::new(self)
    }

    /// Starts an experiment that compares the GPU times of 2 to 256 variants of the same work. The
    /// first is the baseline. Asking again with the same names gives the same experiment.
    ///
    /// [`reset`](Self::reset) starts it afresh if it ran in frames, and
    /// [`clear_single_shots`](Self::clear_single_shots) if it ran in single-shots.
    pub fn experiment(&self, name: &str, variants: &[&str]) -> Experiment {
        Experiment::find_or_start(self, name, variants)
    }
}
