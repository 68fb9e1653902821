//! Sections with options.

use ash::vk;

use super::{Experiment, Prerecorded, Profiler};
use crate::capture::{Kind, Options, Parent, Request, Section, SectionId, Switch};
use crate::gpu::MAX_VIEWS;
use crate::model::facts::{BYTES, ITEMS};

/// The options of a section, from [`Profiler::options`]. Set some, then begin the section with the
/// same method as on the profiler.
///
/// ```no_run
/// # fn record(profiler: &ash_profiler::Profiler, cmd: ash::vk::CommandBuffer) {
/// let _blur = unsafe { profiler.options().isolated(true).color([230, 159, 0]).section(cmd, "blur") };
/// # }
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use = "options do nothing until a section begins with them"]
pub struct SectionOptions<'a> {
    profiler: &'a Profiler,
    options: Options,
}

impl<'a> SectionOptions<'a> {
    #[inline]
    pub(super) fn new(profiler: &'a Profiler) -> Self {
        Self {
            profiler,
            options: Options::none(),
        }
    }

    /// Names the parent, for a section on a worker thread or in a secondary command buffer. The
    /// section then belongs to its parent's frame or single-shot.
    #[inline]
    pub fn parent(mut self, parent: SectionId) -> Self {
        self.options.parent = Parent::Named(parent);
        self
    }

    /// Puts the section at the top level, whatever is open on this thread. In the command buffer of
    /// an open single-shot or pre-recorded section, it stays inside that.
    #[inline]
    pub fn root(mut self) -> Self {
        self.options.parent = Parent::Root;
        self
    }

    /// Sets the colour of the label, in sRGB. By default it follows from the name.
    #[inline]
    pub fn color(mut self, color: [u8; 3]) -> Self {
        self.options.color = Some(color);
        self
    }

    /// States the most views of any multiview subpass in which this section, or one nested in it,
    /// begins or ends. A timestamp there takes one query for each view. Default: the parent's, or 1.
    #[inline]
    pub fn view_count(mut self, views: u32) -> Self {
        self.options.views = views.min(MAX_VIEWS) as u8;
        self
    }

    /// Adds a full barrier after each of the two timestamps, so that no other work on its queue
    /// overlaps the section. Other queues and programs can still share the GPU, and the frame may be
    /// slower. An isolated section must begin and end outside a render pass. Default: `false`.
    #[inline]
    pub fn isolated(mut self, on: bool) -> Self {
        self.options.isolated = on;
        self
    }

    /// States a count of the section's own work, such as its triangles. Reports, recordings and sinks
    /// show it with those of the sections nested in it added. A name with the word `bytes` is shown
    /// in bytes, and stating a name again replaces its count.
    ///
    /// A profiler takes 64 names, and a section 16 facts. More are counted as
    /// [`FactLimit`](crate::LossCause::FactLimit).
    #[inline]
    pub fn fact(mut self, name: &str, count: u64) -> Self {
        if crate::ENABLED {
            let shared = &self.profiler.shared;
            let facts = self.options.facts.get_or_insert_default();
            facts.set(name, count, &shared.fact_names, &shared.losses);
        }
        self
    }

    /// States the bytes that the section reads and writes, for a rate in the report. It is the
    /// [`fact`](Self::fact) `bytes`, which covers the sections nested in it.
    #[inline]
    pub fn bytes(self, bytes: u64) -> Self {
        self.fact(BYTES, bytes)
    }

    /// States the particles, pixels, tokens or other items that it handles, for a rate in the report.
    /// It is the [`fact`](Self::fact) `items`, which covers the sections nested in it.
    #[inline]
    pub fn items(self, items: u64) -> Self {
        self.fact(ITEMS, items)
    }

    /// Counts the section's vertex, fragment and compute shader invocations. It needs the builder's
    /// [`pipeline_statistics`](crate::ProfilerBuilder::pipeline_statistics), and adds to the safety
    /// rules of [`section`](Self::section). Such sections do not nest: the inner one has a time but
    /// no counts. Default: `false`.
    #[inline]
    pub fn statistics(mut self, on: bool) -> Self {
        self.options.statistics = on;
        self
    }

    /// States how many sections will be nested in this single-shot or pre-recorded buffer. Without
    /// host query reset, its queries are reset before they are known: this makes room for a large
    /// one, and spares a small pre-recorded one a large reset. On any other section it does nothing.
    #[inline]
    pub fn expect_sections(mut self, sections: u32) -> Self {
        self.options.expected_sections = Some(sections);
        self
    }

    #[inline]
    pub(super) fn waiting(mut self) -> Self {
        self.options.waits = true;
        self
    }

    /// Makes the section the experiment's next use, and gives the variant to record.
    pub(super) fn next_trial_of(mut self, experiment: &Experiment) -> (Self, usize) {
        self.options.trial = experiment.next_trial(self.profiler);
        let variant = self.options.trial.map_or(0, |trial| trial.variant);
        (self, variant.into())
    }

