//! Pre-recorded buffers. Each submit overwrites the buffer's queries, so the last one's values are
//! read before the next at the latest.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use foldhash::HashMap;

use super::frames::PendingFrames;
use super::progress::Progress;
use super::reading::{Reading, Values};
use super::single_shots::PendingSingleShot;
use super::submit::{Contents, Submit};
use crate::capture::{Shared, SingleShot, Switch};
use crate::model::LossCause;

/// A buffer whose handle is alive.
struct Buffer {
    contents: Arc<Contents>,
    last_submit: LastSubmit,
}

enum LastSubmit {
    None,
    /// A frame's number, and the place among its submits.
    InFrame(u64, usize),
    /// It is not measured, and matters only in that it may be pending.
    Unmeasured(Submit),
}

#[derive(Default)]
pub(super) struct Buffers {
    by_id: HashMap<u64, Buffer>,
    /// The unmeasured last submits of buffers whose handles are gone.
    last_submits: Vec<Submit>,
}

impl Buffers {
    pub(super) fn contains(&self, id: u64) -> bool {
        self.by_id.contains_key(&id)
    }

    /// Takes a pre-recorded buffer that is closed, unless that needs the device and must wait.
    pub(super) fn add(
        &mut self,
        shared: &Shared,
        pending: &mut PendingSingleShot,
        may_call_vulkan: bool,
    ) -> bool {
        let is_discarded = pending.single_shot.discarded.load(Relaxed);
        if is_discarded && !may_call_vulkan {
            return false;
        }
        let contents = Arc::new(Contents {
            single_shot: pending.single_shot.clone(),
            batches: std::mem::take(&mut pending.batches),
            dropped: pending.single_shot.limit.restart(0),
        });
        if is_discarded {
            // SAFETY: its handle went before any submit, or it would have been a buffer already.
            unsafe { contents.release(shared) };
        } else {
            let last_submit = LastSubmit::None;
            self.by_id.insert(
                pending.single_shot.id,
                Buffer {
                    contents,
                    last_submit,
                },
            );
        }
        true
    }

    /// Reads the last submit of the buffer `id`, and adds the next to the open frame.
    ///
    /// # Safety
    /// The buffer's last submit has completed, or was never made.
    pub(super) unsafe fn submit(
        &mut self,
        shared: &Shared,
        id: u64,
        frames: &mut PendingFrames,
        queues: &mut [Progress],
    ) {
        let Some(buffer) = self.by_id.get_mut(&id) else {
            return;
        };
        if let LastSubmit::InFrame(number, index) = buffer.last_submit
            && let Some(frame) = frames.get(number)
        {
            frame.submits[index].read(shared, queues, &mut frame.values, true);
        }
        let contents = buffer.contents.clone();
        let Some((queue, queries)) = &contents.single_shot.gpu else {
            return;
        };
        let (device, mode) = (&shared.device, shared.mode.get());
        let rewound = queue
            .can_time(device)
            .and(queries.clone())
            .and_then(|queries| {
                // SAFETY: only this buffer uses them, and it is not pending.
                let rewound = unsafe { queries.rewind(device) };
                rewound
                    .map(|()| queries)
                    .map_err(|error| device.note_failure(error))
            });
        let submit = |queries| Submit {
            contents: contents.clone(),
            reading: Reading::new(queue.index, queries),
            epoch: shared.frame.0.epoch(),
            time: shared.clock.now(),
            is_last: false,
        };
        let (calls, limit) = (contents.batches.calls.len(), &shared.frame.0.limit);
        let fits = mode.has(Switch::Measuring) && limit.take(calls) == calls;
        if mode.has(Switch::Measuring) && !fits {
            contents
                .batches
                .names()
                .for_each(|name| limit.note_dropped(name));
            shared
                .losses
                .count_many(LossCause::SectionLimit, calls as u64);
        }
        // After a failed rewind the values could be the last submit's, so they are not taken.
        buffer.last_submit = LastSubmit::Unmeasured(submit(queries.clone()));
        if fits {
            let submits = &mut frames.get_or_add(mode.frame()).submits;
            if rewound.is_ok() {
                buffer.last_submit = LastSubmit::InFrame(mode.frame(), submits.len());
            }
            submits.push(submit(rewound));
        }
    }

    /// Frees the queries of a pre-recorded buffer whose handle is gone, once its last submit is over.
    pub(super) fn forget(
        &mut self,
        shared: &Shared,
        single_shot: &SingleShot,
        frames: &mut PendingFrames,
    ) {
        single_shot.discarded.store(true, Relaxed);
        let Some(Buffer {
            contents,
            last_submit,
        }) = self.by_id.remove(&single_shot.id)
        else {
            return;
        };
        let in_frame = match last_submit {
            LastSubmit::None => None,
            LastSubmit::InFrame(number, index) => {
                frames.get(number).map(|it| &mut it.submits[index])
            }
            LastSubmit::Unmeasured(submit) => {
                return self.last_submits.push(Submit {
                    is_last: true,
                    ..submit
                });
            }
        };
        match in_frame.filter(|submit| !submit.reading.is_done()) {
            Some(submit) => submit.is_last = true,
            // SAFETY: its last submit, if any, has been read, and without its handle there is no other.
            None => unsafe { contents.release(shared) },
        }
    }

    pub(super) fn has_last_submits(&self) -> bool {
        !self.last_submits.is_empty()
    }

    /// `values` is only a buffer.
    pub(super) fn read_last_submits(
        &mut self,
        shared: &Shared,
        queues: &mut [Progress],
        values: &mut Values,
    ) {
        self.last_submits.retain_mut(|submit| {
            values.clear();
            !submit.read(shared, queues, values, false)
        });
    }
}
