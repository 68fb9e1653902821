//! The worker's own thread. It writes messages and results to the recording as they come.
//!
//! It calls no Vulkan function, as the program may have unloaded them.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::mpsc::Receiver;
use std::time::Duration;

use ash::vk;
use ash_profiler_core::activity::entries::{self, What};
use ash_profiler_core::activity::{Decoder, Requests, Writer};
use ash_profiler_core::framing::Survey;
use ash_profiler_core::model::{CompileEnd, LossCause, Record, Setup, ThreadInfo};
use ash_profiler_core::recording::LayerEncoder;

use super::demand::Demand;
use super::file::RecordingFile;
use super::message::{Compile, Message, Submit};
use super::scripts::{sort_results, write_steps};
use super::shared::{MAX_BACKLOG, Shared};
use crate::process::lock;
use crate::submit::{Probe, QueueInfo, Readback};

/// It looks for work this often, because waking it would cost the program a system call.
const POLL_INTERVAL: Duration = Duration::from_millis(10);
/// A crash loses at most about this much. Early in a run it writes more often.
const WRITE_INTERVAL: u64 = 100_000_000;
/// Times on the CPU are kept to this many nanoseconds. Those on the GPU are exact.
const TIME_UNIT: u32 = 100;

pub struct Scribe<'a> {
    shared: &'a Shared,
    file: RecordingFile,
    writer: Writer,
    encoder: LayerEncoder,
    queues: Vec<Arc<QueueInfo>>,
    /// The submits whose results have not arrived, each with its number.
    running: Vec<(u64, Submit)>,
    probe: Option<Readback>,
    loss_changes: u64,
    /// As they were last written.
    largest: entries::Resources,
    /// It counts the frames, if the user has set a limit or `--every`.
    survey: Option<(Decoder, Survey)>,
}

impl<'a> Scribe<'a> {
    pub fn new(shared: &'a Shared) -> io::Result<Self> {
        let (about, options) = (&shared.about, &shared.about.options);
        let mut scribe = Self {
            shared,
            file: RecordingFile::create(options.folder())?,
            writer: Writer::default(),
            encoder: LayerEncoder::new(&options.tags)?,
            queues: Vec::new(),
            running: Vec::new(),
            probe: None,
            loss_changes: 0,
            largest: Default::default(),
            survey: options
                .frames
                .or(options.sampled())
                .map(|_| Default::default()),
        };
        scribe.add_record(&Record::Setup(Arc::new(Setup {
            device: about.quirks.device.clone(),
            driver: about.quirks.driver.clone(),
            notes: about.quirks.notes.clone(),
            ..Setup::default()
        })))?;
        let device = entries::Device {
            period_varies: about.quirks.period_varies,
            can_present: about.can_present,
            frame_end: options.frame_end.map(|end| end.name().into()),
            frame_limit: options.frames,
            every: options.sampled(),
            engine: about.engine.clone(),
            time_unit: TIME_UNIT,
            heaps: about.heaps.clone(),
            counts: about.counts,
            peaks: options.peaks_of(&about.quirks.device),
        };
        scribe.writer.push(0, What::Device(device));
        scribe.writer.push(0, What::Period(about.period));
        Ok(scribe)
    }

    /// Gives whether the program should now end, as all that was asked for is recorded.
    pub fn serve(mut self, messages: &Receiver<Message>, requests: Requests) -> io::Result<bool> {
        let shared = self.shared;
        let (started, mut write_due) = (shared.now(), 0);
        let (mut held, mut has_enough) = (None, false);
        let mut demand = Demand::new(shared, requests, &mut self.writer);
        loop {
            let requests = (!has_enough).then(|| demand.update(&mut self.writer));
            let (must_finish, mut answers) = (shared.must_finish.load(SeqCst), Vec::new());
            let (turn_ends, mut is_behind) = (shared.now() + WRITE_INTERVAL, false);
            while let Some(message) = held.take().or_else(|| messages.try_recv().ok()) {
                let now = shared.now();
                is_behind = now > turn_ends;
                let can_wait = !shared.is_urgent.load(SeqCst) && message.waits_for_a_name(now);
                if !must_finish && (is_behind || can_wait) {
                    held = Some(message);
                    break;
                }
                shared.backlog.fetch_sub(message.weight(), SeqCst);
                match message {
                    Message::Flush(answer) => answers.push(answer),
                    message => self.take_in(message)?,
                }
            }
            demand.obey(requests.unwrap_or_default(), &mut self.writer);
            self.take_results();
            has_enough |= !is_behind && demand.end_if_due(&mut self.writer);
            self.encode()?;

            has_enough |= self
                .survey
                .take_if(|(_, survey)| survey.has_enough())
                .is_some();
            if has_enough {
                shared.is_closed.store(true, SeqCst);
            }
            let ends_program = has_enough && !must_finish && self.running.is_empty();
            if ends_program {
                self.writer.push(shared.now(), What::Enough(()));
            }
            let (is_last, now) = (must_finish || ends_program, shared.now());
            if is_last || now >= write_due || !answers.is_empty() {
                self.write(is_last)?;
                write_due = now + WRITE_INTERVAL.min((now - started) / 4);
                answers.iter().for_each(|answer| _ = answer.send(()));
            }
            if is_last {
                return Ok(ends_program);
            }
            if !is_behind {
                std::thread::park_timeout(POLL_INTERVAL);
            }
        }
    }

