//! Every method of [`Profiler`].

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};
use std::{fmt, io};

use ash::vk;

use super::compiles::{Created, create_pipelines};
use super::core::Core;
use super::{Compile, Experiment, Prerecorded, ProfilerBuilder, SectionOptions};
use crate::analysis::Collector;
use crate::error::Error;
use crate::gpu::Queue;
use crate::model::{LossCause, Record, nanos};
use crate::record::{Section, SectionId, Shared, Switch};
use crate::report::{ProfilerState, RecentFrame, Report, Summary};
use crate::sink::{Sink, SinkId, start_at};

/// Times sections of command buffers on one queue.
///
/// Clones share everything, and every method can be called from any thread. No method panics or asks
/// Vulkan to wait, though lavapipe makes a read wait all the same. What cannot be measured is counted
/// in [`Report::lost`] and logged once through the `log` crate, at the next frame, flush or report.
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
    /// Starts the set-up of a profiler for one queue of the family `queue_family_index`.
    pub fn builder<'a>(
        entry: &'a ash::Entry,
        instance: &'a ash::Instance,
        physical_device: vk::PhysicalDevice,
        device: &'a ash::Device,
        queue_family_index: u32,
    ) -> ProfilerBuilder<'a> {
        ProfilerBuilder::new(entry, instance, physical_device, device, queue_family_index)
    }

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
    /// compute has GPU times only with [`host_query_reset`](ProfilerBuilder::host_query_reset).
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
            closed.then_some(queue.index)
        });
    }

    fn end_frame_after(&self, close: impl FnOnce() -> Option<u8>) {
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
    /// none without the builder's [`debug_labels`](ProfilerBuilder::debug_labels).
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

    /// Times a compile of any kind until the guard is dropped: a pipeline, a shader object, or a run
    /// of your own shader compiler. It needs no frame.
    pub fn compile(&self, name: &str) -> Compile {
        Compile::start(self, name, 1)
    }

    /// [`ash::Device::create_graphics_pipelines`], timed as a [`compile`](Self::compile).
    ///
    /// `names` has one name for each pipeline. The driver still gets a single call, so a batch counts
    /// as several compiles that share one time, under their joined names. A pipeline that was left
    /// uncompiled with `PIPELINE_COMPILE_REQUIRED` is not counted.
    ///
    /// # Errors
    /// Exactly those of ash.
    ///
    /// # Safety
    /// As for `vkCreateGraphicsPipelines` on the profiler's device.
    pub unsafe fn create_graphics_pipelines(
        &self,
        names: &[&str],
        pipeline_cache: vk::PipelineCache,
        create_infos: &[vk::GraphicsPipelineCreateInfo<'_>],
        allocation_callbacks: Option<&vk::AllocationCallbacks<'_>>,
    ) -> Created {
        let device = &self.shared.device.raw;
        // SAFETY: the infos are valid for this device, and gain only a valid link in their chains.
        unsafe {
            create_pipelines(self, names, create_infos, |infos| {
                device.create_graphics_pipelines(pipeline_cache, infos, allocation_callbacks)
            })
        }
    }

    /// [`ash::Device::create_compute_pipelines`], timed like
    /// [`create_graphics_pipelines`](Self::create_graphics_pipelines).
    ///
    /// # Errors
    /// Exactly those of ash.
    ///
    /// # Safety
    /// As for `vkCreateComputePipelines` on the profiler's device.
    pub unsafe fn create_compute_pipelines(
        &self,
        names: &[&str],
        pipeline_cache: vk::PipelineCache,
        create_infos: &[vk::ComputePipelineCreateInfo<'_>],
        allocation_callbacks: Option<&vk::AllocationCallbacks<'_>>,
    ) -> Created {
        let device = &self.shared.device.raw;
        // SAFETY: the infos are valid for this device, and gain only a valid link in their chains.
        unsafe {
            create_pipelines(self, names, create_infos, |infos| {
                device.create_compute_pipelines(pipeline_cache, infos, allocation_callbacks)
            })
        }
    }

    /// Works out the statistics of all that has been taken in so far. Other threads can record and
    /// end frames meanwhile.
    pub fn report(&self) -> Report {
        let mut report = Report::default();
        self.update_report(&mut report);
        report
    }

    /// Gives a [`report`](Self::report) if `period` has passed since this method last gave one, or
    /// since the profiler was built.
    pub fn report_every(&self, period: Duration) -> Option<Report> {
        let now = self.shared.clock.check();
        let due = |last: u64| (now.saturating_sub(last) >= nanos(period)).then_some(now);
        self.core
            .last_periodic_report
            .fetch_update(Relaxed, Relaxed, due)
            .ok()?;
        Some(self.report())
    }

    /// Writes a new [`report`](Self::report) over an old one. While the tree keeps its shape, this
    /// allocates nothing.
    pub fn update_report(&self, report: &mut Report) {
        report.state = self.read(|collector, now| collector.write_report(report, now));
    }

    /// A report of everything since the start or the last [`reset`](Self::reset), with the worst
    /// frames. Its counts, totals and extremes are exact, and its percentiles are within 1%.
    pub fn run_report(&self) -> Report {
        let mut report = Report::default();
        report.state = self.read(|collector, _| collector.write_run_report(&mut report));
        report
    }

    /// The last and the mean times of the window, for a panel of your own. It costs a small part of
    /// what a [`report`](Self::report) does.
    pub fn summary(&self) -> Summary {
        let mut summary = Summary::default();
        self.update_summary(&mut summary);
        summary
    }

    /// Writes a new [`summary`](Self::summary) over an old one. While the tree keeps its shape, this
    /// allocates nothing, and it is cheap enough to call every frame.
    pub fn update_summary(&self, summary: &mut Summary) {
        summary.state = self.read(|collector, now| collector.write_summary(summary, now));
    }

    fn read(&self, write: impl FnOnce(&mut Collector, u64)) -> ProfilerState {
        self.core.with_collector(write);
        self.shared.losses.log_new();
        self.state()
    }

    /// Does nothing if another thread has the collector. It never waits or logs.
    #[cfg(feature = "overlay")]
    pub(crate) fn try_read(&self, write: impl FnOnce(&mut Collector, u64)) {
        let now = self.shared.clock.check();
        (self.core.results).try_with_collector(|collector| write(collector, now));
    }

    pub(crate) fn state(&self) -> ProfilerState {
        match (crate::ENABLED, self.shared.is_measuring()) {
            (false, _) => ProfilerState::CompiledOut,
            (true, false) => ProfilerState::Disabled,
            (true, true) => ProfilerState::Enabled,
        }
    }

    /// Brings `frames` up to date with the frames in the window, oldest first. Pass the same list
    /// each time: only new frames are looked at, so it is cheap enough to call every frame.
    pub fn update_recent_frames(&self, frames: &mut Vec<RecentFrame>) {
        self.core
            .results
            .with_collector(|collector| collector.write_recent_frames(frames));
    }

    /// Clears the statistics of frames and the hitches. The frames in flight are left out of the new
    /// ones, and so are the next `warm_up_frames`. Single-shots, compiles and losses stay.
    pub fn reset(&self, warm_up_frames: u32) {
        let first_frame = self.shared.mode.get().frame() + u64::from(warm_up_frames);
        self.core.results.send(Record::Reset { first_frame });
    }

    /// Clears the statistics of single-shots, such as those of a warm-up run. One that is taken in
    /// later counts, so [`flush`](Self::flush) first.
    pub fn clear_single_shots(&self) {
        self.core.results.send(Record::ClearSingleShots);
    }

    /// Sends every frame and event that is taken in from now on to `sink`, which gets a thread of
    /// its own. It is finished by [`detach`](Self::detach), by [`destroy`](Self::destroy), or when
    /// the last clone of the profiler is dropped.
    ///
    /// Up to 32 MiB wait for a slow sink. Beyond that it misses whole events, which are counted.
    pub fn attach(&self, sink: impl Sink) -> SinkId {
        self.attach_for(sink, u64::MAX)
    }

    /// Like [`attach`](Self::attach), but the sink finishes by itself after this many frames, and
    /// nobody waits for it.
    pub fn attach_for(&self, sink: impl Sink, frames: u64) -> SinkId {
        let frames = if self.shared.is_over() { 0 } else { frames };
        let start = start_at(self.shared.clock.zero());
        self.core.results.attach(sink, frames, start)
    }

    /// Stops sending to a sink, and waits until it has written all that it was sent. Frames that the
    /// GPU has not finished are not part of that.
    ///
    /// # Errors
    /// The error that stopped the sink, if there was one, even after [`destroy`](Self::destroy).
    /// `TimedOut` if the sink spends 3 seconds on a tenth of what is left, or on finishing. Then it
    /// runs on, and nobody waits for it.
    pub fn detach(&self, sink: SinkId) -> io::Result<()> {
        self.core.results.detach(sink)
    }

    /// Sends the sinks an event that was timed elsewhere, to be shown on the named track. It needs
    /// no frame. Any part from before the profiler was built is cut off.
    pub fn async_event(
        &self,
        track: &str,
        category: &str,
        name: &str,
        start: Instant,
        duration: Duration,
    ) {
        self.publish(|| {
            let text = |text: &str| self.shared.limit_name(text).to_owned();
            let start = self.shared.clock.time_of(start);
            // Trace formats have signed times.
            let on_timeline = |time: i128| time.clamp(0, i128::from(i64::MAX)) as u64;
            Record::Async {
                track: text(track),
                category: text(category),
                name: text(name),
                time: on_timeline(start)..on_timeline(start + i128::from(nanos(duration))),
            }
        });
    }

    /// Sends the sinks a new value of the named counter. It needs no frame. A value that is not
    /// finite is left out.
    pub fn counter(&self, name: &str, value: f64) {
        if value.is_finite() {
            self.publish(|| Record::Counter {
                name: self.shared.limit_name(name).to_owned(),
                time: self.shared.clock.now(),
                value,
            });
        }
    }

    /// It must not log: the caller may be the program's logger, with its lock held.
    fn publish(&self, record: impl FnOnce() -> Record) {
        if !self.shared.is_over() && self.shared.is_measuring() && self.core.results.has_sinks() {
            self.core.results.send(record());
        }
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
