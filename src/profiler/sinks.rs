//! Attaching sinks, and the events that only they get.

use std::io;
use std::time::{Duration, Instant};

use super::Profiler;
use crate::model::{Record, nanos};
use crate::sink::{Sink, SinkId, start_at};

impl Profiler {
    /// Sends every frame and event that is taken in from now on to `sink`, which gets a thread of
    /// its own. It is finished by [`detach`](Self::detach), by [`destroy`](Self::destroy), or when
    /// the last clone of the profiler is dropped.
    ///
    /// Up to 32 MiB wait for a slow sink. Beyond that it misses whole events, which are counted.
    pub fn attach(&self, sink: impl Sink) -> SinkId {
        self.attach_for(sink, u64::MAX)
    }

    /// Like [`attach`](Self::attach), but the sink finishes by itself after this many frames, and
    /// nobody waits for it.
    pub fn attach_for(&self, sink: impl Sink, frames: u64) -> SinkId {
        let frames = if self.shared.is_over() { 0 } else { frames };
        let start = start_at(self.shared.clock.zero());
        self.core.results.attach(sink, frames, start)
    }

    /// Stops sending to a sink, and waits until it has written all that it was sent. Frames that the
    /// GPU has not finished are not part of that.
    ///
    /// # Errors
    /// The error that stopped the sink, if there was one, even after [`destroy`](Self::destroy).
    /// `TimedOut` if the sink spends 3 seconds on a tenth of what is left, or on finishing. Then it
    /// runs on, and nobody waits for it.
    pub fn detach(&self, sink: SinkId) -> io::Result<()> {
        self.core.results.detach(sink)
    }

    /// Sends the sinks an event that was timed elsewhere, to be shown on the named track. It needs
    /// no frame. Any part from before the profiler was built is cut off.
    pub fn async_event(
        &self,
        track: &str,
        category: &str,
        name: &str,
        start: Instant,
        duration: Duration,
    ) {
        self.publish(|| {
            let text = |text: &str| self.shared.limit_name(text).to_owned();
            let start = self.shared.clock.time_of(start);
            // Trace formats have signed times.
            let on_timeline = |time: i128| time.clamp(0, i128::from(i64::MAX)) as u64;
            Record::Async {
                track: text(track),
                category: text(category),
                name: text(name),
                time: on_timeline(start)..on_timeline(start + i128::from(nanos(duration))),
            }
        });
    }

    /// Sends the sinks a new value of the named counter. It needs no frame. A value that is not
    /// finite is left out.
    pub fn counter(&self, name: &str, value: f64) {
        if value.is_finite() {
            self.publish(|| Record::Counter {
                name: self.shared.limit_name(name).to_owned(),
                time: self.shared.clock.now(),
                value,
            });
        }
    }

    /// It must not log: the caller may be the program's logger, with its lock held.
    fn publish(&self, record: impl FnOnce() -> Record) {
        if !self.shared.is_over() && self.shared.is_measuring() && self.core.results.has_sinks() {
            self.core.results.send(record());
        }
    }
}