    fn take_in(&mut self, message: Message) -> io::Result<()> {
        match message {
            Message::Plain(time, what) => self.writer.push(time, what),
            Message::Submit {
                submit,
                time,
                thread,
            } => return self.add_submit(submit, time.start, time.end - time.start, thread),
            Message::Wait(time, name, wait) => {
                let name = self.writer.name(name);
                self.writer
                    .push(time, What::Wait(entries::Wait { name, ..wait }));
            }
            Message::LabelBegin(time, queue, name, color) => {
                let queue = self.number_of(&queue, time);
                (self.writer).begin_label(time, queue, self.shared.shortened(&name), color);
            }
            Message::LabelEnd(time, queue) => {
                let queue = self.number_of(&queue, time);
                self.writer.push(time, What::LabelEnd(queue));
            }
            Message::CompileStart(compile) => self.add_record(&Record::CompileStart {
                id: compile.id,
                name: self.name_of(&compile),
                pipelines: compile.programs.len() as u64,
                time: compile.start,
            })?,
            Message::CompileEnd {
                compile,
                time,
                thread,
                declined,
            } => self.add_record(&Record::CompileEnd(Box::new(CompileEnd {
                id: compile.id,
                name: self.name_of(&compile),
                thread: ThreadInfo {
                    id: thread,
                    name: None,
                },
                time: compile.start..time.max(compile.start),
                pipelines: compile.programs.len() as u64,
                declined,
                cache_hits: 0,
                cache_hit: None,
            })))?,
            Message::Probe(results) => self.probe = Some(results),
            Message::Flush(_) => {}
        }
        Ok(())
    }

    fn add_submit(
        &mut self,
        submit: Submit,
        time: u64,
        length: u64,
        thread: u32,
    ) -> io::Result<()> {
        // An event takes up to three steps.
        if 3 * submit.weight() > Writer::MAX_SUBMIT_STEPS {
            self.shared.losses.count(LossCause::RecordingLimit);
            self.writer.push(time, What::LeftOut(()));
            return Ok(());
        }
        let (queue, mut scripts) = (self.number_of(&submit.queue, time), submit.scripts.iter());
        let mut sites = submit.sites.iter();
        let mut batch = |&(count, waits_for_semaphore): &(usize, bool)| {
            let scripts = scripts.by_ref().take(count).map(|script| {
                write_steps(script, &mut sites, &mut self.writer, self.shared);
                self.writer.end_script()
            });
            let scripts = scripts.collect::<io::Result<_>>()?;
            Ok(entries::Batch {
                scripts,
                waits_for_semaphore,
            })
        };
        let batches = submit
            .batches
            .iter()
            .map(&mut batch)
            .collect::<io::Result<_>>()?;
        let number = self.writer.next_submit();
        self.writer.push(
            time,
            What::Submit(entries::Submit {
                queue,
                thread,
                length,
                batches,
            }),
        );
        match submit.results {
            Ok(None) => {}
            Err(cause) => self.writer.results(time + length, number, Err(cause)),
            Ok(Some(_)) => {
                self.shared.backlog.fetch_add(submit.weight(), SeqCst);
                self.running.push((number, submit));
            }
        }
        Ok(())
    }

