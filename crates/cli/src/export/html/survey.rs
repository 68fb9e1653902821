//! What the first reading of a recording keeps beside its report.

use std::ops::Range;

use anyhow::Result;
use ash_profiler::Report;
use ash_profiler_core::analysis::{FrameFigure, LatestFrame};
use ash_profiler_core::model::{Allocations, CompileEnd, FrameRecord, Record};
use serde::Serialize;

use super::graph::Graph;
use crate::input::Playback;

/// Like the report, it starts afresh at a reset.
#[derive(Default)]
pub struct Survey {
    /// Earlier frames came before a reset.
    pub first: u64,
    pub graph: Graph,
    /// In the order of their numbers.
    pub frames: Vec<Glimpse>,
    /// For each baseline, the first frame after it.
    pub baselines: Vec<u64>,
    /// Both are in the order of their ends.
    compiles: Vec<CompileEnd>,
    allocations: Vec<(u64, Allocations)>,
    longest_compile: u64,
}

/// What decides whether a frame gets a timeline.
pub struct Glimpse {
    pub number: u64,
    pub interval: u64,
    pub gpu: u64,
    pub bars: usize,
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct FrameTimes {
    pub interval: Option<u64>,
    /// On the main queue.
    pub gpu: Option<u64>,
    /// Without its waits. Under the layer, that of the busiest thread.
    pub cpu_work: Option<u64>,
    /// From `begin_frame` to `end_frame`.
    pub recording: Option<u64>,
}

impl FrameTimes {
    pub fn of(frame: &FrameRecord, latest: LatestFrame<'_>) -> Self {
        let (mut times, mut knows_cpu_work) = (Self::default(), false);
        latest.figures(|figure, value| match figure {
            FrameFigure::Interval => times.interval = Some(value),
            FrameFigure::QueueSpan(0) => times.gpu = Some(value),
            FrameFigure::CpuWork => times.cpu_work = Some(value),
            FrameFigure::KnowsCpuWork => knows_cpu_work = value > 0,
            FrameFigure::Recording if frame.usage.is_none() => times.recording = Some(value),
            _ => {}
        });
        times.cpu_work.take_if(|_| !knows_cpu_work);
        times
    }
}

impl Survey {
    pub fn take(playback: &mut Playback) -> Result<(Report, Self)> {
        let mut survey = Self::default();
        let report = playback.play_with_collector(|record, collector| {
            match record {
                Record::Frame(frame) if frame.number >= survey.first => {
                    survey.add_frame(frame, FrameTimes::of(frame, collector.latest_frame()));
                }
                &Record::Reset { first_frame } => {
                    (survey.first, survey.graph) = (first_frame, Graph::default());
                    survey.frames.clear();
                }
                Record::CompileEnd(compile) => survey.compiles.push((**compile).clone()),
                Record::Memory(change) => {
                    survey.allocations.push((change.time, change.allocations))
                }
                _ => {}
            }
            Ok(())
        })?;
        survey.frames.sort_by_key(|frame| frame.number);
        survey.compiles.sort_by_key(|compile| compile.time.end);
        survey.allocations.sort_by_key(|&(end, _)| end);
        let lengths = (survey.compiles.iter()).map(|it| it.time.end.saturating_sub(it.time.start));
        survey.longest_compile = lengths.max().unwrap_or(0);
        Ok((report, survey))
    }

    fn add_frame(&mut self, frame: &FrameRecord, times: FrameTimes) {
        const MOST_BASELINES: u64 = 1000;
        self.graph.add(frame, times);
        self.frames.push(Glimpse {
            number: frame.number,
            interval: times.interval.unwrap_or(0),
            gpu: times.gpu.unwrap_or(0),
            bars: frame.calls.list.len() + 2 * frame.calls.batches.len(),
        });
        let baselines = frame.usage.as_ref().map_or(0, |usage| usage.baselines);
        let count = self
            .baselines
            .len()
            .max(baselines.min(MOST_BASELINES) as usize);
        self.baselines.resize(count, frame.number);
    }

    /// Those that ended after the start of `time`, and by its end.
    pub fn compiles_ending_in(&self, time: Range<u64>) -> &[CompileEnd] {
        within(&self.compiles, time, |compile| compile.time.end)
    }

    pub fn compiles_during(&self, time: Range<u64>) -> impl Iterator<Item = &CompileEnd> {
        let ends = time.start..time.end.saturating_add(self.longest_compile);
        let compiles = self.compiles_ending_in(ends).iter();
        compiles.filter(move |compile| compile.time.start < time.end)
    }

    /// Each with the time at which it ended.
    pub fn allocations_in(&self, time: Range<u64>) -> &[(u64, Allocations)] {
        within(&self.allocations, time, |&(end, _)| end)
    }
}

fn within<T>(sorted: &[T], time: Range<u64>, end_of: impl Fn(&T) -> u64) -> &[T] {
    let [from, to] =
        [time.start, time.end].map(|end| sorted.partition_point(|it| end_of(it) <= end));
    &sorted[from..to.max(from)]
}
