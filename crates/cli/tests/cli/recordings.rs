//! Recordings whose times are known. Times are in microseconds.

use std::sync::Arc;

use ash_profiler::{LossCause, RecordingSink};
use ash_profiler_core::model::{
    CPU_ONLY, Call, CallKind, Calls, Count, ExperimentSetup, FrameRecord, LossTotals, NO_PARENT,
    Placement, QueueTimes, Record, Schedule, Setup, ThreadInfo, Time,
};
use ash_profiler_core::settings::Settings;
use ash_profiler_core::sink::Feed;

use crate::support::Folder;

pub const DEVICE: &str = "Example GPU 9000";
/// How long a frame waits for the GPU to start on it.
pub const LATENCY: u64 = 500;

/// A frame's sections, one after another.
pub struct Passes {
    pub calls: Calls,
    start: u64,
    cpu: u64,
    gpu: u64,
    parent: u32,
}

impl Passes {
    /// A GPU section that takes `micros` after all that `inside` adds to it.
    pub fn around(&mut self, name: &str, micros: u64, inside: impl FnOnce(&mut Self)) {
        let (index, cpu, gpu) = (self.calls.list.len(), self.cpu, self.gpu);
        self.cpu(name, 10, CallKind::Work);
        let outer = std::mem::replace(&mut self.parent, index as u32);
        inside(self);
        (self.parent, self.gpu) = (outer, self.gpu + micros);
        let call = &mut self.calls.list[index];
        (call.queue, call.gpu_begin) = (0, 1000 * gpu as i64);
        call.gpu = Time::of(1000 * (self.gpu - gpu));
        call.cpu = Time::of(1000 * (self.cpu - cpu));
    }

    pub fn gpu(&mut self, name: &str, micros: u64) {
        self.around(name, micros, |_| {});
    }

    pub fn cpu(&mut self, name: &str, micros: u64, kind: CallKind) {
        self.calls.list.push(Call {
            cpu_begin: 1000 * (self.start + self.cpu),
            cpu: Time::of(1000 * micros),
            gpu_begin: 0,
            gpu: Time::UNUSED,
            name_start: self.calls.names.len() as u32,
            name_len: name.len() as u16,
            parent: self.parent,
            thread: 0,
            queue: CPU_ONLY,
            kind,
            lost: None,
            partial: false,
            color: None,
        });
        self.calls.names.extend(name.bytes());
        self.cpu += micros;
    }

    /// Gives the latest section a fact.
    pub fn fact(&mut self, name: &str, count: Count) {
        let call = self.calls.list.len() as u32 - 1;
        self.calls.facts.add(call, name, count);
    }

    /// The latest section runs there, and takes this long.
    pub fn move_to_second_queue(&mut self, micros: u64) {
        let call = self.calls.list.last_mut().unwrap();
        (call.queue, call.gpu) = (1, Time::of(1000 * micros));
        let times = self.calls.queues[0];
        self.calls.queues.push(QueueTimes { queue: 1, ..times });
    }

    /// As under the layer.
    pub fn forget_cpu_times(&mut self) {
        (self.calls.list.iter_mut()).for_each(|call| call.cpu = Time::UNUSED);
    }

    /// The frame's other calls were left out.
    pub fn overflow(&mut self) {
        self.calls.incomplete = true;
    }

    /// A GPU section whose timestamps never came.
    pub fn lost(&mut self, name: &str) {
        self.gpu(name, 0);
        let call = self.calls.list.last_mut().unwrap();
        (call.gpu, call.lost) = (Time::MISSING, Some(LossCause::NeverRan));
    }
}

pub struct Run<'a> {
    feed: Feed<'a>,
    frames: u64,
    pub now: u64,
}

