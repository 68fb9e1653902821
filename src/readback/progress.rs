//! How far a queue has got. A buffer that was thrown away looks just like a late one, until work
//! that was recorded after its submit deadline is seen to have run.

use ash::vk;

use crate::record::Recording;
use crate::vulkan::{Block, Cursor, Device, Queue};

#[derive(Default)]
pub(super) struct Progress {
    /// The latest epoch from which something is known to have run.
    ran: u64,
    /// At the limit of pending frames no section shows progress, so these do. Oldest first.
    probes: Vec<Probe>,
}

struct Probe {
    mark: Mark,
    /// The last epoch in which it was recorded.
    last: u64,
    seen: bool,
}

enum Mark {
    /// Any number of buffers can set one event, so it serves until it is seen.
    Event { event: vk::Event, first: u64 },
    /// For a family without events. Each try needs a query of its own.
    Timestamps {
        block: Block,
        cursor: Cursor,
        epochs: Vec<u64>,
    },
}

impl Progress {
    pub(super) fn note_ran(&mut self, epoch: u64) {
        self.ran = self.ran.max(epoch);
    }

    /// Whether all that will ever run from `epoch` has run.
    pub(super) fn is_past(&self, epoch: u64, recording: &Recording) -> bool {
        self.ran > epoch + u64::from(recording.settings.submit_deadline)
    }

    /// Records something in `cmd` that will show that it ran. A failure is tried again next frame.
    ///
    /// # Safety
    /// `cmd` is recording outside a render pass for `queue`, which has timestamps.
    pub(super) unsafe fn probe(
        &mut self,
        device: &Device,
        queue: &Queue,
        cmd: vk::CommandBuffer,
        epoch: u64,
    ) {
        if self.probes.last().is_none_or(|probe| probe.seen) {
            let mark = if queue.has_events {
                let event = queue.with_pools(|pools| pools.take_event(device));
                event.map(|event| Mark::Event {
                    event,
                    first: epoch,
                })
            } else {
                // SAFETY: the same contract.
                let block = unsafe { queue.open_block(device, cmd, "", false) };
                block.map(|block| Mark::Timestamps {
                    block,
                    cursor: Cursor::default(),
                    epochs: Vec::new(),
                })
            };
            self.probes.extend(mark.map(|mark| Probe {
                mark,
                last: epoch,
                seen: false,
            }));
        }
        let Some(probe) = self.probes.last_mut().filter(|probe| !probe.seen) else {
            return;
        };
        match &mut probe.mark {
            // SAFETY: the caller vouches for `cmd`, and the family has events.
            Mark::Event { event, .. } => unsafe { device.set_event(cmd, *event) },
            Mark::Timestamps {
                block,
                cursor,
                epochs,
            } => {
                // Ever rarer tries keep the queries few, however long the buffers are thrown away.
                let pause = 1 << (epochs.len() / 256);
                if epochs.last().is_some_and(|last| epoch < last + pause) {
                    return;
                }
                let Ok((query, _)) =
                    cursor.take(1, |shortfall| queue.claim(device, block, shortfall))
                else {
                    return;
                };
                block.used = cursor.position;
                epochs.push(epoch);
                // SAFETY: the caller vouches for `cmd`, and the query was reset on the host.
                unsafe { device.write_timestamp(cmd, query, false) };
            }
        }
        probe.last = epoch;
    }

    /// Looks at the probes, and frees those that nothing can write any more.
    pub(super) fn poll(&mut self, recording: &Recording, queue: &Queue) {
        let device = &recording.device;
        if self.probes.is_empty() || device.is_lost() {
            return;
        }
        for mut probe in std::mem::take(&mut self.probes) {
            if !probe.seen {
                match probe.mark.latest_seen(device) {
                    Ok(None) => {}
                    Ok(Some(epoch)) => {
                        probe.seen = true;
                        self.note_ran(epoch);
                    }
                    Err(error) => drop(device.note_failure(error)),
                }
            }
            if !self.is_past(probe.last, recording) {
                self.probes.push(probe);
                continue;
            }
            // SAFETY: every buffer that it was recorded in has run or never will.
            unsafe {
                match probe.mark {
                    Mark::Event { event, .. } => {
                        queue.with_pools(|pools| pools.put_event(device, event))
                    }
                    Mark::Timestamps { block, .. } => queue.release(device, block),
                }
            }
        }
    }
}

impl Mark {
    fn latest_seen(&self, device: &Device) -> Result<Option<u64>, vk::Result> {
        match self {
            Self::Event { event, first } => Ok(device.is_set(*event)?.then_some(*first)),
            Self::Timestamps { block, epochs, .. } => {
                let mut results = vec![[0; 2]; epochs.len()];
                // SAFETY: a family without events has host reset, so no reset was recorded.
                unsafe { block.read(device, &mut results) }?;
                let latest = results.iter().rposition(|&[_, available]| available != 0);
                Ok(latest.map(|index| epochs[index]))
            }
        }
    }
}
