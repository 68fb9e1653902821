//! Jobs: the single-shots and pre-recorded buffers, whose calls and queries belong to no frame.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use foldhash::HashMap;

use super::Recording;
use super::log::Log;
use super::place::{Place, Scope, SectionId, Slot};
use super::request::{Kind, Request, Site};
use super::stack::Nest;
use crate::frame::{CPU_ONLY, Call, CallState, Calls, NO_PARENT, ThreadInfo, Time, Times};
use crate::model::LossCause;
use crate::vulkan::{Block, Cursor, Query, Queue};

/// A section that may belong to a job, with what it inherits.
pub(super) struct NewSection<'a> {
    pub request: Request<'a>,
    pub nest: Nest,
    pub thread: &'a ThreadInfo,
    pub measuring: bool,
}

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
    held: HashMap<u64, Job>,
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
    /// Adds a section to its parent's job, or starts a job with it. Gives its place and its first
    /// query.
    ///
    /// # Safety
    /// As for [`Self::begin`].
    pub(super) unsafe fn add_to_job(&self, mut section: NewSection<'_>) -> (Place, Query) {
        let kind = section.request.kind;
        section
            .nest
            .parent
            .take_if(|parent| parent.scope.job().is_none() || kind == Kind::Prerecorded);
        let (site, nested) = Site::within(&section.nest, &section.request, self.settings.max_depth);
        let placed = |scope: Scope, added: Added| match added {
            Ok((index, query)) => (site.place(scope, Slot::Recorded(index)), query),
            Err(slot) => (site.place(scope, slot), Query::NONE),
        };
        let mut jobs = self.jobs.lock();
        if let Some(Place { scope, .. }) = section.nest.parent {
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
                let added = match job {
                    Some(job)
                        if job.log.calls.list.len() >= self.settings.max_sections_per_frame =>
                    {
                        job.log.calls.note_dropped(section.request.name, site.depth);
                        Err(Slot::Dropped(LossCause::SectionLimit))
                    }
                    Some(job) => nested.map(|()| job.begin(self, &section, site)),
                    None => nested.and(Err(Slot::Dropped(LossCause::ParentEnded))),
                };
                return placed(scope, added);
            }
        }
        jobs.last_id += 1;
        let id = jobs.last_id;
        let added = match nested {
            // A pre-recorded buffer may be submitted long after measuring is switched on again.
            _ if !section.measuring && kind != Kind::Prerecorded => Err(Slot::Skipped),
            // SAFETY: the same contract.
            Ok(()) => unsafe { self.start_job(&mut jobs, id, &section, site) },
            Err(slot) => Err(slot),
        };
        let on_gpu = section.request.target.is_some();
        placed(
            if on_gpu {
                Scope::GpuJob(id)
            } else {
                Scope::CpuJob(id)
            },
            added,
        )
    }

    /// # Safety
    /// As for [`Self::begin`].
    unsafe fn start_job(
        &self,
        jobs: &mut Jobs,
        id: u64,
        section: &NewSection<'_>,
        mut site: Site,
    ) -> Added {
        let kind = section.request.kind;
        if jobs.unfinished >= self.settings.max_pending_single_shots {
            return Err(Slot::Dropped(LossCause::SingleShotLimit));
        }
        let mut log = Log::default();
        if let Some(outer) = section.nest.parent.and_then(|parent| parent.scope.job()) {
            let outer = jobs
                .recording(outer)
                .ok_or(Slot::Dropped(LossCause::ParentEnded))?;
            site.parent = copy_path(&outer.log.calls, site.parent, &mut log.calls);
        }
        let gpu = section.request.target.map(|(cmd, queue)| {
            // A plain section may be inside a render pass, where no reset can be recorded.
            let block = if kind == Kind::Plain && self.device.host_reset.is_none() {
                Err(queue.untimed.unwrap_or(LossCause::OutsideFrame))
            } else {
                // SAFETY: single-shots and pre-recorded buffers begin outside a render pass unless
                // there is host reset.
                unsafe {
                    queue.open_block(
                        &self.device,
                        cmd,
                        section.request.name,
                        kind == Kind::Prerecorded,
                    )
                }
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
            .begin(self, section, site))
    }

    /// Gives whether the job was still there to take the end.
    #[inline(never)]
    pub(super) fn end_in_job(&self, id: u64, index: u32, now: u64) -> bool {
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
type Added = Result<(u32, Query), Slot>;

impl Job {
    fn begin(
        &mut self,
        recording: &Recording,
        section: &NewSection<'_>,
        site: Site,
    ) -> (u32, Query) {
        let gpu = self
            .gpu
            .as_mut()
            .filter(|_| section.request.target.is_some());
        let queries = gpu.map(|(queue, block)| {
            let block = block.as_mut().map_err(|cause| *cause)?;
            let count = site.queries();
            self.cursor.take(count, |shortfall| {
                queue.claim(&recording.device, block, shortfall)
            })
        });
        let thread = self.log.calls.thread_index(section.thread);
        let call = section.request.call(site, thread, recording.clock.now());
        let name_start = self.log.calls.push_name(section.request.name);
        self.log
            .begin(call, name_start, site.views, queries, &recording.losses)
    }

    fn close(&mut self, recording: &Recording) {
        recording.mode.job_closed();
        if let Some((queue, Ok(block))) = &mut self.gpu {
            block.used = self.cursor.position;
            let calls = &self.log.calls;
            let root = calls
                .list
                .iter()
                .find(|call| call.state != CallState::Context);
            queue.close_block(block, root.map_or("", |root| calls.name(root)));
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
        name_start: to.push_name(from.name(call)),
        state: CallState::Context,
        times: Times::all(Time::UNUSED),
        queue: CPU_ONLY,
        views: 0,
        lost: None,
        ..*call
    };
    to.list.push(context);
    to.list.len() as u32 - 1
}
