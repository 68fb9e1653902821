//! Turning batches and the values read for them into the plain calls of a record.

use ash::vk;
use foldhash::HashMap;
use smallvec::SmallVec;

use super::batches::{Batches, Received};
use super::calls::add_calls;
use super::gaps::Gaps;
use super::progress::Progress;
use super::reading::{Reading, State, Values, View};
use crate::capture::{Detail, OPEN, Path, Shared};
use crate::gpu::{Scale, Stream};
use crate::model::facts::INVOCATIONS;
use crate::model::{CPU_ONLY, Call, CallKind, Calls, Count, LossCause, NO_PARENT, Time};

/// By id, where each batch that is referred to starts in the record. It is kept for its memory.
pub(super) type Starts = HashMap<u64, u32>;

/// Where calls get their CPU times from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum CpuTimes {
    Measured,
    /// They have none, and were submitted no earlier than this.
    Unused(u64),
    /// Only waits have them. The others were recorded no earlier than this.
    OfWaits(u64),
    /// The clock jumped.
    Lost(u64),
}

impl CpuTimes {
    pub(super) fn of(shared: &Shared, clock_jumped: bool, earliest: u64) -> Self {
        match (shared.settings.cpu_times, clock_jumped) {
            (_, true) => Self::Lost(earliest),
            (false, false) => Self::OfWaits(earliest),
            (true, false) => Self::Measured,
        }
    }
}

struct QueueScale {
    queue: u8,
    scale: Scale,
    /// The times and buffers of `begin_frame` and `end_frame_in`.
    marks: [Option<(i64, vk::CommandBuffer)>; 2],
}

/// Fills in the calls of one frame or single-shot.
pub(super) struct Converter<'a> {
    shared: &'a Shared,
    queues: &'a mut [Progress],
    values: &'a Values,
    starts: &'a mut Starts,
    out: &'a mut Calls,
    /// None of the work was recorded before this time.
    recorded: u64,
    scales: SmallVec<[QueueScale; 1]>,
    /// The parent of the batches that name none.
    root: u32,
    /// Only a frame with several buffers on a queue needs it.
    gaps: Option<&'a mut Gaps>,
    /// How often [`Self::add`] has been called.
    runs: u32,
}

impl<'a> Converter<'a> {
    pub(super) fn new(
        shared: &'a Shared,
        queues: &'a mut [Progress],
        values: &'a Values,
        starts: &'a mut Starts,
        out: &'a mut Calls,
        recorded: u64,
    ) -> Self {
        out.clear();
        Self {
            shared,
            queues,
            values,
            starts,
            out,
            recorded,
            scales: SmallVec::new(),
            root: NO_PARENT,
            gaps: None,
            runs: 0,
        }
    }

    /// Has the time between buffers worked out. The frame's own batches must be added first.
    pub(super) fn look_for_gaps(&mut self, gaps: &'a mut Gaps) {
        gaps.clear();
        self.gaps = Some(gaps);
    }

    /// Repeats the sections that a single-shot began in, without times, so that its path is whole.
    pub(super) fn add_context(&mut self, path: &Path) {
        if let Some(parent) = &path.parent {
            self.add_context(parent);
        }
        self.out.list.push(Call {
            cpu_begin: self.recorded,
            name_start: self.out.names.len() as u32,
            name_len: path.name.len() as u16,
            parent: self.root,
            kind: CallKind::Context,
            color: path.color,
            ..Call::BLANK
        });
        self.out.names.extend_from_slice(&path.name);
        self.root = self.out.list.len() as u32 - 1;
    }

    /// Takes the timestamp of `begin_frame` (0) or `end_frame_in` (1) from each reading that has it.
    pub(super) fn add_frame_mark(
        &mut self,
        readings: &[Reading],
        mark: u32,
        buffer: impl Fn(&Reading) -> vk::CommandBuffer,
    ) {
        for reading in readings.iter().filter(|reading| reading.marks > Some(mark)) {
            let view = view_of(reading, self.values);
            if let Some(tick) = view.ok().and_then(|view| view.tick(mark)) {
                let index = self.scale_of(reading.queue);
                let QueueScale { scale, marks, .. } = &mut self.scales[index];
                marks[mark as usize] = scale
                    .time(tick, tick)
                    .ok()
                    .map(|(time, _)| (time, buffer(reading)));
            }
        }
    }

