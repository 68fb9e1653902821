//! Puts a frame's calls, submits, idle times, compiles and allocations on one axis.

use std::ops::Range;
use std::sync::Arc;

use ash_profiler::Report;
use ash_profiler_core::model::{
    Call, CallKind, FrameRecord, NO_PARENT, ThreadInfo, color_of, nanos,
};
use ash_profiler_core::report::text::allocations_phrase;
use indexmap::IndexSet;

use super::bars::{Bar, Label, Timeline, Track, signed};
use super::clocks::{Clocks, EarlierWork};
use super::fitting::{Item, bytes_of, longest_that_fit, short};
use super::rows::{OUTSIDE, Row, idle_id};
use super::survey::{FrameTimes, Survey};

/// What one frame may take of the page. Past it, the frame keeps its longest bars.
pub const FRAME_BYTES: usize = 64_000;
/// Roughly what a bar takes without its label.
pub const BAR_BYTES: usize = 34;
/// Time before the first section or after the last gets a bar if it is a part in this many of the frame.
const LEAST_MARGIN_PART: u64 = 20;
/// So many of the busiest threads have a track even if they make no call that we see.
const BUSIEST_THREADS: usize = 4;

/// What a timeline is made from, beside its frame.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub report: &'a Report,
    pub survey: &'a Survey,
    pub queues: &'a [Arc<str>],
    pub rows: &'a [Row<'a>],
    pub earlier: &'a EarlierWork,
}

struct Draft<'a> {
    frame: &'a FrameRecord,
    context: Context<'a>,
    window: Range<u64>,
    tracks: IndexSet<Track>,
    labels: IndexSet<Label>,
    bars: Vec<Bar>,
    left_out: usize,
}

/// `rows` are those of the frame's calls.
pub fn lay_out(
    frame: &FrameRecord,
    times: FrameTimes,
    rows: &[Option<usize>],
    context: Context<'_>,
) -> Timeline {
    let calls = &frame.calls;
    let recorded = calls.list.iter().map(|call| call.cpu_begin);
    let start = (frame.start.or(frame.begun))
        .or(recorded.min())
        .unwrap_or(frame.end);
    let mut draft = Draft {
        frame,
        context,
        window: start.min(frame.end)..frame.end,
        tracks: IndexSet::new(),
        labels: IndexSet::new(),
        bars: Vec::new(),
        left_out: 0,
    };
    let clocks = Clocks::of(calls);
    draft.add_calls(rows, clocks);
    draft.add_margins(clocks);
    draft.add_submits(clocks);
    draft.add_earlier_work();
    draft.add_events();
    draft.finish(times, clocks)
}

