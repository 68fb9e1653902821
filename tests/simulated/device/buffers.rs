//! Command buffers, and the queues that run them.

use std::collections::VecDeque;
use std::ops::Range;

use ash::vk::{self, Handle};

use super::config::Family;
use super::registry::BUFFER_MASK;
use super::state::{Rule, State};
use super::statistics::Active;

#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    /// In ticks.
    Work(i64),
    Reset(vk::QueryPool, Range<u32>),
    /// It takes one query for each view of the render pass that it is in.
    Timestamp(vk::QueryPool, Range<u32>, vk::PipelineStageFlags),
    /// Like a timestamp, it takes one query for each view.
    BeginQuery(vk::QueryPool, Range<u32>),
    EndQuery,
    /// Vertex, fragment and compute shader invocations.
    Invoke([u64; 3]),
    SetEvent(vk::Event),
    /// The source and destination stages.
    Barrier(vk::PipelineStageFlags, vk::PipelineStageFlags),
    BeginLabel(String, [f32; 4]),
    EndLabel,
    /// The timestamp that follows reads as this.
    Spoil(u64),
    /// The counter goes on from this value.
    SetCounter(u64),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Phase {
    #[default]
    Free,
    Recording,
    Pending,
    Executable,
}

#[derive(Default)]
pub struct Buffer {
    phase: Phase,
    queue: usize,
    reusable: bool,
    /// The view count, while it is inside a render pass.
    pub views: Option<u32>,
    pub commands: Vec<Command>,
    /// What the timestamps that are recorded now will read as.
    pub spoiled_sample: Option<u64>,
    pub active_query: Option<Active>,
    /// Its own open labels, or `None` once it has closed one too many.
    open_labels: Option<usize>,
}

#[derive(Default)]
pub struct Queue {
    /// Each submitted buffer, with the tick at which it was submitted.
    pending: VecDeque<(vk::CommandBuffer, u64)>,
    /// The tick at which all that has run was finished.
    finished: u64,
    pub open_labels: usize,
}

fn index(cmd: vk::CommandBuffer) -> usize {
    (cmd.as_raw() & BUFFER_MASK) as usize
}

/// The ticks of work before the next barrier or event.
fn work_before_a_break(commands: &[Command]) -> i64 {
    let work = commands.iter().map_while(|command| match command {
        Command::Barrier(..) | Command::SetEvent(_) => None,
        Command::Work(ticks) => Some(*ticks),
        _ => Some(0),
    });
    work.sum()
}

impl State {
    pub fn buffer(&mut self, cmd: vk::CommandBuffer) -> &mut Buffer {
        &mut self.buffers[index(cmd)]
    }

    pub fn family_of(&mut self, cmd: vk::CommandBuffer) -> Family {
        let queue = self.buffer(cmd).queue;
        self.config.families[queue]
    }

    pub fn begin(&mut self, queue: u32, reusable: bool) -> vk::CommandBuffer {
        let cmd = self.free_buffers.pop_front().unwrap_or_else(|| {
            let number = self.buffers.len() as u64;
            assert!(number <= BUFFER_MASK, "too many live command buffers");
            self.buffers.push(Buffer::default());
            vk::CommandBuffer::from_raw(self.id | number)
        });
        *self.buffer(cmd) = Buffer {
            phase: Phase::Recording,
            queue: queue as usize,
            reusable,
            open_labels: Some(0),
            ..Buffer::default()
        };
        cmd
    }

    pub fn begin_secondary(&mut self, primary: vk::CommandBuffer) -> vk::CommandBuffer {
        let &mut Buffer { queue, views, .. } = self.buffer(primary);
        let secondary = self.begin(queue as u32, false);
        self.buffer(secondary).views = views;
        secondary
    }

    pub fn execute(&mut self, primary: vk::CommandBuffer, secondary: vk::CommandBuffer) {
        self.require_no_active_query(primary);
        self.require_no_active_query(secondary);
        let commands = std::mem::take(&mut self.buffer(secondary).commands);
        let open = self.labels_open_after(0, &commands);
        self.require(open == 0, Rule::UnpairedLabel, "left open in a secondary");
        self.buffer(primary).commands.extend(commands);
        self.discard(secondary);
    }

    pub fn discard(&mut self, cmd: vk::CommandBuffer) {
        let phase = std::mem::take(self.buffer(cmd)).phase;
        assert!(matches!(phase, Phase::Recording | Phase::Executable));
        self.free_buffers.push_back(cmd);
    }

    pub fn record(&mut self, cmd: vk::CommandBuffer, mut command: Command) {
        let buffer = self.buffers.get(index(cmd));
        let Some(&Buffer { queue, views, .. }) = buffer.filter(|it| it.phase == Phase::Recording)
        else {
            self.require(false, Rule::NotRecording, &command);
            return;
        };
        let family = self.config.families[queue];
        match &mut command {
            Command::Work(_) | Command::Spoil(_) | Command::SetCounter(_) => {}
            Command::BeginQuery(..) | Command::EndQuery | Command::Invoke(_) => {}
            Command::Reset(..) | Command::SetEvent(_) => {
                let needed = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE;
                let supported = family.flags.intersects(needed);
                self.require(supported, Rule::UnsupportedByFamily, &command);
                self.require(views.is_none(), Rule::InsideRenderPass, &command);
            }
            Command::Timestamp(pool, range, _) => {
                let fits = self.pools.get(pool).is_none_or(|it| it.counters.is_empty());
                self.require(
                    fits,
                    Rule::BadArgument,
                    "a timestamp in a pool of statistics",
                );
                range.end = range.start + views.unwrap_or(1);
                self.require(family.valid_bits > 0, Rule::UnsupportedByFamily, &command);
                let buffer = self.buffer(cmd);
                (buffer.commands).extend(buffer.spoiled_sample.map(Command::Spoil));
            }
            Command::Barrier(..) => {
                self.require(views.is_none(), Rule::InsideRenderPass, &command);
            }
            Command::BeginLabel(..) | Command::EndLabel => {
                self.require(self.config.debug_utils, Rule::NotEnabled, &command);
                let (open, ends) = (self.buffer(cmd).open_labels, command == Command::EndLabel);
                let survives = ends || open.is_some() || !self.config.fragile_labels;
                self.require(survives, Rule::DriverCrash, &command);
                let change = if ends { -1 } else { 1 };
                self.buffer(cmd).open_labels = open.and_then(|it| it.checked_add_signed(change));
            }
        }
        if self.require_live_objects(&command) {
            self.buffer(cmd).commands.push(command);
        }
    }

