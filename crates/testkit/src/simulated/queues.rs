//! Queues, and what happens when they run a command buffer.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use ash::vk::{self, Handle};

use super::config::Deferral;
use super::parts::{Command, Queue, Step};
use super::rules::Rule;
use super::state::{Dispatchable, State};

impl State {
    /// The number of a queue, which is made when it is first asked for.
    pub fn queue(&mut self, family: u32, index: u32) -> usize {
        let is_it = |it: &Queue| (it.family, it.index) == (family, index);
        self.queues.iter().position(is_it).unwrap_or_else(|| {
            let handle = Dispatchable::leak(self.slot);
            self.queues.push(Queue {
                handle,
                family,
                index,
                ..Queue::default()
            });
            self.queues.len() - 1
        })
    }

    pub fn queue_handle(&mut self, family: u32, index: u32) -> vk::Queue {
        let queue = self.queue(family, index);
        self.queues[queue].handle
    }

    /// Whether any command that is submitted and has not yet run matches.
    pub fn is_in_flight(&self, matches: impl Fn(&Command) -> bool) -> bool {
        let mut pending = self.queues.iter().flat_map(|queue| &queue.pending);
        pending.any(|step| match step {
            Step::Run(cmd, _) => self.buffers[cmd].commands.iter().any(&matches),
            Step::Signal(_) => false,
        })
    }

    pub fn submit(&mut self, to: vk::Queue, buffers: &[vk::CommandBuffer], fence: vk::Fence) {
        let queue = self.queues.iter().position(|it| it.handle == to);
        let (queue, now) = (queue.expect("it is a queue's handle"), self.tick_now());
        for &cmd in buffers {
            let fits = self.buffer(cmd).family == self.queues[queue].family;
            self.require(fits, Rule::BadArgument, "a buffer of another family");
            let is_ended = self.buffer(cmd).is_ended;
            self.require(is_ended, Rule::BadArgument, "a buffer that is not ended");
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
            self.buffer(cmd).pending += 1;
            self.queues[queue].pending.push_back(Step::Run(cmd, now));
            self.run_if_eager(queue);
        }
        if !fence.is_null() {
            self.queues[queue].pending.push_back(Step::Signal(fence));
            self.run_if_eager(queue);
        }
    }

    fn run_if_eager(&mut self, queue: usize) {
        let is_held = self.switches.held_queue.load(Relaxed) == self.queues[queue].handle.as_raw();
        if self.config.runs_at_once && !is_held {
            self.run(queue, 0);
        }
    }

    pub fn run_all(&mut self) {
        (0..self.queues.len()).for_each(|queue| self.run(queue, 0));
    }

    pub fn run(&mut self, queue: usize, keep: usize) {
        while self.queues[queue].pending.len() > keep {
            match self.queues[queue].pending.pop_front().unwrap() {
                Step::Signal(fence) => self.set_fence(fence, true),
                Step::Run(cmd, submitted) => {
                    let commands = std::mem::take(&mut self.buffer(cmd).commands);
                    if !self.script.device_lost {
                        self.run_commands(queue, submitted, &commands);
                    }
                    self.buffer(cmd).commands = commands;
                    self.buffer(cmd).pending -= 1;
                    if !self.buffer(cmd).reusable {
                        self.free(cmd);
                    }
                }
            }
        }
    }

