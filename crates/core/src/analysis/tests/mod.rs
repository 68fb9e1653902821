//! The collector, driven by records alone.

mod facts;
mod frames;
mod hitches;
mod overlap;
mod repeats;
mod statistics;
mod tree;
mod whole_run;

use std::sync::Arc;
use std::time::Duration;

use super::Collector;
use crate::model::*;
use crate::report::{Report, SectionReport, Summary};
use crate::settings::Settings;

const US: u64 = 1_000;
const MS: u64 = 1_000_000;

fn ns(nanos: u64) -> Duration {
    Duration::from_nanos(nanos)
}

/// A list of calls in the making. Each queue's sections follow one another on the GPU.
#[derive(Default)]
struct List {
    calls: Calls,
    parent: Option<u32>,
    queue: u8,
    cpu_now: u64,
    gpu_now: [i64; 3],
}

impl List {
    /// Records a section with `own` GPU time before its children, and gives its call.
    fn nest(&mut self, name: &str, own: u64, children: impl FnOnce(&mut Self)) -> &mut Call {
        let (index, queue) = (self.calls.list.len(), self.queue);
        let gpu_begin = *self.on_gpu();
        self.calls.list.push(Call {
            cpu_begin: self.cpu_now,
            cpu: Time::of(US),
            gpu_begin,
            gpu: Time::UNUSED,
            name_start: self.calls.names.len() as u32,
            name_len: name.len() as u16,
            parent: self.parent.unwrap_or(NO_PARENT),
            thread: 0,
            queue,
            kind: CallKind::Work,
            lost: None,
            partial: false,
            color: None,
        });
        self.calls.names.extend(name.bytes());
        *self.on_gpu() += own as i64;
        let outer = self.parent.replace(index as u32);
        children(self);
        (self.parent, self.queue) = (outer, queue);
        self.calls.list[index].gpu = Time::of((*self.on_gpu() - gpu_begin) as u64);
        &mut self.calls.list[index]
    }

    fn pass(&mut self, name: &str, gpu: u64) -> &mut Call {
        self.nest(name, gpu, |_| {})
    }

    fn cpu(&mut self, name: &str, time: u64) -> &mut Call {
        self.cpu_now += time;
        let call = self.pass(name, 0);
        (call.cpu_begin, call.cpu) = (call.cpu_begin - time, Time::of(time));
        (call.queue, call.gpu) = (CPU_ONLY, Time::UNUSED);
        call
    }

    fn wait(&mut self, time: u64) {
        self.cpu("fence", time).kind = CallKind::Wait;
    }

    fn on(&mut self, queue: u8) -> &mut Self {
        self.queue = queue;
        self
    }

    fn on_gpu(&mut self) -> &mut i64 {
        self.times();
        &mut self.gpu_now[usize::from(self.queue)]
    }

    fn times(&mut self) -> &mut QueueTimes {
        let (queue, queues) = (self.queue, &mut self.calls.queues);
        if queues.iter().all(|times| times.queue != queue) {
            queues.push(QueueTimes {
                queue,
                ..QueueTimes::default()
            });
        }
        queues
            .iter_mut()
            .find(|times| times.queue == queue)
            .unwrap()
    }

    /// Gives the latest call a fact.
    fn fact(&mut self, name: &str, count: Count) {
        let call = self.calls.list.len() as u32 - 1;
        assert!(self.calls.facts.add(call, name, count));
    }
}

struct Run {
    collector: Collector,
    /// Of the next frame.
    number: u64,
    now: u64,
}

impl Run {
    fn new() -> Self {
        Self::with(Settings::default())
    }

    fn with(settings: Settings) -> Self {
        let mut collector = Collector::new(&settings);
        let queues = ["main", "compute", "transfer"].map(Arc::from).into();
        collector.take_in(&mut Record::Setup(Arc::new(Setup {
            queues,
            ..Setup::default()
        })));
        Self {
            collector,
            number: 0,
            now: 0,
        }
    }

    /// Makes the next frame, and does not send it.
    fn record(&mut self, interval: u64, record: impl FnOnce(&mut List)) -> FrameRecord {
        let (start, number) = (self.now, self.number);
        let mut list = List {
            cpu_now: start,
            ..List::default()
        };
        record(&mut list);
        (self.now, self.number) = (start + interval, number + 1);
        FrameRecord {
            number,
            start: Some(start),
            begun: Some(start),
            end: self.now,
            calls: list.calls,
            ..FrameRecord::default()
        }
    }

    fn frame(&mut self, interval: u64, record: impl FnOnce(&mut List)) {
        let mut frame = self.record(interval, record);
        self.collector.take_in_frame(&mut frame);
    }

    fn single_shot(&mut self, record: impl FnOnce(&mut List)) {
        let mut list = List::default();
        record(&mut list);
        self.collector
            .take_in(&mut Record::SingleShot(Box::new(list.calls)));
    }

    fn report(&mut self) -> Report {
        let mut report = Report::default();
        self.collector.write_report(&mut report, self.now);
        report
    }

    fn run_report(&mut self) -> Report {
        let mut report = Report::default();
        self.collector.write_run_report(&mut report);
        report
    }

    fn summary(&mut self) -> Summary {
        let mut summary = Summary::default();
        self.collector.write_summary(&mut summary, self.now);
        summary
    }
}

fn names(sections: &[SectionReport]) -> Vec<&str> {
    sections.iter().map(|section| &*section.name).collect()
}

/// The words of the printed line that starts with `start`.
#[track_caller]
fn line(report: &Report, start: &str) -> String {
    let text = report.to_string();
    let line = text
        .lines()
        .find(|line| line.trim_start().starts_with(start));
    let line = line.unwrap_or_else(|| panic!("no {start} in\n{text}"));
    Vec::from_iter(line.split_whitespace()).join(" ")
}
