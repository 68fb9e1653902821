//! Finding the frames that took far longer than those before them.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::time::Duration;

use smallvec::SmallVec;

use super::blame::{cause_of, more_work, rare_gpu_work};
use super::causes::Causes;
use super::compiles::write_compiles;
use super::frame_times::{FrameTimes, GPU_WORK, INTERVAL, RECORDING, SPAN};
use super::history::History;
use super::overwrite::overwrite;
use super::pacing::pacing_of;
use super::rise::Rise;
use super::series::Series;
use super::threshold::{BASELINE_FRAMES, Threshold};
use crate::model::{FrameRecord, nanos};
use crate::report::{Hitch, HitchCause, Pacing};
use crate::settings::Settings;

/// This many of the worst are kept, and as many of the latest.
const KEPT: usize = 5;
/// A program with this many frames in flight waits for a slow frame's GPU work that much later.
const ECHO_FRAMES: u64 = 4;
/// A frame's allocations stand out if they are four times those of the frame before, and four times this.
const LITTLE_MEMORY: u64 = 256 << 10;
const STEADY_BEATS: u64 = 6;

/// A frame that is measured on its own has no interval.
fn cpu_time_of(record: &FrameRecord) -> usize {
    if record.start.is_some() {
        INTERVAL
    } else {
        RECORDING
    }
}

/// A span that grew between command buffers may have waited for the CPU.
fn is_known_work(rise: Rise, series: &Series, record: &FrameRecord) -> bool {
    let times = rise.queue.and_then(|queue| record.calls.queue_times(queue));
    times.is_none_or(|times| times.unknown == 0)
        || Rise::of(series, GPU_WORK, rise.queue)
            .is_none_or(|work| work.excess() >= rise.excess() / 2)
}

/// Slow frames in a row.
struct Kept {
    /// Of the slowest of them.
    hitch: Hitch,
    rise: Rise,
    arrival: u64,
    /// The arrival of the last of them.
    until: u64,
}

pub(super) struct Hitches {
    threshold: Threshold,
    /// Oldest first.
    kept: Vec<Kept>,
    /// All so far, kept or not.
    pub count: u64,
    /// The arrivals at which a graph should show a hitch.
    marked: VecDeque<u64>,
    /// The time that slow GPU work may yet make the CPU wait, and the latest frame that added to it.
    not_waited_for: u64,
    slow_gpu_frame: u64,
    /// That frame was slow only by its rhythm.
    was_rhythm: bool,
    /// The latest frame that was timed, and what the layer's timestamps added to it. It matters
    /// only beside frames that `--every` has left without them.
    timestamps: (u64, u64),
    has_skipped: bool,
    /// The bytes that the frame before the newest allocated, and the newest.
    allocated: [u64; 2],
    /// The latest that was seen, and the arrival at which it last was.
    pacing: Option<(Pacing, u64)>,
    beats_in_a_row: u64,
    /// The same, of pacing that has gone on for too long to be chance.
    pub steady_pacing: Option<(Pacing, u64)>,
}

impl Hitches {
    pub(super) fn new(settings: &Settings) -> Self {
        Self {
            threshold: Threshold::new(settings),
            kept: Vec::new(),
            count: 0,
            marked: VecDeque::new(),
            not_waited_for: 0,
            slow_gpu_frame: 0,
            was_rhythm: false,
            timestamps: (0, 0),
            has_skipped: false,
            allocated: [0; 2],
            pacing: None,
            beats_in_a_row: 0,
            steady_pacing: None,
        }
    }

    /// `times` and `history` have just taken `record` in.
    pub(super) fn examine(&mut self, record: &FrameRecord, times: &FrameTimes, history: &History) {
        if record.number > self.slow_gpu_frame.saturating_add(ECHO_FRAMES) {
            self.not_waited_for = 0;
        }
        if let Some(usage) = &record.usage {
            self.allocated = [self.allocated[1], usage.allocations.bytes];
            self.has_skipped |= usage.is_skipped;
            if usage.timestamps > 0 && self.has_skipped {
                self.timestamps = (record.number, usage.timestamps);
            }
        }
        // Nearly all frames are plainly usual, and need no medians.
        let arrival = history.window.arrival;
        let may_be_slow = |series: &Series, which: usize| {
            series.arrival == arrival && self.threshold.may_be_passed(series, which)
        };
        let needs_a_look = self.not_waited_for > 0
            || may_be_slow(&times.frame, cpu_time_of(record))
            || times.queues.iter().any(|series| may_be_slow(series, SPAN));
        if needs_a_look
            && let Some(rise) = self.blame(record, times, history)
            && let Some(rise) = self.beyond_pacing(rise, record, times)
        {
            self.keep(rise, record, times, history);
        }
    }

