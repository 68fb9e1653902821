//! Finding the start of a run that is unlike the rest: loading, and first uses.

use std::time::Duration;

use super::overlap::Overlap;
use super::step_kinds::{MAX_KINDS, StepKinds};
use crate::model::facts::BYTES_COPIED;
use crate::model::{Allocations, Calls, FactsByCall, FrameEnd, FrameRecord, Record};
use crate::report::{FEW_STEPS, WarmUp};

/// It looks at no more than this many frames, compiles or calls.
const MAX_FRAMES: usize = 20_000;
const MAX_COMPILES: usize = 200_000;
const MAX_CALLS: usize = 1_000_000;
/// Warm-up is over once this many frames in a row are calm.
const CALM_FRAMES: usize = 16;
/// A frame is held against this many after it.
const FOLLOWING: usize = 32;
/// A slow one takes twice as long as those, and at least this much longer.
const LEAST_EXCESS: u64 = 2_000_000;
/// With less than a part in this many of the usual GPU work, it may be a loading screen.
const HOLLOW_PART: u64 = 4;

#[derive(Clone, Default)]
pub struct WarmUpFinder {
    frame_end: FrameEnd,
    frames: Vec<Frame>,
    loading: Work,
    /// If the first frame was counted, and so has no start: its first submit, at which loading ended.
    counted_from: Option<u64>,
    /// When each ended, how many pipelines it made, and how long it took.
    compiles: Vec<(u64, u64, u64)>,
    calls: usize,
    has_enough: bool,
    kinds: StepKinds,
    overlap: Overlap,
}

#[derive(Clone)]
struct Frame {
    number: u64,
    start: u64,
    end: u64,
    kind: usize,
    work: Work,
}

#[derive(Clone, Copy, Default)]
struct Work {
    gpu: u64,
    /// Some of it has no time.
    is_partial: bool,
    /// That is because of `--every`.
    is_skipped: bool,
    cpu: Option<u64>,
    uploads: u64,
    upload_time: u64,
    upload_bytes: u64,
    /// The bytes of some upload are unknown.
    lacks_bytes: bool,
    compiles: u64,
    compile_time: u64,
    allocations: Allocations,
}

/// What a [`WarmUpFinder`] has found.
#[derive(Clone, Default)]
pub struct FoundWarmUp {
    /// The numbers of its frames, in order.
    pub frames: Vec<u64>,
    /// Under the layer, all before this time is loading.
    pub loading_ends: Option<u64>,
    pub summary: WarmUp,
}

impl WarmUpFinder {
    /// Gives whether it has any use for further records.
    pub fn take_in(&mut self, record: &mut Record) -> bool {
        match record {
            _ if self.has_enough => {}
            Record::Setup(setup) => self.frame_end = setup.frame_end,
            Record::Frame(frame) => self.add_frame(frame),
            Record::SingleShot(calls) if self.frames.is_empty() && self.is_from_layer() => {
                let mut times = calls.queues.iter().map(|times| times.work.get());
                let gpu = times.try_fold(0_u64, |sum, time| sum.checked_add(time?));
                self.loading.add(&Work::of(gpu, Some(calls)));
            }
            // Each comes just before its frame, which counts those that are its own.
            Record::Memory(change) if self.frames.is_empty() => {
                self.loading.allocations.add(change.allocations)
            }
            Record::CompileEnd(end) => self.compiles.push((
                end.time.end,
                end.pipelines.saturating_sub(end.declined),
                end.time.end.saturating_sub(end.time.start),
            )),
            // The program has left its own warm-up out.
            Record::Reset { first_frame } if *first_frame > 0 => {
                self.frames.clear();
                self.compiles.clear();
                self.has_enough = true;
            }
            _ => {}
        }
        let has_enough_calls = self.calls > MAX_CALLS && self.frames.len() > 8 * CALM_FRAMES;
        self.has_enough |= self.frames.len() >= MAX_FRAMES
            || self.compiles.len() >= MAX_COMPILES
            || has_enough_calls;
        !self.has_enough
    }

    fn is_from_layer(&self) -> bool {
        self.frame_end != FrameEnd::Call
    }