    fn scale_of(&mut self, queue: u8) -> usize {
        let known = self.scales.iter().position(|scale| scale.queue == queue);
        known.unwrap_or_else(|| {
            let (check, now) = (
                &mut self.queues[usize::from(queue)].clock_check,
                self.shared.clock.now(),
            );
            let scale = check.begin(self.recorded, now, || self.shared.device.period());
            self.scales.push(QueueScale {
                queue,
                scale,
                marks: [None; 2],
            });
            self.scales.len() - 1
        })
    }

    /// `batches` are sorted, and `readings` are done.
    pub(super) fn add(&mut self, batches: &Batches, readings: &[Reading], cpu: CpuTimes) {
        let (first_name, first_thread) = (self.out.names.len(), self.out.threads.len() as u32);
        self.out.names.extend_from_slice(&batches.names);
        self.out.threads.extend(batches.threads.iter().cloned());
        let first_call = self.out.list.len();
        self.out.list.reserve(batches.calls.len());
        self.starts.clear();
        if let Some(gaps) = &mut self.gaps {
            gaps.start_run(self.runs, batches);
        }
        self.runs += 1;
        let (shared, values) = (self.shared, self.values);
        for batch in &batches.list {
            let (calls, first) = (
                &batches.calls[batch.calls.clone()],
                self.out.list.len() as u32,
            );
            let parent = match batch.parent {
                Some(key) => self.starts.get(&key.batch).map(|start| start + key.index),
                None => Some(self.root),
            };
            let Some(parent) = parent else {
                shared
                    .losses
                    .count_many(LossCause::ParentEnded, calls.len() as u64);
                self.out.incomplete |= batch.queue != CPU_ONLY;
                continue;
            };
            if batch.is_referred_to {
                self.starts.insert(batch.id, first);
            }
            let reading = readings.iter().find(|reading| reading.queue == batch.queue);
            let view = reading.map_or(Err(LossCause::NeverRan), |it| view_of(it, values));
            let common = Call {
                name_start: (first_name + batch.name_start) as u32,
                parent,
                thread: first_thread + batch.thread,
                queue: batch.queue,
                ..Call::BLANK
            };
            let gpu = view.map(|view| (view, self.scale_of(batch.queue)));
            let gpu = gpu.map(|(view, index)| (view, &mut self.scales[index].scale));
            add_calls(&mut self.out.list, calls, common, gpu, &shared.losses);
            if let Some(gaps) = &mut self.gaps {
                gaps.add_batch(batches, batch, &self.out.list[first as usize..]);
            }
            if !batch.extras.is_empty() {
                self.add_extras(batches, batch, view.ok(), first);
            }
        }
        self.take_cpu_times_away(first_call, cpu);
    }

    fn take_cpu_times_away(&mut self, first_call: usize, cpu: CpuTimes) {
        let calls = self.out.list[first_call..].iter_mut();
        match cpu {
            CpuTimes::Measured => {}
            CpuTimes::Unused(earliest) | CpuTimes::OfWaits(earliest) => {
                let keeps_waits = matches!(cpu, CpuTimes::OfWaits(_));
                for call in calls.filter(|call| !(keeps_waits && call.kind == CallKind::Wait)) {
                    (call.cpu_begin, call.cpu) = (earliest, Time::UNUSED);
                }
            }
            CpuTimes::Lost(earliest) => {
                self.shared.losses.count(LossCause::CpuClockJumped);
                for call in calls {
                    (call.cpu_begin, call.cpu) = (earliest, Time::MISSING);
                    call.lost.get_or_insert(LossCause::CpuClockJumped);
                }
            }
        }
    }