    fn require_live_objects(&mut self, command: &Command) -> bool {
        let live = match command {
            Command::Reset(pool, range)
            | Command::Timestamp(pool, range, _)
            | Command::BeginQuery(pool, range) => self.queries(*pool, range).is_some(),
            Command::SetEvent(event) => self.events.contains_key(event),
            _ => true,
        };
        self.require(live, Rule::BadArgument, command)
    }

    fn labels_open_after(&mut self, mut open: usize, commands: &[Command]) -> usize {
        for command in commands {
            match command {
                Command::BeginLabel(..) => open += 1,
                Command::EndLabel => {
                    self.require(open > 0, Rule::UnpairedLabel, command);
                    open = open.saturating_sub(1);
                }
                _ => {}
            }
        }
        open
    }

    /// Whether any command that is submitted and has not yet run matches.
    pub fn is_in_flight(&self, matches: impl Fn(&Command) -> bool) -> bool {
        let mut pending = self.queues.iter().flat_map(|queue| &queue.pending);
        pending.any(|&(cmd, _)| self.buffers[index(cmd)].commands.iter().any(&matches))
    }

    pub fn submit(&mut self, cmd: vk::CommandBuffer) {
        let &mut Buffer { queue, phase, .. } = self.buffer(cmd);
        assert!(matches!(phase, Phase::Recording | Phase::Executable));
        self.require_no_active_query(cmd);
        let commands = std::mem::take(&mut self.buffer(cmd).commands);
        for command in &commands {
            self.require_live_objects(command);
            // Legal on one queue, but it would wipe results before anyone could read them.
            if let Command::Reset(pool, range) = command {
                self.require_idle_queries(*pool, range, Rule::ResetInFlight);
            }
        }
        self.queues[queue].open_labels =
            self.labels_open_after(self.queues[queue].open_labels, &commands);
        self.buffer(cmd).commands = commands;
        self.buffer(cmd).phase = Phase::Pending;
        let now = self.tick_now();
        self.queues[queue].pending.push_back((cmd, now));
    }

    pub fn run(&mut self, queue: u32, keep: usize) {
        let queue = queue as usize;
        while self.queues[queue].pending.len() > keep {
            let (cmd, submitted) = self.queues[queue].pending.pop_front().unwrap();
            let commands = std::mem::take(&mut self.buffer(cmd).commands);
            if !self.script.device_lost {
                self.run_commands(queue, submitted, &commands);
            }
            self.buffer(cmd).commands = commands;
            self.buffer(cmd).phase = Phase::Executable;
            if !self.buffer(cmd).reusable {
                self.discard(cmd);
            }
        }
    }

    fn run_commands(&mut self, queue: usize, submitted: u64, commands: &[Command]) {
        let mut bottom = self.queues[queue].finished.max(submitted);
        // The top of the pipe doesn't wait for the work before it to finish.
        let mut top = bottom;
        let mut finished = bottom;
        let (start, mut spoiled, mut after_work) = (bottom, None, false);
        for (index, command) in commands.iter().enumerate() {
            match command {
                Command::Work(ticks) => {
                    after_work = true;
                    top = bottom;
                    bottom = bottom.saturating_add_signed(*ticks);
                    finished = finished.max(bottom);
                }
                Command::Reset(pool, range) => self.reset(*pool, range),
                Command::Timestamp(pool, range, stage) => {
                    let at_top = *stage == vk::PipelineStageFlags::TOP_OF_PIPE;
                    let mut ticks = if at_top { top } else { bottom };
                    if self.config.defers_timestamps && after_work {
                        ticks =
                            ticks.saturating_add_signed(work_before_a_break(&commands[index..]));
                    }
                    if self.pools.get(pool).is_some_and(|pool| !pool.works) {
                        ticks = start;
                    }
                    let value = self.config.valid_part(queue, self.counter.at(ticks));
                    let wrong = spoiled.take().or(self.script.every_sample);
                    self.write(*pool, range, wrong.unwrap_or(value));
                }
                Command::BeginQuery(pool, range) => self.count(*pool, range, &commands[index..]),
                Command::EndQuery | Command::Invoke(_) => {}
                Command::Spoil(sample) => spoiled = Some(*sample),
                Command::SetCounter(value) => self.counter.set(bottom, *value),
                Command::Barrier(..) => after_work = false,
                Command::SetEvent(event) => {
                    after_work = false;
                    self.events.entry(*event).and_modify(|set| *set = true);
                }
                Command::BeginLabel(..) | Command::EndLabel => {}
            }
        }
        self.queues[queue].finished = finished;
        self.sleep_until(self.config.time_of(finished));
    }
}
