//! A program and its GPU, with exact times.

use std::path::Path;
use std::sync::Arc;

use tempfile::{NamedTempFile, TempPath};

use super::*;
use crate::activity::{Scope, Step, Writer};
use crate::analysis::WarmUpFinder;
use crate::model::{CompileEnd, Setup};
use crate::recording::{LayerEncoder, Reading, RecordReader};

/// The tick at the CPU's time 0.
pub const GPU_ZERO: u64 = 1 << 40;
const MAIN_THREAD: u32 = 7;

pub struct Program {
    pub writer: Writer,
    encoder: LayerEncoder,
    pub now: u64,
    /// By queue: when its work so far ends, and the tick at time 0.
    pub queues: [(u64, u64); 2],
    /// These are for the next submit.
    pub queue: u32,
    pub semaphore_until: Option<u64>,
    pub submit_length: u64,
    pub hangs: bool,
    pub runs_twins: bool,
    running: Vec<(u64, u64, Vec<u64>)>,
    work: Vec<(u64, entries::Work)>,
}

impl Program {
    pub fn new() -> Self {
        Self::asked_for(None, None)
    }

    pub fn asked_for(frame_end: Option<FrameEnd>, frame_limit: Option<u64>) -> Self {
        let (mut writer, mut encoder) = (Writer::default(), LayerEncoder::new(&[]).unwrap());
        let setup = Setup {
            device: "Made-up GPU".into(),
            ..Setup::default()
        };
        encoder.add_record(&Record::Setup(setup.into())).unwrap();
        let frame_end = frame_end.map(|end| end.name().into());
        writer.push(
            0,
            What::Device(entries::Device {
                frame_end,
                frame_limit,
                ..Default::default()
            }),
        );
        writer.push(0, What::Period(1.0));
        writer.push(
            0,
            What::Thread(entries::Thread {
                id: MAIN_THREAD,
                name: "main".into(),
            }),
        );
        for name in ["graphics", "compute"] {
            let queue = entries::Queue {
                name: name.into(),
                has_graphics: name == "graphics",
                valid_bits: 64,
            };
            writer.push(0, What::Queue(queue));
        }
        Self {
            writer,
            encoder,
            now: MS,
            queues: [(0, GPU_ZERO); 2],
            queue: 0,
            semaphore_until: None,
            submit_length: 0,
            hangs: false,
            runs_twins: false,
            running: Vec::new(),
            work: Vec::new(),
        }
    }

    pub fn repeat(mut self, count: u64, mut frame: impl FnMut(&mut Self, u64)) -> Self {
        (0..count).for_each(|number| frame(&mut self, number));
        self
    }

    /// Submits one buffer. `{name` begins a label, `}` ends one, and `?` is work without a timestamp,
    /// perhaps with its cause. Any other word is a copy or a dispatch that takes `time`.
    pub fn submit(&mut self, words: &[&str], time: u64) -> &mut Self {
        let (queue, semaphore) = (std::mem::take(&mut self.queue), self.semaphore_until.take());
        let (busy_until, zero) = &mut self.queues[queue as usize];
        *busy_until = (*busy_until).max(self.now).max(semaphore.unwrap_or(0));
        let (writer, mut ticks) = (&mut self.writer, Vec::new());
        for &word in words {
            let name = writer.name(if word == "?" {
                "simultaneous_use"
            } else {
                word.trim_start_matches(['{', '?'])
            });
            let scope = if word.starts_with("copy") {
                Scope::Transfer
            } else {
                Scope::Shader
            };
            match word.chars().next() {
                Some('{') => writer.step(&Step::Begin(Scope::Label, name, None)),
                Some('}') => writer.step(&Step::End(Scope::Label)),
                Some('?') => writer.step(&Step::Gap(name)),
                _ => {
                    if ticks.is_empty() {
                        writer.step(&Step::Stamp);
                        ticks.push(*zero + *busy_until);
                    }
                    *busy_until += time;
                    ticks.push(*zero + *busy_until);
                    writer.step(&Step::Begin(scope, name, None));
                    if self.runs_twins {
                        writer.step(&Step::Twin {
                            kernel: 0,
                            counts: 0,
                        });
                    }
                    writer.step(&Step::Stamp);
                    writer.step(&Step::End(Scope::Shader));
                }
            }
        }
        if !ticks.is_empty() && !self.hangs {
            self.running
                .push((writer.next_submit(), *busy_until, ticks));
        }
        let batches = vec![entries::Batch {
            scripts: vec![writer.end_script().unwrap()],
            waits_for_semaphore: semaphore.is_some(),
        }];
        let length = std::mem::take(&mut self.submit_length);
        self.note(What::Submit(entries::Submit {
            queue,
            thread: MAIN_THREAD,
            length,
            batches,
        }));
        self.now += length;
        self
    }