    fn add_extras(
        &mut self,
        batches: &Batches,
        batch: &Received,
        view: Option<View<'_>>,
        first: u32,
    ) {
        for extra in &batches.extras[batch.extras.clone()] {
            let call = first + extra.index;
            let has_ended = batches.calls[batch.calls.start + extra.index as usize].cpu_end != OPEN;
            match extra.detail {
                Detail::Fact(name, count) => {
                    self.out
                        .facts
                        .add(call, self.shared.fact_names.name(name), count);
                }
                Detail::Trial(trial) => self.out.trials.push((call, trial)),
                Detail::Statistics(Some((position, views))) if has_ended => {
                    let counts = view.and_then(|view| view.invocations(position, views));
                    if counts.is_none() && self.out.list[call as usize].lost.is_none() {
                        self.shared.losses.count(LossCause::NoStatistics);
                    }
                    for (name, count) in INVOCATIONS.into_iter().zip(counts.unwrap_or_default()) {
                        if let Some(count) = count {
                            self.out.facts.add(call, name, Count::Spot(count));
                        }
                    }
                }
                Detail::Statistics(_) | Detail::Buffer(_) | Detail::BeginsAt(_) => {}
            }
        }
    }

    /// A worker that waits does not hold the frame up, so its waits count as ordinary sections.
    pub(super) fn keep_waits_of(&mut self, threads: [u32; 2]) {
        let Calls {
            list, threads: all, ..
        } = &mut *self.out;
        if all.iter().any(|thread| !threads.contains(&thread.id)) {
            for call in list.iter_mut().filter(|call| call.kind == CallKind::Wait) {
                if !threads.contains(&all[call.thread as usize].id) {
                    call.kind = CallKind::Work;
                }
            }
        }
    }

    /// Marks the calls whose path may have had others, which were left out for `cause`. Those may have
    /// been `on_gpu`, and are at or below a name that `is_missing`.
    #[cold]
    pub(super) fn mark_partial(
        &mut self,
        cause: LossCause,
        on_gpu: bool,
        is_missing: impl Fn(&[u8]) -> bool,
    ) {
        self.out.incomplete |= on_gpu;
        for index in 0..self.out.list.len() {
            let call = self.out.list[index];
            let in_partial = (self.out.list.get(call.parent as usize)).is_some_and(|it| it.partial);
            let is_partial = in_partial || is_missing(self.out.name_bytes(&call));
            if is_partial && call.kind != CallKind::Context {
                let lost = call.lost.or(Some(cause));
                self.out.list[index] = Call {
                    partial: true,
                    lost,
                    ..call
                };
            }
        }
    }

    /// Checks each queue's clock and, if there is a `stream` to a sink, places its times on the
    /// timeline. Gives `true` if the GPU times of earlier records turn out to have been wrong.
    pub(super) fn finish(self, stream: Option<Stream>) -> bool {
        let Self {
            shared,
            queues,
            out,
            scales,
            mut gaps,
            ..
        } = self;
        let mut earlier_were_wrong = false;
        for QueueScale {
            queue,
            scale,
            marks,
        } in scales
        {
            let Progress {
                clock_check,
                timeline,
                ..
            } = &mut queues[usize::from(queue)];
            earlier_were_wrong |= clock_check.finish(scale, out, queue, &shared.losses);
            if let Some(times) = out.queues.last_mut().filter(|times| times.queue == queue) {
                [times.frame_begin, times.frame_end] = marks.map(|mark| Some(mark?.0));
                times.unknown = gaps
                    .as_mut()
                    .map_or(0, |gaps| gaps.unknown_time(queue, marks));
            }
            if let Some(stream) = stream {
                let current_tick = || shared.device.current_tick();
                timeline.place(
                    out,
                    queue,
                    clock_check.ticks(),
                    &|| shared.clock.now(),
                    stream,
                    current_tick,
                );
            }
        }
        earlier_were_wrong
    }
}

fn view_of<'a>(reading: &Reading, values: &'a Values) -> Result<View<'a>, LossCause> {
    match &reading.state {
        State::Done(Ok(found)) => Ok(found.view(values)),
        State::Done(Err(cause)) => Err(*cause),
        State::Waiting(_) => Err(LossCause::NeverRan),
    }
}
