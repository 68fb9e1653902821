//! From a frame's or single-shot's calls to entries.

use std::io;

use foldhash::HashMap;

use super::file::EntryWriter;
use super::metrics;
use super::schema::{self, Entry};
use super::sections::{self, Guesses, MAX_FRAME_WEIGHT, MAX_KEPT_WEIGHT, weight};
use super::varint::{push, push_signed};
use crate::model::{Call, Calls, NO_PARENT, QueueTimes, ThreadInfo};

/// So many always fit in one entry.
const CALLS_PER_ENTRY: usize = 4096;

#[derive(Default)]
pub(super) struct Packer {
    /// Each section's number, by its key and name.
    sections: HashMap<Box<[u8]>, i64>,
    sections_weight: usize,
    key: Vec<u8>,
    guesses: Guesses,
}

impl Packer {
    /// Writes the entries that go before the frame's own, and gives what belongs in that. Gives
    /// `None`, and writes nothing, if the calls are past the format's limit.
    pub(super) fn pack(
        &mut self,
        calls: &Calls,
        out: &mut EntryWriter,
    ) -> io::Result<Option<schema::Summary>> {
        let metrics = metrics::pack(calls);
        if weight_of(calls) + metrics.iter().map(metrics::weight).sum::<usize>() > MAX_FRAME_WEIGHT
        {
            return Ok(None);
        }
        if self.sections_weight > MAX_KEPT_WEIGHT {
            *self = Self::default();
            out.push(Entry::ForgetSections(()))?;
        }
        for info in &calls.threads {
            out.push(Entry::Thread(thread(info)))?;
        }
        self.guesses.clear();
        for (index, list) in calls.list.chunks(CALLS_PER_ENTRY).enumerate() {
            let encoded = self.encode(calls, (index * CALLS_PER_ENTRY) as u32, list, out)?;
            out.push(Entry::Calls(encoded))?;
        }
        for entry in metrics {
            out.push(Entry::Metrics(entry))?;
        }
        Ok(Some(schema::Summary {
            queues: calls.queues.iter().map(queue).collect(),
            incomplete: calls.incomplete,
        }))
    }

    fn encode(
        &mut self,
        calls: &Calls,
        first: u32,
        list: &[Call],
        out: &mut EntryWriter,
    ) -> io::Result<schema::Calls> {
        let (mut tree, mut times, mut last_section) = (Vec::new(), Vec::new(), 0);
        for (index, call) in (first..).zip(list) {
            let section = self.section_number(calls, call, out)?;
            push_signed(&mut tree, section - last_section);
            last_section = section;
            let distance = match call.parent {
                NO_PARENT => 0,
                parent => index - parent,
            };
            push(&mut tree, distance.into());
            push(&mut tree, call.thread.into());

            let guess = *self.guesses.under(call.parent);
            push_signed(&mut times, call.cpu_begin.wrapping_sub(guess.cpu) as i64);
            if let Some(time) = call.cpu.get() {
                push(&mut times, time);
            }
            if let Some(time) = call.gpu.get() {
                push_signed(&mut times, call.gpu_begin.wrapping_sub(guess.gpu));
                push(&mut times, time);
            }
            self.guesses.learn(call);
        }
        Ok(schema::Calls { tree, times })
    }

    /// Declares the section if it is new.
    fn section_number(
        &mut self,
        calls: &Calls,
        call: &Call,
        out: &mut EntryWriter,
    ) -> io::Result<i64> {
        self.key.clear();
        self.key.extend_from_slice(&sections::key(call));
        self.key.extend_from_slice(calls.name_bytes(call));
        if let Some(&number) = self.sections.get(&*self.key) {
            return Ok(number);
        }
        let (number, name) = (self.sections.len() as i64, calls.name(call));
        self.sections.insert(self.key.as_slice().into(), number);
        self.sections_weight += weight(name.len());
        out.push(Entry::Section(sections::section(call, name)))?;
        Ok(number)
    }
}

fn weight_of(calls: &Calls) -> usize {
    let of_calls = calls.list.iter().map(|call| usize::from(call.name_len));
    let of_threads = calls
        .threads
        .iter()
        .map(|it| it.name.as_deref().map_or(0, str::len));
    of_calls.chain(of_threads).map(weight).sum()
}

pub(super) fn thread(info: &ThreadInfo) -> schema::Thread {
    schema::Thread {
        id: info.id,
        name: info.name.as_deref().map(str::to_owned),
    }
}

fn queue(times: &QueueTimes) -> schema::Queue {
    schema::Queue {
        queue: times.queue.into(),
        base_tick: times.base_tick,
        frame_begin: times.frame_begin,
        frame_end: times.frame_end,
        idle: times.idle,
        unknown: times.unknown,
        broken: times.broken,
        origin: times.placement.origin,
        first: times.placement.first,
        squeeze: times.placement.squeeze,
        calibrated: times.placement.calibrated,
    }
}