    /// Waits until the GPU is done.
    pub fn wait(&mut self) -> &mut Self {
        let length = self.queues[0]
            .0
            .max(self.queues[1].0)
            .saturating_sub(self.now);
        self.block("wait for fence", length, true)
    }

    pub fn block(&mut self, name: &str, length: u64, saw_work_end: bool) -> &mut Self {
        let wait = entries::Wait {
            thread: MAIN_THREAD,
            name: self.writer.name(name),
            length,
            saw_work_end,
            gpu_had_work: saw_work_end && length > 0,
            gpu_was_done: true,
            is_on_helper: false,
            is_for_display: !saw_work_end,
        };
        self.note(What::Wait(wait)).sleep(length)
    }

    pub fn sleep(&mut self, time: u64) -> &mut Self {
        self.now += time;
        for (number, _, ticks) in self.running.extract_if(.., |it| it.1 <= self.now) {
            self.writer
                .results(self.now, number, Ok([ticks, Vec::new()]));
        }
        self
    }

    pub fn compute(&mut self, time: u64) -> &mut Self {
        let work = entries::Work {
            thread: MAIN_THREAD,
            age: 0,
            length: time,
            cpu: time,
        };
        self.work.push((self.now + time, work));
        self.sleep(time)
    }

    /// Waits for the GPU, and presents.
    pub fn show(&mut self, swapchain: u64) -> &mut Self {
        self.wait().note(What::Present(entries::Present {
            swapchains: vec![swapchain],
        }))
    }

    pub fn compile(&mut self, name: &str, time: u64) -> &mut Self {
        let (id, name, start) = (self.now, Arc::<str>::from(name), self.now);
        self.add_record(&Record::CompileStart {
            id,
            name: name.clone(),
            pipelines: 1,
            time: start,
        });
        self.compute(time);
        self.add_record(&Record::CompileEnd(Box::new(CompileEnd {
            id,
            name,
            thread: Default::default(),
            time: start..self.now,
            pipelines: 1,
            declined: 0,
            cache_hits: 0,
            cache_hit: None,
        })));
        self
    }

    pub fn acquire(&mut self) -> &mut Self {
        self.note(What::Acquire(()))
    }

    pub fn open_window(&mut self, id: u64, surface: u64, side: u32) -> &mut Self {
        self.note(What::Swapchain(entries::Swapchain {
            id,
            surface,
            width: side,
            height: side,
        }))
    }

    pub fn begin_label(&mut self, name: &str) -> &mut Self {
        self.writer.begin_label(self.now, 0, name, None);
        self
    }

    pub fn end_label(&mut self) -> &mut Self {
        self.note(What::LabelEnd(0))
    }

    pub fn note(&mut self, what: What) -> &mut Self {
        self.writer.push(self.now, what);
        self
    }

    pub fn add_record(&mut self, record: &Record) {
        self.encoder.add_activities(self.writer.take()).unwrap();
        self.encoder.add_record(record).unwrap();
    }

    /// The bytes of all that is new.
    pub fn take_bytes(&mut self, are_last: bool) -> Vec<u8> {
        let aged = |(end, work): (u64, entries::Work)| entries::Work {
            age: self.now - end,
            ..work
        };
        let list = self.work.drain(..).map(aged);
        let times = entries::ThreadTimes::of(list);
        self.note(What::ThreadTimes(times));
        self.encoder.add_activities(self.writer.take()).unwrap();
        self.encoder.take_bytes(are_last).unwrap()
    }

    pub fn save(mut self) -> TempPath {
        let end = self.queues[0].0.max(self.queues[1].0);
        self.sleep(end.saturating_sub(self.now));
        let path = NamedTempFile::new().unwrap().into_temp_path();
        std::fs::write(&path, self.take_bytes(true)).unwrap();
        path
    }

    pub fn read(self) -> Read {
        Read::of(&self.save(), None).unwrap()
    }
}

impl Read {
    pub fn of(path: &Path, frame_end: Option<FrameEnd>) -> std::io::Result<Self> {
        Self::with(
            path,
            Reading {
                frame_end,
                ..Reading::default()
            },
        )
    }

    pub fn with(path: &Path, reading: Reading) -> std::io::Result<Self> {
        let mut reader = RecordReader::open_for(path, reading)?;
        let (mut collector, mut frames, mut single_shots) = (reader.collector(), Vec::new(), 0);
        let mut finder = WarmUpFinder::default();
        while let Some(record) = reader.next_record()? {
            finder.take_in(record);
            collector.take_in(record);
            match record {
                Record::Frame(frame) => frames.push((**frame).clone()),
                Record::SingleShot(_) => single_shots += 1,
                _ => {}
            }
        }
        let mut report = Report::default();
        collector.write_run_report(&mut report);
        Ok(Self {
            frames,
            single_shots,
            warm_up: finder.finish(),
            end: collector.setup().frame_end,
            report,
        })
    }
}
