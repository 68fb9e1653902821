//! Keeping the time of twins out of all statistics. A frame in which one was made or ran has no times.

use std::ops::Range;

use crate::model::{CPU_ONLY, Calls, CompileEnd, FrameRecord, LossCause, Time, Usage};

/// The layer may see a submit's end this much too late.
const LEAST_HOLD_UP: u64 = 20_000_000;
pub(super) const NOTE_ON_COMPILES: &str =
    "The time of pipeline compiles leaves out those that ran during a counted call.";

#[derive(Default)]
pub(super) struct Twins {
    /// When twins were made or ran, as far as a frame to come could overlap that.
    time: Option<Range<u64>>,
    /// The batches of the frame so far that have one.
    batches: Vec<usize>,
    /// When the latest of them was seen to have ended.
    running_until: u64,
}

impl Twins {
    pub(super) fn add_time(&mut self, time: Range<u64>) {
        let all = self.time.get_or_insert(time.clone());
        *all = all.start.min(time.start)..all.end.max(time.end);
    }

    pub(super) fn add_batch(&mut self, index: usize, seen: u64) {
        self.batches.push(index);
        self.running_until = self.running_until.max(seen);
    }

    /// A software driver compiles a twin at its first call, and keeps other compiles waiting.
    /// Gives whether it took the time from this one.
    pub(super) fn clear_compile(&self, compile: &mut CompileEnd) -> bool {
        let Range { start, end } = compile.time;
        let is_held_up = self.running_until.min(end).saturating_sub(start) > LEAST_HOLD_UP;
        if is_held_up {
            compile.time.end = start;
        }
        is_held_up
    }

    /// Takes the times from calls among which a twin ran, and gives whether one did.
    pub(super) fn clear_calls(&mut self, calls: &mut Calls) -> bool {
        for kernel in &mut calls.kernels {
            kernel.time = kernel.time.and(calls.list[kernel.call as usize].gpu.get());
        }
        let has_twins = !self.batches.is_empty();
        // With frames in flight, a later one waits for it.
        for batch in std::mem::take(&mut self.batches)
            .iter()
            .filter_map(|&it| calls.batches.get(it))
        {
            let end = calls.end_of(batch).unwrap_or(0).max(batch.submit.end);
            self.add_time(batch.submit.start..end);
        }
        if has_twins {
            clear_times(calls);
        }
        has_twins
    }

    /// `is_pipelined` says that the next frame may start before this one's work has ended.
    pub(super) fn clear_frame(&mut self, frame: &mut FrameRecord, is_pipelined: bool) {
        let (earlier, start) = (self.time.clone(), frame.start.unwrap_or(0));
        let overlaps = earlier
            .clone()
            .is_some_and(|it| it.start < frame.end && start < it.end);
        let has_twins = self.clear_calls(&mut frame.calls);
        if !is_pipelined {
            self.time = earlier;
        }
        self.time.take_if(|it| it.end <= frame.end);
        if has_twins || overlaps {
            clear_times(&mut frame.calls);
            frame.start = None;
            frame.usage = frame.usage.take().map(|usage| Usage {
                kind: usage.kind,
                baselines: usage.baselines,
                ..Usage::default()
            });
        }
    }
}

fn clear_times(calls: &mut Calls) {
    for call in &mut calls.list {
        *if call.queue == CPU_ONLY {
            &mut call.cpu
        } else {
            &mut call.gpu
        } = Time::MISSING;
        call.lost = call.lost.or(Some(LossCause::Counted));
    }
    calls
        .queues
        .iter_mut()
        .for_each(|it| it.work = Time::MISSING);
    for batch in &mut calls.batches {
        (batch.gpu, batch.idle_before) = (Time::MISSING, Default::default());
    }
}
