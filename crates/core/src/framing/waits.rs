//! The waits that no frame has had yet.

use super::draft::Draft;
use crate::activity::Wait;
use crate::model::{CPU_ONLY, CallKind, LossCause, NO_PARENT, Time};

/// Each with the time at which it began.
#[derive(Default)]
pub(super) struct Waits(Vec<(u64, Wait)>);

impl Waits {
    pub(super) fn add(&mut self, draft: &mut Draft, time: u64, wait: Wait) {
        match self.0.len() < draft.settings.max_sections_per_frame {
            true => self.0.push((time, wait)),
            false => draft.leave_out(LossCause::SectionLimit),
        }
    }

    pub(super) fn discard_until(&mut self, end: u64) {
        self.0.retain(|&(time, _)| time > end);
    }

    /// Gives the time in which any of them or a submit went on, as a driver can hold a thread there too.
    /// Those after the frame's end stay for the next.
    pub(super) fn move_to(&mut self, draft: &mut Draft, start: u64, end: u64) -> u64 {
        self.0.sort_by_key(|&(time, _)| time);
        let count = self.0.partition_point(|&(time, _)| time <= end);
        let mut held = Vec::from_iter(draft.calls.batches.iter().map(|it| it.submit.clone()));
        for (time, wait) in self.0.drain(..count) {
            let [from, to] = [time, time + wait.length].map(|time| time.clamp(start, end));
            // Helper threads wait all the time without holding up a frame.
            if !wait.is_on_helper || wait.gpu_had_work {
                held.push(from..to);
            }
            if !wait.is_on_helper && wait.length > 0 {
                draft.set_source(from, &wait.thread);
                if let Some((index, _)) = draft.add_call(&wait.name, NO_PARENT, CPU_ONLY) {
                    let call = &mut draft.calls.list[index as usize];
                    (call.kind, call.cpu) = (CallKind::Wait, Time::of(to - from));
                }
            }
        }
        held.sort_by_key(|it| it.start);
        let (mut waited, mut until) = (0, start);
        for time in held {
            let to = time.end.min(end);
            (waited, until) = (
                waited + to.saturating_sub(until.max(time.start)),
                until.max(to),
            );
        }
        waited
    }
}
