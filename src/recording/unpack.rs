//! From entries to a frame's or single-shot's calls. It checks all that later stages trust.

use std::sync::Arc;

use super::schema;
use super::sections::{self, Guesses, MAX_FRAME_WEIGHT, MAX_KEPT_WEIGHT, known_queue, weight};
use super::stream::Fault;
use super::varint::{take, take_signed};
use crate::model::{
    Call, Calls, Invocations, Metrics, NO_PARENT, Placement, QueueTimes, ThreadInfo, Time,
};

/// The most that `max_depth` can be.
const MAX_DEPTH: u16 = 1024;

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
    depths: Vec<u16>,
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

    pub(super) fn add_thread(&mut self, info: schema::Thread) -> Result<(), Fault> {
        add_weight(&mut self.weight, info.name.as_deref().map_or(0, str::len))?;
        self.calls.threads.push(thread(info));
        Ok(())
    }

    pub(super) fn add_calls(&mut self, encoded: &schema::Calls) -> Result<(), Fault> {
        let (tree, times, mut section) = (&mut &*encoded.tree, &mut &*encoded.times, 0_i64);
        while !tree.is_empty() {
            section = section.wrapping_add(take_signed(tree)?);
            let mut call = self.blank_call(section as usize)?;
            call.parent = self.parent(take(tree)? as u32)?;
            call.thread = take(tree)? as u32;
            if call.thread as usize >= self.calls.threads.len() {
                return Err(Fault::Damaged("a thread is not declared"));
            }

            let guess = *self.guesses.under(call.parent);
            call.cpu_begin = guess.cpu.wrapping_add_signed(take_signed(times)?);
            if call.cpu.get().is_some() {
                call.cpu = Time::of(take(times)?);
            }
            if call.gpu.get().is_some() {
                call.gpu_begin = guess.gpu.wrapping_add(take_signed(times)?);
                call.gpu = Time::of(take(times)?);
            }
            self.guesses.learn(&call);
            self.calls.list.push(call);
        }
        Ok(())
    }

    #[inline]
    fn blank_call(&mut self, section: usize) -> Result<Call, Fault> {
        let section = self.sections.get_mut(section);
        let section = section.ok_or(Fault::Damaged("a section is not declared"))?;
        add_weight(&mut self.weight, section.name.len())?;
        if section.named_in.replace(self.completed) != Some(self.completed) {
            section.blank.name_start = self.calls.names.len() as u32;
            self.calls.names.extend_from_slice(section.name.as_bytes());
        }
        Ok(section.blank)
    }

    /// The parent of the next call, which is `distance` calls back.
    #[inline]
    fn parent(&mut self, distance: u32) -> Result<u32, Fault> {
        let (parent, depth) = match (self.depths.len() as u32).checked_sub(distance) {
            None => return Err(Fault::Damaged("a call's parent is not in its frame")),
            Some(_) if distance == 0 => (NO_PARENT, 1),
            Some(parent) => (parent, self.depths[parent as usize] + 1),
        };
        if depth > MAX_DEPTH {
            return Err(Fault::Limit("sections are nested more than 1,024 deep"));
        }
        self.depths.push(depth);
        Ok(parent)
    }

    pub(super) fn add_metrics(&mut self, metrics: schema::Metrics) -> Result<(), Fault> {
        add_weight(&mut self.weight, 0)?;
        let is_in_order = self
            .calls
            .metrics
            .last()
            .is_none_or(|last| last.call <= metrics.call);
        if !is_in_order || metrics.call as usize >= self.calls.list.len() {
            return Err(Fault::Damaged(
                "metrics are not in the order of their calls",
            ));
        }
        self.calls.metrics.push(Metrics {
            call: metrics.call,
            bytes: metrics.bytes,
            items: metrics.items,
            statistics: metrics.statistics.map(|counts| Invocations {
                vertex: counts.vertex,
                fragment: counts.fragment,
                compute: counts.compute,
            }),
        });
        Ok(())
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
                broken: times.broken,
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
        self.weight = 0;
        self.depths.clear();
        self.guesses.clear();
        used.clear();
        Ok(std::mem::replace(&mut self.calls, used))
    }
}

#[inline]
fn add_weight(total: &mut usize, name_bytes: usize) -> Result<(), Fault> {
    *total += weight(name_bytes);
    if *total > MAX_FRAME_WEIGHT {
        return Err(Fault::Limit("a frame is over 112 MiB"));
    }
    Ok(())
}

pub(super) fn thread(info: schema::Thread) -> ThreadInfo {
    ThreadInfo {
        id: info.id,
        name: info.name.map(Arc::from),
    }
}
