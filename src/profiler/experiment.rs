//! Experiments: ordinary sections that take turns among variants.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use ash::vk;

use super::Profiler;
use crate::capture::Section;
use crate::lock::Lock;
use crate::model::{ExperimentSetup, LossCause, MAX_VARIANTS_IN_ALL, Record, Schedule, Trial};

/// Two or more ways to do the same work, from [`Profiler::experiment`]. It says which to record at
/// each use, and [`Report::experiments`](crate::Report::experiments) says which is faster on the GPU.
///
/// While profiling is switched off or compiled out, it always picks the first variant.
///
/// ```no_run
/// # fn record_blur(cmd: ash::vk::CommandBuffer, pipeline: ash::vk::Pipeline) {}
/// # fn frame(profiler: &ash_profiler::Profiler, cmd: ash::vk::CommandBuffer, pipelines: [ash::vk::Pipeline; 2]) {
/// let blur = profiler.experiment("blur", &["old", "new"]);
///
/// // In each frame:
/// let (_section, variant) = unsafe { blur.section(cmd) };
/// record_blur(cmd, pipelines[variant]);
/// # }
/// ```
#[derive(Clone)]
pub struct Experiment {
    profiler: Profiler,
    turns: Arc<Turns>,
}

/// What all the handles of one experiment share.
struct Turns {
    name: Box<str>,
    /// The experiment's id and order. One that was refused has none.
    schedule: Option<(u16, Schedule)>,
    uses: AtomicU64,
}

/// A profiler's experiments, by id.
#[derive(Default)]
pub(super) struct Experiments(Lock<Vec<(Arc<ExperimentSetup>, Arc<Turns>)>>);

impl Experiment {
    pub(super) fn find_or_start(profiler: &Profiler, name: &str, variants: &[&str]) -> Self {
        let Profiler { shared, core, .. } = profiler;
        let name = shared.limit_name(name);
        let variants = variants.iter().map(|variant| shared.limit_name(variant));
        let handle = |turns| Self {
            profiler: profiler.clone(),
            turns,
        };
        let mut known = core.experiments.0.lock();
        for (setup, turns) in &*known {
            if setup.name == name && setup.variants.iter().eq(variants.clone()) {
                return handle(turns.clone());
            }
        }

        let setup = Arc::new(ExperimentSetup {
            id: known.len() as u16,
            name: name.to_owned(),
            variants: variants.map(str::to_owned).collect(),
            margin: ExperimentSetup::DEFAULT_MARGIN,
        });
        let count = setup.variants.len();
        let others: usize = known.iter().map(|(setup, _)| setup.variants.len()).sum();
        let runs = crate::ENABLED && setup.is_valid() && others + count <= MAX_VARIANTS_IN_ALL;
        let turns = Arc::new(Turns {
            name: name.into(),
            schedule: runs.then(|| (setup.id, Schedule::new(count, fastrand::u64(..)))),
            uses: AtomicU64::new(0),
        });
        if runs {
            core.results.send(Record::Experiment(setup.clone()));
            known.push((setup, turns.clone()));
        } else if crate::ENABLED {
            shared.losses.count(LossCause::BadExperiment);
        }
        handle(turns)
    }

    /// Sets the largest difference that counts as [`Same`](crate::Verdict::Same), as a share from 0
    /// to below 1. Default: 0.01, which is 1%. A change starts the experiment's results afresh.
    #[must_use]
    pub fn same_within(self, margin: f64) -> Self {
        if let Some((id, _)) = self.turns.schedule {
            let Profiler { shared, core, .. } = &self.profiler;
            let (setup, _) = &mut core.experiments.0.lock()[usize::from(id)];
            if setup.margin != margin {
                let mut changed = ExperimentSetup::clone(setup);
                changed.margin = margin;
                if changed.is_valid() {
                    *setup = Arc::new(changed);
                    core.results.send(Record::Experiment(setup.clone()));
                } else {
                    shared.losses.count(LossCause::BadExperiment);
                }
            }
        }
        self
    }

    /// Begins a [`section`](Profiler::section) with the experiment's name, and gives the index of
    /// the variant to record in it. For options or another queue, see
    /// [`SectionOptions::experiment`](crate::SectionOptions::experiment).
    ///
    /// A pre-recorded buffer runs the same variant at every submit, so it never gets a verdict.
    ///
    /// # Safety
    /// As for [`Profiler::section`], on the handle that made the experiment.
    pub unsafe fn section(&self, cmd: vk::CommandBuffer) -> (Section, usize) {
        // SAFETY: fresh options have no barrier or statistics query, and come from the handle that
        // made the experiment.
        unsafe { self.profiler.options().experiment(cmd, self) }
    }

    /// Like [`section`](Self::section), but it begins a [`single_shot`](Profiler::single_shot).
    ///
    /// # Safety
    /// As for [`Profiler::single_shot`], on the handle that made the experiment.
    pub unsafe fn single_shot(&self, cmd: vk::CommandBuffer) -> (Section, usize) {
        let (options, variant) = self.profiler.options().next_trial_of(self);
        // SAFETY: `next_trial_of` only tags the sample with its variant, which records no command.
        (unsafe { options.single_shot(cmd, self.name()) }, variant)
    }

    pub(super) fn name(&self) -> &str {
        &self.turns.name
    }

    /// The next use, if `profiler` will measure it. One that it won't takes no turn, so that a
    /// program which measures now and then still completes its rounds.
    pub(super) fn next_trial(&self, profiler: &Profiler) -> Option<Trial> {
        let (id, schedule) = self.turns.schedule.as_ref()?;
        if !Arc::ptr_eq(&profiler.shared, &self.profiler.shared) {
            profiler.shared.losses.count(LossCause::BadExperiment);
            return None;
        }
        let is_measured = profiler.shared.is_measuring();
        is_measured.then(|| schedule.trial(*id, self.turns.uses.fetch_add(1, Relaxed)))
    }
}

impl fmt::Debug for Experiment {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Experiment");
        fields.field("name", &self.name()).finish_non_exhaustive()
    }
}
