//! Turning a draft's ticks into times, with the library's checks and timeline.

use ash_profiler_core::clock::{ClockCheck, Stream, Timeline};
use ash_profiler_core::model::facts::INVOCATIONS;
use ash_profiler_core::model::{Count, LossCause, Time};

use super::Shared;
use super::draft::{Draft, Mark};

/// One queue's clock.
pub struct Times {
    queue: u8,
    check: ClockCheck,
    timeline: Timeline,
    /// When the frame's first submit to the queue began.
    pub submitted: Option<u64>,
}

impl Times {
    pub fn new(shared: &Shared, queue: u8, valid_bits: u32) -> Self {
        let about = &shared.about;
        Self {
            queue,
            check: ClockCheck::new(valid_bits, (about.period)(), about.quirks.period_varies),
            timeline: Timeline::default(),
            submitted: None,
        }
    }

    /// Gives the queue's calls their times. Tells whether all earlier times have proved wrong.
    pub fn fill_in(&mut self, draft: &mut Draft, idle_ticks: u64, stream: Stream) -> bool {
        let Draft {
            shared,
            calls,
            extras,
            ..
        } = draft;
        let Some(submitted) = self.submitted.take() else {
            return false;
        };
        let mut scale = (self.check).begin(submitted, shared.clock.now(), &shared.about.period);
        let pairs = calls.list.iter_mut().zip(extras);
        for (call, extra) in pairs.filter(|(call, _)| call.queue == self.queue) {
            let time = match (extra.begin, extra.end) {
                (Mark::Tick(begin), Mark::Tick(end)) => scale.time(begin, end),
                (Mark::Lost(cause), _) | (_, Mark::Lost(cause)) => Err(cause),
                // An empty label in a frame with no work.
                (Mark::Pending, _) => continue,
                _ => Err(LossCause::NoPlaceForTimestamp),
            };
            match time {
                Ok(time) => (call.gpu_begin, call.gpu) = time,
                Err(cause) => {
                    (call.gpu, call.lost) = (Time::MISSING, Some(cause));
                    shared.losses.count(cause);
                }
            }
        }
        let were_wrong = self.check.finish(scale, calls, self.queue, &shared.losses);
        let (ticks, clock) = (self.check.ticks(), &shared.clock);
        if let Some(times) = calls.queues.iter_mut().find(|it| it.queue == self.queue) {
            times.idle = ticks.to_nanos(ticks.between(0, idle_ticks)).max(0) as u64;
        }
        // Calibrated timestamps would need an extension that the program did not ask for.
        (self.timeline).place(calls, self.queue, ticks, clock, stream, || None);
        were_wrong
    }
}

/// Gives each call the pipeline statistics of all that it holds, unless some are missing.
pub fn sum_counts(draft: &mut Draft) {
    for index in (0..draft.extras.len()).rev() {
        let (counts, uncounted) = (draft.extras[index].counts, draft.extras[index].uncounted);
        if let Some(parent) = (draft.extras).get_mut(draft.calls.list[index].parent as usize) {
            parent.add_counts(counts, uncounted);
        }
        for (name, count) in INVOCATIONS
            .into_iter()
            .zip(counts.filter(|_| !uncounted).into_iter().flatten())
        {
            draft
                .calls
                .facts
                .add(index as u32, name, Count::Spot(count));
        }
    }
}
