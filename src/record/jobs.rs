//! Jobs: the single-shots and pre-recorded buffers, whose calls and queries belong to no frame.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::Recording;
use super::begin::{Kind, NewSection};
use super::log::Log;
use super::place::{Place, Scope, SectionId, Slot};
use crate::frame::{CPU_ONLY, Call, CallState, Calls, NO_PARENT};
use crate::loss::LossCause;
use crate::vulkan::{Block, Cursor, Query, Queue};

pub(crate) struct Job {
    pub id: u64,
    pub log: Log,
    /// `None` for a CPU-only single-shot.
    pub gpu: Option<(Arc<Queue>, Result<Block, LossCause>)>,
    cursor: Cursor,
    prerecorded: bool,
}

#[derive(Default)]
pub(super) struct Jobs {
    last_id: u64,
    /// Those being recorded, and pre-recorded ones that have not been submitted yet.
    held: BTreeMap<u64, Job>,
    /// Single-shots whose sections have all ended.
    finished: Vec<Job>,
    /// All that have begun and have not been given back with [`Recording::job_is_done`].
    unfinished: usize,
}

impl Jobs {
    fn recording(&mut self, id: u64) -> Option<&mut Job> {
        self.held.get_mut(&id).filter(|job| job.log.open > 0)
    }
}

impl Recording {
    /// Adds a section to its parent's job, or starts a job with it.
    ///
    /// # Safety
    /// As for [`Self::begin`].
    #[inline(never)]
    pub(super) unsafe fn add_to_job(&self, mut section: NewSection<'_>) -> (Place, Option<Query>) {
        let kind = section.request.kind;
        let parent = section
            .nest
            .parent
            .filter(|parent| parent.scope.job().is_some() && kind != Kind::Prerecorded);
        section.nest.parent = parent;
        let mut jobs = self.jobs.lock();
        if let Some(Place { scope, .. }) = parent {
            let job = scope.job().and_then(|id| jobs.recording(id));
            let shares_queries = match (section.request.target, &job) {
                (None, _) => true,
                _ if kind == Kind::SingleShot => section.nest.in_job_buffer,
                (Some((_, queue)), Some(job)) => job
                    .gpu
                    .as_ref()
                    .is_some_and(|(own, _)| Arc::ptr_eq(own, queue)),
                (Some(_), None) => true,
            };
            if shares_queries {
                let parent = section.parent_call(self);
                let added = match job {
                    Some(job) => job.add(self, &section, parent),
                    None => parent.and(Err(Slot::Dropped(LossCause::ParentEnded))),
                };
                return placed(&section, scope, added);
            }
        }
        jobs.last_id += 1;
        let id = jobs.last_id;
        let scope = if section.request.target.is_some() {
            Scope::GpuJob(id)
        } else {
            Scope::CpuJob(id)
        };
        // SAFETY: the same contract.
        let added = unsafe { self.start_job(&mut jobs, id, &section) };
        placed(&section, scope, added)
    }

    /// # Safety
    /// As for [`Self::begin`].
    unsafe fn start_job(&self, jobs: &mut Jobs, id: u64, section: &NewSection<'_>) -> Added {
        let kind = section.request.kind;
        // A pre-recorded buffer may be submitted long after measuring is switched on again.
        if !section.measuring && kind != Kind::Prerecorded {
            return Err(Slot::Skipped);
        }
        let mut parent = section.parent_call(self)?;
        if jobs.unfinished >= self.settings.max_pending_single_shots {
            return Err(Slot::Dropped(LossCause::SingleShotLimit));
        }
        let mut log = Log::default();
        if let Some(outer) = section.nest.parent.and_then(|parent| parent.scope.job()) {
            let outer = jobs
                .recording(outer)
                .ok_or(Slot::Dropped(LossCause::ParentEnded))?;
            parent = copy_path(&outer.log.calls, parent, &mut log.calls);
        }
        let gpu = section.request.target.map(|(cmd, queue)| {
            // A plain section may be inside a render pass, where no reset can be recorded.
            let block = if kind == Kind::Plain && self.device.host_reset.is_none() {
                Err(queue.untimed.unwrap_or(LossCause::OutsideFrame))
            } else {
                // SAFETY: single-shots and pre-recorded buffers begin outside a render pass unless
                // there is host reset.
                unsafe { queue.open_block(&self.device, cmd) }
            };
            (queue.clone(), block)
        });
        let prerecorded = kind == Kind::Prerecorded;
        let job = Job {
            id,
            log,
            gpu,
            cursor: Cursor::default(),
            prerecorded,
        };
        jobs.unfinished += 1;
        self.mode.job_opened();
        Ok(jobs
            .held
            .entry(id)
            .or_insert(job)
            .begin(self, section, parent))
    }

