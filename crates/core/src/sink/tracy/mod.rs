//! GPU zones for a live Tracy session.

#[cfg(test)]
mod tests;
mod zones;

use std::time::Instant;
use std::{fmt, io};

use tracy_client::{Client, GpuContext, GpuContextType};

use self::zones::{Call, Session, Zones};
use super::{Event, Sink};
use crate::clock::Clock;
use crate::model::Losses;

/// A thread that is held up while it tells Tracy the time would shift every zone that follows.
const SYNC_TOLERANCE_NANOS: i64 = 20_000;
const SYNC_TRIES: usize = 4;

/// A [`Sink`] that shows GPU sections as zones in [Tracy](https://github.com/wolfpld/tracy), beside
/// the zones that the program already has.
///
/// The program must depend on `tracy-client` itself, with that crate's feature `enable`. This crate
/// switches on none of its features, so the choice of version and of network use stays yours.
pub struct TracySink {
    zones: Zones<LiveSession>,
}

impl TracySink {
    /// Joins the program's Tracy client. No viewer needs to be connected yet.
    ///
    /// # Errors
    ///
    /// If `tracy-client` is built without `enable`, or with `manual-lifetime` and not yet started.
    pub fn new() -> io::Result<Self> {
        // Without `enable` the client's types are empty, and it gives no other sign.
        if size_of::<GpuContext>() == 0 {
            return Err(io::Error::new(
                io::ErrorKind::Unsupported,
                "ash-profiler's tracy-client is built without the feature `enable`; depend on \
                 tracy-client with that feature and, if `cargo tree -d` shows two versions, make \
                 them one with `cargo update tracy-client@OTHER --precise YOURS`",
            ));
        }
        let client = Client::running().ok_or_else(|| {
            io::Error::other("Tracy is not running; call `tracy_client::Client::start` first")
        })?;
        let zones = Zones::new(LiveSession {
            client,
            contexts: Vec::new(),
            clock: Clock::start(),
            clock_start: 0,
        });
        Ok(Self { zones })
    }

    /// Counts the zones that it has left out since the last time.
    pub(super) fn count_dropped(&mut self, losses: &Losses) {
        self.zones.count_dropped(losses);
    }
}

impl Sink for TracySink {
    fn write(&mut self, event: &Event<'_>) -> io::Result<()> {
        match event {
            Event::Start(start) => self.zones.session.start(start.zero),
            Event::Frame(frame) => self.zones.write(frame.sections)?,
            Event::SingleShot(shot) => self.zones.write(shot.sections)?,
            Event::Async(_) | Event::Counter(_) | Event::Compile(_) => {}
        }
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.zones.write(&[])
    }

    fn finish(&mut self) -> io::Result<()> {
        // Inside a sink of the user's it has no profiler to tell, so it tells the log.
        let losses = Losses::default();
        self.zones.count_dropped(&losses);
        losses.log_new();
        // With Tracy's `flush-on-exit`, a viewer can still connect after this.
        self.zones.hand_over()
    }
}

impl fmt::Debug for TracySink {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("TracySink").finish_non_exhaustive()
    }
}

struct LiveSession {
    client: Client,
    contexts: Vec<GpuContext>,
    /// It runs at the timeline's rate, from which `Instant` drifts by milliseconds a minute.
    clock: Clock,
    /// Where `clock` started on the timeline.
    clock_start: i64,
}

impl LiveSession {
    fn start(&mut self, timeline_zero: Instant) {
        self.clock_start = -self.clock.time_of(timeline_zero) as i64;
    }

    /// The timeline poses as a GPU clock of one tick a nanosecond.
    fn now(&self) -> i64 {
        self.clock_start + self.clock.now() as i64
    }
}

impl Session for LiveSession {
    fn is_connected(&self) -> bool {
        Client::is_connected()
    }

    fn sync_clocks(&mut self) {
        for context in &self.contexts {
            for _ in 0..SYNC_TRIES {
                let before = self.now();
                context.sync_gpu_time(before);
                if self.now() - before <= SYNC_TOLERANCE_NANOS {
                    break;
                }
            }
        }
    }

    fn call(&mut self, call: Call) -> io::Result<()> {
        // A query's time follows it at once, which frees its id for the next.
        const QUERY: u16 = 0;
        match call {
            Call::NewContext { name } => {
                let (client, now) = (self.client.clone(), self.now());
                let context = client.new_gpu_context(Some(&name), GpuContextType::Vulkan, now, 1.0);
                self.contexts.push(context.map_err(|error| {
                    io::Error::other(format!("{error} Keep one `TracySink` attached instead."))
                })?);
            }
            Call::Begin {
                context,
                name,
                time,
            } => {
                self.contexts[context].begin_span_alloc(&name, "", "", 0, QUERY);
                self.contexts[context].upload_gpu_timestamp(QUERY, time as i64);
            }
            Call::End { context, time } => {
                self.contexts[context].end_span(QUERY);
                self.contexts[context].upload_gpu_timestamp(QUERY, time as i64);
            }
        }
        Ok(())
    }
}
