//! The frames whose calls the page holds: the worst, and a sample of the rest.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use ash_profiler_core::model::{Call, Calls, FrameRecord, IdleCause, NO_PARENT, color_of};
use indexmap::IndexSet;
use serde::Serialize;

use super::fitting::{Item, longest_that_fit};
use super::frame_times::FrameTimes;

/// What one frame may take of the page. Past it, the frame keeps its longest calls.
const FRAME_BYTES: usize = 64_000;
/// Roughly what a call takes of the page without its name, and likewise a frame without its calls.
const CALL_BYTES: usize = 60;
const HEADING_BYTES: usize = 100;
/// A frame keeps the longest of its idle times. They take their room from its calls.
const MOST_IDLE: usize = 256;
const IDLE_BYTES: usize = 32;
const IDLE_COLOR: [u8; 3] = [128, 128, 128];

pub struct Timelines {
    by_interval: Shelf,
    by_gpu_time: Shelf,
    sample: Shelf,
}

/// Holds the frames of the highest rank that fit.
struct Shelf {
    /// Of frames with equal rank, the earlier stays.
    frames: BTreeMap<(u64, Reverse<u64>), Rc<Kept>>,
    bytes: usize,
    most_bytes: usize,
}

struct Kept {
    number: u64,
    times: FrameTimes,
    /// Where its CPU tracks start.
    start: u64,
    calls: Calls,
    idle: Vec<(IdleCause, Range<i64>)>,
    left_out: usize,
    bytes: usize,
}

impl Default for Timelines {
    fn default() -> Self {
        let shelf = |most_bytes| Shelf {
            frames: BTreeMap::new(),
            bytes: 0,
            most_bytes,
        };
        Self {
            by_interval: shelf(8 * FRAME_BYTES),
            by_gpu_time: shelf(6 * FRAME_BYTES),
            sample: shelf(16 * FRAME_BYTES),
        }
    }
}

impl Timelines {
    pub fn add(&mut self, frame: &FrameRecord, times: FrameTimes) {
        // Multiples of the golden ratio spread a sample evenly, and follow no rhythm in the frames.
        let scattered = frame.number.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mut kept = None;
        for (shelf, rank) in [
            (&mut self.by_interval, times.interval),
            (&mut self.by_gpu_time, times.gpu),
            (&mut self.sample, Some(scattered)),
        ] {
            if let Some(rank) = rank.filter(|&rank| shelf.wants(rank)) {
                let kept = kept.get_or_insert_with(|| Rc::new(Kept::new(frame, times)));
                shelf.put(rank, kept.clone());
            }
        }
    }

    pub fn finish(&self, queues: &[Arc<str>]) -> TimelineData {
        let shelves = [&self.by_interval, &self.by_gpu_time, &self.sample];
        let all = shelves.into_iter().flat_map(|shelf| shelf.frames.values());
        let by_number: BTreeMap<_, _> = all.map(|kept| (kept.number, kept)).collect();
        let mut tables = Tables::default();
        let frames = by_number
            .values()
            .map(|kept| kept.data(queues, &mut tables));
        TimelineData {
            frames: frames.collect(),
            labels: tables.labels.into_iter().collect(),
            tracks: tables.tracks.into_iter().map(|(_, name)| name).collect(),
        }
    }
}

impl Shelf {
    fn wants(&self, rank: u64) -> bool {
        let lowest = self.frames.keys().next().map(|&(rank, _)| rank);
        self.bytes + FRAME_BYTES <= self.most_bytes || Some(rank) > lowest
    }

    fn put(&mut self, rank: u64, kept: Rc<Kept>) {
        self.bytes += kept.bytes;
        let replaced = self.frames.insert((rank, Reverse(kept.number)), kept);
        self.bytes -= replaced.map_or(0, |kept| kept.bytes);
        while self.bytes > self.most_bytes
            && let Some((_, lowest)) = self.frames.pop_first()
        {
            self.bytes -= lowest.bytes;
        }
    }
}