impl Draft<'_> {
    fn add(
        &mut self,
        label: Label,
        track: Track,
        parent: Option<usize>,
        time: Range<i64>,
    ) -> usize {
        let (label, track) = (
            self.labels.insert_full(label).0,
            self.tracks.insert_full(track).0,
        );
        self.bars.push(Bar {
            label,
            track,
            parent,
            time,
            more: None,
        });
        self.bars.len() - 1
    }

    fn queue(&self, queue: u8) -> Track {
        let name = self.context.queues.get(usize::from(queue));
        Track::new("GPU", name.map_or("main", |it| it), queue.into())
    }

    fn thread(&self, thread: &ThreadInfo) -> Track {
        let mut timed = self
            .frame
            .usage
            .iter()
            .flat_map(|it| it.threads.iter().flatten());
        let timed = timed.find(|(other, _)| other.id == thread.id);
        Track {
            side: "CPU",
            name: short(&timed.map_or(thread, |(it, _)| it).label()),
            work: timed.map(|&(_, work)| work),
            id: thread.id,
        }
    }

    fn add_calls(&mut self, rows: &[Option<usize>], clocks: Clocks) {
        let calls = &self.frame.calls;
        let timed = calls.list.iter().filter(|call| call.gpu.get().is_some());
        let first = timed.map(|call| call.gpu_begin).min().unwrap_or(0);
        // By call: its own bar on each side, or else that of the nearest call around it.
        let mut nearest = Vec::<[Option<usize>; 2]>::new();
        let items = calls.list.iter().map(|call| Item {
            parent: (call.parent != NO_PARENT).then_some(call.parent as usize),
            time: call.gpu.get().max(call.cpu.get()),
        });
        // The rest could never fit, so they need no labels.
        let longest = longest_that_fit(items.collect(), FRAME_BYTES, |_| BAR_BYTES);
        for (index, (call, &row)) in calls.list.iter().zip(rows).enumerate() {
            if longest.binary_search(&index).is_err() {
                self.left_out += [call.cpu, call.gpu]
                    .iter()
                    .filter_map(|it| it.get())
                    .count();
                nearest.push([None; 2]);
                continue;
            }
            let [mut on_cpu, mut on_gpu] = nearest
                .get(call.parent as usize)
                .copied()
                .unwrap_or_default();
            let name = calls.name(call);
            let label = Label {
                kind: if call.kind == CallKind::Wait {
                    "wait"
                } else {
                    "call"
                },
                row,
                name: row.is_none().then(|| short(name)),
                color: row.is_none().then(|| color_of(name, call.color)),
            };
            if let Some((length, thread)) =
                call.cpu.get().zip(calls.threads.get(call.thread as usize))
            {
                let time = lasting(signed(call.cpu_begin), length);
                on_cpu = Some(self.add(label.clone(), self.thread(thread), on_cpu, time));
            }
            if let Some((length, times)) = call.gpu.get().zip(calls.queue_times(call.queue)) {
                let begin = match clocks {
                    Clocks::Apart => {
                        lasting(signed(self.window.start), call.gpu_begin.abs_diff(first)).end
                    }
                    _ => times.placement.place(call.gpu_begin),
                };
                on_gpu = Some(self.add(
                    label,
                    self.queue(call.queue),
                    on_gpu,
                    lasting(begin, length),
                ));
            }
            nearest.push([on_cpu, on_gpu]);
        }
    }

    /// The library's GPU time starts and ends with timestamps of the frame's own.
    fn add_margins(&mut self, clocks: Clocks) {
        let calls = &self.frame.calls;
        let Some(times) = calls.queue_times(0).filter(|_| clocks != Clocks::Apart) else {
            return;
        };
        let timed = || (calls.list.iter()).filter(|it| it.queue == 0 && it.gpu.get().is_some());
        let first = timed().map(|call| call.gpu_begin).min();
        let last = timed().filter_map(Call::gpu_end).max();
        let margins = [times.frame_begin.zip(first), last.zip(times.frame_end)];
        let least = signed(times.span.unwrap_or(0) / LEAST_MARGIN_PART);
        for (begin, end) in margins.into_iter().flatten() {
            if end.saturating_sub(begin) > least {
                let label = Label {
                    row: self.row_called(OUTSIDE),
                    ..Label::named("outside", OUTSIDE)
                };
                let time = times.placement.place(begin)..times.placement.place(end);
                self.add(label, self.queue(0), None, time);
            }
        }
    }

    /// Of those that are no sections.
    fn row_called(&self, id: &str) -> Option<usize> {
        self.context
            .rows
            .iter()
            .rposition(|row| row.id == id && row.section.is_none())
    }

    fn add_submits(&mut self, clocks: Clocks) {
        let calls = &self.frame.calls;
        for (cause, time) in calls.idle_stretches().filter(|_| clocks != Clocks::Apart) {
            let row = self.row_called(&idle_id(cause));
            let label = Label {
                row,
                ..Label::named("idle", cause.words())
            };
            self.add(label, Track::new("GPU", "idle", u32::MAX), None, time);
        }
        for batches in calls
            .batches
            .chunk_by(|one, other| one.submit == other.submit)
        {
            let batch = &batches[0];
            let Some(thread) = calls.threads.get(batch.thread as usize) else {
                continue;
            };
            let time = signed(batch.submit.start)..signed(batch.submit.end);
            let times = calls.queue_times(batch.queue);
            let times = times.filter(|_| batch.gpu.get().is_some() && clocks != Clocks::Apart);
            let delay = times.map(|it| {
                it.placement
                    .place(batch.gpu_begin)
                    .saturating_sub(time.start)
            });
            let bar = self.add(
                Label::named("submit", "submit"),
                self.thread(thread),
                None,
                time,
            );
            self.bars[bar].more = delay.and_then(|it| it.try_into().ok());
        }
    }

    /// It is what a frame that waits for the GPU mostly waits for.
    fn add_earlier_work(&mut self) {
        let ends = self.bars.iter().map(|bar| bar.time.end);
        let window = signed(self.window.start)..ends.fold(signed(self.window.end), i64::max);
        for (number, time) in self.context.earlier.during(window) {
            let track = Track::new("GPU", "earlier work", u32::MAX);
            let bar = self.add(Label::named("earlier", "earlier"), track, None, time);
            self.bars[bar].more = Some(number);
        }
    }

    fn add_events(&mut self) {
        let (survey, window) = (self.context.survey, self.window.clone());
        let within = |time: Range<u64>| {
            signed(time.start.max(window.start))..signed(time.end.min(window.end))
        };
        for compile in survey.compiles_during(window.clone()) {
            let (label, time) = (Label::named("compile", &compile.name), compile.time.clone());
            let bar = self.add(
                label,
                self.thread(&compile.thread),
                None,
                within(time.clone()),
            );
            self.bars[bar].more = Some(time.end.saturating_sub(time.start));
        }
        for &(end, allocations) in survey.allocations_in(window.clone()) {
            let label = Label::named("allocation", &allocations_phrase(allocations));
            let time = within(end.saturating_sub(nanos(allocations.time))..end);
            self.add(label, Track::new("Memory", "allocations", 0), None, time);
        }
    }

    fn finish(self, times: FrameTimes, clocks: Clocks) -> Timeline {
        let label_bytes = Vec::from_iter(
            self.labels
                .iter()
                .map(|it| it.name.as_ref().map_or(0, |_| bytes_of(it))),
        );
        let track_bytes = Vec::from_iter(self.tracks.iter().map(bytes_of));
        // Where there are many names or threads, each bar pays for its own.
        let is_crowded = |bytes: &[usize]| bytes.iter().sum::<usize>() > FRAME_BYTES / 8;
        let shares = [&label_bytes, &track_bytes].map(|it| usize::from(is_crowded(it)));
        let items = self.bars.iter().map(|bar| Item {
            parent: bar.parent,
            time: Some(bar.time.end.abs_diff(bar.time.start)),
        });
        let kept = longest_that_fit(items.collect(), FRAME_BYTES * 3 / 4, |index| {
            let Bar { label, track, .. } = self.bars[index];
            BAR_BYTES + shares[0] * label_bytes[label] + shares[1] * track_bytes[track]
        });
        let begins = kept.iter().map(|&index| self.bars[index].time.start);
        let origin = begins.fold(signed(self.window.start), i64::min);

        let (mut labels, mut tracks) = (IndexSet::new(), IndexSet::new());
        let bars = kept.iter().map(|&index| {
            let bar = &self.bars[index];
            Bar {
                label: labels.insert_full(self.labels[bar.label].clone()).0,
                track: tracks.insert_full(self.tracks[bar.track].clone()).0,
                parent: bar.parent.and_then(|it| kept.binary_search(&it).ok()),
                time: bar.time.start.saturating_sub(origin)..bar.time.end.saturating_sub(origin),
                more: bar.more,
            }
        });
        let bars = Vec::from_iter(bars);
        let mut working = Vec::from_iter(
            self.frame
                .usage
                .iter()
                .flat_map(|it| it.threads.iter().flatten()),
        );
        working.retain(|(_, work)| *work > (self.window.end - self.window.start) / 20);
        working.sort_by_key(|(_, work)| std::cmp::Reverse(*work));
        tracks.extend(
            working
                .iter()
                .take(BUSIEST_THREADS)
                .map(|(thread, _)| self.thread(thread)),
        );
        Timeline {
            times,
            start: signed(self.window.start).abs_diff(origin),
            end: signed(self.window.end).abs_diff(origin),
            clocks,
            reading: self.frame.reading,
            loss: (self.frame.calls.list.iter().find_map(|call| call.lost))
                .map(|it| self.context.report.explain(it)),
            tracks: tracks.into_iter().collect(),
            left_out: self.left_out + self.bars.len() - bars.len(),
            bars,
            labels,
        }
    }
}

fn lasting(begin: i64, length: u64) -> Range<i64> {
    begin..begin.saturating_add_unsigned(length)
}
