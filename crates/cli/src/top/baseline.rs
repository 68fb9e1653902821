//! Knowing a row again in a later report, and its change since a baseline.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::time::Duration;

use ash_profiler::{Report, SectionKind, SectionReport};

/// Stands for a row's path, from one report to the next.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key(u64);

impl Key {
    pub const ROOT: Self = Self(0);

    pub fn child(self, section: &SectionReport) -> Self {
        let path = (self, &section.name, section.queue, section.kind);
        Self(BuildHasherDefault::<DefaultHasher>::new().hash_one(path))
    }
}

/// A program without frames has only single-shots.
pub fn roots(report: &Report) -> &[SectionReport] {
    match report.frames {
        0 => &report.single_shots,
        _ => &report.sections,
    }
}

pub struct Baseline {
    pub interval: Option<Duration>,
    pub gpu: Option<Duration>,
    times: HashMap<Key, Duration>,
}

impl Baseline {
    pub fn of(report: &Report) -> Self {
        let mut baseline = Self {
            interval: report.frame.interval.map(|it| it.mean),
            gpu: gpu_time(report),
            times: HashMap::new(),
        };
        baseline.add(report, roots(report), Key::ROOT);
        baseline
    }

    /// Its time now over its time then, if it had one at both.
    pub fn ratio(&self, report: &Report, key: Key, section: &SectionReport) -> Option<f64> {
        ratio(time_of(report, section), self.times.get(&key).copied())
    }

    pub fn has(&self, key: Key) -> bool {
        self.times.contains_key(&key)
    }

    fn add(&mut self, report: &Report, siblings: &[SectionReport], parent: Key) {
        for section in siblings {
            let key = parent.child(section);
            self.times
                .extend(time_of(report, section).map(|time| (key, time)));
            self.add(report, &section.children, key);
        }
    }
}

pub fn ratio(now: Option<Duration>, then: Option<Duration>) -> Option<f64> {
    Some(now?.div_duration_f64(then?)).filter(|ratio| ratio.is_finite())
}

/// The mean for a frame.
pub fn gpu_time(report: &Report) -> Option<Duration> {
    Some(report.frame.gpu_all_queues.or(report.frame.gpu)?.mean)
}

/// The time that the table leads with. A section that has left the window has none.
fn time_of(report: &Report, section: &SectionReport) -> Option<Duration> {
    let mean = match section.kind {
        SectionKind::Gpu => section.gpu?.mean,
        _ => section.cpu?.mean,
    };
    let calls = if report.frame.has_steps() {
        section.calls.max(1.0)
    } else {
        1.0
    };
    (section.frequency > 0.0 || report.frames == 0).then(|| mean.div_f64(calls))
}