impl Kept {
    fn new(frame: &FrameRecord, times: FrameTimes) -> Self {
        let all = &frame.calls;
        let item = |call: &Call| Item {
            parent: (call.parent != NO_PARENT).then_some(call.parent as usize),
            time: call.gpu.get().max(call.cpu.get()),
            bytes: CALL_BYTES + usize::from(call.name_len),
        };
        let mut idle = Vec::from_iter(all.idle_stretches());
        idle.sort_by_key(|(_, time)| Reverse(time.end.abs_diff(time.start)));
        let idle_left_out = idle.drain(MOST_IDLE.min(idle.len())..).count();
        idle.shrink_to_fit();
        let idle_bytes = idle.len() * IDLE_BYTES;
        let (chosen, bytes) = longest_that_fit(
            all.list.iter().map(item).collect(),
            FRAME_BYTES - idle_bytes,
        );
        let mut calls = Calls::default();
        calls.threads.clone_from(&all.threads);
        calls.queues.clone_from(&all.queues);
        for &index in &chosen {
            let mut call = all.list[index];
            let name = all.name_bytes(&call);
            call.name_start = calls.names.len() as u32;
            if let Ok(parent) = chosen.binary_search(&(call.parent as usize)) {
                call.parent = parent as u32;
            }
            calls.names.extend_from_slice(name);
            calls.list.push(call);
        }
        let begins = calls.list.iter().filter(|call| call.cpu.get().is_some());
        let begins = begins
            .map(|call| call.cpu_begin)
            .chain(frame.start)
            .chain(frame.begun);
        Self {
            number: frame.number,
            times,
            start: begins.min().unwrap_or(frame.end),
            left_out: all.list.len() - chosen.len() + idle_left_out,
            idle,
            calls,
            bytes: HEADING_BYTES + bytes + idle_bytes,
        }
    }

    fn data(&self, queues: &[Arc<str>], tables: &mut Tables) -> FrameData {
        let calls = &self.calls;
        let place = |queue: u8, time: i64| Some(calls.queue_times(queue)?.placement.place(time));
        let timed = calls.list.iter().filter(|call| call.gpu.get().is_some());
        let frame_begins = calls.queues.iter().filter(|queue| queue.span.is_some());
        let gpu_start = (frame_begins.filter_map(|times| place(times.queue, times.frame_begin?)))
            .chain(timed.filter_map(|call| place(call.queue, call.gpu_begin)))
            .chain(self.idle.iter().map(|(_, time)| time.start))
            .min();
        let idle_data = |(cause, time): &(IdleCause, Range<i64>)| {
            let (label, _) = tables
                .labels
                .insert_full((cause.words().to_owned(), IDLE_COLOR));
            Some((
                label,
                time.start.abs_diff(gpu_start?),
                time.end.abs_diff(time.start),
            ))
        };
        let idle = self.idle.iter().filter_map(idle_data).collect();
        let call_data = |call: &Call| {
            let name = calls.name(call);
            let cpu = call.cpu.get().map(|length| {
                let thread = calls.threads[call.thread as usize].label();
                let (track, _) = tables
                    .tracks
                    .insert_full((Track::Thread(call.thread), thread));
                (track, call.cpu_begin - self.start, length)
            });
            let gpu = call.gpu.get().and_then(|length| {
                let queue = queues.get(usize::from(call.queue))?.to_string();
                let begin = place(call.queue, call.gpu_begin)?.abs_diff(gpu_start?);
                let (track, _) = tables.tracks.insert_full((Track::Queue(call.queue), queue));
                Some((track, begin, length))
            });
            let (label, _) = tables
                .labels
                .insert_full((name.to_owned(), color_of(name, call.color)));
            (label, call.parent as i32, cpu, gpu)
        };
        FrameData {
            number: self.number,
            times: self.times,
            left_out: self.left_out,
            idle,
            calls: calls.list.iter().map(call_data).collect(),
        }
    }
}

#[derive(Default, Serialize)]
pub struct TimelineData {
    labels: Vec<Label>,
    tracks: Vec<String>,
    /// In the order of their numbers.
    pub frames: Vec<FrameData>,
}

#[derive(Serialize)]
pub struct FrameData {
    number: u64,
    #[serde(flatten)]
    times: FrameTimes,
    left_out: usize,
    /// The label, the parent or -1, and the slices on the CPU and on the GPU.
    calls: Vec<(usize, i32, Option<Slice>, Option<Slice>)>,
    /// When no queue worked: the label of the cause, a start and a length.
    idle: Vec<(usize, u64, u64)>,
}

/// A name and a colour.
type Label = (String, [u8; 3]);
/// A track, a start and a length.
type Slice = (usize, u64, u64);

/// Tells apart the tracks of one frame that have the same name.
#[derive(PartialEq, Eq, Hash)]
enum Track {
    Thread(u32),
    Queue(u8),
}

/// What calls refer to by index, so that the page has it once.
#[derive(Default)]
struct Tables {
    labels: IndexSet<Label>,
    tracks: IndexSet<(Track, String)>,
}