    /// [`Profiler::section`] with these options.
    ///
    /// # Safety
    /// - As for [`Profiler::section`].
    /// - An [`isolated`](Self::isolated) section begins and ends outside a render pass.
    /// - One with [`statistics`](Self::statistics) lies within one subpass or begins and ends outside
    ///   a render pass. It is in no video coding scope, and `cmd` is not ended or reset while it is
    ///   open there. In it there is no mesh shader draw, video coding or `vkCmdExecuteCommands`, and no
    ///   pipeline statistics query of the program's own is active.
    #[inline]
    pub unsafe fn section(self, cmd: vk::CommandBuffer, name: &str) -> Section {
        if self.profiler.shared.mode.get().is_idle() && !self.options.is_multiview() {
            return Section::INERT;
        }
        // SAFETY: a plain section records no reset, so only `isolated` and `statistics` narrow
        // where it may begin.
        unsafe { self.begin(Kind::Plain, Some(cmd), name) }
    }

    /// [`Section::next`] with these options for the sibling, other than a parent. They are left out
    /// if `section` is another profiler's.
    ///
    /// # Safety
    /// As for [`Section::next`], and what [`section`](Self::section) says of options.
    pub unsafe fn next(self, section: &mut Section, name: &str) {
        let is_ours = section.is_of(&self.profiler.shared);
        // SAFETY: these are the options that the caller has vouched for, or fewer.
        unsafe { section.next_with(name, if is_ours { self.options } else { Options::NONE }) }
    }

    /// [`Profiler::scope`] with these options.
    ///
    /// # Safety
    /// As for [`section`](Self::section), where the guard is dropped when `record` returns or panics.
    #[inline]
    pub unsafe fn scope<R>(
        self,
        cmd: vk::CommandBuffer,
        name: &str,
        record: impl FnOnce() -> R,
    ) -> R {
        // SAFETY: the guard is a local that `record` can't reach, so it drops here even on a panic.
        let _section = unsafe { self.section(cmd, name) };
        record()
    }

    /// [`Experiment::section`] with these options, on the queue of the handle that they came from.
    ///
    /// # Safety
    /// As for [`section`](Self::section).
    pub unsafe fn experiment(
        self,
        cmd: vk::CommandBuffer,
        experiment: &Experiment,
    ) -> (Section, usize) {
        let (options, variant) = self.next_trial_of(experiment);
        // SAFETY: `next_trial_of` only tags the sample with its variant, which records no command.
        (unsafe { options.section(cmd, experiment.name()) }, variant)
    }

    /// [`Profiler::cpu_section`] with these options.
    #[inline]
    pub fn cpu_section(self, name: &str) -> Section {
        let switches = self.profiler.shared.mode.get();
        if !switches.has(Switch::Measuring) {
            self.profiler.shared.frame.0.note_missed_section();
        }
        if switches.is_idle() {
            return Section::INERT;
        }
        // SAFETY: with no command buffer, nothing is recorded.
        unsafe { self.begin(Kind::Plain, None, name) }
    }

    /// [`Profiler::single_shot`] with these options.
    ///
    /// # Safety
    /// As for [`Profiler::single_shot`], and what [`section`](Self::section) says of options.
    pub unsafe fn single_shot(self, cmd: vk::CommandBuffer, name: &str) -> Section {
        // SAFETY: the queries are reset once, on the host or here in `cmd`, which is enough for one
        // run.
        unsafe { self.begin(Kind::SingleShot, Some(cmd), name) }
    }

    /// [`Profiler::cpu_single_shot`] with these options.
    pub fn cpu_single_shot(self, name: &str) -> Section {
        // SAFETY: with no command buffer, nothing is recorded.
        unsafe { self.begin(Kind::SingleShot, None, name) }
    }

    /// [`Profiler::prerecorded`] with these options, other than a parent.
    ///
    /// # Safety
    /// As for [`Profiler::prerecorded`], and what [`section`](Self::section) says of options.
    pub unsafe fn prerecorded(self, cmd: vk::CommandBuffer, name: &str) -> (Section, Prerecorded) {
        // SAFETY: the handle below keeps the queries, and its `before_submit` readies them for each
        // run.
        let section = unsafe { self.begin(Kind::Prerecorded, Some(cmd), name) };
        let prerecorded = Prerecorded::new(self.profiler, &section);
        (section, prerecorded)
    }

    /// # Safety
    /// If there is a command buffer, the contract of the public method for `kind`.
    unsafe fn begin(&self, kind: Kind, cmd: Option<vk::CommandBuffer>, name: &str) -> Section {
        let Self { profiler, options } = self;
        // A program without frames may never have called `flush`.
        if kind != Kind::Plain && profiler.shared.single_shots_are_at_limit() {
            profiler.core.try_poll();
        }
        let target = cmd.map(|cmd| (cmd, &profiler.queue));
        // SAFETY: `cmd` is paired with this handle's own queue, and the poll above records nothing.
        unsafe {
            Section::begin(
                &profiler.shared,
                Request {
                    kind,
                    name,
                    target,
                    options,
                },
            )
        }
    }
}
