//! Finding the frames in what a program does, and sending them on as records.

use std::mem::{swap, take};
use std::sync::Arc;

use ash::vk;
use ash_profiler_core::clock::Stream;
use ash_profiler_core::model::{
    CPU_ONLY, Call, CallKind, CompileEnd, FrameRecord, LossCause, NO_PARENT, Record, Setup, Time,
};

use super::Shared;
use super::draft::Draft;
use super::message::{Compile, Message, Submit, Wait};
use super::output::Output;
use super::times::{Times, sum_counts};
use super::tree::Track;
use crate::capture::Scope;
use crate::options::FrameEnd;
use crate::submit::QueueInfo;

/// How long a program with a swapchain may load before its submits count towards a frame limit.
const LOADING_TIME: u64 = 60_000_000_000;

struct Queue {
    info: Arc<QueueInfo>,
    track: Track,
    times: Times,
}

pub struct Frames {
    shared: Arc<Shared>,
    output: Output,
    setup: Setup,
    queues: Vec<Queue>,
    draft: Draft,
    waits: Vec<Wait>,
    has_work: bool,
    rule: FrameEnd,
    /// The rule's sign has been seen, so loading is over.
    running: bool,
    swapchain_created: Option<u64>,
    frame: Box<FrameRecord>,
    previous_end: Option<u64>,
}

impl Frames {
    pub fn new(shared: &Arc<Shared>, output: Output) -> Self {
        let quirks = &shared.about.quirks;
        let rule = shared.about.options.frame_end.unwrap_or(FrameEnd::Submit);
        Self {
            shared: shared.clone(),
            output,
            setup: Setup {
                device: quirks.device.clone(),
                driver: quirks.driver.clone(),
                notes: quirks.notes.clone(),
                queues: Vec::from_iter(shared.about.can_present.then(|| "graphics".into())),
            },
            queues: Vec::new(),
            draft: Draft::new(shared),
            waits: Vec::new(),
            has_work: false,
            rule,
            running: rule == FrameEnd::Submit,
            swapchain_created: None,
            frame: Box::default(),
            previous_end: None,
        }
    }

    pub fn take_in(&mut self, message: Message) {
        match message {
            Message::Submit(submit, time, thread) => {
                self.draft.set_source(time.start, thread);
                self.play(&submit, time.start);
                if self.rule == FrameEnd::Submit {
                    self.end_frame(time.end);
                } else if !self.running {
                    self.end_single_shot();
                }
            }
            Message::Wait(wait)
                if self.waits.len() < self.shared.settings.max_sections_per_frame =>
            {
                self.waits.push(wait);
            }
            Message::Wait(_) => self.draft.leave_out(LossCause::SectionLimit),
            Message::SwapchainCreated(time) => _ = self.swapchain_created.get_or_insert(time),
            Message::Acquire => self.see(FrameEnd::Present),
            Message::Present(time) => {
                self.see(FrameEnd::Present);
                if self.rule == FrameEnd::Present {
                    self.end_frame(time);
                }
            }
            Message::LabelBegin(queue, name, color) => {
                self.see(FrameEnd::Label);
                let (index, name) = (self.index_of(&queue), self.draft.add_name(&name));
                (self.queues[index].track).begin(Scope::QueueLabel, name, color);
            }
            Message::LabelEnd(queue, time) => {
                let index = self.index_of(&queue);
                let track = &mut self.queues[index].track;
                track.end(&mut self.draft, Scope::QueueLabel);
                if self.rule == FrameEnd::Label && self.has_work && !track.is_in(Scope::QueueLabel)
                {
                    self.end_frame(time);
                }
            }
            Message::CompileStart(compile) => self.output.send(Record::CompileStart {
                id: compile.id,
                name: self.name_of(&compile),
                pipelines: compile.programs.len() as u64,
                time: compile.start,
            }),
            Message::CompileEnd {
                compile,
                time,
                thread,
                declined,
            } => self.output.send(Record::CompileEnd(Box::new(CompileEnd {
                id: compile.id,
                name: self.name_of(&compile),
                thread,
                time: compile.start..time.max(compile.start),
                pipelines: compile.programs.len() as u64,
                declined,
                cache_hits: 0,
                cache_hit: None,
            }))),
            // The frame counts as having started that much later.
            Message::Parked(time) => self.previous_end = self.previous_end.map(|end| end + time),
            Message::LeftOut => {
                for queue in &mut self.queues {
                    queue.track.forget(&mut self.draft);
                }
                (self.draft.calls.incomplete, self.previous_end) = (true, None);
            }
        }
    }

    /// Whether all the frames that were asked for are recorded.
    pub fn has_enough(&self) -> bool {
        let options = &self.shared.about.options;
        let may_be_loading = |created| self.shared.clock.now() < created + LOADING_TIME;
        let sure = self.rule == FrameEnd::Present || options.frame_end.is_some();
        options
            .frames
            .is_some_and(|limit| self.output.frames >= limit)
            && (sure || !self.swapchain_created.is_some_and(may_be_loading))
    }

    pub fn write_status(&mut self) {
        self.output.write_status_if_due();
    }

    /// Gives [`has_enough`](Self::has_enough).
    pub fn finish(mut self) -> bool {
        let has_enough = self.has_enough();
        self.end_single_shot();
        self.output.finish(has_enough);
        has_enough
    }