    fn run_commands(&mut self, queue: usize, submitted: u64, commands: &[Command]) {
        let family = self.queues[queue].family as usize;
        let start = self.queues[queue].finished.max(submitted);
        // The top of the pipe doesn't wait for the work before it to finish.
        let (mut top, mut bottom, mut finished) = (start, start, start);
        // The ticks of work that timestamps don't show.
        let mut unseen = 0;
        let (mut spoiled, mut put_off, mut place) = (None, Vec::new(), Place::default());
        for (index, command) in commands.iter().enumerate() {
            match command {
                Command::Work(ticks) => {
                    let noise = self.config.noise * (2.0 * self.random.f64() - 1.0);
                    let ticks = ticks + (*ticks as f64 * noise) as i64;
                    unseen += (ticks.max(0) as u64).saturating_sub(self.config.longest_seen_work);
                    (top, bottom) = (bottom, bottom.saturating_add_signed(ticks));
                }
                Command::Reset(pool, range) => self.reset(*pool, range),
                Command::Timestamp(pool, range, stage) => {
                    bottom += self.config.timestamp_ticks;
                    let stamp = (*pool, range.clone(), spoiled.take());
                    let at_top = *stage == vk::PipelineStageFlags::TOP_OF_PIPE;
                    if self.pools.get(pool).is_some_and(|pool| !pool.works) {
                        self.stamp(family, stamp, start);
                    } else if place.defers(self.config.defers_timestamps) {
                        put_off.push(stamp);
                    } else {
                        self.stamp(
                            family,
                            stamp,
                            if at_top { top } else { bottom }.saturating_sub(unseen),
                        );
                    }
                }
                Command::BeginQuery(pool, range) => self.count(*pool, range, &commands[index..]),
                Command::Copy(copy) => self.copy(copy),
                Command::Fill(buffer, at, value) => self.store(*buffer, *at, *value),
                Command::Spoil(sample) => spoiled = Some(*sample),
                Command::SetCounter(value) => self.counter.set(bottom, *value),
                Command::SetEvent(event) => {
                    _ = self.events.entry(*event).and_modify(|set| *set = true)
                }
                _ => {}
            }
            finished = finished.max(bottom);
            if place.passes(command, self.config.defers_timestamps) || index + 1 == commands.len() {
                put_off
                    .drain(..)
                    .for_each(|it| self.stamp(family, it, bottom.saturating_sub(unseen)));
            }
        }
        self.queues[queue].finished = finished;
        self.longest_run = self.longest_run.max(self.config.time_of(finished - start));
        if !self.config.runs_at_once {
            self.cpu.sleep_until(self.config.time_of(finished));
        }
    }

    fn stamp(&mut self, family: usize, (pool, range, spoiled): Stamp, tick: u64) {
        let value = self.config.as_shown(family, self.counter.at(tick));
        self.write(
            pool,
            &range,
            spoiled.or(self.script.every_sample).unwrap_or(value),
        );
    }
}

/// A timestamp's queries, and the wrong value that it is to have.
type Stamp = (vk::QueryPool, Range<u32>, Option<u64>);

/// How far a buffer has run, as far as that matters to a [`Deferral`].
#[derive(Default)]
struct Place {
    has_worked: bool,
    worked_since_break: bool,
    in_pass: bool,
    after_pass: bool,
}

impl Place {
    fn defers(&self, deferral: Deferral) -> bool {
        match deferral {
            Deferral::Never => false,
            Deferral::Anywhere | Deferral::DespiteBarriers => true,
            Deferral::AfterWork => self.worked_since_break,
            Deferral::AfterPass => self.after_pass && !self.in_pass,
            Deferral::InsidePass => self.in_pass,
        }
    }

    /// Moves on, and gives whether the timestamps that were put off are written now.
    fn passes(&mut self, command: &Command, deferral: Deferral) -> bool {
        match command {
            Command::Work(_) => (self.has_worked, self.worked_since_break) = (true, true),
            Command::BeginPass => self.in_pass = true,
            Command::EndPass => (self.in_pass, self.after_pass) = (false, true),
            Command::Barrier(..) | Command::SetEvent(_) => self.worked_since_break = false,
            _ => {}
        }
        match command {
            Command::Barrier(..) | Command::SetEvent(_) => {
                deferral != Deferral::DespiteBarriers || !self.has_worked
            }
            Command::Timestamp(..) => !self.defers(deferral),
            _ => *command == Command::EndPass,
        }
    }
}