    fn add_frame(&mut self, frame: &mut FrameRecord) {
        self.calls += frame.calls.list.len();
        let work = match &frame.usage {
            Some(usage) => Work {
                is_skipped: usage.is_skipped,
                is_partial: usage.gpu_work_at_most != Some(usage.gpu_work),
                cpu: usage.cpu_work(),
                allocations: usage.allocations,
                ..Work::of(Some(usage.gpu_work), Some(&frame.calls))
            },
            None => {
                self.overlap.measure(&mut frame.calls);
                let times = frame.calls.queue_times(0);
                Work::of(
                    times.and_then(|it| Some(it.span?.saturating_sub(it.idle))),
                    // The layer of 0.2.0 stored frames without a begin.
                    Some(&frame.calls).filter(|_| frame.begun.is_none()),
                )
            }
        };
        if self.frames.is_empty() {
            self.loading.allocations.take_away(work.allocations);
            let first = frame
                .calls
                .batches
                .first()
                .filter(|_| frame.calls.are_counted());
            self.counted_from = first.map(|it| it.submit.start);
        }
        self.frames.push(Frame {
            number: frame.number,
            start: frame
                .start
                .or(frame.begun)
                .unwrap_or(frame.end)
                .min(frame.end),
            end: frame.end,
            kind: if self.frame_end.makes_steps() {
                self.kinds.of(frame)
            } else {
                0
            },
            work,
        });
    }

    pub fn finish(mut self) -> FoundWarmUp {
        self.frames.sort_by_key(|frame| frame.number);
        let Some(first_start) = self.frames.first().map(|frame| frame.start) else {
            return FoundWarmUp::default();
        };
        let first_start = self.counted_from.unwrap_or(first_start);
        // The layer's clock starts with the device.
        let loading_ends = self.is_from_layer().then_some(first_start);
        for &(end, pipelines, time) in &self.compiles {
            let place = self.frames.partition_point(|frame| frame.end < end);
            let work = match self.frames.get_mut(place) {
                Some(frame) if end > first_start => &mut frame.work,
                Some(_) if loading_ends.is_some() => &mut self.loading,
                _ => continue,
            };
            work.add(&Work {
                compiles: pipelines,
                compile_time: time,
                ..Work::default()
            });
        }

        let mut warm = Vec::new();
        for kind in (0..MAX_KINDS).filter(|_| self.frames.len() as u64 >= FEW_STEPS) {
            let mut frames = Vec::from_iter(self.frames.iter().filter(|it| it.kind == kind));
            // A program that stops to compile may wait in the middle of its first step.
            let mut from_it = self.frames.iter().skip_while(|it| it.kind != kind).take(2);
            let is_a_part = frames.len() == 1
                && from_it.any(|it| it.work.compiles > 0)
                && self.kinds.is_a_part(kind);
            if !is_a_part {
                frames.truncate(warm_frames(&frames, self.frame_end.makes_steps()));
            }
            warm.extend(frames);
        }
        warm.sort_by_key(|frame| frame.number);
        let (mut work, mut time) = (self.loading, loading_ends.unwrap_or(0));
        for frame in &warm {
            work.add(&frame.work);
            time = time.saturating_add(frame.time());
        }
        FoundWarmUp {
            frames: warm.iter().map(|frame| frame.number).collect(),
            loading_ends,
            summary: WarmUp {
                frames: warm.len() as u64,
                is_left_out: false,
                time: Duration::from_nanos(time),
                gpu_work: (!work.is_partial).then(|| Duration::from_nanos(work.gpu)),
                cpu_work: work.cpu.map(Duration::from_nanos),
                compiles: work.compiles,
                compile_time: Duration::from_nanos(work.compile_time),
                uploads: work.uploads,
                upload_time: Duration::from_nanos(work.upload_time),
                allocations: work.allocations,
                upload_bytes: (!work.lacks_bytes && work.uploads > 0).then_some(work.upload_bytes),
            },
        }
    }
}