    fn take_results(&mut self) {
        let shared = self.shared;
        if let Some(cost) = self.probe.as_ref().and_then(Probe::cost) {
            self.probe = None;
            self.writer.push(shared.now(), What::TimestampCost(cost));
        }
        let newest = self.running.last().map(|&(number, _)| number);
        self.running.retain(|(number, submit)| {
            let words = submit
                .results
                .as_ref()
                .ok()
                .and_then(|it| it.as_ref()?.words());
            // A queue that stalls for long must not keep the others from being timed.
            let gives_up =
                shared.backlog.load(SeqCst) > MAX_BACKLOG / 4 * 3 && Some(*number) != newest;
            if words.is_none() && !gives_up {
                return true;
            }
            let sorted = |words| {
                let (mut sorted, mut sites) = (Default::default(), submit.sites.iter());
                submit.scripts.iter().fold(words, |rest, it| {
                    sort_results(it, &mut sites, rest, &mut sorted)
                });
                sorted
            };
            self.writer.results(
                shared.now(),
                *number,
                words.map(sorted).ok_or(LossCause::Unfinished),
            );
            shared.backlog.fetch_sub(submit.weight(), SeqCst);
            false
        });
    }

    fn write(&mut self, is_last: bool) -> io::Result<()> {
        let (time, names, times) = self.shared.threads.round(|| self.shared.now());
        names
            .into_iter()
            .for_each(|name| self.writer.push(time, What::Thread(name)));
        // A reader holds frames back until it has their threads' times, so these come first.
        self.add_memory(time);
        self.writer.push(time, What::ThreadTimes(times));
        self.encode()?;
        let changes = self.shared.losses.changes();
        if std::mem::replace(&mut self.loss_changes, changes) != changes {
            self.add_record(&Record::Losses(Box::new(self.shared.losses.totals())))?;
        }
        self.file.append(&self.encoder.take_bytes(is_last)?)
    }

    fn add_memory(&mut self, now: u64) {
        let changes = lock(&self.shared.heaps).take_changes();
        for (time, change) in changes {
            self.writer.push(time, What::Memory(change));
        }
        let largest = lock(&self.shared.largest).entry();
        if largest != self.largest {
            self.largest.clone_from(&largest);
            self.writer.push(now, What::Resources(largest));
        }
    }

    fn add_record(&mut self, record: &Record) -> io::Result<()> {
        self.encode()?;
        self.encoder.add_record(record)
    }

    fn encode(&mut self) -> io::Result<()> {
        let activities = self.writer.take();
        if let Some((decoder, survey)) = &mut self.survey {
            for activity in activities.iter().cloned() {
                if let Some((time, event)) = decoder.decode(activity).map_err(io::Error::other)? {
                    survey.take_in(time, &event);
                }
            }
            (self.shared.signs_in_a_frame).store(survey.signs_in_a_frame(), Relaxed);
        }
        self.encoder.add_activities(activities)
    }

    fn name_of(&self, compile: &Compile) -> Arc<str> {
        self.shared.shortened(&compile.name()).into()
    }

    /// Queues are declared as they come into use.
    fn number_of(&mut self, info: &Arc<QueueInfo>, time: u64) -> u32 {
        let known = self.queues.iter().position(|it| Arc::ptr_eq(it, info));
        known.unwrap_or_else(|| {
            self.queues.push(info.clone());
            let queue = entries::Queue {
                name: queue_name(info),
                has_graphics: info.family.flags.contains(vk::QueueFlags::GRAPHICS),
                valid_bits: info.family.valid_bits,
            };
            self.writer.push(time, What::Queue(queue));
            self.queues.len() - 1
        }) as u32
    }
}

/// Its debug name, else what it can do, with its family and index unless both are 0.
fn queue_name(info: &QueueInfo) -> String {
    use vk::QueueFlags as Flags;
    let kinds = [
        (Flags::GRAPHICS, "graphics"),
        (Flags::COMPUTE, "compute"),
        (Flags::VIDEO_DECODE_KHR | Flags::VIDEO_ENCODE_KHR, "video"),
    ];
    let kind = kinds
        .iter()
        .find(|(flags, _)| info.family.flags.intersects(*flags));
    let kind = kind.map_or("transfer", |(_, kind)| kind);
    match (
        info.object.name().filter(|name| name.len() <= 256),
        info.family_index,
        info.index,
    ) {
        (Some(name), ..) => name.to_string(),
        (None, 0, 0) => kind.into(),
        (None, family, index) => format!("{kind} {family}.{index}"),
    }
}
