//! Finding the frames that took far longer than those before them.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::time::Duration;

use smallvec::SmallVec;

use super::causes::Causes;
use super::compiles::write_compiles;
use super::frame_times::{CPU_WORK, FrameTimes, INTERVAL, RECORDING, SPAN};
use super::history::History;
use super::overwrite::overwrite;
use super::series::Series;
use super::stats::median;
use super::threshold::{BASELINE_FRAMES, Threshold};
use crate::model::FrameRecord;
use crate::report::{Hitch, Side};
use crate::settings::Settings;

/// This many of the worst are kept, and as many of the latest.
const KEPT: usize = 5;
/// A program with this many frames in flight waits for a slow frame's GPU work that much later.
const ECHO_FRAMES: u64 = 4;

/// A frame that is measured on its own has no interval.
fn cpu_time_of(record: &FrameRecord) -> usize {
    if record.start.is_some() {
        INTERVAL
    } else {
        RECORDING
    }
}

/// One of a frame's times, beside those of the frames before.
#[derive(Clone, Copy)]
struct Rise {
    /// `None` for the CPU.
    queue: Option<u8>,
    time: u64,
    previous: u64,
    median: u64,
    /// The part of `time` that passes with a rhythm account for.
    expected: u64,
}

impl Rise {
    fn of(series: &Series, which: usize, queue: Option<u8>) -> Option<Self> {
        let mut times = series
            .newest_first()
            .map(|(_, sample)| sample.times[which].get());
        let time = times.next()??;
        let mut earlier: SmallVec<[u64; BASELINE_FRAMES]> =
            times.flatten().take(BASELINE_FRAMES).collect();
        Some(Self {
            queue,
            time,
            previous: *earlier
                .first()
                .filter(|_| earlier.len() >= BASELINE_FRAMES / 2)?,
            median: median(&mut earlier)?,
            expected: 0,
        })
    }

    fn passes(&self, threshold: Threshold) -> bool {
        threshold.is_passed(self.time.saturating_sub(self.expected), self.median)
    }

    fn excess(&self) -> u64 {
        self.time
            .saturating_sub(self.expected)
            .saturating_sub(self.median)
    }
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
    /// The arrivals at which a graph should show a hitch.
    marked: VecDeque<u64>,
    /// The time that slow GPU work may yet make the CPU wait, and the latest frame that added to it.
    not_waited_for: u64,
    slow_gpu_frame: u64,
    /// That frame was slow only by its rhythm.
    was_rhythm: bool,
}

impl Hitches {
    pub(super) fn new(settings: &Settings) -> Self {
        Self {
            threshold: Threshold::new(settings),
            kept: Vec::new(),
            marked: VecDeque::new(),
            not_waited_for: 0,
            slow_gpu_frame: 0,
            was_rhythm: false,
        }
    }

    /// `times` and `history` have just taken `record` in.
    pub(super) fn examine(&mut self, record: &FrameRecord, times: &FrameTimes, history: &History) {
        if record.number > self.slow_gpu_frame.saturating_add(ECHO_FRAMES) {
            self.not_waited_for = 0;
        }
        // Nearly all frames are plainly usual, and need no medians.
        let arrival = history.window.arrival;
        let may_be_slow = |series: &Series, which: usize| {
            series.arrival == arrival && self.threshold.may_be_passed(series, which)
        };
        let needs_a_look = self.not_waited_for > 0
            || may_be_slow(&times.frame, cpu_time_of(record))
            || times.queues.iter().any(|series| may_be_slow(series, SPAN));
        if needs_a_look && let Some(rise) = self.blame(record, times, history) {
            self.keep(rise, record, history);
        }
    }

    /// The rise to report. There is none for an interval that only waited for slow GPU work.
    fn blame(
        &mut self,
        record: &FrameRecord,
        times: &FrameTimes,
        history: &History,
    ) -> Option<Rise> {
        let cpu = Rise::of(&times.frame, cpu_time_of(record), None);
        let arrival = history.window.arrival;
        let used = (0..=u8::MAX)
            .zip(&times.queues)
            .filter(|(_, series)| series.arrival == arrival);
        let (mut gpu, mut delay) = (None::<Rise>, 0);
        for (queue, series) in used {
            if let Some(rise) =
                Rise::of(series, SPAN, Some(queue)).filter(|rise| rise.passes(self.threshold))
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
        let work = Rise::of(&times.frame, CPU_WORK, None).filter(|_| history.overlap.waited);
        let worked_more = work.is_some_and(|work| work.excess() > half);
        if self.was_rhythm && !worked_more {
            cpu.expected = owed;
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
        }
        Some(expecting(rise)).filter(|rise| rise.passes(threshold))
    }

    #[cold]
    fn keep(&mut self, rise: Rise, record: &FrameRecord, history: &History) {
        let (threshold, arrival) = (self.threshold, history.window.arrival);
        let continued = self.kept.pop_if(|kept| kept.until + 1 == arrival);
        if continued.is_none() || threshold.is_passed(rise.time, rise.previous) {
            self.marked
                .retain(|&marked| arrival - marked < history.window.length as u64);
            self.marked.push_back(arrival);
        }
        let frames = continued.as_ref().map_or(0, |kept| kept.hitch.frames) + 1;
        let worse_before = continued.filter(|kept| kept.rise.excess() >= rise.excess());
        let mut kept = worse_before.unwrap_or_else(|| {
            let mut hitch = Hitch {
                frame: record.number,
                side: if rise.queue.is_some() {
                    Side::Gpu
                } else {
                    Side::Cpu
                },
                time: Duration::from_nanos(rise.time),
                median: Duration::from_nanos(rise.median.saturating_add(rise.expected)),
                sections: Causes {
                    history,
                    queue: rise.queue,
                    threshold,
                }
                .explain(rise.excess()),
                ..Hitch::default()
            };
            write_compiles(&mut hitch.compiles, &record.compiles.largest);
            Kept {
                hitch,
                rise,
                arrival,
                until: arrival,
            }
        });
        (kept.until, kept.hitch.frames) = (arrival, frames);
        self.kept.push(kept);

        let least_of_worst = self.worst_first().get(KEPT - 1).map(|kept| kept.rank());
        let first_of_latest = self.kept[self.kept.len().saturating_sub(KEPT)].arrival;
        self.kept
            .retain(|kept| kept.arrival >= first_of_latest || Some(kept.rank()) <= least_of_worst);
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