/// How many of these frames, which are of one kind, come before the first calm stretch.
fn warm_frames(frames: &[&Frame], are_steps: bool) -> usize {
    let count = frames.len();
    // A step is all of a program's work, so only its first uses can be told from that.
    let calm_frames = if are_steps {
        2
    } else {
        (count / 4).clamp(2, CALM_FRAMES)
    };
    let rest = &frames[count - count.div_ceil(4)..];
    let usual_gpu = percentile(rest, |it| it.work.gpu, 50);
    let usual_uploads = percentile(rest, |it| it.work.uploads, 75);
    let may_be_loading = |Work {
                              gpu,
                              uploads,
                              is_partial,
                              ..
                          }: Work| {
        !are_steps
            && (uploads > 2 * usual_uploads || (gpu < usual_gpu / HOLLOW_PART && !is_partial))
    };
    // What the rest has again and again is no first use.
    let times: [fn(&Frame) -> u64; 2] = [Frame::time, |frame| frame.work.gpu];
    // Few frames have GPU times then, and their timestamps make them slower than the others.
    let is_sampled = frames.iter().any(|it| it.work.is_skipped);
    let times = times.map(|time| (time, percentile(rest, time, 95)));
    let compiles_go_on = 2 * rest.iter().filter(|it| it.work.compiles > 0).count() > rest.len();
    let is_first_use = |index: usize, calm: usize| {
        // Once the run has begun to calm down, a frame that is only a little slow is a hitch.
        let factor = if calm < CALM_FRAMES / 4 { 2 } else { 10 };
        let following = &frames[index + 1..count.min(index + 1 + FOLLOWING)];
        let is_slow = |&(time, common): &(fn(&Frame) -> u64, u64)| {
            // Up to a quarter of them may be first uses too.
            let (usual, own) = (percentile(following, time, 75), time(frames[index]));
            own > usual.saturating_mul(factor) && own - usual > LEAST_EXCESS && own / 2 > common
        };
        let work = frames[index].work;
        let is_comparable = !is_sampled || work.is_skipped;
        (work.compiles > 0 && !compiles_go_on) || (is_comparable && times.iter().any(is_slow))
    };

    let (mut warm, mut calm) = (0, 0);
    let last = count.saturating_sub(if are_steps { 1 } else { calm_frames });
    for (index, frame) in frames.iter().enumerate() {
        if index < last && is_first_use(index, calm) {
            (warm, calm) = (index + 1, 0);
        } else if !may_be_loading(frame.work) {
            calm += 1;
        }
        if calm == calm_frames {
            return warm;
        }
    }
    // A run that never calms down is as slow as it looks.
    match warm <= count / 2 {
        true => warm,
        false => (0..warm)
            .take_while(|&index| is_first_use(index, 0))
            .count(),
    }
}

/// It is 0 for no frames.
fn percentile(frames: &[&Frame], of: fn(&Frame) -> u64, percent: usize) -> u64 {
    let mut values = Vec::from_iter(frames.iter().map(|it| of(it)));
    values.sort_unstable();
    values
        .get(values.len() * percent / 100)
        .copied()
        .unwrap_or(0)
}

impl Frame {
    fn time(&self) -> u64 {
        self.end - self.start
    }
}

impl Work {
    /// Only the layer's `calls` are named for what they do.
    fn of(gpu: Option<u64>, calls: Option<&Calls>) -> Self {
        let mut work = Self {
            gpu: gpu.unwrap_or(0),
            is_partial: gpu.is_none(),
            ..Self::default()
        };
        let Some(calls) = calls else {
            return work;
        };
        let mut facts = None;
        for (index, call) in calls.leaves() {
            let name = calls.name_bytes(call);
            if name.starts_with(b"copy buffer") || name.starts_with(b"update buffer") {
                let facts = facts.get_or_insert_with(|| FactsByCall::new(calls));
                match facts.of(index).iter().find(|it| it.0 == BYTES_COPIED) {
                    Some(&(_, bytes)) => {
                        work.upload_bytes = work.upload_bytes.saturating_add(bytes)
                    }
                    None => work.lacks_bytes = true,
                }
                work.uploads += 1;
                work.upload_time = work.upload_time.saturating_add(call.gpu.get().unwrap_or(0));
            }
        }
        work
    }

    fn add(&mut self, other: &Self) {
        self.is_partial |= other.is_partial;
        self.allocations.add(other.allocations);
        self.lacks_bytes |= other.lacks_bytes;
        self.cpu = self
            .cpu
            .into_iter()
            .chain(other.cpu)
            .reduce(u64::saturating_add);
        for (sum, more) in [
            (&mut self.gpu, other.gpu),
            (&mut self.uploads, other.uploads),
            (&mut self.upload_time, other.upload_time),
            (&mut self.upload_bytes, other.upload_bytes),
            (&mut self.compiles, other.compiles),
            (&mut self.compile_time, other.compile_time),
        ] {
            *sum = sum.saturating_add(more);
        }
    }
}