impl Run<'_> {
    pub fn write(&mut self, record: Record) {
        self.feed.write(&record).unwrap();
    }

    /// The frame lasts as long as the busier side, and its last 100 µs on the GPU are in no section.
    pub fn frame(&mut self, fill: impl FnOnce(&mut Passes)) {
        self.frame_after(0, fill);
    }

    /// The same, with some time before its first section.
    pub fn frame_after(&mut self, micros: u64, fill: impl FnOnce(&mut Passes)) {
        self.now += micros;
        let Passes {
            mut calls,
            start,
            cpu,
            gpu,
            ..
        } = self.passes(fill);
        calls.queues[0].frame_begin = Some(0);
        calls.queues[0].frame_end = Some(1000 * (gpu + 100) as i64);
        self.now += cpu.max(gpu + 100);
        self.frames += 1;
        self.write(Record::Frame(Box::new(FrameRecord {
            number: self.frames - 1,
            start: Some(1000 * (start - micros)),
            begun: Some(1000 * (self.now - cpu)),
            end: 1000 * self.now,
            calls,
            ..FrameRecord::default()
        })));
    }

    /// A frame that never reaches the recording.
    pub fn drop_frame(&mut self) {
        self.frames += 1;
    }

    pub fn count_loss(&mut self, cause: LossCause) {
        let mut totals = LossTotals::default();
        totals.set(cause, 1);
        self.write(Record::Losses(totals.into()));
    }

    pub fn single_shot(&mut self, name: &str, micros: u64) {
        let passes = self.passes(|passes| passes.gpu(name, micros));
        self.write(Record::SingleShot(passes.calls.into()));
    }

    fn passes(&self, fill: impl FnOnce(&mut Passes)) -> Passes {
        let mut calls = Calls::default();
        let name = Some("render".into());
        calls.threads.push(ThreadInfo { id: 1, name });
        let origin = 1000 * (self.now + LATENCY) as i64;
        calls.queues.push(QueueTimes {
            placement: Placement {
                origin,
                ..Placement::default()
            },
            ..QueueTimes::default()
        });
        let mut passes = Passes {
            calls,
            start: self.now,
            cpu: 0,
            gpu: 0,
            parent: NO_PARENT,
        };
        fill(&mut passes);
        passes
    }
}

impl Folder {
    /// `label` is the device's name and the value of a tag.
    pub fn record(&self, label: &str, play: impl FnOnce(&mut Run<'_>)) -> String {
        let path = self.path("run.ashprof");
        let mut sink = RecordingSink::create(&path).unwrap().tag("machine", label);
        let feed = Feed::start(&mut sink, &Settings::default()).unwrap();
        let mut run = Run {
            feed,
            frames: 0,
            now: 0,
        };
        run.write(Record::Setup(Arc::new(Setup {
            device: label.to_owned(),
            queues: vec!["main".into()],
            ..Setup::default()
        })));
        play(&mut run);
        run.feed.finish().unwrap();
        path
    }

    /// 100 frames of an experiment in which the second variant takes 3% less than the first.
    pub fn experiment(&self, variants: [&str; 2]) -> String {
        self.record(DEVICE, |run| {
            run.write(Record::Experiment(Arc::new(ExperimentSetup {
                id: 0,
                name: "blur".to_owned(),
                variants: variants.map(str::to_owned).into(),
                margin: 0.01,
            })));
            for uses in 0..100 {
                let trial = Schedule::new(2, 1).trial(0, uses);
                run.frame(|frame| {
                    frame.gpu("blur", [1000, 970][usize::from(trial.variant)]);
                    frame.calls.trials.push((0, trial));
                });
            }
        })
    }

    /// 300 frames. "main view" takes 30 ms in the first ten, 60 ms in frame 150, and else 8 ms.
    /// "post" takes 3 ms in every fourth frame, and else 1 ms.
    pub fn game(&self) -> String {
        self.record(DEVICE, |run| {
            run.single_shot("upload", 5000);
            for number in 0..300 {
                let main_view = match number {
                    0..10 => 30_000,
                    150 => 60_000,
                    _ => 8000,
                };
                run.frame(|frame| {
                    frame.cpu("update", 900, CallKind::Work);
                    frame.around("scene", 0, |scene| {
                        scene.gpu("shadows", 2000);
                        scene.gpu("main view", main_view);
                    });
                    frame.gpu("post", if number % 4 == 3 { 3000 } else { 1000 });
                });
            }
            let mut losses = LossTotals::default();
            losses.set(LossCause::LeftOpen, 2);
            run.write(Record::Losses(losses.into()));
        })
    }
}
