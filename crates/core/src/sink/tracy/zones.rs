//! Decides what the Tracy client is given, and when.

use std::collections::HashMap;
use std::io;

use crate::model::{LossCause, Losses};
use crate::sink::Span;
use crate::sink::rows::{Rows, Step, gpu_items, queue_track_name, row_name};

/// A process has 255 GPU contexts for its whole life, and the program may need some.
pub(super) const MAX_CONTEXTS: usize = 32;
/// How many calls wait for a viewer, two to a zone. The client itself would keep them all.
pub(super) const MAX_WAITING_CALLS: usize = 1 << 16;
/// Tracy aborts on a name of 64 KiB.
pub(super) const MAX_NAME_CHARS: usize = 4096;

/// One call to the client. Contexts are numbered from 0 in the order of their creation.
#[derive(Debug, PartialEq)]
pub(super) enum Call {
    NewContext {
        name: String,
    },
    Begin {
        context: usize,
        name: String,
        time: u64,
    },
    End {
        context: usize,
        time: u64,
    },
}

pub(super) trait Session {
    fn is_connected(&self) -> bool;
    /// Ties each context's clock to Tracy's anew, as the two drift apart.
    fn sync_clocks(&mut self);
    fn call(&mut self, call: Call) -> io::Result<()>;
}

/// Each row of a queue is a context. Its times only move forward, because Tracy keeps zones in
/// the order of their arrival and takes a step back for a wrap of the clock.
pub(super) struct Zones<S> {
    pub(super) session: S,
    queues: HashMap<String, Rows>,
    last_row: u64,
    waiting: Vec<Call>,
    has_had_viewer: bool,
    /// The zones left out that nobody has been told of.
    dropped: u64,
}

impl<S: Session> Zones<S> {
    pub(super) fn new(session: S) -> Self {
        Self {
            session,
            queues: HashMap::new(),
            last_row: 0,
            waiting: Vec::new(),
            has_had_viewer: false,
            dropped: 0,
        }
    }

    /// Calls are made only while a viewer is connected. With Tracy's `ondemand`, one that connected
    /// half way through a tree would otherwise get ends without their begins.
    pub(super) fn write(&mut self, spans: &[Span<'_>]) -> io::Result<()> {
        if self.session.is_connected() {
            self.has_had_viewer = true;
            self.lay_out(spans);
            return self.hand_over();
        }
        if !self.has_had_viewer && self.waiting.len() < MAX_WAITING_CALLS {
            self.lay_out(spans);
        } else {
            self.dropped += spans.iter().filter(|span| span.gpu.is_some()).count() as u64;
        }
        Ok(())
    }

    pub(super) fn hand_over(&mut self) -> io::Result<()> {
        // Only between trees, so that no zone's length changes.
        self.session.sync_clocks();
        let mut calls = self.waiting.drain(..);
        calls.try_for_each(|call| self.session.call(call))
    }

    pub(super) fn count_dropped(&mut self, losses: &Losses) {
        losses.count_many(
            LossCause::TracyZonesDropped,
            std::mem::take(&mut self.dropped),
        );
    }

    fn lay_out(&mut self, spans: &[Span<'_>]) {
        for (queue, mut items) in gpu_items(spans) {
            let rows = self.queues.entry(queue.to_owned());
            let rows = rows.or_insert_with(|| Rows::new(1));
            rows.place(&mut items, &mut self.last_row, |step| {
                let is_zone = matches!(step, Step::Begin { .. });
                match call_for(step, queue, spans) {
                    Some(call) => self.waiting.push(call),
                    None => self.dropped += u64::from(is_zone),
                }
            });
        }
    }
}

fn call_for(step: Step<'_>, queue: &str, spans: &[Span<'_>]) -> Option<Call> {
    let context = |row: u64| (row <= MAX_CONTEXTS as u64).then(|| row as usize - 1);
    Some(match step {
        Step::Open { row, number } => {
            context(row)?;
            let name = for_tracy(&row_name(&queue_track_name(queue), number));
            Call::NewContext { name }
        }
        Step::Begin { row, item } => Call::Begin {
            context: context(row)?,
            name: for_tracy(spans[item.index].name),
            time: item.time.start,
        },
        Step::End { row, time } => Call::End {
            context: context(row)?,
            time,
        },
    })
}

/// The viewer would end a name at its first NUL.
fn for_tracy(name: &str) -> String {
    let kept = name.chars().take(MAX_NAME_CHARS);
    kept.map(|it| if it == '\0' { '␀' } else { it }).collect()
}