    /// On a better sign of frames than any before, all that came before it was loading.
    fn see(&mut self, sign: FrameEnd) {
        if sign > self.rule && self.shared.about.options.frame_end.is_none() {
            self.end_single_shot();
            self.output.turn_frames_into_single_shots();
            (self.rule, self.previous_end) = (sign, None);
        }
        self.running |= sign == self.rule;
    }

    fn play(&mut self, submit: &Submit, time: u64) {
        let index = self.index_of(&submit.queue);
        let Queue { track, times, .. } = &mut self.queues[index];
        let mut results = match &submit.results {
            Ok(Some(readback)) => readback.words().ok_or(LossCause::Unfinished),
            Ok(None) => Ok(&[][..]),
            Err(cause) => Err(*cause),
        };
        for script in &submit.scripts {
            track.play(&mut self.draft, script, results);
            results = results.map(|words| &words[script.all_words..]);
        }
        track.end_submit(&mut self.draft);
        times.submitted.get_or_insert(time);
        self.has_work = true;
    }

    fn end_frame(&mut self, time: u64) {
        let (number, start) = (self.output.frames, self.previous_end);
        // Threads can send their messages in another order than they read the clock in.
        let end = time.max(start.unwrap_or(0));
        self.previous_end = Some(end);
        let carried = self.finish_draft(Stream::Frames);
        // They go last, so that they are easy to take away if this proves to be no frame.
        for wait in self.waits.drain(..) {
            let within = |time: u64| time.clamp(start.unwrap_or(0), end);
            let begin = within(wait.time.start);
            self.draft.set_source(begin, wait.thread);
            let name = (self.shared).push_name(&mut self.draft.calls.names, wait.name.as_bytes());
            self.draft.calls.list.push(Call {
                cpu: Time::of(within(wait.time.end).saturating_sub(begin)),
                kind: CallKind::Wait,
                parent: NO_PARENT,
                ..self.draft.call(name, CPU_ONLY)
            });
            if self.draft.is_full() {
                self.draft.leave_out(LossCause::SectionLimit);
                break;
            }
        }
        let frame = &mut self.frame;
        (frame.number, frame.start, frame.begun, frame.end) = (number, start, None, end);
        swap(&mut frame.calls, &mut self.draft.calls);
        self.output.send_frame(frame);
        self.start_draft(&carried);
    }

    /// Work that belongs to no frame.
    fn end_single_shot(&mut self) {
        self.waits.clear();
        if self.has_work {
            let carried = self.finish_draft(Stream::SingleShots);
            self.output.send_single_shot(take(&mut self.draft.calls));
            self.start_draft(&carried);
        }
    }

    /// Gives the names of the labels that stay open.
    fn finish_draft(&mut self, stream: Stream) -> Vec<u8> {
        let (mut carried, mut were_wrong) = (Vec::new(), false);
        for queue in &mut self.queues {
            queue.track.end_frame(&mut self.draft, &mut carried);
            were_wrong |= queue
                .times
                .fill_in(&mut self.draft, take(&mut queue.track.idle), stream);
        }
        if were_wrong {
            let first_frame = self.output.frames;
            self.output.send(Record::Reset { first_frame });
            self.output.send(Record::ClearSingleShots);
        }
        if self.shared.about.options.statistics {
            sum_counts(&mut self.draft);
        }
        carried
    }

    fn start_draft(&mut self, names: &[u8]) {
        self.draft.calls.clear();
        self.draft.calls.names.extend_from_slice(names);
        self.draft.extras.clear();
        self.has_work = false;
    }

    fn name_of(&self, compile: &Compile) -> Arc<str> {
        let mut name = Vec::new();
        self.shared.push_name(&mut name, compile.name().as_bytes());
        String::from_utf8_lossy(&name).into()
    }

    /// Queues are numbered as they come into use.
    fn index_of(&mut self, info: &Arc<QueueInfo>) -> usize {
        if let Some(index) = self
            .queues
            .iter()
            .position(|it| Arc::ptr_eq(&it.info, info))
        {
            return index;
        }
        let is_graphics = |info: &QueueInfo| info.family.flags.contains(vk::QueueFlags::GRAPHICS);
        let is_main = self.shared.about.can_present
            && is_graphics(info)
            && !self.queues.iter().any(|queue| is_graphics(&queue.info));
        let (names, name) = (&mut self.setup.queues, queue_name(info));
        let number = if is_main {
            names[0] = name;
            0
        } else {
            names.push(name);
            (names.len() - 1).min(usize::from(CPU_ONLY) - 1) as u8
        };
        self.output
            .send(Record::Setup(Arc::new(self.setup.clone())));
        self.queues.push(Queue {
            info: info.clone(),
            track: Track::new(number),
            times: Times::new(&self.shared, number, info.family.valid_bits),
        });
        self.queues.len() - 1
    }
}

/// Its debug name, else what it can do, with its family and index unless both are 0.
fn queue_name(info: &QueueInfo) -> Arc<str> {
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
    let name = info.object.name().filter(|name| name.len() <= 256);
    name.unwrap_or_else(|| match (info.family_index, info.index) {
        (0, 0) => kind.into(),
        (family, index) => format!("{kind} {family}.{index}").into(),
    })
}