    /// Gives whether the job was still there to take the end.
    #[inline(never)]
    pub(super) fn end_in_job(&self, id: u64, index: u32) -> bool {
        let now = self.clock.now();
        let mut jobs = self.jobs.lock();
        let Some(job) = jobs.recording(id) else {
            return false;
        };
        job.log.end(index, now);
        if job.log.open == 0 {
            job.close(self);
            if !job.prerecorded {
                let job = jobs.held.remove(&id);
                jobs.finished.extend(job);
                self.has_finished_jobs.store(true, Relaxed);
            }
        }
        true
    }

    /// The job that a section of this profiler belongs to.
    pub(crate) fn job_of(&self, section: SectionId) -> Option<u64> {
        section
            .place
            .scope
            .job()
            .filter(|_| section.profiler == self.id)
    }

    pub(crate) fn take_finished_jobs(&self) -> Vec<Job> {
        // Every frame asks, so the usual answer takes no lock.
        if !self.has_finished_jobs.load(Relaxed) {
            return Vec::new();
        }
        let mut jobs = self.jobs.lock();
        self.has_finished_jobs.store(false, Relaxed);
        std::mem::take(&mut jobs.finished)
    }

    /// Takes a pre-recorded job, or a single-shot that is still being recorded.
    pub(crate) fn take_job(&self, id: u64, prerecorded: bool) -> Option<Job> {
        let mut jobs = self.jobs.lock();
        jobs.held
            .get(&id)
            .filter(|job| job.prerecorded == prerecorded)?;
        let mut job = jobs.held.remove(&id)?;
        job.cut_short(self);
        Some(job)
    }

    /// Counts every single-shot that is still being recorded as finished, and forgets the rest.
    pub(crate) fn cut_all_jobs_short(&self) {
        let mut jobs = self.jobs.lock();
        for mut job in std::mem::take(&mut jobs.held).into_values() {
            job.cut_short(self);
            if !job.prerecorded {
                jobs.finished.push(job);
                self.has_finished_jobs.store(true, Relaxed);
            }
        }
    }

    /// Makes room under the limit for another job.
    pub(crate) fn job_is_done(&self) {
        self.jobs.lock().unfinished -= 1;
    }

    pub(crate) fn jobs_are_at_limit(&self) -> bool {
        self.jobs.lock().unfinished >= self.settings.max_pending_single_shots
    }
}

/// A call's index and first query, or what became of the section instead.
type Added = Result<(u32, Option<Query>), Slot>;

fn placed(section: &NewSection<'_>, scope: Scope, added: Added) -> (Place, Option<Query>) {
    match added {
        Ok((index, query)) => (section.place(scope, Slot::Recorded(index)), query),
        Err(slot) => (section.place(scope, slot), None),
    }
}

impl Job {
    fn add(
        &mut self,
        recording: &Recording,
        section: &NewSection<'_>,
        parent: Result<u32, Slot>,
    ) -> Added {
        if self.log.calls.list.len() >= recording.settings.max_sections_per_frame {
            self.log
                .calls
                .note_dropped(section.request.name, section.depth());
            return Err(Slot::Dropped(LossCause::SectionLimit));
        }
        Ok(self.begin(recording, section, parent?))
    }

    fn begin(
        &mut self,
        recording: &Recording,
        section: &NewSection<'_>,
        parent: u32,
    ) -> (u32, Option<Query>) {
        let gpu = self
            .gpu
            .as_mut()
            .filter(|_| section.request.target.is_some());
        let queries = gpu.map(|(queue, block)| {
            let block = block.as_mut().map_err(|cause| *cause)?;
            let count = section.queries();
            self.cursor
                .take(count, || queue.claim(&recording.device, block, count))
        });
        let thread = self.log.calls.thread_index(section.thread);
        let call = section.call(parent, thread, recording.clock.now());
        self.log
            .begin(section.request.name, call, queries, &recording.losses)
    }

    fn close(&mut self, recording: &Recording) {
        recording.mode.job_closed();
        if let Some((queue, Ok(block))) = &mut self.gpu {
            block.used = self.cursor.position;
            queue.close_block(block);
        }
    }

    fn cut_short(&mut self, recording: &Recording) {
        if self.log.open > 0 {
            self.log.abandon_open_calls(&recording.losses);
            self.close(recording);
        }
    }
}

/// Copies the call at `index` and its ancestors as context, and gives the copy's index.
fn copy_path(from: &Calls, index: u32, to: &mut Calls) -> u32 {
    let Some(call) = from.list.get(index as usize) else {
        return NO_PARENT;
    };
    let context = Call {
        parent: copy_path(from, call.parent, to),
        thread: to.thread_index(&from.threads[call.thread as usize]),
        state: CallState::Context,
        queue: CPU_ONLY,
        views: 0,
        lost: None,
        ..*call
    };
    to.push(from.name(call), context)
}
