//! When the layer records: from `--start-after`, for `--duration`, and as the user pauses and resumes.

use std::sync::atomic::Ordering::Relaxed;

use ash_profiler_core::activity::entries::What;
use ash_profiler_core::activity::{Request, Requests, Writer};
use ash_profiler_core::model::nanos;

use super::shared::Shared;

pub struct Demand<'a> {
    shared: &'a Shared,
    requests: Requests,
    /// As the recording has it.
    is_paused: bool,
    must_end: bool,
    /// The time that was recorded before the latest pause, and when recording last began.
    recorded: u64,
    since: u64,
}

impl<'a> Demand<'a> {
    /// It comes with the first submit.
    pub fn new(shared: &'a Shared, requests: Requests, writer: &mut Writer) -> Self {
        let is_paused = shared.paused_until.load(Relaxed) > 0;
        if is_paused {
            writer.push(0, What::Paused(true));
        }
        Self {
            shared,
            requests,
            is_paused,
            must_end: false,
            recorded: 0,
            since: shared.now(),
        }
    }

    /// Follows the clock, and gives the user's new requests.
    pub fn update(&mut self, writer: &mut Writer) -> Vec<Request> {
        let (now, start) = (self.shared.now(), self.shared.paused_until.load(Relaxed));
        if start <= now {
            self.set_paused(false, start, writer);
        }
        self.requests.take()
    }

    /// All that the program did before the requests must have been written, or the reader would take
    /// it for a part of a pause.
    pub fn obey(&mut self, requests: Vec<Request>, writer: &mut Writer) {
        let now = self.shared.now();
        for request in requests {
            match request {
                Request::Pause => self.set_paused(true, now, writer),
                Request::Resume => self.set_paused(false, now, writer),
                Request::Toggle => self.set_paused(!self.is_paused, now, writer),
                Request::Baseline => writer.push(now, What::Baseline(())),
                Request::End => self.must_end = true,
            }
        }
    }

    /// Gives whether the recording is to end. Then it pauses for good, as a frame may be half done.
    pub fn end_if_due(&mut self, writer: &mut Writer) -> bool {
        let duration = self.shared.about.options.duration.map_or(u64::MAX, nanos);
        let now = self.shared.now();
        let is_over = !self.is_paused && self.recorded + (now - self.since) >= duration;
        let is_due = is_over || self.must_end;
        if is_due {
            self.set_paused(true, now, writer);
        }
        is_due
    }

    fn set_paused(&mut self, is_paused: bool, time: u64, writer: &mut Writer) {
        let until = if is_paused { u64::MAX } else { 0 };
        let was_until = self.shared.paused_until.swap(until, Relaxed);
        // A submit that still saw the pause has no results, so it must lie within it.
        let time = if was_until > time && !is_paused {
            self.shared.now()
        } else {
            time
        };
        if std::mem::replace(&mut self.is_paused, is_paused) != is_paused {
            match is_paused {
                true => self.recorded += time.saturating_sub(self.since),
                false => self.since = self.since.max(time),
            }
            writer.push(time, What::Paused(is_paused));
        }
    }
}