    /// Takes out what uneven pacing accounts for, and gives what is still a hitch.
    fn beyond_pacing(
        &mut self,
        rise: Rise,
        record: &FrameRecord,
        times: &FrameTimes,
    ) -> Option<Rise> {
        let (series, which) = match rise.queue {
            Some(queue) => (&times.queues[usize::from(queue)], SPAN),
            None => (&times.frame, cpu_time_of(record)),
        };
        // A rhythm that is put down to its passes is known more exactly.
        if record.compiles.busy >= rise.excess() / 2 || rise.expected > 0 {
            return Some(rise);
        }
        let now = series.arrival;
        if let Some(pacing) = pacing_of(series, which, rise) {
            let before = self.pacing.replace((pacing, now));
            let goes_on = before.is_some_and(|(_, seen)| now - seen <= 2 * pacing.period);
            self.beats_in_a_row = if goes_on { self.beats_in_a_row + 1 } else { 1 };
            if self.beats_in_a_row >= STEADY_BEATS {
                self.steady_pacing = self.pacing;
            }
        }
        let is_recent = |arrival: u64| now - arrival <= BASELINE_FRAMES as u64;
        let Some((pacing, _)) = self
            .pacing
            .filter(|&(it, seen)| it.side == rise.side() && is_recent(seen))
        else {
            return Some(rise);
        };
        let (threshold, long) = (self.threshold, nanos(pacing.long));
        // It takes a few beats to see a rhythm, so the first of them have passed for hitches.
        let was_beat = |kept: &mut Kept| {
            is_recent(kept.arrival)
                && kept.rise.queue == rise.queue
                && kept.hitch.cause != HitchCause::Compiles
                && !threshold.is_passed(kept.rise.time, long)
        };
        for withdrawn in self.kept.extract_if(.., was_beat) {
            self.marked.retain(|&arrival| arrival != withdrawn.arrival);
            self.count -= 1;
        }
        let expected = long.saturating_sub(rise.median);
        threshold
            .is_passed(rise.time, long)
            .then_some(Rise { expected, ..rise })
    }

    /// The rise to report. There is none for an interval that only waited for slow GPU work.
    fn blame(
        &mut self,
        record: &FrameRecord,
        times: &FrameTimes,
        history: &History,
    ) -> Option<Rise> {
        let (timed, ours) = self.timestamps;
        // Their cost is known only roughly.
        let expected = ours.saturating_mul(2 * u64::from(record.number <= timed + ECHO_FRAMES));
        let cpu = Rise::of(&times.frame, cpu_time_of(record), None);
        let cpu = cpu.map(|rise| Rise { expected, ..rise });
        let arrival = history.window.arrival;
        let used = (0..=u8::MAX)
            .zip(&times.queues)
            .filter(|(_, series)| series.arrival == arrival);
        let (mut gpu, mut delay) = (None::<Rise>, 0);
        for (queue, series) in used {
            if let Some(rise) =
                Rise::of(series, SPAN, Some(queue)).filter(|rise| rise.passes(self.threshold))
                && is_known_work(rise, series, record)
            {
                let room = rise.median.max(cpu.map_or(0, |cpu| cpu.median));
                delay = delay.max(rise.time.saturating_sub(room));
                self.slow_gpu_frame = record.number;
                gpu = gpu
                    .into_iter()
                    .chain(self.beyond_rhythm(rise, history))
                    .max_by_key(Rise::excess);
                self.was_rhythm = gpu.is_none();
            }
        }
        let owed = self.not_waited_for.saturating_add(delay);
        self.not_waited_for = owed.saturating_sub(cpu.map_or(0, |cpu| cpu.excess()));

        let Some(mut cpu) = cpu.filter(|cpu| cpu.passes(self.threshold)) else {
            return gpu;
        };
        let half = cpu.excess() / 2;
        if record.compiles.busy >= half {
            return Some(cpu);
        }
        let worked_more = more_work(times).is_some_and(|more| more > half);
        if self.was_rhythm && !worked_more {
            cpu.expected = cpu.expected.saturating_add(owed);
        } else if owed >= half && !worked_more {
            return gpu;
        }
        self.beyond_rhythm(cpu, history).or(gpu)
    }

