//! The times of all frames, in a bounded number of points.

use std::collections::BTreeMap;
use std::sync::Arc;

use ash_profiler_core::model::FrameRecord;
use serde::Serialize;

use super::survey::FrameTimes;

/// The most points of all series together. Past it, neighbours are merged.
const MOST_POINTS: usize = 50_000;

#[derive(Default)]
pub struct Graph {
    /// By their frames' numbers, shifted right by `merges`.
    points: BTreeMap<u64, Point>,
    merges: u32,
    frames: usize,
    last: u64,
    /// The length of the longest `Point::extremes`.
    series: usize,
}

struct Point {
    first: u64,
    /// The interval and the number of the slowest frame.
    slowest: (Option<u64>, u64),
    /// The lowest and highest interval, CPU work, recording time, and GPU time on each queue.
    extremes: Vec<Option<(u64, u64)>>,
}

impl Point {
    fn merge(&mut self, other: Self) {
        self.first = self.first.min(other.first);
        self.slowest = self.slowest.max(other.slowest);
        let length = self.extremes.len().max(other.extremes.len());
        self.extremes.resize(length, None);
        for (own, other) in self.extremes.iter_mut().zip(other.extremes) {
            let both = own.zip(other).map(|(a, b)| (a.0.min(b.0), a.1.max(b.1)));
            *own = both.or(*own).or(other);
        }
    }
}

impl Graph {
    pub fn add(&mut self, frame: &FrameRecord, times: FrameTimes) {
        let mut series = vec![times.interval, times.cpu_work, times.recording];
        for queue in &frame.calls.queues {
            let index = 3 + usize::from(queue.queue);
            series.resize(series.len().max(index + 1), None);
            series[index] = queue.span;
        }
        self.series = self.series.max(series.len());
        self.frames += 1;
        self.last = self.last.max(frame.number);
        self.insert(Point {
            first: frame.number,
            slowest: (times.interval, frame.number),
            extremes: series.into_iter().map(|time| time.zip(time)).collect(),
        });
        while self.points.len() * self.series > MOST_POINTS {
            self.merges += 1;
            for point in std::mem::take(&mut self.points).into_values() {
                self.insert(point);
            }
        }
    }

    fn insert(&mut self, point: Point) {
        let key = point.first >> self.merges;
        match self.points.get_mut(&key) {
            Some(neighbour) => neighbour.merge(point),
            None => _ = self.points.insert(key, point),
        }
    }

    /// `noun` is the name of the intervals' series. It gives `None` if no frame has a time.
    pub fn finish(&self, noun: &str, queues: &[Arc<str>]) -> Option<GraphData> {
        let added = queues
            .iter()
            .skip(1)
            .map(|name| (format!("GPU {name}"), "queue"));
        let main = if self.series > 4 { "GPU main" } else { "GPU" };
        let usual = [
            (noun, "frame"),
            ("CPU work", "cpu"),
            ("Command recording", "cpu"),
            (main, "gpu"),
        ];
        let names = usual
            .map(|(name, kind)| (name.to_owned(), kind))
            .into_iter()
            .chain(added);
        let mut series = Vec::new();
        for (index, (name, kind)) in names.enumerate() {
            let extremes = self
                .points
                .values()
                .map(|point| *point.extremes.get(index)?);
            let (low, high): (Vec<_>, Vec<_>) = extremes.map(Option::unzip).unzip();
            if high.iter().any(Option::is_some) {
                let low = (low != high).then_some(low);
                series.push(Series {
                    name,
                    kind,
                    low,
                    high,
                });
            }
        }
        // In the legend, the queues stand together.
        series.sort_by_key(|series| series.kind == "cpu");
        // The time of recording only stands in for the CPU's work.
        series.dedup_by(|one, other| one.kind == "cpu" && other.kind == "cpu");
        (!series.is_empty()).then(|| GraphData {
            frames: self.frames,
            frames_per_point: 1 << self.merges,
            first: self.points.values().next().map_or(0, |point| point.first),
            last: self.last,
            slowest: self.points.values().map(|point| point.slowest.1).collect(),
            series,
        })
    }
}

#[derive(Serialize)]
pub struct GraphData {
    pub frames: usize,
    frames_per_point: u64,
    first: u64,
    last: u64,
    /// For each point, the number of its slowest frame.
    slowest: Vec<u64>,
    series: Vec<Series>,
}

#[derive(Serialize)]
struct Series {
    name: String,
    kind: &'static str,
    /// `None` if it would repeat `high`.
    low: Option<Vec<Option<u64>>>,
    high: Vec<Option<u64>>,
}
