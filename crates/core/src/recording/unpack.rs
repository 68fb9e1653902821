//! From entries to a frame's or single-shot's calls. It checks all that later stages trust.

use std::sync::Arc;

use super::sections::{self, Guesses, MAX_FRAME_WEIGHT, MAX_KEPT_WEIGHT, known_queue, weight};
use super::stream::Fault;
use super::varint::{signed, take, take_small};
use super::{metrics, schema};
use crate::model::{Call, Calls, NO_PARENT, Placement, QueueTimes, ThreadInfo, Time};

/// The most that `max_depth` can be.
const MAX_DEPTH: u32 = 1024;
const TOO_HEAVY: Fault = Fault::Limit("a frame is over 112 MiB");

#[derive(Default)]
pub(super) struct Unpacker {
    /// How many queues are declared.
    pub(super) queues: usize,
    sections: Vec<Section>,
    sections_weight: usize,
    /// How many frames and single-shots are complete. The rest is about the next one.
    completed: u64,
    calls: Calls,
    weight: usize,
    /// The call of the latest metrics.
    latest_metrics: u32,
    depths: Vec<u32>,
    guesses: Guesses,
}

struct Section {
    name: String,
    blank: Call,
    /// The frame or single-shot that holds the name at the blank's `name_start`.
    named_in: Option<u64>,
}

impl Unpacker {
    pub(super) fn declare(&mut self, section: schema::Section) -> Result<(), Fault> {
        self.sections_weight += weight(section.name.len());
        if self.sections_weight > MAX_KEPT_WEIGHT + MAX_FRAME_WEIGHT {
            return Err(Fault::Limit("its sections are over 128 MiB"));
        }
        self.sections.push(Section {
            blank: sections::blank_call(&section, self.queues)?,
            name: section.name,
            named_in: None,
        });
        Ok(())
    }

    pub(super) fn forget_sections(&mut self) {
        self.sections.clear();
        self.sections_weight = 0;
    }

    fn add_weight(&mut self, weight: usize) -> Result<(), Fault> {
        self.weight += weight;
        (self.weight <= MAX_FRAME_WEIGHT)
            .then_some(())
            .ok_or(TOO_HEAVY)
    }

    pub(super) fn add_thread(&mut self, info: schema::Thread) -> Result<(), Fault> {
        self.add_weight(weight(info.name.as_deref().map_or(0, str::len)))?;
        self.calls.threads.push(thread(info));
        Ok(())
    }

    pub(super) fn add_calls(&mut self, encoded: &schema::Calls) -> Result<(), Fault> {
        let (tree, times, mut number) = (&mut &*encoded.tree, &mut &*encoded.times, 0_i64);
        let first = self.calls.list.len();
        while !tree.is_empty() {
            let added = self.add_call(&mut number, tree, times);
            added.ok_or(Fault::Damaged(
                "a call lacks a number, a section, a parent or a thread",
            ))?;
            if self.weight > MAX_FRAME_WEIGHT {
                return Err(TOO_HEAVY);
            }
        }
        if self.depths[first..].iter().any(|&depth| depth > MAX_DEPTH) {
            return Err(Fault::Limit("sections are nested more than 1,024 deep"));
        }
        Ok(())
    }

    /// `number` is that of the previous call's section.
    #[inline]
    fn add_call(&mut self, number: &mut i64, tree: &mut &[u8], times: &mut &[u8]) -> Option<()> {
        *number = number.wrapping_add(signed(take_small(tree)?));
        let section = self.sections.get_mut(*number as usize)?;
        self.weight += weight(section.name.len());
        if section.named_in.replace(self.completed) != Some(self.completed) {
            section.blank.name_start = self.calls.names.len() as u32;
            self.calls.names.extend_from_slice(section.name.as_bytes());
        }

        let (mut parent, mut depth) = (NO_PARENT, 1);
        if let distance @ 1.. = take_small(tree)? as usize {
            let index = self.depths.len().checked_sub(distance)?;
            (parent, depth) = (index as u32, self.depths[index] + 1);
        }
        self.depths.push(depth);
        let thread = take_small(tree)? as u32;
        self.calls.threads.get(thread as usize)?;

        self.calls.list.push(section.blank);
        let (call, guess) = (self.calls.list.last_mut()?, *self.guesses.under(parent));
        (call.parent, call.thread) = (parent, thread);
        call.cpu_begin = guess.cpu.wrapping_add_signed(signed(take(times)?));
        if call.cpu.get().is_some() {
            call.cpu = Time::of(take(times)?);
        }
        if call.gpu.get().is_some() {
            call.gpu_begin = guess.gpu.wrapping_add(signed(take(times)?));
            call.gpu = Time::of(take(times)?);
        }
        self.guesses.learn(call);
        Some(())
    }

    pub(super) fn add_metrics(&mut self, entry: schema::Metrics) -> Result<(), Fault> {
        self.add_weight(metrics::weight(&entry))?;
        let previous = std::mem::replace(&mut self.latest_metrics, entry.call);
        if previous > entry.call || entry.call as usize >= self.calls.list.len() {
            return Err(Fault::Damaged(
                "metrics are not in the order of their calls",
            ));
        }
        metrics::unpack(&entry, &mut self.calls)
    }

    /// Gives the calls so far, and gathers the next ones in the buffers of `used`.
    pub(super) fn complete(
        &mut self,
        summary: schema::Summary,
        mut used: Calls,
    ) -> Result<Calls, Fault> {
        for times in summary.queues {
            let queue = known_queue(times.queue, self.queues)?;
            if self.calls.queue_times(queue).is_some() {
                return Err(Fault::Damaged("a frame has a queue twice"));
            }
            self.calls.queues.push(QueueTimes {
                queue,
                base_tick: times.base_tick,
                frame_begin: times.frame_begin,
                frame_end: times.frame_end,
                idle: times.idle,
                unknown: times.unknown,
                broken: times.broken,
                work: Time::UNUSED,
                span: None,
                busy: None,
                placement: Placement {
                    origin: times.origin,
                    first: times.first,
                    squeeze: times.squeeze.clamp(0.0, 1.0),
                    calibrated: times.calibrated,
                },
            });
        }
        self.calls.incomplete = summary.incomplete;
        self.completed += 1;
        (self.weight, self.latest_metrics) = (0, 0);
        self.depths.clear();
        self.guesses.clear();
        used.clear();
        Ok(std::mem::replace(&mut self.calls, used))
    }
}

pub(super) fn thread(info: schema::Thread) -> ThreadInfo {
    ThreadInfo {
        id: info.id,
        name: info.name.map(Arc::from),
    }
}