    /// Takes out what passes that run every Nth frame account for, and gives what is still a hitch.
    fn beyond_rhythm(&mut self, rise: Rise, history: &History) -> Option<Rise> {
        let (threshold, queue) = (self.threshold, rise.queue);
        let rhythm = Causes {
            history,
            queue,
            threshold,
        }
        .rhythm();
        let expecting = |rise: Rise| Rise {
            expected: rise.expected.saturating_add(rhythm.time),
            ..rise
        };
        // It takes three runs to see a rhythm, so the first two may have passed for hitches.
        let was_rhythm = |kept: &mut Kept| {
            rhythm.earlier.contains(&kept.arrival)
                && kept.rise.queue == queue
                && kept.rise.expected == 0
                && !expecting(kept.rise).passes(threshold)
        };
        for withdrawn in self.kept.extract_if(.., was_rhythm) {
            self.marked.retain(|&arrival| arrival != withdrawn.arrival);
            self.count -= 1;
        }
        Some(expecting(rise)).filter(|rise| rise.passes(threshold))
    }

    #[cold]
    fn keep(&mut self, rise: Rise, record: &FrameRecord, times: &FrameTimes, history: &History) {
        let (threshold, arrival) = (self.threshold, history.window.arrival);
        let (rise, hitch) = self.describe(rise, record, times, history);
        let continued = self.kept.pop_if(|kept| kept.until + 1 == arrival);
        if continued.is_none() || threshold.is_passed(rise.time, rise.previous) {
            self.marked
                .retain(|&marked| arrival - marked < history.window.length as u64);
            self.marked.push_back(arrival);
        }
        self.count += u64::from(continued.is_none());
        let frames = continued.as_ref().map_or(0, |kept| kept.hitch.frames) + 1;
        // A wait beside slow work on the GPU is for that work.
        let weight = |rise: Rise, cause| rise.excess() / (1 + u64::from(cause == HitchCause::Wait));
        let is_worse =
            |kept: &Kept| weight(kept.rise, kept.hitch.cause) >= weight(rise, hitch.cause);
        let mut kept = continued.filter(is_worse).unwrap_or(Kept {
            hitch,
            rise,
            arrival,
            until: arrival,
        });
        (kept.until, kept.hitch.frames) = (arrival, frames);
        self.kept.push(kept);

        let least_of_worst = self.worst_first().get(KEPT - 1).map(|kept| kept.rank());
        let first_of_latest = self.kept[self.kept.len().saturating_sub(KEPT)].arrival;
        self.kept
            .retain(|kept| kept.arrival >= first_of_latest || Some(kept.rank()) <= least_of_worst);
    }

    /// Also gives the rise that it tells of, which may be another.
    fn describe(
        &self,
        rise: Rise,
        record: &FrameRecord,
        times: &FrameTimes,
        history: &History,
    ) -> (Rise, Hitch) {
        let (threshold, queue) = (self.threshold, rise.queue);
        let sections = Causes {
            history,
            queue,
            threshold,
        }
        .explain(rise.excess());
        let cause = cause_of(rise, record, more_work(times), &sections);
        if cause == HitchCause::Wait
            && let Some(gpu) = rare_gpu_work(times).filter(|gpu| gpu.excess() > rise.excess() / 2)
            // Under `--every` it is the times that are rare, and not the work.
            && (gpu.median > 0 || !self.has_skipped)
        {
            return self.describe(gpu, record, times, history);
        }
        let usage = record.usage.as_ref();
        let idle = usage.and_then(|it| Some(it.gpu_idle?.into_iter().fold(0, u64::saturating_add)));
        let mut hitch = Hitch {
            frame: record.number,
            side: rise.side(),
            cause,
            time: Duration::from_nanos(rise.time),
            median: Duration::from_nanos(rise.median.saturating_add(rise.expected)),
            sections,
            gpu_idle: idle.map(Duration::from_nanos),
            cpu_work: usage.and_then(|it| it.cpu_work()).map(Duration::from_nanos),
            allocations: usage.map(|it| it.allocations).filter(|it| {
                nanos(it.time) > rise.excess() / 10
                    || it.bytes / 4 > self.allocated[0].max(LITTLE_MEMORY)
            }),
            ..Hitch::default()
        };
        write_compiles(&mut hitch.compiles, &record.compiles.largest);
        (rise, hitch)
    }

    fn worst_first(&self) -> SmallVec<[&Kept; 16]> {
        let mut all: SmallVec<[_; 16]> = self.kept.iter().collect();
        all.sort_unstable_by_key(|kept| kept.rank());
        all
    }

    pub(super) fn is_marked(&self, arrival: u64) -> bool {
        self.marked.binary_search(&arrival).is_ok()
    }

    pub(super) fn write(&self, out: &mut Vec<Hitch>) {
        overwrite(out, self.worst_first(), |out, kept| {
            if *out != kept.hitch {
                *out = kept.hitch.clone();
            }
        });
    }
}

impl Kept {
    /// Less is worse.
    fn rank(&self) -> (Reverse<u64>, u64) {
        (Reverse(self.rise.excess()), self.arrival)
    }
}
